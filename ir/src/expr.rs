//! Expressions: pure, strict, evaluated left to right.

use std::sync::Arc;

use crate::{Field, FuncId, JsString, Op, Regex, Span, Type, Value, with_stack};

/// An index into [`crate::Function::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    /// The TypeScript that it came from, where that is known.
    pub span: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    /// Any value that the expression's type admits, with the name of the module constant that holds it.
    Const {
        value: Value,
        name: Option<Arc<str>>,
    },
    Var(Var),
    Let {
        var: Var,
        value: Box<Expr>,
        body: Box<Expr>,
    },
    /// Also `&&` and `||`: see [`Expr::as_and`] and [`Expr::as_or`].
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Op(Op, Vec<Expr>),
    Call(FuncId, Vec<Expr>),
    /// Whether the whole string is in the language.
    Matches(Box<Expr>, Arc<Regex>),

    Record(Vec<FieldInit>),
    /// Of a record, never of a union. An absent field reads as `undefined`.
    Field(Box<Expr>, JsString),
    /// Whether an optional field is present.
    HasField(Box<Expr>, JsString),
    Tuple(Vec<Expr>),
    /// Of a tuple.
    Element(Box<Expr>, usize),
    Array(Vec<Expr>),

    /// Whether a union's value is in one of the given members.
    Is(Box<Expr>, Type),
    /// The same value, as some members of its union. A test on the way here has shown that it is one of them.
    Narrow(Box<Expr>),
    /// The same value, as a type that its own [`Type::fits`].
    Widen(Box<Expr>),

    /// An array method whose callback changes nothing.
    Each(Box<Each>),
    Loop(Box<Loop>),
    /// The next round of the nearest loop, with its new state. Only in tail position of that loop's body.
    Continue(Vec<Expr>),

    /// Throws an error of the named class.
    Throw(JsString),
    /// `error` is the class name, a string. It catches `Throw` only.
    Try {
        body: Box<Expr>,
        error: Var,
        handler: Box<Expr>,
    },
    /// From here on the IR does not say what JavaScript does, for the given reason. A proof must show that this is
    /// never reached; an input that reaches it says nothing until it is run on the real code.
    Unmodelled(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldInit {
    pub name: JsString,
    pub value: Expr,
    /// Makes the field optional: where this is false the field is absent, and so reads as `undefined`.
    pub present: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    Map,
    /// The body is an array.
    FlatMap,
    Filter,
    Some,
    Every,
    /// The element's type, or `undefined`.
    Find,
    FindIndex,
}

/// The array that is walked, and the variables that hold each element and its index.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub array: Expr,
    pub element: Var,
    pub index: Option<Var>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Each {
    pub method: Method,
    pub source: Source,
    pub body: Expr,
}

/// Tail recursion in place. Each path through the body ends in `Continue`, or in the value of the whole loop.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    /// With it there is one round for each element, and then the expression, which sees the state, gives the value.
    pub over: Option<(Source, Expr)>,
    /// Each variable with its first value.
    pub state: Vec<(Var, Expr)>,
    pub body: Expr,
}

impl Method {
    pub const ALL: [Self; 7] =
        [Self::Map, Self::FlatMap, Self::Filter, Self::Some, Self::Every, Self::Find, Self::FindIndex];

    /// As in JavaScript.
    pub fn name(self) -> &'static str {
        match self {
            Self::Map => "map",
            Self::FlatMap => "flatMap",
            Self::Filter => "filter",
            Self::Some => "some",
            Self::Every => "every",
            Self::Find => "find",
            Self::FindIndex => "findIndex",
        }
    }
}

/// One definition of the order of children, for shared and for mutable references.
macro_rules! children {
    ($kind:expr, $iter:ident $(, $mutable:tt)?) => {
        match $kind {
            ExprKind::Const { .. } | ExprKind::Var(_) | ExprKind::Throw(_) | ExprKind::Unmodelled(_) => Vec::new(),
            ExprKind::Let { value, body, .. } => vec![value, body],
            ExprKind::If { condition, then, otherwise } => vec![condition, then, otherwise],
            ExprKind::Try { body, handler, .. } => vec![body, handler],
            ExprKind::Op(_, all)
            | ExprKind::Call(_, all)
            | ExprKind::Tuple(all)
            | ExprKind::Array(all)
            | ExprKind::Continue(all) => all.$iter().collect(),
            ExprKind::Matches(inner, _)
            | ExprKind::Field(inner, _)
            | ExprKind::HasField(inner, _)
            | ExprKind::Element(inner, _)
            | ExprKind::Is(inner, _)
            | ExprKind::Narrow(inner)
            | ExprKind::Widen(inner) => vec![inner],
            ExprKind::Record(fields) => fields
                .$iter()
                .flat_map(|FieldInit { value, present, .. }| std::iter::once(value).chain(present))
                .collect(),
            ExprKind::Each(each) => vec![&$($mutable)? each.source.array, &$($mutable)? each.body],
            ExprKind::Loop(inner) => {
                let Loop { over, state, body } = &$($mutable)? **inner;
                let (array, done) = over.$iter().map(|(Source { array, .. }, done)| (array, done)).next().unzip();
                array.into_iter().chain(state.$iter().map(|(_, first)| first)).chain([body]).chain(done).collect()
            }
        }
    };
}

impl Expr {
    /// For the kinds whose type follows from their parts. An ill-typed one gets `never`, and fails verification.
    pub fn new(kind: ExprKind) -> Self {
        let ty = kind.derived_type().unwrap_or(Type::Never);
        Self::typed(kind, ty)
    }

    pub fn typed(kind: ExprKind, ty: Type) -> Self {
        Self { kind, ty, span: None }
    }

    pub fn constant(value: impl Into<Value>, ty: Type) -> Self {
        Self::typed(ExprKind::Const { value: value.into(), name: None }, ty)
    }

    pub fn boolean(value: bool) -> Self {
        Self::constant(value, Type::Bool)
    }

    pub fn number(value: f64) -> Self {
        Self::constant(value, Type::Number)
    }

    pub fn var(var: Var, ty: Type) -> Self {
        Self::typed(ExprKind::Var(var), ty)
    }

    pub fn op(op: Op, operands: impl Into<Vec<Expr>>) -> Self {
        Self::new(ExprKind::Op(op, operands.into()))
    }

    pub fn bind(var: Var, value: Expr, body: Expr) -> Self {
        Self::new(ExprKind::Let { var, value: value.into(), body: body.into() })
    }

    pub fn branch(condition: Expr, then: Expr, otherwise: Expr) -> Self {
        Self::new(ExprKind::If { condition: condition.into(), then: then.into(), otherwise: otherwise.into() })
    }

    pub fn as_const(&self) -> Option<&Value> {
        if let ExprKind::Const { value, .. } = &self.kind { Some(value) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(value) = self.as_const()? { Some(*value) } else { None }
    }

    /// The sides of `if a then b else false`.
    pub fn as_and(&self) -> Option<(&Expr, &Expr)> {
        let ExprKind::If { condition, then, otherwise } = &self.kind else { return None };
        (self.ty == Type::Bool && otherwise.as_bool() == Some(false)).then_some((condition, then))
    }

    /// The sides of `if a then true else b`.
    pub fn as_or(&self) -> Option<(&Expr, &Expr)> {
        let ExprKind::If { condition, then, otherwise } = &self.kind else { return None };
        (self.ty == Type::Bool && then.as_bool() == Some(true)).then_some((condition, otherwise))
    }

    pub fn children(&self) -> Vec<&Expr> {
        children!(&self.kind, iter)
    }

    pub fn children_mut(&mut self) -> Vec<&mut Expr> {
        children!(&mut self.kind, iter_mut, mut)
    }

    /// This expression and all inside it, parents first.
    pub fn descendants(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children().into_iter().rev());
            Some(next)
        })
    }

    /// Calls `change` on every expression, children first.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Expr)) {
        with_stack(|| self.children_mut().into_iter().for_each(|child| child.rewrite(change)));
        change(self);
    }

    pub fn uses(&self, var: Var) -> bool {
        self.descendants().any(|expr| expr.kind == ExprKind::Var(var))
    }
}

impl ExprKind {
    /// `None` if the parts are ill-typed, or if the type is not theirs to say.
    pub(crate) fn derived_type(&self) -> Option<Type> {
        match self {
            Self::Const { .. } | Self::Var(_) | Self::Call(..) | Self::Array(_) | Self::Narrow(_) | Self::Widen(_) => {
                None
            }
            Self::Continue(_) | Self::Throw(_) | Self::Unmodelled(_) => Some(Type::Never),
            Self::Let { body, .. } => Some(body.ty.clone()),
            Self::If { condition, then, otherwise } => {
                common_type(then, otherwise).filter(|_| condition.ty == Type::Bool)
            }
            Self::Try { body, handler, .. } => common_type(body, handler),
            Self::Op(op, operands) => op.result_type(&operands.iter().map(|operand| &operand.ty).collect::<Vec<_>>()),
            Self::Matches(text, _) => (text.ty == Type::String).then_some(Type::Bool),
            Self::Record(fields) => {
                let field = |FieldInit { name, value, present }: &FieldInit| {
                    let readable = |present: &Expr| present.ty == Type::Bool && Type::Undefined.fits(&value.ty);
                    let field = Field { name: name.clone(), ty: value.ty.clone(), optional: present.is_some() };
                    present.as_ref().is_none_or(readable).then_some(field)
                };
                Some(Type::record(fields.iter().map(field).collect::<Option<Vec<_>>>()?))
            }
            Self::Field(record, name) => Some(record.ty.field(name)?.ty.clone()),
            Self::HasField(record, name) => record.ty.field(name)?.optional.then_some(Type::Bool),
            Self::Tuple(elements) => Some(Type::tuple(elements.iter().map(|element| element.ty.clone()))),
            Self::Element(tuple, index) => {
                if let Type::Tuple(types) = &tuple.ty {
                    types.get(*index).cloned()
                } else {
                    None
                }
            }
            Self::Is(union, members) => is_part(members, &union.ty).then_some(Type::Bool),
            Self::Each(each) => {
                let Type::Array(element) = &each.source.array.ty else { return None };
                match (each.method, &each.body.ty) {
                    (Method::Map, body) => Some(Type::array(body.clone())),
                    (Method::FlatMap, body @ Type::Array(_)) => Some(body.clone()),
                    (Method::Filter, Type::Bool) => Some(each.source.array.ty.clone()),
                    (Method::Some | Method::Every, Type::Bool) => Some(Type::Bool),
                    (Method::Find, Type::Bool) => Some(element.or_undefined()),
                    (Method::FindIndex, Type::Bool) => Some(Type::Number),
                    _ => None,
                }
            }
            Self::Loop(inner) => match &inner.over {
                Some((_, done)) => common_type(&inner.body, done),
                None => Some(inner.body.ty.clone()),
            },
        }
    }
}

fn common_type(a: &Expr, b: &Expr) -> Option<Type> {
    match (&a.ty, &b.ty) {
        (Type::Never, other) | (other, Type::Never) => Some(other.clone()),
        (a, b) => (a == b).then(|| a.clone()),
    }
}

/// Whether `part` is some, but not all, of the members of `whole`.
pub(crate) fn is_part(part: &Type, whole: &Type) -> bool {
    (1..whole.members().len()).contains(&part.members().len())
        && part.members().iter().all(|member| whole.members().binary_search(member).is_ok())
}
