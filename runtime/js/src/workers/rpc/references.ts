// Functions and `RpcTarget`s that one invocation has handed to another, and how long they live.

import { invocations } from "../../kernel/context.ts";
import type { Invocation } from "../../kernel/invocation.ts";
import { RpcTarget } from "../modules/base-classes.ts";
import type { Endpoint } from "./calls.ts";

/** An object that stays with its owner while others call it. */
export class Shared {
  readonly owner: Invocation;
  readonly target: Partial<Disposable>;
  readonly #disposer: unknown;
  #references = 0;

  constructor(owner: Invocation, target: object) {
    this.owner = owner;
    this.target = target;
    this.#disposer = this.target[Symbol.dispose];
  }

  get hasDisposer(): boolean {
    return typeof this.#disposer === "function";
  }

  retain(): void {
    this.#references++;
  }

  /** After the last release the owner runs the disposer, in a turn of its own. */
  release(): void {
    const { owner, target } = this;
    if (--this.#references > 0 || !this.hasDisposer || owner.isDead) return;
    const dispose = async (): Promise<void> => (this.#disposer as () => void).call(target);
    owner.run.agenda.addFirst({
      address: owner.run.point(owner.name, { target: "Rpc", op: "dispose" }).index("start"),
      thread: owner.thread,
      owner,
      when: invocations.run(owner, () => owner.gate?.inbound()),
      run: () => void owner.enter(dispose).catch((error: unknown) => owner.noteThrown(error)),
    });
  }
}

/** One stub's hold on a shared object. */
export class Reference {
  readonly shared: Shared;
  /** The call that it came with, under whose target its own calls are logged. A local stub has none. */
  readonly via: Endpoint | undefined;
  #holder: Invocation | undefined;
  #isDisposed = false;

  constructor(shared: Shared, via: Endpoint | undefined) {
    this.shared = shared;
    this.via = via;
    shared.retain();
  }

  /** Gives it to an invocation. Unless that is an actor's, the hold ends when the invocation does. */
  giveTo(holder: Invocation): this {
    this.#holder = holder;
    this.#pinActors(holder);
    if (!this.shared.hasDisposer) return this;
    const isIdle = (): boolean => holder.answered && holder.pending === 0 && holder.extensions === 0;
    holder.run.agenda.add({
      address: holder.run.point(holder.name, { target: "Rpc", op: "release" }).index("start"),
      thread: holder.thread,
      silent: true,
      when: () => !this.#isDisposed && (holder.isDead || (holder.actor === undefined && isIdle())),
      run: () => this.dispose(),
    });
    return this;
  }

  /** An object stays in memory while a stub leads into it or out of it. */
  #pinActors(holder: Invocation): void {
    const { owner, target } = this.shared;
    if (owner.actor === holder.actor || !(typeof target === "function" || target instanceof RpcTarget)) return;
    const isThere = (side: Invocation): boolean =>
      !side.isDead && (side.gate !== undefined || !side.answered || side.pending > 0);
    for (const side of [owner, holder]) {
      if (side.gate) side.pin(() => !this.#isDisposed && isThere(owner) && isThere(holder));
    }
  }

  /** Throws unless `user` may use the stub now. */
  check(user: Invocation): void {
    if (this.#isDisposed) throw new Error("RPC stub used after being disposed.");
    const holder = this.#holder ?? user;
    if (holder === user || (holder.actor !== undefined && holder.actor === user.actor)) return;
    throw new Error(
      "Cannot perform I/O on behalf of a different request. I/O objects (such as streams, request/response bodies, " +
        "and others) created in the context of one request handler cannot be accessed from a different request's handler.",
    );
  }

  dispose(): void {
    if (this.#isDisposed) return;
    this.#isDisposed = true;
    this.shared.release();
  }
}
