// A draft. To finish it, say what must always hold: uncomment an example under `invariants`, or write one.
//
// - Each client calls the Agent's add() with made-up arguments. /agents/tally-agent/main is the SDK's default route to
//   one Agent.

import { defineScenario, durableObject, invariant, websocket } from "eutaxy/cloudflare";

export default defineScenario({
  worker: { config: "./wrangler.toml" },
  setup: [durableObject("TallyAgent")],
  drive: websocket([
    {
      path: "/agents/tally-agent/main",
      messages: [{ data: { type: "rpc", id: "call-1", method: "add", args: ["label-1", 1] } }],
    },
    {
      path: "/agents/tally-agent/main",
      messages: [{ data: { type: "rpc", id: "call-2", method: "add", args: ["label-2", 2] } }],
    },
  ]),
  invariants: [
    // invariant("every event is handled in the end", (run) => run.events.every((event) => event.outcome === "done")),
  ],
  bounds: { maxConcurrentInvocations: 2, maxFaultsPerRun: 1 },
});
