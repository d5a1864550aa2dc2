//! Structural types. A type is a set of values, and a record type admits no key that it does not list.

use std::sync::Arc;

use num_bigint::BigInt;

use crate::{JsString, Value, number};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    /// No value: what throws or jumps.
    Never,
    Bool,
    Number,
    BigInt,
    String,
    /// One value.
    Literal(Literal),
    /// Sorted by name; build it with [`Type::record`].
    Record(Arc<[Field]>),
    Tuple(Arc<[Type]>),
    Array(Arc<Type>),
    /// Of primitives.
    Set(Arc<Type>),
    /// With primitive keys.
    Map(Arc<Type>, Arc<Type>),
    /// The own properties of a `Record<string, T>`.
    Dict(Arc<Type>),
    /// Only among the inputs of tests: no program holds it.
    Date,
    /// Two or more members, sorted, none a union; build it with [`Type::union`]. Members may share values, and a
    /// program computes the same whichever of them such a value is taken for.
    Union(Arc<[Type]>),
    Null,
    Undefined,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Literal {
    Bool(bool),
    /// By its bits.
    Number(u64),
    BigInt(Arc<BigInt>),
    String(JsString),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Field {
    pub name: JsString,
    /// What reading it gives, so it includes `undefined` if the field is optional.
    pub ty: Type,
    /// It may be absent, which is not the same as holding `undefined`.
    pub optional: bool,
}

impl Literal {
    pub fn value(&self) -> Value {
        match self {
            Self::Bool(value) => Value::Bool(*value),
            Self::Number(bits) => Value::Number(f64::from_bits(*bits)),
            Self::BigInt(value) => Value::BigInt(value.clone()),
            Self::String(value) => Value::String(value.clone()),
        }
    }

    pub fn base(&self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::Number(_) => Type::Number,
            Self::BigInt(_) => Type::BigInt,
            Self::String(_) => Type::String,
        }
    }
}

impl Type {
    pub fn array(element: Type) -> Self {
        Self::Array(Arc::new(element))
    }

    pub fn tuple(elements: impl IntoIterator<Item = Type>) -> Self {
        Self::Tuple(elements.into_iter().collect())
    }

    pub fn record(fields: impl IntoIterator<Item = Field>) -> Self {
        let readable =
            |field: Field| if field.optional { Field { ty: field.ty.or_undefined(), ..field } } else { field };
        let mut fields: Vec<_> = fields.into_iter().map(readable).collect();
        fields.sort();
        Self::Record(fields.into())
    }

    pub fn union(types: impl IntoIterator<Item = Type>) -> Self {
        let mut members: Vec<_> = types.into_iter().flat_map(|ty| ty.members().to_vec()).collect();
        if [false, true].iter().all(|&value| members.contains(&Self::Literal(Literal::Bool(value)))) {
            members.push(Self::Bool);
        }
        members.sort();
        members.dedup();
        let bases: Vec<_> = members.iter().take_while(|member| **member <= Self::String).cloned().collect();
        members.retain(|member| !matches!(member, Self::Literal(literal) if bases.contains(&literal.base())));
        match members.len() {
            0 => Self::Never,
            1 => members.remove(0),
            _ => Self::Union(members.into()),
        }
    }

    pub fn or_undefined(&self) -> Self {
        Self::union([self.clone(), Self::Undefined])
    }

    /// The type whose only value is this primitive.
    pub fn singleton(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Undefined => Self::Undefined,
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Literal(Literal::Bool(*value)),
            Value::Number(value) => Self::Literal(Literal::Number(number::bits(*value))),
            Value::BigInt(value) => Self::Literal(Literal::BigInt(value.clone())),
            Value::String(value) => Self::Literal(Literal::String(value.clone())),
            _ => return None,
        })
    }

    /// The value of `null`, `undefined` or a literal type.
    pub fn only_value(&self) -> Option<Value> {
        match self {
            Self::Undefined => Some(Value::Undefined),
            Self::Null => Some(Value::Null),
            Self::Literal(literal) => Some(literal.value()),
            _ => None,
        }
    }

    /// A union's members; none for `never`; else the type itself.
    pub fn members(&self) -> &[Type] {
        match self {
            Self::Never => &[],
            Self::Union(members) => members,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn filter(&self, keep: impl Fn(&Type) -> bool) -> Self {
        Self::union(self.members().iter().filter(|member| keep(member)).cloned())
    }

    /// With literals replaced by `string`, `number` and so on, at the top level.
    pub fn base(&self) -> Self {
        Self::union(self.members().iter().map(|member| match member {
            Self::Literal(literal) => literal.base(),
            _ => member.clone(),
        }))
    }

    pub fn field(&self, name: &JsString) -> Option<&Field> {
        let Self::Record(fields) = self else { return None };
        fields.binary_search_by(|field| field.name.cmp(name)).ok().map(|at| &fields[at])
    }

    /// The types directly inside this one.
    pub fn children(&self) -> Vec<&Type> {
        match self {
            Self::Record(fields) => fields.iter().map(|field| &field.ty).collect(),
            Self::Tuple(types) | Self::Union(types) => types.iter().collect(),
            Self::Array(inner) | Self::Set(inner) | Self::Dict(inner) => vec![inner],
            Self::Map(key, value) => vec![key, value],
            _ => Vec::new(),
        }
    }

    /// Whether this type, or any inside it, passes `test`.
    pub fn mentions(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.mentions(test))
    }

    pub fn depth(&self) -> usize {
        1 + self.children().iter().map(|child| child.depth()).max().unwrap_or(0)
    }

    /// No member is an object.
    pub fn is_primitive(&self) -> bool {
        self.members().iter().all(|member| {
            matches!(member, Self::Bool | Self::Number | Self::BigInt | Self::String) || member.only_value().is_some()
        })
    }

    /// Whether `Widen` can take this type to `target`: each member fits one member of it, and nothing is dropped.
    pub fn fits(&self, target: &Type) -> bool {
        self == target || self.members().iter().all(|member| target.member_for(member).is_some())
    }

    /// The member of this type that a value of `source`, which is no union, widens to.
    pub fn member_for(&self, source: &Type) -> Option<&Type> {
        let members = self.members();
        members
            .binary_search(source)
            .ok()
            .map(|at| &members[at])
            .or_else(|| members.iter().find(|to| widens(source, to)))
    }

    pub fn admits(&self, value: &Value) -> bool {
        self.admits_to_depth(value, usize::MAX)
    }

    /// Like [`Type::admits`], taking on trust what is nested more than `depth` deep.
    pub(crate) fn admits_to_depth(&self, value: &Value, depth: usize) -> bool {
        let inner = |ty: &Type, value: &Value| depth == 0 || ty.admits_to_depth(value, depth - 1);
        match (self, value) {
            (Self::Union(members), _) => members.iter().any(|member| member.admits_to_depth(value, depth)),
            (Self::Literal(Literal::String(literal)), Value::String(value)) => literal == value,
            (Self::Literal(literal), _) => literal.value() == *value,
            (Self::Undefined, Value::Undefined)
            | (Self::Null, Value::Null)
            | (Self::Bool, Value::Bool(_))
            | (Self::Number, Value::Number(_))
            | (Self::BigInt, Value::BigInt(_))
            | (Self::String, Value::String(_))
            | (Self::Date, Value::Date(_)) => true,
            (Self::Record(fields), Value::Object(entries)) => {
                let mut present = 0;
                let admitted = fields.iter().all(|field| {
                    value.field(&field.name).inspect(|_| present += 1).map_or(field.optional, |v| inner(&field.ty, v))
                });
                admitted && present == entries.len()
            }
            (Self::Tuple(types), Value::Array(elements)) => {
                types.len() == elements.len() && types.iter().zip(elements.iter()).all(|(ty, value)| inner(ty, value))
            }
            (Self::Array(ty), Value::Array(elements)) | (Self::Set(ty), Value::Set(elements)) => {
                depth == 0 || elements.iter().all(|element| inner(ty, element))
            }
            (Self::Map(keys, values), Value::Map(entries)) => {
                depth == 0 || entries.iter().all(|(key, value)| inner(keys, key) && inner(values, value))
            }
            (Self::Dict(ty), Value::Object(entries)) => depth == 0 || entries.iter().all(|(_, value)| inner(ty, value)),
            _ => false,
        }
    }
}

fn widens(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Literal(literal), _) => literal.base() == *to,
        (Type::Record(have), Type::Record(want)) => {
            have.iter().all(|field| {
                to.field(&field.name)
                    .is_some_and(|wanted| field.ty.fits(&wanted.ty) && field.optional <= wanted.optional)
            }) && want.iter().all(|wanted| wanted.optional || from.field(&wanted.name).is_some())
        }
        (Type::Tuple(have), Type::Tuple(want)) => {
            have.len() == want.len() && have.iter().zip(want.iter()).all(|(have, want)| have.fits(want))
        }
        (Type::Tuple(have), Type::Array(want)) => have.iter().all(|have| have.fits(want)),
        (Type::Array(have), Type::Array(want))
        | (Type::Set(have), Type::Set(want))
        | (Type::Dict(have), Type::Dict(want)) => have.fits(want),
        (Type::Map(have_key, have), Type::Map(want_key, want)) => have_key.fits(want_key) && have.fits(want),
        _ => false,
    }
}
