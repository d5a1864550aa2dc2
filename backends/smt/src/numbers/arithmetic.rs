//! Doubles as Ints and Reals: each operation is the exact one, then `Round` unless ranges show that nothing is lost.

use eutaxy_ir::Op;
use eutaxy_ir::number::MAX_SAFE_INTEGER;
use num_rational::BigRational;

use crate::symbolic::{Machine, Number, Sym};
use crate::term::{EXACT_LIMIT, FALSE, Kind, ONE, Sort, TRUE, Term, ZERO};

/// How many `Ite`s deep rounding to an integer looks for a quotient.
const QUOTIENT_DEPTH: u32 = 5;

impl Machine<'_> {
    pub(super) fn on_exact(&mut self, op: Op, operands: &[Number]) -> Sym {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let nan = self.terms.or(a.nan, b.nan);
        let holds = match op {
            Op::IsNaN => return Sym::Scalar(nan),
            Op::Eq => self.terms.equal(a.value, b.value),
            Op::Lt => self.terms.lt(a.value, b.value),
            Op::Le => self.terms.le(a.value, b.value),
            Op::Gt => self.terms.lt(b.value, a.value),
            Op::Ge => self.terms.le(b.value, a.value),
            Op::IsFinite => self.within(a.value, f64::MAX),
            Op::IsInteger | Op::IsSafeInteger => {
                let small = self.within(a.value, if op == Op::IsInteger { f64::MAX } else { MAX_SAFE_INTEGER });
                let whole = self.is_whole(a.value);
                self.terms.and(whole, small)
            }
            _ if nan == TRUE => return Sym::Number(self.number(f64::NAN)),
            _ => {
                let mut result = self.compute(op, a, b);
                result.nan = self.terms.or(nan, result.nan);
                if !self.settings.needs.signed_zeros {
                    result.minus = FALSE;
                }
                return Sym::Number(result);
            }
        };
        Sym::Scalar(self.terms.ite(nan, FALSE, holds))
    }

    /// For operands that are not NaN.
    fn compute(&mut self, op: Op, a: Number, b: Number) -> Number {
        let plain = |value, minus| Number { value, nan: FALSE, minus };
        match op {
            Op::Neg => plain(self.terms.neg(a.value), self.terms.not(a.minus)),
            Op::Add => self.add(a, b),
            Op::Sub => {
                let negated = self.compute(Op::Neg, b, b);
                self.add(a, negated)
            }
            Op::Mul => self.multiply(a, b),
            Op::Div => self.divide(a, b),
            Op::Rem => self.remainder(a, b),
            Op::Min | Op::Max => {
                let value =
                    if op == Op::Min { self.terms.min(a.value, b.value) } else { self.terms.max(a.value, b.value) };
                let signs = [self.sign_bit(a), self.sign_bit(b)];
                let minus = if op == Op::Min { self.terms.any(signs) } else { self.terms.all(signs) };
                plain(self.settle(value), minus)
            }
            Op::Abs => {
                let size = self.terms.abs(a.value);
                plain(self.settle(size), FALSE)
            }
            Op::Sign => {
                let (negative, positive, below) =
                    (self.terms.lt(a.value, ZERO), self.terms.lt(ZERO, a.value), self.terms.int(-1));
                let not_negative = self.terms.ite(positive, ONE, ZERO);
                plain(self.terms.ite(negative, below, not_negative), a.minus)
            }
            _ => plain(self.integer_near(op, a.value, QUOTIENT_DEPTH), self.sign_bit(a)),
        }
    }

    fn within(&mut self, value: Term, size: f64) -> Term {
        let size = self.terms.double(size);
        self.terms.at_most_in_size(value, size)
    }

    fn is_infinite(&mut self, value: Term) -> Term {
        if self.range(value).is_bounded() {
            return FALSE;
        }
        let finite = self.within(value, f64::MAX);
        self.terms.not(finite)
    }

    pub fn is_finite_or_infinity(&mut self, value: Term) -> Term {
        let limits = [f64::INFINITY, f64::NEG_INFINITY].map(|limit| self.terms.double(limit));
        let ways =
            [self.within(value, f64::MAX), self.terms.equal(value, limits[0]), self.terms.equal(value, limits[1])];
        self.terms.any(ways)
    }

    fn is_zero(&mut self, value: Term) -> Term {
        let zero = self.terms.equal(value, ZERO);
        self.settle(zero)
    }

    fn sign_bit(&mut self, number: Number) -> Term {
        let (negative, zero) = (self.terms.lt(number.value, ZERO), self.terms.equal(number.value, ZERO));
        let minus_zero = self.terms.and(zero, number.minus);
        self.terms.or(negative, minus_zero)
    }

    fn infinity(&mut self, negative: Term) -> Term {
        let [below, above] = [f64::NEG_INFINITY, f64::INFINITY].map(|value| self.terms.double(value));
        self.terms.ite(negative, below, above)
    }

    /// The double nearest to an exact result.
    pub(super) fn nearest(&mut self, exact: Term) -> Term {
        let exact = self.terms.as_int(exact).unwrap_or(exact);
        if self.terms[exact].sort == Sort::Int && self.range(exact).magnitude() <= EXACT_LIMIT {
            return exact;
        }
        let rounded = self.terms.round(exact);
        let range = self.range(rounded);
        let mut value = rounded;
        for (end, largest) in [(range.low, f64::MIN), (range.high, f64::MAX)] {
            if end.is_infinite() {
                let (largest, infinity) = (self.terms.double(largest), self.terms.double(end));
                let fits = if end > 0.0 { self.terms.le(value, largest) } else { self.terms.le(largest, value) };
                value = self.terms.ite(fits, value, infinity);
            }
        }
        value
    }

    fn add(&mut self, a: Number, b: Number) -> Number {
        let (a_infinite, b_infinite) = (self.is_infinite(a.value), self.is_infinite(b.value));
        let opposed = self.signs_differ(a.value, b.value);
        let exact = self.terms.add(a.value, b.value);
        let finite = self.nearest(exact);
        let unless_a = self.terms.ite(b_infinite, b.value, finite);
        let zero = self.terms.equal(a.value, ZERO);
        Number {
            value: self.terms.ite(a_infinite, a.value, unless_a),
            nan: self.terms.all([a_infinite, b_infinite, opposed]),
            minus: self.terms.all([a.minus, b.minus, zero]),
        }
    }

    fn signs_differ(&mut self, a: Term, b: Term) -> Term {
        let [a, b] = [a, b].map(|value| {
            let negative = self.terms.lt(value, ZERO);
            self.settle(negative)
        });
        self.terms.differ(a, b)
    }

    fn sign_bits_differ(&mut self, a: Number, b: Number) -> Term {
        let (a, b) = (self.sign_bit(a), self.sign_bit(b));
        self.terms.differ(a, b)
    }

    fn multiply(&mut self, a: Number, b: Number) -> Number {
        let (a_infinite, b_infinite) = (self.is_infinite(a.value), self.is_infinite(b.value));
        let (a_zero, b_zero) = (self.is_zero(a.value), self.is_zero(b.value));
        let undefined = [self.terms.and(a_infinite, b_zero), self.terms.and(b_infinite, a_zero)];
        let (infinite, negative) = (self.terms.or(a_infinite, b_infinite), self.signs_differ(a.value, b.value));
        let exact = self.terms.mul(a.value, b.value);
        let (infinity, finite) = (self.infinity(negative), self.nearest(exact));
        Number {
            value: self.terms.ite(infinite, infinity, finite),
            nan: self.terms.any(undefined),
            minus: self.sign_bits_differ(a, b),
        }
    }

    fn divide(&mut self, a: Number, b: Number) -> Number {
        let (a_infinite, b_infinite) = (self.is_infinite(a.value), self.is_infinite(b.value));
        let (a_zero, b_zero) = (self.is_zero(a.value), self.is_zero(b.value));
        let undefined = [self.terms.and(a_infinite, b_infinite), self.terms.and(a_zero, b_zero)];
        let (infinite, negative) = (self.terms.or(a_infinite, b_zero), self.sign_bits_differ(a, b));
        let exact = self.terms.divide(a.value, b.value);
        let (infinity, finite) = (self.infinity(negative), self.nearest(exact));
        let finite = self.terms.ite(b_infinite, ZERO, finite);
        Number { value: self.terms.ite(infinite, infinity, finite), nan: self.terms.any(undefined), minus: negative }
    }

    /// Always exact, and with the sign of the dividend.
    fn remainder(&mut self, a: Number, b: Number) -> Number {
        let undefined = [self.is_infinite(a.value), self.is_zero(b.value)];
        let rest = if [a, b].iter().all(|it| self.terms[it.value].sort == Sort::Int) {
            self.truncating(Op::Rem, a.value, b.value)
        } else {
            let ratio = self.terms.divide(a.value, b.value);
            let times = self.exact_integer(Op::Trunc, ratio);
            let taken = self.terms.mul(times, b.value);
            self.terms.sub(a.value, taken)
        };
        // An infinite divisor is larger than any dividend, so it needs no case of its own.
        Number { value: rest, nan: self.terms.any(undefined), minus: self.sign_bit(a) }
    }

    /// `Div` or `Rem` of Ints, rounding towards zero.
    pub(super) fn truncating(&mut self, op: Op, a: Term, b: Term) -> Term {
        let euclidean = if op == Op::Div { crate::term::Terms::div } else { crate::term::Terms::modulo };
        let (not_negative, negated) = (self.terms.le(ZERO, a), self.terms.neg(a));
        let (above, mirrored) = (euclidean(&mut self.terms, a, b), euclidean(&mut self.terms, negated, b));
        let (not_negative, below) = (self.settle(not_negative), self.terms.neg(mirrored));
        self.terms.ite(not_negative, above, below)
    }

    /// The integers whose quotient `value` is the rounding of, and when that rounding cannot reach or cross an integer
    /// (or, with `halves`, the middle of two): the quotient is at least 1/divisor from one, and the error is less.
    fn quotient(&mut self, value: Term, halves: bool) -> Option<(Term, Term, Term)> {
        let [exact] = self.terms.parts(value, Kind::Round)?;
        let (dividend, divisor) = self.terms.as_fraction(exact)?;
        let limit = if halves { EXACT_LIMIT / 4.0 } else { MAX_SAFE_INTEGER };
        let (small, by_zero) = (self.within(dividend, limit), self.is_zero(divisor));
        let small = self.settle(small);
        let moderate = !self.terms.is_constant(divisor) || self.terms[divisor].range.magnitude() <= 1e12;
        moderate.then(|| (dividend, divisor, self.terms.and_not(small, by_zero)))
    }

    fn is_whole(&mut self, value: Term) -> Term {
        let general = self.terms.is_int(value);
        let Some((dividend, divisor, exact)) = self.quotient(value, false) else { return general };
        let rest = self.terms.modulo(dividend, divisor);
        let divides = self.terms.equal(rest, ZERO);
        self.terms.ite(exact, divides, general)
    }

    /// `Floor`, `Ceil`, `Round` or `Trunc`.
    fn integer_near(&mut self, op: Op, value: Term, depth: u32) -> Term {
        if let Some(whole) = self.terms.as_int(value) {
            return whole;
        }
        if let Some([condition, a, b]) = self.terms.parts(value, Kind::Ite).filter(|_| depth > 0) {
            let sides = [(condition, a), (self.terms.not(condition), b)];
            let [a, b] = sides.map(|(taken, side)| self.supposing(taken, |it| it.integer_near(op, side, depth - 1)));
            return self.terms.ite(condition, a, b);
        }
        let general = self.exact_integer(op, value);
        let Some((dividend, divisor, exact)) = self.quotient(value, op == Op::Round) else { return general };
        let (positive, flipped) = (self.terms.le(ZERO, divisor), [dividend, divisor].map(|it| self.terms.neg(it)));
        let (above, below) =
            (self.integer_quotient(op, dividend, divisor), self.integer_quotient(op, flipped[0], flipped[1]));
        let positive = self.settle(positive);
        let quotient = self.terms.ite(positive, above, below);
        self.terms.ite(exact, quotient, general)
    }

    /// For a positive divisor.
    fn integer_quotient(&mut self, op: Op, dividend: Term, divisor: Term) -> Term {
        match op {
            Op::Floor => self.terms.div(dividend, divisor),
            Op::Trunc => self.truncating(Op::Div, dividend, divisor),
            _ if let Some(size) = self.terms.value(divisor) => {
                let bias = if op == Op::Ceil { size.to_integer() - 1 } else { size.to_integer() / 2 };
                let bias = self.terms.int(bias);
                let raised = self.terms.add(dividend, bias);
                self.terms.div(raised, divisor)
            }
            _ => {
                let (floor, rest) = (self.terms.div(dividend, divisor), self.terms.modulo(dividend, divisor));
                let twice = self.terms.add(rest, rest);
                let up = if op == Op::Ceil { self.terms.lt(ZERO, rest) } else { self.terms.le(divisor, twice) };
                let next = self.terms.plus(floor, 1);
                self.terms.ite(up, next, floor)
            }
        }
    }

    fn exact_integer(&mut self, op: Op, value: Term) -> Term {
        match op {
            Op::Floor => self.terms.floor(value),
            Op::Ceil => {
                let negated = self.terms.neg(value);
                let floor = self.terms.floor(negated);
                self.terms.neg(floor)
            }
            Op::Round => {
                let half = self.terms.ratio(BigRational::new(1.into(), 2.into()));
                let raised = self.terms.add(value, half);
                self.terms.floor(raised)
            }
            _ => {
                let not_negative = self.terms.le(ZERO, value);
                let (floor, ceiling) = (self.exact_integer(Op::Floor, value), self.exact_integer(Op::Ceil, value));
                let not_negative = self.settle(not_negative);
                self.terms.ite(not_negative, floor, ceiling)
            }
        }
    }
}
