//! Statements, patterns and branches.

use swc_core::ecma::ast::*;

use super::shape::Shape;
use super::value::{Fact, Test, Value};
use super::walk::{BATCH, Walk, message_path};
use crate::ast::{FunctionView, annotation, written_key};
use crate::types::Resolver;

impl<'a> Walk<'a> {
    /// Whether control always leaves before the end.
    pub fn statements(&mut self, statements: &'a [Stmt]) -> bool {
        for declaration in statements.iter().filter_map(|statement| statement.as_decl()?.as_fn_decl()) {
            let function = self.closure(FunctionView::of_function(&declaration.function));
            self.locals.insert((self.file, declaration.ident.to_id()), function);
        }
        statements.iter().any(|statement| self.statement(statement))
    }

    pub fn statement(&mut self, statement: &'a Stmt) -> bool {
        self.step(|walk| {
            match statement {
                Stmt::Block(block) => return walk.statements(&block.stmts),
                Stmt::Labeled(labelled) => return walk.statement(&labelled.body),
                Stmt::If(branch) => return walk.if_statement(branch),
                Stmt::Break(_) | Stmt::Continue(_) | Stmt::Throw(_) => return true,
                Stmt::Return(ReturnStmt { arg, .. }) => {
                    let value = arg.as_ref().map(|arg| walk.expression(arg)).unwrap_or_default();
                    walk.returned = value.or(std::mem::take(&mut walk.returned));
                    return true;
                }
                Stmt::Try(attempt) => {
                    let leaves = walk.statements(&attempt.block.stmts);
                    let blocks = attempt.handler.iter().map(|handler| &handler.body).chain(&attempt.finalizer);
                    let rest: Vec<_> =
                        blocks.map(|block| walk.branch(Vec::new(), |walk| walk.statements(&block.stmts))).collect();
                    return leaves && rest.iter().all(|leaves| *leaves);
                }
                Stmt::Expr(ExprStmt { expr, .. }) => drop(walk.expression(expr)),
                Stmt::Decl(Decl::Var(variables)) => walk.declare(&variables.decls),
                Stmt::Decl(Decl::Using(variables)) => walk.declare(&variables.decls),
                Stmt::Switch(switch) => walk.switch(switch),
                Stmt::ForOf(ForOfStmt { left, right, body, .. }) => {
                    let iterated = walk.expression(right);
                    let element = walk.element(iterated);
                    left.as_var_decl()
                        .into_iter()
                        .flat_map(|var| &var.decls)
                        .for_each(|d| walk.bind(&d.name, element.clone()));
                    walk.loop_body(body);
                }
                Stmt::For(ForStmt { body, .. })
                | Stmt::ForIn(ForInStmt { body, .. })
                | Stmt::While(WhileStmt { body, .. })
                | Stmt::DoWhile(DoWhileStmt { body, .. }) => walk.loop_body(body),
                _ => {}
            }
            false
        })
    }

    fn loop_body(&mut self, body: &'a Stmt) {
        self.branch(Vec::new(), |walk| walk.statement(body));
    }

    fn if_statement(&mut self, statement: &'a IfStmt) -> bool {
        let Test(when_true, when_false) = self.expression(&statement.test).test();
        let then_leaves = self.branch(when_true.clone(), |walk| walk.statement(&statement.cons));
        let else_leaves =
            self.branch(when_false.clone(), |walk| statement.alt.as_ref().is_some_and(|alt| walk.statement(alt)));
        match (then_leaves, else_leaves) {
            (true, false) => self.facts.extend(when_false),
            (false, true) => self.facts.extend(when_true),
            _ => {}
        }
        then_leaves && else_leaves
    }

    fn switch(&mut self, switch: &'a SwitchStmt) {
        let subject = self.expression(&switch.discriminant);
        for case in &switch.cases {
            // `switch (true)` has a condition for each case.
            let test = match case.test.as_ref().map(|test| self.expression(test)).unwrap_or_default() {
                Value::Test(test) => test,
                label => subject.equals(&label).test(),
            };
            self.branch(test.0, |walk| walk.statements(&case.cons));
        }
    }

    /// Walks code that runs only when `facts` hold, and that tells whether it always leaves.
    pub fn branch(&mut self, facts: Vec<Fact>, code: impl FnOnce(&mut Self) -> bool) -> bool {
        let before = self.facts.len();
        self.facts.extend(facts);
        let leaves = code(self);
        let added = self.facts.split_off(before);
        self.facts.extend(added.into_iter().filter(|fact| !leaves && fact.is_read()));
        leaves
    }

    fn declare(&mut self, declarators: &'a [VarDeclarator]) {
        for VarDeclarator { name, init, .. } in declarators {
            let value = init.as_ref().map(|init| self.expression(init)).unwrap_or_default();
            self.bind(name, value);
        }
    }

    pub fn bind(&mut self, pattern: &'a Pat, value: Value<'a>) {
        if let Some(ty) = annotation(pattern) {
            self.annotate(&value, ty);
        }
        match pattern {
            Pat::Ident(name) => self.bind_name(name, value),
            Pat::Assign(AssignPat { left, right, .. }) => {
                let default = self.expression(right);
                self.bind(left, value.or(default));
            }
            Pat::Array(array) => {
                for (index, element) in array.elems.iter().enumerate() {
                    if let Some(element) = element {
                        let part = self.index(value.clone(), index);
                        self.bind(element, part);
                    }
                }
            }
            Pat::Object(object) => object.props.iter().for_each(|property| self.bind_property(property, value.clone())),
            Pat::Rest(_) | Pat::Expr(_) | Pat::Invalid(_) => {}
        }
    }

    fn bind_property(&mut self, property: &'a ObjectPatProp, whole: Value<'a>) {
        match property {
            ObjectPatProp::KeyValue(pair) => {
                let part = written_key(&pair.key).map(|key| self.member(whole, &key.to_string()));
                self.bind(&pair.value, part.unwrap_or_default());
            }
            ObjectPatProp::Assign(shorthand) => {
                let part = self.member(whole, &shorthand.key.sym);
                self.bind_name(&shorthand.key, part);
            }
            ObjectPatProp::Rest(rest) => self.bind(&rest.arg, whole),
        }
    }

    fn bind_name(&mut self, name: &Ident, value: Value<'a>) {
        // Where the caller was not seen, the customary name is the only clue.
        let value = if name.sym == "env" { value.or(Value::Env) } else { value };
        self.locals.insert((self.file, name.to_id()), value);
    }

    /// Takes a type annotation at its word.
    pub fn annotate(&mut self, value: &Value<'a>, ty: &TsType) {
        let reference = ty.as_ts_type_ref();
        let name = reference.and_then(|reference| reference.type_name.as_ident()).map_or("", |name| &name.sym);
        let arguments =
            reference.and_then(|reference| reference.type_params.as_ref()).map_or(&[][..], |all| &all.params);
        let message = Value::Data(BATCH, message_path().into());
        match (name, arguments) {
            ("MessageBatch" | "Message", [body])
            | ("ExportedHandler" | "ExportedHandlerQueueHandler", [_, body, ..]) => self.annotate(&message, body),
            ("Promise", [inner]) => self.annotate(value, inner),
            _ if matches!(value, Value::Data(..)) => {
                let sample = Resolver::new(self.db, self.file).sample(ty);
                let shape = self.inferred(ty).or(sample.as_ref().map(Shape::of_type));
                self.learn(value, shape.unwrap_or_default());
            }
            _ => {}
        }
    }
}
