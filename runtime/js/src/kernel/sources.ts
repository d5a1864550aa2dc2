// The host's first question: which files does this scenario refer to? `runtime/host/src/executor/sources.rs` reads the answer.

import type { WorkerSource } from "../api/data.ts";
import { loaderFor, type Bundle, type Exports, type ModuleModel } from "./bundle.ts";
import { restartSetupRandom } from "./context.ts";
import { messageOf, ScenarioError } from "./errors.ts";
import { loadScenario, type LoadedScenario } from "./scenario.ts";

export interface Sources {
  readonly platform: string;
  readonly worker: WorkerSource;
  readonly specs: readonly string[];
  readonly files: readonly string[];
  /** For each piece of setup, the Worker that it brings in. */
  readonly workers: readonly (WorkerSource | null)[];
}

/** Runs a scenario's file. Its clock and randomness are fixed, so every process sees the same scenario. */
export async function evaluateScenario(
  bundle: Bundle,
  importReal: (specifier: string) => Promise<Exports>,
  modelOf: (specifier: string) => ModuleModel | undefined,
): Promise<LoadedScenario> {
  const loader = await loaderFor(bundle, importReal, modelOf, (_module, _name, value) => value);
  restartSetupRandom();
  const modules = await bundle.fresh(loader).catch((error: unknown) => {
    throw new ScenarioError(`the scenario throws while it loads: ${messageOf(error)}`, { cause: error });
  });
  return loadScenario(modules["entry"].default);
}

export function sourcesOf({ platform, input, setup }: LoadedScenario): Sources {
  return {
    platform,
    worker: input.worker ?? {},
    specs: input.specs ?? [],
    files: setup.flatMap(({ file }) => file ?? []),
    workers: setup.map(({ worker }) => worker ?? null),
  };
}
