import { atMost, defineScenario, http, httpResponse, sometimes } from "eutaxy/cloudflare";

const signIn = { path: "/magic?token=tok-1" };

export const scenario = (entry: string) =>
  defineScenario({
    name: "cached-nonce",
    worker: { entry },
    drive: http([signIn, { ...signIn, atMs: 30_000 }], { retryOn: "5xx" }),
    invariants: [
      atMost("a link signs in once", httpResponse("/magic", { ok: true }), 1),
      sometimes("the second use is refused", (run) => run.events.some((event) => event.response?.status === 410)),
    ],
  });
