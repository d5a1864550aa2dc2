//! One executor, with the mirror of its tables: routes go in, and judged runs come out.

use anyhow::{Context, Result, ensure};
use eutaxy_report::Address;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::choice::{Choice, Menu, Route};
use crate::hash::stable;
use crate::judge::Judge;
use crate::place::{Book, Place};
use crate::platform::{Executor, Platform};
use crate::protocol::{self, AddressIndex, Batch, Outcome, Plan, Settings};
use crate::run::{Point, Run, Touch};

/// What a group of runs have in common.
#[derive(Clone, Debug, Default)]
pub struct Conditions {
    pub settings: Settings,
    pub dropped: Vec<String>,
}

pub struct Link<'a> {
    platform: &'a dyn Platform,
    /// `None` after a failure, which may have left its tables ahead of the mirror.
    executor: Option<Box<dyn Executor>>,
    book: &'a Book,
    judge: &'a Judge,
    tables: Tables,
}

#[derive(Default)]
struct Tables {
    places: Vec<Place>,
    indices: FxHashMap<Place, AddressIndex>,
    touches: Vec<Touch>,
    /// Appended here, and not yet in the executor.
    unsent: Vec<Address>,
}

impl<'a> Link<'a> {
    pub fn new(platform: &'a dyn Platform, executor: Box<dyn Executor>, book: &'a Book, judge: &'a Judge) -> Self {
        Self { platform, executor: Some(executor), book, judge, tables: Tables::default() }
    }

    /// `None`: one of the runs never yielded. An inner error is a mistake in the scenario that this run showed.
    pub fn run(&mut self, conditions: &Conditions, routes: &[Route]) -> Result<Option<Vec<Result<Run>>>> {
        let Some(mut runs) = self.exchange(conditions, routes, false)? else { return Ok(None) };

        // A bound must never cause a violation, so a failing run that one cut short is judged on how it would go on.
        let is_doubted = |run: &Run| run.cut_short && !run.judgement.failures.is_empty();
        let doubted: Vec<usize> = runs.iter().positions(|run| run.as_ref().is_ok_and(is_doubted)).collect();
        if !doubted.is_empty() {
            let again: Vec<Route> = doubted.iter().flat_map(|&at| &runs[at]).map(|run| run.choices().into()).collect();
            let Some(continued) = self.exchange(conditions, &again, true)? else {
                return Ok(None);
            };
            for (at, longer) in doubted.into_iter().zip(continued) {
                let Ok(run) = &mut runs[at] else { continue };
                let Run { points, footprints, assumptions, .. } = std::mem::take(run);
                runs[at] = longer.map(|longer| Run {
                    points,
                    footprints,
                    assumptions: [assumptions, longer.assumptions].concat(),
                    ..longer
                });
            }
        }
        Ok(Some(runs))
    }

    fn exchange(
        &mut self,
        conditions: &Conditions,
        routes: &[Route],
        overtime: bool,
    ) -> Result<Option<Vec<Result<Run>>>> {
        let plans: Vec<Plan> = routes.iter().map(|route| self.plan(route, conditions, overtime)).collect();
        let asked = plans.len();
        let addresses = std::mem::take(&mut self.tables.unsent);
        let batch =
            Batch { addresses, settings: conditions.settings.clone(), probes: self.judge.probes().to_vec(), plans };
        let mut executor = self.executor.take().map_or_else(|| self.platform.start(), Ok)?;
        let reply = match executor.run(batch) {
            Ok(Some(reply)) => reply,
            lost => {
                self.tables = Tables::default();
                return lost.map(|_| None);
            }
        };
        let executor = self.executor.insert(executor);
        ensure!(reply.outcomes.len() == asked, "the executor answered {} of {asked} plans", reply.outcomes.len());

        for address in reply.addresses {
            self.tables.append(self.book.place(address));
        }
        self.tables.touches.extend(reply.accesses.iter().map(|access| Touch {
            resource: (access.resource != "*").then(|| stable(&access.resource)),
            key: access.key.as_ref().map(stable),
            mode: access.mode,
        }));
        let mut assumptions = reply.assumptions;
        let runs = reply.outcomes.into_iter().map(|mut outcome| {
            let points = self.tables.points(&outcome).context("the executor's account of a run is malformed")?;
            let footprints = self.tables.footprints(&outcome.footprints).context("a footprint is malformed")?;
            let judgement = self.judge.judge(&mut outcome, executor.as_mut())?;
            let Outcome { decisions, log, console, cut_short, .. } = outcome;
            let assumptions = std::mem::take(&mut assumptions);
            Ok(Run { points, footprints, judgement, cut_short, stuck: false, decisions, log, console, assumptions })
        });
        Ok(Some(runs.collect()))
    }

    fn plan(&mut self, route: &Route, conditions: &Conditions, overtime: bool) -> Plan {
        let mut index = |place| self.tables.index(place, self.book);
        let mut plan = Plan { dropped: conditions.dropped.clone(), overtime, ..Plan::default() };
        for choice in &route.choices {
            match *choice {
                Choice::Switch { after, take } => plan.switches.push((after.map(&mut index), index(take))),
                Choice::Fault { at, kind } => plan.faults.push((index(at), kind)),
                Choice::Pick { at, value } => plan.picks.push((index(at), value)),
            }
        }
        plan.tail = route.tail.as_ref().map(|tail| protocol::Tail {
            from_turn: tail.from_turn,
            postponed: tail.postponed.iter().copied().map(index).collect(),
            seed: tail.seed,
            switch_rate: tail.switch_rate,
            fault_rate: tail.fault_rate,
            fault_mask: tail.fault_mask,
        });
        plan
    }
}

impl Tables {
    fn append(&mut self, place: Place) -> AddressIndex {
        let index = self.places.len() as AddressIndex;
        self.places.push(place);
        self.indices.insert(place, index);
        index
    }

    fn index(&mut self, place: Place, book: &Book) -> AddressIndex {
        self.indices.get(&place).copied().unwrap_or_else(|| {
            self.unsent.push(book.address(place));
            self.append(place)
        })
    }

    fn points(&self, outcome: &Outcome) -> Option<Vec<Point>> {
        let place = |index: AddressIndex| self.places.get(index as usize).copied();
        let mut offers = outcome.offers.as_chunks::<4>().0.iter().peekable();
        let mut points = Vec::with_capacity(outcome.turns.len() / 3 + offers.len());
        let (mut rest, mut turn, mut after) = (outcome.turns.as_slice(), 0, None);
        while let [count, taken, more @ ..] = rest {
            let (enabled, later) = more.split_at_checked(*count as usize)?;
            let enabled: Box<[Place]> = enabled.iter().map(|&index| place(index)).collect::<Option<_>>()?;
            let action = *enabled.get(*taken as usize)?;
            points.push(Point { menu: Menu::Turn { after, enabled }, taken: *taken, turn });
            while let Some(&[_, at, options, taken]) = offers.next_if(|offer| offer[0] <= turn as i32) {
                let at = place(at as AddressIndex)?;
                let menu = match u16::try_from(options) {
                    Ok(mask) => Menu::Faults { at, mask },
                    Err(_) => Menu::Pick { at, count: options.unsigned_abs() },
                };
                points.push(Point { menu, taken: taken as u32, turn });
            }
            (rest, turn, after) = (later, turn + 1, Some(action));
        }
        (rest.is_empty() && offers.next().is_none()).then_some(points)
    }

    fn footprints(&self, mut flat: &[u32]) -> Option<Vec<Vec<Touch>>> {
        let mut footprints = Vec::new();
        while let [count, more @ ..] = flat {
            let (own, later) = more.split_at_checked(*count as usize)?;
            footprints.push(own.iter().map(|&index| self.touches.get(index as usize).copied()).collect::<Option<_>>()?);
            flat = later;
        }
        Some(footprints)
    }
}
