//! Calls, and functions that call themselves.
//!
//! A recursive call is made only if a measure, guessed from the function's tests, has fallen. So Lean accepts the
//! definition whatever the guess, and `defined` is false where the guess was wrong.

use std::rc::Rc;

use eutaxy_ir::{Expr, ExprKind, FuncId, Function, Op, Type, Var};
use indexmap::IndexSet;
use itertools::Itertools;

use super::{Module, Scope, Variant};
use crate::term::{Term, atom, guarded};

/// In the order of first use.
pub fn free_variables(expr: &Expr) -> IndexSet<Var> {
    fn collect(expr: &Expr, bound: &mut Vec<Var>, free: &mut IndexSet<Var>) {
        let (outside, binds): (usize, Vec<Var>) = match &expr.kind {
            ExprKind::Var(var) if !bound.contains(var) => return free.extend([*var]),
            ExprKind::Let { var, .. } | ExprKind::Try { error: var, .. } => (1, vec![*var]),
            ExprKind::Each(each) => (1, [each.source.element].into_iter().chain(each.source.index).collect()),
            ExprKind::Loop(inner) => {
                let walked = inner.over.iter().flat_map(|(source, _)| [source.element].into_iter().chain(source.index));
                (super::loops::entry(inner).len(), inner.state.iter().map(|(var, _)| *var).chain(walked).collect())
            }
            _ => (0, Vec::new()),
        };
        let depth = bound.len();
        for (at, child) in expr.children().into_iter().enumerate() {
            if at == outside {
                bound.extend(&binds);
            }
            eutaxy_ir::with_stack(|| collect(child, bound, free));
        }
        bound.truncate(depth);
    }
    let mut free = IndexSet::new();
    collect(expr, &mut Vec::new(), &mut free);
    free
}

/// Integers that may fall as `changing` do, from the comparisons in `body`. They use only `changing` and `fixed`.
pub fn measures(function: &Function, body: &Expr, changing: &[Var], fixed: &[Var]) -> Vec<Expr> {
    let is_simple = |expr: &Expr| {
        free_variables(expr).iter().all(|var| changing.contains(var) || fixed.contains(var))
            && expr.descendants().all(|inner| match &inner.kind {
                ExprKind::Op(op, _) => {
                    matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Not | Op::Length | Op::Min | Op::Max)
                }
                ExprKind::Const { value, .. } => !matches!(value, eutaxy_ir::Value::Number(x) if x.fract() != 0.0),
                kind => matches!(
                    kind,
                    ExprKind::Var(_)
                        | ExprKind::Field(..)
                        | ExprKind::If { .. }
                        | ExprKind::Is(..)
                        | ExprKind::Narrow(_)
                ),
            })
    };
    // A test is often of a local, such as a parameter with its default filled in.
    let in_full = |side: &Expr| {
        let mut side = side.clone();
        side.rewrite(&mut |used| {
            let value = body.descendants().find_map(|expr| match &expr.kind {
                ExprKind::Let { var, value, .. } if used.kind == ExprKind::Var(*var) => Some(value),
                _ => None,
            });
            value.into_iter().for_each(|value| used.clone_from(value));
        });
        side
    };
    let mut found = Vec::new();
    for expr in body.descendants() {
        let ExprKind::Op(Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::Eq, sides) = &expr.kind else { continue };
        let (a, b) = (&in_full(&sides[0]), &in_full(&sides[1]));
        let changes = changing.iter().any(|&var| a.uses(var) || b.uses(var));
        if matches!(a.ty, Type::Number | Type::BigInt) && changes && is_simple(a) && is_simple(b) {
            found.extend([[b, a], [a, b]].map(|sides| Expr::op(Op::Sub, sides.map(Expr::clone))));
        }
    }
    found.extend(changing.iter().map(|&var| Expr::var(var, function[var].ty.clone())).filter_map(|var| match var.ty {
        Type::Number | Type::BigInt => Some(var),
        Type::String | Type::Array(_) => Some(Expr::op(Op::Length, [var])),
        _ => None,
    }));
    found.into_iter().unique().collect()
}

/// How surely `measure` falls from the parameters to these arguments, by their form alone.
fn fall(function: &Function, measure: &Expr, arguments: &[Expr]) -> i32 {
    match &measure.kind {
        ExprKind::Op(Op::Sub, sides) => fall(function, &sides[0], arguments) - fall(function, &sides[1], arguments),
        ExprKind::Op(Op::Add | Op::Length, sides) => sides.iter().map(|side| fall(function, side, arguments)).sum(),
        ExprKind::Var(var) => {
            let at = function.parameters.iter().position(|parameter| parameter == var);
            let Some(ExprKind::Op(op, operands)) = at.map(|at| &arguments[at].kind) else { return 0 };
            let by_constant =
                operands[0].kind == measure.kind && operands.last().is_some_and(|last| last.as_const().is_some());
            match op {
                Op::Sub | Op::Slice | Op::Div | Op::Shr | Op::UShr => 2 + i32::from(by_constant),
                Op::Floor | Op::Trunc | Op::Rem => 2,
                Op::Add => -2 - i32::from(by_constant),
                Op::Mul | Op::Concat => -1,
                _ => 0,
            }
        }
        _ => 0,
    }
}

impl Module<'_> {
    pub fn is_recursive(&self, id: FuncId) -> bool {
        self.effects[id.0 as usize].may_not_end && self.program.reachable(self.program[id].callees()).contains(&id)
    }

    /// The likeliest measures of a recursive function first.
    pub fn recursion_measures(&self, id: FuncId) -> Vec<Expr> {
        let function = &self.program[id];
        let own_call = |expr: &'_ Expr| match &expr.kind {
            ExprKind::Call(callee, arguments) if *callee == id => Some(arguments.clone()),
            _ => None,
        };
        let calls = function.body.descendants().filter_map(own_call).collect_vec();
        let stays = |&at: &usize| calls.iter().all(|call| call[at].kind == ExprKind::Var(function.parameters[at]));
        let (fixed, changing): (Vec<_>, Vec<_>) = (0..function.parameters.len()).partition(stays);
        let vars = |all: Vec<usize>| all.into_iter().map(|at| function.parameters[at]).collect_vec();
        let mut found = measures(function, &function.body, &vars(changing), &vars(fixed));
        found.sort_by_key(|measure| -calls.iter().map(|call| fall(function, measure, call).min(3)).sum::<i32>());
        found
    }

    /// Makes `scope` that of a recursive definition if the function is one, and gives its `termination_by`.
    pub(super) fn recursion_measure(&mut self, id: FuncId, scope: &mut Scope) -> Option<Term> {
        if !self.is_recursive(id) {
            return None;
        }
        let measure = self.recursion_measures(id).into_iter().next().unwrap_or_else(|| Expr::number(0.0));
        let term = self.natural(scope, &measure);
        scope.recursion = Some((id, Rc::new(measure)));
        Some(term)
    }

    /// One more, since a call may take the measure just below zero.
    fn natural(&mut self, scope: &Scope, measure: &Expr) -> Term {
        self.operand(scope, measure).infix("+", atom(1)).dot("toNat")
    }

    pub(super) fn invoke(&mut self, scope: &Scope, callee: FuncId, arguments: &[Expr], variant: Variant) -> Term {
        let stand_in = atom(match variant {
            Variant::Value => "default",
            Variant::Thrown => "none",
            _ => "false",
        });
        match &scope.recursion {
            Some((id, measure)) if *id == callee => {
                let terms = arguments.iter().map(|argument| self.operand(scope, argument)).collect_vec();
                let parameters = scope.function.parameters.iter().zip(&terms);
                let next = parameters.fold(scope.clone(), |next, (&var, term)| next.with(Some(var), term.clone()));
                let falls = self.natural(&next, measure).infix("<", self.natural(scope, measure));
                guarded(falls, self.call(callee, variant, terms), stand_in)
            }
            _ if self.leads_back(callee, scope.function) => {
                self.refuse("Lean takes a function that calls itself directly, but not from a loop or through another");
                stand_in
            }
            _ => {
                let terms = self.values(scope, arguments);
                self.call(callee, variant, terms)
            }
        }
    }

    fn leads_back(&self, callee: FuncId, caller: &Function) -> bool {
        self.effects[callee.0 as usize].may_not_end
            && self.program.reachable([callee]).iter().any(|&id| self.program[id].name == caller.name)
    }
}
