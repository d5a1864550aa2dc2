// A draft. To finish it, say what must always hold: uncomment an example under `invariants`, or write one.
//
// - The fields of the messages come from the code, and their values are made up.
// - Another drive, to use instead or to race in an array: queue("dead", [{ body: { data: { amountCents: 100,
//   customerId: "customer-1", refundId: "refund-1" }, kind: "refund", sentAt: "2026-01-01T00:00:00.000Z" } }, { body: {
//   data: { amountCents: 200, customerId: "customer-1", refundId: "refund-2" }, kind: "refund", sentAt:
//   "2026-01-01T00:00:00.000Z" } }])
// - Another drive, to use instead or to race in an array: cron("0 * * * *", { ticks: 2 })
// - The config has no value for BANK_KEY; the values here are stand-ins.
// - AUDIT leads to audit, whose config is not under this directory, so a script answers it, with guessed results.
// - Each external's reply is a guess. Give it `dedupeBy` if it honours an idempotency key.

import {
  atMost,
  callee,
  defineScenario,
  external,
  fetchCall,
  invariant,
  queue,
  secret,
  service,
} from "eutaxy/cloudflare";

export default defineScenario({
  worker: { config: "./wrangler.toml" },
  setup: [
    callee("BILLING", { config: "./billing/wrangler.toml" }),
    secret("billing/BANK_KEY", "example-bank-key"),
    service("AUDIT", { methods: { record: { returns: { ok: true } } } }),
  ],
  drive: queue("jobs", [
    {
      body: {
        data: { amountCents: 100, customerId: "customer-1", refundId: "refund-1" },
        kind: "refund",
        sentAt: "2026-01-01T00:00:00.000Z",
      },
    },
    {
      body: {
        data: { amountCents: 200, customerId: "customer-1", refundId: "refund-2" },
        kind: "refund",
        sentAt: "2026-01-01T00:00:00.000Z",
      },
    },
  ]),
  externals: [
    external("bank", "api.bank.example", { responses: [{ body: { reference: "reference-1", state: "settled" } }] }),
  ],
  invariants: [
    // atMost("api.bank.example is called at most once for each event", fetchCall("bank"), 2),
    // invariant("every event is handled in the end", (run) => run.events.every((event) => event.outcome === "done")),
  ],
  bounds: { maxConcurrentInvocations: 2, maxFaultsPerRun: 1 },
});
