//! The report as data, and its renderings. May import `ir`.

mod diagnostic;
mod page;
mod pinned;
mod regression;
mod report;
mod sarif;
mod scenario_text;
mod spec;
mod spec_text;
mod steps;
mod style;
mod trace;
mod verdict;

pub use diagnostic::*;
pub use page::render_page;
pub use pinned::Pinned;
pub use regression::RegressionTest;
pub use report::*;
pub use sarif::*;
pub use scenario_text::render_report;
pub use spec::*;
pub use spec_text::*;
pub use style::*;
pub use trace::*;
pub use verdict::*;
