//! IR to IR, and IR to facts. May import `ir`; does no I/O.
