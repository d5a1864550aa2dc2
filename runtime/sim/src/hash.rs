//! Hashes that are the same in every process, so that a search is too.

use std::hash::{DefaultHasher, Hash, Hasher};

pub fn stable(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Folds a few numbers into one, fast enough for every step of every run.
pub fn mix(parts: impl IntoIterator<Item = u64>) -> u64 {
    parts.into_iter().fold(0x243f_6a88_85a3_08d3, |state, part| {
        let product = u128::from(state ^ part) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    })
}
