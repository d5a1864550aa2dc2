//! Symbolic values: the structure of a value in Rust, with terms at its leaves.

use std::rc::Rc;

use super::Array;
use crate::term::{FALSE, Substitution, TRUE, Term, Terms};

/// The IR's type says how to read one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sym {
    /// A boolean, a bigint or a string.
    Scalar(Term),
    Number(Number),
    /// A tuple; a record, whose optional fields are pairs of presence and value; a map or a dictionary, as its keys
    /// and its values; or, with no parts, the only value of its type.
    Product(Rc<[Sym]>),
    /// For each member of the type that it may be: when it is, and the value then.
    Union(Rc<[Option<(Term, Sym)>]>),
    /// An array, or a set in order of insertion.
    Array(Rc<Array>),
}

/// In the Float64 encoding `value` is all there is, and the flags are false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    /// An Int or a Real, with ±2^1024 for the infinities. It means nothing for NaN.
    pub value: Term,
    pub nan: Term,
    /// That a zero is -0.
    pub minus: Term,
}

impl Number {
    pub fn plain(value: Term) -> Self {
        Self { value, nan: FALSE, minus: FALSE }
    }
}

impl Sym {
    pub fn unit() -> Self {
        Self::product([])
    }

    pub fn product(parts: impl IntoIterator<Item = Sym>) -> Self {
        Self::Product(parts.into_iter().collect())
    }

    pub fn term(&self) -> Term {
        let Self::Scalar(term) = self else { unreachable!("the IR is verified") };
        *term
    }

    pub fn number(&self) -> Number {
        let Self::Number(number) = self else { unreachable!("the IR is verified") };
        *number
    }

    pub fn parts(&self) -> &[Sym] {
        let Self::Product(parts) = self else { unreachable!("the IR is verified") };
        parts
    }

    pub fn array(&self) -> &Array {
        let Self::Array(array) = self else { unreachable!("the IR is verified") };
        array
    }

    /// The values directly inside this one.
    pub fn children(&self) -> Vec<&Sym> {
        match self {
            Self::Scalar(_) | Self::Number(_) => Vec::new(),
            Self::Product(parts) => parts.iter().collect(),
            Self::Union(members) => members.iter().flatten().map(|(_, member)| member).collect(),
            Self::Array(array) => array.parts.iter().map(|part| &part.element).collect(),
        }
    }

    pub fn map_children(&self, change: &mut dyn FnMut(&Sym) -> Sym) -> Self {
        match self {
            Self::Scalar(_) | Self::Number(_) => self.clone(),
            Self::Product(parts) => Self::product(parts.iter().map(change)),
            Self::Union(members) => {
                Self::Union(members.iter().map(|it| it.as_ref().map(|(is, member)| (*is, change(member)))).collect())
            }
            Self::Array(array) => array.map_elements(change).into(),
        }
    }

    pub fn map(&self, terms: &mut Terms, change: &mut dyn FnMut(&mut Terms, Term) -> Term) -> Self {
        match self {
            Self::Scalar(term) => Self::Scalar(change(terms, *term)),
            Self::Number(number) => {
                let [value, nan, minus] = [number.value, number.nan, number.minus].map(|term| change(terms, term));
                Self::Number(Number { value, nan, minus })
            }
            Self::Product(_) => self.map_children(&mut |part| part.map(terms, change)),
            Self::Union(members) => {
                let mut member = |(is, member): &(Term, Sym)| (change(terms, *is), member.map(terms, change));
                Self::Union(members.iter().map(|it| it.as_ref().map(&mut member)).collect())
            }
            Self::Array(array) => array.map(terms, change).into(),
        }
    }

    pub fn leaves(&self, terms: &mut Terms) -> Vec<Term> {
        let mut leaves = Vec::new();
        self.map(terms, &mut |_, term| {
            leaves.push(term);
            term
        });
        leaves
    }

    pub fn replace(&self, terms: &mut Terms, old: Term, new: Term) -> Self {
        let mut substitution = Substitution::new(terms, [(old, new)]);
        self.map(terms, &mut |terms, term| substitution.apply(terms, term))
    }
}

impl From<Array> for Sym {
    fn from(array: Array) -> Self {
        Self::Array(Rc::new(array))
    }
}

impl Terms {
    /// `a` where the condition holds and `b` elsewhere. They have one type.
    pub fn merge(&mut self, condition: Term, a: &Sym, b: &Sym) -> Sym {
        match (a, b) {
            _ if condition == FALSE => b.clone(),
            _ if condition == TRUE || a == b => a.clone(),
            (Sym::Scalar(a), Sym::Scalar(b)) => Sym::Scalar(self.ite(condition, *a, *b)),
            (Sym::Number(a), Sym::Number(b)) => {
                let nan = self.ite(condition, a.nan, b.nan);
                // A side that is NaN lends the other its place, so that it widens no range.
                let (a, b) = (if a.nan == TRUE { b } else { a }, if b.nan == TRUE { a } else { b });
                let (value, minus) = (self.ite(condition, a.value, b.value), self.ite(condition, a.minus, b.minus));
                Sym::Number(Number { value, nan, minus })
            }
            (Sym::Product(a), Sym::Product(b)) => {
                Sym::product(a.iter().zip(b.iter()).map(|(a, b)| self.merge(condition, a, b)))
            }
            (Sym::Union(a), Sym::Union(b)) => {
                let members = a.iter().zip(b.iter()).map(|pair| match pair {
                    (Some((a_is, a)), Some((b_is, b))) => {
                        Some((self.ite(condition, *a_is, *b_is), self.merge(condition, a, b)))
                    }
                    (Some((is, a)), None) => Some((self.and(condition, *is), a.clone())),
                    (None, Some((is, b))) => Some((self.ite(condition, FALSE, *is), b.clone())),
                    (None, None) => None,
                });
                Sym::Union(members.collect())
            }
            (Sym::Array(a), Sym::Array(b)) => self.merge_arrays(condition, a, b).into(),
            _ => unreachable!("the IR is verified"),
        }
    }

    /// The first case whose condition holds, or else the last.
    pub fn choose(&mut self, cases: Vec<(Term, Sym)>) -> Option<Sym> {
        let mut cases = cases.into_iter().rev();
        let (_, last) = cases.next()?;
        Some(cases.fold(last, |rest, (condition, value)| self.merge(condition, &value, &rest)))
    }
}
