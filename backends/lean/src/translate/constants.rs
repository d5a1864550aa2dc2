//! Values as Lean terms.

use eutaxy_ir::{JsString, Regex, Type, Value, number};
use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::FromPrimitive;

use super::Module;
use crate::term::{Term, all, atom, global, integer, js, list, member, tuple};

pub(super) const FRACTIONS: &str = "Lean proves over integers, and takes a division or a fraction only directly under \
    `Math.floor`, `ceil`, `trunc` or `round`; `--prover smt` takes any";

pub(super) fn string(text: &JsString) -> Term {
    if text.iter().all(|unit| (0x20..0x7f).contains(unit)) {
        atom(format!("js{}", text.to_source()))
    } else {
        list(text.iter().map(atom)).typed(global("Js.String"))
    }
}

pub(super) fn regex(regex: &Regex) -> Term {
    let make = |name: &str, parts: Vec<Term>| member("Js.Regex", &format!(".{name}")).apply(parts);
    let chain = |name: &str, parts: &[Regex]| parts.iter().map(self::regex).reduce(|a, b| make(name, vec![a, b]));
    match regex {
        Regex::Class(ranges) => make("unit", vec![list(ranges.iter().map(|(a, b)| tuple([atom(a), atom(b)])))]),
        Regex::Sequence(parts) => chain("sequence", parts).unwrap_or_else(|| make("empty", Vec::new())),
        Regex::Either(parts) => chain("either", parts).unwrap_or_else(|| make("unit", vec![list([])])),
        Regex::Repeat { inner, min, max } => {
            let most = max.map_or(atom("none"), |max| atom("some").apply([atom(max)]));
            make("times", vec![self::regex(inner), atom(min), most])
        }
    }
}

/// The elements of a list, with their type.
fn elements(value: &Value, ty: &Type) -> Option<(Vec<Value>, Type)> {
    let pair = |key: Value, value: &Value| Value::array([key, value.clone()]);
    let pair_type = |key: &Type, value: &Type| Type::tuple([key.clone(), value.clone()]);
    Some(match (value, ty) {
        (Value::Array(items) | Value::Set(items), Type::Array(ty) | Type::Set(ty)) => (items.to_vec(), (**ty).clone()),
        (Value::Map(entries), Type::Map(key, ty)) => {
            (entries.iter().map(|(key, value)| pair(key.clone(), value)).collect(), pair_type(key, ty))
        }
        (Value::Object(entries), Type::Dict(ty)) => {
            (entries.iter().map(|(key, value)| pair(key.clone().into(), value)).collect(), pair_type(&Type::String, ty))
        }
        _ => return None,
    })
}

impl Module<'_> {
    pub(super) fn named_constant(&mut self, name: &str, value: &Value, ty: &Type) -> Term {
        let key = (name.to_owned(), value.clone(), ty.clone());
        let name = self.constants.get(&key).cloned().unwrap_or_else(|| self.reserve(name));
        self.constants.insert(key, name.clone());
        let defined = self.once(name, |this, name| {
            let (result, body) = (this.ty(ty), this.literal(value, ty));
            this.define(name, &[], result, body, None);
            true
        });
        defined.expect("it was defined")
    }

    /// A number that is no integer becomes what stands for it in `exact`.
    pub fn literal(&mut self, value: &Value, ty: &Type) -> Term {
        if let Some((items, element)) = elements(value, ty) {
            return list(items.iter().map(|item| self.literal(item, &element)));
        }
        match (value, ty) {
            (_, Type::Union(members)) => {
                let member = members.iter().find(|member| member.admits(value)).expect("the type admits the value");
                let inner = self.literal(value, member);
                self.inject(inner, member, ty)
            }
            _ if ty.only_value().is_some() => tuple([]),
            (Value::Bool(value), _) => atom(value),
            (Value::Number(value), _) if value.is_infinite() => {
                if *value > 0.0 {
                    js("infinity", [])
                } else {
                    js("infinity", []).negated()
                }
            }
            (Value::Number(value), _) => match BigInt::from_f64(*value).filter(|_| number::is_integer(*value)) {
                Some(whole) => integer(whole),
                None => {
                    self.refuse(format!("{} is no integer: {FRACTIONS}", number::to_string(*value)));
                    js("notWhole", [])
                }
            },
            (Value::BigInt(value), _) => integer(value),
            (Value::String(text), _) => string(text),
            (Value::Array(items), Type::Tuple(types)) => {
                tuple(items.iter().zip(types.iter()).map(|(item, ty)| self.literal(item, ty)))
            }
            (Value::Object(_), _) => self.record(ty, |this, field| {
                let found = value.field(&field.name);
                (this.literal(found.unwrap_or(&Value::Undefined), &field.ty), atom(found.is_some()))
            }),
            _ => self.refuse(format!("Lean has no value for {value}")),
        }
    }

    /// Whether `term` stands for `value`. Of a number that is no safe integer, only that much is known.
    pub fn stands_for(&mut self, term: Term, value: &Value, ty: &Type) -> Term {
        if let Some((items, element)) = elements(value, ty) {
            let length = term.clone().dot("length").infix("==", atom(items.len()));
            let item = |(at, item)| self.stands_for(js("get", [term.clone(), atom(at)]), item, &element);
            return length.and(all(items.iter().enumerate().map(item)));
        }
        match (value, ty) {
            (_, Type::Union(members)) => {
                members.iter().filter(|member| member.admits(value)).fold(atom(false), |known, member| {
                    let inner = self.convert(term.clone(), ty, member, true);
                    known.or(self.is(term.clone(), ty, member).and(self.stands_for(inner, value, member)))
                })
            }
            _ if ty.only_value().is_some() => atom(true),
            (Value::Number(value), _) if !number::is_safe_integer(*value) => js("isSafeInteger", [term]).not(),
            (Value::Array(items), Type::Tuple(types)) => all(items
                .iter()
                .zip(types.iter())
                .enumerate()
                .map(|(at, (item, ty))| self.stands_for(term.clone().item(at, types.len()), item, ty))),
            (Value::Object(_), Type::Record(fields)) => all(fields
                .iter()
                .map(|field| {
                    let read = self.field(term.clone(), ty, &field.name);
                    self.stands_for(read, value.field(&field.name).unwrap_or(&Value::Undefined), &field.ty)
                })
                .collect_vec()),
            _ => term.infix("==", self.literal(value, ty)),
        }
    }
}
