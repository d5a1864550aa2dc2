// A draft. To finish it, say what must always hold: uncomment an example under `invariants`, or write one.
//
// - The requests' paths, headers and fields come from the code, and their values are made up. Their sender is taken to
//   resend after a 5xx or no answer.
// - The config has no value for ADMIN_TOKEN; the values here are stand-ins.
// - Each external's reply is a guess. Give it `dedupeBy` if it honours an idempotency key.

import {
  atMost,
  defineScenario,
  external,
  fetchCall,
  http,
  invariant,
  kvNamespace,
  queueSend,
  secret,
} from "eutaxy/cloudflare";

export default defineScenario({
  worker: { config: "./wrangler.toml" },
  setup: [kvNamespace("KV"), secret("ADMIN_TOKEN", "example-admin-token")],
  drive: http([
    {
      method: "PUT",
      path: "/admin/items/a1",
      headers: { authorization: "Bearer example-admin-token" },
      body: { stock: 10, note: "note-1" },
    },
    {
      method: "PUT",
      path: "/admin/items/a1",
      headers: { authorization: "Bearer example-admin-token" },
      body: { stock: 10, note: "note-2" },
    },
    { method: "GET", path: "/items" },
  ], { retryOn: "5xx" }),
  externals: [external("pay", "pay.example", { responses: [{ body: { chargeId: "charge-1", paid: true } }] })],
  invariants: [
    // atMost("pay.example is called at most once for each event", fetchCall("pay"), 3),
    // atMost("jobs gets a message at most once for each event", queueSend("jobs"), 3),
    // invariant("every event is handled in the end", (run) => run.events.every((event) => event.outcome === "done")),
  ],
  bounds: { maxConcurrentInvocations: 2, maxFaultsPerRun: 1 },
});
