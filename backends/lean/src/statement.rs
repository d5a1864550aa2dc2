//! What must be proved of a claim.
//!
//! `<property>.goal` is the claim over the integers. `<property>.exactGoal` adds that it is the same claim in
//! JavaScript: whichever doubles `when` may accept, it accepts the integers that stand for them, and `ensures` is exact
//! on those. A `total` has only a goal, which is about doubles from the start.

use eutaxy_ir::{Claim, Goal};

use crate::term::{Binder, Term, all, atom, conjunction, forall};
use crate::termination;
use crate::translate::{Check, Module, Scope, Unsupported, Variant};

/// Beyond this many nodes in one function, Lean would only run out of time.
const MAX_FUNCTION_SIZE: usize = 5_000;

/// `∀ inputs, always ∧ (given → shown)`
pub struct Shape {
    pub inputs: Vec<Binder>,
    pub always: Term,
    pub given: Term,
    pub shown: Term,
}

impl Shape {
    pub fn whole(&self) -> Term {
        forall(self.inputs.clone(), conjunction([self.always.clone(), self.given.clone().implies(self.shown.clone())]))
    }
}

pub struct Stated {
    /// The names of the definitions.
    pub goal: Term,
    pub exact_goal: Option<Term>,
    pub statement: Term,
}

pub fn inputs<'a>(module: &mut Module<'a>, claim: &Claim) -> (Scope<'a>, Vec<Binder>) {
    module.parameters(&module.program[claim.when])
}

pub fn over_integers(module: &mut Module, claim: &Claim) -> Shape {
    let (_, inputs) = inputs(module, claim);
    let mut call = |id, variant| module.call(id, variant, inputs.iter().map(Binder::term)).holds();
    let ensures = claim.goal.function();
    Shape {
        always: call(claim.when, Variant::Check(Check::DEFINED)),
        given: call(claim.when, Variant::Value),
        shown: conjunction([call(ensures, Variant::Check(Check::DEFINED)), call(ensures, Variant::Value)]),
        inputs,
    }
}

/// With what is `shown` left to the caller.
pub fn over_doubles(module: &mut Module, claim: &Claim) -> Shape {
    let (_, inputs) = inputs(module, claim);
    let types = module.program[claim.when].parameter_types();
    let fits = all(inputs.iter().zip(types).map(|(input, ty)| module.fits_in_memory(input.term(), ty)));
    let mut call = |variant| module.call(claim.when, variant, inputs.iter().map(Binder::term));
    Shape {
        always: fits.clone().holds().implies(call(Variant::Calm).holds()),
        given: fits.and(call(Variant::Guard(true))).holds(),
        shown: atom("True"),
        inputs,
    }
}

pub fn exactness(module: &mut Module, claim: &Claim) -> Shape {
    let shape = over_doubles(module, claim);
    let mut call = |id, variant| module.call(id, variant, shape.inputs.iter().map(Binder::term)).holds();
    let shown =
        conjunction([call(claim.when, Variant::Value), call(claim.goal.function(), Variant::Check(Check::EXACT))]);
    Shape { shown, ..shape }
}

pub fn state(module: &mut Module, at: usize) -> Result<Stated, Unsupported> {
    let (program, claim) = (module.program, &module.program.claims[at]);
    let refuse = |reason: String| Unsupported { reason, span: claim.span.clone() };
    for id in program.reachable([claim.when, claim.goal.function()]) {
        if program[id].body.descendants().count() > MAX_FUNCTION_SIZE {
            return Err(refuse(format!(
                "`{}` is too long for Lean: over {MAX_FUNCTION_SIZE} operations",
                program[id].name
            )));
        }
    }
    let (statement, exact) = match claim.goal {
        Goal::Holds(_) => {
            let statement = over_integers(module, claim).whole();
            if let Some(why) = module.needs([&statement]).unsupported() {
                return Err(Unsupported { span: why.span.clone().or_else(|| claim.span.clone()), ..why.clone() });
            }
            (statement, Some(exactness(module, claim).whole()))
        }
        Goal::Terminates(_) => (termination::obligation(module, claim).map_err(refuse)?.statement(), None),
    };
    let mut define = |suffix: &str, body: Term| {
        let defined = module.once(format!("{}.{suffix}", module.claim_name(at)), |module, name| {
            module.define(name, &[], atom("Prop"), body, None);
            true
        });
        defined.expect("it was defined")
    };
    Ok(Stated {
        goal: define("goal", statement.clone()),
        exact_goal: exact.map(|it| define("exactGoal", it)),
        statement,
    })
}
