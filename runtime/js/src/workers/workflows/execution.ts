// One call of a Workflow's `run()`, from the top until it ends or is lost.

import { emit } from "../../kernel/effect.ts";
import { messageOf } from "../../kernel/errors.ts";
import { FAULT } from "../../kernel/faults.ts";
import { Invocation, type Death, type InvocationOptions } from "../../kernel/invocation.ts";
import { cloneValue, loggedValue } from "../rpc/values.ts";
import { failCheck } from "../services/entrypoints.ts";
import { ExecutionContext, GRACE_MS } from "../worker.ts";
import { runTask, type Job } from "./attempts.ts";
import type { Ending, Instance } from "./instance.ts";
import type { Outcome, Wait } from "./journal.ts";
import { namedError } from "./settings.ts";
import { WorkflowStep } from "./step.ts";

export class Execution {
  readonly instance: Instance;
  /** Runs the code outside steps, and the platform's own records. Each attempt of a step has an invocation of its own. */
  readonly root: Invocation;
  /** Attempts that have been asked for, and whose outcome is not recorded yet. */
  attemptsInProgress = 0;
  readonly #options: Omit<InvocationOptions, "isolate">;
  readonly #runners: Invocation[] = [];
  /** The rollback handlers of the steps that this execution has come by. */
  readonly #handlers = new Map<string, Job>();
  #waitsInProgress = 0;
  #isRollingBack = false;

  constructor(instance: Instance, name: string) {
    this.instance = instance;
    this.#options = {
      name,
      thread: instance.name,
      actor: instance.name,
      gate: { inbound: () => undefined, outbound: () => undefined, resumed: () => instance.touch() },
      onDeath: (death) => this.#died(death),
    };
    this.root = instance.definition.worker.invoke(instance.run, this.#options);
  }

  get isWorking(): boolean {
    return this.attemptsInProgress > 0;
  }

  get isWaiting(): boolean {
    return this.#waitsInProgress > 0 && !this.isWorking;
  }

  /** Whether the steps of `run()` may still start and be recorded. */
  get isGoingForward(): boolean {
    return !this.instance.ending && !this.instance.unwinding;
  }

  start(): void {
    const { root, instance } = this;
    const { className, workflowName } = instance.definition;
    const { id, params } = instance.creation;
    root.run.note(root, { target: instance.target, op: "run" }, { instance: id });
    void root.enter(async () => {
      const exported = (await root.isolate.exports)[className];
      if (typeof exported !== "function") return failCheck(root, `does not export the Workflow class ${className}`);
      const event = {
        timestamp: new Date(instance.createdAtMs),
        payload: cloneValue(params),
        instanceId: id,
        workflowName,
      };
      try {
        const workflow = new exported(new ExecutionContext(root), root.isolate.env);
        this.finish({ status: "complete", output: cloneValue(await workflow.run(event, new WorkflowStep(this))) });
      } catch (thrown) {
        if (this.isGoingForward) root.noteThrown(thrown);
        this.finish({
          status: "errored",
          error: thrown instanceof Error ? namedError(thrown.name, messageOf(thrown)) : new Error(messageOf(thrown)),
        });
      }
    });
  }

  /** Records how `run()` ended. A crash just before that makes it run again. */
  finish(ending: Ending): void {
    const { instance } = this;
    if (instance.unwinding) return this.#rollBack();
    if (instance.ending) return;
    if (ending.status === "complete" || !instance.hasRollbacks) return this.#record(ending);
    instance.unwind(ending);
    this.#rollBack();
  }

  /** An invocation for one attempt. Nothing waits for it until the attempt starts. */
  newRunner(): Invocation {
    const runner = new Invocation(this.root.run, { ...this.#options, isolate: this.root.isolate });
    runner.answered = true;
    this.#runners.push(runner);
    return runner;
  }

  /** Resolves when the wait has ended. An instance that has nothing else to do can meet `evict` by then. */
  waitFor(wait: Wait): Promise<Outcome> {
    if (wait.outcome) return Promise.resolve(wait.outcome);
    const { root, instance } = this;
    const { run } = root;
    const subject = { target: instance.target, op: "idle", detail: wait.name };
    this.#waitsInProgress++;
    return new Promise((resolve) => {
      const wake = (): void => {
        const args = { instance: instance.creation.id, step: wait.name };
        if (this.isWaiting && run.offerAt(root, subject, args, FAULT.evict)) return this.#lose();
        this.#waitsInProgress--;
        resolve(wait.outcome!);
      };
      const address = run.point(root.name, subject).index("wake");
      if (!root.isDead)
        run.agenda.add({
          address,
          thread: root.thread,
          owner: root,
          when: () => wait.outcome !== undefined,
          run: wake,
        });
    });
  }

  /** A replay that only looks for handlers has gone far enough once it has them all. */
  addHandler(key: string, handler: Job): void {
    const { unwinding, journal } = this.instance;
    this.#handlers.set(key, handler);
    if (unwinding && [...journal.entries].every(([other, { rollback }]) => !rollback || this.#handlers.has(other)))
      this.#rollBack();
  }

  /** Ends the attempts that are running, and rolls back. */
  interrupt(): void {
    const { root } = this;
    for (const runner of this.#runners) runner.die("stopped");
    const address = root.run.point(root.name, { target: this.instance.target, op: "rollback" }).index("start");
    const missing = [...this.instance.journal.entries].some(
      ([key, { rollback }]) => rollback && !this.#handlers.has(key),
    );
    // A replay that is under way starts the rollback itself, from `addHandler`.
    if (!missing)
      root.run.agenda.add({ address, thread: root.thread, owner: root, run: () => root.enter(() => this.#rollBack()) });
  }

  /** The instance has ended. What is still running goes on unwatched. */
  release(): void {
    this.root.markAnswered(GRACE_MS);
    for (const runner of this.#runners) runner.answered = runner.mayBeCutOff = true;
  }

  stop(): void {
    for (const invocation of [this.root, ...this.#runners]) invocation.die("stopped");
  }

  #died(death: Death): void {
    if (death === "crash" || death === "orphaned") this.#lose();
  }

  #lose(): void {
    this.root.isolate.lose(true);
    this.instance.replay(this);
  }

  /** Runs the handlers, last step first, until one of them fails for good. */
  #rollBack(): void {
    if (this.#isRollingBack || this.root.isDead) return;
    this.#isRollingBack = true;
    const { instance, root } = this;
    root.answered = true;
    void (async () => {
      for (const [key, { rollback }] of [...instance.journal.entries].reverse()) {
        if (!rollback) continue;
        const handler = this.#handlers.get(key);
        if (!handler || "error" in (await runTask(this, rollback, handler))) break;
      }
      this.#record(instance.unwinding!);
    })();
  }

  #record(ending: Ending): void {
    const { instance } = this;
    const result =
      ending.status === "complete" ? { value: loggedValue(ending.output) } : { error: ending.error.message };
    emit(
      {
        target: instance.target,
        op: "end",
        args: { instance: instance.creation.id, status: ending.status },
        apply(call) {
          instance.touch();
          // It may have been told to roll back since.
          if (instance.ending || (instance.unwinding && ending.status === "complete")) return;
          instance.end(instance.unwinding ?? ending);
          call.done(undefined, result);
        },
      },
      this.root,
    );
  }
}
