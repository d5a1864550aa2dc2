// Generated from docs/report.schema.json. Do not edit.

/** What one run of `check`, `replay` or `report` found. */
export type Report = {
  readonly schemaVersion: number;
  readonly generator: string;
  /** The scenario's file, as it was given or found. */
  readonly file?: string | null;
  /** The `--wrangler` that was given, relative to the scenario's folder. */
  readonly wrangler?: string | null;
  readonly verdict?: ScenarioVerdict | null;
  readonly specs: ReadonlyArray<SpecVerdict>;
  /** The path of the test that was written for a violation. */
  readonly regressionTest?: string | null;
  /** What Lean left open. Present only when goals were asked for. */
  readonly goals?: ReadonlyArray<Goal> | null;
  readonly diagnostics?: ReadonlyArray<Diagnostic>;
};

export type ScenarioVerdict = ({
  readonly scenario: string;
  readonly seed: string;
  readonly bounds: Bounds;
  readonly assumptions: ReadonlyArray<string>;
  readonly reached: Reached;
}) & (({
  readonly kind: "VIOLATED";
}) & (Counterexample) | {
  readonly kind: "BOUNDED";
  readonly coverage: Coverage;
} | {
  readonly kind: "UNSUPPORTED";
  readonly cause: UnsupportedCause;
  readonly reason: string;
  readonly source?: Source | null;
  readonly schedule?: Schedule | null;
});

export type Violation = {
  readonly invariant: string;
  readonly message: string;
  /** The values for which it fails. For `refines`, the first names the check. */
  readonly keys: ReadonlyArray<any>;
  /** The `seq` of each entry that shows it. */
  readonly evidence: ReadonlyArray<number>;
};

/** Where a run departs from the plain one, which has no faults and takes everything in order. */
export type Schedule = {
  readonly seed: string;
  readonly faults: ReadonlyArray<ScheduledFault>;
  readonly turns: ReadonlyArray<ScheduledTurn>;
};

/** Names a point of a run in a way that survives the removal of an event and edits elsewhere in the Worker. */
export type ScheduledFault = {
  readonly fault: FaultKind;
  /** `<event>#<attempt>`. */
  readonly invocation: string;
  readonly target: string;
  readonly op: string;
  /** What tells one use of `op` from another: a statement's SQL, a URL's path, a key, a step's name. May be empty. */
  readonly detail: string;
  /** How many effects of this invocation had the same target, op and detail before. */
  readonly ordinal: number;
  /** Empty where an effect takes effect or meets a fault. Otherwise `answer`, `start`, `timer` or a pick's name. */
  readonly phase: string;
};

/** Something that production can do to a Worker. */
export type FaultKind = "crash_before" | "crash_after" | "ambiguous" | "error" | "cut_off" | "duplicate" | "reorder" | "stale" | "evict" | "delay";

/** A free choice. */
export type ScheduledTurn = {
  readonly after?: Address | null;
  readonly take: Address;
} | {
  readonly at: Address;
  readonly pick: number;
};

/** Names a point of a run in a way that survives the removal of an event and edits elsewhere in the Worker. */
export type Address = {
  /** `<event>#<attempt>`. */
  readonly invocation: string;
  readonly target: string;
  readonly op: string;
  /** What tells one use of `op` from another: a statement's SQL, a URL's path, a key, a step's name. May be empty. */
  readonly detail: string;
  /** How many effects of this invocation had the same target, op and detail before. */
  readonly ordinal: number;
  /** Empty where an effect takes effect or meets a fault. Otherwise `answer`, `start`, `timer` or a pick's name. */
  readonly phase: string;
};

export type Trace = {
  readonly entries: ReadonlyArray<Entry>;
};

/** One line of the effect log. */
export type Entry = {
  readonly seq: number;
  /** `<event>#<attempt>`. */
  readonly invocation: string;
  readonly kind: EntryKind;
  readonly target: string;
  readonly op: string;
  /** Virtual time since the run began. */
  readonly atMs: number;
  /** `{ args }` for a call, `{ args, result }` for a result, `{ fault }` for a fault. */
  readonly payload: any;
  /** For a result or a fault, the `seq` of its call. */
  readonly call?: number | null;
  /** The Durable Object or Workflow instance whose code did this, such as `ROOM/lobby`. */
  readonly actor?: string | null;
  /** The line of the Worker that did this. */
  readonly source?: Source | null;
};

export type EntryKind = "call" | "result" | "fault" | "snapshot";

/** A place in the Worker's own code. Lines and columns count from 1. */
export type Source = {
  /** Relative to the scenario's folder. */
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** The line itself, without its indentation. */
  readonly text: string;
};

export type Shrunk = {
  readonly faultsRemoved: number;
  readonly eventsRemoved: number;
  readonly runs: number;
};

export type Counterexample = {
  readonly violation: Violation;
  /** The events that the violation needs. */
  readonly keptEvents: ReadonlyArray<string>;
  readonly schedule: Schedule;
  readonly trace: Trace;
  readonly shrunk: Shrunk;
};

/** What a search that found nothing did try. */
export type Coverage = {
  /** Distinct schedules. */
  readonly schedules: number;
  /** At index `n`, how many of them had `n` faults. */
  readonly schedulesByFaults: ReadonlyArray<number>;
  /** Whether each fault that the plain run could meet was tried on its own. */
  readonly everySingleFault: boolean;
  readonly sites: ReadonlyArray<SiteCoverage>;
};

/** One kind of effect in the Worker, and the faults that it met. */
export type SiteCoverage = {
  readonly target: string;
  readonly op: string;
  /** SQL, a path or a key, with `*` for each part that holds a digit. */
  readonly detail: string;
  readonly met: ReadonlyArray<FaultKind>;
  /** Possible there, and never tried. */
  readonly missed: ReadonlyArray<FaultKind>;
};

export type UnsupportedCause = "unsupported_api" | "unsupported_bounds" | "not_replayable" | "no_progress" | "vacuous";

/** A scenario's bounds, with the defaults filled in. */
export type Bounds = {
  readonly maxFaultsPerRun: number;
  readonly maxRedeliveries: number;
  readonly maxConcurrentInvocations: number;
  readonly maxDelayMs: number;
  /** Absent where the scenario sets none. */
  readonly budgetMs?: number | null;
  readonly faults: ReadonlyArray<FaultKind>;
  readonly faultsAt?: ReadonlyArray<any> | null;
  /** From `--max-runs`. */
  readonly maxRuns?: number | null;
  /** From `--shard`, as `i/n`. */
  readonly shard?: string | null;
};

export type Reached = {
  /** Executions of the Worker in the search. Those that shrink or confirm a result are not among them. */
  readonly runs: number;
  /** Distinct points at which a fault could land. */
  readonly effectPoints: number;
  /** Over all runs. */
  readonly faultsInjected: number;
  readonly elapsedMs: number;
  /** Present under `--exhaustive`, and when the default search left no schedule to run. */
  readonly exhaustive?: Exhaustive | null;
};

export type Exhaustive = {
  /** Whether every schedule within the bounds ran, up to equivalence. */
  readonly complete: boolean;
  readonly schedules: number;
};

/** The inputs that were run on the real code. */
export type SpecVerdict = ({
  readonly module: string;
  readonly function: string;
  readonly property: string;
  readonly seed: string;
  /** Those on which the property held. */
  readonly inputs: number;
  /** How many of `inputs` differ from each other. */
  readonly distinct: number;
  /** How many of `inputs` came from the simulation. */
  readonly checked: number;
  /** Those that `when` or `sample` turned away. */
  readonly discarded: number;
  readonly assumptions: ReadonlyArray<string>;
  readonly engines: ReadonlyArray<EngineResult>;
  /** What else a reader should know, such as why testing stopped early. */
  readonly notes?: ReadonlyArray<string>;
  /** The property in its spec file. */
  readonly location: Place;
}) & ({
  readonly kind: "CHECKED";
} | {
  readonly kind: "TESTED";
} | {
  readonly kind: "PROVEN";
  readonly engine: EngineVersion;
} | {
  readonly kind: "REFUTED";
  readonly rung: Rung;
  readonly counterexample: FailingInput;
} | {
  readonly kind: "CONFLICT";
  readonly proven: EngineVersion;
  readonly refuted: Refutation;
} | {
  readonly kind: "UNKNOWN";
  readonly cause: UnknownCause;
  readonly reason: string;
});

export type EngineVersion = {
  readonly name: string;
  /** Empty if the engine is not installed. */
  readonly version: string;
};

/** Where a failing input came from: the simulation, the generator, or a prover. */
export type Rung = "CHECKED" | "TESTED" | "PROVEN";

export type FailingInput = {
  readonly binders: ReadonlyArray<Binder>;
  /** What `when` or `ensures` threw. */
  readonly error?: string | null;
  /** What the function returns on this input, as JavaScript source text. */
  readonly returns?: string | null;
};

export type Binder = {
  readonly name: string;
  /** JavaScript source text, so that `NaN`, `-0` and `1n` survive. */
  readonly value: string;
};

export type Refutation = {
  /** An engine, `TESTED` or `CHECKED`. */
  readonly name: string;
  readonly counterexample: FailingInput;
};

export type UnknownCause = "gave_up" | "unsupported" | "unavailable";

export type EngineResult = ({
  readonly name: string;
  /** Empty if the engine is not installed. */
  readonly version: string;
}) & ({
  readonly outcome: "proven";
  readonly model?: NumberModel | null;
  /** The proof is the user's. */
  readonly supplied?: boolean;
} | {
  readonly outcome: "refuted";
} | {
  readonly outcome: "unknown";
  readonly cause: UnknownCause;
  readonly reason: string;
});

/** What a Lean proof says of JavaScript's numbers. */
export type NumberModel = "exact" | "integer";

/** A range of a file. Lines and columns start at 1, and columns count UTF-16 units. */
export type Place = {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
};

/** A theorem that Lean could not prove by itself. */
export type Goal = {
  readonly module: string;
  readonly property: string;
  /** The goal file that holds it. */
  readonly file: string;
  readonly statement: string;
};

/** A range of a file. Lines and columns start at 1, and columns count UTF-16 units. */
export type Diagnostic = {
  readonly severity: Severity;
  readonly message: string;
  /** What to write instead. */
  readonly help?: string | null;
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
};

export type Severity = "error" | "warning" | "hint";
