//! One theorem about a claim, with the facts about its loops that the proof establishes first.

use eutaxy_ir::{Claim, Expr, ExprKind, Op, Type, Value, Var};
use itertools::Itertools;

use super::invariants::{View, guess};
use super::samples::Constants;
use super::sites::{Evaluator, sites};
use super::tactics::{self, Method, SETTLE, bullet};
use crate::document::{Theorem, indent};
use crate::statement::{self, Shape};
use crate::term::{Binder, Term, atom, conjunction, forall, global, js, lambda};
use crate::translate::{Check, Level, LoopKind, Module, Stepper};

const WEAK: &str = "weak ";

/// What is guessed about one place where the claim reaches a loop.
pub struct LoopFacts {
    stepper: Stepper,
    /// The round's function, the first state and the array.
    parts: Vec<Term>,
    /// The condition on each round, at each level.
    checks: [Term; 2],
    /// The elements seen, unless it is a `while`, and the state.
    binders: Vec<Binder>,
    context: Box<dyn Fn(Term) -> Term>,
    invariants: Vec<Term>,
    limits: Vec<Term>,
    measure: Term,
    closed_form: Option<&'static str>,
}

/// Whether each round only adds to the one variable of the state, by the operation that `combines` accepts.
fn only_adds(body: &Expr, carriers: &mut Vec<Var>, combines: &impl Fn(&Expr) -> Option<Vec<(Expr, Expr)>>) -> bool {
    let is_free = |expr: &Expr, carriers: &[Var]| carriers.iter().all(|&var| !expr.uses(var));
    let split = combines(body).unwrap_or_default();
    if split.iter().any(|(kept, added)| is_free(added, carriers) && only_adds(kept, carriers, combines)) {
        return true;
    }
    match &body.kind {
        ExprKind::Var(var) => carriers.contains(var),
        ExprKind::Continue(next) => only_adds(&next[0], carriers, combines),
        ExprKind::Let { var, value, body } => {
            let is_carrier = !is_free(value, carriers);
            let is_fine = !is_carrier || only_adds(value, carriers, combines);
            carriers.extend(is_carrier.then_some(*var));
            is_fine && only_adds(body, carriers, combines)
        }
        ExprKind::If { condition, then, otherwise } => {
            is_free(condition, carriers)
                && only_adds(then, carriers, combines)
                && only_adds(otherwise, carriers, combines)
        }
        _ => false,
    }
}

/// The prelude's lemma for a fold that is a sum, a concatenation, an `every` or a `some`.
fn closed_form(body: &Expr, stepper: &Stepper, ty: &Type) -> Option<&'static str> {
    let (&[state], LoopKind::Fold) = (&stepper.state[..], stepper.kind) else { return None };
    let either = |a: &Expr, b: &Expr| vec![(a.clone(), b.clone()), (b.clone(), a.clone())];
    let by_operation = |expr: &Expr| match &expr.kind {
        ExprKind::Op(Op::Add, sides) => Some(either(&sides[0], &sides[1])),
        ExprKind::Op(Op::Sub | Op::Concat, sides) => Some(vec![(sides[0].clone(), sides[1].clone())]),
        _ => None,
    };
    let by_logic = |decisive: bool| {
        move |expr: &Expr| match if decisive { expr.as_or() } else { expr.as_and() } {
            Some((a, b)) => Some(either(a, b)),
            None => (expr.as_bool() == Some(decisive)).then(|| vec![(Expr::var(state, Type::Bool), expr.clone())]),
        }
    };
    match ty {
        Type::Number | Type::BigInt => only_adds(body, &mut vec![state], &by_operation).then_some("fold_sum"),
        Type::String | Type::Array(_) => only_adds(body, &mut vec![state], &by_operation).then_some("fold_append"),
        Type::Bool if only_adds(body, &mut vec![state], &by_logic(false)) => Some("fold_all"),
        Type::Bool => only_adds(body, &mut vec![state], &by_logic(true)).then_some("fold_any"),
        _ => None,
    }
}

/// Rewriting rules that give each fold of the claim its closed form, wherever it stands, with their proofs.
fn closed_forms(module: &mut Module, claim: &Claim) -> Vec<(Term, String)> {
    let (program, mut found) = (module.program, Vec::new());
    for id in program.reachable([claim.when, claim.goal.function()]) {
        let function = &program[id];
        for expr in function.body.descendants() {
            let ExprKind::Loop(inner) = &expr.kind else { continue };
            let stepper = module.stepper(&crate::translate::Scope::new(function), inner, &expr.ty);
            let lemma =
                stepper.state.first().and_then(|&state| closed_form(&inner.body, &stepper, &function[state].ty));
            let Some(lemma) = lemma else { continue };
            let captured = (0..stepper.captured.len()).map(|at| format!(" c'{at}")).collect::<String>();
            let rule = format!("Js.{lemma} (step := {}{captured}) (by intros; {SETTLE})", stepper.name);
            let rule = if captured.is_empty() { rule } else { format!("fun{captured} => {rule}") };
            found.push((js("sum", [global(&stepper.name)]), rule));
        }
    }
    found.into_iter().unique().collect()
}

pub fn loop_facts(module: &mut Module, claim: &Claim, constants: &Constants, samples: &[Vec<Value>]) -> Vec<LoopFacts> {
    let (outer, inputs) = statement::inputs(module, claim);
    let program = module.program;
    let mut evaluator = Evaluator::new(program);
    let mut all = Vec::new();
    for site in sites(module, claim) {
        let (scope, context) = site.context(module, &outer, &inputs);
        let stepper = module.stepper(&scope, site.inner, site.ty);
        let parts = module.loop_parts(&scope, site.inner, &stepper);
        let checks =
            [Check::DEFINED, Check::EXACT].map(|check| module.round_check(&scope, site.inner, &stepper, check));
        let state = Binder { name: "state'".into(), ty: module.state_type(&scope, &stepper) };
        let seen = site
            .inner
            .over
            .as_ref()
            .map(|(source, _)| Binder { name: "seen'".into(), ty: module.ty(&source.array.ty) });
        let count = stepper.state.len();
        let mut typed = |(at, var): (usize, &Var)| {
            parts[1].clone().item(at, count).typed_if_unclear(module.ty(&scope.function[*var].ty))
        };
        let view = View {
            scope: &scope,
            inputs: inputs.iter().map(Binder::term).collect(),
            state: (0..count).map(|at| state.term().item(at, count)).collect(),
            first: stepper.state.iter().enumerate().map(&mut typed).collect(),
            seen: atom("seen'"),
        };
        let moments = site.trace(program, &mut evaluator, samples);
        let mut guesses = guess(module, (claim, constants), (&site, &stepper), (&moments, &mut evaluator), &view);
        if stepper.kind == LoopKind::ForOf && site.inner.state.is_empty() {
            // A search: nothing before made it leave.
            let goes_on = match count {
                0 => format!("(∀ item' ∈ seen', {} () item' = .next ())", parts[0].doc(1023).pretty(1 << 20)),
                _ => format!(
                    "(∀ i' : Int, 0 ≤ i' → i' < seen'.length → {} i' (Js.get seen' i') = .next (i' + 1))",
                    parts[0].doc(1023).pretty(1 << 20)
                ),
            };
            guesses.invariants.push(atom(goes_on));
        }
        let closed_form =
            stepper.state.first().and_then(|&var| closed_form(&site.inner.body, &stepper, &scope.function[var].ty));
        all.push(LoopFacts {
            binders: seen.into_iter().chain([state]).collect(),
            context: Box::new(context),
            invariants: guesses.invariants,
            limits: guesses.limits,
            measure: guesses.measure.unwrap_or_else(|| atom(0)),
            stepper,
            parts,
            checks,
            closed_form,
        });
    }
    all
}

impl LoopFacts {
    /// From here on the guesses are for exactness.
    pub fn add_limits(&mut self) {
        self.invariants.append(&mut self.limits);
    }

    pub fn has_many_guesses(&self) -> bool {
        self.closed_form.is_none() && self.invariants.len() > 2
    }

    /// The fact, and a proof that leaves a note for each invariant that it has to assume.
    fn lemma(&self, site: usize, level: Level) -> Option<(Term, String)> {
        let check = self.checks[level as usize].clone();
        if self.closed_form.is_some() && check.globals().next().is_none() {
            return None;
        }
        let mut arguments = self.parts.clone();
        arguments.insert(1, check);
        arguments
            .push(lambda(self.binders.clone(), conjunction(self.invariants.iter().cloned().chain([atom("(0 = 0)")]))));
        let falls = format!("refine ⟨by {SETTLE}, ?_⟩\n");
        let walking = "seen' x' rest' state' split' member'";
        let (facts, rule, round, falls) = match self.stepper.kind {
            LoopKind::Fold => ("FoldFacts", "fold_rule", walking, ""),
            LoopKind::ForOf => ("ForOfFacts", "forOf_rule", walking, ""),
            LoopKind::While => {
                arguments.push(lambda(self.binders.clone(), self.measure.clone()));
                ("LoopFacts", "loop_rule", "state'", &falls[..])
            }
        };
        let each =
            (0..self.invariants.len()).map(|at| format!("\n· first | {SETTLE} | (trace \"{WEAK}{site} {at}\"; sorry)"));
        let all = format!("refine ⟨{}rfl⟩{}", "?_, ".repeat(self.invariants.len()), each.collect::<String>());
        let all = if self.invariants.is_empty() { "rfl".to_owned() } else { all };
        let taken = if self.stepper.kind == LoopKind::Fold { "subst step'" } else { "try simp +instances at step'" };
        let steps = [
            format!("intro {round} held'"),
            "try simp +instances at held'".into(),
            format!("refine ⟨by {SETTLE}, fun next' step' => ?_⟩"),
            taken.into(),
            format!("{falls}{all}"),
        ];
        let proof =
            format!("try dsimp only\nintros\nrefine Js.{rule} ?_ ?_\n{}\n{}", bullet(&all), bullet(&in_turn(steps)));
        Some(((self.context)(js(facts, arguments)), proof))
    }
}

/// Steps of which any may turn out to close the goal.
fn in_turn(steps: impl IntoIterator<Item = String>) -> String {
    steps.into_iter().map(|step| format!("all_goals\n{}", indent(&step, 2))).join("\n")
}

/// Drops the invariants that `notes` say Lean could not prove. False if there were none.
pub fn drop_weak(loops: &mut [LoopFacts], notes: &[String]) -> bool {
    let place =
        |note: &String| note.strip_prefix(WEAK)?.split(' ').filter_map(|it| it.parse::<usize>().ok()).collect_tuple();
    let weak: Vec<(usize, usize)> = notes.iter().filter_map(place).sorted().dedup().collect();
    for &(site, at) in weak.iter().rev() {
        loops[site].invariants.remove(at);
    }
    !weak.is_empty()
}

/// With `assumes_loops` it proves nothing, but shows cheaply whether the guesses would be enough.
pub fn attempt(
    module: &mut Module,
    (claim, constants): (&Claim, &Constants),
    loops: &[LoopFacts],
    (level, method, assumes_loops): (Level, &Method, bool),
    heartbeats: u32,
) -> Theorem {
    let shape = if level == Level::Exact {
        statement::exactness(module, claim)
    } else {
        statement::over_integers(module, claim)
    };
    let Shape { inputs, always, given, shown } = &shape;
    let finish = method.finish(inputs.iter().zip(module.program[claim.when].parameter_types()));
    let (mut mentions, forms): (Vec<_>, Vec<_>) = closed_forms(module, claim).into_iter().unzip();
    let mut steps =
        Vec::from_iter((!inputs.is_empty()).then(|| format!("intro {}", inputs.iter().map(|it| &it.name).join(" "))));
    let lemmas = loops.iter().enumerate().filter_map(|(site, facts)| facts.lemma(site, level));
    for (at, (fact, proof)) in lemmas.filter(|_| *method == Method::Direct).enumerate() {
        let proof = if assumes_loops { "sorry".to_owned() } else { proof };
        if at == 0 {
            steps.extend([format!("refine ⟨by {finish}, fun given' => ?_⟩"), "try simp +instances at given'".into()]);
        }
        steps.push(format!("have loop'{at} :\n{} := by\n{}", indent(&fact.to_string(), 4), indent(&proof, 2)));
        steps.push(format!("try simp +instances at loop'{at}"));
        mentions.push(fact);
    }
    steps.push(finish);
    let statement = forall(inputs.clone(), always.clone().infix("∧", given.clone().infix("→", shown.clone())));
    let lemmas =
        forms.iter().enumerate().map(|(at, rule)| format!("@[local simp] def form'{at} := {rule}\n")).collect();
    tactics::theorem(module, constants, statement, (mentions, lemmas), in_turn(steps), heartbeats)
}
