//! Showing that loops and recursion end, by a measure that each round lowers.
//!
//! There are only so many doubles, so one that moves strictly one way needs no bound. An integer needs one.

use eutaxy_ir::Goal;
use itertools::{Itertools, iproduct};

use super::Search;
use super::problem::Problem;
use super::theory::{Instance, Reach, Theory};
use crate::smtlib::{Answer, Detail, Interrupted, Query};
use crate::symbolic::{Facts, RecursiveCall, Sym};
use crate::term::{FALSE, Kind, Sort, TRUE, Term, Terms};

const RLIMIT: u64 = 400_000;
const MAX_MEASURES: usize = 60;

/// That it is lower after a step, and that it is no higher.
type Measure = (Term, Term);

impl Search<'_> {
    pub(super) fn always_ends(&mut self, problem: &mut Problem) -> Result<bool, Interrupted> {
        let hypothesis = problem.endless;
        if hypothesis == FALSE {
            return Ok(true);
        }
        self.session.note("showing that it ends");
        let mut theory = Theory::new(&mut problem.machine, hypothesis, &problem.inputs.facts);
        if self.recursion_ends(problem)? {
            let ends = problem.machine.recursive_calls.iter().map(|call| call.ends).collect_vec();
            theory.assertions.extend(ends);
        }
        let mut ends = |search: &mut Self, problem: &mut Problem, theory: &Theory| {
            let mut theory = theory.clone();
            for instance in theory.instances.values().filter(|instance| instance.ends != TRUE).cloned().collect_vec() {
                if search.loop_ends(problem, &theory, &instance)? {
                    theory.assertions.push(problem.machine.terms.implies(instance.premise, instance.ends));
                }
            }
            search.is_absurd(problem, &theory, Detail::Opaque)
        };
        Ok(ends(self, problem, &theory)? || self.with_invariants(problem, hypothesis, &mut theory, &mut ends)?)
    }

    /// If it does not end, `last` is any round, and that round continues.
    fn loop_ends(&mut self, problem: &mut Problem, theory: &Theory, instance: &Instance) -> Result<bool, Interrupted> {
        let (machine, mut theory) = (&mut problem.machine, theory.clone());
        let terms = &mut machine.terms;
        let mut round = instance.step.at(terms, instance.round, instance.last);
        let endless = terms.and_not(instance.premise, instance.ends);
        round.include(terms, TRUE, Facts::of(endless));
        // Any function of the round may serve, so what the loop compares does too.
        let compared =
            terms.inside([instance.continues]).into_iter().filter_map(|term| terms.parts::<2>(term, Kind::Le));
        let quantities = instance.traces.iter().map(|trace| trace.now).chain(compared.flatten()).unique().collect_vec();
        let rounds = [instance.last, terms.plus(instance.last, 1)];
        let changes = quantities
            .into_iter()
            .map(|it| rounds.map(|round| terms.replace(it, instance.round, round)).into())
            .collect_vec();
        let measures = measures(terms, &changes);
        theory.state(machine, round, Reach::All);
        theory.grow(machine);
        self.descends(&mut machine.terms, &theory.assertions, measures)
    }

    /// For a function that the claim calls on the inputs themselves: each call that it makes of itself is on an input
    /// that satisfies `when` again, and is lower.
    fn recursion_ends(&mut self, problem: &mut Problem) -> Result<bool, Interrupted> {
        let (calls, machine) = (problem.machine.recursive_calls.clone(), &mut problem.machine);
        let is_direct = |call: &RecursiveCall| {
            self.claim.goal == Goal::Terminates(call.function)
                && call.caller.as_ref() == Some(&problem.inputs.values)
                && !machine.terms[call.ends].open
        };
        if calls.is_empty() || !calls.iter().all(is_direct) {
            return Ok(false);
        }
        // Any loop beside the recursion is shown to end for every input of `when`, which the calls stay within.
        let chosen = machine.terms.unknown("call", crate::term::Domain::of(Sort::Int), &[]);
        let cases = calls.iter().enumerate().map(|(at, call)| {
            let at = machine.terms.int(at);
            (
                machine.terms.equal(chosen, at),
                Sym::product([Sym::Scalar(call.reached), Sym::product(call.arguments.clone())]),
            )
        });
        let cases = cases.collect_vec();
        let call = machine.terms.choose(cases).expect("there is a call");
        let (made, arguments) = (machine.terms.and(problem.when, call.parts()[0].term()), call.parts()[1].parts());
        let Ok(again) = machine.run(self.claim.when, arguments, made) else { return Ok(false) };
        if machine.needs != machine.settings.needs || machine.recursive_calls.len() > calls.len() {
            return Ok(false);
        }
        let satisfied = machine.returns_true(&again);
        let escapes = machine.terms.and_not(made, satisfied);
        let changes =
            problem.inputs.values.iter().zip(arguments).flat_map(|(now, next)| changes(now, next)).collect_vec();
        let measures = measures(&mut machine.terms, &changes);
        let [escaping, mut making] =
            [escapes, made].map(|hypothesis| Theory::new(machine, hypothesis, &problem.inputs.facts));
        making.grow(machine);
        Ok(self.descends(&mut machine.terms, &making.assertions, measures)?
            && self.is_absurd(problem, &escaping, Detail::Opaque)?)
    }

    /// Whether some of the measures, taken in order like the digits of a number, fall at every step.
    fn descends(&mut self, terms: &mut Terms, step: &[Term], mut measures: Vec<Measure>) -> Result<bool, Interrupted> {
        let mentioned = measures.iter().flat_map(|&(lower, no_higher)| [lower, no_higher]).collect_vec();
        let mut query = Query::new(terms, step, &mentioned, Detail::Exact);
        let mut unexplained = Vec::new();
        loop {
            // Drop each measure that some step left unexplained so far can raise.
            let mut steady = measures.clone();
            while !steady.is_empty() {
                let wanted = steady.iter().map(|(_, no_higher)| *no_higher).collect_vec();
                let all = terms.all(wanted.iter().copied());
                let assumed = [&unexplained[..], &[terms.not(all)]].concat();
                match self.session.check_assuming(&mut query, terms, &assumed, RLIMIT)? {
                    Answer::Unsat => break,
                    Answer::Unknown => return Ok(false),
                    Answer::Sat => {
                        let (model, before) = (self.session.model(&mut query, terms, &wanted)?, steady.len());
                        steady.retain(|(_, no_higher)| model.holds(terms, *no_higher));
                        if steady.len() == before {
                            return Ok(false);
                        }
                    }
                }
            }
            measures.retain(|measure| !steady.contains(measure));
            unexplained.extend(steady.iter().map(|(lower, _)| terms.not(*lower)).collect_vec());
            let answer = self.session.check_assuming(&mut query, terms, &unexplained, RLIMIT)?;
            if answer != Answer::Sat || steady.is_empty() {
                return Ok(answer == Answer::Unsat);
            }
        }
    }
}

/// The leaves that stand at the same place in two values of one type.
fn changes(now: &Sym, next: &Sym) -> Vec<(Term, Term)> {
    match (now, next) {
        (Sym::Scalar(now), Sym::Scalar(next)) => vec![(*now, *next)],
        (Sym::Number(now), Sym::Number(next)) if now.nan == FALSE => vec![(now.value, next.value)],
        (Sym::Array(now), Sym::Array(next)) => vec![(now.length, next.length)],
        (Sym::Product(now), Sym::Product(next)) => {
            now.iter().zip(next.iter()).flat_map(|(a, b)| changes(a, b)).collect()
        }
        _ => Vec::new(),
    }
}

/// From each quantity that changes, and each difference of two.
fn measures(terms: &mut Terms, changes: &[(Term, Term)]) -> Vec<Measure> {
    let mut sized = |term: Term| if terms[term].sort == Sort::String { terms.length(term) } else { term };
    let changes = changes.iter().map(|&(now, next)| (sized(now), sized(next))).collect_vec();
    let changes =
        changes.into_iter().filter(|&(now, _)| terms[now].sort.is_numeric() && !terms.is_constant(now)).collect_vec();
    let mut quantities = Vec::new();
    for &(now, next) in changes.iter().filter(|(now, next)| now != next) {
        let [low, high] = [f64::NEG_INFINITY, f64::INFINITY].map(|end| terms.double(end));
        let among_doubles = terms[now].double.then(|| terms.between(low, now, high));
        let forms = [(now, next), (terms.neg(now), terms.neg(next)), (terms.abs(now), terms.abs(next))];
        quantities.extend(forms.map(|(now, next)| (now, next, among_doubles)));
    }
    for (a, b) in iproduct!(&changes, &changes).filter(|(a, b)| a != b && (a.0 != a.1 || b.0 != b.1)) {
        quantities.push((terms.sub(a.0, b.0), terms.sub(a.1, b.1), None));
    }
    let measure = |(now, next, among_doubles): (Term, Term, Option<Term>)| {
        let (no_higher, lower) = (terms.le(next, now), terms.lt(next, now));
        let (step, floor) = (terms.plus(next, 1), terms.double(-1e30));
        let by_one = [terms.le(step, now), terms.le(floor, now)];
        (among_doubles.map_or(terms.all(by_one), |inside| terms.and(inside, lower)), no_higher)
    };
    quantities.into_iter().map(measure).filter(|(lower, _)| *lower != FALSE).unique().take(MAX_MEASURES).collect()
}
