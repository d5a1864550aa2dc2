//! A system that moves in steps, as Horn clauses for Spacer.
//!
//! Spacer takes no unknown functions, so each application is a variable, equal to another where their arguments are.

use itertools::Itertools;

use super::print::{self, list, word};
use super::{Detail, Query};
use crate::term::{Sort, Term, Terms};

const MAX_APPLICATIONS: usize = 150;

/// The same quantities at four times.
pub struct Steps {
    pub start: Vec<Term>,
    pub now: Vec<Term>,
    pub next: Vec<Term>,
    pub end: Vec<Term>,
}

impl Query {
    /// `Unsat` means that the assertions, which hold at any time `now`, cannot all hold. `None` if they are about more
    /// than integers.
    pub fn horn(terms: &mut Terms, assertions: &[Term], steps: &Steps) -> Option<Self> {
        let mentioned = [&steps.start[..], &steps.now, &steps.next, &steps.end].concat();
        let inside = terms.inside(assertions.iter().chain(&mentioned).copied());
        let applications = inside.iter().copied().filter(|&term| terms.applied(term).is_some()).collect_vec();
        let is_plain = |term: &Term| matches!(terms[*term].sort, Sort::Bool | Sort::Int | Sort::String);
        if !inside.iter().all(is_plain) || applications.len() > MAX_APPLICATIONS {
            return None;
        }
        let mut assertions = assertions.to_vec();
        for [&a, &b] in applications.iter().array_combinations() {
            if terms.applied(a) == terms.applied(b) {
                let pairs = terms[a].args.iter().copied().zip(terms[b].args.iter().copied()).collect_vec();
                let same = pairs.into_iter().map(|(a, b)| terms.equal(a, b)).collect_vec();
                let (same, equal) = (terms.all(same), terms.equal(a, b));
                assertions.push(terms.implies(same, equal));
            }
        }

        let mut query = Self::empty(terms, &inside, Detail::Opaque);
        query.premises = Some(Vec::new());
        query.add(terms, &assertions, &mentioned);
        let premises = query.premises.replace(Vec::new())?.into_iter().map(|premise| query.doc(terms, premise));
        let premises = list("define-fun premises () Bool", [list("and true", premises.collect_vec())]);
        let sorts = steps.now.iter().map(|&term| word(query.sort(terms, term))).collect_vec();
        let [start, now, next, end] = [&steps.start, &steps.now, &steps.next, &steps.end]
            .map(|state| list("reached", state.iter().map(|&term| query.doc(terms, term)).collect_vec()));
        let rule = |from, to| list("rule", [list("=>", [list("and premises", [from]), to])]);
        let commands = [
            list("declare-rel reached", [list("", sorts)]),
            word("(declare-rel broken ())"),
            premises,
            rule(word("true"), start),
            rule(now, next),
            rule(end, word("broken")),
        ];
        commands.iter().for_each(|command| print::write_line(&mut query.script, command));
        Some(query)
    }
}
