import { d1Rows, d1Schema, d1Seed, defineScenario, external, http, invariant } from "eutaxy/cloudflare";

export default defineScenario({
  worker: { entry: "./recount.ts" },
  setup: [d1Schema("DB", "./schema.sql"), d1Seed("DB", { totals: [{ poll: "p1", votes: 0 }] })],
  drive: http(["v1", "v2", "v3"].map((voter) => ({ path: "/votes", body: { voter } })), { retryOn: "5xx" }),
  externals: [external("services", "*.service.example")],
  invariants: [
    invariant("the total is the number of votes", (run) => {
      return run.rows(d1Rows("DB", "totals"))[0].votes === run.rows(d1Rows("DB", "votes")).length;
    }),
  ],
  bounds: { maxFaultsPerRun: 2, maxConcurrentInvocations: 2 },
});
