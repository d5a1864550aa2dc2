//! Whether a bundle can keep anything from one invocation to the next. In doubt, it can.
//!
//! A bundle is stateless when its top level only defines primitives, functions, classes and flat tables, and no
//! code assigns to those, to a member of them or of `env`, or lets a table out of sight. esbuild gives every top-level
//! binding a name of its own, so names stand for bindings here.

use rustc_hash::FxHashMap;
use swc_core::common::{BytePos, Spanned};
use swc_core::ecma::ast::{
    AssignExpr, AssignTarget, CallExpr, Class, ClassMember, Decl, Expr, ExprOrSpread, ForHead, ForOfStmt, Ident, Lit,
    MemberExpr, Module, Pat, Prop, PropOrSpread, SimpleAssignTarget, Stmt, ThisExpr, UnaryExpr, UnaryOp, UpdateExpr,
};
use swc_core::ecma::visit::{Visit, VisitWith};

const GLOBAL_OBJECTS: [&str; 5] = ["globalThis", "self", "global", "window", "process"];
/// Methods of arrays, sets and strings that neither change their receiver nor hand it to a callback.
const PURE_METHODS: [&str; 8] = ["at", "concat", "get", "has", "includes", "indexOf", "join", "slice"];
/// Functions that write to their first argument.
const WRITERS: [&str; 6] = ["assign", "defineProperties", "defineProperty", "deleteProperty", "set", "setPrototypeOf"];

pub(super) struct State {
    /// It could leave something on the global object, the console or `process.env`.
    pub uses_globals: bool,
    pub is_stateless: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Primitive,
    /// A function, a class, or a built-in with no state, such as a `TextEncoder`.
    Code,
    /// An array, set or object of primitives and functions.
    Table,
}

/// esbuild's own helpers, before `first_module`, keep no state.
pub(super) fn analyse(module: &Module, first_module: BytePos) -> State {
    let statements = || module.body.iter().filter_map(|item| item.as_stmt()).filter(|it| it.span().lo >= first_module);
    let mut uses = Uses { bindings: FxHashMap::default(), uses_globals: false, has_state: false };
    uses.has_state = !statements().all(|statement| uses.declare(statement));
    statements().filter(|statement| !is_bookkeeping(statement)).for_each(|statement| statement.visit_with(&mut uses));
    State { uses_globals: uses.uses_globals, is_stateless: !uses.has_state && !uses.uses_globals }
}

fn is_call_of(expression: &Expr, helper: &str) -> bool {
    let callee = expression.as_call().and_then(|call| call.callee.as_expr()?.as_ident());
    callee.is_some_and(|callee| callee.sym == helper)
}

/// The calls with which esbuild names functions and lists exports.
fn is_bookkeeping(statement: &Stmt) -> bool {
    statement.as_expr().is_some_and(|it| is_call_of(&it.expr, "__name") || is_call_of(&it.expr, "__export"))
}

struct Uses {
    bindings: FxHashMap<String, Kind>,
    uses_globals: bool,
    has_state: bool,
}

impl Uses {
    /// Returns false for a statement that could set up state.
    fn declare(&mut self, statement: &Stmt) -> bool {
        match statement {
            Stmt::Decl(Decl::Fn(function)) => {
                self.bindings.insert(function.ident.sym.to_string(), Kind::Code);
                true
            }
            Stmt::Decl(Decl::Var(variables)) => variables.decls.iter().all(|declarator| {
                let kind = declarator.init.as_ref().and_then(|value| self.kind_of(value));
                let name = declarator.name.as_ident().map(|name| name.sym.to_string());
                name.zip(kind).map(|(name, kind)| self.bindings.insert(name, kind)).is_some()
            }),
            _ => is_bookkeeping(statement),
        }
    }

    fn kind_of(&self, value: &Expr) -> Option<Kind> {
        let is_primitive = |value: &Expr| self.kind_of(value) == Some(Kind::Primitive);
        let is_leaf = |value: &Expr| self.kind_of(value).is_some_and(|kind| kind != Kind::Table);
        match value {
            Expr::Lit(Lit::Regex(regex)) => (!regex.flags.contains(['g', 'y'])).then_some(Kind::Code),
            Expr::Lit(_) => Some(Kind::Primitive),
            Expr::Paren(inner) => self.kind_of(&inner.expr),
            Expr::Ident(name) => self.bindings.get(name.sym.as_str()).copied().filter(|&kind| kind != Kind::Table),
            Expr::Tpl(template) => template.exprs.iter().all(|part| is_primitive(part)).then_some(Kind::Primitive),
            Expr::Unary(unary) => is_primitive(&unary.arg).then_some(Kind::Primitive),
            Expr::Bin(binary) => (is_primitive(&binary.left) && is_primitive(&binary.right)).then_some(Kind::Primitive),
            Expr::Fn(_) | Expr::Arrow(_) => Some(Kind::Code),
            Expr::Class(class) => has_no_statics(&class.class).then_some(Kind::Code),
            Expr::Call(call) if is_call_of(value, "__name") => self.kind_of(&call.args.first()?.expr),
            Expr::New(new) => match (new.callee.as_ident()?.sym.as_str(), new.args.as_deref().unwrap_or_default()) {
                ("TextEncoder", []) => Some(Kind::Code),
                ("Set", [members]) => self.kind_of(&members.expr),
                _ => None,
            },
            Expr::Array(array) => array.elems.iter().flatten().all(|item| is_leaf(&item.expr)).then_some(Kind::Table),
            Expr::Object(object) => {
                let is_flat = |property: &PropOrSpread| match property.as_prop().map(|it| &**it) {
                    Some(Prop::KeyValue(entry)) => is_leaf(&entry.value),
                    Some(Prop::Shorthand(name)) => {
                        self.bindings.get(name.sym.as_str()).is_some_and(|&it| it != Kind::Table)
                    }
                    Some(Prop::Method(_)) => true,
                    _ => false,
                };
                let mut finder = ThisFinder(false);
                object.visit_with(&mut finder);
                (object.props.iter().all(is_flat) && !finder.0).then_some(Kind::Table)
            }
            _ => None,
        }
    }

    fn is_table(&self, value: &Expr) -> bool {
        value.as_ident().is_some_and(|name| self.bindings.get(name.sym.as_str()) == Some(&Kind::Table))
    }

    /// Visits a value that is only looked into, which lets no table escape.
    fn look_into(&mut self, value: &Expr) {
        if !self.is_table(value) {
            value.visit_with(self);
        }
    }

    fn write_name(&mut self, name: &str) {
        self.has_state |= self.bindings.contains_key(name);
        self.uses_globals |= name == "fetch";
    }

    fn write(&mut self, place: &Expr) {
        match place {
            Expr::Ident(name) => self.write_name(&name.sym),
            Expr::Member(member) => self.write_into(&member.obj),
            Expr::Paren(inner) => self.write(&inner.expr),
            Expr::OptChain(chain) => chain.base.as_member().into_iter().for_each(|member| self.write_into(&member.obj)),
            _ => {}
        }
    }

    /// `env` outlives invocations, and a class can be reached from its instances.
    fn write_into(&mut self, object: &Expr) {
        let name = match object {
            Expr::Member(member) => member.prop.as_ident().map(|name| name.sym.as_str()),
            _ => object.as_ident().map(|name| name.sym.as_str()),
        };
        let name = name.unwrap_or_default().trim_end_matches(|character: char| character.is_ascii_digit());
        self.has_state |= name.to_lowercase().ends_with("env") || ["constructor", "prototype"].contains(&name);
        self.uses_globals |= name == "console";
        match object {
            Expr::Member(member) => self.write_into(&member.obj),
            _ => self.write(object),
        }
    }
}

impl Visit for Uses {
    fn visit_ident(&mut self, name: &Ident) {
        self.uses_globals |= GLOBAL_OBJECTS.contains(&name.sym.as_str());
        self.has_state |= self.bindings.get(name.sym.as_str()) == Some(&Kind::Table);
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        // A name that is being declared is no use of it.
        if !pattern.is_ident() {
            pattern.visit_children_with(self);
        }
    }

    fn visit_member_expr(&mut self, member: &MemberExpr) {
        self.look_into(&member.obj);
        member.prop.visit_with(self);
    }

    fn visit_expr_or_spread(&mut self, item: &ExprOrSpread) {
        if item.spread.is_some() { self.look_into(&item.expr) } else { item.expr.visit_with(self) }
    }

    fn visit_for_of_stmt(&mut self, each: &ForOfStmt) {
        self.look_into(&each.right);
        each.left.visit_with(self);
        each.body.visit_with(self);
    }

    fn visit_for_head(&mut self, head: &ForHead) {
        self.has_state |= head.is_pat();
        head.visit_children_with(self);
    }

    fn visit_call_expr(&mut self, call: &CallExpr) {
        if let Some(member) = call.callee.as_expr().and_then(|callee| callee.as_member()) {
            let method = member.prop.as_ident().map_or("", |name| name.sym.as_str());
            self.has_state |= self.is_table(&member.obj) && !PURE_METHODS.contains(&method);
            let is_reflection = member.obj.as_ident().is_some_and(|it| it.sym == "Object" || it.sym == "Reflect");
            if let Some(target) = call.args.first().filter(|_| is_reflection && WRITERS.contains(&method)) {
                self.write_into(&target.expr);
            }
        }
        call.visit_children_with(self);
    }

    fn visit_opt_call(&mut self, call: &swc_core::ecma::ast::OptCall) {
        let member = call.callee.as_member().or_else(|| call.callee.as_opt_chain()?.base.as_member());
        self.has_state |= member.is_some_and(|member| self.is_table(&member.obj));
        call.visit_children_with(self);
    }

    fn visit_assign_expr(&mut self, assignment: &AssignExpr) {
        match &assignment.left {
            AssignTarget::Simple(SimpleAssignTarget::Ident(name)) => self.write_name(&name.sym),
            AssignTarget::Simple(SimpleAssignTarget::Member(member)) => self.write_into(&member.obj),
            _ => self.has_state = true,
        }
        assignment.visit_children_with(self);
    }

    fn visit_update_expr(&mut self, update: &UpdateExpr) {
        self.write(&update.arg);
        update.visit_children_with(self);
    }

    fn visit_unary_expr(&mut self, unary: &UnaryExpr) {
        if unary.op == UnaryOp::Delete {
            self.write(&unary.arg);
        }
        unary.visit_children_with(self);
    }
}

/// Allows static methods that do not use `this`, and the block in which esbuild names the class.
fn has_no_statics(class: &Class) -> bool {
    let plain_parent = class.super_class.as_ref().is_none_or(|parent| parent.is_ident());
    plain_parent
        && class.body.iter().all(|member| {
            let mut finder = ThisFinder(false);
            member.visit_with(&mut finder);
            match member {
                ClassMember::StaticBlock(block) => block.body.stmts.iter().all(is_bookkeeping),
                ClassMember::ClassProp(field) => !field.is_static,
                ClassMember::PrivateProp(field) => !field.is_static,
                ClassMember::AutoAccessor(field) => !field.is_static,
                ClassMember::Method(method) => !(method.is_static && finder.0),
                ClassMember::PrivateMethod(method) => !(method.is_static && finder.0),
                _ => true,
            }
        })
}

struct ThisFinder(bool);

impl Visit for ThisFinder {
    fn visit_this_expr(&mut self, _: &ThisExpr) {
        self.0 = true;
    }
}
