//! A spec file to its properties and their program.

use std::sync::Arc;

use eutaxy_ir::{Claim, Diagnostic, ExprKind, FuncId, Goal, Program, Span, Type, Variable, verify};
use indexmap::{IndexMap, IndexSet};
use swc_core::ecma::ast::Expr;

use crate::database::{Db, File, Target, imported_files, syntax};
use crate::link::Linker;
use crate::lower::{Part, Subject, lower_part, subject_of, subject_of_function};
use crate::mutation::{Change, graph};
use crate::names::{Item, Meaning, Space, lookup, lookup_export};
use crate::syntax::{Declaration, Export};
use crate::types::{Domain, named_types, supplied_parameters};
use crate::units::{Callable, Instance, Reliance, Unit, start_of, unit};
use crate::{Property, PropertyKind, Spec};

type Lowered<T> = Result<T, Diagnostic>;

/// One property, before linking.
#[derive(PartialEq)]
struct Parts {
    kind: Option<PropertyKind>,
    function: Option<String>,
    parameters: Lowered<Vec<Variable>>,
    /// Why the parameters' types are only near the declared ones.
    approximation: Option<Diagnostic>,
    when: Lowered<Unit>,
    sample: Lowered<Unit>,
    ensures: Lowered<Unit>,
    subject: Lowered<Unit>,
}

#[salsa::tracked]
fn lower_property(db: &dyn Db, file: File, variable: String, name: String, supplied: Option<File>) -> Parts {
    let item = Item { file, name: variable };
    let subject = subject_of(db, &item);
    let (kind, function) = subject.as_ref().map_or((None, None), |subject| (Some(subject.kind), subject.name.clone()));
    let domains = subject.and_then(|subject| subject.parameters);
    let domains = domains.or_else(|why| supplied.and_then(|file| supplied_parameters(db, file, &why.span)).ok_or(why));
    let approximation = domains.iter().flatten().find_map(|(_, domain)| domain.approximation.clone());
    let parameters = domains.map(variables);
    let lower = |part| {
        let parameters = parameters.as_ref().map_err(Clone::clone)?;
        let is_beyond_ir =
            |ty: &Type| *ty == Type::Date || matches!(ty, Type::Set(key) | Type::Map(key, _) if !key.is_primitive());
        match parameters.iter().find(|parameter| parameter.ty == Type::Never || parameter.ty.mentions(&is_beyond_ir)) {
            Some(parameter) => Err(approximation.clone().unwrap_or_else(|| {
                Diagnostic::unsupported(
                    start_of(db, file),
                    format!("`{}` has no values", parameter.name),
                    "give it a type that has",
                )
            })),
            None => lower_part(db, &item, &name, part, parameters),
        }
    };
    let [when, sample, ensures, subject] = [Part::When, Part::Sample, Part::Ensures, Part::Subject].map(lower);
    Parts { kind, function, parameters, approximation, when, sample, ensures, subject }
}

fn variables(domains: Vec<(Option<String>, Domain)>) -> Vec<Variable> {
    let variable = |(at, (name, domain)): (usize, (Option<String>, Domain))| Variable {
        name: name.unwrap_or_else(|| format!("arg{}", at + 1)),
        ty: domain.ty,
    };
    domains.into_iter().enumerate().map(variable).collect()
}

#[salsa::tracked]
pub fn lower_spec(db: &dyn Db, file: File) -> Arc<Spec> {
    let files = imported_files(db, file);
    let errors: Vec<_> = files.iter().flat_map(|&file| errors_in(db, file)).collect();
    let mut assembly = Assembly { db, file, linker: Linker::new(db), claims: Vec::new() };
    let exports = syntax(db, file).exports.iter().filter(|(name, _)| *name != "default");
    let mut properties: Vec<_> = exports.filter_map(|(name, export)| assembly.property(name, export)).collect();
    let mut program = Program { claims: assembly.claims, ..assembly.linker.finish() };
    if let Err(fault) = verify(&program) {
        let why = Diagnostic::unsupported(
            start_of(db, file),
            format!("a fault of the translation: {fault}"),
            "please report this",
        );
        for property in &mut properties {
            (property.when, property.sample, property.claim) = (None, None, Err(why.clone()));
        }
        program = Program::default();
    }
    program.type_names = type_names(db, files, &program);
    Arc::new(Spec { errors, properties, program, files: files.iter().map(|file| file.path(db).to_string()).collect() })
}

struct Assembly<'db> {
    db: &'db dyn Db,
    file: File,
    linker: Linker<'db>,
    claims: Vec<Claim>,
}

impl Assembly<'_> {
    fn property(&mut self, name: &str, export: &Export) -> Option<Property> {
        let span = match export {
            Export::Local(_, span) => span.clone(),
            Export::From(import) => import.span.clone(),
        };
        let Meaning::Item(item) = lookup_export(self.db, self.file, name.into(), Space::Value) else { return None };
        let supplied = self.file.supplied(self.db).get(name).copied();
        let parts = lower_property(self.db, item.file, item.name.clone(), name.into(), supplied);
        let when = self.link(&parts.when);
        let is_trivial = parts.sample.as_ref().is_ok_and(|sample| sample.function.body.as_bool() == Some(true));
        let sample = if is_trivial { None } else { self.link(&parts.sample).ok() };
        let claim = self.claim(name, &span, parts, when.clone());
        let function = parts.function.clone().unwrap_or_else(|| name.into());
        Some(Property {
            name: name.into(),
            span,
            kind: parts.kind,
            function,
            parameters: parts.parameters.clone(),
            when: when.ok(),
            sample,
            claim,
        })
    }

    fn claim(&mut self, name: &str, span: &Span, parts: &Parts, when: Lowered<FuncId>) -> Lowered<usize> {
        parts.approximation.clone().map_or(Ok(()), Err)?;
        let when = when?;
        let (goal, subject) = match parts.kind {
            Some(PropertyKind::Total) => {
                self.link_subject(&parts.subject).map(|subject| (Goal::Terminates(subject), Some(subject)))?
            }
            _ => (Goal::Holds(self.link(&parts.ensures)?), self.link_subject(&parts.subject).ok()),
        };
        self.claims.push(Claim { name: name.into(), when, goal, subject, span: Some(span.clone()) });
        Ok(self.claims.len() - 1)
    }

    fn link(&mut self, part: &Lowered<Unit>) -> Lowered<FuncId> {
        let part = part.as_ref().map_err(Clone::clone)?;
        check_reliances(self.db, self.file, part)?;
        self.linker.add(part)
    }

    /// The function itself, if the part only passes its parameters on.
    fn link_subject(&mut self, part: &Lowered<Unit>) -> Lowered<FuncId> {
        if let Ok(unit) = part
            && let ExprKind::Call(_, arguments) = &unit.function.body.kind
            && arguments.iter().map(|argument| argument.kind.clone()).eq(unit
                .function
                .parameters
                .iter()
                .map(|var| ExprKind::Var(*var)))
        {
            check_reliances(self.db, self.file, unit)?;
            return self.linker.add_instance(&unit.callees[0]);
        }
        self.link(part)
    }
}

fn check_reliances(db: &dyn Db, root: File, unit: &Unit) -> Lowered<()> {
    let patched =
        |at, what: &str| Diagnostic::unsupported(at, format!("this changes {what}"), "leave built-ins as they are");
    graph(db, root)
        .patch_of_prototypes()
        .map_or(Ok(()), |at| Err(patched(at, "a built-in that all code relies on")))?;
    unit.reliances.iter().try_for_each(|reliance| broken(db, root, reliance.clone()).clone().map_or(Ok(()), Err))
}

#[salsa::tracked]
fn broken(db: &dyn Db, root: File, reliance: Reliance) -> Option<Diagnostic> {
    let (at, message, help) = match &reliance {
        Reliance::Builtin(name) => (
            graph(db, root).patch_of_builtin(name)?,
            format!("this changes the built-in `{name}`"),
            "leave built-ins as they are",
        ),
        Reliance::Constant { item, height } => match graph(db, root).change_to_constant(db, item, *height)? {
            Change::Written(at) => (
                at,
                format!("this may change `{}`, so it is not a constant", item.name),
                "change a copy, or pass it as a parameter",
            ),
            Change::Escapes(_) if is_declared_unchanging(db, item) => return None,
            Change::Escapes(at) => (
                at,
                format!("this hands `{}` to code that may change it", item.name),
                "declare it `as const`, or hand over a copy",
            ),
        },
    };
    Some(Diagnostic::unsupported(at, message, help))
}

/// Code that cannot be followed is trusted not to change what TypeScript would not let it.
fn is_declared_unchanging(db: &dyn Db, item: &Item) -> bool {
    let Some(Declaration::Variable(declarator)) = item.declaration(db) else { return true };
    let initial =
        declarator.init.as_deref().map(|initial| initial.as_ts_satisfies().map_or(initial, |inner| &inner.expr));
    let callee = initial.and_then(|initial| initial.as_call()?.callee.as_expr()?.as_member());
    initial.is_some_and(Expr::is_ts_const_assertion) || callee.is_some_and(|callee| callee.prop.is_ident_with("freeze"))
}

fn errors_in(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let syntax = syntax(db, file);
    let missing = syntax.specifiers.iter().filter_map(|(specifier, (at, at_run_time))| {
        match file.imports(db).get(specifier)? {
            Target::Missing(reason) if *at_run_time => {
                Some(Diagnostic::error(at.clone(), format!("cannot import `{specifier}`: {reason}")))
            }
            _ => None,
        }
    });
    let unexported = syntax.imports.iter().filter_map(|(local, import)| {
        let Target::File(source) = file.imports(db).get(&import.specifier)? else { return None };
        let is_absent = |space| *lookup(db, file, local.clone(), space) == Some(Meaning::NotExported);
        let is_sound =
            imported_files(db, *source).iter().all(|file| crate::database::syntax(db, *file).errors.is_empty());
        let message = format!("`{}` has no export named `{}`", import.specifier, import.name.as_ref()?);
        (is_absent(Space::Value) && is_absent(Space::Type) && is_sound)
            .then(|| Diagnostic::error(import.span.clone(), message))
    });
    syntax.errors.iter().cloned().chain(missing).chain(unexported).collect()
}

fn type_names(db: &dyn Db, files: &[File], program: &Program) -> Vec<(String, Type)> {
    let mut by_type: IndexMap<&Type, &String> = IndexMap::new();
    let mut taken = IndexSet::new();
    let used = program.types();
    for (name, ty) in files.iter().flat_map(|&file| named_types(db, file)) {
        if used.contains(ty) && !by_type.contains_key(ty) && taken.insert(name) {
            by_type.insert(ty, name);
        }
    }
    by_type.sort_by_cached_key(|ty, _| ty.depth());
    by_type.into_iter().map(|(ty, name)| (name.clone(), ty.clone())).collect()
}

/// A top-level function of the module, on its declared parameter types.
pub fn lower_declared(db: &dyn Db, file: File, name: &str) -> Lowered<(Program, FuncId)> {
    imported_files(db, file).iter().find_map(|&file| errors_in(db, file).into_iter().next()).map_or(Ok(()), Err)?;
    let item = match (lookup_export(db, file, name.into(), Space::Value), lookup(db, file, name.into(), Space::Value)) {
        (Meaning::Item(item), _) | (_, Some(Meaning::Item(item))) => item,
        _ => return Err(Diagnostic::error(start_of(db, file), format!("this module has no function `{name}`"))),
    };
    let Subject { parameters, .. } = subject_of_function(db, item.file, &item.name);
    let exactly = |(_, domain): (_, Domain)| domain.approximation.map_or(Ok(domain.ty), Err);
    let arguments = parameters?.into_iter().map(exactly).collect::<Lowered<_>>()?;
    let instance = Instance { file: item.file, callable: Callable::Item(item.name.clone()), arguments };
    check_reliances(db, file, unit(db, &instance).as_ref().map_err(Clone::clone)?)?;
    let mut linker = Linker::new(db);
    let function = linker.add_instance(&instance)?;
    let program = linker.finish();
    let fault = |fault| {
        Diagnostic::unsupported(
            start_of(db, file),
            format!("a fault of the translation: {fault}"),
            "please report this",
        )
    };
    verify(&program).map_err(fault).map(|()| (program, function))
}
