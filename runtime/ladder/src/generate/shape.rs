//! A property's parameter types as a tree of numbered slots, so that facts from `when` have somewhere to attach.

use std::ops::Index;

use eutaxy_ir::{JsString, Type, Value, Variable};

/// Slots are numbered in the order that they are drawn. All the elements of a collection share one.
pub type Slot = usize;

pub enum Node {
    Fixed(Value),
    Bool,
    Number,
    BigInt,
    Date,
    /// The size of the string or collection that holds it.
    Length,
    String {
        length: Slot,
    },
    Record(Vec<FieldSlot>),
    Tuple(Vec<Slot>),
    /// The element of a map or a dictionary is a `[key, value]` tuple.
    Collection {
        kind: Collection,
        length: Slot,
        element: Slot,
    },
    Union(Vec<Slot>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Collection {
    Array,
    Set,
    Map,
    Dict,
}

pub struct FieldSlot {
    pub name: JsString,
    pub optional: bool,
    pub slot: Slot,
}

pub struct Shape {
    nodes: Vec<(Node, Type)>,
    pub parameters: Vec<Slot>,
}

impl Shape {
    /// Every parameter must have a value: see [`is_inhabited`].
    pub fn new(parameters: &[Variable]) -> Self {
        let mut shape = Self { nodes: Vec::new(), parameters: Vec::new() };
        shape.parameters = parameters.iter().map(|parameter| shape.add(&parameter.ty)).collect();
        shape
    }

    pub fn slot_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn ty(&self, slot: Slot) -> &Type {
        &self.nodes[slot].1
    }

    /// A union's members, or else the slot itself.
    pub fn members(&self, slot: Slot) -> Vec<Slot> {
        if let Node::Union(members) = &self[slot] { members.clone() } else { vec![slot] }
    }

    fn add(&mut self, ty: &Type) -> Slot {
        let slot = self.push(Node::Bool, ty);
        self.nodes[slot].0 = match ty {
            Type::Bool => Node::Bool,
            Type::Number => Node::Number,
            Type::BigInt => Node::BigInt,
            Type::Date => Node::Date,
            Type::String => Node::String { length: self.push(Node::Length, &Type::Number) },
            Type::Record(fields) => {
                let fields = fields.iter().map(|field| FieldSlot {
                    name: field.name.clone(),
                    optional: field.optional,
                    slot: self.add(&field.ty),
                });
                Node::Record(fields.collect())
            }
            Type::Tuple(types) => Node::Tuple(types.iter().map(|ty| self.add(ty)).collect()),
            Type::Union(types) => {
                Node::Union(types.iter().filter(|ty| is_inhabited(ty)).map(|ty| self.add(ty)).collect())
            }
            Type::Array(element) => self.collection(Collection::Array, element),
            Type::Set(element) => self.collection(Collection::Set, element),
            Type::Map(key, value) => {
                self.collection(Collection::Map, &Type::tuple([(**key).clone(), (**value).clone()]))
            }
            Type::Dict(value) => self.collection(Collection::Dict, &Type::tuple([Type::String, (**value).clone()])),
            Type::Literal(_) | Type::Null | Type::Undefined | Type::Never => {
                Node::Fixed(ty.only_value().unwrap_or(Value::Undefined))
            }
        };
        slot
    }

    fn collection(&mut self, kind: Collection, element: &Type) -> Node {
        if !is_inhabited(element) {
            return Node::Fixed(kind.build(Vec::new()));
        }
        Node::Collection { kind, length: self.push(Node::Length, &Type::Number), element: self.add(element) }
    }

    fn push(&mut self, node: Node, ty: &Type) -> Slot {
        self.nodes.push((node, ty.clone()));
        self.nodes.len() - 1
    }
}

impl Index<Slot> for Shape {
    type Output = Node;

    fn index(&self, slot: Slot) -> &Node {
        &self.nodes[slot].0
    }
}

pub fn is_inhabited(ty: &Type) -> bool {
    match ty {
        Type::Never => false,
        Type::Record(_) | Type::Tuple(_) => ty.children().into_iter().all(is_inhabited),
        Type::Union(members) => members.iter().any(is_inhabited),
        _ => true,
    }
}

impl Collection {
    /// Repeated keys are dropped, and a key of -0 becomes 0, as JavaScript would have it.
    pub fn build(self, elements: Vec<Value>) -> Value {
        if self == Self::Array {
            return Value::Array(elements.into());
        }
        let mut entries: Vec<(Value, Value)> = Vec::new();
        for element in elements {
            let (key, value) = match element {
                Value::Array(pair) if self != Self::Set => (pair[0].clone(), pair[1].clone()),
                key => (key, Value::Undefined),
            };
            if !entries.iter().any(|(seen, _)| seen.same_value_zero(&key)) {
                entries.push((if let Value::Number(key) = key { Value::Number(key + 0.0) } else { key }, value));
            }
        }
        match self {
            Self::Map => Value::Map(entries.into()),
            Self::Dict => {
                let named = |(key, value)| if let Value::String(key) = key { Some((key, value)) } else { None };
                let mut fields: Vec<_> = entries.into_iter().filter_map(named).collect();
                fields.sort_by_key(|(key, _)| key.as_array_index().unwrap_or(u32::MAX));
                Value::object(fields)
            }
            _ => Value::Set(entries.into_iter().map(|(key, _)| key).collect::<Vec<_>>().into()),
        }
    }

    /// The inverse of [`Collection::build`].
    pub fn elements(value: &Value) -> Vec<Value> {
        let pair = |key: Value, value: &Value| Value::array([key, value.clone()]);
        match value {
            Value::Array(elements) | Value::Set(elements) => elements.to_vec(),
            Value::Map(entries) => entries.iter().map(|(key, value)| pair(key.clone(), value)).collect(),
            Value::Object(entries) => entries.iter().map(|(key, value)| pair(key.clone().into(), value)).collect(),
            _ => Vec::new(),
        }
    }
}
