// The executor's entry point in workerd. The host generates a module that calls `serve` with the bundles.

import { installAmbient } from "../ambient/index.ts";
import type { Request as HostRequest } from "../generated/protocol.ts";
import { loaderFor, type Bundle } from "../kernel/bundle.ts";
import { ScenarioError } from "../kernel/errors.ts";
import { Executor, failureOf } from "../kernel/executor.ts";
import { observe } from "../kernel/observe.ts";
import type { LoadedScenario } from "../kernel/scenario.ts";
import { evaluateScenario, sourcesOf } from "../kernel/sources.ts";
import { installFetch } from "../outside/externals.ts";
import { moduleModel } from "./modules/index.ts";
import { Platform, type Manifest } from "./platform.ts";
import { checkQuiescence, whenQuiet } from "./quiescence.ts";
import { GLOBALS, MODELS } from "./registry.ts";
import { Worker } from "./worker.ts";

export interface Deployment {
  readonly scenario: Bundle;
  /** Missing in the process that only answers `sources`. */
  readonly workers?: {
    readonly manifest: Manifest;
    readonly bundles: readonly Bundle[];
    readonly sqlite: WebAssembly.Module;
  };
}

const importReal = (specifier: string): Promise<Record<string, unknown>> => import(specifier);

async function start(
  scenario: LoadedScenario,
  { manifest, bundles, sqlite }: NonNullable<Deployment["workers"]>,
): Promise<Executor> {
  await checkQuiescence();
  const loaders = await Promise.all(bundles.map((bundle) => loaderFor(bundle, importReal, moduleModel, observe)));
  const makePlatform = (): Platform => {
    const workers = bundles.map((bundle, at) => new Worker(manifest.configs[at]!, at === 0, bundle, loaders[at]!));
    const platform = new Platform(scenario, manifest, workers, sqlite);
    for (const install of MODELS) install(platform);
    return platform;
  };
  return Executor.start(makePlatform, whenQuiet);
}

export function serve(deployment: Deployment): ExportedHandler {
  // The Worker's code shares this global object, and may replace what is on it.
  const { parse, stringify } = JSON;
  const Reply = Response;
  let scenario: LoadedScenario | undefined;
  let executor: Executor | undefined;

  async function answer(request: HostRequest | { request: "sources" }): Promise<unknown> {
    if (!scenario) {
      installAmbient();
      installFetch(() => Object.assign(new Error("Network connection lost."), { retryable: true }));
      for (const install of GLOBALS) install();
      scenario = await evaluateScenario(deployment.scenario, importReal, moduleModel);
    }
    if (request.request === "sources") return sourcesOf(scenario);
    if (!deployment.workers) throw new ScenarioError("this process has no Worker");
    return (executor ??= await start(scenario, deployment.workers)).answer(request);
  }

  return {
    async fetch(request) {
      const reply = await answer(parse(await request.text())).catch(failureOf);
      return new Reply(stringify(reply));
    },
  };
}
