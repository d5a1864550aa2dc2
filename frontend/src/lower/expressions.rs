//! Expressions, and the order in which their parts are evaluated.

use eutaxy_ir::{ExprKind, Type, with_stack};
use swc_core::common::Spanned;
use swc_core::ecma::ast::{self, Expr, OptChainBase};

use super::flow::Label;
use super::members::is_nullish;
use super::value::{Data, FunctionSource, Val};
use super::widen::widen_if_possible;
use super::{Flow, Lowerer};

impl<'a> Lowerer<'a> {
    pub(super) fn expr(&mut self, expr: &'a Expr) -> Flow<Val<'a>> {
        self.expr_as(expr, None)
    }

    /// An expression that must give data.
    pub(super) fn operand(&mut self, expr: &'a Expr) -> Flow<Data> {
        let value = self.expr(expr)?;
        self.at_node(expr.span(), |this| this.data(value))
    }

    /// `hint` is the type that the context declares. It only chooses among types that the value really has.
    pub(super) fn expr_as(&mut self, expr: &'a Expr, hint: Option<&Type>) -> Flow<Val<'a>> {
        self.at_node(expr.span(), |this| {
            let mut value = with_stack(|| this.expr_here(expr, hint))?;
            if let Val::Data(Data { expr, .. }) = &mut value
                && !matches!(expr.kind, ExprKind::Var(_) | ExprKind::Const { .. })
            {
                expr.span.get_or_insert_with(|| this.at.clone());
            }
            Ok(value)
        })
    }

    /// Evaluates each item, keeping the earlier values where a later one's mutations reach them.
    pub(super) fn in_order<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut evaluate: impl FnMut(&mut Self, T) -> Flow<Val<'a>>,
    ) -> Flow<Vec<Val<'a>>> {
        let mut values = Vec::new();
        for item in items {
            let value = evaluate(self, item)?;
            let is_exposed = value.as_data().is_some_and(|data| !data.origin.reached.is_empty());
            values.push(if is_exposed { Err(self.hold(value)) } else { Ok(value) });
        }
        values.into_iter().map(|value| value.or_else(|held| self.release(held))).collect()
    }

    fn expr_here(&mut self, expr: &'a Expr, hint: Option<&Type>) -> Flow<Val<'a>> {
        match expr {
            Expr::Paren(ast::ParenExpr { expr, .. })
            | Expr::TsConstAssertion(ast::TsConstAssertion { expr, .. })
            | Expr::TsNonNull(ast::TsNonNullExpr { expr, .. })
            | Expr::TsSatisfies(ast::TsSatisfiesExpr { expr, .. })
            | Expr::TsInstantiation(ast::TsInstantiation { expr, .. }) => self.expr_as(expr, hint),
            Expr::TsAs(ast::TsAsExpr { expr, type_ann, .. })
            | Expr::TsTypeAssertion(ast::TsTypeAssertion { expr, type_ann, .. }) => {
                let hint = self.hint(type_ann).or_else(|| hint.cloned());
                self.expr_as(expr, hint.as_ref()).map(|value| with_declared_contents(value, hint.as_ref()))
            }
            Expr::Lit(literal) => self.literal(literal),
            Expr::Tpl(template) => self.template(template).map(Val::from),
            Expr::Ident(name) => self.name(name),
            Expr::Object(object) => self.object_literal(object, hint),
            Expr::Array(array) => match array.elems.iter().map(Option::as_ref).collect::<Option<Vec<_>>>() {
                Some(elements) => self.array_literal(&elements, hint).map(Val::from),
                None => self.unsupported("an array with holes is outside the subset", "write `undefined` there"),
            },
            Expr::Arrow(arrow) => Ok(self.closure(FunctionSource::Arrow(arrow), None)),
            Expr::Fn(function) => {
                Ok(self.closure(FunctionSource::Function(&function.function), function.ident.as_ref()))
            }
            Expr::Unary(unary) => self.unary(unary),
            Expr::Update(update) => self.update(update),
            Expr::Bin(binary) => self.binary(binary, hint),
            Expr::Assign(assignment) => self.assignment(assignment),
            Expr::Seq(sequence) => sequence.exprs.iter().try_fold(Val::undefined(), |_, expr| self.expr(expr)),
            Expr::Cond(choice) => {
                let condition = self.condition(&choice.test)?;
                self.choose(condition, hint, |this, holds| {
                    this.expr_as(if holds { &choice.cons } else { &choice.alt }, hint)
                })
            }
            Expr::Member(member) => {
                let (object, key) = self.expr(&member.obj).and_then(|object| self.with_key(object, member))?;
                self.member(object, key)
            }
            Expr::Call(ast::CallExpr { callee: ast::Callee::Expr(callee), args, .. }) => {
                self.call_expression(callee, args, None, false)
            }
            Expr::OptChain(_) => self.block("next", hint, |this, cut| this.link(expr, Some(cut))),
            Expr::New(new) => self.construct(new, hint),
            Expr::Await(_) | Expr::Yield(_) => {
                self.unsupported("waiting is outside the subset", "do the I/O in the Worker, and pass its result in")
            }
            Expr::This(_) => self.unsupported("`this` is outside the subset", "pass the object as a parameter"),
            _ => self.unsupported("this expression is outside the subset", "use plain functions and plain data"),
        }
    }

    /// One link of a chain that a `?.` may cut short by leaving for `cut`.
    pub(super) fn link(&mut self, expr: &'a Expr, cut: Option<Label>) -> Flow<Val<'a>> {
        match expr {
            Expr::TsNonNull(inner) => self.link(&inner.expr, cut),
            Expr::OptChain(chain) if cut.is_some() => match &*chain.base {
                OptChainBase::Call(call) => self.call_expression(&call.callee, &call.args, cut, chain.optional),
                OptChainBase::Member(member) => {
                    let object = self.link_object(&member.obj, cut, chain.optional)?;
                    let (object, key) = self.with_key(object, member)?;
                    self.member(object, key)
                }
            },
            _ => self.expr(expr),
        }
    }

    /// The part before a `.` or, if `optional`, before a `?.`.
    pub(super) fn link_object(&mut self, object: &'a Expr, cut: Option<Label>, optional: bool) -> Flow<Val<'a>> {
        match (self.link(object, cut)?, cut) {
            (Val::Data(object), Some(cut)) if optional => self.cases(object, None, is_nullish, |this, object| {
                if object.ty().members().iter().any(is_nullish) {
                    this.jump(cut, Val::undefined())
                } else {
                    Ok(object.into())
                }
            }),
            (object, _) => Ok(object),
        }
    }
}

/// Gives a new collection the type that is declared for it, so that it has that type from the start.
pub fn with_declared_contents<'a>(value: Val<'a>, declared: Option<&Type>) -> Val<'a> {
    let is_collection = |ty: &&Type| matches!(ty, Type::Array(_) | Type::Set(_) | Type::Map(..) | Type::Record(_));
    match value {
        Val::Data(data) if !data.origin.owned.is_empty() => {
            let is_empty_record = data.expr.ty == Type::record([]);
            let declared = declared.filter(|ty| is_collection(ty) || (is_empty_record && matches!(ty, Type::Dict(_))));
            data.as_expr(widen_if_possible(data.expr.clone(), declared)).into()
        }
        other => other,
    }
}
