//! Settling one formula: a model is run in the interpreter, and a spurious one teaches the solver more about doubles.

use eutaxy_ir::{Value, number};
use eutaxy_passes::Range;
use itertools::Itertools;

use super::problem::{Evidence, Problem, Question};
use super::values::map_numbers;
use super::{Finding, Search};
use crate::numbers::rounding::Refiner;
use crate::smtlib::{Answer, Detail, Interrupted, Model, Query};
use crate::term::{EXACT_LIMIT, FALSE, Kind, Sort, Term, Terms};

const NEIGHBOURS: usize = 150;
const FREE_ATTEMPTS: usize = 300;
const PINNED_RLIMIT: u64 = 60_000;
const COSTLY_RLIMIT: u64 = 700_000;

/// How hard to try.
#[derive(Clone, Copy)]
pub struct Effort {
    /// For each query.
    pub rlimit: u64,
    /// How many times facts about rounding are added.
    pub refinements: usize,
    pub detail: Detail,
    /// How many of the solver's settings are tried before giving up.
    pub tactics: usize,
}

impl Effort {
    pub const fn new(rlimit: u64, refinements: usize) -> Self {
        Self { rlimit, refinements, detail: Detail::Exact, tactics: 1 }
    }
}

fn is_inexact(terms: &Terms, integer: Term) -> bool {
    terms[integer].range.magnitude() > EXACT_LIMIT
}

impl Search<'_> {
    /// Looks for a model of the assertions. With a `question`, each is tried as its answer.
    pub(super) fn solve(
        &mut self,
        problem: &mut Problem,
        assertions: &[Term],
        question: Option<Question>,
        effort: Effort,
    ) -> Result<Finding, Interrupted> {
        if assertions.contains(&FALSE) {
            return Ok(Finding::None);
        }
        let terms = &mut problem.machine.terms;
        // Z3 counts little of its work on these, and what it does not decide soon it seldom decides.
        let costly = effort.detail == Detail::Exact
            && terms.inside(assertions.iter().copied()).iter().any(|&it| terms.is_costly(it));
        let effort = if costly { Effort { rlimit: effort.rlimit.min(COSTLY_RLIMIT), ..effort } } else { effort };
        let refiner = Refiner::new(terms, assertions);
        let leaves = if question.is_some() { &problem.leaves[..] } else { &[] };
        let wanted =
            [leaves, &refiner.watched(terms), &[problem.flow.stop][..usize::from(question.is_some())]].concat();
        let mut query = Query::new(terms, assertions, &wanted, effort.detail);
        let stop = self.session.spent + 2 * effort.rlimit;
        // A lemma is true whatever is asked, so those of an earlier attempt on the same terms still serve.
        let relevant: &[Term] =
            if question.is_some() && assertions.contains(&problem.wanted) { &problem.lemmas } else { &[] };
        query.add(terms, relevant, &[]);
        for _ in 0..=effort.refinements {
            let mut answer = self.session.check(&mut query, effort.rlimit)?;
            while answer == Answer::Unknown && query.tactic + 1 < effort.tactics {
                query.tactic += 1;
                answer = self.session.check(&mut query, effort.rlimit)?;
            }
            match answer {
                Answer::Unsat => return Ok(Finding::None),
                Answer::Unknown => return Ok(Finding::Stuck),
                Answer::Sat => {}
            }
            let mut model = self.session.model(&mut query, &mut problem.machine.terms, &wanted)?;
            problem.spelling.iter().for_each(|spelling| spelling.complete(&problem.machine.terms, &mut model));
            if let Some(input) = question.and_then(|question| self.try_model(problem, question, &model)) {
                return Ok(Finding::Input(input));
            }
            let lemmas = refiner.lemmas(&mut problem.machine.terms, &model);
            if lemmas.is_empty() || self.session.spent > stop {
                break;
            }
            query.add(&mut problem.machine.terms, &lemmas, &[]);
            problem.lemmas.extend(lemmas.into_iter().filter(|_| assertions.contains(&problem.wanted)));
        }
        Ok(Finding::Spurious)
    }

    fn try_model(&mut self, problem: &Problem, question: Question, model: &Model) -> Option<Vec<Value>> {
        let code = model.rational(&problem.machine.terms, problem.flow.stop).map(|code| crate::term::to_double(&code));
        if let Some(reason) = code.and_then(|code| problem.machine.reason(code as i64)) {
            self.unmodelled.get_or_insert_with(|| reason.clone());
        }
        let input = problem.input(&self.claim, model)?;
        let mut numbers = Vec::new();
        map_numbers(&Value::array(input.clone()), &mut |number| {
            numbers.push(number);
            number
        });
        // Rounding errors that a model only supposes are often really there, a few doubles away.
        let tries = if numbers.is_empty() { 0 } else { NEIGHBOURS };
        self.accept(question, input.clone()).or_else(|| {
            (0..tries).find_map(|_| {
                let nearby = self.neighbour(&input, &numbers);
                self.accept(question, nearby)
            })
        })
    }

    fn accept(&mut self, question: Question, input: Vec<Value>) -> Option<Vec<Value>> {
        let evidence = question.is_answered_by(self.original, &self.claim, &input)?;
        if question != Question::Satisfies && self.options.rejected.contains(&input) {
            return None;
        }
        if evidence == Evidence::Unmodelled {
            self.doubtful.get_or_insert(input);
            return None;
        }
        Some(input)
    }

    fn neighbour(&mut self, input: &[Value], numbers: &[f64]) -> Vec<Value> {
        let random = &mut self.random;
        // Equal numbers move together, since their being equal is likely to matter.
        let moves = (0..random.usize(1..=2)).map(|_| {
            let old = numbers[random.usize(..numbers.len())];
            let reach = 1 << random.u32(0..12);
            let distance = random.i64(-reach..=reach);
            let new = match number::is_safe_integer(old) && random.u8(..4) > 0 {
                true => old + distance as f64,
                false => f64::from_bits(old.to_bits().saturating_add_signed(distance.clamp(-3, 3))),
            };
            (old, new)
        });
        let moves = moves.collect_vec();
        let mut change = |number: f64| moves.iter().find(|(old, _)| *old == number).map_or(number, |(_, new)| *new);
        input.iter().map(|value| map_numbers(value, &mut change)).collect()
    }

    /// Fixes inputs at random until what is left is linear, which the solver can search to the end.
    pub(super) fn solve_pinned(
        &mut self,
        problem: &mut Problem,
        question: Question,
        attempts: usize,
    ) -> Result<Option<Vec<Value>>, Interrupted> {
        let whole = problem.machine.terms.and(problem.wanted, problem.inputs.facts.ground);
        let mut asked = 0;
        // An attempt that fixes every number costs no query, so there can be many more of those.
        for attempt in 0..FREE_ATTEMPTS {
            let (mut formula, mut pins) = (whole, Vec::new());
            let mut fix = |problem: &mut Problem, formula: Term, (input, value)| {
                pins.push(problem.machine.terms.equal(input, value));
                problem.machine.terms.replace(formula, input, value)
            };
            while let Some(pin) = self.pin(problem, formula) {
                formula = fix(problem, formula, pin);
            }
            let quotient = self.whole_quotient(problem, formula).filter(|_| asked >= attempts || attempt % 2 == 0);
            formula = quotient.map_or(formula, |pin| fix(problem, formula, pin));
            let can_be_free = problem
                .has(|terms, term| terms.parts::<2>(term, Kind::Div).is_some_and(|[it, _]| is_inexact(terms, it)));
            if pins.is_empty()
                || self.session.is_exhausted()
                || asked >= 2 * attempts
                || (attempt >= attempts && !can_be_free)
            {
                break;
            }
            if formula != FALSE && (asked < attempts || quotient.is_some()) {
                asked += 1;
                pins.push(formula);
                if let Finding::Input(input) =
                    self.solve(problem, &pins, Some(question), Effort::new(PINNED_RLIMIT, 2))?
                {
                    return Ok(Some(input));
                }
            }
        }
        Ok(None)
    }

    /// An input of a dividend and its divisor. A quotient's rounding shows when it is whole.
    fn whole_quotient(&mut self, problem: &Problem, formula: Term) -> Option<(Term, Term)> {
        let (machine, terms) = (&problem.machine, &problem.machine.terms);
        let divisions = terms.inside([formula]).into_iter().filter_map(|term| terms.parts(term, Kind::Div));
        let pairs = divisions.filter(|&[dividend, _]| is_inexact(terms, dividend)).flat_map(|[dividend, divisor]| {
            let is_input =
                move |term: &Term| machine.is_input(*term) && terms[*term].range.covers(terms[divisor].range);
            terms.inside([dividend]).into_iter().filter(is_input).map(move |input| (input, divisor))
        });
        self.random.choice(pairs.collect_vec())
    }

    /// An input that a nonlinear term depends on, with a value that ranges allow it.
    fn pin(&mut self, problem: &mut Problem, formula: Term) -> Option<(Term, Term)> {
        let machine = &mut problem.machine;
        let terms = &machine.terms;
        let nonlinear = terms.inside([formula]).into_iter().filter(|&term| terms.is_nonlinear(term)).collect_vec();
        // A divisor has to go, where either factor of a product will do.
        let divisor = nonlinear.iter().find(|&&term| terms[term].kind != Kind::Mul).map(|&term| terms[term].args[1]);
        let is_input = |term: &Term| terms[*term].sort.is_numeric() && machine.is_input(*term);
        let inputs = terms.inside(divisor.or(nonlinear.first().copied())).into_iter().filter(is_input).collect_vec();
        let input = *self.random.choice(&inputs)?;
        let range = machine.supposing(formula, |machine| {
            machine.context.tighten(&mut machine.terms);
            machine.range(input)
        });
        let Range { low, high } =
            range.meet(Range::new(-1e300, 1e300)).join(Range::point(range.low.clamp(-1e300, 1e300)));
        let share = match self.random.u8(..8) {
            0 => f64::from(self.random.bool()),
            1..=3 => 1.0 - self.random.f64() / 8.0,
            4 | 5 => self.random.f64(),
            _ => (high - low).max(2.0).powf(-self.random.f64()),
        };
        let value = (low + (high - low) * share).clamp(low, high);
        let sort = machine.terms[input].sort;
        let value = machine.terms.double(if sort == Sort::Int || self.random.bool() && high - low > 4.0 {
            value.round().clamp(low, high)
        } else {
            value
        });
        Some((input, if sort == Sort::Real { machine.terms.real(value) } else { value }))
    }
}
