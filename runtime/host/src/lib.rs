//! Finds, installs and runs outside programs. Imports no other Eutaxy crate.
