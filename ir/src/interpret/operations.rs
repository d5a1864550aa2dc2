//! What each [`Op`] does to values.

use std::cmp::Ordering;
use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};

use crate::{JsString, Op, Outcome, Value, number};

/// Larger results count as running out of fuel.
const MAX_BIGINT_BITS: u64 = 1 << 16;
const MAX_RANGE: f64 = (1 << 20) as f64;

/// The result of an operation, or why it has none.
pub fn apply(op: Op, operands: &[Value]) -> Result<Value, Outcome> {
    let result = match (op, operands) {
        (Op::Not, [Value::Bool(value)]) => Some((!value).into()),
        (Op::Eq, [a, b]) => Some(a.strictly_equals(b).into()),
        (Op::SameValue, [a, b]) => Some((a == b).into()),
        (Op::Pow, [Value::Number(base), Value::Number(exponent)]) => {
            let inexact = || Outcome::Unmodelled("a power whose last digit is up to the engine".into());
            Some(number::pow(*base, *exponent).ok_or_else(inexact)?.into())
        }
        (Op::Range, [Value::Number(length)]) if *length > MAX_RANGE => return Err(Outcome::OutOfFuel),
        (_, [Value::Number(x)]) => on_number(op, *x),
        (_, [Value::Number(a), Value::Number(b)]) => on_numbers(op, *a, *b),
        (_, [Value::BigInt(x)]) => on_bigint(op, x),
        (_, [Value::BigInt(a), Value::BigInt(b)]) if is_huge(op, a, b) => return Err(Outcome::OutOfFuel),
        (_, [Value::BigInt(a), Value::BigInt(b)]) => on_bigints(op, a, b),
        (_, [Value::String(text), rest @ ..]) => on_string(op, text, rest),
        (_, [Value::Array(elements), rest @ ..]) => on_array(op, elements, rest),
        (_, [Value::Set(elements), rest @ ..]) => on_set(op, elements, rest),
        (_, [Value::Map(entries), rest @ ..]) => on_map(op, entries, rest),
        (_, [Value::Object(entries), rest @ ..]) => on_dictionary(op, entries, rest),
        _ => None,
    };
    result.ok_or_else(|| Outcome::Stuck(format!("`{}` does not take {operands:?}", op.name())))
}

/// Fuel in proportion to the work, so that a run's time and memory are bounded.
pub(super) fn cost(op: Op, operands: &[Value]) -> u64 {
    fn size(value: &Value) -> u64 {
        match value {
            Value::String(text) => text.len() as u64 / 64,
            Value::BigInt(value) => value.bits() / 256,
            Value::Array(elements) | Value::Set(elements) => elements.len() as u64 / 8,
            Value::Map(entries) => entries.len() as u64 / 8,
            Value::Object(entries) => entries.len() as u64 / 8,
            _ => 0,
        }
    }
    match (op, operands) {
        (Op::Length, _) | (Op::Has | Op::Get | Op::CharCode, [Value::Array(_) | Value::String(_), _]) => 0,
        (Op::Range, [Value::Number(length)]) => *length as u64 / 8,
        (Op::Join, [Value::Array(parts), separator]) => parts.iter().map(|part| 1 + size(part) + size(separator)).sum(),
        _ => operands.iter().map(size).sum(),
    }
}

fn compare(op: Op, ordering: Option<Ordering>) -> Option<Value> {
    let holds = match op {
        Op::Lt => Ordering::is_lt,
        Op::Le => Ordering::is_le,
        Op::Gt => Ordering::is_gt,
        Op::Ge => Ordering::is_ge,
        _ => return None,
    };
    Some(ordering.is_some_and(holds).into())
}

fn count(count: usize) -> Value {
    Value::Number(count as f64)
}

fn position(found: Option<usize>) -> Value {
    found.map_or(Value::Number(-1.0), count)
}

fn index(at: f64, length: usize) -> Option<usize> {
    (number::is_integer(at) && at >= 0.0 && at < length as f64).then_some(at as usize)
}

fn slice<T>(items: &[T], from: f64, to: f64) -> &[T] {
    items.get(number::relative_index(from, items.len())..number::relative_index(to, items.len())).unwrap_or_default()
}

fn on_number(op: Op, x: f64) -> Option<Value> {
    Some(match op {
        Op::Neg => (-x).into(),
        Op::BitNot => f64::from(!number::to_int32(x)).into(),
        Op::Abs => x.abs().into(),
        Op::Floor => x.floor().into(),
        Op::Ceil => x.ceil().into(),
        Op::Round => number::round(x).into(),
        Op::Trunc => x.trunc().into(),
        Op::Sign => number::sign(x).into(),
        Op::IsInteger => number::is_integer(x).into(),
        Op::IsSafeInteger => number::is_safe_integer(x).into(),
        Op::IsFinite => x.is_finite().into(),
        Op::IsNaN => x.is_nan().into(),
        Op::ToBigInt if number::is_integer(x) => BigInt::from_f64(x)?.into(),
        Op::ToString => number::to_string(x).as_str().into(),
        Op::Range if number::is_integer(x) && x >= 0.0 => Value::array((0..x as usize).map(count)),
        _ => return None,
    })
}

fn on_numbers(op: Op, a: f64, b: f64) -> Option<Value> {
    use number::{to_int32, to_uint32};
    Some(Value::Number(match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::Rem => a % b,
        Op::Min => number::min(a, b),
        Op::Max => number::max(a, b),
        Op::BitAnd => (to_int32(a) & to_int32(b)).into(),
        Op::BitOr => (to_int32(a) | to_int32(b)).into(),
        Op::BitXor => (to_int32(a) ^ to_int32(b)).into(),
        Op::Shl => to_int32(a).wrapping_shl(to_uint32(b)).into(),
        Op::Shr => to_int32(a).wrapping_shr(to_uint32(b)).into(),
        Op::UShr => to_uint32(a).wrapping_shr(to_uint32(b)).into(),
        Op::Imul => to_int32(a).wrapping_mul(to_int32(b)).into(),
        _ => return compare(op, a.partial_cmp(&b)),
    }))
}

fn on_bigint(op: Op, x: &BigInt) -> Option<Value> {
    Some(match op {
        Op::Neg => (-x).into(),
        Op::BitNot => (!x).into(),
        Op::ToNumber => x.to_f64()?.into(),
        Op::ToString => x.to_string().as_str().into(),
        _ => return None,
    })
}

fn is_huge(op: Op, a: &BigInt, b: &BigInt) -> bool {
    let amount = || b.magnitude().to_u64().unwrap_or(u64::MAX);
    let bits = match op {
        Op::Mul => a.bits() + b.bits(),
        Op::Pow => a.bits().max(1).saturating_mul(amount()),
        Op::Shl | Op::Shr => a.bits().saturating_add(amount()),
        _ => 0,
    };
    bits > MAX_BIGINT_BITS
}

fn on_bigints(op: Op, a: &BigInt, b: &BigInt) -> Option<Value> {
    Some(Value::from(match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div if !b.is_zero() => a / b,
        Op::Rem if !b.is_zero() => a % b,
        Op::Pow => a.pow(b.to_u32()?),
        Op::BitAnd => a & b,
        Op::BitOr => a | b,
        Op::BitXor => a ^ b,
        Op::Shl | Op::Shr if (op == Op::Shl) != b.is_negative() => a << b.magnitude().to_usize()?,
        Op::Shl | Op::Shr => a >> b.magnitude().to_usize()?,
        _ => return compare(op, Some(a.cmp(b))),
    }))
}

fn on_string(op: Op, text: &JsString, rest: &[Value]) -> Option<Value> {
    Some(match (op, rest) {
        (Op::Length, []) => count(text.len()),
        (Op::CodePoints, []) => Value::array(text.code_points().map(Value::from)),
        (Op::Concat, [Value::String(other)]) => JsString::from([&text[..], &other[..]].concat()).into(),
        (Op::Includes, [Value::String(part)]) => text.find(part).is_some().into(),
        (Op::IndexOf, [Value::String(part)]) => position(text.find(part)),
        (Op::StartsWith, [Value::String(part)]) => text.starts_with(part).into(),
        (Op::EndsWith, [Value::String(part)]) => text.ends_with(part).into(),
        (Op::Slice, [Value::Number(from), Value::Number(to)]) => JsString::from(slice(text, *from, *to)).into(),
        (Op::Has, [Value::Number(at)]) => index(*at, text.len()).is_some().into(),
        (Op::Get, [Value::Number(at)]) => JsString::from(vec![text[index(*at, text.len())?]]).into(),
        (Op::CharCode, [Value::Number(at)]) => f64::from(text[index(*at, text.len())?]).into(),
        (_, [Value::String(other)]) => return compare(op, Some(text.cmp(other))),
        _ => return None,
    })
}

fn on_array(op: Op, elements: &[Value], rest: &[Value]) -> Option<Value> {
    Some(match (op, rest) {
        (Op::Length, []) => count(elements.len()),
        (Op::Reverse, []) => Value::array(elements.iter().rev().cloned()),
        (Op::Concat, [Value::Array(more)]) => Value::Array([elements, more].concat().into()),
        (Op::Includes, [wanted]) => elements.iter().any(|element| element.same_value_zero(wanted)).into(),
        (Op::IndexOf, [wanted]) => position(elements.iter().position(|element| element.strictly_equals(wanted))),
        (Op::Slice, [Value::Number(from), Value::Number(to)]) => Value::array(slice(elements, *from, *to).to_vec()),
        (Op::Has, [Value::Number(at)]) => index(*at, elements.len()).is_some().into(),
        (Op::Get, [Value::Number(at)]) => elements[index(*at, elements.len())?].clone(),
        (Op::Put, [Value::Number(at), value]) => {
            let mut changed = elements.to_vec();
            changed[index(*at, elements.len())?] = value.clone();
            Value::Array(changed.into())
        }
        (Op::Join, [Value::String(separator)]) => {
            let parts = elements.iter().map(|part| if let Value::String(part) = part { Some(&part[..]) } else { None });
            JsString::from(parts.collect::<Option<Vec<_>>>()?.join(&separator[..])).into()
        }
        _ => return None,
    })
}

/// Sets and maps store -0 as 0.
fn stored_key(key: &Value) -> Value {
    if let Value::Number(number) = key { Value::Number(number + 0.0) } else { key.clone() }
}

fn on_set(op: Op, elements: &Arc<Vec<Value>>, rest: &[Value]) -> Option<Value> {
    let has = |key| elements.iter().any(|element| element.same_value_zero(key));
    Some(match (op, rest) {
        (Op::Length, []) => count(elements.len()),
        (Op::Entries, []) => Value::Array(elements.clone()),
        (Op::Has, [key]) => has(key).into(),
        (Op::Insert, [key]) if has(key) => Value::Set(elements.clone()),
        (Op::Insert, [key]) => Value::Set([&elements[..], &[stored_key(key)]].concat().into()),
        (Op::Remove, [key]) => {
            Value::Set(Arc::new(elements.iter().filter(|element| !element.same_value_zero(key)).cloned().collect()))
        }
        _ => return None,
    })
}

fn on_map(op: Op, entries: &[(Value, Value)], rest: &[Value]) -> Option<Value> {
    let found = rest.first().and_then(|wanted| entries.iter().position(|(key, _)| key.same_value_zero(wanted)));
    Some(match (op, rest) {
        (Op::Length, []) => count(entries.len()),
        (Op::Entries, []) => Value::array(entries.iter().map(|(k, v)| Value::array([k.clone(), v.clone()]))),
        (Op::Has, [_]) => found.is_some().into(),
        (Op::Get, [_]) => entries[found?].1.clone(),
        (Op::Put, [key, value]) => Value::Map(spliced(entries, found, Some((stored_key(key), value.clone()))).into()),
        (Op::Remove, [_]) => Value::Map(spliced(entries, found, None).into()),
        _ => return None,
    })
}

fn on_dictionary(op: Op, entries: &[(JsString, Value)], rest: &[Value]) -> Option<Value> {
    let found = |wanted: &JsString| entries.iter().position(|(key, _)| key == wanted);
    Some(match (op, rest) {
        (Op::Length, []) => count(entries.len()),
        (Op::Entries, []) => {
            let mut ordered = entries.to_vec();
            ordered.sort_by_key(|(key, _)| key.as_array_index().unwrap_or(u32::MAX));
            Value::array(ordered.into_iter().map(|(key, value)| Value::array([key.into(), value])))
        }
        (Op::Has, [Value::String(key)]) => found(key).is_some().into(),
        (Op::Get, [Value::String(key)]) => entries[found(key)?].1.clone(),
        (Op::Put, [Value::String(key), value]) => {
            Value::object(spliced(entries, found(key), Some((key.clone(), value.clone()))))
        }
        (Op::Remove, [Value::String(key)]) => Value::object(spliced(entries, found(key), None)),
        _ => return None,
    })
}

/// `entries` with the one at `found` replaced or removed; a replacement for none goes last.
fn spliced<T: Clone>(entries: &[T], found: Option<usize>, replacement: Option<T>) -> Vec<T> {
    let mut changed = entries.to_vec();
    changed.splice(found.map_or(entries.len()..entries.len(), |at| at..at + 1), replacement);
    changed
}
