// A draft. To finish it, say what must always hold: uncomment an example under `invariants`, or write one.
//
// - The requests' paths, headers and fields come from the code, and their values are made up. Their sender is taken to
//   resend after a 5xx or no answer.
// - This uses the config's top-level environment. `--env` drafts another: staging.
// - AI (ai) has no model, so a script answers it, with guessed results.
// - The config has no value for API_TOKEN; the values here are stand-ins.
// - Each external's reply is a guess. Give it `dedupeBy` if it honours an idempotency key.

import {
  atMost,
  defineScenario,
  external,
  fetchCall,
  http,
  invariant,
  kvNamespace,
  kvOp,
  secret,
  service,
} from "eutaxy/cloudflare";

export default defineScenario({
  worker: { config: "./wrangler.jsonc" },
  setup: [
    kvNamespace("CARTS"),
    service("AI", { methods: { run: { returns: { response: "response-1" } } } }),
    secret("API_TOKEN", "example-api-token"),
  ],
  drive: http([
    {
      method: "POST",
      path: "/api/orders",
      headers: { authorization: "Bearer example-api-token" },
      body: {
        orderId: "00000000-0000-4000-8000-000000000001",
        contact: "user1@example.com",
        speed: "standard",
        lines: [{ sku: "sku-1", quantity: 1 }],
      },
    },
    {
      method: "POST",
      path: "/api/orders",
      headers: { authorization: "Bearer example-api-token" },
      body: {
        orderId: "00000000-0000-4000-8000-000000000002",
        contact: "user2@example.com",
        speed: "standard",
        lines: [{ sku: "sku-2", quantity: 2 }],
      },
    },
    { method: "GET", path: "/api/orders/1", headers: { authorization: "Bearer example-api-token" } },
  ], { retryOn: "5xx" }),
  externals: [external("mailer", "api.mailer.example", { responses: [{ body: {} }] })],
  invariants: [
    // atMost("api.mailer.example is called at most once for each event", fetchCall("mailer"), 3),
    // atMost("CARTS is written at most once for each event", kvOp("CARTS", "put"), 3),
    // invariant("every event is handled in the end", (run) => run.events.every((event) => event.outcome === "done")),
  ],
  bounds: { maxConcurrentInvocations: 2, maxFaultsPerRun: 1 },
});
