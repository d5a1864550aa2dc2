//! Finding one type for several values, and bringing values to it. Nothing is ever dropped on the way.

use std::sync::Arc;

use eutaxy_ir::{Expr, ExprKind, Field, FieldInit, Type, Value};

use super::build;

/// `hint` if every value goes into it and they differ; else the join of their types.
pub fn common_type<'e>(exprs: impl IntoIterator<Item = &'e Expr>, hint: Option<&Type>) -> Type {
    let exprs: Vec<_> = exprs.into_iter().collect();
    let differ = exprs.iter().any(|expr| expr.ty != exprs[0].ty);
    match hint {
        Some(hint) if differ && exprs.iter().all(|expr| can_widen(expr, hint)) => hint.clone(),
        _ if !differ && !exprs.is_empty() => exprs[0].ty.clone(),
        _ if let Some(widest) = exprs
            .iter()
            .find(|to| matches!(to.ty, Type::Union(_)) && exprs.iter().all(|expr| can_widen(expr, &to.ty))) =>
        {
            widest.ty.clone()
        }
        _ => {
            let is_dictionary = |expr: &&Expr| matches!(expr.ty, Type::Dict(_));
            let beside_dictionary = exprs.iter().any(is_dictionary);
            join(exprs.iter().map(|expr| as_dictionary(expr).filter(|_| beside_dictionary).unwrap_or(expr.ty.clone())))
        }
    }
}

/// The type of a constant record when it is used as a dictionary.
pub fn as_dictionary(expr: &Expr) -> Option<Type> {
    let Type::Record(fields) = &expr.ty else { return None };
    let values = join(fields.iter().map(|field| field.ty.clone()));
    (fields.is_empty() || expr.as_const().is_some()).then(|| Type::Dict(values.into()))
}

/// A type that all of these fit. Unlike a union it has one kind of array, and one record for each set of keys and tag.
pub fn join(types: impl IntoIterator<Item = Type>) -> Type {
    let (mut primitives, mut objects) = (Vec::new(), Vec::<Type>::new());
    for member in types.into_iter().flat_map(|ty| ty.members().to_vec()) {
        if member.is_primitive() {
            primitives.push(member);
        } else if !objects.iter().any(|object| member.fits(object)) {
            objects.retain(|object| !object.fits(&member));
            match objects.iter().enumerate().find_map(|(at, object)| Some((at, merge(object, &member)?))) {
                Some((at, merged)) => objects[at] = merged,
                None => objects.push(member),
            }
        }
    }
    Type::union(primitives.into_iter().chain(objects))
}

pub fn join_two(a: &Type, b: &Type) -> Type {
    if b.fits(a) { a.clone() } else { join([a.clone(), b.clone()]) }
}

fn merge(a: &Type, b: &Type) -> Option<Type> {
    let both = |a: &Type, b: &Type| Arc::new(join_two(a, b));
    Some(match (a, b) {
        (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => {
            Type::tuple(a.iter().zip(b.iter()).map(|(a, b)| join_two(a, b)))
        }
        (Type::Tuple(_) | Type::Array(_), Type::Tuple(_) | Type::Array(_)) => {
            Type::array(join(a.children().into_iter().chain(b.children()).cloned()))
        }
        (Type::Set(a), Type::Set(b)) => Type::Set(both(a, b)),
        (Type::Dict(a), Type::Dict(b)) => Type::Dict(both(a, b)),
        (Type::Map(a_key, a), Type::Map(b_key, b)) => Type::Map(both(a_key, b_key), both(a, b)),
        (Type::Record(a), Type::Record(b)) if a.iter().map(|f| &f.name).eq(b.iter().map(|f| &f.name)) => {
            let pairs = || a.iter().zip(b.iter());
            let is_tag = |ty: &Type| ty.members().iter().all(|member| matches!(member, Type::Literal(_)));
            let tagged = pairs().any(|(a, b)| is_tag(&a.ty) && is_tag(&b.ty) && a.ty != b.ty);
            // A tag is worth keeping apart only if it tells what the other fields hold.
            if tagged && pairs().any(|(a, b)| a.ty.base() != b.ty.base()) {
                return None;
            }
            let field = |(a, b): (&Field, &Field)| Field {
                name: a.name.clone(),
                ty: join_two(&a.ty, &b.ty),
                optional: a.optional || b.optional,
            };
            Type::record(pairs().map(field))
        }
        _ => return None,
    })
}

/// Wider than `Type::fits`, since a constant or a literal can be built in the target type to begin with.
pub fn can_widen(expr: &Expr, target: &Type) -> bool {
    expr.ty == *target
        || match &expr.kind {
            ExprKind::Const { value, .. } => target.admits(value),
            ExprKind::Widen(inner) | ExprKind::Let { body: inner, .. } => can_widen(inner, target),
            ExprKind::If { then, otherwise, .. } => can_widen(then, target) && can_widen(otherwise, target),
            ExprKind::Record(_) | ExprKind::Tuple(_) | ExprKind::Array(_) => member_to_build(expr, target).is_some(),
            _ => expr.ty.fits(target) || (expr.ty == Type::record([]) && target.admits(&Value::object([]))),
        }
}

fn member_to_build<'t>(literal: &Expr, target: &'t Type) -> Option<&'t Type> {
    target.members().iter().find(|&member| match (&literal.kind, member) {
        (ExprKind::Record(have), Type::Record(want)) => {
            let goes_in = |field: &FieldInit| {
                let wanted = member.field(&field.name);
                wanted.is_some_and(|to| can_widen(&field.value, &to.ty) && (field.present.is_none() || to.optional))
            };
            have.iter().all(goes_in) && want.iter().all(|to| to.optional || literal.ty.field(&to.name).is_some())
        }
        (ExprKind::Tuple(have), Type::Tuple(want)) => {
            have.len() == want.len() && have.iter().zip(want.iter()).all(|(have, want)| can_widen(have, want))
        }
        (ExprKind::Tuple(have) | ExprKind::Array(have), Type::Array(want)) => have.iter().all(|x| can_widen(x, want)),
        _ => false,
    })
}

/// The caller knows that it `can_widen`; if not, the result fails verification.
pub fn widen(expr: Expr, target: &Type) -> Expr {
    if expr.ty == *target || expr.ty == Type::Never {
        return expr;
    }
    let wrap = |inner: Expr| {
        if inner.ty == *target { inner } else { Expr::typed(ExprKind::Widen(inner.into()), target.clone()) }
    };
    let span = expr.span.clone();
    let widened = match (member_to_build(&expr, target), expr.kind) {
        (_, kind @ ExprKind::Const { .. }) => Expr::typed(kind, target.clone()),
        (_, ExprKind::Widen(inner)) => widen(*inner, target),
        (_, ExprKind::Narrow(inner)) if inner.ty == *target => *inner,
        (_, ExprKind::Let { var, value, body }) => Expr::bind(var, *value, widen(*body, target)),
        (_, ExprKind::If { condition, then, otherwise }) => {
            build::branch(*condition, widen(*then, target), widen(*otherwise, target))
        }
        (Some(member), ExprKind::Record(fields)) => wrap(widen_record(fields, member)),
        (Some(Type::Tuple(types)), ExprKind::Tuple(elements)) => {
            wrap(build::tuple(elements.into_iter().zip(types.iter()).map(|(x, ty)| widen(x, ty)).collect()))
        }
        (Some(Type::Array(ty)), ExprKind::Tuple(elements) | ExprKind::Array(elements)) => {
            wrap(build::array(elements.into_iter().map(|element| widen(element, ty)).collect(), ty))
        }
        (_, kind) => {
            let expr = Expr { kind, ..expr };
            match &expr.ty {
                _ if !build::is_cheap(&expr) => wrap(expr),
                Type::Tuple(_) if !build::contains(target, &expr.ty) => {
                    widen(build::tuple(build::elements_of(&expr)), target)
                }
                Type::Record(fields) if fields.is_empty() => Expr::constant(Value::object([]), target.clone()),
                _ => wrap(expr),
            }
        }
    };
    Expr { span: widened.span.or(span), ..widened }
}

fn widen_record(mut have: Vec<FieldInit>, record: &Type) -> Expr {
    let Type::Record(want) = record else { unreachable!("only a record type is chosen for a record") };
    for wanted in want.iter() {
        let (at, present) = match have.iter().position(|field| field.name == wanted.name) {
            Some(at) => (at, true),
            None => {
                have.push(FieldInit { name: wanted.name.clone(), value: build::undefined(), present: None });
                (have.len() - 1, false)
            }
        };
        let field = &mut have[at];
        field.value = widen(std::mem::replace(&mut field.value, build::undefined()), &wanted.ty);
        if wanted.optional {
            field.present.get_or_insert(Expr::boolean(present));
        }
    }
    build::record(have)
}

/// `expr` as `hint` if it can be, else as it is.
pub fn widen_if_possible(expr: Expr, hint: Option<&Type>) -> Expr {
    match hint {
        Some(hint) if can_widen(&expr, hint) => widen(expr, hint),
        _ => expr,
    }
}
