// Tries a step's callback, or a rollback handler, until it has an outcome.
// An attempt is two effects: its start, and the record of how it ended. A crash between them repeats it for free.

import type { Step } from "../../kernel/agenda.ts";
import { perform } from "../../kernel/effect.ts";
import { messageOf } from "../../kernel/errors.ts";
import { FAULT } from "../../kernel/faults.ts";
import type { Invocation } from "../../kernel/invocation.ts";
import { copyError } from "../rpc/errors.ts";
import { loggedValue } from "../rpc/values.ts";
import { isAimedAt } from "../stores/aim.ts";
import { GRACE_MS } from "../worker.ts";
import type { Execution } from "./execution.ts";
import type { Outcome, Task } from "./journal.ts";
import { outcomeOf } from "./outputs.ts";
import {
  backoffMs,
  durationMs,
  fatalError,
  namedError,
  shownSettings,
  timeoutError,
  type StepSettings,
} from "./settings.ts";

export interface Job {
  readonly op: "step" | "rollback";
  readonly name: string;
  readonly count: number;
  readonly settings: StepSettings;
  readonly site: string | undefined;
  readonly callback: (context: object) => unknown;
  /** Called in the turn in which an attempt starts. */
  started?(): void;
}

/** `isFinal` rules out a retry. */
type Ended = Outcome & { readonly isFinal?: boolean };

/** How long into the next attempt a slow effect of the one before may land. */
const OVERLAP_MS = 1_000;

const internalError = (): Error =>
  namedError("WorkflowInternalError", "Attempt failed due to internal workflows error");

export function isNonRetryable(error: Error): boolean {
  for (let type = error.constructor; type; type = Object.getPrototypeOf(type))
    if (type.name === "NonRetryableError") return true;
  return error.name === "NonRetryableError" || messageOf(error).startsWith("NonRetryableError");
}

export const contextOf = ({ name, count, settings }: Job, attempt: number): object => ({
  step: { name, count },
  attempt,
  config: shownSettings(settings),
});

export async function runTask(execution: Execution, task: Task, job: Job): Promise<Outcome> {
  while (!task.outcome) {
    if (task.retry) await execution.waitFor(task.retry);
    await new Attempt(execution, task, job).run();
  }
  return task.outcome;
}

class Attempt {
  readonly #execution: Execution;
  readonly #task: Task;
  readonly #job: Job;
  readonly #number: number;
  readonly #runner: Invocation;
  readonly #args: object;
  /** The `result` of its start, in the log. */
  readonly #logged = {};
  readonly #ended = Promise.withResolvers<Ended>();
  #timeout: Step | undefined;

  constructor(execution: Execution, task: Task, job: Job) {
    this.#execution = execution;
    this.#task = task;
    this.#job = job;
    this.#number = task.failures + 1;
    this.#runner = execution.newRunner();
    this.#args = { instance: execution.instance.creation.id, step: job.name, attempt: this.#number };
  }

  async run(): Promise<void> {
    this.#execution.attemptsInProgress++;
    void this.#start();
    let ended = await this.#ended.promise;
    if (this.#timeout) this.#runner.run.agenda.cancel(this.#timeout);
    this.#runner.answered = true;
    let retryMs: number | undefined;
    if ("error" in ended && !ended.isFinal && this.#number <= this.#job.settings.retries.limit) {
      const delay = await this.#retryDelay(ended.error);
      if (typeof delay === "number") retryMs = delay;
      else ended = { error: delay };
    }
    return this.#record(ended, retryMs);
  }

  get #mayProceed(): boolean {
    return this.#job.op === "step" ? this.#execution.isGoingForward : !this.#execution.instance.ending;
  }

  /**
   * The faults of a callback's own effects already make it fail, hang or repeat. The attempt itself meets more than the
   * crashes only where a scenario aims its faults, since that may leave those effects out.
   */
  async #start(): Promise<void> {
    const runner = this.#runner;
    const { run } = runner;
    const { instance, root } = this.#execution;
    const { op, name, site, settings } = this.#job;
    const isAimed = isAimedAt(run);
    const { bounds } = run.world.scenario;
    const timeoutMs = durationMs(settings.timeout);
    const retryMs = backoffMs(settings, settings.retries.delay, this.#number) || 0;
    runner.outlastsAtMs = run.elapsedMs + timeoutMs + Math.min(retryMs + OVERLAP_MS, bounds.maxDelayMs);
    if (root.isDead) return;
    const fault = await perform<undefined>(
      {
        target: instance.target,
        op,
        detail: name,
        args: this.#args,
        site,
        lane: this.#execution,
        immune: isAimed ? FAULT.cut_off : FAULT.cut_off | FAULT.delay,
        transient: isAimed ? (kind) => kind : undefined,
        apply: (call) => {
          instance.touch();
          if (!this.#mayProceed) return;
          this.#job.started?.();
          runner.answered = false;
          const expire = (): void => this.#ended.resolve({ error: timeoutError(timeoutMs) });
          this.#timeout = run.after(timeoutMs, {
            address: call.point.index("timeout"),
            thread: root.thread,
            owner: root,
            run: expire,
          });
          call.done(undefined, this.#logged);
        },
      },
      runner,
    ).catch((kind: "error" | "ambiguous") => kind);
    if (fault === "error") this.#job.started?.();
    const ended = fault === "error" ? undefined : await runner.enter(() => this.#call());
    this.#ended.resolve(ended && !fault ? ended : { error: internalError() });
  }

  async #call(): Promise<Ended> {
    const runner = this.#runner;
    const { name, count, callback } = this.#job;
    try {
      const outcome = await outcomeOf(await callback(contextOf(this.#job, this.#number)), `${name}-${count}`);
      if (outcome) return outcome;
      const cause = `the step "${name}" returned a value which is not serialisable`;
      if (!runner.answered)
        this.#execution.finish({
          status: "errored",
          error: fatalError(`The execution of the Workflow instance was terminated, as ${cause}`),
        });
      return await new Promise<never>(() => {});
    } catch (thrown) {
      return { error: copyError(thrown, runner, runner), isFinal: thrown instanceof Error && isNonRetryable(thrown) };
    } finally {
      // What the callback did not wait for can be cut off.
      runner.markAnswered(GRACE_MS);
    }
  }

  async #retryDelay(error: Error): Promise<number | Error> {
    const { name, count, settings } = this.#job;
    const { delay } = settings.retries;
    const refusal = (problem: string): Error =>
      namedError("NonRetryableDelayError", `The delay function for step "${name}-${count}" ${problem}`);
    try {
      const chosen =
        typeof delay === "function" ? await delay({ ctx: contextOf(this.#job, this.#number), error }) : delay;
      const waitMs = backoffMs(settings, chosen, this.#number);
      return waitMs >= 0
        ? waitMs
        : refusal('returned an invalid delay value (expected a number of ms or a duration string like "30 seconds")');
    } catch (thrown) {
      return refusal(`threw an error: ${messageOf(thrown)}`);
    }
  }

  #record(outcome: Outcome, retryMs: number | undefined): Promise<void> {
    const execution = this.#execution;
    const { instance, root } = execution;
    const { op, name, site, settings } = this.#job;
    const task = this.#task;
    const result =
      "error" in outcome
        ? { error: outcome.error.message }
        : { value: settings.sensitive ? "[REDACTED]" : loggedValue(outcome.value) };
    return perform(
      {
        target: instance.target,
        op: `${op}_result`,
        detail: name,
        args: this.#args,
        site,
        immune: FAULT.delay,
        apply: (call) => {
          instance.touch();
          if (!this.#mayProceed) return;
          execution.attemptsInProgress--;
          if (retryMs === undefined) task.outcome = outcome;
          else Object.assign(task, { failures: this.#number, retry: instance.journal.startWait(name, retryMs) });
          // Selectors of the step can read its outcome, while a trace shows that only where it was recorded.
          for (const [field, value] of Object.entries(result)) Object.defineProperty(this.#logged, field, { value });
          call.done(undefined, result);
          instance.attemptEnded();
        },
      },
      root,
    );
  }
}
