//! The report as data, and its renderings. May import `ir`.
