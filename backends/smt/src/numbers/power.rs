//! `**` on numbers, in the cases where engines agree. The others are unmodelled.

use eutaxy_ir::{Op, Span, number};
use eutaxy_passes::Range;

use crate::symbolic::{Machine, Number, Step, Sym};
use crate::term::{Domain, FALSE, Sort, TRUE, Term};

/// The exponents of a constant base that are each given a case.
const TABLE: Range = Range::new(-64.0, 64.0);
/// The largest constant exponent that is multiplied out.
const MAX_FACTORS: f64 = 8.0;

impl Machine<'_> {
    pub fn power(&mut self, base: Number, exponent: Number, span: &Option<Span>) -> Step<Number> {
        let (base, exponent) = (self.known(base), self.known(exponent));
        self.needs.signed_zeros |=
            self.range(base.value).contains(0.0) && self.known_double(exponent).is_none_or(|it| it < 0.0);
        let mut cases = match (self.known_double(base), self.known_double(exponent)) {
            (Some(base), Some(exponent)) => {
                number::pow(base, exponent).map(|it| (TRUE, self.number(it))).into_iter().collect()
            }
            (Some(base), None) => self.powers_of(base, exponent),
            (None, Some(exponent)) => self.raised_to(base, exponent),
            (None, None) => self.small_powers(base, exponent),
        };
        let covered = self.terms.any(cases.iter().map(|(condition, _)| *condition));
        if self.settle(covered) != TRUE && !self.table_is_complete(&cases, exponent) {
            // What is left may be modelled or not; saying nothing of it is right either way.
            let args = [base.value, base.nan, base.minus, exponent.value, exponent.nan];
            let sort = if self.is_float() { Sort::Float } else { Sort::Real };
            let [inexact, nan, minus] = ["pow_inexact", "pow_nan", "pow_minus"]
                .map(|name| self.terms.opaque(name, Domain::of(Sort::Bool), &args));
            let value = self.terms.opaque("pow", Domain::of(sort), &args);
            let unmodelled = self.terms.ite(covered, FALSE, inexact);
            self.unmodelled_if(unmodelled, "a power whose last digit is up to the engine".into(), span.clone())?;
            let minus = if self.settings.needs.signed_zeros { minus } else { FALSE };
            cases.push((TRUE, if self.is_float() { Number::plain(value) } else { Number { value, nan, minus } }));
        }
        let cases = cases.into_iter().map(|(condition, value)| (condition, Sym::Number(value))).collect();
        Ok(self.terms.choose(cases).expect("there is a case").number())
    }

    /// Whether an integer exponent can take no value that lacks a case.
    fn table_is_complete(&mut self, cases: &[(Term, Number)], exponent: Number) -> bool {
        self.terms[exponent.value].sort == Sort::Int
            && exponent.nan == FALSE
            && self.supposing(TRUE, |machine| {
                for (condition, _) in cases {
                    let missed = machine.terms.not(*condition);
                    machine.assume(missed);
                }
                machine.context.is_impossible() && !cases.is_empty()
            })
    }

    fn compared(&mut self, op: Op, number: Number, constant: f64) -> Term {
        let constant = self.number(constant);
        let holds = self.on_numbers(op, &[number, constant]).term();
        self.settle(holds)
    }

    fn powers_of(&mut self, base: f64, exponent: Number) -> Vec<(Term, Number)> {
        let range = self.range(exponent.value).meet(TABLE).integers();
        let mut cases = Vec::new();
        for count in range.low as i32..=range.high as i32 {
            if let Some(value) = number::pow(base, count.into()) {
                cases.push((self.compared(Op::Eq, exponent, count.into()), self.number(value)));
            }
        }
        let whole = self.on_numbers(Op::IsInteger, &[exponent]).term();
        if base >= 2.0 && number::is_integer(base) {
            let power_of_two = base.to_bits() << 12 == 0;
            let overflows = if power_of_two { (1024.0 / base.log2()).ceil() } else { (1026.0 / base.log2()).ceil() };
            if power_of_two && !self.is_float() && base.powf(TABLE.high).is_finite() {
                let sides =
                    [whole, self.compared(Op::Gt, exponent, TABLE.high), self.compared(Op::Lt, exponent, overflows)];
                let largest = base.powf(self.range(exponent.value).high.min(overflows - 1.0).ceil());
                let range = Range::new(base.powf(TABLE.high), largest.clamp(base.powf(TABLE.high), f64::MAX));
                let args = [self.terms.double(base), exponent.value];
                let large = self.terms.opaque("large_power", Domain { sort: Sort::Int, range, double: true }, &args);
                cases.push((self.terms.all(sides), Number::plain(large)));
            }
            let beyond = self.compared(Op::Ge, exponent, overflows);
            cases.push((self.terms.and(whole, beyond), self.number(f64::INFINITY)));
        }
        cases.push((self.on_numbers(Op::IsNaN, &[exponent]).term(), self.number(f64::NAN)));
        cases.retain(|(condition, _)| *condition != FALSE);
        cases
    }

    /// Whole powers of an integer, while they are safe integers.
    fn raised_to(&mut self, base: Number, exponent: f64) -> Vec<(Term, Number)> {
        if exponent == 0.0 {
            return vec![(TRUE, self.number(1.0))];
        }
        if !number::is_integer(exponent) || !(1.0..=MAX_FACTORS).contains(&exponent) {
            return Vec::new();
        }
        let product = (1..exponent as u32).fold(base, |product, _| self.on_numbers(Op::Mul, &[product, base]).number());
        let exact = [base, product].map(|number| self.on_numbers(Op::IsSafeInteger, &[number]).term());
        vec![(self.terms.all(exact), product)]
    }

    fn small_powers(&mut self, base: Number, exponent: Number) -> Vec<(Term, Number)> {
        let mut cases = Vec::new();
        if self.terms[base.value].cases && base.nan == FALSE && base.minus == FALSE {
            for leaf in self.terms.inside([base.value]) {
                let Some(value) = self.known_double(Number::plain(leaf)) else { continue };
                let is = self.terms.equal(base.value, leaf);
                if is != FALSE {
                    let own = self.powers_of(value, exponent);
                    cases.extend(own.into_iter().map(|(condition, value)| (self.terms.and(is, condition), value)));
                }
            }
            return cases;
        }
        for count in 0..=MAX_FACTORS as u32 {
            let is = self.compared(Op::Eq, exponent, count.into());
            if is != FALSE {
                let own = self.raised_to(base, count.into());
                cases.extend(own.into_iter().map(|(condition, value)| (self.terms.and(is, condition), value)));
            }
        }
        cases
    }
}
