//! Between symbolic values and real ones.

use eutaxy_ir::{JsString, Op, Type, Value};
use itertools::Itertools;

use crate::smtlib::{Constant, Model};
use crate::symbolic::{Array, Machine, Sym, entry_types, field_parts, members};
use crate::term::{FALSE, TRUE, Term, Terms, to_double};

/// An input whose arrays are all written out, as the model has it. A real number becomes the nearest double.
pub fn decode(terms: &Terms, model: &Model, sym: &Sym, ty: &Type) -> Option<Value> {
    let elements = |array: &Sym, ty: &Type| -> Option<Vec<Value>> {
        let present = array.array().parts.iter().filter(|part| model.holds(terms, part.present));
        present.map(|part| part.run.is_none().then(|| decode(terms, model, &part.element, ty))?).collect()
    };
    let key = |key: Value| if let Value::Number(number) = key { Value::Number(number + 0.0) } else { key };
    Some(match (ty, sym) {
        (Type::Union(_), _) => {
            let (member, _, value) = members(sym, ty).into_iter().find(|(_, is, _)| model.holds(terms, *is))?;
            decode(terms, model, &value, member)?
        }
        (_, Sym::Number(number)) if model.holds(terms, number.nan) => f64::NAN.into(),
        (_, Sym::Number(number)) => match model.get(terms, number.value)? {
            Constant::Rational(value) if to_double(&value) == 0.0 && model.holds(terms, number.minus) => (-0.0).into(),
            Constant::Rational(value) => to_double(&value).into(),
            Constant::Float(value) => value.into(),
            _ => return None,
        },
        (_, Sym::Scalar(term)) => match model.get(terms, *term)? {
            Constant::Bool(value) => value.into(),
            Constant::Rational(value) => value.to_integer().into(),
            Constant::Text(text) => text.into(),
            Constant::Float(_) => return None,
        },
        (Type::Record(fields), _) => {
            let stored = fields.iter().zip(sym.parts()).map(|(field, stored)| (field, field_parts(field, stored)));
            let present = stored.filter(|(_, (present, _))| model.holds(terms, *present));
            let entries =
                present.map(|(field, (_, it))| Some((field.name.clone(), decode(terms, model, &it, &field.ty)?)));
            Value::object(entries.collect::<Option<Vec<_>>>()?)
        }
        (Type::Tuple(types), _) => {
            let parts = sym.parts().iter().zip(types.iter()).map(|(part, ty)| decode(terms, model, part, ty));
            Value::array(parts.collect::<Option<Vec<_>>>()?)
        }
        (Type::Array(element), _) => Value::array(elements(sym, element)?),
        (Type::Set(element), _) => {
            Value::Set(elements(sym, element)?.into_iter().map(key).unique().collect_vec().into())
        }
        (Type::Map(..) | Type::Dict(_), _) => {
            let (key_type, value_type) = entry_types(ty)?;
            let (keys, values) = (elements(&sym.parts()[0], key_type)?, elements(&sym.parts()[1], value_type)?);
            let entries = keys.into_iter().map(key).zip(values).unique_by(|(key, _)| key.clone());
            let named = |(key, value)| if let Value::String(key) = key { Some((key, value)) } else { None };
            if let Type::Map(..) = ty {
                Value::Map(entries.collect_vec().into())
            } else {
                Value::object(entries.filter_map(named))
            }
        }
        _ => ty.only_value()?,
    })
}

/// That a symbolic value is this one.
pub fn is_value(machine: &mut Machine, sym: &Sym, ty: &Type, value: &Value) -> Term {
    let parts = match (ty, value) {
        (Type::Union(_), _) => {
            let possible = members(sym, ty).into_iter().filter(|(member, ..)| member.admits(value));
            let ways = possible.map(|(member, is, sym)| {
                let same = is_value(machine, &sym, member, value);
                machine.terms.and(is, same)
            });
            let ways = ways.collect_vec();
            return machine.terms.any(ways);
        }
        (Type::Number, Value::Number(value)) if value.is_nan() => {
            vec![machine.on_numbers(Op::IsNaN, &[sym.number()]).term()]
        }
        (Type::Number, Value::Number(value)) => {
            let (own, constant) = (sym.number(), machine.number(*value));
            let sign = if *value == 0.0 { machine.terms.equal(own.minus, constant.minus) } else { TRUE };
            vec![machine.terms.not(own.nan), machine.terms.equal(own.value, constant.value), sign]
        }
        (Type::Bool | Type::BigInt | Type::String, _) => {
            let constant = machine.constant(value, ty).term();
            vec![machine.terms.equal(sym.term(), constant)]
        }
        (Type::Record(fields), _) => (fields.iter().zip(sym.parts()))
            .flat_map(|(field, stored)| {
                let ((present, sym), found) = (field_parts(field, stored), value.field(&field.name));
                let same = is_value(machine, &sym, &field.ty, found.unwrap_or(&Value::Undefined));
                [machine.terms.equal(present, machine.terms.bool(found.is_some())), same]
            })
            .collect(),
        (Type::Tuple(types), Value::Array(values)) => {
            (0..types.len()).map(|at| is_value(machine, &sym.parts()[at], &types[at], &values[at])).collect()
        }
        (Type::Array(element) | Type::Set(element), Value::Array(values) | Value::Set(values)) => {
            has_elements(machine, sym.array(), element, values)
        }
        (Type::Map(key, held), Value::Map(entries)) => {
            let (keys, values): (Vec<_>, Vec<_>) = entries.iter().cloned().unzip();
            let keys = has_elements(machine, sym.parts()[0].array(), key, &keys);
            [keys, has_elements(machine, sym.parts()[1].array(), held, &values)].concat()
        }
        (Type::Dict(held), Value::Object(entries)) => has_entries(machine, sym, held, entries),
        _ => Vec::new(),
    };
    machine.terms.all(parts)
}

fn has_element(machine: &mut Machine, array: &Array, at: usize, ty: &Type, value: &Value) -> Term {
    let index = machine.terms.int(at);
    array.get(&mut machine.terms, index).map_or(FALSE, |element| is_value(machine, &element, ty, value))
}

fn has_length(terms: &mut Terms, array: &Array, length: usize) -> Term {
    let length = terms.int(length);
    terms.equal(array.length, length)
}

fn has_elements(machine: &mut Machine, array: &Array, ty: &Type, values: &[Value]) -> Vec<Term> {
    let length = has_length(&mut machine.terms, array, values.len());
    values.iter().enumerate().map(|(at, value)| has_element(machine, array, at, ty, value)).chain([length]).collect()
}

/// In any order.
fn has_entries(machine: &mut Machine, dictionary: &Sym, ty: &Type, entries: &[(JsString, Value)]) -> Vec<Term> {
    let (keys, values) = (dictionary.parts()[0].array(), dictionary.parts()[1].array());
    let mut all = vec![has_length(&mut machine.terms, keys, entries.len())];
    for (key, value) in entries {
        let places = (0..entries.len()).map(|at| {
            let key = has_element(machine, keys, at, &Type::String, &key.clone().into());
            let value = has_element(machine, values, at, ty, value);
            machine.terms.and(key, value)
        });
        let places = places.collect_vec();
        all.push(machine.terms.any(places));
    }
    all
}

/// The same value with each number changed.
pub fn map_numbers(value: &Value, change: &mut impl FnMut(f64) -> f64) -> Value {
    match value {
        Value::Number(number) => change(*number).into(),
        Value::Array(elements) => Value::array(elements.iter().map(|element| map_numbers(element, change))),
        Value::Object(entries) => Value::object(entries.iter().map(|(key, it)| (key.clone(), map_numbers(it, change)))),
        Value::Map(entries) => {
            Value::Map(entries.iter().map(|(key, it)| (key.clone(), map_numbers(it, change))).collect_vec().into())
        }
        _ => value.clone(),
    }
}

/// The length of its longest collection or string.
pub fn size(value: &Value) -> usize {
    let inner: Vec<&Value> = match value {
        Value::String(text) => return text.len(),
        Value::Array(elements) | Value::Set(elements) => elements.iter().collect(),
        Value::Object(entries) => entries.iter().map(|(_, value)| value).collect(),
        Value::Map(entries) => entries.iter().map(|(_, value)| value).collect(),
        _ => return 0,
    };
    inner.iter().map(|value| size(value)).fold(inner.len(), usize::max)
}
