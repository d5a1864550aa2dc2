//! Search, invariants and shrinking over simulated runs. May import `ir`, `refines`, `host` and `report`.

pub mod protocol;
