//! A branch or loop gives all the variables that it changed, in a tuple. This keeps only those that are read after it.

use eutaxy_ir::{Effects, Expr, ExprKind, Type, Var, Variable, with_stack};
use rustc_hash::FxHashMap;

use super::build;

pub fn drop_unread_elements(body: &mut Expr, variables: &mut [Variable], effects: &dyn Fn(&Expr) -> Effects) {
    // For each tuple variable: its uses that are not reads of an element, and the elements that are read.
    let mut uses: FxHashMap<Var, (isize, Vec<usize>)> = FxHashMap::default();
    for expr in body.descendants() {
        match &expr.kind {
            ExprKind::Var(var) => uses.entry(*var).or_default().0 += 1,
            ExprKind::Element(tuple, index) if let ExprKind::Var(var) = tuple.kind => {
                let (whole, read) = uses.entry(var).or_default();
                *whole -= 1;
                read.push(*index);
            }
            _ => {}
        }
    }
    let mut kept: FxHashMap<Var, Vec<usize>> = FxHashMap::default();
    body.rewrite(&mut |expr| {
        let ExprKind::Let { var, value, .. } = &mut expr.kind else { return };
        let (Type::Tuple(elements), Some((0, read))) = (&value.ty, uses.get(var)) else { return };
        let read: Vec<_> = (0..elements.len()).filter(|index| read.contains(index)).collect();
        // A variable that is bound in several places has the same value in each, so all are changed alike.
        if read.len() < elements.len() && ends_in_literals(value, effects) {
            keep_elements(value, &read);
            variables[var.0 as usize].ty = value.ty.clone();
            kept.insert(*var, read);
        }
    });
    body.rewrite(&mut |expr| {
        if let ExprKind::Element(tuple, index) = &expr.kind
            && let ExprKind::Var(var) = tuple.kind
            && let Some(kept) = kept.get(&var)
        {
            let whole = Expr::var(var, variables[var.0 as usize].ty.clone());
            let at = kept.iter().position(|kept| kept == index).unwrap_or_default();
            *expr = if kept.len() == 1 { whole } else { build::elements_of(&whole).swap_remove(at) };
        }
    });
}

/// The expressions that may give the value.
fn results(expr: &mut Expr) -> Vec<&mut Expr> {
    match &mut expr.kind {
        ExprKind::Let { body, .. } => vec![body],
        ExprKind::If { then, otherwise, .. } => vec![then, otherwise],
        ExprKind::Loop(inner) => {
            [&mut inner.body].into_iter().chain(inner.over.as_mut().map(|(_, done)| done)).collect()
        }
        _ => Vec::new(),
    }
}

fn ends_in_literals(expr: &mut Expr, effects: &dyn Fn(&Expr) -> Effects) -> bool {
    match expr.kind {
        _ if expr.ty == Type::Never => true,
        ExprKind::Tuple(_) | ExprKind::Const { .. } => !effects(expr).any(),
        ExprKind::Let { .. } | ExprKind::If { .. } | ExprKind::Loop(_) => {
            with_stack(|| results(expr).into_iter().all(|result| ends_in_literals(result, effects)))
        }
        _ => false,
    }
}

fn keep_elements(expr: &mut Expr, kept: &[usize]) {
    match expr.kind {
        _ if expr.ty == Type::Never => {}
        ExprKind::Tuple(_) | ExprKind::Const { .. } => {
            let all = build::elements_of(expr).into_iter().zip(expr.ty.children());
            let all: Vec<_> = all.map(|(element, ty)| super::widen::widen(element, ty)).collect();
            let mut elements: Vec<_> = kept.iter().map(|&index| all[index].clone()).collect();
            *expr = if elements.len() == 1 { elements.remove(0) } else { build::tuple(elements) };
        }
        _ => {
            with_stack(|| results(expr).into_iter().for_each(|result| keep_elements(result, kept)));
            let ty = results(expr).into_iter().map(|result| result.ty.clone()).find(|ty| *ty != Type::Never);
            expr.ty = ty.unwrap_or(Type::Never);
        }
    }
}
