// A deployed Worker, and how its handlers are called.

import * as runtime from "cloudflare:workers";
import type { WranglerConfig } from "../generated/wrangler.ts";
import type { Bundle, Loader } from "../kernel/bundle.ts";
import { unsupported } from "../kernel/context.ts";
import { ScenarioError } from "../kernel/errors.ts";
import { Invocation, type InvocationOptions } from "../kernel/invocation.ts";
import { Program, type Isolate } from "../kernel/isolate.ts";
import type { Run } from "../kernel/run.ts";
import { refusingObject } from "./unmodelled.ts";

/** How long `waitUntil` can keep an invocation going after its answer. */
export const GRACE_MS = 30_000;
/** How long a queue consumer, a cron tick or an alarm may take. */
export const BACKGROUND_LIMIT_MS = 15 * 60_000;

export class Worker extends Program {
  readonly config: WranglerConfig;
  /** Comes before the names of its bindings: nothing for the scenario's own Worker, and `<name>/` for a callee. */
  readonly prefix: string;
  /** Makes `ctx.exports[name]`. The first to return something decides. */
  readonly loopbacks: ((name: string, isolate: Isolate) => unknown)[] = [];

  constructor(config: WranglerConfig, isMain: boolean, bundle: Bundle, loader: Loader) {
    super(config.name, bundle, loader);
    this.config = config;
    this.prefix = isMain ? "" : `${config.name}/`;
  }

  /** Puts a value in `env`. `make` is called for each isolate, so that what a Worker does to it is lost with the rest. */
  bind(name: string, make: (isolate: Isolate) => unknown): void {
    this.bindings.set(name, make);
  }

  /** Whether a behaviour is on, by its flag, its opposite flag or else the date from which it is the default. */
  hasFlag(flag: string, opposite?: string, fromDate?: string): boolean {
    const { compatibilityFlags, compatibilityDate } = this.config;
    if (compatibilityFlags.includes(flag)) return true;
    if (opposite !== undefined && compatibilityFlags.includes(opposite)) return false;
    return fromDate !== undefined && (compatibilityDate === null || compatibilityDate >= fromDate);
  }

  /** A new invocation of this Worker. Its start may meet `evict`. */
  invoke(run: Run, options: Omit<InvocationOptions, "isolate">): Invocation {
    return new Invocation(run, { ...options, isolate: this.isolateFor(run, options.name) });
  }
}

/** `ctx.exports`, and the `exports` of `cloudflare:workers`. */
export function loopbackExports(isolate: Isolate): Record<string, unknown> {
  return new Proxy<Record<string, unknown>>(
    {},
    {
      get(made, name) {
        if (typeof name !== "string" || name === "then") return undefined;
        for (const make of (isolate.program as Worker).loopbacks) made[name] ??= make(name, isolate);
        return made[name] ?? unsupported(`ctx.exports.${name} is not an export that Eutaxy models.`);
      },
    },
  );
}

export class ExecutionContext {
  readonly props: unknown;
  readonly #invocation: Invocation;

  constructor(invocation: Invocation, props: unknown = {}) {
    this.#invocation = invocation;
    this.props = props;
  }

  get exports(): Record<string, unknown> {
    return loopbackExports(this.#invocation.isolate);
  }

  waitUntil(promise: unknown): void {
    this.#invocation.extend(promise);
  }

  get tracing(): unknown {
    return runtime.tracing;
  }

  mapVirtualHost(): never {
    return unsupported("ctx.mapVirtualHost() is not modelled.");
  }

  passThroughOnException(): void {
    // There is no origin here, so an exception still answers 500.
  }

  get cache(): unknown {
    return refusingObject("ctx.cache", (path) => `${path} is not modelled.`);
  }

  abort(): void {
    unsupported("ctx.abort() in a Worker is not modelled.");
  }
}

export interface Entrypoint {
  /** The name of the export. Default `default`. */
  readonly name?: string;
  readonly props?: unknown;
}

/**
 * Calls a handler of an exported object or `WorkerEntrypoint`, as `invocation`. A handler that is missing ends the check,
 * and the promise then never settles.
 */
export function callHandler(
  invocation: Invocation,
  handler: string,
  event: unknown,
  entrypoint: Entrypoint = {},
): Promise<unknown> {
  const { isolate } = invocation;
  const { name = "default", props } = entrypoint;
  return invocation.enter(async () => {
    const exported = (await isolate.exports)[name];
    const context = new ExecutionContext(invocation, props);
    const isClass = typeof exported === "function" && exported.prototype !== undefined && !(handler in exported);
    const receiver = isClass ? new exported(context, isolate.env) : exported;
    if (typeof receiver?.[handler] === "function")
      return isClass ? receiver[handler](event) : receiver[handler](event, isolate.env, context);
    const what = name === "default" ? "default export" : `export ${name}`;
    const problem = exported === undefined ? `has no ${what}` : `has no ${handler}() handler on its ${what}`;
    invocation.run.fail(new ScenarioError(`the Worker ${isolate.program.name} ${problem}`));
    return new Promise<never>(() => {});
  });
}

/** Runs a queue or cron handler to its end, `waitUntil` included unless `waits` is false. Resolves to whether all went well. */
export async function runBackground(
  invocation: Invocation,
  handler: string,
  event: unknown,
  waits = true,
): Promise<boolean> {
  invocation.expiresAtMs = invocation.run.elapsedMs + BACKGROUND_LIMIT_MS;
  let succeeded = true;
  try {
    await callHandler(invocation, handler, event);
  } catch (error) {
    invocation.noteThrown(error);
    succeeded = false;
  }
  return (!waits || (await invocation.extensionsEnded())) && succeeded;
}
