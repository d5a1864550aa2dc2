//! TypeScript types while they are being worked out, and the utility types over them.

use std::sync::Arc;

use eutaxy_ir::{Diagnostic, Field, JsString, Literal, Type, Value};
use indexmap::IndexMap;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// A primitive type that is no union, or `Date`.
    Leaf(Type),
    Object(Fields),
    Dictionary(Box<Shape>),
    Array(Box<Shape>),
    Tuple(Vec<Shape>),
    Set(Box<Shape>),
    Map(Box<Shape>, Box<Shape>),
    /// Flat; empty for `never`.
    Union(Vec<Shape>),
    /// It matters only if it is still there at the end: `keyof` and `Pick` may drop it. Tests can draw from `sample`.
    Unknown {
        why: Box<Diagnostic>,
        sample: Option<Type>,
    },
}

/// Each field's type, and whether it is optional.
pub type Fields = IndexMap<JsString, (Shape, bool)>;

/// A type for generating inputs, and why it is only near the declared one, if it is.
pub struct Domain {
    pub ty: Type,
    pub approximation: Option<Diagnostic>,
}

impl Shape {
    pub fn literal(value: impl Into<Value>) -> Self {
        Self::Leaf(Type::singleton(&value.into()).expect("it is a primitive"))
    }

    pub fn union(shapes: impl IntoIterator<Item = Shape>) -> Self {
        let mut members: Vec<_> = shapes.into_iter().flat_map(|shape| shape.members().to_vec()).collect();
        if members.len() == 1 { members.remove(0) } else { Self::Union(members) }
    }

    pub fn or_undefined(self) -> Self {
        Self::union([self, Self::Leaf(Type::Undefined)])
    }

    pub fn members(&self) -> &[Shape] {
        if let Self::Union(members) = self { members } else { std::slice::from_ref(self) }
    }

    /// Applies `change` to each member. An unknown one stays unknown, with nothing to sample.
    pub fn distribute(&self, change: impl Fn(&Shape) -> Option<Shape>) -> Option<Shape> {
        let one = |member: &Shape| match member {
            Self::Unknown { why, .. } => Some(Self::Unknown { why: why.clone(), sample: None }),
            _ => change(member),
        };
        Some(Self::union(self.members().iter().map(one).collect::<Option<Vec<_>>>()?))
    }

    /// The property names that a union of literals stands for.
    pub fn as_keys(&self) -> Option<Vec<JsString>> {
        let key = |member: &Shape| match member {
            Self::Leaf(Type::Literal(Literal::String(name))) => Some(name.clone()),
            Self::Leaf(Type::Literal(number @ Literal::Number(_))) => Some(number.value().to_string().as_str().into()),
            _ => None,
        };
        self.members().iter().map(key).collect()
    }

    /// `keyof`. A numeric key is a number or a string by how it was written, which is not kept.
    pub fn keys(&self) -> Option<Shape> {
        let Self::Object(fields) = self else { return None };
        let is_numeric = |name: &JsString| name.to_string().parse::<f64>().is_ok_and(f64::is_finite);
        (!fields.keys().any(is_numeric)).then(|| Self::union(fields.keys().cloned().map(Self::literal)))
    }

    /// `T[K]`
    pub fn index(&self, keys: &Shape) -> Option<Shape> {
        self.distribute(|object| {
            keys.distribute(|key| match (object, key) {
                (Self::Array(element), Self::Leaf(ty)) if ty.base() == Type::Number => Some((**element).clone()),
                (Self::Dictionary(value), _) => Some((**value).clone()),
                (Self::Tuple(elements), Self::Leaf(Type::Number)) => Some(Self::union(elements.clone())),
                (Self::Tuple(elements), _) => elements.get(key.as_keys()?[0].as_array_index()? as usize).cloned(),
                (Self::Object(fields), _) => {
                    let (shape, optional) = fields.get(&key.as_keys()?[0])?.clone();
                    Some(if optional { shape.or_undefined() } else { shape })
                }
                _ => None,
            })
        })
    }

    /// `A & B`. An object beside a primitive is a brand, and leaves the primitive.
    pub fn intersect(&self, other: &Shape) -> Option<Shape> {
        self.distribute(|a| {
            other.distribute(|b| match (a, b) {
                (Self::Leaf(a), Self::Leaf(b)) => {
                    let narrower = if a.fits(b) { Some(a) } else { b.fits(a).then_some(b) };
                    Some(Self::union(narrower.cloned().map(Self::Leaf)))
                }
                (Self::Leaf(Type::Null | Type::Undefined), _) | (_, Self::Leaf(Type::Null | Type::Undefined)) => {
                    Some(Self::union([]))
                }
                (Self::Leaf(_), Self::Object(_)) => Some(a.clone()),
                (Self::Object(_), Self::Leaf(_)) => Some(b.clone()),
                (Self::Object(a), Self::Object(b)) => {
                    let readable = |(shape, optional): &(Shape, bool)| {
                        if *optional { shape.clone().or_undefined() } else { shape.clone() }
                    };
                    let mut fields = a.clone();
                    for (name, field) in b {
                        let both = match a.get(name).filter(|earlier| *earlier != field) {
                            Some(earlier) => (readable(earlier).intersect(&readable(field))?, earlier.1 && field.1),
                            None => field.clone(),
                        };
                        fields.insert(name.clone(), both);
                    }
                    Some(Self::Object(fields))
                }
                _ => (a == b).then(|| a.clone()),
            })
        })
    }

    /// Whether it extends `target`, where that is plain to see.
    fn extends(&self, target: &Shape) -> Option<bool> {
        let one = |member: &Shape, option: &Shape| match (member, option) {
            (Self::Leaf(Type::Bool), Self::Leaf(Type::Literal(Literal::Bool(_)))) => None,
            (Self::Leaf(a), Self::Leaf(b)) => Some(a.fits(b)),
            (Self::Leaf(Type::Null | Type::Undefined), Self::Object(_)) | (Self::Object(_), Self::Leaf(_)) => {
                Some(false)
            }
            (Self::Object(have), Self::Object(want)) => {
                want.iter().try_fold(true, |so_far, (name, (wanted, optional))| {
                    let fits = match have.get(name) {
                        _ if *optional => return None,
                        Some((shape, false)) => shape.extends(wanted)?,
                        _ => false,
                    };
                    Some(so_far && fits)
                })
            }
            _ => None,
        };
        self.members().iter().try_fold(true, |all, member| {
            Some(all & target.members().iter().try_fold(false, |any, option| Some(any | one(member, option)?))?)
        })
    }

    /// The global generic type `name`, if it is one that can be worked out here.
    pub fn utility(name: &str, arguments: &[Shape]) -> Option<Shape> {
        let boxed = |shape: &Shape| Box::new(shape.clone());
        let keep_members = |shape: &Shape, keep: &dyn Fn(&Shape) -> Option<bool>| {
            shape.distribute(|member| Some(Self::union(keep(member)?.then(|| member.clone()))))
        };
        let present = |shape: &Shape| keep_members(shape, &|member| Some(*member != Self::Leaf(Type::Undefined)));
        match (name, arguments) {
            ("Date", []) => Some(Self::Leaf(Type::Date)),
            ("Array" | "ReadonlyArray", [element]) => Some(Self::Array(boxed(element))),
            ("Set" | "ReadonlySet", [element]) => Some(Self::Set(boxed(element))),
            ("Map" | "ReadonlyMap", [key, value]) => Some(Self::Map(boxed(key), boxed(value))),
            ("Readonly" | "NoInfer", [shape]) => Some(shape.clone()),
            ("Record", [Self::Leaf(Type::String), value]) => Some(Self::Dictionary(boxed(value))),
            ("Record", [keys, value]) => {
                Some(Self::Object(keys.as_keys()?.into_iter().map(|key| (key, (value.clone(), false))).collect()))
            }
            ("Partial" | "Required", [shape]) => shape.distribute(|member| match member {
                Self::Object(fields) => {
                    let field = |(key, (shape, optional)): (&JsString, &(Shape, bool))| {
                        let shape = if name == "Required" && *optional { present(shape)? } else { shape.clone() };
                        Some((key.clone(), (shape, name == "Partial")))
                    };
                    Some(Self::Object(fields.iter().map(field).collect::<Option<_>>()?))
                }
                Self::Dictionary(value) if name == "Partial" => {
                    Some(Self::Dictionary(value.clone().or_undefined().into()))
                }
                Self::Leaf(ty) if ty.is_primitive() => Some(member.clone()),
                _ => None,
            }),
            ("Pick" | "Omit", [Self::Object(fields), keys]) => {
                let keys = keys.as_keys()?;
                let kept = fields.iter().filter(|(key, _)| keys.contains(key) == (name == "Pick"));
                Some(Self::Object(kept.map(|(key, field)| (key.clone(), field.clone())).collect()))
            }
            ("NonNullable", [shape]) => {
                keep_members(shape, &|member| Some(!matches!(member, Self::Leaf(Type::Null | Type::Undefined))))
            }
            ("Extract" | "Exclude", [shape, target]) => {
                keep_members(shape, &|member| Some(member.extends(target)? == (name == "Extract")))
            }
            _ => None,
        }
    }

    /// With literals widened, as the type of a `let` is.
    pub fn widened(&self) -> Shape {
        Self::union(self.members().iter().map(|member| match member {
            Self::Leaf(ty) => Self::Leaf(ty.base()),
            _ => member.clone(),
        }))
    }

    /// `unprovable` describes a type that tests can draw from but the IR does not hold.
    pub fn domain(&self, unprovable: &dyn Fn(&str) -> Diagnostic) -> Result<Domain, Diagnostic> {
        let mut approximation = None;
        let ty = self.finish(&mut approximation)?;
        let keyed_by_objects = |ty: &Type| matches!(ty, Type::Set(key) | Type::Map(key, _) if !key.is_primitive());
        if ty.mentions(&|ty| *ty == Type::Date) {
            approximation.get_or_insert_with(|| unprovable("a `Date`"));
        } else if ty.mentions(&keyed_by_objects) {
            approximation.get_or_insert_with(|| unprovable("a `Set` or `Map` keyed by objects"));
        }
        Ok(Domain { ty, approximation })
    }

    fn finish(&self, approximation: &mut Option<Diagnostic>) -> Result<Type, Diagnostic> {
        let mut finish = |shape: &Shape| shape.finish(approximation);
        let ty = match self {
            Self::Leaf(ty) => ty.clone(),
            Self::Array(element) => Type::array(finish(element)?),
            Self::Set(element) => Type::Set(Arc::new(finish(element)?)),
            Self::Dictionary(value) => Type::Dict(Arc::new(finish(value)?)),
            Self::Map(key, value) => Type::Map(Arc::new(finish(key)?), Arc::new(finish(value)?)),
            Self::Tuple(elements) => Type::Tuple(elements.iter().map(finish).collect::<Result<_, _>>()?),
            Self::Union(members) => Type::union(members.iter().map(finish).collect::<Result<Vec<_>, _>>()?),
            Self::Object(fields) => {
                let field = |(name, (shape, optional)): (&JsString, &(Shape, bool))| {
                    Ok(Field { name: name.clone(), ty: finish(shape)?, optional: *optional })
                };
                Type::record(fields.iter().map(field).collect::<Result<Vec<_>, Diagnostic>>()?)
            }
            Self::Unknown { why, sample } => {
                approximation.get_or_insert_with(|| (**why).clone());
                sample.clone().ok_or_else(|| (**why).clone())?
            }
        };
        let is_empty = matches!(ty, Type::Record(_) | Type::Tuple(_)) && ty.children().contains(&&Type::Never);
        Ok(if is_empty { Type::Never } else { ty })
    }
}
