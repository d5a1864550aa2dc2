//! Small views of swc's syntax tree.

use eutaxy_ir::JsString;
use rustc_hash::FxHashSet;
use swc_core::common::Span;
use swc_core::ecma::ast::*;
use swc_core::ecma::visit::{Visit, VisitWith};

use crate::syntax::js_string;

/// A function or an arrow.
#[derive(Clone)]
pub struct FunctionView<'a> {
    pub parameters: Vec<&'a Pat>,
    pub body: Body<'a>,
    pub result: Option<&'a TsType>,
    pub type_parameters: Option<&'a TsTypeParamDecl>,
    /// Async, or a generator.
    pub suspends: bool,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum Body<'a> {
    Statements(&'a [Stmt]),
    Expression(&'a Expr),
}

impl<'a> FunctionView<'a> {
    pub fn of_function(function: &'a Function) -> Self {
        Self {
            parameters: function.params.iter().map(|parameter| &parameter.pat).collect(),
            body: Body::Statements(function.body.as_ref().map_or(&[], |body| &body.stmts)),
            result: function.return_type.as_ref().map(|annotation| &*annotation.type_ann),
            type_parameters: function.type_params.as_deref(),
            suspends: function.is_async || function.is_generator,
            span: function.span,
        }
    }

    pub fn of_arrow(arrow: &'a ArrowExpr) -> Self {
        Self {
            parameters: arrow.params.iter().collect(),
            body: match &*arrow.body {
                ArrowFunctionBody::FunctionBody(body) => Body::Statements(&body.stmts),
                ArrowFunctionBody::Expr(expr) => Body::Expression(expr),
            },
            result: arrow.return_type.as_ref().map(|annotation| &*annotation.type_ann),
            type_parameters: arrow.type_params.as_deref(),
            suspends: arrow.is_async || arrow.is_generator,
            span: arrow.span,
        }
    }

    pub fn of_expression(expr: &'a Expr) -> Option<Self> {
        match bare(expr) {
            Expr::Arrow(arrow) => Some(Self::of_arrow(arrow)),
            Expr::Fn(function) => Some(Self::of_function(&function.function)),
            _ => None,
        }
    }

    pub fn visit<V: Visit>(&self, visitor: &mut V) {
        self.parameters.iter().for_each(|parameter| parameter.visit_with(visitor));
        match self.body {
            Body::Statements(statements) => statements.iter().for_each(|statement| statement.visit_with(visitor)),
            Body::Expression(expr) => expr.visit_with(visitor),
        }
    }

    pub fn contents(&self) -> Contents {
        let mut contents = Contents::default();
        self.visit(&mut contents);
        contents
    }
}

/// Without parentheses and what only the type checker reads.
pub fn bare(mut expr: &Expr) -> &Expr {
    loop {
        expr = match expr {
            Expr::Paren(inner) => &inner.expr,
            Expr::TsAs(inner) => &inner.expr,
            Expr::TsTypeAssertion(inner) => &inner.expr,
            Expr::TsConstAssertion(inner) => &inner.expr,
            Expr::TsNonNull(inner) => &inner.expr,
            Expr::TsSatisfies(inner) => &inner.expr,
            Expr::TsInstantiation(inner) => &inner.expr,
            _ => return expr,
        }
    }
}

/// What an assignment, `++` or `delete` acts on.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Name(&'a Ident),
    Member(&'a MemberExpr),
}

impl<'a> Place<'a> {
    pub fn of_expression(expr: &'a Expr) -> Option<Self> {
        match bare(expr) {
            Expr::Ident(name) => Some(Self::Name(name)),
            Expr::Member(member) => Some(Self::Member(member)),
            _ => None,
        }
    }

    pub fn of_target(target: &'a SimpleAssignTarget) -> Option<Self> {
        Self::of_expression(match target {
            SimpleAssignTarget::Ident(name) => return Some(Self::Name(&name.id)),
            SimpleAssignTarget::Member(member) => return Some(Self::Member(member)),
            SimpleAssignTarget::Paren(inner) => &inner.expr,
            SimpleAssignTarget::TsAs(inner) => &inner.expr,
            SimpleAssignTarget::TsSatisfies(inner) => &inner.expr,
            SimpleAssignTarget::TsNonNull(inner) => &inner.expr,
            SimpleAssignTarget::TsTypeAssertion(inner) => &inner.expr,
            _ => return None,
        })
    }

    /// Each place that a pattern fills.
    pub fn all_in(pattern: &'a Pat) -> Vec<Self> {
        match pattern {
            Pat::Ident(name) => vec![Self::Name(&name.id)],
            Pat::Expr(expr) => Self::of_expression(expr).into_iter().collect(),
            Pat::Assign(inner) => Self::all_in(&inner.left),
            Pat::Rest(inner) => Self::all_in(&inner.arg),
            Pat::Array(array) => Self::all_in_array(array),
            Pat::Object(object) => Self::all_in_object(object),
            Pat::Invalid(_) => Vec::new(),
        }
    }

    pub fn all_in_target(target: &'a AssignTarget) -> Vec<Self> {
        match target {
            AssignTarget::Simple(simple) => Self::of_target(simple).into_iter().collect(),
            AssignTarget::Pat(AssignTargetPat::Array(array)) => Self::all_in_array(array),
            AssignTarget::Pat(AssignTargetPat::Object(object)) => Self::all_in_object(object),
            AssignTarget::Pat(AssignTargetPat::Invalid(_)) => Vec::new(),
        }
    }

    fn all_in_array(array: &'a ArrayPat) -> Vec<Self> {
        array.elems.iter().flatten().flat_map(Self::all_in).collect()
    }

    fn all_in_object(object: &'a ObjectPat) -> Vec<Self> {
        let places = |property: &'a ObjectPatProp| match property {
            ObjectPatProp::KeyValue(pair) => Self::all_in(&pair.value),
            ObjectPatProp::Assign(shorthand) => vec![Self::Name(&shorthand.key.id)],
            ObjectPatProp::Rest(rest) => Self::all_in(&rest.arg),
        };
        object.props.iter().flat_map(places).collect()
    }

    pub fn name(self) -> Option<&'a Ident> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }
}

pub fn bound_names(pattern: &Pat) -> Vec<Ident> {
    Place::all_in(pattern).into_iter().filter_map(Place::name).cloned().collect()
}

/// The name of a parameter that is not destructured.
pub fn plain_name(pattern: &Pat) -> Option<&str> {
    match pattern {
        Pat::Ident(name) => Some(&name.sym),
        Pat::Assign(inner) => plain_name(&inner.left),
        Pat::Rest(inner) => plain_name(&inner.arg),
        _ => None,
    }
}

pub fn annotation(pattern: &Pat) -> Option<&TsType> {
    let annotation = match pattern {
        Pat::Ident(name) => &name.type_ann,
        Pat::Array(array) => &array.type_ann,
        Pat::Object(object) => &object.type_ann,
        Pat::Rest(rest) => &rest.type_ann,
        Pat::Assign(inner) => return annotation(&inner.left),
        Pat::Expr(_) | Pat::Invalid(_) => return None,
    };
    annotation.as_ref().map(|annotation| &*annotation.type_ann)
}

/// The name in `x.name` or `x["name"]`.
pub fn property_name(property: &MemberProp) -> Option<&str> {
    match property {
        MemberProp::Ident(name) => Some(&name.sym),
        MemberProp::Computed(computed) => bare(&computed.expr).as_lit()?.as_str()?.value.as_str(),
        MemberProp::PrivateName(_) => None,
    }
}

/// The name of a property whose key is not computed.
pub fn written_key(key: &PropName) -> Option<JsString> {
    match key {
        PropName::Ident(name) => Some(name.sym.as_str().into()),
        PropName::Str(text) => Some(js_string(&text.value)),
        PropName::Num(number) => Some(eutaxy_ir::number::to_string(number.value).as_str().into()),
        PropName::BigInt(value) => Some(value.value.to_string().as_str().into()),
        PropName::Computed(_) => None,
    }
}

pub fn enum_member_name(member: &TsEnumMember) -> JsString {
    match &member.id {
        TsEnumMemberId::Ident(name) => name.sym.as_str().into(),
        TsEnumMemberId::Str(text) => js_string(&text.value),
    }
}

/// What a piece of code mentions.
#[derive(Default)]
pub struct Contents {
    /// In order, with repeats.
    pub names: Vec<Id>,
    pub calls: bool,
    pub reads_members: bool,
    pub uses_this: bool,
}

impl Contents {
    pub fn of(node: &impl VisitWith<Self>) -> Self {
        let mut contents = Self::default();
        node.visit_with(&mut contents);
        contents
    }
}

impl Visit for Contents {
    fn visit_ident(&mut self, name: &Ident) {
        self.names.push(name.to_id());
    }

    fn visit_this_expr(&mut self, _: &ThisExpr) {
        self.uses_this = true;
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.calls |= matches!(expr, Expr::Call(_) | Expr::New(_) | Expr::TaggedTpl(_));
        self.reads_members |= matches!(expr, Expr::Member(member) if !member.obj.is_meta_prop() && !member.obj.is_this() && !member.obj.as_member().is_some_and(|inner| inner.obj.is_this() && inner.prop.is_ident_with("constructor")));
        expr.visit_children_with(self);
    }

    fn visit_opt_call(&mut self, call: &OptCall) {
        self.calls = true;
        call.visit_children_with(self);
    }

    fn visit_ts_type(&mut self, _: &TsType) {}
}

/// Collects the names that are assigned to.
#[derive(Default)]
pub struct Written(FxHashSet<Id>);

impl Written {
    pub fn in_node(node: &impl VisitWith<Self>) -> FxHashSet<Id> {
        let mut written = Self::default();
        node.visit_with(&mut written);
        written.0
    }

    fn note<'a>(&mut self, places: impl IntoIterator<Item = Place<'a>>) {
        self.0.extend(places.into_iter().filter_map(Place::name).map(Ident::to_id));
    }
}

impl Visit for Written {
    fn visit_assign_target(&mut self, target: &AssignTarget) {
        self.note(Place::all_in_target(target));
        target.visit_children_with(self);
    }

    fn visit_update_expr(&mut self, update: &UpdateExpr) {
        self.note(Place::of_expression(&update.arg));
        update.visit_children_with(self);
    }

    fn visit_for_head(&mut self, head: &ForHead) {
        self.note(head.as_pat().map(|pattern| Place::all_in(pattern)).unwrap_or_default());
        head.visit_children_with(self);
    }
}
