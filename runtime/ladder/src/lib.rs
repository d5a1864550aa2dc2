//! CHECKED, TESTED and PROVEN. May import the pure crates, `host` and `report`.
