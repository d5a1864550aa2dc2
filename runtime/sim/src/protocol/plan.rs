//! What a run is to do, and what it is to bring back.

use eutaxy_report::FaultKind;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{AddressIndex, Condition, Query, Selector};

/// Bit `i` stands for `FAULT_KINDS[i]`.
pub type FaultMask = u16;

/// A forced choice that the run does not meet, or that is not possible there, is ignored.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Plan {
    /// The ids of the events to leave out.
    pub dropped: Vec<String>,
    /// `[after, take]`: in the turn that follows the action `after` (null: in the first), take the action `take`.
    pub switches: Vec<(Option<AddressIndex>, AddressIndex)>,
    pub faults: Vec<(AddressIndex, FaultKind)>,
    pub picks: Vec<(AddressIndex, u32)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tail: Option<Tail>,
    /// Where the run would end cut short, go on without faults: redeliver up to the platform's or the caller's own
    /// limit, and fire up to 100 more alarms. Until then the run is the same as without this.
    pub overtime: bool,
}

/// Replaces the plain choice from the turn `fromTurn` on, counted from 0. Forced choices still come first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Tail {
    pub from_turn: u32,
    /// Take one of these actions only when no other is enabled.
    pub postponed: Vec<AddressIndex>,
    /// Seeds the one stream that the draws below use.
    pub seed: u32,
    /// The chance, at each turn and each pick, of a uniform draw among all the options.
    pub switch_rate: f64,
    /// The chance, at each offer of faults, of a uniform draw among those that are also in `faultMask`.
    pub fault_rate: f64,
    pub fault_mask: FaultMask,
}

/// Asks each run for some values: those at `paths`, in each of the entries, rows or events that `from` names.
/// The empty path is the whole value, and a path that leads nowhere gives `undefined`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Probe {
    pub from: ProbeSource,
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ProbeSource {
    /// The payloads of the selected entries.
    Entries {
        selector: Selector,
        /// Just before each selected effect takes effect, its invocation's earlier reads that this selects are
        /// repeated, on current state and unseen by the Worker.
        reread: Option<Reread>,
    },
    /// The rows at the end of the run. With `failing`, only those that break one of its conditions.
    Rows { query: Query, failing: Option<Vec<Condition>> },
    /// The bodies of those of these events that the run has.
    Events { ids: Vec<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Reread {
    pub selector: Selector,
    pub paths: Vec<String>,
}
