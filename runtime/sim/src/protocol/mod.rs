//! What Rust and the executor say to each other, one JSON object each way. The TypeScript types are generated
//! from these.
//!
//! A run is a sequence of *turns*. At each, some *actions* are enabled (an event starts, an effect takes effect,
//! an answer arrives, a timer fires), one is taken, and the Worker runs until it is quiet. Within a turn the models
//! make *offers*: a fault that could land here, or a free pick among values. Every fault is an offer and no turn
//! is a fault. Actions and offers have stable addresses, each met at most once in a run.
//!
//! The executor decides nothing. It takes the *plain* choice (the first enabled action, no fault, pick 0) wherever
//! the plan is silent, so a plan is short, and one plan always gives one run.
//!
//! Addresses and accesses are interned. Each process has one append-only table of each, empty at start, which both
//! sides mirror: a request appends its `addresses` before its plans run, and a reply lists what the runs appended.
//! The user's values are in the wire encoding.

mod outcome;
mod plan;
mod scenario;
#[cfg(test)]
mod typescript;

use eutaxy_ir::Value;
use eutaxy_report::Address;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::outcome::*;
pub use self::plan::*;
pub use self::scenario::*;

/// An index into the process's table of addresses.
pub type AddressIndex = u32;

/// `describe` is answered by a `Description`, `run` by a `BatchReply` and `decide` by a `Decided`, or any by a `Failure`.
#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(tag = "request", rename_all = "snake_case")]
pub enum Request {
    Describe,
    Run(Batch),
    /// Calls an exported function of a fresh copy of one of the scenario's `specs` modules, outside any run.
    Decide {
        module: u32,
        function: String,
        #[ts(type = "Array<JsonValue>")]
        args: Vec<Value>,
    },
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Decided {
    /// `undefined` after a throw.
    #[ts(type = "JsonValue")]
    pub result: Value,
    #[serde(default)]
    pub threw: Option<String>,
}

/// A mistake in the scenario or the Worker that no search can get past, in words for the user.
#[derive(Debug, Serialize, Deserialize, TS)]
pub struct Failure {
    pub error: String,
}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct Batch {
    pub addresses: Vec<Address>,
    pub settings: Settings,
    /// The same in every batch of one search.
    pub probes: Vec<Probe>,
    pub plans: Vec<Plan>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    /// With an invocation's name, gives that invocation's random stream.
    pub seed: String,
    /// Once a run has this many faults, no more are offered.
    pub max_faults: u32,
    /// Share no library between runs.
    pub fresh: bool,
    /// Fill in each turn's footprint.
    pub footprints: bool,
    /// Return the whole log, with sites, and the console.
    pub log: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, TS)]
pub struct BatchReply {
    pub addresses: Vec<Address>,
    pub accesses: Vec<Access>,
    /// One for each plan, in order.
    pub outcomes: Vec<Outcome>,
    /// What the models that this batch used take for granted.
    pub assumptions: Vec<String>,
}
