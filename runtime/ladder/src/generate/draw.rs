//! Draws one input, afresh or as a small change to an earlier one.

use eutaxy_ir::{JsString, Value};
use fastrand::Rng;

use super::domain::{Domain, Range};
use super::numbers::as_number;
use super::shape::{Collection, FieldSlot, Node, Shape, Slot};
use super::{Constants, MAX_EDGE_INPUTS};

/// No string or collection is longer, whatever `when` asks.
pub const MAX_LENGTH: usize = 20_000;
/// Nor longer than this, unless `when` asks.
const MAX_UNASKED_LENGTH: f64 = 1_100.0;
/// After this many elements in one input, collections are as short as they may be.
pub const ELEMENTS_PER_INPUT: usize = 80;

/// How all of one input is drawn. Values of one temper collide and line up far more often than independent ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Temper {
    Simplest,
    /// With the index of the edge to favour.
    Edges(usize),
    Small,
    /// Longer collections, whose numbers rise by this much from one element to the next.
    Runs(f64),
    Mixed,
    Wide,
}

/// What has been drawn for the input so far. It is kept between inputs only for its allocations.
#[derive(Default)]
pub struct Memory {
    pub latest: Vec<Value>,
    pub numbers: Vec<f64>,
    pub strings: Vec<JsString>,
    pub units: Vec<u16>,
}

pub struct Draw<'a> {
    pub shape: &'a Shape,
    pub domains: &'a [Domain],
    pub constant_numbers: &'a [f64],
    pub constants: &'a Constants,
    pub rng: &'a mut Rng,
    pub temper: Temper,
    /// Keeps numbers small, for code that takes long on large ones.
    pub tame: bool,
    /// The chance that each part of an earlier input is drawn again.
    pub change: f32,
    pub elements_left: usize,
    /// By slot.
    pub latest: &'a mut [Value],
    pub numbers: &'a mut Vec<f64>,
    pub strings: &'a mut Vec<JsString>,
    pub units: &'a mut Vec<u16>,
}

impl Draw<'_> {
    /// `old` must be of the slot's type.
    pub fn value(&mut self, slot: Slot, old: Option<&Value>) -> Value {
        let (shape, domains) = (self.shape, self.domains);
        let (node, domain) = (&shape[slot], &domains[slot]);
        match node {
            Node::Fixed(value) => return self.remember(slot, value.clone()),
            Node::Record(fields) => return self.record(fields, old),
            Node::Tuple(slots) => {
                let old = |at: usize| if let Some(Value::Array(old)) = old { old.get(at) } else { None };
                return Value::array(slots.iter().enumerate().map(|(at, &slot)| self.value(slot, old(at))));
            }
            Node::Collection { kind, length, element } => return self.collection(*kind, *length, *element, old),
            _ => {}
        }
        let nudged;
        let old = match old {
            Some(_) if self.rng.f32() >= self.change => old,
            Some(&Value::Number(number)) if matches!(node, Node::Number) && !self.tame && self.rng.bool() => {
                nudged = self.nudged(number, self.range(slot)).map(Value::Number);
                nudged.as_ref()
            }
            _ => None,
        };
        let repeated = domain.same_as.map(|earlier| &self.latest[earlier]).filter(|it| shape.ty(slot).admits(it));
        let value = match (node, old, repeated) {
            (_, _, Some(repeated)) => repeated.clone(),
            (Node::Union(members), Some(old), _) => match members.iter().find(|&&it| shape.ty(it).admits(old)) {
                Some(&member) => self.value(member, Some(old)),
                None => old.clone(),
            },
            (_, Some(old), _) => self.keep(node, old),
            _ if !domain.candidates.is_empty() => domain.candidates[self.index(domain.candidates.len())].clone(),
            (Node::Union(members), ..) => {
                let member = self.member(members);
                self.value(member, None)
            }
            (Node::Bool, ..) => (self.index(2) == 1).into(),
            (Node::String { length }, ..) => self.string(domain, *length).into(),
            (Node::BigInt, ..) => self.bigint(self.range(slot), as_number(&self.latest[slot])).into(),
            (Node::Date, ..) => Value::Date(self.date()),
            _ => self.number(self.range(slot), as_number(&self.latest[slot])).into(),
        };
        self.remember(slot, value)
    }

    pub fn remember(&mut self, slot: Slot, value: Value) -> Value {
        if matches!(value, Value::Number(_) | Value::BigInt(_)) || self.domains[slot].is_repeated {
            self.latest[slot] = value.clone();
        }
        value
    }

    /// The slot's range, given what has been drawn. If that leaves nothing, the relations are dropped.
    pub fn range(&self, slot: Slot) -> Range {
        let domain = &self.domains[slot];
        let mut range = domain.range;
        for relation in &domain.relations {
            let terms =
                relation.bound.terms.iter().map(|&(slot, factor)| Some(as_number(&self.latest[slot])? * factor));
            if let Some(sum) = terms.sum::<Option<f64>>() {
                range.limit(sum + relation.bound.constant, relation.is_lower, relation.strict);
            }
        }
        if domain.relations.is_empty() || range.tightened().is_empty() { domain.range } else { range }
    }

    /// Mostly short, and now and then at a limit that the code or `when` mentions.
    pub fn length(&mut self, slot: Slot) -> usize {
        let range = self.range(slot);
        let low = range.low.max(0.0).ceil();
        let high = range.high.floor().min(low + MAX_UNASKED_LENGTH);
        // A long input costs as much as a hundred short ones, so most of them are among the first edges.
        let is_early_edge = matches!(self.temper, Temper::Edges(drawn) if drawn < MAX_EDGE_INPUTS);
        let rare = self.rng.u16(..if is_early_edge { 24 } else { 1_000 }) == 0;
        let length = match self.temper {
            Temper::Simplest => low,
            _ if self.elements_left == 0 => low,
            _ if rare && !self.tame => match self.rng.choice(self.constant_numbers) {
                _ if range.high == high && self.rng.bool() => high,
                Some(&constant) if constant <= high => constant.round() + f64::from(self.rng.i8(-1..=1)),
                _ => low + f64::from(self.rng.u8(..40)),
            },
            Temper::Mixed if self.rng.u8(..64) == 0 => low + f64::from(self.rng.u8(..32)),
            Temper::Runs(_) => low + f64::from(self.rng.u8(..12)),
            Temper::Edges(_) => low + f64::from(self.rng.u8(..4)),
            _ => low + f64::from([0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 9][self.rng.usize(..16)]),
        };
        (length.min(high).max(low) as usize).min(MAX_LENGTH)
    }

    fn keep(&mut self, node: &Node, old: &Value) -> Value {
        match (node, old) {
            (Node::String { length }, Value::String(text)) => {
                self.remember(*length, (text.len() as f64).into());
                self.strings.push(text.clone());
            }
            _ => self.numbers.extend(as_number(old)),
        }
        old.clone()
    }

    fn index(&mut self, count: usize) -> usize {
        if self.temper == Temper::Simplest { 0 } else { self.rng.usize(..count) }
    }

    /// Members with many values are drawn more often than `null`, `undefined` and literals.
    fn member(&mut self, members: &[Slot]) -> Slot {
        let (shape, domains) = (self.shape, self.domains);
        let weight = |member: Slot| match shape[member] {
            _ if domains[member].excluded => 0,
            Node::Fixed(_) => 1,
            _ => 3,
        };
        let total: usize = members.iter().map(|&member| weight(member)).sum();
        let mut left = self.index(total.max(1)) + 1;
        let chosen = members.iter().find(|&&member| {
            left = left.saturating_sub(weight(member));
            left == 0
        });
        *chosen.unwrap_or(&members[0])
    }

    fn record(&mut self, fields: &[FieldSlot], old: Option<&Value>) -> Value {
        let mut entries = Vec::with_capacity(fields.len());
        for field in fields {
            let old_field = old.map(|old| old.field(&field.name));
            let value = self.value(field.slot, old_field.map(|old| old.unwrap_or(&Value::Undefined)));
            let present = match (self.domains[field.slot].present, old_field) {
                _ if !field.optional => true,
                (Some(present), _) => present,
                _ if !matches!(value, Value::Undefined) => true,
                (None, Some(old)) => old.is_some(),
                (None, None) => self.index(3) == 2,
            };
            if present {
                entries.push((field.name.clone(), value));
            }
        }
        Value::Object(entries.into())
    }

    fn collection(&mut self, kind: Collection, length_slot: Slot, element: Slot, old: Option<&Value>) -> Value {
        let mut plan: Vec<Option<Value>> = Vec::new();
        let length = match old {
            None => self.length(length_slot),
            Some(old) => {
                plan.extend(Collection::elements(old).into_iter().map(Some));
                if self.rng.f32() < self.change.max(0.3) {
                    self.rearrange(&mut plan);
                }
                plan.len()
            }
        };
        self.elements_left = self.elements_left.saturating_sub(length);
        self.remember(length_slot, (length as f64).into());
        let mut elements: Vec<Value> = Vec::with_capacity(length);
        for at in 0..length {
            let old = plan.get(at).and_then(Option::as_ref);
            let repeats = old.is_none() && at > 0 && self.rng.u8(..12) == 0;
            elements.push(if repeats { elements[self.rng.usize(..at)].clone() } else { self.value(element, old) });
        }
        kind.build(elements)
    }

    /// Leans towards growth, which is how long collections come to satisfy a `when` that few random elements do.
    fn rearrange(&mut self, plan: &mut Vec<Option<Value>>) {
        let (from, to) = (self.rng.usize(..plan.len().max(1)), self.rng.usize(..plan.len().max(1)));
        match self.rng.u8(..8) {
            _ if plan.is_empty() => plan.push(None),
            0 => plan.swap(from, to),
            1 => drop(plan.remove(from)),
            _ if self.rng.usize(..16) < plan.len() => drop(plan.remove(from)),
            2 | 3 => plan.insert(to, plan[from].clone()),
            4 => plan.insert(to, None),
            _ => plan.push(None),
        }
    }
}
