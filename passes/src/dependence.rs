//! What an expression or a function depends on.

use std::collections::BTreeSet;

use eutaxy_ir::{Expr, ExprKind, FuncId, Program, Source, Var};

/// The variables that `expr` reads and does not bind.
pub fn free_variables(expr: &Expr) -> BTreeSet<Var> {
    let walked = |source: &Source| [source.element].into_iter().chain(source.index);
    let (mut read, mut bound) = (BTreeSet::new(), BTreeSet::new());
    // No variable is bound again inside its own scope, so one that is bound here is never also free here.
    for expr in expr.descendants() {
        match &expr.kind {
            ExprKind::Var(var) => read.extend([*var]),
            ExprKind::Let { var, .. } | ExprKind::Try { error: var, .. } => bound.extend([*var]),
            ExprKind::Each(each) => bound.extend(walked(&each.source)),
            ExprKind::Loop(inner) => {
                bound.extend(inner.state.iter().map(|(var, _)| *var));
                bound.extend(inner.over.iter().flat_map(|(source, _)| walked(source)));
            }
            _ => {}
        }
    }
    &read - &bound
}

/// The functions that can call themselves, directly or through others.
pub fn recursive_functions(program: &Program) -> BTreeSet<FuncId> {
    let effects = program.effects();
    program
        .function_ids()
        .filter(|&id| effects[id.0 as usize].may_not_end && program.reachable(program[id].callees()).contains(&id))
        .collect()
}
