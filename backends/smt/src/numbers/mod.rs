//! JavaScript's numbers and bigints, in each encoding.

mod arithmetic;
mod bigint;
mod bitwise;
mod float;
mod power;
pub mod rounding;

use eutaxy_ir::{Op, Type, Value};

use crate::Encoding;
use crate::symbolic::{Machine, Number, Sym};
use crate::term::{FALSE, Kind, Sort, TRUE, Term, ZERO, to_double};

impl Machine<'_> {
    fn is_float(&self) -> bool {
        self.settings.encoding == Encoding::Float64
    }

    pub fn number(&mut self, value: f64) -> Number {
        if self.is_float() {
            return Number::plain(self.terms.float(value));
        }
        let minus = self.settings.needs.signed_zeros && value == 0.0 && value.is_sign_negative();
        let term = if value.is_nan() { ZERO } else { self.terms.double(value) };
        Number { value: term, nan: self.terms.bool(value.is_nan()), minus: self.terms.bool(minus) }
    }

    pub fn known_double(&self, Number { value, nan, minus }: Number) -> Option<f64> {
        match (&self.terms[value].kind, nan) {
            (_, TRUE) => Some(f64::NAN),
            (Kind::Float(bits), _) => Some(f64::from_bits(*bits)),
            (Kind::Rational(value), FALSE) => match (to_double(value), minus) {
                (0.0, TRUE) => Some(-0.0),
                (value, _) => (value != 0.0 || minus == FALSE).then_some(value),
            },
            _ => None,
        }
    }

    /// The number that an Int is, where it is small enough to be one.
    pub fn whole(&mut self, integer: Term) -> Number {
        Number::plain(if self.is_float() { self.terms.float_of_integer(integer) } else { integer })
    }

    /// An Int: towards zero, with 0 for NaN and ±2^1024 for the infinities.
    pub fn truncated(&mut self, number: Number) -> Term {
        if self.is_float() {
            return self.terms.integer_of_float(number.value);
        }
        let whole = self.on_numbers(Op::Trunc, &[number]).number();
        self.terms.ite(whole.nan, ZERO, whole.value)
    }

    /// The same number, with what the context settles made plain: an Int if it is known to be an integer.
    pub fn known(&mut self, number: Number) -> Number {
        let mut value = self.settle(number.value);
        if self.terms[value].sort == Sort::Real {
            let whole = [number.value, value].map(|term| self.terms.is_int(term));
            if whole.into_iter().any(|whole| self.settle(whole) == TRUE) {
                value = self.terms.floor(value);
            }
        }
        let minus = if number.minus != FALSE && self.range(value).contains(0.0) { number.minus } else { FALSE };
        Number { value, nan: self.settle(number.nan), minus }
    }

    pub fn with_known_numbers(&mut self, sym: &Sym) -> Sym {
        match sym {
            Sym::Number(number) => Sym::Number(self.known(*number)),
            // Changing an element would hide that an array has only been added to.
            Sym::Array(_) | Sym::Union(_) => sym.clone(),
            _ => sym.map_children(&mut |child| self.with_known_numbers(child)),
        }
    }

    /// Every operation on numbers that cannot be unmodelled, and gives a number or a boolean.
    pub fn on_numbers(&mut self, op: Op, operands: &[Number]) -> Sym {
        let operands: Vec<_> = operands.iter().map(|&number| self.known(number)).collect();
        if op == Op::Div && !self.is_float() && operands[1].nan != TRUE {
            let by_zero = self.terms.equal(operands[1].value, ZERO);
            self.needs.signed_zeros |= self.settle(by_zero) != FALSE;
        }
        let constants = operands.iter().map(|&number| self.known_double(number).map(Value::Number));
        match constants.collect::<Option<Vec<_>>>().map(|values| eutaxy_ir::apply(op, &values)) {
            Some(Ok(value @ Value::Number(_))) => self.constant(&value, &Type::Number),
            Some(Ok(value)) => self.constant(&value, &Type::Bool),
            _ if bitwise::is_bitwise(op) => Sym::Number(self.on_words(op, &operands)),
            _ if self.is_float() => self.terms.on_floats(op, &operands.iter().map(|it| it.value).collect::<Vec<_>>()),
            _ => self.on_exact(op, &operands),
        }
    }

    /// Of two numbers that are `===`.
    pub fn same_sign_of_zero(&mut self, a: Number, b: Number) -> Term {
        if self.is_float() {
            return self.terms.equal(a.value, b.value);
        }
        self.needs.signed_zeros |= self.range(a.value).contains(0.0) && self.range(b.value).contains(0.0);
        let (zero, same) = (self.terms.equal(a.value, ZERO), self.terms.equal(a.minus, b.minus));
        self.terms.implies(zero, same)
    }
}
