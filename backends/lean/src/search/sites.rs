//! The places where a claim reaches a loop, and what the loop does there on sample inputs.

use eutaxy_ir::{Claim, Expr, ExprKind, FuncId, Function, Interpreter, Loop, Outcome, Program, Type, Value, Var};
use itertools::Itertools;

use super::samples::FUEL;
use crate::term::{Binder, Term, bind};
use crate::translate::{Module, Scope, free_variables};

const MAX_SITES: usize = 8;
const MAX_ROUNDS: usize = 40;

#[derive(Clone)]
enum Step<'a> {
    Let(Var, &'a Expr),
    Assume(&'a Expr, bool),
    Enter(FuncId, &'a [Expr]),
}

pub struct Site<'a> {
    /// `when` or `ensures`.
    root: FuncId,
    path: Vec<Step<'a>>,
    pub function: FuncId,
    pub inner: &'a Loop,
    pub ty: &'a Type,
}

/// The start of a round, or the end of the array.
pub struct Moment {
    /// The claim's.
    pub inputs: Vec<Value>,
    /// Each of the function's variables, now and before the first round.
    pub frame: Vec<Value>,
    pub first_frame: Vec<Value>,
    pub array: Value,
    pub round: usize,
}

/// In the order of evaluation. Loops that depend on a callback's element, or are inside other loops, are left out.
pub fn sites<'a>(module: &Module<'a>, claim: &Claim) -> Vec<Site<'a>> {
    let mut found = Vec::new();
    for root in [claim.when, claim.goal.function()] {
        let mut walker = Walker { module, root, found: &mut found, steps: 0 };
        walker.walk(root, &module.program[root].body, &mut Vec::new());
    }
    found
}

struct Walker<'w, 'a> {
    module: &'w Module<'a>,
    root: FuncId,
    found: &'w mut Vec<Site<'a>>,
    steps: usize,
}

impl<'a> Walker<'_, 'a> {
    fn walk(&mut self, function: FuncId, expr: &'a Expr, path: &mut Vec<Step<'a>>) {
        self.steps += 1;
        if self.found.len() >= MAX_SITES || self.steps > 20_000 {
            return;
        }
        let mut under = |this: &mut Self, step: Option<Step<'a>>, function, expr| {
            let depth = path.len();
            path.extend(step);
            eutaxy_ir::with_stack(|| this.walk(function, expr, path));
            path.truncate(depth);
        };
        match &expr.kind {
            ExprKind::Let { var, value, body } => {
                under(self, None, function, value);
                under(self, Some(Step::Let(*var, value)), function, body);
            }
            ExprKind::If { condition, then, otherwise } => {
                under(self, None, function, condition);
                under(self, Some(Step::Assume(condition, true)), function, then);
                under(self, Some(Step::Assume(condition, false)), function, otherwise);
            }
            ExprKind::Each(each) => {
                under(self, None, function, &each.source.array);
                // A call that is the same for every element can be reasoned about once, outside.
                let outside = free_variables(expr);
                let is_fixed = |call: &&Expr| free_variables(call).is_subset(&outside);
                let calls = each.body.descendants().filter(|inner| matches!(inner.kind, ExprKind::Call(..)));
                calls.filter(is_fixed).unique_by(|call| &call.kind).for_each(|call| under(self, None, function, call));
            }
            ExprKind::Try { body, .. } => under(self, None, function, body),
            ExprKind::Loop(inner) => {
                let arrays = inner.over.iter().map(|(source, _)| &source.array);
                arrays.chain(inner.state.iter().map(|(_, first)| first)).for_each(|it| under(self, None, function, it));
                self.found.push(Site { root: self.root, path: path.clone(), function, inner, ty: &expr.ty });
            }
            ExprKind::Call(callee, arguments) => {
                arguments.iter().for_each(|argument| under(self, None, function, argument));
                if !self.module.is_recursive(*callee) {
                    under(self, Some(Step::Enter(*callee, arguments)), *callee, &self.module.program[*callee].body);
                }
            }
            _ => expr.children().into_iter().for_each(|child| under(self, None, function, child)),
        }
    }
}

/// Evaluates any expression, given a value for each variable of its function.
pub struct Evaluator {
    program: Program,
}

impl Evaluator {
    pub fn new(program: &Program) -> Self {
        Self { program: program.clone() }
    }

    pub fn each<'v>(
        &mut self,
        function: &Function,
        expr: &Expr,
        frames: impl IntoIterator<Item = &'v Vec<Value>>,
        mut take: impl FnMut(Option<Value>) -> bool,
    ) -> bool {
        let parameters = (0..function.variables.len() as u32).map(Var).collect();
        let variables = function.variables.clone();
        let id = FuncId(self.program.functions.len() as u32);
        self.program.functions.push(Function {
            name: String::new(),
            parameters,
            result: Type::Never,
            variables,
            body: expr.clone(),
        });
        let mut interpreter = Interpreter::new(&self.program);
        let took_all = frames.into_iter().all(|frame| match interpreter.run(id, frame, FUEL) {
            Outcome::Returned(value) => take(Some(value)),
            _ => take(None),
        });
        self.program.functions.pop();
        took_all
    }

    pub fn all<'v>(
        &mut self,
        function: &Function,
        expr: &Expr,
        frames: impl IntoIterator<Item = &'v Vec<Value>>,
    ) -> Vec<Option<Value>> {
        let mut values = Vec::new();
        self.each(function, expr, frames, |value| {
            values.push(value);
            true
        });
        values
    }
}

/// The body with `Continue` giving the next state, and every other end `undefined`.
fn next_state(body: &Expr) -> Expr {
    eutaxy_ir::with_stack(|| match &body.kind {
        ExprKind::Let { var, value, body } => Expr::bind(*var, (**value).clone(), next_state(body)),
        ExprKind::If { condition, then, otherwise } => {
            Expr::branch((**condition).clone(), next_state(then), next_state(otherwise))
        }
        ExprKind::Continue(next) => Expr::new(ExprKind::Tuple(next.clone())),
        _ => Expr::constant(Value::Undefined, Type::Undefined),
    })
}

pub fn frame_of(function: &Function, arguments: &[Value]) -> Vec<Value> {
    let mut frame = vec![Value::Undefined; function.variables.len()];
    function.parameters.iter().zip(arguments).for_each(|(var, value)| frame[var.0 as usize] = value.clone());
    frame
}

impl<'a> Site<'a> {
    /// The variables that have a value on entry to the loop.
    pub fn visible(&self, program: &Program) -> Vec<Var> {
        let lets = self.path.iter().rev().take_while(|step| !matches!(step, Step::Enter(..)));
        let lets = lets.filter_map(|step| if let Step::Let(var, _) = step { Some(*var) } else { None });
        program[self.function].parameters.iter().copied().chain(lets).collect()
    }

    /// The scope at the loop, and what turns a proposition there into one about the claim's inputs.
    pub fn context(
        &self,
        module: &mut Module<'a>,
        outer: &Scope,
        inputs: &[Binder],
    ) -> (Scope<'a>, impl Fn(Term) -> Term + use<>) {
        let root = &module.program[self.root];
        let named = root.parameters.iter().zip(inputs);
        let mut scope = named.fold(outer.inside(root), |scope, (&var, input)| scope.with(Some(var), input.term()));
        let mut wrappers: Vec<(Option<Binder>, Term)> = Vec::new();
        for step in &self.path {
            let (vars, values) = match *step {
                Step::Assume(condition, taken) => {
                    let condition = module.value(&scope, condition);
                    wrappers.push((None, if taken { condition } else { condition.not() }.holds()));
                    continue;
                }
                Step::Let(var, value) => (vec![var], vec![module.value(&scope, value)]),
                Step::Enter(callee, arguments) => {
                    let values = module.values(&scope, arguments);
                    scope = scope.inside(&module.program[callee]);
                    (scope.function.parameters.clone(), values)
                }
            };
            let (inner, binders) = module.bind_all(&scope, &vars);
            wrappers.extend(binders.into_iter().map(Some).zip(values));
            scope = inner;
        }
        let wrap = move |body| {
            wrappers.iter().rev().cloned().fold(body, |body, wrapper| match wrapper {
                (Some(binder), value) => bind(binder, value, body),
                (None, condition) => condition.implies(body),
            })
        };
        (scope, wrap)
    }

    pub fn trace(&self, program: &Program, evaluator: &mut Evaluator, samples: &[Vec<Value>]) -> Vec<Moment> {
        let mut function = &program[self.root];
        let start = |inputs: &Vec<Value>| {
            let frame = frame_of(function, inputs);
            Moment { inputs: inputs.clone(), frame, first_frame: Vec::new(), array: Value::Undefined, round: 0 }
        };
        let mut live = samples.iter().map(start).collect_vec();
        // Evaluates `expr` at each moment, and keeps those that `update` can use.
        let mut advance =
            |function: &Function, live: &mut Vec<Moment>, expr: &Expr, update: &dyn Fn(&mut Moment, Value) -> bool| {
                let mut values = evaluator.all(function, expr, live.iter().map(|moment| &moment.frame)).into_iter();
                live.retain_mut(|moment| values.next().flatten().is_some_and(|value| update(moment, value)));
            };
        let assign = |moment: &mut Moment, vars: &[Var], values: Value| {
            let Value::Array(values) = values else { return false };
            vars.iter().zip(values.iter()).for_each(|(var, value)| moment.frame[var.0 as usize] = value.clone());
            true
        };
        let packed = |exprs: Vec<Expr>| Expr::new(ExprKind::Tuple(exprs));
        for step in &self.path {
            match *step {
                Step::Let(var, value) => {
                    advance(function, &mut live, &packed(vec![value.clone()]), &|moment, value| {
                        assign(moment, &[var], value)
                    });
                }
                Step::Assume(condition, taken) => {
                    advance(function, &mut live, condition, &|_, value| value == taken.into())
                }
                Step::Enter(callee, arguments) => {
                    advance(function, &mut live, &packed(arguments.to_vec()), &|moment, values| {
                        let Value::Array(values) = values else { return false };
                        moment.frame = frame_of(&program[callee], &values);
                        true
                    });
                    function = &program[callee];
                }
            }
        }
        let source = self.inner.over.as_ref().map(|(source, _)| source);
        if let Some(source) = source {
            advance(function, &mut live, &source.array, &|moment, array| {
                moment.array = array;
                true
            });
        }
        let (vars, first): (Vec<_>, Vec<_>) = self.inner.state.iter().cloned().unzip();
        advance(function, &mut live, &packed(first), &|moment, values| assign(moment, &vars, values));
        let (body, mut moments) = (next_state(&self.inner.body), Vec::new());
        for round in 0..MAX_ROUNDS {
            live.retain_mut(|moment| {
                let mut goes_on = true;
                if let (Some(source), Value::Array(items)) = (source, &moment.array) {
                    source.index.iter().for_each(|index| moment.frame[index.0 as usize] = Value::Number(round as f64));
                    moment.frame[source.element.0 as usize] = items.get(round).cloned().unwrap_or(Value::Undefined);
                    goes_on = round < items.len();
                }
                if round == 0 {
                    moment.first_frame = moment.frame.clone();
                }
                let Moment { inputs, frame, first_frame, array, .. } = &*moment;
                let (inputs, frame, first_frame) = (inputs.clone(), frame.clone(), first_frame.clone());
                moments.push(Moment { inputs, frame, first_frame, array: array.clone(), round });
                goes_on
            });
            advance(function, &mut live, &body, &|moment, values| assign(moment, &vars, values));
        }
        moments
    }
}
