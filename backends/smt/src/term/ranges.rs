//! The range of a term, from the ranges of its parts.

use eutaxy_passes::Range;
use num_traits::{One, Signed, ToPrimitive};

use super::arithmetic::range_of;
use super::{Domain, Kind, Sort, Term, Terms, rational};

/// Every integer up to this is a double.
pub const EXACT_LIMIT: f64 = 9_007_199_254_740_992.0;
/// Of arrays and strings.
pub const LENGTHS: Range = Range::new(0.0, u32::MAX as f64);
pub const FALSE_RANGE: Range = Range::ZERO;
pub const TRUE_RANGE: Range = Range::point(1.0);
pub const TRUTHS: Range = Range::new(0.0, 1.0);

fn truth(surely: bool, never: bool) -> Range {
    match (surely, never) {
        (true, _) => TRUE_RANGE,
        (_, true) => FALSE_RANGE,
        _ => TRUTHS,
    }
}

impl Terms {
    pub(super) fn transfer(&self, kind: &Kind, args: &[Term], sort: Sort, of: &mut dyn FnMut(Term) -> Range) -> Range {
        match (kind, args) {
            (Kind::Bool(value), _) => truth(*value, true),
            (Kind::Rational(value), _) => range_of(value),
            (Kind::Apply(symbol), _) => self.symbol_domain(*symbol).range,
            (Kind::Variable(_, domain), _) => domain.range,
            (Kind::Not, &[a]) => TRUE_RANGE + -of(a),
            (Kind::And, &[a, b]) => of(b) * of(a),
            (Kind::Ite, &[condition, a, b]) => {
                let possible = of(condition);
                let mut side = |branch: Term, taken: bool| {
                    let reached = possible.contains(f64::from(taken));
                    if reached { of(branch).meet(self.implied(branch, condition, taken, 2, of)) } else { Range::EMPTY }
                };
                let both = side(a, true).join(side(b, false));
                if both.is_empty() { of(a).join(of(b)) } else { both }
            }
            (Kind::Equal, &[a, b]) => {
                let (a, b) = (of(a), of(b));
                truth(a == b && a.only_value().is_some(), a.meet(b).is_empty())
            }
            (Kind::Le, &[a, b]) => {
                let (a, b) = (of(a), of(b));
                truth(a.high <= b.low, a.low > b.high)
            }
            (Kind::IsInt, &[a]) => {
                truth(of(a).only_value().is_some_and(|x| x.fract() == 0.0), of(a).integers().is_empty())
            }
            (Kind::Add, &[a, b]) => of(a) + of(b),
            (Kind::Mul, &[a, b]) if a == b => (of(a) * of(a)).meet(Range::at_least(0.0)),
            (Kind::Mul, &[a, b]) => of(a) * of(b),
            (Kind::Divide, &[a, b]) if self[b].kind == Kind::ToReal => by_integer(of(a), of(b), |quotient| quotient),
            (Kind::Divide, &[a, b]) => of(a) / of(b),
            (Kind::Div, &[a, b]) if of(b).low >= 0.0 => by_integer(of(a), of(b), Range::floor),
            (Kind::Div, &[a, b]) => by_integer(of(a), of(b), |quotient| quotient.floor().join(-(-quotient).floor())),
            (Kind::Mod, &[a, b]) => {
                let below = (Range::new(0.0, of(b).magnitude()) + Range::point(-1.0)).high.max(0.0);
                Range::new(0.0, if of(a).low >= 0.0 { below.min(of(a).high) } else { below })
            }
            (Kind::Round, &[a]) => match self.parts(a, Kind::Add) {
                // Rounding is monotone, so the rounded sums of the ends are ends. This lets a counter stop at 2^53.
                Some([x, y]) => {
                    let (x, y) = (of(x), of(y));
                    let ends = Range::new((x.low + y.low).min(f64::MAX), (x.high + y.high).max(f64::MIN));
                    ends.meet(of(a))
                }
                None => of(a),
            },
            (Kind::ToReal, &[a]) => of(a),
            (Kind::Floor, &[a]) => of(a).floor(),
            (Kind::ToBits, &[a]) if LENGTHS.covers(of(a)) => of(a),
            (Kind::FromBits { signed: true }, &[a]) if of(a).high > f64::from(i32::MAX) => {
                Range::new(i32::MIN.into(), i32::MAX.into())
            }
            (Kind::FromBits { .. }, &[a]) => of(a),
            (Kind::Builtin("bvand"), &[a, b]) if sort == Sort::Bits(32) => Range::new(0.0, of(a).high.min(of(b).high)),
            (Kind::Builtin("bvor" | "bvxor"), &[a, b]) if sort == Sort::Bits(32) => {
                Range::new(0.0, ((of(a).high.max(of(b).high) as u64 + 1).next_power_of_two() - 1) as f64)
            }
            (Kind::Builtin("bvlshr"), &[a, b]) if sort == Sort::Bits(32) => {
                Range::new(0.0, (of(a).high as u64 >> of(b).low.min(32.0) as u64) as f64)
            }
            (Kind::Length, _) => LENGTHS,
            (Kind::Builtin("str.indexof"), _) => Range::new(-1.0, LENGTHS.high),
            (Kind::Builtin("str.to_code"), _) => Range::new(-1.0, u16::MAX.into()),
            _ => Domain::of(sort).range,
        }
    }

    /// What a comparison says of a branch that is one of its sides, give or take a constant.
    fn implied(
        &self,
        branch: Term,
        condition: Term,
        holds: bool,
        depth: u32,
        of: &mut dyn FnMut(Term) -> Range,
    ) -> Range {
        match (&self[condition].kind, &self[condition].args[..]) {
            (Kind::Not, &[inner]) => self.implied(branch, inner, !holds, depth, of),
            (Kind::And, &[a, b]) if holds && depth > 0 => {
                self.implied(branch, a, true, depth - 1, of).meet(self.implied(branch, b, true, depth - 1, of))
            }
            (Kind::Le, &[a, b]) if self[branch].sort.is_numeric() => {
                let gap = if !holds && self[a].sort == Sort::Int { TRUE_RANGE } else { Range::ZERO };
                let (lower, upper) = if holds { (a, b) } else { (b, a) };
                let mut bound = |term: Term| match term {
                    _ if term == lower => Some(Range::at_most(of(upper).high) + -gap),
                    _ if term == upper => Some(Range::at_least(of(lower).low) + gap),
                    _ => None,
                };
                let constant = |term: Term| self.is_constant(term).then(|| self[term].range);
                let derived = match (&self[branch].kind, &self[branch].args[..]) {
                    (Kind::Add, &[term, offset]) => constant(offset).and_then(|offset| Some(bound(term)? + offset)),
                    (Kind::Mul, &[factor, term]) => constant(factor).and_then(|factor| Some(bound(term)? * factor)),
                    _ => None,
                };
                bound(branch).or(derived).unwrap_or(Range::ALL)
            }
            _ => Range::ALL,
        }
    }

    pub(super) fn is_double(&self, kind: &Kind, args: &[Term], sort: Sort, range: Range) -> bool {
        if sort == Sort::Int && range.magnitude() <= EXACT_LIMIT {
            return true;
        }
        match (kind, args) {
            (Kind::Rational(value), _) => range.only_value().is_some() || value.abs() == rational(f64::INFINITY),
            (Kind::Apply(symbol), _) => self.symbol_domain(*symbol).double,
            (Kind::Variable(_, domain), _) => domain.double,
            (Kind::Round, _) => true,
            (Kind::Ite, &[_, a, b]) => self[a].double && self[b].double,
            (Kind::ToReal | Kind::Floor, &[a]) => self[a].double,
            (Kind::Mul, &[factor, a]) => self[a].double && self.scales_exactly(factor, a),
            _ => false,
        }
    }

    /// Whether `factor` is a power of two that takes no bit of a double `value` below the smallest.
    pub fn scales_exactly(&self, factor: Term, value: Term) -> bool {
        let Some(factor) = self.value(factor) else { return false };
        let one_bit = |integer: &num_bigint::BigInt| integer.magnitude().count_ones() == 1;
        let range = self[value].range;
        let clear_of_zero = self[value].kind == Kind::ToReal || range.low >= 1e-100 || range.high <= -1e-100;
        one_bit(factor.numer())
            && one_bit(factor.denom())
            && (factor.denom().is_one() || (clear_of_zero && factor.denom().to_u128().is_some()))
    }
}

fn by_integer(dividend: Range, divisor: Range, round: impl Fn(Range) -> Range) -> Range {
    let sides = [Range::at_least(1.0), Range::at_most(-1.0)].map(|side| round(dividend / divisor.meet(side)));
    sides[0].join(sides[1]).join(divisor.meet(Range::ZERO))
}
