//! The IR as Lean definitions.
//!
//! A number is an `Int`, a string a list of UTF-16 units, and an array, set or map a list. Each function becomes a
//! total definition that holds a stand-in value where JavaScript would throw or leave the integers. Definitions beside
//! it say where that happens (`conditions`) and what a guard tells of any double (`guards`).

mod conditions;
mod constants;
mod guards;
mod loops;
mod operations;
mod recursion;
mod rounding;
mod scope;
mod tidy;
mod types;
mod values;

use std::collections::{HashMap, HashSet};

use eutaxy_ir::{Effects, Expr, FuncId, Function, JsString, Program, Span, Type, Value, Var};
use indexmap::{IndexMap, IndexSet};

pub use self::conditions::{Check, Level};
pub use self::loops::{LoopKind, Stepper};
pub use self::recursion::{free_variables, measures};
pub use self::scope::Scope;
pub use self::tidy::tidy;
use crate::names;
use crate::prelude::{Part, Parts};
use crate::term::{Binder, Doc, Term, WIDTH, atom, global, text};

/// Something that has no meaning over the integers.
#[derive(Clone, Debug)]
pub struct Unsupported {
    pub reason: String,
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unfolding {
    Never,
    Always,
    /// It is a `match` on its argument.
    ByCases,
    Recursive,
}

pub struct Definition {
    pub text: String,
    pub unfolding: Unfolding,
    uses: IndexSet<String>,
    unsupported: Option<Unsupported>,
}

/// Which of a function's definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    Value,
    Check(Check),
    Thrown,
    /// `may` if true, else `must`.
    Guard(bool),
    Calm,
}

impl Variant {
    fn suffix(self) -> &'static str {
        match self {
            Self::Value => "",
            Self::Check(Check { level: Level::Defined, catching: false }) => ".defined",
            Self::Check(Check { level: Level::Defined, catching: true }) => ".definedOrThrows",
            Self::Check(Check { level: Level::Exact, catching: false }) => ".exact",
            Self::Check(Check { level: Level::Exact, catching: true }) => ".exactOrThrows",
            Self::Thrown => ".thrown",
            Self::Guard(true) => ".may",
            Self::Guard(false) => ".must",
            Self::Calm => ".calm",
        }
    }

    /// What it is where there is nothing to say.
    fn trivial(self) -> Term {
        atom(if self == Self::Thrown { "none" } else { "true" })
    }
}

/// A program's definitions, each made when something first refers to it.
pub struct Module<'a> {
    pub program: &'a Program,
    pub effects: Vec<Effects>,
    /// Each after those that it uses.
    definitions: IndexMap<String, Definition>,
    /// The first components of all global names.
    taken: HashSet<String>,
    function_names: Vec<String>,
    claim_names: Vec<String>,
    /// Whether each was worth a definition.
    variants: HashMap<String, bool>,
    types: HashMap<Type, types::Declared>,
    constants: HashMap<(String, Value, Type), String>,
    steppers: HashMap<(String, Expr, Vec<Var>, Type), Stepper>,
    /// The types that unions are widened to, each with the word for it.
    widenings: IndexSet<(String, Type)>,
    /// The optional fields whose presence something asks for.
    observed_fields: HashSet<JsString>,
    /// The functions in which a number may be `Js.infinity`, on which no arithmetic is defined.
    meeting_infinity: HashSet<String>,
    /// The first such thing in the definition that is being made.
    unsupported: Option<Unsupported>,
    span: Option<Span>,
}

impl<'a> Module<'a> {
    /// `program` has been through [`tidy`].
    pub fn new(program: &'a Program) -> Self {
        let mut module = Self {
            program,
            effects: program.effects(),
            definitions: IndexMap::new(),
            taken: HashSet::new(),
            function_names: Vec::new(),
            claim_names: Vec::new(),
            variants: HashMap::new(),
            types: HashMap::new(),
            constants: HashMap::new(),
            steppers: HashMap::new(),
            widenings: IndexSet::new(),
            observed_fields: types::observed_fields(program),
            meeting_infinity: operations::meeting_infinity(program),
            unsupported: None,
            span: None,
        };
        module.claim_names = program.claims.iter().map(|claim| module.reserve(&claim.name)).collect();
        module.function_names = program.functions.iter().map(|function| module.name_function(function)).collect();
        // Names depend on the order in which things are met, so that order is fixed here, whatever is asked for later.
        for id in program.function_ids() {
            module.function(id, Variant::Value);
        }
        module
    }

    fn name_function(&mut self, function: &Function) -> String {
        let of_claim = function.name.rsplit_once('.').and_then(|(claim, part)| {
            let at = self.program.claims.iter().position(|known| known.name == claim)?;
            ["when", "ensures", "subject", "sample"].contains(&part).then(|| format!("{}.{part}", self.claim_names[at]))
        });
        of_claim.unwrap_or_else(|| self.reserve(&function.name))
    }

    fn reserve(&mut self, name: &str) -> String {
        let name = names::fresh_global(name, |name| self.taken.contains(name));
        self.taken.insert(name.clone());
        name
    }

    pub fn claim_name(&self, claim: usize) -> &str {
        &self.claim_names[claim]
    }

    pub fn function_name(&self, id: FuncId) -> &str {
        &self.function_names[id.0 as usize]
    }

    pub fn effects_of(&self, expr: &Expr) -> Effects {
        Effects::of(expr, |callee| self.effects[callee.0 as usize])
    }

    /// A call of one of a function's definitions, or the trivial value if it would always give that.
    pub fn call(&mut self, id: FuncId, variant: Variant, arguments: impl IntoIterator<Item = Term>) -> Term {
        self.function(id, variant).map_or_else(|| variant.trivial(), |function| function.apply(arguments))
    }

    fn function(&mut self, id: FuncId, mut variant: Variant) -> Option<Term> {
        let throws = self.effects[id.0 as usize].throws;
        match &mut variant {
            Variant::Check(check) => check.catching &= throws,
            Variant::Thrown if !throws => return None,
            _ => {}
        }
        let function = &self.program[id];
        let name = format!("{}{}", self.function_name(id), variant.suffix());
        self.once(name, |this, name| {
            let (mut scope, binders) = this.parameters(function);
            let measure = this.recursion_measure(id, &mut scope);
            let body = this.variant_of(&scope, &function.body, variant);
            let result = match variant {
                Variant::Value => this.ty(&function.result),
                _ if body == variant.trivial() => return false,
                _ => this.variant_type(variant),
            };
            this.define(name, &binders, result, body, measure);
            true
        })
    }

    fn variant_of(&mut self, scope: &Scope, expr: &Expr, variant: Variant) -> Term {
        match variant {
            Variant::Value => self.value(scope, expr),
            Variant::Check(check) => self.check(scope, expr, check),
            Variant::Thrown => self.thrown(scope, expr),
            Variant::Guard(may) => self.guard(scope, expr, may),
            Variant::Calm => self.calm(scope, expr),
        }
    }

    fn variant_type(&mut self, variant: Variant) -> Term {
        if variant == Variant::Thrown { self.ty(&Type::String.or_undefined()) } else { atom("Bool") }
    }

    /// The definition `name`, which `make` defines on the first call, unless it returns false.
    pub fn once(&mut self, name: String, make: impl FnOnce(&mut Self, &str) -> bool) -> Option<Term> {
        if !self.variants.contains_key(&name) {
            self.variants.insert(name.clone(), true);
            let outer = self.unsupported.take();
            let made = eutaxy_ir::with_stack(|| make(self, &name));
            self.unsupported = outer;
            self.variants.insert(name.clone(), made);
        }
        self.variants[&name].then(|| global(&name))
    }

    pub fn define(&mut self, name: &str, binders: &[Binder], result: Term, body: Term, measure: Option<Term>) {
        let parameters = Doc::concat(binders.iter().map(|binder| Doc::softline().append(binder.doc())));
        let head = text(format!("def {name}")).append(parameters).append(" : ").append(result.doc(0)).append(" :=");
        let mut source = head.nest(4).append(Doc::hardline().append(body.doc(0)).nest(2)).pretty(WIDTH).to_string();
        let measure = measure.filter(|_| body.globals().any(|used| used == name));
        if let Some(measure) = &measure {
            source += &format!("\ntermination_by {measure}\ndecreasing_by all_goals assumption");
        }
        let unfolding = if measure.is_some() { Unfolding::Recursive } else { Unfolding::Always };
        self.declare(name, source, unfolding, binders.iter().map(|binder| &binder.ty).chain([&result, &body]));
    }

    fn declare<'t>(&mut self, name: &str, text: String, unfolding: Unfolding, from: impl Iterator<Item = &'t Term>) {
        let uses = from.flat_map(Term::globals).map(str::to_owned).collect();
        let unsupported = self.unsupported.take();
        self.definitions.insert(name.to_owned(), Definition { text, unfolding, uses, unsupported });
    }

    /// Notes that the definition in hand means nothing over the integers, and gives a stand-in value.
    fn refuse(&mut self, reason: impl Into<String>) -> Term {
        self.unsupported.get_or_insert(Unsupported { reason: reason.into(), span: self.span.clone() });
        atom("default")
    }

    /// All that `terms` rest on.
    pub fn needs<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> Needs<'_> {
        let mut names: IndexSet<&str> = terms.into_iter().flat_map(Term::globals).collect();
        let mut next = 0;
        while let Some(&name) = names.get_index(next) {
            names.extend(self.definitions.get(name).iter().flat_map(|found| found.uses.iter().map(String::as_str)));
            next += 1;
        }
        let definitions: Vec<_> = self.definitions.iter().filter(|(name, _)| names.contains(name.as_str())).collect();
        let mut parts: Parts = names.iter().filter_map(|name| Part::declaring(name)).chain([Part::Core]).collect();
        // The lemmas in some parts are about Lean's own operations too.
        for (sign, part) in [(" *", Part::Arithmetic), ("List ", Part::Arrays), ("Js.String", Part::Arrays)] {
            parts.extend(definitions.iter().any(|(_, found)| found.text.contains(sign)).then_some(part));
        }
        let joins_strings = |text: &str| text.contains(" ++") && text.contains("Js.String");
        parts.extend(definitions.iter().any(|(_, found)| joins_strings(&found.text)).then_some(Part::Strings));
        parts.extend(parts.clone().iter().flat_map(|part| part.needs()));
        Needs { definitions, parts }
    }
}

pub struct Needs<'m> {
    pub definitions: Vec<(&'m String, &'m Definition)>,
    pub parts: Parts,
}

impl Needs<'_> {
    pub fn unsupported(&self) -> Option<&Unsupported> {
        self.definitions.iter().find_map(|(_, definition)| definition.unsupported.as_ref())
    }
}
