//! Showing that no input answers a question, where there are loops to reason about.

use itertools::Itertools;

use super::candidates::Timeline;
use super::hunt::Effort;
use super::invariants::{Induction, learn};
use super::problem::Problem;
use super::theory::Theory;
use super::{Finding, Search};
use crate::smtlib::{Detail, Interrupted};
use crate::term::{TRUE, Term, Terms};

const GENERATIONS: usize = 3;
const EFFORT: Effort = Effort::new(500_000, 2);

/// Where an attempt gets its lemmas.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Conserved,
    Claim,
    Candidates,
    Proportions,
}

const ATTEMPTS: [(Source, Detail); 7] = [
    (Source::Claim, Detail::Opaque),
    (Source::Conserved, Detail::Opaque),
    (Source::Proportions, Detail::Opaque),
    (Source::Candidates, Detail::Opaque),
    (Source::Conserved, Detail::Opaque),
    (Source::Candidates, Detail::Opaque),
    (Source::Candidates, Detail::Exact),
];

fn is_costly(terms: &Terms, roots: &[Term]) -> bool {
    terms.inside(roots.iter().copied()).into_iter().any(|term| terms.is_costly(term))
}

impl Search<'_> {
    /// By what each loop does in the rounds that the assertions read. `Exact` is skipped where it adds nothing.
    pub(super) fn is_absurd(
        &mut self,
        problem: &mut Problem,
        theory: &Theory,
        detail: Detail,
    ) -> Result<bool, Interrupted> {
        let mut theory = theory.clone();
        for generation in 0..if detail == Detail::Exact { 2 } else { GENERATIONS } {
            if !theory.grow(&mut problem.machine) && generation > 0 {
                break;
            }
            if detail == Detail::Exact && !is_costly(&problem.machine.terms, &theory.assertions) {
                continue;
            }
            let rlimit = if detail == Detail::Exact { EFFORT.rlimit / 2 } else { EFFORT.rlimit };
            match self.solve(problem, &theory.assertions, None, Effort { detail, rlimit, ..EFFORT })? {
                Finding::None => return Ok(true),
                Finding::Stuck => break,
                _ => {}
            }
        }
        Ok(false)
    }

    /// Takes the things that the goal says one by one, since each may need lemmas that hold only where it fails.
    pub(super) fn by_invariants(&mut self, problem: &mut Problem) -> Result<bool, Interrupted> {
        let mut is_enough = |search: &mut Self, problem: &mut Problem, theory: &Theory| {
            Ok(search.is_absurd(problem, theory, Detail::Opaque)?
                || search.is_absurd(problem, theory, Detail::Exact)?)
        };
        let machine = &problem.machine;
        let is_last =
            |term: &Term| machine.terms.applied(*term).is_some_and(|it| machine.terms.symbol_name(it) == "last");
        let searches = |case: &Term| machine.terms.inside([*case]).into_iter().filter(is_last).collect_vec();
        // Cases about the same searches would only find the same lemmas again.
        let groups = problem.cases.iter().copied().chunk_by(searches);
        let groups = groups.into_iter().map(|(_, group)| group.collect_vec()).collect_vec();
        for group in &groups {
            let terms = &mut problem.machine.terms;
            let either = terms.any(group.iter().copied());
            let hypothesis = terms.and(problem.wanted, either);
            let hypothesis = if let [only] = group[..] { only } else { hypothesis };
            let mut theory = Theory::new(&mut problem.machine, hypothesis, &problem.inputs.facts);
            let is_plain = groups.len() > 1 && self.is_absurd(problem, &theory, Detail::Opaque)?;
            if !is_plain && !self.with_invariants(problem, hypothesis, &mut theory, &mut is_enough)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds invariants to the theory until `is_enough`, or else has Spacer show that the hypothesis is absurd.
    pub(super) fn with_invariants(
        &mut self,
        problem: &mut Problem,
        hypothesis: Term,
        theory: &mut Theory,
        is_enough: &mut dyn FnMut(&mut Self, &mut Problem, &Theory) -> Result<bool, Interrupted>,
    ) -> Result<bool, Interrupted> {
        let (base, mut grown) = (theory.assertions.clone(), theory.clone());
        grown.grow(&mut problem.machine);
        let timeline = Timeline::new(&mut problem.machine, &grown, hypothesis);
        if timeline.loops.is_empty() {
            return Ok(false);
        }
        let mut candidates = timeline.candidates(&mut problem.machine, true);
        let costly = is_costly(&problem.machine.terms, &[&grown.assertions[..], &candidates].concat());
        let induction = Induction::new(&mut problem.machine, &timeline, &grown);
        let (mut known, mut tried) = (Vec::new(), Vec::new());
        for (source, detail) in ATTEMPTS {
            // The same attempt can only do better with more lemmas than it left.
            let attempt = (source, if costly { detail } else { Detail::Opaque });
            if tried.contains(&(attempt, known.len())) || self.session.is_exhausted() {
                continue;
            }
            let (machine, session) = (&mut problem.machine, &mut self.session);
            let lemmas = match source {
                Source::Conserved => induction.conserved(machine, session, &known, detail)?,
                Source::Candidates => induction.survivors(machine, session, &candidates, &known, detail)?,
                Source::Claim => {
                    let own = timeline.candidates(machine, false);
                    induction.survivors(machine, session, &own, &known, detail)?
                }
                Source::Proportions => {
                    let proportions = timeline.proportions(&mut machine.terms);
                    induction.survivors(machine, session, &proportions, &known, detail)?
                }
            };
            let lemmas = lemmas.into_iter().filter(|lemma| *lemma != TRUE && !known.contains(lemma)).collect_vec();
            known.extend(&lemmas);
            tried.push((attempt, known.len()));
            if !lemmas.is_empty() {
                candidates.retain(|candidate| !lemmas.contains(candidate));
                learn(&mut problem.machine, &timeline, theory, &lemmas);
                if is_enough(self, problem, theory)? {
                    return Ok(true);
                }
            }
        }
        induction.is_absurd_by_spacer(&mut problem.machine, &mut self.session, &base)
    }
}
