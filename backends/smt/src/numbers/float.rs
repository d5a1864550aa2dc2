//! Doubles as SMT-LIB's Float64: exact, and slow.

use eutaxy_ir::{Op, number};

use crate::symbolic::{Number, Sym};
use crate::term::{Kind, Sort, Term, Terms, WORD, ZERO, to_double};

const FROM_REAL: &str = "(_ to_fp 11 53) RNE";

impl Terms {
    pub(super) fn float(&mut self, value: f64) -> Term {
        self.raw(Kind::Float(number::bits(value)), &[], Sort::Float)
    }

    pub(super) fn float_of_integer(&mut self, integer: Term) -> Term {
        self.map_cases("float", integer, &|terms, leaf| match terms.value(leaf) {
            Some(value) => terms.float(to_double(&value)),
            None => {
                let real = terms.real(leaf);
                terms.builtin(FROM_REAL, &[real], Sort::Float)
            }
        })
    }

    pub(super) fn integer_of_float(&mut self, float: Term) -> Term {
        self.map_cases("integer", float, &|terms, leaf| {
            if let Kind::Float(bits) = terms[leaf].kind {
                let value = f64::from_bits(bits);
                return if value.is_nan() { ZERO } else { terms.double(value.trunc()) };
            }
            if let Some(whole) = terms.parts(leaf, Kind::Builtin(FROM_REAL)).and_then(|[real]| terms.as_int(real)) {
                return terms.round(whole);
            }
            let whole = terms.fp("fp.roundToIntegral RTZ", &[leaf]);
            let real = terms.builtin("fp.to_real", &[whole], Sort::Real);
            let [below, above] = [f64::NEG_INFINITY, f64::INFINITY].map(|value| terms.double(value));
            let [nan, infinite, negative] =
                ["fp.isNaN", "fp.isInfinite", "fp.isNegative"].map(|it| terms.test(it, &[leaf]));
            let (infinity, finite) = (terms.ite(negative, below, above), terms.floor(real));
            let defined = terms.ite(infinite, infinity, finite);
            terms.ite(nan, ZERO, defined)
        })
    }

    /// ToUint32. From 2^85 up every double is a multiple of 2^32.
    pub(super) fn word_of_float(&mut self, float: Term) -> Term {
        self.map_cases("word", float, &|terms, leaf| {
            if let Kind::Float(bits) = terms[leaf].kind {
                return terms.word(number::to_uint32(f64::from_bits(bits)));
            }
            let (size, limit) = (terms.fp("fp.abs", &[leaf]), terms.float(2f64.powi(85)));
            let wide = terms.builtin("(_ fp.to_sbv 86) RTZ", &[leaf], Sort::Bits(86));
            let (low, zero) = (terms.builtin("(_ extract 31 0)", &[wide], WORD), terms.word(0));
            let fits = terms.test("fp.lt", &[size, limit]);
            terms.ite(fits, low, zero)
        })
    }

    pub(super) fn float_of_word(&mut self, word: Term, signed: bool) -> Term {
        self.fp(if signed { FROM_REAL } else { "(_ to_fp_unsigned 11 53) RNE" }, &[word])
    }

    fn fp(&mut self, name: &'static str, args: &[Term]) -> Term {
        self.builtin(name, args, Sort::Float)
    }

    fn test(&mut self, name: &'static str, args: &[Term]) -> Term {
        self.builtin(name, args, Sort::Bool)
    }

    pub(super) fn on_floats(&mut self, op: Op, args: &[Term]) -> Sym {
        let a = args[0];
        Sym::Scalar(match op {
            Op::Eq => self.test("fp.eq", args),
            Op::Lt => self.test("fp.lt", args),
            Op::Le => self.test("fp.leq", args),
            Op::Gt => self.test("fp.gt", args),
            Op::Ge => self.test("fp.geq", args),
            Op::IsNaN => self.test("fp.isNaN", args),
            Op::IsFinite | Op::IsInteger | Op::IsSafeInteger => {
                let largest = self.float(if op == Op::IsSafeInteger { number::MAX_SAFE_INTEGER } else { f64::MAX });
                let (size, whole) = (self.fp("fp.abs", args), self.fp("fp.roundToIntegral RTZ", args));
                let (small, is_whole) = (self.test("fp.leq", &[size, largest]), self.test("fp.eq", &[whole, a]));
                if op == Op::IsFinite { small } else { self.and(small, is_whole) }
            }
            _ => return Sym::Number(Number::plain(self.compute_float(op, args))),
        })
    }

    fn compute_float(&mut self, op: Op, args: &[Term]) -> Term {
        let (a, b) = (args[0], args[args.len() - 1]);
        let [one, half] = [1.0, 0.5].map(|value| self.float(value));
        match op {
            Op::Neg => self.fp("fp.neg", args),
            Op::Abs => self.fp("fp.abs", args),
            Op::Add => self.fp("fp.add RNE", args),
            Op::Sub => self.fp("fp.sub RNE", args),
            Op::Mul => self.fp("fp.mul RNE", args),
            Op::Div => self.fp("fp.div RNE", args),
            Op::Floor => self.fp("fp.roundToIntegral RTN", args),
            Op::Ceil => self.fp("fp.roundToIntegral RTP", args),
            Op::Trunc => self.fp("fp.roundToIntegral RTZ", args),
            Op::Round => {
                let (floor, ceiling) = (self.compute_float(Op::Floor, args), self.compute_float(Op::Ceil, args));
                let middle = self.fp("fp.add RNE", &[floor, half]);
                let up = self.test("fp.geq", &[a, middle]);
                self.ite(up, ceiling, floor)
            }
            Op::Sign => {
                let (size, zero) = (self.fp("fp.abs", args), self.float(0.0));
                let (signed, unit) = (self.test("fp.gt", &[size, zero]), self.with_sign_of(one, a));
                self.ite(signed, unit, a)
            }
            Op::Rem if b == one => {
                let whole = self.compute_float(Op::Trunc, &[a]);
                let fraction = self.fp("fp.sub RNE", &[a, whole]);
                self.with_sign_of(fraction, a)
            }
            Op::Rem => {
                // `fp.rem` goes to the nearest multiple, so it may overshoot by one divisor.
                let sizes = [a, b].map(|side| self.fp("fp.abs", &[side]));
                let (nearest, zero) = (self.fp("fp.rem", &sizes), self.float(0.0));
                let (overshot, mended) =
                    (self.test("fp.lt", &[nearest, zero]), self.fp("fp.add RNE", &[nearest, sizes[1]]));
                let size = self.ite(overshot, mended, nearest);
                self.with_sign_of(size, a)
            }
            _ => {
                let (low, high) = if op == Op::Min { (a, b) } else { (b, a) };
                let (less, equal) = (self.test("fp.lt", &[low, high]), self.test("fp.eq", args));
                let (negative, nan) = (self.test("fp.isNegative", &[low]), self.test("fp.isNaN", &[a]));
                let by_sign = self.and(equal, negative);
                let first = self.any([nan, less, by_sign]);
                self.ite(first, a, b)
            }
        }
    }

    fn with_sign_of(&mut self, value: Term, sign: Term) -> Term {
        let size = self.fp("fp.abs", &[value]);
        let (negative, negated) = (self.test("fp.isNegative", &[sign]), self.fp("fp.neg", &[size]));
        self.ite(negative, negated, size)
    }
}
