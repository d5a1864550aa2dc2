// The `node:` modules that would otherwise reach a real clock, real randomness, a network or a disk.

import type { Exports, ModuleModel } from "../kernel/bundle.ts";
import { random, unsupported } from "../kernel/context.ts";
import { bytesOf } from "./randomness.ts";
import { sleep, timerFunctions } from "./timers.ts";

/** The real module with some of its exports replaced, in its default export too. */
export function overriding(changes: (real: Exports) => Exports): ModuleModel {
  return (real = {}) => {
    const changed = changes(real);
    const descriptors = {
      ...Object.getOwnPropertyDescriptors(real["default"] ?? {}),
      ...Object.getOwnPropertyDescriptors(changed),
    };
    const copy = Object.defineProperties({}, descriptors);
    return { ...real, ...changed, default: copy };
  };
}

/** Importing it is fine, as libraries do for paths that they never take. Calling one of `names` is UNSUPPORTED. */
export function refusing(module: string, advice: string, names?: readonly string[]): ModuleModel {
  return overriding((real) => {
    const refused = names ?? Object.keys(real).filter((name) => typeof real[name] === "function" && name !== "default");
    const refuse = (name: string) =>
      function () {
        unsupported(`${name}() of ${module} is not modelled. ${advice}`);
      };
    const promises = real["promises"] && { promises: refusing(module, advice)(real["promises"]) };
    return { ...Object.fromEntries(refused.map((name) => [name, refuse(name)])), ...promises };
  });
}

/** Node's convention: the result is returned, or with a callback, passed to that later. */
function returnOrCall<T>(value: T, callback: unknown): T | undefined {
  if (typeof callback !== "function") return value;
  queueMicrotask(() => callback(null, value));
  return undefined;
}

const nodeCrypto = overriding((real) => {
  // Each real function runs first, to check the arguments and to allocate.
  const randomBytes = (size: number, callback?: unknown): unknown => {
    const bytes = real["randomBytes"](size);
    random().fill(bytes);
    return returnOrCall(bytes, callback);
  };
  const randomFillSync = (buffer: ArrayBufferView, offset = 0, size?: number): unknown => {
    real["randomFillSync"](buffer, offset, size);
    const width = (buffer as Uint8Array).BYTES_PER_ELEMENT ?? 1;
    random().fill(bytesOf(buffer).subarray(offset * width, size === undefined ? undefined : (offset + size) * width));
    return buffer;
  };
  const numbers = (args: unknown[]): number[] => args.filter((argument) => typeof argument === "number");
  return {
    randomBytes,
    pseudoRandomBytes: randomBytes,
    randomFillSync,
    randomFill: (buffer: ArrayBufferView, ...args: unknown[]) =>
      returnOrCall(randomFillSync(buffer, ...numbers(args)), args.at(-1)),
    randomUUID: () => random().uuid(),
    getRandomValues: (array: Uint8Array<ArrayBuffer>) => crypto.getRandomValues(array),
    randomInt(...args: unknown[]) {
      real["randomInt"](...args.filter((argument) => typeof argument !== "function"));
      const [min, max] = [0, ...numbers(args)].slice(-2) as [number, number];
      return returnOrCall(min + random().below(max - min), args.at(-1));
    },
  };
});

const timerPromises = overriding(() => ({
  setTimeout: sleep,
  setImmediate: (value: unknown, options?: { signal?: AbortSignal }) => sleep(0, value, options),
  async *setInterval(delayMs: number, value: unknown, options?: { signal?: AbortSignal }) {
    for (;;) yield await sleep(delayMs, value, options);
  },
  scheduler: {
    wait: (delayMs: number, options?: { signal?: AbortSignal }) => sleep(delayMs, undefined, options),
    yield: () => sleep(0),
  },
}));

const USE_FETCH = "Only fetch() can reach an outside service, which `external(name, host)` then answers.";
const NO_FILES = "Import the file as a text or data module instead.";

export const NODE_MODULES: Readonly<Record<string, ModuleModel>> = {
  "node:crypto": nodeCrypto,
  "node:timers": overriding(() => ({ ...timerFunctions(true), promises: timerPromises(undefined) })),
  "node:timers/promises": timerPromises,
  "node:perf_hooks": overriding(() => ({ performance })),
  "node:net": refusing("node:net", USE_FETCH, ["connect", "createConnection", "createServer", "Socket"]),
  "node:tls": refusing("node:tls", USE_FETCH, ["connect", "createServer", "TLSSocket"]),
  "node:http": refusing("node:http", USE_FETCH, ["request", "get", "createServer", "ClientRequest"]),
  "node:https": refusing("node:https", USE_FETCH, ["request", "get", "createServer"]),
  "node:http2": refusing("node:http2", USE_FETCH, ["connect", "createServer", "createSecureServer"]),
  "node:dgram": refusing("node:dgram", USE_FETCH),
  "node:dns": refusing("node:dns", USE_FETCH),
  "node:dns/promises": refusing("node:dns/promises", USE_FETCH),
  "node:child_process": refusing("node:child_process", "A simulated run cannot start a process."),
  "node:fs": refusing("node:fs", NO_FILES),
  "node:fs/promises": refusing("node:fs/promises", NO_FILES),
};
