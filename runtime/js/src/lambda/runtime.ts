// What Node has and workerd does not: a thread pool, a process, and rejections that are fatal.

import { Readable, Writable } from "node:stream";
import { replace } from "../ambient/replace.ts";
import { currentOrNone, unsupported } from "../kernel/context.ts";
import { heartbeat } from "./host.ts";

const HEARTBEAT_MS = 250;
const realSetImmediate = setImmediate;
const realNow = Date.now;
let lastHeartbeat = 0;
/** Calls of `crypto.subtle` that the thread pool is still working on. */
let working = 0;

export function whenQuiet(callback: () => void): void {
  if (realNow() - lastHeartbeat > HEARTBEAT_MS) {
    lastHeartbeat = realNow();
    heartbeat();
  }
  realSetImmediate(() => (working === 0 ? callback() : whenQuiet(callback)));
}

/** Call it before the ambient models, which wrap some of the same functions. */
export function installRuntime(): void {
  const { subtle } = crypto;
  const prototype = Object.getPrototypeOf(subtle);
  for (const name of Object.getOwnPropertyNames(prototype).filter((key) => key !== "constructor")) {
    replace(subtle, name, (...args: unknown[]) => {
      working++;
      return prototype[name].apply(subtle, args).finally(() => working--);
    });
  }

  replace(process, "stdin", Readable.from([]));
  for (const name of ["stdout", "stderr"]) {
    const write = (text: unknown, _encoding: unknown, done: () => void): void => {
      console.log(String(text).trimEnd());
      done();
    };
    replace(process, name, new Writable({ write }));
  }
  for (const name of ["exit", "abort", "kill", "chdir", "dlopen", "getBuiltinModule"])
    replace(process, name, () => unsupported(`process.${name}() is not modelled. Return or throw from the handler.`));
  replace(process, "emitWarning", () => {});

  // On Lambda either one ends the runtime, and so fails the invocation.
  const endRuntime = (error: unknown): void => {
    const invocation = currentOrNone();
    invocation?.noteThrown(error);
    invocation?.die("stopped");
  };
  process.on("unhandledRejection", endRuntime).on("uncaughtException", endRuntime);
  // A module that adds a listener is loaded thousands of times.
  for (const name of ["on", "once", "addListener"]) replace(process, name, () => process);
}
