//! Removes the lowering's own scaffolding, so that the Lean reads like the TypeScript.

use eutaxy_ir::{Expr, ExprKind, Program};

/// Without the variables that only rename another, or that pack others into a tuple to be taken apart again.
pub fn tidy(program: &Program) -> Program {
    let mut program = program.clone();
    for function in &mut program.functions {
        function.body.rewrite(&mut inline_alias);
    }
    program
}

fn inline_alias(expr: &mut Expr) {
    let ExprKind::Let { var, value, body } = &mut expr.kind else { return };
    let is_variable = |expr: &Expr| matches!(expr.kind, ExprKind::Var(_));
    let is_packed = matches!(&value.kind, ExprKind::Tuple(items) if items.iter().all(is_variable));
    if !is_variable(value) && !is_packed {
        return;
    }
    body.rewrite(&mut |inner| match &inner.kind {
        ExprKind::Var(used) if used == var => inner.kind = value.kind.clone(),
        ExprKind::Element(tuple, index) => match &tuple.kind {
            ExprKind::Tuple(items) if items.iter().all(is_variable) => *inner = items[*index].clone(),
            _ => {}
        },
        _ if is_packed => inline_alias(inner),
        _ => {}
    });
    *expr = std::mem::replace(&mut **body, Expr::boolean(true));
}
