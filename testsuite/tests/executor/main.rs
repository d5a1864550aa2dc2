//! The executor, through `eutaxy check` on real workerd: small Workers that each show one rule.

mod d1;
mod drives;
mod externals;
mod faults;
mod idioms;
mod isolation;
mod lambda;
mod misbehaving;
mod mistakes;
mod object_cases;
mod objects;
mod project;
mod queues;
mod services;
mod stores;
mod workflows;
