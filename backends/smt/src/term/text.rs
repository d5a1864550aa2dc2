//! Simplifying constructors: strings of UTF-16 units.
//!
//! The solver is slow to see through a concatenation, so operations are carried to its pieces where they can be.

use std::sync::Arc;

use eutaxy_ir::{JsString, Regex};
use eutaxy_passes::Range;

use super::{Domain, FALSE, Kind, Sort, TRUE, Term, Terms, ZERO};

const SUBSTRING: Kind = Kind::Builtin("str.substr");
const DIGITS: Kind = Kind::Builtin("str.from_int");
/// Unknown functions that come with facts about the text of their results.
const BEFORE: &str = "before separator";
const AFTER: &str = "after separator";
pub const NUMBER_TEXT: &str = "text of number";
const MAX_PIECES: usize = 24;

impl Terms {
    pub fn text(&mut self, text: impl Into<JsString>) -> Term {
        self.raw(Kind::Text(text.into()), &[], Sort::String)
    }

    pub fn known_text(&self, term: Term) -> Option<JsString> {
        if let Kind::Text(text) = &self[term].kind { Some(text.clone()) } else { None }
    }

    pub fn concat(&mut self, a: Term, b: Term) -> Term {
        match (&self[a].kind, &self[b].kind) {
            (Kind::Text(a), Kind::Text(b)) => self.text([&a[..], &b[..]].concat()),
            (Kind::Text(empty), _) if empty.is_empty() => b,
            (_, Kind::Text(empty)) if empty.is_empty() => a,
            _ => self.raw(Kind::Concat, &[a, b], Sort::String),
        }
    }

    /// Strings whose concatenation it is.
    pub fn pieces(&self, text: Term) -> Vec<Term> {
        let mut pieces = vec![text];
        while pieces.len() < MAX_PIECES
            && let Some(at) = pieces.iter().position(|&piece| self[piece].kind == Kind::Concat)
        {
            pieces.splice(at..=at, self[pieces[at]].args.iter().copied());
        }
        pieces
    }

    pub fn joined(&mut self, pieces: &[Term]) -> Term {
        let empty = self.text("");
        pieces.iter().fold(empty, |joined, &piece| self.concat(joined, piece))
    }

    pub fn length(&mut self, text: Term) -> Term {
        match (self[text].kind.clone(), &self[text].args.clone()[..]) {
            (Kind::Text(text), _) => self.int(text.len()),
            (Kind::Ite, _) if self[text].cases => self.map_cases("length", text, &Self::length),
            (Kind::Concat, &[a, b]) => self.remembered(Kind::Length, text, text, |terms| {
                let (a, b) = (terms.length(a), terms.length(b));
                terms.add(a, b)
            }),
            _ => self.raw(Kind::Length, &[text], Sort::Int),
        }
    }

    /// The units from `start` up to `end`, both within the string.
    pub fn substring(&mut self, text: Term, mut start: Term, mut end: Term) -> Term {
        let mut pieces = &self.pieces(text)[..];
        while let [first, rest @ ..] = pieces {
            let length = self.length(*first);
            if self.le(length, start) != TRUE {
                break;
            }
            (start, end, pieces) = (self.sub(start, length), self.sub(end, length), rest);
        }
        while let [rest @ .., _] = pieces {
            let shorter = self.joined(rest);
            let length = self.length(shorter);
            if self.le(end, length) != TRUE {
                break;
            }
            pieces = rest;
        }
        let (text, count) = (self.joined(pieces), self.sub(end, start));
        let length = self.length(text);
        if pieces.is_empty() || (start == ZERO && self.le(length, end) == TRUE) {
            return text;
        }
        self.raw(SUBSTRING, &[text, start, count], Sort::String)
    }

    /// `starts_with`, or with `at_end`, `ends_with`.
    pub fn has_affix(&mut self, text: Term, affix: Term, at_end: bool) -> Term {
        let [mut text, mut affix] = [text, affix].map(|it| self.pieces(it));
        let outer = |pieces: &[Term]| if at_end { pieces.len() - 1 } else { 0 };
        while !text.is_empty() && !affix.is_empty() {
            let (own, wanted) = (outer(&text), outer(&affix));
            if text[own] == affix[wanted] {
                text.remove(own);
                affix.remove(wanted);
                continue;
            }
            let Some((a, b)) = self.known_text(text[own]).zip(self.known_text(affix[wanted])) else { break };
            let (longer, shorter) = if a.len() > b.len() { (&a, &b) } else { (&b, &a) };
            let rest = if at_end { longer.strip_suffix(&shorter[..]) } else { longer.strip_prefix(&shorter[..]) };
            let Some(rest) = rest.map(|rest| self.text(rest)) else { return FALSE };
            if a.len() > b.len() {
                text[own] = rest;
                affix.remove(wanted);
            } else {
                affix[wanted] = rest;
                text.remove(own);
            }
        }
        let sides = [self.joined(&affix), self.joined(&text)];
        if self.length(sides[0]) == ZERO {
            return TRUE;
        }
        self.builtin(if at_end { "str.suffixof" } else { "str.prefixof" }, &sides, Sort::Bool)
    }

    /// With the lengths that the pattern allows spelled out, so that ranges see them.
    pub fn matches(&mut self, text: Term, pattern: &Arc<Regex>) -> Term {
        if let Some(known) = self.known_text(text) {
            return self.bool(pattern.matches(&known));
        }
        let (length, lengths) = (self.length(text), match_lengths(pattern).meet(super::LENGTHS));
        if lengths.is_empty() {
            return FALSE;
        }
        let (least, most) = (self.double(lengths.low), self.double(lengths.high));
        let short = if lengths.high < super::LENGTHS.high { self.le(length, most) } else { TRUE };
        let parts = [self.raw(Kind::Matches(pattern.clone()), &[text], Sort::Bool), self.le(least, length), short];
        self.all(parts)
    }

    /// Whether `term` says that `text` matches a pattern that has no place for some unit of `wanted`.
    pub fn rules_out(&self, term: Term, text: Term, wanted: Term) -> bool {
        let (Kind::Matches(pattern), Some(wanted)) = (&self[term].kind, self.known_text(wanted)) else { return false };
        self[term].args[0] == text && wanted.iter().any(|&unit| !may_hold(pattern, unit))
    }

    pub fn is_one_unit(&self, text: Term) -> bool {
        self.known_text(text).is_some_and(|text| text.len() == 1)
    }

    /// The pieces that a search can look at one by one: a single unit cannot lie across two.
    pub fn searched_pieces(&self, text: Term, wanted: Term) -> Vec<Term> {
        if self.is_one_unit(wanted) { self.pieces(text) } else { vec![text] }
    }

    /// Whether `wanted` is in the string, and the first place where it then is.
    pub fn find(&mut self, text: Term, wanted: Term) -> (Term, Term) {
        let has_other_than_digits = |wanted: JsString| wanted.iter().any(|unit| !(0x30..=0x39).contains(unit));
        match (self.known_text(text), self.known_text(wanted)) {
            (Some(text), Some(wanted)) => text.find(&wanted).map_or((FALSE, ZERO), |at| (TRUE, self.int(at))),
            (_, wanted) if self[text].kind == DIGITS && wanted.clone().is_some_and(has_other_than_digits) => {
                (FALSE, ZERO)
            }
            _ => (
                self.builtin("str.contains", &[text, wanted], Sort::Bool),
                self.builtin("str.indexof", &[text, wanted, ZERO], Sort::Int),
            ),
        }
    }

    /// For a string that holds a separator of one unit: what comes before the first, it, and what comes after.
    pub fn split(&mut self, text: Term, separator: Term) -> [Term; 3] {
        let [before, after] =
            [BEFORE, AFTER].map(|name| self.opaque(name, Domain::of(Sort::String), &[text, separator]));
        [before, separator, after]
    }

    /// Whether it looks inside a string, or builds one.
    pub fn is_string_operation(&self, term: Term) -> bool {
        let is_text = |term: &Term| self[*term].sort == Sort::String;
        if let Some(symbol) = self.applied(term) {
            return [BEFORE, AFTER, NUMBER_TEXT].iter().any(|name| self.is_opaque(symbol, name));
        }
        !matches!(self[term].kind, Kind::Text(_) | Kind::Ite | Kind::Equal)
            && (is_text(&term) || self[term].args.iter().any(is_text))
    }

    /// What the parts from [`Self::split`] are.
    pub fn split_facts(&mut self, term: Term) -> Vec<Term> {
        if !self.applied(term).is_some_and(|it| self.is_opaque(it, BEFORE) || self.is_opaque(it, AFTER)) {
            return Vec::new();
        }
        let (text, separator) = (self[term].args[0], self[term].args[1]);
        let parts = self.split(text, separator);
        let (joined, (earlier, _)) = (self.joined(&parts), self.find(parts[0], separator));
        let (whole, (found, _)) = (self.equal(text, joined), self.find(text, separator));
        let first = self.and_not(whole, earlier);
        vec![self.implies(found, first)]
    }

    /// What the solver is slow to find out about digits.
    pub fn digit_facts(&mut self, term: Term) -> Vec<Term> {
        let Some([number]) = self.parts(term, DIGITS) else { return Vec::new() };
        let read = self.opaque("digits_value", Domain::of(Sort::Int), &[term]);
        let (length, range) = (self.length(term), self[number].range);
        let mut facts = vec![self.equal(read, number), self.lt(ZERO, length)];
        for digits in (1..=16)
            .filter(|&digits| 10f64.powi(digits - 1) <= range.high.max(1.0) && 10f64.powi(digits + 1) > range.low)
        {
            let (limit, digits) = (self.double(10f64.powi(digits)), self.int(digits));
            let (small, short) = (self.lt(number, limit), self.le(length, digits));
            facts.push(self.equal(small, short));
        }
        let (not_negative, all) = (self.le(ZERO, number), self.all(facts));
        vec![self.implies(not_negative, all)]
    }

    /// What is still said of a string when its operations are unknown functions.
    pub fn text_facts(&mut self, term: Term) -> Vec<Term> {
        let (kind, args) = (self[term].kind.clone(), self[term].args.clone());
        let measured = |terms: &mut Self, text: Term| terms.raw(Kind::Length, &[text], Sort::Int);
        let own = |terms: &mut Self| {
            let (measured, length) = (measured(terms, term), terms.length(term));
            terms.equal(measured, length)
        };
        match (kind, &args[..]) {
            (Kind::Text(_), _) => vec![own(self)],
            (Kind::Length, &[text]) => {
                let empty = self.text("");
                let (is_empty, zero) = (self.equal(text, empty), self.equal(term, ZERO));
                vec![self.bounds(term, self[term].domain()), self.equal(is_empty, zero)]
            }
            (Kind::Concat, &[a, b]) => {
                let starts = self.builtin("str.prefixof", &[a, term], Sort::Bool);
                let mut facts = vec![own(self), starts];
                // Adjacent parts of one string make a longer part.
                if let Some([text, start, count]) = self.parts(b, SUBSTRING) {
                    let end = self.add(start, count);
                    let [before, longer] =
                        [start, end].map(|end| self.raw(SUBSTRING, &[text, ZERO, end], Sort::String));
                    let adjacent = [self.le(ZERO, start), self.le(ZERO, count), self.equal(a, before)];
                    let (adjacent, same) = (self.all(adjacent), self.equal(term, longer));
                    facts.push(self.implies(adjacent, same));
                }
                facts
            }
            (SUBSTRING, &[text, start, count]) => {
                let (whole, length) = (self.length(text), measured(self, term));
                let rest = self.sub(whole, start);
                let (taken, inside) = (self.min(count, rest), self.le(ZERO, start));
                let taken = self.max(taken, ZERO);
                let (expected, from_start) = (self.ite(inside, taken, ZERO), self.equal(start, ZERO));
                let starts = self.builtin("str.prefixof", &[term, text], Sort::Bool);
                vec![self.equal(length, expected), self.implies(from_start, starts)]
            }
            (Kind::Builtin("str.prefixof" | "str.suffixof"), &[affix, text]) => {
                let (short, long, same) = (self.length(affix), self.length(text), self.equal(affix, text));
                let (fits, empty) = (self.le(short, long), self.equal(short, ZERO));
                vec![self.implies(term, fits), self.implies(same, term), self.implies(empty, term)]
            }
            (Kind::Builtin("str.indexof" | "str.to_code"), _) => vec![self.bounds(term, self[term].domain())],
            _ => Vec::new(),
        }
    }
}

fn match_lengths(pattern: &Regex) -> Range {
    match pattern {
        Regex::Class(_) => Range::point(1.0),
        Regex::Sequence(parts) => parts.iter().fold(Range::ZERO, |sum, part| sum + match_lengths(part)),
        Regex::Either(options) => options.iter().fold(Range::EMPTY, |all, option| all.join(match_lengths(option))),
        Regex::Repeat { inner, min, max } => {
            let repeated = match_lengths(inner) * Range::new((*min).into(), max.map_or(f64::INFINITY, f64::from));
            if *min == 0 { repeated.join(Range::ZERO) } else { repeated }
        }
    }
}

fn may_hold(pattern: &Regex, unit: u16) -> bool {
    match pattern {
        Regex::Class(ranges) => ranges.iter().any(|&(low, high)| (low..=high).contains(&unit)),
        Regex::Sequence(parts) | Regex::Either(parts) => parts.iter().any(|part| may_hold(part, unit)),
        Regex::Repeat { inner, .. } => may_hold(inner, unit),
    }
}
