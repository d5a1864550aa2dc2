//! SMT-LIB encodings and the proof search over them. May import `ir` and `passes`; does no I/O.
//!
//! `symbolic` runs a function on unknown inputs and gives `term`s, with `numbers` saying how doubles become them.
//! `smtlib` puts terms to a [`Solver`], and `search` chooses what to ask. All but the search for counterexamples is
//! trusted: a counterexample is believed only once the interpreter has run it.

mod api;
mod numbers;
mod search;
mod smtlib;
mod symbolic;
mod term;

pub use api::{Cause, Encoding, Options, Probe, Report, Solver, SolverError, Verdict};
pub use search::{decide, inputs, probe};
