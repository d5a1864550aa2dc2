//! The queries that lower: one for each function and list of argument types, and one for each constant.

use std::sync::Arc;

use eutaxy_ir::{
    Diagnostic, Effects, Expr, ExprKind, Function, Interpreter, Outcome, Span, Type, Value, verify, with_stack,
};
use indexmap::IndexSet;
use swc_core::ecma::ast;

use crate::database::{Db, File};
use crate::link::Linker;
use crate::lower::{ErrorClass, Path, lower_constant, lower_instance};
use crate::names::Item;

/// Each try at a recursive function adds one level to what it can return.
const MAX_TRIES: u32 = 12;
const CONSTANT_FUEL: u64 = 5_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub file: File,
    pub callable: Callable,
    pub arguments: Vec<Type>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Callable {
    Item(String),
    /// A closure that calls itself. What it captures follows its own parameters.
    Local {
        name: ast::Id,
        source: Arc<ast::Expr>,
        captures: Vec<ast::Id>,
    },
}

/// One lowered function, before it is linked into a program.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    /// Its calls are numbered by `callees`.
    pub function: Function,
    pub callees: Vec<Instance>,
    pub effects: Effects,
    /// Where its result holds objects that it created.
    pub fresh: Vec<Path>,
    pub keys_in_order: bool,
    /// Its arguments have the declared types, so it has first claim to the function's name.
    pub is_as_declared: bool,
    /// Those of its callees included.
    pub reliances: IndexSet<Reliance>,
    pub error_classes: IndexSet<ErrorClass>,
}

/// Something that the IR is right only if nothing changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reliance {
    Constant { item: Item, height: usize },
    Builtin(String),
}

#[derive(Clone, PartialEq)]
pub enum Constant {
    Data {
        value: Value,
        ty: Type,
        keys_in_order: bool,
        reliances: IndexSet<Reliance>,
    },
    /// A closure, a pattern or the like, which each user evaluates for itself.
    Static,
}

type Lowered<T> = Result<T, Diagnostic>;

pub fn unit<'db>(db: &'db dyn Db, instance: &Instance) -> &'db Lowered<Unit> {
    with_stack(|| lower_function(db, instance.file, instance.clone()))
}

#[salsa::tracked(cycle_initial = returns_nothing_yet, cycle_fn = settle_function)]
fn lower_function(db: &dyn Db, _file: File, instance: Instance) -> Lowered<Unit> {
    lower_instance(db, &instance)
}

/// A recursive call is first taken never to return; the result type then grows until it stays the same.
fn returns_nothing_yet(
    _: &dyn Db,
    _: salsa::Id,
    _: Option<&Lowered<Unit>>,
    _: File,
    instance: Instance,
) -> Lowered<Unit> {
    let body = Expr::new(ExprKind::Unmodelled("a function that is still being lowered".into()));
    let mut function =
        Function { name: String::new(), parameters: Vec::new(), result: Type::Never, variables: Vec::new(), body };
    function.parameters = instance.arguments.into_iter().map(|ty| function.add_variable("argument", ty)).collect();
    Ok(Unit {
        function,
        callees: Vec::new(),
        effects: Effects { may_not_end: true, ..Effects::default() },
        fresh: Vec::new(),
        keys_in_order: false,
        is_as_declared: false,
        reliances: IndexSet::new(),
        error_classes: IndexSet::new(),
    })
}

fn settle_function(
    db: &dyn Db,
    cycle: &salsa::Cycle,
    last: &Lowered<Unit>,
    next: Lowered<Unit>,
    file: File,
    _: Instance,
) -> Lowered<Unit> {
    match (last, next) {
        (Err(why), _) => Err(why.clone()),
        (Ok(last), Ok(next)) if cycle.iteration() >= MAX_TRIES && *last != next => {
            let at = next
                .function
                .body
                .descendants()
                .find_map(|expr| expr.span.clone())
                .unwrap_or_else(|| start_of(db, file));
            let message = format!("the type that `{}` returns keeps growing", next.function.name);
            Err(Diagnostic::unsupported(at, message, "return values of one type, and hold nested data in a flat array"))
        }
        (_, next) => next,
    }
}

#[salsa::tracked(cycle_initial = depends_on_itself, cycle_fn = stays_circular)]
pub fn constant(db: &dyn Db, file: File, name: String) -> Lowered<Constant> {
    let Some(unit) = with_stack(|| lower_constant(db, &Item { file, name: name.clone() }))? else {
        return Ok(Constant::Static);
    };
    let mut linker = Linker::new(db);
    let root = linker.add(&unit)?;
    let program = linker.finish();
    let outcome = verify(&program).map(|()| Interpreter::new(&program).run(root, &[], CONSTANT_FUEL));
    let Ok(Outcome::Returned(value)) = outcome else {
        let at =
            unit.function.body.descendants().find_map(|expr| expr.span.clone()).unwrap_or_else(|| start_of(db, file));
        return Err(Diagnostic::unsupported(
            at,
            format!("the value of `{name}` could not be worked out"),
            "write it as a literal",
        ));
    };
    let ty = Type::singleton(&value).filter(|_| !matches!(value, Value::Number(_) | Value::BigInt(_)));
    let ty = ty.unwrap_or_else(|| unit.function.result.filter(|member| member.admits(&value)).members()[0].base());
    Ok(Constant::Data { value, ty, keys_in_order: unit.keys_in_order, reliances: unit.reliances })
}

fn depends_on_itself(
    db: &dyn Db,
    _: salsa::Id,
    _: Option<&Lowered<Constant>>,
    file: File,
    name: String,
) -> Lowered<Constant> {
    Err(Diagnostic::unsupported(
        start_of(db, file),
        format!("`{name}` is defined in terms of itself"),
        "break the cycle",
    ))
}

fn stays_circular(
    _: &dyn Db,
    _: &salsa::Cycle,
    last: &Lowered<Constant>,
    _: Lowered<Constant>,
    _: File,
    _: String,
) -> Lowered<Constant> {
    last.clone()
}

pub fn start_of(db: &dyn Db, file: File) -> Span {
    file.span(db, Default::default())
}
