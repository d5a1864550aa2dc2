// The whole conversation with the host, on any runtime. The host first sends the scenario, and learns which files it
// refers to. Then it sends those, bundled. After that come the protocol's requests.

import type { WorkerSource } from "../api/data.ts";
import type { Request } from "../generated/protocol.ts";
import { loaderFor, type Bundle, type Exports, type Loader, type ModuleModel } from "./bundle.ts";
import { restartSetupRandom } from "./context.ts";
import { messageOf, ScenarioError } from "./errors.ts";
import { Executor } from "./executor.ts";
import type { WhenQuiet } from "./lanes.ts";
import type { World } from "./model.ts";
import { observe } from "./observe.ts";
import { loadScenario, type LoadedScenario } from "./scenario.ts";

/** A script whose value is a `Bundle`. Stacks show its code under `name`. */
export interface Script {
  readonly name: string;
  readonly code: string;
}

export interface Runtime<Manifest> {
  evaluate(script: Script): Bundle;
  importReal(specifier: string): Promise<Exports>;
  moduleModel(specifier: string): ModuleModel | undefined;
  readonly whenQuiet: WhenQuiet;
  /** Called once for each lane. */
  makeWorld(
    scenario: LoadedScenario,
    manifest: Manifest,
    programs: readonly { bundle: Bundle; loader: Loader }[],
  ): World;
}

/** `runtime/host/src/executor/sources.rs` reads this. */
interface Sources {
  readonly platform: string;
  readonly worker: WorkerSource;
  readonly specs: readonly string[];
  readonly files: readonly string[];
  /** For each piece of setup, the Worker that it brings in. */
  readonly workers: readonly (WorkerSource | null)[];
}

type SetupRequest<Manifest> =
  | { readonly request: "scenario"; readonly script: Script }
  | { readonly request: "deploy"; readonly manifest: Manifest; readonly scripts: readonly Script[] };

// The Worker's code shares this global object, and may replace what is on it.
const { parse, stringify } = JSON;

/** Returns the function that answers each request, JSON for JSON. */
export function createServer<Manifest>(runtime: Runtime<Manifest>): (json: string) => Promise<string> {
  let scenario: LoadedScenario;
  let executor: Executor;

  async function prepare(script: Script): Promise<{ bundle: Bundle; loader: Loader }> {
    const bundle = runtime.evaluate(script);
    return { bundle, loader: await loaderFor(bundle, runtime.importReal, runtime.moduleModel, observe) };
  }

  async function answer(request: Request | SetupRequest<Manifest>): Promise<unknown> {
    if (request.request === "scenario") {
      const { bundle, loader } = await prepare(request.script);
      // With its clock and randomness fixed, every process sees the same scenario.
      restartSetupRandom();
      const modules = await bundle.fresh(loader).catch((error: unknown) => {
        throw new ScenarioError(`the scenario throws while it loads: ${messageOf(error)}`, { cause: error });
      });
      return sourcesOf((scenario = loadScenario(modules["entry"].default)));
    }
    if (request.request === "deploy") {
      const programs = await Promise.all(request.scripts.map(prepare));
      executor = await Executor.start(() => runtime.makeWorld(scenario, request.manifest, programs), runtime.whenQuiet);
      return {};
    }
    return executor.answer(request);
  }

  return (json) =>
    answer(parse(json))
      .catch(failureOf)
      .then((reply) => stringify(reply));
}

function sourcesOf({ platform, input, setup }: LoadedScenario): Sources {
  return {
    platform,
    worker: input.worker ?? {},
    specs: input.specs ?? [],
    files: setup.flatMap(({ file }) => file ?? []),
    workers: setup.map(({ worker }) => worker ?? null),
  };
}

/** The host maps `site`, the stack of the user's own error, back to their files. */
function failureOf(error: unknown): { error: string; site?: string } {
  if (!(error instanceof ScenarioError)) {
    return {
      error: `a fault in Eutaxy's executor: ${error instanceof Error ? error.stack : String(error)}`.toWellFormed(),
    };
  }
  return {
    error: error.message.toWellFormed(),
    site: error.cause instanceof Error ? error.cause.stack?.toWellFormed() : undefined,
  };
}
