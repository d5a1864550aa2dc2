//! Addresses, in the small form that the search works with.

use std::hash::{Hash, Hasher};
use std::sync::Mutex;

use eutaxy_report::Address;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::hash::stable;

/// Stands for an [`Address`]. It is made of hashes alone, so it is the same whichever executor met it first.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub id: u64,
    /// Shared by the places that are most likely one line of the Worker.
    pub site: u32,
    pub invocation: u32,
    pub target: u32,
    /// It is where an effect takes effect, and not its answer, a start or a timer.
    pub is_effect: bool,
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Place {}

impl Hash for Place {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.id);
    }
}

/// The address of every place met so far.
#[derive(Default)]
pub struct Book(Mutex<FxHashMap<Place, Address>>);

impl Book {
    pub fn place(&self, address: Address) -> Place {
        let place = Place {
            id: stable(&address),
            site: stable(&(pattern(&address.target), &address.op, pattern(&address.detail), &address.phase)) as u32,
            invocation: stable(&address.invocation) as u32,
            target: stable(&address.target) as u32,
            is_effect: address.phase.is_empty(),
        };
        self.0.lock().expect("nothing panics under this lock").entry(place).or_insert(address);
        place
    }

    pub fn address(&self, place: Place) -> Address {
        self.0.lock().expect("nothing panics under this lock")[&place].clone()
    }
}

/// Puts `*` for each word that holds a digit, since those are ids and not code. SQL's `?1` stays.
pub fn pattern(text: &str) -> String {
    let words = text.chars().chunk_by(|&letter| letter.is_alphanumeric() || matches!(letter, '_' | '-' | '?'));
    let words = words.into_iter().map(|(_, letters)| letters.collect::<String>());
    let is_id = |word: &str| word.contains(|letter: char| letter.is_ascii_digit()) && !word.starts_with('?');
    match text.split_once(':') {
        // A target's kind, such as `D1`.
        Some((kind @ ("D1" | "R2"), rest)) => format!("{kind}:{}", pattern(rest)),
        _ => words.map(|word| if is_id(&word) { "*".to_owned() } else { word }).collect(),
    }
}

#[test]
fn a_pattern_hides_ids_only() {
    assert_eq!(pattern("/orders/ord_17/items/3f2a-9c"), "/orders/*/items/*");
    assert_eq!(pattern("SELECT a FROM t WHERE id = ?1"), "SELECT a FROM t WHERE id = ?1");
    assert_eq!(pattern("D1:DB"), "D1:DB");
}
