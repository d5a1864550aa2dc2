//! What the conditions on the way to a place say about terms: tighter ranges, and Bools that are settled.

use eutaxy_passes::Range;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::{FALSE_RANGE, Kind, Sort, TRUE_RANGE, Term, Terms};

/// How far below a term its parts are consulted.
const DEPTH: u32 = 14;
/// How many terms one assumption may narrow, and how many of them by trying two cases.
const STEPS: u32 = 2_000;
const SPLITS: u32 = 24;
/// After computing this many ranges it looks less far, so that a large program costs no more than its size.
const PATIENCE: u64 = 400_000;
const SHALLOW_DEPTH: u32 = 2;

#[derive(Default)]
pub struct Context {
    known: FxHashMap<Term, Range>,
    /// Each change to `known`, with what it replaced. A `None` term marks a contradiction.
    trail: Vec<(Option<Term>, Option<Range>)>,
    contradictions: u32,
    computed: FxHashMap<Term, Range>,
    steps: u32,
    splits: u32,
    /// How many ranges it has computed.
    work: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark(usize);

impl Context {
    pub fn mark(&self) -> Mark {
        Mark(self.trail.len())
    }

    /// Forgets all that was assumed since the mark.
    pub fn restore(&mut self, Mark(length): Mark) {
        if self.trail.len() > length {
            self.computed = FxHashMap::default();
        }
        for change in self.trail.drain(length..).rev() {
            match change {
                (Some(term), Some(range)) => self.known.extend([(term, range)]),
                (Some(term), None) => drop(self.known.remove(&term)),
                (None, _) => self.contradictions -= 1,
            }
        }
    }

    /// No input gets here.
    pub fn is_impossible(&self) -> bool {
        self.contradictions > 0
    }

    pub fn range(&mut self, terms: &Terms, term: Term) -> Range {
        self.range_to(terms, term, if self.work < PATIENCE { DEPTH } else { SHALLOW_DEPTH })
    }

    pub fn truth(&mut self, terms: &Terms, term: Term) -> Option<bool> {
        self.range(terms, term).only_value().map(|value| value == 1.0)
    }

    /// An equal term: a constant for a settled Bool, and the branch taken for a settled `Ite`.
    pub fn settle(&mut self, terms: &Terms, mut term: Term) -> Term {
        while let Some([condition, a, b]) = terms.parts(term, Kind::Ite)
            && let Some(taken) = self.truth(terms, condition)
        {
            term = if taken { a } else { b };
        }
        if terms[term].sort == Sort::Bool { self.truth(terms, term).map_or(term, |it| terms.bool(it)) } else { term }
    }

    pub fn assume(&mut self, terms: &mut Terms, condition: Term) {
        self.allow_steps();
        self.narrow(terms, condition, TRUE_RANGE);
    }

    /// Goes over the assumptions again, so that the earlier ones gain from the later.
    pub fn tighten(&mut self, terms: &mut Terms) {
        for (term, holds) in self.settled(terms) {
            self.allow_steps();
            self.propagate(terms, term, if holds { TRUE_RANGE } else { FALSE_RANGE });
        }
    }

    /// The Bools that were assumed, or follow from those, oldest first.
    pub fn settled(&self, terms: &Terms) -> Vec<(Term, bool)> {
        let bools = self.trail.iter().filter_map(|(term, _)| *term).filter(|&term| terms[term].sort == Sort::Bool);
        bools.map(|term| (term, self.known[&term] == TRUE_RANGE)).collect()
    }

    fn allow_steps(&mut self) {
        (self.steps, self.splits) = if self.work < PATIENCE { (STEPS, SPLITS) } else { (STEPS / 100, 0) };
    }

    fn range_to(&mut self, terms: &Terms, term: Term, depth: u32) -> Range {
        let node = &terms[term];
        if self.known.is_empty() || node.range.only_value().is_some() {
            return node.range;
        }
        let own = self.known.get(&term).copied().unwrap_or(node.range);
        if depth == 0 || node.args.is_empty() || own.only_value().is_some() || matches!(node.kind, Kind::Apply(_)) {
            return own;
        }
        if let Some(&range) = self.computed.get(&term) {
            return range;
        }
        self.work += 1;
        let derived =
            terms.transfer(&node.kind, &node.args, node.sort, &mut |arg| self.range_to(terms, arg, depth - 1));
        let range = Some(own.meet(derived)).filter(|range| !range.is_empty()).unwrap_or(own);
        self.computed.insert(term, range);
        range
    }

    fn record(&mut self, term: Term, range: Range) {
        self.trail.push((Some(term), self.known.insert(term, range)));
        if !self.computed.is_empty() {
            self.computed = FxHashMap::default();
        }
    }

    fn contradict(&mut self) {
        self.trail.push((None, None));
        self.contradictions += 1;
    }

    fn narrow(&mut self, terms: &mut Terms, term: Term, bound: Range) {
        let old = self.range(terms, term);
        let new = if terms[term].sort == Sort::Real { old.meet(bound) } else { old.meet(bound).integers() };
        if new.is_empty() {
            self.contradict();
        } else if new != old && self.steps > 0 && !self.is_impossible() {
            self.steps -= 1;
            self.record(term, new);
            eutaxy_ir::with_stack(|| self.propagate(terms, term, new));
        }
    }

    fn propagate(&mut self, terms: &mut Terms, term: Term, range: Range) {
        let (kind, args) = (terms[term].kind.clone(), terms[term].args.clone());
        let holds = range == TRUE_RANGE;
        match (kind, &args[..]) {
            (Kind::Not, &[a]) => self.narrow(terms, a, TRUE_RANGE + -range),
            (Kind::And, &[a, b]) if holds => {
                self.narrow(terms, a, TRUE_RANGE);
                self.narrow(terms, b, TRUE_RANGE);
            }
            (Kind::And, &[a, b]) => self.either(terms, &[(a, FALSE_RANGE)], &[(a, TRUE_RANGE), (b, FALSE_RANGE)]),
            (Kind::Ite, &[condition, a, b]) => {
                self.either(terms, &[(condition, TRUE_RANGE), (a, range)], &[(condition, FALSE_RANGE), (b, range)]);
            }
            (Kind::Le, &[a, b]) if holds => self.order(terms, a, b, false),
            (Kind::Le, &[a, b]) => self.order(terms, b, a, true),
            (Kind::Equal, &[a, b]) if terms[a].sort.is_numeric() => {
                for (a, b) in [(a, b), (b, a)] {
                    let (own, other) = (self.range(terms, a), self.range(terms, b));
                    if holds {
                        self.narrow(terms, a, other);
                        let (is_int, other_is_int) = (terms.is_int(a), terms.is_int(b));
                        let known = self.range(terms, other_is_int);
                        self.narrow(terms, is_int, known);
                    } else if own.low >= other.high {
                        self.order(terms, b, a, true);
                    }
                }
            }
            (Kind::ToReal, &[a]) => self.narrow(terms, a, range),
            (Kind::Floor, &[a]) => self.narrow(terms, a, range + Range::new(0.0, 1.0)),
            (Kind::Round, &[a]) => self.narrow(terms, a, Range::new(range.low.next_down(), range.high.next_up())),
            (Kind::Add, &[a, b]) => {
                for (a, b) in [(a, b), (b, a)] {
                    let rest = range + -self.range(terms, b);
                    self.narrow(terms, a, rest);
                }
            }
            (Kind::Mul, &[factor, a]) if terms.is_constant(factor) && !terms[factor].range.contains(0.0) => {
                self.narrow(terms, a, range / terms[factor].range);
            }
            _ => {}
        }
    }

    fn order(&mut self, terms: &mut Terms, lower: Term, upper: Term, strict: bool) {
        // Past a bound that it cannot equal, an Int or a double is at least the next one of its kind.
        let above = |terms: &Terms, term: Term, bound: f64| match &terms[term] {
            _ if !strict || !bound.is_finite() => Range::at_least(bound),
            node if node.sort == Sort::Int && !(node.double && bound.abs() > 1e15) => {
                Range::at_least(bound.floor()) + TRUE_RANGE
            }
            node if node.double => Range::at_least(bound.next_up().min(f64::MAX)),
            _ => Range::at_least(bound),
        };
        let bound = -above(terms, lower, -self.range(terms, upper).high);
        self.narrow(terms, lower, bound);
        let bound = above(terms, upper, self.range(terms, lower).low);
        self.narrow(terms, upper, bound);
        if !terms.is_constant(lower) && !terms.is_constant(upper) {
            let (gap, negated) = (terms.sub(upper, lower), terms.sub(lower, upper));
            let bound = above(terms, gap, 0.0);
            for (term, bound) in [(gap, bound), (negated, -bound)] {
                let new = self.range(terms, term).meet(bound);
                if new.is_empty() { self.contradict() } else { self.record(term, new) }
            }
        }
    }

    /// Keeps what follows from both of two lists of bounds.
    fn either(&mut self, terms: &mut Terms, first: &[(Term, Range)], second: &[(Term, Range)]) {
        let mut possible =
            |case: &[(Term, Range)]| case.iter().all(|&(term, bound)| !self.range(terms, term).meet(bound).is_empty());
        let only = match (possible(first), possible(second)) {
            (false, _) => second,
            (_, false) => first,
            _ if self.splits == 0 => return,
            _ => {
                self.splits -= 1;
                let learned = match (self.consequences(terms, first), self.consequences(terms, second)) {
                    (None, None) => return self.contradict(),
                    (Some(only), None) | (None, Some(only)) => only,
                    (Some(a), Some(b)) => {
                        a.into_iter().filter_map(|(term, range)| Some((term, range.join(*b.get(&term)?)))).collect()
                    }
                };
                for (term, range) in learned {
                    if range != self.known.get(&term).copied().unwrap_or(terms[term].range) {
                        self.record(term, range);
                    }
                }
                return;
            }
        };
        for &(term, bound) in only {
            self.narrow(terms, term, bound);
        }
    }

    fn consequences(&mut self, terms: &mut Terms, case: &[(Term, Range)]) -> Option<IndexMap<Term, Range>> {
        let mark = self.mark();
        for &(term, bound) in case {
            self.narrow(terms, term, bound);
        }
        let changed = self.trail[mark.0..].iter().filter_map(|(term, _)| *term);
        let learned = (!self.is_impossible()).then(|| changed.map(|term| (term, self.known[&term])).collect());
        self.restore(mark);
        learned
    }
}
