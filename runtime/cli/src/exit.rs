//! Exit codes.

/// Ordered by which one wins over several scenarios.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Success,
    Unsupported,
    Violated,
    Error,
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Exit::Success => 0,
            Exit::Violated => 1,
            Exit::Unsupported => 2,
            Exit::Error => 3,
        }
    }

    pub fn worst(self, other: Exit) -> Exit {
        self.max(other)
    }
}
