//! The rungs that run the real code: CHECKED, TESTED, and confirming what a solver found.

mod sampling;
mod translation;

use eutaxy_frontend::{Property, PropertyKind};
use eutaxy_ir::{Program, Value, Variable};
use eutaxy_report::{Binder, FailingInput, InputCounts, Rung, UnknownCause};
use indexmap::IndexSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::sampling::Sampling;
use self::translation::{Prediction, Translation, is_opaque};
use crate::generate::Input;
use crate::node::{CallResult, Evaluated, Interruption, Mode, RealCode, Status};
use crate::shrink::shrink;

/// What running a property on the real code showed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tested {
    pub counts: InputCounts,
    pub failure: Option<Failure>,
    /// Why testing could not be finished.
    pub stopped: Option<(UnknownCause, String)>,
    /// It was the process that stopped, which may not happen again.
    pub interrupted: bool,
    /// Why the export is no property.
    pub flaw: Option<String>,
    /// How the translation differs from the real code.
    pub difference: Option<String>,
    /// A built-in that the module replaced.
    pub patched: Option<String>,
    pub notes: Vec<String>,
    /// Some inputs on which it held, the simplest first.
    pub witnesses: Vec<Input>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub rung: Rung,
    pub input: Input,
    pub shown: FailingInput,
}

/// Testing ended early, and [`Tested`] says why.
pub struct Stop;

type Step<T = ()> = Result<T, Stop>;

/// One property on the real code.
pub struct Trial<'a, 'code> {
    code: &'a mut RealCode<'code>,
    program: &'a Program,
    property: &'a Property,
    translation: Option<Translation<'a>>,
    /// Inputs that the interpreter cannot finish are kept from Node.
    screens: bool,
    tested: Tested,
}

impl<'a, 'code> Trial<'a, 'code> {
    pub fn new(code: &'a mut RealCode<'code>, program: &'a Program, property: &'a Property) -> Self {
        let translation = property.claim.as_ref().ok().map(|&claim| Translation::new(program, &program.claims[claim]));
        let screens = translation.as_ref().is_some_and(|translation| translation.may_run_long);
        Self { code, program, property, translation, screens, tested: Tested::default() }
    }

    /// Runs the observed inputs, then generated ones.
    pub fn test(mut self, observed: &[Input], sampling: Sampling) -> Tested {
        let _ = self.check(observed).and_then(|()| self.sample(observed, sampling));
        self.finish()
    }

    /// Runs an input that a solver says fails, and shrinks it if it does.
    pub fn confirm(mut self, input: &Input) -> Tested {
        let _ = self.ready().and_then(|()| self.try_one(input, Rung::Proven, Mode::default()));
        // With no real code to say otherwise, the translation's own failure still rules out a proof of it.
        if self.tested.interrupted && self.predict(input).is_some_and(|prediction| prediction.fails()) {
            self.tested.difference =
                Some(format!("the translation fails on {}, which could not be run", self.show(input)));
        }
        self.finish()
    }

    fn finish(self) -> Tested {
        Tested { patched: self.code.patched.clone(), ..self.tested }
    }

    fn ready(&mut self) -> Step {
        self.tested.flaw = self.code.flaw(&self.property.name).map_err(|cause| self.interrupt(cause, &[]))?;
        if self.tested.flaw.is_some() { Err(Stop) } else { Ok(()) }
    }

    fn check(&mut self, observed: &[Input]) -> Step {
        let distinct: IndexSet<_> = observed.iter().map(|input| self.padded(input)).collect();
        let (runnable, mut lost): (Vec<_>, Vec<_>) = distinct.into_iter().partition(|it| !it.iter().any(is_opaque));
        let mut rest = if self.is_total() { &[] } else { &runnable[..] };
        while !rest.is_empty() {
            self.ready()?;
            let evaluated = self.evaluate(rest, Mode { generated: false, results: true })?;
            let (ran, later) = rest.split_at(evaluated.statuses().len());
            let predictions: Vec<_> = ran.iter().map(|input| self.predict(input)).collect();
            let held = evaluated.statuses().filter(|&status| status == Status::Held).count();
            let counts = &mut self.tested.counts;
            counts.discarded += evaluated.statuses().filter(|&status| status == Status::Discarded).count();
            (counts.inputs, counts.distinct, counts.checked) =
                (counts.inputs + held, counts.distinct + held, counts.checked + held);
            // An instance of a class arrives as plain data, so a missing method says nothing of the property.
            let lost_method = evaluated.error.as_ref().is_some_and(|error| error.ends_with("is not a function"));
            match ran.last().filter(|last| lost_method && !self.admits(last)) {
                Some(last) => lost.push(last.clone()),
                None => self.review(ran, &predictions, &evaluated, Rung::Checked)?,
            }
            rest = later;
        }
        if !lost.is_empty() {
            self.tested
                .notes
                .push(format!("{} of the simulation's inputs are not plain data, and were left out", lost.len()));
        }
        Ok(())
    }

    /// With the arguments that the caller left out.
    fn padded(&self, input: &Input) -> Input {
        let missing = self.parameters().len().saturating_sub(input.len());
        input.iter().cloned().chain(std::iter::repeat_n(Value::Undefined, missing)).collect()
    }

    fn try_one(&mut self, input: &Input, rung: Rung, mode: Mode) -> Step<Evaluated> {
        let (inputs, prediction) = (std::slice::from_ref(input), self.predict(input));
        let evaluated = self.evaluate(inputs, mode)?;
        self.review(inputs, &[prediction], &evaluated, rung)?;
        Ok(evaluated)
    }

    fn evaluate(&mut self, inputs: &[Input], mode: Mode) -> Step<Evaluated> {
        self.run(inputs, mode).map_err(|interruption| self.interrupt(interruption, inputs))
    }

    fn run(&mut self, inputs: &[Input], mode: Mode) -> Result<Evaluated, Interruption> {
        self.code.send(&self.property.name, inputs, mode)?;
        self.code.receive()
    }

    /// Holds a batch's answers against the predictions, and stops on a failure.
    fn review(
        &mut self,
        inputs: &[Input],
        predictions: &[Option<Prediction>],
        evaluated: &Evaluated,
        rung: Rung,
    ) -> Step {
        self.compare(inputs, predictions, evaluated);
        if evaluated.statuses().next_back() == Some(Status::Promised) {
            return Err(self.stop(UnknownCause::Unsupported, "`when` and `ensures` must not be async".into()));
        }
        let Some(at) = evaluated.failure() else { return Ok(()) };
        self.tested.failure = Some(self.minimise(&inputs[at], evaluated.error.clone(), rung));
        Err(Stop)
    }

    fn compare(&mut self, inputs: &[Input], predictions: &[Option<Prediction>], evaluated: &Evaluated) {
        let mut differences =
            evaluated.statuses().zip(predictions).enumerate().filter_map(|(at, (status, prediction))| {
                let result = evaluated.results.get(at).and_then(Option::as_ref);
                let difference = prediction.as_ref()?.difference(&self.property.function, status, result)?;
                Some(format!("on {}, {difference}", self.show(&inputs[at])))
            });
        if self.tested.difference.is_none() {
            self.tested.difference = differences.next();
        }
    }

    fn minimise(&mut self, original: &Input, error: Option<String>, rung: Rung) -> Failure {
        let mut given_up = !self.admits(original);
        let smallest = shrink(self.parameters(), original.clone(), |candidates| {
            let quick: Vec<_> =
                (0..candidates.len()).filter(|&at| !given_up && !self.is_too_long(&candidates[at])).collect();
            let inputs: Vec<_> = quick.iter().map(|&at| candidates[at].clone()).collect();
            let evaluated = (!inputs.is_empty()).then(|| self.run(&inputs, Mode::default()))?;
            given_up = evaluated.is_err();
            Some(quick[evaluated.ok()?.failure()?])
        });
        let (inputs, prediction) = (std::slice::from_ref(&smallest), self.predict(&smallest));
        // Code with no faithful translation may keep state, so its failure has to show in a new process too.
        if !prediction.as_ref().is_some_and(Prediction::fails) {
            self.code.stop();
        }
        let again = self.run(inputs, Mode { generated: false, results: true });
        let (input, error, returns) = match again {
            Ok(mut evaluated) if evaluated.failure().is_some() => {
                self.compare(inputs, &[prediction], &evaluated);
                let returns = match evaluated.results.pop() {
                    Some(Some(CallResult::Returned(value))) => Some(abridged(value.to_string())),
                    _ => None,
                };
                (smallest, evaluated.error, returns)
            }
            Ok(_) => {
                self.tested
                    .notes
                    .push("it failed on this input, but not when run again by itself: the code depends on more than its arguments".into());
                (original.clone(), error, None)
            }
            Err(_) => (original.clone(), error, None),
        };
        Failure { rung, shown: FailingInput { binders: self.binders(&input), error, returns }, input }
    }

    /// `None` if there is no translation, or the input is not of its types.
    fn predict(&mut self, input: &Input) -> Option<Prediction> {
        let admitted = self.admits(input);
        self.translation.as_mut().filter(|_| admitted).map(|translation| translation.predict(input))
    }

    fn is_too_long(&mut self, input: &Input) -> bool {
        self.screens && self.predict(input).is_some_and(|prediction| prediction.is_too_long())
    }

    fn admits(&self, input: &Input) -> bool {
        admits(self.property, input)
    }

    fn parameters(&self) -> &'a [Variable] {
        self.property.parameters.as_deref().unwrap_or_default()
    }

    fn is_total(&self) -> bool {
        self.property.kind == Some(PropertyKind::Total)
    }

    fn interrupt(&mut self, Interruption { cause, at }: Interruption, inputs: &[Input]) -> Stop {
        self.tested.interrupted = true;
        let input = at.or((inputs.len() == 1).then_some(0)).and_then(|at| inputs.get(at));
        let reason = input.map_or(cause.clone(), |input| format!("on {}, {cause}", self.show(input)));
        self.stop(UnknownCause::GaveUp, reason)
    }

    fn stop(&mut self, cause: UnknownCause, reason: String) -> Stop {
        self.tested.stopped = Some((cause, reason));
        Stop
    }

    fn binders(&self, input: &Input) -> Vec<Binder> {
        // A parameter that the function destructures may have a name in `when`.
        let when = self.property.when.map(|when| &self.program[when]);
        let name = |at: usize| {
            let numbered = format!("arg{}", at + 1);
            let in_when = when.and_then(|when| Some(&when[*when.parameters.get(at)?]));
            let mut names = self.parameters().get(at).into_iter().chain(in_when).map(|parameter| &parameter.name);
            names.find(|name| **name != numbered).cloned().unwrap_or(numbered)
        };
        input.iter().enumerate().map(|(at, value)| Binder { name: name(at), value: value.to_string() }).collect()
    }

    fn show(&self, input: &Input) -> String {
        let binders = self.binders(input).iter().map(|binder| format!("{} = {}", binder.name, binder.value)).join(", ");
        if binders.is_empty() { "no arguments".to_owned() } else { abridged(binders) }
    }
}

/// Whether an input is of the property's parameter types. One from a simulation need not be.
pub fn admits(property: &Property, input: &Input) -> bool {
    property.parameters.as_ref().is_ok_and(|parameters| {
        input.len() == parameters.len() && parameters.iter().zip(input).all(|(parameter, it)| parameter.ty.admits(it))
    })
}

fn abridged(text: String) -> String {
    const MAX_LENGTH: usize = 400;
    if text.len() <= MAX_LENGTH { text } else { format!("{}...", &text[..text.floor_char_boundary(MAX_LENGTH)]) }
}
