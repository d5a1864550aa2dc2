// One life of an object in memory: from its constructor to its eviction or reset.

import type { Guard } from "../../kernel/agenda.ts";
import { current } from "../../kernel/context.ts";
import { messageOf, ScenarioError } from "../../kernel/errors.ts";
import { Invocation, type Gate } from "../../kernel/invocation.ts";
import type { Isolate } from "../../kernel/isolate.ts";
import type { Run } from "../../kernel/run.ts";
import { lostConnection } from "../rpc/scripted.ts";
import { InputGate } from "./input-gate.ts";
import { Journal } from "./journal.ts";
import type { DurableObject } from "./object.ts";
import { DurableObjectState } from "./state.ts";

/** The event on whose behalf something runs. */
export type Origin = Pick<Invocation, "name" | "thread">;

/** The user's object. */
export type Receiver = Record<string, any>;

export class Instance implements Gate {
  readonly run: Run;
  readonly object: DurableObject;
  readonly isolate: Isolate;
  readonly input: InputGate = new InputGate(this);
  readonly journal: Journal;
  readonly invocations: Invocation[] = [];
  isOver = false;
  /** Once it has been reset, makes the error that its callers get. An eviction leaves none. */
  failure: (() => Error) | undefined;
  /** The reset was the code's own doing, and no fault. */
  wasAborted = false;
  /** Whether an alarm that the reset interrupts fires again. */
  retriesAlarm = true;
  #receiver: Receiver | undefined;
  /** Events that wait at the input gate. */
  #queued = 0;

  constructor(object: DurableObject) {
    this.run = object.run;
    this.object = object;
    this.isolate = object.model.worker.isolate(this.run);
    this.journal = new Journal(this);
  }

  /** It serves nobody and waits for nothing. A timer does not count, since a deployment waits for none. */
  get isIdle(): boolean {
    const rests = (each: Invocation): boolean => each.answered && each.pending === each.armedTimers && !each.isPinned;
    return this.input.isOpen && this.journal.isSettled && this.invocations.every(rests);
  }

  /** While the constructor runs there is no telling. */
  get hasAlarmHandler(): boolean {
    return !this.#receiver || typeof this.#receiver["alarm"] === "function";
  }

  inbound(): Guard {
    return this.input.inbound();
  }

  outbound(): Guard | undefined {
    return this.journal.outbound();
  }

  resumed(): void {
    this.object.touch();
  }

  beforeTimer(owner: Invocation): void {
    this.object.offerEviction(owner);
  }

  /** An invocation for one event. */
  invoke({ name, thread }: Origin): Invocation {
    const { run, isolate, object } = this;
    const onDeath = (): void => this.#end(lostConnection);
    const invocation = new Invocation(run, { name, thread, isolate, actor: object.actor, gate: this, onDeath });
    this.invocations.push(invocation);
    return invocation;
  }

  /** The user's object, once it is constructed and the input gate lets `host`'s event in. Call it as `host`. */
  admit(host: Invocation): Receiver | Promise<Receiver> {
    if (!this.#receiver) return this.#construct(host).then(() => this.admit(host));
    if (this.input.isOpen && this.#queued === 0) return this.#receiver;
    this.#queued++;
    return this.resumeWhen("admit", () => this.input.isOpen, this).then(() => {
      this.#queued--;
      return this.#receiver!;
    });
  }

  /** Lets the calling code go on in a later turn. */
  resumeWhen(op: string, when: Guard | undefined, lane?: object): Promise<void> {
    const owner = current();
    return new Promise((resolve) => {
      if (owner.isDead) return;
      const address = this.run.point(owner.name, { target: this.object.model.target, op }).index("answer");
      owner.pending++;
      this.run.agenda.add({
        address,
        thread: owner.thread,
        owner,
        when,
        lane,
        run: () => (owner.pending--, resolve()),
      });
    });
  }

  crash(): void {
    this.isolate.lose(true);
    this.#end(lostConnection);
  }

  /** A reset that the code brought on itself. Callers get a copy of `thrown`. */
  abort(thrown: unknown): void {
    if (this.isOver) return;
    const [author] = this.invocations.slice(-1);
    const type = thrown instanceof TypeError ? TypeError : thrown instanceof RangeError ? RangeError : Error;
    const message = messageOf(thrown);
    this.run.note(
      author!,
      { target: this.object.model.target, op: "reset" },
      { object: this.object.label, error: message },
    );
    this.wasAborted = true;
    this.#end(() => Object.assign(new type(message), { durableObjectReset: true }));
  }

  evict(): void {
    this.#end(undefined);
  }

  #end(failure: Instance["failure"]): void {
    if (this.isOver || this.run.isOver) return;
    this.isOver = true;
    this.failure = failure;
    this.object.lose(failure !== undefined);
    this.journal.abandon();
    for (const invocation of this.invocations) invocation.die("stopped");
  }

  async #construct(host: Invocation): Promise<void> {
    const { className, worker } = this.object.model;
    const Class = (await this.isolate.exports)[className];
    if (typeof Class !== "function") {
      this.run.fail(
        new ScenarioError(`the Worker ${worker.name} does not export the Durable Object class ${className}`),
      );
      return new Promise(() => {});
    }
    try {
      this.#receiver = new Class(new DurableObjectState(this), this.isolate.env);
    } catch (error) {
      host.noteThrown(error);
      this.abort(error);
    }
    if (this.isOver) return new Promise(() => {});
  }
}
