//! The translation check: the interpreter and the real code must agree on every input that both can finish.

use eutaxy_ir::{Claim, ExprKind, Goal, Interpreter, Op, Outcome, Program, Type, Value};

use crate::node::{CallResult, Status};

/// Steps after which an input counts as too long to hand to Node, where it could not be stopped as cheaply.
const FUEL: u64 = 50_000;

pub struct Translation<'a> {
    claim: &'a Claim,
    interpreter: Interpreter<'a>,
    /// Its work depends on the size of its numbers, or may never end.
    pub may_run_long: bool,
}

/// What the IR does on one input.
pub struct Prediction {
    when: Outcome,
    ensures: Option<Outcome>,
    subject: Option<Outcome>,
}

impl<'a> Translation<'a> {
    pub fn new(program: &'a Program, claim: &'a Claim) -> Self {
        let reached = program.only(claim);
        let mut exprs = reached.functions.iter().flat_map(|function| function.body.descendants());
        let may_run_long = reached.effects().iter().any(|effects| effects.may_not_end)
            || exprs.any(|expr| match expr.kind {
                ExprKind::Op(Op::Range, _) => true,
                ExprKind::Op(Op::Pow | Op::Shl | Op::Shr, _) => expr.ty == Type::BigInt,
                _ => false,
            });
        Self { claim, interpreter: Interpreter::new(program), may_run_long }
    }

    pub fn predict(&mut self, input: &[Value]) -> Prediction {
        self.predict_with(input, FUEL)
    }

    /// Whether an input that is too long is so by no more than Node's greater speed makes up for.
    pub fn is_nearly_short_enough(&mut self, input: &[Value]) -> bool {
        !self.predict_with(input, FUEL * 40).is_too_long()
    }

    fn predict_with(&mut self, input: &[Value], fuel: u64) -> Prediction {
        let when = self.interpreter.run(self.claim.when, input, fuel);
        let met = when == Outcome::Returned(true.into());
        let (ensures, subject) = match self.claim.goal {
            _ if !met => (None, None),
            Goal::Holds(ensures) => (Some(ensures), self.claim.subject),
            Goal::Terminates(function) => (None, self.claim.subject.or(Some(function))),
        };
        let ensures = ensures.map(|id| self.interpreter.run(id, input, fuel));
        let subject = subject.filter(|_| ensures != Some(Outcome::OutOfFuel));
        Prediction { when, ensures, subject: subject.map(|id| self.interpreter.run(id, input, fuel)) }
    }
}

impl Prediction {
    pub fn is_too_long(&self) -> bool {
        self.outcomes().any(|outcome| *outcome == Outcome::OutOfFuel)
    }

    pub fn meets_when(&self) -> bool {
        self.when == Outcome::Returned(true.into())
    }

    pub fn fails(&self) -> bool {
        let threw = matches!(self.when, Outcome::Threw(_));
        threw || matches!(self.ensures, Some(Outcome::Threw(_) | Outcome::Returned(Value::Bool(false))))
    }

    /// How JavaScript differs from it, if it does. `function` is the subject's name.
    pub fn difference(&self, function: &str, status: Status, result: Option<&CallResult>) -> Option<String> {
        let (yes, no) = (Value::Bool(true), Value::Bool(false));
        let (when, ensures) = match status {
            Status::Unsampled | Status::Promised => return None,
            Status::WhenThrew => (None, None),
            Status::Discarded => (Some(&no), None),
            Status::Held => (Some(&yes), Some(Some(&yes))),
            Status::Failed => (Some(&yes), Some(Some(&no))),
            Status::Threw => (Some(&yes), Some(None)),
        };
        let returned = result.and_then(|result| match result {
            CallResult::Returned(value) => (!is_opaque(value)).then_some(Some(value)),
            CallResult::Threw => Some(None),
        });
        let parts = [("when", Some(&self.when), Some(when)), (function, self.subject.as_ref(), returned)];
        parts.into_iter().chain([("ensures", self.ensures.as_ref(), ensures)]).find_map(|(name, predicted, real)| {
            let (predicted, real) = predicted.zip(real)?;
            let translated = match (predicted, real) {
                (Outcome::Unmodelled(_) | Outcome::OutOfFuel, _) | (Outcome::Threw(_), None) => return None,
                (Outcome::Returned(predicted), Some(real)) if predicted == real => return None,
                (Outcome::Returned(value), _) => format!("gives {value}"),
                (Outcome::Threw(class), _) => format!("throws {class}"),
                (Outcome::Stuck(why), _) => format!("is stuck ({why})"),
            };
            let real = real.map_or("throws".to_owned(), |value| format!("gives {value}"));
            Some(format!("`{name}` {real} in JavaScript but {translated} in the translation"))
        })
    }

    fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        [&self.when].into_iter().chain(&self.ensures).chain(&self.subject)
    }
}

/// Whether some part of it did not survive the trip from JavaScript.
pub fn is_opaque(value: &Value) -> bool {
    match value {
        Value::Opaque(_) => true,
        Value::Array(elements) | Value::Set(elements) => elements.iter().any(is_opaque),
        Value::Object(entries) => entries.iter().any(|(_, value)| is_opaque(value)),
        Value::Map(entries) => entries.iter().any(|(key, value)| is_opaque(key) || is_opaque(value)),
        _ => false,
    }
}
