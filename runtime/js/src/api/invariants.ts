import type { Condition, Drive, Json, Path, Query, Run, Selector } from "./types.ts";

export interface Invariant {
  readonly name: string;
}

export interface RefinesOptions {
  /** What must be equal: a path into the effect's payload, and one into the decision's `{ args, result }`. */
  readonly follows?: readonly { readonly effect: Path; readonly decision: Path }[];
  readonly state?: {
    readonly read: Selector;
    readonly write: Selector;
    /** Tells one piece of state from another in the payloads. If absent, every write counts. */
    readonly key?: Path | { readonly read: Path; readonly write: Path };
    /** Where the read went: a path into its payload, and one into the decision's arguments. */
    readonly feeds?: readonly { readonly read: Path; readonly decision: Path }[];
  };
}

export type InvariantData = Invariant &
  (
    | { readonly kind: "atMostOncePerKey"; readonly effect: Selector; readonly key: Path }
    | { readonly kind: "atMost"; readonly effect: Selector; readonly count: number }
    | {
        readonly kind: "atLeastOnce";
        readonly effect: Selector;
        readonly key: Path;
        readonly expected: readonly Json[];
      }
    | {
        readonly kind: "atLeastOncePerMessage";
        readonly drive: Drive;
        readonly effect: Selector;
        readonly key: Path;
        readonly bodyKey: Path;
      }
    | { readonly kind: "everyRow"; readonly query: Query; readonly holds: readonly Condition[] }
    | { readonly kind: "unique"; readonly query: Query; readonly path: Path }
    | {
        readonly kind: "implies";
        readonly when: Selector;
        readonly key: Path;
        readonly state: Query;
        readonly column: Path;
      }
    | {
        readonly kind: "references";
        readonly query: Query;
        readonly path: Path;
        readonly inQuery: Query;
        readonly column: Path;
      }
    | {
        readonly kind: "refines";
        readonly decision: string;
        readonly effect: Selector;
        readonly options: RefinesOptions;
      }
    | { readonly kind: "invariant" | "sometimes"; readonly holds: (run: Run) => boolean | string }
  );

const define = (invariant: InvariantData): Invariant => invariant;

/** No two selected effects have the same value at `key`. */
export function atMostOncePerKey(name: string, effect: Selector, key: Path): Invariant {
  return define({ kind: "atMostOncePerKey", name, effect, key });
}

/** At most `count` effects are selected. */
export function atMost(name: string, effect: Selector, count: number): Invariant {
  return define({ kind: "atMost", name, effect, count });
}

/** Every expected value is the `key` of some selected effect. */
export function atLeastOnce(name: string, effect: Selector, key: Path, expected: readonly Json[]): Invariant {
  return define({ kind: "atLeastOnce", name, effect, key, expected });
}

/** For every event of `drive`, the value at `bodyKey` in its body is the `key` of some selected effect. */
export function atLeastOncePerMessage(
  name: string,
  drive: Drive,
  effect: Selector,
  key: Path,
  bodyKey: Path,
): Invariant {
  return define({ kind: "atLeastOncePerMessage", name, drive, effect, key, bodyKey });
}

/** Every row meets all of the conditions. */
export function everyRow(name: string, query: Query, holds: readonly Condition[]): Invariant {
  return define({ kind: "everyRow", name, query, holds });
}

/** No two rows have the same value at `path`. */
export function unique(name: string, query: Query, path: Path): Invariant {
  return define({ kind: "unique", name, query, path });
}

/** The `key` of every selected effect is the `column` of some row of `state`. */
export function implies(name: string, when: Selector, key: Path, state: Query, column: Path): Invariant {
  return define({ kind: "implies", name, when, key, state, column });
}

/** The value at `path` in every row of `query` is the `column` of some row of `inQuery`. */
export function references(name: string, query: Query, path: Path, inQuery: Query, column: Path): Invariant {
  return define({ kind: "references", name, query, path, inQuery, column });
}

/** Every selected effect does what the core's function `decision` said, and the state behind it was still current. */
export function refines(name: string, decision: string, effect: Selector, options: RefinesOptions = {}): Invariant {
  return define({ kind: "refines", name, decision, effect, options });
}

/** Holds when `holds` returns true. It may fail with a string, which becomes the message, or by throwing. */
export function invariant(name: string, holds: (run: Run) => boolean | string): Invariant {
  return define({ kind: "invariant", name, holds });
}

/** Has to be true in at least one run, which shows that the scenario gets to what it is meant to test. */
export function sometimes(name: string, holds: (run: Run) => boolean): Invariant {
  return define({ kind: "sometimes", name, holds });
}
