//! The order of attempts on one question: the cheap ones first, proofs and counterexamples in turn.

use eutaxy_ir::{Goal, Value};

use super::hunt::Effort;
use super::problem::{Problem, Question};
use super::theory::Theory;
use super::{Finding, Search};
use crate::Encoding;
use crate::smtlib::{Detail, Interrupted, Session};
use crate::symbolic::{InputFacts, Loops, Settings};
use crate::term::{Kind, Term, Terms};

const GLANCE: Effort = Effort::new(150_000, 4);
const QUICK: Effort = Effort { tactics: 3, ..Effort::new(250_000, 6) };
const THOROUGH: Effort = Effort::new(2_000_000, 40);
const BOUNDED: Effort = Effort { tactics: 2, ..Effort::new(600_000, 6) };
const FLOAT64: Effort = Effort::new(4_000_000, 0);
const PINNED_ATTEMPTS: usize = 12;
/// The longest array in a search for a counterexample whose elements are mostly the same.
const LONG: usize = 130;

/// The longest strings in the first search for a counterexample, and in the last.
const SHORT_TEXT: usize = 12;
const LONG_TEXT: usize = 40;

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
            attempt!(self.bounded(question, Settings::new(encoding, Loops::Bounded(2)), SHORT_TEXT));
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
        if self.options.direct_float64 {
            return Ok(self.flat(question, problem, FLOAT64)?.unwrap_or(open));
        }
        let reads_text = problem.has(Terms::is_string_operation);
        attempt!(self.flat(question, problem, if reads_text || brief { GLANCE } else { QUICK }));
        if brief {
            return Ok(open);
        }
        if problem.has(Terms::is_costly) {
            attempt!(self.flat(question, problem, Effort { detail: Detail::Opaque, tactics: 1, ..QUICK }));
        }
        if reads_text {
            attempt!(self.bounded(question, up_to(3), SHORT_TEXT));
        }
        attempt!(self.pinned(question, problem));
        attempt!(self.flat(question, problem, THOROUGH));
        if reads_text {
            attempt!(self.bounded(question, up_to(3), LONG_TEXT));
        } else if let Some(mut exact) = self.pose(question, Settings::new(Encoding::Float64, Loops::Summarised))
            && exact.is_flat()
            && suits_float64(&exact)
        {
            attempt!(self.flat(question, &mut exact, FLOAT64));
        }
        Ok(open)
    }

    fn settle_loops(&mut self, question: Question, problem: &mut Problem, brief: bool) -> Result<Settled, Interrupted> {
        let small = Settings::new(problem.machine.settings.encoding, Loops::Bounded(3));
        if question == Question::Satisfies {
            attempt!(self.bounded(question, small.clone(), SHORT_TEXT));
        }
        self.session.note("summarising loops");
        let theory = Theory::new(&mut problem.machine, problem.wanted, &problem.inputs.facts);
        let by_rounds = "facts about each round of its loops";
        if self.is_absurd(problem, &theory, Detail::Opaque)? {
            return self.proved(question, problem, by_rounds);
        }
        let open = Settled::Open("no invariant was found that proves it, and no small input breaks it");
        if brief {
            return Ok(open);
        }
        attempt!(self.bounded(question, small, SHORT_TEXT));
        if self.is_absurd(problem, &theory, Detail::Exact)? {
            return self.proved(question, problem, by_rounds);
        }
        if self.options.direct_float64 {
            return Ok(open);
        }
        // Each stage gets a share of the budget, so that the later ones still have some.
        if self.with_share(0.6, |search| search.by_invariants(problem))? {
            return self.proved(question, problem, "inferred loop invariants");
        }
        attempt!(self.with_share(0.4, |search| search.bounded(question, up_to(7), SHORT_TEXT)));
        if problem.machine.expandable
            && let Some(mut expanded) = self.pose(question, Settings::new(Encoding::Arithmetic, Loops::Expanded))
            && expanded.is_flat()
        {
            attempt!(self.with_share(0.6, |search| search.flat(
                question,
                &mut expanded,
                Effort { refinements: 6, ..THOROUGH }
            )));
        }
        attempt!(self.with_share(0.5, |search| search.bounded(question, up_to(14), LONG_TEXT)));
        attempt!(self.bounded(question, Settings { distinct_elements: 2, ..up_to(LONG) }, SHORT_TEXT));
        Ok(open)
    }

    /// Lets `work` spend only this share of what is left of the budget.
    fn with_share<T>(&mut self, share: f64, work: impl FnOnce(&mut Self) -> T) -> T {
        let Session { budget, spent, .. } = self.session;
        self.session.budget = spent + (budget.saturating_sub(spent) as f64 * share) as u64;
        let result = work(self);
        self.session.budget = budget;
        result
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
    fn bounded(&mut self, question: Question, settings: Settings, text_size: usize) -> Attempt {
        if question == Question::BreaksGoal && matches!(self.claim.goal, Goal::Terminates(_)) {
            return Ok(None);
        }
        self.session.note(&format!("looking for an input: {:?}", settings.loops));
        let smallest = matches!(settings.loops, Loops::Bounded(..=7));
        let Some(mut problem) = self.pose(question, settings) else { return Ok(None) };
        if problem.has(Terms::is_string_operation) {
            let Some(spelled) = problem.spelled(text_size) else { return Ok(None) };
            problem = spelled;
        }
        let nonlinear = problem.has(Terms::is_nonlinear);
        let assertions = [problem.wanted, problem.inputs.facts.ground];
        match self.solve(&mut problem, &assertions, Some(question), if nonlinear { GLANCE } else { BOUNDED })? {
            Finding::Input(input) => Ok(Some(Settled::Input(input))),
            Finding::Spurious | Finding::Stuck if smallest => self.pinned(question, &mut problem),
            _ => Ok(None),
        }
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
        assert!(
            !matches!(problem.machine.settings.loops, Loops::Bounded(_)) && problem.spelling.is_none(),
            "a bounded search proves nothing"
        );
        let ends =
            question == Question::Satisfies || self.always_ends(problem)? || self.ends_when_expanded(question, problem);
        Ok(Settled::Impossible(Proof { method, settings: problem.machine.settings.clone(), ends }))
    }

    fn ends_when_expanded(&mut self, question: Question, problem: &Problem) -> bool {
        let settings = Settings::new(Encoding::Arithmetic, Loops::Expanded);
        problem.machine.expandable && self.pose(question, settings).is_some_and(|it| it.endless == crate::term::FALSE)
    }
}

fn up_to(size: usize) -> Settings {
    Settings::new(Encoding::Arithmetic, Loops::Bounded(size))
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
