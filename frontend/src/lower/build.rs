//! Constructors for pure expressions, which simplify as they build. An operand may be dropped or repeated.

use eutaxy_ir::{Expr, ExprKind, FieldInit, JsString, Op, Type, Value, apply};

/// Folded results stay small enough to print.
const MAX_FOLDED_LENGTH: usize = 256;

/// Strings and booleans get their literal type, which is what tells the members of a tagged union apart.
pub fn literal(value: impl Into<Value>) -> Expr {
    let value = value.into();
    let ty = Type::singleton(&value).expect("it is a primitive");
    let is_numeric = matches!(value, Value::Number(_) | Value::BigInt(_));
    Expr::constant(value, if is_numeric { ty.base() } else { ty })
}

pub fn undefined() -> Expr {
    literal(Value::Undefined)
}

pub fn string(text: impl Into<JsString>) -> Expr {
    Expr::constant(text.into(), Type::String)
}

pub fn op<const N: usize>(op: Op, operands: [Expr; N]) -> Expr {
    let is_empty = |operand: &Expr| match operand.as_const() {
        Some(Value::String(text)) => text.is_empty(),
        Some(Value::Array(elements)) => elements.is_empty(),
        _ => false,
    };
    match (op, &operands[..]) {
        (Op::Concat, [empty, other] | [other, empty]) if is_empty(empty) => return other.clone(),
        (Op::Range, [length]) if !matches!(length.as_const(), Some(Value::Number(n)) if *n <= MAX_FOLDED_LENGTH as f64) =>
        {
            return Expr::op(op, operands);
        }
        _ => {}
    }
    let values: Option<Vec<_>> = operands.iter().map(|operand| operand.as_const().cloned()).collect();
    let is_small = |value: &Value| !matches!(value, Value::String(text) if text.len() > 16 * MAX_FOLDED_LENGTH);
    let folded = values.and_then(|values| apply(op, &values).ok()).filter(is_small);
    let expr = Expr::op(op, operands);
    match folded {
        Some(value) => Expr::constant(value, expr.ty),
        None => expr,
    }
}

pub fn not(operand: Expr) -> Expr {
    match operand.kind {
        ExprKind::Op(Op::Not, mut inner) => inner.remove(0),
        _ => op(Op::Not, [operand]),
    }
}

pub fn and(left: Expr, right: Expr) -> Expr {
    branch(left, right, Expr::boolean(false))
}

pub fn or(left: Expr, right: Expr) -> Expr {
    branch(left, Expr::boolean(true), right)
}

pub fn any(conditions: impl IntoIterator<Item = Expr>) -> Expr {
    conditions
        .into_iter()
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .fold(Expr::boolean(false), |rest, first| or(first, rest))
}

/// The condition is pure; the sides need not be.
pub fn branch(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    match (condition.as_bool(), &condition.kind) {
        (Some(holds), _) => return if holds { then } else { otherwise },
        (_, ExprKind::Op(Op::Not, _)) if then.ty != Type::Bool && otherwise.ty != Type::Bool => {
            return branch(not(condition), otherwise, then);
        }
        _ => {}
    }
    if let Some(test) = merged_test(&condition, &then, &otherwise) {
        return test;
    }
    let is_boolean = then.ty == Type::Bool && otherwise.ty == Type::Bool;
    match (then.as_bool(), otherwise.as_bool()) {
        _ if then.as_const().is_some() && then == otherwise => then,
        (Some(true), Some(false)) if is_boolean => condition,
        (Some(false), Some(true)) if is_boolean => not(condition),
        (Some(false), None) if is_boolean => Expr::branch(not(condition), otherwise, then),
        _ => Expr::branch(condition, then, otherwise),
    }
}

/// One `Is` for a choice among tests of the same value, as comparing a union's tag gives.
fn merged_test(condition: &Expr, then: &Expr, otherwise: &Expr) -> Option<Expr> {
    let ExprKind::Is(subject, tested) = &condition.kind else { return None };
    let passing = |side: &Expr| match &side.kind {
        ExprKind::Is(other, members) if same(subject, other) => Some(members.clone()),
        _ if side.ty == Type::Bool => side.as_bool().map(|holds| subject.ty.filter(|_| holds)),
        _ => None,
    };
    let (inside, outside) = (passing(then)?, passing(otherwise)?);
    Some(is(subject, |member| contains(if contains(tested, member) { &inside } else { &outside }, member)))
}

pub fn contains(union: &Type, member: &Type) -> bool {
    union.members().binary_search(member).is_ok()
}

/// What a chain of `Narrow`s starts from.
pub fn unnarrowed(mut expr: &Expr) -> &Expr {
    while let ExprKind::Narrow(inner) = &expr.kind {
        expr = inner;
    }
    expr
}

/// The same value with the most exact type at hand.
pub fn precise(expr: Expr) -> Expr {
    match expr.kind {
        ExprKind::Widen(inner) => precise(*inner),
        ExprKind::Const { ref value, .. } if matches!(expr.ty, Type::Union(_)) => Expr {
            ty: expr.ty.members().iter().find(|member| member.admits(value)).unwrap_or(&expr.ty).clone(),
            ..expr
        },
        _ => expr,
    }
}

/// Whether the value is in a member of its type that passes `keep`.
pub fn is(expr: &Expr, keep: impl Fn(&Type) -> bool) -> Expr {
    let kept = expr.ty.filter(keep);
    match expr.as_const() {
        _ if kept == expr.ty => Expr::boolean(true),
        _ if kept == Type::Never => Expr::boolean(false),
        Some(value) => Expr::boolean(kept.admits(value)),
        None => Expr::new(ExprKind::Is(unnarrowed(expr).clone().into(), kept)),
    }
}

pub fn narrow(expr: &Expr, members: &Type) -> Expr {
    match expr.as_const() {
        _ if expr.ty == *members => expr.clone(),
        Some(value) if members.admits(value) => Expr { ty: members.clone(), ..expr.clone() },
        _ => match members.only_value() {
            Some(value) => Expr::constant(value, members.clone()),
            None => Expr::typed(ExprKind::Narrow(unnarrowed(expr).clone().into()), members.clone()),
        },
    }
}

/// Of a record that has the field.
pub fn field(record: &Expr, name: &JsString) -> Expr {
    let read = Expr::new(ExprKind::Field(record.clone().into(), name.clone()));
    match &record.kind {
        ExprKind::Const { value, .. } => {
            precise(Expr::constant(value.field(name).cloned().unwrap_or(Value::Undefined), read.ty))
        }
        ExprKind::Record(fields) => match fields.iter().find(|field| field.name == *name) {
            Some(field) if field.present.is_none() => field.value.clone(),
            _ => read,
        },
        _ => read.ty.only_value().map(|value| Expr::constant(value, read.ty.clone())).unwrap_or(read),
    }
}

pub fn has_field(record: &Expr, name: &JsString) -> Expr {
    match (record.ty.field(name), record.as_const()) {
        (_, Some(value)) => Expr::boolean(value.field(name).is_some()),
        (Some(field), _) if field.optional => Expr::new(ExprKind::HasField(record.clone().into(), name.clone())),
        (field, _) => Expr::boolean(field.is_some()),
    }
}

/// A record's own fields, ready to build another from; those of a constant in their order.
pub fn fields_of(record: &Expr) -> Vec<FieldInit> {
    let names: Vec<_> = match (record.as_const(), &record.ty) {
        (Some(Value::Object(entries)), _) => entries.iter().map(|(name, _)| name).collect(),
        (_, Type::Record(fields)) => fields.iter().map(|field| &field.name).collect(),
        _ => Vec::new(),
    };
    let copy = |name: &JsString| {
        let present = Some(has_field(record, name)).filter(|present| present.as_bool() != Some(true));
        FieldInit { name: name.clone(), value: field(record, name), present }
    };
    names.into_iter().map(copy).collect()
}

pub fn record(fields: Vec<FieldInit>) -> Expr {
    let entry = |field: &FieldInit| {
        let present = field.present.as_ref().map_or(Some(true), Expr::as_bool)?;
        Some(present.then_some((field.name.clone(), field.value.as_const()?.clone())))
    };
    let entries: Option<Vec<_>> = fields.iter().map(entry).collect();
    folded(Expr::new(ExprKind::Record(fields)), entries.map(|entries| Value::object(entries.into_iter().flatten())))
}

fn folded(expr: Expr, value: Option<Value>) -> Expr {
    match value {
        Some(value) => Expr::constant(value, expr.ty),
        None => expr,
    }
}

fn constant_array(elements: &[Expr]) -> Option<Value> {
    elements.iter().map(|element| element.as_const().cloned()).collect::<Option<Vec<_>>>().map(Value::array)
}

pub fn tuple(elements: Vec<Expr>) -> Expr {
    let value = constant_array(&elements);
    folded(Expr::new(ExprKind::Tuple(elements)), value)
}

/// The elements have the type `element`.
pub fn array(elements: Vec<Expr>, element: &Type) -> Expr {
    let value = constant_array(&elements);
    folded(Expr::typed(ExprKind::Array(elements), Type::array(element.clone())), value)
}

/// None unless it is a tuple.
pub fn elements_of(tuple: &Expr) -> Vec<Expr> {
    let Type::Tuple(types) = &tuple.ty else { return Vec::new() };
    let element = |(index, ty): (usize, &Type)| match &tuple.kind {
        ExprKind::Const { value: Value::Array(values), .. } => {
            precise(Expr::constant(values[index].clone(), ty.clone()))
        }
        ExprKind::Tuple(elements) => elements[index].clone(),
        _ => Expr::new(ExprKind::Element(tuple.clone().into(), index)),
    };
    types.iter().enumerate().map(element).collect()
}

/// Whether repeating it costs no more than naming it.
pub fn is_cheap(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Const { .. } | ExprKind::Var(_) => true,
        ExprKind::Field(inner, _) | ExprKind::Element(inner, _) | ExprKind::Narrow(inner) | ExprKind::Widen(inner) => {
            is_cheap(inner)
        }
        _ => false,
    }
}

pub fn without_spans(expr: &Expr) -> Expr {
    let mut expr = expr.clone();
    expr.rewrite(&mut |part| part.span = None);
    expr
}

pub fn same(a: &Expr, b: &Expr) -> bool {
    a == b || (a.ty == b.ty && without_spans(a) == without_spans(b))
}
