// Generated from runtime/sim/src/protocol, which explains the protocol. Do not edit.

export const FAULT_KINDS: readonly FaultKind[] = ["crash_before","crash_after","ambiguous","error","cut_off","duplicate","reorder","stale","evict","delay"];

/**
 * One use of shared state. Two conflict when their resources are the same, their keys are the same or one has
 * none, and they are neither both `read` nor both `add`. The resource `*` marks a turn that came only because
 * nothing else could move, which no turn is moved across.
 *
 * Rust itself orders the turns of one invocation, and a turn before those that it enables or disables. All else
 * that one turn could see of another belongs here: stores, an object, module state, the clock, the slots, and the
 * order of the entries that a predicate or `refines` selects.
 */
export type Access = { resource: string, key?: string, mode: Mode, };

/**
 * Names a point of a run in a way that survives the removal of an event and edits elsewhere in the Worker.
 */
export type Address = { 
/**
 * `<event>#<attempt>`.
 */
invocation: string, target: string, op: string, 
/**
 * What tells one use of `op` from another: a statement's SQL, a URL's path, a key, a step's name. May be empty.
 */
detail: string, 
/**
 * How many effects of this invocation had the same target, op and detail before.
 */
ordinal: number, 
/**
 * Empty where an effect takes effect or meets a fault. Otherwise `answer`, `start`, `timer` or a pick's name.
 */
phase: string, };

/**
 * What a predicate returned. A string is its message, or what it threw.
 */
export type Answer = boolean | string;

export type Batch = { addresses: Array<Address>, settings: Settings, 
/**
 * The same in every batch of one search.
 */
probes: Array<Probe>, plans: Array<Plan>, };

export type BatchReply = { addresses: Array<Address>, accesses: Array<Access>, 
/**
 * One for each plan, in order.
 */
outcomes: Array<Outcome>, 
/**
 * What the models that this batch used take for granted.
 */
assumptions: Array<string>, };

/**
 * A scenario's bounds, with the defaults filled in.
 */
export type Bounds = { maxFaultsPerRun: number, maxRedeliveries: number, maxConcurrentInvocations: number, maxDelayMs: number, 
/**
 * Absent where the scenario sets none.
 */
budgetMs?: number, faults: Array<FaultKind>, faultsAt?: Array<JsonValue>, };

export type Condition = { column: string, op: string, value?: JsonValue, };

export type ConsoleLine = { invocation: string, level: string, text: string, };

export type Decided = { 
/**
 * `undefined` after a throw.
 */
result: JsonValue, threw?: string, };

/**
 * A call of a function of one of the scenario's `specs` modules.
 */
export type Decision = { 
/**
 * Of its `Core:` result entry.
 */
seq: number, invocation: string, 
/**
 * An index into the scenario's `specs`.
 */
module: number, function: string, 
/**
 * As they were before the call.
 */
args: Array<JsonValue>, 
/**
 * `undefined` after a throw.
 */
result: JsonValue, threw?: string, };

export type Description = { name?: string, 
/**
 * The id of every event that a plan may drop, in the order listed.
 */
events: Array<string>, bounds: Bounds, invariants: Array<Invariant>, 
/**
 * The modules of the core, as the scenario writes them.
 */
specs: Array<string>, 
/**
 * `[name, value]`, from the setup and from `.dev.vars`. Rust keeps the values out of all that it writes.
 */
secrets: Array<[string, string]>, 
/**
 * The packages that runs share unless a batch asks for `fresh`.
 */
sharedLibraries: Array<string>, };

export type EntryKind = "call" | "result" | "fault" | "snapshot";

/**
 * A mistake in the scenario or the Worker that no search can get past, in words for the user.
 */
export type Failure = { error: string, };

/**
 * Something that production can do to a Worker.
 */
export type FaultKind = "crash_before" | "crash_after" | "ambiguous" | "error" | "cut_off" | "duplicate" | "reorder" | "stale" | "evict" | "delay";

export type Feed = { read: string, decision: string, };

export type Follows = { effect: string, decision: string, };

export type Invariant = { name: string, } & ({ "kind": "atMostOncePerKey", effect: Selector, key: string, } | { "kind": "atMost", effect: Selector, count: number, } | { "kind": "atLeastOnce", effect: Selector, key: string, expected: Array<JsonValue>, } | { "kind": "atLeastOncePerMessage", events: Array<string>, effect: Selector, key: string, bodyKey: string, } | { "kind": "everyRow", query: Query, holds: Array<Condition>, } | { "kind": "unique", query: Query, path: string, } | { "kind": "implies", when: Selector, key: string, state: Query, column: string, } | { "kind": "references", query: Query, path: string, inQuery: Query, column: string, } | { "kind": "refines", decision: string, effect: Selector, follows: Array<Follows>, state: RefinesState | null, } | { "kind": "predicate" } | { "kind": "sometimes" });

export type JsonValue = unknown;

export type LogEntry = { 
/**
 * Stack frames, for the host to map to a source line. Only a call needs them.
 */
site?: string, seq: number, 
/**
 * `<event>#<attempt>`.
 */
invocation: string, kind: EntryKind, target: string, op: string, 
/**
 * Virtual time since the run began.
 */
atMs: number, 
/**
 * `{ args }` for a call, `{ args, result }` for a result, `{ fault }` for a fault.
 */
payload: JsonValue, 
/**
 * For a result or a fault, the `seq` of its call.
 */
call?: number, 
/**
 * The Durable Object or Workflow instance whose code did this, such as `ROOM/lobby`.
 */
actor?: string, };

/**
 * `add` is a write that commutes with its like, such as a tick of the clock.
 */
export type Mode = "read" | "write" | "add";

/**
 * A field that is empty or false may be left out.
 */
export type Outcome = { 
/**
 * Every turn, flat, each as `n, taken, action 1 ... action n`: the `n` enabled actions with the plain choice
 * first, and the position among them, from 0, of the one that was taken.
 */
turns: Array<number>, 
/**
 * Every offer, flat, each as `turn, address, options, taken`. For faults, `options` is their mask, after the
 * scenario's `faults` and `faultsAt`, and `taken` is 0 or 1 + the fault's index in `FAULT_KINDS`. For a pick
 * among `n` > 1 values, `options` is `-n` and `taken` is the value. A fault that has variants (which stale
 * value, which timer to outlast) is followed by a pick.
 */
offers: Array<number>, 
/**
 * On request, for every turn, flat: `n`, then `n` indices into the table of accesses.
 */
footprints?: Array<number>, 
/**
 * For each probe, what it picked, in order.
 */
picked: Array<Array<Picked>>, 
/**
 * For each `predicate` and `sometimes` among the invariants, in order.
 */
predicates: Array<Answer>, decisions?: Array<Decision>, 
/**
 * `maxRedeliveries` or `alarmsPerObject` stopped something that the platform or the caller would have done.
 */
cutShort?: boolean, 
/**
 * What a probe or a predicate named and this run lacks, as a phrase: `the table "notes" of ROOM/lobby`.
 */
absent?: Array<string>, 
/**
 * Likewise, what they named that this run has and another might lack.
 */
present?: Array<string>, 
/**
 * The first thing in this run that the models cannot vouch for. Invariants are not judged on such a run.
 */
unsupported?: Unsupported, log?: Array<LogEntry>, console?: Array<ConsoleLine>, };

/**
 * One entry, row or event that a probe picked.
 */
export type Picked = { 
/**
 * One for each of the probe's paths.
 */
values: Array<JsonValue>, 
/**
 * Of an entry.
 */
seq?: number, 
/**
 * An entry's invocation, or an event's id.
 */
by?: string, 
/**
 * The entry is of a read that met the fault `stale`.
 */
stale?: boolean, 
/**
 * What the repeated reads gave, each under the `seq` of the entry that it repeats.
 */
rereads?: Array<Picked>, };

/**
 * A forced choice that the run does not meet, or that is not possible there, is ignored.
 */
export type Plan = { 
/**
 * The ids of the events to leave out.
 */
dropped: Array<string>, 
/**
 * `[after, take]`: in the turn that follows the action `after` (null: in the first), take the action `take`.
 */
switches: Array<[number | null, number]>, faults: Array<[number, FaultKind]>, picks: Array<[number, number]>, tail?: Tail, 
/**
 * Where the run would end cut short, go on without faults: redeliver up to the platform's or the caller's own
 * limit, and fire up to 100 more alarms. Until then the run is the same as without this.
 */
overtime: boolean, };

/**
 * Asks each run for some values: those at `paths`, in each of the entries, rows or events that `from` names.
 * The empty path is the whole value, and a path that leads nowhere gives `undefined`.
 */
export type Probe = { from: ProbeSource, paths: Array<string>, };

export type ProbeSource = { "kind": "entries", selector: Selector, 
/**
 * Just before each selected effect takes effect, its invocation's earlier reads that this selects are
 * repeated, on current state and unseen by the Worker.
 */
reread: Reread | null, } | { "kind": "rows", query: Query, failing: Array<Condition> | null, } | { "kind": "events", ids: Array<string>, };

/**
 * Likewise.
 */
export type Query = { target: string, table: string, };

export type RefinesState = { read: Selector, write: Selector, key: StateKey | null, feeds: Array<Feed>, };

/**
 * `describe` is answered by a `Description`, `run` by a `BatchReply` and `decide` by a `Decided`, or any by a `Failure`.
 */
export type Request = { "request": "describe" } | { "request": "run" } & Batch | { "request": "decide", module: number, function: string, args: Array<JsonValue>, };

export type Reread = { selector: Selector, paths: Array<string>, };

/**
 * Rust reads these fields for its messages. It hands the others back in probes, untouched.
 */
export type Selector = { target: string, op?: string, };

export type Settings = { 
/**
 * With an invocation's name, gives that invocation's random stream.
 */
seed: string, 
/**
 * Once a run has this many faults, no more are offered.
 */
maxFaults: number, 
/**
 * Share no library between runs.
 */
fresh: boolean, 
/**
 * Fill in each turn's footprint.
 */
footprints: boolean, 
/**
 * Return the whole log, with sites, and the console.
 */
log: boolean, };

export type StateKey = { read: string, write: string, };

/**
 * Replaces the plain choice from the turn `fromTurn` on, counted from 0. Forced choices still come first.
 */
export type Tail = { fromTurn: number, 
/**
 * Take one of these actions only when no other is enabled.
 */
postponed: Array<number>, 
/**
 * Seeds the one stream that the draws below use.
 */
seed: number, 
/**
 * The chance, at each turn and each pick, of a uniform draw among all the options.
 */
switchRate: number, 
/**
 * The chance, at each offer of faults, of a uniform draw among those that are also in `faultMask`.
 */
faultRate: number, faultMask: number, };

export type Unsupported = { cause: UnsupportedCause, 
/**
 * Names the thing, and the setup line that would script it.
 */
reason: string, 
/**
 * Stack frames, for the host to map to a source line.
 */
site?: string, };

export type UnsupportedCause = "unsupported_api" | "unsupported_bounds" | "not_replayable" | "no_progress" | "vacuous";
