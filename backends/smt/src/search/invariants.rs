//! Proving invariants by induction on time.
//!
//! The claim is proved by contradiction, so its negation may be assumed here: a lemma need only hold of the one
//! input that would break it, and may name the place in an array where that happens.

use itertools::Itertools;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};

use super::candidates::Timeline;
use super::theory::{Reach, Theory};
use crate::smtlib::{Answer, Detail, Interrupted, Query, Session, Steps};
use crate::symbolic::{Facts, Machine};
use crate::term::{Domain, ONE, Sort, Substitution, Term, Terms, ZERO};

const ROUND_RLIMIT: u64 = 400_000;
const SPACER_RLIMIT: u64 = 1_000_000;
const MAX_FEATURES: usize = 12;

/// The step of an induction, at an unknown time.
pub struct Induction<'t> {
    timeline: &'t Timeline,
    theory: Theory,
    now: Term,
    /// The assertions of the theory that are about `now`.
    step: Vec<Term>,
}

impl<'t> Induction<'t> {
    pub fn new(machine: &mut Machine, timeline: &'t Timeline, theory: &Theory) -> Self {
        let (before, mut theory) = (theory.instances.len(), theory.clone());
        let domain = Domain::integers(machine.terms[timeline.time].range);
        let now = machine.terms.unknown("time", domain, &[]);
        let earlier = theory.assertions.len();
        for clocked in &timeline.loops {
            let round = machine.terms.replace(clocked.clock, timeline.time, now);
            theory.state_rule(machine, clocked.instance.rule, round);
            // A round may add several elements to the array that this loop follows.
            if clocked.end.is_none()
                && clocked.instance.length.is_some_and(|it| machine.terms[it].range.high > u32::MAX.into())
            {
                let following = machine.terms.plus(round, 1);
                theory.state_rule(machine, clocked.instance.rule, following);
            }
        }
        let stepped = theory.assertions.len();
        // A loop inside the step, such as a search of a set, is related to the rest only by a second generation.
        let loops = theory.instances.len();
        theory.grow(machine);
        if loops > before {
            theory.grow(machine);
        }
        // Of the rest, Spacer is helped only by what the hypothesis says of the elements that the step reads.
        let terms = &machine.terms;
        let (own, derived) = theory.assertions[earlier..].split_at(stepped - earlier);
        let is_timed = |term: &Term| {
            terms
                .applied(*term)
                .and_then(|it| Some((it, machine.owners.get(&it)?)))
                .is_some_and(|(it, &owner)| machine.summaries[owner].timed.contains(&it))
        };
        let about_elements =
            derived.iter().filter(|&&fact| terms.mentions(fact, now) && !terms.inside([fact]).iter().any(is_timed));
        let step = own.iter().chain(about_elements).copied().collect();
        Self { timeline, theory, now, step }
    }

    /// Each term at the start, now, and one step later.
    fn timed(&self, terms: &mut Terms, general: &[Term]) -> [Vec<Term>; 3] {
        [ZERO, self.now, terms.plus(self.now, 1)].map(|time| {
            let mut substitution = Substitution::new(terms, [(self.timeline.time, time)]);
            general.iter().map(|&term| substitution.apply(terms, term)).collect()
        })
    }

    fn query(&self, machine: &mut Machine, known: &[Term], mentioned: &[Term], detail: Detail) -> Query {
        let mut theory = self.theory.clone();
        let [_, now, next] = self.timed(&mut machine.terms, known);
        for &term in mentioned.iter().chain(&now).chain(&next) {
            theory.read(machine, term, Reach::None);
        }
        theory.compare_rounds(machine);
        let premise = self.timeline.premise(&mut machine.terms);
        Query::new(&mut machine.terms, &[theory.assertions, now, next, vec![premise]].concat(), mentioned, detail)
    }

    /// Houdini: the most candidates that hold at the start and, together with `known` lemmas, keep each other true.
    pub fn survivors(
        &self,
        machine: &mut Machine,
        session: &mut Session,
        candidates: &[Term],
        known: &[Term],
        detail: Detail,
    ) -> Result<Vec<Term>, Interrupted> {
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        session.note("sifting candidate invariants");
        let [start, now, next] = self.timed(&mut machine.terms, candidates);
        let mut query = self.query(machine, known, &[&start[..], &now, &next].concat(), detail);
        let terms = &mut machine.terms;
        let mut alive = (0..candidates.len()).collect_vec();
        for (goals, hypotheses) in [(&start, None), (&next, Some(&now))] {
            while !alive.is_empty() {
                let wanted = alive.iter().map(|&at| goals[at]).collect_vec();
                let all = terms.all(wanted.iter().copied());
                let mut assumed = hypotheses.map_or(Vec::new(), |now| alive.iter().map(|&at| now[at]).collect());
                assumed.push(terms.not(all));
                match session.check_assuming(&mut query, terms, &assumed, ROUND_RLIMIT)? {
                    Answer::Unsat => break,
                    Answer::Unknown => return Ok(Vec::new()),
                    Answer::Sat => {
                        let (model, before) = (session.model(&mut query, terms, &wanted)?, alive.len());
                        alive.retain(|&at| model.holds(terms, goals[at]));
                        if alive.len() == before {
                            return Ok(Vec::new());
                        }
                    }
                }
            }
        }
        Ok(alive.into_iter().map(|at| candidates[at]).collect())
    }

    /// Whether Spacer finds an invariant of the integer state that rules out `base`, a theory of the hypothesis alone.
    pub fn is_absurd_by_spacer(
        &self,
        machine: &mut Machine,
        session: &mut Session,
        base: &[Term],
    ) -> Result<bool, Interrupted> {
        let (timeline, terms) = (self.timeline, &mut machine.terms);
        let fixed =
            timeline.loops.iter().flat_map(|it| it.instance.arguments.iter().copied().chain([it.instance.last]));
        let changing = timeline.features(terms).into_iter().map(|feature| feature.term);
        let state =
            changing.chain(fixed).chain([timeline.time]).filter(|&it| !terms.is_constant(it)).unique().collect_vec();
        let [start, now, next] = self.timed(terms, &state);
        let ends = timeline.loops.iter().filter_map(|clocked| clocked.end).unique().collect_vec();
        let last = ends.into_iter().fold(ZERO, |latest, end| terms.max(end, latest));
        let end = state.iter().map(|&term| terms.replace(term, timeline.time, last)).collect_vec();
        let (base, step) = (terms.all(base.iter().copied()), terms.all(self.step.iter().copied()));
        let Some(mut query) = Query::horn(terms, &Steps { start, now, next, end, facts: [base, step, base] }) else {
            return Ok(false);
        };
        session.note("asking Spacer for an invariant");
        Ok(session.check(&mut query, SPACER_RLIMIT)? == Answer::Unsat)
    }

    /// Karr's analysis: the linear combinations of the integer state that no step changes.
    pub fn conserved(
        &self,
        machine: &mut Machine,
        session: &mut Session,
        known: &[Term],
        detail: Detail,
    ) -> Result<Vec<Term>, Interrupted> {
        session.note("looking for sums that no step changes");
        let terms = &mut machine.terms;
        let features = self.timeline.features(terms).into_iter().map(|feature| feature.term);
        let counted = |term: Term| if terms[term].sort == Sort::Bool { terms.ite(term, ONE, ZERO) } else { term };
        let features = features.map(counted).collect_vec();
        let mut features =
            features.into_iter().filter(|&term| terms[term].sort == Sort::Int).take(MAX_FEATURES).collect_vec();
        features.extend(self.timeline.multiples(terms));
        let [start, now, next] = self.timed(terms, &features);
        let changes = now.iter().zip(&next).map(|(&now, &next)| terms.sub(next, now)).collect_vec();
        let mut query = self.query(machine, known, &changes, detail);
        let terms = &mut machine.terms;
        let unit =
            |at| (0..features.len()).map(|other| BigRational::from_integer(u8::from(at == other).into())).collect();
        let mut basis: Vec<Vec<BigRational>> = (0..features.len()).map(unit).collect();
        while !basis.is_empty() {
            let kept = basis.iter().map(|row| combination(terms, row, &changes)).collect_vec();
            let kept = kept.into_iter().map(|change| terms.equal(change, ZERO)).collect_vec();
            let all = terms.all(kept);
            let broken = terms.not(all);
            match session.check_assuming(&mut query, terms, &[broken], ROUND_RLIMIT)? {
                Answer::Unsat => break,
                Answer::Unknown => return Ok(Vec::new()),
                Answer::Sat => {
                    let model = session.model(&mut query, terms, &changes)?;
                    let point: Option<Vec<_>> = changes.iter().map(|&change| model.rational(terms, change)).collect();
                    let Some(smaller) = point.and_then(|point| orthogonal_part(&basis, &point)) else {
                        return Ok(Vec::new());
                    };
                    basis = smaller;
                }
            }
        }
        let equations = basis.iter().map(|row| {
            let (now, start) = (combination(terms, row, &features), combination(terms, row, &start));
            terms.equal(now, start)
        });
        Ok(equations.collect())
    }
}

/// Adds lemmas that hold at every time.
pub fn learn(machine: &mut Machine, timeline: &Timeline, theory: &mut Theory, lemmas: &[Term]) {
    let terms = &mut machine.terms;
    let (premise, all) = (timeline.premise(terms), Facts::of(terms.all(lemmas.iter().copied())));
    let roots = timeline.loops.iter().filter(|clocked| clocked.end.is_some()).map(|clocked| &clocked.instance);
    let states = roots.flat_map(|it| it.traces.iter().map(|trace| (trace.now, it.round))).collect_vec();
    let triggers = states.into_iter().map(|(state, round)| terms.replace(state, round, timeline.time)).collect();
    let lemma = Facts::for_all(terms, timeline.time, premise, all, Some(triggers));
    let ends = timeline.loops.iter().filter_map(|clocked| clocked.end).unique().collect_vec();
    theory.learn(machine, lemma, &ends);
}

/// With the factors scaled to integers.
fn combination(terms: &mut Terms, factors: &[BigRational], parts: &[Term]) -> Term {
    let scale = factors.iter().fold(num_bigint::BigInt::one(), |scale, it| num_integer::lcm(scale, it.denom().clone()));
    factors.iter().zip(parts).fold(ZERO, |sum, (factor, &part)| {
        let multiple = terms.scale(factor * &scale, part);
        terms.add(sum, multiple)
    })
}

/// A basis of the rows' combinations that are orthogonal to `point`. `None` if all of them are.
fn orthogonal_part(basis: &[Vec<BigRational>], point: &[BigRational]) -> Option<Vec<Vec<BigRational>>> {
    let products = basis.iter().map(|row| row.iter().zip(point).map(|(a, b)| a * b).sum::<BigRational>()).collect_vec();
    let pivot = (0..basis.len()).filter(|&at| !products[at].is_zero()).min_by_key(|&at| products[at].abs())?;
    let reduced = |at: usize| {
        let ratio = &products[at] / &products[pivot];
        basis[at].iter().zip(&basis[pivot]).map(|(own, other)| own - &ratio * other).collect()
    };
    Some((0..basis.len()).filter(|&at| at != pivot).map(reduced).collect())
}
