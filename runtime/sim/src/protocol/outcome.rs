//! What a run did.

use eutaxy_ir::Value;
use eutaxy_report::{Entry, UnsupportedCause};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::AddressIndex;

/// A field that is empty or false may be left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Outcome {
    /// Every turn, flat, each as `n, taken, action 1 ... action n`: the `n` enabled actions with the plain choice
    /// first, and the position among them, from 0, of the one that was taken.
    pub turns: Vec<AddressIndex>,
    /// Every offer, flat, each as `turn, address, options, taken`. For faults, `options` is their mask, after the
    /// scenario's `faults` and `faultsAt`, and `taken` is 0 or 1 + the fault's index in `FAULT_KINDS`. For a pick
    /// among `n` > 1 values, `options` is `-n` and `taken` is the value. A fault that has variants (which stale
    /// value, which timer to outlast) is followed by a pick.
    pub offers: Vec<i32>,
    /// On request, for every turn, flat: `n`, then `n` indices into the table of accesses.
    #[ts(as = "Option<_>")]
    pub footprints: Vec<u32>,
    /// For each probe, what it picked, in order.
    pub picked: Vec<Vec<Picked>>,
    /// For each `predicate` and `sometimes` among the invariants, in order.
    pub predicates: Vec<Answer>,
    #[ts(as = "Option<_>")]
    pub decisions: Vec<Decision>,
    /// `maxRedeliveries` or `alarmsPerObject` stopped something that the platform or the caller would have done.
    #[ts(as = "Option<_>")]
    pub cut_short: bool,
    /// What a probe or a predicate named and this run lacks, as a phrase: `the table "notes" of ROOM/lobby`.
    #[ts(as = "Option<_>")]
    pub absent: Vec<String>,
    /// Likewise, what they named that this run has and another might lack.
    #[ts(as = "Option<_>")]
    pub present: Vec<String>,
    /// The first thing in this run that the models cannot vouch for. Invariants are not judged on such a run.
    pub unsupported: Option<Unsupported>,
    #[ts(as = "Option<_>")]
    pub log: Vec<LogEntry>,
    #[ts(as = "Option<_>")]
    pub console: Vec<ConsoleLine>,
}

/// One entry, row or event that a probe picked.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Picked {
    /// One for each of the probe's paths.
    #[ts(type = "Array<JsonValue>")]
    pub values: Vec<Value>,
    /// Of an entry.
    #[ts(as = "Option<_>", optional)]
    pub seq: u32,
    /// An entry's invocation, or an event's id.
    #[ts(as = "Option<_>", optional)]
    pub by: String,
    /// The entry is of a read that met the fault `stale`.
    #[ts(as = "Option<_>", optional)]
    pub stale: bool,
    /// What the repeated reads gave, each under the `seq` of the entry that it repeats.
    #[ts(as = "Option<_>", optional)]
    pub rereads: Vec<Picked>,
}

/// What a predicate returned. A string is its message, or what it threw.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize, TS)]
#[serde(untagged)]
pub enum Answer {
    Holds(bool),
    Message(String),
}

/// A call of a function of one of the scenario's `specs` modules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Decision {
    /// Of its `Core:` result entry.
    pub seq: u32,
    pub invocation: String,
    /// An index into the scenario's `specs`.
    pub module: u32,
    pub function: String,
    /// As they were before the call.
    #[ts(type = "Array<JsonValue>")]
    pub args: Vec<Value>,
    /// `undefined` after a throw.
    #[ts(type = "JsonValue")]
    pub result: Value,
    #[serde(default)]
    pub threw: Option<String>,
}

/// One use of shared state. Two conflict when their resources are the same, their keys are the same or one has
/// none, and they are neither both `read` nor both `add`. The resource `*` marks a turn that came only because
/// nothing else could move, which no turn is moved across.
///
/// Rust itself orders the turns of one invocation, and a turn before those that it enables or disables. All else
/// that one turn could see of another belongs here: stores, an object, module state, the clock, the slots, and the
/// order of the entries that a predicate or `refines` selects.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Access {
    pub resource: String,
    #[serde(default)]
    pub key: Option<String>,
    pub mode: Mode,
}

/// `add` is a write that commutes with its like, such as a tick of the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Read,
    Write,
    Add,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Unsupported {
    pub cause: UnsupportedCause,
    /// Names the thing, and the setup line that would script it.
    pub reason: String,
    /// Stack frames, for the host to map to a source line.
    #[serde(default)]
    pub site: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct LogEntry {
    #[serde(flatten)]
    pub entry: Entry,
    /// Stack frames, for the host to map to a source line. Only a call needs them.
    #[serde(default)]
    pub site: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ConsoleLine {
    pub invocation: String,
    pub level: String,
    pub text: String,
}
