//! Regular languages over UTF-16 units.

use std::collections::BTreeSet;

/// Matches whole strings: the frontend has already turned a missing anchor into "anything".
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Regex {
    /// One unit in any of these inclusive ranges.
    Class(Vec<(u16, u16)>),
    Sequence(Vec<Regex>),
    Either(Vec<Regex>),
    Repeat {
        inner: Box<Regex>,
        min: u32,
        max: Option<u32>,
    },
}

impl Regex {
    pub fn anything() -> Self {
        Self::Repeat { inner: Box::new(Self::Class(vec![(0, u16::MAX)])), min: 0, max: None }
    }

    pub fn matches(&self, text: &[u16]) -> bool {
        self.advance(text, BTreeSet::from([0])).contains(&text.len())
    }

    /// Where a match can end, given where it can start.
    fn advance(&self, text: &[u16], mut starts: BTreeSet<usize>) -> BTreeSet<usize> {
        match self {
            Self::Class(ranges) => {
                let in_class = |unit: &u16| ranges.iter().any(|(low, high)| (low..=high).contains(&unit));
                starts.into_iter().filter(|&at| text.get(at).is_some_and(in_class)).map(|at| at + 1).collect()
            }
            Self::Sequence(parts) => parts.iter().fold(starts, |starts, part| part.advance(text, starts)),
            Self::Either(options) => options.iter().flat_map(|option| option.advance(text, starts.clone())).collect(),
            Self::Repeat { inner, min, max } => {
                // Past one round for each unit, only empty matches are left, and they change nothing.
                for _ in 0..(*min as usize).min(text.len() + 1) {
                    starts = inner.advance(text, starts);
                }
                let mut ends = starts.clone();
                for _ in *min..max.unwrap_or(u32::MAX) {
                    starts = inner.advance(text, starts).into_iter().filter(|&at| ends.insert(at)).collect();
                    if starts.is_empty() {
                        break;
                    }
                }
                ends
            }
        }
    }
}
