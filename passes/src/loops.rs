//! Array methods as plain loops, so that a prover has one kind of iteration to reason about.

use eutaxy_ir::{Each, Expr, ExprKind, Function, Loop, Method, Op, Program, Source, Type, Value, Var};

/// Rewrites every `Each`, `join` and `code_points` as a `Loop`.
pub fn methods_to_loops(program: &mut Program) {
    for function in &mut program.functions {
        let mut body = std::mem::replace(&mut function.body, Expr::boolean(false));
        body.rewrite(&mut |expr| {
            let replacement = match &expr.kind {
                ExprKind::Each(each) => method(function, each, &expr.ty),
                ExprKind::Op(Op::Join, operands) => join(function, &operands[0], &operands[1]),
                ExprKind::Op(Op::CodePoints, operands) => code_points(function, &operands[0]),
                _ => return,
            };
            *expr = Expr { span: expr.span.take(), ..replacement };
        });
        function.body = body;
    }
}

pub(crate) fn variable(function: &mut Function, name: &str, ty: &Type) -> (Var, Expr) {
    let var = function.add_variable(name, ty.clone());
    (var, Expr::var(var, ty.clone()))
}

pub(crate) fn next(state: impl Into<Vec<Expr>>) -> Expr {
    Expr::new(ExprKind::Continue(state.into()))
}

pub(crate) fn repeat(over: Option<(Source, Expr)>, state: Vec<(Var, Expr)>, body: Expr) -> Expr {
    Expr::new(ExprKind::Loop(Box::new(Loop { over, state, body })))
}

pub(crate) fn empty(array: &Type) -> Expr {
    Expr::typed(ExprKind::Array(Vec::new()), array.clone())
}

pub(crate) fn pushed(array: &Expr, element: Expr) -> Expr {
    Expr::op(Op::Concat, [array.clone(), Expr::typed(ExprKind::Array(vec![element]), array.ty.clone())])
}

fn widened(value: Expr, ty: &Type) -> Expr {
    if value.ty == *ty { value } else { Expr::typed(ExprKind::Widen(value.into()), ty.clone()) }
}

fn method(function: &mut Function, Each { method, source, body }: &Each, ty: &Type) -> Expr {
    let mut source = source.clone();
    let element = Expr::var(source.element, function[source.element].ty.clone());
    if body.ty == Type::Never {
        return repeat(Some((source, empty(ty))), Vec::new(), body.clone());
    }
    let (answer_var, answer) = variable(function, "answer", &body.ty);
    let (state, step, done) = match method {
        Method::Map | Method::FlatMap | Method::Filter => {
            let (var, so_far) = variable(function, "collected", ty);
            let step = match method {
                Method::Map => next([pushed(&so_far, answer)]),
                Method::FlatMap => next([Expr::op(Op::Concat, [so_far.clone(), answer])]),
                _ => Expr::branch(answer, next([pushed(&so_far, element)]), next([so_far.clone()])),
            };
            (vec![(var, empty(ty))], step, so_far)
        }
        Method::Some => (Vec::new(), Expr::branch(answer, Expr::boolean(true), next([])), Expr::boolean(false)),
        Method::Every => (Vec::new(), Expr::branch(answer, next([]), Expr::boolean(false)), Expr::boolean(true)),
        Method::Find => {
            let missing = Expr::constant(Value::Undefined, ty.clone());
            (Vec::new(), Expr::branch(answer, widened(element, ty), next([])), missing)
        }
        Method::FindIndex => {
            let index = *source.index.get_or_insert_with(|| function.add_variable("index", Type::Number));
            (Vec::new(), Expr::branch(answer, Expr::var(index, Type::Number), next([])), Expr::number(-1.0))
        }
    };
    repeat(Some((source, done)), state, Expr::bind(answer_var, body.clone(), step))
}

fn join(function: &mut Function, parts: &Expr, separator: &Expr) -> Expr {
    let (parts_var, array) = variable(function, "parts", &parts.ty);
    let (separator_var, between) = variable(function, "separator", &Type::String);
    let (element, part) = variable(function, "part", &Type::String);
    let (index_var, index) = variable(function, "index", &Type::Number);
    let (joined_var, joined) = variable(function, "joined", &Type::String);
    let longer = Expr::op(Op::Concat, [Expr::op(Op::Concat, [joined.clone(), between]), part.clone()]);
    let step = next([Expr::branch(Expr::op(Op::Eq, [index, Expr::number(0.0)]), part, longer)]);
    let over = Some((Source { array, element, index: Some(index_var) }, joined));
    let walk = repeat(over, vec![(joined_var, Expr::constant("", Type::String))], step);
    Expr::bind(parts_var, parts.clone(), Expr::bind(separator_var, separator.clone(), walk))
}

fn code_points(function: &mut Function, source: &Expr) -> Expr {
    let ty = Type::array(Type::String);
    let (text_var, text) = variable(function, "text", &Type::String);
    let (at_var, at) = variable(function, "at", &Type::Number);
    let (end_var, end) = variable(function, "end", &Type::Number);
    let (points_var, points) = variable(function, "points", &ty);
    let after = |units: f64| Expr::op(Op::Add, [at.clone(), Expr::number(units)]);
    let and = |a, b| Expr::branch(a, b, Expr::boolean(false));
    let has = |index: Expr| Expr::op(Op::Lt, [index, Expr::op(Op::Length, [text.clone()])]);
    let surrogate = |index: Expr, first: f64| {
        let unit = Expr::op(Op::CharCode, [text.clone(), index]);
        let below = Expr::op(Op::Lt, [unit.clone(), Expr::number(first + 1024.0)]);
        and(Expr::op(Op::Ge, [unit, Expr::number(first)]), below)
    };
    let pair = and(has(after(1.0)), and(surrogate(at.clone(), 55_296.0), surrogate(after(1.0), 56_320.0)));
    let point = Expr::op(Op::Slice, [text.clone(), at.clone(), end.clone()]);
    let step = Expr::bind(end_var, Expr::branch(pair, after(2.0), after(1.0)), next([end, pushed(&points, point)]));
    let state = vec![(at_var, Expr::number(0.0)), (points_var, empty(&ty))];
    Expr::bind(text_var, source.clone(), repeat(None, state, Expr::branch(has(at.clone()), step, points)))
}
