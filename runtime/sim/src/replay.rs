//! `eutaxy replay`, which is also what a regression test runs.

use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::{Result, bail};
use eutaxy_report::{Finding, Pinned, Shrunk};

use crate::check::violated;
use crate::choice::{Choice, count_faults, from_schedule};
use crate::options::{Observer, Options};
use crate::platform::Platform;
use crate::search::{FaultFilter, Guided, Lesson};
use crate::session::{End, Limits, Session, with_session};
use crate::shrink::{Failing, on_same_targets};
use crate::tally::Tally;
use crate::verdict::{Checked, Conclusion};

/// Where every pinned choice still fitted, and where one did not.
const NEARBY_RUNS: (u64, u64) = (200, 2_000);
const NEARBY_TIME: Duration = Duration::from_secs(30);

/// Runs a pinned schedule. If that passes, tries those near it, since an edit may have moved the bug and not fixed it.
pub fn replay(platform: &dyn Platform, name: &str, pinned: &Pinned, observer: &dyn Observer) -> Result<Checked> {
    with_session(platform, &Options::new(&pinned.schedule.seed), observer, |session| {
        session.is_sharing = false;
        let mut tally = Tally::default();
        let conclusion = rerun(session, pinned, &mut tally)?;
        Ok(session.conclude(name, conclusion, tally))
    })
}

fn rerun(session: &mut Session, pinned: &Pinned, tally: &mut Tally) -> Result<Conclusion> {
    let description = session.description;
    let kept = pinned.kept_events.as_ref().unwrap_or(&description.events);
    if let Some(lost) = kept.iter().find(|id| !description.events.contains(id)) {
        bail!("the schedule needs the event {lost}, which the scenario no longer has; run `eutaxy check` again");
    }
    let dropped: Vec<String> = description.events.iter().filter(|id| !kept.contains(id)).cloned().collect();
    let mut schedule = pinned.schedule.clone();
    session.secrets.restore_in_schedule(&mut schedule);
    let choices = from_schedule(schedule, session.book);
    let faults = count_faults(&choices);

    let mut run = session.run(&session.logged(&dropped, faults), choices.clone())?;
    tally.add(&mut run, Lesson::NewSchedule);
    if let Some(seen) = run.judgement.unsupported.take() {
        return Ok(Conclusion { run, ..session.unsupported(seen, Some(&choices)) });
    }

    // With events left out, another invariant may fail for want of them, as the plain run then shows.
    let named = description.invariants.iter().position(|it| Some(&it.name) == pinned.invariant.as_ref());
    let mut others: Vec<usize> = (0..description.invariants.len()).collect();
    if !dropped.is_empty() {
        let plain = session.run(&session.conditions(&dropped, 0), Vec::new())?;
        others.retain(|&invariant| plain.failure(invariant).is_none());
    }
    if let Some(failing) = named.iter().chain(&others).find_map(|&invariant| Failing::of(&run, invariant, &dropped)) {
        return Ok(session.confirm(&failing, Shrunk::default())?.unwrap_or_else(|| session.not_replayable(&choices)));
    }

    let made = run.choices();
    let is_intact = choices.iter().all(|choice| made.contains(choice));
    let (filter, runs): (FaultFilter, _) =
        if is_intact { (on_same_targets(&choices), NEARBY_RUNS.0) } else { (Box::new(|_, _| true), NEARBY_RUNS.1) };
    let watched = named.map_or(others, |invariant| vec![invariant]);
    let mut unsupported = None;
    let mut strategy = Guided::near(session.random_seed(), choices.clone(), filter);
    let limits =
        Limits { runs: Some(if choices.is_empty() { 0 } else { runs }), time: Some(NEARBY_TIME), ..Limits::default() };
    let end = session.explore(&mut strategy, &session.conditions(&dropped, faults), limits, |mut near, lesson| {
        let choices: Vec<Choice> = near.choices();
        tally.add(&mut near, if choices == made { Lesson::Redundant } else { lesson });
        unsupported = unsupported.take().or(near.judgement.unsupported.is_some().then_some(choices));
        let failing = watched.iter().find_map(|&invariant| Failing::of(&near, invariant, &dropped));
        failing.map_or(ControlFlow::Continue(()), ControlFlow::Break)
    })?;
    match (end, unsupported) {
        (End::Found(failing), _) => violated(session, failing),
        (End::Diverged(route), _) => Ok(session.not_replayable(&route.choices)),
        (End::Stuck(route), _) => Ok(session.stuck(&route.choices)),
        (_, Some(choices)) => session.unsupported_run(&dropped, &choices),
        (End::NothingLeft | End::OutOfBudget, None) => {
            if let Some(name) = tally.never_present() {
                tally.assumptions.insert(format!("No run had {name}, so it counted as empty."));
            }
            let how = if is_intact { "" } else { "The Worker no longer meets every choice of the pinned schedule. " };
            tally.assumptions.insert(format!("{how}Only that schedule and those near it were run."));
            let coverage = tally.coverage(false, session.book, session.secrets);
            Ok(Conclusion { finding: Finding::Bounded { coverage }, run, exhaustive: None })
        }
    }
}
