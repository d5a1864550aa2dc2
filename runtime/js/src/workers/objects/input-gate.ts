// What may enter an object. Storage answers within the turn, so only `blockConcurrencyWhile` and `transaction` ever
// close the gate.

import type { Guard, Step } from "../../kernel/agenda.ts";
import { current } from "../../kernel/context.ts";
import type { Instance } from "./instance.ts";

const LIMIT_MS = 30_000;
const TOO_LONG =
  "A call to blockConcurrencyWhile() in a Durable Object waited for too long. The call was canceled and the Durable Object was reset.";

/** A stretch of code that admits only what it started itself. The root is the object at large. */
class Section {
  parent: Section | undefined;
  /** The sections that it has asked for and that have not ended. The first is running, or is next. */
  readonly inner: Section[] = [];
  state: "waiting" | "running" | "ended";
  /** What it leaves behind passes to its parent. */
  readonly admits: Guard = () => (this.state === "ended" ? this.parent!.admits() : this.inner.length === 0);

  constructor(parent?: Section) {
    this.parent = parent;
    this.state = parent ? "waiting" : "running";
    parent?.inner.push(this);
  }

  end(): void {
    const parent = this.parent!;
    this.state = "ended";
    for (const left of this.inner) left.parent = parent;
    parent.inner.splice(parent.inner.indexOf(this), 1, ...this.inner);
  }
}

export class InputGate {
  readonly #instance: Instance;
  readonly #root = new Section();

  constructor(instance: Instance) {
    this.#instance = instance;
  }

  /** Whether a new event could enter. */
  get isOpen(): boolean {
    return this.#root.inner.length === 0;
  }

  /** The lane in which requests' bodies arrive. */
  get bodies(): object {
    return this.#running();
  }

  /** For the answer to something that starts now. */
  inbound(): Guard {
    return this.#running().admits;
  }

  /** Runs `body` in a section of its own. As on the platform, it starts once the calling code is quiet. */
  async exclusively<T>(body: () => T | Promise<T>): Promise<T> {
    const owner = current();
    const { run } = owner;
    const section = new Section(this.#running());
    const point = run.point(owner.name, { target: this.#instance.object.model.target, op: "blockConcurrencyWhile" });
    await new Promise<void>((start) => {
      if (owner.isDead) return;
      const when = (): boolean => section.parent!.inner[0] === section;
      run.agenda.addFirst({ address: point.index("start"), thread: owner.thread, owner, when, run: start });
    });
    section.state = "running";
    let limit: Step | undefined;
    // Most sections end in their first turn, and need never look at the clock.
    run.atTurnEnd(() => {
      if (section.state === "ended" || owner.isDead) return;
      const step = { address: point.index("limit"), thread: owner.thread, owner, silent: true };
      limit = run.after(LIMIT_MS, { ...step, run: () => this.#instance.abort(new Error(TOO_LONG)) });
    });
    try {
      return await body();
    } finally {
      if (limit) run.agenda.cancel(limit);
      section.end();
    }
  }

  /** Whatever code is running was admitted by the innermost section that has started. */
  #running(): Section {
    let section = this.#root;
    while (section.inner[0]?.state === "running") section = section.inner[0];
    return section;
  }
}
