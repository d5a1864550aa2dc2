// The `step` that `run()` is given. A step that the journal already has an outcome for is answered from there.

import { current } from "../../kernel/context.ts";
import { perform } from "../../kernel/effect.ts";
import { FAULT } from "../../kernel/faults.ts";
import { flattenError, keepsProperties } from "../rpc/errors.ts";
import { loggedValue } from "../rpc/values.ts";
import { siteIfLogged } from "../stores/site.ts";
import { contextOf, runTask, type Job } from "./attempts.ts";
import type { Execution } from "./execution.ts";
import { keyOf, valueOf, type Outcome, type StepKind, type Task, type Wait } from "./journal.ts";
import { durationMs, fatalError, LONGEST_WAIT_MS, namedError, settingsOf, type Duration } from "./settings.ts";

const MAX_STEPS = 10_000;
const MAX_NAME_LENGTH = 256;
const DEFAULT_EVENT_TIMEOUT = "24 hours";

interface RollbackOptions {
  readonly rollback: (context: object) => unknown;
  readonly rollbackConfig?: object;
}

function checkRollbackOptions(name: string, options: any): asserts options is RollbackOptions | undefined {
  if (options === undefined) return;
  if (typeof options !== "object" || options === null)
    throw fatalError(`Rollback options for "${name}" must be an object`);
  if (typeof options.rollback !== "function") throw fatalError(`Rollback for "${name}" must be a function`);
}

const isValidName = (name: string): boolean =>
  name.length <= MAX_NAME_LENGTH && !Array.from(name).some((character) => character < " ");

export class WorkflowStep {
  readonly #execution: Execution;
  readonly #counts = new Map<string, number>();
  #taskCount = 0;

  constructor(execution: Execution) {
    this.#execution = execution;
    // The real one is a stub, whose methods work when taken off it.
    for (const method of ["do", "sleep", "sleepUntil", "waitForEvent"] as const) {
      const call = this[method] as (...args: unknown[]) => Promise<unknown>;
      const value = (...args: unknown[]) => call.apply(this, args).catch((error: Error) => this.#rethrow(error));
      Object.defineProperty(this, method, { value, writable: true, configurable: true });
    }
  }

  async do(name: string, ...rest: any[]): Promise<unknown> {
    const [config, callback, options] = typeof rest[0] === "function" ? [undefined, ...rest] : rest;
    if (typeof callback !== "function") throw fatalError(`Step "${name}" requires a callback function`);
    checkRollbackOptions(name, options);
    if (++this.#taskCount > MAX_STEPS) {
      throw fatalError(
        `The limit of ${MAX_STEPS} steps has been reached. This limit can be changed in your worker configuration.`,
      );
    }
    if (!isValidName(name))
      throw fatalError(`Step name "${name}" exceeds max length (${MAX_NAME_LENGTH} chars) or invalid characters found`);
    const rollbackSettings = options && settingsOf(options.rollbackConfig ?? {}, `Rollback config for "${name}"`);
    const settings = settingsOf(config ?? {}, `Step config for "${name}"`);

    const execution = this.#execution;
    const { entries } = execution.instance.journal;
    const { key, count } = this.#next("do", name);
    const task: Task = entries.get(key)?.task ?? { failures: 0 };
    const started = (): void => {
      if (!entries.has(key)) entries.set(key, { kind: "do", name, count, task, rollback: options && { failures: 0 } });
    };
    const job: Job = { op: "step", name, count, settings, callback, started, site: siteIfLogged() };
    if (options) {
      const rollBack = async (): Promise<void> => {
        const { name: type, message } = execution.instance.unwinding!.error;
        const error = namedError(type, message);
        const output = task.outcome && valueOf(task.outcome);
        await options.rollback({ ctx: contextOf(job, task.failures + 1), error, output, stepName: `${name}-${count}` });
      };
      execution.addHandler(key, {
        op: "rollback",
        name,
        count,
        settings: rollbackSettings!,
        callback: rollBack,
        site: job.site,
      });
    }
    return this.#answer(task.outcome, () => runTask(execution, task, job));
  }

  async sleep(name: string, duration: Duration): Promise<void> {
    await this.#wait("sleep", name, () => durationMs(duration));
  }

  async sleepUntil(name: string, time: Date | number): Promise<void> {
    await this.#wait("sleep", name, () => {
      const lengthMs = time.valueOf() - Date.now();
      if (lengthMs < 0) throw new Error("You can't sleep until a time in the past, time-traveler");
      return lengthMs;
    });
  }

  async waitForEvent(
    name: string,
    { type, timeout }: { readonly type: string; readonly timeout?: Duration },
  ): Promise<unknown> {
    return this.#wait("waitForEvent", name, () => durationMs(timeout || DEFAULT_EVENT_TIMEOUT), String(type));
  }

  /** An error reaches `run()` without its class or its properties. */
  #rethrow(error: Error): never {
    const copy = flattenError(error);
    throw copy.name !== error.name && keepsProperties(this.#execution.root)
      ? namedError(error.name, copy.message)
      : copy;
  }

  #next(kind: StepKind, name: string): { key: string; count: number } {
    const counter = keyOf(kind, name, 0);
    const count = (this.#counts.get(counter) ?? 0) + 1;
    this.#counts.set(counter, count);
    return { key: keyOf(kind, name, count), count };
  }

  /** `length` is asked only the first time, since a replay keeps the deadline that was recorded. */
  #wait(kind: StepKind, name: string, length: () => number, eventType?: string): Promise<unknown> {
    const execution = this.#execution;
    const { instance, root } = execution;
    const { journal, target } = instance;
    const { key, count } = this.#next(kind, name);
    const recorded = journal.entries.get(key)?.wait;
    const site = siteIfLogged();
    const args = { instance: instance.creation.id, step: name };

    const start = (): Promise<Wait> => {
      const lengthMs = Math.max(0, length());
      if (!(lengthMs <= LONGEST_WAIT_MS))
        throw fatalError(`The duration of "${name}" must be a valid one of at most 365 days`);
      return perform(
        {
          target,
          op: kind === "sleep" ? "sleep" : "wait",
          detail: name,
          site,
          lane: execution,
          immune: FAULT.delay,
          args:
            kind === "sleep" ? { ...args, durationMs: lengthMs } : { ...args, type: eventType, timeoutMs: lengthMs },
          apply(call) {
            instance.touch();
            if (!execution.isGoingForward) return;
            const wait = journal.startWait(name, lengthMs, eventType);
            journal.entries.set(key, { kind, name, count, wait });
            call.done(wait, {});
          },
        },
        root,
      );
    };
    return this.#answer(recorded?.outcome, async () => {
      const outcome = await execution.waitFor(recorded ?? (await start()));
      const shown =
        "error" in outcome
          ? { error: outcome.error.message }
          : { payload: loggedValue((outcome.value as any)?.payload) };
      if (eventType !== undefined) root.run.note(root, { target, op: "woken" }, { ...args, ...shown });
      return outcome;
    });
  }

  /** A step that has no outcome never answers once the instance has ended or is rolling back. */
  async #answer(recorded: Outcome | undefined, obtain: () => Promise<Outcome>): Promise<unknown> {
    const { isGoingForward } = this.#execution;
    if (!recorded && !isGoingForward) return new Promise(() => {});
    const caller = current();
    caller.pending++;
    try {
      const outcome = await (recorded ?? obtain());
      if ("error" in outcome) throw outcome.error;
      return valueOf(outcome);
    } finally {
      caller.pending--;
    }
  }
}
