// Timers, as steps in virtual time.

import { AsyncLocalStorage } from "node:async_hooks";
import type { Step } from "../kernel/agenda.ts";
import { activeRun, current, invocations } from "../kernel/context.ts";
import type { Invocation } from "../kernel/invocation.ts";
import type { Run } from "../kernel/run.ts";
import { replace } from "./replace.ts";

const SUBJECT = { target: "Timer", op: "timeout" };
/** After this many, a timer takes at least 1 ms, so that a loop of `setTimeout(0)` lets time pass. */
const MAX_INSTANT_TIMERS = 16;
/** The platform drops work that nothing waits for. Here it goes on, but an interval that was left running has to end. */
const MAX_FLOATING_TIMERS = 25;

/** Each run's timers, by id from 1. */
const timersByRun = new WeakMap<Run, Timer[]>();

/** Shaped like Node's `Timeout`, for runtimes that return one. */
class Timer {
  readonly id: number;
  readonly #owner: Invocation;
  readonly #callback: () => void;
  readonly #delayMs: number;
  readonly #repeats: boolean;
  #step: Step | undefined;

  constructor(callback: () => void, delayMs: unknown, repeats: boolean) {
    this.#owner = current();
    const { run } = this.#owner;
    if (!timersByRun.has(run)) timersByRun.set(run, []);
    this.id = timersByRun.get(run)!.push(this);
    // The Worker's own `AsyncLocalStorage` must reach the callback too.
    this.#callback = AsyncLocalStorage.bind(callback);
    this.#delayMs = Number(delayMs) > 0 ? Math.min(Math.floor(Number(delayMs)), 3_153_600_000_000) : 0;
    this.#repeats = repeats;
    this.refresh();
  }

  refresh(): this {
    const owner = this.#owner;
    const { run } = owner;
    this.close();
    if (owner.isDead) return this;
    const delayMs = Math.max(this.#delayMs, owner.timersFired < MAX_INSTANT_TIMERS ? 0 : 1);
    const when = owner.gate?.inbound();
    owner.pending++;
    owner.armedTimers++;

    this.#step = run.after(Math.min(delayMs, owner.expiresAtMs - run.elapsedMs + 1), {
      address: run.point(owner.name, SUBJECT).index("timer"),
      thread: owner.thread,
      owner,
      when,
      // A timer that a gate holds back must not hold up one that the gate admits.
      lane: when ?? owner,
      run: () => this.#fire(),
    });
    return this;
  }

  close(): this {
    if (this.#step && this.#owner.run.agenda.cancel(this.#step)) this.#disarm();
    return this;
  }

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }

  hasRef(): boolean {
    return true;
  }

  [Symbol.toPrimitive](): number {
    return this.id;
  }

  #disarm(): void {
    this.#step = undefined;
    this.#owner.pending--;
    this.#owner.armedTimers--;
  }

  #fire(): void {
    const owner = this.#owner;
    this.#disarm();
    owner.gate?.beforeTimer?.(owner);
    if (owner.isDead) return;
    owner.timersFired++;
    if (owner.run.elapsedMs > owner.expiresAtMs) return owner.die("expired");
    // An actor's timers serve the events that are still to come.
    const isNeeded = owner.gate !== undefined && owner.run.events.all.some((event) => !event.outcome);
    const isFloating = owner.answered && owner.extensions === 0 && !isNeeded;
    if (
      isFloating &&
      ++owner.floatingTimersFired > MAX_FLOATING_TIMERS &&
      (this.#repeats || owner.floatingTimersFired > 8 * MAX_FLOATING_TIMERS)
    )
      return;
    if (this.#repeats) invocations.run(owner, () => this.refresh());
    try {
      this.#callback();
    } catch (error) {
      owner.noteThrown(error);
    }
  }
}

/** Resolves after a wait in virtual time, or rejects once `signal` aborts. */
export function sleep<T>(
  delayMs: unknown,
  value?: T,
  options?: { readonly signal?: AbortSignal },
): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const signal = options?.signal;
    signal?.throwIfAborted();
    const timer = new Timer(() => resolve(value), delayMs, false);
    signal?.addEventListener("abort", () => (timer.close(), reject(signal.reason)));
  });
}

function clear(handle: unknown): void {
  const run = activeRun();
  (handle instanceof Timer ? handle : run && timersByRun.get(run)?.[Number(handle) - 1])?.close();
}

/** The timer functions. With `handles`, they return objects as Node's do; otherwise numbers. */
export function timerFunctions(handles: boolean): Record<string, unknown> {
  const starter =
    (repeats: boolean) =>
    (callback: (...args: unknown[]) => void, delayMs?: unknown, ...args: unknown[]) => {
      if (typeof callback !== "function") throw new TypeError("The timer's callback must be a function.");
      const timer = new Timer(() => callback(...args), delayMs, repeats);
      return handles ? timer : timer.id;
    };
  const once = starter(false);
  return {
    setTimeout: Object.assign(once, { [Symbol.for("nodejs.util.promisify.custom")]: sleep }),
    setInterval: starter(true),
    setImmediate: (callback: () => void, ...args: unknown[]) => once(callback, 0, ...args),
    clearTimeout: clear,
    clearInterval: clear,
    clearImmediate: clear,
  };
}

export function installTimers(): void {
  const sample = setTimeout(() => {}, 0);
  clearTimeout(sample);
  for (const [name, value] of Object.entries(timerFunctions(typeof sample === "object"))) {
    if (name in globalThis) replace(globalThis, name, value);
  }
  replace(AbortSignal, "timeout", (delayMs: number): AbortSignal => {
    const controller = new AbortController();
    void new Timer(
      () => controller.abort(new DOMException("The operation was aborted due to timeout", "TimeoutError")),
      delayMs,
      false,
    );
    return controller.signal;
  });
  if ("scheduler" in globalThis)
    replace(scheduler, "wait", (delayMs: number, options?: { signal?: AbortSignal }) =>
      sleep(delayMs, undefined, options),
    );
}
