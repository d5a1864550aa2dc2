//! Makes a failing run as small as it can be: fewest faults, then fewest events, then fewest context switches.

use std::ops::ControlFlow;

use anyhow::Result;
use eutaxy_report::Violation;
use itertools::Itertools;

use crate::choice::{Choice, Route, count_faults};
use crate::protocol::Rule;
use crate::run::Run;
use crate::search::{FaultFilter, Guided, Shard, Strategy};
use crate::session::{End, Limits, Session};

/// For each fault of the violation in hand, in the search for one with fewer.
const RUNS_FOR_FEWER_FAULTS: u64 = 300;
const RUNS_FOR_FEWER_SWITCHES: u64 = 200;
/// To find the violation again without an event, when its choices no longer fit as they are.
const RUNS_PER_EVENT: u64 = 60;
/// After this many runs, only the choices as they are get tried.
const RUNS_FOR_SEARCHES: u64 = 5_000;

/// A run that breaks an invariant.
#[derive(Clone, Debug)]
pub struct Failing {
    pub invariant: usize,
    pub violation: Violation,
    pub dropped: Vec<String>,
    pub choices: Vec<Choice>,
}

impl Failing {
    pub fn of(run: &Run, invariant: usize, dropped: &[String]) -> Option<Self> {
        let violation = run.failure(invariant)?.clone();
        Some(Self { invariant, violation, dropped: dropped.to_vec(), choices: run.choices() })
    }

    pub fn faults(&self) -> usize {
        count_faults(&self.choices)
    }

    fn switches(&self) -> usize {
        self.choices.len() - self.faults()
    }
}

/// Allows each of these faults anywhere on the same target.
pub fn on_same_targets(choices: &[Choice]) -> FaultFilter {
    let choices = choices.to_vec();
    Box::new(move |place, fault| {
        choices
            .iter()
            .any(|choice| matches!(*choice, Choice::Fault { at, kind } if at.target == place.target && kind == fault))
    })
}

pub fn shrink(session: &mut Session, found: Failing) -> Result<Failing> {
    let mut shrinker = Shrinker { session, best: found };
    shrinker.drop_choices()?;
    let fails_plainly = shrinker.best.choices.is_empty();
    while shrinker.find_fewer_faults()? {
        shrinker.drop_choices()?;
    }
    loop {
        let size = (shrinker.best.dropped.len(), shrinker.best.choices.len());
        shrinker.drop_events(fails_plainly)?;
        shrinker.drop_choices()?;
        shrinker.find_fewer_switches()?;
        if size == (shrinker.best.dropped.len(), shrinker.best.choices.len()) {
            return Ok(shrinker.best);
        }
    }
}

struct Shrinker<'s, 'scope, 'a> {
    session: &'s mut Session<'scope, 'a>,
    best: Failing,
}

impl Shrinker<'_, '_, '_> {
    /// Until no fault, and no stretch of the other choices, can go.
    fn drop_choices(&mut self) -> Result<()> {
        while !self.best.choices.is_empty() {
            let choices = &self.best.choices;
            let (faults, others): (Vec<usize>, Vec<usize>) = (0..choices.len()).partition(|&at| choices[at].is_fault());
            let lengths =
                std::iter::successors(Some(others.len()), |length| Some(length / 2)).take_while(|&length| length > 2);
            let stretches =
                lengths.flat_map(|length| others.chunks(length)).chain(others.windows(2)).chain(others.chunks(1));
            let without =
                |gone: &[usize]| (0..choices.len()).filter(|at| !gone.contains(at)).map(|at| choices[at]).collect_vec();
            let routes = [Vec::new()].into_iter().chain(faults.chunks(1).chain(stretches).map(without)).unique();
            match self.first_failing(&self.best.dropped.clone(), routes.map(Route::from).collect())? {
                Some(smaller) => self.best = smaller,
                None => break,
            }
        }
        Ok(())
    }

    fn find_fewer_faults(&mut self) -> Result<bool> {
        let Some(fewer) = self.best.faults().checked_sub(1) else { return Ok(false) };
        let strategy = Guided::new(self.session.random_seed(), fewer, Shard::WHOLE);
        let runs = RUNS_FOR_FEWER_FAULTS * self.best.faults() as u64;
        let found = self.search(strategy, &self.best.dropped.clone(), fewer, runs, |_| true)?;
        Ok(found.map(|found| self.best = found).is_some())
    }

    fn find_fewer_switches(&mut self) -> Result<()> {
        let switches = self.best.switches();
        if switches > 1 {
            let faults: Vec<Choice> = self.best.choices.iter().copied().filter(Choice::is_fault).collect();
            let (count, filter) = (faults.len(), on_same_targets(&faults));
            let strategy = Guided::near(self.session.random_seed(), faults, filter);
            let is_simpler = |found: &Failing| found.switches() < switches;
            if let Some(found) =
                self.search(strategy, &self.best.dropped.clone(), count, RUNS_FOR_FEWER_SWITCHES, is_simpler)?
            {
                self.best = found;
            }
        }
        Ok(())
    }

    /// Halves first, so that a long list of events costs few runs. Later events go first: they disturb less.
    fn drop_events(&mut self, fails_plainly: bool) -> Result<()> {
        let description = self.session.description;
        // Without its event, an expected key is missed for good: the violation would outlive the fix.
        if fails_plainly && matches!(description.invariants[self.best.invariant].rule, Rule::AtLeastOnce { .. }) {
            return Ok(());
        }
        let mut length = description.events.len().div_ceil(2);
        while length > 0 {
            let kept = description.events.iter().filter(|id| !self.best.dropped.contains(id)).cloned().collect_vec();
            for gone in kept.rchunks(length) {
                let dropped = [&self.best.dropped, gone].concat();
                if dropped.len() < description.events.len()
                    && let Some(smaller) = self.without_events(&dropped, fails_plainly, length == 1)?
                {
                    self.best = smaller;
                }
            }
            length /= 2;
        }
        Ok(())
    }

    fn without_events(&mut self, dropped: &[String], fails_plainly: bool, may_search: bool) -> Result<Option<Failing>> {
        let plain = self.first_failing(dropped, vec![Route::default()])?;
        if fails_plainly {
            let Violation { keys, message, .. } = &self.best.violation;
            return Ok(plain.filter(|plain| plain.violation.keys == *keys && plain.violation.message == *message));
        }
        // Then it is the missing event that breaks the invariant, and not the Worker.
        if plain.is_some() {
            return Ok(None);
        }
        let choices = self.best.choices.clone();
        let same = self.first_failing(dropped, vec![choices.clone().into()])?;
        if same.is_some() || !may_search {
            return Ok(same);
        }
        let (faults, filter) = (self.best.faults(), on_same_targets(&choices));
        self.search(Guided::near(self.session.random_seed(), choices, filter), dropped, faults, RUNS_PER_EVENT, |_| {
            true
        })
    }

    fn first_failing(&mut self, dropped: &[String], routes: Vec<Route>) -> Result<Option<Failing>> {
        let (conditions, invariant) = (self.session.conditions(dropped, self.best.faults()), self.best.invariant);
        self.session.find(&conditions, routes, |run| Failing::of(&run, invariant, dropped))
    }

    fn search(
        &mut self,
        mut strategy: impl Strategy,
        dropped: &[String],
        max_faults: usize,
        runs: u64,
        accept: impl Fn(&Failing) -> bool,
    ) -> Result<Option<Failing>> {
        let limits =
            Limits { runs: Some(runs.min(RUNS_FOR_SEARCHES.saturating_sub(self.session.runs))), ..Limits::default() };
        let (conditions, invariant) = (self.session.conditions(dropped, max_faults), self.best.invariant);
        let end = self.session.explore(&mut strategy, &conditions, limits, |run, _| {
            Failing::of(&run, invariant, dropped).filter(&accept).map_or(ControlFlow::Continue(()), ControlFlow::Break)
        })?;
        Ok(if let End::Found(found) = end { Some(found) } else { None })
    }
}
