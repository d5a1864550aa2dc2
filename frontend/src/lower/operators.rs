//! Unary, binary and short-circuit operators.

use eutaxy_ir::{Expr, Op, Type};
use num_bigint::BigInt;
use swc_core::common::Spanned;
use swc_core::ecma::ast::{self, BinExpr, BinaryOp, UnaryExpr, UnaryOp};

use super::members::is_nullish;
use super::value::{Static, Val};
use super::widen::widen;
use super::{Flow, Lowerer, build};
use crate::ast::bare;

impl<'a> Lowerer<'a> {
    /// The truthiness of an expression.
    pub(super) fn condition(&mut self, expr: &'a ast::Expr) -> Flow<Expr> {
        match bare(expr) {
            ast::Expr::Bin(binary) if matches!(binary.op, BinaryOp::LogicalAnd | BinaryOp::LogicalOr) => {
                let both = self.at_node(expr.span(), |this| {
                    let left = eutaxy_ir::with_stack(|| this.condition(&binary.left))?;
                    this.choose(left, None, |this, holds| match holds == (binary.op == BinaryOp::LogicalAnd) {
                        true => this.condition(&binary.right).map(Val::from),
                        false => Ok(Expr::boolean(holds).into()),
                    })
                })?;
                Ok(self.truthy(both))
            }
            _ => self.expr(expr).map(|value| self.truthy(value)),
        }
    }

    pub(super) fn short_circuit(
        &mut self,
        operator: BinaryOp,
        left: Val<'a>,
        hint: Option<&Type>,
        mut right: impl FnMut(&mut Self) -> Flow<Val<'a>>,
    ) -> Flow<Val<'a>> {
        let goes_on_if = operator == BinaryOp::LogicalAnd;
        let left = match left {
            Val::Data(left) => left,
            function => return if goes_on_if { right(self) } else { Ok(function) },
        };
        if operator == BinaryOp::NullishCoalescing {
            return self.cases(left, hint, is_nullish, |this, left| {
                if left.ty().members().iter().any(is_nullish) { right(this) } else { Ok(left.into()) }
            });
        }
        let is_boolean = left.ty().base() == Type::Bool;
        let left = if is_boolean { left } else { self.share_data(left) };
        let test = self.truthy(left.clone().into());
        self.choose(test, hint, |this, holds| match holds == goes_on_if {
            true => right(this),
            false if is_boolean => Ok(Expr::boolean(holds).into()),
            false => Ok(left.as_expr(this.env.facts.refine(left.expr.clone())).into()),
        })
    }

    pub(super) fn unary(&mut self, unary: &'a UnaryExpr) -> Flow<Val<'a>> {
        Ok(Val::from(match unary.op {
            UnaryOp::Delete => return self.delete(&unary.arg),
            UnaryOp::Bang => build::not(self.condition(&unary.arg)?),
            UnaryOp::Void => self.expr(&unary.arg).map(|_| build::undefined())?,
            UnaryOp::Plus => self.operand(&unary.arg).and_then(|operand| self.convert_to_number(operand.expr))?,
            UnaryOp::Minus | UnaryOp::Tilde => {
                let op = if unary.op == UnaryOp::Minus { Op::Neg } else { Op::BitNot };
                let operand = self.operand(&unary.arg)?.expr;
                self.numeric_cases(operand, |_, operand| Ok(build::op(op, [operand])))?
            }
            UnaryOp::TypeOf => {
                let operand = self.operand(&unary.arg)?;
                return self.cases(operand, None, type_of, |_, operand| {
                    Ok(build::literal(type_of(&operand.ty().members()[0])).into())
                });
            }
        }))
    }

    pub(super) fn binary(&mut self, binary: &'a BinExpr, hint: Option<&Type>) -> Flow<Val<'a>> {
        let operator = binary.op;
        if operator.may_short_circuit() {
            let left = self.expr(&binary.left)?;
            return self.short_circuit(operator, left, hint, |this| this.expr_as(&binary.right, hint));
        }
        let [left, right] = &self.in_order([&*binary.left, &*binary.right], Self::expr)?[..] else {
            unreachable!("two went in")
        };
        if operator == BinaryOp::InstanceOf {
            return self.instance_of(left, right).map(Val::from);
        }
        let is_negated = matches!(operator, BinaryOp::NotEq | BinaryOp::NotEqEq);
        let is_equality = is_negated || matches!(operator, BinaryOp::EqEq | BinaryOp::EqEqEq);
        // A function is an object: unequal to any primitive that it could be tested against without conversion.
        let is_missing = |value: &Val| value.as_data().is_some_and(|data| data.ty().members().iter().all(is_nullish));
        let is_function = |value: &Val| matches!(value.as_static(), Some(Static::Closure(_) | Static::Function(_)));
        if is_equality && ((is_function(left) && is_missing(right)) || (is_missing(left) && is_function(right))) {
            return Ok(Expr::boolean(is_negated).into());
        }
        let (left, right) = (self.data(left.clone())?, self.data(right.clone())?);
        let result = match operator {
            BinaryOp::In => return self.has_member(right, left.expr, false),
            BinaryOp::EqEqEq | BinaryOp::NotEqEq => self.strictly_equal(left.expr, right.expr)?,
            BinaryOp::EqEq | BinaryOp::NotEq => self.loosely_equal(left.expr, right.expr)?,
            BinaryOp::Lt => self.compare(Op::Lt, left.expr, right.expr)?,
            BinaryOp::LtEq => self.compare(Op::Le, left.expr, right.expr)?,
            BinaryOp::Gt => self.compare(Op::Gt, left.expr, right.expr)?,
            BinaryOp::GtEq => self.compare(Op::Ge, left.expr, right.expr)?,
            _ => self.arithmetic(operator, left.expr, right.expr)?,
        };
        Ok(if is_negated { build::not(result) } else { result }.into())
    }

    fn loosely_equal(&mut self, left: Expr, right: Expr) -> Flow<Expr> {
        let kinds = |expr: &Expr| expr.ty.base();
        match (kinds(&left), kinds(&right)) {
            (_, Type::Null | Type::Undefined) => Ok(self.is_nullish(left)),
            (Type::Null | Type::Undefined, _) => Ok(self.is_nullish(right)),
            (a, b)
                if [(&a, &b), (&b, &a)]
                    .iter()
                    .any(|(one, other)| other.filter(|m| !is_nullish(m)) == **one && one.members().len() == 1) =>
            {
                self.strictly_equal(left, right)
            }
            _ => self.unsupported("`==` converts between these types", "use `===`"),
        }
    }

    /// Lowers `work` for the value as a bigint, and as a number, whichever it may be.
    fn numeric_cases(&mut self, value: Expr, mut work: impl FnMut(&mut Self, Expr) -> Flow<Expr>) -> Flow<Expr> {
        let result = self.cases(
            value.into(),
            None,
            |ty| ty.base() == Type::BigInt,
            |this, value| this.convert_to_numeric(value.expr).and_then(|value| work(this, value)).map(Val::from),
        )?;
        Ok(self.data(result)?.expr)
    }

    fn numeric_pairs(
        &mut self,
        left: Expr,
        right: Expr,
        work: impl Fn(&mut Self, Expr, Expr) -> Flow<Expr>,
    ) -> Flow<Expr> {
        let is_mixed = |expr: &Expr| expr.ty.base() != Type::BigInt && build::contains(&expr.ty.base(), &Type::BigInt);
        let [left, right] =
            if is_mixed(&left) || is_mixed(&right) { [left, right].map(|x| self.share(x)) } else { [left, right] };
        self.numeric_cases(left, |this, left| {
            this.numeric_cases(right.clone(), |this, right| work(this, left.clone(), right))
        })
    }

    fn compare(&mut self, op: Op, left: Expr, right: Expr) -> Flow<Expr> {
        let may_be_string = |expr: &Expr| build::contains(&expr.ty.base(), &Type::String);
        if !may_be_string(&left) && !may_be_string(&right) {
            return self.numeric_pairs(left, right, |this, left, right| {
                let is_nan = |expr: &Expr| expr.as_const() == Some(&f64::NAN.into());
                match (left.ty == right.ty, whole_number(&left), whole_number(&right)) {
                    (true, ..) => Ok(build::op(op, [left, right])),
                    (_, Some(left), _) => Ok(build::op(op, [left, right])),
                    (_, _, Some(right)) => Ok(build::op(op, [left, right])),
                    _ if is_nan(&left) || is_nan(&right) => Ok(Expr::boolean(false)),
                    _ => this.unsupported("this compares a bigint with a number", "convert one with `BigInt(...)`"),
                }
            });
        }
        let right = self.share(right);
        self.by_kind(left, |this, left| {
            this.by_kind(right.clone(), |this, right| match (&left.ty, &right.ty) {
                (Type::String, Type::String) => Ok(build::op(op, [left.clone(), right])),
                (Type::Undefined, _) | (_, Type::Undefined) => Ok(Expr::boolean(false)),
                _ => this.unsupported("this compares a string with something else", "compare values of one type"),
            })
        })
    }

    pub(super) fn arithmetic(&mut self, operator: BinaryOp, left: Expr, right: Expr) -> Flow<Expr> {
        let op = match operator {
            BinaryOp::Add => return self.add(left, right),
            BinaryOp::Sub => Op::Sub,
            BinaryOp::Mul => Op::Mul,
            BinaryOp::Div => Op::Div,
            BinaryOp::Mod => Op::Rem,
            BinaryOp::Exp => Op::Pow,
            BinaryOp::BitAnd => Op::BitAnd,
            BinaryOp::BitOr => Op::BitOr,
            BinaryOp::BitXor => Op::BitXor,
            BinaryOp::LShift => Op::Shl,
            BinaryOp::RShift => Op::Shr,
            BinaryOp::ZeroFillRShift => Op::UShr,
            _ => unreachable!("`{operator}` is not arithmetic"),
        };
        self.numeric(op, left, right)
    }

    fn add(&mut self, left: Expr, right: Expr) -> Flow<Expr> {
        let kinds = [left.ty.base(), right.ty.base()];
        if kinds.contains(&Type::String) {
            let left = self.convert_to_string(left)?;
            return Ok(build::op(Op::Concat, [left, self.convert_to_string(right)?]));
        }
        if !kinds.iter().any(|kind| build::contains(kind, &Type::String)) {
            return self.numeric(Op::Add, left, right);
        }
        let (left, right) = (self.share(left), self.share(right));
        self.by_kind(left, |this, left| this.by_kind(right.clone(), |this, right| this.add(left.clone(), right)))
    }

    pub(super) fn numeric(&mut self, op: Op, left: Expr, right: Expr) -> Flow<Expr> {
        self.numeric_pairs(left, right, |this, left, mut right| {
            if op.result_type(&[&left.ty, &right.ty]).is_none() {
                return this.throw("TypeError");
            }
            if left.ty == Type::BigInt && matches!(op, Op::Div | Op::Rem | Op::Pow) {
                right = this.share(right);
                let is_refused = build::op(
                    if op == Op::Pow { Op::Lt } else { Op::Eq },
                    [right.clone(), build::literal(BigInt::ZERO)],
                );
                this.require(build::not(is_refused), |this| this.throw("RangeError"))?;
            }
            this.sequence(Expr { span: Some(this.at.clone()), ..build::op(op, [left, right]) })
        })
    }
}

/// A constant whole number, as the bigint that compares the same.
fn whole_number(expr: &Expr) -> Option<Expr> {
    expr.as_const()?;
    let converted = (expr.ty == Type::Number).then(|| build::op(Op::ToBigInt, [widen(expr.clone(), &Type::Number)]))?;
    converted.as_const().is_some().then_some(converted)
}

fn type_of(member: &Type) -> &'static str {
    match member.base() {
        Type::Undefined => "undefined",
        Type::Bool => "boolean",
        Type::Number => "number",
        Type::BigInt => "bigint",
        Type::String => "string",
        _ => "object",
    }
}
