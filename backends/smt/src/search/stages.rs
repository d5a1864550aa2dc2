//! The order of attempts on one question: the cheap ones first, proofs and counterexamples in turn.

use eutaxy_ir::{Goal, Value};

use super::hunt::Effort;
use super::problem::{Problem, Question};
use super::theory::Theory;
use super::{Finding, Search};
use crate::Encoding;
use crate::smtlib::Interrupted;
use crate::symbolic::{InputFacts, Loops, Settings};
use crate::term::{Kind, Term};

const QUICK: Effort = Effort { tactics: 3, ..Effort::new(250_000, 6) };
const THOROUGH: Effort = Effort::new(2_000_000, 40);
const BOUNDED: Effort = Effort { tactics: 2, ..Effort::new(600_000, 6) };
const FLOAT64: Effort = Effort::new(4_000_000, 0);
const PINNED_ATTEMPTS: usize = 24;
/// The longest array in a search for a counterexample whose elements are mostly the same.
const LONG: usize = 130;

pub enum Settled {
    Impossible(Proof),
    Input(Vec<Value>),
    Open(&'static str),
}

pub struct Proof {
    pub method: &'static str,
    pub settings: Settings,
    /// Whether the code was also shown to end.
    pub ends: bool,
}

/// `Some` once the question is settled.
type Attempt = Result<Option<Settled>, Interrupted>;

macro_rules! attempt {
    ($attempt:expr) => {
        if let Some(settled) = $attempt? {
            return Ok(settled);
        }
    };
}

impl<'a> Search<'a> {
    pub(super) fn settle(&mut self, question: Question) -> Result<Settled, Interrupted> {
        let encoding = if self.options.direct_float64 { Encoding::Float64 } else { Encoding::Arithmetic };
        let Some(mut problem) = self.pose(question, Settings::new(encoding, Loops::Summarised)) else {
            attempt!(self.bounded(question, Settings::new(encoding, Loops::Bounded(2))));
            return Ok(Settled::Open("the code is too large to encode"));
        };
        // With a failing input in hand, all that is left to learn is whether a proof contradicts it.
        let brief = self.options.counterexample.is_some() && question != Question::Satisfies;
        if problem.is_flat() {
            self.settle_flat(question, &mut problem, brief)
        } else {
            self.settle_loops(question, &mut problem, brief)
        }
    }

    fn settle_flat(&mut self, question: Question, problem: &mut Problem, brief: bool) -> Result<Settled, Interrupted> {
        let open = Settled::Open("the solver found neither a proof nor a counterexample within its budget");
        attempt!(self.flat(question, problem, if self.options.direct_float64 { FLOAT64 } else { QUICK }));
        if brief || self.options.direct_float64 {
            return Ok(open);
        }
        attempt!(self.pinned(question, problem));
        attempt!(self.flat(question, problem, THOROUGH));
        if let Some(mut exact) = self.pose(question, Settings::new(Encoding::Float64, Loops::Summarised))
            && exact.is_flat()
            && suits_float64(&exact)
        {
            attempt!(self.flat(question, &mut exact, FLOAT64));
        }
        Ok(open)
    }

    fn settle_loops(&mut self, question: Question, problem: &mut Problem, brief: bool) -> Result<Settled, Interrupted> {
        let encoding = problem.machine.settings.encoding;
        let up_to = |size| Settings::new(encoding, Loops::Bounded(size));
        if question == Question::Satisfies {
            attempt!(self.bounded(question, up_to(3)));
        }
        self.session.note("summarising loops");
        let mut theory = Theory::new(&mut problem.machine, problem.wanted, &problem.inputs.facts);
        if self.is_absurd(problem, &theory)? {
            return self.proved(question, problem, "facts about each round of its loops");
        }
        let open = Settled::Open("no invariant was found that proves it, and no small input breaks it");
        if brief {
            return Ok(open);
        }
        attempt!(self.bounded(question, up_to(3)));
        if self.options.direct_float64 {
            return Ok(open);
        }
        // The invariants get a share of the budget, so that longer counterexamples are still looked for.
        let budget = self.session.budget;
        self.session.budget = self.session.spent + budget.saturating_sub(self.session.spent) / 2;
        let hypothesis = problem.wanted;
        let proved = self
            .with_invariants(problem, hypothesis, &mut theory, &mut |search, it, theory| search.is_absurd(it, theory));
        self.session.budget = budget;
        if proved? {
            return self.proved(question, problem, "inferred loop invariants");
        }
        attempt!(self.bounded(question, up_to(7)));
        if problem.machine.expandable
            && let Some(mut expanded) = self.pose(question, Settings::new(encoding, Loops::Expanded))
            && expanded.is_flat()
        {
            attempt!(self.flat(question, &mut expanded, Effort { refinements: 6, ..THOROUGH }));
        }
        attempt!(self.bounded(question, Settings { distinct_elements: 2, ..up_to(LONG) }));
        if let Some(mut small) = self.pose(question, up_to(2)) {
            attempt!(self.pinned(question, &mut small));
        }
        attempt!(self.bounded(question, up_to(14)));
        Ok(open)
    }

    fn pose(&mut self, question: Question, settings: Settings) -> Option<Problem<'a>> {
        let none = InputFacts::new();
        let facts = if question == Question::BreaksWhen { &none } else { &self.facts };
        (!self.session.is_exhausted())
            .then(|| Problem::pose(self.program, &self.claim, question, facts, settings).ok())?
    }

    fn flat(&mut self, question: Question, problem: &mut Problem, effort: Effort) -> Attempt {
        let settings = &problem.machine.settings;
        let method = match (settings.encoding, settings.loops) {
            (Encoding::Float64, _) => "Float64 arithmetic",
            (_, Loops::Expanded) => "writing out loops that its ranges show to be short",
            _ => "exact arithmetic with facts about rounding",
        };
        self.session.note(method);
        match self.solve(problem, &[problem.wanted, problem.inputs.facts.ground], Some(question), effort)? {
            Finding::None => self.proved(question, problem, method).map(Some),
            Finding::Input(input) => Ok(Some(Settled::Input(input))),
            _ => Ok(None),
        }
    }

    /// Can only find an input: that there is none this small proves nothing.
    fn bounded(&mut self, question: Question, settings: Settings) -> Attempt {
        if question == Question::BreaksGoal && matches!(self.claim.goal, Goal::Terminates(_)) {
            return Ok(None);
        }
        self.session.note(&format!("looking for an input: {:?}", settings.loops));
        let Some(mut problem) = self.pose(question, settings) else { return Ok(None) };
        let assertions = [problem.wanted, problem.inputs.facts.ground];
        let finding = self.solve(&mut problem, &assertions, Some(question), BOUNDED)?;
        Ok(if let Finding::Input(input) = finding { Some(Settled::Input(input)) } else { None })
    }

    fn pinned(&mut self, question: Question, problem: &mut Problem) -> Attempt {
        self.session.note("looking for an input, with some of it fixed");
        Ok(self.solve_pinned(problem, question, PINNED_ATTEMPTS)?.map(Settled::Input))
    }

    fn proved(
        &mut self,
        question: Question,
        problem: &mut Problem,
        method: &'static str,
    ) -> Result<Settled, Interrupted> {
        assert!(!matches!(problem.machine.settings.loops, Loops::Bounded(_)), "a bounded search proves nothing");
        let ends =
            question == Question::Satisfies || self.always_ends(problem)? || self.ends_when_expanded(question, problem);
        Ok(Settled::Impossible(Proof { method, settings: problem.machine.settings.clone(), ends }))
    }

    fn ends_when_expanded(&mut self, question: Question, problem: &Problem) -> bool {
        let settings = Settings::new(Encoding::Arithmetic, Loops::Expanded);
        problem.machine.expandable && self.pose(question, settings).is_some_and(|it| it.endless == crate::term::FALSE)
    }
}

/// Whether bit-blasting has a chance: a remainder alone takes gigabytes, and each product seconds.
fn suits_float64(problem: &Problem) -> bool {
    let terms = &problem.machine.terms;
    let cost = |term: Term| match terms[term].kind {
        Kind::Builtin("fp.rem" | "fp.to_real") => 100,
        Kind::Builtin("fp.div RNE") => 12,
        Kind::Builtin("fp.mul RNE") => 8,
        Kind::Builtin("fp.add RNE" | "fp.sub RNE") => 2,
        _ => 0,
    };
    (1..=24).contains(&terms.inside([problem.wanted]).into_iter().map(cost).sum::<u32>())
}
