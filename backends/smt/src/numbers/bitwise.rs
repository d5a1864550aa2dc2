//! Bit operations on numbers: as arithmetic while all of them are shifts and masks by constants, else on bit-vectors.

use eutaxy_ir::{Op, number};

use crate::symbolic::{Machine, Number};
use crate::term::{Kind, Term, WORD, power_of_two};

pub fn is_bitwise(op: Op) -> bool {
    matches!(op, Op::BitNot | Op::BitAnd | Op::BitOr | Op::BitXor | Op::Shl | Op::Shr | Op::UShr | Op::Imul)
}

impl Machine<'_> {
    pub(super) fn on_words(&mut self, op: Op, operands: &[Number]) -> Number {
        if !self.is_float() && !self.settings.needs.bit_vectors {
            match self.without_bit_vectors(op, operands) {
                Some(value) => return Number::plain(value),
                None => self.needs.bit_vectors = true,
            }
        }
        let mut words: Vec<_> = operands.iter().map(|&number| self.word_of(number)).collect();
        if matches!(op, Op::Shl | Op::Shr | Op::UShr) {
            words[1] = match self.known_double(operands[1]) {
                Some(count) => self.terms.word(number::to_uint32(count) % 32),
                None => {
                    let mask = self.terms.word(31);
                    self.terms.builtin("bvand", &[words[1], mask], WORD)
                }
            };
        }
        let name = match op {
            Op::BitNot => "bvnot",
            Op::BitAnd => "bvand",
            Op::BitOr => "bvor",
            Op::BitXor => "bvxor",
            Op::Shl => "bvshl",
            Op::Shr => "bvashr",
            Op::UShr => "bvlshr",
            _ => "bvmul",
        };
        let (word, signed) = (self.terms.builtin(name, &words, WORD), op != Op::UShr);
        Number::plain(if self.is_float() {
            self.terms.float_of_word(word, signed)
        } else {
            self.terms.integer_of_bits(word, signed)
        })
    }

    fn word_of(&mut self, number: Number) -> Term {
        if self.is_float() {
            return self.terms.word_of_float(number.value);
        }
        // The infinities are multiples of 2^32, as they should be.
        let integer = self.truncated(number);
        let word = self.terms.bits(integer);
        for term in self.terms.inside([word]) {
            let converted = self.terms.parts(term, Kind::ToBits).and_then(|[inner]| self.terms.applied(inner));
            self.needs.words.extend(converted.and_then(|symbol| self.input_symbols.get(&symbol)).cloned());
        }
        word
    }

    fn without_bit_vectors(&mut self, op: Op, operands: &[Number]) -> Option<Term> {
        let commutes = !matches!(op, Op::Shl | Op::Shr | Op::UShr);
        let (unknown, constant) = match *operands {
            [a] => (a, 0),
            [a, b] if let Some(b) = self.known_double(b) => (a, number::to_uint32(b)),
            [a, b] if commutes => (b, number::to_uint32(self.known_double(a)?)),
            _ => return None,
        };
        let value = self.truncated(unknown);
        let power = |machine: &mut Self, exponent: u32| machine.terms.ratio(power_of_two(exponent.into()));
        let unwrapped = match op {
            Op::BitNot => {
                let negated = self.terms.neg(value);
                self.terms.plus(negated, -1)
            }
            Op::BitOr | Op::BitXor if constant == 0 => value,
            Op::BitAnd if constant != 0 && (u64::from(constant >> constant.trailing_zeros()) + 1).is_power_of_two() => {
                let (low, width) = (power(self, constant.trailing_zeros()), power(self, constant.count_ones()));
                let shifted = self.terms.div(value, low);
                let field = self.terms.modulo(shifted, width);
                self.terms.mul(low, field)
            }
            Op::Shl => self.terms.scale(power_of_two((constant % 32).into()), value),
            Op::Shr | Op::UShr => {
                let (wrapped, divisor) = (self.wrapped(value, op == Op::Shr), power(self, constant % 32));
                return Some(self.terms.div(wrapped, divisor));
            }
            _ => return None,
        };
        Some(self.wrapped(unwrapped, true))
    }

    /// ToInt32 or ToUint32 of an Int.
    fn wrapped(&mut self, value: Term, signed: bool) -> Term {
        let (bias, range) = (if signed { 1 << 31 } else { 0 }, self.range(value));
        if range.low >= -bias as f64 && range.high < ((1 << 32) - bias) as f64 {
            return value;
        }
        let (biased, modulus) = (self.terms.plus(value, bias), self.terms.int(1i64 << 32));
        let rest = self.terms.modulo(biased, modulus);
        self.terms.plus(rest, -bias)
    }
}
