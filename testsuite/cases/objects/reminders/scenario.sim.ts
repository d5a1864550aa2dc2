import {
  agentState,
  atLeastOncePerMessage,
  atMostOncePerKey,
  defineScenario,
  external,
  fetchCall,
  http,
  sometimes,
} from "eutaxy/cloudflare";

const drive = http([
  { path: "/agents/reminders/ada", body: { id: "r1" } },
  { path: "/remind", body: { id: "r2" } },
]);

export default defineScenario({
  drive,
  externals: [external("push", "push.example", { dedupeBy: "Idempotency-Key" })],
  invariants: [
    atLeastOncePerMessage("every reminder is sent", drive, fetchCall("push"), "args.body.id", "id"),
    atMostOncePerKey("none is sent twice", fetchCall("push"), "args.body.id"),
    sometimes("the state has both", (run) => run.rows(agentState("Reminders", "ada"))[0]?.sent.length === 2),
  ],
});
