// Runs one property on a batch of inputs.

import { encode, type Wire } from "../wire.ts";
import { position, readArguments } from "./inputs.ts";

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

type Result = { returned: Wire } | "threw" | null;

export interface Evaluation {
  readonly statuses: Uint8Array;
  readonly results: Result[];
  /** Of the input that failed. */
  error: string | undefined;
  /** How many inputs have a status, and the cell at which the next begins. */
  done: number;
  start: number;
}

/** Stops at the first failure. If it is interrupted, another call goes on from the input that it was at. */
export function evaluate(property: Property, request: Request, evaluation: Evaluation): void {
  const { when, ensures, sample } = property.claim;
  const [count, wantsResults, statuses] = [request.count, request.results, evaluation.statuses];
  const filter = request.generated ? sample : undefined;
  const check = property.kind === "forall" ? ensures : undefined;
  for (let at = evaluation.done; at < count; at++) {
    const status = judge(filter, when, check, evaluation);
    if (wantsResults) {
      const metWhen = status === HELD || status === FAILED || status === THREW;
      evaluation.results[at] = metWhen ? resultOf(property.subject, evaluation.start) : null;
    }
    statuses[at] = status;
    evaluation.start = position;
    evaluation.done = at + 1;
    if (status !== HELD && status !== DISCARDED && status !== UNSAMPLED) return;
  }
}

type Optional = Callback | undefined;

function judge(sample: Optional, when: Optional, ensures: Optional, evaluation: Evaluation): number {
  const start = evaluation.start;
  try {
    if (sample && !apply(sample, undefined, readArguments(start))) return UNSAMPLED;
  } catch {
    return UNSAMPLED;
  }
  try {
    const met = when ? apply(when, undefined, readArguments(start)) : true;
    if (!met) return DISCARDED;
    if (met !== true && met instanceof Promise) return PROMISED;
  } catch (error) {
    evaluation.error = `\`when\` threw ${describe(error)}`;
    return WHEN_THREW;
  }
  try {
    const input = readArguments(start);
    const held = ensures ? apply(ensures, undefined, input) : true;
    if (held === true) return HELD;
    if (held instanceof Promise) return PROMISED;
    if (held !== false) evaluation.error = `\`ensures\` returned ${describe(held)}, not true`;
    return FAILED;
  } catch (error) {
    evaluation.error = describe(error);
    return THREW;
  }
}

function resultOf(subject: Callback, start: number): Result {
  let result: unknown;
  try {
    result = apply(subject, undefined, readArguments(start));
  } catch {
    return "threw";
  }
  try {
    return { returned: result instanceof Promise ? { $: "opaque", v: "a promise" } : encode(result) };
  } catch {
    return { returned: { $: "opaque", v: "[unreadable]" } };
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
