//! The facts about loops that a query needs. Rules are stated here at the indices that the query reads, so the solver
//! sees no quantifier.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use num_traits::{One, Signed};
use rustc_hash::FxHashSet;

use crate::symbolic::{Facts, Machine, Rule, Trace};
use crate::term::{FALSE, Substitution, Symbol, TRUE, Term, Terms, ZERO};

/// The most statements of rules in one generation, and of one rule among them.
const MAX_STATEMENTS: usize = 250;
const MAX_OF_ONE_RULE: usize = 24;
/// The most rounds of one loop that are each compared with all the others.
const MAX_COMPARED_ROUNDS: usize = 6;

/// One loop on particular values.
#[derive(Clone)]
pub struct Instance {
    pub summary: usize,
    pub arguments: Vec<Term>,
    pub round: Term,
    pub premise: Term,
    pub length: Option<Term>,
    pub last: Term,
    pub ends: Term,
    pub continues: Term,
    pub step: Facts,
    /// What is so because it leaves in round `last`.
    pub exit: Term,
    pub traces: Vec<Trace>,
    /// The rule for its rounds.
    pub rule: usize,
    /// The rounds at which its state is read.
    rounds: IndexSet<Term>,
    compared: usize,
}

/// Who may be set off by an application.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    All,
    /// It came from this instance's rules, which would otherwise feed themselves for ever.
    OthersThan(usize),
    None,
}

/// An argument of a symbol that is `±index + rest`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Trigger {
    pub symbol: Symbol,
    position: usize,
    pub negated: bool,
    pub rest: Term,
}

#[derive(Clone)]
struct Active {
    rule: Rule,
    triggers: Vec<Trigger>,
    /// That of the applications in its statements.
    reach: Reach,
    stated: FxHashSet<Term>,
}

#[derive(Clone, Default)]
pub struct Theory {
    pub assertions: Vec<Term>,
    pub instances: IndexMap<(usize, Vec<Term>), Instance>,
    rules: Vec<Active>,
    applications: IndexMap<Symbol, Vec<(Term, Reach)>>,
    seen: FxHashSet<Term>,
    hypothesis: Option<Term>,
}

impl Theory {
    pub fn new(machine: &mut Machine, hypothesis: Term, inputs: &Facts) -> Self {
        let mut theory = Self { hypothesis: Some(hypothesis), ..Self::default() };
        theory.with_hypothesis(machine, |theory, machine| {
            theory.state(machine, Facts::of(hypothesis), Reach::All);
            theory.state(machine, inputs.clone(), Reach::All);
        });
        theory
    }

    /// Under the hypothesis, ranges show that many facts would say nothing.
    fn with_hypothesis<T>(&mut self, machine: &mut Machine, work: impl FnOnce(&mut Self, &mut Machine) -> T) -> T {
        machine.supposing(self.hypothesis.unwrap_or(TRUE), |machine| work(self, machine))
    }

    pub fn triggers(&self, rule: usize) -> &[Trigger] {
        &self.rules[rule].triggers
    }

    pub fn state(&mut self, machine: &mut Machine, facts: Facts, reach: Reach) {
        if facts.ground != TRUE {
            self.assertions.push(facts.ground);
            self.read(machine, facts.ground, reach);
        }
        for rule in facts.rules {
            let triggers = triggers(&mut machine.terms, &rule);
            self.rules.push(Active { rule, triggers, reach, stated: FxHashSet::default() });
        }
    }

    /// Takes note of the applications and the loops in a term.
    pub fn read(&mut self, machine: &mut Machine, term: Term, reach: Reach) {
        for term in machine.terms.unseen([term], &mut self.seen) {
            let Some(symbol) = machine.terms.applied(term) else { continue };
            let owner = machine.owners.get(&symbol).copied();
            // Only a loop's own functions lead back to its rules.
            let reach = if owner.is_none() && reach != Reach::None && !machine.input_symbols.contains_key(&symbol) {
                Reach::All
            } else {
                reach
            };
            self.applications.entry(symbol).or_default().push((term, reach));
            let Some(summary) = owner else { continue };
            let args = machine.terms[term].args.clone();
            let (arguments, rest) = args.split_at(machine.summaries[summary].parameters.len());
            let key = (summary, arguments.to_vec());
            if !self.instances.contains_key(&key) {
                self.open(machine, key.clone());
            }
            if machine.summaries[summary].timed.contains(&symbol) {
                self.instances[&key].rounds.insert(rest[0]);
            }
        }
    }

    fn open(&mut self, machine: &mut Machine, key: (usize, Vec<Term>)) {
        let (summary, terms) = (machine.summaries[key.0].clone(), &mut machine.terms);
        let mut substitution = Substitution::new(terms, summary.parameters.iter().copied().zip(key.1.iter().copied()));
        let [step, facts] = [&summary.step, &summary.facts].map(|facts| facts.substituted(terms, &mut substitution));
        let mut of = |term: Term| substitution.apply(terms, term);
        let [premise, last, ends, continues] =
            [summary.premise, summary.last, summary.ends, summary.continues].map(&mut of);
        let traces = summary.traces.iter().map(|it| Trace { now: of(it.now), next: of(it.next), ..*it }).collect();
        let (round, length) = (summary.round, summary.length.map(of));

        let leaves = length.map_or(ends, |length| terms.lt(last, length));
        let goes_on = terms.replace(continues, round, last);
        let (leaves, stops) =
            (if machine.settle(leaves) == FALSE { FALSE } else { leaves }, machine.terms.not(goes_on));
        let terms = &mut machine.terms;
        let exit = terms.implies(leaves, stops);
        let before_last = terms.within(ZERO, round, last);
        let mut own = Facts::for_all(terms, round, before_last, step.clone(), None);
        own.include(terms, TRUE, facts);
        own.include(terms, TRUE, Facts::of(exit));
        let mut all = Facts::default();
        all.include(terms, premise, own);

        let (summary, arguments, rule) = (key.0, key.1.clone(), self.rules.len());
        let (rounds, compared) = (IndexSet::from([ZERO, last]), 0);
        let instance = Instance {
            summary,
            arguments,
            round,
            premise,
            length,
            last,
            ends,
            continues,
            step,
            exit,
            traces,
            rule,
            rounds,
            compared,
        };
        let (id, _) = self.instances.insert_full(key, instance);
        self.state(machine, Facts { ground: TRUE, rules: all.rules }, Reach::OthersThan(id));
        self.state(machine, Facts::of(all.ground), Reach::All);
    }

    pub fn state_rule(&mut self, machine: &mut Machine, rule: usize, index: Term) -> bool {
        let active = &mut self.rules[rule];
        if !active.stated.insert(index) {
            return false;
        }
        let (facts, reach) = (active.rule.facts.at(&mut machine.terms, active.rule.index, index), active.reach);
        self.state(machine, facts, reach);
        true
    }

    /// Adds a proved lemma, stated at these indices and wherever its triggers match.
    pub fn learn(&mut self, machine: &mut Machine, lemma: Facts, indices: &[Term]) {
        let rule = self.rules.len();
        self.state(machine, lemma, Reach::None);
        for &index in indices {
            self.state_rule(machine, rule, index);
        }
    }

    /// States each rule at the indices that the assertions so far call for. False if there were none.
    pub fn grow(&mut self, machine: &mut Machine) -> bool {
        let wanted: Vec<_> = (0..self.rules.len()).map(|rule| self.wanted(&mut machine.terms, rule)).collect();
        let before = self.assertions.len();
        self.with_hypothesis(machine, |theory, machine| {
            let turns = (0..MAX_OF_ONE_RULE).cartesian_product(0..wanted.len());
            let statements = turns.filter_map(|(turn, rule)| Some((rule, *wanted[rule].get(turn)?)));
            for (rule, index) in statements.take(MAX_STATEMENTS) {
                theory.state_rule(machine, rule, index);
            }
        });
        self.compare_rounds(machine);
        self.assertions.len() > before
    }

    fn wanted(&self, terms: &mut Terms, rule: usize) -> Vec<Term> {
        let active = &self.rules[rule];
        let mut indices = IndexSet::new();
        for trigger in &active.triggers {
            for &(application, reach) in self.applications.get(&trigger.symbol).into_iter().flatten() {
                if reach == Reach::All || (reach != Reach::None && reach != active.reach) {
                    let index = terms.sub(terms[application].args[trigger.position], trigger.rest);
                    indices.insert(if trigger.negated { terms.neg(index) } else { index });
                }
            }
        }
        // What a loop that walks no array did in its last full round says where it stopped.
        let own = self.instances.values().find(|instance| instance.rule == rule);
        indices.extend(
            own.filter(|it| it.length.is_none() || active.triggers.is_empty()).map(|it| terms.plus(it.last, -1)),
        );
        if active.triggers.is_empty() {
            indices.extend(self.instances.values().map(|instance| instance.last).chain([ZERO]));
        }
        indices
            .into_iter()
            .filter(|index| !active.stated.contains(index) && terms[*index].range.high >= 0.0)
            .sorted()
            .collect()
    }

    /// States how far each accumulator moves between the rounds at which it is read.
    pub fn compare_rounds(&mut self, machine: &mut Machine) {
        let terms = &mut machine.terms;
        let mut facts = Vec::new();
        for instance in self.instances.values_mut() {
            let growing = instance
                .traces
                .iter()
                .filter(|it| it.growth.is_some() && terms.applied(it.now).is_some())
                .collect_vec();
            for (at, &new) in instance.rounds.iter().enumerate().skip(instance.compared) {
                let others = instance.rounds.iter().take(at.min(if at < 2 * MAX_COMPARED_ROUNDS {
                    MAX_COMPARED_ROUNDS
                } else {
                    2
                }));
                for (from, to) in others.flat_map(|&old| [(old, new), (new, old)]) {
                    // Large factors slow the solver down, and matter only from the start.
                    let largest_step = if from == ZERO { 1e30 } else { 100.0 };
                    let in_order = [instance.premise, terms.between(ZERO, from, to), terms.le(to, instance.last)];
                    let moves = growing
                        .iter()
                        .map(|trace| trace.moves(terms, instance.round, from, to, largest_step))
                        .collect_vec();
                    let (in_order, moves) = (terms.all(in_order), terms.all(moves));
                    facts.extend((from != instance.last && to != ZERO).then(|| terms.implies(in_order, moves)));
                }
            }
            instance.compared = instance.rounds.len();
        }
        self.assertions.extend(facts.into_iter().filter(|fact| *fact != TRUE));
    }
}

fn triggers(terms: &mut Terms, rule: &Rule) -> Vec<Trigger> {
    fn grounds(facts: &Facts) -> Vec<Term> {
        facts.rules.iter().flat_map(|rule| grounds(&rule.facts)).chain([facts.ground]).collect()
    }
    let applications = rule.triggers.clone().unwrap_or_else(|| terms.inside(grounds(&rule.facts)));
    let mut found = IndexSet::new();
    for application in applications {
        let Some(symbol) = terms.applied(application).filter(|_| terms[application].open) else { continue };
        for (position, &argument) in terms[application].args.clone().iter().enumerate() {
            let factor = terms[argument].open.then(|| terms.linear(&[(argument, 1)]).multiples.remove(&rule.index));
            let Some(factor) = factor.flatten().filter(|factor| factor.abs().is_one()) else { continue };
            let rest = terms.replace(argument, rule.index, ZERO);
            let only_there =
                terms.linear(&[(argument, 1)]).multiples.keys().all(|&it| it == rule.index || !terms[it].open);
            found.extend(only_there.then_some(Trigger { symbol, position, negated: factor.is_negative(), rest }));
        }
    }
    found.into_iter().collect()
}
