// The modules that a function gets a stand-in for.

import { NODE_MODULES, overriding, refusing } from "../ambient/node-modules.ts";
import type { Exports, ModuleModel } from "../kernel/bundle.ts";
import { NO_FILE } from "./environment.ts";
import { httpHandlerModule } from "./transport.ts";

const then =
  (first: ModuleModel, second: ModuleModel): ModuleModel =>
  (real) =>
    second(first(real));

/** The SDK looks for its config and credentials files, and finds none. */
const withoutAwsFiles = (refused: Exports): Exports => ({
  readFile: (path: unknown, ...rest: unknown[]) =>
    path === NO_FILE
      ? Promise.reject(Object.assign(new Error(`ENOENT: no such file, open '${NO_FILE}'`), { code: "ENOENT" }))
      : refused["readFile"](path, ...rest),
});

/** Each function that has a `Sync` twin does its work at once, since the thread pool answers in no fixed order. */
const withoutThreadPool = overriding((real) => {
  const names = Object.keys(real).filter((name) => name !== "randomFill" && `${name}Sync` in real);
  const atOnce =
    (name: string) =>
    (...args: any[]): void => {
      const callback = args.pop();
      let outcome: unknown[];
      try {
        outcome = [null, real[`${name}Sync`](...args)];
      } catch (error) {
        outcome = [error];
      }
      queueMicrotask(() => callback(...outcome));
    };
  return Object.fromEntries(names.map((name) => [name, atOnce(name)]));
});

const MODULES: Readonly<Record<string, ModuleModel>> = {
  ...NODE_MODULES,
  "node:fs": then(
    NODE_MODULES["node:fs"]!,
    overriding(({ promises }) => ({ promises: { ...promises, ...withoutAwsFiles(promises) } })),
  ),
  "node:fs/promises": then(NODE_MODULES["node:fs/promises"]!, overriding(withoutAwsFiles)),
  "node:crypto": then(NODE_MODULES["node:crypto"]!, withoutThreadPool),
  "node:zlib": withoutThreadPool,
  "node:process": () => Object.assign(Object.create(process), { default: process }),
  "node:module": refusing("node:module", "Import the module, so that it is bundled.", ["createRequire"]),
  "node:worker_threads": refusing("node:worker_threads", "A simulated run has one thread.", ["Worker"]),
  "@smithy/node-http-handler": httpHandlerModule,
  "@aws-sdk/node-http-handler": httpHandlerModule,
};

export const moduleModel = (specifier: string): ModuleModel | undefined =>
  MODULES[specifier] ?? MODULES[`node:${specifier}`];
