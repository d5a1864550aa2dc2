//! The verdict on a property.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Place;

/// What every proof takes for granted.
pub const PROOF_ASSUMPTIONS: [&str; 2] = [
    "inputs have their declared types, with no holes in arrays, no shared objects and no extra keys",
    "no limit on the stack, or on the size of a string, array or bigint, is reached",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SpecVerdict {
    #[serde(flatten)]
    pub kind: SpecKind,
    pub module: String,
    pub function: String,
    pub property: String,
    pub seed: String,
    #[serde(flatten)]
    pub counts: InputCounts,
    pub assumptions: Vec<String>,
    pub engines: Vec<EngineResult>,
    /// What else a reader should know, such as why testing stopped early.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The property in its spec file.
    pub location: Place,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum SpecKind {
    /// Held on each input that the simulation passed to the function.
    Checked,
    /// Held on those, and on generated inputs.
    Tested,
    /// Holds for every input, under the assumptions.
    Proven { engine: EngineVersion },
    /// Fails on an input that was run on the real code.
    Refuted { rung: Rung, counterexample: FailingInput },
    /// One engine proves what another, or a test, refutes.
    Conflict { proven: EngineVersion, refuted: Refutation },
    /// No rung decided.
    Unknown { cause: UnknownCause, reason: String },
}

/// The inputs that were run on the real code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct InputCounts {
    /// Those on which the property held.
    pub inputs: usize,
    /// How many of `inputs` differ from each other.
    pub distinct: usize,
    /// How many of `inputs` came from the simulation.
    pub checked: usize,
    /// Those that `when` or `sample` turned away.
    pub discarded: usize,
}

/// Where a failing input came from: the simulation, the generator, or a prover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Rung {
    Checked,
    Tested,
    Proven,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FailingInput {
    pub binders: Vec<Binder>,
    /// What `when` or `ensures` threw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What the function returns on this input, as JavaScript source text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub returns: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Binder {
    pub name: String,
    /// JavaScript source text, so that `NaN`, `-0` and `1n` survive.
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Refutation {
    /// An engine, `TESTED` or `CHECKED`.
    pub name: String,
    pub counterexample: FailingInput,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EngineVersion {
    pub name: String,
    /// Empty if the engine is not installed.
    pub version: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EngineResult {
    #[serde(flatten)]
    pub engine: EngineVersion,
    #[serde(flatten)]
    pub outcome: EngineOutcome,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum EngineOutcome {
    Proven {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        model: Option<NumberModel>,
        /// The proof is the user's.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        supplied: bool,
    },
    Refuted,
    Unknown {
        cause: UnknownCause,
        reason: String,
    },
}

/// What a Lean proof says of JavaScript's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NumberModel {
    /// The inputs are safe integers, and JavaScript computes the same values.
    Exact,
    /// It holds of mathematical integers, and may fail on doubles.
    Integer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UnknownCause {
    GaveUp,
    Unsupported,
    Unavailable,
}

/// A theorem that Lean could not prove by itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Goal {
    pub module: String,
    pub property: String,
    /// The goal file that holds it.
    pub file: String,
    pub statement: String,
}

impl SpecKind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Checked => "CHECKED",
            Self::Tested => "TESTED",
            Self::Proven { .. } => "PROVEN",
            Self::Refuted { .. } => "REFUTED",
            Self::Conflict { .. } => "CONFLICT",
            Self::Unknown { .. } => "UNKNOWN",
        }
    }

    pub fn failing_input(&self) -> Option<&FailingInput> {
        match self {
            Self::Refuted { counterexample, .. }
            | Self::Conflict { refuted: Refutation { counterexample, .. }, .. } => Some(counterexample),
            _ => None,
        }
    }
}

impl fmt::Display for EngineVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{} {}", self.name, self.version).trim_end())
    }
}

impl fmt::Display for UnknownCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::GaveUp => "gave_up",
            Self::Unsupported => "unsupported",
            Self::Unavailable => "unavailable",
        })
    }
}
