import { d1Rows, d1Schema, d1Seed, defineScenario, external, http, invariant } from "eutaxy/cloudflare";

const bank = external("bank", "bank.example", {
  state: { charged: false },
  handle({ path }, books) {
    books.charged ||= path === "/charges";
    return { body: books };
  },
});

export default defineScenario({
  worker: { entry: "./cancel-window.ts" },
  setup: [d1Schema("DB", "./schema.sql"), d1Seed("DB", { orders: [{ id: "o1", status: "open" }] })],
  drive: http([{ path: "/pay", body: {} }, { path: "/cancel", body: {} }], { retryOn: "5xx" }),
  externals: [bank, external("services", "*.service.example")],
  invariants: [
    invariant("a cancelled order was not charged", (run) => {
      return run.rows(d1Rows("DB", "orders"))[0].status !== "cancelled" || !run.external("bank").charged;
    }),
  ],
  bounds: { maxFaultsPerRun: 2, maxConcurrentInvocations: 2 },
});
