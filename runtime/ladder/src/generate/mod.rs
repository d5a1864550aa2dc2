//! Generates the inputs of a property: edges first, then a mix that learns which sources satisfy `when`.
//!
//! An input is drawn in one of the ways through `when` that [`steer`] found, or from the bare types, or by changing an
//! input that was accepted before. The last needs no IR, so it also steers code outside the subset.

mod constants;
mod domain;
mod draw;
mod numbers;
mod shape;
mod steer;
mod strings;
#[cfg(test)]
mod tests;

use eutaxy_ir::{FuncId, JsString, Program, Value, Variable};
use fastrand::Rng;
use rustc_hash::FxHashSet;

pub use self::constants::Constants;
use self::domain::Domain;
use self::draw::{Draw, ELEMENTS_PER_INPUT, Memory, Temper};
use self::shape::Shape;
pub use self::shape::{Collection, is_inhabited};

/// The arguments of one call.
pub type Input = Vec<Value>;

/// Each with its share of the inputs, before `when` has had its say.
const TEMPERS: [(Temper, f32); 7] = [
    (Temper::Wide, 5.0),
    (Temper::Mixed, 9.0),
    (Temper::Small, 3.0),
    (Temper::Edges(0), 1.0),
    (Temper::Runs(1.0), 1.0),
    (Temper::Runs(0.0), 0.5),
    (Temper::Runs(-1.0), 0.5),
];
const WIDE: usize = 0;

const POOL_SIZE: usize = 256;
const MAX_EDGE_INPUTS: usize = 800;
/// Bounds the record of inputs seen. Later ones all count as new.
const MAX_REMEMBERED: usize = 1 << 22;

pub struct Generator {
    shape: Shape,
    /// The first asks nothing.
    ways: Vec<Way>,
    tempers: [Record; TEMPERS.len()],
    constant_numbers: Vec<f64>,
    constants: Constants,
    rng: Rng,
    memory: Memory,
    /// Accepted inputs, with their sizes.
    pool: Vec<(Input, usize)>,
    seen: FxHashSet<u64>,
    drawn: usize,
    edge_inputs: usize,
    tame: bool,
}

struct Way {
    domains: Vec<Domain>,
    record: Record,
}

/// How well a source of inputs has done.
#[derive(Clone, Copy)]
struct Record {
    tried: f32,
    score: f32,
}

/// The relative chances of each source, for one batch.
struct Odds {
    ways: Vec<f32>,
    tempers: [f32; TEMPERS.len()],
    /// Of changing an earlier input.
    change: f32,
}

/// Where an input came from.
#[derive(Clone, Copy)]
pub struct Origin {
    /// `None` for a change to an earlier input.
    way: Option<usize>,
    /// `None` among the first edges.
    temper: Option<usize>,
    pub is_new: bool,
}

impl Generator {
    /// `guards` are the functions of `program` that an input should satisfy.
    pub fn new(
        parameters: &[Variable],
        (program, guards): (&Program, &[FuncId]),
        constants: &Constants,
        seed: u64,
        samples: usize,
    ) -> Self {
        let (shape, mut rng) = (Shape::new(parameters), Rng::with_seed(seed));
        let free = vec![Domain::default(); shape.slot_count()];
        let steered = steer::ways(&shape, program, guards, &mut rng).into_iter().filter(|domains| *domains != free);
        let ways = [(free.clone(), 0.1)].into_iter().chain(steered.map(|domains| (domains, 1.0)));
        Self {
            ways: ways.map(|(domains, score)| Way { domains, record: Record { tried: 1.0, score } }).collect(),
            tempers: [Record { tried: 4.0, score: 4.0 }; TEMPERS.len()],
            shape,
            constant_numbers: constants.numbers(),
            constants: constants.clone(),
            rng,
            memory: Memory::default(),
            pool: Vec::new(),
            seen: FxHashSet::with_capacity_and_hasher(samples.min(MAX_REMEMBERED), Default::default()),
            drawn: 0,
            edge_inputs: (samples / 3).clamp(numbers::EDGES.len(), MAX_EDGE_INPUTS),
            tame: false,
        }
    }

    pub fn batch(&mut self, count: usize) -> (Vec<Input>, Vec<Origin>) {
        let rates: Vec<_> = self.ways.iter().map(|way| way.record.rate()).collect();
        let best = rates.iter().copied().fold(0.0, f32::max);
        let odds = Odds {
            ways: rates.iter().map(|rate| rate + best / 50.0).collect(),
            tempers: std::array::from_fn(|at| TEMPERS[at].1 * (self.tempers[at].rate() + 0.05)),
            change: 0.06 + 0.8 * (1.0 - best).powi(3),
        };
        // A wide draw seldom repeats, so it takes the place of a repeat, unless `when` turns most such draws away.
        let retries = self.tempers[WIDE].rate() > 0.5;
        let one = |_| {
            let first = self.input(&odds, false);
            if first.1.is_new || !retries || self.drawn < self.edge_inputs { first } else { self.input(&odds, true) }
        };
        (0..count).map(one).unzip()
    }

    /// Says whether an input of a batch met `when`.
    pub fn learn(&mut self, input: Input, origin: Origin, accepted: bool) {
        let useful = accepted && origin.is_new;
        if let Some(way) = origin.way {
            // Counting a repeat for something keeps a way that has few values ahead of one that has none.
            self.ways[way].record.add(if useful { 1.0 } else { f32::from(accepted) / 4.0 });
        }
        if let Some(temper) = origin.temper {
            self.tempers[temper].add(accepted.into());
        }
        if useful && (self.pool.len() < POOL_SIZE || self.rng.u8(..8) == 0) {
            self.adopt(input);
        }
    }

    /// Makes an input, which must be of the parameters' types, one that later inputs are changed from.
    pub fn adopt(&mut self, input: Input) {
        let size = input.iter().map(size).sum();
        if size > 2 * ELEMENTS_PER_INPUT && !self.pool.is_empty() {
            return;
        }
        if self.pool.len() < POOL_SIZE {
            return self.pool.push((input, size));
        }
        let (a, b) = (self.rng.usize(..POOL_SIZE), self.rng.usize(..POOL_SIZE));
        let smaller = if self.pool[a].1 < self.pool[b].1 { a } else { b };
        self.pool[smaller] = (input, size);
    }

    /// Whether this is the first time that the input has come up.
    pub fn is_new(&mut self, input: &[Value]) -> bool {
        let hash = input.iter().fold(0, hash);
        if self.seen.len() < MAX_REMEMBERED { self.seen.insert(hash) } else { !self.seen.contains(&hash) }
    }

    /// From now on, keeps numbers small.
    pub fn tame(&mut self) {
        self.tame = true;
    }

    fn input(&mut self, odds: &Odds, is_retry: bool) -> (Input, Origin) {
        let way = weighted(&mut self.rng, &odds.ways);
        let past_edges = self.drawn >= self.edge_inputs;
        let changes = past_edges && !is_retry && !self.pool.is_empty() && self.rng.f32() < odds.change;
        let old = changes.then(|| &self.pool[self.rng.usize(..self.pool.len())]);
        let chosen = past_edges.then(|| if is_retry { WIDE } else { weighted(&mut self.rng, &odds.tempers) });
        let temper = match chosen.map(|at| TEMPERS[at].0) {
            None if self.drawn == 0 => Temper::Simplest,
            None | Some(Temper::Edges(_)) => Temper::Edges(self.drawn - 1),
            Some(temper) => temper,
        };
        self.drawn += 1;

        let Memory { latest, numbers, strings, units } = &mut self.memory;
        latest.clear();
        latest.resize(self.shape.slot_count(), Value::Undefined);
        numbers.clear();
        strings.clear();
        let mut draw = Draw {
            shape: &self.shape,
            domains: &self.ways[way].domains,
            constant_numbers: &self.constant_numbers,
            constants: &self.constants,
            rng: &mut self.rng,
            temper,
            tame: self.tame,
            change: old.map_or(0.0, |(_, size)| (1.5 / *size as f32).min(0.7)),
            elements_left: ELEMENTS_PER_INPUT,
            latest,
            numbers,
            strings,
            units,
        };
        let arguments = self.shape.parameters.iter().enumerate();
        let input: Input = arguments.map(|(at, &slot)| draw.value(slot, old.map(|(old, _)| &old[at]))).collect();
        let origin = Origin { way: (!changes).then_some(way), temper: chosen, is_new: self.is_new(&input) };
        (input, origin)
    }
}

impl Record {
    fn rate(self) -> f32 {
        self.score / self.tried
    }

    fn add(&mut self, score: f32) {
        (self.tried, self.score) = (self.tried + 1.0, self.score + score);
    }
}

fn weighted(rng: &mut Rng, weights: &[f32]) -> usize {
    let mut left = rng.f32() * weights.iter().sum::<f32>();
    let reached = weights.iter().position(|weight| {
        left -= weight;
        left <= 0.0
    });
    reached.unwrap_or(0)
}

/// The number of primitives and empty collections in a value.
pub fn size(value: &Value) -> usize {
    let inside = match value {
        Value::Array(elements) | Value::Set(elements) => elements.iter().map(size).sum(),
        Value::Object(entries) => entries.iter().map(|(_, value)| size(value)).sum(),
        Value::Map(entries) => entries.iter().map(|(key, value)| size(key) + size(value)).sum(),
        _ => 1,
    };
    inside.max(1)
}

/// `Value`'s own `Hash` sorts each object's keys, which would cost more than drawing the input did.
fn hash(state: u64, value: &Value) -> u64 {
    let mix = |state: u64, word: u64| {
        let product = u128::from(state ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    };
    let text = |state: u64, text: &JsString| {
        let words = text.chunks(4).map(|units| units.iter().fold(0, |word, &unit| word << 16 | u64::from(unit)));
        words.fold(mix(state, text.len() as u64 + 8), mix)
    };
    match value {
        Value::Undefined | Value::Opaque(_) => mix(state, 1),
        Value::Null => mix(state, 2),
        Value::Bool(value) => mix(state, 3 + u64::from(*value)),
        Value::Number(number) | Value::Date(number) => mix(mix(state, 5), number.to_bits()),
        Value::BigInt(number) => number.iter_u64_digits().fold(mix(state, number.sign() as u64), mix),
        Value::String(value) => text(state, value),
        Value::Array(elements) | Value::Set(elements) => elements.iter().fold(mix(state, elements.len() as u64), hash),
        Value::Object(entries) => {
            entries.iter().fold(mix(state, 6), |state, (key, value)| hash(text(state, key), value))
        }
        Value::Map(entries) => entries.iter().fold(mix(state, 7), |state, (key, value)| hash(hash(state, key), value)),
    }
}
