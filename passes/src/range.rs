//! Intervals of real numbers. Arithmetic rounds outwards, so a result holds every exact result.

use std::hash::{Hash, Hasher};
use std::ops::{Add, Div, Mul, Neg};

/// Closed, with an infinite end standing for no bound. Empty if `low > high`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
}

/// Below this, the error of a product or a quotient is itself lost to underflow.
const TINY: f64 = 1e-280;

impl Range {
    pub const ALL: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);
    pub const EMPTY: Self = Self::new(f64::INFINITY, f64::NEG_INFINITY);
    pub const ZERO: Self = Self::point(0.0);

    pub const fn new(low: f64, high: f64) -> Self {
        // Adding zero turns -0 into 0.
        Self { low: low + 0.0, high: high + 0.0 }
    }

    pub const fn point(value: f64) -> Self {
        Self::new(value, value)
    }

    pub const fn at_least(low: f64) -> Self {
        Self::new(low, f64::INFINITY)
    }

    pub const fn at_most(high: f64) -> Self {
        Self::new(f64::NEG_INFINITY, high)
    }

    /// Holds the real number whose nearest double is `rounded`, given the sign of what is missing from it.
    pub fn around(rounded: f64, error: f64) -> Self {
        if rounded.is_infinite() {
            return if rounded > 0.0 { Self::at_least(f64::MAX) } else { Self::at_most(f64::MIN) };
        }
        Self::new(
            if error >= 0.0 { rounded } else { rounded.next_down() },
            if error <= 0.0 { rounded } else { rounded.next_up() },
        )
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn is_bounded(self) -> bool {
        self.magnitude().is_finite()
    }

    pub fn only_value(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn magnitude(self) -> f64 {
        self.high.max(-self.low).max(0.0)
    }

    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn covers(self, other: Self) -> bool {
        other.is_empty() || (self.low <= other.low && other.high <= self.high)
    }

    pub fn join(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Self) -> Self {
        Self::checked(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn floor(self) -> Self {
        Self::new(self.low.floor(), self.high.floor())
    }

    /// The smallest range with the same integers.
    pub fn integers(self) -> Self {
        Self::checked(self.low.ceil(), self.high.floor())
    }

    /// Covers both, and moves an end that has to move to one of a few fixed places, so that iteration ends.
    pub fn widen(self, needed: Self) -> Self {
        const STOPS: [f64; 6] = [-1.0, 0.0, 1.0, 9_007_199_254_740_992.0, f64::MAX, f64::INFINITY];
        let raise = |end: f64, needed: f64| {
            if needed <= end { end } else { STOPS.into_iter().find(|stop| *stop >= needed).unwrap_or(f64::INFINITY) }
        };
        Self::new(-raise(-self.low, -needed.low), raise(self.high, needed.high))
    }

    fn checked(low: f64, high: f64) -> Self {
        if low > high { Self::EMPTY } else { Self::new(low, high) }
    }

    fn corners(self, other: Self, combine: impl Fn(f64, f64) -> Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return Self::EMPTY;
        }
        [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)]
            .into_iter()
            .fold(Self::EMPTY, |all, (a, b)| all.join(combine(a, b)))
    }

    /// Dekker's sum: with the larger operand first, the error is exact.
    fn sum(a: f64, b: f64) -> Self {
        let (large, small) = if a.abs() >= b.abs() { (a, b) } else { (b, a) };
        Self::around(a + b, small - ((a + b) - large))
    }

    fn quotient(a: f64, b: f64) -> Self {
        if a == 0.0 || b.is_infinite() {
            return Self::ZERO;
        }
        Self::around_scaled(a / b, (-(a / b)).mul_add(b, a) * b.signum(), a.abs() > TINY && (a / b).abs() > TINY)
    }

    /// Of a divisor that comes as near to zero as it likes, only the sign tells.
    fn over_small(self, divisor: Self) -> Self {
        (self * divisor.meet(Self::new(-1.0, 1.0)) * Self::at_least(0.0)).join(Self::ZERO)
    }

    /// For a product or a quotient that is not zero.
    fn around_scaled(rounded: f64, error: f64, trusted: bool) -> Self {
        let side = if rounded.is_sign_negative() { Self::at_most(0.0) } else { Self::at_least(0.0) };
        Self::around(rounded, if trusted { error } else { f64::NAN }).meet(side)
    }
}

impl Eq for Range {}

impl Hash for Range {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.low.to_bits(), self.high.to_bits()).hash(state);
    }
}

impl Neg for Range {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.high, -self.low)
    }
}

impl Add for Range {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return Self::EMPTY;
        }
        Self::new(Self::sum(self.low, other.low).low, Self::sum(self.high, other.high).high)
    }
}

impl Mul for Range {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.corners(other, |a, b| {
            if a == 0.0 || b == 0.0 {
                return Self::ZERO;
            }
            Self::around_scaled(a * b, a.mul_add(b, -(a * b)), (a * b).abs() > TINY)
        })
    }
}

/// Division by zero gives zero.
impl Div for Range {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        if divisor.contains(0.0) { self.over_small(divisor) } else { self.corners(divisor, Self::quotient) }
    }
}
