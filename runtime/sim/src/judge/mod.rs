//! Turns a scenario's invariants into probes, and what the probes picked into violations.

mod refines;
mod rules;

use anyhow::{Result, bail, ensure};
use eutaxy_ir::Value;
use eutaxy_report::Violation;

use self::refines::RefinesJudge;
use crate::hash::{mix, stable};
use crate::platform::{Executor, Platform};
use crate::protocol::{Answer, Description, Invariant, Outcome, Picked, Probe, ProbeSource, Query, Rule, Selector};
use crate::run::Judgement;

pub struct Judge {
    clauses: Vec<Clause>,
    probes: Vec<Probe>,
}

/// An invariant, and where an outcome holds what it needs.
struct Clause {
    invariant: Invariant,
    probes: Vec<usize>,
    /// How many predicates come before it.
    predicate: usize,
    refines: Option<RefinesJudge>,
}

/// A violation, before it has its invariant's name.
struct Failure {
    message: String,
    keys: Vec<Value>,
    evidence: Vec<u32>,
}

impl Judge {
    pub fn new(description: &Description, platform: &dyn Platform) -> Result<Self> {
        let mut judge = Self { clauses: Vec::new(), probes: Vec::new() };
        let mut predicate = 0;
        for invariant in &description.invariants {
            let refines = RefinesJudge::new(invariant, description, platform)?;
            let probes = probes(&invariant.rule).into_iter().map(|probe| judge.intern(probe)).collect();
            judge.clauses.push(Clause { invariant: invariant.clone(), probes, predicate, refines });
            predicate += usize::from(matches!(invariant.rule, Rule::Predicate | Rule::Sometimes));
        }
        Ok(judge)
    }

    pub fn probes(&self) -> &[Probe] {
        &self.probes
    }

    /// An error is a mistake in the scenario. `executor` runs the core where the IR cannot.
    pub fn judge(&self, outcome: &mut Outcome, executor: &mut dyn Executor) -> Result<Judgement> {
        let mut judgement = Judgement {
            unsupported: outcome.unsupported.take(),
            absent: std::mem::take(&mut outcome.absent),
            present: std::mem::take(&mut outcome.present),
            ..Judgement::default()
        };
        for refines in self.clauses.iter().filter_map(|clause| clause.refines.as_ref()) {
            if judgement.unsupported.is_none() {
                judgement.unsupported = refines.impurity(&outcome.decisions, executor)?;
            }
        }
        if judgement.unsupported.is_some() {
            return Ok(judgement);
        }
        ensure!(outcome.picked.len() == self.probes.len(), "the executor left a probe unanswered");
        judgement.digest = stable(&(&outcome.picked, &outcome.predicates));
        judgement.outline = mix(outcome
            .picked
            .iter()
            .map(|picked| picked.len() as u64)
            .chain(outcome.predicates.iter().map(|answer| u64::from(*answer == Answer::Holds(true)))));

        for (index, clause) in self.clauses.iter().enumerate() {
            let Invariant { name, rule } = &clause.invariant;
            let picked: Vec<&[Picked]> = clause.probes.iter().map(|&probe| outcome.picked[probe].as_slice()).collect();
            let answer = outcome.predicates.get(clause.predicate);
            let is_exercised = match rule {
                Rule::Sometimes => answer == Some(&Answer::Holds(true)),
                _ => picked.first().is_some_and(|picked| !picked.is_empty()),
            };
            judgement.exercised.extend(is_exercised.then_some(index));

            let failure = match &clause.refines {
                Some(refines) => {
                    refines.note_feeds(&picked, &mut judgement.present, &mut judgement.absent);
                    refines.judge(&picked, &outcome.decisions, executor)?
                }
                None => {
                    for (&probe, picked) in clause.probes.iter().zip(&picked) {
                        check_paths(name, &self.probes[probe], picked, &mut judgement)?;
                    }
                    rules::judge(rule, &picked, answer)
                }
            };
            if let Some(Failure { message, keys, evidence }) = failure {
                let keys = keys.iter().map(serde_json::to_value).collect::<Result<_, _>>()?;
                judgement.failures.push((index, Violation { invariant: name.clone(), message, keys, evidence }));
            }
        }
        Ok(judgement)
    }

    fn intern(&mut self, probe: Probe) -> usize {
        self.probes.iter().position(|known| *known == probe).unwrap_or_else(|| {
            self.probes.push(probe);
            self.probes.len() - 1
        })
    }
}

/// Why a search in which no run exercised `invariant` shows nothing. `None` for those that need no such run.
pub fn vacuity(invariant: &Invariant) -> Option<String> {
    let name = &invariant.name;
    match &invariant.rule {
        Rule::Sometimes => {
            Some(format!("\"{name}\" was true in no run, so the scenario does not reach what it means to test."))
        }
        Rule::AtMostOncePerKey { effect, .. } | Rule::Refines { effect, .. } => {
            Some(format!("\"{name}\" selects {effect}, which matched no effect in any run, so it checked nothing."))
        }
        _ => None,
    }
}

fn probes(rule: &Rule) -> Vec<Probe> {
    let rows = |query: &Query, failing, path: &str| Probe {
        from: ProbeSource::Rows { query: query.clone(), failing },
        paths: vec![path.to_owned()],
    };
    match rule {
        Rule::AtMostOncePerKey { effect, key } | Rule::AtLeastOnce { effect, key, .. } => vec![entries(effect, [key])],
        Rule::AtMost { effect, .. } => vec![entries(effect, [])],
        Rule::AtLeastOncePerMessage { events, effect, key, body_key } => {
            let bodies = Probe { from: ProbeSource::Events { ids: events.clone() }, paths: vec![body_key.clone()] };
            vec![entries(effect, [key]), bodies]
        }
        Rule::EveryRow { query, holds } => vec![rows(query, Some(holds.clone()), "")],
        Rule::Unique { query, path } => vec![rows(query, None, path)],
        Rule::Implies { when, key, state, column } => vec![entries(when, [key]), rows(state, None, column)],
        Rule::References { query, path, in_query, column } => {
            vec![rows(query, None, path), rows(in_query, None, column)]
        }
        Rule::Refines { effect, follows, state, .. } => refines::probes(effect, follows, state.as_deref()),
        Rule::Predicate | Rule::Sometimes => Vec::new(),
    }
}

fn entries<'a>(selector: &Selector, paths: impl IntoIterator<Item = &'a String>) -> Probe {
    let from = ProbeSource::Entries { selector: selector.clone(), reread: None };
    Probe { from, paths: paths.into_iter().cloned().collect() }
}

/// A mistyped path must not pass for a missing value. Entries and events must all have it, and rows in some run.
fn check_paths(invariant: &str, probe: &Probe, picked: &[Picked], judgement: &mut Judgement) -> Result<()> {
    let Some(path) = probe.paths.first().filter(|path| !path.is_empty()) else { return Ok(()) };
    let lacks = |one: &&Picked| one.values[0] == Value::Undefined;
    match (&probe.from, picked.iter().find(lacks)) {
        (ProbeSource::Entries { selector, .. }, Some(entry)) => Err(lacking_path(invariant, selector, path, entry)),
        (ProbeSource::Events { .. }, Some(event)) => {
            bail!("\"{invariant}\" reads `{path}` in the body of the event {}, which has no such path", event.by)
        }
        (ProbeSource::Rows { query, .. }, _) if !picked.is_empty() => {
            let list =
                if picked.iter().all(|row| lacks(&row)) { &mut judgement.absent } else { &mut judgement.present };
            list.push(format!("`{path}` in the rows of {query}"));
            Ok(())
        }
        _ => Ok(()),
    }
}

fn lacking_path(invariant: &str, selector: &Selector, path: &str, entry: &Picked) -> anyhow::Error {
    anyhow::anyhow!(
        "\"{invariant}\" reads `{path}` in each {selector}, but the one made by {} has no such path. Correct the \
         path, or narrow the selector so that it picks only the effects that have it",
        entry.by
    )
}
