//! The object that `--json` prints.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Goal, ScenarioVerdict, SpecVerdict};

/// Raised only when a reader of the old form would misread the new.
pub const SCHEMA_VERSION: u32 = 1;

/// Opens every JSON document that Eutaxy writes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub schema_version: u32,
    pub generator: String,
}

impl Default for Header {
    fn default() -> Self {
        Self { schema_version: SCHEMA_VERSION, generator: "eutaxy".to_owned() }
    }
}

/// What one run of `check`, `replay` or `report` found.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    #[serde(flatten)]
    pub header: Header,
    /// The scenario's file, as it was given or found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The `--wrangler` that was given, relative to the scenario's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrangler: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<ScenarioVerdict>,
    #[serde(default)]
    pub specs: Vec<SpecVerdict>,
    /// The path of the test that was written for a violation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub regression_test: Option<String>,
    /// What Lean left open. Present only when goals were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub goals: Option<Vec<Goal>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
}

/// What `--json` prints, whatever the command line was.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Document {
    /// For a directory, or more than one scenario.
    Several {
        #[serde(flatten)]
        header: Header,
        reports: Vec<Document>,
    },
    Failure {
        #[serde(flatten)]
        header: Header,
        /// Among several reports, the scenario that could not be checked.
        #[serde(skip_serializing_if = "Option::is_none")]
        file: Option<String>,
        error: Problem,
    },
    One(Box<Report>),
}

#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub message: String,
}

impl Report {
    /// Whether any property is REFUTED or in CONFLICT.
    pub fn has_failed_spec(&self) -> bool {
        self.specs.iter().any(|spec| spec.kind.failing_input().is_some())
    }
}
