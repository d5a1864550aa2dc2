//! Symbolic values by their types: constants, unions and widening.

use eutaxy_ir::{Field, Type, Value};

use super::{Array, Machine, Sym};
use crate::term::{FALSE, TRUE, Term, ZERO};

/// Each member that a value may be, with when it is and the value then.
pub fn members<'t>(sym: &Sym, ty: &'t Type) -> Vec<(&'t Type, Term, Sym)> {
    match (sym, ty) {
        (Sym::Union(cases), Type::Union(types)) => (types.iter().zip(cases.iter()))
            .filter_map(|(ty, case)| case.clone().map(|(is, member)| (ty, is, member)))
            .collect(),
        _ => vec![(ty, TRUE, sym.clone())],
    }
}

/// A record's field as its presence and its value.
pub fn field_parts(field: &Field, stored: &Sym) -> (Term, Sym) {
    if field.optional { (stored.parts()[0].term(), stored.parts()[1].clone()) } else { (TRUE, stored.clone()) }
}

pub fn stored_field(field: &Field, present: Term, value: Sym) -> Sym {
    if field.optional { Sym::product([Sym::Scalar(present), value]) } else { value }
}

/// The types of a map's or a dictionary's keys and values.
pub fn entry_types(ty: &Type) -> Option<(&Type, &Type)> {
    match ty {
        Type::Map(key, value) => Some((key, value)),
        Type::Dict(value) => Some((&Type::String, value)),
        _ => None,
    }
}

impl Machine<'_> {
    pub fn constant(&mut self, value: &Value, ty: &Type) -> Sym {
        match (ty, value) {
            (Type::Union(types), _) => {
                let at = types.iter().position(|member| member.admits(value));
                let case = |(index, member)| (Some(index) == at).then(|| (TRUE, self.constant(value, member)));
                Sym::Union(types.iter().enumerate().map(case).collect())
            }
            (Type::Bool, Value::Bool(value)) => Sym::Scalar(self.terms.bool(*value)),
            (Type::Number, Value::Number(value)) => Sym::Number(self.number(*value)),
            (Type::BigInt, Value::BigInt(value)) => Sym::Scalar(self.terms.int((**value).clone())),
            (Type::String, Value::String(value)) => Sym::Scalar(self.terms.text(value.clone())),
            (Type::Record(fields), _) => Sym::product(fields.iter().map(|field| {
                let found = value.field(&field.name);
                let read = self.constant(found.unwrap_or(&Value::Undefined), &field.ty);
                stored_field(field, self.terms.bool(found.is_some()), read)
            })),
            (Type::Tuple(types), Value::Array(elements)) => {
                Sym::product(elements.iter().zip(types.iter()).map(|(element, ty)| self.constant(element, ty)))
            }
            (Type::Array(ty) | Type::Set(ty), Value::Array(elements) | Value::Set(elements)) => {
                self.constants(elements.iter().cloned(), ty)
            }
            (Type::Map(key, ty), Value::Map(entries)) => Sym::product([
                self.constants(entries.iter().map(|(key, _)| key.clone()), key),
                self.constants(entries.iter().map(|(_, value)| value.clone()), ty),
            ]),
            (Type::Dict(ty), Value::Object(entries)) => Sym::product([
                self.constants(entries.iter().map(|(key, _)| key.clone().into()), &Type::String),
                self.constants(entries.iter().map(|(_, value)| value.clone()), ty),
            ]),
            _ => Sym::unit(),
        }
    }

    fn constants(&mut self, values: impl Iterator<Item = Value>, ty: &Type) -> Sym {
        let elements: Vec<_> = values.map(|value| self.constant(&value, ty)).collect();
        Array::of(&mut self.terms, elements).into()
    }

    /// Some value of the type, for a place that no input reaches.
    pub(super) fn placeholder(&mut self, ty: &Type) -> Sym {
        let empty = || Sym::from(Array::new(ZERO, Vec::new()));
        match ty {
            Type::Bool => Sym::Scalar(FALSE),
            Type::Number => Sym::Number(self.number(f64::NAN)),
            Type::BigInt => Sym::Scalar(ZERO),
            Type::String => Sym::Scalar(self.terms.text("")),
            Type::Record(fields) => {
                Sym::product(fields.iter().map(|field| stored_field(field, TRUE, self.placeholder(&field.ty))))
            }
            Type::Tuple(types) => Sym::product(types.iter().map(|ty| self.placeholder(ty))),
            Type::Array(_) | Type::Set(_) => empty(),
            Type::Map(..) | Type::Dict(_) => Sym::product([empty(), empty()]),
            Type::Union(types) => {
                let case = |(at, member)| (at == 0).then(|| (TRUE, self.placeholder(member)));
                Sym::Union(types.iter().enumerate().map(case).collect())
            }
            _ => Sym::unit(),
        }
    }

    pub(super) fn is(&mut self, sym: &Sym, ty: &Type, wanted: &Type) -> Term {
        let (inside, outside): (Vec<_>, Vec<_>) =
            members(sym, ty).into_iter().partition(|(member, ..)| wanted.members().contains(member));
        // Exactly one member's condition holds, so the shorter list says it all.
        let shorter = if inside.len() <= outside.len() { &inside } else { &outside };
        let any = self.terms.any(shorter.iter().map(|(_, is, _)| *is));
        if inside.len() <= outside.len() { any } else { self.terms.not(any) }
    }

    pub(super) fn narrow(&mut self, sym: &Sym, from: &Type, to: &Type) -> Sym {
        let kept = members(sym, from).into_iter().filter(|(member, ..)| to.members().contains(member)).collect();
        self.assemble(kept, to)
    }

    pub(super) fn widen(&mut self, sym: &Sym, from: &Type, to: &Type) -> Sym {
        if from == to {
            return sym.clone();
        }
        let widened = members(sym, from).into_iter().filter_map(|(member, is, value)| {
            let target = to.member_for(member)?;
            Some((target, is, self.widen_member(&value, member, target)))
        });
        let cases = widened.collect();
        self.assemble(cases, to)
    }

    /// A value of `ty` from cases of its members, one of which holds.
    fn assemble(&mut self, cases: Vec<(&Type, Term, Sym)>, ty: &Type) -> Sym {
        let mut gathered = ty.members().iter().map(|member| {
            let own = cases.iter().filter(|(ty, ..)| *ty == member).map(|(_, is, value)| (*is, value.clone()));
            let own: Vec<_> = own.collect();
            let is = if own.len() == cases.len() { TRUE } else { self.terms.any(own.iter().map(|(is, _)| *is)) };
            Some((is, self.terms.choose(own)?))
        });
        match ty {
            _ if cases.is_empty() => self.placeholder(ty),
            Type::Union(_) => Sym::Union(gathered.collect()),
            _ => gathered.next().flatten().expect("each case is of the type").1,
        }
    }

    fn widen_member(&mut self, sym: &Sym, from: &Type, to: &Type) -> Sym {
        match (from, to) {
            _ if from == to => sym.clone(),
            (Type::Literal(literal), _) => self.constant(&literal.value(), to),
            (Type::Record(have), Type::Record(want)) => Sym::product(want.iter().map(|wanted| {
                match have.iter().zip(sym.parts()).find(|(field, _)| field.name == wanted.name) {
                    Some((field, stored)) => {
                        let (present, value) = field_parts(field, stored);
                        stored_field(wanted, present, self.widen(&value, &field.ty, &wanted.ty))
                    }
                    None => stored_field(wanted, FALSE, self.constant(&Value::Undefined, &wanted.ty)),
                }
            })),
            (Type::Tuple(have), Type::Tuple(want)) => {
                Sym::product((0..have.len()).map(|at| self.widen(&sym.parts()[at], &have[at], &want[at])))
            }
            (Type::Tuple(have), Type::Array(want)) => {
                let elements: Vec<_> =
                    sym.parts().iter().zip(have.iter()).map(|(it, ty)| self.widen(it, ty, want)).collect();
                Array::of(&mut self.terms, elements).into()
            }
            (Type::Array(have), Type::Array(want)) | (Type::Set(have), Type::Set(want)) => {
                self.widen_elements(sym, have, want)
            }
            _ => {
                let (have, want) = entry_types(from).zip(entry_types(to)).expect("the IR is verified");
                let (keys, values) = (&sym.parts()[0], &sym.parts()[1]);
                Sym::product([self.widen_elements(keys, have.0, want.0), self.widen_elements(values, have.1, want.1)])
            }
        }
    }

    fn widen_elements(&mut self, array: &Sym, from: &Type, to: &Type) -> Sym {
        array.map_children(&mut |element| self.widen(element, from, to))
    }

    /// The members of a primitive, with each literal as a value of its base type.
    pub(super) fn primitives(&mut self, sym: &Sym, ty: &Type) -> Vec<(Type, Term, Sym)> {
        let based = |(member, is, value): (&Type, Term, Sym)| {
            (member.base(), is, self.widen_member(&value, member, &member.base()))
        };
        members(sym, ty).into_iter().map(based).collect()
    }
}
