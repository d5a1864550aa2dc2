//! The primitive operations, by the type of what they work on.

use std::sync::Arc;

use eutaxy_ir::{Expr, Op, Regex, Type, Value};

use super::iterate::MAX_EXPANSION;
use super::{Array, Loops, Machine, Number, Step, Sym};
use crate::term::{Domain, FALSE, Kind, LENGTHS, NUMBER_TEXT, ONE, Sort, TRUE, Term, ZERO};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Equality {
    /// `===`.
    Strict,
    /// `Object.is`.
    SameValue,
    SameValueZero,
}

impl Machine<'_> {
    pub(super) fn operate(&mut self, op: Op, values: &[Sym], operands: &[Expr], whole: &Expr) -> Step {
        let ty = &operands[0].ty;
        Ok(match (op, ty) {
            (Op::Not, _) => Sym::Scalar(self.terms.not(values[0].term())),
            (Op::Eq, _) => Sym::Scalar(self.same(&values[0], &values[1], ty, Equality::Strict)),
            (Op::SameValue, _) => Sym::Scalar(self.same(&values[0], &values[1], ty, Equality::SameValue)),
            (Op::Range, _) => self.counting(values[0].number())?.into(),
            (Op::ToString, Type::Number) => Sym::Scalar(self.number_text(values[0].number())),
            (Op::ToString, _) => Sym::Scalar(self.integer_text(values[0].term())),
            (Op::ToBigInt, _) => Sym::Scalar(self.truncated(values[0].number())),
            (Op::Pow, Type::Number) => Sym::Number(self.power(values[0].number(), values[1].number(), &whole.span)?),
            (_, Type::Number) => self.on_numbers(op, &values.iter().map(Sym::number).collect::<Vec<_>>()),
            (_, Type::BigInt) => self.on_bigints(op, &values.iter().map(Sym::term).collect::<Vec<_>>()),
            (_, Type::String) => self.on_string(op, values, &whole.ty),
            (_, Type::Array(element)) => self.on_array(op, values, element)?,
            _ => self.on_collection(op, values, ty, &whole.ty)?,
        })
    }

    /// Of two primitives.
    pub(super) fn same(&mut self, a: &Sym, b: &Sym, ty: &Type, how: Equality) -> Term {
        let (left, right) = (self.primitives(a, ty), self.primitives(b, ty));
        let mut ways = Vec::new();
        for ((a_type, a_is, a), (b_type, b_is, b)) in itertools::iproduct!(&left, &right) {
            let equal = match (a, b) {
                _ if a_type != b_type => continue,
                (Sym::Number(a), Sym::Number(b)) => self.same_number(*a, *b, how),
                (Sym::Scalar(a), Sym::Scalar(b)) => self.terms.equal(*a, *b),
                _ => TRUE,
            };
            ways.push(self.terms.all([*a_is, *b_is, equal]));
        }
        self.terms.any(ways)
    }

    fn same_number(&mut self, a: Number, b: Number, how: Equality) -> Term {
        let mut equal = self.on_numbers(Op::Eq, &[a, b]).term();
        if how == Equality::Strict {
            return equal;
        }
        if how == Equality::SameValue {
            let signs = self.same_sign_of_zero(a, b);
            equal = self.terms.and(equal, signs);
        }
        let nans = [a, b].map(|number| self.on_numbers(Op::IsNaN, &[number]).term());
        let both = self.terms.all(nans);
        self.terms.or(equal, both)
    }

    fn on_string(&mut self, op: Op, values: &[Sym], result: &Type) -> Sym {
        let text = values[0].term();
        let known = |value: &Sym| match value {
            Sym::Number(number) => self.known_double(*number).map(Value::Number),
            _ => self.terms.known_text(value.term()).map(Value::String),
        };
        if let Some(Ok(value)) =
            values.iter().map(known).collect::<Option<Vec<_>>>().map(|all| eutaxy_ir::apply(op, &all))
        {
            return self.constant(&value, result);
        }
        let text =
            if matches!(op, Op::Slice | Op::EndsWith | Op::Length) { self.split_where_known(text) } else { text };
        let length = self.terms.length(text);
        let other = || values[1].term();
        Sym::Scalar(match op {
            Op::Length => return Sym::Number(self.whole(length)),
            Op::Concat => self.terms.concat(text, other()),
            Op::Includes => self.find_text(text, other()).0,
            Op::StartsWith | Op::EndsWith => self.terms.has_affix(text, other(), op == Op::EndsWith),
            Op::IndexOf => {
                let index = self.find_text(text, other()).1;
                return Sym::Number(self.whole(index));
            }
            Op::Slice => {
                let (start, end) = self.slice_ends(values, length);
                self.terms.substring(text, start, end)
            }
            Op::Has => self.is_index(values[1].number(), length),
            Op::Get | Op::CharCode => {
                let index = self.truncated(values[1].number());
                let unit = self.terms.builtin("str.substr", &[text, index, ONE], Sort::String);
                if op == Op::Get {
                    return Sym::Scalar(unit);
                }
                let code = self.terms.builtin("str.to_code", &[unit], Sort::Int);
                let code = self.terms.max(code, ZERO);
                return Sym::Number(self.whole(code));
            }
            _ => {
                let sides = if matches!(op, Op::Lt | Op::Ge) { [text, other()] } else { [other(), text] };
                let less = self.terms.builtin("str.<", &sides, Sort::Bool);
                if matches!(op, Op::Lt | Op::Gt) { less } else { self.terms.not(less) }
            }
        })
    }

    /// A search for counterexamples has its own encoding of strings.
    fn splits_at(&self, separator: Term) -> bool {
        self.terms.is_one_unit(separator)
            && (self.settings.faithful || !matches!(self.settings.loops, Loops::Bounded(_)))
    }

    /// The same string, with each piece that is known to hold a separator taken apart there.
    fn split_where_known(&mut self, text: Term) -> Term {
        let found = self.context.settled(&self.terms).into_iter().filter(|(_, holds)| *holds);
        let found: Vec<[Term; 2]> =
            found.filter_map(|(term, _)| self.terms.parts(term, Kind::Builtin("str.contains"))).collect();
        let mut pieces = Vec::new();
        for piece in self.terms.pieces(text) {
            match found.iter().rfind(|&&[whole, separator]| whole == piece && self.splits_at(separator)) {
                Some(&[_, separator]) => pieces.extend(self.terms.split(piece, separator)),
                None => pieces.push(piece),
            }
        }
        if pieces == self.terms.pieces(text) { text } else { self.terms.joined(&pieces) }
    }

    /// `includes` and `indexOf`.
    fn find_text(&mut self, text: Term, wanted: Term) -> (Term, Term) {
        let (mut offset, mut places) = (ZERO, Vec::new());
        for piece in self.terms.searched_pieces(text, wanted) {
            let ((found, mut at), length) = (self.terms.find(piece, wanted), self.terms.length(piece));
            if self.splits_at(wanted) && !self.terms.is_constant(found) {
                let [before, ..] = self.terms.split(piece, wanted);
                at = self.terms.length(before);
            }
            let absent = self
                .context
                .settled(&self.terms)
                .into_iter()
                .any(|(it, holds)| holds && self.terms.rules_out(it, piece, wanted));
            places.push((if absent { FALSE } else { self.settle(found) }, self.terms.add(offset, at)));
            offset = self.terms.add(offset, length);
        }
        let missing = self.terms.int(-1);
        let index = places.iter().rev().fold(missing, |later, &(found, at)| self.terms.ite(found, at, later));
        (self.terms.any(places.iter().map(|(found, _)| *found)), index)
    }

    fn on_array(&mut self, op: Op, values: &[Sym], element: &Type) -> Step {
        let array = values[0].array();
        Ok(match op {
            Op::Length => Sym::Number(self.whole(array.length)),
            Op::Concat => array.concat(&mut self.terms, values[1].array()).into(),
            Op::Reverse => array.reverse(&mut self.terms).into(),
            Op::Slice => {
                let (start, end) = self.slice_ends(values, array.length);
                array.slice(&mut self.terms, start, end).into()
            }
            Op::Has => Sym::Scalar(self.is_index(values[1].number(), array.length)),
            Op::Get | Op::Put => {
                let index = self.truncated(values[1].number());
                if op == Op::Get {
                    self.element(array, index, element)
                } else {
                    self.replaced(array, index, &values[2]).into()
                }
            }
            _ => {
                // Without numbers the two equalities agree, and so share their search.
                let exact = op == Op::IndexOf && element.base().members().contains(&Type::Number);
                let how = if exact { Equality::Strict } else { Equality::SameValueZero };
                let (found, index) = self.search(array, &values[1], element, how)?;
                let missing = self.terms.int(-1);
                let index = self.terms.ite(found, index, missing);
                if op == Op::Includes { Sym::Scalar(found) } else { Sym::Number(self.whole(index)) }
            }
        })
    }

    fn is_index(&mut self, number: Number, length: Term) -> Term {
        let (whole, index) = (self.on_numbers(Op::IsInteger, &[number]).term(), self.truncated(number));
        let inside = self.terms.within(ZERO, index, length);
        self.terms.and(whole, inside)
    }

    /// The ends of `x.slice(from, to)`, in order and within the length.
    fn slice_ends(&mut self, values: &[Sym], length: Term) -> (Term, Term) {
        let [start, end] = [&values[1], &values[2]].map(|position| {
            let position = self.truncated(position.number());
            let (backwards, from_end) = (self.terms.lt(position, ZERO), self.terms.add(length, position));
            let (from_end, from_start) = (self.terms.max(from_end, ZERO), self.terms.min(length, position));
            let place = self.terms.ite(backwards, from_end, from_start);
            self.settle(place)
        });
        if start == ZERO || end == length {
            return (start, end);
        }
        let end = self.terms.max(end, start);
        (start, self.settle(end))
    }

    /// `[0, ..., count - 1]`.
    fn counting(&mut self, count: Number) -> Step<Array> {
        let length = self.truncated(count);
        let range = self.range(length).meet(LENGTHS);
        let written_out = match self.settings.loops {
            _ if range.only_value().is_some() && range.high <= MAX_EXPANSION as f64 => range.high as usize,
            Loops::Expanded if range.high <= MAX_EXPANSION as f64 => range.high as usize,
            Loops::Bounded(size) => {
                let most = (size as f64).max(range.low.min(256.0)).min(range.high).max(0.0) as usize;
                let (most_term, code) = (self.terms.int(most), self.endless().stop);
                let too_long = self.terms.lt(most_term, length);
                self.cut_short = true;
                self.stop_if(too_long, code)?;
                most
            }
            _ => {
                let index = self.terms.fresh_index(LENGTHS);
                let element = Sym::Number(self.whole(index));
                return Ok(Array::run(&mut self.terms, length, index, &element));
            }
        };
        let elements: Vec<_> = (0..written_out).map(|index| Sym::Number(self.number(index as f64))).collect();
        Ok(Array::prefix_of(&mut self.terms, length, elements))
    }

    fn integer_text(&mut self, integer: Term) -> Term {
        if self.terms[integer].cases {
            return self.terms.map_cases("text", integer, &|terms, leaf| {
                terms.text(terms.value(leaf).expect("it is a constant").to_string().as_str())
            });
        }
        let (negative, size) = (self.terms.lt(integer, ZERO), self.terms.abs(integer));
        let (negative, size) = (self.settle(negative), self.settle(size));
        let (digits, minus) = (self.terms.builtin("str.from_int", &[size], Sort::String), self.terms.text("-"));
        let signed = self.terms.concat(minus, digits);
        self.terms.ite(negative, signed, digits)
    }

    fn number_text(&mut self, number: Number) -> Term {
        if let Some(value) = self.known_double(number) {
            return self.terms.text(eutaxy_ir::number::to_string(value).as_str());
        }
        let (safe, integer) = (self.on_numbers(Op::IsSafeInteger, &[number]).term(), self.truncated(number));
        let (safe, digits) = (self.settle(safe), self.integer_text(integer));
        let value =
            if self.terms[number.value].sort == Sort::Int { self.terms.real(number.value) } else { number.value };
        let spelled = self.terms.opaque(NUMBER_TEXT, Domain::of(Sort::String), &[value]);
        let units = "+-.0123456789INaefinty".encode_utf16().map(|unit| (unit, unit)).collect();
        let pattern = Regex::Repeat { inner: Box::new(Regex::Class(units)), min: 1, max: None };
        let plausible = self.terms.raw(Kind::Matches(Arc::new(pattern)), &[spelled], Sort::Bool);
        self.terms.attach(spelled, plausible);
        let not_a_number = self.terms.text("NaN");
        let other = self.terms.ite(number.nan, not_a_number, spelled);
        self.terms.ite(safe, digits, other)
    }
}
