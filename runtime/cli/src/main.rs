//! The `eutaxy` binary. May import every crate.

fn main() {}
