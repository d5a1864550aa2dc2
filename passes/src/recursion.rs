//! Recursion as loops, where each call makes at most one more.

use eutaxy_ir::{Expr, ExprKind, FuncId, Function, Op, Program, Source, Type, Var, with_stack};

use crate::loops::{empty, next, pushed, repeat, variable};

/// Rewrites each function that calls itself at most once on any path, and not inside a loop or a `try`.
///
/// Tail calls become one loop. Other calls become two: the first goes down and keeps each call's arguments, and the
/// second comes back up through them.
pub fn recursion_to_loops(program: &mut Program) {
    for id in program.function_ids() {
        let function = &mut program.functions[id.0 as usize];
        if calls(&function.body, id) == 0 || function.result == Type::Never {
            continue;
        }
        let mut changed = function.clone();
        let body = Splitter { function: &mut changed, id }.linear(function.body.clone());
        if let Some(body) = body.and_then(|body| as_loops(&mut changed, id, body)) {
            *function = Function { body, ..changed };
        }
    }
}

fn calls(expr: &Expr, id: FuncId) -> usize {
    expr.descendants().filter(|expr| matches!(expr.kind, ExprKind::Call(callee, _) if callee == id)).count()
}

struct Splitter<'a> {
    function: &'a mut Function,
    id: FuncId,
}

impl Splitter<'_> {
    /// The same expression with each recursive call as a tail, or as the value of a `Let` that is one.
    fn linear(&mut self, expr: Expr) -> Option<Expr> {
        let id = self.id;
        if calls(&expr, id) == 0 {
            return Some(expr);
        }
        with_stack(|| match expr.kind {
            ExprKind::If { condition, then, otherwise } if calls(&condition, id) == 0 => {
                Some(Expr::branch(*condition, self.linear(*then)?, self.linear(*otherwise)?))
            }
            ExprKind::Let { var, value, body } if calls(&value, id) == 0 => {
                Some(Expr::bind(var, *value, self.linear(*body)?))
            }
            ExprKind::Let { var, value, body } if calls(&body, id) == 0 => {
                let value = self.linear(*value)?;
                Some(self.followed_by(value, var, &body))
            }
            ExprKind::Call(callee, _) if callee == id && calls(&expr, id) == 1 => Some(expr),
            _ => None,
        })
    }

    /// `let var = value; rest`, with `rest` moved to each tail of `value` that follows a recursive call.
    fn followed_by(&mut self, value: Expr, var: Var, rest: &Expr) -> Expr {
        let id = self.id;
        match value.kind {
            _ if value.ty == Type::Never => value,
            ExprKind::If { condition, then, otherwise } if calls(&then, id) + calls(&otherwise, id) > 0 => {
                Expr::branch(*condition, self.followed_by(*then, var, rest), self.followed_by(*otherwise, var, rest))
            }
            ExprKind::Let { var: inner, value: first, body } if calls(&first, id) + calls(&body, id) > 0 => {
                let (own, renamed) = variable(self.function, "inner", &first.ty);
                let mut body = *body;
                // `rest` may bind the same variable, and comes inside its scope.
                body.rewrite(&mut |expr| {
                    if expr.kind == ExprKind::Var(inner) {
                        *expr = renamed.clone();
                    }
                });
                Expr::bind(own, *first, self.followed_by(body, var, rest))
            }
            _ => Expr::bind(var, value, rest.clone()),
        }
    }
}

/// What stands in the place of a recursive call and all that follows it, given its arguments and the sequel.
type AtCall<'a> = &'a dyn Fn(&[Expr], Option<(Var, &Expr)>) -> Expr;

fn map_tails(expr: &Expr, id: FuncId, at_call: AtCall, at_base: &dyn Fn(&Expr) -> Expr) -> Expr {
    with_stack(|| match &expr.kind {
        _ if calls(expr, id) == 0 => at_base(expr),
        ExprKind::If { condition, then, otherwise } => {
            let [then, otherwise] = [then, otherwise].map(|side| map_tails(side, id, at_call, at_base));
            Expr::branch((**condition).clone(), then, otherwise)
        }
        ExprKind::Let { var, value, body } => match &value.kind {
            ExprKind::Call(callee, arguments) if *callee == id => at_call(arguments, Some((*var, body))),
            _ => Expr::bind(*var, (**value).clone(), map_tails(body, id, at_call, at_base)),
        },
        ExprKind::Call(_, arguments) => at_call(arguments, None),
        _ => unreachable!("the body is linear"),
    })
}

fn as_loops(function: &mut Function, id: FuncId, body: Expr) -> Option<Expr> {
    let inner = function.parameters.clone();
    let mut state = Vec::new();
    for (at, &var) in inner.iter().enumerate() {
        let declared = function[var].clone();
        let (outer, first) = variable(function, &declared.name, &declared.ty);
        function.parameters[at] = outer;
        state.push((var, first));
    }
    let has_sequel = |expr: &Expr| match &expr.kind {
        ExprKind::Let { var, value, body } => calls(value, id) > 0 && body.kind != ExprKind::Var(*var),
        _ => false,
    };
    if !body.descendants().any(has_sequel) {
        let body = map_tails(&body, id, &|arguments, _| next(arguments), &Expr::clone);
        return (body.ty != Type::Never).then(|| repeat(None, state, body));
    }

    let result = function.result.clone();
    let frame = Expr::new(ExprKind::Tuple(inner.iter().map(|&var| Expr::var(var, function[var].ty.clone())).collect()));
    let (frames_var, frames) = variable(function, "calls", &Type::array(frame.ty.clone()));
    let (value_var, value) = variable(function, "result", &result);
    let then = |expr: &Expr, last: Expr| {
        if expr.ty == Type::Never { expr.clone() } else { Expr::bind(value_var, expr.clone(), last) }
    };
    let down =
        map_tails(&body, id, &|arguments, _| next([arguments, &[pushed(&frames, frame.clone())]].concat()), &|base| {
            then(base, Expr::new(ExprKind::Tuple(vec![value.clone(), frames.clone()])))
        });
    if down.ty == Type::Never {
        return None;
    }
    state.push((frames_var, empty(&frames.ty)));
    let (bottom_var, bottom) = variable(function, "bottom", &down.ty);
    let (below_var, below) = variable(function, "below", &result);
    let (element, call) = variable(function, "call", &frame.ty);
    let part = |tuple: &Expr, at| Expr::new(ExprKind::Element(tuple.clone().into(), at));
    let up = map_tails(
        &body,
        id,
        &|_, sequel| match sequel {
            Some((var, rest)) => Expr::bind(var, below.clone(), then(rest, next([value.clone()]))),
            None => next([below.clone()]),
        },
        // Every kept call made another, so this is never reached.
        &|_| next([below.clone()]),
    );
    let up = inner.iter().enumerate().rev().fold(up, |up, (at, &var)| Expr::bind(var, part(&call, at), up));
    let source = Source { array: Expr::op(Op::Reverse, [part(&bottom, 1)]), element, index: None };
    let back = repeat(Some((source, below.clone())), vec![(below_var, part(&bottom, 0))], up);
    Some(Expr::bind(bottom_var, repeat(None, state, down), back))
}
