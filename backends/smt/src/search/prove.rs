//! Showing that no input answers a question, where there are loops to reason about.

use itertools::Itertools;

use super::candidates::Timeline;
use super::hunt::Effort;
use super::invariants::{Induction, learn};
use super::problem::Problem;
use super::theory::Theory;
use super::{Finding, Search};
use crate::smtlib::{Interrupted, Detail};
use crate::term::{Term, Terms};

const GENERATIONS: usize = 3;
const EFFORT: Effort = Effort::new(1_000_000, 3);

fn is_costly(terms: &Terms, theory: &Theory) -> bool {
    terms.inside(theory.assertions.iter().copied()).into_iter().any(|term| terms.is_costly(term))
}

impl Search<'_> {
    /// By what each loop does in the rounds that the assertions read.
    pub(super) fn is_absurd(&mut self, problem: &mut Problem, theory: &Theory) -> Result<bool, Interrupted> {
        let mut theory = theory.clone();
        let mut middle = None;
        for generation in 0..GENERATIONS {
            if !theory.grow(&mut problem.machine) && generation > 0 {
                break;
            }
            if generation < 2 && is_costly(&problem.machine.terms, &theory) {
                middle = Some(theory.assertions.clone());
            }
            match self.solve(problem, &theory.assertions, None, Effort { detail: Detail::Opaque, ..EFFORT })? {
                Finding::None => return Ok(true),
                Finding::Stuck => break,
                _ => {}
            }
        }
        let Some(assertions) = middle else { return Ok(false) };
        Ok(matches!(self.solve(problem, &assertions, None, EFFORT)?, Finding::None))
    }

    /// Adds invariants to the theory until `is_enough`.
    pub(super) fn with_invariants(
        &mut self,
        problem: &mut Problem,
        hypothesis: Term,
        theory: &mut Theory,
        is_enough: &mut dyn FnMut(&mut Self, &mut Problem, &Theory) -> Result<bool, Interrupted>,
    ) -> Result<bool, Interrupted> {
        let mut grown = theory.clone();
        grown.grow(&mut problem.machine);
        let timeline = Timeline::new(&mut problem.machine, &grown, hypothesis);
        if timeline.loops.is_empty() {
            return Ok(false);
        }
        let mut candidates = timeline.candidates(&mut problem.machine);
        let costly = is_costly(&problem.machine.terms, &grown)
            || problem
                .machine
                .terms
                .inside(candidates.iter().copied())
                .into_iter()
                .any(|it| problem.machine.terms.is_costly(it));
        let mut known: Vec<Term> = Vec::new();
        for detail in [Detail::Opaque, Detail::Exact].into_iter().take(1 + usize::from(costly)) {
            let induction = Induction::new(&mut problem.machine, &timeline, &grown, detail);
            for by_equations in [false, true, false] {
                self.session.note(if by_equations {
                    "looking for conserved sums"
                } else {
                    "sifting candidate invariants"
                });
                let lemmas = match by_equations {
                    true => induction.conserved(&mut problem.machine, &mut self.session, &known)?,
                    false => induction.survivors(&mut problem.machine, &mut self.session, &candidates, &known)?,
                };
                let lemmas = lemmas.into_iter().filter(|lemma| !known.contains(lemma)).collect_vec();
                if lemmas.is_empty() && by_equations {
                    break;
                }
                if !lemmas.is_empty() {
                    candidates.retain(|candidate| !lemmas.contains(candidate));
                    learn(&mut problem.machine, &timeline, theory, &lemmas);
                    known.extend(lemmas);
                    if is_enough(self, problem, theory)? {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }
}
