//! Bigints are Ints. A bit operation or a power that is not plain arithmetic is an unknown function of its operands.

use eutaxy_ir::{Op, Value};
use num_traits::{One, Signed, ToPrimitive};

use crate::symbolic::{Machine, Number, Sym};
use crate::term::{Domain, ONE, Sort, Term};

/// The most values of an exponent or a shift that are each given a case.
const MAX_CASES: f64 = 128.0;

impl Machine<'_> {
    pub fn on_bigints(&mut self, op: Op, operands: &[Term]) -> Sym {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let constants = operands.iter().map(|&it| self.terms.value(it).map(|value| Value::from(value.to_integer())));
        if let Some(Ok(Value::BigInt(value))) =
            constants.collect::<Option<Vec<_>>>().map(|all| eutaxy_ir::apply(op, &all))
        {
            return Sym::Scalar(self.terms.int((*value).clone()));
        }
        Sym::Scalar(match op {
            Op::ToNumber if self.is_float() => return Sym::Number(self.whole(a)),
            Op::ToNumber => return Sym::Number(Number::plain(self.nearest(a))),
            Op::Lt => self.terms.lt(a, b),
            Op::Le => self.terms.le(a, b),
            Op::Gt => self.terms.lt(b, a),
            Op::Ge => self.terms.le(b, a),
            Op::Neg => self.terms.neg(a),
            Op::Add => self.terms.add(a, b),
            Op::Sub => self.terms.sub(a, b),
            Op::Mul => self.terms.mul(a, b),
            Op::Div | Op::Rem => self.truncating(op, a, b),
            Op::BitNot => {
                let negated = self.terms.neg(a);
                self.terms.plus(negated, -1)
            }
            Op::Pow | Op::Shl | Op::Shr => self.by_each_amount(op, a, b),
            _ => {
                self.masked(op, a, b).or_else(|| self.masked(op, b, a)).unwrap_or_else(|| self.unknown_result(op, a, b))
            }
        })
    }

    fn unknown_result(&mut self, op: Op, a: Term, b: Term) -> Term {
        self.terms.opaque(op.name(), Domain::of(Sort::Int), &[a, b])
    }

    fn masked(&mut self, op: Op, value: Term, mask: Term) -> Option<Term> {
        let modulus: num_bigint::BigInt = self.terms.value(mask)?.to_integer() + 1;
        let low_bits = op == Op::BitAnd && modulus.is_positive() && modulus.magnitude().count_ones().is_one();
        let modulus = self.terms.int(modulus);
        low_bits.then(|| self.terms.modulo(value, modulus))
    }

    fn by_each_amount(&mut self, op: Op, a: Term, amount: Term) -> Term {
        let mut result = self.unknown_result(op, a, amount);
        let range = self.range(amount);
        let most = if op == Op::Pow && !self.terms.is_constant(a) { 8.0 } else { 4096.0 };
        let (low, high) = (range.low.max(0.0), range.high.min(range.low.max(0.0) + MAX_CASES).min(most));
        let complete = (low, high) == (range.low, range.high);
        for count in (low as i64..=high as i64).rev() {
            let (count_term, scale) = (self.terms.int(count), self.terms.ratio(crate::term::power_of_two(count)));
            let value = match (op, self.terms.value(a)) {
                (Op::Shl, _) => self.terms.mul(scale, a),
                (Op::Shr, _) => self.terms.div(a, scale),
                (_, Some(base)) => self.terms.int(base.to_integer().pow(count.to_u32().unwrap_or(0))),
                _ => (0..count).fold(ONE, |product, _| self.terms.mul(product, a)),
            };
            let here = self.terms.equal(amount, count_term);
            result = if complete && count == high as i64 { value } else { self.terms.ite(here, value, result) };
        }
        result
    }
}
