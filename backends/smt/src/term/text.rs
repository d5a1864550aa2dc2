//! Simplifying constructors: strings of UTF-16 units.

use eutaxy_ir::JsString;

use super::{Kind, Sort, Term, Terms, ZERO};

impl Terms {
    pub fn text(&mut self, text: impl Into<JsString>) -> Term {
        self.raw(Kind::Text(text.into()), &[], Sort::String)
    }

    pub fn concat(&mut self, a: Term, b: Term) -> Term {
        match (&self[a].kind, &self[b].kind) {
            (Kind::Text(a), Kind::Text(b)) => self.text([&a[..], &b[..]].concat()),
            (Kind::Text(empty), _) if empty.is_empty() => b,
            (_, Kind::Text(empty)) if empty.is_empty() => a,
            _ => self.raw(Kind::Concat, &[a, b], Sort::String),
        }
    }

    pub fn length(&mut self, a: Term) -> Term {
        match &self[a].kind {
            Kind::Text(text) => self.int(text.len()),
            Kind::Ite if self[a].cases => self.map_cases("length", a, &Self::length),
            _ => self.raw(Kind::Length, &[a], Sort::Int),
        }
    }

    /// The units from `start` up to `end`, both within the string.
    pub fn substring(&mut self, text: Term, start: Term, end: Term) -> Term {
        if start == ZERO && end == self.length(text) {
            return text;
        }
        let count = self.sub(end, start);
        self.builtin("str.substr", &[text, start, count], Sort::String)
    }
}
