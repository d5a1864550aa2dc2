//! Unknown arguments, declared as narrowly as a precondition allows.

use std::collections::BTreeMap;

use eutaxy_ir::{FuncId, Type};
use eutaxy_passes::Range;

use super::operations::Equality;
use super::types::{entry_types, stored_field};
use super::{Array, Facts, Loops, Machine, Number, Sym};
use crate::Encoding;
use crate::term::{Domain, FALSE, Kind, LENGTHS, Sort, Substitution, TRUE, Term, WORD, ZERO};

/// The longest input array that is written out although the size bound is smaller, because none is shorter.
const MAX_REQUIRED_LENGTH: f64 = 300.0;
/// The longest that is written out in order to prove something of it.
const MAX_EXPANDED_LENGTH: f64 = 32.0;

/// What is known of the numbers, bigints and lengths in the input, by path. It holds wherever they are present.
pub type InputFacts = BTreeMap<String, Known>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Known {
    pub range: Range,
    pub integer: bool,
    pub may_be_nan: bool,
}

pub struct Inputs {
    pub values: Vec<Sym>,
    /// What every real input satisfies.
    pub facts: Facts,
    leaves: Vec<(Place, Number)>,
}

#[derive(Clone)]
struct Place {
    /// The same for every element of an array.
    path: String,
    /// The index and the length of each run that it is in.
    runs: Vec<(Term, Term)>,
    /// That the unions around it are of the members that hold it.
    present: Term,
    /// How many arrays it is in.
    depth: u32,
}

impl Known {
    fn join(self, other: Self) -> Self {
        let (integer, may_be_nan) = (self.integer && other.integer, self.may_be_nan || other.may_be_nan);
        Self { range: self.range.join(other.range), integer, may_be_nan }
    }
}

impl Place {
    fn inner(&self, step: impl std::fmt::Display) -> Self {
        Self { path: format!("{}.{step}", self.path), ..self.clone() }
    }

    fn indices(&self) -> Vec<Term> {
        self.runs.iter().map(|(index, _)| *index).collect()
    }
}

struct Builder<'m, 'p> {
    machine: &'m mut Machine<'p>,
    known: &'m InputFacts,
    inputs: Inputs,
}

impl Machine<'_> {
    pub fn inputs(&mut self, function: FuncId, known: &InputFacts) -> Inputs {
        let function = &self.program[function];
        let inputs = Inputs { values: Vec::new(), facts: Facts::default(), leaves: Vec::new() };
        let mut builder = Builder { machine: self, known, inputs };
        for (at, &parameter) in function.parameters.iter().enumerate() {
            let path = format!("{at}.{}", function[parameter].name);
            let value =
                builder.value(&function[parameter].ty, &Place { path, runs: Vec::new(), present: TRUE, depth: 0 });
            builder.inputs.values.push(value);
        }
        builder.inputs
    }

    pub fn is_input(&self, term: Term) -> bool {
        self.terms.applied(term).is_some_and(|symbol| self.input_symbols.contains_key(&symbol))
    }

    /// What ranges show of every input that satisfies `condition`.
    pub fn input_facts(&mut self, inputs: &Inputs, condition: Term) -> InputFacts {
        let mut facts = InputFacts::new();
        self.supposing(condition, |machine| {
            (0..2).for_each(|_| machine.context.tighten(&mut machine.terms));
            for group in inputs.leaves.chunk_by(|(a, _), (b, _)| (a.present, &a.runs) == (b.present, &b.runs)) {
                let place = &group[0].0;
                machine.supposing(place.present, |machine| {
                    for &(index, length) in &place.runs {
                        machine.context.tighten(&mut machine.terms);
                        machine.assume_checked(index, length);
                    }
                    if place.present != TRUE || !place.runs.is_empty() {
                        (0..2).for_each(|_| machine.context.tighten(&mut machine.terms));
                    }
                    for (place, number) in group {
                        let number = machine.known(*number);
                        let (range, sort) = (machine.range(number.value), machine.terms[number.value].sort);
                        let known = Known { range, integer: sort == Sort::Int, may_be_nan: number.nan != FALSE };
                        if !machine.context.is_impossible() {
                            facts.entry(place.path.clone()).and_modify(|old| *old = old.join(known)).or_insert(known);
                        }
                    }
                });
            }
        });
        facts
    }

    /// Assumes of the element at `index` what each loop checked that is known to have passed all `length` of them.
    /// False if there is none.
    pub(super) fn assume_checked(&mut self, index: Term, length: Term) -> bool {
        let mut checked = false;
        for (term, holds) in self.context.settled(&self.terms) {
            let Some([walked, last]) = self.terms.parts(term, Kind::Le).filter(|_| holds) else { continue };
            let Some(&owner) = self.terms.applied(last).and_then(|it| self.owners.get(&it)) else { continue };
            let summary = &self.summaries[owner];
            let arguments = summary.parameters.iter().copied().zip(self.terms[last].args.iter().copied());
            let mut substitution = Substitution::new(&self.terms, arguments.chain([(summary.round, index)]));
            if walked == length && substitution.apply(&mut self.terms, summary.last) == last {
                let continues = substitution.apply(&mut self.terms, summary.continues);
                self.assume(continues);
                checked = true;
            }
        }
        checked
    }
}

impl Builder<'_, '_> {
    fn unknown(&mut self, place: &Place, domain: Domain) -> Term {
        let name = place.path.split_once('.').map_or("", |(_, name)| name);
        let symbol = self.machine.terms.symbol(name, domain);
        self.machine.input_symbols.insert(symbol, place.path.clone());
        self.machine.terms.apply(symbol, &place.indices())
    }

    fn flag(&mut self, place: &Place, name: &str, possible: bool) -> Term {
        if possible { self.unknown(&place.inner(name), Domain::of(Sort::Bool)) } else { FALSE }
    }

    fn integer(&mut self, place: &Place, range: Range) -> Term {
        let term = match range.only_value() {
            Some(value) => self.machine.terms.double(value),
            None => self.unknown(place, Domain::integers(range)),
        };
        self.inputs.leaves.push((place.clone(), Number::plain(term)));
        term
    }

    fn range(&self, place: &Place) -> Range {
        self.known.get(&place.path).map_or(Range::ALL, |known| known.range)
    }

    fn value(&mut self, ty: &Type, place: &Place) -> Sym {
        match ty {
            Type::Bool => Sym::Scalar(self.unknown(place, Domain::of(Sort::Bool))),
            Type::String => Sym::Scalar(self.unknown(place, Domain::of(Sort::String))),
            Type::BigInt => Sym::Scalar(self.integer(place, self.range(place))),
            Type::Number => Sym::Number(self.number(place)),
            Type::Record(fields) => Sym::product(fields.iter().map(|field| {
                let place = place.inner(field.name.to_source().trim_matches('"').replace('.', "\\."));
                let value = self.value(&field.ty, &place);
                if !field.optional {
                    return value;
                }
                let (undefined, stated) =
                    (self.machine.is(&value, &field.ty, &Type::Undefined), self.flag(&place, "?", true));
                stored_field(field, self.machine.terms.implies(undefined, stated), value)
            })),
            Type::Tuple(types) => {
                Sym::product(types.iter().enumerate().map(|(at, ty)| self.value(ty, &place.inner(at))))
            }
            Type::Union(types) => {
                let cases = self.machine.unknown_cases(types.len(), "member", &place.indices());
                let members = types.iter().zip(cases).enumerate().map(|(at, (ty, is))| {
                    let present = self.machine.terms.and(place.present, is);
                    Some((is, self.value(ty, &Place { present, ..place.inner(at) })))
                });
                Sym::Union(members.collect())
            }
            Type::Array(element) => {
                let length = self.length(element, place);
                self.array(element, length, &place.inner("element")).into()
            }
            Type::Set(key) => self.keys(key, self.range(&place.inner("length")), place).into(),
            _ => match entry_types(ty) {
                Some((key, value)) => {
                    let lengths = if *value == Type::Never { Range::ZERO } else { self.range(&place.inner("length")) };
                    let keys = self.keys(key, lengths, place);
                    let held = self.array(value, keys.length, &place.inner("value"));
                    Sym::product([keys.into(), held.into()])
                }
                None => Sym::unit(),
            },
        }
    }

    fn number(&mut self, place: &Place) -> Number {
        if self.machine.settings.encoding == Encoding::Float64 {
            return Number::plain(self.unknown(place, Domain::of(Sort::Float)));
        }
        let anything = Known { range: Range::ALL, integer: false, may_be_nan: true };
        let Known { range, integer, may_be_nan } = self.known.get(&place.path).copied().unwrap_or(anything);
        let needs = &self.machine.settings.needs;
        let (signed_zeros, signed) = (needs.signed_zeros, range.low < 0.0);
        let words = if signed { Range::new(i32::MIN.into(), i32::MAX.into()) } else { LENGTHS };
        let value = if let Some(value) = range.only_value() {
            self.machine.terms.double(value)
        } else if integer && words.covers(range) && needs.words.contains(&place.path) {
            let word = self.unknown(place, Domain { range: if signed { LENGTHS } else { range }, ..Domain::of(WORD) });
            self.machine.terms.integer_of_bits(word, signed)
        } else {
            let value =
                self.unknown(place, Domain { sort: if integer { Sort::Int } else { Sort::Real }, range, double: true });
            let in_range = self.machine.is_finite_or_infinity(value);
            self.machine.terms.attach(value, in_range);
            value
        };
        let (nan, minus) =
            (self.flag(place, "nan", may_be_nan), self.flag(place, "minus", signed_zeros && range.contains(0.0)));
        let number = Number { value, nan, minus };
        self.inputs.leaves.push((place.clone(), number));
        number
    }

    fn length(&mut self, element: &Type, place: &Place) -> Term {
        let lengths = if *element == Type::Never { Range::ZERO } else { self.range(&place.inner("length")) };
        self.length_in(lengths, place)
    }

    fn length_in(&mut self, lengths: Range, place: &Place) -> Term {
        let mut lengths = lengths.meet(LENGTHS);
        self.machine.expandable |= lengths.high <= MAX_EXPANDED_LENGTH;
        if let Loops::Bounded(size) = self.machine.settings.loops {
            let size = if place.depth == 0 || self.machine.settings.faithful { size } else { size.min(3) };
            let most = lengths.low.min(MAX_REQUIRED_LENGTH).max(size as f64);
            self.machine.cut_short |= lengths.high > most;
            lengths = Range::new(lengths.low.min(most), lengths.high.min(most));
        }
        self.integer(&place.inner("length"), lengths)
    }

    fn array(&mut self, element: &Type, length: Term, place: &Place) -> Array {
        let mut place = Place { depth: place.depth + 1, ..place.clone() };
        let longest = self.machine.terms[length].range.high;
        let written_out = match self.machine.settings.loops {
            Loops::Summarised => longest == 0.0,
            Loops::Expanded => longest <= MAX_EXPANDED_LENGTH && place.depth == 1,
            Loops::Bounded(_) => true,
        };
        if written_out {
            let distinct = self.machine.settings.distinct_elements;
            let mut elements: Vec<Sym> = Vec::new();
            for at in 0..longest as usize {
                let repeated = elements.last().filter(|_| at >= distinct).cloned();
                elements.push(repeated.unwrap_or_else(|| self.value(element, &place)));
            }
            return Array::prefix_of(&mut self.machine.terms, length, elements);
        }
        let index = self.machine.terms.fresh_index(LENGTHS);
        place.runs.push((index, length));
        let element = self.value(element, &place);
        Array::run(&mut self.machine.terms, length, index, &element)
    }

    /// An array with no key twice.
    fn keys(&mut self, key: &Type, lengths: Range, place: &Place) -> Array {
        let length = self.length_in(if *key == Type::Never { Range::ZERO } else { lengths }, place);
        let keys = self.array(key, length, &place.inner("key"));
        let machine = &mut *self.machine;
        for (at, part) in keys.parts.iter().enumerate() {
            for earlier in &keys.parts[..at] {
                let same = machine.same(&earlier.element, &part.element, key, Equality::SameValueZero);
                let distinct = Facts::of(machine.terms.not(same));
                if place.runs.is_empty() {
                    self.inputs.facts.include(&mut machine.terms, part.present, distinct);
                }
            }
            if part.run.is_some() && place.runs.is_empty() {
                let index = machine.terms.fresh_index(Range::ALL);
                let leaves = part.at(&mut machine.terms, index).leaves(&mut machine.terms);
                let position = machine.terms.unknown("position", Domain::of(Sort::Int), &leaves);
                let (inside, found) = (machine.terms.within(ZERO, index, length), machine.terms.equal(position, index));
                let rule = Facts::for_all(&mut machine.terms, index, inside, Facts::of(found), None);
                self.inputs.facts.include(&mut machine.terms, TRUE, rule);
            }
        }
        keys
    }
}
