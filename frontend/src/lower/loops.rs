//! Loops, and array methods whose callback changes nothing.

use eutaxy_ir::{Each, Expr, ExprKind, Loop, Method, Op, Source, Type};
use swc_core::ecma::ast::{self, ForHead, ForOfStmt, ForStmt, Stmt};

use super::facts::implications;
use super::flow::{Label, Merged, RESULT, SiteNames, carried_values};
use super::origin::{Origin, Site};
use super::patterns::Binder;
use super::statements::Target;
use super::value::{Data, Env, Slot, Val};
use super::widen::{common_type, widen};
use super::{Flow, Lowerer, Stop, build};
use crate::ast::{Place, Written, bare, plain_name, property_name};

/// Lowering a body again with what the last try showed settles in three or four tries.
const MAX_TRIES: usize = 12;

/// An array being walked. While the walk is lowered, `array[index]` is `element`.
#[derive(Clone)]
pub struct Walk {
    pub array: Expr,
    pub element: Expr,
    pub index: Expr,
}

/// One element, and its index.
type Visit = (Data, Expr);

type Round<'r, 'a> = &'r mut dyn FnMut(&mut Lowerer<'a>, Option<Visit>, Label) -> Flow<Val<'a>>;

impl<'a> Lowerer<'a> {
    /// `None` if the array is surely empty.
    fn start_walk(&mut self, array: &Expr, names: [&str; 2]) -> Option<Source> {
        let element = array.ty.children().pop().filter(|ty| **ty != Type::Never)?.clone();
        let (element, index) = (self.variable(names[0], element), self.variable(names[1], Type::Number));
        Some(Source { array: array.clone(), element, index: Some(index) })
    }

    fn visiting<T>(&mut self, source: &Source, held: Slot, work: impl FnOnce(&mut Self, Visit) -> Flow<T>) -> Flow<T> {
        let array = self.read(held).and_then(|array| self.data(array))?;
        if array.expr != source.array {
            return self.unsupported("this array changes while it is being walked", "walk a copy of it");
        }
        let [element, index] = [source.element, source.index.unwrap_or(source.element)].map(|var| self.reference(var));
        self.walks.push(Walk { array: source.array.clone(), element: element.clone(), index: index.clone() });
        let result = work(self, (array.part(element, None), index));
        self.walks.pop();
        result
    }

    /// Lowers `round` as the body of a loop, which it can start again by the label that it is given. Over an array,
    /// the loop leaves for `after` when that is used up.
    fn repeat(&mut self, over: Option<(Data, [&str; 2])>, after: Label, round: Round<'_, 'a>) -> Flow<Val<'a>> {
        let mut walked = None;
        if let Some((array, names)) = over {
            let Some(source) = self.start_walk(&array.expr, names) else { return Ok(Val::undefined()) };
            walked = Some((source, self.hold(array.into())));
        }
        let (again, at, entry) = (self.label("again"), self.cursor, self.env.clone());
        let (first_site, mut names, span) = (Site(self.sites), SiteNames::default(), self.at.clone());
        let mut assumed = Merged { env: entry.clone(), carried: Vec::new() };
        for _ in 0..MAX_TRIES {
            self.cursor = at;
            let (body, done) = (self.add_node(), self.add_node());
            let mut head = assumed.env.clone();
            let mut state = Vec::new();
            for (slot, ty) in &assumed.carried {
                state.push(self.variable(&self.slots[slot.0].name.clone(), ty.clone()));
                head.give_expression(*slot, self.reference(state[state.len() - 1]), body);
            }
            (self.cursor, self.env) = (body, head.clone());
            let result = match &walked {
                Some((source, held)) => self.visiting(source, *held, |this, visit| round(this, Some(visit), again)),
                None => round(self, None, again),
            };
            self.leave(result, again)?;
            self.at = span.clone();

            let returning = self.exits_to(body, again).into_iter().map(|exit| self.env_at(exit).clone());
            let envs: Vec<_> = [entry.clone()].into_iter().chain(returning).collect();
            let mut found = self.merge(&envs, at, None, &mut names, |site| site < first_site);
            found.env.facts = entry.facts.clone();
            if !is_settled(&assumed, &found) {
                assumed = found;
                continue;
            }
            (self.cursor, self.env) = (done, head);
            self.leave(Ok(Val::undefined()), after)?;
            let state = state.into_iter().zip(carried_values(&entry, &found.carried)).collect();
            let roots = &[body, done][..1 + usize::from(walked.is_some())];
            let result_hint = self.frame.result.clone();
            let hint = |label| result_hint.as_ref().filter(|(to, _)| *to == label).and_then(|(_, hint)| hint.clone());
            self.reify(at, roots, Some((again, &found.carried)), &hint, |mut trees| {
                let over = walked.and_then(|(source, _)| Some((source, trees.pop()?)));
                Expr {
                    span: Some(span),
                    ..Expr::new(ExprKind::Loop(Loop { over, state, body: trees.remove(0) }.into()))
                }
            })?;
            return Err(Stop::Left);
        }
        self.unsupported("the types of this loop's variables keep growing", "give each variable values of one type")
    }

    /// Lowers a loop's body, then `next` on each way that reaches its end or a `continue`.
    fn loop_body(
        &mut self,
        body: &'a Stmt,
        target: &Target,
        again: Label,
        next: &mut dyn FnMut(&mut Self) -> Flow<()>,
    ) -> Flow<Val<'a>> {
        let (root, skip) = (self.cursor, self.label("skip"));
        let result = self.within(Target { skip: Some(skip), ..target.clone() }, |this| this.statement(body));
        self.leave(result.map(|()| Val::undefined()), skip)?;
        for exit in self.exits_to(root, skip) {
            self.end_scope(exit, skip);
            let result = self.reopen(exit).and_then(|_| next(self));
            self.leave(result.map(|()| Val::undefined()), again)?;
        }
        Err(Stop::Left)
    }

    fn leave_unless(&mut self, test: Option<&'a ast::Expr>, target: &Target) -> Flow<()> {
        let Some(test) = test else { return Ok(()) };
        let holds = self.condition(test)?;
        self.require(holds, |this| this.jump(target.after, Val::undefined()))
    }

    pub(super) fn while_loop(
        &mut self,
        test: &'a ast::Expr,
        body: &'a Stmt,
        first: bool,
        target: &Target,
    ) -> Flow<Val<'a>> {
        self.repeat(None, target.after, &mut |this, _, again| {
            this.leave_unless(first.then_some(test), target)?;
            this.loop_body(body, target, again, &mut |this| this.leave_unless((!first).then_some(test), target))
        })
    }

    pub(super) fn for_loop(&mut self, statement: &'a ForStmt, target: &Target) -> Flow<Val<'a>> {
        if let Some((counter, array)) = counts_through_array(statement) {
            match self.attempt(|this| this.counting_loop(counter, array, &statement.body, target)) {
                Err(Stop::Unsupported(_)) => {}
                lowered => return lowered,
            }
        }
        match &statement.init {
            Some(ast::VarDeclOrExpr::VarDecl(variables)) => self.variables(variables)?,
            Some(ast::VarDeclOrExpr::Expr(expr)) => drop(self.expr(expr)?),
            None => {}
        }
        self.repeat(None, target.after, &mut |this, _, again| {
            this.leave_unless(statement.test.as_deref(), target)?;
            this.loop_body(&statement.body, target, again, &mut |this| {
                statement.update.iter().try_for_each(|update| this.expr(update).map(drop))
            })
        })
    }

    /// `for (let i = 0; i < xs.length; i++)` as a walk, which needs `xs` to be the same array in every round.
    fn counting_loop(
        &mut self,
        counter: &ast::Ident,
        array: &'a ast::Expr,
        body: &'a Stmt,
        target: &Target,
    ) -> Flow<Val<'a>> {
        let evaluate = |this: &mut Self| {
            let value = this.operand(array)?;
            this.as_array(value)
        };
        let walked = evaluate(self)?;
        let expected = walked.expr.clone();
        self.repeat(Some((walked, ["item", &counter.sym])), target.after, &mut |this, visit, again| {
            if !build::same(&evaluate(this)?.expr, &expected) {
                return this.unsupported("this array changes while it is being walked", "walk a copy of it");
            }
            visit.into_iter().for_each(|(_, index)| this.declare(counter, None, index.into()));
            this.loop_body(body, target, again, &mut |_| Ok(()))
        })
    }

    pub(super) fn for_of_loop(&mut self, statement: &'a ForOfStmt, target: &Target) -> Flow<Val<'a>> {
        let (pattern, binder) = self.loop_variable(&statement.left, statement.is_await)?;
        let (array, pair) = match self.attempt(|this| this.indexed(pattern, &statement.right)) {
            Err(Stop::Unsupported(_)) => (self.iterable(&statement.right)?, None),
            indexed => indexed.map(|(array, pair)| (array, Some(pair)))?,
        };
        let array = self.share_data(array);
        let [index, element] = pair.map_or([None, plain_name(pattern)], |pair| pair.map(plain_name));
        let names = [element.unwrap_or("item"), index.unwrap_or("index")];
        self.repeat(Some((array, names)), target.after, &mut |this, visit, again| {
            let (element, index) = visit.expect("a walk visits elements");
            match pair {
                Some([first, second]) => {
                    this.bind(first, index.into(), binder)?;
                    this.bind(second, element.into(), binder)?;
                }
                None => this.bind(pattern, element.into(), binder)?,
            }
            this.loop_body(&statement.body, target, again, &mut |_| Ok(()))
        })
    }

    /// The array and the two variables of `for (const [i, x] of xs.entries())`, which needs no pairs.
    fn indexed(&mut self, pattern: &'a ast::Pat, walked: &'a ast::Expr) -> Flow<(Data, [&'a ast::Pat; 2])> {
        match (iterator_call(walked), pattern.as_array().map(|pair| &pair.elems[..])) {
            (Some((array, "entries")), Some([Some(index @ ast::Pat::Ident(_)), Some(element)]))
                if !element.is_rest() =>
            {
                let array = self.operand(array)?;
                Ok((self.as_array(array)?, [index, element]))
            }
            _ => self.unsupported("this is not a walk over `entries()`", "walk the array itself"),
        }
    }

    fn loop_variable(&self, head: &'a ForHead, awaits: bool) -> Flow<(&'a ast::Pat, Binder)> {
        match head {
            ForHead::VarDecl(variables) if variables.kind != ast::VarDeclKind::Var && !awaits => {
                Ok((&variables.decls[0].name, Binder::Declare))
            }
            ForHead::Pat(pattern) if !awaits => Ok((pattern, Binder::Assign)),
            _ => self.unsupported("this form of `for...of` is outside the subset", "write `for (const x of xs)`"),
        }
    }

    /// `None` if the callback changes a variable or leaves by a `catch`, which takes a loop.
    pub(super) fn each(&mut self, method: Method, array: Data, callback: &Val<'a>) -> Flow<Option<Val<'a>>> {
        let names = self.parameter_names(callback);
        let name = |at: usize, default: &'a str| names.get(at).copied().flatten().unwrap_or(default);
        let Some(source) = self.start_walk(&array.expr, [name(0, "item"), name(1, "index")]) else { return Ok(None) };
        let (at, before, span) = (self.cursor, self.env.clone(), self.at.clone());
        let (result, root) = (self.label("result"), self.add_node());
        self.cursor = root;
        let held = self.hold(array.clone().into());
        let value = self.visiting(&source, held, |this, (element, index)| {
            let value = this.call(callback.clone(), vec![element.into(), index.into(), array.clone().into()])?;
            Ok(match method {
                Method::Map => this.data(value)?.into(),
                Method::FlatMap => this.data(value).and_then(|value| this.flattened(value))?.into(),
                _ => this.truthy(value).into(),
            })
        });
        self.leave(value, result)?;
        (self.cursor, self.env, self.at) = (at, before.clone(), span);

        let exits = self.exits(root);
        let is_unchanged = |env: &Env| {
            before.bindings.iter().all(|(slot, binding)| {
                let now = env.bindings.get(slot);
                now.is_some_and(|now| now.since == binding.since && now.value.is_ok() == binding.value.is_ok())
            })
        };
        if exits.is_empty() || !exits.iter().all(|(exit, label)| *label == result && is_unchanged(self.env_at(*exit))) {
            return Ok(None);
        }
        let results: Vec<_> =
            exits.iter().filter_map(|(exit, _)| self.env_at(*exit).bindings[&RESULT].data()).collect();
        let made = Origin::mixed(results.iter().map(|result| &result.origin));
        let carried = [(RESULT, common_type(results.iter().map(|result| &result.expr), None))];
        let body = self.take_expression(root, &|_, env| carried_values(env, &carried).remove(0));

        let (method, body) = self.narrowing_filter(method, &source, body);
        let each = self.sequence(Expr::new(ExprKind::Each(Each { method, source, body }.into())))?;
        Ok(Some(match method {
            Method::Find => array.part(each, None).into(),
            _ => Data::new(each, Origin::container(self.new_site(), [&made, &array.contents()])).into(),
        }))
    }

    /// A filter whose test narrows the element gives an array of the narrower type.
    fn narrowing_filter(&self, method: Method, source: &Source, body: Expr) -> (Method, Expr) {
        let element = self.reference(source.element);
        let [passing, _] = if method == Method::Filter { implications(&body, &self.implied) } else { [None, None] };
        match passing.map(|facts| facts.refine(element.clone())) {
            Some(kept) if kept.ty != element.ty && !self.effects(&body).any() => {
                let [one, none] = [vec![kept.clone()], vec![]].map(|elements| build::array(elements, &kept.ty));
                (Method::FlatMap, build::branch(body, one, none))
            }
            _ => (method, body),
        }
    }

    /// What `for...of` and spread walk, as an array. It reaches whatever the walk depends on staying unchanged.
    pub(super) fn iterable(&mut self, expr: &'a ast::Expr) -> Flow<Data> {
        let Some((receiver, method)) = iterator_call(expr).filter(|(receiver, _)| !self.is_global(receiver)) else {
            let value = self.operand(expr)?;
            return self.elements(value);
        };
        let collection = self.operand(receiver)?;
        let collection = self.require_object(collection)?;
        let collection = self.share_data(collection);
        let all = self.elements(collection.clone())?.expr;
        let Some(source) = self.start_walk(&all, ["entry", "index"]) else { return Ok(all.into()) };
        let [element, index] = [source.element, source.index.unwrap_or(source.element)].map(|var| self.reference(var));
        let [key, value] = match collection.ty() {
            Type::Map(..) => build::elements_of(&element).try_into().expect("an entry is a pair"),
            Type::Set(_) => [element.clone(), element],
            Type::Array(_) | Type::Tuple(_) => [index, element],
            _ => {
                return self
                    .unsupported(format!("`{method}()` is not known here"), "call it on an array, a Set or a Map");
            }
        };
        let array = match (method, collection.ty()) {
            ("entries", Type::Map(..))
            | ("values", Type::Array(_) | Type::Tuple(_))
            | ("keys" | "values", Type::Set(_)) => all,
            _ => {
                let body = match method {
                    "keys" => key,
                    "values" => value,
                    _ => build::tuple(vec![key, value]),
                };
                Expr::new(ExprKind::Each(Each { method: Method::Map, source, body }.into()))
            }
        };
        Ok(Data::new(array, Origin::mixed([&collection.origin])))
    }

    /// The elements of an array, string, set or map.
    pub(super) fn elements(&mut self, iterable: Data) -> Flow<Data> {
        let iterable = self.require_object(iterable)?;
        let array = match iterable.ty().base() {
            Type::String => build::op(Op::CodePoints, [widen(iterable.expr, &Type::String)]),
            Type::Map(key, value) if *key == Type::Never || *value == Type::Never => {
                build::array(Vec::new(), &Type::Never)
            }
            Type::Set(_) | Type::Map(..) => build::op(Op::Entries, [iterable.expr]),
            _ => return self.as_array(iterable),
        };
        Ok(Data::new(array, Origin::mixed([&iterable.origin])))
    }
}

fn is_settled(assumed: &Merged, found: &Merged) -> bool {
    let summary = |merged: &Merged| -> Vec<_> {
        let bindings = merged.env.bindings.iter();
        bindings
            .map(|(slot, binding)| (*slot, binding.value.is_ok(), binding.data().map(|data| data.origin.clone())))
            .collect()
    };
    assumed.carried == found.carried && summary(assumed) == summary(found)
}

/// The receiver and method of `x.keys()`, `x.values()` or `x.entries()`.
pub fn iterator_call(expr: &ast::Expr) -> Option<(&ast::Expr, &str)> {
    let call = bare(expr).as_call().filter(|call| call.args.is_empty())?;
    let member = bare(call.callee.as_expr()?).as_member()?;
    Some((&member.obj, property_name(&member.prop).filter(|name| matches!(*name, "keys" | "values" | "entries"))?))
}

/// The counter and the array of `for (let i = 0; i < xs.length; i++)`, if the body leaves the counter alone.
fn counts_through_array(statement: &ForStmt) -> Option<(&ast::Ident, &ast::Expr)> {
    let variables =
        statement.init.as_ref()?.as_var_decl().filter(|variables| variables.kind == ast::VarDeclKind::Let)?;
    let [declarator] = &variables.decls[..] else { return None };
    let counter = &declarator.name.as_ident()?.id;
    let is_counter =
        |place: Option<Place>| place.and_then(Place::name).is_some_and(|name| name.to_id() == counter.to_id());
    let is_number =
        |expr: &ast::Expr, value| expr.as_lit().and_then(ast::Lit::as_num).is_some_and(|n| n.value == value);
    let steps_by_one = match &**statement.update.as_ref()? {
        ast::Expr::Update(update) => {
            update.op == ast::UpdateOp::PlusPlus && is_counter(Place::of_expression(&update.arg))
        }
        ast::Expr::Assign(step) => {
            step.op == ast::AssignOp::AddAssign
                && is_counter(step.left.as_simple().and_then(Place::of_target))
                && is_number(&step.right, 1.0)
        }
        _ => false,
    };
    let test = statement.test.as_ref()?.as_bin().filter(|test| test.op == ast::BinaryOp::Lt)?;
    let length = test.right.as_member().filter(|member| property_name(&member.prop) == Some("length"))?;
    let mut root = bare(&length.obj);
    while let Some(member) = root.as_member().filter(|member| member.prop.is_ident()) {
        root = bare(&member.obj);
    }
    let counts =
        steps_by_one && is_number(declarator.init.as_ref()?, 0.0) && is_counter(Place::of_expression(&test.left));
    (counts && root.is_ident() && !Written::in_node(&*statement.body).contains(&counter.to_id()))
        .then_some((counter, &length.obj))
}
