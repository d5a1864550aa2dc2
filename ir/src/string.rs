//! JavaScript strings: any sequence of UTF-16 units, lone surrogates included.

use std::fmt::{self, Write};
use std::ops::Deref;
use std::sync::Arc;

/// Orders by code unit, as JavaScript's `<` does.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct JsString(Arc<[u16]>);

impl JsString {
    /// `None` if it holds a lone surrogate.
    pub fn to_utf8(&self) -> Option<String> {
        String::from_utf16(self).ok()
    }

    pub fn is(&self, text: &str) -> bool {
        self.iter().copied().eq(text.encode_utf16())
    }

    pub fn find(&self, needle: &[u16]) -> Option<usize> {
        (0..=self.len().checked_sub(needle.len())?).find(|&at| self[at..].starts_with(needle))
    }

    /// What `for...of` yields: surrogate pairs whole, every other unit alone.
    pub fn code_points(&self) -> impl Iterator<Item = JsString> + '_ {
        char::decode_utf16(self.iter().copied()).map(|point| match point {
            Ok(character) => Self::from(&*character.encode_utf16(&mut [0; 2])),
            Err(lone) => Self::from(vec![lone.unpaired_surrogate()]),
        })
    }

    /// A string literal in printable ASCII, valid as JavaScript and as JSON.
    pub fn to_source(&self) -> String {
        let mut source = String::from('"');
        for &unit in self.iter() {
            match unit {
                0x22 => source.push_str("\\\""),
                0x5c => source.push_str("\\\\"),
                0x0a => source.push_str("\\n"),
                0x20..0x7f => source.push(char::from(unit as u8)),
                _ => write!(source, "\\u{unit:04x}").expect("writing to a string cannot fail"),
            }
        }
        source + "\""
    }

    /// The string itself, if it can be written as a property name without quotes.
    pub fn as_identifier(&self) -> Option<String> {
        self.to_utf8().filter(|text| {
            text.starts_with(|first: char| !first.is_ascii_digit())
                && text.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
        })
    }

    /// The index, if objects list this key before the others, in numeric order.
    pub fn as_array_index(&self) -> Option<u32> {
        let text = self.to_utf8()?;
        text.parse().ok().filter(|index: &u32| *index != u32::MAX && index.to_string() == text)
    }
}

impl Deref for JsString {
    type Target = [u16];

    fn deref(&self) -> &[u16] {
        &self.0
    }
}

impl From<&str> for JsString {
    fn from(text: &str) -> Self {
        text.encode_utf16().collect()
    }
}

impl From<&[u16]> for JsString {
    fn from(units: &[u16]) -> Self {
        Self(units.into())
    }
}

impl From<Vec<u16>> for JsString {
    fn from(units: Vec<u16>) -> Self {
        Self(units.into())
    }
}

impl FromIterator<u16> for JsString {
    fn from_iter<I: IntoIterator<Item = u16>>(units: I) -> Self {
        Self(units.into_iter().collect())
    }
}

/// Lossy: for names and messages.
impl fmt::Display for JsString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf16_lossy(self))
    }
}

impl fmt::Debug for JsString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_source())
    }
}
