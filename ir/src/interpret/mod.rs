//! The meaning of a program.

mod operations;

use std::sync::Arc;

pub use operations::apply;

use crate::{Each, Expr, ExprKind, FuncId, JsString, Loop, Method, Program, Source, Type, Value, Var, with_stack};

/// Enough for ordinary functions on ordinary inputs, and spent in a few milliseconds.
pub const DEFAULT_FUEL: u64 = 200_000;

/// Well under what V8's stack holds.
const MAX_CALL_DEPTH: usize = 2_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Returned(Value),
    /// With the error's class name.
    Threw(JsString),
    /// JavaScript does something that the IR does not describe.
    Unmodelled(Arc<str>),
    /// It may or may not end.
    OutOfFuel,
    /// A fault of the translation: a `Narrow` or an operation met a value that the IR promised it would not.
    Stuck(String),
}

/// Why an expression gave no value.
enum Stop {
    /// The state is on top of the stack.
    Continue,
    End(Outcome),
}

impl From<Outcome> for Stop {
    fn from(outcome: Outcome) -> Self {
        Self::End(outcome)
    }
}

type Step<T = Value> = Result<T, Stop>;

/// Runs a verified program. Keep one for many calls.
pub struct Interpreter<'a> {
    program: &'a Program,
    /// The variables of each call in progress, and operands on their way.
    stack: Vec<Value>,
    frame: usize,
    depth: usize,
    fuel: u64,
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { program, stack: Vec::new(), frame: 0, depth: 0, fuel: 0 }
    }

    /// One unit of `fuel` pays for a call, a round of a loop, or a few elements copied.
    pub fn run(&mut self, function: FuncId, arguments: &[Value], fuel: u64) -> Outcome {
        self.stack.clear();
        self.stack.extend_from_slice(arguments);
        self.fuel = fuel;
        match self.call(function, 0) {
            Ok(value) => Outcome::Returned(value),
            Err(Stop::End(outcome)) => outcome,
            Err(Stop::Continue) => Outcome::Stuck("`continue` outside a loop".into()),
        }
    }

    /// The arguments are on the stack, from `arguments` up.
    fn call(&mut self, function: FuncId, arguments: usize) -> Step {
        self.spend(1)?;
        if self.depth >= MAX_CALL_DEPTH {
            return Err(Outcome::OutOfFuel.into());
        }
        let function = &self.program[function];
        let caller = std::mem::replace(&mut self.frame, self.stack.len());
        self.stack.resize(self.frame + function.variables.len(), Value::Undefined);
        for (at, parameter) in (arguments..self.frame).zip(&function.parameters) {
            self.stack.swap(at, self.frame + parameter.0 as usize);
        }
        self.depth += 1;
        let result = with_stack(|| self.eval(&function.body));
        self.depth -= 1;
        self.frame = caller;
        self.stack.truncate(arguments);
        result
    }

    fn spend(&mut self, fuel: u64) -> Step<()> {
        self.fuel = self.fuel.checked_sub(fuel).ok_or(Outcome::OutOfFuel)?;
        Ok(())
    }

    fn set(&mut self, var: Var, value: Value) {
        self.stack[self.frame + var.0 as usize] = value;
    }

    /// Leaves the values on the stack, and says where they start.
    fn push_all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Step<usize> {
        let start = self.stack.len();
        for expr in exprs {
            let value = self.eval(expr)?;
            self.stack.push(value);
        }
        Ok(start)
    }

    fn test(&mut self, expr: &Expr) -> Step<bool> {
        Ok(matches!(self.eval(expr)?, Value::Bool(true)))
    }

    fn elements(&mut self, expr: &Expr) -> Step<Arc<Vec<Value>>> {
        match self.eval(expr)? {
            Value::Array(elements) => Ok(elements),
            other => Err(stuck(&other, &expr.ty)),
        }
    }

    fn eval(&mut self, mut expr: &Expr) -> Step {
        loop {
            expr = match &expr.kind {
                ExprKind::Const { value, .. } => return Ok(value.clone()),
                ExprKind::Var(var) => return Ok(self.stack[self.frame + var.0 as usize].clone()),
                ExprKind::Let { var, value, body } => {
                    let value = self.eval(value)?;
                    self.set(*var, value);
                    body
                }
                ExprKind::If { condition, then, otherwise } => {
                    if self.test(condition)? {
                        then
                    } else {
                        otherwise
                    }
                }
                ExprKind::Widen(inner) => inner,
                ExprKind::Op(op, operands) => {
                    let start = self.push_all(operands)?;
                    self.spend(operations::cost(*op, &self.stack[start..]))?;
                    let result = apply(*op, &self.stack[start..]);
                    self.stack.truncate(start);
                    return Ok(result?);
                }
                ExprKind::Field(record, name) => {
                    return Ok(self.eval(record)?.field(name).cloned().unwrap_or(Value::Undefined));
                }
                _ => return self.eval_compound(expr),
            }
        }
    }

    /// Apart from `eval`, whose frames it keeps small.
    fn eval_compound(&mut self, expr: &Expr) -> Step {
        match &expr.kind {
            ExprKind::Call(function, arguments) => {
                let arguments = self.push_all(arguments)?;
                self.call(*function, arguments)
            }
            ExprKind::Matches(text, regex) => match self.eval(text)? {
                Value::String(text) => Ok(regex.matches(&text).into()),
                other => Err(stuck(&other, &text.ty)),
            },
            ExprKind::Record(fields) => {
                let mut entries = Vec::with_capacity(fields.len());
                for field in fields {
                    let value = self.eval(&field.value)?;
                    if field.present.as_ref().map_or(Ok(true), |present| self.test(present))? {
                        entries.push((field.name.clone(), value));
                    }
                }
                Ok(Value::Object(entries.into()))
            }
            ExprKind::HasField(record, name) => Ok(self.eval(record)?.field(name).is_some().into()),
            ExprKind::Tuple(elements) | ExprKind::Array(elements) => {
                let start = self.push_all(elements)?;
                Ok(Value::array(self.stack.drain(start..)))
            }
            ExprKind::Element(tuple, index) => {
                let elements = self.elements(tuple)?;
                elements.get(*index).cloned().ok_or_else(|| stuck(&Value::Array(elements), &tuple.ty))
            }
            ExprKind::Is(union, members) => Ok(is_in(&self.eval(union)?, members, &union.ty).into()),
            ExprKind::Narrow(union) => {
                let value = self.eval(union)?;
                if is_in(&value, &expr.ty, &union.ty) { Ok(value) } else { Err(stuck(&value, &expr.ty)) }
            }
            ExprKind::Each(each) => self.each(each),
            ExprKind::Loop(inner) => self.repeat(inner),
            ExprKind::Continue(state) => self.push_all(state).and(Err(Stop::Continue)),
            ExprKind::Throw(class) => Err(Outcome::Threw(class.clone()).into()),
            ExprKind::Unmodelled(reason) => Err(Outcome::Unmodelled(reason.clone()).into()),
            ExprKind::Try { body, error, handler } => {
                let height = self.stack.len();
                match self.eval(body) {
                    Err(Stop::End(Outcome::Threw(class))) => {
                        self.stack.truncate(height);
                        self.set(*error, class.into());
                        self.eval(handler)
                    }
                    other => other,
                }
            }
            _ => self.eval(expr),
        }
    }

    fn visit(&mut self, source: &Source, index: usize, element: &Value) -> Step<()> {
        self.set(source.element, element.clone());
        if let Some(var) = source.index {
            self.set(var, Value::Number(index as f64));
        }
        self.spend(1)
    }

    fn each(&mut self, Each { method, source, body }: &Each) -> Step {
        let mut collected = Vec::new();
        for (index, element) in self.elements(&source.array)?.iter().enumerate() {
            self.visit(source, index, element)?;
            match (method, self.eval(body)?) {
                (Method::Map, value) => collected.push(value),
                (Method::FlatMap, Value::Array(values)) => {
                    self.spend(values.len() as u64)?;
                    collected.extend_from_slice(&values);
                }
                (Method::Filter, Value::Bool(true)) => collected.push(element.clone()),
                (Method::Some, found @ Value::Bool(true)) | (Method::Every, found @ Value::Bool(false)) => {
                    return Ok(found);
                }
                (Method::Find, Value::Bool(true)) => return Ok(element.clone()),
                (Method::FindIndex, Value::Bool(true)) => return Ok(Value::Number(index as f64)),
                _ => {}
            }
        }
        Ok(match method {
            Method::Map | Method::FlatMap | Method::Filter => Value::Array(collected.into()),
            Method::Some => false.into(),
            Method::Every => true.into(),
            Method::Find => Value::Undefined,
            Method::FindIndex => Value::Number(-1.0),
        })
    }

    fn repeat(&mut self, Loop { over, state, body }: &Loop) -> Step {
        let elements = over.as_ref().map(|(source, _)| self.elements(&source.array)).transpose()?.unwrap_or_default();
        self.push_all(state.iter().map(|(_, first)| first))?;
        let mut round = 0;
        loop {
            for (var, _) in state.iter().rev() {
                let value = self.stack.pop().expect("the state was pushed");
                self.set(*var, value);
            }
            match (over, elements.get(round)) {
                (Some((source, _)), Some(element)) => self.visit(source, round, element)?,
                (Some((_, done)), None) => return self.eval(done),
                (None, _) => self.spend(1)?,
            }
            match self.eval(body) {
                Err(Stop::Continue) => round += 1,
                result => return result,
            }
        }
    }
}

/// Whether a value of the union `whole` is in `part`, looking deep only where the surface does not tell.
fn is_in(value: &Value, part: &Type, whole: &Type) -> bool {
    let looks_like = |ty: &Type| ty.admits_to_depth(value, usize::from(matches!(value, Value::Object(_))));
    looks_like(part) && (whole.members().iter().filter(|member| looks_like(member)).count() == 1 || part.admits(value))
}

fn stuck(value: &Value, ty: &Type) -> Stop {
    Outcome::Stuck(format!("{value} is not of type {ty}")).into()
}
