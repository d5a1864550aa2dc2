CREATE TABLE handled_events (id TEXT PRIMARY KEY);

CREATE TABLE gift_cards (
  code TEXT PRIMARY KEY,
  order_id TEXT NOT NULL UNIQUE,
  cents INTEGER NOT NULL
);
