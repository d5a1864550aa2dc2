//! Shrinks a failing input to one whose every simpler neighbour passes.

use eutaxy_ir::{JsString, Type, Value, Variable};
use indexmap::IndexSet;
use num_bigint::BigInt;
use num_traits::{Signed, Zero};

use crate::generate::{Collection, Input, is_inhabited};

/// Bounds the work, so that a huge input ends up smaller rather than smallest.
const MAX_ROUNDS: usize = 1_500;
const MAX_PARTS_IN_STEP: usize = 64;

/// `first_failing` gives the index of the first of some inputs that still fails.
pub fn shrink(
    parameters: &[Variable],
    input: Input,
    mut first_failing: impl FnMut(&[Input]) -> Option<usize>,
) -> Input {
    let ty = Type::tuple(parameters.iter().map(|parameter| parameter.ty.clone()));
    let mut best = Value::array(input);
    let (mut position, mut since_progress) = (0, 0);
    for _ in 0..MAX_ROUNDS {
        let mut parts = Vec::new();
        collect_parts(&ty, &best, &mut Vec::new(), &mut parts);
        if since_progress >= parts.len() {
            break;
        }
        position %= parts.len();
        let mut candidates = neighbours(&best, &parts, position);
        candidates.retain(|candidate| ty.admits(candidate));
        let inputs: Vec<_> = candidates.iter().map(Collection::elements).collect();
        match if inputs.is_empty() { None } else { first_failing(&inputs) } {
            Some(at) => (best, since_progress) = (candidates.swap_remove(at), 0),
            None => (position, since_progress) = (position + 1, since_progress + 1),
        }
    }
    Collection::elements(&best)
}

/// A value inside the input.
struct Part {
    /// Indices from the root. An entry of an object or a map is a `[key, value]` pair.
    path: Vec<usize>,
    ty: Type,
    value: Value,
}

fn collect_parts(ty: &Type, value: &Value, path: &mut Vec<usize>, parts: &mut Vec<Part>) {
    parts.push(Part { path: path.clone(), ty: ty.clone(), value: value.clone() });
    let Some(member) = ty.members().iter().find(|member| member.admits(value)) else { return };
    for (at, element) in Collection::elements(value).iter().enumerate() {
        let pair = Collection::elements(element);
        let inner: Vec<(&Type, &Value, Option<usize>)> = match (member, &pair[..]) {
            (Type::Array(ty) | Type::Set(ty), _) => vec![(ty, element, None)],
            (Type::Tuple(types), _) => vec![(&types[at], element, None)],
            (Type::Map(keys, values), [key, value]) => vec![(keys, key, Some(0)), (values, value, Some(1))],
            (Type::Dict(values), [key, value]) => vec![(&Type::String, key, Some(0)), (values, value, Some(1))],
            (_, [Value::String(name), value]) => {
                member.field(name).map(|it| (&it.ty, value, Some(1))).into_iter().collect()
            }
            _ => Vec::new(),
        };
        for (ty, value, side) in inner {
            let depth = path.len();
            path.extend([at].into_iter().chain(side));
            collect_parts(ty, value, path, parts);
            path.truncate(depth);
        }
    }
}

/// The input with one part made simpler, simplest first. Each is tried with its equals too, since `when` or the
/// failure may need them to stay equal, and a number with its successor, which may need to keep its distance.
fn neighbours(root: &Value, parts: &[Part], position: usize) -> Vec<Value> {
    let part = &parts[position];
    let is_leaf = matches!(part.value, Value::Number(_) | Value::BigInt(_) | Value::String(_));
    let equals: Vec<_> = parts.iter().filter(|other| is_leaf && other.value == part.value).collect();
    let mut neighbours = Vec::new();
    let mut in_step = Vec::new();
    for simpler in simpler_values(&part.ty, &part.value) {
        if equals.len() > 1 {
            // Backwards, since merging a set's elements moves the later ones.
            neighbours
                .push(equals.iter().rev().fold(root.clone(), |root, equal| replace(&root, &equal.path, &simpler)));
        }
        let alone = replace(root, &part.path, &simpler);
        if let (Value::Number(old), Value::Number(new)) = (&part.value, &simpler) {
            // Only numbers at least as far out move, so every part gets simpler and shrinking ends.
            let shifted = parts.iter().filter_map(|other| match other.value {
                Value::Number(it) if it / old > 1.0 && (it - old + new).abs() < it.abs() => {
                    Some((other, it - old + new))
                }
                _ => None,
            });
            let shift = |root: Value, (other, shifted): (&Part, f64)| replace(&root, &other.path, &shifted.into());
            in_step.extend(shifted.clone().take(2).map(|one| shift(alone.clone(), one)));
            if parts.len() <= MAX_PARTS_IN_STEP && shifted.clone().count() > 1 {
                in_step.push(shifted.fold(alone.clone(), shift));
            }
        }
        neighbours.push(alone);
    }
    neighbours.extend(in_step);
    neighbours.retain(|neighbour| neighbour != root);
    neighbours
}

fn replace(whole: &Value, path: &[usize], new: &Value) -> Value {
    let Some((&at, rest)) = path.split_first() else { return new.clone() };
    let mut elements = Collection::elements(whole);
    if let Some(element) = elements.get_mut(at) {
        *element = replace(element, rest, new);
    }
    rebuild(whole, elements)
}

fn rebuild(like: &Value, elements: Vec<Value>) -> Value {
    let kind = match like {
        Value::Set(_) => Collection::Set,
        Value::Map(_) => Collection::Map,
        Value::Object(_) => Collection::Dict,
        _ => Collection::Array,
    };
    kind.build(elements)
}

/// Some may not be of the type: a record without a field that it needs, say.
fn simpler_values(ty: &Type, value: &Value) -> IndexSet<Value> {
    let earlier_members = members_by_simplicity(ty).take_while(|member| !member.admits(value));
    let mut simpler: IndexSet<_> = earlier_members.map(simplest).collect();
    match value {
        Value::Bool(true) if ty.members().contains(&Type::Bool) => simpler.extend([false.into()]),
        Value::Number(number) if ty.members().contains(&Type::Number) => {
            simpler.extend(simpler_numbers(*number).into_iter().map(Value::Number));
        }
        Value::Date(ms) => simpler.extend(simpler_numbers(*ms).into_iter().map(Value::Date)),
        Value::BigInt(number) if ty.members().contains(&Type::BigInt) && !number.is_zero() => {
            let steps = (0..number.bits().min(200)).map(|shift| number.signum() * (number.abs() >> shift));
            let smaller = steps.map(|step| &**number - step);
            simpler.extend(smaller.chain(number.is_negative().then(|| number.abs())).map(Value::from));
        }
        Value::String(text) if ty.members().contains(&Type::String) => {
            simpler.extend(simpler_strings(text).map(Value::String));
        }
        _ => simpler.extend(shorter(&Collection::elements(value)).map(|elements| rebuild(value, elements))),
    }
    simpler.shift_remove(value);
    simpler
}

fn members_by_simplicity(ty: &Type) -> impl Iterator<Item = &Type> {
    let (absent, present): (Vec<_>, Vec<_>) =
        ty.members().iter().partition(|it| matches!(it, Type::Undefined | Type::Null));
    absent.into_iter().rev().chain(present).filter(|member| is_inhabited(member))
}

fn simplest(ty: &Type) -> Value {
    match ty {
        Type::Bool => false.into(),
        Type::Number => 0.0.into(),
        Type::BigInt => BigInt::ZERO.into(),
        Type::String => "".into(),
        Type::Date => Value::Date(0.0),
        Type::Record(fields) => {
            Value::object(fields.iter().filter(|it| !it.optional).map(|it| (it.name.clone(), simplest(&it.ty))))
        }
        Type::Tuple(types) => Value::array(types.iter().map(simplest)),
        Type::Array(_) => Value::array([]),
        Type::Set(_) => Value::Set(Default::default()),
        Type::Map(..) => Value::Map(Default::default()),
        Type::Dict(_) => Value::object([]),
        Type::Union(_) => members_by_simplicity(ty).next().map_or(Value::Undefined, simplest),
        _ => ty.only_value().unwrap_or(Value::Undefined),
    }
}

/// Whole numbers are simpler than fractions, fewer decimals than more, and those than the infinities and NaN.
fn simpler_numbers(number: f64) -> Vec<f64> {
    const SMALL: u8 = 32;
    if number.is_nan() {
        return vec![0.0, 1.0, -1.0, 0.5];
    }
    if number.is_infinite() {
        return [0.0, 1.0, -1.0, 0.5]
            .into_iter()
            .chain([1e3, 1e9, 1e15, f64::MAX].map(|it| it.copysign(number)))
            .collect();
    }
    let (magnitude, sign) = (number.abs(), number.signum());
    let whole = magnitude.trunc();
    let mut simpler: Vec<f64> = (0..=SMALL).map(f64::from).collect();
    simpler.extend((2..22).map(|digits| 10f64.powi(digits)));
    // Past 2^53, halving the distance would take a thousand rounds.
    simpler.extend((53..1024).step_by(24).map(|bits| 2f64.powi(bits)));
    simpler.extend((1..54).map(|halvings| whole - (whole / 2f64.powi(halvings)).trunc()));
    simpler.extend((1..=SMALL).map(|less| whole - f64::from(less)));
    simpler.push(whole);
    simpler.retain(|&candidate| candidate >= 0.0 && candidate < magnitude);
    simpler.sort_by(f64::total_cmp);
    if whole < magnitude {
        let decimals = |number: f64| number.to_string().split_once('.').map_or(0, |(_, decimals)| decimals.len());
        let rounded = (1..16).filter_map(|places| format!("{magnitude:.places$}").parse().ok());
        let fractions = [0.5, 0.1, whole + 0.5, magnitude.fract()].into_iter().chain(rounded).collect::<Vec<f64>>();
        let lowered = simpler.iter().flat_map(|whole| [whole + 0.5, whole + magnitude.fract()]).collect::<Vec<_>>();
        let is_simpler = |&it: &f64| (decimals(it), it) < (decimals(magnitude), magnitude);
        simpler.extend([whole + 1.0].into_iter().chain(fractions).chain(lowered).filter(is_simpler));
    }
    let positive = (sign < 0.0).then_some(magnitude);
    simpler.into_iter().map(|candidate| candidate * sign + 0.0).chain(positive).collect()
}

fn simpler_strings(text: &JsString) -> impl Iterator<Item = JsString> {
    const A: u16 = b'a' as u16;
    let rank = |unit: u16| unit.wrapping_sub(A);
    let plainer = (0..text.len().min(64)).flat_map(move |at| {
        [A, A + 1, b'0'.into(), b'1'.into()].into_iter().filter(move |&unit| rank(unit) < rank(text[at])).map(
            move |unit| {
                let mut units = text.to_vec();
                units[at] = unit;
                units
            },
        )
    });
    shorter(text).chain([vec![A; text.len()]]).chain(plainer).map(JsString::from)
}

/// Without a run of elements, from all of them down to one. A long list only loses long runs until it is short.
fn shorter<T: Clone>(elements: &[T]) -> impl Iterator<Item = Vec<T>> {
    const MAX_CANDIDATES: usize = 200;
    let halves = std::iter::successors(Some(elements.len()), |&run| (run > 1).then(|| run.div_ceil(2)));
    let runs = halves.filter(|&run| run > 0);
    let cuts = runs.flat_map(|run| (0..elements.len()).step_by(run).map(move |start| start..start + run));
    cuts.take(MAX_CANDIDATES).map(|cut| [&elements[..cut.start], elements.get(cut.end..).unwrap_or(&[])].concat())
}
