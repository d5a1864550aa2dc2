//! The set of values that a loop's state may hold: a value's structure, with a domain at each leaf.

use eutaxy_passes::Range;

use super::{Array, Facts, Machine, Number, Sym};
use crate::term::{Domain, EXACT_LIMIT, FALSE, LENGTHS, Sort, TRUE, Term, ZERO};

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Leaf(Domain),
    /// The value, then the two flags.
    Number([Domain; 3]),
    Product(Vec<Shape>),
    Union(Vec<Option<Shape>>),
    /// The lengths and the elements.
    Array(Range, Option<Box<Shape>>),
}

pub type Grow = fn(Range, Range) -> Range;

pub fn grown(a: Domain, b: Domain, grow: Grow) -> Domain {
    let sort = if a.sort == b.sort { a.sort } else { Sort::Real };
    Domain { sort, range: grow(a.range, b.range), double: a.double }
}

pub fn grown_if_any(a: Option<&Shape>, b: Option<&Shape>, grow: Grow) -> Option<Shape> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.grown(b, grow)),
        _ => a.or(b).cloned(),
    }
}

impl Shape {
    /// Covers both.
    pub fn grown(&self, other: &Self, grow: Grow) -> Self {
        match (self, other) {
            (Self::Leaf(a), Self::Leaf(b)) => Self::Leaf(grown(*a, *b, grow)),
            (Self::Number(a), Self::Number(b)) => Self::Number([0, 1, 2].map(|at| grown(a[at], b[at], grow))),
            (Self::Product(a), Self::Product(b)) => {
                Self::Product(a.iter().zip(b).map(|(a, b)| a.grown(b, grow)).collect())
            }
            (Self::Union(a), Self::Union(b)) => {
                Self::Union(a.iter().zip(b).map(|(a, b)| grown_if_any(a.as_ref(), b.as_ref(), grow)).collect())
            }
            (Self::Array(a_lengths, a), Self::Array(b_lengths, b)) => {
                Self::Array(grow(*a_lengths, *b_lengths), grown_if_any(a.as_deref(), b.as_deref(), grow).map(Box::new))
            }
            _ => unreachable!("the IR is verified"),
        }
    }
}

impl Machine<'_> {
    /// Covers the value under the present context.
    pub(super) fn shape_of(&mut self, sym: &Sym) -> Shape {
        match sym {
            Sym::Scalar(term) => Shape::Leaf(self.domain_here(*term, false)),
            Sym::Number(number) => {
                let Number { value, nan, minus } = self.known(*number);
                Shape::Number([
                    self.domain_here(value, true),
                    self.domain_here(nan, false),
                    self.domain_here(minus, false),
                ])
            }
            Sym::Product(parts) => Shape::Product(parts.iter().map(|part| self.shape_of(part)).collect()),
            Sym::Union(members) => {
                let mut shape = |(is, member): &(Term, Sym)| self.supposing(*is, |machine| machine.shape_of(member));
                Shape::Union(members.iter().map(|member| member.as_ref().map(&mut shape)).collect())
            }
            Sym::Array(array) => {
                Shape::Array(self.domain_here(array.length, false).range, self.element_shape(array).map(Box::new))
            }
        }
    }

    pub(super) fn element_shape(&mut self, array: &Array) -> Option<Shape> {
        let shapes = array.parts.iter().map(|part| self.supposing(part.present, |it| it.shape_of(&part.element)));
        shapes.reduce(|a, b| a.grown(&b, Range::join))
    }

    pub(super) fn domain_here(&mut self, term: Term, double: bool) -> Domain {
        let sort = self.terms[term].sort;
        Domain { sort, range: self.movement(term, None).range, double: double && sort.is_numeric() }
    }

    pub(super) fn leaf(&mut self, name: &str, domain: Domain, args: &[Term]) -> Term {
        match domain.range.only_value() {
            Some(value) if domain.sort == Sort::Bool => self.terms.bool(value == 1.0),
            _ => self.terms.unknown(name, domain, args),
        }
    }

    /// A value of the shape, made of new functions of `args`.
    pub(super) fn unknown_of(&mut self, shape: &Shape, name: &str, args: &[Term]) -> Sym {
        match shape {
            Shape::Leaf(domain) => Sym::Scalar(self.leaf(name, *domain, args)),
            Shape::Number(domains) => {
                let [value, nan, minus] = domains.map(|domain| self.leaf(name, domain, args));
                Sym::Number(Number { value, nan, minus })
            }
            Shape::Product(parts) => Sym::product(parts.iter().map(|part| self.unknown_of(part, name, args))),
            Shape::Union(members) => {
                let mut cases = self.unknown_cases(members.iter().flatten().count(), name, args).into_iter();
                let mut member = |shape| Some((cases.next()?, self.unknown_of(shape, name, args)));
                Sym::Union(members.iter().map(|shape| shape.as_ref().and_then(&mut member)).collect())
            }
            Shape::Array(lengths, element) => {
                let length = self.leaf("length", Domain::integers(*lengths), args);
                self.unknown_run(length, element.as_deref(), name, args).into()
            }
        }
    }

    pub(super) fn unknown_run(&mut self, length: Term, element: Option<&Shape>, name: &str, args: &[Term]) -> Array {
        let Some(shape) = element else { return Array::new(length, Vec::new()) };
        let index = self.terms.fresh_index(LENGTHS);
        let element = self.unknown_of(shape, name, &[args, &[index]].concat());
        Array::run(&mut self.terms, length, index, &element)
    }

    /// Conditions of which exactly one holds.
    pub(super) fn unknown_cases(&mut self, count: usize, name: &str, args: &[Term]) -> Vec<Term> {
        match count {
            0 | 1 => vec![TRUE; count],
            2 => {
                let first = self.terms.unknown(name, Domain::of(Sort::Bool), args);
                vec![first, self.terms.not(first)]
            }
            _ => {
                let tag = self.terms.unknown(name, Domain::integers(Range::new(0.0, (count - 1) as f64)), args);
                let codes: Vec<_> = (0..count).map(|code| self.terms.int(code)).collect();
                codes.into_iter().map(|code| self.terms.equal(tag, code)).collect()
            }
        }
    }

    /// That an unknown leaf is `actual`.
    pub(super) fn define_leaf(&mut self, unknown: Term, mut actual: Term) -> Term {
        let declared = self.terms[unknown].domain();
        if declared.sort == Sort::Int {
            actual = self.terms.floor(actual);
        }
        // On its own path `actual` is a double already. Elsewhere this keeps the definition from being absurd.
        if declared.double && (declared.sort == Sort::Real || declared.range.magnitude() > EXACT_LIMIT) {
            actual = self.terms.round(actual);
        }
        self.terms.equal(unknown, actual)
    }

    /// That a value made by [`Self::unknown_of`] is `actual`, whose shape it covers.
    pub(super) fn define(&mut self, unknown: &Sym, actual: &Sym) -> Facts {
        let mut facts = Facts::default();
        match (unknown, actual) {
            (Sym::Scalar(unknown), _) => facts.ground = self.define_leaf(*unknown, actual.term()),
            (Sym::Number(a), Sym::Number(b)) => {
                let (mut sign, zero) = (self.terms.equal(a.minus, b.minus), self.number(0.0).value);
                let is_zero = self.terms.equal(a.value, zero);
                sign = self.terms.implies(is_zero, sign);
                let all = [self.define_leaf(a.value, b.value), self.terms.equal(a.nan, b.nan), sign];
                facts.ground = self.terms.all(all);
            }
            (Sym::Union(unknown), Sym::Union(actual)) => {
                for (unknown, actual) in unknown.iter().zip(actual.iter()) {
                    if let (Some((tagged, unknown)), Some((is, actual))) = (unknown, actual) {
                        let mut member = self.define(unknown, actual);
                        member.ground = self.terms.and(*tagged, member.ground);
                        facts.include(&mut self.terms, *is, member);
                    }
                }
            }
            (Sym::Array(unknown), _) => {
                facts = self.define_elements(unknown, actual.array());
                let equal = self.terms.equal(unknown.length, actual.array().length);
                facts.ground = self.terms.and(facts.ground, equal);
            }
            _ => {
                for (unknown, actual) in unknown.parts().iter().zip(actual.parts()) {
                    let part = self.define(unknown, actual);
                    facts.include(&mut self.terms, TRUE, part);
                }
            }
        }
        facts
    }

    /// That `unknown` has `actual`'s element wherever `actual` has one.
    pub(super) fn define_elements(&mut self, unknown: &Array, actual: &Array) -> Facts {
        let mut facts = Facts::default();
        for part in actual.parts.iter().filter(|part| part.present != FALSE) {
            let relative = if part.run.is_some() { self.terms.fresh_index(Range::ALL) } else { ZERO };
            let index = self.terms.add(part.offset, relative);
            let Some(own) = unknown.parts.last() else { continue };
            let own_index = self.terms.sub(index, own.offset);
            let (element, given) = (own.at(&mut self.terms, own_index), part.at(&mut self.terms, relative));
            let mut defined = self.define(&element, &given);
            if part.run.is_some() {
                let inside = self.terms.within(ZERO, relative, part.length());
                defined = Facts::for_all(&mut self.terms, relative, inside, defined, None);
            }
            facts.include(&mut self.terms, part.present, defined);
        }
        facts
    }
}
