//! The typed pure IR, JavaScript values, and what each operation means.
//!
//! Imports no other Eutaxy crate and does no I/O. Start at [`ExprKind`] and [`Op`]; [`verify`] lists the rules, and
//! the [`Interpreter`] is the definition that every backend is held to.

mod diagnostic;
mod expr;
mod interpret;
pub mod number;
mod op;
mod program;
mod regex;
mod string;
mod text;
mod types;
mod value;
mod verify;
mod wire;

pub use diagnostic::{Diagnostic, Severity, Span};
pub use expr::{Each, Expr, ExprKind, FieldInit, Loop, Method, Source, Var};
pub use interpret::{DEFAULT_FUEL, Interpreter, Outcome, apply};
pub use op::Op;
pub use program::{Claim, Effects, FuncId, Function, Goal, Program, Variable};
pub use regex::Regex;
pub use string::JsString;
pub use text::{ParseError, parse, parse_type, parse_value};
pub use types::{Field, Literal, Type};
pub use value::Value;
pub use verify::{VerifyError, verify};

/// Runs `work` with stack to spare. Call it at each level of a recursion that follows the user's nesting.
pub fn with_stack<R>(work: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(256 * 1024, 8 * 1024 * 1024, work)
}
