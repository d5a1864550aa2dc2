import {
  defineScenario,
  durableObjectTable,
  everyRow,
  invariant,
  sometimes,
  webSocketReceived,
  websocket,
  type Run,
} from "eutaxy/cloudflare";

const messages = durableObjectTable("ROOM", "lobby", "messages");
const heard = (run: Run, connection: string) =>
  run.effects(webSocketReceived(connection)).map(({ payload }) => payload.args.data);

export default defineScenario({
  drive: websocket([
    { id: "ada", path: "/chat?name=ada", messages: [{ data: "ping" }, { data: { text: "hello" } }] },
    { id: "bo", path: "/chat?name=bo", messages: [{ data: { text: "bye" } }], close: {} },
  ]),
  invariants: [
    everyRow("every message has its author", messages, [{ column: "author", op: "in", value: ["ada", "bo"] }]),
    invariant("what was heard is in the history", (run) =>
      heard(run, "ada").every((said) => said === "pong" || run.rows(messages).some((row) => row.text === said.text)),
    ),
    sometimes("ada hears everything", (run) => heard(run, "ada").length === 3),
    sometimes(
      "the room answers a hang-up",
      (run) => run.effects({ target: "WebSocket:bo", op: "close", where: { "args.code": 1000 } }).length === 1,
    ),
  ],
  bounds: { maxConcurrentInvocations: 2 },
});
