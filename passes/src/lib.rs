//! IR to IR, and IR to facts. May import `ir`; does no I/O.
//!
//! Each pass keeps the interpreter's outcome on every input, fuel aside. `tests/programs` holds them to that.

mod dependence;
mod loops;
mod range;
mod recursion;

pub use dependence::{free_variables, recursive_functions};
pub use loops::methods_to_loops;
pub use range::Range;
pub use recursion::recursion_to_loops;
