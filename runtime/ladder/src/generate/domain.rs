//! What one way through `when` asks of a slot. These are hints: the real `when` has the last word.

use std::sync::Arc;

use eutaxy_ir::{JsString, Regex, Value};

use super::shape::Slot;

#[derive(Clone, Default, PartialEq)]
pub struct Domain {
    pub range: Range,
    /// Bounds that depend on slots drawn earlier.
    pub relations: Vec<Relation>,
    /// If there are any, the value is one of these.
    pub candidates: Vec<Value>,
    /// An earlier slot whose value it repeats.
    pub same_as: Option<Slot>,
    /// A later slot repeats it.
    pub is_repeated: bool,
    /// It is a member of a union, and ruled out.
    pub excluded: bool,
    /// Of an optional field.
    pub present: Option<bool>,
    pub prefix: Option<JsString>,
    pub suffix: Option<JsString>,
    pub infix: Option<JsString>,
    pub pattern: Option<Arc<Regex>>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
    /// Values are whole multiples of it. Zero allows fractions.
    pub step: f64,
    pub allows_nan: bool,
}

/// The slot is at least, or at most, a sum of other slots.
#[derive(Clone, PartialEq)]
pub struct Relation {
    pub bound: Sum,
    pub is_lower: bool,
    pub strict: bool,
}

/// A constant, plus slots times their coefficients, in the order of the slots.
#[derive(Clone, Default, PartialEq)]
pub struct Sum {
    pub terms: Vec<(Slot, f64)>,
    pub constant: f64,
}

impl Default for Range {
    fn default() -> Self {
        Self { low: f64::NEG_INFINITY, high: f64::INFINITY, step: 0.0, allows_nan: true }
    }
}

impl Range {
    pub fn limit(&mut self, bound: f64, is_lower: bool, strict: bool) {
        self.allows_nan = false;
        if is_lower {
            self.low = self.low.max(if strict { bound.next_up() } else { bound });
        } else {
            self.high = self.high.min(if strict { bound.next_down() } else { bound });
        }
    }

    pub fn within(&mut self, low: f64, high: f64) {
        self.limit(low, true, false);
        self.limit(high, false, false);
    }

    pub fn make_whole(&mut self) {
        self.step = self.step.max(1.0);
        self.within(f64::MIN, f64::MAX);
    }

    /// With its ends moved in to values that it holds.
    pub fn tightened(mut self) -> Self {
        if self.step > 0.0 {
            self.low = (self.low / self.step).ceil() * self.step + 0.0;
            self.high = (self.high / self.step).floor() * self.step + 0.0;
        }
        self
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn contains(self, value: f64) -> bool {
        if value.is_nan() {
            return self.allows_nan;
        }
        value >= self.low && value <= self.high && (self.step == 0.0 || (value / self.step).fract() == 0.0)
    }

    /// Its value nearest to zero.
    pub fn simplest(self) -> f64 {
        0f64.max(self.low).min(self.high)
    }
}

impl Sum {
    pub fn plus(mut self, other: &Sum, factor: f64) -> Sum {
        self.constant += other.constant * factor;
        for &(slot, coefficient) in &other.terms {
            match self.terms.binary_search_by_key(&slot, |(slot, _)| *slot) {
                Ok(at) => self.terms[at].1 += coefficient * factor,
                Err(at) => self.terms.insert(at, (slot, coefficient * factor)),
            }
        }
        self.terms.retain(|(_, coefficient)| *coefficient != 0.0);
        self
    }

    pub fn times(&self, factor: f64) -> Sum {
        Sum::default().plus(self, factor)
    }
}
