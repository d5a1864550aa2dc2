// What the platform remembers of an instance's steps. It outlives every execution of `run()`.

import type { Step } from "../../kernel/agenda.ts";
import type { Run } from "../../kernel/run.ts";
import { cloneValue } from "../rpc/values.ts";
import { streamOf } from "../stores/bytes.ts";
import { timeoutError } from "./settings.ts";

/** A step that returned a stream has its content as `bytes`. */
export type Outcome = { readonly value: unknown; readonly bytes?: Uint8Array } | { readonly error: Error };

export type StepKind = "do" | "sleep" | "waitForEvent";

/** A sleep, a wait for an event, or the pause before a retry. */
export interface Wait {
  readonly name: string;
  readonly eventType?: string;
  readonly lengthMs: number;
  dueMs: number;
  timer?: Step;
  outcome?: Outcome;
}

/** A callback that is tried until it succeeds or has no attempts left. */
export interface Task {
  failures: number;
  retry?: Wait;
  outcome?: Outcome;
}

export interface Entry {
  readonly kind: StepKind;
  readonly name: string;
  /** Which step of this kind and name it is, from 1. */
  readonly count: number;
  readonly task?: Task;
  readonly wait?: Wait;
  /** Present if the step has a rollback handler. */
  readonly rollback?: Task;
}

export interface SentEvent {
  readonly type: string;
  readonly payload: unknown;
  readonly timestamp: Date;
}

export const keyOf = (kind: StepKind, name: string, count: number): string => `${kind} ${count} ${name}`;

/** A fresh copy of what a step gave. */
export const valueOf = (outcome: Outcome): unknown =>
  "error" in outcome ? undefined : outcome.bytes ? streamOf(outcome.bytes) : cloneValue(outcome.value);

export class Journal {
  /** In the order in which the steps started. */
  readonly entries = new Map<string, Entry>();
  readonly #run: Run;
  readonly #owner: { readonly name: string; readonly target: string; touch(): void };
  /** Those that have not ended, oldest first. */
  #waits: Wait[] = [];
  #unclaimed: SentEvent[] = [];
  #pausedAtMs: number | undefined;

  constructor(run: Run, owner: { readonly name: string; readonly target: string; touch(): void }) {
    this.#run = run;
    this.#owner = owner;
  }

  startWait(name: string, lengthMs: number, eventType?: string): Wait {
    const wait: Wait = { name, eventType, lengthMs, dueMs: this.#run.elapsedMs + lengthMs };
    const early = this.#unclaimed.findIndex(({ type }) => type === eventType);
    if (early >= 0) {
      wait.outcome = { value: this.#unclaimed.splice(early, 1)[0] };
    } else {
      this.#waits.push(wait);
      this.#arm(wait);
    }
    return wait;
  }

  /** Gives the event to the oldest wait for its type, or keeps it for the next. */
  receive(event: SentEvent): void {
    const wait = this.#waits.find(({ eventType }) => eventType === event.type);
    if (wait) this.#end(wait, { value: event });
    else this.#unclaimed.push(event);
  }

  /** Time does not count towards any wait until `resume`. */
  pause(): void {
    this.#pausedAtMs ??= this.#run.elapsedMs;
    for (const wait of this.#waits) this.#disarm(wait);
  }

  resume(): void {
    const pausedMs = this.#run.elapsedMs - (this.#pausedAtMs ?? this.#run.elapsedMs);
    this.#pausedAtMs = undefined;
    for (const wait of this.#waits) {
      wait.dueMs += pausedMs;
      this.#arm(wait);
    }
  }

  /** Ends no wait, ever. */
  abandonWaits(): void {
    for (const wait of this.#waits.splice(0)) this.#disarm(wait);
  }

  /** Forgets every step from the one with this key on, or all of them, and every event that was not claimed. */
  rewind(from?: string): void {
    const keys = [...this.entries.keys()];
    for (const key of keys.slice(from === undefined ? 0 : keys.indexOf(from))) this.entries.delete(key);
    this.abandonWaits();
    this.#unclaimed = [];
    this.#pausedAtMs = undefined;
    for (const [key, { task, wait, rollback }] of this.entries) {
      if (!(task ?? wait)!.outcome) this.entries.delete(key);
      if (rollback) Object.assign(rollback, { failures: 0, retry: undefined, outcome: undefined });
    }
  }

  #arm(wait: Wait): void {
    const run = this.#run;
    const { name, target } = this.#owner;
    wait.timer ??= run.after(wait.dueMs - run.elapsedMs, {
      address: run.point(name, { target, op: "timer", detail: wait.name }).index("timer"),
      thread: name,
      silent: true,
      run: () => {
        this.#owner.touch();
        this.#end(wait, wait.eventType === undefined ? { value: undefined } : { error: timeoutError(wait.lengthMs) });
      },
    });
  }

  #disarm(wait: Wait): void {
    if (wait.timer) this.#run.agenda.cancel(wait.timer);
    wait.timer = undefined;
  }

  #end(wait: Wait, outcome: Outcome): void {
    this.#disarm(wait);
    this.#waits = this.#waits.filter((other) => other !== wait);
    wait.outcome = outcome;
  }
}
