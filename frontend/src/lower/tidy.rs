//! Removes what lowering leaves behind: unused pure bindings, unused indices, and variables and callees never named.

use eutaxy_ir::{Effects, Expr, ExprKind, FuncId, Function, Source, Var, with_stack};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{build, unpack};

/// Gives the callees that are left, by their earlier numbers.
pub fn tidy(function: &mut Function, effects: &dyn Fn(&Expr) -> Effects) -> Vec<FuncId> {
    let mut uses = FxHashMap::default();
    count(&function.body, &mut uses, 1);
    prune(&mut function.body, &mut uses, effects);
    unpack::drop_unread_elements(&mut function.body, &mut function.variables, effects);
    uses.clear();
    count(&function.body, &mut uses, 1);
    prune(&mut function.body, &mut uses, effects);
    renumber_variables(function);
    let callees: IndexSet<_> = function.callees().collect();
    function.renumber_callees(|callee| FuncId(callees.get_index_of(&callee).expect("it was just collected") as u32));
    callees.into_iter().collect()
}

fn count(expr: &Expr, uses: &mut FxHashMap<Var, isize>, by: isize) {
    for part in expr.descendants() {
        if let ExprKind::Var(var) = part.kind {
            *uses.entry(var).or_default() += by;
        }
    }
}

/// From the end backwards, so that dropping one binding can free those before it.
fn prune(expr: &mut Expr, uses: &mut FxHashMap<Var, isize>, effects: &dyn Fn(&Expr) -> Effects) {
    with_stack(|| expr.children_mut().into_iter().rev().for_each(|child| prune(child, uses, effects)));
    let is_unused = |var: &Var, uses: &FxHashMap<Var, isize>| uses.get(var).is_none_or(|count| *count == 0);
    let drop_index = |source: &mut Source| source.index = source.index.filter(|index| !is_unused(index, uses));
    match &mut expr.kind {
        ExprKind::Let { var, value, body } if is_unused(var, uses) && !effects(value).any() => {
            count(value, uses, -1);
            *expr = std::mem::replace(body, build::undefined());
        }
        ExprKind::Let { var, value, body } if body.kind == ExprKind::Var(*var) => {
            *expr = std::mem::replace(value, build::undefined());
        }
        ExprKind::Each(each) => drop_index(&mut each.source),
        ExprKind::Loop(inner) => inner.over.iter_mut().for_each(|(source, _)| drop_index(source)),
        _ => {}
    }
}

fn renumber_variables(function: &mut Function) {
    let mut kept = IndexSet::new();
    let mut renumber = |var: &mut Var| *var = Var(kept.insert_full(*var).0 as u32);
    function.parameters.iter_mut().for_each(&mut renumber);
    function.body.rewrite(&mut |expr| {
        let (source, state) = match &mut expr.kind {
            ExprKind::Var(var) | ExprKind::Let { var, .. } | ExprKind::Try { error: var, .. } => return renumber(var),
            ExprKind::Each(each) => (Some(&mut each.source), &mut [][..]),
            ExprKind::Loop(inner) => (inner.over.as_mut().map(|(source, _)| source), &mut inner.state[..]),
            _ => return,
        };
        let walked = source.into_iter().flat_map(|Source { element, index, .. }| [element].into_iter().chain(index));
        walked.chain(state.iter_mut().map(|(var, _)| var)).for_each(&mut renumber);
    });
    function.variables = kept.into_iter().map(|var| function[var].clone()).collect();
}
