import type { External } from "./externals.ts";
import type { Invariant } from "./invariants.ts";

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };
export type Row = { readonly [column: string]: any };
/** Names a part of a payload or a row, with dots: `args.params.0`. */
export type Path = string;

export interface EventOptions {
  readonly id?: string;
  /** Events, of any drive, that must be over first. One that shrinking dropped counts as over. */
  readonly after?: string | readonly string[];
  /** The earliest start, in virtual time since the run began. */
  readonly atMs?: number;
}

/** A source of events. */
export interface Drive {
  readonly drive: string;
}

/** A piece of the state that each run starts from. */
export interface Setup {
  readonly setup: string;
}

export type FaultKind =
  | "crash_before"
  | "crash_after"
  | "ambiguous"
  | "error"
  | "cut_off"
  | "duplicate"
  | "reorder"
  | "stale"
  | "evict"
  | "delay";

export interface Bounds {
  /** Default 1. */
  readonly maxFaultsPerRun?: number;
  /** For each event, and never past the platform's own limit. Default 2. */
  readonly maxRedeliveries?: number;
  /** How many driven events may be in flight. With the default, 1, they start in the order listed. */
  readonly maxConcurrentInvocations?: number;
  /** Wall time to search for. By default 2000, extended until each single fault has been tried. */
  readonly budgetMs?: number;
  /** How slow `delay` can make an effect. Default 60000; a Workflow step can always outlast its timeout. */
  readonly maxDelayMs?: number;
  /** Default: every kind. */
  readonly faults?: readonly FaultKind[];
  /** Confines faults to the `call` entries that one of these matches. An eviction has the op `idle`. */
  readonly faultsAt?: readonly FaultSite[];
}

export interface FaultSite extends Selector {
  readonly faults?: readonly FaultKind[];
}

/** One line of the effect log. */
export interface Entry {
  readonly seq: number;
  readonly invocation: string;
  readonly kind: "call" | "result" | "fault" | "snapshot";
  readonly target: string;
  readonly op: string;
  /** Virtual time since the run began. */
  readonly atMs: number;
  readonly payload: any;
}

/** Picks entries from the effect log. */
export interface Selector {
  readonly target: string;
  readonly op?: string;
  /** Default `result`. */
  readonly kind?: Entry["kind"];
  readonly where?: { readonly [path: Path]: Json };
  readonly atLeast?: { readonly [path: Path]: number };
}

export type Condition =
  | { readonly column: Path; readonly op: "eq" | "neq" | "gt" | "gte" | "lt" | "lte" | "in"; readonly value: Json }
  | { readonly column: Path; readonly op: "notNull" };

/** Picks rows from the state that a run left. */
export interface Query {
  readonly target: string;
  readonly table: string;
  readonly where?: readonly Condition[];
}

/** A finished run, as a predicate sees it. */
export interface Run {
  /** The events that took part. Shrinking drops some, so work out what to expect from this list. */
  readonly events: readonly RunEvent[];
  effects(selector: Selector): readonly Entry[];
  rows(query: Query): readonly Row[];
  /** Runs a read-only statement on a D1 binding (`"DB"`, `"inventory/DB"`) or an object's storage (`"ROOM/lobby"`). */
  sql(database: string, sql: string, ...params: readonly Json[]): readonly Row[];
  /** The state that an external ended with. */
  external<State = any>(name: string): State;
}

export interface RunEvent {
  readonly id: string;
  /** The body of the message or request, the arguments of the call, or the data sent on the socket. */
  readonly body: any;
  /** `done` once it was acknowledged, its caller was satisfied, or its handler returned. */
  readonly outcome: "done" | "gave_up";
  /** The last answer that the caller got: `{ status, ok, body }`, or `{ ok, value, error }` from RPC. */
  readonly response?: Row;
}

export interface ScenarioInput {
  /** Default: the name of the file. */
  readonly name?: string;
  readonly drive: Drive | readonly Drive[];
  readonly setup?: readonly Setup[];
  readonly externals?: readonly External[];
  readonly invariants: readonly Invariant[];
  readonly bounds?: Bounds;
  /** The modules of the pure core. Each has its `.props.ts` file beside it. */
  readonly specs?: readonly string[];
}

export interface Scenario {
  readonly scenario: string;
}
