//! The crate's public interface, on real files and the real Z3.

mod wrangler;
mod z3;
