// The executor's entry point in workerd. The host's own main module calls `serve`.

import { installAmbient } from "../ambient/index.ts";
import type { Bundle } from "../kernel/bundle.ts";
import { createServer } from "../kernel/server.ts";
import { installFetch } from "../outside/externals.ts";
import { moduleModel } from "./modules/index.ts";
import { Platform, type Manifest } from "./platform.ts";
import { checkQuiescence, whenQuiet } from "./quiescence.ts";
import { GLOBALS, MODELS } from "./registry.ts";
import { allowCodeAtStartup, type UnsafeEval } from "./startup-code.ts";
import { Worker } from "./worker.ts";

const RealResponse = Response;

async function start(unsafe: UnsafeEval, sqlite: WebAssembly.Module): Promise<(json: string) => Promise<string>> {
  await checkQuiescence();
  installAmbient();
  installFetch(() => Object.assign(new Error("Network connection lost."), { retryable: true }));
  allowCodeAtStartup(unsafe);
  for (const install of GLOBALS) install();
  return createServer<Manifest>({
    evaluate: ({ code, name }) => unsafe.eval(code, name) as Bundle,
    importReal: (specifier) => import(specifier),
    moduleModel,
    whenQuiet,
    makeWorld(scenario, manifest, programs) {
      const workers = programs.map(
        ({ bundle, loader }, at) => new Worker(manifest.configs[at]!, at === 0, bundle, loader),
      );
      const platform = new Platform(scenario, manifest, workers, sqlite);
      for (const install of MODELS) install(platform);
      return platform;
    },
  });
}

export function serve(sqlite: WebAssembly.Module): ExportedHandler<{ UNSAFE: UnsafeEval }> {
  let answer: ((json: string) => Promise<string>) | undefined;
  return {
    async fetch(request, env) {
      answer ??= await start(env.UNSAFE, sqlite);
      return new RealResponse(await answer(await request.text()));
    },
  };
}
