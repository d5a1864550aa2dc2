//! TypeScript to IR. May import `ir`; does no I/O.
