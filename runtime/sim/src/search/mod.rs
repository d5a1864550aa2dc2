//! Strategies: what to run next.

mod corpus;
mod dpor;
mod guided;
mod races;
mod tree;
mod uniform;

pub use dpor::Dpor;
pub use guided::{FaultFilter, Guided};
pub use uniform::Uniform;

use crate::choice::Route;
use crate::run::Run;

/// Several routes may be out at once. Their runs come back in the order proposed, after a lag that depends only on
/// how many have come back, so a strategy is a pure function of its seed.
pub trait Strategy {
    /// `None`: nothing to run, at least until more runs have come back.
    fn propose(&mut self) -> Option<Route>;

    fn learn(&mut self, run: &mut Run) -> Lesson;

    /// Once nothing is out and nothing is proposed: whether every schedule has been covered.
    fn is_complete(&self) -> bool;

    /// Whether each fault that the plain run could meet has been tried on its own.
    fn has_tried_single_faults(&self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lesson {
    NewSchedule,
    /// Equivalent to another, or another shard's.
    Redundant,
    /// The run left the path that an earlier run took under the same choices.
    Diverged,
}

/// One of `count` disjoint parts of a search. The departures from the plain run are dealt out in turn, and a
/// schedule belongs to whoever holds its first. The plain run itself is the first shard's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    fn holds(self, departure: usize) -> bool {
        departure % self.count == self.index - 1
    }

    fn lesson_of_plain_run(self) -> Lesson {
        if self.index == 1 { Lesson::NewSchedule } else { Lesson::Redundant }
    }
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match parts {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("write it as i/n, with i from 1 to n".to_owned()),
        }
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}
