// A draft. To finish it, say what must always hold: uncomment an example under `invariants`, or write one.
//
// - The requests' paths, headers and fields come from the code, and their values are made up. Their sender is taken to
//   resend after a 5xx or no answer.

import { atMost, defineScenario, http, invariant, kvNamespace, kvOp } from "eutaxy/cloudflare";

export default defineScenario({
  worker: { config: "./wrangler.toml" },
  setup: [kvNamespace("KV")],
  drive: http([
    { method: "POST", path: "/api/todos/a1", body: { title: "title-1", dueAt: "2026-01-01T00:00:00.000Z" } },
    { method: "POST", path: "/api/todos/a1", body: { title: "title-2", dueAt: "2026-01-01T00:00:00.000Z" } },
    { method: "DELETE", path: "/api/todos/a1" },
    { method: "GET", path: "/api/todos" },
  ], { retryOn: "5xx" }),
  invariants: [
    // atMost("KV is written at most once for each event", kvOp("KV", "put"), 4),
    // invariant("every event is handled in the end", (run) => run.events.every((event) => event.outcome === "done")),
  ],
  bounds: { maxConcurrentInvocations: 2, maxFaultsPerRun: 1 },
});
