//! Statements.

use eutaxy_ir::{ExprKind, with_stack};
use swc_core::atoms::Atom;
use swc_core::common::Spanned;
use swc_core::ecma::ast::*;

use super::flow::Label;
use super::patterns::Binder;
use super::value::{FunctionSource, Val};
use super::{Flow, Lowerer, Stop, build};
use crate::ast::annotation;

/// A statement that `break` or `continue` can name.
#[derive(Clone)]
pub struct Target {
    pub names: Vec<Atom>,
    pub after: Label,
    /// For a loop: the end of its body.
    pub skip: Option<Label>,
    /// A `break` without a label stops here.
    pub is_breakable: bool,
}

impl<'a> Lowerer<'a> {
    pub(super) fn statements(&mut self, statements: &'a [Stmt]) -> Flow<()> {
        self.hoist(statements);
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn hoist(&mut self, statements: &'a [Stmt]) {
        for declaration in statements.iter().filter_map(|statement| statement.as_decl()?.as_fn_decl()) {
            let closure = self.closure(FunctionSource::Function(&declaration.function), Some(&declaration.ident));
            self.declare(&declaration.ident, None, closure);
        }
    }

    pub(super) fn statement(&mut self, statement: &'a Stmt) -> Flow<()> {
        self.at_node(statement.span(), |this| with_stack(|| this.statement_here(statement, Vec::new())))
    }

    /// Lowers `work` in a block of its own, so that its variables end with it.
    pub(super) fn scoped(&mut self, work: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        self.block("next", None, |this, _| work(this).map(|()| Val::undefined())).map(drop)
    }

    pub(super) fn within<T>(&mut self, target: Target, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.frame.targets.push(target);
        let result = work(self);
        self.frame.targets.pop();
        result
    }

    fn statement_here(&mut self, statement: &'a Stmt, mut names: Vec<Atom>) -> Flow<()> {
        match statement {
            Stmt::Labeled(labelled) => {
                names.push(labelled.label.sym.clone());
                self.statement_here(&labelled.body, names)
            }
            Stmt::While(_) | Stmt::DoWhile(_) | Stmt::For(_) | Stmt::ForOf(_) | Stmt::Switch(_) => {
                self.breakable(statement, names, true)
            }
            _ if !names.is_empty() => self.breakable(statement, names, false),
            Stmt::Empty(_) | Stmt::Debugger(_) => Ok(()),
            Stmt::Expr(statement) => self.expr(&statement.expr).map(drop),
            Stmt::Block(block) => self.scoped(|this| this.statements(&block.stmts)),
            Stmt::Decl(Decl::Var(variables)) => self.variables(variables),
            Stmt::Decl(Decl::Fn(_) | Decl::TsInterface(_) | Decl::TsTypeAlias(_)) => Ok(()),
            Stmt::Decl(_) => {
                self.unsupported("this declaration is outside the subset", "move it to the top of the module")
            }
            Stmt::If(choice) => {
                let condition = self.condition(&choice.test)?;
                let side = |this: &mut Self, taken| {
                    let side = if taken { Some(&choice.cons) } else { choice.alt.as_ref() };
                    side.into_iter().try_for_each(|side| this.statement(side)).map(|()| Val::undefined())
                };
                self.choose(condition, None, side).map(drop)
            }
            Stmt::Return(statement) => {
                let Some((label, hint)) = self.frame.result.clone() else {
                    unreachable!("`return` parses only in functions")
                };
                let value =
                    statement.arg.as_ref().map_or(Ok(Val::undefined()), |value| self.expr_as(value, hint.as_ref()))?;
                self.jump(label, value)
            }
            Stmt::Break(BreakStmt { label, .. }) => {
                self.leave_target(label, |target| (target.is_breakable || label.is_some()).then_some(target.after))
            }
            Stmt::Continue(ContinueStmt { label, .. }) => self.leave_target(label, |target| target.skip),
            Stmt::Throw(statement) => self.throw_statement(&statement.arg),
            Stmt::Try(statement) => self.try_statement(statement),
            Stmt::ForIn(_) => {
                self.unsupported("`for...in` is outside the subset", "use `for...of` over an array or a Map")
            }
            Stmt::With(_) => self.unsupported("`with` is outside the subset", "name the object at each use"),
        }
    }

    fn breakable(&mut self, statement: &'a Stmt, names: Vec<Atom>, is_breakable: bool) -> Flow<()> {
        let lower = |this: &mut Self, after| {
            let target = Target { names, after, skip: None, is_breakable };
            match statement {
                Stmt::While(inner) => this.while_loop(&inner.test, &inner.body, true, &target),
                Stmt::DoWhile(inner) => this.while_loop(&inner.test, &inner.body, false, &target),
                Stmt::For(inner) => this.for_loop(inner, &target),
                Stmt::ForOf(inner) => this.for_of_loop(inner, &target),
                Stmt::Switch(inner) => this.within(target, |this| this.switch(inner, after)),
                _ => this.within(target, |this| this.statement(statement)).map(|()| Val::undefined()),
            }
        };
        self.block("next", None, lower).map(drop)
    }

    fn leave_target(&mut self, name: &Option<Ident>, label: impl Fn(&Target) -> Option<Label>) -> Flow<()> {
        let named =
            self.frame.targets.iter().rev().filter(|target| name.iter().all(|name| target.names.contains(&name.sym)));
        match named.into_iter().find_map(label) {
            Some(label) => self.jump(label, Val::undefined()),
            None => self.unsupported("this jumps to nowhere", "name an enclosing loop"),
        }
    }

    pub(super) fn variables(&mut self, variables: &'a VarDecl) -> Flow<()> {
        if variables.kind == VarDeclKind::Var {
            return self.unsupported("`var` is outside the subset", "use `let` or `const`");
        }
        variables.decls.iter().try_for_each(|declarator| self.declarator(declarator))
    }

    pub(super) fn declarator(&mut self, declarator: &'a VarDeclarator) -> Flow<()> {
        let hint = annotation(&declarator.name).and_then(|ty| self.hint(ty));
        let function = declarator.init.as_deref().filter(|initial| initial.is_arrow()).and_then(FunctionSource::of);
        let value = match (&declarator.init, function, &declarator.name) {
            (_, Some(function), Pat::Ident(name)) => self.closure(function, Some(name)),
            (Some(initial), ..) => self.expr_as(initial, hint.as_ref())?,
            (None, ..) => Val::undefined(),
        };
        match &declarator.name {
            Pat::Ident(name) => self.declare(name, hint, value),
            pattern => self.bind(pattern, value, Binder::Declare)?,
        }
        Ok(())
    }

    /// The tests come first, each leaving for its case; then the cases follow, each falling into the next.
    fn switch(&mut self, switch: &'a SwitchStmt, after: Label) -> Flow<Val<'a>> {
        let subject = self.operand(&switch.discriminant)?;
        // The tag of a union stays a choice among constants, so that comparing it narrows the union.
        let is_tag =
            matches!(&subject.expr.kind, ExprKind::If { condition, .. } if matches!(condition.kind, ExprKind::Is(..)));
        let subject = if is_tag { subject } else { self.share_data(subject) };
        switch.cases.iter().for_each(|case| self.hoist(&case.cons));
        let root = self.cursor;
        let labels: Vec<_> = switch.cases.iter().map(|_| self.label("case")).collect();
        // A case with no statements of its own goes straight to the next that has some.
        let label_of =
            |at: usize| (at..labels.len()).find(|&at| !switch.cases[at].cons.is_empty()).map_or(after, |at| labels[at]);
        let tested = switch.cases.iter().enumerate().try_for_each(|(at, case)| {
            let Some(test) = &case.test else { return Ok(()) };
            let candidate = self.operand(test)?;
            let matches = self.strictly_equal(subject.expr.clone(), candidate.expr)?;
            self.require(build::not(matches), |this| this.jump(label_of(at), Val::undefined()))
        });
        let default = switch.cases.iter().position(|case| case.test.is_none()).map_or(after, label_of);
        self.leave(tested.map(|()| Val::undefined()), default)?;
        for (at, case) in switch.cases.iter().enumerate().filter(|(_, case)| !case.cons.is_empty()) {
            let entered = self.join(root, labels[at], None);
            let result = entered.and_then(|_| case.cons.iter().try_for_each(|statement| self.statement(statement)));
            self.leave(result.map(|()| Val::undefined()), label_of(at + 1))?;
        }
        Err(Stop::Left)
    }
}
