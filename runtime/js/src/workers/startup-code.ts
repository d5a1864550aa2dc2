// The platform lets a Worker compile code while its modules load, as schema validators do, and at no other time. Here
// modules load inside a request, where workerd would refuse.

import { replace } from "../ambient/replace.ts";
import { activeRun, currentOrNone } from "../kernel/context.ts";

/** workerd's `unsafeEval` binding. */
export interface UnsafeEval {
  eval(code: string, name?: string): unknown;
  newWasmModule(bytes: BufferSource): WebAssembly.Module;
}

/** Outside a run, it is the scenario or a shared library that is loading. */
const isLoading = (): boolean => currentOrNone()?.isLoading ?? activeRun() === undefined;

export function allowCodeAtStartup(unsafe: UnsafeEval): void {
  const compile = (real: FunctionConstructor, parts: string[]): object =>
    isLoading()
      ? (unsafe.eval(`(function anonymous(${parts.slice(0, -1).join()}\n) {\n${parts.at(-1) ?? ""}\n})`) as object)
      : real(...parts);
  const AtStartup = new Proxy(Function, {
    apply: (real, _, parts) => compile(real, parts),
    construct: (real, parts) => compile(real, parts),
  });
  replace(Function.prototype, "constructor", AtStartup);
  replace(globalThis, "Function", AtStartup);
  replace(
    WebAssembly,
    "Module",
    new Proxy(WebAssembly.Module, {
      construct: (real, [bytes]) => (isLoading() ? unsafe.newWasmModule(bytes) : Reflect.construct(real, [bytes])),
    }),
  );
}
