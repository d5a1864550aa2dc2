//! Simplifying constructors: between Ints and 32-bit vectors, crossing as seldom as possible.

use num_bigint::BigInt;
use num_traits::{Euclid, ToPrimitive};

use super::{Kind, Sort, Term, Terms};

pub const WORD: Sort = Sort::Bits(32);

impl Terms {
    pub fn word(&mut self, value: u32) -> Term {
        self.constant(BigInt::from(value).into(), WORD)
    }

    /// An Int modulo 2^32.
    pub fn bits(&mut self, a: Term) -> Term {
        let (kind, args) = (self[a].kind.clone(), self[a].args.clone());
        self.remembered(Kind::ToBits, a, a, |terms| match (kind, &args[..]) {
            (Kind::Rational(value), _) => {
                terms.constant(value.numer().rem_euclid(&(BigInt::from(1) << 32)).into(), WORD)
            }
            (Kind::FromBits { .. }, &[word]) => word,
            (Kind::Ite, &[condition, x, y]) => {
                let (x, y) = (terms.bits(x), terms.bits(y));
                terms.ite(condition, x, y)
            }
            (kind @ (Kind::Add | Kind::Mul), &[x, y]) => {
                let words = [terms.bits(x), terms.bits(y)];
                terms.builtin(if kind == Kind::Add { "bvadd" } else { "bvmul" }, &words, WORD)
            }
            _ => terms.raw(Kind::ToBits, &[a], WORD),
        })
    }

    pub fn integer_of_bits(&mut self, word: Term, signed: bool) -> Term {
        match self.value(word).and_then(|value| value.to_u32()) {
            Some(value) if signed => self.int(value as i32),
            Some(value) => self.int(value),
            None => self.raw(Kind::FromBits { signed }, &[word], Sort::Int),
        }
    }

    /// A comparison of two Ints that are both read from bit-vectors, made on those.
    pub fn on_bit_vectors(&mut self, comparison: Term) -> Option<Term> {
        let name = match self[comparison].kind {
            Kind::Le => "bvsle",
            Kind::Equal => "=",
            _ => return None,
        };
        let sides = self[comparison].args.clone();
        if sides.iter().any(|&side| !self[side].bitwise) || sides.iter().all(|&side| self[side].cases) {
            return None;
        }
        let wide = [sides[0], sides[1]].map(|side| self.map_cases("widen", side, &Self::widen));
        Some(self.builtin(name, &wide, Sort::Bool))
    }

    /// As a signed vector that holds any 32-bit integer, signed or not.
    fn widen(&mut self, leaf: Term) -> Term {
        let wide = Sort::Bits(34);
        match (self[leaf].kind.clone(), self[leaf].args.clone()) {
            (Kind::FromBits { signed: true }, word) => self.builtin("(_ sign_extend 2)", &word, wide),
            (Kind::Rational(value), _) => {
                self.constant(value.numer().rem_euclid(&(BigInt::from(1) << 34)).into(), wide)
            }
            (_, word) => self.builtin("(_ zero_extend 2)", &word, wide),
        }
    }
}
