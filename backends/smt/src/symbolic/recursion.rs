//! Recursion that did not become a loop: a call is opened to some depth, and below that its result is unknown.

use eutaxy_ir::{FuncId, Type};
use eutaxy_passes::Range;

use super::shape::Shape;
use super::{Flow, Halt, Loops, Machine, Step, Sym};
use crate::term::{Domain, Sort, TRUE, Term};

/// For calls on constants, and for inputs that ranges show to need no more.
const MAX_DEPTH: usize = 48;

/// A call whose result is unknown.
#[derive(Clone, Debug)]
pub struct RecursiveCall {
    pub function: FuncId,
    pub arguments: Vec<Sym>,
    /// The arguments of the call of the same function that it is made from.
    pub caller: Option<Vec<Sym>>,
    /// That it is made.
    pub reached: Term,
    /// That it ends.
    pub ends: Term,
}

impl Machine<'_> {
    pub(super) fn are_constant(&mut self, arguments: &[Sym]) -> bool {
        arguments.iter().all(|it| it.leaves(&mut self.terms).into_iter().all(|leaf| self.terms.is_constant(leaf)))
    }

    pub(super) fn recur(&mut self, id: FuncId, arguments: &[Sym]) -> Step {
        let constant = self.are_constant(arguments);
        let deepest = match self.settings.loops {
            _ if constant => MAX_DEPTH,
            Loops::Summarised => 1,
            Loops::Expanded => MAX_DEPTH,
            Loops::Bounded(size) => size.min(6) + 1,
        };
        self.expandable = true;
        if self.opened[&id].len() < deepest {
            self.opened.entry(id).or_default().push(arguments.to_vec());
            let result = self.enter(id, arguments);
            self.opened.entry(id).or_default().pop();
            return result;
        }
        if let Loops::Bounded(_) = self.settings.loops {
            self.cut_short = true;
            let cut = self.endless();
            return self.follow(cut);
        }
        self.unopened(id, arguments)
    }

    fn unopened(&mut self, id: FuncId, arguments: &[Sym]) -> Step {
        let (scope, function) = (self.scope.clone(), &self.program[id]);
        let ends = self.terms.unknown("ends", Domain::of(Sort::Bool), &scope);
        let (reached, caller) = (self.terms.all(self.path.clone()), self.opened[&id].last().cloned());
        self.recursive_calls.push(RecursiveCall { function: id, arguments: arguments.to_vec(), caller, reached, ends });
        let (endless, code) = (self.terms.not(ends), self.endless().stop);
        self.stop_if(endless, code)?;
        let effects = self.program.effects()[id.0 as usize];
        if effects.throws || effects.unmodelled {
            let fails = self.terms.unknown("fails", Domain::of(Sort::Bool), &scope);
            let reason = format!("`{}` calls itself more than once, and may throw", function.name);
            self.unmodelled_if(fails, reason.into(), function.body.span.clone())?;
        }
        if function.result == Type::Never {
            return Err(Halt::Stopped);
        }
        match self.result_shape(id)? {
            Some(shape) => Ok(self.unknown_of(&shape, &function.name, &scope)),
            None => self.stop_with(code),
        }
    }

    /// Covers every result of the function: the least shape that its body keeps. `None` if it has no result.
    fn result_shape(&mut self, id: FuncId) -> Step<Option<Shape>> {
        if let Some(shape) = self.results.get(&id) {
            return Ok(shape.clone());
        }
        let (outer, recorded) = (self.results.clone(), self.recursive_calls.len());
        let mut shape = None;
        for attempt in 0.. {
            // What was found under a smaller guess does not hold under this one.
            self.results = outer.clone();
            self.results.insert(id, shape.clone());
            self.summarised.clear();
            let found = self.in_isolation(|machine| {
                let (_, flow) = machine.on_any_arguments(id)?;
                let returns = machine.returns(&flow);
                Step::Ok(flow.value.map(|value| machine.supposing(returns, |machine| machine.shape_of(&value))))
            })?;
            let grow = if attempt < 2 { Range::join } else { Range::widen };
            let grown = super::shape::grown_if_any(shape.as_ref(), found.as_ref(), grow);
            if grown == shape {
                break;
            }
            shape = grown;
        }
        self.recursive_calls.truncate(recorded);
        Ok(shape)
    }

    /// One call of the function on unknown arguments, with the calls that it makes of itself left unopened.
    fn on_any_arguments(&mut self, id: FuncId) -> Result<(Vec<Sym>, Flow), super::TooLarge> {
        let arguments = self.inputs(id, &super::InputFacts::default()).values;
        let opened = self.opened.insert(id, vec![arguments.clone(); MAX_DEPTH]).unwrap_or_default();
        let flow = self.under(TRUE, |machine| machine.enter(id, &arguments));
        self.opened.insert(id, opened);
        Ok((arguments, flow?))
    }
}
