//! Inputs of small safe integers that satisfy `when`: a witness for it, and data to sift invariants with.

use eutaxy_ir::{Claim, ExprKind, Interpreter, JsString, Outcome, Program, Type, Value, number};
use fastrand::Rng;
use indexmap::IndexSet;
use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use crate::answer::Task;

pub const FUEL: u64 = 20_000;
const WANTED: usize = 120;
const TRIES: usize = 6_000;

/// The constants that a claim mentions.
pub struct Constants {
    /// Safe integers, in order.
    pub numbers: Vec<i64>,
    strings: Vec<JsString>,
}

impl Constants {
    pub fn of(program: &Program, claim: &Claim) -> Self {
        let functions = program.reachable([claim.when, claim.goal.function()]);
        let all = functions.iter().flat_map(|&id| program[id].body.descendants());
        let values =
            all.filter_map(|expr| if let ExprKind::Const { value, .. } = &expr.kind { Some(value) } else { None });
        let mut found = Self { numbers: vec![0, 1], strings: vec!["a".into(), "b".into(), "".into()] };
        for value in values {
            match value {
                Value::Number(x) if number::is_safe_integer(*x) => found.numbers.push(*x as i64),
                Value::BigInt(x) => found.numbers.extend(x.to_i32().map(i64::from)),
                Value::String(text) => found.strings.push(text.clone()),
                _ => {}
            }
        }
        found.numbers = found.numbers.into_iter().sorted().dedup().collect();
        found
    }
}

pub fn size(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len() / 4,
        Value::Array(items) | Value::Set(items) => items.iter().map(size).sum(),
        Value::Object(entries) => entries.iter().map(|(_, value)| size(value)).sum(),
        Value::Map(entries) => entries.iter().map(|(key, value)| size(key) + size(value)).sum(),
        _ => 0,
    }
}

/// With each number moved to a safe integer near it.
fn whole(value: &Value) -> Value {
    match value {
        Value::Number(x) if x.is_nan() => Value::Number(0.0),
        Value::Number(x) => Value::Number(x.ceil().clamp(-number::MAX_SAFE_INTEGER, number::MAX_SAFE_INTEGER) + 0.0),
        Value::Array(items) => Value::array(items.iter().map(whole)),
        Value::Set(items) => Value::Set(items.iter().map(whole).unique().collect_vec().into()),
        Value::Object(entries) => Value::object(entries.iter().map(|(key, value)| (key.clone(), whole(value)))),
        Value::Map(entries) => {
            let entries = entries.iter().map(|(key, value)| (whole(key), whole(value)));
            Value::Map(entries.unique_by(|(key, _)| key.clone()).collect_vec().into())
        }
        _ => value.clone(),
    }
}

struct Sampler<'c> {
    rng: Rng,
    constants: &'c Constants,
}

impl Sampler<'_> {
    fn integer(&mut self) -> i64 {
        let near = self.constants.numbers[self.rng.usize(..self.constants.numbers.len())];
        match self.rng.u8(..8) {
            0..3 => self.rng.i64(-2..12),
            3 => self.rng.i64(-50..2_000),
            4 => near,
            5 => near + self.rng.i64(-3..=3),
            _ => near.signum() * self.rng.i64(0..=near.abs()),
        }
    }

    fn text(&mut self) -> JsString {
        let pieces = (0..[1, 1, 1, 2, 5, 12][self.rng.usize(..6)]).map(|_| {
            let among = if self.rng.bool() { 2 } else { self.constants.strings.len() };
            self.constants.strings[self.rng.usize(..among)].to_vec()
        });
        pieces.flatten().collect()
    }

    fn several(&mut self, ty: &Type) -> Vec<Value> {
        (0..self.rng.usize(..7)).filter_map(|_| self.fresh(ty)).collect()
    }

    fn fresh(&mut self, ty: &Type) -> Option<Value> {
        Some(match ty {
            Type::Never | Type::Date => return None,
            Type::Literal(_) | Type::Null | Type::Undefined => ty.only_value()?,
            Type::Bool => self.rng.bool().into(),
            Type::Number => whole(&(self.integer() as f64).into()),
            Type::BigInt => BigInt::from(self.integer()).into(),
            Type::String => self.text().into(),
            Type::Union(members) => {
                let at = self.rng.usize(..members.len());
                self.fresh(&members[at])?
            }
            Type::Record(fields) => Value::object(
                fields
                    .iter()
                    .map(|field| Some((field.name.clone(), self.fresh(&field.ty)?)))
                    .collect::<Option<Vec<_>>>()?,
            ),
            Type::Tuple(types) => Value::array(types.iter().map(|ty| self.fresh(ty)).collect::<Option<Vec<_>>>()?),
            Type::Array(element) => Value::array(self.several(element)),
            Type::Set(element) => whole(&Value::Set(self.several(element).into())),
            Type::Map(key, value) => {
                whole(&Value::Map(self.several(key).into_iter().zip(self.several(value)).collect_vec().into()))
            }
            Type::Dict(value) => {
                Value::object(["a", "b", "c"].map(JsString::from).into_iter().zip(self.several(value)))
            }
        })
    }

    /// The value with one part changed.
    fn varied(&mut self, value: &Value, ty: &Type) -> Option<Value> {
        match (value, ty) {
            (Value::Array(items), Type::Array(element)) => {
                let (mut items, at) = (items.to_vec(), self.rng.usize(..items.len().max(1)));
                items.truncate(8.max(items.len() / 2));
                let changed = items.get(at).map_or(Some(None), |item| self.varied(item, element).map(Some))?;
                match (changed, self.rng.u8(..4)) {
                    (Some(_), 0) => drop(items.remove(at)),
                    (Some(changed), 1) => items[at] = changed,
                    (Some(changed), _) => items.push(changed),
                    (None, _) => items.push(self.fresh(element)?),
                }
                Some(Value::array(items))
            }
            (Value::Object(entries), Type::Record(_)) if !entries.is_empty() => {
                let (mut entries, at) = (entries.to_vec(), self.rng.usize(..entries.len()));
                entries[at].1 = self.varied(&entries[at].1, &ty.field(&entries[at].0)?.ty)?;
                Some(Value::object(entries))
            }
            _ => self.fresh(ty),
        }
    }
}

/// The smallest first.
pub fn samples(program: &Program, task: &Task, constants: &Constants) -> Vec<Vec<Value>> {
    let when = program.claims[task.claim].when;
    let types = program[when].parameter_types().collect_vec();
    let mut interpreter = Interpreter::new(program);
    let mut passes = |input: &Vec<Value>| {
        input.iter().zip(&types).all(|(value, ty)| ty.admits(value))
            && interpreter.run(when, input, FUEL) == Outcome::Returned(true.into())
    };
    let given = task.witnesses.iter().map(|input| input.iter().map(whole).collect_vec());
    let mut found: IndexSet<_> = given.filter(&mut passes).collect();
    let wanted = found.len() + WANTED;
    let mut sampler = Sampler { rng: Rng::with_seed(1), constants };
    for _ in 0..TRIES {
        if found.len() >= wanted {
            break;
        }
        let parent = found.get_index(sampler.rng.usize(..=found.len())).filter(|_| sampler.rng.u8(..4) > 0);
        let input = types.iter().enumerate().map(|(at, ty)| match parent {
            Some(parent) if sampler.rng.bool() => Some(parent[at].clone()),
            Some(parent) => sampler.varied(&parent[at], ty),
            None => sampler.fresh(ty),
        });
        found.extend(input.collect::<Option<Vec<_>>>().filter(&mut passes));
    }
    found.into_iter().sorted_by_key(|input| input.iter().map(size).sum::<usize>()).collect()
}
