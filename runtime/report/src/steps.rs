//! A trace as people think of it: one step for each effect, in the order in which they took effect.

use std::collections::{HashMap, HashSet};

use eutaxy_ir::Value as JsValue;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use crate::{Entry, EntryKind, FaultKind, Violation, plural};

const MAX_KEY_STEPS: usize = 12;

/// A call with its results and faults, or a note such as a delivery.
pub struct Step<'a> {
    pub call: &'a Entry,
    pub results: Vec<&'a Entry>,
    pub faults: Vec<(FaultKind, &'a Entry)>,
}

pub fn steps(entries: &[Entry]) -> Vec<Step<'_>> {
    let mut steps: Vec<Step> = Vec::new();
    let mut by_call = HashMap::new();
    for entry in entries {
        let at = *by_call.entry(entry.call.unwrap_or(entry.seq)).or_insert_with(|| {
            steps.push(Step { call: entry, results: Vec::new(), faults: Vec::new() });
            steps.len() - 1
        });
        match entry.kind {
            EntryKind::Result => steps[at].results.push(entry),
            EntryKind::Fault => {
                steps[at].faults.extend(FaultKind::deserialize(&entry.payload["fault"]).map(|kind| (kind, entry)))
            }
            EntryKind::Call | EntryKind::Snapshot => {}
        }
    }
    steps.sort_by_key(|step| step.moment().seq);
    steps
}

/// The indices of the few steps that tell how the violation came about.
pub fn key_steps(steps: &[Step], violation: &Violation) -> Vec<usize> {
    let effects = || (0..steps.len()).filter(|&at| !steps[at].is_note());
    let next_own =
        |at: usize| effects().find(|&next| next > at && steps[next].call.invocation == steps[at].call.invocation);
    let faulted = || (0..steps.len()).filter(|&at| !steps[at].faults.is_empty());
    let evidence = effects().filter(|&at| steps[at].is_evidence(violation)).collect_vec();
    let preempted = effects().tuple_windows().filter(|&(at, next)| next_own(at).is_some_and(|own| own != next));
    let mut chosen: Vec<usize> = faulted().chain(evidence.iter().copied().take(MAX_KEY_STEPS)).unique().collect();

    // Then, while there is room: where a race opened and what else used that state, and, with no evidence to go on, what else is likely to matter.
    let race = |(at, _)| {
        let rivals = effects().filter(move |&other| other > at && steps[other].shares_state_with(&steps[at]));
        [at].into_iter().chain(rivals.take(3))
    };
    let mut more = preempted.flat_map(race).collect_vec();
    if evidence.is_empty() {
        let words: HashSet<&str> =
            violation.message.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it)).collect();
        more.extend(faulted().filter_map(next_own));
        more.extend(effects().rev().filter(|&at| mentions(&steps[at].call.payload["args"], &words)).take(4));
        more.extend(effects().rev().filter(|&at| next_own(at).is_none()).take(3));
        more.extend(effects().filter(|_| effects().count() <= 8));
    }
    let room = MAX_KEY_STEPS.saturating_sub(chosen.len());
    let more = more.into_iter().unique().filter(|at| !chosen.contains(at)).take(room).collect_vec();
    chosen.extend(more);
    chosen.sort_unstable();
    chosen
}

/// Whether `value` holds one of the `words` that looks like an id.
fn mentions(value: &Value, words: &HashSet<&str>) -> bool {
    match value {
        Value::String(text) => text.contains(|it: char| it.is_ascii_digit()) && words.contains(text.as_str()),
        Value::Array(elements) => elements.iter().any(|element| mentions(element, words)),
        Value::Object(fields) => fields.values().any(|field| mentions(field, words)),
        _ => false,
    }
}

impl<'a> Step<'a> {
    pub fn is_note(&self) -> bool {
        self.call.kind == EntryKind::Snapshot
    }

    pub fn is_evidence(&self, violation: &Violation) -> bool {
        self.results.iter().chain([&self.call]).any(|entry| violation.evidence.contains(&entry.seq))
    }

    fn shares_state_with(&self, other: &Self) -> bool {
        let same = |field| self.call.payload["args"][field] == other.call.payload["args"][field];
        self.call.target == other.call.target && same("key") && same("object")
    }

    /// The entry that places it in time. What runs other code, such as a call of an object, counts from its start.
    pub fn moment(&self) -> &'a Entry {
        let runs_code = ["DO:", "Service:", "Workflow:"].iter().any(|kind| self.call.target.starts_with(kind));
        let landing = self.results.first().copied().or(self.faults.last().map(|(_, entry)| *entry));
        landing.filter(|_| !runs_code).unwrap_or(self.call)
    }

    /// `D1:DB run`.
    pub fn title(&self) -> String {
        format!("{} {}", self.call.target, self.call.op)
    }

    /// What was asked for, on one line.
    pub fn request(&self) -> String {
        let args = &self.call.payload["args"];
        if let Some(statements) = args["statements"].as_array() {
            return statements.iter().map(statement).join("; ");
        }
        if args["sql"].is_string() {
            return statement(args);
        }
        if let Some(list) = args.as_array() {
            return format!("({})", list.iter().map(source_text).join(", "));
        }
        let Some(fields) = args.as_object() else { return String::new() };
        // The title or the invocation says these already.
        let is_own_object = self.call.actor.is_some() && self.call.target.starts_with("Storage:");
        let is_shown = |name: &str| match name {
            "headers" | "method" | "requestId" | "callId" | "path" => false,
            _ => name != "object" || !is_own_object,
        };
        let shown = fields.iter().filter(|(name, value)| is_shown(name) && !is_nothing(value));
        let words = shown.map(|(name, value)| match (name.as_str(), value) {
            ("url" | "messageId" | "object" | "instance", Value::String(text)) => text.clone(),
            ("args", Value::Array(list)) => format!("({})", list.iter().map(source_text).join(", ")),
            ("key" | "body" | "data" | "step", _) => source_text(value),
            _ => format!("{name}: {}", source_text(value)),
        });
        words.collect_vec().join(" ")
    }

    /// What came of it, on one line. Empty where there is nothing to tell.
    pub fn outcome(&self) -> String {
        if let Some(why) = self.call.payload["undone"].as_str() {
            return why.to_owned();
        }
        let Some(entry) = self.results.last() else {
            return match self.call.payload["error"].as_str() {
                Some(error) => format!("threw: {error}"),
                None if self.faults.is_empty() && !self.is_note() => "never finished".to_owned(),
                None => String::new(),
            };
        };
        let result = &entry.payload["result"];
        let Some(fields) = result.as_object().filter(|_| !entry.target.starts_with("Core:")) else {
            return if is_nothing(result) && !entry.target.starts_with("Core:") {
                String::new()
            } else {
                source_text(result)
            };
        };
        let words = fields.iter().filter_map(|(name, value)| match (name.as_str(), value) {
            ("lastRowId" | "headers" | "results", _)
            | ("ok" | "effective" | "stored" | "written", Value::Bool(true)) => None,
            ("ok", _) if fields.contains_key("status") => None,
            ("effective" | "stored" | "written", Value::Bool(false)) => Some("no effect".to_owned()),
            ("changes", _) if entry.payload["args"].get("key").is_some() => None,
            ("implicit", Value::Bool(true)) => Some("by the platform".to_owned()),
            ("changes", Value::Number(count)) => {
                let count = count.as_u64().unwrap_or_default() as usize;
                let is_read =
                    count == 0 && (fields.contains_key("row") || result["rows"].get(0).is_some() || entry.op != "run");
                (!is_read).then(|| format!("{} changed", plural(count, "row")))
            }
            ("row", _) if fields.contains_key("rows") && entry.op != "first" => None,
            ("rows", _) if entry.op == "first" || entry.op == "run" && value.get(0).is_none() => None,
            ("row" | "value", Value::Null) => Some("null".to_owned()),
            _ if is_nothing(value) => None,
            ("status" | "body" | "row" | "rows" | "value", _) => Some(source_text(value)),
            _ => Some(format!("{name}: {}", source_text(value))),
        });
        words.collect_vec().join(" ")
    }

    /// What `fault` did here, as a clause.
    pub fn explain(&self, fault: FaultKind, entry: &Entry) -> String {
        let dies = match &self.call.actor {
            Some(actor) => format!("{actor} was reset"),
            None => format!("{} died", self.call.invocation),
        };
        match fault {
            FaultKind::CrashBefore => format!("{dies} before this could take effect"),
            FaultKind::CrashAfter => format!("this took effect, and then {dies}"),
            FaultKind::Ambiguous => "this took effect, but the Worker was told that it had failed".to_owned(),
            FaultKind::Error => "this failed with a passing error, and took no effect".to_owned(),
            FaultKind::CutOff => "the work left running after the answer was stopped here".to_owned(),
            FaultKind::Duplicate => "it had succeeded, and the platform delivered it again".to_owned(),
            FaultKind::Reorder => "a later message overtook an earlier one".to_owned(),
            FaultKind::Stale => "the read saw an older value".to_owned(),
            FaultKind::Evict => "whatever was held only in memory was lost".to_owned(),
            FaultKind::Delay => {
                let what = entry.payload["slow"].as_str().unwrap_or("effect");
                let took = entry.payload["delayMs"].as_f64().map_or("a long time".to_owned(), duration);
                format!("the {what} took {took}")
            }
        }
    }
}

/// `12 ms`, `1.5 s`, `10.0 min`.
pub fn duration(ms: f64) -> String {
    match ms {
        ..1_000.0 => format!("{ms:.0} ms"),
        ..120_000.0 => format!("{:.1} s", ms / 1_000.0),
        ..7_200_000.0 => format!("{:.1} min", ms / 60_000.0),
        _ => format!("{:.1} h", ms / 3_600_000.0),
    }
}

/// A value in the wire encoding, as JavaScript would write it.
pub fn source_text(value: &Value) -> String {
    JsValue::deserialize(value).map_or_else(|_| value.to_string(), |value| value.to_string())
}

/// On one line of at most `width` letters, with nothing in it that a terminal would act on.
pub fn clip(text: &str, width: usize) -> String {
    let line =
        text.split(|letter: char| letter.is_whitespace() || letter.is_control()).filter(|it| !it.is_empty()).join(" ");
    if line.chars().count() <= width { line } else { line.chars().take(width - 1).chain(['…']).collect() }
}

/// The parameters matter more than the end of a long statement.
fn statement(args: &Value) -> String {
    match args["params"].as_array().filter(|params| !params.is_empty()) {
        Some(_) => format!("{} {}", clip(args["sql"].as_str().unwrap_or_default(), 64), source_text(&args["params"])),
        None => clip(args["sql"].as_str().unwrap_or_default(), 200),
    }
}

fn is_nothing(value: &Value) -> bool {
    value.is_null() || value["$"] == "undefined" || value == ""
}
