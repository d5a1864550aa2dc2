//! A regular expression literal to the language of the strings that `test` accepts.

use eutaxy_ir::Regex;
use swc_ecma_regexp::ast::*;
use swc_ecma_regexp::{LiteralParser, Options};

type Ranges = Vec<(u16, u16)>;

const DIGITS: &[(u16, u16)] = &[(0x30, 0x39)];
const WORD: &[(u16, u16)] = &[(0x30, 0x39), (0x41, 0x5a), (0x5f, 0x5f), (0x61, 0x7a)];
const LINE_ENDS: &[(u16, u16)] = &[(0x0a, 0x0a), (0x0d, 0x0d), (0x2028, 0x2029)];
const SPACES: &[(u16, u16)] = &[
    (0x09, 0x0d),
    (0x20, 0x20),
    (0xa0, 0xa0),
    (0x1680, 0x1680),
    (0x2000, 0x200a),
    (0x2028, 0x2029),
    (0x202f, 0x202f),
    (0x205f, 0x205f),
    (0x3000, 0x3000),
    (0xfeff, 0xfeff),
];

/// `None` if it keeps state (`g`, `y`), looks around, refers back, or has an anchor anywhere but at an end.
pub fn parse_regex(pattern: &str, flags: &str) -> Option<Regex> {
    let (ignores_case, by_code_point) = (flags.contains('i'), flags.contains('u'));
    // With both, some letters outside ASCII fold into it.
    if !flags.chars().all(|flag| "isu".contains(flag)) || (ignores_case && by_code_point) {
        return None;
    }
    let pattern = LiteralParser::new(pattern, Some(flags), Options::default()).parse().ok()?;
    Reader { ignores_case, by_code_point, dot_is_all: flags.contains('s') }.either(&pattern.body, [true, true])
}

struct Reader {
    ignores_case: bool,
    by_code_point: bool,
    dot_is_all: bool,
}

impl Reader {
    /// `open` says at which ends the match may still start or stop anywhere in the string.
    fn either(&self, options: &Disjunction, open: [bool; 2]) -> Option<Regex> {
        let mut options: Vec<_> =
            options.body.iter().map(|option| self.sequence(&option.body, open)).collect::<Option<_>>()?;
        Some(if options.len() == 1 { options.remove(0) } else { Regex::Either(options) })
    }

    fn sequence(&self, mut terms: &[Term], mut open: [bool; 2]) -> Option<Regex> {
        let is_anchor =
            |term: Option<&Term>, kind| matches!(term, Some(Term::BoundaryAssertion(anchor)) if anchor.kind == kind);
        if open[0] && is_anchor(terms.first(), BoundaryAssertionKind::Start) {
            (terms, open[0]) = (&terms[1..], false);
        }
        if open[1] && is_anchor(terms.last(), BoundaryAssertionKind::End) {
            (terms, open[1]) = (&terms[..terms.len() - 1], false);
        }
        let part = |(at, term)| self.term(term, [open[0] && at == 0, open[1] && at + 1 == terms.len()]);
        let mut parts: Vec<_> = terms.iter().enumerate().map(part).collect::<Option<_>>()?;
        if terms.is_empty() && open.contains(&true) {
            parts.push(Regex::anything());
        }
        Some(if parts.len() == 1 { parts.remove(0) } else { Regex::Sequence(parts) })
    }

    fn term(&self, term: &Term, open: [bool; 2]) -> Option<Regex> {
        let closed = match term {
            Term::CapturingGroup(group) => return self.either(&group.body, open),
            Term::IgnoreGroup(group) if group.modifiers.is_none() => return self.either(&group.body, open),
            Term::Quantifier(repeat) => Regex::Repeat {
                inner: self.term(&repeat.body, [false, false])?.into(),
                min: repeat.min.try_into().ok()?,
                max: repeat.max.map(u32::try_from).transpose().ok()?,
            },
            Term::Character(character) => self.class(self.cased(vec![range(character, character)?])?)?,
            Term::Dot(_) => self.class(complement(if self.dot_is_all { &[] } else { LINE_ENDS }))?,
            Term::CharacterClassEscape(escape) => self.class(escaped(escape))?,
            Term::CharacterClass(class) => {
                let ranges = class.body.iter().map(|member| match member {
                    CharacterClassContents::Character(character) => self.cased(vec![range(character, character)?]),
                    CharacterClassContents::CharacterClassRange(ends) => self.cased(vec![range(&ends.min, &ends.max)?]),
                    CharacterClassContents::CharacterClassEscape(escape) => Some(escaped(escape)),
                    _ => None,
                });
                let outside = complement(&ranges.collect::<Option<Vec<_>>>()?.concat());
                self.class(if class.negative { outside } else { complement(&outside) })?
            }
            _ => return None,
        };
        let [before, after] = open.map(|is_open| is_open.then(Regex::anything));
        Some(if open == [false, false] {
            closed
        } else {
            Regex::Sequence([before, Some(closed), after].into_iter().flatten().collect())
        })
    }

    /// By code point, a class that has surrogates matches pairs of them whole, which units do not describe.
    fn class(&self, ranges: Ranges) -> Option<Regex> {
        let has_surrogates = ranges.iter().any(|&(low, high)| low <= 0xdfff && high >= 0xd800);
        (!(self.by_code_point && has_surrogates)).then_some(Regex::Class(ranges))
    }

    fn cased(&self, mut ranges: Ranges) -> Option<Ranges> {
        for (low, high) in ranges.clone().into_iter().filter(|_| self.ignores_case) {
            if high > 0x7f {
                return None;
            }
            let letters = (low as u8..=high as u8).filter(u8::is_ascii_alphabetic);
            ranges.extend(letters.map(|letter| u16::from(letter ^ 0x20)).map(|other| (other, other)));
        }
        Some(complement(&complement(&ranges)))
    }
}

fn range(low: &Character, high: &Character) -> Option<(u16, u16)> {
    Some((low.value.try_into().ok()?, high.value.try_into().ok()?))
}

fn escaped(escape: &CharacterClassEscape) -> Ranges {
    match escape.kind {
        CharacterClassEscapeKind::D => DIGITS.to_vec(),
        CharacterClassEscapeKind::W => WORD.to_vec(),
        CharacterClassEscapeKind::S => SPACES.to_vec(),
        CharacterClassEscapeKind::NegativeD => complement(DIGITS),
        CharacterClassEscapeKind::NegativeW => complement(WORD),
        CharacterClassEscapeKind::NegativeS => complement(SPACES),
    }
}

/// Sorted, and with no two ranges touching.
fn complement(ranges: &[(u16, u16)]) -> Ranges {
    let mut sorted = ranges.to_vec();
    sorted.sort_unstable();
    let (mut gaps, mut next) = (Vec::new(), Some(0));
    for (low, high) in sorted {
        let Some(start) = next else { break };
        if low > start {
            gaps.push((start, low - 1));
        }
        next = high.checked_add(1).map(|after| after.max(start));
    }
    gaps.extend(next.map(|start| (start, u16::MAX)));
    gaps
}
