//! Short strings as a length and an Int for each unit. The solver searches these far better than its own strings.
//!
//! Longer strings are left out, so this can only find inputs.

use eutaxy_ir::Regex;
use eutaxy_passes::Range;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::smtlib::{Constant, Model};
use crate::term::{Domain, FALSE, Kind, Sort, Term, Terms, ZERO};

/// Of a string that is built from others.
const MAX_UNITS: usize = 128;
/// Of a number, unless it has to have more.
const DIGITS: usize = 5;
const MAX_NEW_TERMS: usize = 40_000;

/// The units past the length are zero.
#[derive(Clone)]
struct Spelled {
    length: Term,
    units: Vec<Term>,
}

#[derive(Default)]
pub struct Spelling {
    texts: FxHashMap<Term, Spelled>,
    others: FxHashMap<Term, Term>,
    conditions: Vec<Term>,
}

impl Spelling {
    /// For unknown strings of at most `size` units. `None` if the terms would be too many.
    pub fn new(terms: &mut Terms, roots: &[Term], size: usize) -> Option<Self> {
        let (mut spelling, limit) = (Self::default(), terms.count() + MAX_NEW_TERMS);
        for term in terms.inside(roots.iter().copied()) {
            if terms[term].sort == Sort::String {
                let spelled = spelling.text(terms, term, size)?;
                spelling.texts.insert(term, spelled);
            } else {
                let other = spelling.other(terms, term)?;
                spelling.others.insert(term, other);
            }
            if terms.count() > limit {
                return None;
            }
        }
        Some(spelling)
    }

    /// The terms that stand for one of the roots.
    pub fn parts(&self, root: Term) -> Vec<Term> {
        self.texts.get(&root).map_or_else(|| vec![self.others[&root]], |it| [&it.units[..], &[it.length]].concat())
    }

    pub fn condition(&self, terms: &mut Terms) -> Term {
        terms.all(self.conditions.iter().copied())
    }

    /// Gives a model the value of each string whose units it has.
    pub fn complete(&self, terms: &Terms, model: &mut Model) {
        for (&text, Spelled { length, units }) in &self.texts {
            let read = |term: Term| model.rational(terms, term).map(|value| crate::term::to_double(&value));
            let units = read(*length)
                .and_then(|length| units.iter().take(length as usize).map(|&it| Some(read(it)? as u16)).collect());
            model.set(text, units.map(Constant::Text));
        }
    }

    fn text(&mut self, terms: &mut Terms, term: Term, size: usize) -> Option<Spelled> {
        let (kind, args) = (terms[term].kind.clone(), terms[term].args.clone());
        Some(match (kind, &args[..]) {
            (Kind::Text(text), _) => {
                Spelled { length: terms.int(text.len()), units: text.iter().map(|&it| terms.int(it)).collect() }
            }
            (Kind::Apply(_), _) => {
                let length = terms.unknown("length", Domain::integers(Range::new(0.0, size as f64)), &[]);
                let units =
                    (0..size).map(|_| terms.unknown("unit", Domain::integers(Range::new(0.0, u16::MAX.into())), &[]));
                let units = units.collect_vec();
                cut_to(terms, length, units)
            }
            (Kind::Ite, [condition, a, b]) => {
                let (condition, a, b) = (self.others[condition], &self.texts[a], &self.texts[b]);
                let units = (0..a.units.len().max(b.units.len()))
                    .map(|at| terms.ite(condition, a.unit(at), b.unit(at)))
                    .collect();
                Spelled { length: terms.ite(condition, a.length, b.length), units }
            }
            (Kind::Concat, [a, b]) => {
                let (a, b) = (&self.texts[a], &self.texts[b]);
                let (length, most) = (terms.add(a.length, b.length), terms.int(MAX_UNITS));
                let units = (0..MAX_UNITS.min(a.units.len() + b.units.len())).map(|at| {
                    by_value(terms, a.length, at.min(a.units.len()), a.unit(at), |length| b.unit(at - length))
                });
                let units = units.collect();
                self.conditions.push(terms.le(length, most));
                Spelled { length, units }
            }
            (Kind::Builtin("str.substr"), [text, start, count]) => {
                let (text, start, count) = (&self.texts[text], self.others[start], self.others[count]);
                let rest = terms.sub(text.length, start);
                let taken = terms.min(count, rest);
                let most = text.units.len().min(terms[count].range.high as usize);
                let units = (0..most)
                    .map(|at| by_value(terms, start, text.units.len(), ZERO, |start| text.unit(start + at)))
                    .collect();
                let length = terms.max(taken, ZERO);
                cut_to(terms, length, units)
            }
            (Kind::Builtin("str.from_int"), [number]) => self.digits(terms, self.others[number]),
            _ => return None,
        })
    }

    fn digits(&mut self, terms: &mut Terms, number: Term) -> Spelled {
        let (range, width) = (terms[number].range, |value: f64| format!("{:.0}", value.clamp(0.0, 1e16)).len());
        let count = width(range.high).min(DIGITS.max(width(range.low)));
        let digits =
            (0..count).map(|_| terms.unknown("digit", Domain::integers(Range::new(0.0, 9.0)), &[])).collect_vec();
        let (mut sum, mut length) = (ZERO, terms.int(1));
        for (place, &digit) in digits.iter().enumerate() {
            let (weight, longer) = (terms.int(10u64.pow(place as u32)), terms.int(place + 1));
            let (part, used) = (terms.mul(weight, digit), terms.lt(ZERO, digit));
            (sum, length) = (terms.add(sum, part), terms.ite(used, longer, length));
        }
        self.conditions.push(terms.equal(sum, number));
        let codes = digits.iter().map(|&digit| terms.plus(digit, b'0'.into())).collect_vec();
        let unit = |at: usize| {
            by_value(terms, length, count, ZERO, |length| length.checked_sub(at + 1).map_or(ZERO, |it| codes[it]))
        };
        Spelled { length, units: (0..count).map(unit).collect() }
    }

    fn other(&mut self, terms: &mut Terms, term: Term) -> Option<Term> {
        let (kind, args) = (terms[term].kind.clone(), terms[term].args.clone());
        let texts = args.iter().filter_map(|arg| self.texts.get(arg)).collect_vec();
        let places = |terms: &mut Terms, text: &Spelled, wanted: &Spelled| {
            (0..=text.units.len()).map(|at| text.has_at(terms, wanted, at)).collect_vec()
        };
        Some(match (kind, &texts[..]) {
            (_, []) => {
                let new = args.iter().map(|arg| self.others[arg]).collect_vec();
                if new[..] == args[..] { term } else { terms.rebuild(term, &new) }
            }
            (Kind::Length, [text]) => text.length,
            (Kind::Builtin("str.to_code"), [text]) => text.unit(0),
            (Kind::Equal, [a, b]) => {
                let same = [terms.equal(a.length, b.length), a.has_at(terms, b, 0)];
                terms.all(same)
            }
            (Kind::Builtin("str.prefixof"), [wanted, text]) => text.has_at(terms, wanted, 0),
            (Kind::Builtin("str.suffixof"), [wanted, text]) => {
                let (start, places) = (terms.sub(text.length, wanted.length), places(terms, text, wanted));
                by_value(terms, start, text.units.len(), FALSE, |start| places[start])
            }
            (Kind::Builtin("str.contains"), [text, wanted]) => {
                let places = places(terms, text, wanted);
                terms.any(places)
            }
            (Kind::Builtin("str.indexof"), [text, wanted]) => {
                places(terms, text, wanted).into_iter().enumerate().rev().fold(terms.int(-1), |later, (at, here)| {
                    let at = terms.int(at);
                    terms.ite(here, at, later)
                })
            }
            (Kind::Builtin("str.<"), [a, b]) => {
                (0..a.units.len().max(b.units.len())).rev().fold(terms.lt(a.length, b.length), |later, at| {
                    let (same, less) = (terms.equal(a.unit(at), b.unit(at)), terms.lt(a.unit(at), b.unit(at)));
                    terms.ite(same, later, less)
                })
            }
            (Kind::Matches(pattern), [text]) => {
                let starts = (0..=text.units.len()).map(|at| terms.bool(at == 0)).collect();
                let ends = text.advance(terms, &pattern, starts);
                by_value(terms, text.length, text.units.len(), FALSE, |length| ends[length])
            }
            _ => return None,
        })
    }
}

impl Spelled {
    fn unit(&self, at: usize) -> Term {
        self.units.get(at).copied().unwrap_or(ZERO)
    }

    fn has_at(&self, terms: &mut Terms, wanted: &Self, start: usize) -> Term {
        let end = terms.plus(wanted.length, start as i64);
        let fits = terms.le(end, self.length);
        wanted.units.iter().enumerate().fold(fits, |so_far, (at, &unit)| {
            let (index, same) = (terms.int(at), terms.equal(unit, self.unit(start + at)));
            let inside = terms.lt(index, wanted.length);
            let matched = terms.implies(inside, same);
            terms.and(so_far, matched)
        })
    }

    /// When a match can end at each place, given when it can start at each.
    fn advance(&self, terms: &mut Terms, pattern: &Regex, starts: Vec<Term>) -> Vec<Term> {
        let either =
            |terms: &mut Terms, a: &[Term], b: &[Term]| a.iter().zip(b).map(|(&a, &b)| terms.or(a, b)).collect_vec();
        let none = vec![FALSE; starts.len()];
        match pattern {
            Regex::Class(ranges) => {
                let ends = self.units.iter().zip(starts).map(|(&unit, start)| {
                    let inside = ranges.iter().map(|&(low, high)| {
                        let (low, high) = (terms.int(low), terms.int(high));
                        terms.between(low, unit, high)
                    });
                    let inside = inside.collect_vec();
                    let inside = terms.any(inside);
                    terms.and(start, inside)
                });
                [FALSE].into_iter().chain(ends).collect()
            }
            Regex::Sequence(parts) => parts.iter().fold(starts, |starts, part| self.advance(terms, part, starts)),
            Regex::Either(options) => options.iter().fold(none, |ends, option| {
                let own = self.advance(terms, option, starts.clone());
                either(terms, &ends, &own)
            }),
            Regex::Repeat { inner, min, max } => {
                let (mut ends, mut reached) = (none, starts);
                let (least, rounds) =
                    ((*min as usize).min(reached.len()), max.map_or(usize::MAX, |max| (max - min) as usize));
                for round in 0..=least + rounds.min(reached.len()) {
                    if round >= least {
                        ends = either(terms, &ends, &reached);
                    }
                    if reached.iter().all(|&it| it == FALSE) || terms.count() > 4 * MAX_NEW_TERMS {
                        break;
                    }
                    reached = self.advance(terms, inner, reached);
                }
                ends
            }
        }
    }
}

fn cut_to(terms: &mut Terms, length: Term, units: Vec<Term>) -> Spelled {
    let units = units.into_iter().enumerate().map(|(at, unit)| {
        let index = terms.int(at);
        let inside = terms.lt(index, length);
        terms.ite(inside, unit, ZERO)
    });
    Spelled { length, units: units.collect() }
}

/// `case(value)` for a value from 0 to `most`, and else `otherwise`.
fn by_value(terms: &mut Terms, value: Term, most: usize, otherwise: Term, case: impl Fn(usize) -> Term) -> Term {
    let range = terms[value].range;
    (0..=most).rev().filter(|&it| range.contains(it as f64)).fold(otherwise, |rest, it| {
        let constant = terms.int(it);
        let here = terms.equal(value, constant);
        terms.ite(here, case(it), rest)
    })
}
