// One call from an invocation to another: an effect for the caller, and a stretch of work for the one that serves it.

import type { Guard } from "../../kernel/agenda.ts";
import { current, invocations } from "../../kernel/context.ts";
import { perform, type Call } from "../../kernel/effect.ts";
import type { Death, Invocation } from "../../kernel/invocation.ts";
import type { Run } from "../../kernel/run.ts";
import { GRACE_MS } from "../worker.ts";
import type { PassingBody } from "./bodies.ts";
import { copyError } from "./errors.ts";

/** Where a stub's calls go. */
export interface Endpoint {
  /** What calls are logged under. Their op is the method's name. */
  readonly target: string;
  /** Logged with each call's own arguments. */
  readonly args?: object;
  /** Calls of one lane arrive in order. */
  readonly lane?: object;
  /** A Durable Object: it outlives its callers, and its stub cannot be sent. */
  readonly isActor?: boolean;
  /** A binding that is not really RPC, and so accepts instances of any class. */
  readonly takesAnything?: boolean;
  /** The error of the faults `error` and `ambiguous`. */
  transient(): unknown;
  /** One of those faults has landed on a call. Later calls of its lane have yet to arrive. */
  readonly disconnected?: () => void;
  /** The error for calls that `host` was serving when it died. */
  lost(host: Invocation): unknown;
  /** An error with which to refuse a new call at once. */
  broken?(): unknown;
  /** The call has arrived. Serve it or fail it, now or in a later step. */
  accept(incoming: Incoming): void;
}

/** What a method or a handler came to. */
export interface Returned {
  /** For the caller. */
  readonly value: unknown;
  /** For the log. */
  readonly result: unknown;
  /** Of a response. It has until the end of the turn to get into `result`. */
  readonly body?: PassingBody;
}

/** What a call asks of the object that receives it. */
export interface Message {
  readonly op: string;
  readonly detail?: string;
  readonly args: object;
  /** Runs as `host`. */
  deliver(receiver: any, host: Invocation): Promise<Returned>;
}

/** How many calls each invocation that exists for RPC is serving. */
const callsInProgress = new WeakMap<Invocation, number>();

export class Incoming {
  readonly run: Run;
  readonly caller: Invocation;
  readonly call: Call<unknown>;
  readonly op: string;
  readonly #endpoint: Endpoint;
  readonly #message: Message;
  #isOver = false;

  constructor(endpoint: Endpoint, message: Message, call: Call<unknown>) {
    this.run = call.run;
    this.caller = call.invocation;
    this.call = call;
    this.op = message.op;
    this.#endpoint = endpoint;
    this.#message = message;
  }

  /** Has a new invocation run the call on the object that `receiver` gives. Call it from a step. */
  serve(host: Invocation, receiver: () => object | Promise<object>): void {
    callsInProgress.set(host, 0);
    this.#watch(host);
    if (!this.#endpoint.isActor) this.caller.whenDead(() => (host.mayBeCutOff ||= !this.#isOver));
    this.#enter(host, receiver);
  }

  /** Has the invocation that handed out `target` run the call on it. */
  serveExisting(host: Invocation, target: object): void {
    if (host.isDead) return this.fail(this.#endpoint.lost(host));
    this.#watch(host);
    const gate = invocations.run(host, () => host.gate?.inbound());
    if (gate) this.#later("enter", host, gate, () => this.#enter(host, () => target));
    else this.#enter(host, () => target);
  }

  /** Runs the call on a stand-in that has no effects of its own. */
  answerFrom(standIn: object): void {
    const { caller, call } = this;
    void caller.enter(async () => {
      try {
        const { value, result, body } = await this.#message.deliver(standIn, caller);
        if (body)
          this.#later("return", undefined, undefined, () => call.done(body.handOver(value as Response), result));
        else call.done(value, result);
      } catch (error) {
        call.fail(error);
      }
    });
  }

  fail(error: unknown): void {
    this.#isOver = true;
    this.call.fail(error);
  }

  #watch(host: Invocation): void {
    host.whenDead((death: Death) => {
      if (this.#isOver) return;
      // Work is cut off as a whole, so the caller gets no error to react to.
      if (death === "cut_off" && this.caller.mayBeCutOff) this.caller.die(death);
      this.fail(this.#endpoint.lost(host));
    });
  }

  #enter(host: Invocation, receiver: () => object | Promise<object>): void {
    this.#count(host, 1);
    void host.enter(async () => {
      try {
        const found = receiver();
        const { value, result, body } = await this.#message.deliver(
          found instanceof Promise ? await found : found,
          host,
        );
        this.#return(host, body !== undefined, () => {
          // Whoever reads a stream waits on the invocation that writes it.
          if (body && !body.isRead) {
            host.whenDead(() => this.caller.isolate.lose(false));
            if (host.gate) host.pin(() => !body.isRead && !this.caller.isDead);
            else this.#keepAlive(host);
          }
          this.call.done(body?.handOver(value as Response) ?? value, result);
        });
      } catch (thrown) {
        const error = Object.assign(copyError(thrown, host, this.caller), { remote: true });
        this.#return(host, false, () => this.call.fail(error));
      }
    });
  }

  #return(host: Invocation, waitsForTurn: boolean, settle: () => void): void {
    if (host.isDead) return;
    const finish = (): void => {
      this.#isOver = true;
      this.#count(host, -1);
      settle();
    };
    const gate = host.gate?.outbound();
    if (gate || waitsForTurn) this.#later("return", host, gate, finish);
    else finish();
  }

  /** An invocation that exists for RPC is waited for only while it serves a call. */
  #count(host: Invocation, change: number): void {
    const before = callsInProgress.get(host);
    if (before === undefined) return;
    callsInProgress.set(host, before + change);
    host.answered = before + change === 0;
    if (this.#endpoint.isActor || host.actor !== undefined) return;
    if (host.answered) return host.markAnswered(GRACE_MS);
    this.#keepAlive(host);
  }

  /** A callee lasts as long as its caller waits for it. */
  #keepAlive(host: Invocation): void {
    host.mayBeCutOff = this.caller.mayBeCutOff;
    host.expiresAtMs = Infinity;
  }

  #later(phase: string, owner: Invocation | undefined, when: Guard | undefined, run: () => void): void {
    const address = this.call.point.index(phase);
    this.run.agenda.add({ address, thread: this.caller.thread, owner, when, silent: true, run });
  }
}

/** Sends a message for the calling code. */
export function send(endpoint: Endpoint, message: Message): Promise<unknown> {
  const caller = current();
  const refusal = endpoint.broken?.();
  if (refusal) return Promise.reject(refusal);
  const { target, lane, disconnected } = endpoint;
  const { op, detail, args } = message;
  const transient = (): unknown => endpoint.transient();
  const apply = (call: Call<unknown>): void => endpoint.accept(new Incoming(endpoint, message, call));
  return perform({ target, op, detail, args, lane, transient, disconnected, apply }, caller);
}
