//! A question about a claim, as terms.

use eutaxy_ir::{Claim, DEFAULT_FUEL, Goal, Interpreter, Outcome, Program, Value};
use itertools::Itertools;

use super::spelling::Spelling;
use super::values::decode;
use crate::smtlib::Model;
use crate::symbolic::{Flow, InputFacts, Inputs, Machine, Settings, Sym, TooLarge};
use crate::term::{FALSE, Kind, TRUE, Term, Terms};

const MAX_CASES: usize = 6;
const CASE_DEPTH: u32 = 8;

/// Each asks whether there is such an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Satisfies,
    /// `when` throws on it.
    BreaksWhen,
    /// It satisfies `when`, and the goal fails.
    BreaksGoal,
}

pub struct Problem<'a> {
    pub machine: Machine<'a>,
    pub inputs: Inputs,
    pub when: Term,
    /// That the input is as asked, or reaches something unmodelled.
    pub wanted: Term,
    /// The ways in which `wanted` can hold: one for each thing that the goal says, if there are few.
    pub cases: Vec<Term>,
    /// That the code does not end on it.
    pub endless: Term,
    /// The last function run.
    pub flow: Flow,
    /// What to ask the value of, to read an input from a model.
    pub leaves: Vec<Term>,
    /// The facts about rounding that spurious models have called for.
    pub lemmas: Vec<Term>,
    /// How its strings became Ints, if they did.
    pub spelling: Option<Spelling>,
}

impl Question {
    /// Whether the interpreter finds the input to be as asked, or cannot say because it is unmodelled.
    pub fn is_answered_by(self, program: &Program, claim: &Claim, input: &[Value]) -> Option<Evidence> {
        let mut interpreter = Interpreter::new(program);
        let failure = |outcome| match outcome {
            Outcome::Threw(_) | Outcome::Returned(Value::Bool(false)) => Some(Evidence::Sure),
            Outcome::Unmodelled(_) => Some(Evidence::Unmodelled),
            _ => None,
        };
        match (self, interpreter.run(claim.when, input, DEFAULT_FUEL), claim.goal) {
            (Self::Satisfies, Outcome::Returned(Value::Bool(true)), _) => Some(Evidence::Sure),
            (Self::BreaksWhen, outcome @ (Outcome::Threw(_) | Outcome::Unmodelled(_)), _) => failure(outcome),
            (Self::BreaksGoal, Outcome::Returned(Value::Bool(true)), Goal::Holds(goal)) => {
                failure(interpreter.run(goal, input, DEFAULT_FUEL))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    Sure,
    Unmodelled,
}

impl<'a> Problem<'a> {
    pub fn pose(
        program: &'a Program,
        claim: &Claim,
        question: Question,
        facts: &InputFacts,
        settings: Settings,
    ) -> Result<Self, TooLarge> {
        let (mut machine, (inputs, when, flow)) = Machine::until_settled(program, settings, |machine| {
            let inputs = machine.inputs(claim.when, facts);
            let mut flow = machine.run(claim.when, &inputs.values, TRUE)?;
            let when = machine.returns_true(&flow);
            if question == Question::BreaksGoal && when != FALSE {
                flow = machine.run(claim.goal.function(), &inputs.values, when)?;
            }
            Ok((inputs, when, flow))
        })?;
        let (unmodelled, throws, endless) =
            (machine.is_unmodelled(&flow), machine.throws(&flow), machine.is_endless(&flow));
        let (reached, fails) = match (question, claim.goal) {
            (Question::Satisfies, _) => (TRUE, when),
            (Question::BreaksWhen, _) => (TRUE, throws),
            (Question::BreaksGoal, Goal::Terminates(_)) => (when, FALSE),
            (Question::BreaksGoal, Goal::Holds(_)) => {
                let holds = machine.returns_true(&flow);
                let excused = machine.terms.or(holds, endless);
                (when, machine.terms.not(excused))
            }
        };
        let terms = &mut machine.terms;
        let wanted = terms.or(fails, unmodelled);
        let cases = cases(terms, wanted, CASE_DEPTH).into_iter().map(|case| terms.and(reached, case)).collect();
        let (wanted, endless) = (terms.and(reached, wanted), terms.and(reached, endless));
        let leaves = Sym::product(inputs.values.iter().cloned()).leaves(terms);
        let leaves = leaves.into_iter().filter(|&leaf| !terms[leaf].open).unique().collect();
        Ok(Self { machine, inputs, when, wanted, cases, endless, flow, leaves, lemmas: Vec::new(), spelling: None })
    }

    /// Whether it is one formula, with no loop left to reason about.
    pub fn is_flat(&self) -> bool {
        let machine = &self.machine;
        let is_loose = |&term: &Term| {
            let symbol = machine.terms.applied(term);
            symbol.is_some_and(|it| {
                machine.owners.contains_key(&it)
                    || (machine.input_symbols.contains_key(&it) && !machine.terms[term].args.is_empty())
            })
        };
        fn has_runs(sym: &Sym) -> bool {
            matches!(sym, Sym::Array(array) if array.has_runs()) || sym.children().into_iter().any(has_runs)
        }
        machine.recursive_calls.is_empty()
            && !self.inputs.values.iter().any(has_runs)
            && !machine.terms.inside([self.wanted]).iter().any(is_loose)
    }

    pub fn has(&self, test: fn(&Terms, Term) -> bool) -> bool {
        self.machine.terms.inside([self.wanted]).into_iter().any(|term| test(&self.machine.terms, term))
    }

    /// Keeps only the inputs whose strings have at most `size` units.
    pub fn spelled(mut self, size: usize) -> Option<Self> {
        let terms = &mut self.machine.terms;
        let whole = terms.and(self.wanted, self.inputs.facts.ground);
        let spelling = Spelling::new(terms, &[&self.leaves[..], &[whole, self.flow.stop]].concat(), size)?;
        let short = spelling.condition(terms);
        (self.wanted, self.inputs.facts.ground) = (spelling.parts(whole)[0], short);
        self.flow.stop = spelling.parts(self.flow.stop)[0];
        self.leaves = self.leaves.iter().flat_map(|&leaf| spelling.parts(leaf)).collect();
        Some(Self { spelling: Some(spelling), ..self })
    }

    pub fn input(&self, claim: &Claim, model: &Model) -> Option<Vec<Value>> {
        let types = self.machine.program[claim.when].parameter_types();
        self.inputs.values.iter().zip(types).map(|(sym, ty)| decode(&self.machine.terms, model, sym, ty)).collect()
    }
}

/// Terms of which one holds just if this one does.
fn cases(terms: &mut Terms, term: Term, depth: u32) -> Vec<Term> {
    let negated = terms.not(term);
    let split = match (terms.parts(term, Kind::And), terms.parts(negated, Kind::And)) {
        _ if depth == 0 => return vec![term],
        (Some([a, b]), _) => {
            let (a, b) = (cases(terms, a, depth - 1), cases(terms, b, depth - 1));
            a.into_iter().cartesian_product(b).map(|(a, b)| terms.and(a, b)).collect_vec()
        }
        (_, Some([a, b])) => {
            let [first, second] = [a, b].map(|side| terms.not(side));
            let later = cases(terms, second, depth - 1).into_iter().map(|case| terms.and(a, case)).collect_vec();
            [cases(terms, first, depth - 1), later].concat()
        }
        _ => return vec![term],
    };
    if split.len() > MAX_CASES { vec![term] } else { split }
}
