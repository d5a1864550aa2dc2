//! Where references go in one file, ignoring order and conditions, and what is written through them.

use std::sync::Arc;

use eutaxy_ir::Span;
use rustc_hash::FxHashMap;
use swc_core::common::{Spanned, SyntaxContext};
use swc_core::ecma::ast::*;
use swc_core::ecma::visit::{Visit, VisitWith};

use crate::ast::{Body, FunctionView, Place, bare, property_name};
use crate::syntax::span;

const MUTATING_METHODS: &[&str] = &[
    "add",
    "clear",
    "copyWithin",
    "delete",
    "fill",
    "pop",
    "push",
    "reverse",
    "set",
    "shift",
    "sort",
    "splice",
    "unshift",
];
const MUTATING_FUNCTIONS: &[&str] =
    &["assign", "defineProperties", "defineProperty", "deleteProperty", "set", "setPrototypeOf"];
/// They give a new array.
const COPYING_METHODS: &[&str] = &[
    "concat",
    "entries",
    "filter",
    "flat",
    "flatMap",
    "from",
    "fromEntries",
    "keys",
    "map",
    "of",
    "slice",
    "toReversed",
    "toSorted",
    "toSpliced",
    "values",
    "with",
];
/// They give a primitive.
const READING_METHODS: &[&str] = &[
    "charAt",
    "endsWith",
    "every",
    "findIndex",
    "findLastIndex",
    "forEach",
    "has",
    "hasOwn",
    "includes",
    "indexOf",
    "isArray",
    "join",
    "lastIndexOf",
    "localeCompare",
    "padEnd",
    "padStart",
    "repeat",
    "replace",
    "replaceAll",
    "some",
    "split",
    "startsWith",
    "test",
    "toFixed",
    "toString",
];
const PICKING_METHODS: &[&str] = &["at", "find", "findLast", "freeze", "get", "reduce", "reduceRight"];
/// Their functions keep nothing that they are given.
const FORGETFUL_GLOBALS: &[&str] = &[
    "BigInt",
    "Boolean",
    "Date",
    "Error",
    "JSON",
    "Math",
    "Number",
    "RangeError",
    "RegExp",
    "String",
    "TypeError",
    "console",
    "isFinite",
    "isNaN",
    "parseFloat",
    "parseInt",
    "structuredClone",
];

/// Something that can hold a reference.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    Variable(Id),
    Global(String),
    /// Of the function that the variable names.
    Parameter(Id, usize),
    Result(Id),
}

/// How a value was reached from another: so many members in, and then inside so many new objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Route {
    pub members: u32,
    pub wrappers: u32,
}

impl Route {
    /// Reading a member takes a wrapper off, if there is one.
    pub fn then(self, next: Route) -> Route {
        let unwrapped = self.wrappers.min(next.members);
        Route { members: self.members + next.members - unwrapped, wrappers: self.wrappers - unwrapped + next.wrappers }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Use {
    FlowsTo(Holder, Span),
    Written(Span),
    /// Handed to code that cannot be followed.
    Escapes(Span),
}

#[derive(Default, PartialEq)]
pub struct Flows {
    pub uses: FxHashMap<Holder, Vec<(Route, Use)>>,
    /// Each named function's number of parameters.
    pub functions: FxHashMap<Id, usize>,
    /// Writes that reach a prototype or a global without naming it plainly.
    pub patches: Vec<Span>,
}

type Origins = Vec<(Holder, Route)>;

/// So many members in or, if negative, inside so many new objects.
fn moved(origins: Origins, steps: i32) -> Origins {
    let step = Route { members: steps.max(0).unsigned_abs(), wrappers: steps.min(0).unsigned_abs() };
    origins.into_iter().map(|(holder, route)| (holder, route.then(step))).collect()
}

/// The value, or its members, or theirs.
fn any_part(origins: Origins) -> Origins {
    (0..3).flat_map(|steps| moved(origins.clone(), steps)).collect()
}

impl Flows {
    pub fn of(module: &Module, path: &Arc<str>, outer_scopes: [SyntaxContext; 2]) -> Self {
        let mut walker = Walker { flows: Self::default(), path, globals: outer_scopes[0], returned: Vec::new() };
        module.visit_with(&mut walker);
        walker.flows
    }
}

struct Walker<'a> {
    flows: Flows,
    path: &'a Arc<str>,
    globals: SyntaxContext,
    /// By the function being walked.
    returned: Origins,
}

impl Walker<'_> {
    fn note(&mut self, origins: &Origins, used: Use) {
        for (holder, route) in origins {
            self.flows.uses.entry(holder.clone()).or_default().push((*route, used.clone()));
        }
    }

    fn flow(&mut self, origins: &Origins, to: Holder, at: swc_core::common::Span) {
        self.note(origins, Use::FlowsTo(to, span(self.path, at)));
    }

    fn holder(&self, name: &Ident) -> Holder {
        if name.ctxt == self.globals { Holder::Global(name.sym.to_string()) } else { Holder::Variable(name.to_id()) }
    }

    fn global<'e>(&self, expr: &'e Expr) -> Option<&'e str> {
        bare(expr).as_ident().filter(|name| name.ctxt == self.globals).map(|name| name.sym.as_str())
    }

    /// Notes a write to `target`, after which whatever holds it holds `stored` too.
    fn write(&mut self, target: &Origins, stored: &Origins, at: swc_core::common::Span) {
        self.note(target, Use::Written(span(self.path, at)));
        for (holder, route) in target.iter().filter(|(_, route)| route.wrappers == 0) {
            self.flow(&moved(stored.clone(), -1 - route.members as i32), holder.clone(), at);
        }
    }

    fn fill(&mut self, place: Place, origins: &Origins) {
        match place {
            Place::Name(name) if name.ctxt == self.globals => {
                self.write(&vec![(self.holder(name), Route::default())], origins, name.span);
            }
            Place::Name(name) => self.flow(origins, self.holder(name), name.span),
            Place::Member(member) => {
                let target = match self.global(&member.obj) {
                    Some("globalThis") => self.member(member),
                    _ => self.value(&member.obj),
                };
                if reaches_prototype(&member.obj) {
                    self.flows.patches.push(span(self.path, member.span));
                }
                self.write(&target, origins, member.span);
            }
        }
    }

    fn bind(&mut self, pattern: &Pat, origins: &Origins) {
        match pattern {
            Pat::Assign(default) => {
                let origins = [origins.clone(), self.value(&default.right)].concat();
                self.bind(&default.left, &origins);
            }
            Pat::Rest(rest) => self.bind(&rest.arg, &moved(origins.clone(), -1)),
            Pat::Array(array) => {
                array.elems.iter().flatten().for_each(|element| self.bind(element, &moved(origins.clone(), 1)));
            }
            Pat::Object(object) => {
                let members = moved(origins.clone(), 1);
                for property in &object.props {
                    match property {
                        ObjectPatProp::KeyValue(pair) => self.bind(&pair.value, &members),
                        ObjectPatProp::Rest(rest) => self.bind(&rest.arg, &moved(members.clone(), -1)),
                        ObjectPatProp::Assign(shorthand) => {
                            let default = shorthand.value.as_ref().map(|value| self.value(value)).unwrap_or_default();
                            self.fill(Place::Name(&shorthand.key), &[members.clone(), default].concat());
                        }
                    }
                }
            }
            _ => Place::all_in(pattern).into_iter().for_each(|place| self.fill(place, origins)),
        }
    }

    /// Walks a function whose parameters get `given`, and gives what it returns.
    fn function(&mut self, function: &FunctionView, given: impl Fn(usize) -> Origins) -> Origins {
        let outer = std::mem::take(&mut self.returned);
        for (at, parameter) in function.parameters.iter().enumerate() {
            self.bind(parameter, &given(at));
        }
        match function.body {
            Body::Statements(statements) => statements.iter().for_each(|statement| statement.visit_with(self)),
            Body::Expression(expr) => self.returned = self.value(expr),
        }
        std::mem::replace(&mut self.returned, outer)
    }

    fn named_function(&mut self, name: &Ident, function: &FunctionView) {
        self.flows.functions.insert(name.to_id(), function.parameters.len());
        let returned = self.function(function, |at| vec![(Holder::Parameter(name.to_id(), at), Route::default())]);
        self.flow(&returned, Holder::Result(name.to_id()), function.span);
    }

    /// Whoever calls it is out of sight, and gets what it returns.
    fn anonymous_function(&mut self, function: &FunctionView) {
        let returned = self.function(function, |_| Vec::new());
        self.note(&returned, Use::Escapes(span(self.path, function.span)));
    }

    fn member(&mut self, member: &MemberExpr) -> Origins {
        member.prop.visit_with(self);
        match (self.global(&member.obj), property_name(&member.prop)) {
            (Some("globalThis"), Some(name)) => vec![(Holder::Global(name.into()), Route::default())],
            _ => moved(self.value(&member.obj), 1),
        }
    }

    fn elements<'e>(&mut self, elements: impl IntoIterator<Item = &'e ExprOrSpread>) -> Origins {
        elements
            .into_iter()
            .flat_map(|element| moved(self.value(&element.expr), element.spread.is_some().into()))
            .collect()
    }

    /// Walks the expression, and gives what its value may be or hold.
    fn value(&mut self, expr: &Expr) -> Origins {
        match bare(expr) {
            Expr::Ident(name) => vec![(self.holder(name), Route::default())],
            Expr::Member(member) => self.member(member),
            Expr::OptChain(chain) => match &*chain.base {
                OptChainBase::Member(member) => self.member(member),
                OptChainBase::Call(call) => self.call(&call.callee, &call.args, call.span),
            },
            Expr::Call(CallExpr { callee: Callee::Expr(callee), args, span, .. }) => self.call(callee, args, *span),
            Expr::New(new) => self.call(&new.callee, new.args.as_deref().unwrap_or_default(), new.span),
            Expr::Array(array) => moved(self.elements(array.elems.iter().flatten()), -1),
            Expr::Object(object) => {
                moved(object.props.iter().flat_map(|property| self.property(property)).collect(), -1)
            }
            Expr::Cond(choice) => {
                self.value(&choice.test);
                [self.value(&choice.cons), self.value(&choice.alt)].concat()
            }
            Expr::Bin(binary) => {
                let both = [self.value(&binary.left), self.value(&binary.right)].concat();
                if binary.op.may_short_circuit() { both } else { Vec::new() }
            }
            Expr::Seq(sequence) => sequence.exprs.iter().map(|expr| self.value(expr)).last().unwrap_or_default(),
            Expr::Await(inner) => self.value(&inner.arg),
            Expr::Assign(assignment) => {
                let stored = self.value(&assignment.right);
                let parts = if assignment.left.is_pat() { any_part(stored.clone()) } else { stored.clone() };
                Place::all_in_target(&assignment.left).into_iter().for_each(|place| self.fill(place, &parts));
                let earlier = assignment
                    .left
                    .as_simple()
                    .and_then(Place::of_target)
                    .filter(|_| assignment.op.may_short_circuit());
                match earlier {
                    Some(Place::Name(name)) => [stored, vec![(self.holder(name), Route::default())]].concat(),
                    Some(Place::Member(member)) => [stored, self.member(member)].concat(),
                    None => stored,
                }
            }
            Expr::Update(UpdateExpr { arg, .. }) | Expr::Unary(UnaryExpr { op: UnaryOp::Delete, arg, .. }) => {
                let chained = bare(arg).as_opt_chain().and_then(|chain| chain.base.as_member()).map(Place::Member);
                Place::of_expression(arg).or(chained).into_iter().for_each(|place| self.fill(place, &Vec::new()));
                Vec::new()
            }
            Expr::Unary(UnaryExpr { arg, .. }) => self.value(arg).into_iter().take(0).collect(),
            Expr::Tpl(template) => {
                template.exprs.iter().for_each(|part| drop(self.value(part)));
                Vec::new()
            }
            other => {
                match FunctionView::of_expression(other) {
                    Some(function) => self.anonymous_function(&function),
                    None => other.visit_children_with(self),
                }
                Vec::new()
            }
        }
    }

    fn property(&mut self, property: &PropOrSpread) -> Origins {
        match property {
            PropOrSpread::Spread(spread) => moved(self.value(&spread.expr), 1),
            PropOrSpread::Prop(property) => match &**property {
                Prop::Shorthand(name) => vec![(self.holder(name), Route::default())],
                Prop::KeyValue(pair) => self.value(&pair.value),
                other => {
                    other.visit_children_with(self);
                    Vec::new()
                }
            },
        }
    }

    fn call(&mut self, callee: &Expr, arguments: &[ExprOrSpread], at: swc_core::common::Span) -> Origins {
        let callee = bare(callee);
        let member = callee.as_member().or_else(|| callee.as_opt_chain()?.base.as_member());
        let global = self.global(member.map_or(callee, |member| &member.obj));
        let method = member.and_then(|member| property_name(&member.prop)).unwrap_or_default();
        let is_known = [MUTATING_METHODS, COPYING_METHODS, READING_METHODS, PICKING_METHODS].concat().contains(&method);
        match (global, member, callee) {
            (Some(name), ..) if FORGETFUL_GLOBALS.contains(&name) => {
                self.elements(arguments).into_iter().take(0).collect()
            }
            (Some("Set" | "Map"), None, _) => moved(moved(self.elements(arguments), 1), -1),
            (Some("Object" | "Reflect"), ..) if MUTATING_FUNCTIONS.contains(&method) && !arguments.is_empty() => {
                let (target, stored) = (self.value(&arguments[0].expr), any_part(self.elements(&arguments[1..])));
                if reaches_prototype(&arguments[0].expr) || self.global(&arguments[0].expr) == Some("globalThis") {
                    self.flows.patches.push(span(self.path, at));
                }
                self.write(&target, &moved(stored.clone(), 1), at);
                [target, moved(moved(stored, 1), -1)].concat()
            }
            (Some("Object" | "Array"), ..) if is_known && !arguments.is_empty() => {
                let first = self.value(&arguments[0].expr);
                if method == "freeze" { first } else { self.method(first, method, &arguments[1..], at) }
            }
            (_, Some(member), _) if is_known => {
                let receiver = self.value(&member.obj);
                self.method(receiver, method, arguments, at)
            }
            (None, None, Expr::Ident(name)) if arguments.iter().all(|argument| argument.spread.is_none()) => {
                for (position, argument) in arguments.iter().enumerate() {
                    let origins = self.value(&argument.expr);
                    self.flow(&origins, Holder::Parameter(name.to_id(), position), argument.span());
                }
                vec![(Holder::Result(name.to_id()), Route::default())]
            }
            _ => {
                let (callee, given) = (self.value(callee), self.elements(arguments));
                self.note(&given, Use::Escapes(span(self.path, at)));
                callee.into_iter().filter(|(holder, _)| !matches!(holder, Holder::Global(_))).collect()
            }
        }
    }

    /// A call of a method that arrays, sets, maps or strings have.
    fn method(
        &mut self,
        receiver: Origins,
        name: &str,
        arguments: &[ExprOrSpread],
        at: swc_core::common::Span,
    ) -> Origins {
        let is_callback = |argument: &&ExprOrSpread| FunctionView::of_expression(&argument.expr).is_some();
        let given = self.elements(arguments.iter().filter(|argument| !is_callback(argument)));
        let elements = moved(receiver.clone(), 1);
        // A reducer's first parameter is the accumulator: its first value, then what the reducer returns.
        let reduces = name.starts_with("reduce");
        let passed = |position: usize| match position + usize::from(!reduces) {
            0 if arguments.len() > 1 => given.clone(),
            3 => receiver.clone(),
            _ => elements.clone(),
        };
        let mut returned = Vec::new();
        for argument in arguments {
            if let Some(function) = FunctionView::of_expression(&argument.expr) {
                returned.extend(self.function(&function, passed));
                function
                    .parameters
                    .first()
                    .filter(|_| reduces)
                    .into_iter()
                    .for_each(|first| self.bind(first, &returned));
            } else if let Some(named) = argument.expr.as_ident().filter(|named| named.ctxt != self.globals) {
                let takes_callback =
                    !MUTATING_METHODS.contains(&name) && !matches!(name, "includes" | "indexOf" | "has" | "get");
                for position in (0..2).filter(|_| takes_callback && std::ptr::eq(argument, &arguments[0])) {
                    self.flow(&passed(position), Holder::Parameter(named.to_id(), position), at);
                    returned.push((Holder::Result(named.to_id()), Route::default()));
                }
            }
        }
        if MUTATING_METHODS.contains(&name) {
            self.write(&receiver, &given, at);
            return [receiver, elements].concat();
        }
        match name {
            _ if READING_METHODS.contains(&name) => Vec::new(),
            "map" => moved(returned, -1),
            "entries" => moved(elements, -2),
            _ if reduces => [passed(0), returned].concat(),
            _ if PICKING_METHODS.contains(&name) => elements,
            _ => {
                let brought = [given, returned].concat();
                let flattened = if matches!(name, "flat" | "fromEntries") { any_part(elements) } else { elements };
                moved([flattened, moved(brought.clone(), 1), brought].concat(), -1)
            }
        }
    }
}

fn reaches_prototype(expr: &Expr) -> bool {
    let is_named = |expr: &Expr, names: &[&str]| {
        bare(expr).as_member().and_then(|member| property_name(&member.prop)).is_some_and(|name| names.contains(&name))
    };
    match bare(expr) {
        Expr::Call(call) => call.callee.as_expr().is_some_and(|callee| is_named(callee, &["getPrototypeOf"])),
        Expr::Member(member) => is_named(expr, &["__proto__", "constructor"]) || reaches_prototype(&member.obj),
        _ => false,
    }
}

impl Visit for Walker<'_> {
    /// Reached only for an expression whose value goes nowhere that is followed.
    fn visit_expr(&mut self, expr: &Expr) {
        self.value(expr);
    }

    fn visit_fn_decl(&mut self, declaration: &FnDecl) {
        self.named_function(&declaration.ident, &FunctionView::of_function(&declaration.function));
    }

    fn visit_function(&mut self, function: &Function) {
        self.anonymous_function(&FunctionView::of_function(function));
    }

    fn visit_class_prop(&mut self, field: &ClassProp) {
        let origins = field.value.as_ref().map(|value| self.value(value)).unwrap_or_default();
        self.note(&origins, Use::Escapes(span(self.path, field.span)));
    }

    fn visit_var_declarator(&mut self, declarator: &VarDeclarator) {
        let Some(initial) = &declarator.init else { return };
        match (&declarator.name, FunctionView::of_expression(initial)) {
            (Pat::Ident(name), Some(function)) => self.named_function(name, &function),
            (pattern, _) => {
                let origins = self.value(initial);
                self.bind(pattern, &origins);
            }
        }
    }

    fn visit_export_default_expr(&mut self, export: &ExportDefaultExpr) {
        let origins = self.value(&export.expr);
        self.flow(&origins, Holder::Variable(("default".into(), SyntaxContext::empty())), export.span);
    }

    fn visit_return_stmt(&mut self, statement: &ReturnStmt) {
        let origins = statement.arg.as_ref().map(|value| self.value(value)).unwrap_or_default();
        self.returned.extend(origins);
    }

    fn visit_for_of_stmt(&mut self, statement: &ForOfStmt) {
        let elements = moved(self.value(&statement.right), 1);
        match &statement.left {
            ForHead::VarDecl(variables) => variables.decls.iter().for_each(|each| self.bind(&each.name, &elements)),
            ForHead::Pat(pattern) => self.bind(pattern, &elements),
            ForHead::UsingDecl(_) => {}
        }
        statement.body.visit_with(self);
    }
}
