//! Guesses at what stays true round a loop. Templates propose them, sample runs sift them, and Lean has the last word.

use eutaxy_ir::{Claim, Each, Expr, ExprKind, FuncId, Function, Method, Op, Program, Source, Type, Value, Var};
use itertools::{Itertools, iproduct};
use num_traits::ToPrimitive;

use super::relations::linear_relations;
use super::samples::Constants;
use super::sites::{Evaluator, Moment, Site};
use crate::term::{Term, atom};
use crate::translate::{Module, Scope, Stepper, free_variables, measures};

const MAX_BOUNDS: usize = 8;

/// The names in Lean of what an invariant may speak of.
pub struct View<'s, 'a> {
    pub scope: &'s Scope<'a>,
    pub inputs: Vec<Term>,
    pub state: Vec<Term>,
    pub first: Vec<Term>,
    pub seen: Term,
}

#[derive(Default)]
pub struct Guesses {
    pub invariants: Vec<Term>,
    /// Bounds that only exactness needs.
    pub limits: Vec<Term>,
    /// For a `while`.
    pub measure: Option<Term>,
}

/// A function with more variables, and a value for each at every moment.
struct Frame {
    function: Function,
    names: Vec<(Var, Term)>,
    rows: Vec<Vec<Value>>,
}

impl Frame {
    fn add(&mut self, name: Term, ty: &Type, values: impl Iterator<Item = Value>) -> Expr {
        let var = self.function.add_variable("known", ty.clone());
        self.names.push((var, name));
        self.rows.iter_mut().zip(values).for_each(|(row, value)| row.push(value));
        Expr::var(var, ty.clone())
    }

    fn var(&self, var: Var) -> Expr {
        Expr::var(var, self.function[var].ty.clone())
    }

    fn every(&mut self, list: &Expr, test: impl FnOnce(Expr) -> Expr) -> Expr {
        let element = self.function.add_variable("item", list.ty.children()[0].clone());
        self.rows.iter_mut().for_each(|row| row.push(Value::Undefined));
        let source = Source { array: list.clone(), element, index: None };
        Expr::new(ExprKind::Each(Each { method: Method::Every, source, body: test(self.var(element)) }.into()))
    }

    fn term(&self, module: &mut Module, outer: &Scope, expr: &Expr) -> Term {
        let named = self
            .names
            .iter()
            .fold(outer.inside(&self.function), |scope, (var, name)| scope.with(Some(*var), name.clone()));
        module.value(&named, expr)
    }
}

/// An integer expression with its value at each moment.
#[derive(Clone)]
struct Quantity {
    expr: Expr,
    values: Vec<i128>,
}

struct Guesser<'g, 'a> {
    program: &'a Program,
    evaluator: &'g mut Evaluator,
    constants: &'g Constants,
    /// The claim's functions of one argument.
    observers: Vec<FuncId>,
    moments: &'g [Moment],
    frame: Frame,
}

fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Number | Type::BigInt)
}

fn integer_of(value: &Value) -> Option<i128> {
    match value {
        Value::Number(x) if x.abs() < 1e18 && x.fract() == 0.0 => Some(*x as i128),
        Value::BigInt(x) => x.to_i64().map(i128::from),
        _ => None,
    }
}

fn items(value: &Value) -> &[Value] {
    if let Value::Array(items) | Value::Set(items) = value { items } else { &[] }
}

fn as_number(expr: Expr) -> Expr {
    if expr.ty == Type::BigInt { Expr::op(Op::ToNumber, [expr]) } else { expr }
}

fn at_most(a: &Expr, b: &Expr) -> Expr {
    Expr::op(Op::Le, [a.clone(), b.clone()])
}

fn conjuncts(expr: &Expr) -> Vec<Expr> {
    match (&expr.kind, expr.as_and()) {
        (_, Some((a, b))) => [conjuncts(a), conjuncts(b)].concat(),
        (ExprKind::Let { var, value, body }, _) => {
            let under = |part: Expr| if part.uses(*var) { Expr::bind(*var, (**value).clone(), part) } else { part };
            conjuncts(body).into_iter().map(under).collect()
        }
        _ => vec![expr.clone()],
    }
}

pub fn guess<'a>(
    module: &mut Module<'a>,
    (claim, constants): (&Claim, &Constants),
    (site, stepper): (&Site<'a>, &Stepper),
    (moments, evaluator): (&[Moment], &mut Evaluator),
    view: &View<'_, 'a>,
) -> Guesses {
    let program = module.program;
    let function = &program[site.function];
    let visible = site.visible(program);
    let names = visible
        .iter()
        .map(|&var| (var, view.scope.get(var)))
        .chain(stepper.state.iter().copied().zip(view.state.clone()));
    let rows = moments.iter().map(|moment| moment.frame.clone()).collect();
    let mut frame = Frame { function: function.clone(), names: names.collect(), rows };
    let state = stepper.state.iter().map(|&var| frame.var(var)).collect_vec();
    let first = stepper.state.iter().zip(&view.first).map(|(var, name)| {
        frame.add(
            name.clone(),
            &function[*var].ty,
            moments.iter().map(|moment| moment.first_frame[var.0 as usize].clone()),
        )
    });
    let first = first.collect_vec();
    let inputs = program[claim.when].parameter_types().zip(&view.inputs).enumerate();
    let inputs =
        inputs.map(|(at, (ty, name))| frame.add(name.clone(), ty, moments.iter().map(|it| it.inputs[at].clone())));
    let mut fixed = inputs.collect_vec();
    fixed.splice(
        ..0,
        visible.iter().map(|&var| frame.var(var)).sorted_by_key(|it| !stepper.captured.iter().any(|&var| it.uses(var))),
    );
    let seen = site
        .inner
        .over
        .as_ref()
        .map(|(source, _)| frame.add(view.seen.clone(), &source.array.ty, moments.iter().map(seen_at)));

    let reached = program.reachable([claim.when, claim.goal.function()]);
    let observes = |id: &FuncId| {
        let is_claims_own = [claim.when, claim.goal.function(), site.function].contains(id);
        program[*id].parameters.len() == 1 && !is_claims_own && !module.effects[id.0 as usize].may_not_end
    };
    let observers = reached.into_iter().filter(observes).collect();
    let mut guesser = Guesser { program, evaluator, constants, observers, moments, frame };
    let (mut exprs, limits) = guesser.numeric(&state, &first, &fixed, seen.as_ref());
    exprs.extend(guesser.structural(&state, &fixed, seen.as_ref()));
    let measure =
        measures(function, &site.inner.body, &stepper.state, &visible).into_iter().find(|it| guesser.falls(it));
    let Guesser { frame, evaluator, .. } = guesser;
    let mut terms =
        |exprs: Vec<Expr>| exprs.iter().map(|expr| frame.term(module, view.scope, expr).holds()).collect_vec();
    let (mut invariants, limits) = (terms(exprs), terms(limits));
    let measure = measure.map(|measure| frame.term(module, view.scope, &measure));
    invariants.extend(between_lists(module, function, stepper, moments, view, seen.as_ref().map(|seen| &seen.ty)));
    invariants.extend(from_claim(module, claim, (site, stepper), (moments, evaluator), view));
    Guesses { invariants: invariants.into_iter().unique().collect(), limits, measure }
}

fn seen_at(moment: &Moment) -> Value {
    Value::array(items(&moment.array).iter().take(moment.round).cloned())
}

impl Guesser<'_, '_> {
    fn holds(&mut self, expr: &Expr) -> bool {
        self.evaluator.each(&self.frame.function, expr, &self.frame.rows, |value| value == Some(true.into()))
    }

    fn observations(&self, expr: &Expr, gives: impl Fn(&Type) -> bool) -> Vec<Expr> {
        let fits =
            |id: &&FuncId| self.program[**id].parameter_types().eq([&expr.ty]) && gives(&self.program[**id].result);
        let call = |&id: &FuncId| Expr::typed(ExprKind::Call(id, vec![expr.clone()]), self.program[id].result.clone());
        self.observers.iter().filter(fits).map(call).collect()
    }

    /// The integers that can be read from a value.
    fn parts(&self, expr: &Expr) -> Vec<Expr> {
        match &expr.ty {
            ty if is_integer(ty) => vec![as_number(expr.clone())],
            Type::Record(fields) => {
                let read =
                    fields.iter().map(|field| Expr::new(ExprKind::Field(expr.clone().into(), field.name.clone())));
                read.flat_map(|field| self.parts(&field)).collect()
            }
            Type::String | Type::Array(_) | Type::Set(_) | Type::Map(..) | Type::Dict(_) => {
                let observed = self.observations(expr, is_integer).into_iter().map(as_number);
                [Expr::op(Op::Length, [expr.clone()])].into_iter().chain(observed).collect()
            }
            _ => Vec::new(),
        }
    }

    fn quantity(&mut self, expr: Expr) -> Option<Quantity> {
        let values = self.evaluator.all(&self.frame.function, &expr, &self.frame.rows);
        Some(Quantity { values: values.iter().map(|value| integer_of(value.as_ref()?)).collect::<Option<_>>()?, expr })
    }

    fn quantities<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Quantity> {
        let parts = exprs.into_iter().flat_map(|expr| self.parts(expr)).collect_vec();
        parts.into_iter().filter_map(|part| self.quantity(part)).collect()
    }

    /// Whether it is never negative while the loop goes on, and falls with each round.
    fn falls(&mut self, measure: &Expr) -> bool {
        let values = self.evaluator.all(&self.frame.function, &as_number(measure.clone()), &self.frame.rows);
        let runs = self
            .moments
            .iter()
            .zip(values)
            .map(|(moment, value)| (&moment.inputs, value.as_ref().and_then(integer_of)));
        let falls =
            |(before, after): (&Option<i128>, &Option<i128>)| before.zip(*after).is_none_or(|(a, b)| 0 <= a && b < a);
        runs.into_group_map().values().all(|run| run.iter().tuple_windows().all(falls))
    }

    /// Equations and bounds, then the bounds that only exactness needs.
    fn numeric(
        &mut self,
        state: &[Expr],
        first: &[Expr],
        fixed: &[Expr],
        seen: Option<&Expr>,
    ) -> (Vec<Expr>, Vec<Expr>) {
        let pairs = state.iter().zip(first).flat_map(|(now, first)| self.parts(now).into_iter().zip(self.parts(first)));
        let pairs =
            pairs.collect_vec().into_iter().filter_map(|(now, first)| self.quantity(now).zip(self.quantity(first)));
        let varying = pairs.collect_vec();
        let walked = self.quantities(seen);
        let fixed = self.quantities(fixed).into_iter().unique_by(|it| it.values.clone());
        let fixed = fixed.filter(|it| !it.values.iter().all_equal()).take(8).collect_vec();

        let combine = |op, a: &Quantity, b: &Quantity, apply: fn(i128, i128) -> i128| Quantity {
            expr: Expr::op(op, [a.expr.clone(), b.expr.clone()]),
            values: a.values.iter().zip(&b.values).map(|(a, b)| apply(*a, *b)).collect(),
        };
        let changes = varying.iter().map(|(now, first)| combine(Op::Sub, now, first, |a, b| a - b));
        let changes = walked.iter().cloned().chain(changes).collect_vec();
        let counts =
            |it: &&Quantity| it.values.iter().zip(self.moments).all(|(value, moment)| *value == moment.round as i128);
        let rounds = changes.iter().find(counts).cloned();
        let scaled = iproduct!(&rounds, &fixed).map(|(rounds, by)| combine(Op::Mul, by, rounds, |a, b| a * b));
        let columns = rounds.iter().cloned().chain(scaled).collect_vec();
        let free = columns.len();
        let columns = [columns, changes].concat();
        let mut found = Vec::new();
        for relation in linear_relations(&columns.iter().map(|it| &it.values[..]).collect_vec(), free) {
            let scaled = |&(factor, at): &(i64, usize)| {
                Expr::op(Op::Mul, [Expr::number(factor as f64), columns[at].expr.clone()])
            };
            if relation.iter().map(|(_, at)| &columns[*at].expr).all_unique() {
                let sum = relation.iter().map(scaled).reduce(|a, b| Expr::op(Op::Add, [a, b]));
                found.extend(sum.map(|sum| Expr::op(Op::Eq, [sum, Expr::number(0.0)])));
            }
        }

        let below = |a: &Quantity, b: &Quantity| a.values.iter().zip(&b.values).all(|(a, b)| a <= b);
        let (mut bounds, mut limits) = (Vec::new(), Vec::new());
        let is_length = |it: &Quantity| matches!(it.expr.kind, ExprKind::Op(Op::Length, _));
        for (now, first) in varying.iter().filter(|(now, first)| now.values != first.values) {
            let (least, most) = (now.values.iter().min(), now.values.iter().max());
            let numbers = self.constants.numbers.iter().map(|&number| i128::from(number));
            let floors = numbers.clone().filter(|number| Some(number) <= least && !is_length(now));
            let floors = floors.max().into_iter().chain((least > Some(&0) && !is_length(now)).then_some(0));
            bounds.extend(floors.map(|floor| at_most(&Expr::number(floor as f64), &now.expr)));
            let ceiling = numbers.clone().find(|number| Some(number) >= most).filter(|_| !is_length(now));
            let is_reached = ceiling.as_ref() == most;
            let ceiling = ceiling.map(|ceiling| at_most(&now.expr, &Expr::number(ceiling as f64)));
            (if is_reached { &mut bounds } else { &mut limits }).extend(ceiling);
            let others = varying.iter().map(|(other, _)| other).filter(|other| other.values != now.values);
            for other in fixed.iter().chain([first]).chain(&walked).chain(others) {
                let is_constant = other.values.iter().all_equal();
                let widened = combine(Op::Max, other, first, i128::max);
                let meetings = itertools::izip!(&now.values, &other.values, self.moments);
                let is_tight = meetings.filter(|(a, b, moment)| a == b && moment.round > 0).count() > 2;
                let is_tight = is_tight || other.values == first.values;
                if now.values == other.values || is_constant || !is_tight {
                    continue;
                } else if below(now, other) {
                    bounds.push(at_most(&now.expr, &other.expr));
                    let rest = varying
                        .iter()
                        .map(|(it, _)| it)
                        .filter(|it| it.values != now.values && it.values != other.values);
                    let sums = rest.map(|it| combine(Op::Add, now, it, |a, b| a + b)).filter(|sum| below(sum, other));
                    bounds.extend(sums.map(|sum| at_most(&sum.expr, &other.expr)));
                } else if below(other, now) {
                    bounds.push(at_most(&other.expr, &now.expr));
                } else if below(now, &widened) {
                    bounds.push(at_most(&now.expr, &widened.expr));
                }
            }
            if let Some(rounds) = rounds.as_ref().filter(|_| !is_length(now)) {
                let change = combine(Op::Sub, now, first, |a, b| a - b);
                let size = Expr::op(Op::Abs, [change.expr]);
                let most_rounds = numbers.filter(|number| (2..1 << 32).contains(number)).take(2).chain([1 << 32]);
                let per_round = most_rounds.map(|most| Expr::number(((1 << 52) / most) as f64));
                limits.extend(per_round.map(|step| at_most(&size, &Expr::op(Op::Mul, [step, rounds.expr.clone()]))));
            }
            limits.extend((!is_length(now)).then(|| Expr::op(Op::IsSafeInteger, [now.expr.clone()])));
        }
        found.extend(bounds.into_iter().unique().take(MAX_BOUNDS));
        limits.retain(|limit| self.holds(limit));
        (found, limits)
    }

    /// What the claim's own predicates say of the state or its elements, and bounds on those elements.
    fn structural(&mut self, state: &[Expr], fixed: &[Expr], seen: Option<&Expr>) -> Vec<Expr> {
        let mut found = Vec::new();
        let is_test = |ty: &Type| *ty == Type::Bool;
        let limits = self.quantities(fixed.iter().chain(state)).into_iter().unique_by(|it| it.values.clone());
        let limits =
            limits.map(|it| it.expr).filter(|it| !matches!(it.kind, ExprKind::Op(Op::Length, _))).collect_vec();
        let of_state = state.iter().filter(|part| part.ty != Type::String).flat_map(|part| self.parts(part));
        let of_state = of_state.filter(|it| !matches!(it.kind, ExprKind::Op(Op::Length, _))).collect_vec();
        for part in state.iter().chain(seen) {
            // The elements seen are only held against the state, as for a running maximum.
            let is_seen = seen == Some(part);
            found.extend(self.observations(part, is_test).into_iter().filter(|_| !is_seen));
            let Type::Array(element) = &part.ty else { continue };
            let probe = Expr::var(Var(self.frame.function.variables.len() as u32), (**element).clone());
            let mut tests = if is_seen { Vec::new() } else { self.observations(&probe, is_test) };
            for number in self.parts(&probe).iter().filter(|it| !matches!(it.kind, ExprKind::Op(Op::Length, _))) {
                let limits = if is_seen { of_state.clone() } else { [&limits[..], &[Expr::number(0.0)]].concat() };
                tests.extend(limits.into_iter().flat_map(|limit| [at_most(number, &limit), at_most(&limit, number)]));
            }
            let ExprKind::Each(template) = self.frame.every(part, |item| item).kind else { continue };
            let each = |body| Expr::new(ExprKind::Each(Each { body, ..(*template).clone() }.into()));
            let held = tests.into_iter().map(each).filter(|test| self.holds(test)).take(6).collect_vec();
            found.extend(held);
        }
        found.retain(|expr| self.holds(expr));
        found
    }
}

/// How the collections in the state stand to each other and to the elements seen.
fn between_lists(
    module: &mut Module,
    function: &Function,
    stepper: &Stepper,
    moments: &[Moment],
    view: &View,
    walked: Option<&Type>,
) -> Vec<Term> {
    let mut found = Vec::new();
    let seen = &view.seen;
    let walked = walked.map(|array| array.children()[0]);
    let parts = stepper.state.iter().zip(&view.state).map(|(&var, name)| (var.0 as usize, &function[var].ty, name));
    for (at, ty, name) in parts.clone() {
        let mut propose = |text: String, test: &dyn Fn(&Moment, &Value, &[Value]) -> bool| {
            let holds = moments.iter().all(|moment| {
                test(moment, &moment.frame[at], &items(&moment.array)[..moment.round.min(items(&moment.array).len())])
            });
            found.extend(holds.then(|| atom(format!("({text})"))));
        };
        if let Type::Array(element) | Type::Set(element) = ty {
            if walked == Some(element) {
                propose(format!("∀ item' ∈ {name}, item' ∈ {seen}"), &|_, list, seen| {
                    items(list).iter().all(|it| seen.contains(it))
                });
                propose(format!("∀ item' ∈ {seen}, item' ∈ {name}"), &|_, list, seen| {
                    seen.iter().all(|it| items(list).contains(it))
                });
            }
            for (other_at, other, other_name) in parts.clone().filter(|(other_at, ..)| *other_at > at) {
                if matches!(other, Type::Array(other) | Type::Set(other) if other == element) {
                    propose(format!("{name} = {other_name}"), &|moment, list, _| {
                        items(list) == items(&moment.frame[other_at])
                    });
                }
            }
        } else if *ty == Type::String && walked == Some(ty) {
            propose(format!("{name} = {seen}.flatten"), &|_, text, seen| {
                eutaxy_ir::apply(Op::Join, &[Value::array(seen.to_vec()), "".into()]).as_ref() == Ok(text)
            });
        } else if walked == Some(ty) {
            propose(
                format!(
                    "{name} ∈ {seen} ∨ {name} = {}",
                    view.first[stepper.state.iter().position(|var| var.0 as usize == at).unwrap_or(0)]
                ),
                &|moment, value, seen| seen.contains(value) || *value == moment.first_frame[at],
            );
        } else if let Some(nothing @ (Type::Undefined | Type::Null)) =
            ty.members().last().filter(|_| ty.members().len() > 1)
        {
            let is_nothing = |value: &Value| nothing.admits(value);
            propose(format!("{name} = none ↔ {seen} = []"), &|_, value, seen| {
                walked.is_some() && is_nothing(value) == seen.is_empty()
            });
            if walked.is_some_and(|walked| module.ty(walked) == module.ty(&ty.filter(|member| member != nothing))) {
                propose(format!("∀ item', {name} = some item' → item' ∈ {seen}"), &|_, value, seen| {
                    is_nothing(value) || seen.contains(value)
                });
            }
        }
    }
    found
}

/// The claim's own conjuncts, said of the state in place of the result and of the elements seen in place of the array.
fn from_claim<'a>(
    module: &mut Module<'a>,
    claim: &Claim,
    (site, stepper): (&Site<'a>, &Stepper),
    (moments, evaluator): (&[Moment], &mut Evaluator),
    view: &View<'_, 'a>,
) -> Vec<Term> {
    let program = module.program;
    let ensures = &program[claim.goal.function()];
    let names = ensures.parameters.iter().copied().zip(view.inputs.clone()).collect();
    let rows = moments.iter().map(|moment| super::sites::frame_of(ensures, &moment.inputs)).collect();
    let mut frame = Frame { function: ensures.clone(), names, rows };
    let is_walked = |at: &usize| moments.iter().all(|moment| moment.inputs[*at] == moment.array);
    let walked = (0..ensures.parameters.len())
        .find(is_walked)
        .map(|at| ensures.parameters[at])
        .filter(|_| site.inner.over.is_some());
    let seen = walked.map(|var| (var, frame.add(view.seen.clone(), &ensures[var].ty, moments.iter().map(seen_at))));
    let reaches_loop = |id: FuncId| program.reachable([id]).contains(&site.function);
    let mut proposed = Vec::new();
    for (var, name) in stepper.state.iter().zip(&view.state) {
        let ty = &program[site.function][*var].ty;
        let part = frame.add(name.clone(), ty, moments.iter().map(|moment| moment.frame[var.0 as usize].clone()));
        let mut body = ensures.body.clone();
        body.rewrite(&mut |expr| match &expr.kind {
            ExprKind::Call(id, _) if expr.ty == *ty && reaches_loop(*id) => *expr = part.clone(),
            ExprKind::Loop(inner) if expr.ty == *ty && **inner == *site.inner => *expr = part.clone(),
            _ => {}
        });
        proposed
            .extend(conjuncts(&body).into_iter().filter(|it| free_variables(&part).iter().any(|&var| it.uses(var))));
    }
    let on_seen = |mut expr: Expr| {
        let (walked, seen) = seen.as_ref()?;
        expr.rewrite(&mut |inner| {
            if inner.kind == ExprKind::Var(*walked) {
                *inner = seen.clone();
            }
        });
        Some(expr)
    };
    let mut holds =
        |expr: &Expr| evaluator.each(&frame.function, expr, &frame.rows, |value| value == Some(true.into()));
    let held = proposed
        .into_iter()
        .filter_map(|it| on_seen(it.clone()).into_iter().chain([it]).find(&mut holds))
        .collect_vec();
    held.iter().map(|expr| frame.term(module, view.scope, expr).holds()).collect()
}
