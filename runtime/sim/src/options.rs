//! What a caller asks of a search, and how it watches one.

use std::time::Duration;

use crate::search::Shard;

#[derive(Clone, Debug)]
pub struct Options {
    pub seed: String,
    pub max_runs: Option<u64>,
    /// Replaces the scenario's.
    pub budget_ms: Option<u64>,
    pub method: Method,
    pub jobs: usize,
    pub shard: Option<Shard>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    #[default]
    Guided,
    Exhaustive,
    /// Independent random runs: the benchmark's baseline.
    Uniform,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Searching,
    Shrinking,
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub stage: Stage,
    /// In this stage.
    pub runs: u64,
    pub elapsed: Duration,
    /// How much of the budget or of the run limit is spent, from 0 to 1.
    pub spent: f64,
}

/// Called on the caller's own thread, several times a second.
pub trait Observer {
    fn progress(&self, _progress: Progress) {}

    /// Once true, the search ends with an error.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Watches nothing.
impl Observer for () {}

impl Options {
    pub(crate) fn cores() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    /// The defaults, on every core.
    pub fn new(seed: impl Into<String>) -> Self {
        let jobs = Self::cores();
        Self { seed: seed.into(), max_runs: None, budget_ms: None, method: Method::default(), jobs, shard: None }
    }
}
