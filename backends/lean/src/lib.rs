//! The IR as Lean definitions and theorems, the search for their proofs, and goal files.
//!
//! Imports `ir` and does no I/O: Lean itself arrives as a [`Checker`]. `translate` says how values map, `statement`
//! what is proved, and `search` how.

mod answer;
mod document;
pub mod goal_file;
mod messages;
mod names;
mod prelude;
mod probe;
mod search;
mod statement;
mod term;
mod termination;
mod translate;

pub use answer::{Answer, Cause, Model, Task};
pub use document::{Checker, Document, Transcript, emit};
pub use messages::{Message, Severity, read_messages};
pub use prelude::{Part, Parts};
pub use probe::{Probe, ProbeResult, probe};
pub use search::{Given, prove};
