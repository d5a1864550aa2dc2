// A draft. To finish it, say what must always hold: uncomment an example under `invariants`, or write one.
//
// - The calls' arguments are made up, and their caller is taken to retry twice.
// - QUOTA belongs to the Worker quotas, so a script answers it, with guessed results.
// - ./worker.ts fetches a URL that is computed; add an external for its host.
// - Each external's reply is a guess. Give it `dedupeBy` if it honours an idempotency key.

import {
  atMost,
  defineScenario,
  external,
  fetchCall,
  invariant,
  r2Bucket,
  r2Op,
  rpc,
  scriptedObject,
} from "eutaxy/cloudflare";

export default defineScenario({
  worker: { config: "./wrangler.toml" },
  setup: [r2Bucket("FILES"), scriptedObject("QUOTA", { methods: { take: { returns: { allowed: true } } } })],
  drive: rpc([
    { method: "save", args: ["name-1", { callbackUrl: "https://example.com/1", text: "text-1" }] },
    { method: "save", args: ["name-2", { callbackUrl: "https://example.com/2", text: "text-2" }] },
  ], { retries: 2, entrypoint: "Files" }),
  externals: [external("example", "example.com", { responses: [{ body: {} }] })],
  invariants: [
    // atMost("example.com is called at most once for each event", fetchCall("example"), 2),
    // atMost("FILES is written at most once for each event", r2Op("FILES", "put"), 2),
    // invariant("every event is handled in the end", (run) => run.events.every((event) => event.outcome === "done")),
  ],
  bounds: { maxConcurrentInvocations: 2, maxFaultsPerRun: 1 },
});
