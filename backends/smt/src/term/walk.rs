//! Visiting and substituting.

use eutaxy_ir::with_stack;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Term, Terms};

/// Replaces several terms at once, and remembers its results.
pub struct Substitution {
    done: FxHashMap<Term, Term>,
    oldest: Term,
    only_open: bool,
}

impl Substitution {
    pub fn new(terms: &Terms, pairs: impl IntoIterator<Item = (Term, Term)>) -> Self {
        let done: FxHashMap<_, _> = pairs.into_iter().collect();
        let oldest = done.keys().min().copied().unwrap_or(Term(u32::MAX));
        Self { oldest, only_open: done.keys().all(|&key| terms[key].open), done }
    }

    pub fn apply(&mut self, terms: &mut Terms, term: Term) -> Term {
        if term < self.oldest || (self.only_open && !terms[term].open) {
            return term;
        }
        if let Some(&result) = self.done.get(&term) {
            return result;
        }
        let old = terms[term].args.clone();
        let new: Vec<_> = with_stack(|| old.iter().map(|&arg| self.apply(terms, arg)).collect());
        let result = if new[..] == old[..] { term } else { terms.rebuild(term, &new) };
        self.done.insert(term, result);
        result
    }
}

impl Terms {
    pub fn replace(&mut self, term: Term, old: Term, new: Term) -> Term {
        Substitution::new(self, [(old, new)]).apply(self, term)
    }

    /// The terms in `roots` that are not yet in `seen`, parts first.
    pub fn unseen(&self, roots: impl IntoIterator<Item = Term>, seen: &mut FxHashSet<Term>) -> Vec<Term> {
        let mut pending: Vec<_> = roots.into_iter().collect();
        let mut found = Vec::new();
        while let Some(term) = pending.pop() {
            if seen.insert(term) {
                found.push(term);
                pending.extend(self[term].args.iter());
            }
        }
        found.sort_unstable();
        found
    }

    /// Parts first.
    pub fn inside(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        self.unseen(roots, &mut FxHashSet::default())
    }

    /// The terms in `roots` that pass `test` or hold one that does.
    pub fn holding(&self, roots: impl IntoIterator<Item = Term>, test: impl Fn(Term) -> bool) -> FxHashSet<Term> {
        let mut found = FxHashSet::default();
        for term in self.inside(roots) {
            if test(term) || self[term].args.iter().any(|arg| found.contains(arg)) {
                found.insert(term);
            }
        }
        found
    }

    pub fn mentions(&self, term: Term, part: Term) -> bool {
        term >= part && self.inside([term]).binary_search(&part).is_ok()
    }
}
