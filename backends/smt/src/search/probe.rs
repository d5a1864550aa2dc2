//! Holding an encoding to the interpreter on one input.

use eutaxy_ir::{DEFAULT_FUEL, FuncId, Interpreter, Outcome, Program, Value};
use eutaxy_passes::Range;
use itertools::Itertools;

use super::theory::Theory;
use super::values::{is_value, size};
use super::{Search, prepared};
use crate::smtlib::{Answer, Interrupted, Query, Session};
use crate::symbolic::{Flow, InputFacts, Inputs, Known, Loops, Machine, Settings, TooLarge};
use crate::term::{FALSE, TRUE, Term};
use crate::{Encoding, Options, Probe, Solver};

const RLIMIT: u64 = 300_000;
/// The least that a probe's loops are written out to.
const ROUNDS: usize = 10;
/// Larger inputs are not probed.
pub const MAX_SIZE: usize = 64;

/// Holds the encodings of a function to `expected`, the interpreter's outcome on `arguments`.
///
/// The arguments are unknowns that an assertion fixes, so the solver does the computing. It is asked with loops
/// written out and summarised, and with the unknowns free and in ranges around the arguments.
pub fn probe(
    program: &Program,
    function: FuncId,
    arguments: &[Value],
    expected: &Outcome,
    encoding: Encoding,
    solver: &mut dyn Solver,
) -> Probe {
    let largest = arguments.iter().map(size).max().unwrap_or(0);
    if matches!(expected, Outcome::OutOfFuel | Outcome::Stuck(_)) || largest > MAX_SIZE {
        return Probe::Undecided("the input is too large, or has no outcome".to_owned());
    }
    let (program, options) = (prepared(program), Options::default());
    let mut session = Session::new(solver, &options, u64::MAX);
    let mut bounded = Settings { faithful: true, ..Settings::new(encoding, Loops::Bounded(largest.max(ROUNDS))) };
    let mut summarised = Settings::new(encoding, Loops::Summarised);
    (bounded.needs.signed_zeros, summarised.needs.signed_zeros) = (true, true);
    let free = InputFacts::new();
    let around = ranges_around(&program, function, arguments, largest);
    let mut variants = vec![(bounded.clone(), &free), (summarised, &around)];
    if encoding == Encoding::Arithmetic {
        variants.extend([(Settings { needs: Default::default(), ..bounded }, &around)]);
    }
    let calls = [(function, expected.clone())];
    let mut results = Vec::new();
    for (at, (settings, facts)) in variants.into_iter().enumerate() {
        let trial = Trial { program: &program, calls: &calls, arguments, facts, exactness: at == 0 };
        results.push(trial.run(&mut session, settings).unwrap_or_else(|Interrupted(reason)| Probe::Undecided(reason)));
    }
    let contradicted = results.iter().position(|result| matches!(result, Probe::Contradicted(_)));
    results.swap_remove(contradicted.unwrap_or(0))
}

fn ranges_around(program: &Program, function: FuncId, arguments: &[Value], size: usize) -> InputFacts {
    let mut machine =
        Machine::new(program, Settings { faithful: true, ..Settings::new(Encoding::Arithmetic, Loops::Bounded(size)) });
    let inputs = machine.inputs(function, &InputFacts::new());
    let fixed = are_values(&mut machine, function, &inputs, arguments);
    let loosened = |Known { range, integer, may_be_nan }| {
        let range = range.join(range * Range::new(0.5, 2.0) + Range::new(0.0, 1.0));
        Known { range: if integer { range.integers() } else { range }, integer, may_be_nan }
    };
    machine.input_facts(&inputs, fixed).into_iter().map(|(path, known)| (path, loosened(known))).collect()
}

fn are_values(machine: &mut Machine, function: FuncId, inputs: &Inputs, arguments: &[Value]) -> Term {
    let typed = inputs.values.iter().zip(machine.program[function].parameter_types()).zip(arguments);
    let fixed = typed.map(|((sym, ty), value)| is_value(machine, sym, ty, value)).collect_vec();
    machine.terms.all(fixed)
}

struct Trial<'a> {
    program: &'a Program,
    /// Functions of the same parameters, with their outcomes.
    calls: &'a [(FuncId, Outcome)],
    arguments: &'a [Value],
    facts: &'a InputFacts,
    /// Also asks whether any other outcome is allowed.
    exactness: bool,
}

impl Trial<'_> {
    fn run(&self, session: &mut Session, settings: Settings) -> Result<Probe, Interrupted> {
        let described = format!("{:?} with loops {:?}", settings.encoding, settings.loops);
        let encoded = Machine::until_settled(self.program, settings, |machine| {
            let inputs = machine.inputs(self.calls[0].0, self.facts);
            let flows = self.calls.iter().map(|(function, _)| machine.run(*function, &inputs.values, TRUE));
            Ok::<_, TooLarge>((flows.collect::<Result<Vec<_>, _>>()?, inputs))
        });
        let Ok((mut machine, (flows, inputs))) = encoded else {
            return Ok(Probe::Undecided("it is too large".to_owned()));
        };
        let fixed = are_values(&mut machine, self.calls[0].0, &inputs, self.arguments);
        let (same, allowed): (Vec<_>, Vec<_>) = flows
            .iter()
            .zip(self.calls)
            .map(|(flow, (function, outcome))| agrees(&mut machine, flow, *function, outcome))
            .unzip();
        let (same, allowed) = (machine.terms.all(same), machine.terms.all(allowed));
        let mut ask = |claim: Term| {
            let hypothesis = machine.terms.and(fixed, claim);
            let mut theory = Theory::new(&mut machine, hypothesis, &inputs.facts);
            (0..1 + usize::from(self.calls.len() == 1)).for_each(|_| _ = theory.grow(&mut machine));
            session.check(&mut Query::of_fixed_inputs(&mut machine.terms, &theory.assertions), RLIMIT)
        };
        let differs = if self.exactness { Some(same) } else { None };
        Ok(match ask(allowed)? {
            Answer::Unsat => Probe::Contradicted(format!("{described} rules out what the interpreter gives")),
            Answer::Unknown => Probe::Undecided("the solver gave up".to_owned()),
            Answer::Sat => match differs {
                Some(same) => {
                    let differs = machine.terms.not(same);
                    let hypothesis = machine.terms.and(fixed, differs);
                    let mut query = Query::of_fixed_inputs(&mut machine.terms, &[hypothesis, inputs.facts.ground]);
                    if session.check(&mut query, RLIMIT)? == Answer::Unsat { Probe::Exact } else { Probe::Allowed }
                }
                None => Probe::Allowed,
            },
        })
    }
}

/// That the flow has this outcome; and that it has, or says nothing.
fn agrees(machine: &mut Machine, flow: &Flow, function: FuncId, outcome: &Outcome) -> (Term, Term) {
    let unmodelled = machine.is_unmodelled(flow);
    let same = match (outcome, &flow.value) {
        (Outcome::Returned(value), Some(sym)) => {
            let same = [machine.returns(flow), is_value(machine, sym, &machine.program[function].result, value)];
            machine.terms.all(same)
        }
        (Outcome::Threw(class), _) => {
            let code = machine.thrown_code(class);
            machine.terms.equal(flow.stop, code)
        }
        (Outcome::Unmodelled(_), _) => unmodelled,
        _ => FALSE,
    };
    let cut_short = if machine.cut_short { machine.is_endless(flow) } else { FALSE };
    (same, machine.terms.any([same, unmodelled, cut_short]))
}

impl Search<'_> {
    /// Whether the encoding behind a proof rules out what the interpreter does on an input that satisfies `when`.
    pub(super) fn contradicts(&mut self, settings: &Settings, input: &[Value]) -> Result<bool, Interrupted> {
        let mut interpreter = Interpreter::new(self.original);
        let outcomes =
            self.claim.functions().unique().map(|function| (function, interpreter.run(function, input, DEFAULT_FUEL)));
        let calls =
            outcomes.filter(|(_, outcome)| !matches!(outcome, Outcome::OutOfFuel | Outcome::Stuck(_))).collect_vec();
        self.session.note("checking the encoding on an input");
        let trial =
            Trial { program: self.program, calls: &calls, arguments: input, facts: &self.facts, exactness: false };
        Ok(matches!(trial.run(&mut self.session, settings.clone())?, Probe::Contradicted(_)))
    }
}
