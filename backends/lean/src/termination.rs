//! The goal of a `total`: that each `while` loop and each recursion has a measure that falls, on doubles.
//!
//! Ending over the integers would not be enough: `while (n > 0) n -= 1` never ends for `Infinity` or `1e300`. So an
//! `Int` stands for a double as in `exact`, a value that is not exact is any value at all, and a test that is not exact
//! may go either way. Loops over arrays are structural, and so end by Lean's own check of the prelude.

use eutaxy_ir::{Claim, Expr, ExprKind, FuncId, Loop, Op, Type, Var, with_stack};
use itertools::Itertools;

use crate::statement::{self, Shape};
use crate::term::{Binder, Term, all, atom, conjunction, exists, forall, lambda};
use crate::translate::{Check, Module, Scope, free_variables, measures};

/// Calls are followed into their functions, which can multiply the work.
const MAX_STEPS: usize = 5_000;

/// One loop or recursion. Its invariant and measure are functions of what it reads, its first state and its state.
pub struct Site {
    pub invariant: Binder,
    pub measure: Binder,
    /// Pairs of values for those two.
    pub guesses: Vec<(Term, Term)>,
}

pub struct Obligation {
    pub sites: Vec<Site>,
    body: Term,
}

impl Obligation {
    pub fn statement(&self) -> Term {
        let unknowns = self.sites.iter().flat_map(|site| [site.invariant.clone(), site.measure.clone()]).collect_vec();
        if unknowns.is_empty() { self.body.clone() } else { exists(unknowns, self.body.clone()) }
    }
}

/// A round in progress.
#[derive(Clone)]
struct Round {
    site: usize,
    /// The function, if it is a recursion.
    function: Option<FuncId>,
    /// The leading arguments of the invariant and the measure.
    fixed: Vec<Term>,
    state: Vec<Term>,
}

struct Builder<'m, 'a> {
    module: &'m mut Module<'a>,
    sites: Vec<Site>,
    /// Innermost last.
    rounds: Vec<Round>,
    /// The functions that are being followed.
    entered: Vec<FuncId>,
    steps: usize,
    refusal: Option<String>,
}

pub fn obligation(module: &mut Module, claim: &Claim) -> Result<Obligation, String> {
    let (scope, inputs) = statement::inputs(module, claim);
    let when = &module.program[claim.when];
    let arguments = when.parameters.iter().map(|&var| Expr::var(var, when[var].ty.clone())).collect_vec();
    let shape = statement::over_doubles(module, claim);
    let mut builder =
        Builder { module, sites: Vec::new(), rounds: Vec::new(), entered: Vec::new(), steps: 0, refusal: None };
    let shown = builder.call(&scope, claim.goal.function(), &arguments);
    match builder.refusal {
        Some(reason) => Err(reason),
        None => Ok(Obligation { sites: builder.sites, body: Shape { shown, inputs, ..shape }.whole() }),
    }
}

impl<'a> Builder<'_, 'a> {
    fn matters(&self, expr: &Expr) -> bool {
        let is_unmodelled = |expr: &Expr| matches!(expr.kind, ExprKind::Unmodelled(_));
        let reached =
            expr.descendants().filter_map(|it| if let ExprKind::Call(id, _) = it.kind { Some(id) } else { None });
        let program = self.module.program;
        self.module.effects_of(expr).may_not_end
            || expr.descendants().any(|inner| is_unmodelled(inner) || matches!(inner.kind, ExprKind::Continue(_)))
            || program.reachable(reached).iter().any(|&id| program[id].body.descendants().any(is_unmodelled))
    }

    /// `∀ value, (exact → value = expr) → body value`, for each of `exprs`.
    fn with_values(
        &mut self,
        scope: &Scope<'a>,
        exprs: &[(&str, &Expr)],
        body: impl FnOnce(&mut Self, &Scope<'a>, Vec<Term>) -> Term,
    ) -> Term {
        let (mut inner, mut known, mut terms) = (scope.clone(), Vec::new(), Vec::new());
        for &(name, expr) in exprs {
            if let ExprKind::Var(var) = expr.kind {
                terms.push(scope.get(var));
                continue;
            }
            let (next, binder) = self.module.typed_local(&inner, name, &expr.ty);
            inner = next;
            // A result that is itself in question says nothing.
            let is_known = !self.module.effects_of(expr).may_not_end;
            let exact = if is_known { self.module.check(&inner, expr, Check::EXACT) } else { atom(false) };
            let value = (!exact.is("false")).then(|| binder.term().infix("=", self.module.operand(&inner, expr)));
            terms.push(binder.term());
            known.push((binder, value.map_or(atom("True"), |value| exact.holds().implies(value))));
        }
        let body = body(self, &inner, terms);
        let before = conjunction(exprs.iter().map(|(_, expr)| self.ends(scope, expr)).collect_vec());
        conjunction([
            before,
            known.into_iter().rev().fold(body, |body, (binder, fact)| forall([binder], fact.implies(body))),
        ])
    }

    fn ends(&mut self, scope: &Scope<'a>, expr: &Expr) -> Term {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            self.refusal = Some("it has too many paths through loops and calls for Lean".into());
        }
        if self.refusal.is_some() || !self.matters(expr) {
            return atom("True");
        }
        with_stack(|| match &expr.kind {
            ExprKind::Unmodelled(_) => atom("False"),
            ExprKind::Let { var, value, body } => {
                self.with_values(scope, &[(&scope.function[*var].name, value)], |this, scope, mut terms| {
                    this.ends(&scope.with(Some(*var), terms.remove(0)), body)
                })
            }
            ExprKind::If { condition, then, otherwise } => {
                let is_known = !self.module.effects_of(condition).may_not_end;
                let mut guard = |may| if is_known { self.module.guard(scope, condition, may) } else { atom(may) };
                let (may, must) = (guard(true), guard(false));
                let then = may.holds().implies(self.ends(scope, then));
                conjunction([
                    self.ends(scope, condition),
                    then,
                    must.not().holds().implies(self.ends(scope, otherwise)),
                ])
            }
            ExprKind::Try { body, error, handler } => {
                conjunction([self.ends(scope, body), self.for_any(scope, &[*error], handler)])
            }
            ExprKind::Each(each) => {
                let bound = [each.source.element].into_iter().chain(each.source.index).collect_vec();
                conjunction([self.ends(scope, &each.source.array), self.for_any(scope, &bound, &each.body)])
            }
            ExprKind::Loop(inner) => self.repeat(scope, inner),
            ExprKind::Continue(next) => match self.rounds.last().filter(|round| round.function.is_none()).cloned() {
                Some(round) if round.site != usize::MAX => self.again(scope, &round, next),
                _ => conjunction(next.iter().map(|value| self.ends(scope, value)).collect_vec()),
            },
            ExprKind::Call(callee, arguments) => self.call(scope, *callee, arguments),
            _ => conjunction(expr.children().into_iter().map(|child| self.ends(scope, child)).collect_vec()),
        })
    }

    fn for_any(&mut self, scope: &Scope<'a>, vars: &[Var], body: &Expr) -> Term {
        let (scope, binders) = self.module.bind_all(scope, vars);
        forall(binders, self.ends(&scope, body))
    }

    fn repeat(&mut self, scope: &Scope<'a>, inner: &Loop) -> Term {
        let vars = inner.state.iter().map(|(var, _)| *var).collect_vec();
        let Some((source, done)) = &inner.over else {
            let first = inner.state.iter().map(|(_, first)| ("first", first)).collect_vec();
            let read = free_variables(&inner.body).into_iter().filter(|var| !vars.contains(var)).collect_vec();
            let guesses = measures(scope.function, &inner.body, &vars, &read);
            return self.with_values(scope, &first, |this, scope, first| {
                this.site(scope, None, (&read, &vars), first, &inner.body, &guesses)
            });
        };
        let before = [&source.array].into_iter().chain(inner.state.iter().map(|(_, first)| first));
        let before = conjunction(before.map(|expr| self.ends(scope, expr)).collect_vec());
        let bound = vars.iter().copied().chain([source.element]).chain(source.index).collect_vec();
        self.rounds.push(Round { site: usize::MAX, function: None, fixed: Vec::new(), state: Vec::new() });
        let each = self.for_any(scope, &bound, &inner.body);
        self.rounds.pop();
        conjunction([before, each, self.for_any(scope, &vars, done)])
    }

    fn call(&mut self, scope: &Scope<'a>, callee: FuncId, arguments: &[Expr]) -> Term {
        let function = &self.module.program[callee];
        if self.entered.contains(&callee) {
            return match self.rounds.iter().find(|round| round.function == Some(callee)).cloned() {
                Some(round) if self.entered.last() == Some(&callee) => self.again(scope, &round, arguments),
                _ => {
                    self.refusal =
                        Some("Lean takes a function that calls itself directly, but not through another".into());
                    atom("False")
                }
            };
        }
        let named = function.parameters.iter().zip(arguments).map(|(&var, value)| (&function[var].name[..], value));
        self.with_values(scope, &named.collect_vec(), |this, scope, terms| {
            let scope = scope.inside(function);
            this.entered.push(callee);
            let ends = if this.module.is_recursive(callee) {
                let guesses = this.module.recursion_measures(callee);
                this.site(&scope, Some(callee), (&[], &function.parameters), terms, &function.body, &guesses)
            } else {
                let scope = function
                    .parameters
                    .iter()
                    .zip(terms)
                    .fold(scope, |scope, (&var, term)| scope.with(Some(var), term));
                this.ends(&scope, &function.body)
            };
            this.entered.pop();
            ends
        })
    }

    fn site(
        &mut self,
        scope: &Scope<'a>,
        function: Option<FuncId>,
        (read, vars): (&[Var], &[Var]),
        first: Vec<Term>,
        body: &Expr,
        measures: &[Expr],
    ) -> Term {
        let site = self.sites.len();
        let made = self.guess(scope, read, vars, measures);
        let invariant = made.invariant.term();
        self.sites.push(made);
        let fixed = read.iter().map(|&var| scope.get(var)).chain(first.clone()).collect_vec();
        let (scope, binders) = self.module.bind_all(scope, vars);
        let state = binders.iter().map(Binder::term).collect_vec();
        let holds = |state: &[Term]| invariant.clone().apply([&fixed[..], state].concat());
        self.rounds.push(Round { site, function, fixed: fixed.clone(), state: state.clone() });
        let round = self.ends(&scope, body);
        self.rounds.pop();
        conjunction([holds(&first), forall(binders, holds(&state).implies(round))])
    }

    fn again(&mut self, scope: &Scope<'a>, round: &Round, next: &[Expr]) -> Term {
        self.with_values(scope, &next.iter().map(|value| ("next", value)).collect_vec(), |this, _, next| {
            let Site { invariant, measure, .. } = &this.sites[round.site];
            let at = |function: &Binder, state: &[Term]| function.term().apply([&round.fixed[..], state].concat());
            let (before, after) = (at(measure, &round.state), at(measure, &next));
            conjunction([at(invariant, &next), atom(0).infix("≤", before.clone()), after.infix("<", before)])
        })
    }

    fn guess(&mut self, scope: &Scope<'a>, read: &[Var], vars: &[Var], measures: &[Expr]) -> Site {
        let function = scope.function;
        let (own, read_binders) = self.module.bind_all(&Scope::new(function), read);
        let (at_first, first_binders) = self.module.bind_all(&own, vars);
        let (now, state_binders) = self.module.bind_all(&at_first, vars);
        let binders = [read_binders, first_binders, state_binders].concat();
        let unknown = |name: &str, result: &str| Binder {
            name: format!("{name}'{}", self.sites.len() + 1),
            ty: binders.iter().rev().fold(atom(result), |result, binder| binder.ty.clone().infix("→", result)),
        };
        let (invariant, measure) = (unknown("invariant", "Prop"), unknown("measure", "Int"));
        let function_of = |body| if binders.is_empty() { body } else { lambda(binders.clone(), body) };
        let mut guesses = Vec::new();
        for guess in measures.iter().take(6) {
            let left = self.module.operand(&now, guess);
            let numbers = vars.iter().filter(|&&var| function[var].ty == Type::Number && guess.uses(var));
            let numbers = numbers.map(|&var| Expr::var(var, Type::Number)).collect_vec();
            let are_safe = all(numbers.iter().map(|number| self.module.is_safe(&now, number)).collect_vec());
            let has_not_risen = left.clone().infix("≤", self.module.operand(&at_first, guess));
            let signs = numbers.iter().map(|number| {
                let sign = Expr::op(Op::Ge, [number.clone(), Expr::number(0.0)]);
                self.module.value(&at_first, &sign).implies(self.module.value(&now, &sign))
            });
            let signs = conjunction(signs.collect_vec());
            let bounded = conjunction([are_safe.holds(), has_not_risen]);
            let invariants = [atom("True"), bounded.clone(), conjunction([bounded, signs])];
            guesses.extend(
                invariants.into_iter().unique().map(|it| (function_of(it), function_of(left.clone()))).enumerate(),
            );
        }
        let simplest_first = guesses.into_iter().sorted_by_key(|(rank, _)| *rank).map(|(_, guess)| guess);
        Site { invariant, measure, guesses: simplest_first.collect() }
    }
}
