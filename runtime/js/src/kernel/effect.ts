// An effect is how the Worker's code reaches a model. It has two steps: it takes effect, and its answer arrives.

import type { FaultKind } from "../generated/protocol.ts";
import type { Point, Subject } from "./addresses.ts";
import type { Guard, Step } from "./agenda.ts";
import { current } from "./context.ts";
import { captureSite, messageOf } from "./errors.ts";
import { CRASHES, FAULT } from "./faults.ts";
import type { Invocation } from "./invocation.ts";
import type { Logged, Selectable } from "./log.ts";

export interface Effect<T> extends Subject, Pick<Selectable, "facets" | "parts"> {
  /** For the log. Nothing may change it afterwards, so copy what the Worker still holds. */
  readonly args: unknown;
  /** The platform's passing error. With it the effect can meet `error`, and unless it is `readOnly`, `ambiguous`. */
  transient?(fault: "error" | "ambiguous"): unknown;
  /** Told of `error` or `ambiguous` as it lands, which is before the Worker hears of it. */
  disconnected?(): void;
  readonly readOnly?: boolean;
  /** How many older states a read could be served from just now. With any, it can meet `stale`. */
  olderVersions?(run: Invocation["run"]): number;
  /** A mask of faults that do not apply here. */
  readonly immune?: number;
  /** Effects of one lane take effect in the order in which they were started. */
  readonly lane?: object;
  /** Passes the invocation's gates in both directions. */
  readonly ungated?: boolean;
  /** From `captureSite`, if the Worker's call was earlier and is no longer on the stack. */
  readonly site?: string;
  /** Carries the effect out, notes its footprint with `call.run.touch`, and settles `call`, at once or in a later turn. */
  apply(call: Call<T>): void;
}

/** What a `result` entry has besides its result. */
export type Labels = Omit<Selectable, "payload">;

/** How a call ends for the code that made it. */
interface Settle<T> {
  resolve(value: T): void;
  reject(error: unknown): void;
}

/** Runs an effect for the calling code. If the invocation dies first, the promise never settles. */
export function perform<T>(effect: Effect<T>, invocation: Invocation = current()): Promise<T> {
  return new Promise((resolve, reject) => {
    if (!invocation.isDead) new Call(invocation, effect, { resolve, reject }).schedule(false);
  });
}

/** An effect with no answer, such as a response. It goes first in the plain order, and can meet only the crashes. */
export function emit(effect: Effect<void>, invocation: Invocation = current()): void {
  if (!invocation.isDead) new Call(invocation, effect, undefined).schedule(true);
}

/** A synchronous effect, such as `ack()`. It is no scheduling point, and can meet only the crashes. */
export function performNow(effect: Effect<void>, invocation: Invocation = current()): void {
  if (!invocation.isDead) new Call(invocation, effect, undefined).land();
}

/** One effect on its way. */
export class Call<T> {
  readonly invocation: Invocation;
  readonly run: Invocation["run"];
  readonly point: Point;
  readonly entry: Logged;
  /** Which state a read sees: 0 is the current one, 1 the one before it, and so on. */
  version = 0;
  readonly #effect: Effect<T>;
  readonly #settle: Settle<T> | undefined;
  #inbound: Guard | undefined;
  #fault: FaultKind | undefined;
  #answerDelayMs = 0;
  #settled = false;

  constructor(invocation: Invocation, effect: Effect<T>, settle: Settle<T> | undefined) {
    const { run } = invocation;
    this.invocation = invocation;
    this.run = run;
    this.#effect = effect;
    this.#settle = settle;
    this.point = run.point(invocation.name, effect);
    this.entry = run.append(invocation, "call", effect, {
      payload: { args: effect.args },
      facets: effect.facets,
      parts: effect.parts,
    });
    if (run.settings.log) this.entry.site = effect.site ?? captureSite();
  }

  /** It happened: `value` goes to the Worker and `result` to the log, so they must share nothing mutable. */
  done(value: T, result: unknown, labels?: Labels): void {
    if (this.#settled) return;
    this.logResult(this.#effect.args, result, labels);
    this.answer(value);
  }

  /** With `answer`, does what `done` does, for an effect that logs several results or none. */
  logResult(args: unknown, result: unknown, labels?: Labels): void {
    const content = { payload: { args, result }, facets: labels?.facets, parts: labels?.parts, repeat: labels?.repeat };
    this.run.append(this.invocation, "result", this.#effect, content, this.entry);
  }

  answer(value: T): void {
    this.#finish(() => this.#settle!.resolve(value));
  }

  /** The Worker gets `error`. No result is logged, unless by `logResult`; the call's payload gains `error`. */
  fail(error: unknown): void {
    if (!this.#settled) this.entry.payload.error = messageOf(error);
    this.#finish(() => this.#settle!.reject(error));
  }

  schedule(first: boolean): void {
    const { invocation, run } = this;
    const gate = this.#effect.ungated ? undefined : invocation.gate;
    this.#inbound = gate?.inbound();
    invocation.pending++;
    const step = this.#step("", gate?.outbound(), this.#effect.lane, true, () => {
      if (!this.#settle) invocation.pending--;
      this.land();
    });
    if (first) run.agenda.addFirst(step);
    else run.agenda.add(step);
  }

  /** The effect's first step, where its faults are offered. */
  land(): void {
    const fault = (this.#fault = this.run.offer(this.point, "", this.entry, this.#possibleFaults()));
    if (fault === "error" || fault === "ambiguous") this.run.atTurnEnd(() => this.#effect.disconnected?.());
    switch (fault) {
      case "crash_before":
      case "cut_off":
        this.run.logFault(this.entry, fault);
        return this.invocation.die(fault === "cut_off" ? fault : "crash");
      case "error":
        this.run.tick();
        return this.#finish(() => {});
      case "delay":
        return this.#delay();
      case "stale":
        this.version = 1 + this.run.pick(this.point, "version", this.#effect.olderVersions!(this.run));
        this.entry.stale = true;
    }
    this.#apply();
  }

  #possibleFaults(): number {
    const { invocation, run } = this;
    const effect = this.#effect;
    if (!run.mayOffer(~0)) return 0;
    let mask = CRASHES;
    if (this.#settle) {
      if (effect.transient) mask |= effect.readOnly ? FAULT.error : FAULT.error | FAULT.ambiguous;
      if (invocation.mayBeCutOff) mask |= FAULT.cut_off;
      if (run.mayOffer(FAULT.stale) && (effect.olderVersions?.(run) ?? 0) > 0) mask |= FAULT.stale;
      // Slowness changes nothing for a run that has one thing to do and never looks at the time.
      if (run.clockWasRead || !run.agenda.isEmpty || invocation.actor !== undefined) mask |= FAULT.delay;
    }
    return mask & ~(effect.immune ?? 0);
  }

  #apply(): void {
    this.run.context.beforeEffect?.(this.run, this.entry);
    this.run.tick();
    this.#effect.apply(this);
  }

  /** Either the request or the answer is slow: for as long as the bounds allow, or until just after something is due. */
  #delay(): void {
    const { invocation, run } = this;
    const longestMs = Math.max(run.world.scenario.bounds.maxDelayMs, invocation.outlastsAtMs - run.elapsedMs + 1);
    const untilDueMs = run.agenda
      .dueTimesMs()
      .map((dueMs) => dueMs - run.elapsedMs + 1)
      .filter((waitMs) => waitMs > 0 && waitMs < longestMs);
    const waitsMs = [longestMs, ...untilDueMs.slice(0, 2)];
    const variant = run.pick(this.point, "slowness", 2 * waitsMs.length);
    const delayMs = waitsMs[variant >> 1]!;
    const slowAnswer = variant % 2 === 1;
    // A time limit counts the Worker's own waiting, so that `delay` does not become `cut_off`.
    invocation.expiresAtMs += delayMs;
    this.#fault = undefined;
    run.logFault(this.entry, "delay", { delayMs, slow: slowAnswer ? "answer" : "request" });
    if (slowAnswer) {
      this.#answerDelayMs = delayMs;
      return this.#apply();
    }
    const dueMs = run.elapsedMs + delayMs;
    const late = this.#step(
      "late",
      () => run.elapsedMs >= dueMs,
      this.#effect.lane,
      true,
      () => this.#apply(),
    );
    // It keeps its place at the head of its lane while it waits.
    run.touch("clock", undefined, "read");
    run.agenda.addFirst(late);
    run.agenda.addAt(dueMs);
  }

  #finish(deliver: () => void): void {
    if (this.#settled) return;
    this.#settled = true;
    const { invocation, run } = this;
    const fault = this.#fault;
    if (fault) run.logFault(this.entry, fault);
    if (fault === "crash_after") invocation.die("crash");
    const settle = this.#settle;
    if (invocation.isDead || !settle) return;
    const answer = this.#step("answer", this.#inbound, undefined, false, () => {
      invocation.pending--;
      if (fault === "error" || fault === "ambiguous") settle.reject(this.#effect.transient!(fault));
      else deliver();
    });
    run.after(this.#answerDelayMs, answer);
  }

  #step(phase: string, when: Guard | undefined, lane: object | undefined, silent: boolean, run: () => void): Step {
    const owner = this.invocation;
    return { address: this.point.index(phase), thread: owner.thread, owner, when, lane, silent, run };
  }
}
