//! What to ask the solver, and in what order.

mod candidates;
mod hunt;
mod invariants;
mod probe;
mod problem;
mod prove;
mod samples;
mod spelling;
mod stages;
mod termination;
mod theory;
mod values;

use std::sync::Arc;

use eutaxy_ir::{Claim, Goal, Program, Span, Value};
pub use probe::probe;
use problem::{Problem, Question};
pub use samples::inputs;
use stages::{Proof, Settled};

use crate::smtlib::{Interrupted, Session};
use crate::symbolic::{InputFacts, Loops, Settings};
use crate::term::FALSE;
use crate::{Cause, Encoding, Options, Report, Solver, Verdict};

/// Z3's `rlimit` for all the queries of one claim.
const BUDGET: u64 = 12_000_000;
/// Beyond the budget, for the witness and the checks that a proof needs before it counts.
const RESERVE: u64 = 2_000_000;
/// How many inputs a proof's encoding is checked on.
const PROBES: usize = 2;

/// Proves or refutes a claim.
pub fn decide(program: &Program, claim: &Claim, solver: &mut dyn Solver, options: &Options) -> Report {
    let original = program.only(claim);
    let program = prepared(&original);
    let mut search = Search::new(&original, &program, solver, options);
    let (verdict, interrupted) = match search.verdict() {
        Ok(verdict) => (verdict, false),
        Err(Interrupted(reason)) => (gave_up(reason), true),
    };
    let Session { text, queries, spent, timeouts, .. } = search.session;
    let cacheable = !matches!(verdict, Verdict::Unknown { .. }) || (!interrupted && timeouts == 0);
    Report { verdict, cacheable, text, queries, rlimit: spent }
}

/// The same functions, with every kind of iteration that can be a loop made one.
fn prepared(program: &Program) -> Program {
    let mut program = program.clone();
    eutaxy_passes::methods_to_loops(&mut program);
    eutaxy_passes::recursion_to_loops(&mut program);
    debug_assert_eq!(eutaxy_ir::verify(&program), Ok(()));
    program
}

fn gave_up(reason: impl Into<String>) -> Verdict {
    Verdict::Unknown { cause: Cause::GaveUp, reason: reason.into(), span: None }
}

/// What came of one formula.
enum Finding {
    /// It has no model.
    None,
    Input(Vec<Value>),
    /// It has models, and none of those seen is a real input.
    Spurious,
    /// The solver gave up.
    Stuck,
}

struct Search<'a> {
    /// What the interpreter runs. Its functions have the same ids as those of `program`.
    original: &'a Program,
    program: &'a Program,
    claim: Claim,
    options: &'a Options,
    session: Session<'a>,
    random: fastrand::Rng,
    /// What is so of every input that satisfies `when`.
    facts: InputFacts,
    /// Something unmodelled that a model reached.
    unmodelled: Option<(Arc<str>, Option<Span>)>,
    /// An input on which the interpreter reaches something unmodelled.
    doubtful: Option<Vec<Value>>,
}

impl<'a> Search<'a> {
    fn new(original: &'a Program, program: &'a Program, solver: &'a mut dyn Solver, options: &'a Options) -> Self {
        Self {
            original,
            program,
            claim: program.claims[0].clone(),
            options,
            session: Session::new(solver, options, if options.direct_float64 { u64::MAX / 2 } else { BUDGET }),
            random: fastrand::Rng::with_seed(0),
            facts: InputFacts::new(),
            unmodelled: None,
            doubtful: None,
        }
    }

    /// Works out `facts`. Says whether `when` is sure to return.
    fn narrow_inputs(&mut self) -> bool {
        let settings = Settings::new(Encoding::Arithmetic, Loops::Summarised);
        let Ok(mut problem) = Problem::pose(self.program, &self.claim, Question::BreaksWhen, &self.facts, settings)
        else {
            return false;
        };
        if !self.options.direct_float64 {
            self.facts = problem.machine.input_facts(&problem.inputs, problem.when);
        }
        problem.wanted == FALSE && problem.endless == FALSE
    }

    fn verdict(&mut self) -> Result<Verdict, Interrupted> {
        let mut assumptions = Vec::new();
        let mut last = None;
        let when_returns = self.narrow_inputs();
        for question in [Question::BreaksWhen, Question::BreaksGoal].into_iter().skip(usize::from(when_returns)) {
            match self.settle(question)? {
                Settled::Input(input) => return Ok(Verdict::Counterexample { input }),
                Settled::Open(reason) => return self.undecided(reason),
                Settled::Impossible(proof) => {
                    let function = if question == Question::BreaksWhen { "`when`" } else { "the code" };
                    assumptions.extend((!proof.ends).then(|| format!("{function} ends on every input")));
                    last = Some(proof);
                }
            }
        }
        let proof = last.expect("the goal was asked about");
        if matches!(self.claim.goal, Goal::Terminates(_)) && !proof.ends {
            return Ok(gave_up("no measure was found that falls in every round"));
        }
        self.session.budget = self.session.budget.max(self.session.spent + RESERVE);
        self.confirmed(proof, assumptions)
    }

    /// A proof counts once some input satisfies `when`, and the encoding agrees with the interpreter.
    fn confirmed(&mut self, proof: Proof, assumptions: Vec<String>) -> Result<Verdict, Interrupted> {
        let satisfies =
            |input: &&Vec<Value>| Question::Satisfies.is_answered_by(self.original, &self.claim, input).is_some();
        let mut samples: Vec<_> = self.options.samples.iter().filter(satisfies).take(8 * PROBES).cloned().collect();
        if samples.is_empty() {
            match self.settle(Question::Satisfies)? {
                Settled::Input(input) => samples.push(input),
                Settled::Impossible(_) => return Ok(Verdict::Vacuous),
                Settled::Open(_) => {
                    return Ok(gave_up("nothing breaks the property, but no input was found that satisfies `when`"));
                }
            }
        }
        let small = samples.iter().filter(|input| input.iter().map(values::size).all(|size| size <= probe::MAX_SIZE));
        for input in small.take(if self.options.direct_float64 { 0 } else { PROBES }) {
            if self.contradicts(&proof.settings, input)? {
                let input = Value::array(input.clone());
                return Err(Interrupted(format!(
                    "the encoding disagrees with the interpreter on {input}, which is a fault in Eutaxy"
                )));
            }
        }
        Ok(Verdict::Proven { assumptions, witness: samples.swap_remove(0), method: proof.method.to_owned() })
    }

    fn undecided(&mut self, reason: &str) -> Result<Verdict, Interrupted> {
        let known = self.options.counterexample.clone().filter(|input| {
            [Question::BreaksGoal, Question::BreaksWhen]
                .iter()
                .any(|it| it.is_answered_by(self.original, &self.claim, input).is_some())
        });
        let doubtful = self.doubtful.take().filter(|_| self.options.rejected.is_empty());
        Ok(match (known.or(doubtful), self.unmodelled.take()) {
            (Some(input), _) => Verdict::Counterexample { input },
            (_, Some((reason, span))) => {
                Verdict::Unknown { cause: Cause::Unsupported, reason: reason.to_string(), span }
            }
            _ if self.session.timeouts > 0 => gave_up(format!("{reason}; Z3 ran out of time or memory")),
            _ => gave_up(reason),
        })
    }
}
