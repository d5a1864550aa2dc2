// The models, reached as a user reaches them: through `eutaxy check`, in one run with no faults.

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { workersIn } from "./configs.ts";
import { binary } from "../project.ts";

export interface Case {
  readonly request: { readonly name: string; readonly [field: string]: unknown };
  readonly expected: unknown;
}

/** All cases go in one request, which leaves nothing to shrink. The invariant fails with the answers that differ, by index, as its message. */
function scenarioFor(folder: string, cases: readonly Case[]): string {
  const [main, ...others] = workersIn(folder);
  const callees = others.map(({ config, configPath }) => {
    const { binding } = main!.config.services.find(({ service }: any) => service === config.name);
    return `callee(${JSON.stringify(binding)}, { config: ${JSON.stringify(configPath)} })`;
  });
  return `
    import { callee, defineScenario, http, invariant } from "eutaxy/cloudflare";
    const cases = JSON.parse(${JSON.stringify(JSON.stringify(cases))});
    export default defineScenario({
      worker: { config: ${JSON.stringify(main!.configPath)} },
      setup: [${callees.join()}],
      drive: http([{ path: "/", body: cases.map(({ request }) => request) }], { retries: 0 }),
      bounds: { maxFaultsPerRun: 0 },
      invariants: [invariant("conforms", (run) => {
        const answers = run.events.flatMap(({ response }) => response.body.map(({ answer }, index) => [index, answer]));
        const wrong = answers.filter(([index, answer]) => JSON.stringify(answer) !== JSON.stringify(cases[index].expected));
        return wrong.length === 0 || JSON.stringify(wrong);
      })],
    });`;
}

/** The cases whose answer from the model is not the expected one, each with that answer. */
export function differencesInModel(folder: string, cases: readonly Case[]): [Case, unknown][] {
  const scratch = mkdtempSync(join(tmpdir(), "eutaxy-conformance-"));
  try {
    const scenario = join(scratch, "conformance.sim.ts");
    writeFileSync(scenario, scenarioFor(folder, cases));
    const flags = ["--json", "--no-regression", "--max-runs", "1", "--jobs", "1", "--budget-ms", "3600000"];
    const { stdout, stderr, error } = spawnSync(binary, ["check", scenario, ...flags], {
      encoding: "utf8",
      maxBuffer: 2 ** 30,
    });
    if (error) throw error;
    const report = JSON.parse(stdout);
    const { kind, violation, reason } = report.verdict ?? {};
    if (kind === "BOUNDED") return [];
    if (kind !== "VIOLATED") throw new Error(`${reason ?? report.error?.message}\n${stderr}`);
    return JSON.parse(violation.message).map(([index, answer]: [number, unknown]) => [cases[index], answer]);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
