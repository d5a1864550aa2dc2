//! Search, invariants and shrinking over simulated runs. May import `ir`, `refines`, `host` and `report`.
//!
//! The executor only follows plans; all the thinking is here. [`check`] drives a strategy from `search` through the
//! `pool` of executors, whose threads `judge` each run. A violation goes to `shrink`, and `verdict` runs it again
//! before reporting it.

mod check;
mod choice;
mod guard;
mod hash;
mod judge;
mod link;
mod live;
mod options;
mod place;
mod platform;
mod pool;
pub mod protocol;
mod replay;
mod run;
mod search;
mod secrets;
mod session;
mod shrink;
mod tally;
#[cfg(test)]
mod tests;
mod verdict;

pub use check::check;
pub use eutaxy_refines::{CompiledCore, Ending};
pub use live::Live;
pub use options::{Method, Observer, Options, Progress, Stage};
pub use platform::{Executor, Platform};
pub use replay::replay;
pub use search::Shard;
pub use secrets::Secrets;
pub use tally::CoreInputs;
pub use verdict::Checked;
