//! `typeof`, and the type of a parameter that has only a default: what TypeScript infers, for the plain cases.

use eutaxy_ir::{JsString, Type, Value};
use swc_core::common::Spanned;
use swc_core::ecma::ast::*;

use super::Resolver;
use super::shape::{Fields, Shape};
use crate::ast::{annotation, enum_member_name, property_name, written_key};
use crate::names::{Item, Meaning, Space, is_outer};
use crate::syntax::{Declaration, js_string};
use crate::units::{Constant, constant};

impl Resolver<'_> {
    pub(super) fn of_entity(&mut self, name: &TsEntityName) -> Option<Shape> {
        match (self.meaning(name, Space::Value), name) {
            (_, TsEntityName::Ident(name)) if !is_outer(self.db, self.file, name) => None,
            (Some(Meaning::Item(item)), _) => self.of_item(item, true),
            (None, TsEntityName::TsQualifiedName(path)) => {
                self.of_entity(&path.left)?.index(&Shape::literal(path.right.sym.as_str()))
            }
            _ => None,
        }
    }

    /// The type of the enum's own object: each member's name, with its value as a literal.
    pub(super) fn enum_object(&self, item: &Item) -> Option<Shape> {
        let Declaration::Enum(declaration) = item.declaration(self.db)? else { return None };
        let Constant::Data { value, .. } = constant(self.db, item.file, item.name.clone()).as_ref().ok()? else {
            return None;
        };
        let member = |member: &TsEnumMember| {
            let name = enum_member_name(member);
            Some((name.clone(), (Shape::Leaf(Type::singleton(value.field(&name)?)?), false)))
        };
        Some(Shape::Object(declaration.members.iter().map(member).collect::<Option<_>>()?))
    }

    /// With `literal`, the type of `const x = 1` is `1`; without, it widens as it does in a `let`.
    fn of_item(&mut self, item: &Item, literal: bool) -> Option<Shape> {
        let Declaration::Variable(declarator) = item.declaration(self.db)? else { return self.enum_object(item) };
        if self.is_too_deep(item) || !declarator.name.is_ident() {
            return None;
        }
        self.inside(item, |this| {
            let initial = declarator.init.as_ref()?;
            Some(match annotation(&declarator.name) {
                Some(ty) => this.shape(ty),
                None => this.of_expression(initial, literal && matches!(**initial, Expr::Lit(_) | Expr::Unary(_))),
            })
        })
    }

    /// `constant` says that the expression is under `as const`.
    pub(super) fn of_expression(&mut self, expr: &Expr, constant: bool) -> Shape {
        self.try_expression(expr, constant).unwrap_or_else(|| self.unresolved(expr.span()))
    }

    fn try_expression(&mut self, expr: &Expr, constant: bool) -> Option<Shape> {
        let literal =
            |value: Value| Some(Shape::literal(value)).map(|shape| if constant { shape } else { shape.widened() });
        match expr {
            Expr::Lit(Lit::Num(number)) => literal(number.value.into()),
            Expr::Lit(Lit::Str(text)) => literal(js_string(&text.value).into()),
            Expr::Lit(Lit::Bool(value)) => literal(value.value.into()),
            Expr::Lit(Lit::BigInt(value)) => literal((*value.value).clone().into()),
            Expr::Lit(Lit::Null(_)) => literal(Value::Null),
            Expr::Unary(UnaryExpr { op: UnaryOp::Minus, arg, .. }) => {
                literal((0.0 - arg.as_lit()?.as_num()?.value).into())
            }
            Expr::Bin(binary)
                if matches!(binary.op.as_str(), "+" | "-" | "*" | "/" | "%" | "**" | "<<" | "|" | "&") =>
            {
                let [left, right] = [&binary.left, &binary.right].map(|side| self.of_expression(side, false).widened());
                (left == Shape::Leaf(Type::Number) && left == right).then_some(left)
            }
            Expr::Paren(inner) => self.try_expression(&inner.expr, constant),
            Expr::TsConstAssertion(inner) => self.try_expression(&inner.expr, true),
            Expr::TsAs(cast) => Some(self.shape(&cast.type_ann)),
            // Without `as const`, the type that it satisfies may keep literals narrow: only the keys are sure.
            Expr::TsSatisfies(inner) => match self.of_expression(&inner.expr, constant) {
                shape if constant || inner.expr.is_ts_const_assertion() => Some(shape),
                Shape::Object(fields) => Some(Shape::Object(
                    fields.into_keys().map(|key| (key, (self.unresolved(inner.span), false))).collect(),
                )),
                _ => None,
            },
            Expr::Ident(name) if is_outer(self.db, self.file, name) => {
                match self.meaning(&TsEntityName::Ident(name.clone()), Space::Value) {
                    Some(Meaning::Item(item)) => self.of_item(item, constant),
                    None if matches!(name.sym.as_str(), "Infinity" | "NaN") => Some(Shape::Leaf(Type::Number)),
                    _ => None,
                }
            }
            Expr::Member(member) => {
                let object = self.of_expression(&member.obj, constant);
                let field = object.index(&Shape::literal(property_name(&member.prop)?))?;
                // Outside `as const` a member of an enum widens to the enum, which is left to TypeScript.
                (constant || field.widened() == field).then_some(field)
            }
            Expr::Array(array) => {
                let mut elements = Vec::new();
                for element in &array.elems {
                    let element = element.as_ref()?;
                    match (self.of_expression(&element.expr, constant), element.spread) {
                        (shape, None) => elements.push(shape),
                        (Shape::Tuple(spread), Some(_)) if constant => elements.extend(spread),
                        _ => return None,
                    }
                }
                let is_uniform = !elements.is_empty() && elements.iter().all(|element| *element == elements[0]);
                if constant {
                    Some(Shape::Tuple(elements))
                } else {
                    is_uniform.then(|| Shape::Array(elements.remove(0).into()))
                }
            }
            Expr::Object(object) => self.of_object(object, constant),
            _ => None,
        }
    }

    fn of_object(&mut self, object: &ObjectLit, constant: bool) -> Option<Shape> {
        let mut fields = Fields::new();
        for property in &object.props {
            match property {
                PropOrSpread::Spread(spread) => match self.of_expression(&spread.expr, constant) {
                    Shape::Object(spread) if spread.values().all(|(_, optional)| !optional) => fields.extend(spread),
                    _ => return None,
                },
                PropOrSpread::Prop(property) => {
                    let (name, shape) = match &**property {
                        Prop::Shorthand(name) => {
                            (name.sym.as_str().into(), self.of_expression(&name.clone().into(), constant))
                        }
                        Prop::KeyValue(pair) => (self.key(&pair.key)?, self.of_expression(&pair.value, constant)),
                        Prop::Method(method) => (self.key(&method.key)?, self.unresolved(method.span())),
                        _ => return None,
                    };
                    fields.insert(name, (shape, false));
                }
            }
        }
        (!fields.is_empty()).then_some(Shape::Object(fields))
    }

    fn key(&mut self, key: &PropName) -> Option<JsString> {
        let PropName::Computed(computed) = key else { return written_key(key) };
        self.of_expression(&computed.expr, true).as_keys().filter(|keys| keys.len() == 1)?.pop()
    }
}
