//! What a boolean expression tells of any doubles, in the terms of `exact`.
//!
//! `may` is true wherever JavaScript gives true, and `must` only there. `calm` says that JavaScript gives a value.
//! With them `n >= 0 && n <= 100 && Number.isInteger(n)` shows that `n` is a safe integer, in whatever order it is
//! written, although its comparisons are not exact on NaN.

use eutaxy_ir::{Expr, ExprKind, Method, Op, Type, with_stack};

use super::{Check, Module, Scope, Variant};
use crate::term::{Term, all, atom, js};

impl Module<'_> {
    /// `may`, or else `must`.
    pub fn guard(&mut self, scope: &Scope, expr: &Expr, may: bool) -> Term {
        with_stack(|| self.guard_here(scope, expr, may))
    }

    fn guard_here(&mut self, scope: &Scope, expr: &Expr, may: bool) -> Term {
        // Where `inputs` are not exact, nothing is known.
        let given = |this: &mut Self, inputs: &[&Expr], known: Term| {
            let exact = this.check_before(scope, inputs.iter().copied(), Check::EXACT, atom(true));
            if may { exact.not().or(known) } else { exact.and(known) }
        };
        if let Some((a, b)) = expr.as_and() {
            return self.guard(scope, a, may).and(self.guard(scope, b, may));
        }
        if let Some((a, b)) = expr.as_or() {
            return self.guard(scope, a, may).or(self.guard(scope, b, may));
        }
        match &expr.kind {
            ExprKind::Throw(_) => atom(false),
            ExprKind::Unmodelled(_) => atom(may),
            ExprKind::Op(Op::Not, operands) => self.guard(scope, &operands[0], !may).not(),
            ExprKind::Op(Op::IsInteger, operands) => {
                let known = if may { self.is_ordered(scope, &operands[0]) } else { self.is_safe(scope, &operands[0]) };
                given(self, &[&operands[0]], known)
            }
            ExprKind::If { condition, then, otherwise } => {
                let first = self.guard(scope, condition, may).and(self.guard(scope, then, may));
                first.or(self.guard(scope, condition, !may).not().and(self.guard(scope, otherwise, may)))
            }
            ExprKind::Let { var, value, body } => {
                let term = self.value(scope, value);
                let known = self.under(scope, *var, term, |this, scope| this.guard(scope, body, may));
                given(self, &[value], known)
            }
            ExprKind::Call(callee, arguments) if !self.is_recursive(*callee) => {
                let known = self.invoke(scope, *callee, arguments, Variant::Guard(may));
                given(self, &expr.children(), known)
            }
            ExprKind::Each(each) if matches!(each.method, Method::Every | Method::Some) => {
                let body = |this: &mut Self, scope: &Scope| this.guard(scope, &each.body, may);
                let test = self.callback(scope, each, "", body).expect("no term is empty");
                let known =
                    self.walked(scope, each).method(if each.method == Method::Every { "all" } else { "any" }, test);
                given(self, &[&each.source.array], known)
            }
            _ => {
                let known = self.value(scope, expr);
                given(self, &[expr], known)
            }
        }
    }

    pub(super) fn calm(&mut self, scope: &Scope, expr: &Expr) -> Term {
        if !self.effects_of(expr).any() {
            return atom(true);
        }
        with_stack(|| match &expr.kind {
            ExprKind::If { condition, then, otherwise } => all([
                self.calm(scope, condition),
                self.guard(scope, condition, true).not().or(self.calm(scope, then)),
                self.guard(scope, condition, false).or(self.calm(scope, otherwise)),
            ]),
            ExprKind::Let { value, body, .. } if !self.effects_of(body).any() => self.calm(scope, value),
            ExprKind::Let { var, value, body } => {
                let term = self.value(scope, value);
                let rest = self.under(scope, *var, term, |this, scope| this.calm(scope, body));
                self.check_before(scope, [&**value], Check::EXACT, rest)
            }
            ExprKind::Call(callee, arguments) if !self.is_recursive(*callee) => {
                let rest = self.invoke(scope, *callee, arguments, Variant::Calm);
                self.check_before(scope, arguments, Check::EXACT, rest)
            }
            ExprKind::Each(each) => {
                let test = self.callback(scope, each, "true", |this, scope| this.calm(scope, &each.body));
                let rest = test.map_or(atom(true), |test| self.walked(scope, each).method("all", test));
                self.check_before(scope, [&each.source.array], Check::EXACT, rest)
            }
            _ => self.check(scope, expr, Check::EXACT),
        })
    }

    /// What JavaScript's own limits say of an input: that the arrays and strings in it are not endless.
    pub fn fits_in_memory(&mut self, term: Term, ty: &Type) -> Term {
        match ty {
            Type::Array(_) | Type::String => js("fits", [term]),
            Type::Record(fields) => fields.iter().fold(atom(true), |so_far, field| {
                let inner = self.field(term.clone(), ty, &field.name);
                so_far.and(self.fits_in_memory(inner, &field.ty))
            }),
            _ => atom(true),
        }
    }
}
