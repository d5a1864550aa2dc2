//! A finished run, as the search sees it.

use eutaxy_report::{UnsupportedCause, Violation};

use crate::choice::{Choice, Menu};
use crate::hash::mix;
use crate::place::Place;
use crate::protocol::{ConsoleLine, Decision, LogEntry, Mode, Unsupported};

#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Every turn, each followed by its offers.
    pub points: Vec<Point>,
    /// For each turn, where they were asked for.
    pub footprints: Vec<Vec<Touch>>,
    pub judgement: Judgement,
    /// A bound stopped a redelivery or an alarm.
    pub cut_short: bool,
    /// It never yielded and was killed, so `points` is empty.
    pub stuck: bool,
    pub decisions: Vec<Decision>,
    pub log: Vec<LogEntry>,
    pub console: Vec<ConsoleLine>,
    /// Of the whole batch that it was in, on the batch's first run.
    pub assumptions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Point {
    pub menu: Menu,
    pub taken: u32,
    pub turn: u32,
}

/// What the invariants make of a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Judgement {
    /// By the invariant's index, in order.
    pub failures: Vec<(usize, Violation)>,
    /// The invariants that this run saves from being vacuous.
    pub exercised: Vec<usize>,
    pub unsupported: Option<Unsupported>,
    pub absent: Vec<String>,
    pub present: Vec<String>,
    /// A hash of all that the invariants saw.
    pub digest: u64,
    /// A hash of how much they saw, which few runs differ in.
    pub outline: u64,
}

/// An [`Access`](crate::protocol::Access), hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Touch {
    /// `None`: everything.
    pub resource: Option<u64>,
    pub key: Option<u64>,
    pub mode: Mode,
}

impl Run {
    /// Stands in for a run that had to be killed.
    pub fn stuck() -> Self {
        let judgement = Judgement { unsupported: Some(never_yielded()), ..Judgement::default() };
        Self { stuck: true, judgement, ..Self::default() }
    }

    /// The shortest route to this run.
    pub fn choices(&self) -> Vec<Choice> {
        self.points.iter().filter_map(Point::choice).collect()
    }

    pub fn failure(&self, invariant: usize) -> Option<&Violation> {
        self.judgement.failures.iter().find(|(failed, _)| *failed == invariant).map(|(_, violation)| violation)
    }

    /// Equal for two runs that chose alike and ended alike.
    pub fn fingerprint(&self) -> u64 {
        mix([path_fingerprint(&self.points), self.judgement.digest])
    }
}

pub fn never_yielded() -> Unsupported {
    let reason = "A run never yielded: the Worker is in an endless loop, or it used up its memory.".to_owned();
    Unsupported { cause: UnsupportedCause::NoProgress, reason, site: None }
}

pub fn path_fingerprint<'a>(points: impl IntoIterator<Item = &'a Point>) -> u64 {
    points.into_iter().fold(0, |path, point| extend_fingerprint(path, point.menu.fingerprint(), point.taken))
}

pub fn extend_fingerprint(path: u64, menu: u64, taken: u32) -> u64 {
    mix([path, menu, taken.into()])
}

impl Point {
    pub fn choice(&self) -> Option<Choice> {
        self.menu.choice(self.taken)
    }

    /// The action taken, or the place of the offer.
    pub fn place(&self) -> Place {
        match &self.menu {
            Menu::Turn { enabled, .. } => enabled[self.taken as usize],
            Menu::Faults { at, .. } | Menu::Pick { at, .. } => *at,
        }
    }
}

impl Touch {
    pub fn conflicts(&self, other: &Self) -> bool {
        let overlap = |a: Option<u64>, b: Option<u64>| a.zip(b).is_none_or(|(a, b)| a == b);
        let commute = self.mode == other.mode && self.mode != Mode::Write;
        overlap(self.resource, other.resource) && overlap(self.key, other.key) && !commute
    }
}
