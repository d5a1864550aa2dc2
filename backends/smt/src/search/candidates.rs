//! Guesses at invariants, from the claim and from templates. A wrong guess costs only time.
//!
//! All the loops of a claim advance on one clock, so that a guess can relate them: a loop over an array that another
//! builds is as far along as that array is long, and each stands still once it has ended.

use indexmap::IndexSet;
use itertools::{Itertools, iproduct};
use num_traits::Signed;

use super::theory::{Instance, Theory};
use crate::symbolic::Machine;
use crate::term::{FALSE, Kind, LENGTHS, ONE, Sort, Substitution, TRUE, Term, Terms, ZERO};

const MAX_LOOPS: usize = 8;
const MAX_CLAIM_PARTS: usize = 40;
const MAX_CANDIDATES: usize = 500;

pub struct Timeline {
    /// A variable.
    pub time: Term,
    pub loops: Vec<Clocked>,
    /// The terms that say what is to be proved.
    claims: Vec<Term>,
    /// Places in arrays that the claim singles out.
    witnesses: Vec<Term>,
}

pub struct Clocked {
    pub instance: Instance,
    /// Its round at the time.
    pub clock: Term,
    /// That it has not been standing still.
    running: Term,
    /// The time at which it ends, unless its clock follows another loop's.
    pub end: Option<Term>,
}

/// A quantity that changes with time.
#[derive(Clone, Copy)]
pub struct Feature {
    pub term: Term,
    /// Its loop.
    pub of: usize,
}

impl Clocked {
    pub fn now(&self, terms: &mut Terms, term: Term) -> Term {
        terms.replace(term, self.instance.round, self.clock)
    }
}

impl Timeline {
    pub fn new(machine: &mut Machine, theory: &Theory, hypothesis: Term) -> Self {
        let time = machine.terms.fresh_index(eutaxy_passes::Range::at_least(0.0));
        let exits = theory.instances.values().map(|instance| instance.exit);
        let lasts = theory.instances.values().filter(|it| it.exit != TRUE && it.length.is_some()).map(|it| it.last);
        let mut timeline = Self {
            time,
            loops: Vec::new(),
            claims: exits.chain([hypothesis]).collect(),
            witnesses: lasts.take(4).collect(),
        };
        let stateful = theory.instances.values().filter(|it| !machine.summaries[it.summary].timed.is_empty());
        // A loop's length is younger than the loops that it depends on.
        let stateful = stateful.take(MAX_LOOPS).sorted_by_key(|it| it.length.unwrap_or(ZERO)).collect_vec();
        let starts = stateful.iter().map(|instance| start(machine, theory, instance)).collect_vec();
        for (instance, &start) in stateful.into_iter().zip(&starts) {
            let start = if starts.iter().all_equal() { ZERO } else { start };
            let length = instance.length.map(|length| (length, timeline.at_the_time(machine, length, false)));
            let terms = &mut machine.terms;
            let (round, end) = match length {
                Some((length, so_far)) if so_far != length => (so_far, None),
                _ => (terms.sub(time, start), Some(terms.add(instance.last, start))),
            };
            let (running, started) = (terms.le(round, instance.last), terms.max(round, ZERO));
            let clock = terms.min(started, instance.last);
            timeline.loops.push(Clocked { instance: instance.clone(), clock, running, end });
        }
        timeline
    }

    /// A term about the loops' final states, made to speak of their states at the time. With `counts`, how many
    /// rounds each makes becomes how many it has made.
    fn at_the_time(&self, machine: &mut Machine, term: Term, counts: bool) -> Term {
        let mut pairs = Vec::new();
        for application in machine.terms.inside([term]) {
            let Some(symbol) = machine.terms.applied(application) else { continue };
            let Some(&owner) = machine.owners.get(&symbol) else { continue };
            let (mut args, summary) = (machine.terms[application].args.to_vec(), &machine.summaries[owner]);
            let count = summary.parameters.len();
            let is_final = |it: &&Clocked| {
                it.instance.summary == owner
                    && it.instance.arguments == args[..count]
                    && args.get(count) == Some(&it.instance.last)
            };
            match self.loops.iter().find(is_final).filter(|_| summary.timed.contains(&symbol)) {
                Some(clocked) => args[count] = clocked.clock,
                None if args.len() > count && !summary.timed.contains(&symbol) => continue,
                None => {}
            }
            pairs.push((application, machine.terms.apply(symbol, &args)));
        }
        for clocked in self.loops.iter().filter(|_| counts) {
            let totals = [clocked.instance.last].into_iter().chain(clocked.instance.length);
            pairs.extend(totals.filter(|&total| !machine.terms.is_constant(total)).map(|total| (total, clocked.clock)));
        }
        Substitution::new(&machine.terms, pairs).apply(&mut machine.terms, term)
    }

    pub fn features(&self, terms: &mut Terms) -> Vec<Feature> {
        let mut features = Vec::new();
        for (of, clocked) in self.loops.iter().enumerate() {
            for trace in &clocked.instance.traces {
                let term = clocked.now(terms, trace.now);
                features.push(Feature { term, of });
                if terms[term].sort == Sort::String {
                    features.push(Feature { term: terms.length(term), of });
                }
            }
            features.push(Feature { term: clocked.clock, of });
        }
        features.into_iter().unique_by(|feature| feature.term).collect()
    }

    /// That the first loop that walks no array goes on.
    fn condition(&self, terms: &mut Terms) -> Option<Term> {
        let clocked = self.loops.iter().find(|clocked| clocked.instance.length.is_none())?;
        Some(clocked.now(terms, clocked.instance.continues))
    }

    pub fn premise(&self, terms: &mut Terms) -> Term {
        terms.all(self.loops.iter().map(|clocked| clocked.instance.premise))
    }

    /// Those from the claim alone, or with `templates` all of them.
    pub fn candidates(&self, machine: &mut Machine, templates: bool) -> Vec<Term> {
        let mut found = IndexSet::new();
        self.generalised(machine, &mut found);
        let terms = &mut machine.terms;
        let features = if templates { self.features(terms) } else { Vec::new() };
        for &feature in &features {
            self.of_one(terms, feature, &features, &mut found);
        }
        for [&a, &b] in features.iter().array_combinations() {
            self.of_two(terms, a, b, &mut found);
        }
        found.into_iter().filter(|&it| terms[it].open).take(MAX_CANDIDATES).collect()
    }

    fn generalised(&self, machine: &mut Machine, found: &mut IndexSet<Term>) {
        let is_state = |term| {
            let symbol = machine.terms.applied(term);
            symbol.is_some_and(|it| {
                self.loops.iter().any(|own| machine.summaries[own.instance.summary].timed.contains(&it))
            })
        };
        // Two leaves that close in on each other are the same in the end, so the claim may be kept by either.
        let mut meeting = Vec::new();
        for clocked in &self.loops {
            let is_leaf = |side: &Term| clocked.instance.traces.iter().any(|trace| trace.now == *side);
            let compared = machine
                .terms
                .inside([clocked.instance.continues])
                .into_iter()
                .filter_map(|it| machine.terms.parts(it, Kind::Le));
            meeting.extend(
                compared.filter(|sides: &[Term; 2]| sides.iter().all(is_leaf)).take(1).map(|sides| (clocked, sides)),
            );
        }
        let relevant = machine.terms.holding(self.claims.iter().copied(), is_state);
        let meeting =
            meeting.into_iter().map(|(clocked, sides)| sides.map(|side| clocked.now(&mut machine.terms, side)));
        let meeting = meeting.flat_map(|[a, b]| [(a, b), (b, a)]).collect_vec();
        let parts = relevant
            .into_iter()
            .filter(|&it| machine.terms[it].sort == Sort::Bool && machine.terms[it].kind != Kind::Not);
        // Comparisons come before what is built of them, and late ones, which are nearest the claim, before early ones.
        let parts =
            parts.sorted_by_key(|&it| (machine.terms[it].kind == Kind::And, std::cmp::Reverse(it))).collect_vec();
        let (atoms, compounds): (Vec<_>, Vec<_>) =
            parts.into_iter().partition(|&it| machine.terms[it].kind != Kind::And);
        for part in
            atoms.into_iter().take(MAX_CLAIM_PARTS * 2 / 3).chain(compounds.into_iter().take(MAX_CLAIM_PARTS / 3))
        {
            let mut generals = [false, true].map(|counts| self.at_the_time(machine, part, counts)).to_vec();
            generals.extend(
                meeting.iter().map(|&(own, other)| machine.terms.replace(generals[0], own, other)).collect_vec(),
            );
            for general in generals.into_iter().unique() {
                let terms = &mut machine.terms;
                let Some(clocked) = self.loops.iter().find(|it| terms.mentions(general, it.clock)) else { continue };
                let mut guards = vec![TRUE, terms.lt(ZERO, clocked.clock)];
                guards.extend(self.condition(terms).map(|going| terms.not(going)));
                let named = self
                    .witnesses
                    .iter()
                    .filter(|&&it| it != clocked.instance.last && terms.mentions(general, it))
                    .collect_vec();
                if !named.is_empty() {
                    let passed = named.into_iter().map(|&witness| terms.lt(witness, clocked.clock)).collect_vec();
                    guards.push(terms.all(passed));
                }
                let mut forms = vec![general, terms.not(general)];
                if let (Kind::Equal, &[a, b]) = (&terms[general].kind, &terms[general].args.clone()[..])
                    && terms[a].sort.is_numeric()
                {
                    forms.extend([terms.le(a, b), terms.le(b, a)]);
                }
                found.extend(iproduct!(guards, forms).map(|(guard, form)| terms.implies(guard, form)));
            }
        }
    }

    fn of_one(&self, terms: &mut Terms, Feature { term, of }: Feature, all: &[Feature], found: &mut IndexSet<Term>) {
        let Clocked { instance, clock, .. } = &self.loops[of];
        if term == *clock {
            return;
        }
        let at = |terms: &mut Terms, round: Term| terms.replace(term, *clock, round);
        let (sort, started) = (terms[term].sort, terms.lt(ZERO, *clock));
        let (first, last) = (at(terms, ZERO), at(terms, instance.last));
        let mut forms = vec![terms.differ(term, last)];
        let given = instance.arguments.iter().copied().chain([first]).unique().collect_vec();
        match sort {
            Sort::Bool => forms = vec![term, terms.not(term)],
            Sort::String => {
                for &text in given.iter().filter(|&&it| terms[it].sort == Sort::String).collect_vec() {
                    forms.push(terms.equal(term, text));
                }
                let whole = self.loops.iter().flat_map(|it| &it.instance.arguments).copied().unique();
                let whole = whole.filter(|&it| terms[it].sort == Sort::String).collect_vec();
                let ends = all
                    .iter()
                    .filter(|it| LENGTHS.covers(terms[it.term].range) && terms[it.term].sort == Sort::Int)
                    .collect_vec();
                // Only where the loop already takes strings apart, for that is what makes queries about them slow.
                let cuts = terms
                    .inside([instance.step.ground])
                    .iter()
                    .any(|&it| terms[it].kind == Kind::Builtin("str.substr"));
                for (text, end) in iproduct!(whole, ends).filter(|_| cuts) {
                    let prefix = terms.substring(text, ZERO, end.term);
                    found.insert(terms.equal(term, prefix));
                }
            }
            Sort::Int | Sort::Real => {
                forms.push(terms.is_int(term));
                for bound in given.into_iter().chain([ZERO]).filter(|&it| terms[it].sort.is_numeric()).collect_vec() {
                    forms.extend([terms.le(term, bound), terms.le(bound, term)]);
                }
                for &witness in self.witnesses.iter().filter(|&&it| it != instance.last) {
                    let (after, passed) = (terms.plus(witness, 1), terms.lt(witness, *clock));
                    for earlier in [witness, after].map(|round| at(terms, round)) {
                        let ways = [terms.le(earlier, term), terms.le(term, earlier)];
                        found.extend(ways.map(|way| terms.implies(passed, way)));
                    }
                }
                self.while_steady(terms, term, &self.loops[of], found);
            }
            _ => {}
        }
        found.extend(iproduct!([TRUE, started], forms).map(|(guard, form)| terms.implies(guard, form)));
    }

    /// While a test of the state goes one way, the feature has moved by the same step in every round.
    fn while_steady(&self, terms: &mut Terms, term: Term, clocked: &Clocked, found: &mut IndexSet<Term>) {
        let instance = &clocked.instance;
        let traces = instance.traces.iter().map(|trace| trace.now).collect_vec();
        let own = instance.traces.iter().find(|trace| clocked.now(terms, trace.now) == term);
        let Some(growth) = own.and_then(|trace| trace.growth).filter(|growth| growth.magnitude() <= 1e6) else {
            return;
        };
        let is_other = |it: Term| terms[it].open && terms.applied(it).is_some() && !traces.contains(&it);
        let others = terms.holding([instance.step.ground], is_other);
        let is_test = |it: &Term| {
            terms[*it].sort == Sort::Bool && terms[*it].open && !matches!(terms[*it].kind, Kind::And | Kind::Not)
        };
        let tests = terms.inside([instance.step.ground]).into_iter().filter(|it| is_test(it) && !others.contains(it));
        let tests = tests.take(4).collect_vec();
        let first = terms.replace(term, clocked.clock, ZERO);
        for (test, step) in iproduct!(tests, [growth.low, growth.high]) {
            let (test, step) = (clocked.now(terms, test), terms.double(step));
            let moved = terms.mul(step, clocked.clock);
            let steady = terms.add(first, moved);
            let steady = terms.equal(term, steady);
            found.extend([terms.implies(test, steady), terms.or(test, steady)]);
        }
    }

    fn of_two(&self, terms: &mut Terms, a: Feature, b: Feature, found: &mut IndexSet<Term>) {
        let (own, other) = (&self.loops[a.of], &self.loops[b.of]);
        let (a_sort, b_sort) = (terms[a.term].sort, terms[b.term].sort);
        if a.term == own.clock && b.term == other.clock {
            return;
        }
        let mut forms = Vec::new();
        if a_sort.is_numeric() && b_sort.is_numeric() {
            forms.extend([terms.le(a.term, b.term), terms.le(b.term, a.term)]);
            if a.term != own.clock && b.term != other.clock {
                // The first round often sets things up, and only then is something kept.
                let started = terms.lt(ZERO, self.time);
                for kept in [terms.add(a.term, b.term), terms.sub(a.term, b.term)] {
                    let after_one = terms.replace(kept, self.time, ONE);
                    let same = terms.equal(kept, after_one);
                    forms.push(terms.implies(started, same));
                }
            }
        } else if a_sort == b_sort {
            forms.push(terms.equal(a.term, b.term));
            if a_sort == Sort::Bool {
                forms.extend([terms.implies(a.term, b.term), terms.implies(b.term, a.term)]);
            }
        }
        let together =
            if own.instance.last == other.instance.last { FALSE } else { terms.and(own.running, other.running) };
        found.extend(
            iproduct!([TRUE, together, self.condition(terms).unwrap_or(FALSE)], forms)
                .map(|(guard, form)| terms.implies(guard, form)),
        );
    }

    /// Where one total gains `rate * x / divisor`, rounded, and another gains `x`: the first is within one unit a
    /// round of the same share of the second.
    pub fn proportions(&self, terms: &mut Terms) -> Vec<Term> {
        let mut totals = Vec::new();
        for clocked in &self.loops {
            for trace in clocked.instance.traces.iter().filter(|it| terms[it.now].sort == Sort::Int).collect_vec() {
                let (now, first) =
                    (clocked.now(terms, trace.now), terms.replace(trace.now, clocked.instance.round, ZERO));
                totals.push((terms.sub(now, first), trace, clocked.clock));
            }
        }
        let mut found = IndexSet::new();
        for &(total, trace, clock) in &totals {
            let divisions = terms.inside([trace.next]).into_iter().filter_map(|term| terms.parts(term, Kind::Div));
            for [dividend, divisor] in divisions.filter(|&[a, b]| terms[a].open && !terms[b].open).take(2).collect_vec()
            {
                let multiples =
                    terms.linear(&[(dividend, 1)]).multiples.into_iter().filter(|(term, _)| terms[*term].open);
                let Ok((varying, factor)) = multiples.collect_vec().into_iter().exactly_one() else { continue };
                let fixed = terms
                    .parts::<2>(varying, Kind::Mul)
                    .and_then(|sides| sides.into_iter().find(|&it| !terms[it].open));
                let rate = terms.scale(factor, fixed.unwrap_or(ONE));
                let falls = trace.growth.is_some_and(|growth| growth.high <= 0.0);
                let (total, below) = (if falls { terms.neg(total) } else { total }, terms.plus(divisor, -1));
                let (scaled, slack) = (terms.mul(divisor, total), terms.mul(below, clock));
                for &(base, ..) in totals.iter().filter(|(_, other, _)| other.now != trace.now) {
                    let share = terms.mul(rate, base);
                    for lost in [terms.sub(share, scaled), terms.sub(scaled, share)] {
                        found.extend([terms.le(ZERO, lost), terms.le(lost, slack)]);
                        if terms.is_constant(divisor) {
                            let (twice, whole) = (terms.add(lost, lost), terms.mul(divisor, clock));
                            found.insert(terms.le(twice, whole));
                        }
                    }
                }
            }
        }
        found.into_iter().take(MAX_CLAIM_PARTS).collect()
    }

    /// For each term that a loop adds in some rounds and that never changes: it, times the loop's clock. For each
    /// that the round is compared with: how many rounds were below it.
    pub fn multiples(&self, terms: &mut Terms) -> Vec<Term> {
        let mut multiples = IndexSet::new();
        for clocked in &self.loops {
            let traces = clocked.instance.traces.iter().filter(|it| terms[it.now].sort == Sort::Int);
            let mut pending = traces.map(|trace| trace.next).collect_vec();
            for _ in 0..40 {
                let Some(term) = pending.pop() else { break };
                match (terms[term].kind.clone(), &terms[term].args.clone()[..]) {
                    (Kind::Add, &[a, b]) | (Kind::Ite, &[_, a, b]) if terms[term].open || terms.is_constant(b) => {
                        pending.extend([a, b])
                    }
                    (Kind::Mul, &[factor, a]) if terms.value(factor).is_some_and(|it| it.is_negative()) => {
                        pending.push(a)
                    }
                    _ if terms[term].open || terms.is_constant(term) || terms[term].sort != Sort::Int => {}
                    _ => {
                        let [condition, going, ended] =
                            terms.parts(clocked.clock, Kind::Ite).unwrap_or([TRUE, clocked.clock, ZERO]);
                        let (going, ended) = (terms.mul(going, term), terms.mul(ended, term));
                        multiples.insert(terms.ite(condition, going, ended));
                    }
                }
            }
        }
        let mut multiples = multiples.into_iter().take(3).collect_vec();
        for Clocked { instance, clock, .. } in &self.loops {
            let tests =
                terms.inside([instance.step.ground]).into_iter().filter_map(|it| terms.parts::<2>(it, Kind::Le));
            let limits =
                tests.filter(|sides| sides.contains(&instance.round)).flatten().filter(|&it| !terms[it].open).take(2);
            multiples.extend(limits.collect_vec().into_iter().map(|limit| {
                let limit = terms.max(limit, ZERO);
                terms.min(*clock, limit)
            }));
        }
        multiples
    }
}

/// Where in an input array the loop starts.
fn start(machine: &Machine, theory: &Theory, instance: &Instance) -> Term {
    let reads = theory
        .triggers(instance.rule)
        .iter()
        .filter(|it| !it.negated && machine.input_symbols.contains_key(&it.symbol));
    reads.map(|trigger| trigger.rest).all_equal_value().unwrap_or(ZERO)
}
