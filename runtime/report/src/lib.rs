//! The report as data, and its renderings. May import `ir`.

mod report;
mod trace;
mod verdict;

pub use report::*;
pub use trace::*;
pub use verdict::*;
