//! The shapes that Zod and Valibot schemas demand.

use indexmap::IndexMap;

use super::shape::Shape;
use super::value::Value;
use super::walk::Walk;

impl<'a> Walk<'a> {
    /// A method of a schema, or with an unknown `own` shape, a function of the library.
    pub fn call_schema(&mut self, mut own: Shape, name: &str, arguments: Vec<Value<'a>>) -> Value<'a> {
        let mut given =
            arguments.iter().map(|argument| self.demanded(argument, 0)).filter(|shape| *shape != Shape::Unknown);
        Value::Schema(match name {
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
        })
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
