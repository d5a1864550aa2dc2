// A draft. To finish it, say what must always hold: uncomment an example under `invariants`, or write one.
//
// - The requests' paths, headers and fields come from the code, and their values are made up. Their sender is taken to
//   resend after a 5xx or no answer.
// - ./db/0001_votes.sql is taken to be the schema of DB.
// - The config has no value for LIST_KEY; the values here are stand-ins.
// - D1 starts with no rows but the schema's; d1Seed(binding, { table: [rows] }) adds some.
// - Each external's reply is a guess. Give it `dedupeBy` if it honours an idempotency key.

import {
  atMost,
  d1Rows,
  d1Schema,
  defineScenario,
  external,
  fetchCall,
  http,
  invariant,
  secret,
  unique,
} from "eutaxy/cloudflare";

export default defineScenario({
  worker: { config: "./wrangler.toml" },
  setup: [
    d1Schema("DB", "./db/0001_votes.sql"),
    d1Schema("DB", "./db/0002_rename.sql"),
    secret("LIST_KEY", "example-list-key"),
  ],
  drive: http([
    { method: "POST", path: "/votes", body: { kind: "ballot", voterId: "voter-1", weight: 1, tags: ["tag-1"] } },
    { method: "POST", path: "/votes", body: { kind: "ballot", voterId: "voter-2", weight: 2, tags: ["tag-2"] } },
    {
      method: "POST",
      path: "/subscribe",
      headers: { "content-type": "application/x-www-form-urlencoded" },
      body: "list=list-1",
    },
  ], { retryOn: "5xx" }),
  externals: [external("lists", "*.lists.example", { responses: [{ body: { member: { id: "id-1" } } }] })],
  invariants: [
    // unique("no two rows of ballots share their voter_id", d1Rows("DB", "ballots"), "voter_id"),
    // atMost("*.lists.example is called at most once for each event", fetchCall("lists"), 3),
    // invariant("every event is handled in the end", (run) => run.events.every((event) => event.outcome === "done")),
  ],
  bounds: { maxConcurrentInvocations: 2, maxFaultsPerRun: 1 },
});
