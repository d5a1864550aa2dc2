// Fresh modules and a fresh `globalThis`, as often as a run needs them, inside one real isolate.

import type { Bundle, Exports, Loader } from "./bundle.ts";
import { invocations } from "./context.ts";
import { messageOf, ScenarioError } from "./errors.ts";
import { FAULT } from "./faults.ts";
import { Invocation } from "./invocation.ts";
import type { Run } from "./run.ts";
import { putBack, type GlobalChanges, type Scope } from "./scope.ts";

/** One deployed Worker or function. */
export class Program {
  readonly name: string;
  readonly bundle: Bundle;
  /** What `env` holds. Each isolate gets values of its own. */
  readonly bindings = new Map<string, (isolate: Isolate) => unknown>();
  /** What `process.env` holds. */
  readonly processEnv: Record<string, string> = {};
  readonly loader: Loader;
  /** Its modules load as part of the first invocation, and may do all that a handler may. */
  mayActWhileLoading = false;
  shared: { readonly evaluate: () => Promise<Exports>; readonly globals: GlobalChanges } | undefined;
  #run: Run | undefined;
  #newest: Isolate | undefined;
  #started = 0;

  constructor(name: string, bundle: Bundle, loader: Loader) {
    this.name = name;
    this.bundle = bundle;
    this.loader = loader;
  }

  /** The isolate that takes new work. */
  isolate(run: Run): Isolate {
    if (this.#run !== run) {
      this.#run = run;
      this.#newest = undefined;
      this.#started = 0;
    }
    if (!this.#newest || this.#newest.isRetired) this.#newest = this.#start(run);
    return this.#newest;
  }

  /** The isolate in which an invocation lands. The fault `evict` makes that a fresh one. */
  isolateFor(run: Run, invocation: string): Isolate {
    const usual = this.isolate(run);
    if (!usual.isUsed || !usual.mayHoldState) return usual;
    usual.touch();
    const subject = { target: `Worker:${this.name}`, op: "idle" };
    if (!run.offerAt({ name: invocation }, subject, {}, FAULT.evict)) return usual;
    const fresh = this.#start(run);
    // Later invocations either follow it there, or go on landing in the old one.
    if (run.pick(run.point(invocation, subject), "isolate", 2) === 0) this.#newest = fresh;
    return fresh;
  }

  #start(run: Run): Isolate {
    return new Isolate(run, this, ++this.#started);
  }
}

let inPlace: Isolate | undefined;

export class Isolate {
  /** The globals that every isolate starts from. */
  static baseline: Scope;
  /** False while overlapping runs have one set of globals in common. */
  static swapsGlobals = true;
  readonly run: Run;
  readonly program: Program;
  /** Something crashed here. */
  isRetired = false;
  /** Something died here, and others may be waiting for it. */
  hasLostWork = false;
  readonly #number: number;
  #env: Record<string, unknown> | undefined;
  #exports: Promise<Exports> | undefined;
  #globals: GlobalChanges | undefined;

  constructor(run: Run, program: Program, number: number) {
    this.run = run;
    this.program = program;
    this.#number = number;
    this.#globals = run.settings.fresh ? undefined : program.shared?.globals;
  }

  get isUsed(): boolean {
    return this.#exports !== undefined;
  }

  /** The host's analysis does not follow `env` through other names, so what was added to it is looked for here. */
  get mayHoldState(): boolean {
    const { bundle, bindings } = this.program;
    return !bundle.stateless || (this.#env !== undefined && Reflect.ownKeys(this.#env).length !== bindings.size);
  }

  get env(): Record<string, unknown> {
    if (!this.#env) {
      this.#env = {};
      for (const [name, make] of this.program.bindings) this.#env[name] = make(this);
    }
    return this.#env;
  }

  /** The entry module's exports. The first use evaluates the modules. Await it inside `Invocation.enter`. */
  get exports(): Promise<Exports> {
    return (this.#exports ??= this.evaluate().then(
      (modules) => modules["entry"] as Exports,
      (error: unknown) => {
        this.run.fail(error);
        return new Promise<never>(() => {});
      },
    ));
  }

  /** Makes `globalThis` this isolate's. */
  activate(): void {
    if (inPlace === this || !Isolate.swapsGlobals) return;
    Isolate.deactivate();
    if (this.program.bundle.usesGlobals) putBack(this.#globals, this.program.processEnv);
    // oxlint-disable-next-line no-this-alias -- there is one real global object, so one isolate is in place
    inPlace = this;
  }

  static deactivate(): void {
    if (inPlace?.program.bundle.usesGlobals) inPlace.#globals = Isolate.baseline.takeOut();
    inPlace = undefined;
  }

  /** Module state is out of the executor's sight, so every turn that could reach it counts as writing it. */
  touch(): void {
    const { run, program } = this;
    if (run.footprints) run.atTurnEnd(() => run.touch("isolate", program.name, this.mayHoldState ? "write" : "read"));
  }

  lose(retire: boolean): void {
    this.hasLostWork = true;
    this.isRetired ||= retire;
    this.touch();
  }

  /** Evaluates the bundle, and gives its namespaces. */
  evaluate(): Promise<Exports> {
    const { bundle, loader, name, shared } = this.program;
    let loading = this.program.mayActWhileLoading ? invocations.getStore() : undefined;
    if (!loading) {
      loading = new Invocation(this.run, { name: `${name}#isolate-${this.#number}`, isolate: this });
      loading.isLoading = loading.answered = true;
    }
    const evaluated = loading.enter(() =>
      shared && !this.run.settings.fresh ? shared.evaluate() : bundle.fresh(loader),
    );
    return evaluated.catch((error: unknown) => {
      throw new ScenarioError(`the Worker ${name} throws while it loads: ${messageOf(error)}`, { cause: error });
    });
  }
}
