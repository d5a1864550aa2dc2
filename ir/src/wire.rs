//! The one encoding of values between Rust and JavaScript; `runtime/js/src/wire.ts` is its other end.
//!
//! Plain JSON, except that what JSON would lose is an object `{ "$": tag, "v": payload }`.

use std::fmt;
use std::sync::Arc;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{JsString, Value, number};

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Number(value) if value.is_finite() && value.to_bits() != (-0.0f64).to_bits() => {
                if number::is_safe_integer(*value) {
                    serializer.serialize_i64(*value as i64)
                } else {
                    serializer.serialize_f64(*value)
                }
            }
            Self::Undefined | Self::Number(_) => serializer.collect_map([("$", self.to_string())]),
            Self::BigInt(value) => tagged(serializer, "bigint", &value.to_string()),
            Self::String(value) => match value.to_utf8() {
                Some(text) => serializer.serialize_str(&text),
                None => tagged(serializer, "utf16", &value[..]),
            },
            Self::Array(elements) => elements.serialize(serializer),
            Self::Object(entries) => {
                let plain_key = |key: &JsString| key.to_utf8().filter(|key| key != "$" && key != "__proto__");
                match entries.iter().map(|(key, value)| Some((plain_key(key)?, value))).collect::<Option<Vec<_>>>() {
                    Some(plain) => serializer.collect_map(plain),
                    None => {
                        let pairs: Vec<_> =
                            entries.iter().map(|(key, value)| (Self::from(key.clone()), value)).collect();
                        tagged(serializer, "object", &pairs)
                    }
                }
            }
            Self::Set(elements) => tagged(serializer, "set", elements),
            Self::Map(entries) => tagged(serializer, "map", entries),
            Self::Date(ms) => tagged(serializer, "date", &Self::Number(*ms)),
            Self::Opaque(description) => tagged(serializer, "opaque", description),
        }
    }
}

fn tagged<S: Serializer>(serializer: S, tag: &str, payload: &(impl Serialize + ?Sized)) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(Some(2))?;
    map.serialize_entry("$", tag)?;
    map.serialize_entry("v", payload)?;
    map.end()
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an encoded JavaScript value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(Value::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let elements: Result<Vec<_>, _> = std::iter::from_fn(|| sequence.next_element().transpose()).collect();
        Ok(Value::array(elements?))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry::<String, Value>()? {
            entries.push((JsString::from(key.as_str()), value));
        }
        let entry = |name| entries.iter().find(|(key, _)| key.is(name)).map(|(_, value)| value);
        match entry("$") {
            None => Ok(Value::object(entries)),
            Some(tag) => untag(tag, entry("v")).ok_or_else(|| de::Error::custom(format!("a malformed {tag} value"))),
        }
    }
}

fn untag(tag: &Value, payload: Option<&Value>) -> Option<Value> {
    let Value::String(tag) = tag else { return None };
    let pair = |pair: &Value| match pair {
        Value::Array(pair) if pair.len() == 2 => Some((pair[0].clone(), pair[1].clone())),
        _ => None,
    };
    Some(match (tag.to_utf8()?.as_str(), payload) {
        ("undefined", None) => Value::Undefined,
        (special @ ("NaN" | "Infinity" | "-Infinity" | "-0"), None) => Value::Number(special.parse().ok()?),
        ("bigint", Some(Value::String(digits))) => Value::BigInt(Arc::new(digits.to_utf8()?.parse().ok()?)),
        ("utf16", Some(Value::Array(units))) => {
            let unit = |unit: &Value| if let Value::Number(unit) = unit { Some(*unit as u16) } else { None };
            Value::String(units.iter().map(unit).collect::<Option<_>>()?)
        }
        ("object", Some(Value::Array(pairs))) => {
            let entry = |entry| if let (Value::String(key), value) = pair(entry)? { Some((key, value)) } else { None };
            Value::Object(Arc::new(pairs.iter().map(entry).collect::<Option<_>>()?))
        }
        ("set", Some(Value::Array(elements))) => Value::Set(elements.clone()),
        ("map", Some(Value::Array(pairs))) => Value::Map(Arc::new(pairs.iter().map(pair).collect::<Option<_>>()?)),
        ("date", Some(Value::Number(ms))) => Value::Date(*ms),
        ("opaque", Some(Value::String(description))) => Value::Opaque(description.to_string().into()),
        _ => return None,
    })
}
