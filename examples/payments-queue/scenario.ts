import {
  atMostOncePerKey,
  d1Param,
  d1Rows,
  d1Schema,
  d1Write,
  defineScenario,
  implies,
  queue,
  queueAck,
  type Scenario,
} from "eutaxy/cloudflare";

/** One scenario, for the Worker with the bug and for the fixed one. */
export function scenario(entry: string): Scenario {
  return defineScenario({
    name: "payments-queue",
    worker: { entry },
    setup: [d1Schema("DB", "./schema.sql")],
    drive: queue("payments", [
      { body: { paymentId: "pay_1", amountCents: 1200 } },
      { body: { paymentId: "pay_2", amountCents: 4500 } },
    ]),
    invariants: [
      atMostOncePerKey("a payment is recorded at most once", d1Write("DB"), d1Param(1)),
      implies(
        "an acknowledged payment is in the ledger",
        queueAck("payments"),
        "args.body.paymentId",
        d1Rows("DB", "ledger"),
        "payment_id",
      ),
    ],
    bounds: { maxFaultsPerRun: 2 },
  });
}
