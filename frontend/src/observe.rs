//! Makes the exported functions of a bundle's core modules observable, calls inside those modules included.
//!
//! esbuild leaves each top-level name unique and assignable, and lists a module's exports in one `__export` call.
//! So wrapping the binding itself reaches every caller, and moves no line.

use indexmap::IndexMap;
use swc_core::common::Spanned;
use swc_core::ecma::ast::{
    ArrowFunctionBody, AssignExpr, Decl, Expr, Module, ModuleItem, Prop, PropName, Stmt, VarDeclarator,
};
use swc_core::ecma::visit::{Visit, VisitWith};

use crate::reload::{Edits, HOST, quote};

/// The arguments that name an export to the host's `observe`, by the bundle's name for it.
type Observed = IndexMap<String, String>;

/// Wraps the exports of each of `namespaces`. Returns statements that must run before any of the modules' code,
/// since a function declaration can be called before its place.
pub(crate) fn observe(module: &Module, namespaces: &[&str], edits: &mut Edits) -> String {
    let mut observed = Observed::new();
    for (index, namespace) in namespaces.iter().enumerate() {
        for (exported, local) in exports_of(module, namespace) {
            observed.entry(local).or_insert_with(|| format!("{index}, {}", quote(&exported)));
        }
    }
    let mut first = String::new();
    for item in &module.body {
        if let ModuleItem::Stmt(Stmt::Decl(Decl::Fn(function))) = item
            && let Some(export) = observed.get(function.ident.sym.as_str())
        {
            let local = &function.ident.sym;
            first += &format!("{local} = {HOST}.observe({export}, {local}); ");
        }
    }
    if !observed.is_empty() {
        module.visit_with(&mut Initializers { observed: &observed, edits });
    }
    first
}

/// Reads `__export(namespace, { name: () => local })`.
fn exports_of(module: &Module, namespace: &str) -> Vec<(String, String)> {
    let table = module.body.iter().find_map(|item| {
        let call = item.as_stmt()?.as_expr()?.expr.as_call()?;
        let [target, table] = call.args.as_slice() else { return None };
        let is_export = call.callee.as_expr()?.as_ident()?.sym.starts_with("__export");
        (is_export && target.expr.as_ident()?.sym == namespace).then(|| table.expr.as_object())?
    });
    let entries = table.into_iter().flat_map(|table| &table.props).filter_map(|property| {
        let Prop::KeyValue(entry) = &**property.as_prop()? else { return None };
        let PropName::Ident(exported) = &entry.key else { return None };
        let ArrowFunctionBody::Expr(local) = &*entry.value.as_arrow()?.body else { return None };
        Some((exported.sym.to_string(), local.as_ident()?.sym.to_string()))
    });
    entries.collect()
}

/// Wraps each value that is given to an observed name. A lazily loaded module assigns where others declare.
struct Initializers<'a> {
    observed: &'a Observed,
    edits: &'a mut Edits,
}

impl Initializers<'_> {
    fn wrap(&mut self, name: &str, value: &Expr) {
        if let Some(export) = self.observed.get(name) {
            self.edits.insert(value.span().lo, format!("{HOST}.observe({export}, "));
            self.edits.insert(value.span().hi, ")".to_owned());
        }
    }
}

impl Visit for Initializers<'_> {
    fn visit_var_declarator(&mut self, declarator: &VarDeclarator) {
        if let (Some(name), Some(value)) = (declarator.name.as_ident(), &declarator.init) {
            self.wrap(&name.sym, value);
        }
        declarator.visit_children_with(self);
    }

    fn visit_assign_expr(&mut self, assignment: &AssignExpr) {
        if let Some(name) = assignment.left.as_ident() {
            self.wrap(&name.sym, &assignment.right);
        }
        assignment.visit_children_with(self);
    }
}
