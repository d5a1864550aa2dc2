//! The happens-before order of one run's turns, and the races in it.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::choice::Menu;
use crate::place::Place;
use crate::run::{Run, Touch};

pub struct Order<'a> {
    pub turns: Vec<Turn<'a>>,
}

pub struct Turn<'a> {
    /// Its index among the run's points.
    pub point: usize,
    pub enabled: &'a [Place],
    pub action: Place,
    footprint: &'a [Touch],
    /// The turn that last enabled the action.
    cause: Option<usize>,
    /// The turns that happen before this one.
    past: Bits,
    /// Those of them that no other stands between, the latest first.
    direct: Vec<usize>,
}

impl<'a> Order<'a> {
    pub fn of(run: &'a Run) -> Self {
        let mut order = Self { turns: Vec::new() };
        let mut causes = FxHashMap::<Place, Option<usize>>::default();
        for (index, point) in run.points.iter().enumerate() {
            let Menu::Turn { enabled, .. } = &point.menu else { continue };
            let now = order.turns.len();
            causes = enabled.iter().map(|it| (*it, causes.get(it).copied().unwrap_or(now.checked_sub(1)))).collect();
            let (action, footprint) = (point.place(), run.footprints.get(now).map_or(&[][..], Vec::as_slice));
            let (cause, past) = (causes[&action], Bits::new(now));
            let mut turn = Turn { point: index, enabled, action, footprint, cause, past, direct: Vec::new() };
            for (earlier, other) in order.turns.iter().enumerate().rev() {
                if !turn.past.contains(earlier) && (cause == Some(earlier) || other.conflicts(&turn)) {
                    turn.past.add(earlier, &other.past);
                    turn.direct.push(earlier);
                }
            }
            order.turns.push(turn);
        }
        order
    }

    /// Whether `turn` could as well have come just before the turn `since`.
    pub fn commutes_back_to(&self, turn: usize, since: usize) -> bool {
        self.turns[turn].direct.first().is_none_or(|&latest| latest < since)
    }

    /// For each race that ends at `later`: the turn at which to branch, and the options there of which any one
    /// leads to a run with the race reversed.
    pub fn reversals(&self, later: usize) -> Vec<(usize, Vec<u32>)> {
        let turn = &self.turns[later];
        let is_own = |at: usize| self.turns[at].action.invocation == turn.action.invocation;
        let mut rivals = Vec::new();
        for &earlier in turn.direct.iter().filter(|_| !turn.is_barrier()) {
            if turn.cause != Some(earlier) {
                rivals.push(earlier);
            } else if !is_own(earlier) {
                // What waited for a gate or a slot may be unable to overtake the turn that freed it, and yet able to
                // overtake the one that took it.
                let own_past = (0..later).rfind(|&at| is_own(at)).map(|at| (at, &self.turns[at].past));
                let is_movable =
                    |at: usize| own_past.is_none_or(|(own, past)| at > own || at < own && !past.contains(at));
                let conflicting = (0..=earlier).rev().filter(|&at| at == earlier || self.turns[at].conflicts(turn));
                let movable =
                    conflicting.take_while_inclusive(|&at| !self.turns[at].is_barrier()).filter(|&at| is_movable(at));
                rivals.extend(movable.take_while_inclusive(|&at| !self.turns[at].enabled.contains(&turn.action)));
            }
        }
        rivals.into_iter().map(|at| (at, self.initials(at, later))).filter(|(_, options)| !options.is_empty()).collect()
    }

    /// The options at `earlier` that can begin the turns which do not depend on it, followed by `later`.
    fn initials(&self, earlier: usize, later: usize) -> Vec<u32> {
        let mut kept = Vec::new();
        let mut options = Vec::new();
        for at in (earlier + 1..=later).filter(|&at| at == later || !self.turns[at].past.contains(earlier)) {
            let turn = &self.turns[at];
            if !kept.iter().any(|&before| turn.past.contains(before)) {
                options
                    .extend(self.turns[earlier].enabled.iter().position(|&it| it == turn.action).map(|it| it as u32));
            }
            kept.push(at);
        }
        options
    }
}

impl Turn<'_> {
    fn conflicts(&self, later: &Turn) -> bool {
        self.action.invocation == later.action.invocation
            || self.is_barrier()
            || later.is_barrier()
            || self.footprint.iter().any(|touch| later.footprint.iter().any(|other| touch.conflicts(other)))
    }

    /// Nothing else could move before it, and the clock jumped.
    fn is_barrier(&self) -> bool {
        self.footprint.iter().any(|touch| touch.resource.is_none())
    }
}

struct Bits(Vec<u64>);

impl Bits {
    fn new(len: usize) -> Self {
        Self(vec![0; len.div_ceil(64)])
    }

    fn contains(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 == 1
    }

    fn add(&mut self, index: usize, others: &Self) {
        self.0[index / 64] |= 1 << (index % 64);
        self.0.iter_mut().zip(&others.0).for_each(|(word, other)| *word |= other);
    }
}
