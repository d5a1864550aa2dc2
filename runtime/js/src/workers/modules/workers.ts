// `cloudflare:workers`.

import { AsyncLocalStorage } from "node:async_hooks";
import { overriding } from "../../ambient/node-modules.ts";
import { current, currentOrNone, unsupported } from "../../kernel/context.ts";
import type { Isolate } from "../../kernel/isolate.ts";
import { RpcStub } from "../rpc/stubs.ts";
import { refusingObject } from "../unmodelled.ts";
import { loopbackExports } from "../worker.ts";
import { DurableObject, RpcTarget, WorkerEntrypoint, WorkflowEntrypoint } from "./base-classes.ts";

/** A shared library outlives isolates, so what it imports has to look up the caller's each time. */
function ofCaller(name: string, overrides: AsyncLocalStorage<object>, of: (isolate: Isolate) => object): object {
  const target = (): object => {
    const isolate = currentOrNone()?.isolate;
    return (
      overrides.getStore() ??
      (isolate ? of(isolate) : unsupported(`\`${name}\` of cloudflare:workers is used outside the Worker.`))
    );
  };
  return new Proxy(
    {},
    {
      get: (_, key) => Reflect.get(target(), key),
      set: (_, key, value) => Reflect.set(target(), key, value),
      has: (_, key) => Reflect.has(target(), key),
      ownKeys: () => Reflect.ownKeys(target()),
      getOwnPropertyDescriptor: (_, key) => Reflect.getOwnPropertyDescriptor(target(), key),
    },
  );
}

const envOverrides = new AsyncLocalStorage<object>();
const exportsOverrides = new AsyncLocalStorage<object>();
const explain = (path: string): string => `${path} of cloudflare:workers is not modelled.`;

export const cloudflareWorkers = overriding(() => ({
  WorkerEntrypoint,
  DurableObject,
  WorkflowEntrypoint,
  RpcTarget,
  RpcStub,
  env: ofCaller("env", envOverrides, (isolate) => isolate.env),
  exports: ofCaller("exports", exportsOverrides, loopbackExports),
  waitUntil: (promise: unknown) => current().extend(promise),
  withEnv: (env: object, body: () => unknown) => envOverrides.run(env, body),
  withExports: (exports: object, body: () => unknown) => exportsOverrides.run(exports, body),
  withEnvAndExports: (env: object, exports: object, body: () => unknown) =>
    envOverrides.run(env, () => exportsOverrides.run(exports, body)),
  abortIsolate: refusingObject("abortIsolate", explain, false),
  restore: refusingObject("restore", explain, false),
  cache: refusingObject("cache", explain),
}));
