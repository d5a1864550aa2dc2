//! What can be lowered on its own: an instance of a function, a module's constant, a part of a property.

use std::rc::Rc;

use eutaxy_ir::{Diagnostic, Expr, Function, Type, Variable};
use swc_core::common::Spanned;
use swc_core::ecma::ast;

use super::flow::{Label, RESULT, carried_values};
use super::tidy::tidy;
use super::value::{Closure, FunctionSource, Static, Val};
use super::widen::{can_widen, common_type};
use super::{Flow, Lowerer, Stop, build};
use crate::PropertyKind;
use crate::ast::{bare, plain_name};
use crate::database::{Db, File};
use crate::names::Item;
use crate::syntax::Declaration;
use crate::types::{Domain, Resolver};
use crate::units::{Callable, Instance, Unit};

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    When,
    Sample,
    Ensures,
    Subject,
}

/// The function that a property is about.
pub struct Subject {
    pub kind: PropertyKind,
    /// `None` if it is written in place.
    pub name: Option<String>,
    pub parameters: Result<Vec<(Option<String>, Domain)>, Diagnostic>,
}

impl<'a> Lowerer<'a> {
    fn failure(&self, stop: Stop) -> Diagnostic {
        match stop {
            Stop::Unsupported(why) => *why,
            Stop::Left => self.diagnostic("this throws when the module loads", "make it succeed"),
        }
    }

    /// Makes a function of what `body` lowers. `Ok(None)` if its result is not data.
    fn finish(
        mut self,
        name: String,
        parameters: &[Variable],
        hint: Option<&Type>,
        body: impl FnOnce(&mut Self, Vec<Val<'a>>, Label) -> Flow<Val<'a>>,
    ) -> Result<Option<Unit>, Diagnostic> {
        let parameters: Vec<_> =
            parameters.iter().map(|Variable { name, ty }| self.variable(name, ty.clone())).collect();
        let (label, arguments) =
            (self.label("return"), parameters.iter().map(|var| self.reference(*var).into()).collect());
        let result = body(&mut self, arguments, label);
        self.leave(result, label).map_err(|stop| self.failure(stop))?;

        let results = self.exits_to(0, label).into_iter().map(|exit| self.env_at(exit).bindings[&RESULT].value.clone());
        let results = results.collect::<Result<Vec<_>, _>>()?;
        let Some(results) = results.iter().map(Val::as_data).collect::<Option<Vec<_>>>() else { return Ok(None) };
        let declared =
            hint.filter(|hint| **hint != Type::Never && results.iter().all(|result| can_widen(&result.expr, hint)));
        let result = declared.cloned().unwrap_or_else(|| common_type(results.iter().map(|result| &result.expr), None));
        // A function that never returns says so, whatever it declares, so that the code after a call is not lowered.
        let result = if results.is_empty() { Type::Never } else { result };
        let objects: Vec<_> = results.iter().filter(|result| !result.ty().is_primitive()).collect();
        let paths = objects.iter().take(1).flat_map(|first| &first.origin.owned).map(|(path, _)| path.clone());
        let fresh = paths.filter(|path| objects.iter().all(|object| object.origin.site_at(path).is_some())).collect();
        let keys_in_order = results.iter().all(|result| result.origin.keys_in_order);

        let carried = [(RESULT, result.clone())];
        let body = self.take_expression(0, &|_, env| carried_values(env, &carried).remove(0));
        let effects = self.effects(&body);
        let mut function = Function { name, parameters, result, variables: std::mem::take(&mut self.variables), body };
        let callees = tidy(&mut function, &|expr| self.effects(expr));
        let callees = callees
            .into_iter()
            .filter_map(|callee| Some(self.callees.get_index(callee.0 as usize)?.0.clone()))
            .collect();
        let (reliances, error_classes) = (self.reliances, self.error_classes);
        Ok(Some(Unit {
            function,
            callees,
            effects,
            fresh,
            keys_in_order,
            is_as_declared: false,
            reliances,
            error_classes,
        }))
    }

    fn property(&mut self, item: &Item) -> Flow<(PropertyKind, Vec<Val<'a>>)> {
        let value = match item.declaration(self.db) {
            Some(Declaration::Variable(_)) => self.at_load(item)?,
            _ => Val::undefined(),
        };
        match value.as_static() {
            Some(Static::Property { kind, arguments }) if !arguments.is_empty() => Ok((*kind, arguments.clone())),
            _ => self.unsupported(
                "this export is not a call of `forall` or `total`",
                "export only properties from a spec file",
            ),
        }
    }

    fn subject(&self, kind: PropertyKind, function: &Val<'a>, given: Vec<Type>) -> Subject {
        let item = if let Some(Static::Function(item)) = function.as_static() { Some(item) } else { None };
        // TypeScript takes the parameters from the overloads or from the variable's annotation, if there are any.
        let is_declared_elsewhere = match item.and_then(|item| item.declaration(self.db)) {
            Some(Declaration::Function { overloaded, .. }) => *overloaded,
            Some(Declaration::Variable(declarator)) => {
                let is_cast = declarator.init.as_ref().is_some_and(|initial| initial.unwrap_parens().is_ts_as());
                is_cast || crate::ast::annotation(&declarator.name).is_some()
            }
            _ => false,
        };
        let parameters = match self.signature(function) {
            Some((Some(file), function)) if !is_declared_elsewhere => {
                let mut resolver = Resolver::new(self.db, file).with_type_parameters(function.type_parameters, given);
                function
                    .parameters
                    .iter()
                    .map(|each| Ok((plain_name(each).map(String::from), resolver.parameter(each)?)))
                    .collect()
            }
            _ => Err(self.diagnostic(
                "the parameter types of this function could not be worked out",
                "wrap it in a function with annotated parameters",
            )),
        };
        Subject { kind, name: item.map(|item| item.name.clone()), parameters }
    }
}

fn declared_at(db: &dyn Db, item: &Item) -> swc_core::common::Span {
    match item.declaration(db) {
        Some(Declaration::Variable(declarator)) => declarator.name.span(),
        Some(Declaration::Function { function, .. }) => function.span,
        Some(Declaration::Enum(declaration)) => declaration.span,
        Some(Declaration::Class(class)) => class.span,
        _ => Default::default(),
    }
}

fn lowerer<'a>(db: &'a dyn Db, item: &Item) -> Lowerer<'a> {
    Lowerer::new(db, item.file, declared_at(db, item))
}

pub fn lower_instance(db: &dyn Db, instance: &Instance) -> Result<Unit, Diagnostic> {
    let file = instance.file;
    let mut lowerer = Lowerer::new(db, file, Default::default());
    let (name, closure, captures) = match &instance.callable {
        Callable::Item(name) => {
            let item = Item { file, name: name.clone() };
            let missing = || lowerer.diagnostic(format!("`{name}` is not a function"), "name a function");
            lowerer.source_of(&item).ok_or_else(missing)?;
            (name.clone(), lowerer.closure_of(&item), &[][..])
        }
        Callable::Local { name, source, captures } => {
            let source = FunctionSource::of(source).expect("it was made from a function");
            (
                name.0.to_string(),
                Closure { source, name: Some(name.clone()), scope: Rc::default(), file: Some(file) },
                &captures[..],
            )
        }
    };
    let function = closure.source.view();
    lowerer.at = file.span(db, function.span);
    let returns_static = lowerer.diagnostic("this returns a function, error or pattern", "return plain data");
    let own = function.parameters.iter().map(|parameter| plain_name(parameter).unwrap_or("argument"));
    let names = own.chain(captures.iter().map(|(name, _)| name.as_str()));
    let parameters: Vec<_> =
        names.zip(&instance.arguments).map(|(name, ty)| Variable { name: name.into(), ty: ty.clone() }).collect();
    let is_as_declared = lowerer
        .parameter_hints(Some(file), &function)
        .iter()
        .map(Option::as_ref)
        .eq(instance.arguments.iter().map(Some));
    let hint = lowerer.result_hint(&closure);
    let unit = lowerer.finish(name, &parameters, hint.as_ref(), |this, mut arguments, label| {
        this.frame.scope = closure.scope.clone();
        let captured = captures.iter().zip(arguments.split_off(function.parameters.len()));
        for ((name, scope), value) in
            captured.chain(closure.name.iter().map(|name| (name, Static::Closure(closure.clone()).into())))
        {
            this.declare(&ast::Ident::new(name.clone(), Default::default(), *scope), None, value);
        }
        this.slots.iter_mut().for_each(|slot| slot.outlives_call = true);
        this.enter(&closure, arguments, label)
    })?;
    Ok(Unit { is_as_declared, ..unit.ok_or(returns_static)? })
}

/// A function of no parameters that gives the constant; `None` if it is not data.
pub fn lower_constant(db: &dyn Db, item: &Item) -> Result<Option<Unit>, Diagnostic> {
    lowerer(db, item).finish(format!("{}.value", item.name), &[], None, |this, _, _| this.at_load(item))
}

pub fn subject_of(db: &dyn Db, property: &Item) -> Result<Subject, Diagnostic> {
    let mut lowerer = lowerer(db, property);
    let (kind, arguments) = lowerer.property(property).map_err(|stop| lowerer.failure(stop))?;
    let given = type_arguments(db, property).unwrap_or_default();
    Ok(lowerer.subject(kind, &arguments[0], given))
}

/// Those of `f` in `forall(f<A, B>, ...)`.
fn type_arguments(db: &dyn Db, property: &Item) -> Option<Vec<Type>> {
    let Declaration::Variable(declarator) = property.declaration(db)? else { return None };
    let function = bare(declarator.init.as_ref()?).as_call()?.args.first()?.expr.as_ts_instantiation()?;
    function.type_args.params.iter().map(|ty| Resolver::new(db, property.file).hint(ty)).collect()
}

pub fn subject_of_function(db: &dyn Db, file: File, name: &str) -> Subject {
    let item = Item { file, name: name.into() };
    lowerer(db, &item).subject(PropertyKind::Forall, &Static::Function(item).into(), Vec::new())
}

/// A function of the property's parameters. A missing `when` or `sample` is true.
pub fn lower_part(
    db: &dyn Db,
    property: &Item,
    name: &str,
    part: Part,
    parameters: &[Variable],
) -> Result<Unit, Diagnostic> {
    let key = match part {
        Part::When => "when",
        Part::Sample => "sample",
        Part::Ensures => "ensures",
        Part::Subject => "subject",
    };
    let lowerer = lowerer(db, property);
    let returns_static = lowerer.diagnostic("the function returns a function, error or pattern", "return plain data");
    let hint = (part != Part::Subject).then_some(Type::Bool);
    let unit = lowerer.finish(format!("{name}.{key}"), parameters, hint.as_ref(), |this, arguments, _| {
        let (_, given) = this.property(property)?;
        let function = match (part, given.get(1)) {
            (Part::Subject, _) => return this.call(given[0].clone(), arguments),
            (_, Some(claim)) => this.member(claim.clone(), build::literal(key))?,
            (_, None) => Val::undefined(),
        };
        if part != Part::Ensures && function.as_data().is_some_and(|missing| *missing.ty() == Type::Undefined) {
            return Ok(Expr::boolean(true).into());
        }
        let result = this.call(function, arguments)?;
        let holds = match result.as_data() {
            Some(result) if result.ty().base() != Type::Bool && part == Part::Ensures => {
                this.strictly_equal(result.expr.clone(), build::literal(true))?
            }
            None if part == Part::Ensures => Expr::boolean(false),
            _ => this.truthy(result),
        };
        Ok(holds.into())
    })?;
    let mut unit = unit.ok_or(returns_static)?;
    unit.function.result = hint.unwrap_or(unit.function.result);
    Ok(unit)
}
