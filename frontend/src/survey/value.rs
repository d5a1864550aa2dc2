//! What the walk knows about a value, and what it learns from a condition.

use swc_core::ecma::ast::Class;

use super::shape::{Shape, Step};
use crate::ast::FunctionView;
use crate::database::File;

/// Within [`Value::Text`], these stand for unknown text, the request's method, and its path.
pub const HOLE: &str = "\u{f8f0}";
pub const METHOD: &str = "\u{f8f1}";
pub const PATH: &str = "\u{f8f2}";

#[derive(Clone, Default)]
pub enum Value<'a> {
    #[default]
    Unknown,
    Text(String),
    /// A number or a boolean.
    Constant(Shape),
    /// A regular expression or a `URLPattern`, as the route that it matches.
    Pattern(String),
    Test(Test),
    List(Vec<Value<'a>>),
    /// An object literal or an instance, by its index.
    Object(usize),
    Function(Closure<'a>),
    Class(File, &'a Class),
    Module(File),
    /// A global, such as `JSON.parse`.
    Global(String),
    /// Something that a package exports or made: the package, and an identity, since it may be a router.
    Package(String, usize),
    /// A validation library, or a schema made with it.
    Schema(Shape),
    /// Middleware that checks the request's JSON.
    Validator(Shape),
    Env,
    Binding(String),
    /// What a binding, or a library that was given the binding, handed back.
    Stub(String),
    /// The request, or a framework's context around it.
    Request,
    Url,
    /// The request's headers, query or form, and one entry of those.
    Entries(Part),
    Entry(Part, String),
    /// The path split at its slashes, from this segment on, and one segment.
    Segments(usize),
    Segment(usize),
    /// A response whose JSON is the document with this index.
    Reply(usize),
    /// The text of a document.
    Unparsed(usize),
    /// A part of a document: a body, a message, a reply or an argument.
    Data(usize, Vec<Step>),
}

#[derive(Clone)]
pub struct Closure<'a> {
    pub file: File,
    pub function: FunctionView<'a>,
    pub this: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Headers,
    Query,
    Form,
}

/// What holds when a condition is true, and when it is false.
#[derive(Clone, Default)]
pub struct Test(pub Vec<Fact>, pub Vec<Fact>);

/// Something true of the event on the way to the current statement.
#[derive(Clone, PartialEq)]
pub enum Fact {
    Method(String),
    Path(String),
    /// That it is read, or with a value, that it equals it.
    Segment(usize, Option<String>),
    Entry(Part, String, Option<String>),
    /// The request's body was read, as this document.
    Body(usize),
    /// The document with this index has this shape.
    Field(usize, Shape),
    /// This part of a document is truthy, or is not.
    Truth(usize, Vec<Step>, bool),
}

impl Fact {
    /// A read stays true after the branch or function that made it; a condition does not.
    pub fn is_read(&self) -> bool {
        matches!(self, Fact::Segment(_, None) | Fact::Entry(..) | Fact::Body(_))
    }
}

impl<'a> Value<'a> {
    pub fn holds(facts: impl IntoIterator<Item = Fact>) -> Value<'a> {
        Value::Test(Test(facts.into_iter().collect(), Vec::new()))
    }

    pub fn test(self) -> Test {
        match self {
            Value::Test(test) => test,
            Value::Data(document, path) => {
                Test(vec![Fact::Truth(document, path.clone(), true)], vec![Fact::Truth(document, path, false)])
            }
            _ => Test::default(),
        }
    }

    pub fn negated(self) -> Value<'a> {
        let Test(when_true, when_false) = self.test();
        Value::Test(Test(when_false, when_true))
    }

    pub fn or(self, other: Value<'a>) -> Value<'a> {
        if matches!(self, Value::Unknown) { other } else { self }
    }

    /// Text that is known in full.
    pub fn literal_text(&self) -> Option<&str> {
        match self {
            Value::Text(text) if ![HOLE, METHOD, PATH].iter().any(|mark| text.contains(mark)) => Some(text),
            _ => None,
        }
    }

    pub fn interpolated(&self) -> &str {
        if let Value::Text(text) = self { text } else { HOLE }
    }

    pub fn literal_shape(&self) -> Option<Shape> {
        match self {
            Value::Constant(shape) => Some(shape.clone()),
            _ => self.literal_text().map(Shape::text),
        }
    }

    /// The condition `self === other`, where one side is the event's and the other a literal.
    pub fn equals(&self, other: &Value) -> Value<'a> {
        Value::holds(self.facts_if_equal(other).or_else(|| other.facts_if_equal(self)).unwrap_or_default())
    }

    fn facts_if_equal(&self, literal: &Value) -> Option<Vec<Fact>> {
        if let Value::Data(document, path) = self {
            return Some(vec![Fact::Field(*document, literal.literal_shape()?.at(path))]);
        }
        let text = literal.literal_text().filter(|text| !text.is_empty())?.to_owned();
        Some(match self {
            Value::Segment(index) => vec![Fact::Segment(*index, Some(text))],
            Value::Entry(part, name) => vec![Fact::Entry(*part, name.clone(), Some(text))],
            Value::Text(own) if own == METHOD => vec![Fact::Method(text.to_uppercase())],
            Value::Text(own) if own == PATH => vec![Fact::Path(text)],
            Value::Text(own) if own.starts_with(METHOD) && own.ends_with(PATH) => {
                let (method, path) = text.split_at(text.find('/')?);
                vec![Fact::Method(method.trim_end_matches([' ', ':']).to_owned()), Fact::Path(path.to_owned())]
            }
            _ => return None,
        })
    }
}
