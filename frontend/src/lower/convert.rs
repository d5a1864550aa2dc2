//! JavaScript's conversions and its equality.

use eutaxy_ir::{Each, Expr, ExprKind, Method, Op, Source, Type, Value};

use super::members::{describe, is_nullish};
use super::value::{Data, Val};
use super::widen::widen;
use super::{Flow, Lowerer, TEMPORARY, build};

/// What a test says of all the values of one member, or `None` if it depends on the value.
type Verdict<'v> = &'v dyn Fn(&Type) -> Option<bool>;

impl<'a> Lowerer<'a> {
    /// A boolean about `subject` that settles what it can by `Is`, so that branching on it narrows. `undecided` is
    /// given the value as one kind of member that `verdict` left open.
    pub(super) fn test(
        &mut self,
        subject: Expr,
        verdict: Verdict,
        undecided: &mut dyn FnMut(&mut Self, Expr) -> Expr,
    ) -> Expr {
        let subject = build::precise(subject);
        let is_open = |member: &Type| verdict(member).is_none();
        let open = subject.ty.filter(is_open);
        match subject.kind {
            ExprKind::If { condition, then, otherwise } if matches!(subject.ty, Type::Union(_)) => {
                let [then, otherwise] = [then, otherwise].map(|side| self.test(*side, verdict, undecided));
                build::branch(*condition, then, otherwise)
            }
            _ if open == subject.ty && open.base().members().len() == 1 => undecided(self, subject),
            _ => self.using(subject, |this, subject| {
                let kinds = open.base();
                let depends = kinds.members().iter().map(|kind| {
                    let members = open.filter(|member| member.base() == *kind);
                    let is_kind = build::is(&subject, |member| build::contains(&members, member));
                    build::and(is_kind, undecided(this, build::narrow(&subject, &members)))
                });
                build::any([build::is(&subject, |member| verdict(member) == Some(true))].into_iter().chain(depends))
            }),
        }
    }

    /// An expression that may mention `value` more than once.
    pub(super) fn using(&mut self, value: Expr, make: impl FnOnce(&mut Self, Expr) -> Expr) -> Expr {
        if build::is_cheap(&value) {
            return make(self, value);
        }
        let var = self.variable(TEMPORARY, value.ty.clone());
        let body = make(self, self.reference(var));
        Expr::bind(var, value, body)
    }

    pub(super) fn truthy(&mut self, value: Val<'a>) -> Expr {
        let Val::Data(value) = value else { return Expr::boolean(true) };
        let verdict = |member: &Type| match member.only_value() {
            Some(value) => Some(is_truthy(&value)),
            None => (!member.is_primitive()).then_some(true),
        };
        self.test(value.expr, &verdict, &mut |this, value| {
            let differs = |from: Value, value: Expr| {
                let ty = value.ty.clone();
                build::not(build::op(Op::Eq, [value, Expr::constant(from, ty)]))
            };
            match value.ty {
                Type::Number => this.using(value, |_, value| {
                    build::and(differs(0.0.into(), value.clone()), build::not(build::op(Op::IsNaN, [value])))
                }),
                Type::BigInt => differs(num_bigint::BigInt::ZERO.into(), value),
                Type::String => differs("".into(), value),
                _ => value,
            }
        })
    }

    pub(super) fn strictly_equal(&mut self, left: Expr, right: Expr) -> Flow<Expr> {
        self.equal(left, right, Op::Eq)
    }

    /// `op` is `Eq` or `SameValue`.
    pub(super) fn equal(&mut self, left: Expr, right: Expr, op: Op) -> Flow<Expr> {
        let (left, right) = (build::precise(left), build::precise(right));
        if !left.ty.is_primitive() && !right.ty.is_primitive() {
            return self.unsupported("this compares objects by identity", "compare their fields, or an id");
        }
        let (left, right, swapped) = if left.as_const().is_some() { (right, left, true) } else { (left, right, false) };
        let compare = |a: Expr, b: Expr| {
            let ty = if a.ty == b.ty { a.ty.clone() } else { a.ty.base() };
            let (a, b) = (widen(a, &ty), widen(b, &ty));
            build::op(op, if swapped { [b, a] } else { [a, b] })
        };
        if left.ty.base() == right.ty.base() && left.ty == left.ty.base() && right.ty.base().members().len() == 1 {
            return Ok(compare(left, right));
        }
        Ok(self.using(right, |this, right| {
            this.test(left, &|member| decide(member, &right, op), &mut |this, left| {
                let verdict = |member: &Type| (member.base() != left.ty.base()).then_some(false);
                this.using(left.clone(), |this, left| {
                    this.test(right.clone(), &verdict, &mut |_, right| compare(left.clone(), right))
                })
            })
        }))
    }

    pub(super) fn is_nullish(&mut self, value: Expr) -> Expr {
        self.test(value, &|member| Some(is_nullish(member)), &mut |_, value| value)
    }

    /// Lowers `convert` for each kind of value that this may be.
    pub(super) fn by_kind(
        &mut self,
        value: Expr,
        mut convert: impl FnMut(&mut Self, Expr) -> Flow<Expr>,
    ) -> Flow<Expr> {
        let converted = self.cases(value.into(), None, Type::base, |this, value| {
            let kind = value.ty().base();
            convert(this, widen(value.expr, &kind)).map(Val::from)
        })?;
        Ok(self.data(converted)?.expr)
    }

    /// A bigint as it is, anything else as a number.
    pub(super) fn convert_to_numeric(&mut self, value: Expr) -> Flow<Expr> {
        if value.ty.base() == Type::BigInt { Ok(widen(value, &Type::BigInt)) } else { self.convert_to_number(value) }
    }

    pub(super) fn convert_to_number(&mut self, value: Expr) -> Flow<Expr> {
        self.by_kind(value, |this, value| match value.ty {
            Type::Number => Ok(value),
            Type::Bool => Ok(build::branch(value, Expr::number(1.0), Expr::number(0.0))),
            Type::Null => Ok(Expr::number(0.0)),
            Type::Undefined => Ok(Expr::number(f64::NAN)),
            ref ty => this.unsupported(format!("this uses {} as a number", describe(ty)), "keep numbers as numbers"),
        })
    }

    pub(super) fn convert_to_string(&mut self, value: Expr) -> Flow<Expr> {
        self.by_kind(value, |this, value| match value.ty {
            Type::String => Ok(value),
            Type::Number | Type::BigInt => Ok(build::op(Op::ToString, [value])),
            Type::Bool => Ok(build::branch(value, build::string("true"), build::string("false"))),
            Type::Null => Ok(build::string("null")),
            Type::Undefined => Ok(build::string("undefined")),
            ref ty => {
                this.unsupported(format!("this uses {} as a string", describe(ty)), "format its parts, or use `join`")
            }
        })
    }

    pub(super) fn join_strings(&mut self, array: Data, separator: Expr) -> Flow<Expr> {
        let strings = Type::array(Type::String);
        let array = if array.ty().fits(&strings) {
            widen(array.expr, &strings)
        } else {
            let element = self.variable("item", array.ty().children()[0].clone());
            let at = self.cursor;
            let text = self.cases(self.reference(element).into(), None, is_nullish, |this, part| {
                let is_blank = part.ty().members().iter().any(is_nullish);
                Ok(if is_blank { build::string("") } else { this.convert_to_string(part.expr)? }.into())
            })?;
            debug_assert_eq!(at, self.cursor, "converting a variable emits nothing");
            let source = Source { array: array.expr, element, index: None };
            Expr::new(ExprKind::Each(Each { method: Method::Map, source, body: self.data(text)?.expr }.into()))
        };
        Ok(build::op(Op::Join, [array, separator]))
    }
}

/// Whether every value of `member` equals `other`, or none does.
fn decide(member: &Type, other: &Expr, op: Op) -> Option<bool> {
    let equal = |a: &Value, b: &Value| if op == Op::Eq { a.strictly_equals(b) } else { a == b };
    match (member.only_value(), other.as_const().cloned().or_else(|| other.ty.only_value())) {
        (Some(a), Some(b)) => Some(equal(&a, &b)),
        _ => (!member.is_primitive() || !build::contains(&other.ty.base(), &member.base())).then_some(false),
    }
}

fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Undefined | Value::Null => false,
        Value::Bool(value) => *value,
        Value::Number(value) => *value != 0.0 && !value.is_nan(),
        Value::BigInt(value) => **value != num_bigint::BigInt::ZERO,
        Value::String(text) => !text.is_empty(),
        _ => true,
    }
}
