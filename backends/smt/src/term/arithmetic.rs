//! Simplifying constructors: exact arithmetic on Ints and Reals, which mix freely.

use std::collections::BTreeMap;
use std::rc::Rc;

use eutaxy_passes::Range;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Euclid, One, ToPrimitive, Zero};

use super::{EXACT_LIMIT, Kind, ONE, Sort, TRUE, Term, Terms, ZERO};

/// How far into nested sums a linear form looks.
const LINEAR_DEPTH: u32 = 4;

/// A constant plus multiples of terms.
#[derive(Default)]
pub struct Linear {
    pub constant: BigRational,
    pub multiples: BTreeMap<Term, BigRational>,
    /// The multiples met, before any cancelled.
    met: usize,
}

pub fn power_of_two(exponent: i64) -> BigRational {
    let power = BigInt::one() << exponent.unsigned_abs();
    if exponent >= 0 { power.into() } else { BigRational::new_raw(BigInt::one(), power) }
}

/// The infinities are ±2^1024, just past the finite doubles.
pub fn rational(value: f64) -> BigRational {
    if value.fract() == 0.0 && value.abs() <= EXACT_LIMIT {
        return BigInt::from(value as i64).into();
    }
    BigRational::from_float(value).unwrap_or_else(|| power_of_two(1024) * BigInt::from(value.signum() as i8))
}

pub fn to_double(value: &BigRational) -> f64 {
    value.to_f64().expect("a ratio is a number")
}

pub(super) fn range_of(value: &BigRational) -> Range {
    if let Some(small) = value.numer().to_i32().filter(|_| value.is_integer()) {
        return Range::point(small.into());
    }
    let nearest = to_double(value);
    let error = if nearest.is_finite() { value.cmp(&rational(nearest)) as i8 } else { 0 };
    Range::around(nearest, f64::from(error))
}

impl Terms {
    pub fn constant(&mut self, value: BigRational, sort: Sort) -> Term {
        self.raw(Kind::Rational(Rc::new(value)), &[], sort)
    }

    pub fn int(&mut self, value: impl Into<BigInt>) -> Term {
        self.constant(value.into().into(), Sort::Int)
    }

    /// An Int if it can be.
    pub fn ratio(&mut self, value: BigRational) -> Term {
        let sort = if value.is_integer() { Sort::Int } else { Sort::Real };
        self.constant(value, sort)
    }

    pub fn double(&mut self, value: f64) -> Term {
        self.ratio(rational(value))
    }

    pub fn value(&self, term: Term) -> Option<Rc<BigRational>> {
        if let Kind::Rational(value) = &self[term].kind { Some(value.clone()) } else { None }
    }

    pub fn real(&mut self, a: Term) -> Term {
        match self.value(a) {
            _ if self[a].sort == Sort::Real => a,
            Some(value) => self.constant((*value).clone(), Sort::Real),
            None => self.raw(Kind::ToReal, &[a], Sort::Real),
        }
    }

    /// The Int that a term plainly is.
    pub fn as_int(&mut self, a: Term) -> Option<Term> {
        match self.value(a) {
            _ if self[a].sort == Sort::Int => Some(a),
            Some(value) => value.is_integer().then(|| self.int(value.to_integer())),
            None => self.parts(a, Kind::ToReal).map(|[inner]| inner),
        }
    }

    pub(super) fn same_sort(&mut self, a: Term, b: Term) -> (Term, Term) {
        if self[a].sort == self[b].sort { (a, b) } else { (self.real(a), self.real(b)) }
    }

    /// Two Reals that are both Ints, as those.
    fn both_ints(&mut self, a: Term, b: Term) -> Option<(Term, Term)> {
        if self[a].sort == Sort::Real { self.as_int(a).zip(self.as_int(b)) } else { None }
    }

    pub fn linear(&self, multiples: &[(Term, i8)]) -> Linear {
        let mut form = Linear::default();
        for &(term, factor) in multiples {
            self.gather(term, BigInt::from(factor).into(), LINEAR_DEPTH, &mut form);
        }
        form.multiples.retain(|_, factor| !factor.is_zero());
        form
    }

    fn gather(&self, term: Term, factor: BigRational, depth: u32, form: &mut Linear) {
        match (&self[term].kind, &self[term].args[..]) {
            (Kind::Rational(value), _) => form.constant += factor * &**value,
            (Kind::Add, &[a, b]) if depth > 0 => {
                self.gather(a, factor.clone(), depth - 1, form);
                self.gather(b, factor, depth - 1, form);
            }
            (Kind::Mul, &[a, b]) if let Some(scale) = self.value(a) => self.gather(b, factor * &*scale, depth, form),
            _ => {
                form.met += 1;
                *form.multiples.entry(term).or_default() += factor;
            }
        }
    }

    /// A term and the constant that is added to it.
    fn offset(&self, term: Term) -> (Option<Term>, Option<Rc<BigRational>>) {
        match self.parts(term, Kind::Add) {
            Some([base, offset]) if self.is_constant(offset) => (Some(base), self.value(offset)),
            _ if self.is_constant(term) => (None, self.value(term)),
            _ => (Some(term), None),
        }
    }

    /// `b - a`, if they differ only by a constant.
    pub(super) fn constant_gap(&self, a: Term, b: Term) -> Option<BigRational> {
        let ((a, a_offset), (b, b_offset)) = (self.offset(a), self.offset(b));
        (a == b).then(|| &*b_offset.unwrap_or_default() - &*a_offset.unwrap_or_default())
    }

    /// The range of `b - a`, if some of their parts cancel.
    pub(super) fn cancelled_gap(&self, a: Term, b: Term) -> Option<Range> {
        if self.is_constant(a) || self.is_constant(b) || (self[a].kind != Kind::Add && self[b].kind != Kind::Add) {
            return None;
        }
        let form = self.linear(&[(b, 1), (a, -1)]);
        let parts = form.multiples.iter().map(|(&term, factor)| range_of(factor) * self[term].range);
        (form.multiples.len() + 2 <= form.met).then(|| parts.fold(range_of(&form.constant), |sum, part| sum + part))
    }

    /// A sum keeps its constant last and its other parts as they were, so that what is known of them still applies.
    pub fn add(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = self.same_sort(a, b);
        let sort = self[a].sort;
        if let Some((a, b)) = self.both_ints(a, b) {
            let sum = self.add(a, b);
            return self.real(sum);
        }
        let ((a, a_offset), (b, b_offset)) = (self.offset(a), self.offset(b));
        let offset = &*a_offset.unwrap_or_default() + &*b_offset.unwrap_or_default();
        let base = match (a, b) {
            (Some(a), Some(b)) => match self.cancelled(a, b) {
                Some(shorter) => {
                    let offset = self.constant(offset, sort);
                    return self.add(shorter, offset);
                }
                None => self.raw(Kind::Add, &[a.min(b), a.max(b)], sort),
            },
            (Some(only), None) | (None, Some(only)) => only,
            (None, None) => return self.constant(offset, sort),
        };
        if offset.is_zero() {
            return base;
        }
        let offset = self.constant(offset, sort);
        self.raw(Kind::Add, &[base, offset], sort)
    }

    /// `a + b`, if some of their parts cancel and at most two are left.
    fn cancelled(&mut self, a: Term, b: Term) -> Option<Term> {
        if ![a, b].iter().any(|&side| matches!(self[side].kind, Kind::Add | Kind::Mul)) {
            return None;
        }
        let form = self.linear(&[(a, 1), (b, 1)]);
        if form.multiples.len() + 2 > form.met || form.multiples.len() > 2 {
            return None;
        }
        let sort = self[a].sort;
        let parts: Vec<_> = form.multiples.into_iter().map(|(term, factor)| self.scale(factor, term)).collect();
        let constant = self.constant(form.constant, sort);
        let base = match parts[..] {
            [x, y] => self.raw(Kind::Add, &[x.min(y), x.max(y)], sort),
            [x] => x,
            _ => return Some(constant),
        };
        Some(self.add(base, constant))
    }

    pub fn plus(&mut self, a: Term, offset: i64) -> Term {
        let offset = self.int(offset);
        self.add(a, offset)
    }

    pub fn neg(&mut self, a: Term) -> Term {
        self.scale(-BigRational::one(), a)
    }

    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        let negated = self.neg(b);
        self.add(a, negated)
    }

    pub fn scale(&mut self, factor: BigRational, a: Term) -> Term {
        let factor = self.ratio(factor);
        self.mul(factor, a)
    }

    /// A product keeps its constant first.
    pub fn mul(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = self.same_sort(a, b);
        let sort = self[a].sort;
        if let Some((a, b)) = self.both_ints(a, b) {
            let product = self.mul(a, b);
            return self.real(product);
        }
        let (a, b) = if self.is_constant(b) || (b < a && !self.is_constant(a)) { (b, a) } else { (a, b) };
        // Multiplying out an offset lets `(n + 1) * x` share `n * x`, which leaves their difference linear.
        for (sum, other) in [(b, a), (a, b)] {
            if let (Some(base), Some(offset)) = self.offset(sum) {
                let (product, rest) = (self.mul(base, other), self.scale((*offset).clone(), other));
                return self.add(product, rest);
            }
        }
        let Some(factor) = self.value(a) else {
            for (tree, other) in [(a, b), (b, a)] {
                if let Some([condition, x, y]) = self.parts(tree, Kind::Ite)
                    && self[tree].cases
                {
                    return self.remembered(Kind::Mul, tree, other, |terms| {
                        let (x, y) = (terms.mul(x, other), terms.mul(y, other));
                        terms.ite(condition, x, y)
                    });
                }
            }
            return self.raw(Kind::Mul, &[a, b], sort);
        };
        match (self.value(b), self.parts(b, Kind::Mul)) {
            (Some(other), _) => self.constant(&*factor * &*other, sort),
            _ if factor.is_zero() => a,
            _ if factor.is_one() => b,
            (_, Some([inner, rest])) if let Some(inner) = self.value(inner) => self.scale(&*factor * &*inner, rest),
            _ => self.raw(Kind::Mul, &[a, b], sort),
        }
    }

    pub fn divide(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = (self.real(a), self.real(b));
        match self.value(b) {
            Some(divisor) if divisor.is_zero() => b,
            Some(divisor) => self.scale(divisor.recip(), a),
            None => self.by_cases(Kind::Divide, a, b, Self::divide),
        }
    }

    pub fn div(&mut self, a: Term, b: Term) -> Term {
        match (self.value(a), self.value(b)) {
            _ if b == ZERO => ZERO,
            _ if b == ONE => a,
            (Some(a), Some(b)) => self.int(a.numer().div_euclid(b.numer())),
            _ if let Some((_, a, b)) = self.reduced(a, b) => self.div(a, b),
            _ => self.by_cases(Kind::Div, a, b, Self::div),
        }
    }

    pub fn modulo(&mut self, a: Term, b: Term) -> Term {
        match (self.value(a), self.value(b)) {
            _ if b == ZERO || b == ONE => ZERO,
            (Some(a), Some(b)) => self.int(a.numer().rem_euclid(b.numer())),
            _ if self[a].range.low >= 0.0 && self[a].range.high < self[b].range.low => a,
            _ if let Some((common, a, b)) = self.reduced(a, b).filter(|_| self[a].kind == Kind::Mul) => {
                let rest = self.modulo(a, b);
                self.scale(common.into(), rest)
            }
            _ => self.by_cases(Kind::Mod, a, b, Self::modulo),
        }
    }

    /// For `(m * x + c) / d` with `d` positive: a factor of `m` and `d`, and the two sides without it. The solver's
    /// search for integers is far quicker with small coefficients.
    fn reduced(&mut self, dividend: Term, divisor: Term) -> Option<(BigInt, Term, Term)> {
        let (base, offset) = self.offset(dividend);
        let [factor, rest] = self.parts(base?, Kind::Mul)?;
        let (factor, divisor) = (self.value(factor)?.to_integer(), self.value(divisor)?.to_integer());
        let common = Some(factor.gcd(&divisor)).filter(|common| !common.is_one() && divisor > BigInt::ZERO)?;
        let offset = self.int(offset.unwrap_or_default().to_integer().div_floor(&common));
        let multiple = self.scale((factor / &common).into(), rest);
        Some((common.clone(), self.add(multiple, offset), self.int(divisor / common)))
    }

    /// Dividing by each of a few constants is linear, where dividing by their `Ite` is not.
    fn by_cases(&mut self, kind: Kind, a: Term, b: Term, again: fn(&mut Self, Term, Term) -> Term) -> Term {
        let tree = self.parts(b, Kind::ToReal).map_or(b, |[inner]| inner);
        match self.parts(tree, Kind::Ite) {
            Some([condition, x, y]) if self[tree].cases => self.remembered(kind, a, b, |terms| {
                let (x, y) = (again(terms, a, x), again(terms, a, y));
                terms.ite(condition, x, y)
            }),
            _ => self.raw(kind, &[a, b], self[a].sort),
        }
    }

    /// The integers that a Real is the quotient of.
    pub fn as_fraction(&mut self, a: Term) -> Option<(Term, Term)> {
        if let Some([dividend, divisor]) = self.parts(a, Kind::Divide) {
            return self.as_int(dividend).zip(self.as_int(divisor));
        }
        let (base, offset) = self.offset(a);
        let [factor, whole] = self.parts(base?, Kind::Mul)?;
        let (factor, whole, offset) = (self.value(factor)?, self.as_int(whole)?, offset.unwrap_or_default());
        let divisor = num_integer::lcm(factor.denom().clone(), offset.denom().clone());
        let (multiple, rest) = (self.scale(&*factor * &divisor, whole), self.ratio(&*offset * &divisor));
        Some((self.add(multiple, rest), self.int(divisor)))
    }

    pub fn floor(&mut self, a: Term) -> Term {
        if let Some(value) = self.value(a) {
            return self.int(value.floor().to_integer());
        }
        match (self.as_int(a), self.as_fraction(a)) {
            (Some(whole), _) => whole,
            (_, Some((dividend, divisor))) if self[divisor].range.low > 0.0 => self.div(dividend, divisor),
            _ => self.raw(Kind::Floor, &[a], Sort::Int),
        }
    }

    pub fn is_int(&mut self, a: Term) -> Term {
        match self.parts(a, Kind::Ite) {
            _ if self.as_int(a).is_some() => TRUE,
            _ if self.is_constant(a) => self.bool(false),
            Some([condition, x, y]) => self.remembered(Kind::IsInt, a, a, |terms| {
                let (x, y) = (terms.is_int(x), terms.is_int(y));
                terms.ite(condition, x, y)
            }),
            None => self.raw(Kind::IsInt, &[a], Sort::Bool),
        }
    }

    pub fn round(&mut self, a: Term) -> Term {
        let sort = self[a].sort;
        match (self.value(a), self.parts(a, Kind::ToReal), self.parts(a, Kind::Ite)) {
            _ if self[a].double => a,
            (Some(value), ..) if to_double(&value).is_finite() => self.constant(rational(to_double(&value)), sort),
            (_, Some([whole]), _) => {
                let rounded = self.round(whole);
                self.real(rounded)
            }
            (.., Some([condition, x, y])) => self.remembered(Kind::Round, a, a, |terms| {
                let (x, y) = (terms.round(x), terms.round(y));
                terms.ite(condition, x, y)
            }),
            _ => self.raw(Kind::Round, &[a], sort),
        }
    }

    pub fn min(&mut self, a: Term, b: Term) -> Term {
        let ordered = self.le(a, b);
        if ordered != TRUE && self.le(b, a) == TRUE { b } else { self.ite(ordered, a, b) }
    }

    pub fn max(&mut self, a: Term, b: Term) -> Term {
        let ordered = self.le(b, a);
        if ordered != TRUE && self.le(a, b) == TRUE { b } else { self.ite(ordered, a, b) }
    }

    pub fn abs(&mut self, a: Term) -> Term {
        let (positive, negated) = (self.le(ZERO, a), self.neg(a));
        self.ite(positive, a, negated)
    }

    /// `|a| <= bound`.
    pub fn at_most_in_size(&mut self, a: Term, bound: Term) -> Term {
        let low = self.neg(bound);
        self.between(low, a, bound)
    }

    /// Whether the solver would have to multiply or divide two unknowns.
    pub fn is_nonlinear(&self, term: Term) -> bool {
        match (&self[term].kind, &self[term].args[..]) {
            (Kind::Mul, &[factor, _]) | (Kind::Divide | Kind::Div | Kind::Mod, &[_, factor]) => {
                !self.is_constant(factor)
            }
            _ => false,
        }
    }
}
