//! Draws strings.

use eutaxy_ir::{JsString, Regex};

use super::domain::Domain;
use super::draw::{Draw, Temper};
use super::shape::Slot;

/// Names that objects inherit, text that reads as another type, and characters that take more than one unit or change
/// length with their case.
const EDGES: [&str; 26] = [
    "a",
    " ",
    "constructor",
    "\u{1f600}",
    "0",
    "__proto__",
    "A",
    "toString",
    "\n",
    "\u{e9}",
    "\u{df}",
    "undefined",
    "null",
    "-1",
    "1e3",
    "NaN",
    "\0",
    "\"'\\",
    "a b",
    " a ",
    "../",
    "a,b",
    "%",
    "$&",
    "\u{130}",
    "e\u{301}",
];

/// Text of the kinds that programs parse.
const REALISTIC: [&str; 9] = [
    "ada@example.com",
    "https://example.com/a/b?c=1#d",
    "2026-01-31",
    "2024-02-29T23:59:59.000Z",
    "123e4567-e89b-42d3-a456-426614174000",
    "12.50",
    "1.2.3",
    "Hello, World!",
    "{\"a\":1}",
];

const ALPHABETS: [&[u8]; 6] = [
    b"ab",
    b"abcdefghijklmnopqrstuvwxyz",
    b"abcdefghijklmnopqrstuvwxyz0123456789",
    b"0123456789",
    b"abcXYZ019 -_./:",
    b" !\"#$%&'()*+,-./01:;<=>?@AB[\\]^_`ab{|}~\t\n",
];

const LONE_SURROGATES: [u16; 2] = [0xd83d, 0xde00];

impl Draw<'_> {
    pub fn string(&mut self, domain: &Domain, length_slot: Slot) -> JsString {
        let mut units = std::mem::take(self.units);
        units.clear();
        if let Some(pattern) = &domain.pattern {
            self.push_match(pattern, &mut units);
        } else {
            self.push_piece(&mut units);
            if self.temper == Temper::Mixed {
                while self.rng.u8(..3) == 0 {
                    self.push_piece(&mut units);
                }
            }
            self.fit(&mut units, domain, length_slot);
        }
        let text = JsString::from(&units[..]);
        *self.units = units;
        self.remember(length_slot, (text.len() as f64).into());
        self.strings.push(text.clone());
        text
    }

    /// Adds what the domain asks for, then pads or cuts the rest to a length that it allows.
    fn fit(&mut self, units: &mut Vec<u16>, domain: &Domain, length_slot: Slot) {
        let [prefix, infix, suffix] =
            [&domain.prefix, &domain.infix, &domain.suffix].map(|it| it.as_deref().unwrap_or(&[]));
        let added = prefix.len() + infix.len() + suffix.len();
        if units.starts_with(prefix) {
            units.drain(..prefix.len());
        }
        let allowed = self.range(length_slot).contains((units.len() + added) as f64);
        if !allowed || self.temper != Temper::Simplest && self.rng.u8(..24) == 0 {
            let length = self.length(length_slot).saturating_sub(added);
            units.truncate(length);
            self.push_random(units, length - units.len());
        }
        if added > 0 {
            let middle = self.rng.usize(..=units.len());
            *units = [prefix, &units[..middle], infix, &units[middle..], suffix].concat();
        }
    }

    fn push_piece(&mut self, units: &mut Vec<u16>) {
        let choice = match self.temper {
            Temper::Simplest => return,
            Temper::Edges(featured) if featured < EDGES.len() => return units.extend(EDGES[featured].encode_utf16()),
            Temper::Edges(_) => self.rng.u8(..9),
            Temper::Small | Temper::Runs(_) => self.rng.u8(5..15),
            Temper::Mixed => self.rng.u8(..24),
            Temper::Wide => self.rng.u8(12..32),
        };
        let patterns = &self.constants.patterns;
        match choice {
            0..3 => units.extend(EDGES[self.rng.usize(..EDGES.len())].encode_utf16()),
            3 => units.push(LONE_SURROGATES[self.rng.usize(..2)]),
            4 => units.extend(REALISTIC[self.rng.usize(..REALISTIC.len())].encode_utf16()),
            5 => {}
            6..9 if !self.constants.strings.is_empty() => {
                units.extend_from_slice(&self.constants.strings[self.rng.usize(..self.constants.strings.len())]);
            }
            6..11 => units.push(self.rng.u16(97..100)),
            11..15 if !self.strings.is_empty() => {
                let earlier = &self.strings[self.rng.usize(..self.strings.len())];
                let cut = if self.rng.u8(..4) == 0 { self.rng.usize(..=earlier.len()) } else { earlier.len() };
                units.extend_from_slice(&earlier[..cut]);
            }
            16..22 if !patterns.is_empty() => {
                let pattern = &patterns[self.rng.usize(..patterns.len())];
                self.push_match(pattern, units);
            }
            15 => units.push(self.rng.u16(..)),
            _ => {
                let count = self.rng.usize(1..10);
                self.push_random(units, count);
            }
        }
    }

    fn push_random(&mut self, units: &mut Vec<u16>, count: usize) {
        let alphabet =
            if self.temper == Temper::Simplest { b"a" } else { ALPHABETS[self.rng.usize(..ALPHABETS.len())] };
        units.extend((0..count).map(|_| u16::from(alphabet[self.rng.usize(..alphabet.len())])));
    }

    fn push_match(&mut self, pattern: &Regex, units: &mut Vec<u16>) {
        match pattern {
            Regex::Class(ranges) => {
                let Some(&(low, high)) = self.rng.choice(ranges) else { return };
                let (printable_low, printable_high) = (low.max(0x20), high.min(0x7e));
                let printable = printable_low <= printable_high && self.rng.u8(..16) > 0;
                units.push(self.rng.u16(if printable { printable_low..=printable_high } else { low..=high }));
            }
            Regex::Sequence(parts) => parts.iter().for_each(|part| self.push_match(part, units)),
            Regex::Either(options) => {
                if let Some(option) = self.rng.choice(options) {
                    self.push_match(option, units);
                }
            }
            Regex::Repeat { inner, min, max } => {
                let usual = if self.rng.u8(..8) == 0 { 64 } else { 4 };
                for _ in 0..self.rng.u32(*min..=max.unwrap_or(u32::MAX).min(min.saturating_add(usual)).max(*min)) {
                    if units.len() < super::draw::MAX_LENGTH {
                        self.push_match(inner, units);
                    }
                }
            }
        }
    }
}
