//! Making an error. Its message and fields are never read, so they are evaluated only for what that may throw.

use eutaxy_ir::Type;
use swc_core::ecma::ast::{
    self, Class, ClassMember, Constructor, ExprOrSpread, ParamOrTsParamProp, Stmt, TsParamPropParam,
};

use super::calls::Arguments;
use super::patterns::Binder;
use super::value::{ErrorClass, Static, Val};
use super::{Flow, Lowerer, build};
use crate::ast::{Contents, bare, property_name};
use crate::database::File;
use crate::names::Item;
use crate::syntax::Declaration;

impl<'a> Lowerer<'a> {
    /// A class that extends an error class, and has nothing that runs unasked but its constructor.
    pub(super) fn error_class(&mut self, item: &Item, class: &'a Class) -> Flow<Val<'a>> {
        let is_plain = class.decorators.is_empty()
            && class.body.iter().all(|member| match member {
                ClassMember::Constructor(_) => true,
                ClassMember::ClassProp(field) => field.value.iter().all(|value| is_inert(&Contents::of(&**value))),
                ClassMember::Method(method) => method.key.is_ident() && method.kind != ast::MethodKind::Setter,
                _ => false,
            });
        let parent = class.super_class.as_ref().filter(|_| is_plain);
        match parent
            .map(|parent| self.in_module(item, |this| this.expr(parent)))
            .transpose()?
            .as_ref()
            .and_then(Val::as_static)
        {
            Some(Static::ErrorClass(parent)) => {
                let lineage = [vec![(Some(item.file), item.name.clone())], parent.0.clone()].concat();
                Ok(Static::ErrorClass(ErrorClass(lineage)).into())
            }
            _ => self.unsupported(
                format!("`{}` is a class, and the subset has only plain error classes", item.name),
                "use functions over plain objects",
            ),
        }
    }

    /// Runs the nearest constructor in `lineage` that the user wrote, if any.
    fn construct_error(&mut self, lineage: &[(Option<File>, String)], arguments: &'a [ExprOrSpread]) -> Flow<()> {
        let db = self.db;
        let written = lineage.iter().enumerate().find_map(|(at, (file, name))| {
            let item = Item { file: (*file)?, name: name.clone() };
            let Declaration::Class(class) = item.declaration(db)? else { return None };
            let constructor =
                class.body.iter().filter_map(ClassMember::as_constructor).find(|each| each.body.is_some())?;
            Some((item, constructor, &lineage[at + 1..]))
        });
        let Some((item, constructor, ancestors)) = written else {
            return arguments.iter().try_for_each(|argument| match argument.spread {
                Some(_) => self.iterable(&argument.expr).map(drop),
                None => self.message(&argument.expr),
            });
        };
        let Arguments::Each(arguments) = self.arguments(arguments, &[], false)? else {
            return self
                .unsupported("this spreads an array of unknown length into parameters", "pass the array itself");
        };
        self.in_module(&item, |this| this.run_constructor(constructor, arguments, ancestors))
    }

    fn run_constructor(
        &mut self,
        constructor: &'a Constructor,
        arguments: Vec<Val<'a>>,
        ancestors: &[(Option<File>, String)],
    ) -> Flow<()> {
        let mut arguments = arguments.into_iter().chain(std::iter::repeat_with(Val::undefined));
        for (parameter, argument) in constructor.params.iter().zip(&mut arguments) {
            match parameter {
                ParamOrTsParamProp::Param(parameter) => self.bind(&parameter.pat, argument, Binder::Declare)?,
                ParamOrTsParamProp::TsParamProp(field) => match &field.param {
                    TsParamPropParam::Ident(name) => self.declare(name, None, argument),
                    TsParamPropParam::Assign(default) => {
                        let value = self.or_default(argument, Some(&default.right))?;
                        self.bind(&default.left, value, Binder::Declare)?;
                    }
                },
            }
        }
        for statement in constructor.body.iter().flat_map(|body| &body.stmts) {
            match statement.as_expr().map(|statement| &*statement.expr) {
                Some(ast::Expr::Call(call)) if call.callee.is_super_() => {
                    self.construct_error(ancestors, &call.args)?
                }
                Some(ast::Expr::Assign(store)) if stores_in_this(store) && is_inert(&Contents::of(&*store.right)) => {}
                Some(ast::Expr::Assign(store)) if stores_in_this(store) => self.message(&store.right)?,
                _ if is_boilerplate(statement) => {}
                _ => {
                    let help = "have it only call `super` and store fields";
                    return self.at_node(constructor.span, |this| {
                        this.unsupported("this constructor does more than make an error", help)
                    });
                }
            }
        }
        Ok(())
    }

    pub(super) fn new_error(&mut self, class: &ErrorClass, arguments: &'a [ExprOrSpread]) -> Flow<Val<'a>> {
        self.construct_error(&class.0, arguments)?;
        self.error_classes.insert(class.clone());
        Ok(Static::Error(self.hold(build::string(class.name()).into())).into())
    }

    /// Evaluates what a message is made from, without making the text.
    fn message(&mut self, expr: &'a ast::Expr) -> Flow<()> {
        let formatted = bare(expr).as_call().and_then(|call| {
            let callee = bare(call.callee.as_expr()?).as_member()?;
            let is_json = self.is_global(&callee.obj) && callee.obj.is_ident_ref_to("JSON");
            let is_digits = |argument: &ExprOrSpread| {
                argument.expr.as_lit().and_then(ast::Lit::as_num).is_some_and(|digits| digits.value <= 20.0)
            };
            match (property_name(&callee.prop)?, &call.args[..]) {
                ("stringify", [value]) if is_json && value.spread.is_none() => Some((&value.expr, None)),
                ("toFixed", digits) if digits.iter().all(is_digits) => Some((&callee.obj, Some(Type::Number))),
                _ => None,
            }
        });
        let is_safe = match (bare(expr), formatted) {
            (ast::Expr::Tpl(template), _) => return template.exprs.iter().try_for_each(|part| self.message(part)),
            (ast::Expr::Bin(sum), _) if sum.op == ast::BinaryOp::Add && is_text(expr) => {
                return self.message(&sum.left).and_then(|()| self.message(&sum.right));
            }
            (_, Some((value, None))) => !self.operand(value)?.ty().mentions(&|ty| ty.base() == Type::BigInt),
            (_, Some((value, Some(required)))) => {
                self.operand(value).and_then(|value| self.require_object(value))?.ty().fits(&required)
            }
            _ => {
                let overrides_text = |ty: &Type| {
                    matches!(ty, Type::Dict(_))
                        || ["toString", "valueOf"].iter().any(|name| ty.field(&(*name).into()).is_some())
                };
                self.expr(expr)?.as_data().is_none_or(|data| !data.ty().mentions(&overrides_text))
            }
        };
        if is_safe {
            Ok(())
        } else {
            self.unsupported("turning this into text may throw", "leave it out of the message")
        }
    }
}

fn is_inert(contents: &Contents) -> bool {
    !contents.calls && !contents.reads_members
}

fn stores_in_this(store: &ast::AssignExpr) -> bool {
    store.left.as_simple().and_then(|target| target.as_member()).is_some_and(|member| member.obj.is_this())
}

/// `Object.setPrototypeOf(this, new.target.prototype)` or `Error.captureStackTrace(this)`, which change no class.
fn is_boilerplate(statement: &Stmt) -> bool {
    let Some(call) = statement.as_expr().and_then(|statement| statement.expr.as_call()) else { return false };
    let name = call.callee.as_expr().and_then(|callee| property_name(&callee.as_member()?.prop));
    let is_own_prototype = |of: &ExprOrSpread| of.expr.as_member().is_some_and(|member| member.obj.is_meta_prop());
    name == Some("captureStackTrace")
        || (name == Some("setPrototypeOf") && call.args.get(1).is_some_and(is_own_prototype))
}

/// Whether a chain of `+` surely makes a string.
fn is_text(expr: &ast::Expr) -> bool {
    match bare(expr) {
        ast::Expr::Lit(ast::Lit::Str(_)) | ast::Expr::Tpl(_) => true,
        ast::Expr::Bin(sum) => sum.op == ast::BinaryOp::Add && (is_text(&sum.left) || is_text(&sum.right)),
        _ => false,
    }
}
