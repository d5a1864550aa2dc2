//! The verdict on a scenario.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::{Entry, FaultKind, Source};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScenarioVerdict {
    #[serde(flatten)]
    pub finding: Finding,
    pub scenario: String,
    pub seed: String,
    pub bounds: Bounds,
    pub assumptions: Vec<String>,
    pub reached: Reached,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Finding {
    /// An invariant fails on a shrunk schedule that was replayed to the same log.
    Violated(Box<Counterexample>),
    /// No violation within the bounds. This is no proof.
    Bounded { coverage: Coverage },
    /// The search cannot vouch for this scenario.
    Unsupported {
        cause: UnsupportedCause,
        reason: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        source: Option<Source>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        schedule: Option<Schedule>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Counterexample {
    pub violation: Violation,
    /// The events that the violation needs.
    pub kept_events: Vec<String>,
    pub schedule: Schedule,
    pub trace: Trace,
    pub shrunk: Shrunk,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Violation {
    pub invariant: String,
    pub message: String,
    /// The values for which it fails. For `refines`, the first names the check.
    pub keys: Vec<Value>,
    /// The `seq` of each entry that shows it.
    pub evidence: Vec<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trace {
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Shrunk {
    pub faults_removed: usize,
    pub events_removed: usize,
    pub runs: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum UnsupportedCause {
    UnsupportedApi,
    UnsupportedBounds,
    NotReplayable,
    NoProgress,
    Vacuous,
}

/// Where a run departs from the plain one, which has no faults and takes everything in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Schedule {
    pub seed: String,
    pub faults: Vec<ScheduledFault>,
    pub turns: Vec<ScheduledTurn>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ScheduledFault {
    pub fault: FaultKind,
    #[serde(flatten)]
    pub at: Address,
}

/// A free choice.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum ScheduledTurn {
    /// `take` goes next after `after`, or first of all.
    Switch {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        after: Option<Address>,
        take: Address,
    },
    /// Which of several values the platform picks, such as the size of a batch.
    Pick { at: Address, pick: u32 },
}

/// Names a point of a run in a way that survives the removal of an event and edits elsewhere in the Worker.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, TS)]
pub struct Address {
    /// `<event>#<attempt>`.
    pub invocation: String,
    pub target: String,
    pub op: String,
    /// What tells one use of `op` from another: a statement's SQL, a URL's path, a key, a step's name. May be empty.
    #[serde(default)]
    pub detail: String,
    /// How many effects of this invocation had the same target, op and detail before.
    pub ordinal: u32,
    /// Empty where an effect takes effect or meets a fault. Otherwise `answer`, `start`, `timer` or a pick's name.
    #[serde(default)]
    pub phase: String,
}

/// A scenario's bounds, with the defaults filled in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Bounds {
    pub max_faults_per_run: u32,
    pub max_redeliveries: u32,
    pub max_concurrent_invocations: u32,
    pub max_delay_ms: f64,
    /// Absent where the scenario sets none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget_ms: Option<u64>,
    pub faults: Vec<FaultKind>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub faults_at: Option<Vec<Value>>,
    /// From `--max-runs`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub max_runs: Option<u64>,
    /// From `--shard`, as `i/n`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub shard: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reached {
    /// Executions of the Worker in the search. Those that shrink or confirm a result are not among them.
    pub runs: u64,
    /// Distinct points at which a fault could land.
    pub effect_points: u64,
    /// Over all runs.
    pub faults_injected: u64,
    pub elapsed_ms: u64,
    /// Present under `--exhaustive`, and when the default search left no schedule to run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exhaustive: Option<Exhaustive>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Exhaustive {
    /// Whether every schedule within the bounds ran, up to equivalence.
    pub complete: bool,
    pub schedules: u64,
}

/// What a search that found nothing did try.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// Distinct schedules.
    pub schedules: u64,
    /// At index `n`, how many of them had `n` faults.
    pub schedules_by_faults: Vec<u64>,
    /// Whether each fault that the plain run could meet was tried on its own.
    pub every_single_fault: bool,
    pub sites: Vec<SiteCoverage>,
}

/// One kind of effect in the Worker, and the faults that it met.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SiteCoverage {
    pub target: String,
    pub op: String,
    /// SQL, a path or a key, with `*` for each part that holds a digit.
    pub detail: String,
    pub met: Vec<FaultKind>,
    /// Possible there, and never tried.
    pub missed: Vec<FaultKind>,
}
