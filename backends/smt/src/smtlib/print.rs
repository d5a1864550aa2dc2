//! SMT-LIB's syntax. Users' text reaches it only escaped, or cut down to letters and digits.

use std::fmt::Write;

use eutaxy_ir::{JsString, Regex, with_stack};
use num_rational::BigRational;
use num_traits::Signed;
use pretty::RcDoc;

use crate::term::Sort;

pub type Doc = RcDoc<'static>;

const WIDTH: usize = 120;

pub fn word(text: impl Into<String>) -> Doc {
    RcDoc::text(text.into())
}

pub fn list(head: impl Into<String>, items: impl IntoIterator<Item = Doc>) -> Doc {
    let items = RcDoc::concat(items.into_iter().map(|item| RcDoc::line().append(item)));
    RcDoc::text("(").append(word(head)).append(items.nest(1)).append(")").group()
}

pub fn write_line(text: &mut String, doc: &Doc) {
    writeln!(text, "{}", doc.pretty(WIDTH)).expect("writing to a string cannot fail");
}

pub fn sort(sort: Sort) -> String {
    match sort {
        Sort::Bits(width) => format!("(_ BitVec {width})"),
        Sort::Float => "Float64".to_owned(),
        _ => format!("{sort:?}"),
    }
}

/// The number keeps it apart from every other name, SMT-LIB's own included.
pub fn name(hint: &str, number: u32) -> String {
    let plain = hint.chars().filter(|it| it.is_ascii_alphanumeric() || "._".contains(*it)).take(40);
    format!("${}!{number}", plain.collect::<String>())
}

pub fn rational(value: &BigRational, sort: Sort) -> Doc {
    let size = match sort {
        Sort::Bits(width) => format!("(_ bv{value} {width})"),
        Sort::Int => value.abs().to_string(),
        _ if value.is_integer() => format!("{}.0", value.abs()),
        _ => format!("(/ {}.0 {}.0)", value.numer().abs(), value.denom()),
    };
    word(if value.is_negative() { format!("(- {size})") } else { size })
}

pub fn float(bits: u64) -> Doc {
    word(format!("(fp #b{} #b{:011b} #x{:013x})", bits >> 63, (bits >> 52) & 0x7ff, bits & ((1 << 52) - 1)))
}

pub fn text(text: &JsString) -> Doc {
    let unit = |&unit: &u16| match u8::try_from(unit) {
        Ok(byte @ 0x20..0x7f) if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\u{{{unit:x}}}"),
    };
    word(format!("\"{}\"", text.iter().map(unit).collect::<String>()))
}

pub fn regex(pattern: &Regex) -> Doc {
    let joined = |head: &str, none: &str, mut parts: Vec<Doc>| match parts.len() {
        0 => word(none),
        1 => parts.remove(0),
        _ => list(head, parts),
    };
    let range = |&(low, high): &(u16, u16)| match [low, high].map(|unit| text(&vec![unit].into())) {
        _ if (low, high) == (0, u16::MAX) => word("re.allchar"),
        [only, _] if low == high => list("str.to_re", [only]),
        ends => list("re.range", ends),
    };
    with_stack(|| match pattern {
        Regex::Class(ranges) => joined("re.union", "re.none", ranges.iter().map(range).collect()),
        Regex::Sequence(parts) => joined("re.++", "(str.to_re \"\")", parts.iter().map(regex).collect()),
        Regex::Either(options) => joined("re.union", "re.none", options.iter().map(regex).collect()),
        Regex::Repeat { inner, min, max } => match (min, max) {
            (0, None) => list("re.*", [regex(inner)]),
            (1, None) => list("re.+", [regex(inner)]),
            (_, None) => list("re.++", [list(format!("(_ re.^ {min})"), [regex(inner)]), list("re.*", [regex(inner)])]),
            (_, Some(0)) => word("(str.to_re \"\")"),
            (_, Some(max)) => list(format!("(_ re.loop {min} {max})"), [regex(inner)]),
        },
    })
}
