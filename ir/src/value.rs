//! JavaScript data, without identity.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use num_bigint::BigInt;

use crate::{JsString, number};

/// Values carry no tags: a member of a union is just itself. `==` is a deep `Object.is` that ignores the order of
/// an object's keys. `Display` gives JavaScript source text, and serde the encoding that crosses to JavaScript.
#[derive(Clone)]
pub enum Value {
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    BigInt(Arc<BigInt>),
    String(JsString),
    /// An array or a tuple.
    Array(Arc<Vec<Value>>),
    /// A record or a dictionary. An absent field has no entry.
    Object(Arc<Vec<(JsString, Value)>>),
    Set(Arc<Vec<Value>>),
    Map(Arc<Vec<(Value, Value)>>),
    /// Milliseconds since the epoch. Only ever an input or a result of real code.
    Date(f64),
    /// Something that real code produced and that is not data, by its description.
    Opaque(Arc<str>),
}

impl Value {
    pub fn array(elements: impl IntoIterator<Item = Value>) -> Self {
        Self::Array(Arc::new(elements.into_iter().collect()))
    }

    pub fn object(entries: impl IntoIterator<Item = (JsString, Value)>) -> Self {
        Self::Object(Arc::new(entries.into_iter().collect()))
    }

    /// An own property of an object.
    pub fn field(&self, name: &JsString) -> Option<&Value> {
        let Self::Object(entries) = self else { return None };
        entries.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// `===` on primitives.
    pub fn strictly_equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a == b,
            _ => self == other,
        }
    }

    /// The equality of `includes`, `Set` and `Map`: NaN equals itself, and the zeros each other.
    pub fn same_value_zero(&self, other: &Self) -> bool {
        self.strictly_equals(other) || self == other
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Undefined, Self::Undefined) | (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) | (Self::Date(a), Self::Date(b)) => number::bits(*a) == number::bits(*b),
            (Self::BigInt(a), Self::BigInt(b)) => a == b,
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Array(a), Self::Array(b)) | (Self::Set(a), Self::Set(b)) => a == b,
            (Self::Object(a), Self::Object(b)) => {
                a.len() == b.len() && a.iter().all(|(key, value)| other.field(key) == Some(value))
            }
            (Self::Map(a), Self::Map(b)) => a == b,
            (Self::Opaque(a), Self::Opaque(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::Undefined | Self::Null => {}
            Self::Bool(value) => value.hash(state),
            Self::Number(value) | Self::Date(value) => number::bits(*value).hash(state),
            Self::BigInt(value) => value.hash(state),
            Self::String(value) => value.hash(state),
            Self::Array(elements) | Self::Set(elements) => elements.hash(state),
            Self::Object(entries) => {
                let mut sorted: Vec<_> = entries.iter().collect();
                sorted.sort_by_key(|(key, _)| key);
                sorted.hash(state);
            }
            Self::Map(entries) => entries.hash(state),
            Self::Opaque(description) => description.hash(state),
        }
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<BigInt> for Value {
    fn from(value: BigInt) -> Self {
        Self::BigInt(Arc::new(value))
    }
}

impl From<JsString> for Value {
    fn from(value: JsString) -> Self {
        Self::String(value)
    }
}

impl From<&str> for Value {
    fn from(value: &str) -> Self {
        Self::String(value.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn list(items: impl Iterator<Item = impl ToString>) -> String {
            items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
        }
        match self {
            Self::Undefined => f.write_str("undefined"),
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Number(value) if *value == 0.0 && value.is_sign_negative() => f.write_str("-0"),
            Self::Number(value) => f.write_str(&number::to_string(*value)),
            Self::BigInt(value) => write!(f, "{value}n"),
            Self::String(value) => f.write_str(&value.to_source()),
            Self::Array(elements) => write!(f, "[{}]", list(elements.iter())),
            Self::Object(entries) if entries.is_empty() => f.write_str("{}"),
            Self::Object(entries) => {
                write!(f, "{{ {} }}", list(entries.iter().map(|(key, value)| format!("{}: {value}", key_source(key)))))
            }
            Self::Set(elements) => write!(f, "new Set([{}])", list(elements.iter())),
            Self::Map(entries) => {
                write!(f, "new Map([{}])", list(entries.iter().map(|(key, value)| format!("[{key}, {value}]"))))
            }
            Self::Date(ms) => write!(f, "new Date({})", number::to_string(*ms)),
            Self::Opaque(description) => f.write_str(description),
        }
    }
}

fn key_source(key: &JsString) -> String {
    // Written plainly, this key would set the prototype.
    if key.is("__proto__") {
        return format!("[{}]", key.to_source());
    }
    key.as_identifier().unwrap_or_else(|| key.to_source())
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
