//! Edge-heavy values of a type.

use std::sync::Arc;

use eutaxy_ir::{JsString, Type, Value};
use fastrand::Rng;
use num_bigint::BigInt;

const EDGES: [f64; 19] = [
    -0.0,
    0.5,
    -0.5,
    0.1,
    2.5,
    -2.5,
    0.49999999999999994,
    5e-324,
    1e21,
    1.7e308,
    2147483647.0,
    2147483648.0,
    -2147483649.0,
    4294967296.0,
    4503599627370497.0,
    9007199254740991.0,
    f64::NAN,
    f64::INFINITY,
    f64::NEG_INFINITY,
];
const PIECES: [&[u16]; 8] = [&[0x61], &[0x61], &[0x62], &[0x20], &[0x2f], &[0x37], &[0xd83d, 0xdce6], &[0xd800]];

/// With `tame`, numbers are small integers, as Lean's models need.
pub fn value(ty: &Type, rng: &mut Rng, tame: bool) -> Value {
    let several =
        |ty: &Type, rng: &mut Rng| -> Vec<Value> { (0..rng.usize(..5)).map(|_| value(ty, rng, tame)).collect() };
    let keys = |ty: &Type, rng: &mut Rng| {
        let mut keys: Vec<Value> = Vec::new();
        for key in several(ty, rng) {
            if key != Value::Number(-0.0) && !keys.contains(&key) {
                keys.push(key);
            }
        }
        keys
    };
    match ty {
        Type::Bool => rng.bool().into(),
        Type::Number if tame || rng.bool() => f64::from(rng.i32(-3..9)).into(),
        Type::Number => EDGES[rng.usize(..EDGES.len())].into(),
        Type::BigInt => BigInt::from(rng.i128(-9..9) << if rng.usize(..5) == 0 { 64 } else { 0 }).into(),
        Type::String if !tame && rng.usize(..30) == 0 => "constructor".into(),
        Type::String => {
            (0..rng.usize(..4)).flat_map(|_| PIECES[rng.usize(..PIECES.len())]).copied().collect::<JsString>().into()
        }
        Type::Union(members) => value(&members[rng.usize(..members.len())], rng, tame),
        Type::Record(fields) => Value::object(fields.iter().filter_map(|field| {
            let entry = (field.name.clone(), value(&field.ty, rng, tame));
            (!field.optional || rng.bool()).then_some(entry)
        })),
        Type::Tuple(types) => Value::array(types.iter().map(|ty| value(ty, rng, tame))),
        Type::Array(element) => Value::array(several(element, rng)),
        Type::Set(element) => Value::Set(Arc::new(keys(element, rng))),
        Type::Map(key, values) => {
            Value::Map(Arc::new(keys(key, rng).into_iter().map(|key| (key, value(values, rng, tame))).collect()))
        }
        Type::Dict(values) => Value::object(keys(&Type::String, rng).into_iter().filter_map(|key| match key {
            Value::String(key) => Some((key, value(values, rng, tame))),
            _ => None,
        })),
        _ => ty.only_value().expect("the type has values"),
    }
}

/// Whether their numbers are all small integers.
pub fn are_tame(values: &[Value]) -> bool {
    values.iter().all(|value| match value {
        Value::Number(number) => !EDGES.iter().any(|edge| Value::Number(*edge) == Value::Number(*number)),
        Value::Array(elements) | Value::Set(elements) => are_tame(elements),
        Value::Object(entries) => entries.iter().all(|(_, value)| are_tame(std::slice::from_ref(value))),
        Value::Map(entries) => entries.iter().all(|(key, value)| are_tame(&[key.clone(), value.clone()])),
        _ => true,
    })
}
