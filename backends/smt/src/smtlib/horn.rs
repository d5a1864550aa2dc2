//! A system that moves in steps, as Horn clauses for Spacer.
//!
//! Spacer takes no unknown functions, so each application is a variable, equal to another where their arguments are.

use itertools::Itertools;

use super::print::{self, list, word};
use super::{Detail, Query};
use crate::term::{Sort, TRUE, Term, Terms};

const MAX_APPLICATIONS: usize = 150;

/// The same quantities at four times, and what is known of the start, of a step and of the end.
pub struct Steps {
    pub start: Vec<Term>,
    pub now: Vec<Term>,
    pub next: Vec<Term>,
    pub end: Vec<Term>,
    pub facts: [Term; 3],
}

impl Query {
    /// `Unsat` means that no steps lead from the start to such an end. `None` if there is more to them than integers.
    pub fn horn(terms: &mut Terms, steps: &Steps) -> Option<Self> {
        let Steps { start, now, next, end, facts } = steps;
        let [at_start, in_step, at_end] = [
            with_congruence(terms, facts[0], start)?,
            with_congruence(terms, facts[1], &[&now[..], next].concat())?,
            with_congruence(terms, facts[2], end)?,
        ];
        let mentioned = [&start[..], now, next, end, &[at_start, in_step, at_end]].concat();
        let mut query = Self::empty(terms, &terms.inside(mentioned.iter().copied()), Detail::Opaque);
        query.premises = Some(Vec::new());
        query.add(terms, &[], &mentioned);

        let premises = query.premises.replace(Vec::new())?.into_iter().filter(|&premise| premise != TRUE);
        let premises = list("and true", premises.map(|premise| query.doc(terms, premise)).collect_vec());
        let sorts = now.iter().map(|&term| word(query.sort(terms, term))).collect_vec();
        let [start, now, next, end] = [start, now, next, end]
            .map(|state| list("reached", state.iter().map(|&term| query.doc(terms, term)).collect_vec()));
        let mut rule =
            |from, facts, to| list("rule", [list("=>", [list("and premises", [from, query.doc(terms, facts)]), to])]);
        let commands = [
            list("declare-rel reached", [list("", sorts)]),
            word("(declare-rel broken ())"),
            list("define-fun premises () Bool", [premises]),
            rule(word("true"), at_start, start),
            rule(now, in_step, next),
            rule(end, at_end, word("broken")),
        ];
        commands.iter().for_each(|command| print::write_line(&mut query.script, command));
        Some(query)
    }
}

fn with_congruence(terms: &mut Terms, facts: Term, state: &[Term]) -> Option<Term> {
    let inside = terms.inside(state.iter().copied().chain([facts]));
    let applications = inside.iter().copied().filter(|&term| terms.applied(term).is_some()).collect_vec();
    let is_plain = |term: &Term| matches!(terms[*term].sort, Sort::Bool | Sort::Int | Sort::String);
    if !inside.iter().all(is_plain) || applications.len() > MAX_APPLICATIONS {
        return None;
    }
    let mut all = facts;
    for [&a, &b] in applications.iter().array_combinations() {
        if terms.applied(a) == terms.applied(b) {
            let pairs = terms[a].args.iter().copied().zip(terms[b].args.iter().copied()).collect_vec();
            let same = pairs.into_iter().map(|(a, b)| terms.equal(a, b)).collect_vec();
            let (same, equal) = (terms.all(same), terms.equal(a, b));
            let congruent = terms.implies(same, equal);
            all = terms.and(all, congruent);
        }
    }
    Some(all)
}
