//! Each primitive operation: its value over the integers, and where JavaScript agrees.

use std::collections::HashSet;

use eutaxy_ir::{Expr, ExprKind, FuncId, Literal, Op, Program, Type, Value, number};
use itertools::Itertools;

use super::constants::FRACTIONS;
use super::rounding::nonzero;
use super::{Module, Scope};
use crate::term::{Binder, Term, all, atom, js, lambda, list};

fn number_of(expr: &Expr) -> Option<f64> {
    if let (Some(Value::Number(value)), Type::Number) = (expr.as_const(), &expr.ty) { Some(*value) } else { None }
}

fn is_negative_zero(value: f64) -> bool {
    value == 0.0 && value.is_sign_negative()
}

/// Literals that `===` does not compare as their constructors do.
fn has_odd_literal(ty: &Type) -> bool {
    let is_odd = |value: f64| value.is_nan() || is_negative_zero(value);
    ty.members()
        .iter()
        .any(|member| matches!(member, Type::Literal(Literal::Number(bits)) if is_odd(f64::from_bits(*bits))))
}

/// The functions that an infinity can reach: one that is stored or passed on, not only compared with or sliced to.
pub(super) fn meeting_infinity(program: &Program) -> HashSet<String> {
    fn holds_one(value: &Value) -> bool {
        match value {
            Value::Number(value) => value.is_infinite(),
            Value::Array(items) | Value::Set(items) => items.iter().any(holds_one),
            Value::Object(entries) => entries.iter().any(|(_, value)| holds_one(value)),
            Value::Map(entries) => entries.iter().any(|(key, value)| holds_one(key) || holds_one(value)),
            _ => false,
        }
    }
    let is_one = |expr: &Expr| {
        expr.as_const().is_some_and(holds_one)
            || expr.ty.members().iter().filter_map(Type::only_value).any(|value| holds_one(&value))
    };
    let lets_one_out = |expr: &Expr| {
        !matches!(expr.kind, ExprKind::Op(Op::Slice | Op::Eq | Op::Lt | Op::Le | Op::Gt | Op::Ge, _))
            && expr.children().into_iter().any(is_one)
    };
    let is_source = |id: &FuncId| is_one(&program[*id].body) || program[*id].body.descendants().any(lets_one_out);
    let sources = program.function_ids().filter(is_source).collect_vec();
    let callers = program.function_ids().filter(|&id| program.reachable([id]).iter().any(|it| sources.contains(it)));
    program.reachable(callers).iter().map(|&id| program[id].name.clone()).collect()
}

/// The second operand's type, if the operation compares it with other values of that type.
fn compared_type(op: Op, operands: &[Expr]) -> Option<&Type> {
    let is_keyed = matches!(operands[0].ty, Type::Set(_) | Type::Map(..));
    let compares = matches!(op, Op::Eq | Op::SameValue | Op::Includes | Op::IndexOf);
    operands.get(1).filter(|_| compares || is_keyed).map(|operand| &operand.ty)
}

impl Module<'_> {
    pub(super) fn operation(&mut self, scope: &Scope, op: Op, operands: &[Expr]) -> Term {
        use Op::*;
        let ty = &operands[0].ty;
        if compared_type(op, operands).is_some_and(has_odd_literal) {
            return self.refuse("Lean proves over integers, and this compares NaN or -0");
        }
        match op {
            Floor | Ceil | Round | Trunc => return self.rounded(scope, op, &operands[0]),
            Div if *ty == Type::Number => {
                return self.refuse(format!("this division can give a fraction: {FRACTIONS}"));
            }
            SameValue if operands.iter().filter_map(number_of).any(is_negative_zero) => return atom(false),
            _ => {}
        }
        let mut terms = self.values(scope, operands);
        let is_plain = matches!(op, Not | Neg | Add | Sub | Mul | Min | Max | Concat | ToBigInt | ToNumber);
        let first = if is_plain { terms[0].clone() } else { terms[0].clone().typed_if_unclear(self.ty(ty)) };
        if !matches!(ty, Type::Number | Type::BigInt) {
            terms[0] = first.clone();
        }
        let second = || terms[1].clone();
        let prelude = |name: &str| js(name, terms.clone());
        let is_big = *ty == Type::BigInt;
        match (op, ty) {
            (Not, _) => first.not(),
            (Eq | SameValue, Type::Bool) => first.infix("==", second().typed_if_unclear(atom("Bool"))),
            (Eq | SameValue, _) => first.infix("==", second()),
            (Lt, _) => first.infix("<", second()),
            (Le, _) => first.infix("≤", second()),
            (Gt, _) => first.infix(">", second()),
            (Ge, _) => first.infix("≥", second()),
            (Neg, _) => first.negated(),
            (Add, _) => first.infix("+", second()),
            (Sub, _) => first.infix("-", second()),
            (Mul, _) => first.infix("*", second()),
            (Div, _) => prelude("truncDiv"),
            (BitNot, _) if is_big => first.negated().infix("-", atom(1)),
            (BitAnd, _) => prelude(if is_big { "bigAnd" } else { "bitAnd" }),
            (BitOr, _) => prelude(if is_big { "bigOr" } else { "bitOr" }),
            (BitXor, _) => prelude(if is_big { "bigXor" } else { "bitXor" }),
            (Shl, _) if is_big => prelude("bigShl"),
            (Shr, _) if is_big => js("bigShl", [first, second().negated()]),
            (Rem | Pow | Shl | Shr | UShr | Imul | Abs | Sign | Range, _) => prelude(op.name()),
            (Join, _) => js("join", [second(), first]),
            (BitNot, _) => prelude("bitNot"),
            (Min | Max, _) => atom(op.name()).apply(terms.clone()),
            (IsInteger | IsFinite, _) => {
                prelude(if self.meeting_infinity.contains(&scope.function.name) { "isFinite" } else { "isInteger" })
            }
            (IsSafeInteger, _) => prelude("isSafeInteger"),
            (IsNaN, _) => prelude("isInteger").not(),
            (ToBigInt | ToNumber | Floor | Ceil | Round | Trunc, _) => first,
            (ToString, _) => prelude("toString"),
            (Length, _) => first.dot("length").typed(atom("Int")),
            (Concat, _) => first.infix("++", second()),
            (Slice, _) if number_of(&operands[2]) == Some(f64::INFINITY) => js("sliceFrom", [first, second()]),
            (Slice, _) => prelude("slice"),
            (Includes, Type::String) => prelude("includes"),
            (Includes, _) | (Has, Type::Set(_)) => first.method("contains", second()),
            (IndexOf, Type::String) => prelude("search"),
            (IndexOf, _) => prelude("indexOf"),
            (StartsWith, _) => prelude("startsWith"),
            (EndsWith, _) => prelude("endsWith"),
            (CharCode, _) => prelude("charCodeAt"),
            (CodePoints, _) => prelude("codePoints"),
            (Reverse, _) => first.dot("reverse"),
            (Has, Type::String | Type::Array(_)) => prelude("has"),
            (Get, Type::String) => list([prelude("get")]),
            (Get, Type::Array(_)) => prelude("get"),
            (Put, Type::Array(_)) => prelude("set"),
            (Has, _) => prelude("Map.has"),
            (Get, _) => prelude("Map.get"),
            (Put, _) => prelude("Map.set"),
            (Insert, _) => prelude("Set.add"),
            (Remove, Type::Set(_)) => prelude("Set.delete"),
            (Remove, _) => prelude("Map.delete"),
            (Entries, Type::Dict(_)) => prelude("entries"),
            (Entries, _) => first,
        }
    }

    /// Whether integer operands give an integer.
    pub(super) fn operation_is_defined(&mut self, scope: &Scope, op: Op, operands: &[Expr], are_safe: bool) -> Term {
        match (op, operands) {
            (Op::Rem, [_, divisor]) if divisor.ty == Type::Number => nonzero(divisor, self.value(scope, divisor)),
            (Op::Pow, [_, exponent]) if exponent.ty == Type::Number => match number_of(exponent) {
                Some(value) => atom(value >= 0.0),
                None => self.operand(scope, exponent).infix("≥", atom(0)),
            },
            (Op::Add | Op::Sub | Op::Mul, [a, _])
                if a.ty == Type::Number && self.meeting_infinity.contains(&scope.function.name) && !are_safe =>
            {
                let variable = operands.iter().filter(|operand| !number_of(operand).is_some_and(f64::is_finite));
                all(variable.map(|operand| js("isFinite", [self.value(scope, operand)])).collect_vec())
            }
            _ => atom(true),
        }
    }

    /// Whether JavaScript's result is what this one stands for, if that is so of the operands.
    pub(super) fn operation_is_exact(&mut self, scope: &Scope, op: Op, operands: &[Expr]) -> Term {
        use Op::*;
        let ty = &operands[0].ty;
        if compared_type(op, operands).is_some_and(has_odd_literal) || (op == Div && *ty == Type::Number) {
            return atom(false);
        }
        let whole = Expr::op(op, operands);
        match (op, operands) {
            (IsSafeInteger, _) => atom(true),
            (Eq | Lt | Le | Gt | Ge | Min | Max, [a, b]) if *ty == Type::Number => self.comparable(scope, a, b),
            (SameValue, [a, b]) if ty.members().contains(&Type::Number) => {
                // The integers do not tell the zeros apart.
                let zero = self.literal(&Value::Number(0.0), ty);
                let differs =
                    self.operand(scope, a).infix("!=", zero.clone()).or(self.operand(scope, b).infix("!=", zero));
                all([self.is_safe(scope, a), self.is_safe(scope, b), differs])
            }
            (Pow, [base, exponent]) if *ty == Type::Number => {
                let is_small = self.operand(scope, exponent).infix("≤", atom(1024));
                all([self.is_safe(scope, base), is_small, self.is_safe(scope, &whole)])
            }
            (ToNumber, _) => self.is_safe(scope, &whole),
            // Any bound past the end means the end.
            (Slice, [_, bounds @ ..]) => all(bounds.iter().map(|bound| self.is_ordered(scope, bound)).collect_vec()),
            (Put, [collection, key, _]) | (Has | Get, [collection @ Expr { ty: Type::Array(_), .. }, key]) => {
                self.keys_are_safe(scope, collection).and(self.is_safe(scope, key))
            }
            (Includes | IndexOf, [array @ Expr { ty: Type::Array(element), .. }, wanted]) => {
                let array = self.operand(scope, array);
                self.all_are_safe(array, element, false).and(self.is_safe(scope, wanted))
            }
            _ => {
                let keys = if operands.len() > 1 { self.keys_are_safe(scope, &operands[0]) } else { atom(true) };
                keys.and(all(operands.iter().map(|operand| self.is_safe(scope, operand)).collect_vec()))
            }
        }
    }

    fn comparable(&mut self, scope: &Scope, a: &Expr, b: &Expr) -> Term {
        for (known, other) in [(a, b), (b, a)] {
            if self.is_safe(scope, known).is("true") {
                return self.is_ordered(scope, other);
            }
        }
        js("comparable", [self.value(scope, a), self.value(scope, b)])
    }

    /// Whether a number is an integer or infinite. Exact arithmetic always gives one.
    pub(super) fn is_ordered(&mut self, scope: &Scope, expr: &Expr) -> Term {
        match (&expr.kind, number_of(expr)) {
            (_, Some(value)) => atom(value.is_infinite() || number::is_integer(value)),
            (ExprKind::Op(op, _), _) if *op != Op::Get => atom(true),
            _ if self.is_safe(scope, expr).is("true") => atom(true),
            _ => self.operand(scope, expr).infix("!=", js("notWhole", [])),
        }
    }

    /// Whether a primitive is a safe integer, if it is a number.
    pub fn is_safe(&mut self, scope: &Scope, expr: &Expr) -> Term {
        use Op::*;
        match (&expr.kind, number_of(expr)) {
            _ if !expr.ty.members().contains(&Type::Number) => atom(true),
            (_, Some(value)) => atom(number::is_safe_integer(value)),
            // Each of these is small, or no larger than an operand that had to be safe.
            (ExprKind::Op(Length | IndexOf | CharCode | Sign | Rem | Neg | Abs, _), _)
            | (ExprKind::Op(Floor | Ceil | Round | Trunc, _), _)
            | (ExprKind::Op(BitNot | BitAnd | BitOr | BitXor | Shl | Shr | UShr | Imul, _), _)
            | (ExprKind::Each(_), _)
                if expr.ty == Type::Number =>
            {
                atom(true)
            }
            _ => {
                let term = self.operand(scope, expr);
                self.term_is_safe(term, &expr.ty)
            }
        }
    }

    fn term_is_safe(&mut self, term: Term, ty: &Type) -> Term {
        let number = self.convert(term.clone(), ty, &Type::Number, true);
        self.is(term, ty, &Type::Number).not().or(js("isSafeInteger", [number]))
    }

    fn keys_are_safe(&mut self, scope: &Scope, collection: &Expr) -> Term {
        let (Type::Set(key) | Type::Map(key, _)) = &collection.ty else { return atom(true) };
        let term = self.operand(scope, collection);
        self.all_are_safe(term, key, matches!(collection.ty, Type::Map(..)))
    }

    fn all_are_safe(&mut self, list: Term, ty: &Type, in_pairs: bool) -> Term {
        if !ty.members().contains(&Type::Number) {
            return atom(true);
        }
        let key = Binder { name: "key'".into(), ty: self.ty(ty) };
        let test = lambda([key.clone()], self.term_is_safe(key.term(), ty));
        (if in_pairs { list.method("map", atom("(·.1)")) } else { list }).method("all", test)
    }
}
