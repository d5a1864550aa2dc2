//! Arrays, as single elements and runs of any length laid end to end.
//!
//! Keeping the seams lets a loop over `xs.concat([x])` be the loop over `xs` and one more round.

use super::Sym;
use crate::term::{Domain, FALSE, LENGTHS, ONE, TRUE, Term, Terms, Variable, ZERO};

/// Past this, an array's runs become one, so that a chain of branches cannot double them each time.
const MAX_RUNS: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub length: Term,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub present: Term,
    /// Where it starts, if it is present.
    pub offset: Term,
    /// Makes it a run, whose `element` is in terms of the run's own index.
    pub run: Option<Run>,
    pub element: Sym,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Run {
    pub length: Term,
    /// A [`Variable::Element`] above that of every run inside the element.
    pub index: Term,
}

impl Part {
    pub fn single(present: Term, offset: Term, element: Sym) -> Self {
        Self { present, offset, run: None, element }
    }

    pub fn length(&self) -> Term {
        self.run.map_or(ONE, |run| run.length)
    }

    /// `index` counts from the start of this part.
    pub fn at(&self, terms: &mut Terms, index: Term) -> Sym {
        self.run.map_or_else(|| self.element.clone(), |run| self.element.replace(terms, run.index, index))
    }
}

impl Array {
    pub fn of(terms: &mut Terms, elements: impl IntoIterator<Item = Sym>) -> Self {
        let single = |(at, element)| Part::single(TRUE, terms.int(at), element);
        let parts: Vec<_> = elements.into_iter().enumerate().map(single).collect();
        Self { length: terms.int(parts.len()), parts }
    }

    /// The first `length` of these elements.
    pub fn prefix_of(terms: &mut Terms, length: Term, elements: impl IntoIterator<Item = Sym>) -> Self {
        let mut parts = Self::of(terms, elements).parts;
        parts.iter_mut().for_each(|part| part.present = terms.lt(part.offset, length));
        Self::new(length, parts)
    }

    /// One run, whose element is in terms of `index`.
    pub fn run(terms: &mut Terms, length: Term, index: Term, element: &Sym) -> Self {
        let own = terms.variable(Variable::Element(depth(element)), Domain::integers(LENGTHS));
        let element = element.replace(terms, index, own);
        Self::new(length, vec![Part { present: TRUE, offset: ZERO, run: Some(Run { length, index: own }), element }])
    }

    pub fn new(length: Term, mut parts: Vec<Part>) -> Self {
        parts.retain(|part| part.present != FALSE && part.length() != ZERO);
        Self { length, parts }
    }

    pub fn has_runs(&self) -> bool {
        self.parts.iter().any(|part| part.run.is_some())
    }

    pub fn map_elements(&self, change: &mut dyn FnMut(&Sym) -> Sym) -> Self {
        let parts = self.parts.iter().map(|part| Part { element: change(&part.element), ..*part }).collect();
        Self { length: self.length, parts }
    }

    pub fn map(&self, terms: &mut Terms, change: &mut dyn FnMut(&mut Terms, Term) -> Term) -> Self {
        let length = change(terms, self.length);
        let parts = self.parts.iter().map(|part| Part {
            present: change(terms, part.present),
            offset: change(terms, part.offset),
            run: part.run.map(|run| Run { length: change(terms, run.length), ..run }),
            element: part.element.map(terms, change),
        });
        Self::new(length, parts.collect())
    }

    /// `None` if it is always empty. Outside the array the element means nothing.
    pub fn get(&self, terms: &mut Terms, index: Term) -> Option<Sym> {
        let mut cases = Vec::new();
        for (at, part) in self.parts.iter().enumerate() {
            let end = terms.add(part.offset, part.length());
            let inside = if part.run.is_some() { terms.lt(index, end) } else { terms.equal(index, part.offset) };
            let here = terms.and(part.present, inside);
            if here != FALSE || (cases.is_empty() && at + 1 == self.parts.len()) {
                let relative = terms.sub(index, part.offset);
                cases.push((here, part.at(terms, relative)));
            }
            if here == TRUE {
                break;
            }
        }
        terms.choose(cases)
    }

    pub fn concat(&self, terms: &mut Terms, other: &Self) -> Self {
        let moved = other.parts.iter().map(|part| Part { offset: terms.add(self.length, part.offset), ..part.clone() });
        let parts = self.parts.iter().cloned().chain(moved).collect();
        Self::new(terms.add(self.length, other.length), parts).tidied(terms)
    }

    pub fn push_if(&self, terms: &mut Terms, condition: Term, element: Sym) -> Self {
        let longer = terms.plus(self.length, 1);
        let parts = self.parts.iter().cloned().chain([Part::single(condition, self.length, element)]).collect();
        Self::new(terms.ite(condition, longer, self.length), parts)
    }

    /// From `start` up to `end`, where `0 <= start <= end <= length`.
    pub fn slice(&self, terms: &mut Terms, start: Term, end: Term) -> Self {
        let length = terms.sub(end, start);
        if (start, end) == (ZERO, self.length) {
            return self.clone();
        }
        if self.has_runs() {
            return self.reindexed(terms, length, |terms, index| terms.add(index, start));
        }
        let parts = self.parts.iter().map(|part| {
            let kept = terms.within(start, part.offset, end);
            Part::single(terms.and(part.present, kept), terms.sub(part.offset, start), part.element.clone())
        });
        Self::new(length, parts.collect())
    }

    pub fn reverse(&self, terms: &mut Terms) -> Self {
        let last = terms.plus(self.length, -1);
        if self.has_runs() {
            return self.reindexed(terms, self.length, |terms, index| terms.sub(last, index));
        }
        let parts = self.parts.iter().rev().map(|part| Part { offset: terms.sub(last, part.offset), ..part.clone() });
        Self::new(self.length, parts.collect())
    }

    /// With each element replaced by what `change` makes of it and its index.
    pub fn map_indexed(&self, terms: &mut Terms, mut change: impl FnMut(&mut Terms, Sym, Term) -> Sym) -> Self {
        let mut parts = Vec::new();
        for part in &self.parts {
            let relative = if part.run.is_some() { terms.fresh_index(LENGTHS) } else { ZERO };
            let (old, index) = (part.at(terms, relative), terms.add(part.offset, relative));
            let element = change(terms, old, index);
            match part.run {
                Some(run) => {
                    parts.extend((Self::run(terms, run.length, relative, &element).parts.into_iter()).map(|new| Part {
                        present: part.present,
                        offset: part.offset,
                        ..new
                    }))
                }
                None => parts.push(Part { element, ..*part }),
            }
        }
        Self::new(self.length, parts)
    }

    /// One run, whose element at each index is this array's at `source` of that index.
    pub fn reindexed(&self, terms: &mut Terms, length: Term, source: impl FnOnce(&mut Terms, Term) -> Term) -> Self {
        let index = terms.fresh_index(LENGTHS);
        let from = source(terms, index);
        self.get(terms, from).map_or_else(|| self.clone(), |element| Self::run(terms, length, index, &element))
    }

    fn tidied(self, terms: &mut Terms) -> Self {
        let runs = self.parts.iter().filter(|part| part.run.is_some()).count();
        if runs > MAX_RUNS { self.reindexed(terms, self.length, |_, index| index) } else { self }
    }
}

fn depth(sym: &Sym) -> u32 {
    u32::from(matches!(sym, Sym::Array(_))) + sym.children().into_iter().map(depth).max().unwrap_or(0)
}

impl Terms {
    pub(super) fn merge_arrays(&mut self, condition: Term, a: &Array, b: &Array) -> Array {
        let alike = |(a, b): &(&Part, &Part)| a.run == b.run && (a.run.is_none() || a.element == b.element);
        let mut parts: Vec<_> = (a.parts.iter().zip(&b.parts).take_while(alike))
            .map(|(a, b)| Part {
                present: self.ite(condition, a.present, b.present),
                offset: self.ite(condition, a.offset, b.offset),
                run: a.run,
                element: self.merge(condition, &a.element, &b.element),
            })
            .collect();
        let shared = parts.len();
        for (side, taken) in [(a, condition), (b, self.not(condition))] {
            let rest = side.parts[shared..].iter();
            parts.extend(rest.map(|part| Part { present: self.and(taken, part.present), ..part.clone() }));
        }
        Array::new(self.ite(condition, a.length, b.length), parts).tidied(self)
    }
}
