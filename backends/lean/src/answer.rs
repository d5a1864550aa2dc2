//! What is asked of Lean, and what it answers.

use eutaxy_ir::{Span, Value};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub struct Task {
    /// An index into the program's claims.
    pub claim: usize,
    /// Inputs that satisfy `when`. There may be none.
    pub witnesses: Vec<Vec<Value>>,
    /// Inputs on which to hold the emitted Lean to the interpreter.
    pub probes: Vec<Vec<Value>>,
    /// An input is known to fail, so only the first attempt is made.
    pub refuted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Model {
    /// It holds in JavaScript.
    Exact,
    /// It holds if every number is a mathematical integer.
    Integer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    GaveUp,
    Unsupported,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    Proven {
        model: Model,
        supplied: bool,
        /// Those particular to this proof.
        assumptions: Vec<String>,
    },
    Unknown {
        cause: Cause,
        reason: String,
        span: Option<Span>,
        /// False if Lean was killed, since another run may get further.
        cacheable: bool,
    },
}

impl Answer {
    pub fn proven(model: Model, supplied: bool) -> Self {
        let integers = "every number is a mathematical integer: NaN, fractions, -0 and rounding are left out";
        Self::Proven {
            model,
            supplied,
            assumptions: Vec::from_iter((model == Model::Integer).then(|| integers.into())),
        }
    }

    pub fn gave_up(reason: impl Into<String>) -> Self {
        Self::Unknown { cause: Cause::GaveUp, reason: reason.into(), span: None, cacheable: true }
    }

    /// Whether a proof from the user could settle it.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Unknown { cause: Cause::GaveUp, .. })
    }
}
