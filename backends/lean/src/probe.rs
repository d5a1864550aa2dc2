//! Holding the emitted Lean to the interpreter, by evaluation in Lean's kernel.

use eutaxy_ir::{FuncId, Outcome, Program, Type, Value};
use itertools::Itertools;

use crate::document::{Checker, Theorem, check_all};
use crate::term::{Term, atom};
use crate::translate::{Check, Level, Module, Variant, tidy};

#[derive(Clone, Debug)]
pub struct Probe {
    pub function: FuncId,
    /// Any values: a number that is no safe integer is passed as what stands for it.
    pub arguments: Vec<Value>,
    pub expected: Outcome,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProbeResult {
    Agrees,
    /// A fault of the translation.
    Differs(String),
    /// Lean's `exact` is false here, so it claims nothing.
    OutsideModel(String),
}

/// Whether Lean claims to be exact on the probe, and whether it agrees. `None` if there is nothing to agree with.
pub(crate) fn checks(module: &mut Module, Probe { function, arguments, expected }: &Probe) -> Option<(Term, Term)> {
    let definition = &module.program[*function];
    let arguments = arguments.iter().zip(definition.parameter_types()).map(|(value, ty)| module.literal(value, ty));
    let arguments = arguments.collect_vec();
    let catching = !matches!(expected, Outcome::Returned(_));
    let exact = module.call(*function, Variant::Check(Check { level: Level::Exact, catching }), arguments.clone());
    let agrees = match expected {
        Outcome::Returned(value) => {
            let result = module.call(*function, Variant::Value, arguments);
            module.stands_for(result, value, &definition.result)
        }
        Outcome::Threw(class) => {
            let ty = Type::String.or_undefined();
            let thrown = module.call(*function, Variant::Thrown, arguments).typed(module.ty(&ty));
            module.stands_for(thrown, &class.clone().into(), &ty)
        }
        Outcome::Unmodelled(_) => atom(false),
        Outcome::OutOfFuel | Outcome::Stuck(_) => return None,
    };
    Some((exact, agrees))
}

/// One result for each probe.
pub fn probe<C: Checker>(program: &Program, probes: &[Probe], lean: &C) -> Result<Vec<ProbeResult>, C::Error> {
    let program = tidy(program);
    let mut module = Module::new(&program);
    let checks = probes.iter().map(|probe| checks(&mut module, probe)).collect_vec();
    let both = |(exact, agrees): &(Term, Term)| [exact.clone(), exact.clone().not().or(agrees.clone())];
    let theorems = checks.iter().flatten().flat_map(both).map(Theorem::by_evaluation).collect_vec();
    let mut fates = check_all(&module, &theorems, lean)?.into_iter().tuples();
    let mut result = |check: &Option<_>| match check.as_ref().and_then(|_| fates.next()) {
        None => ProbeResult::OutsideModel("the interpreter has no outcome".into()),
        Some((_, agrees)) if agrees.fault.is_some() => ProbeResult::Differs(agrees.fault.unwrap_or_default()),
        Some((exact, agrees)) if exact.is_proved && agrees.is_proved => ProbeResult::Agrees,
        Some((_, agrees)) => match agrees.error {
            Some(error) if !is_out_of_resources(&error) => ProbeResult::Differs(error),
            Some(error) => ProbeResult::OutsideModel(error),
            None => ProbeResult::OutsideModel("a number is no safe integer, or Lean was stopped".into()),
        },
    };
    Ok(checks.iter().map(&mut result).collect())
}

fn is_out_of_resources(error: &str) -> bool {
    ["timeout", "deep recursion", "maximum recursion", "did not reduce"].iter().any(|words| error.contains(words))
}
