//! `throw`, `try` and `instanceof`. All that the IR keeps of an error is the name of its class.

use eutaxy_ir::{Expr, ExprKind, FieldInit, Op, Type, Value};
use swc_core::ecma::ast::{self, TryStmt};

use super::patterns::Binder;
use super::value::{ErrorClass, Slot, Static, Val};
use super::widen::widen;
use super::{Flow, Lowerer, Stop, build};

impl ErrorClass {
    pub fn builtin(name: &str) -> Option<Self> {
        let parent = match name {
            "Error" => None,
            "RangeError" | "TypeError" | "SyntaxError" => Some("Error"),
            _ => return None,
        };
        Some(Self([name].into_iter().chain(parent).map(|name| (None, name.into())).collect()))
    }

    pub fn name(&self) -> &str {
        &self.0[0].1
    }
}

impl<'a> Lowerer<'a> {
    /// Throws a built-in error.
    pub(super) fn throw<T>(&mut self, class: &str) -> Flow<T> {
        self.error_classes.extend(ErrorClass::builtin(class));
        self.throw_named(build::string(class))
    }

    fn throw_named<T>(&mut self, class: Expr) -> Flow<T> {
        match (self.handler, class.as_const()) {
            (Some(handler), _) => self.jump(handler, class.into()),
            (None, Some(Value::String(name))) => self.end(Expr::new(ExprKind::Throw(name.clone()))),
            (None, _) => {
                let throw = |known: &ErrorClass| Expr::new(ExprKind::Throw(known.name().into()));
                let is = |known: &ErrorClass| build::op(Op::Eq, [class.clone(), build::string(known.name())]);
                let known = self.error_classes.iter();
                let rethrow = known.fold(None, |rest, known| {
                    Some(rest.map_or_else(|| throw(known), |rest| build::branch(is(known), throw(known), rest)))
                });
                self.end(
                    rethrow.unwrap_or_else(|| Expr::new(ExprKind::Unmodelled("an error of no known class".into()))),
                )
            }
        }
    }

    pub(super) fn unmodelled<T>(&mut self, reason: &str) -> Flow<T> {
        self.end(Expr::new(ExprKind::Unmodelled(reason.into())))
    }

    pub(super) fn throw_statement(&mut self, thrown: &'a ast::Expr) -> Flow<()> {
        match self.expr(thrown)?.as_static() {
            Some(Static::Error(class)) => {
                let class = self.read(*class).and_then(|class| self.data(class))?;
                self.throw_named(class.expr)
            }
            _ => self.unsupported("only errors can be thrown in the subset", "throw `new Error(...)`"),
        }
    }

    /// Evaluates a call, and if it throws inside a `try` of this function, leaves for the handler.
    pub(super) fn call_catching(&mut self, call: Expr) -> Flow<Expr> {
        let Some(handler) = self.handler.filter(|_| self.effects(&call).throws) else { return self.sequence(call) };
        let error = self.variable("error", Type::String);
        let wrap = |name: &str, value| build::record(vec![FieldInit { name: name.into(), value, present: None }]);
        let failed = wrap("error", self.reference(error));
        let (failure, returns) = (failed.ty.clone(), call.ty != Type::Never);
        let body = if returns { wrap("value", call) } else { call };
        let outcome = Type::union([body.ty.clone(), failure.clone()]);
        let (body, handler_body) = (widen(body, &outcome).into(), widen(failed, &outcome).into());
        let outcome = self.emit("outcome", Expr::new(ExprKind::Try { body, error, handler: handler_body }));
        self.require(build::is(&outcome, |member| *member != failure), |this| {
            this.jump(handler, build::field(&build::narrow(&outcome, &failure), &"error".into()).into())
        })?;
        Ok(build::field(&self.env.facts.refine(outcome), &"value".into()))
    }

    pub(super) fn try_statement(&mut self, statement: &'a TryStmt) -> Flow<()> {
        let Some(finalizer) = &statement.finalizer else { return self.try_catch(statement) };
        let run = |this: &mut Self, after| {
            let (root, thrown) = (this.cursor, this.label("throw"));
            let outer = (this.handler.replace(thrown), this.needed_by_finally);
            this.needed_by_finally = Slot(this.slots.len());
            let result = this.try_catch(statement);
            (this.handler, this.needed_by_finally) = outer;
            this.leave(result.map(|()| Val::undefined()), after)?;
            for (exit, label) in this.exits(root) {
                let result = this.reopen(exit).and_then(|value| {
                    let held = this.hold(value);
                    this.scoped(|this| this.statements(&finalizer.stmts))?;
                    let value = this.release(held)?;
                    if label == thrown {
                        this.data(value).and_then(|class| this.throw_named(class.expr))
                    } else {
                        Ok(value)
                    }
                });
                this.leave(result, label)?;
            }
            Err(Stop::Left)
        };
        self.block("next", None, run).map(drop)
    }

    fn try_catch(&mut self, statement: &'a TryStmt) -> Flow<()> {
        let Some(catch) = &statement.handler else {
            return self.scoped(|this| this.statements(&statement.block.stmts));
        };
        let run = |this: &mut Self, after| {
            let class = this.block("throw", None, |this, thrown| {
                let outer = this.handler.replace(thrown);
                let result = this.statements(&statement.block.stmts);
                this.handler = outer;
                result.and_then(|()| this.jump(after, Val::undefined()))
            })?;
            if let Some(parameter) = &catch.param {
                let class = this.data(class)?;
                let class = this.share_data(class);
                let error = Static::Error(this.hold(class.into()));
                this.bind(parameter, error.into(), Binder::Declare)?;
            }
            this.statements(&catch.body.stmts).map(|()| Val::undefined())
        };
        self.block("next", None, run).map(drop)
    }

    pub(super) fn instance_of(&mut self, value: &Val<'a>, class: &Val<'a>) -> Flow<Expr> {
        let Some(Static::ErrorClass(class)) = class.as_static() else {
            return self.unsupported(
                "`instanceof` is in the subset only for errors",
                "test a tag field, or use `Array.isArray`",
            );
        };
        let Some(Static::Error(name)) = value.as_static() else { return Ok(Expr::boolean(false)) };
        let name = self.read(*name).and_then(|name| self.data(name))?.expr;
        let (inside, outside): (Vec<_>, Vec<_>) =
            self.error_classes.iter().partition(|known| known.0.contains(&class.0[0]));
        if inside.iter().any(|a| outside.iter().any(|b| a.name() == b.name())) {
            return self.unsupported("two error classes here have the same name", "rename one of them");
        }
        let is = |known: &&ErrorClass| build::op(Op::Eq, [name.clone(), build::string(known.name())]);
        Ok(if outside.is_empty() { Expr::boolean(true) } else { build::any(inside.iter().map(is)) })
    }
}
