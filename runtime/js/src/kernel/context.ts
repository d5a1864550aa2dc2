// Which run and which invocation the code that is executing belongs to.

import { AsyncLocalStorage } from "node:async_hooks";
import { EPOCH_MS } from "../api/epoch.ts";
import { captureSite } from "./errors.ts";
import type { Invocation } from "./invocation.ts";
import { Random } from "./random.ts";
import type { Run } from "./run.ts";

export const invocations = new AsyncLocalStorage<Invocation>();

/** The run whose step is in progress, or the only one that there is. */
let active: Run | undefined;
/** Serves the scenario's own top level, the seeds and the loading of shared libraries. */
let setupRandom = new Random("setup");

export function setActiveRun(run: Run | undefined): void {
  active = run;
}

let contextWasLost = false;

/** The invocation that the calling code belongs to. The runtime loses that in a few callbacks; they belong to whoever's turn it is. */
export function currentOrNone(): Invocation | undefined {
  const invocation = invocations.getStore();
  contextWasLost ||= !invocation && !active;
  return invocation ?? active?.turnOwner;
}

export const activeRun = (): Run | undefined => currentOrNone()?.run ?? active;

/** Whether, since the last call, code asked for its run when there was no telling which. */
export function takeContextLoss(): boolean {
  const wasLost = contextWasLost;
  contextWasLost = false;
  return wasLost;
}

export function restartSetupRandom(): void {
  setupRandom = new Random("setup");
}

/** The invocation whose code is calling. Like the platform, it throws at a module's top level. */
export function current(): Invocation {
  const invocation = currentOrNone();
  if (invocation && !invocation.isLoading) return invocation;
  throw new Error(
    "Disallowed operation called within global scope. Asynchronous I/O (ex: fetch() or connect()), setting a timeout, " +
      "and generating random values are not allowed within global scope. To fix this error, perform this operation within a handler.",
  );
}

/** The virtual `Date.now()`. */
export const nowMs = (): number => activeRun()?.nowMs() ?? EPOCH_MS;

/** The calling invocation's random stream. */
export const random = (): Random => currentOrNone()?.random ?? active?.random("") ?? setupRandom;

/** Makes the verdict UNSUPPORTED, even if the Worker catches what this throws. `reason` names the thing and the way out. */
export function unsupported(reason: string): never {
  if (!invocations.getStore()?.isDead) activeRun()?.giveUp("unsupported_api", reason, captureSite());
  throw new Error(`Eutaxy: ${reason}`);
}
