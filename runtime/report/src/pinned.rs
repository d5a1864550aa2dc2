//! A schedule as a regression test stores it. Every later release must go on reading this form.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Counterexample, SCHEMA_VERSION, Schedule};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pinned {
    pub schema_version: u32,
    /// The one that failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub invariant: Option<String>,
    /// `None`: all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept_events: Option<Vec<String>>,
    /// The `--wrangler` of the search, relative to the scenario's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrangler: Option<String>,
    pub schedule: Schedule,
}

impl Pinned {
    pub fn of(found: &Counterexample, wrangler: Option<String>) -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            invariant: Some(found.violation.invariant.clone()),
            kept_events: Some(found.kept_events.clone()),
            wrangler,
            schedule: found.schedule.clone(),
        }
    }

    /// Reads a pinned schedule, or a JSON report that holds one. Of several reports, it takes that of `scenario_file`.
    pub fn parse(text: &str, scenario_file: impl Fn(&str) -> bool) -> Result<Self, String> {
        let document: Value = serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"))?;
        match document["schemaVersion"].as_u64() {
            Some(version) if version > SCHEMA_VERSION.into() => {
                return Err("a later release of Eutaxy wrote it".to_owned());
            }
            Some(_) => {}
            None => return Err("it is not a report of `eutaxy check --json`".to_owned()),
        }
        let report = match document["reports"].as_array() {
            Some(reports) => {
                let own = reports.iter().find(|report| report["file"].as_str().is_some_and(&scenario_file));
                own.ok_or("none of its reports is of this scenario")?
            }
            None => &document,
        };
        let holder = report.get("verdict").unwrap_or(report);
        if holder.get("schedule").is_none() {
            return Err("it holds no schedule, since the check found no failing run".to_owned());
        }
        let pinned = serde_json::json!({
            "schemaVersion": SCHEMA_VERSION,
            "invariant": holder.get("violation").unwrap_or(holder)["invariant"],
            "keptEvents": holder["keptEvents"],
            "wrangler": report["wrangler"],
            "schedule": holder["schedule"],
        });
        serde_json::from_value(pinned).map_err(|error| format!("its schedule is malformed: {error}"))
    }
}
