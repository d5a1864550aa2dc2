//! The default search. It opens with the plain run, single context switches and every single fault. Then it shares
//! its runs among three: changes to the runs that did something rare, random runs with a random subset of the fault
//! kinds (swarm testing), and a sweep of whatever is left, which is what lets it finish.

use std::collections::VecDeque;

use eutaxy_report::FaultKind;
use fastrand::Rng;

use super::corpus::{Corpus, Mutant};
use super::tree::{Claim, Tree, Walk, Way};
use super::{Lesson, Shard, Strategy};
use crate::choice::{Choice, EVERY_FAULT, Menu, Route, Tail, bit, count_faults, kinds, with};
use crate::place::Place;
use crate::run::Run;

const OPENING_SWITCHES: usize = 96;
const OPENING_SHUFFLES: usize = 16;
/// Walks that may end on a known schedule before the sweep takes the run.
const ATTEMPTS: usize = 8;

/// Which faults a search may use.
pub type FaultFilter = Box<dyn Fn(Place, FaultKind) -> bool>;

enum Opening {
    Run(Mutant),
    /// A run whose single departures are tried next.
    Origin(Vec<Choice>),
}

struct Ticket {
    claim: Claim,
    is_opening: bool,
    origin: Option<Vec<Choice>>,
}

pub struct Guided {
    tree: Tree,
    corpus: Corpus,
    random: Rng,
    max_faults: usize,
    filter: Option<FaultFilter>,
    opening: VecDeque<Opening>,
    out: VecDeque<Ticket>,
    /// Of the plain run, once it is back.
    plain: Option<Extent>,
    is_started: bool,
}

#[derive(Clone, Copy)]
struct Extent {
    turns: usize,
    offers: usize,
}

impl Guided {
    pub fn new(seed: u64, max_faults: usize, shard: Shard) -> Self {
        Self {
            tree: Tree::new(shard),
            corpus: Corpus::new(max_faults),
            random: Rng::with_seed(seed),
            max_faults,
            filter: None,
            opening: VecDeque::new(),
            out: VecDeque::new(),
            plain: None,
            is_started: false,
        }
    }

    /// Searches around `origin`, with only the faults that `filter` allows.
    pub fn near(seed: u64, origin: Vec<Choice>, filter: FaultFilter) -> Self {
        let whole = Self::new(seed, count_faults(&origin), Shard::WHOLE);
        Self { filter: Some(filter), opening: [Opening::Origin(origin)].into(), ..whole }
    }

    fn open_from(&mut self, origin: &[Choice], run: &Run, extent: Extent) {
        let departures = run.points.iter().flat_map(|point| point.menu.departures());
        let (faults, mut switches): (Vec<_>, Vec<_>) = departures.partition(Choice::is_fault);
        if switches.len() > OPENING_SWITCHES {
            self.random.shuffle(&mut switches);
            switches.truncate(OPENING_SWITCHES);
        }
        let exactly = |choice| Opening::Run(Mutant::Exactly(with(origin, choice)));
        let kept: Vec<Choice> = origin.iter().copied().filter(Choice::is_fault).collect();
        let shuffled = || Opening::Run(Mutant::Shuffled { faults: kept.clone(), turns: extent.turns });
        let shuffles = std::iter::repeat_with(shuffled).take(if extent.turns > 1 { OPENING_SHUFFLES } else { 0 });
        let faults = faults.into_iter().filter(|_| origin.is_empty());
        self.opening.extend(switches.into_iter().map(exactly).chain(shuffles).chain(faults.map(exactly)));
    }

    /// A single fault has been tried only once each of its variants has: the other stale value, the other slowness.
    fn open_variants(&mut self, run: &Run) {
        let choices = run.choices();
        let [Choice::Fault { at: struck, .. }] = choices[..] else { return };
        let after_fault = run.points.iter().skip_while(|point| point.choice().is_none()).nth(1);
        if let Some(menu @ Menu::Pick { at, .. }) = after_fault.map(|point| &point.menu)
            && at.target == struck.target
        {
            self.opening.extend(menu.departures().map(|pick| Opening::Run(Mutant::Exactly(with(&choices, pick)))));
        }
    }

    fn next_opening(&mut self) -> Option<Route> {
        for _ in 0..self.opening.len() {
            let opening = self.opening.pop_front()?;
            let (walk, origin) = match &opening {
                Opening::Run(mutant) => (self.walk(mutant), None),
                Opening::Origin(origin) => (self.walk(&Mutant::Exactly(origin.clone())), Some(origin.clone())),
            };
            match walk {
                Ok((claim, route)) => {
                    self.out.push_back(Ticket { claim, is_opening: true, origin });
                    return Some(route);
                }
                Err(Walk::Busy) if !matches!(opening, Opening::Run(Mutant::Shuffled { .. })) => {
                    self.opening.push_back(opening)
                }
                Err(_) => {}
            }
        }
        None
    }

    fn attempt(&mut self, plain: Extent) -> Option<(Claim, Route)> {
        match self.random.u8(0..20) {
            0 => self.sweep(),
            1..=3 if self.filter.is_none() => {
                let fault_mask = if self.random.bool() { EVERY_FAULT } else { self.random.u16(1..=EVERY_FAULT) };
                let faults = self.random.usize(0..=self.max_faults) as f64;
                let fault_rate = (1.5 * faults / plain.offers.max(1) as f64).min(0.5);
                let tail = Tail { fault_rate, fault_mask, ..self.interleaving(plain.turns) };
                self.wander(&[], tail).ok()
            }
            _ => self.corpus.mutant().and_then(|mutant| self.walk(&mutant).ok()),
        }
    }

    fn sweep(&mut self) -> Option<(Claim, Route)> {
        self.tree.sweep(&mut self.random).map(|way| (way.claim, way.choices.into()))
    }

    fn walk(&mut self, mutant: &Mutant) -> Result<(Claim, Route), Walk> {
        match mutant {
            Mutant::Exactly(choices) => match self.tree.walk(|menu| menu.forced_by(choices).unwrap_or(0)) {
                Walk::Claimed(way) => Ok((way.claim, choices.clone().into())),
                other => Err(other),
            },
            Mutant::Shuffled { faults, turns } => {
                let tail = self.interleaving(*turns);
                self.wander(faults, tail)
            }
        }
    }

    /// Most races need few preemptions, as PCT (Burckhardt et al., 2010) relies on, so most runs get few.
    fn interleaving(&mut self, turns: usize) -> Tail {
        let draws = [2.0, 4.0, 6.0, 10.0, 24.0][self.random.usize(0..5)];
        Tail { seed: self.random.u32(..), switch_rate: (draws / turns.max(1) as f64).min(1.0), ..Tail::default() }
    }

    /// Draws as `tail` would while on known paths, and leaves the rest of the run to it.
    fn wander(&mut self, forced: &[Choice], tail: Tail) -> Result<(Claim, Route), Walk> {
        let random = &mut self.random;
        let policy = |menu: &Menu| {
            menu.forced_by(forced).unwrap_or_else(|| match *menu {
                Menu::Faults { mask, .. } if random.f64() < tail.fault_rate => {
                    let possible: Vec<FaultKind> = kinds(mask & tail.fault_mask).collect();
                    random.choice(possible).map_or(0, |kind| kind as u32 + 1)
                }
                Menu::Turn { .. } | Menu::Pick { .. } if random.f64() < tail.switch_rate => random.u32(0..menu.len()),
                _ => 0,
            })
        };
        match self.tree.walk(policy) {
            Walk::Claimed(Way { claim, mut choices, passed, turn }) => {
                choices.extend(forced.iter().filter(|choice| !passed.contains(&choice.point())));
                Ok((claim, Route { choices, tail: Some(Tail { from_turn: turn + 1, ..tail }) }))
            }
            other => Err(other),
        }
    }
}

impl Strategy for Guided {
    fn propose(&mut self) -> Option<Route> {
        if !std::mem::replace(&mut self.is_started, true) {
            self.out.push_back(Ticket { claim: Claim::default(), is_opening: true, origin: Some(Vec::new()) });
            return Some(Route::default());
        }
        let plain = self.plain?;
        if !self.opening.is_empty() {
            let route = self.next_opening();
            if route.is_some() || !self.opening.is_empty() {
                return route;
            }
        }
        let (claim, route) = (0..ATTEMPTS).find_map(|_| self.attempt(plain)).or_else(|| self.sweep())?;
        self.out.push_back(Ticket { claim, is_opening: false, origin: None });
        Some(route)
    }

    fn learn(&mut self, run: &mut Run) -> Lesson {
        let Ticket { claim, origin, is_opening } = self.out.pop_front().expect("each run was proposed");
        if let Some(allows) = &self.filter {
            for point in &mut run.points {
                if let Menu::Faults { at, mask } = &mut point.menu {
                    *mask = kinds(*mask).filter(|&kind| allows(*at, kind)).map(bit).sum();
                }
            }
        }
        if let Some(origin) = origin {
            let choosing = run.points.iter().filter(|point| point.menu.len() > 1);
            let offers = choosing.clone().filter(|point| matches!(point.menu, Menu::Faults { .. })).count();
            let extent = Extent { turns: choosing.count() - offers, offers };
            self.plain.get_or_insert(extent);
            self.open_from(&origin, run, extent);
        }
        if is_opening {
            self.open_variants(run);
        }
        let is_kept = self.corpus.consider(run);
        self.tree.record(claim, &run.points, is_kept)
    }

    fn is_complete(&self) -> bool {
        self.tree.is_exhausted()
    }

    fn has_tried_single_faults(&self) -> bool {
        self.plain.is_some() && self.opening.is_empty() && !self.out.iter().any(|ticket| ticket.is_opening)
    }
}
