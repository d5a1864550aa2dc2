//! Division and fractions directly under `floor`, `ceil`, `trunc` or `round`, read as exact rationals.

use eutaxy_ir::{Expr, ExprKind, Op, Value, number};
use num_bigint::BigInt;

use super::{Module, Scope};
use crate::term::{Term, all, atom, integer, js};

pub(super) struct Fraction<'e> {
    pub numerator: Term,
    pub denominator: Term,
    /// The integer expressions that it is made of.
    pub leaves: Vec<&'e Expr>,
    /// None of these may be zero.
    divisors: Vec<Term>,
}

pub(super) fn is_fractional(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Const { value: Value::Number(value), .. } => value.is_finite() && !number::is_integer(*value),
        ExprKind::Op(Op::Div, _) => true,
        ExprKind::Op(Op::Add | Op::Sub | Op::Mul | Op::Neg, operands) => operands.iter().any(is_fractional),
        _ => false,
    }
}

/// The decimal that the constant is written as, in lowest terms.
fn decimal(value: f64) -> (BigInt, BigInt) {
    let text = value.to_string();
    let places = text.split_once('.').map_or(0, |(_, places)| places.len());
    let mut numerator: BigInt = text.replace('.', "").parse().expect("a finite number prints as digits");
    let mut denominator = BigInt::from(10).pow(places as u32);
    for prime in [2, 5] {
        while &numerator % prime == BigInt::ZERO && &denominator % prime == BigInt::ZERO {
            (numerator, denominator) = (numerator / prime, denominator / prime);
        }
    }
    (numerator, denominator)
}

fn times(a: &Term, b: &Term) -> Term {
    match () {
        () if a.is("1") => b.clone(),
        () if b.is("1") => a.clone(),
        () => a.clone().infix("*", b.clone()),
    }
}

impl Fraction<'_> {
    pub fn is_defined(&self) -> Term {
        all(self.divisors.iter().cloned())
    }
}

impl Module<'_> {
    pub(super) fn fraction<'e>(&mut self, scope: &Scope, expr: &'e Expr) -> Fraction<'e> {
        let whole = |numerator, denominator, leaves| Fraction { numerator, denominator, leaves, divisors: Vec::new() };
        match &expr.kind {
            _ if !is_fractional(expr) => whole(self.value(scope, expr), atom(1), vec![expr]),
            ExprKind::Const { value: Value::Number(value), .. } => {
                let (numerator, denominator) = decimal(*value);
                whole(integer(numerator), integer(denominator), Vec::new())
            }
            ExprKind::Op(Op::Neg, operands) => {
                let inner = self.fraction(scope, &operands[0]);
                Fraction { numerator: inner.numerator.clone().negated(), ..inner }
            }
            ExprKind::Op(op, operands) => {
                let (a, b) = (self.fraction(scope, &operands[0]), self.fraction(scope, &operands[1]));
                let mut divisors = [a.divisors, b.divisors].concat();
                let (numerator, denominator) = match op {
                    Op::Mul => (times(&a.numerator, &b.numerator), times(&a.denominator, &b.denominator)),
                    Op::Div => {
                        divisors.push(nonzero(&operands[1], b.numerator.clone()));
                        (times(&a.numerator, &b.denominator), times(&a.denominator, &b.numerator))
                    }
                    _ => {
                        let sign = if *op == Op::Add { "+" } else { "-" };
                        let sum = times(&a.numerator, &b.denominator).infix(sign, times(&b.numerator, &a.denominator));
                        (sum, times(&a.denominator, &b.denominator))
                    }
                };
                Fraction { numerator, denominator, leaves: [a.leaves, b.leaves].concat(), divisors }
            }
            _ => unreachable!("nothing else is fractional"),
        }
    }

    pub(super) fn rounded(&mut self, scope: &Scope, op: Op, operand: &Expr) -> Term {
        if !is_fractional(operand) {
            return self.value(scope, operand);
        }
        let Fraction { numerator, denominator, .. } = self.fraction(scope, operand);
        js(&format!("{}Div", op.name()), [numerator, denominator])
    }

    /// Whether JavaScript's one rounding error cannot change the rounded result, given safe integers as leaves.
    ///
    /// The error of `a / b` is under `|a / b| / 2^53`. The quotient is whole, and so exact, or at least `1 / |b|` from
    /// an integer, so a safe `a` is enough. It is a half or at least `1 / |2b|` from one, so `round` needs one bit more.
    pub(super) fn rounds_exactly(&mut self, scope: &Scope, op: Op, operand: &Expr) -> Term {
        let ExprKind::Op(inner, operands) = &operand.kind else { return atom(false) };
        let halves = |expr: &Expr| {
            matches!(expr.as_const(), Some(Value::Number(x)) if (1e-9..1.0).contains(x) && x.to_bits() << 12 == 0)
                && matches!(expr.as_const(), Some(Value::Number(x)) if decimal(*x).0 == BigInt::from(1))
        };
        let dividend = match (inner, &operands[..]) {
            (Op::Div, [a, b]) if !is_fractional(b) => a,
            (Op::Mul, [a, b]) | (Op::Mul, [b, a]) if halves(b) => a,
            _ => return atom(false),
        };
        match op {
            _ if is_fractional(dividend) => atom(false),
            Op::Round => js("isSafeInteger", [atom(2).infix("*", self.value(scope, dividend))]),
            _ => atom(true),
        }
    }
}

pub(super) fn nonzero(expr: &Expr, term: Term) -> Term {
    match expr.as_const() {
        Some(Value::Number(value)) => atom(*value != 0.0),
        _ => term.typed_if_unclear(atom("Int")).infix("!=", atom(0)),
    }
}
