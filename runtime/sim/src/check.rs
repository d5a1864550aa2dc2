//! `eutaxy check`: search, then shrink what was found or vouch for what was not.

use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use eutaxy_report::{Exhaustive, Finding, Shrunk, UnsupportedCause};

use crate::choice::{Choice, count_faults};
use crate::guard::Sample;
use crate::judge::vacuity;
use crate::options::{Method, Observer, Options, Stage};
use crate::platform::Platform;
use crate::protocol::Unsupported;
use crate::run::Run;
use crate::search::{Dpor, Guided, Shard, Strategy, Uniform};
use crate::session::{End, Limits, Session, with_session};
use crate::shrink::{Failing, shrink};
use crate::tally::Tally;
use crate::verdict::{Checked, Conclusion};

const DEFAULT_BUDGET_MS: u64 = 2_000;
/// A violation would outrank them, but once this many runs are unsupported, few are left that could show one.
const MAX_UNSUPPORTED_RUNS: u64 = 500;

/// Searches a scenario for a schedule that breaks an invariant. `name` is for one that gives itself none.
pub fn check(platform: &dyn Platform, name: &str, options: &Options, observer: &dyn Observer) -> Result<Checked> {
    with_session(platform, options, observer, |session| {
        ensure!(
            !session.description.invariants.is_empty(),
            "the scenario {name} has no invariant yet: fill in `invariants` (a draft has examples to uncomment)"
        );
        session.is_sharing &= options.method != Method::Exhaustive;
        loop {
            let mut notes = Notes::default();
            let conclusion = search(session, &mut notes)?;
            // State that leaks through a shared library looks just like a run that cannot be repeated.
            if session.is_sharing
                && matches!(conclusion.finding, Finding::Unsupported { cause: UnsupportedCause::NotReplayable, .. })
            {
                session.is_sharing = false;
                continue;
            }
            return Ok(session.conclude(name, conclusion, notes.tally));
        }
    })
}

/// What is kept of the runs as they pass.
#[derive(Default)]
struct Notes {
    tally: Tally,
    sample: Sample,
    /// The choices of the simplest run that was unsupported.
    unsupported: Option<Vec<Choice>>,
    unsupported_runs: u64,
    /// A violation in a run that lacked these things. If no run has them, a name is mistyped and that is the cause.
    suspect: Option<(Failing, Vec<String>)>,
}

fn search(session: &mut Session, notes: &mut Notes) -> Result<Conclusion> {
    let (description, options) = (session.description, session.options);
    let (max_faults, shard) = (description.bounds.max_faults_per_run as usize, options.shard.unwrap_or(Shard::WHOLE));
    let mut conditions = session.conditions(&[], max_faults);
    let mut strategy: Box<dyn Strategy> = match options.method {
        Method::Guided => Box::new(Guided::new(session.random_seed(), max_faults, shard)),
        Method::Uniform => Box::new(Uniform::new(session.random_seed(), max_faults)),
        Method::Exhaustive => {
            conditions.settings.footprints = true;
            Box::new(Dpor::new(shard))
        }
    };
    let budget_ms = options.budget_ms.or(description.bounds.budget_ms);
    let time = Some(Duration::from_millis(budget_ms.unwrap_or(DEFAULT_BUDGET_MS)));
    let outlasts_single_faults = budget_ms.is_none() && options.method != Method::Uniform;
    let limits = Limits { runs: options.max_runs, time, outlasts_single_faults };

    session.begin(Stage::Searching);
    let end = session.explore(strategy.as_mut(), &conditions, limits, |mut run, lesson| {
        notes.tally.add(&mut run, lesson);
        notes.sample.consider(&run);
        notes.visit(run)
    })?;

    let complete = matches!(end, End::NothingLeft) && strategy.is_complete() && notes.unsupported.is_none();
    let schedules = notes.tally.schedules;
    let exhaustive = (complete || options.method == Method::Exhaustive).then_some(Exhaustive { complete, schedules });
    let conclusion = match end {
        End::Found(Some(failing)) => violated(session, failing)?,
        End::Diverged(route) => session.not_replayable(&route.choices),
        End::Stuck(route) => {
            notes.tally.runs += 1;
            session.stuck(&route.choices)
        }
        End::Found(None) | End::NothingLeft | End::OutOfBudget => {
            unbroken(session, notes, strategy.has_tried_single_faults())?
        }
    };
    Ok(Conclusion { exhaustive, ..conclusion })
}

impl Notes {
    fn visit(&mut self, run: Run) -> ControlFlow<Option<Failing>> {
        if run.judgement.unsupported.is_some() {
            let (choices, size) = (run.choices(), |choices: &[Choice]| (count_faults(choices), choices.len()));
            if self.unsupported.as_ref().is_none_or(|known| size(&choices) < size(known)) {
                self.unsupported = Some(choices);
            }
            self.unsupported_runs += 1;
            if self.unsupported_runs > MAX_UNSUPPORTED_RUNS.max(self.tally.runs / 2) {
                return ControlFlow::Break(None);
            }
        }
        let is_explained = |absent: &[String]| absent.iter().all(|name| self.tally.has_seen(name));
        if let Some(failing) =
            run.judgement.failures.first().and_then(|(invariant, _)| Failing::of(&run, *invariant, &[]))
            && (self.suspect.is_none() || is_explained(&run.judgement.absent))
        {
            self.suspect = Some((failing, run.judgement.absent));
        }
        match self.suspect.take_if(|(_, absent)| is_explained(absent)) {
            Some((failing, _)) => ControlFlow::Break(Some(failing)),
            None => ControlFlow::Continue(()),
        }
    }
}

pub fn violated(session: &mut Session, found: Failing) -> Result<Conclusion> {
    session.begin(Stage::Shrinking);
    let smallest = shrink(session, found.clone())?;
    let shrunk = Shrunk {
        faults_removed: found.faults() - smallest.faults(),
        events_removed: smallest.dropped.len() - found.dropped.len(),
        runs: session.runs,
    };
    Ok(session.confirm(&smallest, shrunk)?.unwrap_or_else(|| session.not_replayable(&smallest.choices)))
}

/// No invariant failed. That is BOUNDED only if the runs were all modelled, repeatable, and tested something.
fn unbroken(session: &mut Session, notes: &mut Notes, every_single_fault: bool) -> Result<Conclusion> {
    if let Some(choices) = notes.unsupported.take() {
        return session.unsupported_run(&[], &choices);
    }
    if let Some(choices) = notes.sample.find_unrepeatable(session)? {
        return Ok(session.not_replayable(&choices));
    }
    // What one shard never reached, another may.
    let is_whole = session.options.shard.is_none_or(|shard| shard.count == 1);
    if let Some(name) = notes.tally.never_present() {
        if is_whole || notes.suspect.is_some() {
            bail!("the scenario names {name}, which exists in no run");
        }
        notes.tally.assumptions.insert(format!("No run of this shard had {name}. Another shard is taken to have it."));
    }
    if session.description.bounds.max_faults_per_run > 0 && notes.tally.effect_points() == 0 {
        notes
            .tally
            .assumptions
            .insert("No fault was tried: `faults` and `faultsAt` allow none at any effect of this Worker.".to_owned());
    }
    let mut invariants = session.description.invariants.iter().enumerate();
    let vacuous =
        invariants.find_map(|(index, it)| vacuity(it).filter(|_| is_whole && !notes.tally.exercised.contains(&index)));

    let run = session.run(&session.logged(&[], 0), Vec::new())?;
    Ok(match vacuous {
        Some(reason) => Conclusion {
            run,
            ..session.unsupported(Unsupported { cause: UnsupportedCause::Vacuous, reason, site: None }, None)
        },
        None => {
            let coverage = notes.tally.coverage(every_single_fault, session.book, session.secrets);
            Conclusion { finding: Finding::Bounded { coverage }, run, exhaustive: None }
        }
    })
}
