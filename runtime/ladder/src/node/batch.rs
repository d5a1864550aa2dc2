//! Packs inputs for `runtime/js/src/spec-runner/inputs.ts`.
//!
//! A frame is four byte counts, then what they count: doubles, 32-bit cells, UTF-16 text and a JSON header. A value is
//! a cell with a [`Tag`] in its low four bits and a payload above, then the cells of its parts.

use eutaxy_ir::{JsString, Value};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde_json::json;

use super::Mode;
use crate::generate::Input;

const TAG_BITS: u32 = 4;
const MAX_PAYLOAD: f64 = ((1 << (31 - TAG_BITS)) - 1) as f64;

enum Tag {
    /// `undefined`, `null`, `false` or `true`.
    Constant,
    SmallInteger,
    /// By its index among the doubles.
    Number,
    /// By its length; the next cell is where its text starts.
    String,
    Array,
    /// Each field is its key's index in the header, then its value.
    Object,
    /// Like the rest, this wraps one value: here the `[key, value]` pairs of an object with a key that JSON or
    /// assignment would mishandle.
    Entries,
    BigInt,
    Set,
    Map,
    Date,
}

#[derive(Default)]
struct Packer<'a> {
    numbers: Vec<u8>,
    cells: Vec<u8>,
    text: Vec<u8>,
    /// By address, which the inputs of one property share, and which is quicker to look up than the text.
    keys: IndexMap<*const u16, &'a JsString, FxBuildHasher>,
}

pub fn frame(property: &str, inputs: &[Input], mode: Mode) -> Vec<u8> {
    let mut packer = Packer::default();
    inputs.iter().for_each(|input| packer.list(input));
    let keys: Vec<_> = packer.keys.values().map(ToString::to_string).collect();
    let header = json!({
        "property": property, "count": inputs.len(), "generated": mode.generated, "results": mode.results, "keys": keys,
    });
    let header = header.to_string();
    let sections = [&packer.numbers[..], &packer.cells, &packer.text, header.as_bytes()];
    let sizes = sections.map(|section| (section.len() as u32).to_le_bytes());
    [&[sizes.as_flattened()][..], &sections].concat().concat()
}

impl<'a> Packer<'a> {
    fn value(&mut self, value: &'a Value) {
        match value {
            Value::Undefined | Value::Opaque(_) => self.tag(Tag::Constant, 0),
            Value::Null => self.tag(Tag::Constant, 1),
            Value::Bool(value) => self.tag(Tag::Constant, 2 + usize::from(*value)),
            Value::Number(number) => self.number(*number),
            Value::String(text) => self.string(text),
            Value::Array(elements) => self.list(elements),
            Value::Object(entries) if entries.iter().all(|(key, _)| is_plain(key)) => {
                self.tag(Tag::Object, entries.len());
                for (key, value) in entries.iter() {
                    let (index, _) = self.keys.insert_full(key.as_ptr(), key);
                    self.cell(index as i32);
                    self.value(value);
                }
            }
            Value::Object(entries) => self.pairs(Tag::Entries, entries, |packer, key| packer.string(key)),
            Value::Map(entries) => self.pairs(Tag::Map, entries, Self::value),
            Value::BigInt(number) => {
                self.tag(Tag::BigInt, 0);
                self.string(&number.to_string().as_str().into());
            }
            Value::Set(elements) => {
                self.tag(Tag::Set, 0);
                self.list(elements);
            }
            Value::Date(ms) => {
                self.tag(Tag::Date, 0);
                self.number(*ms);
            }
        }
    }

    fn number(&mut self, number: f64) {
        let integer = number as i32;
        if f64::from(integer).to_bits() == number.to_bits() && number.abs() <= MAX_PAYLOAD {
            return self.cell(integer << TAG_BITS | Tag::SmallInteger as i32);
        }
        self.tag(Tag::Number, self.numbers.len() / 8);
        self.numbers.extend_from_slice(&number.to_le_bytes());
    }

    fn string(&mut self, text: &JsString) {
        self.tag(Tag::String, text.len());
        self.cell(self.text.len() as i32 / 2);
        self.text.extend(text.iter().flat_map(|unit| unit.to_le_bytes()));
    }

    fn list(&mut self, elements: &'a [Value]) {
        self.tag(Tag::Array, elements.len());
        elements.iter().for_each(|element| self.value(element));
    }

    fn pairs<K>(&mut self, tag: Tag, entries: &'a [(K, Value)], key: impl Fn(&mut Self, &'a K)) {
        self.tag(tag, 0);
        self.tag(Tag::Array, entries.len());
        for entry in entries {
            self.tag(Tag::Array, 2);
            key(self, &entry.0);
            self.value(&entry.1);
        }
    }

    fn tag(&mut self, tag: Tag, payload: usize) {
        self.cell((payload as i32) << TAG_BITS | tag as i32);
    }

    fn cell(&mut self, cell: i32) {
        self.cells.extend_from_slice(&cell.to_le_bytes());
    }
}

fn is_plain(key: &JsString) -> bool {
    key.iter().all(|&unit| unit < 0xd800) && (key.len() != 9 || !key.is("__proto__"))
}
