//! Inputs for testing, where `when` is too narrow to hit by chance.

use eutaxy_ir::{Claim, FuncId, Goal, Program, Value};
use indexmap::IndexSet;
use itertools::Itertools;

use super::hunt::Effort;
use super::problem::{Problem, Question};
use super::{Finding, Search, prepared};
use crate::smtlib::Interrupted;
use crate::symbolic::{Loops, Settings};
use crate::term::{Kind, Sort, TRUE, Term};
use crate::{Encoding, Options, Solver};

const EFFORT: Effort = Effort::new(100_000, 2);
/// The sizes of arrays, in the order tried.
const SIZES: [usize; 3] = [4, 8, 16];

/// Up to `count` distinct inputs that satisfy `when` in the interpreter. The same seed gives the same ones.
pub fn inputs(
    program: &Program,
    when: FuncId,
    count: usize,
    seed: u64,
    solver: &mut dyn Solver,
    options: &Options,
) -> Vec<Vec<Value>> {
    let claim = Claim { name: String::new(), when, goal: Goal::Holds(when), subject: None, span: None };
    let original = program.only(&claim);
    let program = prepared(&original);
    let mut search = Search::new(&original, &program, solver, options);
    search.random = fastrand::Rng::with_seed(seed);
    search.session.budget /= 4;
    let mut found = IndexSet::new();
    // What was found before an interruption is still good.
    _ = search.sample(count, &mut found);
    found.into_iter().collect()
}

impl Search<'_> {
    fn sample(&mut self, count: usize, found: &mut IndexSet<Vec<Value>>) -> Result<(), Interrupted> {
        self.narrow_inputs();
        for size in SIZES {
            let settings = Settings::new(Encoding::Arithmetic, Loops::Bounded(size));
            let Ok(mut problem) = Problem::pose(self.program, &self.claim, Question::Satisfies, &self.facts, settings)
            else {
                break;
            };
            let base = [problem.when, problem.inputs.facts.ground];
            // How many wishes to make of each input: fewer after the solver could not grant them.
            let mut wishes: usize = 0;
            for _ in 0..3 * count {
                if found.len() >= count || self.session.is_exhausted() {
                    return Ok(());
                }
                let wished = (0..wishes).map(|_| self.wish(&mut problem)).chain(base).collect_vec();
                match self.solve(&mut problem, &wished, Some(Question::Satisfies), EFFORT)? {
                    Finding::Input(input) => wishes += 1 + usize::from(!found.insert(input)),
                    _ if wishes == 0 => break,
                    _ => wishes = (wishes / 2).max(1),
                }
            }
            if !found.is_empty() || !problem.machine.cut_short {
                break;
            }
        }
        Ok(())
    }

    /// A random demand on one part of the input.
    fn wish(&mut self, problem: &mut Problem) -> Term {
        let terms = &mut problem.machine.terms;
        let leaves = problem.leaves.iter().copied().filter(|&leaf| !terms.is_constant(leaf)).collect_vec();
        let Some(&leaf) = self.random.choice(&leaves) else { return TRUE };
        let quantity = match terms[leaf].sort {
            Sort::Bool => return terms.equal(leaf, terms.bool(self.random.bool())),
            Sort::String => terms.length(leaf),
            _ => leaf,
        };
        let range = terms[quantity].range;
        let reach = if terms[quantity].kind == Kind::Length { 12.0 } else { 10f64.powi(self.random.i32(0..16)) };
        let low = range.low.max(range.high.min(0.0) - reach);
        let high = range.high.min(
            low.max(0.0) + if range.is_bounded() && self.random.bool() && reach != 12.0 { f64::MAX } else { reach },
        );
        let share = [0.0, 1.0, self.random.f64(), self.random.f64()][self.random.usize(..4)];
        let point = terms.double((low * (1.0 - share) + high * share).round());
        match self.random.u8(..3) {
            0 => terms.le(point, quantity),
            _ => terms.equal(quantity, point),
        }
    }
}
