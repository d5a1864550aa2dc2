//! SMT-LIB encodings and the proof search over them. May import `ir` and `passes`; does no I/O.
