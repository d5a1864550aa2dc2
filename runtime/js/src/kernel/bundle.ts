// The form in which the host hands over a bundle: its modules' code wrapped in a function, so it can run many times.

import { messageOf, ScenarioError } from "./errors.ts";

export type Exports = Record<string, any>;

/** What the wrapped code calls. */
export interface Loader {
  /** The namespace of a module that was left out of the bundle: a built-in, or an asset. */
  load(specifier: string): Exports;
  /** Stands in for CommonJS's `require`. */
  require(specifier: string): unknown;
  /** Wraps an export of the scenario's `specs[module]`. */
  observe(module: number, name: string, value: unknown): unknown;
}

export interface Bundle {
  /** What it may ask `load` for. */
  readonly imports: readonly string[];
  /** It mentions the global object or another thing that it could leave state on. */
  readonly usesGlobals: boolean;
  /** Nothing that outlives an invocation is ever written after the modules have loaded. */
  readonly stateless: boolean;
  /** The packages that `libraries` evaluates. */
  readonly packages: readonly string[];
  /** Evaluates every module. The result has the entry's namespace as `entry`. */
  fresh(loader: Loader): Promise<Exports>;
  /** Evaluates the packages once, and returns what evaluates the user's own modules on top of them. */
  libraries?(loader: Loader): Promise<() => Promise<Exports>>;
}

/** Whether the bundle's text has `word` anywhere. A model can skip costly bookkeeping for an API that is never named. */
export const mentions = (bundle: Bundle, word: string): boolean => String(bundle.fresh).includes(word);

/** Changes or replaces a built-in module. `real` is missing if the runtime has no such module. */
export type ModuleModel = (real: Exports | undefined) => Exports;

/** Imports what a bundle needs, ahead of time, since its own code cannot wait for that. */
export async function loaderFor(
  bundle: Bundle,
  importReal: (specifier: string) => Promise<Exports>,
  modelOf: (specifier: string) => ModuleModel | undefined,
  observe: Loader["observe"],
): Promise<Loader> {
  const modules = new Map<string, Exports | ScenarioError>();
  for (const specifier of bundle.imports) {
    const real = await importReal(specifier).catch(
      (error: unknown) => new ScenarioError(`cannot import "${specifier}": ${messageOf(error)}`),
    );
    const model = modelOf(specifier);
    modules.set(specifier, model ? model(real instanceof ScenarioError ? undefined : real) : real);
  }
  const load = (specifier: string): Exports => {
    // A wasm import may end in `?module`, which is no part of its file's name.
    const module =
      modules.get(specifier.replace(/\?module$/, "")) ??
      new Error(`Dynamic require of "${specifier}" is not supported`);
    if (module instanceof Error) throw module;
    return module;
  };
  return { load, require: (specifier) => load(specifier)["default"] ?? load(specifier), observe };
}
