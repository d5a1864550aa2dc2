//! What the solver prints.

use std::sync::LazyLock;

use eutaxy_ir::JsString;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Num, ToPrimitive, Zero};
use rustc_hash::FxHashMap;

use crate::term::{Kind, Term, Terms};

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/smtlib/grammar.rs"
);

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Atom(String),
    Text(String),
    List(Vec<Reply>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Bool(bool),
    /// Also a bit-vector.
    Rational(BigRational),
    Float(f64),
    Text(JsString),
}

/// The values of the terms that were asked for.
#[derive(Default)]
pub struct Model(pub(super) FxHashMap<Term, Constant>);

pub fn parse(text: &str) -> Result<Vec<Reply>, String> {
    static PARSER: LazyLock<grammar::RepliesParser> = LazyLock::new(grammar::RepliesParser::new);
    PARSER.parse(text).map_err(|error| format!("Z3's reply cannot be read: {error}"))
}

impl Reply {
    pub fn items(&self) -> &[Reply] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn atom(&self) -> Option<&str> {
        if let Self::Atom(atom) = self { Some(atom) } else { None }
    }

    /// The rest of a list that starts with this word.
    pub fn after(&self, head: &str) -> Option<&[Reply]> {
        self.items().split_first().filter(|(first, _)| first.atom() == Some(head)).map(|(_, rest)| rest)
    }

    /// `None` for an irrational number, among others.
    pub fn constant(&self) -> Option<Constant> {
        Some(match (self, self.after("fp"), self.after("_")) {
            (Self::Text(text), ..) => Constant::Text(unescaped(text)),
            (Self::Atom(word), ..) if let Ok(value) = word.parse() => Constant::Bool(value),
            (_, Some([sign, exponent, fraction]), _) => {
                let field = |reply: &Reply, shift: u32| Some(reply.rational()?.to_u64()? << shift);
                Constant::Float(f64::from_bits(field(sign, 63)? | field(exponent, 52)? | field(fraction, 0)?))
            }
            (.., Some([name, ..])) => Constant::Float(match name.atom()? {
                "+zero" => 0.0,
                "-zero" => -0.0,
                "+oo" => f64::INFINITY,
                "-oo" => f64::NEG_INFINITY,
                _ => f64::NAN,
            }),
            _ => Constant::Rational(self.rational()?),
        })
    }

    pub fn rational(&self) -> Option<BigRational> {
        match (self.after("-"), self.after("/")) {
            (Some([size]), _) => return Some(-size.rational()?),
            (_, Some([a, b])) => return Some(a.rational()? / b.rational().filter(|divisor| !divisor.is_zero())?),
            _ => {}
        }
        // A question mark ends a decimal that was cut short.
        let word = self.atom()?.trim_end_matches('?');
        let (whole, fraction) = word.split_once('.').unwrap_or((word, ""));
        let digits = match whole.split_at_checked(2) {
            Some(("#x", digits)) => BigInt::from_str_radix(digits, 16),
            Some(("#b", digits)) => BigInt::from_str_radix(digits, 2),
            _ => format!("{whole}{fraction}").parse(),
        };
        Some(BigRational::new(digits.ok()?, BigInt::from(10).pow(fraction.len() as u32)))
    }
}

fn unescaped(text: &str) -> JsString {
    let mut pieces = text.split("\\u{");
    let mut units: Vec<u16> = pieces.next().unwrap_or_default().encode_utf16().collect();
    for piece in pieces {
        match piece.split_once('}').and_then(|(digits, rest)| Some((u16::from_str_radix(digits, 16).ok()?, rest))) {
            Some((unit, rest)) => units.extend([unit].into_iter().chain(rest.encode_utf16())),
            None => units.extend("\\u{".encode_utf16().chain(piece.encode_utf16())),
        }
    }
    units.into()
}

impl Model {
    pub fn get(&self, terms: &Terms, term: Term) -> Option<Constant> {
        Some(match &terms[term].kind {
            Kind::Bool(value) => Constant::Bool(*value),
            Kind::Rational(value) => Constant::Rational((**value).clone()),
            Kind::Float(bits) => Constant::Float(f64::from_bits(*bits)),
            Kind::Text(text) => Constant::Text(text.clone()),
            _ => self.0.get(&term)?.clone(),
        })
    }

    pub fn rational(&self, terms: &Terms, term: Term) -> Option<BigRational> {
        if let Constant::Rational(value) = self.get(terms, term)? { Some(value) } else { None }
    }

    pub fn set(&mut self, term: Term, value: Option<Constant>) {
        self.0.extend(value.map(|value| (term, value)));
    }

    pub fn holds(&self, terms: &Terms, term: Term) -> bool {
        self.get(terms, term) == Some(Constant::Bool(true))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_kind_of_value() {
        let text = r#"true (- (/ 1.0 4.0)) 1.5? #xff (fp #b1 #b01111111111 #x8000000000000) (_ -oo 11 53)
            "a""\u{d800}\u{5c}u{" (root-obj (+ (^ x 2) (- 2)) 1)"#;
        let ratio = |a: i32, b: i32| Some(Constant::Rational(BigRational::new(a.into(), b.into())));
        let units = [0x61, 0x22, 0xd800, 0x5c, 0x75, 0x7b];
        assert_eq!(
            parse(text).unwrap().iter().map(Reply::constant).collect::<Vec<_>>(),
            [
                Some(Constant::Bool(true)),
                ratio(-1, 4),
                ratio(3, 2),
                ratio(255, 1),
                Some(Constant::Float(-1.5)),
                Some(Constant::Float(f64::NEG_INFINITY)),
                Some(Constant::Text(units[..].into())),
                None
            ]
        );
    }
}
