//! `eutaxy report`, through the built binary.

mod corpus;
