//! The happens-before order of one run's turns, and the races in it.

use rustc_hash::FxHashMap;

use crate::choice::Menu;
use crate::place::{Phase, Place};
use crate::run::{Run, Touch};

pub struct Order<'a> {
    pub turns: Vec<Turn<'a>>,
    /// Whether events compete for the right to be in flight.
    are_slots_scarce: bool,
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
    pub fn of(run: &'a Run, are_slots_scarce: bool) -> Self {
        let mut order = Self { turns: Vec::new(), are_slots_scarce };
        let mut causes = FxHashMap::<Place, Option<usize>>::default();
        for (index, point) in run.points.iter().enumerate() {
            let Menu::Turn { enabled, .. } = &point.menu else { continue };
            let now = order.turns.len();
            causes = enabled.iter().map(|it| (*it, causes.get(it).copied().unwrap_or(now.checked_sub(1)))).collect();
            let (action, footprint) = (point.place(), run.footprints.get(now).map_or(&[][..], Vec::as_slice));
            let (cause, past) = (causes[&action], Bits::new(now));
            let mut turn = Turn { point: index, enabled, action, footprint, cause, past, direct: Vec::new() };
            for (earlier, other) in order.turns.iter().enumerate().rev() {
                if !turn.past.contains(earlier) && (cause == Some(earlier) || order.conflict(other, &turn)) {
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
    pub fn reversals(&self, later: usize) -> impl Iterator<Item = (usize, Vec<u32>)> {
        let turn = &self.turns[later];
        let is_race = move |&&earlier: &&usize| {
            // The clock jumps to a timer only when nothing else can move.
            let is_idle_timer = turn.action.phase == Phase::Timer && turn.enabled.len() == 1 && turn.sees_everything();
            let is_own_code = self.turns[earlier].action.invocation == turn.action.invocation;
            turn.cause != Some(earlier) || !(is_own_code || is_idle_timer)
        };
        turn.direct.iter().filter(is_race).filter_map(move |&earlier| {
            // What waited on a gate cannot overtake the turn that opened it, but may overtake the one that shut it.
            let further = (0..earlier).rev().filter(|&at| self.conflict(&self.turns[at], turn));
            let mut branches = [earlier].into_iter().chain(further).map(|at| (at, self.initials(at, later)));
            branches.find(|(_, options)| !options.is_empty())
        })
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

    fn conflict(&self, a: &Turn, b: &Turn) -> bool {
        let compete = self.are_slots_scarce && a.action.phase == Phase::Start && b.action.phase == Phase::Start;
        compete
            || a.action.invocation == b.action.invocation
            || a.sees_everything()
            || b.sees_everything()
            || a.footprint.iter().any(|touch| b.footprint.iter().any(|other| touch.conflicts(other)))
    }
}

impl Turn<'_> {
    fn sees_everything(&self) -> bool {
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
