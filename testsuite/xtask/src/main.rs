//! `cargo xtask`: set-up, tests, the demo and benchmarks.

fn main() {}
