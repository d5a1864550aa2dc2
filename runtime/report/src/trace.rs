//! The effect log of one run, as the report and the executor both hold it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

/// Something that production can do to a Worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    CrashBefore,
    CrashAfter,
    Ambiguous,
    Error,
    CutOff,
    Duplicate,
    Reorder,
    Stale,
    Evict,
    Delay,
}

impl FaultKind {
    /// In the order of declaration, which is also the order of the bits in a mask of faults.
    pub const ALL: [Self; 10] = [
        Self::CrashBefore,
        Self::CrashAfter,
        Self::Ambiguous,
        Self::Error,
        Self::CutOff,
        Self::Duplicate,
        Self::Reorder,
        Self::Stale,
        Self::Evict,
        Self::Delay,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::CrashBefore => "crash_before",
            Self::CrashAfter => "crash_after",
            Self::Ambiguous => "ambiguous",
            Self::Error => "error",
            Self::CutOff => "cut_off",
            Self::Duplicate => "duplicate",
            Self::Reorder => "reorder",
            Self::Stale => "stale",
            Self::Evict => "evict",
            Self::Delay => "delay",
        }
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    Call,
    Result,
    Fault,
    Snapshot,
}

/// One line of the effect log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Entry {
    pub seq: u32,
    /// `<event>#<attempt>`.
    pub invocation: String,
    pub kind: EntryKind,
    pub target: String,
    pub op: String,
    /// Virtual time since the run began.
    pub at_ms: f64,
    /// `{ args }` for a call, `{ args, result }` for a result, `{ fault }` for a fault.
    pub payload: Value,
    /// For a result or a fault, the `seq` of its call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<u32>,
    /// The Durable Object or Workflow instance whose code did this, such as `ROOM/lobby`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    /// The line of the Worker that did this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub source: Option<Source>,
}

/// A place in the Worker's own code. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// Relative to the scenario's folder.
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The line itself, without its indentation.
    pub text: String,
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}
