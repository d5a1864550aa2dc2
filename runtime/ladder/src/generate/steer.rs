//! Reads hints out of `when`: walks one random way through it that gives true, noting what that way asks of each slot.

use std::rc::Rc;

use eutaxy_ir::{Expr, ExprKind, FuncId, JsString, Method, Op, Program, Source, Value, Var, apply, with_stack};
use fastrand::Rng;

use super::domain::{Domain, Relation, Sum};
use super::numbers::{MAX_SAFE, as_number};
use super::shape::{Node, Shape, Slot};

const WALKS: usize = 40;
const MAX_WAYS: usize = 12;
/// Expressions that one walk may visit. It bounds recursion, and call trees that double at each level.
const STEPS_PER_WALK: usize = 5_000;

/// Distinct ways to satisfy all of `guards`, each with a domain for every slot.
pub fn ways(shape: &Shape, program: &Program, guards: &[FuncId], rng: &mut Rng) -> Vec<Vec<Domain>> {
    let mut ways = Vec::new();
    for _ in 0..WALKS {
        let domains = vec![Domain::default(); shape.slot_count()];
        let mut walk = Walk { shape, program, rng, domains, steps: STEPS_PER_WALK, chose: false, dead_end: false };
        for &guard in guards {
            let arguments = shape.parameters.iter().map(|&slot| Binding::Term(Term::Slot(slot)));
            let scope = Scope::default().with_all(program[guard].parameters.iter().copied().zip(arguments));
            walk.assume(&program[guard].body, &scope, true);
        }
        let possible = !walk.dead_end && !walk.domains.iter().any(|domain| domain.range.tightened().is_empty());
        if possible && !ways.contains(&walk.domains) {
            ways.push(walk.domains);
        }
        if !walk.chose || ways.len() == MAX_WAYS {
            break;
        }
    }
    ways
}

/// What is known of an expression's value.
#[derive(Clone)]
enum Term {
    Known(Value),
    Slot(Slot),
    Sum(Sum),
    /// A slot's remainder by a constant.
    Remainder(Slot, f64),
    List(Vec<Term>),
    Fields(Vec<(JsString, Term)>),
    Unknown,
}

/// Variables stand for their expressions, so that `const ok = n > 0; return ok` reads like `return n > 0`.
#[derive(Clone)]
enum Binding<'p> {
    Term(Term),
    Expr(&'p Expr, Scope<'p>),
}

#[derive(Clone, Default)]
struct Scope<'p>(Option<Rc<(Var, Binding<'p>, Scope<'p>)>>);

impl<'p> Scope<'p> {
    fn with_all(&self, bindings: impl IntoIterator<Item = (Var, Binding<'p>)>) -> Self {
        bindings.into_iter().fold(self.clone(), |outer, (var, binding)| Self(Some(Rc::new((var, binding, outer)))))
    }

    fn get(&self, wanted: Var) -> Binding<'p> {
        let mut frames = std::iter::successors(self.0.as_deref(), |(_, _, outer)| outer.0.as_deref());
        frames.find(|(var, ..)| *var == wanted).map_or(Binding::Term(Term::Unknown), |(_, binding, _)| binding.clone())
    }
}

struct Walk<'p> {
    shape: &'p Shape,
    program: &'p Program,
    rng: &'p mut Rng,
    domains: Vec<Domain>,
    steps: usize,
    /// Another walk might go another way.
    chose: bool,
    dead_end: bool,
}

impl<'p> Walk<'p> {
    /// Follows variables, calls and branches to the expression that gives the value. `wanted` guides the branches.
    fn follow(&mut self, mut expr: &'p Expr, scope: &Scope<'p>, wanted: Option<bool>) -> Binding<'p> {
        let mut scope = scope.clone();
        while self.steps > 0 {
            self.steps -= 1;
            expr = match &expr.kind {
                ExprKind::Const { value, .. } => return Binding::Term(Term::Known(value.clone())),
                ExprKind::Var(var) => match scope.get(*var) {
                    Binding::Expr(value, outer) => {
                        scope = outer;
                        value
                    }
                    term => return term,
                },
                ExprKind::Let { var, value, body } => {
                    scope = scope.with_all([(*var, Binding::Expr(value, scope.clone()))]);
                    body
                }
                ExprKind::Call(callee, arguments) => {
                    let callee = &self.program[*callee];
                    let arguments = arguments.iter().map(|argument| Binding::Expr(argument, scope.clone()));
                    scope = Scope::default().with_all(callee.parameters.iter().copied().zip(arguments));
                    &callee.body
                }
                ExprKind::If { condition, then, otherwise } => {
                    let taken = match (can_give(then, wanted), can_give(otherwise, wanted)) {
                        (true, true) => self.choose(condition, &scope),
                        (then, _) => then,
                    };
                    self.assume(condition, &scope, taken);
                    if taken { then } else { otherwise }
                }
                ExprKind::Widen(inner) | ExprKind::Try { body: inner, .. } => inner,
                _ => return Binding::Expr(expr, scope),
            }
        }
        Binding::Term(Term::Unknown)
    }

    /// A branch at random, unless the test is of a value already known, as with an argument that was left out.
    fn choose(&mut self, condition: &'p Expr, scope: &Scope<'p>) -> bool {
        if let ExprKind::Is(union, members) = &condition.kind
            && let Term::Known(value) = self.term(union, scope)
        {
            return members.admits(&value);
        }
        self.chose = true;
        self.rng.bool()
    }

    fn assume(&mut self, expr: &'p Expr, scope: &Scope<'p>, wanted: bool) {
        with_stack(|| match self.follow(expr, scope, Some(wanted)) {
            Binding::Term(term) => self.equate(term, Term::Known(wanted.into())),
            Binding::Expr(expr, scope) => self.assume_test(expr, &scope, wanted),
        });
    }

    fn assume_test(&mut self, expr: &'p Expr, scope: &Scope<'p>, wanted: bool) {
        match &expr.kind {
            ExprKind::Op(Op::Not, operands) => self.assume(&operands[0], scope, !wanted),
            ExprKind::Op(op, operands) => {
                let operands: Vec<_> = operands.iter().map(|operand| self.term(operand, scope)).collect();
                self.assume_operation(*op, &operands, wanted);
            }
            ExprKind::Is(union, members) => match self.term(union, scope) {
                Term::Slot(slot) => {
                    let all = self.shape.members(slot);
                    for &member in &all {
                        self.domains[member].excluded |= self.shape.ty(member).fits(members) != wanted;
                    }
                    self.dead_end |= all.iter().all(|&member| self.domains[member].excluded);
                }
                Term::Known(value) => self.dead_end |= members.admits(&value) != wanted,
                _ => {}
            },
            ExprKind::HasField(record, name) => {
                let record = self.term(record, scope);
                if let Term::Slot(field) = self.field(record, name) {
                    self.domains[field].present = Some(wanted);
                }
            }
            ExprKind::Matches(text, regex) if wanted => {
                if let Term::Slot(slot) = self.term(text, scope) {
                    self.domains[slot].pattern = Some(regex.clone());
                }
            }
            ExprKind::Each(each) if wanted == (each.method == Method::Every) => {
                self.assume_of_each(&each.source, &each.body, scope, wanted);
            }
            // One element would do, but all of them is the nearest that a domain can say.
            ExprKind::Each(each) if each.method == Method::Some => {
                self.chose = true;
                if self.rng.bool() {
                    self.assume_of_each(&each.source, &each.body, scope, wanted);
                }
            }
            ExprKind::Loop(inner) => {
                if let Some((source, _)) = &inner.over {
                    self.assume_of_each(source, &inner.body, scope, wanted);
                }
            }
            _ => {
                let term = self.term(expr, scope);
                self.equate(term, Term::Known(wanted.into()));
            }
        }
    }

    fn assume_of_each(&mut self, source: &'p Source, body: &'p Expr, scope: &Scope<'p>, wanted: bool) {
        let elements = match self.term(&source.array, scope) {
            Term::List(elements) => elements,
            Term::Known(Value::Array(values)) => values.iter().cloned().map(Term::Known).collect(),
            array => vec![self.element(array)],
        };
        for element in elements {
            self.assume(body, &scope.with_all([(source.element, Binding::Term(element))]), wanted);
        }
    }

    fn assume_operation(&mut self, op: Op, operands: &[Term], wanted: bool) {
        use Term::{Known, Slot};
        if let Some(value) = fold(op, operands) {
            self.dead_end |= value != wanted.into();
            return;
        }
        match (op, operands, wanted) {
            (Op::Lt, [a, b], true) | (Op::Gt, [b, a], true) | (Op::Ge, [a, b], false) | (Op::Le, [b, a], false) => {
                self.order(a, b, true);
            }
            (Op::Le | Op::Gt, [a, b], _) | (Op::Ge | Op::Lt, [b, a], _) => self.order(a, b, false),
            (Op::Eq | Op::SameValue, [a, b], true) => self.equate(a.clone(), b.clone()),
            (Op::IsInteger, [Slot(slot)], true) => self.domains[*slot].range.make_whole(),
            (Op::IsSafeInteger, [Slot(slot)], true) => {
                self.domains[*slot].range.make_whole();
                self.domains[*slot].range.within(-MAX_SAFE, MAX_SAFE);
            }
            (Op::IsFinite, [Slot(slot)], true) => self.domains[*slot].range.within(f64::MIN, f64::MAX),
            (Op::IsNaN, [Slot(slot)], false) => self.domains[*slot].range.allows_nan = false,
            (Op::IsNaN, [Slot(slot)], true) => self.domains[*slot].candidates = vec![f64::NAN.into()],
            (Op::StartsWith, [Slot(slot), Known(Value::String(text))], true) => {
                self.domains[*slot].prefix = Some(text.clone());
            }
            (Op::EndsWith, [Slot(slot), Known(Value::String(text))], true) => {
                self.domains[*slot].suffix = Some(text.clone());
            }
            (Op::Includes, [Slot(slot), Known(Value::String(text))], true) => {
                self.domains[*slot].infix = Some(text.clone());
            }
            (Op::Includes | Op::Has, [Known(Value::Array(all) | Value::Set(all)), Slot(slot)], true)
                if op == Op::Includes || matches!(operands[0], Known(Value::Set(_))) =>
            {
                self.offer(*slot, all.iter().cloned());
            }
            (Op::Includes, [Term::List(all), Slot(slot)], true) => self.offer(*slot, all.iter().filter_map(known)),
            (Op::Has, [Known(Value::Object(all)), Slot(slot)], true) => {
                self.offer(*slot, all.iter().map(|(key, _)| key.clone().into()));
            }
            (Op::Has, [collection, index], true) if self.sum(index).is_some() => {
                self.order(&Known(0.0.into()), index, false);
                self.order(index, &self.length(collection), true);
            }
            _ => {}
        }
    }

    fn offer(&mut self, slot: Slot, values: impl Iterator<Item = Value>) {
        let admitted: Vec<_> = values.filter(|value| self.shape.ty(slot).admits(value)).collect();
        let earlier = &self.domains[slot].candidates;
        self.dead_end |= !admitted.iter().any(|value| earlier.is_empty() || earlier.contains(value));
        self.domains[slot].candidates = admitted;
    }

    fn equate(&mut self, a: Term, b: Term) {
        match (a, b) {
            (Term::Known(a), Term::Known(b)) => self.dead_end |= !a.strictly_equals(&b),
            (Term::Remainder(slot, step), Term::Known(rest)) if as_number(&rest) == Some(0.0) => {
                self.domains[slot].range.make_whole();
                self.domains[slot].range.step = step.abs();
            }
            (a, b) if self.sum(&a).is_some() && self.sum(&b).is_some() => {
                self.order(&a, &b, false);
                self.order(&b, &a, false);
            }
            (Term::Slot(slot), Term::Known(value)) | (Term::Known(value), Term::Slot(slot)) => {
                self.offer(slot, [value].into_iter());
            }
            (Term::Slot(a), Term::Slot(b)) if a != b => {
                self.domains[a.max(b)].same_as = Some(a.min(b));
                self.domains[a.min(b)].is_repeated = true;
            }
            _ => {}
        }
    }

    /// Notes `lesser <= greater` as a bound on whichever of its slots is drawn last.
    fn order(&mut self, lesser: &Term, greater: &Term, strict: bool) {
        let Some((lesser, greater)) = self.sum(lesser).zip(self.sum(greater)) else { return };
        let mut difference = greater.plus(&lesser, -1.0);
        let Some((slot, coefficient)) = difference.terms.pop() else { return };
        let (bound, is_lower) = (difference.times(-1.0 / coefficient), coefficient > 0.0);
        let (domain, relation) = (&mut self.domains[slot], Relation { bound, is_lower, strict });
        if relation.bound.terms.is_empty() {
            domain.range.limit(relation.bound.constant, is_lower, strict);
        } else if !domain.relations.contains(&relation) {
            domain.relations.push(relation);
        }
    }

    fn sum(&self, term: &Term) -> Option<Sum> {
        match term {
            Term::Known(value) => Some(Sum { terms: Vec::new(), constant: as_number(value)? }),
            Term::Slot(slot) if matches!(self.shape[*slot], Node::Number | Node::BigInt | Node::Length) => {
                Some(Sum { terms: vec![(*slot, 1.0)], constant: 0.0 })
            }
            Term::Sum(sum) => Some(sum.clone()),
            _ => None,
        }
    }

    fn term(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Term {
        with_stack(|| match self.follow(expr, scope, None) {
            Binding::Term(term) => term,
            Binding::Expr(expr, scope) => self.compound_term(expr, &scope),
        })
    }

    fn compound_term(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Term {
        let mut terms = |exprs: &'p [Expr]| exprs.iter().map(|expr| self.term(expr, scope)).collect::<Vec<_>>();
        match &expr.kind {
            ExprKind::Tuple(elements) | ExprKind::Array(elements) => Term::List(terms(elements)),
            ExprKind::Op(op, operands) => {
                let operands = terms(operands);
                fold(*op, &operands)
                    .map(Term::Known)
                    .or_else(|| self.operation(*op, &operands))
                    .unwrap_or(Term::Unknown)
            }
            ExprKind::Record(fields) => {
                Term::Fields(fields.iter().map(|field| (field.name.clone(), self.term(&field.value, scope))).collect())
            }
            ExprKind::Field(record, name) => {
                let record = self.term(record, scope);
                self.field(record, name)
            }
            ExprKind::Element(tuple, index) => match self.term(tuple, scope) {
                Term::List(mut elements) if *index < elements.len() => elements.swap_remove(*index),
                Term::Slot(slot) => match &self.shape[slot] {
                    Node::Tuple(slots) => slots.get(*index).map_or(Term::Unknown, |&slot| Term::Slot(slot)),
                    _ => Term::Unknown,
                },
                _ => Term::Unknown,
            },
            ExprKind::Narrow(union) => match self.term(union, scope) {
                Term::Slot(slot) => {
                    let member = self.shape.members(slot).into_iter().find(|&member| *self.shape.ty(member) == expr.ty);
                    Term::Slot(member.unwrap_or(slot))
                }
                other => other,
            },
            _ => Term::Unknown,
        }
    }

    fn operation(&self, op: Op, operands: &[Term]) -> Option<Term> {
        let constant = |term: &Term| as_number(&known(term)?);
        Some(match (op, operands) {
            (Op::Length, [collection]) => self.length(collection),
            (Op::Get, [collection, _]) => self.element(collection.clone()),
            (Op::ToNumber | Op::ToBigInt, [number]) => number.clone(),
            (Op::Rem, [Term::Slot(slot), divisor]) => Term::Remainder(*slot, constant(divisor)?),
            (Op::Neg, [a]) => Term::Sum(self.sum(a)?.times(-1.0)),
            (Op::Add, [a, b]) => Term::Sum(self.sum(a)?.plus(&self.sum(b)?, 1.0)),
            (Op::Sub, [a, b]) => Term::Sum(self.sum(a)?.plus(&self.sum(b)?, -1.0)),
            (Op::Mul, [a, b @ Term::Known(_)] | [b, a]) => Term::Sum(self.sum(a)?.times(constant(b)?)),
            (Op::Div, [a, b]) => Term::Sum(self.sum(a)?.times(1.0 / constant(b)?)),
            _ => return None,
        })
    }

    fn field(&self, record: Term, name: &JsString) -> Term {
        let found = match record {
            Term::Known(value) => value.field(name).cloned().map(Term::Known),
            Term::Fields(fields) => fields.into_iter().find(|(field, _)| field == name).map(|(_, term)| term),
            Term::Slot(slot) => match &self.shape[slot] {
                Node::Record(fields) => fields.iter().find(|field| field.name == *name).map(|it| Term::Slot(it.slot)),
                _ => None,
            },
            _ => None,
        };
        found.unwrap_or(Term::Unknown)
    }

    fn length(&self, collection: &Term) -> Term {
        match collection {
            Term::Slot(slot) => match self.shape[*slot] {
                Node::String { length } | Node::Collection { length, .. } => Term::Slot(length),
                _ => Term::Unknown,
            },
            other => fold(Op::Length, std::slice::from_ref(other)).map_or(Term::Unknown, Term::Known),
        }
    }

    fn element(&self, array: Term) -> Term {
        let Term::Slot(slot) = array else { return Term::Unknown };
        match (&self.shape[slot], self.shape.ty(slot)) {
            (Node::Collection { element, .. }, eutaxy_ir::Type::Array(_)) => Term::Slot(*element),
            _ => Term::Unknown,
        }
    }
}

/// False only if the expression surely throws, or surely gives the other boolean.
fn can_give(expr: &Expr, wanted: Option<bool>) -> bool {
    with_stack(|| match &expr.kind {
        ExprKind::Throw(_) | ExprKind::Unmodelled(_) => false,
        ExprKind::Let { body, .. } => can_give(body, wanted),
        ExprKind::If { then, otherwise, .. } => can_give(then, wanted) || can_give(otherwise, wanted),
        _ => expr.as_bool().zip(wanted).is_none_or(|(value, wanted)| value == wanted),
    })
}

fn known(term: &Term) -> Option<Value> {
    if let Term::Known(value) = term { Some(value.clone()) } else { None }
}

/// Leaves out the operations whose result can be far larger than their operands.
fn fold(op: Op, operands: &[Term]) -> Option<Value> {
    let values = operands.iter().map(known).collect::<Option<Vec<_>>>()?;
    let may_be_huge = matches!(op, Op::Range | Op::Concat) || matches!(values.first(), Some(Value::BigInt(_)));
    let small = !matches!(op, Op::Range | Op::Concat | Op::Pow | Op::Shl | Op::Mul)
        || !may_be_huge
        || values.iter().all(|value| as_number(value).is_some_and(|number| number.abs() <= 1e4));
    small.then(|| apply(op, &values).ok())?
}
