//! Ranges for a loop's state: guess, run the body, grow the guess, until a round keeps it.

use eutaxy_passes::Range;
use rustc_hash::FxHashMap;

use super::array::Part;
use super::iterate::Body;
use super::shape::{Grow, Shape, grown, grown_if_any};
use super::{Array, Flow, Machine, Number, Sym, TooLarge};
use crate::term::{Domain, EXACT_LIMIT, Kind, ONE, Sort, Symbol, TRUE, Term, ZERO};

const MAX_ATTEMPTS: u32 = 30;
/// How often a guess grows to just what is needed, before it grows in leaps.
const PATIENCE: u32 = 3;
/// How many branches of a term are each looked at under their own condition.
const BRANCHES: u32 = 24;

/// A piece of the state that changes in its own way.
#[derive(Clone, PartialEq)]
pub enum Slot {
    /// With whether it is the value of a number.
    Leaf(Term, bool),
    Union(Sym),
    /// An array. The slot before is its length.
    Elements(Array),
}

#[derive(Clone, PartialEq)]
pub enum Guess {
    Unchanged,
    Leaf(Domain),
    Union(Shape),
    /// The array only ever gains elements at its end.
    Appended(Option<Shape>),
    Replaced(Option<Shape>),
}

/// How a leaf's next value relates to its present one.
#[derive(Clone, Copy)]
pub struct Movement {
    pub range: Range,
    /// What is added to it, on the paths where it is the present value plus something.
    pub step: Range,
    /// What it becomes on the other paths.
    pub reset: Range,
}

/// One round, from a state of unknowns whose guessed ranges it keeps.
pub struct Stable {
    pub round: Term,
    pub first_symbol: Symbol,
    pub guesses: Vec<Guess>,
    pub state: Vec<Slot>,
    pub next: Vec<Slot>,
    pub movements: Vec<Option<Movement>>,
    pub flow: Flow,
    /// No run of the loop continues more often than this.
    pub most_rounds: f64,
}

pub fn slots(sym: &Sym) -> Vec<Slot> {
    match sym {
        Sym::Scalar(term) => vec![Slot::Leaf(*term, false)],
        Sym::Number(it) => vec![Slot::Leaf(it.value, true), Slot::Leaf(it.nan, false), Slot::Leaf(it.minus, false)],
        Sym::Product(parts) => parts.iter().flat_map(slots).collect(),
        Sym::Union(_) => vec![Slot::Union(sym.clone())],
        Sym::Array(array) => vec![Slot::Leaf(array.length, false), Slot::Elements((**array).clone())],
    }
}

/// The inverse of [`slots`], for a value with the structure of `like`.
pub fn assembled(like: &Sym, slots: &mut std::slice::Iter<Slot>) -> Sym {
    let mut leaf = || slots.next().and_then(Slot::leaf).expect("the structure is the same");
    match like {
        Sym::Scalar(_) => Sym::Scalar(leaf()),
        Sym::Number(_) => Sym::Number(Number { value: leaf(), nan: leaf(), minus: leaf() }),
        Sym::Product(_) => like.map_children(&mut |part| assembled(part, slots)),
        _ => match slots.find(|slot| slot.leaf().is_none()) {
            Some(Slot::Union(sym)) => sym.clone(),
            Some(Slot::Elements(array)) => array.clone().into(),
            _ => unreachable!("the structure is the same"),
        },
    }
}

/// The parts that `next` has after those of `now`, if it starts with them.
pub fn appended(now: &Array, next: &Array) -> Option<Array> {
    next.parts.strip_prefix(&now.parts[..]).map(|added| Array { length: next.length, parts: added.to_vec() })
}

impl Slot {
    pub fn leaf(&self) -> Option<Term> {
        if let Self::Leaf(term, _) = self { Some(*term) } else { None }
    }
}

impl Movement {
    const NONE: Self = Self { range: Range::EMPTY, step: Range::EMPTY, reset: Range::EMPTY };

    fn join(self, other: Self) -> Self {
        Self {
            range: self.range.join(other.range),
            step: self.step.join(other.step),
            reset: self.reset.join(other.reset),
        }
    }

    /// The step, if the value is never reset.
    pub fn growth(self) -> Option<Range> {
        (self.reset.is_empty() && !self.step.is_empty()).then_some(self.step)
    }

    /// Every value that it can take in so many rounds.
    fn reach(self, first: Range, rounds: f64) -> Range {
        first.join(self.reset) + Range::new(0.0, rounds) * self.step.join(Range::ZERO)
    }
}

impl Machine<'_> {
    pub(super) fn stable_round(
        &mut self,
        parameters: &[Term],
        over: Option<&Part>,
        first: &Sym,
        body: &Body,
    ) -> Result<Stable, TooLarge> {
        let start = slots(first);
        let guess = |slot: &Slot| match slot {
            Slot::Leaf(term, double) => Guess::Leaf(self.domain_here(*term, *double)),
            _ => Guess::Unchanged,
        };
        let initial: Vec<_> = start.iter().map(guess).collect();
        let (mut guesses, mut growths) = (initial.clone(), vec![0; start.len()]);
        let (mut restarted, mut narrowings) = (over.is_some(), 0);
        for _ in 0..MAX_ATTEMPTS {
            let mut tried = self.try_round(parameters, over, first, &guesses, body)?;
            let counters = self.counters(&tried, &initial);
            tried.most_rounds = counters.iter().flatten().fold(tried.most_rounds, |a, b| a.min(*b));
            let needed: Vec<_> = self.supposing_it_continues(&tried.flow, |machine| {
                (0..start.len()).map(|at| machine.needed(&tried, at, &start[at], &initial[at], growths[at])).collect()
            });
            if !restarted && tried.most_rounds < EXACT_LIMIT / 2.0 && needed.len() > 3 {
                // What grew while the number of rounds was unknown has grown too far.
                restarted = true;
                for at in 0..start.len() {
                    guesses[at] = if counters[at].is_some() { needed[at].1.clone() } else { initial[at].clone() };
                    growths[at] = 0;
                }
            } else if needed.iter().zip(&guesses).any(|((grown, _), guess)| grown != guess) {
                for (at, (grown, _)) in needed.into_iter().enumerate() {
                    growths[at] += u32::from(grown != guesses[at]);
                    guesses[at] = grown;
                }
            } else if narrowings < 2 && needed.iter().zip(&guesses).any(|((_, narrow), guess)| narrow != guess) {
                narrowings += 1;
                guesses = needed.into_iter().map(|(_, narrow)| narrow).collect();
            } else {
                return Ok(tried);
            }
        }
        Err(TooLarge)
    }

    fn supposing_it_continues<T>(&mut self, flow: &Flow, look: impl FnOnce(&mut Self) -> T) -> T {
        let continues = self.terms.equal(flow.stop, ONE);
        self.supposing(continues, look)
    }

    fn try_round(
        &mut self,
        parameters: &[Term],
        over: Option<&Part>,
        first: &Sym,
        guesses: &[Guess],
        body: &Body,
    ) -> Result<Stable, TooLarge> {
        let most_rounds = over.map_or(f64::INFINITY, |part| self.terms[part.length()].range.high);
        let round = self.terms.fresh_index(Range::new(0.0, most_rounds));
        self.scope = [parameters, &[round]].concat();
        let first_symbol = self.terms.next_symbol();
        let mut state: Vec<Slot> = Vec::new();
        for (slot, guess) in slots(first).into_iter().zip(guesses) {
            state.push(self.unknown_slot(slot, guess, state.last().and_then(Slot::leaf)));
        }
        let current = assembled(first, &mut state.iter());
        let inside = over.map_or(TRUE, |part| self.terms.lt(round, part.length()));
        let item = over.map(|part| (part.at(&mut self.terms, round), self.terms.add(part.offset, round)));
        let flow = self.under(inside, |machine| (body.run)(machine, &body.captured, &current, item))?;
        let (next, movements) = self.supposing_it_continues(&flow, |machine| {
            let next = slots(&machine.with_known_numbers(flow.next.as_ref().unwrap_or(&current)));
            let movements =
                (next.iter().zip(&state)).map(|(next, now)| Some(machine.movement(next.leaf()?, now.leaf())));
            let movements = movements.collect();
            (next, movements)
        });
        Ok(Stable { round, first_symbol, guesses: guesses.to_vec(), state, next, movements, flow, most_rounds })
    }

    fn unknown_slot(&mut self, first: Slot, guess: &Guess, length: Option<Term>) -> Slot {
        let args = self.scope.clone();
        let length = length.unwrap_or(ZERO);
        match (guess, first) {
            (Guess::Leaf(domain), Slot::Leaf(_, double)) => Slot::Leaf(self.leaf("state", *domain, &args), double),
            (Guess::Union(shape), _) => Slot::Union(self.unknown_of(shape, "state", &args)),
            (Guess::Appended(shape), Slot::Elements(first)) => {
                // An element stays as it was added, so one function serves every round.
                let count = self.terms.sub(length, first.length);
                let added = self.unknown_run(count, shape.as_ref(), "added", &args[..args.len() - 1]);
                let moved = added.parts.into_iter().map(|part| Part { offset: first.length, ..part });
                Slot::Elements(Array { length, parts: first.parts.iter().cloned().chain(moved).collect() })
            }
            (Guess::Replaced(shape), _) => Slot::Elements(self.unknown_run(length, shape.as_ref(), "element", &args)),
            (_, Slot::Elements(first)) => Slot::Elements(Array { length, ..first }),
            (_, first) => first,
        }
    }

    /// For each slot that moves one way by at least 1 within a range that it keeps: how often it can.
    fn counters(&mut self, tried: &Stable, initial: &[Guess]) -> Vec<Option<f64>> {
        let count = |at: usize| {
            let (Guess::Leaf(guess), Guess::Leaf(first)) = (&tried.guesses[at], &initial[at]) else { return None };
            let movement = tried.movements[at]?;
            let step = movement.growth().filter(|step| step.low >= 1.0 || step.high <= -1.0)?;
            let rounds = ((movement.range + -first.range) / step).high.max(0.0).floor();
            (guess.range.covers(movement.range) && rounds.is_finite()).then_some(rounds)
        };
        (0..initial.len()).map(count).collect()
    }

    /// The guess grown to cover the round, and that guess with any leap taken back that the round did not need.
    fn needed(&mut self, tried: &Stable, at: usize, first: &Slot, initial: &Guess, growths: u32) -> (Guess, Guess) {
        let grow: Grow = if growths < PATIENCE { Range::join } else { Range::widen };
        let (guess, now, next) = (&tried.guesses[at], &tried.state[at], &tried.next[at]);
        let grown = match (guess, initial, now, next) {
            (Guess::Leaf(guess), Guess::Leaf(first), _, Slot::Leaf(next, _)) => {
                let movement = tried.movements[at].expect("a leaf has one");
                let reach = movement.reach(first.range, tried.most_rounds);
                let range = first.range.join(movement.range).meet(reach).join(first.range);
                let covering = grown(*guess, Domain { range, ..self.terms[*next].domain() }, Range::widen);
                let end = |old: f64, leapt: f64, reach: f64| {
                    if leapt != old && reach.is_finite() && growths < PATIENCE { reach } else { leapt }
                };
                let (old, leapt) = (guess.range, covering.range);
                let grown = Range::new(end(old.low, leapt.low, reach.low), end(old.high, leapt.high, reach.high));
                let narrow = if grown.magnitude() >= EXACT_LIMIT && covering.sort.is_numeric() { range } else { grown };
                let [grown, narrow] =
                    [grown, narrow].map(|range| if covering.sort == Sort::Int { range.integers() } else { range });
                return (
                    Guess::Leaf(Domain { range: grown, ..covering }),
                    Guess::Leaf(Domain { range: narrow, ..covering }),
                );
            }
            (Guess::Unchanged, _, Slot::Union(now), Slot::Union(next)) if now == next => Guess::Unchanged,
            (Guess::Unchanged, _, Slot::Elements(now), Slot::Elements(next)) if now.parts == next.parts => {
                Guess::Unchanged
            }
            (Guess::Union(shape), _, _, Slot::Union(next)) => Guess::Union(shape.grown(&self.shape_of(next), grow)),
            (_, _, Slot::Union(first), Slot::Union(next)) => {
                let first = self.outside_the_round(|machine| machine.shape_of(first));
                Guess::Union(first.grown(&self.shape_of(next), grow))
            }
            (_, _, Slot::Elements(now), Slot::Elements(next)) => self.needed_elements(guess, first, now, next, grow),
            _ => unreachable!("the structure is the same"),
        };
        (grown.clone(), grown)
    }

    fn needed_elements(&mut self, guess: &Guess, first: &Slot, now: &Array, next: &Array, grow: Grow) -> Guess {
        let known = if let Guess::Appended(shape) | Guess::Replaced(shape) = guess { shape.as_ref() } else { None };
        match (guess, appended(now, next), first) {
            (Guess::Unchanged | Guess::Appended(_), Some(added), _) => {
                Guess::Appended(grown_if_any(known, self.element_shape(&added).as_ref(), grow))
            }
            (_, _, Slot::Elements(first)) => {
                let first = self.outside_the_round(|machine| machine.element_shape(first));
                let known = grown_if_any(known, first.as_ref(), Range::join);
                Guess::Replaced(grown_if_any(known.as_ref(), self.element_shape(next).as_ref(), grow))
            }
            _ => unreachable!("the structure is the same"),
        }
    }

    /// The first state has to be covered even if the first round does not continue.
    fn outside_the_round<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let inside = std::mem::take(&mut self.context);
        let result = look(self);
        self.context = inside;
        result
    }

    /// With no `current`, only the range means anything.
    pub(super) fn movement(&mut self, next: Term, current: Option<Term>) -> Movement {
        let mut branches = BRANCHES;
        self.trace(next, current, &mut branches, &mut FxHashMap::default())
    }

    /// `seen` holds results under the present context.
    fn trace(
        &mut self,
        term: Term,
        current: Option<Term>,
        branches: &mut u32,
        seen: &mut FxHashMap<Term, Movement>,
    ) -> Movement {
        if let Some(&movement) = seen.get(&term) {
            return movement;
        }
        let range = self.range(term);
        let moved = |from: Movement, by: Range| Movement { range, step: from.step + by, reset: from.reset + by };
        let (kind, args) = (self.terms[term].kind.clone(), self.terms[term].args.clone());
        let found = eutaxy_ir::with_stack(|| match (kind, &args[..]) {
            _ if Some(term) == current => Some(Movement { range, step: Range::ZERO, reset: Range::EMPTY }),
            (Kind::Ite, &[condition, a, b]) => {
                let sides = [(condition, a), (self.terms.not(condition), b)].map(|(taken, branch)| {
                    if *branches == 0 {
                        return self.trace(branch, current, branches, seen);
                    }
                    *branches -= 1;
                    self.supposing(taken, |machine| match machine.context.is_impossible() {
                        true => Movement::NONE,
                        false => machine.trace(branch, current, branches, &mut FxHashMap::default()),
                    })
                });
                Some(sides[0].join(sides[1]))
            }
            (Kind::ToReal, &[a]) => Some(self.trace(a, current, branches, seen)),
            _ if current.is_none_or(|current| term < current) => None,
            (Kind::Add, &[a, b]) => [(a, b), (b, a)].into_iter().find_map(|(base, added)| {
                let from = Some(self.trace(base, current, branches, seen)).filter(|it| !it.step.is_empty())?;
                Some(moved(from, self.movement(added, None).range))
            }),
            // The double that is added to is itself a candidate result, so rounding at most doubles the step.
            (Kind::Round, &[sum]) => self.terms.parts(sum, Kind::Add).and_then(|[a, b]| {
                [(a, b), (b, a)].into_iter().find_map(|(base, added)| {
                    let from = self.trace(base, current, branches, seen);
                    let by = self.movement(added, None).range * Range::new(0.0, 2.0);
                    (self.terms[base].double && !from.step.is_empty()).then(|| moved(from, by))
                })
            }),
            (Kind::Apply(symbol), _) => self.drifts.get(&symbol).copied().and_then(|(first, drift)| {
                let from = self.trace(args[first], current, branches, seen);
                (!from.step.is_empty()).then(|| moved(from, drift))
            }),
            _ => None,
        });
        let found = found.filter(|found| !found.range.meet(range).is_empty());
        let movement = found.map_or(Movement { range, step: Range::EMPTY, reset: range }, |found| Movement {
            range: found.range.meet(range),
            reset: found.reset.meet(range),
            ..found
        });
        seen.insert(term, movement);
        movement
    }
}
