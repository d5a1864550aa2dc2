import { atMost, defineScenario, http, httpResponse, sometimes } from "eutaxy/cloudflare";

const call = { path: "/api", body: { cost: 1 } };

export default defineScenario({
  drive: http([call, call, call], { retryOn: "5xx" }),
  invariants: [
    atMost("two requests get through", httpResponse("/api", { ok: true }), 2),
    sometimes("one is refused", (run) => run.events.some((event) => event.response?.status === 429)),
  ],
  bounds: { maxConcurrentInvocations: 2 },
});
