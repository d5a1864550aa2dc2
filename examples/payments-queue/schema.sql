CREATE TABLE ledger (
  id TEXT PRIMARY KEY,
  payment_id TEXT NOT NULL,
  fee_cents INTEGER NOT NULL,
  net_cents INTEGER NOT NULL
);
