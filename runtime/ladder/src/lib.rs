//! Takes each property as high as it will go: CHECKED, TESTED, PROVEN. May import the pure crates, `host` and `report`.
//!
//! [`Ladder::analyse`] runs the frontend, and [`Analysis::decide`] the tests and the provers. Every command, the
//! language server and the MCP server go through those two.

mod analysis;
mod cache;
mod cancellation;
mod fold;
mod generate;
pub mod lean;
mod node;
mod parallel;
mod parameter_types;
mod run;
mod shrink;
mod smt;
mod target;
mod testing;
mod workspace;

use std::sync::{Mutex, MutexGuard, PoisonError};

use eutaxy_host::provers::Engine;
use eutaxy_report::SpecVerdict;

pub use analysis::{Analysis, Ladder};
pub use cancellation::Cancellation;
pub use parallel::spawn;
pub use smt::Z3Solver;
pub use target::{Target, walk};
pub use workspace::{Buffers, Workspace, real_path};

#[derive(Clone, Debug)]
pub struct Options {
    pub provers: Vec<Engine>,
    pub seed: String,
    /// How many generated inputs that meet `when` each property gets.
    pub samples: usize,
    pub jobs: usize,
    pub cache: bool,
    /// Write what Lean leaves open to goal files.
    pub goals: bool,
}

impl Options {
    pub const DEFAULT_SAMPLES: usize = 10_000;
    pub const DEFAULT_SEED: &str = "report";
}

impl Default for Options {
    fn default() -> Self {
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            provers: Vec::new(),
            seed: Self::DEFAULT_SEED.to_owned(),
            samples: Self::DEFAULT_SAMPLES,
            jobs,
            cache: true,
            goals: false,
        }
    }
}

/// Hears of a run as it goes, from any thread.
pub trait Observer: Sync {
    fn started(&self, _properties: usize) {}
    /// What the tests alone say of a property that the provers have yet to see.
    fn tested(&self, _verdict: &SpecVerdict) {}
    fn verdict(&self, _verdict: &SpecVerdict) {}
}

impl Observer for () {}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
