import { agentState, defineScenario, everyRow, sometimes, websocket } from "eutaxy/cloudflare";

const vote = { data: { voter: "ada" } };
const poll = agentState("Poll", "lunch");

export const scenario = (entry: string) =>
  defineScenario({
    name: "poll",
    worker: { entry },
    drive: websocket([{ path: "/agents/poll/lunch", messages: [vote, vote] }]),
    invariants: [
      everyRow("a voter counts once", poll, [{ column: "votes", op: "lte", value: 1 }]),
      sometimes("the vote is counted", (run) => run.rows(poll)[0]?.votes === 1),
    ],
  });
