//! The outline of a piece of JSON, pieced together from its types, its schemas and how it is used.

use eutaxy_ir::{Literal, Type};
use indexmap::IndexMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Shape {
    #[default]
    Unknown,
    Bool,
    Number,
    /// With its format, such as `email`, `uuid` or `date`, if one is demanded.
    Text(Option<String>),
    Literal(Literal),
    Array(Box<Shape>),
    Object(IndexMap<String, Shape>),
    /// Two or more; the first is the likeliest.
    OneOf(Vec<Shape>),
}

/// A step into a shape: a field, or with `None` an element.
pub type Step = Option<String>;

impl Shape {
    pub(super) fn text(text: &str) -> Shape {
        Shape::Literal(Literal::String(text.into()))
    }

    pub(super) fn one_of(members: impl IntoIterator<Item = Shape>) -> Shape {
        let mut members: Vec<_> = members.into_iter().filter(|member| *member != Shape::Unknown).collect();
        if members.len() > 1 { Shape::OneOf(members) } else { members.pop().unwrap_or_default() }
    }

    pub(super) fn of_type(ty: &Type) -> Shape {
        match ty {
            Type::Bool => Shape::Bool,
            Type::Number | Type::BigInt => Shape::Number,
            Type::String => Shape::Text(None),
            Type::Date => Shape::Text(Some("date".into())),
            Type::Literal(literal) => Shape::Literal(literal.clone()),
            Type::Record(fields) => {
                Shape::Object(fields.iter().map(|field| (field.name.to_string(), Shape::of_type(&field.ty))).collect())
            }
            Type::Array(element) | Type::Set(element) => Shape::Array(Box::new(Shape::of_type(element))),
            Type::Tuple(elements) => Shape::Array(Box::new(Shape::one_of(elements.iter().map(Shape::of_type)))),
            Type::Map(..) | Type::Dict(_) => Shape::Object(IndexMap::new()),
            // This is how `unknown` and `any` are sampled.
            Type::Union(members) if [Type::Bool, Type::Number, Type::String].iter().all(|ty| members.contains(ty)) => {
                Shape::Unknown
            }
            Type::Union(members) => Shape::one_of(members.iter().map(Shape::of_type)),
            Type::Never | Type::Null | Type::Undefined => Shape::Unknown,
        }
    }

    /// This shape, standing at `path` inside a larger one.
    pub(super) fn at(self, path: &[Step]) -> Shape {
        path.iter().rev().fold(self, |inner, step| match step {
            Some(field) => Shape::Object(IndexMap::from([(field.clone(), inner)])),
            None => Shape::Array(Box::new(inner)),
        })
    }

    pub(super) fn get(&self, path: &[Step]) -> Option<&Shape> {
        path.iter().try_fold(self, |shape, step| match (shape, step) {
            (Shape::Object(fields), Some(field)) => fields.get(field),
            (Shape::Array(element), None) => Some(&**element),
            _ => None,
        })
    }

    /// Adds what `other` knows. Where they disagree, what was known first stands.
    pub(super) fn learn(&mut self, other: Shape) {
        match (&mut *self, other) {
            (_, Shape::Unknown) => {}
            (Shape::Unknown, other)
            | (Shape::Text(None), other @ Shape::Text(_))
            | (Shape::Bool | Shape::Number | Shape::Text(_), other @ (Shape::Literal(_) | Shape::OneOf(_))) => {
                *self = other
            }
            (Shape::Array(element), Shape::Array(more)) => element.learn(*more),
            (Shape::Object(fields), Shape::Object(more)) => {
                more.into_iter().for_each(|(name, shape)| fields.entry(name).or_default().learn(shape));
            }
            (Shape::OneOf(members), other) if other.holds_literal() => {
                if let Some(chosen) = members.iter().position(|member| member.admits(&other)) {
                    *self = members.swap_remove(chosen);
                    self.learn(other);
                }
            }
            _ => {}
        }
    }

    /// For a body that was read as text, and then turned out to be parsed.
    pub(super) fn forget_text(&mut self) {
        if *self == Shape::Text(None) {
            *self = Shape::Unknown;
        }
    }

    pub(super) fn size(&self) -> usize {
        1 + match self {
            Shape::Array(element) => element.size(),
            Shape::Object(fields) => fields.values().map(Shape::size).sum(),
            Shape::OneOf(members) => members.iter().map(Shape::size).sum(),
            _ => 0,
        }
    }

    fn holds_literal(&self) -> bool {
        match self {
            Shape::Literal(_) => true,
            Shape::Object(fields) => fields.values().any(Shape::holds_literal),
            _ => false,
        }
    }

    fn admits(&self, other: &Shape) -> bool {
        match (self, other) {
            (Shape::Literal(own), Shape::Literal(other)) => own == other,
            (Shape::Object(own), Shape::Object(other)) => {
                other.iter().all(|(name, shape)| own.get(name).is_some_and(|field| field.admits(shape)))
            }
            (Shape::OneOf(members), _) => members.iter().any(|member| member.admits(other)),
            _ => !matches!(self, Shape::Object(_) | Shape::Array(_)),
        }
    }
}
