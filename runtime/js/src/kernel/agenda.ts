// What can happen next in a run, and the virtual clock that decides when.

import type { Invocation } from "./invocation.ts";

export type Guard = () => boolean;

/** One thing that the schedule may choose to do. */
export interface Step {
  /** From `Point.index`. No two steps of a run have the same. */
  readonly address: number;
  /** The event that this serves. The plain order stays with one thread for as long as it can. */
  readonly thread: string;
  /** If it dies, the step is dropped. Its isolate's globals are in place while the step runs. */
  readonly owner?: Invocation;
  /** Holds the step back while false. It is asked at every turn, so it must be cheap and change nothing. */
  readonly when?: Guard;
  /** The steps of one lane go in the order in which they were added. */
  readonly lane?: object;
  /** In the plain order, goes after all work in progress. */
  readonly startsEvent?: boolean;
  /** Runs none of the Worker's code, unless through `Invocation.enter`, so there is nothing to wait for afterwards. */
  readonly silent?: boolean;
  run(): void;
}

interface Alarm {
  readonly dueMs: number;
  /** Without one, the clock only has to stop here, for a guard that reads it. */
  readonly step: Step | undefined;
}

/** One thread yields after this many turns in a row, so that a loop which polls cannot starve what it waits for. */
const MAX_STREAK_TURNS = 400;

export class Agenda {
  /** Virtual time since the run began. */
  elapsedMs = 0;
  #steps: Step[] = [];
  /** By due time, then by age. */
  #alarms: Alarm[] = [];
  #thread = "";
  #streak = 0;

  get mustYield(): boolean {
    return this.#streak >= MAX_STREAK_TURNS;
  }

  get hasAlarms(): boolean {
    return this.#alarms.length > 0;
  }

  get isEmpty(): boolean {
    return this.#steps.length === 0 && this.#alarms.length === 0;
  }

  add(step: Step): Step {
    this.#steps.push(step);
    return step;
  }

  /** Puts a step ahead of all others in the plain order. */
  addFirst(step: Step): Step {
    this.#steps.unshift(step);
    return step;
  }

  /** Adds `step` once `elapsedMs` has reached `dueMs`. */
  addAt(dueMs: number, step?: Step): void {
    if (dueMs <= this.elapsedMs) {
      this.#release();
      if (step) this.add(step);
      return;
    }
    let position = this.#alarms.length;
    while (position > 0 && this.#alarms[position - 1]!.dueMs > dueMs) position--;
    this.#alarms.splice(position, 0, { dueMs, step });
  }

  /** Returns whether the step was still to come. */
  cancel(step: Step): boolean {
    return (
      remove(this.#steps, this.#steps.indexOf(step)) ||
      remove(
        this.#alarms,
        this.#alarms.findIndex((alarm) => alarm.step === step),
      )
    );
  }

  dropOwnedBy(owner: Invocation): void {
    this.#steps = this.#steps.filter((step) => step.owner !== owner);
    this.#alarms = this.#alarms.filter((alarm) => alarm.step?.owner !== owner);
  }

  /** The distinct times, soonest first, at which something is due. */
  dueTimesMs(): number[] {
    return [...new Set(this.#alarms.map((alarm) => alarm.dueMs))];
  }

  /** Moves the clock to the next thing that is due, if there is one. */
  jump(): boolean {
    const [next] = this.#alarms;
    if (next) this.elapsedMs = next.dueMs;
    return next !== undefined;
  }

  /** The steps that could go now, with the plain choice first. */
  enabled(): Step[] {
    this.#release();
    const enabled: Step[] = [];
    let lanes: object[] | undefined;
    for (const step of this.#steps) {
      if (step.lane) {
        if (lanes?.includes(step.lane)) continue;
        (lanes ??= []).push(step.lane);
      }
      if (!step.when || step.when()) enabled.push(step);
    }
    if (enabled.length > 1) {
      const plain = this.#plainAmong(enabled);
      if (plain > 0) enabled.unshift(...enabled.splice(plain, 1));
    }
    return enabled;
  }

  /** Removes a step that is about to run. */
  take(step: Step): void {
    remove(this.#steps, this.#steps.indexOf(step));
    this.#streak = step.thread === this.#thread ? this.#streak + 1 : 0;
    this.#thread = step.thread;
  }

  #plainAmong(enabled: readonly Step[]): number {
    if (this.mustYield) return enabled.findIndex((step) => step.thread !== this.#thread);
    const same = enabled.findIndex((step) => step.thread === this.#thread);
    return same >= 0 ? same : enabled.findIndex((step) => !step.startsEvent);
  }

  #release(): void {
    while (this.#alarms.length > 0 && this.#alarms[0]!.dueMs <= this.elapsedMs) {
      const { step } = this.#alarms.shift()!;
      if (step) this.#steps.push(step);
    }
  }
}

function remove(list: unknown[], position: number): boolean {
  if (position < 0) return false;
  for (let at = position + 1; at < list.length; at++) list[at - 1] = list[at];
  list.pop();
  return true;
}
