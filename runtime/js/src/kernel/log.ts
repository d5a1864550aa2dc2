// The effect log of one run.

import type { Entry } from "../api/types.ts";

/** Who an entry is attributed to. */
export interface Author {
  /** `<event>#<attempt>`. */
  readonly name: string;
  readonly actor?: string;
}

/** What selectors can see of an entry, or of one part of it. */
export interface Selectable {
  readonly payload: any;
  /** Labels for selectors, for what the payload does not show. */
  readonly facets?: readonly string[];
  /** What a selector with `split` sees in place of this. */
  readonly parts?: readonly Selectable[];
  /** Of a read: the `result` that it would have now. It changes nothing. */
  readonly repeat?: () => unknown;
}

export interface Logged extends Entry, Selectable {
  readonly actor: string | undefined;
  readonly turn: number;
  /** Of a result or a fault. */
  readonly call: Logged | undefined;
  site: string | undefined;
  /** Of a call that met the fault `stale`. */
  stale: boolean;
}

/** A part of an entry, as an entry of its own. */
export function partOf(entry: Logged, part: Selectable): Logged {
  return { ...entry, payload: part.payload, facets: part.facets, repeat: part.repeat, parts: undefined };
}

/** An entry as a predicate sees it. */
export function publicEntry({ seq, invocation, kind, target, op, atMs, payload }: Logged): Entry {
  return { seq, invocation, kind, target, op, atMs, payload };
}
