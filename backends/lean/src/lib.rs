//! Lean definitions, theorems and goal files. May import `ir` and `passes`; does no I/O.
