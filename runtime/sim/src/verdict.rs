//! Turns what a search or a replay found into a verdict. Nothing is reported that did not happen again.

use std::collections::BTreeSet;

use anyhow::Result;
use eutaxy_report::{
    Counterexample, Entry, EntryKind, Exhaustive, Finding, Reached, ScenarioVerdict, Schedule, Shrunk, Source, Trace,
    UnsupportedCause, Violation,
};
use serde_json::Value;

use crate::choice::{Choice, count_faults, to_schedule};
use crate::link::Conditions;
use crate::protocol::{ConsoleLine, LogEntry, Rule, Unsupported};
use crate::run::{Run, never_yielded};
use crate::secrets::Secrets;
use crate::session::Session;
use crate::shrink::Failing;
use crate::tally::{CoreInputs, Tally};

const MAX_SOURCE_TEXT: usize = 200;

/// All that came of one scenario.
#[derive(Debug)]
pub struct Checked {
    pub verdict: ScenarioVerdict,
    /// The log of the run that was reported, or else of the replayed or the plain one.
    pub trace: Trace,
    /// What the Worker printed in that run.
    pub console: Vec<ConsoleLine>,
    pub inputs: CoreInputs,
    /// For whatever else goes into the report.
    pub secrets: Secrets,
}

/// A finding, with the run that shows it.
pub struct Conclusion {
    pub finding: Finding,
    pub run: Run,
    pub exhaustive: Option<Exhaustive>,
}

impl Session<'_, '_> {
    /// With the whole log, and nothing shared.
    pub fn logged(&self, dropped: &[String], max_faults: usize) -> Conditions {
        let mut conditions = self.conditions(dropped, max_faults);
        (conditions.settings.fresh, conditions.settings.log) = (true, true);
        conditions
    }

    /// `None`: it does not fail, to the same log, twice more.
    pub fn confirm(&mut self, failing: &Failing, shrunk: Shrunk) -> Result<Option<Conclusion>> {
        let conditions = self.logged(&failing.dropped, failing.faults());
        let run = self.run(&conditions, failing.choices.clone())?;
        let again = self.run(&conditions, failing.choices.clone())?;
        let Some(violation) = run.failure(failing.invariant).filter(|_| same_log(&run, &again)) else {
            return Ok(None);
        };

        let mut violation = violation.clone();
        if violation.evidence.is_empty() {
            violation.evidence =
                row_evidence(&self.description.invariants[failing.invariant].rule, &violation, &run.log);
        }
        self.secrets.hide_in_place(&mut violation.message);
        violation.keys.iter_mut().for_each(|key| self.secrets.hide_in_json(key));
        let kept_events = self.description.events.iter().filter(|id| !failing.dropped.contains(id)).cloned().collect();
        let (schedule, trace) = (self.schedule(&run.choices()), self.trace(&run));
        let finding = Finding::Violated(Box::new(Counterexample { violation, kept_events, schedule, trace, shrunk }));
        Ok(Some(Conclusion { finding, run, exhaustive: None }))
    }

    /// For a run that was unsupported. Runs it again, for the source line.
    pub fn unsupported_run(&mut self, dropped: &[String], choices: &[Choice]) -> Result<Conclusion> {
        let run = self.run(&self.logged(dropped, count_faults(choices)), choices.to_vec())?;
        let Some(seen) = run.judgement.unsupported.clone() else { return Ok(self.not_replayable(choices)) };
        Ok(Conclusion { run, ..self.unsupported(seen, Some(choices)) })
    }

    pub fn stuck(&self, choices: &[Choice]) -> Conclusion {
        self.unsupported(never_yielded(), Some(choices))
    }

    pub fn not_replayable(&self, choices: &[Choice]) -> Conclusion {
        let reason = "The same schedule gave two different runs, so the Worker or the scenario depends on something \
                      that the simulation does not control, such as a variable of the scenario file that outlives a run.";
        self.unsupported(
            Unsupported { cause: UnsupportedCause::NotReplayable, reason: reason.to_owned(), site: None },
            Some(choices),
        )
    }

    pub fn unsupported(
        &self,
        Unsupported { cause, reason, site }: Unsupported,
        choices: Option<&[Choice]>,
    ) -> Conclusion {
        let source = site.and_then(|site| self.source(&site));
        let place = source.as_ref().map(|source| format!(" (at {source})")).unwrap_or_default();
        let (reason, schedule) = (self.secrets.hide(&reason) + &place, choices.map(|choices| self.schedule(choices)));
        Conclusion {
            finding: Finding::Unsupported { cause, reason, source, schedule },
            run: Run::default(),
            exhaustive: None,
        }
    }

    /// `name` is for a scenario that gives itself none.
    pub fn conclude(
        &self,
        name: &str,
        Conclusion { finding, mut run, exhaustive }: Conclusion,
        tally: Tally,
    ) -> Checked {
        let (description, options) = (self.description, self.options);
        let mut bounds = description.bounds.clone();
        bounds.faults_at.iter_mut().flatten().for_each(|site| self.secrets.hide_in_json(site));
        bounds.budget_ms = options.budget_ms.or(bounds.budget_ms);
        (bounds.max_runs, bounds.shard) = (options.max_runs, options.shard.map(|shard| shard.to_string()));

        // A search that stopped early has had some runs of a batch and not others, so only the reported run counts.
        let mut assumptions = BTreeSet::from_iter(run.assumptions.drain(..));
        if let Finding::Bounded { .. } = finding {
            assumptions.extend(tally.assumptions.iter().cloned());
            if self.is_sharing {
                assumptions.insert(format!(
                    "Runs shared one copy of {}, which is taken to keep no state between them. A sample was repeated \
                     with fresh copies, and agreed.",
                    by_scope(&description.shared_libraries).join(", ")
                ));
            }
        }
        let reached = Reached {
            runs: tally.runs,
            effect_points: tally.effect_points(),
            faults_injected: tally.faults,
            elapsed_ms: self.started.elapsed().as_millis() as u64,
            exhaustive,
        };
        let scenario = description.name.clone().unwrap_or_else(|| name.to_owned());
        let assumptions = assumptions.iter().map(|text| self.secrets.hide(text)).collect();
        let verdict = ScenarioVerdict { finding, scenario, seed: options.seed.clone(), bounds, assumptions, reached };
        run.console.iter_mut().for_each(|line| self.secrets.hide_in_place(&mut line.text));
        Checked {
            verdict,
            trace: self.trace(&run),
            console: run.console,
            inputs: tally.inputs,
            secrets: self.secrets.clone(),
        }
    }

    fn schedule(&self, choices: &[Choice]) -> Schedule {
        let mut schedule = to_schedule(choices, &self.options.seed, self.book);
        self.secrets.hide_in_schedule(&mut schedule);
        schedule
    }

    fn trace(&self, run: &Run) -> Trace {
        let entries = run.log.iter().map(|LogEntry { entry, site }| {
            let mut entry = Entry { source: site.as_ref().and_then(|site| self.source(site)), ..entry.clone() };
            self.secrets.hide_in_json(&mut entry.payload);
            [&mut entry.invocation, &mut entry.target]
                .into_iter()
                .chain(&mut entry.actor)
                .for_each(|text| self.secrets.hide_in_place(text));
            entry
        });
        Trace { entries: entries.collect() }
    }

    fn source(&self, site: &str) -> Option<Source> {
        let source = self.platform.locate(site)?;
        Some(Source { text: self.secrets.hide(&source.text).chars().take(MAX_SOURCE_TEXT).collect(), ..source })
    }
}

pub fn same_log(a: &Run, b: &Run) -> bool {
    a.log.iter().map(|it| &it.entry).eq(b.log.iter().map(|it| &it.entry)) && a.fingerprint() == b.fingerprint()
}

/// An invariant over rows selects no entry. Those that mention its keys and are not plain reads show how they came about.
fn row_evidence(rule: &Rule, violation: &Violation, log: &[LogEntry]) -> Vec<u32> {
    let (Rule::Unique { query, .. } | Rule::References { query, .. } | Rule::EveryRow { query, .. }) = rule else {
        return Vec::new();
    };
    // A whole row is known by its first column.
    let keys: Vec<&Value> =
        violation.keys.iter().map(|key| key.as_object().and_then(|row| row.values().next()).unwrap_or(key)).collect();
    let is_write = |entry: &Entry| match entry.payload["result"]["changes"].as_f64() {
        Some(changes) => changes > 0.0,
        None => !matches!(
            entry.op.as_str(),
            "get" | "head" | "list" | "first" | "all" | "raw" | "GetItem" | "Query" | "Scan"
        ),
    };
    let results = log.iter().map(|it| &it.entry).filter(|it| it.kind == EntryKind::Result && it.target == query.target);
    results.filter(|entry| is_write(entry) && mentions(&entry.payload["args"], &keys)).map(|entry| entry.seq).collect()
}

fn mentions(value: &Value, keys: &[&Value]) -> bool {
    match value {
        Value::Array(elements) => elements.iter().any(|element| mentions(element, keys)),
        Value::Object(fields) => fields.values().any(|field| mentions(field, keys)),
        _ => keys.contains(&value),
    }
}

/// Several packages of one scope as `@scope/*`, since an SDK has dozens. They come sorted.
fn by_scope(packages: &[String]) -> Vec<String> {
    let scope = |package: &String| package.split_once('/').map(|(scope, _)| scope.to_owned());
    let name = |group: &[String]| match group {
        [only] => only.clone(),
        _ => format!("{}/*", scope(&group[0]).unwrap_or_default()),
    };
    packages.chunk_by(|a, b| scope(a).is_some() && scope(a) == scope(b)).map(name).collect()
}
