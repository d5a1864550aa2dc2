import { callee, defineScenario, http, httpResponse, implies, r2Rows, sometimes } from "eutaxy/cloudflare";

const entries = r2Rows("audit/LOGS");

export const scenario = (entry: string) =>
  defineScenario({
    name: "session-stub",
    worker: { entry },
    setup: [callee("AUDIT", { config: "./audit/wrangler.jsonc" })],
    drive: http([{ path: "/exports", body: { id: "exp-1", tenant: "acme" } }]),
    invariants: [
      implies(
        "an export that was served is audited",
        httpResponse("/exports", { ok: true }),
        "result.body.audit",
        entries,
        "key",
      ),
      sometimes("an export is audited", (run) => run.rows(entries).length === 1),
    ],
    bounds: { maxFaultsPerRun: 2 },
  });
