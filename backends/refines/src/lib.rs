//! Holds the decisions, reads and writes of a run against the IR. May import `ir`; does no I/O.
