//! The typed pure IR and its meaning. Imports no other Eutaxy crate and does no I/O.
