import {
  atMostOncePerKey,
  defineScenario,
  durableObject,
  durableObjectTable,
  http,
  httpResponse,
  implies,
  invariant,
  objectStorage,
} from "eutaxy/cloudflare";

const schema = "CREATE TABLE accounts (id TEXT PRIMARY KEY, balance INTEGER NOT NULL CHECK (balance >= 0))";
const rows = {
  accounts: [
    { id: "a", balance: 100 },
    { id: "b", balance: 0 },
  ],
};
const transfers = durableObjectTable("BANK", "main", "transfers");
const inserts = {
  ...objectStorage("BANK", "sql"),
  where: { "args.sql": 'insert into "transfers" ("id", "amount") values (?, ?)' },
};

export default defineScenario({
  drive: http(
    [
      { path: "/transfers", body: { id: "t1", from: "a", to: "b", amount: 40 } },
      { path: "/transfers", body: { id: "t2", from: "a", to: "b", amount: 70 } },
    ],
    { retryOn: "5xx" },
  ),
  setup: [durableObject("BANK", {}, { sql: { main: { schema, rows } } })],
  invariants: [
    invariant(
      "no money appears",
      (run) => run.sql("BANK/main", "SELECT sum(balance) AS total FROM accounts")[0]!.total === 100,
    ),
    implies(
      "a confirmed transfer is stored",
      httpResponse("/transfers", { ok: true }),
      "result.body.id",
      transfers,
      "id",
    ),
    // Inserts that were rolled back or lost must not count.
    atMostOncePerKey("a transfer is stored once", inserts, "args.params.0"),
  ],
  bounds: { maxFaultsPerRun: 2, maxConcurrentInvocations: 2 },
});
