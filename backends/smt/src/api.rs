//! What goes in and what comes out.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use eutaxy_ir::{Span, Value};
use serde::{Deserialize, Serialize};

/// Z3, behind SMT-LIB text. It keeps its state between calls, and loses it with an error.
pub trait Solver {
    /// Sends commands and returns all that they print. `limit` is the wall-clock kill behind Z3's own `rlimit`.
    fn run(&mut self, smtlib: &str, limit: Duration) -> Result<String, SolverError>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SolverError {
    /// Like `OutOfMemory`, it ends one query. The search goes on, but its result depends on the machine.
    TimedOut,
    OutOfMemory,
    /// Like `Failed`, it ends the search.
    Cancelled,
    Failed(String),
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The benchmark's baseline: every number is a Float64, and the solver gets ten seconds.
    pub direct_float64: bool,
    /// Checked between queries.
    pub cancel: Arc<AtomicBool>,
    /// Fills [`Report::text`].
    pub keep_text: bool,
    /// Inputs that satisfy `when`. They spare the search for a witness, and a proof's encoding is checked on them.
    pub samples: Vec<Vec<Value>>,
    /// A failing input that is already known. It spares the search for one; a proof is still tried.
    pub counterexample: Option<Vec<Value>>,
    /// Counterexamples that the real code did not confirm.
    pub rejected: Vec<Vec<Value>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub verdict: Verdict,
    /// False if the clock, the memory, a cancellation or a broken solver had a part in an `Unknown`.
    pub cacheable: bool,
    /// All the SMT-LIB that was sent, if it was asked for.
    pub text: String,
    pub queries: u32,
    /// The solver's work, in its own machine-independent units.
    pub rlimit: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Proven {
        /// Those of this proof, beyond the ones that every proof makes.
        assumptions: Vec<String>,
        /// Satisfies `when` in the interpreter.
        witness: Vec<Value>,
        method: String,
    },
    /// In the interpreter it fails, or reaches something unmodelled. Only the real code can confirm it.
    Counterexample {
        input: Vec<Value>,
    },
    /// Nothing satisfies `when`.
    Vacuous,
    Unknown {
        cause: Cause,
        reason: String,
        span: Option<Span>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    GaveUp,
    Unsupported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Int, or Real with facts about rounding, chosen for each value; bit-vectors for bit operations.
    Arithmetic,
    Float64,
}

impl Encoding {
    pub const ALL: [Self; 2] = [Self::Arithmetic, Self::Float64];
}

/// How an encoding compares with the interpreter on one input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Probe {
    /// It allows the interpreter's outcome and no other.
    Exact,
    /// It allows that outcome, and perhaps others.
    Allowed,
    /// It rules that outcome out, so its proofs cannot be trusted.
    Contradicted(String),
    Undecided(String),
}
