//! What lowering knows of a JavaScript value, and where variables keep theirs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use eutaxy_ir::{Diagnostic, Expr, JsString, Regex, Type};
use rustc_hash::FxHashMap;
use swc_core::ecma::ast::{self, Id};

use super::build;
use super::facts::Facts;
use super::origin::Origin;
use crate::PropertyKind;
use crate::ast::FunctionView;
use crate::database::File;
use crate::names::Item;

#[derive(Clone)]
pub enum Val<'a> {
    Data(Data),
    Static(Rc<Static<'a>>),
}

/// A value that exists in the IR. Its expression cannot throw or loop, so it may be dropped or repeated.
#[derive(Clone)]
pub struct Data {
    pub expr: Expr,
    pub origin: Origin,
}

/// A value that exists only while lowering.
pub enum Static<'a> {
    Closure(Closure<'a>),
    Function(Item),
    /// By its path, such as `Math` or `Math.floor`.
    Builtin(String),
    Namespace(File),
    /// An object literal that has such a value among its members.
    Object(Vec<(JsString, Slot)>),
    Regex(Arc<Regex>),
    ErrorClass(ErrorClass),
    /// The slot holds the name of its class.
    Error(Slot),
    /// What `forall` or `total` gives.
    Property {
        kind: PropertyKind,
        arguments: Vec<Val<'a>>,
    },
}

#[derive(Clone)]
pub struct Closure<'a> {
    pub source: FunctionSource<'a>,
    /// The name by which it can call itself.
    pub name: Option<Id>,
    pub scope: Rc<Scope>,
    /// `None` for the prelude.
    pub file: Option<File>,
}

#[derive(Clone, Copy)]
pub enum FunctionSource<'a> {
    Arrow(&'a ast::ArrowExpr),
    Function(&'a ast::Function),
}

/// A class and then its ancestors, each by its file (none if built in) and name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ErrorClass(pub Vec<(Option<File>, String)>);

/// A variable of the source, or a temporary that must see mutations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(pub usize);

/// The names of one call of one function. swc has made each declaration's name distinct.
#[derive(Default)]
pub struct Scope {
    pub slots: RefCell<FxHashMap<Id, Slot>>,
    pub parent: Option<Rc<Scope>>,
}

/// The state at one point of the code.
#[derive(Clone, Default)]
pub struct Env<'a> {
    pub bindings: BTreeMap<Slot, Rc<Binding<'a>>>,
    pub facts: Facts,
}

pub struct Binding<'a> {
    /// Or why the variable can no longer be read.
    pub value: Result<Val<'a>, Diagnostic>,
    /// The node of the control flow at which it got this value.
    pub since: usize,
}

impl Scope {
    pub fn find(&self, name: &Id) -> Option<Slot> {
        self.slots.borrow().get(name).copied().or_else(|| self.parent.as_ref()?.find(name))
    }
}

impl<'a> FunctionSource<'a> {
    pub fn of(expr: &'a ast::Expr) -> Option<Self> {
        match crate::ast::bare(expr) {
            ast::Expr::Arrow(arrow) => Some(Self::Arrow(arrow)),
            ast::Expr::Fn(function) => Some(Self::Function(&function.function)),
            _ => None,
        }
    }

    pub fn view(self) -> FunctionView<'a> {
        match self {
            Self::Arrow(arrow) => FunctionView::of_arrow(arrow),
            Self::Function(function) => FunctionView::of_function(function),
        }
    }

    pub fn to_expression(self) -> ast::Expr {
        match self {
            Self::Arrow(arrow) => arrow.clone().into(),
            Self::Function(function) => ast::FnExpr { ident: None, function: function.clone().into() }.into(),
        }
    }
}

impl Data {
    pub fn new(expr: Expr, origin: Origin) -> Self {
        if expr.ty.is_primitive() { expr.into() } else { Self { expr, origin } }
    }

    pub fn ty(&self) -> &Type {
        &self.expr.ty
    }

    /// The same JavaScript value, written another way.
    pub fn as_expr(&self, expr: Expr) -> Self {
        Self::new(expr, self.origin.clone())
    }

    /// The origin of whatever is directly inside.
    pub fn contents(&self) -> Origin {
        let holds_objects = self.ty().members().iter().flat_map(Type::children).any(|child| !child.is_primitive());
        if holds_objects {
            self.origin.part(None)
        } else {
            Origin { keys_in_order: self.origin.keys_in_order, ..Origin::default() }
        }
    }

    /// An element or field; see [`Origin::part`].
    pub fn part(&self, expr: Expr, name: Option<&JsString>) -> Self {
        Self::new(expr, self.origin.part(name))
    }
}

/// Nothing in it is the function's own.
impl From<Expr> for Data {
    fn from(expr: Expr) -> Self {
        let origin = Origin { keys_in_order: expr.ty.is_primitive(), ..Origin::default() };
        Self { expr, origin }
    }
}

impl<'a> Val<'a> {
    pub fn undefined() -> Self {
        build::undefined().into()
    }

    pub fn as_data(&self) -> Option<&Data> {
        if let Self::Data(data) = self { Some(data) } else { None }
    }

    pub fn as_static(&self) -> Option<&Static<'a>> {
        if let Self::Static(value) = self { Some(value) } else { None }
    }
}

impl From<Data> for Val<'_> {
    fn from(data: Data) -> Self {
        Self::Data(data)
    }
}

impl From<Expr> for Val<'_> {
    fn from(expr: Expr) -> Self {
        Self::Data(expr.into())
    }
}

impl<'a> From<Static<'a>> for Val<'a> {
    fn from(value: Static<'a>) -> Self {
        Self::Static(Rc::new(value))
    }
}

impl Binding<'_> {
    pub fn data(&self) -> Option<&Data> {
        self.value.as_ref().ok()?.as_data()
    }
}
