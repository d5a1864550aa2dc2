//! Hash-consed SMT terms, each with a range that holds in every model.
//!
//! Every term is total. One that was built for a path of the program means what the program does on that path, and
//! elsewhere has some other value that its range still holds.

mod arithmetic;
mod bits;
mod context;
mod logic;
mod products;
mod ranges;
mod text;
mod walk;

use std::ops::Index;
use std::rc::Rc;
use std::sync::Arc;

pub use arithmetic::{power_of_two, rational, to_double};
pub use bits::WORD;
pub use context::Context;
use eutaxy_ir::{JsString, Regex};
use eutaxy_passes::Range;
use num_rational::BigRational;
pub use products::Products;
pub use ranges::{EXACT_LIMIT, FALSE_RANGE, LENGTHS, TRUE_RANGE, TRUTHS};
use rustc_hash::FxHashMap;
pub use text::NUMBER_TEXT;
pub use walk::Substitution;

/// A term's parts are older than it, and so have smaller indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(pub u32);

pub const FALSE: Term = Term(0);
pub const TRUE: Term = Term(1);
pub const ZERO: Term = Term(2);
pub const ONE: Term = Term(3);

/// An uninterpreted constant or function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    Int,
    Real,
    String,
    Bits(u32),
    Float,
}

/// The values that a term can take. A Bool's range holds 0 for false and 1 for true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Domain {
    pub sort: Sort,
    pub range: Range,
    /// It has at most 53 significant bits, none below 2^-1074.
    pub double: bool,
}

/// A place to substitute into. None reaches the solver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    /// Of a loop's summary, by position.
    Parameter(u32),
    /// The index of an array whose elements hold arrays this many deep.
    Element(u32),
    Fresh(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Bool(bool),
    /// An Int, a Real or a bit-vector.
    Rational(Rc<BigRational>),
    Float(u64),
    Text(JsString),
    Apply(Symbol),
    Variable(Variable, Domain),
    Not,
    And,
    Ite,
    Equal,
    Le,
    Add,
    Mul,
    /// Of Reals. Like the next two, it is zero for a divisor of zero.
    Divide,
    /// Euclidean, of Ints.
    Div,
    Mod,
    ToReal,
    Floor,
    IsInt,
    /// To the nearest double, ties to even, with no largest exponent.
    Round,
    /// An Int modulo 2^32.
    ToBits,
    FromBits {
        signed: bool,
    },
    Concat,
    Length,
    Matches(Arc<Regex>),
    /// An SMT-LIB function that is never simplified.
    Builtin(&'static str),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub args: Rc<[Term]>,
    pub sort: Sort,
    pub range: Range,
    pub double: bool,
    /// It holds a variable.
    pub open: bool,
    /// It holds a [`Variable::Element`].
    pub indexed: bool,
    /// A constant, or an `Ite` with only constants at its leaves.
    pub cases: bool,
    /// Like `cases`, with bit-vectors read as integers allowed at the leaves.
    pub bitwise: bool,
}

impl Node {
    pub fn domain(&self) -> Domain {
        Domain { sort: self.sort, range: self.range, double: self.double }
    }
}

impl Domain {
    pub const fn of(sort: Sort) -> Self {
        let range = match sort {
            Sort::Bool => TRUTHS,
            Sort::Bits(32) => Range::new(0.0, u32::MAX as f64),
            _ => Range::ALL,
        };
        Self { sort, range, double: false }
    }

    pub const fn integers(range: Range) -> Self {
        Self { sort: Sort::Int, range, double: false }
    }
}

impl Sort {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Int | Self::Real)
    }
}

pub struct Terms {
    nodes: Vec<Node>,
    known: FxHashMap<(Kind, Rc<[Term]>, Sort), Term>,
    /// Rewrites that go down through `Ite`s, which would otherwise visit shared parts again and again.
    pushed: FxHashMap<(Kind, Term, Term), Term>,
    symbols: Vec<(String, Domain)>,
    named: FxHashMap<(&'static str, Vec<Sort>, Domain), Symbol>,
    attached: FxHashMap<Symbol, (Term, Term)>,
    variables: u32,
}

impl Default for Terms {
    fn default() -> Self {
        let mut terms = Self {
            nodes: Vec::new(),
            known: FxHashMap::default(),
            pushed: FxHashMap::default(),
            symbols: Vec::new(),
            named: FxHashMap::default(),
            attached: FxHashMap::default(),
            variables: 0,
        };
        let first = [false, true].map(|value| terms.raw(Kind::Bool(value), &[], Sort::Bool));
        let numbers = [0, 1].map(|value| terms.int(value));
        debug_assert_eq!((first, numbers), ([FALSE, TRUE], [ZERO, ONE]));
        terms
    }
}

impl Terms {
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// The term as it is written, with nothing simplified.
    pub fn raw(&mut self, kind: Kind, args: &[Term], sort: Sort) -> Term {
        let key = (kind, Rc::from(args), sort);
        if let Some(&term) = self.known.get(&key) {
            return term;
        }
        let (kind, args, _) = key.clone();
        let any = |test: fn(&Node) -> bool| args.iter().any(|&arg| test(&self[arg]));
        let branches = |test: fn(&Node) -> bool| kind == Kind::Ite && args[1..].iter().all(|&arg| test(&self[arg]));
        let range = self.transfer(&kind, &args, sort, &mut |arg| self[arg].range);
        let constant = matches!(kind, Kind::Rational(_) | Kind::Text(_));
        let node = Node {
            double: self.is_double(&kind, &args, sort, range),
            open: matches!(kind, Kind::Variable(..)) || any(|node| node.open),
            indexed: matches!(kind, Kind::Variable(Variable::Element(_), _)) || any(|node| node.indexed),
            cases: constant || branches(|node| node.cases),
            bitwise: sort == Sort::Int
                && range.magnitude() <= u32::MAX as f64
                && (constant || matches!(kind, Kind::FromBits { .. }) || branches(|node| node.bitwise)),
            kind,
            args,
            sort,
            range,
        };
        let term = Term(self.nodes.len() as u32);
        self.nodes.push(node);
        self.known.insert(key, term);
        term
    }

    pub fn builtin(&mut self, name: &'static str, args: &[Term], sort: Sort) -> Term {
        self.raw(Kind::Builtin(name), args, sort)
    }

    pub fn symbol(&mut self, name: &str, domain: Domain) -> Symbol {
        self.symbols.push((name.to_owned(), domain));
        Symbol(self.symbols.len() as u32 - 1)
    }

    pub fn symbol_name(&self, symbol: Symbol) -> &str {
        &self.symbols[symbol.0 as usize].0
    }

    pub fn symbol_domain(&self, symbol: Symbol) -> Domain {
        self.symbols[symbol.0 as usize].1
    }

    /// The symbols made from now on are this one and later ones.
    pub fn next_symbol(&self) -> Symbol {
        Symbol(self.symbols.len() as u32)
    }

    pub fn apply(&mut self, symbol: Symbol, args: &[Term]) -> Term {
        self.raw(Kind::Apply(symbol), args, self.symbol_domain(symbol).sort)
    }

    /// A new symbol, applied.
    pub fn unknown(&mut self, name: &str, domain: Domain, args: &[Term]) -> Term {
        let symbol = self.symbol(name, domain);
        self.apply(symbol, args)
    }

    /// The one function of this name, of which the solver is told only the domain.
    pub fn opaque(&mut self, name: &'static str, domain: Domain, args: &[Term]) -> Term {
        let key = (name, args.iter().map(|&arg| self[arg].sort).collect(), domain);
        let symbol = self.named.get(&key).copied().unwrap_or_else(|| self.symbol(name, domain));
        self.named.insert(key, symbol);
        self.apply(symbol, args)
    }

    pub fn is_opaque(&self, symbol: Symbol, name: &str) -> bool {
        self.symbol_name(symbol) == name && self.named.values().any(|named| *named == symbol)
    }

    /// Declares that what `fact` says of one application is so of every application of that symbol.
    pub fn attach(&mut self, application: Term, fact: Term) {
        let symbol = self.applied(application).expect("it is an application");
        self.attached.insert(symbol, (application, fact));
    }

    pub fn attached_to(&mut self, application: Term) -> Term {
        let found = self.applied(application).and_then(|symbol| self.attached.get(&symbol).copied());
        found.map_or(TRUE, |(example, fact)| self.replace(fact, example, application))
    }

    pub fn variable(&mut self, variable: Variable, domain: Domain) -> Term {
        self.raw(Kind::Variable(variable, domain), &[], domain.sort)
    }

    pub fn fresh_index(&mut self, range: Range) -> Term {
        self.variables += 1;
        self.variable(Variable::Fresh(self.variables), Domain::integers(range))
    }

    pub fn applied(&self, term: Term) -> Option<Symbol> {
        if let Kind::Apply(symbol) = self[term].kind { Some(symbol) } else { None }
    }

    pub fn is_constant(&self, term: Term) -> bool {
        matches!(self[term].kind, Kind::Bool(_) | Kind::Rational(_) | Kind::Float(_) | Kind::Text(_))
    }

    pub fn is_costly(&self, term: Term) -> bool {
        self.is_nonlinear(term) || self.is_string_operation(term)
    }

    /// The arguments of a term of this kind.
    pub fn parts<const N: usize>(&self, term: Term, kind: Kind) -> Option<[Term; N]> {
        if self[term].kind == kind { self[term].args[..].try_into().ok() } else { None }
    }

    /// A term of the same kind with other arguments, simplified.
    pub fn rebuild(&mut self, term: Term, args: &[Term]) -> Term {
        match (self[term].kind.clone(), args) {
            (Kind::Not, &[a]) => self.not(a),
            (Kind::And, &[a, b]) => self.and(a, b),
            (Kind::Ite, &[condition, a, b]) => self.ite(condition, a, b),
            (Kind::Equal, &[a, b]) => self.equal(a, b),
            (Kind::Le, &[a, b]) => self.le(a, b),
            (Kind::Add, &[a, b]) => self.add(a, b),
            (Kind::Mul, &[a, b]) => self.mul(a, b),
            (Kind::Divide, &[a, b]) => self.divide(a, b),
            (Kind::Div, &[a, b]) => self.div(a, b),
            (Kind::Mod, &[a, b]) => self.modulo(a, b),
            (Kind::ToReal, &[a]) => self.real(a),
            (Kind::Floor, &[a]) => self.floor(a),
            (Kind::IsInt, &[a]) => self.is_int(a),
            (Kind::Round, &[a]) => self.round(a),
            (Kind::ToBits, &[a]) => self.bits(a),
            (Kind::Concat, &[a, b]) => self.concat(a, b),
            (Kind::Length, &[a]) => self.length(a),
            (kind, _) => self.raw(kind, args, self[term].sort),
        }
    }
}

impl Index<Term> for Terms {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.nodes[term.0 as usize]
    }
}
