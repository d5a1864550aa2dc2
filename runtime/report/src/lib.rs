//! The report as data, and its renderings. May import `ir`.

mod diagnostic;
mod pinned;
mod report;
mod sarif;
mod spec;
mod spec_text;
mod style;
mod trace;
mod verdict;

pub use diagnostic::*;
pub use pinned::Pinned;
pub use report::*;
pub use sarif::*;
pub use spec::*;
pub use spec_text::*;
pub use style::*;
pub use trace::*;
pub use verdict::*;
