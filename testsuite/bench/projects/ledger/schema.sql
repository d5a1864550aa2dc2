CREATE TABLE customers (id TEXT PRIMARY KEY, fee_cents INTEGER NOT NULL, balance_cents INTEGER NOT NULL);
CREATE TABLE ledger (id TEXT PRIMARY KEY, payment_id TEXT NOT NULL, customer_id TEXT NOT NULL, cents INTEGER NOT NULL);
INSERT INTO customers VALUES ('cus_1', 30, 0);
