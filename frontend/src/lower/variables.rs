//! Names: local variables, the module's declarations, imports and globals.

use std::rc::Rc;

use eutaxy_ir::{Expr, ExprKind, Op, Type, Value};
use swc_core::ecma::ast::{self, Ident, TsEnumDecl};

use super::expressions::with_declared_contents;
use super::origin::Origin;
use super::patterns::Binder;
use super::value::{Binding, Closure, Data, FunctionSource, Slot, Static, Val};
use super::{Flow, Frame, Lowerer, SlotInfo, Stop, TEMPORARY, build, prelude};
use crate::ast::{annotation, bare, bound_names, enum_member_name};
use crate::database::syntax;
use crate::names::{Item, Meaning, Space, is_outer, is_undeclared, lookup};
use crate::syntax::Declaration;
use crate::units::{Constant, Reliance, constant};

/// For an object of functions, whose depth is not worked out.
const ASSUMED_HEIGHT: usize = 4;

impl<'a> Lowerer<'a> {
    pub(super) fn set(&mut self, slot: Slot, value: Val<'a>) {
        self.env.bindings.insert(slot, Rc::new(Binding { value: Ok(value), since: self.cursor }));
    }

    fn add_slot(&mut self, name: &str, hint: Option<Type>) -> Slot {
        self.slots.push(SlotInfo { name: name.into(), hint, outlives_call: false });
        Slot(self.slots.len() - 1)
    }

    /// Keeps a value where mutations reach it, until it is released.
    pub(super) fn hold(&mut self, value: Val<'a>) -> Slot {
        let slot = self.add_slot(TEMPORARY, None);
        self.set(slot, value);
        slot
    }

    pub(super) fn release(&mut self, slot: Slot) -> Flow<Val<'a>> {
        let value = self.read(slot);
        self.env.bindings.remove(&slot);
        value
    }

    pub(super) fn read(&self, slot: Slot) -> Flow<Val<'a>> {
        match self.env.bindings.get(&slot).map(|binding| &binding.value) {
            Some(Ok(Val::Data(data))) => Ok(data.as_expr(self.env.facts.refine(data.expr.clone())).into()),
            Some(Ok(value)) => Ok(value.clone()),
            Some(Err(why)) => Err(Stop::Unsupported(why.clone().into())),
            None => {
                self.unsupported("this uses a variable before its declaration or after its block", "declare it first")
            }
        }
    }

    /// `value` as a variable with the slot's name.
    pub(super) fn named(&mut self, slot: Slot, value: Expr) -> Expr {
        let name = self.slots[slot.0].name.clone();
        match value.kind {
            ExprKind::Var(var) if self.frame.file.is_some() && name != TEMPORARY && self.unnamed.remove(&var) => {
                self.variables[var.0 as usize].name = name;
            }
            ExprKind::Var(_) | ExprKind::Const { .. } => {}
            _ => return self.emit(&name, value),
        }
        value
    }

    /// Gives the value as the variable now holds it.
    pub(super) fn assign(&mut self, slot: Slot, value: Val<'a>) -> Val<'a> {
        let value = match with_declared_contents(value, self.slots[slot.0].hint.as_ref()) {
            Val::Data(data) => Data { expr: self.named(slot, data.expr), origin: data.origin }.into(),
            other => other,
        };
        self.set(slot, value.clone());
        value
    }

    pub(super) fn declare(&mut self, name: &Ident, hint: Option<Type>, value: Val<'a>) {
        let slot = self.add_slot(&name.sym, hint);
        self.frame.scope.slots.borrow_mut().insert(name.to_id(), slot);
        self.assign(slot, value);
    }

    pub(super) fn assignable(&self, name: &Ident) -> Flow<Slot> {
        match self.frame.scope.find(&name.to_id()) {
            Some(slot) if !self.slots[slot.0].outlives_call => Ok(slot),
            _ => self.unsupported(
                format!("this changes `{}`, which outlives the call", name.sym),
                "take the value as a parameter, and return the new one",
            ),
        }
    }

    pub(super) fn closure(&self, source: FunctionSource<'a>, name: Option<&Ident>) -> Val<'a> {
        let (scope, file) = (self.frame.scope.clone(), self.frame.file);
        Static::Closure(Closure { source, name: name.map(Ident::to_id), scope, file }).into()
    }

    pub(super) fn is_global(&self, expr: &ast::Expr) -> bool {
        bare(expr).as_ident().is_some_and(|name| {
            self.frame.scope.find(&name.to_id()).is_none()
                && self.frame.file.is_none_or(|file| is_undeclared(self.db, file, name))
        })
    }

    pub(super) fn name(&mut self, name: &Ident) -> Flow<Val<'a>> {
        if let Some((_, value)) = self.enum_members.iter().find(|(member, _)| member.is(&name.sym)) {
            return Ok(value.clone().into());
        }
        if let Some(slot) = self.frame.scope.find(&name.to_id()) {
            return self.local(name, slot);
        }
        let Some(file) = self.frame.file else {
            return prelude::function(&name.sym).map_or_else(|| self.builtin(&name.sym), Ok);
        };
        if !is_outer(self.db, file, name) {
            return self.unsupported(
                format!("`{}` is used before its declaration", name.sym),
                "declare it first, with `let` or `const`",
            );
        }
        match lookup(self.db, file, name.sym.to_string(), Space::Value) {
            Some(meaning) => self.meaning(meaning, &name.sym),
            None if !is_undeclared(self.db, file, name) => self.unsupported(
                format!("`{}` is declared in a way that is not followed", name.sym),
                "use a top-level `const`",
            ),
            None => {
                let value = self.builtin(&name.sym)?;
                self.reliances.extend(value.as_static().map(|_| Reliance::Builtin(name.sym.to_string())));
                Ok(value)
            }
        }
    }

    fn local(&mut self, name: &Ident, slot: Slot) -> Flow<Val<'a>> {
        let value = self.read(slot)?;
        // What a closure made at load has captured is shared by all calls, and by code that is not lowered.
        if self.slots[slot.0].outlives_call && self.shared_at_load.iter().any(|slots| slots.contains(&slot)) {
            let is_reassigned =
                self.frame.file.is_some_and(|file| syntax(self.db, file).reassigned.contains(&name.to_id()));
            let is_object = matches!(value.as_static(), Some(Static::Object(_)))
                || value.as_data().is_some_and(|data| !data.ty().is_primitive());
            if is_reassigned || is_object {
                return self.unsupported(
                    format!("`{}` is state that outlives the call", name.sym),
                    "make it a parameter or a module's constant",
                );
            }
        }
        Ok(value)
    }

    pub(super) fn meaning(&mut self, meaning: &Meaning, name: &str) -> Flow<Val<'a>> {
        match meaning {
            Meaning::Item(item) => self.item(item),
            Meaning::Namespace(file) => Ok(Static::Namespace(*file).into()),
            Meaning::SpecLibrary(None) => Ok(Static::Builtin("eutaxy".into()).into()),
            Meaning::SpecLibrary(Some(export)) => self.builtin(&format!("eutaxy.{export}")),
            Meaning::Foreign(source) => self.unsupported(
                format!("`{name}` comes from `{source}`, which the provers cannot read"),
                "call it outside the pure core, and pass its result in",
            ),
            Meaning::NotExported => self.unsupported(format!("`{name}` is not exported there"), "export it"),
        }
    }

    fn item(&mut self, item: &Item) -> Flow<Val<'a>> {
        match item.declaration(self.db) {
            _ if self.source_of(item).is_some() => Ok(Static::Function(item.clone()).into()),
            Some(Declaration::Class(class)) => self.error_class(item, class),
            Some(Declaration::Variable(_) | Declaration::Enum(_)) => self.constant(item),
            other => {
                let what = if let Some(Declaration::Other(what)) = other { what } else { "missing" };
                self.unsupported(format!("`{}` is {what}", item.name), "use a `const` or a parameter")
            }
        }
    }

    /// The function that an item is declared as.
    pub(super) fn source_of(&self, item: &Item) -> Option<FunctionSource<'a>> {
        match item.declaration(self.db)? {
            Declaration::Function { function, .. } => Some(FunctionSource::Function(function)),
            Declaration::Variable(declarator) if declarator.name.is_ident() => {
                FunctionSource::of(declarator.init.as_ref()?)
            }
            _ => None,
        }
    }

    fn constant(&mut self, item: &Item) -> Flow<Val<'a>> {
        let (value, height) = match constant(self.db, item.file, item.name.clone()) {
            Err(why) => return Err(Stop::Unsupported(why.clone().into())),
            Ok(Constant::Data { value, ty, keys_in_order, reliances }) => {
                self.reliances.extend(reliances.iter().cloned());
                let expr = Expr::typed(
                    ExprKind::Const { value: value.clone(), name: Some(item.name.as_str().into()) },
                    ty.clone(),
                );
                (Data::new(expr, Origin { keys_in_order: *keys_in_order, ..Origin::default() }).into(), height(value))
            }
            Ok(Constant::Static) => {
                let value = self.at_load(item)?;
                let height = if let Some(Static::Object(_)) = value.as_static() { ASSUMED_HEIGHT } else { 0 };
                (value, height)
            }
        };
        if height > 0 {
            self.reliances.insert(Reliance::Constant { item: item.clone(), height });
        }
        Ok(value)
    }

    /// Evaluates a top-level variable or enum as the module does when it loads.
    pub(super) fn at_load(&mut self, item: &Item) -> Flow<Val<'a>> {
        let first = Slot(self.slots.len());
        let value = self.in_module(item, |this| match item.declaration(this.db) {
            Some(Declaration::Enum(declaration)) => {
                this.at_node(declaration.span, |this| this.enum_object(declaration))
            }
            Some(Declaration::Variable(declarator)) => this.at_node(declarator.span, |this| {
                let Some(initial) = &declarator.init else { return Ok(Val::undefined()) };
                // As a record a table keeps its fields apart, which a dictionary would not.
                let hint = annotation(&declarator.name).and_then(|ty| this.hint(ty));
                let hint = hint.filter(|hint| !hint.mentions(&|ty| matches!(ty, Type::Dict(_))));
                let value = this.expr_as(initial, hint.as_ref())?;
                let names = bound_names(&declarator.name);
                match names.iter().find(|name| *name.sym == *item.name).filter(|_| !declarator.name.is_ident()) {
                    Some(name) => this.bind(&declarator.name, value, Binder::Declare).and_then(|()| this.name(name)),
                    None => Ok(with_declared_contents(value, hint.as_ref())),
                }
            }),
            _ => this.unsupported(format!("`{}` is not a constant", item.name), "use a `const`"),
        })?;
        self.slots[first.0..].iter_mut().for_each(|slot| slot.outlives_call = true);
        self.shared_at_load.push(first..Slot(self.slots.len()));
        Ok(value)
    }

    pub(super) fn in_module<T>(&mut self, item: &Item, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let members = std::mem::take(&mut self.enum_members);
        let result = self.in_frame(Frame::new(Some(item.file), None), work);
        self.enum_members = members;
        result
    }

    /// The object that TypeScript emits, where a numeric member also maps back to its name.
    fn enum_object(&mut self, declaration: &'a TsEnumDecl) -> Flow<Val<'a>> {
        let (mut fields, mut next) = (Vec::new(), Expr::number(0.0));
        for member in &declaration.members {
            let name = enum_member_name(member);
            let value = member
                .init
                .as_ref()
                .map_or(Ok(next.clone()), |initial| self.operand(initial).map(|value| value.expr))?;
            fields.push((name.clone(), value.clone().into()));
            match (value.as_const(), self.fixed_name(&value)) {
                (Some(Value::Number(_)), Some(key)) => {
                    fields.push((key, build::literal(name.clone()).into()));
                    next = build::op(Op::Add, [value.clone(), Expr::number(1.0)]);
                }
                (Some(Value::String(_)), _) => {}
                _ => return self.unsupported("this member of the enum is computed", "give it a constant value"),
            }
            self.enum_members.push((name, value));
        }
        self.record_of(fields).map(Val::from)
    }
}

/// How many levels of objects a value has.
fn height(value: &Value) -> usize {
    let below = |values: &mut dyn Iterator<Item = &Value>| 1 + values.map(height).max().unwrap_or(0);
    match value {
        Value::Array(elements) | Value::Set(elements) => below(&mut elements.iter()),
        Value::Object(entries) => below(&mut entries.iter().map(|(_, value)| value)),
        // Walking a map goes through its pairs, which is one more step.
        Value::Map(entries) => below(&mut entries.iter().map(|(_, value)| value)).pow(2),
        _ => 0,
    }
}
