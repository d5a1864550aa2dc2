//! Destructuring, and assignment.

use eutaxy_ir::{Expr, JsString, Op, Type, Value};
use swc_core::common::Spanned;
use swc_core::ecma::ast::{self, ArrayPat, AssignExpr, AssignTarget, AssignTargetPat, ObjectPat, ObjectPatProp, Pat};

use super::origin::Origin;
use super::value::{Data, Slot, Val};
use super::{Flow, Lowerer, build};
use crate::ast::{Place, annotation};

#[derive(Clone, Copy, PartialEq)]
pub enum Binder {
    Declare,
    Assign,
}

/// A place whose object and key have been evaluated.
enum Resolved {
    Variable(Slot),
    Member { object: Slot, key: Expr },
}

impl<'a> Lowerer<'a> {
    pub(super) fn bind(&mut self, pattern: &'a Pat, value: Val<'a>, binder: Binder) -> Flow<()> {
        self.at_node(pattern.span(), |this| match pattern {
            Pat::Ident(name) => this.bind_name(name, annotation(pattern), value, binder),
            Pat::Assign(default) => {
                let value = this.or_default(value, Some(&default.right))?;
                this.bind(&default.left, value, binder)
            }
            Pat::Array(array) => this.bind_array(array, value, binder),
            Pat::Object(object) => this.bind_object(object, value, binder),
            _ => this
                .unsupported("this target of destructuring is outside the subset", "destructure into variables first"),
        })
    }

    fn bind_name(&mut self, name: &ast::Ident, ty: Option<&ast::TsType>, value: Val<'a>, binder: Binder) -> Flow<()> {
        match binder {
            Binder::Declare => self.declare(name, ty.and_then(|ty| self.hint(ty)), value),
            Binder::Assign => drop(self.assignable(name).map(|slot| self.assign(slot, value))?),
        }
        Ok(())
    }

    pub(super) fn or_default(&mut self, value: Val<'a>, default: Option<&'a ast::Expr>) -> Flow<Val<'a>> {
        let (Some(default), Val::Data(data)) = (default, &value) else { return Ok(value) };
        self.cases(
            data.clone(),
            None,
            |ty| *ty == Type::Undefined,
            |this, data| match data.ty() {
                Type::Undefined => this.expr(default),
                _ => Ok(data.into()),
            },
        )
    }

    fn hold_shared(&mut self, value: Val<'a>) -> Slot {
        let value = match value {
            Val::Data(data) if !matches!(data.expr.kind, eutaxy_ir::ExprKind::Tuple(_)) => self.share_data(data).into(),
            other => other,
        };
        self.hold(value)
    }

    fn bind_array(&mut self, pattern: &'a ArrayPat, value: Val<'a>, binder: Binder) -> Flow<()> {
        let array = self.data(value).and_then(|value| self.require_object(value))?;
        let array = if matches!(array.ty(), Type::Tuple(_)) { array } else { self.elements(array)? };
        let held = self.hold_shared(array.into());
        for (at, element) in pattern.elems.iter().enumerate() {
            let (array, index) = (self.read(held)?, Expr::number(at as f64));
            match element {
                Some(Pat::Rest(rest)) => {
                    let array = self.data(array).and_then(|array| self.as_array(array))?;
                    let length = build::op(Op::Length, [array.expr.clone()]);
                    let others = self.new_from(build::op(Op::Slice, [array.expr.clone(), index, length]), [&array]);
                    self.bind(&rest.arg, others.into(), binder)?;
                }
                Some(element) => self.member(array, index).and_then(|value| self.bind(element, value, binder))?,
                None => {}
            }
        }
        self.release(held).map(drop)
    }

    fn bind_object(&mut self, pattern: &'a ObjectPat, value: Val<'a>, binder: Binder) -> Flow<()> {
        let value = match value {
            Val::Data(data) => self.require_object(data)?.into(),
            other => other,
        };
        let held = self.hold_shared(value);
        let mut taken = Vec::new();
        for property in &pattern.props {
            let key = match property {
                ObjectPatProp::KeyValue(pair) => self.key(&pair.key)?,
                ObjectPatProp::Assign(shorthand) => build::literal(shorthand.key.sym.as_str()),
                ObjectPatProp::Rest(rest) => {
                    let others = self.read(held).and_then(|object| self.without_fields(object, &taken))?;
                    self.bind(&rest.arg, others, binder)?;
                    break;
                }
            };
            taken.push(key.clone());
            let value = self.read(held).and_then(|object| self.member(object, key))?;
            match property {
                ObjectPatProp::KeyValue(pair) => self.bind(&pair.value, value, binder)?,
                ObjectPatProp::Assign(shorthand) => {
                    let value = self.or_default(value, shorthand.value.as_deref())?;
                    self.bind_name(&shorthand.key, None, value, binder)?;
                }
                ObjectPatProp::Rest(_) => {}
            }
        }
        self.release(held).map(drop)
    }

    fn without_fields(&mut self, object: Val<'a>, keys: &[Expr]) -> Flow<Val<'a>> {
        let name = |key: &Expr| if let Some(Value::String(name)) = key.as_const() { Some(name.clone()) } else { None };
        let names: Option<Vec<JsString>> = keys.iter().map(name).collect();
        let object = self.data(object)?;
        self.cases(object, None, Type::clone, |this, object| match (object.ty(), &names) {
            (Type::Record(_), Some(names)) => {
                let kept = build::fields_of(&object.expr).into_iter().filter(|field| !names.contains(&field.name));
                let origin = Origin::container(this.new_site(), [&object.contents()]);
                Ok(Data::new(build::record(kept.collect()), origin).into())
            }
            _ => this.unsupported("`...rest` needs a plain object and fixed keys", "list the fields"),
        })
    }

    fn resolve(&mut self, place: Option<Place<'a>>) -> Flow<Resolved> {
        match place {
            Some(Place::Name(name)) => self.assignable(name).map(Resolved::Variable),
            Some(Place::Member(member)) => {
                let object = self.expr(&member.obj)?;
                let object = self.hold_shared(object);
                let key = self.property_key(&member.prop)?;
                Ok(Resolved::Member { object, key: self.share(key) })
            }
            None => self.unsupported("this cannot be assigned to", "assign to a variable or a member"),
        }
    }

    fn load(&mut self, place: &Resolved) -> Flow<Val<'a>> {
        match place {
            Resolved::Variable(slot) => self.read(*slot),
            Resolved::Member { object, key } => self.read(*object).and_then(|object| self.member(object, key.clone())),
        }
    }

    /// Gives the value as it is after the store.
    fn store(&mut self, place: &Resolved, value: Val<'a>) -> Flow<Val<'a>> {
        match place {
            Resolved::Variable(slot) => Ok(self.assign(*slot, value)),
            Resolved::Member { object, key } => {
                let value = self.data(value)?;
                let value = self.share_data(value);
                let (object, held) = (self.release(*object)?, self.hold(value.clone().into()));
                self.data(object).and_then(|object| self.set_member(object, key.clone(), Some(value)))?;
                self.release(held)
            }
        }
    }

    pub(super) fn assignment(&mut self, assignment: &'a AssignExpr) -> Flow<Val<'a>> {
        let target = match &assignment.left {
            AssignTarget::Simple(target) => target,
            AssignTarget::Pat(pattern) => {
                let value = self.expr(&assignment.right)?;
                let held = self.hold_shared(value);
                let value = self.read(held)?;
                match pattern {
                    AssignTargetPat::Array(array) => self.bind_array(array, value, Binder::Assign)?,
                    AssignTargetPat::Object(object) => self.bind_object(object, value, Binder::Assign)?,
                    AssignTargetPat::Invalid(_) => {}
                }
                return self.release(held);
            }
        };
        let place = self.resolve(Place::of_target(target))?;
        let hint = if let Resolved::Variable(slot) = &place { self.slots[slot.0].hint.clone() } else { None };
        let assign_right = |this: &mut Self| {
            let value = this.expr_as(&assignment.right, hint.as_ref())?;
            this.store(&place, value)
        };
        match assignment.op.to_update() {
            None => assign_right(self),
            Some(operator) if operator.may_short_circuit() => {
                let current = self.load(&place)?;
                let result = self.short_circuit(operator, current, None, assign_right);
                if let Resolved::Member { object, .. } = &place {
                    self.env.bindings.remove(object);
                }
                result
            }
            Some(operator) => {
                let current = self.load(&place).and_then(|current| self.data(current))?;
                let operand = self.operand(&assignment.right)?;
                let result = self.arithmetic(operator, current.expr, operand.expr)?;
                self.store(&place, result.into())
            }
        }
    }

    pub(super) fn update(&mut self, update: &'a ast::UpdateExpr) -> Flow<Val<'a>> {
        let place = self.resolve(Place::of_expression(&update.arg))?;
        let before = self
            .load(&place)
            .and_then(|value| self.data(value))
            .and_then(|value| self.convert_to_numeric(value.expr))?;
        let one =
            if before.ty == Type::BigInt { build::literal(num_bigint::BigInt::from(1)) } else { Expr::number(1.0) };
        let operator = if update.op == ast::UpdateOp::PlusPlus { Op::Add } else { Op::Sub };
        let after = self.store(&place, build::op(operator, [before.clone(), one]).into())?;
        Ok(if update.prefix { after } else { before.into() })
    }

    pub(super) fn delete(&mut self, operand: &'a ast::Expr) -> Flow<Val<'a>> {
        let Resolved::Member { object, key } = self.resolve(Place::of_expression(operand))? else {
            return self.unsupported("only a member can be deleted", "assign `undefined`");
        };
        let object = self.release(object).and_then(|object| self.data(object))?;
        self.set_member(object, key, None)?;
        Ok(build::literal(true).into())
    }
}
