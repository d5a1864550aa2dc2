//! The shapes that Zod and Valibot schemas demand.

use eutaxy_ir::Literal;
use indexmap::IndexMap;
use swc_core::ecma::ast::{Decl, TsType};

use super::shape::Shape;
use super::value::Value;
use super::walk::Walk;
use crate::names::{Meaning, Space, lookup};

/// A schema that names another twice doubles in size.
const MAX_SHAPE_SIZE: usize = 500;

impl<'a> Walk<'a> {
    /// A method of a schema, or with an unknown `own` shape, a function of the library.
    pub fn call_schema(&mut self, mut own: Shape, name: &str, arguments: Vec<Value<'a>>) -> Value<'a> {
        let mut given =
            arguments.iter().map(|argument| self.demanded(argument, 0)).filter(|shape| *shape != Shape::Unknown);
        let shape = match name {
            "parse" | "parseAsync" | "safeParse" | "safeParseAsync" => {
                own.learn(given.next().unwrap_or_default());
                let input = arguments.last().cloned().unwrap_or_default();
                self.learn(&input, own);
                if name.starts_with("parse") {
                    return input;
                }
                return self.object(IndexMap::from(["data", "output"].map(|field| (field.to_owned(), input.clone()))));
            }
            "string" => Shape::Text(None),
            "number" | "int" | "bigint" => Shape::Number,
            "boolean" => Shape::Bool,
            "email" | "uuid" | "url" | "date" | "datetime" => Shape::Text(Some(name.to_owned())),
            "min" | "gte" if own == Shape::Number => {
                let is_above_one = |least: &Shape| matches!(least, Shape::Literal(Literal::Number(bits)) if f64::from_bits(*bits) > 1.0);
                given.next().filter(is_above_one).unwrap_or(own)
            }
            "record" => Shape::Object(IndexMap::new()),
            "array" => Shape::Array(Box::new(given.next().unwrap_or(own))),
            "discriminatedUnion" | "variant" => given.next_back().unwrap_or_default(),
            "extend" | "merge" | "and" => given.fold(own, |mut whole, part| {
                whole.learn(part);
                whole
            }),
            // `z.object(..)`, `z.enum(..)` and `v.optional(..)` are their argument; `.min(1)` is its receiver.
            _ if own == Shape::Unknown => given.next().unwrap_or_default(),
            _ => own,
        };
        Value::Schema(if shape.size() > MAX_SHAPE_SIZE { Shape::Unknown } else { shape })
    }

    /// The shape of `z.infer<typeof Schema>`, or of an alias of that.
    pub fn inferred(&mut self, ty: &TsType) -> Option<Shape> {
        let reference = ty.as_ts_type_ref()?;
        if let Some(argument) = reference.type_params.as_ref().and_then(|all| all.params.first()) {
            let schema = self.name(argument.as_ts_type_query()?.expr_name.as_ts_entity_name()?.as_ident()?);
            return if let Value::Schema(shape) = schema { Some(shape) } else { None };
        }
        let name = reference.type_name.as_ident()?.sym.to_string();
        let Some(Meaning::Item(item)) = lookup(self.db, self.file, name, Space::Type) else { return None };
        let [Decl::TsTypeAlias(alias)] = item.type_declarations(self.db) else { return None };
        self.step(|walk| walk.within(item.file, None, |walk| walk.inferred(&alias.type_ann)))
    }

    fn demanded(&self, argument: &Value, depth: usize) -> Shape {
        match argument {
            Value::Schema(shape) => shape.clone(),
            Value::List(options) => Shape::one_of(options.iter().map(|option| self.demanded(option, depth + 1))),
            Value::Object(object) if depth == 0 => {
                let fields = self.objects[*object].fields.iter();
                Shape::Object(fields.map(|(name, field)| (name.clone(), self.demanded(field, 1))).collect())
            }
            literal => literal.literal_shape().unwrap_or_default(),
        }
    }
}
