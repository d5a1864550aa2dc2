import { atMostOncePerKey, d1Schema, d1Seed, defineScenario, external, fetchCall, queue } from "eutaxy/cloudflare";

export default defineScenario({
  worker: { entry: "./early-unlock.ts" },
  setup: [d1Schema("DB", "./schema.sql"), d1Seed("DB", { reports: [{ id: "r1" }, { id: "r2" }] })],
  drive: queue("reports", ["r1", "r2", "r1"].map((report) => ({ body: { report } }))),
  externals: [external("services", "*.service.example"), external("publisher", "publish.example")],
  invariants: [atMostOncePerKey("a report is published once", fetchCall("publisher"), "args.body.report")],
  bounds: { maxFaultsPerRun: 2, maxConcurrentInvocations: 2 },
});
