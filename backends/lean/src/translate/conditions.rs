//! Where a definition's value is the real one.
//!
//! `defined`: over the integers, nothing throws, is unmodelled, divides by zero or fails to end.
//!
//! `exact`: JavaScript computes the same. Here an `Int` stands for a double: a safe integer for itself (0 for either
//! zero), `Js.notWhole` for NaN and every fraction, and any other for the unsafe integers and the infinity of its
//! sign. Every double has an `Int` that stands for it. If `exact` holds and the arguments stand for JavaScript's, then
//! so does the result, since each operation's condition admits only operands on which that is true of it.

use eutaxy_ir::{Each, Expr, ExprKind, Method, Op, Type, Value, with_stack};

use super::constants::string;
use super::rounding::is_fractional;
use super::{Module, Scope, Variant};
use crate::term::{Term, atom, branch, decision, js};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    Defined,
    Exact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Check {
    pub level: Level,
    /// A throw is allowed, and nothing after it matters.
    pub catching: bool,
}

impl Check {
    pub const DEFINED: Self = Self { level: Level::Defined, catching: false };
    pub const EXACT: Self = Self { level: Level::Exact, catching: false };
}

/// The first of two errors.
pub(super) fn first_error(first: Term, second: Term) -> Term {
    match () {
        () if first.is("none") => second,
        () if second.is("none") => first,
        () => atom("Option.or").apply([first, second]),
    }
}

impl Module<'_> {
    pub fn check(&mut self, scope: &Scope, expr: &Expr, check: Check) -> Term {
        let outer = self.span.clone();
        self.span = expr.span.clone().or_else(|| outer.clone());
        let term = with_stack(|| self.check_here(scope, expr, check));
        self.span = outer;
        term
    }

    fn check_here(&mut self, scope: &Scope, expr: &Expr, check: Check) -> Term {
        let is_exact = check.level == Level::Exact;
        let own = match &expr.kind {
            ExprKind::Const { value: Value::Number(value), .. } => atom(is_exact || !value.is_nan()),
            ExprKind::Throw(_) => atom(check.catching),
            ExprKind::Unmodelled(_) => atom(false),
            ExprKind::Let { var, value, body } => {
                let term = self.value(scope, value);
                let rest = self.under(scope, *var, term, |this, scope| this.check(scope, body, check));
                return self.check_before(scope, [&**value], check, rest);
            }
            ExprKind::If { condition, then, otherwise } => {
                let (then, otherwise) = (self.check(scope, then, check), self.check(scope, otherwise, check));
                let rest = decision(self.value(scope, condition), then, otherwise);
                return self.check_before(scope, [&**condition], check, rest);
            }
            ExprKind::Try { body, error, handler } => {
                let thrown = self.thrown_operand(scope, body);
                let handler = self
                    .under(scope, *error, thrown.clone().dot("get!"), |this, scope| this.check(scope, handler, check));
                return self
                    .check(scope, body, Check { catching: true, ..check })
                    .and(thrown.dot("isNone").or(handler));
            }
            ExprKind::Each(each) => {
                let body = |this: &mut Self, scope: &Scope| this.check(scope, &each.body, check);
                let rest = self.callback(scope, each, "true", body);
                let rest = rest.map_or(atom(true), |test| self.visited(scope, each).method("all", test));
                return self.check_before(scope, [&each.source.array], check, rest);
            }
            ExprKind::Loop(inner) => return self.loop_check(scope, inner, &expr.ty, check),
            ExprKind::Op(op @ (Op::Floor | Op::Ceil | Op::Round | Op::Trunc), operands)
                if is_fractional(&operands[0]) =>
            {
                let fraction = self.fraction(scope, &operands[0]);
                let mut own = fraction.is_defined();
                if is_exact {
                    own = fraction.leaves.iter().fold(own, |own, leaf| own.and(self.is_safe(scope, leaf)));
                    own = own.and(self.rounds_exactly(scope, *op, &operands[0]));
                }
                return self.check_before(scope, fraction.leaves, check, own);
            }
            ExprKind::Op(op, operands) if is_exact => {
                self.operation_is_defined(scope, *op, operands, true).and(self.operation_is_exact(scope, *op, operands))
            }
            ExprKind::Op(op, operands) => self.operation_is_defined(scope, *op, operands, false),
            ExprKind::Call(callee, arguments) => self.invoke(scope, *callee, arguments, Variant::Check(check)),
            _ => atom(true),
        };
        self.check_before(scope, expr.children(), check, own)
    }

    /// The condition for evaluating `first` in order, and then something whose condition is `rest`.
    pub(super) fn check_before<'e>(
        &mut self,
        scope: &Scope,
        first: impl IntoIterator<Item = &'e Expr, IntoIter: DoubleEndedIterator>,
        check: Check,
        rest: Term,
    ) -> Term {
        first.into_iter().rev().fold(rest, |rest, expr| {
            let throws = check.catching && self.effects_of(expr).throws;
            let rest = if throws { self.thrown_operand(scope, expr).dot("isSome").or(rest) } else { rest };
            self.check(scope, expr, check).and(rest)
        })
    }

    /// The elements that the callback is called on, if none throws.
    fn visited(&mut self, scope: &Scope, each: &Each) -> Term {
        let walked = self.walked(scope, each);
        match each.method {
            Method::Map | Method::FlatMap | Method::Filter => walked,
            method => js("upTo", [self.test(scope, each, method == Method::Every), walked]),
        }
    }

    pub fn thrown_operand(&mut self, scope: &Scope, expr: &Expr) -> Term {
        self.thrown(scope, expr).typed_if_unclear(self.ty(&Type::String.or_undefined()))
    }

    /// The class of the error that it throws, as an `Option`.
    pub(super) fn thrown(&mut self, scope: &Scope, expr: &Expr) -> Term {
        if !self.effects_of(expr).throws {
            return atom("none");
        }
        let (first, own) = with_stack(|| match &expr.kind {
            ExprKind::Throw(class) => (Vec::new(), atom("some").apply([string(class)])),
            ExprKind::Let { var, value, body } => {
                let term = self.value(scope, value);
                (vec![&**value], self.under(scope, *var, term, |this, scope| this.thrown(scope, body)))
            }
            ExprKind::If { condition, then, otherwise } => {
                let own = branch(self.value(scope, condition), self.thrown(scope, then), self.thrown(scope, otherwise));
                (vec![&**condition], own)
            }
            ExprKind::Try { body, error, handler } => {
                let thrown = self.thrown_operand(scope, body);
                let again =
                    self.under(scope, *error, thrown.clone().dot("get!"), |this, scope| this.thrown(scope, handler));
                (Vec::new(), branch(thrown.dot("isSome"), again, atom("none")))
            }
            ExprKind::Each(each) => {
                let error = self.callback(scope, each, "none", |this, scope| this.thrown(scope, &each.body));
                let own = error.map_or(atom("none"), |error| self.visited(scope, each).method("findSome?", error));
                (vec![&each.source.array], own)
            }
            ExprKind::Loop(inner) => (super::loops::entry(inner), self.loop_thrown(scope, inner, &expr.ty)),
            ExprKind::Call(callee, arguments) => {
                (expr.children(), self.invoke(scope, *callee, arguments, Variant::Thrown))
            }
            _ => (expr.children(), atom("none")),
        });
        first.into_iter().rev().fold(own, |rest, expr| first_error(self.thrown(scope, expr), rest))
    }
}
