//! Narrowing: what the tests on the way here have shown.
//!
//! Facts are about IR expressions, whose values never change, so nothing invalidates them.

use std::rc::Rc;

use eutaxy_ir::{Expr, ExprKind, Literal, Op, Type, Var};
use rustc_hash::FxHashMap;

use super::build;

/// For each expression, the members of its type that it can be in; `true` or `false` for a test of presence.
#[derive(Clone, Default)]
pub struct Facts(Rc<FxHashMap<Expr, Type>>);

/// What follows if a condition is true, then if it is false. `None` where it cannot be.
pub type Implications = [Option<Facts>; 2];

impl Facts {
    fn one(expr: &Expr, ty: Type) -> Self {
        Self(Rc::new([(build::without_spans(expr), ty)].into_iter().collect()))
    }

    /// `None` if they contradict each other.
    pub fn and(&self, more: &Facts) -> Option<Facts> {
        let mut both = self.clone();
        for (expr, ty) in more.0.iter() {
            let narrowed =
                self.0.get(expr).map_or(ty.clone(), |known| known.filter(|member| build::contains(ty, member)));
            if narrowed == Type::Never {
                return None;
            }
            Rc::make_mut(&mut both.0).insert(expr.clone(), narrowed);
        }
        Some(both)
    }

    pub fn or(&self, other: &Facts) -> Facts {
        if Rc::ptr_eq(&self.0, &other.0) {
            return self.clone();
        }
        let either = |(expr, ty): (&Expr, &Type)| {
            let ty = Type::union([ty.clone(), other.0.get(expr)?.clone()]);
            (ty != expr.ty).then(|| (expr.clone(), ty))
        };
        Self(Rc::new(self.0.iter().filter_map(either).collect()))
    }

    /// A test of a union without the members that are already ruled out.
    pub fn sharpen(&self, test: Expr) -> Expr {
        match &test.kind {
            ExprKind::Is(subject, members) => {
                build::is(&self.refine((**subject).clone()), |member| build::contains(members, member))
            }
            _ => test,
        }
    }

    /// `expr` with what is known of it put into its type.
    pub fn refine(&self, expr: Expr) -> Expr {
        let is_informative = matches!(expr.ty, Type::Union(_)) || is_presence_test(&expr);
        let known = is_informative.then(|| self.0.get(&build::without_spans(build::unnarrowed(&expr)))).flatten();
        match known {
            Some(Type::Literal(Literal::Bool(holds))) if expr.ty == Type::Bool => Expr::boolean(*holds),
            Some(known) => match expr.ty.filter(|member| build::contains(known, member)) {
                Type::Never => expr,
                members => build::narrow(&expr, &members),
            },
            None => expr,
        }
    }
}

fn is_presence_test(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Op(Op::Has, _) | ExprKind::HasField(..))
}

/// `named` holds the implications of boolean variables.
pub fn implications(condition: &Expr, named: &FxHashMap<Var, Implications>) -> Implications {
    let nothing = || [Some(Facts::default()), Some(Facts::default())];
    match &condition.kind {
        ExprKind::Const { .. } => [true, false].map(|side| (condition.as_bool() == Some(side)).then(Facts::default)),
        ExprKind::Var(var) => named.get(var).cloned().unwrap_or_else(nothing),
        ExprKind::Is(subject, members) => [true, false].map(|side| {
            Some(Facts::one(subject, subject.ty.filter(|member| build::contains(members, member) == side)))
        }),
        _ if is_presence_test(condition) => {
            [true, false].map(|side| Some(Facts::one(condition, Type::Literal(Literal::Bool(side)))))
        }
        ExprKind::Op(Op::Not, operands) => {
            let [yes, no] = implications(&operands[0], named);
            [no, yes]
        }
        ExprKind::Let { body, .. } => implications(body, named),
        ExprKind::If { condition, then, otherwise } => {
            let [taken, not_taken] = implications(condition, named);
            let (then, otherwise) = (implications(then, named), implications(otherwise, named));
            let through = |way: &Option<Facts>, result: &Option<Facts>| way.as_ref()?.and(result.as_ref()?);
            [0, 1].map(|side| match (through(&taken, &then[side]), through(&not_taken, &otherwise[side])) {
                (Some(a), Some(b)) => Some(a.or(&b)),
                (a, b) => a.or(b),
            })
        }
        _ => nothing(),
    }
}
