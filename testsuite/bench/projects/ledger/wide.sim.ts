import { d1Rows, d1Schema, defineScenario, implies, queue, queueAck, unique } from "eutaxy/cloudflare";

const ledger = d1Rows("DB", "ledger");

export default defineScenario({
  setup: [d1Schema("DB", "./schema.sql")],
  drive: queue("payments", [
    { body: { paymentId: "pay_1", customerId: "cus_1", cents: 1200 } },
    { body: { paymentId: "pay_2", customerId: "cus_1", cents: 4500 } },
  ]),
  invariants: [
    unique("a payment is recorded at most once", ledger, "payment_id"),
    implies("an acknowledged payment is recorded", queueAck("payments"), "args.body.paymentId", ledger, "payment_id"),
  ],
  bounds: { maxFaultsPerRun: 4, maxRedeliveries: 4, maxConcurrentInvocations: 2 },
});
