//! One function's syntax to IR, by running it on types.
//!
//! Every type here comes from the values that really flow, starting from the arguments; so generics need nothing
//! special, and where TypeScript is optimistic (an index, a cast, a `!`) the IR has the case that it ignores.

mod build;
mod builtins;
mod calls;
mod convert;
mod entry;
mod error_classes;
mod errors;
mod expressions;
mod facts;
mod flow;
mod literals;
mod loops;
mod members;
mod methods;
mod mutate;
mod operators;
mod origin;
mod patterns;
mod prelude;
mod statements;
mod tidy;
mod unpack;
mod value;
mod variables;
mod widen;

use std::ops::Range;
use std::rc::Rc;

use eutaxy_ir::{Diagnostic, Effects, Expr, JsString, Span, Type, Var, Variable};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};
use swc_core::ecma::ast::TsType;

pub use entry::{Part, Subject, lower_constant, lower_instance, lower_part, subject_of, subject_of_function};
pub use origin::Path;
pub use value::ErrorClass;

use self::facts::Implications;
use self::flow::{Label, Node};
use self::loops::Walk;
use self::origin::Site;
use self::statements::Target;
use self::value::{Data, Env, Scope, Slot, Val};
use crate::database::{Db, File};
use crate::names::Item;
use crate::types::Resolver;
use crate::units::{Instance, Reliance};

/// The name of a variable that the source does not have.
const TEMPORARY: &str = "t";

/// Pieces of syntax lowered for one function, counting each time that a closure is called or a loop is tried.
const MAX_STEPS: usize = 1_000_000;
const MAX_CALLS_IN_PLACE: usize = 64;

/// Why lowering does not go on from here.
enum Stop {
    /// Every way has returned, thrown or jumped.
    Left,
    Unsupported(Box<Diagnostic>),
}

type Flow<T> = Result<T, Stop>;

struct Lowerer<'a> {
    db: &'a dyn Db,
    /// The syntax being lowered; inside the prelude, the call that led there.
    at: Span,
    frame: Frame,
    /// Where a throw goes, if this function catches it.
    handler: Option<Label>,
    /// Slots below this outlast every exit, for a `finally` that has yet to run on it.
    needed_by_finally: Slot,

    nodes: Vec<Node<'a>>,
    cursor: usize,
    env: Env<'a>,

    variables: Vec<Variable>,
    /// Variables that the user's code has not named, and that take the first name that it gives them.
    unnamed: FxHashSet<Var>,
    implied: FxHashMap<Var, Implications>,
    slots: Vec<SlotInfo>,
    shared_at_load: Vec<Range<Slot>>,
    walks: Vec<Walk>,
    /// The members so far of the enum being evaluated.
    enum_members: Vec<(JsString, Expr)>,
    /// The top-level functions being lowered in place.
    inlined: Vec<Item>,

    callees: IndexMap<Instance, Effects>,
    reliances: IndexSet<Reliance>,
    /// Those that anything lowered so far may throw.
    error_classes: IndexSet<ErrorClass>,

    labels: usize,
    sites: u32,
    steps: usize,
    frames: usize,
}

/// One call of one function, lowered in place or not.
#[derive(Clone)]
struct Frame {
    /// `None` in the prelude.
    file: Option<File>,
    scope: Rc<Scope>,
    /// Where `return` goes, and the declared type of the result.
    result: Option<(Label, Option<Type>)>,
    targets: Vec<Target>,
}

struct SlotInfo {
    name: String,
    hint: Option<Type>,
    /// It belongs to the module, or to a function around the one being lowered.
    outlives_call: bool,
}

impl Frame {
    fn new(file: Option<File>, scope: Option<Rc<Scope>>) -> Self {
        Self { file, scope: scope.unwrap_or_default(), result: None, targets: Vec::new() }
    }
}

impl<'a> Lowerer<'a> {
    fn new(db: &'a dyn Db, file: File, at: swc_core::common::Span) -> Self {
        let mut lowerer = Self {
            db,
            at: file.span(db, at),
            frame: Frame::new(Some(file), None),
            handler: None,
            needed_by_finally: Slot(0),
            nodes: Vec::new(),
            cursor: 0,
            env: Env::default(),
            variables: Vec::new(),
            unnamed: FxHashSet::default(),
            implied: FxHashMap::default(),
            slots: Vec::new(),
            shared_at_load: Vec::new(),
            walks: Vec::new(),
            enum_members: Vec::new(),
            inlined: Vec::new(),
            callees: IndexMap::new(),
            reliances: IndexSet::new(),
            error_classes: IndexSet::new(),
            labels: 0,
            sites: 0,
            steps: 0,
            frames: 0,
        };
        lowerer.add_node();
        lowerer
    }

    fn diagnostic(&self, message: impl Into<String>, help: &str) -> Diagnostic {
        Diagnostic::unsupported(self.at.clone(), message, help)
    }

    fn unsupported<T>(&self, message: impl Into<String>, help: &str) -> Flow<T> {
        Err(Stop::Unsupported(self.diagnostic(message, help).into()))
    }

    fn at_node<T>(&mut self, span: swc_core::common::Span, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return self.unsupported(
                "this function is too large once its closures are written out",
                "move parts to top-level functions",
            );
        }
        let Some(file) = self.frame.file else { return work(self) };
        let outer = std::mem::replace(&mut self.at, file.span(self.db, span));
        let result = work(self);
        self.at = outer;
        result
    }

    fn in_frame<T>(&mut self, frame: Frame, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        if self.frames >= MAX_CALLS_IN_PLACE {
            return self.unsupported(
                "this recursion goes through closures, which are written out in place",
                "recurse between top-level functions that take only data",
            );
        }
        let outer = std::mem::replace(&mut self.frame, frame);
        self.frames += 1;
        let result = work(self);
        self.frames -= 1;
        self.frame = outer;
        result
    }

    fn hint(&self, ty: &TsType) -> Option<Type> {
        Resolver::new(self.db, self.frame.file?).hint(ty)
    }

    fn data(&self, value: Val<'a>) -> Flow<Data> {
        match value {
            Val::Data(data) => Ok(data),
            Val::Static(_) => {
                self.unsupported("a function, error or pattern is used as data here", "store a tag, and `switch` on it")
            }
        }
    }

    fn variable(&mut self, name: &str, ty: Type) -> Var {
        let var = Var(self.variables.len() as u32);
        self.variables.push(Variable { name: name.into(), ty });
        if name == TEMPORARY || self.frame.file.is_none() {
            self.unnamed.insert(var);
        }
        var
    }

    fn reference(&self, var: Var) -> Expr {
        Expr::var(var, self.variables[var.0 as usize].ty.clone())
    }

    fn new_site(&mut self) -> Site {
        self.sites += 1;
        Site(self.sites - 1)
    }

    fn effects(&self, expr: &Expr) -> Effects {
        Effects::of(expr, |callee| self.callees[callee.0 as usize])
    }

    /// The value as something that can be mentioned again at no cost.
    fn share(&mut self, expr: Expr) -> Expr {
        if build::is_cheap(&expr) { expr } else { self.emit(TEMPORARY, expr) }
    }

    fn share_data(&mut self, data: Data) -> Data {
        Data { expr: self.share(data.expr), origin: data.origin }
    }
}
