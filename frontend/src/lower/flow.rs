//! Control flow as a tree that grows at a cursor.
//!
//! A way that leaves a construct early ends in an exit to that construct's label. When the construct is done, its
//! exits are joined: a single one is simply continued, and several become an expression whose value carries whatever
//! differs between them.

use std::rc::Rc;

use eutaxy_ir::{Expr, ExprKind, FieldInit, JsString, Type, Var, with_stack};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::facts::{Facts, implications};
use super::origin::{self, Path, Site};
use super::value::{Binding, Data, Env, Slot, Val};
use super::widen::{common_type, widen};
use super::{Flow, Lowerer, Stop, build};

/// Where an exit keeps the value that it carries.
pub const RESULT: Slot = Slot(usize::MAX);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label {
    id: usize,
    /// What leaving by it means, for the tag of a generated union.
    name: &'static str,
    /// Slots from here up belong to the construct, and end with it.
    first_slot: Slot,
}

/// A child always comes after its parent.
pub struct Node<'a> {
    parent: usize,
    step: Step<'a>,
}

enum Step<'a> {
    Open,
    Let(Var, Expr, usize),
    If(Expr, usize, usize),
    /// An expression that gives no value.
    End(Expr),
    Exit(Label, Env<'a>),
}

/// The state after ways meet. The `carried` slots differ between them, and have no expression yet.
pub struct Merged<'a> {
    pub env: Env<'a>,
    pub carried: Vec<(Slot, Type)>,
}

/// The names given to objects that differ between ways.
pub type SiteNames = FxHashMap<(Slot, Path), Site>;

impl<'a> Lowerer<'a> {
    pub(super) fn label(&mut self, name: &'static str) -> Label {
        self.labels += 1;
        Label { id: self.labels, name, first_slot: Slot(self.slots.len()) }
    }

    pub(super) fn add_node(&mut self) -> usize {
        self.nodes.push(Node { parent: self.cursor, step: Step::Open });
        self.nodes.len() - 1
    }

    pub(super) fn emit(&mut self, name: &str, mut value: Expr) -> Expr {
        value.span.get_or_insert_with(|| self.at.clone());
        let var = self.variable(name, value.ty.clone());
        if value.ty == Type::Bool {
            self.implied.insert(var, implications(&value, &self.implied));
        }
        let (reference, next) = (Expr::var(var, value.ty.clone()), self.add_node());
        self.nodes[self.cursor].step = Step::Let(var, value, next);
        self.cursor = next;
        reference
    }

    /// Ends this way with an expression that gives no value.
    pub(super) fn end<T>(&mut self, mut expr: Expr) -> Flow<T> {
        expr.span.get_or_insert_with(|| self.at.clone());
        self.nodes[self.cursor].step = Step::End(expr);
        Err(Stop::Left)
    }

    /// Evaluates `expr` here if it does more than give a value, so that what comes back is pure.
    pub(super) fn sequence(&mut self, expr: Expr) -> Flow<Expr> {
        match expr.ty {
            Type::Never => self.end(expr),
            _ if self.effects(&expr).any() => Ok(self.emit(super::TEMPORARY, expr)),
            _ => Ok(expr),
        }
    }

    pub(super) fn jump<T>(&mut self, label: Label, value: Val<'a>) -> Flow<T> {
        self.set(RESULT, value);
        self.nodes[self.cursor].step = Step::Exit(label, std::mem::take(&mut self.env));
        Err(Stop::Left)
    }

    /// Jumps to `label` unless the way has already ended.
    pub(super) fn leave(&mut self, result: Flow<Val<'a>>, label: Label) -> Flow<()> {
        match result.and_then(|value| self.jump(label, value)) {
            Err(Stop::Left) => Ok(()),
            other => other,
        }
    }

    /// Lowers `body`, which may jump to the label that it is given, and goes on after it.
    pub(super) fn block(
        &mut self,
        name: &'static str,
        hint: Option<&Type>,
        body: impl FnOnce(&mut Self, Label) -> Flow<Val<'a>>,
    ) -> Flow<Val<'a>> {
        let (label, root) = (self.label(name), self.cursor);
        let result = body(self, label);
        self.leave(result, label)?;
        self.join(root, label, hint)
    }

    /// Lowers each side that can happen, knowing which it is, and leaves for `label` with its value.
    pub(super) fn fork(
        &mut self,
        condition: Expr,
        label: Label,
        side: &mut dyn FnMut(&mut Self, bool) -> Flow<Val<'a>>,
    ) -> Flow<Val<'a>> {
        let condition = self.env.facts.sharpen(condition);
        let possible = |facts: Option<Facts>| self.env.facts.and(&facts?);
        match implications(&condition, &self.implied).map(possible) {
            [Some(if_true), Some(if_false)] => {
                let (then, otherwise) = (self.add_node(), self.add_node());
                self.nodes[self.cursor].step = Step::If(condition, then, otherwise);
                let bindings = self.env.bindings.clone();
                for (taken, node, facts) in [(true, then, if_true), (false, otherwise, if_false)] {
                    (self.cursor, self.env) = (node, Env { bindings: bindings.clone(), facts });
                    let result = with_stack(|| side(self, taken));
                    self.leave(result, label)?;
                }
                Err(Stop::Left)
            }
            [None, None] => self.unmodelled("a test that can be neither true nor false"),
            [if_true, if_false] => {
                let taken = if_true.is_some();
                self.env.facts = if_true.or(if_false).unwrap_or_default();
                side(self, taken)
            }
        }
    }

    pub(super) fn choose(
        &mut self,
        condition: Expr,
        hint: Option<&Type>,
        mut side: impl FnMut(&mut Self, bool) -> Flow<Val<'a>>,
    ) -> Flow<Val<'a>> {
        self.block("next", hint, |this, label| this.fork(condition, label, &mut side))
    }

    /// Goes on only where `condition` holds; elsewhere `otherwise` ends the way.
    pub(super) fn require(
        &mut self,
        condition: Expr,
        mut otherwise: impl FnMut(&mut Self) -> Flow<Val<'a>>,
    ) -> Flow<()> {
        self.choose(condition, None, |this, holds| if holds { Ok(Val::undefined()) } else { otherwise(this) }).map(drop)
    }

    /// Tries one way of lowering something, and leaves no trace if it does not work out.
    pub(super) fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let before = (self.cursor, self.env.clone(), self.frame.clone(), self.handler);
        let result = work(self);
        if let Err(Stop::Unsupported(_)) = result {
            (self.cursor, self.env, self.frame, self.handler) = before;
            self.nodes[self.cursor].step = Step::Open;
        }
        result
    }

    /// The exits under `root`, in order.
    pub(super) fn exits(&self, root: usize) -> Vec<(usize, Label)> {
        let (mut pending, mut exits) = (vec![root], Vec::new());
        while let Some(node) = pending.pop() {
            match &self.nodes[node].step {
                Step::Let(_, _, next) => pending.push(*next),
                Step::If(_, then, otherwise) => pending.extend([otherwise, then]),
                Step::Exit(label, _) => exits.push((node, *label)),
                Step::Open | Step::End(_) => {}
            }
        }
        exits
    }

    pub(super) fn exits_to(&self, root: usize, label: Label) -> Vec<usize> {
        self.exits(root).into_iter().filter(|(_, to)| *to == label).map(|(node, _)| node).collect()
    }

    pub(super) fn env_at(&self, exit: usize) -> &Env<'a> {
        let Step::Exit(_, env) = &self.nodes[exit].step else { unreachable!("only an exit keeps a state") };
        env
    }

    /// Puts the cursor back at an exit, and gives its value.
    pub(super) fn reopen(&mut self, exit: usize) -> Flow<Val<'a>> {
        (self.cursor, self.env) = (exit, self.env_at(exit).clone());
        self.nodes[exit].step = Step::Open;
        self.release(RESULT)
    }

    pub(super) fn join(&mut self, root: usize, label: Label, hint: Option<&Type>) -> Flow<Val<'a>> {
        let mut exits = self.exits_to(root, label);
        if exits.len() > 1 {
            let top = exits.iter().copied().reduce(|a, b| self.common_ancestor(a, b)).unwrap_or(root);
            let hinted = |to: Label| hint.filter(|_| to == label).cloned();
            self.reify(top, &[top], None, &hinted, |mut trees| trees.remove(0))?;
            exits = self.exits_to(top, label);
        }
        let Some(&exit) = exits.first() else { return Err(Stop::Left) };
        self.end_scope(exit, label);
        self.reopen(exit)
    }

    fn common_ancestor(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            (a, b) = (self.nodes[a.max(b)].parent, a.min(b));
        }
        a
    }

    /// Forgets the construct's own variables, unless the exit carries a closure that may need them.
    pub(super) fn end_scope(&mut self, exit: usize, label: Label) {
        let Step::Exit(_, env) = &mut self.nodes[exit].step else { return };
        if !env.bindings.get(&RESULT).is_some_and(|result| matches!(result.value, Ok(Val::Static(_)))) {
            let result = env.bindings.split_off(&label.first_slot.max(self.needed_by_finally)).remove(&RESULT);
            env.bindings.extend(result.map(|result| (RESULT, result)));
        }
    }

    /// Replaces the trees at `roots` by one expression at the node `at`, followed by one exit for each label that they
    /// left by. Exits to the label in `repeat` become `Continue`s that carry its slots.
    pub(super) fn reify(
        &mut self,
        at: usize,
        roots: &[usize],
        repeat: Option<(Label, &[(Slot, Type)])>,
        hint: &dyn Fn(Label) -> Option<Type>,
        assemble: impl FnOnce(Vec<Expr>) -> Expr,
    ) -> Flow<()> {
        let mut exits: IndexMap<Label, Vec<usize>> = IndexMap::new();
        for (exit, label) in roots.iter().flat_map(|root| self.exits(*root)).collect::<Vec<_>>() {
            if repeat.is_none_or(|(again, _)| again != label) {
                self.end_scope(exit, label);
                exits.entry(label).or_default().push(exit);
            }
        }
        let mut ways = IndexMap::new();
        for (label, exits) in exits {
            let envs: Vec<_> = exits.iter().map(|exit| self.env_at(*exit).clone()).collect();
            ways.insert(label, self.merge(&envs, at, hint(label).as_ref(), &mut SiteNames::default(), |_| true));
        }
        let packing = Packing::new(self, &ways);
        let leaf = |label: Label, env: &Env| match repeat {
            Some((again, state)) if again == label => Expr::new(ExprKind::Continue(carried_values(env, state))),
            _ => {
                packing.pack(ways.get_index_of(&label).unwrap_or_default(), carried_values(env, &ways[&label].carried))
            }
        };
        let expr = assemble(roots.iter().map(|root| self.take_expression(*root, &leaf)).collect());

        self.cursor = at;
        self.nodes[at].step = Step::Open;
        let packed = match self.sequence(expr) {
            Err(Stop::Left) => return Ok(()),
            other => other?,
        };
        let is_used_once = ways.len() == 1 && ways[0].carried.len() <= 1;
        let packed = if is_used_once { packed } else { self.share(packed) };
        let count = ways.len();
        for (way, (label, mut merged)) in ways.into_iter().enumerate() {
            let rest = (way + 1 < count).then(|| {
                let (then, otherwise) = (self.add_node(), self.add_node());
                let test = build::is(&packed, |member| *member == packing.members[way]);
                self.nodes[self.cursor].step = Step::If(test, then, otherwise);
                self.cursor = then;
                otherwise
            });
            for ((slot, _), value) in merged.carried.iter().zip(packing.unpack(way, &packed)) {
                let value = if *slot == RESULT { value } else { self.named(*slot, value) };
                merged.env.give_expression(*slot, value, self.cursor);
            }
            self.nodes[self.cursor].step = Step::Exit(label, merged.env);
            self.cursor = rest.unwrap_or(self.cursor);
        }
        Ok(())
    }

    /// Bindings made after the node `outer` use variables that are not in scope where the ways meet.
    pub(super) fn merge(
        &mut self,
        envs: &[Env<'a>],
        outer: usize,
        hint: Option<&Type>,
        names: &mut SiteNames,
        keep: impl Fn(Site) -> bool,
    ) -> Merged<'a> {
        let facts = envs.iter().map(|env| env.facts.clone()).reduce(|a, b| a.or(&b)).unwrap_or_default();
        let mut merged = Merged { env: Env { facts, ..Env::default() }, carried: Vec::new() };
        let (mut objects, mut origins) = (Vec::new(), Vec::new());
        for (&slot, first) in &envs[0].bindings {
            let Some(all) = envs.iter().map(|env| env.bindings.get(&slot)).collect::<Option<Vec<_>>>() else {
                continue;
            };
            let binding = match all.iter().map(|binding| binding.data()).collect::<Option<Vec<_>>>() {
                Some(data) => {
                    let is_outer = |binding: &&Rc<Binding>| binding.since <= outer || data[0].expr.as_const().is_some();
                    let agree = data.iter().all(|other| other.expr == data[0].expr);
                    if !agree || !all.iter().all(is_outer) {
                        let hint = if slot == RESULT { hint } else { self.slots[slot.0].hint.as_ref() };
                        merged.carried.push((slot, common_type(data.iter().map(|data| &data.expr), hint)));
                    }
                    if data.iter().any(|data| !data.ty().is_primitive()) {
                        objects.push(slot);
                        origins.push(
                            data.iter().map(|data| (!data.ty().is_primitive()).then_some(&data.origin)).collect(),
                        );
                    }
                    first.clone()
                }
                None => self.merge_statics(&all),
            };
            merged.env.bindings.insert(slot, binding);
        }
        let name =
            |at: usize, path: &Path| *names.entry((objects[at], path.clone())).or_insert_with(|| self.new_site());
        for (slot, origin) in objects.iter().zip(origin::merge(&origins, name, keep)) {
            let binding = &merged.env.bindings[slot];
            if let Some(data) = binding.data().filter(|data| data.origin != origin) {
                let binding =
                    Binding { value: Ok(Data { expr: data.expr.clone(), origin }.into()), since: binding.since };
                merged.env.bindings.insert(*slot, binding.into());
            }
        }
        merged
    }

    /// For bindings of which at least one holds no data.
    fn merge_statics(&self, all: &[&Rc<Binding<'a>>]) -> Rc<Binding<'a>> {
        let is_same = |binding: &&Rc<Binding<'a>>| match (&binding.value, &all[0].value) {
            (Ok(Val::Static(a)), Ok(Val::Static(b))) => Rc::ptr_eq(a, b),
            _ => false,
        };
        match all.iter().find(|binding| binding.value.is_err()) {
            Some(unreadable) => Rc::clone(unreadable),
            None if all.iter().all(is_same) => all[0].clone(),
            None => {
                let message = "which function, error or pattern this is depends on a condition";
                let why = self.diagnostic(message, "use each one in its own branch");
                Rc::new(Binding { value: Err(why), since: all[0].since })
            }
        }
    }

    /// The tree at `root` as an expression.
    pub(super) fn take_expression(&mut self, mut root: usize, leaf: &dyn Fn(Label, &Env<'a>) -> Expr) -> Expr {
        let mut bindings = Vec::new();
        let tail = loop {
            match std::mem::replace(&mut self.nodes[root].step, Step::Open) {
                Step::Let(var, value, next) => {
                    bindings.push((var, value));
                    root = next;
                }
                Step::If(condition, then, otherwise) => {
                    let [then, otherwise] =
                        [then, otherwise].map(|side| with_stack(|| self.take_expression(side, leaf)));
                    break build::branch(condition, then, otherwise);
                }
                Step::End(expr) => break expr,
                Step::Exit(label, env) => break leaf(label, &env),
                Step::Open => unreachable!("every way ends before its tree is taken"),
            }
        };
        bindings.into_iter().rev().fold(tail, |body, (var, value)| {
            if body.kind == ExprKind::Var(var) { value } else { Expr::bind(var, value, body) }
        })
    }
}

impl Env<'_> {
    /// Completes a carried slot.
    pub fn give_expression(&mut self, slot: Slot, expr: Expr, since: usize) {
        let origin = self.bindings[&slot].data().map(|data| data.origin.clone()).unwrap_or_default();
        self.bindings.insert(slot, Rc::new(Binding { value: Ok(Data::new(expr, origin).into()), since }));
    }
}

pub fn carried_values(env: &Env, carried: &[(Slot, Type)]) -> Vec<Expr> {
    let value =
        |(slot, ty): &(Slot, Type)| widen(env.bindings[slot].data().expect("only data is carried").expr.clone(), ty);
    carried.iter().map(value).collect()
}

/// How the carried values of each way out travel in one value: bare, as a tuple, or as tagged records.
struct Packing {
    /// For each way, its tag and the names of its fields.
    names: Vec<(JsString, Vec<JsString>)>,
    /// For each way, its record type. Unused if there is one way.
    members: Vec<Type>,
    union: Type,
}

impl Packing {
    fn new(lowerer: &Lowerer, ways: &IndexMap<Label, Merged>) -> Self {
        let (mut names, mut members, mut tags) = (Vec::new(), Vec::new(), Vec::new());
        for (label, merged) in ways {
            let tag = distinct(label.name, &mut tags);
            let mut taken = vec!["exit".into()];
            let slot_name = |slot: Slot| if slot == RESULT { "value" } else { &lowerer.slots[slot.0].name };
            let fields: Vec<_> =
                merged.carried.iter().map(|(slot, _)| distinct(slot_name(*slot), &mut taken)).collect();
            let types = merged.carried.iter().map(|(_, ty)| ty.clone()).chain([build::literal(tag.clone()).ty]);
            let field = |(name, ty)| eutaxy_ir::Field { name, ty, optional: false };
            members.push(Type::record(fields.iter().cloned().chain(["exit".into()]).zip(types).map(field)));
            names.push((tag, fields));
        }
        Self { names, union: Type::union(members.clone()), members }
    }

    fn pack(&self, way: usize, mut values: Vec<Expr>) -> Expr {
        match (self.names.len(), values.len()) {
            (1, 0) => build::undefined(),
            (1, 1) => values.remove(0),
            (1, _) => build::tuple(values),
            _ => {
                let (tag, names) = &self.names[way];
                let fields =
                    [("exit".into(), build::literal(tag.clone()))].into_iter().chain(names.iter().cloned().zip(values));
                let record =
                    build::record(fields.map(|(name, value)| FieldInit { name, value, present: None }).collect());
                widen(record, &self.union)
            }
        }
    }

    fn unpack(&self, way: usize, packed: &Expr) -> Vec<Expr> {
        match (self.names.len(), &self.names[way].1[..]) {
            (1, [_]) => vec![packed.clone()],
            (1, _) => build::elements_of(packed),
            (_, names) => {
                names.iter().map(|name| build::field(&build::narrow(packed, &self.members[way]), name)).collect()
            }
        }
    }
}

fn distinct(name: &str, taken: &mut Vec<JsString>) -> JsString {
    let candidates = std::iter::once(name.into()).chain((2..).map(|n| format!("{name}{n}").as_str().into()));
    let name: JsString = candidates.into_iter().find(|name| !taken.contains(name)).unwrap_or_default();
    taken.push(name.clone());
    name
}
