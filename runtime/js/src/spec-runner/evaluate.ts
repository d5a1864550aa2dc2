// Runs one property on a batch of inputs.

import { encode, type Wire } from "../wire.ts";
import type { Inputs } from "./inputs.ts";

type Callback = (...args: unknown[]) => unknown;

/** What `forall` and `total` really return. */
export interface Property {
  readonly kind: "forall" | "total";
  readonly subject: Callback;
  readonly claim: { readonly when?: Callback; readonly ensures?: Callback; readonly sample?: Callback };
}

export interface Request {
  readonly property: string;
  readonly count: number;
  /** Whether `sample` applies. */
  readonly generated: boolean;
  /** Whether to call the function itself too, and return what it gives. */
  readonly results: boolean;
}

/** The letters of `Status` in `runtime/ladder/src/node/mod.rs`. */
const code = (letter: string): number => letter.charCodeAt(0);
const HELD = code("h");
const UNSAMPLED = code("s");
const DISCARDED = code("d");
const FAILED = code("f");
const THREW = code("t");
const WHEN_THREW = code("w");
const PROMISED = code("p");

const { apply } = Reflect;

/** Stops at the first failure. It can be interrupted, and then goes on from the input that it was at. */
export class Evaluation {
  readonly statuses: Uint8Array;
  readonly results: ({ returned: Wire } | "threw" | null)[] = [];
  error: string | undefined;
  done = 0;
  #start = 0;
  readonly #property: Property;
  readonly #request: Request;
  readonly #inputs: Inputs;

  constructor(property: Property, request: Request, inputs: Inputs) {
    this.#property = property;
    this.#request = request;
    this.#inputs = inputs;
    this.statuses = new Uint8Array(request.count);
  }

  run(): void {
    while (this.done < this.#request.count) {
      const status = this.#judge();
      if (this.#request.results) {
        this.results[this.done] = status === HELD || status === FAILED || status === THREW ? this.#result() : null;
      }
      this.statuses[this.done++] = status;
      this.#start = this.#inputs.next;
      if (status !== HELD && status !== DISCARDED && status !== UNSAMPLED) return;
    }
  }

  #call(callback: Callback): unknown {
    return apply(callback, undefined, this.#inputs.read(this.#start));
  }

  #judge(): number {
    const { when, ensures, sample } = this.#property.claim;
    try {
      if (sample && this.#request.generated && !this.#call(sample)) return UNSAMPLED;
    } catch {
      return UNSAMPLED;
    }
    try {
      const met = when ? this.#call(when) : true;
      if (!met) return DISCARDED;
      if (met instanceof Promise) return PROMISED;
    } catch (error) {
      this.error = `\`when\` threw ${describe(error)}`;
      return WHEN_THREW;
    }
    if (!ensures || this.#property.kind === "total") {
      this.#inputs.read(this.#start);
      return HELD;
    }
    try {
      const held = this.#call(ensures);
      if (held === true) return HELD;
      if (held instanceof Promise) return PROMISED;
      if (held !== false) this.error = `\`ensures\` returned ${describe(held)}, not true`;
      return FAILED;
    } catch (error) {
      this.error = describe(error);
      return THREW;
    }
  }

  #result(): { returned: Wire } | "threw" {
    let result: unknown;
    try {
      result = this.#call(this.#property.subject);
    } catch {
      return "threw";
    }
    try {
      return { returned: result instanceof Promise ? { $: "opaque", v: "a promise" } : encode(result) };
    } catch {
      return { returned: { $: "opaque", v: "[unreadable]" } };
    }
  }
}

const MAX_DESCRIPTION = 500;

/** A short text for anything that can be thrown. */
export function describe(value: unknown): string {
  try {
    const plain = value instanceof Error || (typeof value !== "object" && typeof value !== "string");
    return (plain ? String(value) : JSON.stringify(value)).slice(0, MAX_DESCRIPTION).toWellFormed();
  } catch {
    return "an object";
  }
}
