//! A loop of any length, as functions of the round with the facts that define them.
//!
//! `state(k)` is the state before round `k`, and `last` the round that leaves the loop. The facts say what the body
//! does in each round before `last`. They hold for every input, so an invariant is just a lemma about `state(k)`,
//! and one lemma can speak of several loops. A summary is closed over parameters, so the same loop on the same
//! values is the same terms wherever it is run.

use eutaxy_passes::Range;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::array::Part;
use super::fixpoint::{Guess, Slot, Stable, appended, assembled, slots};
use super::iterate::{Body, MAX_EXPANSION};
use super::{Array, Flow, Machine, Sym, TooLarge};
use crate::term::{Domain, Kind, ONE, Sort, Substitution, Symbol, TRUE, Term, Terms, Variable, ZERO};

/// A range of its own up to this size serves a parameter, so that one summary serves every context.
const MODEST: f64 = 1e9;

#[derive(Clone, Debug)]
pub struct Facts {
    pub ground: Term,
    pub rules: Vec<Rule>,
}

/// Facts that hold for every integer `index`.
#[derive(Clone, Debug)]
pub struct Rule {
    pub index: Term,
    pub facts: Facts,
    /// The applications that make it worth stating at an index. By default, all those in it.
    pub triggers: Option<Vec<Term>>,
}

/// A leaf of the state, in terms of the round.
#[derive(Clone, Debug)]
pub struct Trace {
    pub now: Term,
    /// What the round makes of it.
    pub next: Term,
    /// What each round adds, if that is all it does.
    pub growth: Option<Range>,
}

#[derive(Clone, Debug)]
pub struct Summary {
    pub parameters: Vec<Term>,
    pub round: Term,
    /// That the parameters are in their ranges. Nothing here holds without it.
    pub premise: Term,
    /// The length of the array that it walks.
    pub length: Option<Term>,
    pub last: Term,
    /// That it ends. If it does not, `last` is any round.
    pub ends: Term,
    /// That the round goes on to another.
    pub continues: Term,
    /// All else that is so of a round before `last`.
    pub step: Facts,
    pub facts: Facts,
    pub traces: Vec<Trace>,
    /// The symbols whose argument after the parameters is the round.
    pub timed: Vec<Symbol>,
    flow: Flow,
}

impl Default for Facts {
    fn default() -> Self {
        Self { ground: TRUE, rules: Vec::new() }
    }
}

impl Facts {
    pub fn of(ground: Term) -> Self {
        Self { ground, rules: Vec::new() }
    }

    pub fn for_all(terms: &mut Terms, index: Term, condition: Term, facts: Self, triggers: Option<Vec<Term>>) -> Self {
        let mut guarded = Self::default();
        // The facts were simplified for the index's range, and the rule may be stated outside it.
        let in_range = terms.bounds(index, terms[index].domain());
        let condition = terms.and(in_range, condition);
        guarded.include(terms, condition, facts);
        Self { ground: TRUE, rules: vec![Rule { index, facts: guarded, triggers }] }
    }

    /// Adds that `other` holds where `condition` does.
    pub fn include(&mut self, terms: &mut Terms, condition: Term, other: Self) {
        let guarded = terms.implies(condition, other.ground);
        self.ground = terms.and(self.ground, guarded);
        for Rule { index, facts, triggers } in other.rules {
            self.rules.extend(Self::for_all(terms, index, condition, facts, triggers).rules);
        }
    }

    pub fn substituted(&self, terms: &mut Terms, substitution: &mut Substitution) -> Self {
        let rules = self.rules.iter().map(|rule| Rule {
            index: rule.index,
            facts: rule.facts.substituted(terms, substitution),
            triggers: (rule.triggers.as_ref()).map(|all| all.iter().map(|&it| substitution.apply(terms, it)).collect()),
        });
        Self { rules: rules.collect(), ground: substitution.apply(terms, self.ground) }
    }

    pub fn at(&self, terms: &mut Terms, variable: Term, value: Term) -> Self {
        self.substituted(terms, &mut Substitution::new(terms, [(variable, value)]))
    }
}

impl Trace {
    /// How far it moves from round `from` to the later round `to`.
    pub fn moves(&self, terms: &mut Terms, round: Term, from: Term, to: Term, largest_step: f64) -> Term {
        let Some(growth) = self.growth else { return TRUE };
        let (before, after) = (terms.replace(self.now, round, from), terms.replace(self.now, round, to));
        let rounds = terms.sub(to, from);
        let mut fact = TRUE;
        for (step, upper) in [(growth.low, false), (growth.high, true)] {
            // A step that is too large to state still gives the direction.
            let step = if step.abs() > largest_step && (step < 0.0) == upper { 0.0 } else { step };
            if step.abs() <= largest_step {
                let step = terms.double(if step.abs() > 1e-9 || !upper { step } else { step.ceil() });
                let moved = terms.mul(step, rounds);
                let bound = terms.add(before, moved);
                let side = if upper { terms.le(after, bound) } else { terms.le(bound, after) };
                fact = terms.and(fact, side);
            }
        }
        fact
    }
}

impl Machine<'_> {
    pub(super) fn summarise(&mut self, over: Option<&Part>, first: &Sym, body: &Body) -> Result<Flow, TooLarge> {
        let walked = over.map(|part| {
            let offset = if body.reads_index { part.offset } else { ZERO };
            Sym::from(Array { length: part.length(), parts: vec![Part { present: TRUE, offset, ..part.clone() }] })
        });
        let actual = Sym::product([Sym::product(walked), first.clone(), body.captured.clone()]);
        let (closed, arguments) = self.close(&actual, over.map(Part::length));
        let key = (body.site, closed);
        let id = match self.summarised.get(&key) {
            Some(&id) => id,
            None => {
                let [walked, first, captured] = key.1.parts() else { unreachable!("it has three parts") };
                let over = walked.parts().first().map(|array| &array.array().parts[0]);
                let body = Body { captured: captured.clone(), ..*body };
                let parameters: Vec<_> = arguments.values().copied().collect();
                let id = self.in_isolation(|machine| machine.make_summary(parameters, over, first, &body))?;
                self.summarised.insert(key, id);
                id
            }
        };
        let mut substitution = Substitution::new(&self.terms, arguments.iter().map(|(&actual, &own)| (own, actual)));
        Ok(self.summaries[id].flow.map(&mut self.terms, &mut |terms, term| substitution.apply(terms, term)))
    }

    pub(super) fn in_isolation<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        use std::mem::take;
        let outer = (take(&mut self.context), take(&mut self.calls), take(&mut self.scope));
        let result = work(self);
        (self.context, self.calls, self.scope) = outer;
        result
    }

    /// The value with a parameter in place of each term that it takes from outside, and those terms' parameters.
    fn close(&mut self, actual: &Sym, length: Option<Term>) -> (Sym, IndexMap<Term, Term>) {
        let actual = self.with_known_numbers(actual);
        let mut parameters = IndexMap::new();
        let mut closed = FxHashMap::default();
        let leaves = actual.leaves(&mut self.terms);
        let mut pending: Vec<_> = leaves.into_iter().rev().collect();
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(term) = pending.pop() {
            if self.terms.is_constant(term) || !seen.insert(term) {
                continue;
            }
            if self.terms[term].indexed {
                pending.extend(self.terms[term].args.iter().rev());
                continue;
            }
            let (own, here) = (self.terms[term].domain(), self.range(term));
            let range = match own.range {
                range if Some(term) == length => {
                    if range.high <= MODEST { range } else { Range::new(range.low, here.high) }
                        .meet(Range::at_least(0.0))
                }
                range if matches!(own.sort, Sort::Bits(_)) => range,
                range if range.magnitude() <= MODEST && range.contains(0.0) == here.contains(0.0) => range,
                _ => here,
            };
            let parameter = self.terms.variable(Variable::Parameter(parameters.len() as u32), Domain { range, ..own });
            parameters.insert(term, parameter);
        }
        closed.extend(parameters.iter().map(|(&actual, &parameter)| (actual, parameter)));
        let mut substitution = Substitution::new(&self.terms, closed);
        (actual.map(&mut self.terms, &mut |terms, term| substitution.apply(terms, term)), parameters)
    }

    fn make_summary(
        &mut self,
        parameters: Vec<Term>,
        over: Option<&Part>,
        first: &Sym,
        body: &Body,
    ) -> Result<usize, TooLarge> {
        let mut stable = self.stable_round(&parameters, over, first, body)?;
        self.expandable |= stable.most_rounds <= MAX_EXPANSION as f64;
        self.solve_steady_leaves(&mut stable, first);
        let (round, rounds) = (stable.round, Domain::integers(Range::new(0.0, stable.most_rounds)));
        let continues = self.terms.equal(stable.flow.stop, ONE);
        let length = over.map(Part::length);
        let last = match length {
            Some(length) if continues == TRUE => length,
            _ => self.terms.unknown("last", rounds, &parameters),
        };
        let sure_to_end = over.is_some() || stable.most_rounds.is_finite();
        let ends = if sure_to_end { TRUE } else { self.terms.unknown("ends", Domain::of(Sort::Bool), &parameters) };
        let bounds: Vec<_> = parameters.iter().map(|&it| self.terms.bounds(it, self.terms[it].domain())).collect();
        let mut summary = Summary {
            premise: self.terms.all(bounds),
            step: Facts::default(),
            facts: Facts::of(length.map_or(TRUE, |length| self.terms.le(last, length))),
            flow: self.outcome(&stable, first, length, last, ends),
            traces: Vec::new(),
            timed: Vec::new(),
            parameters,
            round,
            length,
            last,
            ends,
            continues,
        };
        self.define_rounds(&mut summary, &stable, first);

        let id = self.summaries.len();
        let state = assembled(first, &mut stable.state.iter()).leaves(&mut self.terms);
        for term in self.terms.inside(state.into_iter().chain([last, ends])) {
            if let Some(symbol) = self.terms.applied(term).filter(|symbol| *symbol >= stable.first_symbol) {
                self.owners.insert(symbol, id);
                summary.timed.extend(self.terms[term].args.contains(&round).then_some(symbol));
            }
        }
        self.summaries.push(summary);
        Ok(id)
    }

    /// Writes each leaf that moves by the same amount in every round in terms of the round itself.
    fn solve_steady_leaves(&mut self, stable: &mut Stable, first: &Sym) {
        let round = self.terms.fresh_index(Range::new(0.0, stable.most_rounds));
        let mut solved = vec![(stable.round, round)];
        for ((now, start), movement) in stable.state.iter().zip(slots(first)).zip(&stable.movements) {
            let step = movement.and_then(|movement| movement.growth()?.only_value());
            if let (Some(now), Some(start), Some(step)) = (now.leaf(), start.leaf(), step)
                && !self.terms.is_constant(now)
            {
                let step_term = self.terms.double(step);
                let moved = self.terms.mul(step_term, round);
                let value = if step == 0.0 { start } else { self.terms.add(start, moved) };
                solved.push((now, if self.terms[now].sort == Sort::Real { self.terms.real(value) } else { value }));
            }
        }
        solved.extend(
            self.twins(stable, first, &solved)
                .into_iter()
                .map(|(twin, kept)| (twin, self.terms.replace(kept, stable.round, round)))
                .collect::<Vec<_>>(),
        );
        let mut substitution = Substitution::new(&self.terms, solved);
        let mut change = |terms: &mut Terms, term| substitution.apply(terms, term);
        let added: Vec<_> = stable.state.iter().zip(&stable.next).map(added_parts).collect();
        for (at, slot) in stable.state.iter_mut().chain(&mut stable.next).enumerate() {
            *slot = match &*slot {
                Slot::Leaf(term, double) => Slot::Leaf(change(&mut self.terms, *term), *double),
                Slot::Union(sym) => Slot::Union(sym.map(&mut self.terms, &mut change)),
                Slot::Elements(array) => {
                    // From here on, the next value of an array that only grows is just what the round adds.
                    let grows =
                        at.checked_sub(added.len()).filter(|&at| matches!(stable.guesses[at], Guess::Appended(_)));
                    let kept = grows.and_then(|at| added[at].as_ref()).unwrap_or(array);
                    Slot::Elements(kept.map(&mut self.terms, &mut change))
                }
            };
        }
        stable.flow = stable.flow.map(&mut self.terms, &mut change);
        stable.round = round;
        for ((guess, now), start) in stable.guesses.iter_mut().zip(&stable.state).zip(slots(first)) {
            if let (Guess::Appended(_), Slot::Elements(now), Slot::Elements(start)) = (&guess, now, start)
                && now.parts.len() == start.parts.len()
            {
                // Ranges have shown that no round that continues adds to it after all.
                *guess = Guess::Unchanged;
            }
        }
    }

    /// Each leaf that starts as an earlier one does and changes as it does, with that one.
    fn twins(&mut self, stable: &Stable, first: &Sym, solved: &[(Term, Term)]) -> Vec<(Term, Term)> {
        let leaves = itertools::izip!(&stable.state, slots(first), &stable.next);
        let leaves = leaves.filter_map(|(now, start, next)| Some([now.leaf()?, start.leaf()?, next.leaf()?]));
        let mut leaves: Vec<_> = leaves
            .filter(|[now, ..]| !self.terms.is_constant(*now) && solved.iter().all(|(it, _)| it != now))
            .collect();
        let mut twins = Vec::new();
        while let Some([now, start, next]) = leaves.pop() {
            let mut is_twin = |&&[other, other_start, other_next]: &&[Term; 3]| {
                let mut same = Substitution::new(&self.terms, [(now, other)]);
                (start, self.terms[now].domain()) == (other_start, self.terms[other].domain())
                    && same.apply(&mut self.terms, next) == same.apply(&mut self.terms, other_next)
            };
            twins.extend(leaves.iter().find(&mut is_twin).map(|[other, ..]| (now, *other)));
        }
        twins
    }

    /// For an array that gains the same elements as another, which the body searches: its run, and the other's.
    fn kept_twice(&mut self, stable: &Stable, at: usize) -> Option<(Part, Part)> {
        let growth = |at: usize| match (&stable.guesses[at], &stable.state[at], &stable.next[at]) {
            (Guess::Appended(Some(_)), Slot::Elements(now), Slot::Elements(added)) => Some((now.parts.last()?, added)),
            _ => None,
        };
        let (own, added) = growth(at)?;
        let inner = self.summaries.iter().map(|summary| summary.continues);
        let searched: Vec<_> =
            self.terms.inside(inner).into_iter().filter_map(|term| self.terms.applied(term)).collect();
        let mut others = (0..stable.state.len()).filter(|&other| other != at).filter_map(growth);
        let twin = others.find(|(other, also)| {
            let is_searched = |leaf: &Term| self.terms.applied(*leaf).is_some_and(|it| searched.contains(&it));
            let reads = match &other.element {
                Sym::Scalar(leaf) | Sym::Number(super::Number { value: leaf, .. }) => is_searched(leaf),
                _ => false,
            };
            (other.run, other.offset, *also) == (own.run, own.offset, added) && reads
        });
        twin.map(|(other, _)| (own.clone(), other.clone()))
    }

    fn outcome(&mut self, stable: &Stable, first: &Sym, length: Option<Term>, last: Term, ends: Term) -> Flow {
        let (left, otherwise) = match length {
            Some(length) => (self.terms.lt(last, length), Flow::continuing(assembled(first, &mut stable.state.iter()))),
            None => (ends, self.endless()),
        };
        let exit = self.left_early(stable.flow.clone());
        let mut flow = self.either(left, exit, otherwise);
        for at in 0..stable.state.len() {
            if let Some((unknown, known)) = self.pushed_every_round(stable, at).or_else(|| self.kept_twice(stable, at))
            {
                let swap = |sym: Sym| with_element(&sym, &unknown, &known);
                (flow.value, flow.next) = (flow.value.map(swap), flow.next.map(swap));
            }
        }
        let mut substitution = Substitution::new(&self.terms, [(stable.round, last)]);
        flow.map(&mut self.terms, &mut |terms, term| substitution.apply(terms, term))
    }

    /// For an array that gains one element in each round: its run, and the same with what that round pushes.
    fn pushed_every_round(&mut self, stable: &Stable, at: usize) -> Option<(Part, Part)> {
        let (Guess::Appended(Some(shape)), Slot::Elements(now), Slot::Elements(added)) =
            (&stable.guesses[at], &stable.state[at], &stable.next[at])
        else {
            return None;
        };
        let ([pushed @ Part { run: None, .. }], Some(own)) = (&added.parts[..], now.parts.last()) else { return None };
        // Where a condition in the body narrowed its range, the unknown keeps that and the pushed term does not.
        if own.length() != stable.round || shape.grown(&self.shape_of(&pushed.element), Range::join) != *shape {
            return None;
        }
        let known = Array::run(&mut self.terms, ONE, stable.round, &pushed.element).parts.pop()?;
        Some((own.clone(), known))
    }

    fn define_rounds(&mut self, summary: &mut Summary, stable: &Stable, first: &Sym) {
        let round = summary.round;
        let following = self.terms.plus(round, 1);
        let before_last = self.terms.within(ZERO, round, summary.last);
        let mut growing = Vec::new();
        for (at, (start, guess)) in slots(first).iter().zip(&stable.guesses).enumerate() {
            let (unknown, start, next) = match (guess, &stable.state[at], start, &stable.next[at]) {
                (Guess::Appended(Some(_)), Slot::Elements(now), _, Slot::Elements(added)) => {
                    let defined = self.define_elements(now, added);
                    growing.push((now, added, defined));
                    continue;
                }
                (Guess::Leaf(_), Slot::Leaf(now, _), Slot::Leaf(start, _), Slot::Leaf(next, _)) => {
                    let growth = stable.movements[at].and_then(|movement| movement.growth());
                    let growth = growth.filter(|_| self.terms[*now].sort.is_numeric());
                    summary.traces.push(Trace { now: *now, next: *next, growth });
                    let Some(symbol) = self.terms.applied(*now).filter(|it| *it >= stable.first_symbol) else {
                        continue;
                    };
                    let drift = growth.map(|step| step * Range::new(0.0, stable.most_rounds));
                    let position = summary.parameters.iter().position(|parameter| parameter == start);
                    self.drifts.extend(position.zip(drift).map(|drift| (symbol, drift)));
                    (Sym::Scalar(*now), Sym::Scalar(*start), Sym::Scalar(*next))
                }
                (Guess::Union(_), Slot::Union(now), Slot::Union(start), Slot::Union(next)) => {
                    let leaves = now.leaves(&mut self.terms).into_iter().filter(|&leaf| !self.terms[leaf].indexed);
                    summary.traces.extend(leaves.map(|now| Trace { now, next: now, growth: None }));
                    (now.clone(), start.clone(), next.clone())
                }
                (Guess::Replaced(_), Slot::Elements(now), Slot::Elements(start), Slot::Elements(next)) => {
                    (now.clone().into(), start.clone().into(), next.clone().into())
                }
                _ => continue,
            };
            for (time, actual, facts) in [(ZERO, start, &mut summary.facts), (following, next, &mut summary.step)] {
                let then = unknown.replace(&mut self.terms, round, time);
                let defined = self.define(&then, &actual);
                facts.include(&mut self.terms, TRUE, defined);
            }
        }
        summary.traces.retain(|trace| self.terms.mentions(trace.now, round));
        summary.step.ground = self.terms.and(summary.continues, summary.step.ground);

        let mut sparse = Vec::new();
        for (now, added, defined) in growing {
            let Some(own) = now.parts.last() else { continue };
            if own.length() == round {
                let triggers = self.applications(own, round);
                let rule = Facts::for_all(&mut self.terms, round, before_last, defined, Some(triggers));
                summary.facts.include(&mut self.terms, TRUE, rule);
            } else {
                summary.step.include(&mut self.terms, TRUE, defined);
                sparse.push((now, own, added));
            }
        }
        for (now, own, added) in sparse {
            let rule = self.origins(summary, now, own, added);
            summary.facts.include(&mut self.terms, TRUE, rule);
        }
    }

    /// That each element of a growing array was added by some round.
    fn origins(&mut self, summary: &Summary, now: &Array, own: &Part, added: &Array) -> Facts {
        let index = self.terms.fresh_index(Range::ALL);
        let rounds = self.terms[summary.round].domain();
        let origin = self.terms.unknown("origin", rounds, &[&summary.parameters[..], &[index]].concat());
        let position = self.terms.add(own.offset, index);
        let mut facts = summary.step.clone();
        let placed =
            [self.terms.lt(summary.round, summary.last), self.terms.within(now.length, position, added.length)];
        facts.ground = self.terms.all(placed.into_iter().chain([facts.ground]));
        let (element, given) = (own.at(&mut self.terms, index), added.get(&mut self.terms, position));
        if let Some(given) = given {
            let defined = self.define(&element, &given);
            facts.include(&mut self.terms, TRUE, defined);
        }
        let facts = facts.at(&mut self.terms, summary.round, origin);
        let count = self.terms.replace(own.length(), summary.round, summary.last);
        let (inside, triggers) = (self.terms.within(ZERO, index, count), self.applications(own, index));
        Facts::for_all(&mut self.terms, index, inside, facts, Some(triggers))
    }

    /// The functions that an unknown run's element is made of, at an index.
    fn applications(&mut self, run: &Part, index: Term) -> Vec<Term> {
        let leaves = run.at(&mut self.terms, index).leaves(&mut self.terms);
        self.terms.inside(leaves).into_iter().filter(|&term| matches!(self.terms[term].kind, Kind::Apply(_))).collect()
    }
}

fn added_parts(pair: (&Slot, &Slot)) -> Option<Array> {
    if let (Slot::Elements(now), Slot::Elements(next)) = pair { appended(now, next) } else { None }
}

/// With the element of `known` in each run that has that of `unknown`.
fn with_element(sym: &Sym, unknown: &Part, known: &Part) -> Sym {
    let Sym::Array(array) = sym else { return sym.map_children(&mut |child| with_element(child, unknown, known)) };
    let parts = array.parts.iter().map(|part| match (part.run, known.run) {
        (Some(run), Some(own))
            if part.element == unknown.element && Some(run.index) == unknown.run.map(|it| it.index) =>
        {
            Part { run: Some(super::array::Run { length: run.length, ..own }), element: known.element.clone(), ..*part }
        }
        _ => part.clone(),
    });
    Array { length: array.length, parts: parts.collect() }.into()
}
