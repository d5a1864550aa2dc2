// One instance of a Workflow: its status, and when `run()` starts, starts again and ends.

import type { Step } from "../../kernel/agenda.ts";
import type { Run } from "../../kernel/run.ts";
import { hasReached } from "../stores/time.ts";
import type { Worker } from "../worker.ts";
import { Execution } from "./execution.ts";
import { Journal } from "./journal.ts";

/** A Workflow as it is deployed. */
export interface Definition {
  readonly worker: Worker;
  readonly className: string;
  readonly workflowName: string;
}

/** What footprints call its instances. */
export const resourceOf = ({ workflowName }: Definition): string => `workflow ${workflowName}`;

export interface Creation {
  /** The binding that made it, under which it is logged. */
  readonly binding: string;
  readonly id: string;
  readonly params: unknown;
  /** How long it is kept once it has ended. */
  readonly retentionMs: { readonly success: number; readonly error: number };
}

export type Ending =
  | { readonly status: "complete"; readonly output: unknown }
  | { readonly status: "errored" | "terminated"; readonly error: Error };

export class Instance {
  readonly run: Run;
  readonly definition: Definition;
  readonly creation: Creation;
  readonly createdAtMs: number;
  /** `<binding>/<id>`. */
  readonly name: string;
  readonly target: string;
  readonly journal: Journal;
  /** How it will end once its rollback handlers have run. */
  unwinding: Extract<Ending, { error: Error }> | undefined;
  ending: Ending | undefined;
  #forgottenAtMs = Infinity;
  #execution: Execution | undefined;
  #start: Step | undefined;
  #hasStarted = false;
  #pause: "waitingForPause" | "paused" | undefined;
  readonly #nextExecution: () => number;

  /** `nextExecution` counts on from any earlier instance of this id, so that no two invocations share a name. */
  constructor(run: Run, definition: Definition, creation: Creation, createdAtMs: number, nextExecution: () => number) {
    this.run = run;
    this.definition = definition;
    this.creation = creation;
    this.createdAtMs = createdAtMs;
    this.name = `${creation.binding}/${creation.id}`;
    this.target = `Workflow:${creation.binding}`;
    this.journal = new Journal(run, this);
    this.#nextExecution = nextExecution;
    this.#schedule();
  }

  get status(): string {
    if (this.ending) return this.ending.status;
    if (this.unwinding) return "rollingBack";
    return this.#pause ?? (!this.#hasStarted ? "queued" : this.#execution?.isWaiting ? "waiting" : "running");
  }

  /** Its retention is over, and its id is free. */
  get isForgotten(): boolean {
    return hasReached(this.run, this.#forgottenAtMs);
  }

  touch(): void {
    this.run.touch(resourceOf(this.definition), this.creation.id, "write");
  }

  /** The execution was lost, so `run()` starts from the top. */
  replay(lost: Execution): void {
    if (lost !== this.#execution) return;
    this.touch();
    this.#stop();
    if (this.#pause) this.pause();
    else if (!this.ending) this.#schedule();
  }

  /** `run()` has returned or thrown, or the rollback is over. */
  end(ending: Ending): void {
    const { success, error } = this.creation.retentionMs;
    this.ending = ending;
    this.#forgottenAtMs = this.run.elapsedMs + (ending.status === "errored" ? error : success);
    this.journal.abandonWaits();
    this.#execution?.release();
  }

  /** Steps that are running finish first. */
  pause(): void {
    if (this.ending || this.unwinding) return;
    this.#pause = this.#execution?.isWorking ? "waitingForPause" : "paused";
    if (this.#pause !== "paused") return;
    this.#stop();
    this.journal.pause();
  }

  /** An attempt's outcome has been recorded. */
  attemptEnded(): void {
    if (this.#pause) this.pause();
  }

  resume(): void {
    const wasPaused = this.#pause === "paused" && !this.ending;
    this.#pause = undefined;
    if (!wasPaused) return;
    this.journal.resume();
    this.#schedule();
  }

  terminate(withRollback: boolean): void {
    const ending = {
      status: "terminated",
      error: new Error("Instance terminated during rollback"),
    } as const;
    if (!withRollback || !this.hasRollbacks) {
      this.#stop();
      return this.end(ending);
    }
    if (this.unwinding) return void (this.unwinding = ending);
    this.unwind(ending);
    if (this.#execution) this.#execution.interrupt();
    else if (!this.#start) this.#schedule();
  }

  get hasRollbacks(): boolean {
    return [...this.journal.entries.values()].some(({ rollback }) => rollback);
  }

  /** From now on only rollback handlers run. */
  unwind(ending: NonNullable<Instance["unwinding"]>): void {
    this.unwinding = ending;
    this.#pause = undefined;
    this.journal.abandonWaits();
  }

  /** `from` is the key of the first step to run again. */
  restart(from: string | undefined): void {
    this.#stop();
    this.journal.rewind(from);
    this.ending = this.unwinding = this.#pause = undefined;
    this.#forgottenAtMs = Infinity;
    this.#hasStarted = false;
    this.#schedule();
  }

  delete(): void {
    this.#stop();
    this.journal.abandonWaits();
  }

  #schedule(): void {
    const { run } = this;
    const name = `${this.name}#${this.#nextExecution()}`;
    this.#start = run.agenda.add({
      address: run.point(name, { target: this.target, op: "run" }).index("start"),
      thread: this.name,
      silent: true,
      run: () => {
        this.touch();
        this.#start = undefined;
        this.#hasStarted = true;
        (this.#execution = new Execution(this, name)).start();
      },
    });
  }

  #stop(): void {
    if (this.#start) this.run.agenda.cancel(this.#start);
    const execution = this.#execution;
    this.#start = this.#execution = undefined;
    execution?.stop();
  }
}
