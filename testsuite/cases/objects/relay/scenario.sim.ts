import {
  defineScenario,
  durableObjectRows,
  external,
  invariant,
  sometimes,
  webSocketReceived,
  websocket,
  type Run,
} from "eutaxy/cloudflare";

const leads = (run: Run): number[] =>
  ["conn-1", "conn-2"]
    .flatMap((id) => run.effects(webSocketReceived(id)))
    .map(({ payload }) => payload.args.data.leading);

export default defineScenario({
  drive: websocket([
    { path: "/bids", messages: [{ data: { bid: 20 } }] },
    { path: "/bids", messages: [{ data: { bid: 10 } }] },
  ]),
  externals: [external("credit", "credit.example")],
  invariants: [
    invariant("the highest bid stands", (run) =>
      leads(run).every((bid) => bid <= run.rows(durableObjectRows("AUCTION", "lot-1"))[0]!.value),
    ),
    sometimes("each leads in turn", (run) => leads(run).length === 2),
    sometimes(
      "a crash reaches the client",
      (run) => run.effects({ target: "WebSocket:conn-1", op: "close", where: { "args.code": 1011 } }).length > 0,
    ),
  ],
  bounds: { maxConcurrentInvocations: 2 },
});
