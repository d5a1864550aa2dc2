//! Talking to the solver: terms to text, and replies to values.

mod horn;
mod print;
mod query;
mod reply;
mod session;

pub use horn::Steps;
pub use query::{Detail, Query};
pub use reply::{Constant, Model};
pub use session::{Answer, Interrupted, Session};
