import { d1Rows, d1Schema, defineScenario, external, http, unique } from "eutaxy/cloudflare";

export default defineScenario({
  worker: { entry: "./degraded-numbers.ts" },
  setup: [d1Schema("DB", "./schema.sql")],
  drive: http([1, 2].map((order) => ({ path: "/invoices", body: { order } })), { retryOn: "5xx" }),
  externals: [external("services", "*.service.example"), external("numbers", "numbers.example")],
  invariants: [unique("an invoice number is used once", d1Rows("DB", "invoices"), "number")],
  bounds: { maxFaultsPerRun: 3, maxRedeliveries: 3, maxConcurrentInvocations: 2 },
});
