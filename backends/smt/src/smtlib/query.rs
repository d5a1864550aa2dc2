//! One problem for the solver: its assertions as text, each term with the facts that come with it.

use eutaxy_ir::JsString;
use indexmap::IndexSet;
use num_traits::ToPrimitive;
use rustc_hash::{FxHashMap, FxHashSet};

use super::print::{self, Doc, list, word};
use super::reply::Constant;
use crate::numbers::rounding;
use crate::term::{Kind, Products, Sort, TRUE, Term, Terms};

/// A term larger than this gets a name, even if it is used once.
const MAX_INLINE_SIZE: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Exact,
    /// Products of unknowns and operations on strings are unknown functions with a few facts. Answers are quick, and
    /// `Unsat` still counts.
    Opaque,
}

pub struct Query {
    pub(super) script: String,
    /// Makes it Horn clauses, whose assertions are kept here and whose unknowns are variables.
    pub(super) premises: Option<Vec<Term>>,
    /// How much of the script the solver has, if it is on this query.
    pub(super) sent: Option<(u32, usize)>,
    /// Which of the solver's settings to use.
    pub tactic: usize,
    /// It is about more than linear arithmetic and unknown functions.
    pub(super) is_special: bool,
    detail: Detail,
    /// While strings are only compared for equality they are Ints, and these the constants among them.
    tokens: Option<IndexSet<JsString>>,
    hides_text: bool,
    products: Products,
    /// The operations that are unknown functions, which their place here names.
    patterns: IndexSet<(Kind, Sort)>,
    seen: FxHashSet<Term>,
    asserted: FxHashSet<Term>,
    named: FxHashSet<Term>,
    sizes: FxHashMap<Term, usize>,
    declared: FxHashSet<String>,
}

impl Query {
    /// Terms that are added later may do nothing to strings that these do not.
    pub fn new(terms: &mut Terms, assertions: &[Term], mentioned: &[Term], detail: Detail) -> Self {
        let mut query = Self::empty(terms, &terms.inside(assertions.iter().chain(mentioned).copied()), detail);
        query.add(terms, assertions, mentioned);
        query
    }

    pub(super) fn empty(terms: &Terms, expected: &[Term], detail: Detail) -> Self {
        let reads_text = expected.iter().any(|&term| terms.is_string_operation(term));
        Self {
            premises: None,
            script: String::new(),
            sent: None,
            tactic: 0,
            is_special: false,
            detail,
            tokens: (!reads_text || detail == Detail::Opaque).then(IndexSet::new),
            hides_text: reads_text && detail == Detail::Opaque,
            products: Products::default(),
            patterns: IndexSet::new(),
            seen: FxHashSet::default(),
            asserted: FxHashSet::default(),
            named: FxHashSet::default(),
            sizes: FxHashMap::default(),
            declared: FxHashSet::default(),
        }
    }

    /// For assertions that fix the unknowns. Once those are solved for, nothing special is left.
    pub fn of_fixed_inputs(terms: &mut Terms, assertions: &[Term]) -> Self {
        Self { is_special: false, ..Self::new(terms, assertions, &[], Detail::Exact) }
    }

    /// `mentioned` terms can then be assumed, and their values asked for.
    pub fn add(&mut self, terms: &mut Terms, assertions: &[Term], mentioned: &[Term]) {
        let mut assertions = assertions.to_vec();
        let mut new = terms.unseen(assertions.iter().chain(mentioned).copied(), &mut self.seen);
        let (mut next, own) = (0, new.len());
        while let Some(&term) = new.get(next) {
            // The comparisons inside a fact call for no facts of their own, or there would be no end to them.
            let mut facts = Vec::new();
            if next < own || !matches!(terms[term].kind, Kind::Le | Kind::Equal) {
                facts = [rounding::facts(terms, term), terms.digit_facts(term), terms.split_facts(term)].concat();
                facts.extend(if self.hides_text { terms.text_facts(term) } else { Vec::new() });
                facts.extend(if self.detail == Detail::Opaque { self.products.facts(terms, term) } else { Vec::new() });
            }
            let on_bits = terms.on_bit_vectors(term);
            new.extend(terms.unseen(facts.iter().copied().chain(on_bits), &mut self.seen));
            assertions.extend(facts);
            next += 1;
        }
        let mut uses = FxHashMap::<Term, usize>::default();
        for used in new.iter().flat_map(|&term| terms[term].args.iter()).chain(mentioned).chain(mentioned) {
            *uses.entry(*used).or_default() += 1;
        }
        new.sort_unstable();
        // A comparison made on bit-vectors is younger than the one that it stands for.
        for &term in &new {
            self.introduce(terms, term, &uses);
        }
        for assertion in assertions {
            if let Some(premises) = &mut self.premises {
                premises.push(assertion);
            } else if assertion != TRUE && self.asserted.insert(assertion) {
                let doc = list("assert", [self.doc(terms, assertion)]);
                print::write_line(&mut self.script, &doc);
            }
        }
    }

    fn introduce(&mut self, terms: &mut Terms, term: Term, uses: &FxHashMap<Term, usize>) -> usize {
        if let Some(&size) = self.sizes.get(&term) {
            return size;
        }
        self.is_special |= matches!(terms[term].sort, Sort::Float | Sort::Bits(_))
            || (self.detail == Detail::Exact && terms.is_costly(term));
        let parts = terms.on_bit_vectors(term).map_or_else(|| terms[term].args.to_vec(), |other| vec![other]);
        let mut size =
            1 + eutaxy_ir::with_stack(|| parts.iter().map(|&it| self.introduce(terms, it, uses)).sum::<usize>());
        if self.premises.is_some() && self.function_name(terms, term).is_some() {
            let variable = list("declare-var", [format!("t{}", term.0), self.sort(terms, term)].map(word));
            print::write_line(&mut self.script, &variable);
            self.named.insert(term);
            self.sizes.insert(term, 1);
            return 1;
        }
        if let Some(function) = self.function_name(terms, term).filter(|name| self.declared.insert(name.clone())) {
            let sorts: Vec<_> = parts.iter().map(|&part| self.sort(terms, part)).collect();
            let signature = [function, format!("({})", sorts.join(" ")), self.sort(terms, term)];
            print::write_line(&mut self.script, &list("declare-fun", signature.map(word)));
        }
        let long_constant = matches!(terms[term].kind, Kind::Rational(_)) && terms[term].range.magnitude() > 1e30;
        if (size > 1 || long_constant) && (size > MAX_INLINE_SIZE || uses.get(&term).is_some_and(|uses| *uses > 1)) {
            let head = format!("define-fun t{} () {}", term.0, self.sort(terms, term));
            let doc = list(head, [self.doc(terms, term)]);
            print::write_line(&mut self.script, &doc);
            self.named.insert(term);
            size = 1;
        }
        self.sizes.insert(term, size);
        size
    }

    pub(super) fn sort(&self, terms: &Terms, term: Term) -> String {
        print::sort(if terms[term].sort == Sort::String && self.tokens.is_some() {
            Sort::Int
        } else {
            terms[term].sort
        })
    }

    /// Of a term that the solver is to take for an unknown function.
    fn function_name(&mut self, terms: &Terms, term: Term) -> Option<String> {
        let node = &terms[term];
        let name = match node.kind {
            Kind::Apply(symbol) => return Some(print::name(terms.symbol_name(symbol), symbol.0)),
            Kind::Round => return Some(format!("round{:?}", node.sort)),
            _ if self.detail == Detail::Exact || !terms.is_costly(term) => return None,
            Kind::Builtin(name) => name,
            _ => "operation",
        };
        Some(format!("hidden.{name}.{}", self.patterns.insert_full((node.kind.clone(), node.sort)).0))
    }

    pub(super) fn doc(&mut self, terms: &mut Terms, term: Term) -> Doc {
        if self.named.contains(&term) {
            return word(format!("t{}", term.0));
        }
        if let Some(on_bits) = terms.on_bit_vectors(term) {
            return self.doc(terms, on_bits);
        }
        let node = terms[term].clone();
        let mut args: Vec<_> = node.args.iter().map(|&arg| self.doc(terms, arg)).collect();
        if let Some(function) = self.function_name(terms, term) {
            return if args.is_empty() { word(function) } else { list(function, args) };
        }
        let head = match &node.kind {
            Kind::Bool(value) => return word(value.to_string()),
            Kind::Rational(value) => return print::rational(value, node.sort),
            Kind::Float(bits) => return print::float(*bits),
            Kind::Text(text) => {
                let token = self.tokens.as_mut().map(|tokens| tokens.insert_full(text.clone()).0);
                return token.map_or_else(|| print::text(text), |token| word(token.to_string()));
            }
            Kind::Matches(pattern) => {
                args.push(print::regex(pattern));
                "str.in_re"
            }
            Kind::Not => "not",
            Kind::And => "and",
            Kind::Ite => "ite",
            Kind::Equal => "=",
            Kind::Le => "<=",
            Kind::Add => "+",
            Kind::Mul => "*",
            Kind::Divide => "/",
            Kind::Div => "div",
            Kind::Mod => "mod",
            Kind::ToReal => "to_real",
            Kind::Floor => "to_int",
            Kind::IsInt => "is_int",
            Kind::ToBits => "(_ int_to_bv 32)",
            Kind::FromBits { signed: true } => "sbv_to_int",
            Kind::FromBits { signed: false } => "ubv_to_int",
            Kind::Concat => "str.++",
            Kind::Length => "str.len",
            Kind::Builtin(name) => match name.split_once(" R") {
                // The rounding mode is an argument.
                Some((name, mode)) => {
                    args.insert(0, word(format!("R{mode}")));
                    name
                }
                None => name,
            },
            Kind::Apply(_) | Kind::Round | Kind::Variable(..) => unreachable!("no variable is left in a query"),
        };
        list(head, args)
    }

    /// What a value in the model means for a term of this sort.
    pub(super) fn read(&self, sort: Sort, value: Constant) -> Constant {
        match (&self.tokens, &value) {
            (Some(tokens), Constant::Rational(token)) if sort == Sort::String => {
                let known = token.to_usize().and_then(|token| tokens.get_index(token)).cloned();
                let spelled = (1..).map(|marks| JsString::from(format!("{}{token}", "s".repeat(marks)).as_str()));
                Constant::Text(
                    known.or_else(|| spelled.into_iter().find(|it| !tokens.contains(it))).unwrap_or_default(),
                )
            }
            _ => value,
        }
    }
}
