import { d1Rows, d1Schema, d1Seed, defineScenario, external, http, invariant } from "eutaxy/cloudflare";

export default defineScenario({
  worker: { entry: "./seat-release.ts" },
  setup: [d1Schema("DB", "./schema.sql"), d1Seed("DB", { seats: [{ id: "a1" }] })],
  drive: http(["g1", "g2"].map((guest) => ({ path: "/book", body: { guest } })), { retryOn: "5xx" }),
  externals: [external("services", "*.service.example")],
  invariants: [
    invariant("a confirmed guest holds the seat", (run) => {
      const [{ holder }] = run.rows(d1Rows("DB", "seats"));
      return run.events.every((event) => event.response?.status !== 200 || event.body.guest === holder);
    }),
  ],
  bounds: { maxFaultsPerRun: 3, maxRedeliveries: 3, maxConcurrentInvocations: 2 },
});
