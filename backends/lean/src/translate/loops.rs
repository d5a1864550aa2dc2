//! A loop is a definition for one round, `<function>.step`, under `List.foldl`, `Js.forOf` or `Js.loop`.

use eutaxy_ir::{Expr, ExprKind, Loop, Type, Var, with_stack};
use itertools::Itertools;

use super::conditions::first_error;
use super::{Check, Module, Scope, Variant, free_variables};
use crate::term::{self, Binder, Term, atom, branch, cases, global, js, lambda, tuple, tuple_type};

#[derive(Clone, Copy, PartialEq)]
pub enum LoopKind {
    /// Over an array, to its end.
    Fold,
    /// Over an array, and may leave early.
    ForOf,
    While,
}

#[derive(Clone)]
pub struct Stepper {
    pub name: String,
    pub kind: LoopKind,
    /// The variables from outside that a round reads.
    pub captured: Vec<Var>,
    /// The loop's own, then the index if a round reads it.
    pub state: Vec<Var>,
    result: Type,
}

/// What is evaluated before the first round.
pub(super) fn entry(inner: &Loop) -> Vec<&Expr> {
    inner.over.iter().map(|(source, _)| &source.array).chain(inner.state.iter().map(|(_, first)| first)).collect()
}

fn can_leave(body: &Expr) -> bool {
    match &body.kind {
        ExprKind::Let { body, .. } => with_stack(|| can_leave(body)),
        ExprKind::If { then, otherwise, .. } => with_stack(|| can_leave(then) || can_leave(otherwise)),
        _ => body.ty != Type::Never,
    }
}

impl Module<'_> {
    pub fn stepper(&mut self, scope: &Scope, inner: &Loop, result: &Type) -> Stepper {
        let source = inner.over.as_ref().map(|(source, _)| source);
        let index = source.and_then(|source| source.index).filter(|&index| inner.body.uses(index));
        let state = inner.state.iter().map(|(var, _)| *var).chain(index).collect_vec();
        let own = state.iter().copied().chain(source.map(|source| source.element)).collect_vec();
        let key = (scope.function.name.clone(), inner.body.clone(), own.clone(), result.clone());
        if let Some(stepper) = self.steppers.get(&key) {
            return stepper.clone();
        }
        let id = self.program.function_named(&scope.function.name).expect("a loop is in a function of the program");
        let number = self.steppers.keys().filter(|(function, ..)| *function == key.0).count() + 1;
        let name =
            format!("{}.step{}", self.function_name(id), if number > 1 { number.to_string() } else { String::new() });
        let kind = match source {
            None => LoopKind::While,
            Some(_) if can_leave(&inner.body) => LoopKind::ForOf,
            Some(_) => LoopKind::Fold,
        };
        let captured = free_variables(&inner.body).into_iter().filter(|var| !own.contains(var)).collect();
        self.steppers.entry(key).or_insert(Stepper { name, kind, captured, state, result: result.clone() }).clone()
    }

    pub fn state_type(&mut self, scope: &Scope, stepper: &Stepper) -> Term {
        tuple_type(stepper.state.iter().map(|&var| self.ty(&scope.function[var].ty)).collect_vec())
    }

    /// `body`, with the state's variables read from `state`.
    fn unpack<'f>(
        &mut self,
        scope: &Scope<'f>,
        vars: &[Var],
        state: &Term,
        body: impl FnOnce(&mut Self, &Scope<'f>) -> Term,
    ) -> Term {
        let (scope, binders) = self.bind_all(scope, vars);
        let bound = binders.into_iter().enumerate().rev();
        bound
            .fold(body(self, &scope), |body, (at, binder)| term::bind(binder, state.clone().item(at, vars.len()), body))
    }

    /// A name for the state, and `body` under it.
    fn with_state<'f>(
        &mut self,
        scope: &Scope<'f>,
        stepper: &Stepper,
        body: impl FnOnce(&mut Self, &Scope<'f>) -> Term,
    ) -> (Binder, Term) {
        if let [only] = stepper.state[..] {
            let (scope, binder) = self.bind(scope, only);
            return (binder, body(self, &scope));
        }
        let ty = self.state_type(scope, stepper);
        let (scope, binder) = self.local(scope, "state", ty);
        let body = self.unpack(&scope, &stepper.state, &binder.term(), body);
        (binder, body)
    }

    /// One of a round's definitions, applied to what it captures. `None` if it is trivial.
    pub fn step(&mut self, scope: &Scope, inner: &Loop, stepper: &Stepper, variant: Variant) -> Option<Term> {
        let defined = self.once(format!("{}{}", stepper.name, variant.suffix()), |this, name| {
            let (own, mut binders) = this.bind_all(&Scope::new(scope.function), &stepper.captured);
            let (own, element) =
                this.bind_all(&own, &inner.over.iter().map(|(source, _)| source.element).collect_vec());
            let (state, body) = this.with_state(&own, stepper, |this, own| match variant {
                Variant::Value => this.round(own, &inner.body, inner, stepper),
                _ => this.variant_of(own, &inner.body, variant),
            });
            let result = match (variant, stepper.kind) {
                (Variant::Value, LoopKind::Fold) => state.ty.clone(),
                (Variant::Value, _) => js("Step", [state.ty.clone(), this.ty(&stepper.result)]),
                _ if body == variant.trivial() => return false,
                _ => this.variant_type(variant),
            };
            binders.extend([state].into_iter().chain(element));
            this.define(name, &binders, result, body, None);
            true
        });
        Some(defined?.apply(stepper.captured.iter().map(|&var| scope.get(var))))
    }

    fn round(&mut self, scope: &Scope, expr: &Expr, inner: &Loop, stepper: &Stepper) -> Term {
        with_stack(|| match &expr.kind {
            ExprKind::Let { var, value, body } => {
                let value = self.value(scope, value);
                self.under(scope, *var, value, |this, scope| this.round(scope, body, inner, stepper))
            }
            ExprKind::If { condition, then, otherwise } => {
                let condition = self.value(scope, condition);
                branch(condition, self.round(scope, then, inner, stepper), self.round(scope, otherwise, inner, stepper))
            }
            ExprKind::Continue(next) => {
                let index =
                    stepper.state[inner.state.len()..].iter().map(|&index| scope.get(index).infix("+", atom(1)));
                let state = tuple(self.values(scope, next).into_iter().chain(index));
                if stepper.kind == LoopKind::Fold { state } else { atom(".next").apply([state]) }
            }
            _ if stepper.kind == LoopKind::Fold => self.value(scope, expr),
            _ => atom(".stop").apply([self.value(scope, expr)]),
        })
    }

    /// The round's function, the first state and, unless it is a `while`, the array.
    pub fn loop_parts(&mut self, scope: &Scope, inner: &Loop, stepper: &Stepper) -> Vec<Term> {
        let step = self.step(scope, inner, stepper, Variant::Value).unwrap_or_else(|| global(&stepper.name));
        let first = inner.state.iter().map(|(_, first)| self.value(scope, first)).collect_vec();
        let first = tuple(first.into_iter().pad_using(stepper.state.len(), |_| atom(0)));
        [step, first]
            .into_iter()
            .chain(inner.over.as_ref().map(|(source, _)| self.operand(scope, &source.array)))
            .collect()
    }

    /// `finished` under the state after the last element, or else `left` of the result of leaving early.
    fn afterwards<'f>(
        &mut self,
        scope: &Scope<'f>,
        stepper: &Stepper,
        parts: &[Term],
        finished: impl FnOnce(&mut Self, &Scope<'f>) -> Term,
        left: Term,
    ) -> Term {
        let (state, finished) = self.with_state(scope, stepper, finished);
        if stepper.kind == LoopKind::Fold {
            return term::bind(state, parts[2].clone().dot("foldl").apply(parts[..2].to_vec()), finished);
        }
        if finished == left {
            return left;
        }
        let arms = vec![(".stop result'".to_owned(), left), (format!(".next {}", state.name), finished)];
        cases(js("forOf", parts.to_vec()), arms)
    }

    pub(super) fn loop_value(&mut self, scope: &Scope, inner: &Loop, ty: &Type) -> Term {
        let stepper = self.stepper(scope, inner, ty);
        let parts = self.loop_parts(scope, inner, &stepper);
        let Some((_, done)) = &inner.over else { return js("loop", parts) };
        self.afterwards(scope, &stepper, &parts, |this, scope| this.value(scope, done), atom("result'"))
    }

    /// The condition on each round, as a function of the state and the element.
    pub fn round_check(&mut self, scope: &Scope, inner: &Loop, stepper: &Stepper, check: Check) -> Term {
        let anything = if stepper.kind == LoopKind::While { "(fun _ => true)" } else { "(fun _ _ => true)" };
        self.step(scope, inner, stepper, Variant::Check(check)).unwrap_or_else(|| atom(anything))
    }

    pub(super) fn loop_check(&mut self, scope: &Scope, inner: &Loop, ty: &Type, check: Check) -> Term {
        let stepper = self.stepper(scope, inner, ty);
        let parts = self.loop_parts(scope, inner, &stepper);
        let of_round = Check { catching: check.catching && self.effects_of(&inner.body).throws, ..check };
        let mut arguments = parts.clone();
        arguments.insert(1, self.round_check(scope, inner, &stepper, of_round));
        let rounds = match stepper.kind {
            LoopKind::While => js("loopEnds", arguments),
            _ if self.step(scope, inner, &stepper, Variant::Check(of_round)).is_none() => atom(true),
            LoopKind::Fold => js("everyFold", arguments),
            LoopKind::ForOf => js("everyRound", arguments),
        };
        let mut rest = inner.over.as_ref().map_or(atom(true), |(_, done)| {
            self.afterwards(scope, &stepper, &parts, |this, scope| this.check(scope, done, check), atom(true))
        });
        if of_round.catching {
            rest = self.round_error(scope, inner, &stepper).dot("isSome").or(rest);
        }
        self.check_before(scope, entry(inner), check, rounds.and(rest))
    }

    fn round_error(&mut self, scope: &Scope, inner: &Loop, stepper: &Stepper) -> Term {
        let Some(error) = self.step(scope, inner, stepper, Variant::Thrown) else {
            return atom("none").typed(self.variant_type(Variant::Thrown));
        };
        let parts = self.loop_parts(scope, inner, stepper);
        let Some((source, _)) = &inner.over else { return js("loopRounds", parts).method("findSome?", error) };
        let ty = tuple_type([self.state_type(scope, stepper), self.ty(&scope.function[source.element].ty)]);
        let round = Binder { name: "round'".into(), ty };
        let error = lambda([round.clone()], error.apply([round.term().dot(1), round.term().dot(2)]));
        js(if stepper.kind == LoopKind::Fold { "foldRounds" } else { "rounds" }, parts).method("findSome?", error)
    }

    pub(super) fn loop_thrown(&mut self, scope: &Scope, inner: &Loop, ty: &Type) -> Term {
        let stepper = self.stepper(scope, inner, ty);
        let parts = self.loop_parts(scope, inner, &stepper);
        let last = inner.over.as_ref().map_or(atom("none"), |(_, done)| {
            self.afterwards(scope, &stepper, &parts, |this, scope| this.thrown(scope, done), atom("none"))
        });
        first_error(self.round_error(scope, inner, &stepper), last)
    }
}
