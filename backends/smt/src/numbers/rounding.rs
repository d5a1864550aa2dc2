//! What the solver is told about rounding.
//!
//! `Round` is an unknown function to it. Each use comes with a few facts that are true of rounding to the nearest
//! double, which is all that most proofs need. When a model breaks some other such fact, that one is added, down to
//! the exact spacing of doubles around the model's value. Every fact holds for every real number.

use eutaxy_passes::Range;
use itertools::{Itertools, iproduct};
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};

use crate::smtlib::Model;
use crate::term::{Domain, EXACT_LIMIT, Kind, Sort, TRUE, Term, Terms, ZERO, power_of_two, rational, to_double};

/// Below 2^this, the first facts say only that a result stays as small.
const SMALL_EXPONENT: i64 = -200;
/// How many branches on each side of a comparison are related before any model asks for it.
const EAGER_BRANCHES: usize = 4;
const MAX_LEMMAS_AT_ONCE: usize = 60;

/// What is so of this one term.
pub fn facts(terms: &mut Terms, term: Term) -> Vec<Term> {
    let (kind, args) = (terms[term].kind.clone(), terms[term].args.clone());
    match (kind, &args[..]) {
        (Kind::Apply(_), _) => vec![bounds(terms, term), terms.attached_to(term)],
        (Kind::Round, &[exact]) => {
            let mut facts = vec![bounds(terms, term), error(terms, exact, term)];
            facts.extend(by_operands(terms, exact, term));
            facts
        }
        (Kind::Floor, &[value]) => around_floor(terms, value, term),
        (Kind::Le | Kind::Equal, &[a, b]) if terms[a].sort.is_numeric() => {
            let (left, right) = (branches(terms, a), branches(terms, b));
            iproduct!(left, right).map(|(a, b)| ordered(terms, a, b)).collect()
        }
        // Twice a double is a double, so rounding a sum keeps half of it between its parts.
        (Kind::Mul, &[half, sum]) if terms[half].range == Range::point(0.5) && terms[sum].kind == Kind::Round => {
            let sum = unrounded(terms, sum);
            let parts =
                terms.parts::<2>(sum.0, Kind::Add).into_iter().flatten().filter(|&it| terms[it].double).collect_vec();
            let doubled = parts.into_iter().map(|part| terms.scale(power_of_two(1), part)).collect_vec();
            doubled.into_iter().map(|twice| monotone(terms, sum, (twice, twice))).collect()
        }
        _ if terms.is_nonlinear(term) => vec![bounds(terms, term)],
        _ => Vec::new(),
    }
}

fn bounds(terms: &mut Terms, term: Term) -> Term {
    let domain = terms[term].domain();
    if let Sort::Bits(_) = domain.sort {
        let ends = [domain.range.low, domain.range.high].map(|end| terms.word(end as u32));
        let sides = [[ends[0], term], [term, ends[1]]].map(|sides| terms.builtin("bvule", &sides, Sort::Bool));
        return terms.all(sides);
    }
    // An end like 5e-324 would put numbers of a thousand bits into every step of the solver.
    let plain = |end: f64| {
        if end.abs() < 1e-60 { if end > 0.0 { 0.0 } else { end.signum() * 1e-60 * f64::from(end != 0.0) } } else { end }
    };
    let range = Range::new(plain(domain.range.low), -plain(-domain.range.high));
    let fact = terms.bounds(term, Domain { range, ..domain });
    if domain.sort != Sort::Real || domain.range.contains(0.0) || !range.contains(0.0) {
        return fact;
    }
    let zero = terms.real(ZERO);
    let is_zero = terms.raw(Kind::Equal, &[term, zero], Sort::Bool);
    terms.and_not(fact, is_zero)
}

/// The relative error is at most 2^-53, but for underflow.
fn error(terms: &mut Terms, exact: Term, rounded: Term) -> Term {
    let cannot_underflow = match terms.parts(exact, Kind::Add) {
        Some([a, b]) => terms[a].double && terms[b].double,
        None => terms.as_fraction(exact).is_some_and(|(_, divisor)| terms[divisor].range.magnitude() < 1e60),
    };
    let whole = terms[exact].sort == Sort::Int;
    let small = match whole {
        true => terms.double(EXACT_LIMIT),
        false if cannot_underflow => ZERO,
        false => terms.ratio(power_of_two(SMALL_EXPONENT)),
    };
    let mut fact = TRUE;
    for (exact, rounded) in [(exact, rounded), (terms.neg(exact), terms.neg(rounded))] {
        let (scaled, slack) = (terms.scale(power_of_two(53), rounded), power_of_two(53));
        let (low, high) =
            (terms.scale(&slack - BigRational::one(), exact), terms.scale(slack + BigRational::one(), exact));
        let close = [terms.between(low, scaled, high), terms.le(small, rounded)];
        let (large, close) = (terms.le(small, exact), terms.all(close));
        let (tiny, stays) = (terms.between(ZERO, exact, small), terms.between(ZERO, rounded, small));
        let stays = if whole { terms.equal(rounded, exact) } else { stays };
        let cases = [fact, terms.implies(large, close), terms.implies(tiny, stays)];
        fact = terms.all(cases);
    }
    fact
}

fn by_operands(terms: &mut Terms, exact: Term, rounded: Term) -> Vec<Term> {
    let operands = terms[exact].args.clone();
    if !matches!(terms[exact].kind, Kind::Add | Kind::Mul | Kind::Divide) {
        return Vec::new();
    }
    let doubles: Vec<_> = operands.iter().copied().filter(|&operand| terms[operand].double).collect();
    let anchors =
        doubles.iter().filter(|&&it| terms[exact].kind == Kind::Add || !terms.is_constant(it)).copied().collect_vec();
    let mut facts: Vec<_> =
        anchors.into_iter().map(|operand| monotone(terms, (exact, rounded), (operand, operand))).collect();
    if let (Kind::Add, Sort::Real, &[a, b]) = (&terms[exact].kind, terms[exact].sort, &doubles[..]) {
        // Doubles that differ do so by a part in 2^53, and subtracting one from another within twice it is exact.
        let [size, a_size, b_size] = [exact, a, b].map(|term| terms.abs(term));
        let scaled = terms.scale(power_of_two(53), size);
        let apart = [terms.le(a_size, scaled), terms.le(b_size, scaled)];
        let near = [terms.le(size, a_size), terms.le(size, b_size)];
        let (zero, apart, near) = (terms.equal(exact, ZERO), terms.all(apart), terms.all(near));
        let same = terms.equal(rounded, exact);
        facts.extend([terms.or(zero, apart), terms.implies(near, same)]);
    }
    facts
}

/// Rounding crosses neither end of the unit interval that `floor` puts `±Round(x) + offset` in.
fn around_floor(terms: &mut Terms, value: Term, floor: Term) -> Vec<Term> {
    let form = terms.linear(&[(value, 1)]);
    let Ok((&rounded, factor)) = form.multiples.iter().exactly_one() else { return Vec::new() };
    let Some([exact]) = terms.parts(rounded, Kind::Round) else { return Vec::new() };
    if !factor.abs().is_one() || !(&form.constant + &form.constant).is_integer() {
        return Vec::new();
    }
    let limit = terms.double(if form.constant.is_integer() { EXACT_LIMIT } else { EXACT_LIMIT / 2.0 });
    let ends = [BigRational::zero(), BigRational::one()].map(|step| {
        let offset = terms.ratio(step - &form.constant);
        let end = terms.add(floor, offset);
        let end = terms.scale(factor.clone(), end);
        let (is_double, kept) = (terms.at_most_in_size(end, limit), monotone(terms, (exact, rounded), (end, end)));
        terms.implies(is_double, kept)
    });
    let mut facts = Vec::from(ends);
    // From 0.5 up, a double below `n - 0.5` is a whole gap below it, and the gaps just below `n` are as wide.
    if let Some([x, half]) = terms
        .parts(exact, Kind::Add)
        .filter(|&[x, half]| terms[x].double && terms[half].range == Range::point(0.5) && value == rounded)
    {
        let (limit, unrounded) = (terms.double(EXACT_LIMIT / 4.0), terms.floor(exact));
        let (moderate, same) = (terms.between(half, x, limit), terms.equal(floor, unrounded));
        facts.push(terms.implies(moderate, same));
    }
    facts
}

/// Some of the terms that this one may be equal to.
fn branches(terms: &Terms, term: Term) -> Vec<Term> {
    let (mut pending, mut found) = (std::collections::VecDeque::from([term]), Vec::new());
    for _ in 0..3 * EAGER_BRANCHES {
        let Some(term) = pending.pop_front() else { break };
        match (&terms[term].kind, &terms[term].args[..]) {
            (Kind::Ite, &[_, a, b]) => pending.extend([a, b]),
            (Kind::ToReal, &[inner]) if terms[inner].kind == Kind::Round => pending.push_back(inner),
            _ if terms[term].double && terms[term].range != Range::ZERO => found.push(term),
            _ => {}
        }
    }
    found.into_iter().unique().take(EAGER_BRANCHES).collect()
}

/// A double and what it is the rounding of, which is itself unless it is a `Round`.
fn unrounded(terms: &Terms, double: Term) -> (Term, Term) {
    (terms.parts(double, Kind::Round).map_or(double, |[exact]| exact), double)
}

fn ordered(terms: &mut Terms, a: Term, b: Term) -> Term {
    let (a, b) = (unrounded(terms, a.min(b)), unrounded(terms, a.max(b)));
    if a.0 == a.1 && b.0 == b.1 { TRUE } else { monotone(terms, a, b) }
}

fn monotone(terms: &mut Terms, a: (Term, Term), b: (Term, Term)) -> Term {
    let ways = [(a, b), (b, a)].map(|(low, high)| {
        let (before, after) = (terms.le(low.0, high.0), terms.le(low.1, high.1));
        terms.implies(before, after)
    });
    terms.all(ways)
}

/// Finds the facts about rounding that a model breaks.
pub struct Refiner {
    /// The roundings, and the doubles that they may be compared with.
    doubles: Vec<Term>,
}

impl Refiner {
    pub fn new(terms: &Terms, assertions: &[Term]) -> Self {
        let inside = terms.inside(assertions.iter().copied());
        let has_rounding = inside.iter().any(|&term| terms[term].kind == Kind::Round);
        let compared =
            inside.iter().filter(|&&term| has_rounding && matches!(terms[term].kind, Kind::Le | Kind::Equal));
        let compared = compared.flat_map(|&term| terms[term].args.iter().copied());
        let inexact = |term: &Term| match terms[*term].kind {
            Kind::Round => true,
            Kind::Apply(_) => terms[*term].sort == Sort::Real || terms[*term].range.magnitude() > EXACT_LIMIT,
            _ => false,
        };
        let doubles = inside.iter().copied().filter(inexact).chain(compared);
        Self {
            doubles: doubles
                .filter(|&term| terms[term].double && terms[term].sort.is_numeric())
                .unique()
                .take(400)
                .collect(),
        }
    }

    /// The terms whose values [`Self::lemmas`] reads.
    pub fn watched(&self, terms: &Terms) -> Vec<Term> {
        self.doubles.iter().flat_map(|&double| <[Term; 2]>::from(unrounded(terms, double))).collect()
    }

    pub fn lemmas(&self, terms: &mut Terms, model: &Model) -> Vec<Term> {
        let valued = self.doubles.iter().filter_map(|&double| {
            let pair = unrounded(terms, double);
            Some((pair, model.rational(terms, pair.0)?, model.rational(terms, pair.1)?))
        });
        let valued: Vec<_> = valued.collect();
        let is_wrong = |exact: &BigRational, rounded: &BigRational| {
            to_double(exact).is_finite() && rational(to_double(exact)) != *rounded
        };
        let wrong: Vec<_> = valued.iter().filter(|(_, exact, rounded)| is_wrong(exact, rounded)).collect();
        let mut lemmas = Vec::new();
        for &(pair, exact, rounded) in wrong.iter().filter(|(pair, ..)| pair.0 != pair.1) {
            let crossed = valued.iter().filter(|(_, other_exact, other)| {
                (exact <= other_exact && rounded > other) || (exact >= other_exact && rounded < other)
            });
            lemmas.extend(crossed.take(3).map(|(other, ..)| monotone(terms, *pair, *other)));
            if exact.is_integer() && exact.abs() <= rational(EXACT_LIMIT) {
                let limit = terms.double(EXACT_LIMIT);
                let small_integer = [terms.is_int(pair.0), terms.at_most_in_size(pair.0, limit)];
                let (small_integer, kept) = (terms.all(small_integer), terms.equal(pair.0, pair.1));
                lemmas.push(terms.implies(small_integer, kept));
            }
        }
        if lemmas.is_empty() {
            let inexact = wrong
                .iter()
                .filter(|(pair, ..)| matches!(terms[pair.1].kind, Kind::Round | Kind::Apply(_)))
                .collect_vec();
            lemmas.extend(inexact.into_iter().map(|(pair, exact, _)| spacing(terms, *pair, exact)));
        }
        lemmas.truncate(MAX_LEMMAS_AT_ONCE);
        lemmas
    }
}

/// Exactly how numbers round between the two powers of two around `near`.
fn spacing(terms: &mut Terms, (exact, rounded): (Term, Term), near: &BigRational) -> Term {
    let size = near.abs();
    let guess = size.numer().bits() as i64 - size.denom().bits() as i64;
    let exponent = (guess - i64::from(size < power_of_two(guess))).max(-1022);
    let (exact, rounded) = if near.is_negative() { (terms.neg(exact), terms.neg(rounded)) } else { (exact, rounded) };
    let low = if exponent == -1022 { ZERO } else { terms.ratio(power_of_two(exponent)) };
    let high = terms.ratio(power_of_two(exponent + 1));
    let inside = terms.between(low, exact, high);

    let gap = power_of_two(exponent - 52);
    let multiple = terms.unknown("significand", Domain::of(Sort::Int), &[]);
    let (on_grid, two) = (terms.scale(gap.clone(), multiple), terms.int(2));
    let (error, gap) = (terms.sub(rounded, exact), terms.ratio(gap));
    let twice = terms.mul(two, error);
    let (size, parity) = (terms.abs(twice), terms.modulo(multiple, two));
    let (tie, even) = (terms.equal(size, gap), terms.equal(parity, ZERO));
    let nearest = [terms.equal(rounded, on_grid), terms.at_most_in_size(twice, gap), terms.implies(tie, even)];
    let nearest = terms.all(nearest);
    terms.implies(inside, nearest)
}
