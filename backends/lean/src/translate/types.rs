//! Types, and the tests and conversions between them.
//!
//! A type with one value is `Unit`, and a field of such a type is left out of its structure. `undefined` or `null` in
//! a union is `none`; any other union is an inductive type with a constructor for each member.

use std::collections::HashSet;

use eutaxy_ir::{ExprKind, Field, JsString, Program, Type, Value};
use itertools::Itertools;

use super::{Module, Unfolding};
use crate::names::{self, capitalised};
use crate::term::{self, Binder, Term, atom, cases, global, lambda, list, member, tuple, tuple_type};

/// A structure or an inductive type.
#[derive(Clone)]
pub struct Declared {
    name: String,
    /// For each field or member, in order.
    parts: Vec<String>,
}

pub(super) fn observed_fields(program: &Program) -> HashSet<JsString> {
    let all = program.functions.iter().flat_map(|function| function.body.descendants());
    all.filter_map(|expr| if let ExprKind::HasField(_, name) = &expr.kind { Some(name.clone()) } else { None })
        .collect()
}

/// The member that is `none`, and the others, if the type is an `Option`.
pub(super) fn as_option(ty: &Type) -> Option<(&Type, Type)> {
    let Type::Union(members) = ty else { return None };
    let nothing = members.last().filter(|last| matches!(last, Type::Undefined | Type::Null))?;
    Some((nothing, ty.filter(|member| member != nothing)))
}

fn is_unit(ty: &Type) -> bool {
    ty.only_value().is_some() || *ty == Type::Never
}

fn is_stored(field: &Field) -> bool {
    !is_unit(&field.ty)
}

fn presence_name(field: &str) -> String {
    field.strip_suffix('»').map_or_else(|| format!("{field}?"), |open| format!("{open}?»"))
}

/// A word for a member: its value, or that of a record's tag.
fn label(ty: &Type) -> String {
    let tag = |field: &Field| match field.ty.only_value()? {
        Value::Bool(true) => Some(field.name.to_string()),
        Value::Bool(false) => Some(format!("not{}", capitalised(&field.name.to_string()))),
        Value::Undefined | Value::Null => None,
        _ => Some(label(&field.ty)),
    };
    match (ty, ty.only_value()) {
        (_, Some(Value::String(text))) => text.to_string(),
        (_, Some(value @ (Value::Number(_) | Value::BigInt(_)))) => format!("n{value}").replace('-', "Minus"),
        (_, Some(value)) => format!("is{}", capitalised(&value.to_string())),
        (Type::Record(fields), _) => fields.iter().find_map(tag).unwrap_or_else(|| {
            let words: String = fields.iter().take(3).map(|field| capitalised(&field.name.to_string())).collect();
            format!("with{words}")
        }),
        _ => ty.to_string().chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_lowercase(),
    }
}

impl Module<'_> {
    pub fn ty(&mut self, ty: &Type) -> Term {
        let list_of = |element| atom("List").apply([element]);
        if let Some((_, rest)) = as_option(ty) {
            return atom("Option").apply([self.ty(&rest)]);
        }
        match ty {
            Type::Bool => atom("Bool"),
            Type::Number | Type::BigInt | Type::Date => atom("Int"),
            Type::String => global("Js.String"),
            Type::Never | Type::Literal(_) | Type::Null | Type::Undefined => atom("Unit"),
            Type::Tuple(types) => tuple_type(types.iter().map(|ty| self.ty(ty)).collect_vec()),
            Type::Array(element) | Type::Set(element) => list_of(self.ty(element)),
            Type::Map(key, value) => list_of(tuple_type([self.ty(key), self.ty(value)])),
            Type::Dict(value) => list_of(tuple_type([self.ty(&Type::String), self.ty(value)])),
            Type::Record(_) | Type::Union(_) => global(&self.declared(ty).name),
        }
    }

    fn declared(&mut self, ty: &Type) -> Declared {
        if let Some(declared) = self.types.get(ty) {
            return declared.clone();
        }
        let own_name = self.program.type_name(ty).map(str::to_owned).unwrap_or_else(|| {
            let words = ty.members().iter().take(3).map(|member| capitalised(label(member).trim_start_matches("with")));
            Some(words.format("Or").to_string()).filter(|name| !name.is_empty()).unwrap_or_else(|| "Empty".into())
        });
        let name = self.reserve(&own_name);
        let wanted = match ty {
            Type::Record(fields) => fields.iter().map(|field| field.name.to_string()).collect_vec(),
            _ => ty.members().iter().map(label).collect(),
        };
        let inner = ty.children().into_iter().map(|child| self.ty(child)).collect_vec();
        let mut parts: Vec<String> = Vec::new();
        for part in wanted {
            let names_a_type = |name: &str| inner.iter().flat_map(Term::globals).any(|used| used == name);
            parts.push(names::fresh(&part, |name| parts.iter().any(|part| part == name) || names_a_type(name)));
        }
        let mut lines = Vec::new();
        if let Type::Record(fields) = ty {
            lines.push(format!("structure {name} where"));
            for (field, part, ty) in itertools::izip!(fields.iter(), &parts, &inner) {
                lines.extend(is_stored(field).then(|| format!("{part} : {ty}")));
                lines.extend(self.has_presence(field).then(|| format!("{} : Bool", presence_name(part))));
            }
        } else {
            lines.push(format!("inductive {name} where"));
            for (member, part, ty) in itertools::izip!(ty.members(), &parts, &inner) {
                lines.push(if is_unit(member) { format!("| {part}") } else { format!("| {part} (value : {ty})") });
            }
        }
        lines.push(format!("deriving Inhabited{}", if ty.is_primitive() { ", DecidableEq" } else { "" }));
        self.once(name.clone(), |this, name| {
            this.declare(name, lines.join("\n  "), Unfolding::Never, inner.iter());
            true
        });
        self.types.entry(ty.clone()).or_insert(Declared { name, parts }).clone()
    }

    /// Whether the structure says if the field is there at all, beside its value.
    fn has_presence(&self, field: &Field) -> bool {
        field.optional && self.observed_fields.contains(&field.name)
    }

    fn field_of<'t>(&mut self, ty: &'t Type, name: &JsString) -> (&'t Field, String) {
        let Type::Record(fields) = ty else { unreachable!("verified IR reads fields of records only") };
        let at = fields.iter().position(|field| field.name == *name).expect("verified IR reads known fields");
        (&fields[at], self.declared(ty).parts.swap_remove(at))
    }

    pub fn field(&mut self, record: Term, ty: &Type, name: &JsString) -> Term {
        let (field, part) = self.field_of(ty, name);
        if is_stored(field) { record.dot(part) } else { tuple([]) }
    }

    pub(super) fn has_field(&mut self, record: Term, ty: &Type, name: &JsString) -> Term {
        let (field, part) = self.field_of(ty, name);
        if !self.has_presence(field) {
            return atom(true);
        }
        let flag = record.clone().dot(presence_name(&part));
        if is_stored(field) { record.dot(part).dot("isSome").or(flag) } else { flag }
    }

    /// `part` gives a field's value and whether it is present.
    pub(super) fn record(&mut self, ty: &Type, mut part: impl FnMut(&mut Self, &Field) -> (Term, Term)) -> Term {
        let Type::Record(fields) = ty else { unreachable!("verified IR gives a record a record's type") };
        let Declared { name, parts } = self.declared(ty);
        let mut entries = Vec::new();
        for (field, name) in fields.iter().zip(parts) {
            let (value, present) = part(self, field);
            entries.extend(self.has_presence(field).then(|| (presence_name(&name), present)));
            entries.extend(is_stored(field).then_some((name, value)));
        }
        if entries.is_empty() { member(&name, ".mk") } else { term::structure(entries, global(&name)) }
    }

    /// A value of `part`, which is one of the members of `whole`, as a value of `whole`.
    pub(super) fn inject(&mut self, value: Term, part: &Type, whole: &Type) -> Term {
        if part == whole {
            return value;
        }
        if let Some((nothing, rest)) = as_option(whole) {
            return if part == nothing { atom("none") } else { atom("some").apply([self.inject(value, part, &rest)]) };
        }
        let Declared { name, parts } = self.declared(whole);
        let at = whole.members().iter().position(|member| member == part).expect("it is a member");
        member(&name, &format!(".{}", parts[at])).apply((!is_unit(part)).then_some(value))
    }

    /// A function on an inductive type, by cases, named `<type>.<what>`.
    fn by_cases(&mut self, ty: &Type, what: &str, result: Term, arm: impl Fn(&mut Self, Term, &Type) -> Term) -> Term {
        let Declared { name, parts } = self.declared(ty);
        let defined = self.once(format!("{name}.{what}"), |this, full_name| {
            let arms = ty.members().iter().zip(parts).map(|(member, part)| {
                let pattern = if is_unit(member) { format!(".{part}") } else { format!(".{part} value'") };
                (pattern, arm(this, if is_unit(member) { tuple([]) } else { atom("value'") }, member))
            });
            let body = cases(atom("union'"), arms.collect());
            this.define(full_name, &[Binder { name: "union'".into(), ty: global(&name) }], result, body, None);
            this.definitions[full_name].unfolding = Unfolding::ByCases;
            true
        });
        defined.expect("it was defined")
    }

    /// A name for some members of `whole`, which no other selection of them has.
    fn selection(&mut self, whole: &Type, part: &Type) -> String {
        let chosen = whole.members().iter().zip(self.declared(whole).parts).enumerate();
        let chosen = chosen.filter(|(_, (member, _))| part.members().contains(member)).collect_vec();
        let is_clear =
            |name: &String| name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
        if chosen.len() <= 3 && chosen.iter().all(|(_, (_, name))| is_clear(name)) {
            chosen.iter().map(|(_, (_, name))| name).join("'")
        } else {
            format!("'{}", chosen.iter().map(|(at, _)| at).join("'"))
        }
    }

    /// Whether a value of `whole` is in one of the members of `part`.
    pub fn is(&mut self, value: Term, whole: &Type, part: &Type) -> Term {
        let part = whole.filter(|member| part.members().contains(member));
        if part == *whole || part == Type::Never {
            return atom(part == *whole);
        }
        if let Some((nothing, rest)) = as_option(whole) {
            let inner = self.is(value.clone().dot("get!"), &rest, &part);
            let takes_nothing = part.members().contains(nothing);
            return if takes_nothing { value.dot("isNone").or(inner) } else { value.dot("isSome").and(inner) };
        }
        let name = format!("is'{}", self.selection(whole, &part));
        self.by_cases(whole, &name, atom("Bool"), |_, _, member| atom(part.members().contains(member))).apply([value])
    }

    /// Widens, or narrows to members that the value is known to be in.
    pub fn convert(&mut self, value: Term, from: &Type, to: &Type, narrowing: bool) -> Term {
        let target = |member: &Type| match narrowing {
            true => to.members().iter().find(|known| *known == member),
            false => to.member_for(member),
        };
        if from == to {
            return value;
        }
        if is_unit(to) {
            return tuple([]);
        }
        if from.members().iter().all(|member| target(member).is_none()) {
            return atom("default");
        }
        if let Some((nothing, rest)) = as_option(from) {
            let present = self.convert(value.clone().dot("get!"), &rest, to, narrowing);
            let absent = target(nothing).map(|_| self.inject(tuple([]), nothing, to));
            return absent.map_or(present.clone(), |absent| term::branch(value.dot("isSome"), present, absent));
        }
        if let Some((_, rest)) = as_option(to).filter(|(nothing, _)| from != *nothing) {
            return atom("some").apply([self.convert(value, from, &rest, narrowing)]);
        }
        if let Type::Union(_) = from {
            let result = self.ty(to);
            let name = if narrowing { format!("as'{}", self.selection(from, to)) } else { self.widening_name(to) };
            let arm = |this: &mut Self, value, member: &Type| this.convert(value, member, to, narrowing);
            return self.by_cases(from, &name, result, arm).apply([value]);
        }
        let member = target(from).expect("some member has a target");
        let value = self.widen_member(value, from, member);
        self.inject(value, member, to)
    }

    fn widening_name(&mut self, to: &Type) -> String {
        let word = match to {
            Type::Record(_) | Type::Union(_) => capitalised(&self.declared(to).name),
            _ => label(to),
        };
        let known = self.widenings.iter().filter(|(other, _)| *other == word).map(|(_, ty)| ty).collect_vec();
        let at = known.iter().position(|known| *known == to).unwrap_or(known.len());
        self.widenings.insert((word.clone(), to.clone()));
        format!("to'{word}{}", "'".repeat(at))
    }

    fn widen_member(&mut self, value: Term, from: &Type, to: &Type) -> Term {
        let value = value.typed_if_unclear(self.ty(from));
        let items = |this: &mut Self, have: &[Type], want: &mut dyn Iterator<Item = &Type>| {
            let item =
                |(at, (have_type, want))| this.convert(value.clone().item(at, have.len()), have_type, want, false);
            have.iter().zip(want).enumerate().map(item).collect_vec()
        };
        let pair = |key: &Type, value: &Type| Type::tuple([key.clone(), value.clone()]);
        let (have, want) = match (from, to) {
            _ if from == to => return value,
            (Type::Literal(literal), _) => return self.literal(&literal.value(), to),
            (Type::Tuple(have), Type::Tuple(want)) => return tuple(items(self, have, &mut want.iter())),
            (Type::Tuple(have), Type::Array(want)) => return list(items(self, have, &mut std::iter::repeat(&**want))),
            (Type::Record(_), _) => {
                return self.record(to, |this, wanted| match from.field(&wanted.name) {
                    Some(field) => {
                        let read = this.field(value.clone(), from, &field.name);
                        (
                            this.convert(read, &field.ty, &wanted.ty, false),
                            this.has_field(value.clone(), from, &field.name),
                        )
                    }
                    None => (this.inject(tuple([]), &Type::Undefined, &wanted.ty), atom(false)),
                });
            }
            (Type::Map(have_key, have), Type::Map(want_key, want)) => (pair(have_key, have), pair(want_key, want)),
            (Type::Dict(have), Type::Dict(want)) => (pair(&Type::String, have), pair(&Type::String, want)),
            _ => (from.children()[0].clone(), to.children()[0].clone()),
        };
        let item = Binder { name: "item'".into(), ty: self.ty(&have) };
        let widened = self.convert(item.term(), &have, &want, false).typed_if_unclear(self.ty(&want));
        value.method("map", lambda([item], widened))
    }
}
