import {
  atMostOncePerKey,
  d1Rows,
  defineScenario,
  external,
  fetchCall,
  http,
  implies,
  sometimes,
} from "eutaxy/cloudflare";

const charges = fetchCall("payments", "POST");
const paying = d1Rows("DB", "accounts", [{ column: "plan", op: "eq", value: "paid" }]);

export const scenario = (entry: string) =>
  defineScenario({
    name: "workflow",
    worker: { entry },
    drive: http([{ path: "/signup", body: { accountId: "acct-1" } }]),
    externals: [external("payments", "payments.example", { dedupeBy: "Idempotency-Key" })],
    invariants: [
      atMostOncePerKey("an account is charged once", charges, "args.body.accountId"),
      implies("an account that was charged is on the paid plan", charges, "args.body.accountId", paying, "id"),
      sometimes("a trial becomes a paid plan", (run) => run.rows(paying).length === 1),
    ],
    bounds: { maxFaultsPerRun: 2 },
  });
