//! Symbolic execution: from a function and unknown inputs to terms for its outcome.
//!
//! Both sides of a branch are run and their results merged, so the terms grow with the program and not with its paths.

mod array;
mod collections;
mod execute;
mod fixpoint;
mod inputs;
mod iterate;
mod operations;
mod recursion;
mod shape;
mod summary;
mod types;
mod value;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use array::Array;
use eutaxy_ir::{FuncId, JsString, Program, Span};
use eutaxy_passes::Range;
use indexmap::{IndexMap, IndexSet};
pub use inputs::{InputFacts, Inputs, Known};
pub use recursion::RecursiveCall;
use rustc_hash::FxHashMap;
pub use summary::{Facts, Rule, Summary, Trace};
pub use types::{entry_types, field_parts, members};
pub use value::{Number, Sym};

use crate::Encoding;
use crate::term::{Context, FALSE, ONE, Symbol, TRUE, Term, Terms, ZERO};

/// The most expressions that one execution evaluates, and the most terms that it makes.
const MAX_STEPS: u32 = 150_000;
const MAX_TERMS: usize = 60_000;

/// The code of an evaluation that does not end, or that a bound cut short.
const ENDLESS: i64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loops {
    /// By functions of the round, which holds for any number of rounds.
    Summarised,
    /// Round by round wherever ranges show that there are only a few, else summarised. No input is left out.
    Expanded,
    /// Round by round, leaving out inputs that need more than this size. It can only find counterexamples.
    Bounded(usize),
}

/// Costly parts of the encoding that are off until an execution shows that the program depends on them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub signed_zeros: bool,
    pub bit_vectors: bool,
    /// The inputs, by path, that are better declared as bit-vectors.
    pub words: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub encoding: Encoding,
    pub loops: Loops,
    pub needs: Needs,
    /// A bounded encoding must allow the real outcome of each input within its size, and not just find some.
    pub faithful: bool,
    /// In an input array that is written out, the elements after this many repeat the last of them.
    pub distinct_elements: usize,
}

impl Settings {
    pub fn new(encoding: Encoding, loops: Loops) -> Self {
        Self { encoding, loops, needs: Needs::default(), faithful: false, distinct_elements: usize::MAX }
    }
}

/// The program is too large to encode.
#[derive(Clone, Copy, Debug)]
pub struct TooLarge;

/// Why evaluating gave no value.
pub enum Halt {
    /// On every path from here it stops some other way, which the machine has noted.
    Stopped,
    TooLarge,
}

impl From<TooLarge> for Halt {
    fn from(_: TooLarge) -> Self {
        Self::TooLarge
    }
}

pub type Step<T = Sym> = Result<T, Halt>;

/// How an evaluation ends.
#[derive(Clone, Debug)]
pub struct Flow {
    /// An `Ite` of codes: 0 gives `value`, 1 continues with `next`, then [`ENDLESS`]; later ones are the reasons for
    /// being unmodelled, and negative ones the classes thrown.
    pub stop: Term,
    pub value: Option<Sym>,
    pub next: Option<Sym>,
}

pub struct Machine<'a> {
    pub program: &'a Program,
    pub settings: Settings,
    /// What this execution turned out to need. Its terms count only if the settings had all of it.
    pub needs: Needs,
    pub terms: Terms,
    pub context: Context,
    pub summaries: Vec<Summary>,
    /// The summary that each of these symbols belongs to.
    pub owners: FxHashMap<Symbol, usize>,
    pub reasons: IndexSet<(Arc<str>, Option<Span>)>,
    pub classes: IndexSet<JsString>,
    pub recursive_calls: Vec<RecursiveCall>,
    /// Whether some loop could have been written out in full.
    pub expandable: bool,
    /// Whether the size bound left any input out.
    pub cut_short: bool,
    /// The path of each symbol that is part of the input.
    pub input_symbols: FxHashMap<Symbol, String>,
    /// The kinds of search for an element, each of which is a loop of its own.
    searched: IndexSet<(eutaxy_ir::Type, operations::Equality)>,
    stop: Term,
    next: Option<Sym>,
    frame: Vec<Option<Sym>>,
    /// Results that hold under the present context.
    calls: IndexMap<(FuncId, Vec<Sym>), Flow>,
    summarised: FxHashMap<(usize, Sym), usize>,
    /// For a loop's accumulator: the parameter that starts it, and how far it can move from there.
    drifts: FxHashMap<Symbol, (usize, Range)>,
    /// The variables of the summary being made, on which any new unknown may depend.
    scope: Vec<Term>,
    /// The conditions of the branches that lead here.
    path: Vec<Term>,
    /// The arguments of each recursive function's calls in progress.
    opened: BTreeMap<FuncId, Vec<Vec<Sym>>>,
    /// What covers the results of each recursive function.
    results: BTreeMap<FuncId, Option<shape::Shape>>,
    steps: u32,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, settings: Settings) -> Self {
        Self {
            program,
            needs: settings.needs.clone(),
            settings,
            terms: Terms::default(),
            context: Context::default(),
            summaries: Vec::new(),
            owners: FxHashMap::default(),
            reasons: IndexSet::new(),
            classes: IndexSet::new(),
            recursive_calls: Vec::new(),
            expandable: false,
            cut_short: false,
            input_symbols: FxHashMap::default(),
            searched: IndexSet::new(),
            stop: ZERO,
            next: None,
            frame: Vec::new(),
            calls: IndexMap::new(),
            summarised: FxHashMap::default(),
            drifts: FxHashMap::default(),
            scope: Vec::new(),
            path: Vec::new(),
            opened: eutaxy_passes::recursive_functions(program).into_iter().map(|id| (id, Vec::new())).collect(),
            results: BTreeMap::new(),
            steps: 0,
        }
    }

    /// Calls `work` on a new machine, again and again until the settings have all that it needs.
    pub fn until_settled<T>(
        program: &'a Program,
        mut settings: Settings,
        mut work: impl FnMut(&mut Self) -> Result<T, TooLarge>,
    ) -> Result<(Self, T), TooLarge> {
        loop {
            let mut machine = Self::new(program, settings.clone());
            let result = work(&mut machine)?;
            if machine.needs == settings.needs {
                return Ok((machine, result));
            }
            settings.needs = machine.needs;
        }
    }

    /// Runs a function, on inputs for which `condition` holds.
    pub fn run(&mut self, function: FuncId, arguments: &[Sym], condition: Term) -> Result<Flow, TooLarge> {
        self.under(condition, |machine| {
            machine.context.tighten(&mut machine.terms);
            machine.call(function, arguments.to_vec())
        })
    }

    pub fn returns(&mut self, flow: &Flow) -> Term {
        self.terms.equal(flow.stop, ZERO)
    }

    pub fn returns_true(&mut self, flow: &Flow) -> Term {
        let returns = self.returns(flow);
        self.terms.and(returns, flow.value.as_ref().map_or(FALSE, Sym::term))
    }

    pub fn is_endless(&mut self, flow: &Flow) -> Term {
        let code = self.terms.int(ENDLESS);
        self.terms.equal(flow.stop, code)
    }

    pub fn is_unmodelled(&mut self, flow: &Flow) -> Term {
        let code = self.terms.int(ENDLESS);
        self.terms.lt(code, flow.stop)
    }

    pub fn throws(&mut self, flow: &Flow) -> Term {
        self.terms.lt(flow.stop, ZERO)
    }

    pub fn thrown_code(&mut self, class: &JsString) -> Term {
        let (index, _) = self.classes.insert_full(class.clone());
        self.terms.int(-1 - index as i64)
    }

    /// The reason behind a code, if it is one for being unmodelled.
    pub fn reason(&self, code: i64) -> Option<&(Arc<str>, Option<Span>)> {
        self.reasons.get_index(usize::try_from(code - ENDLESS - 1).ok()?)
    }

    pub fn range(&mut self, term: Term) -> Range {
        self.context.range(&self.terms, term)
    }

    pub fn settle(&mut self, term: Term) -> Term {
        self.context.settle(&self.terms, term)
    }

    pub fn assume(&mut self, condition: Term) {
        self.context.assume(&mut self.terms, condition);
    }

    /// Looks at terms with one more assumption.
    pub fn supposing<T>(&mut self, condition: Term, look: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.context.mark();
        self.assume(condition);
        let result = look(self);
        self.context.restore(mark);
        result
    }

    /// Evaluates where `condition` holds. Elsewhere the flow means nothing.
    fn under(&mut self, condition: Term, work: impl FnOnce(&mut Self) -> Step) -> Result<Flow, TooLarge> {
        let outer = (std::mem::replace(&mut self.stop, ZERO), self.next.take());
        let (mark, calls) = (self.context.mark(), self.calls.len());
        let reached = self.terms.equal(outer.0, ZERO);
        self.path.extend([reached, condition]);
        self.assume(condition);
        let result = eutaxy_ir::with_stack(|| work(self));
        self.path.truncate(self.path.len() - 2);
        if self.context.mark() != mark {
            self.calls.truncate(calls);
            self.context.restore(mark);
        }
        let (stop, next) = (std::mem::replace(&mut self.stop, outer.0), std::mem::replace(&mut self.next, outer.1));
        match result {
            Ok(value) => Ok(Flow { stop, value: Some(value), next }),
            Err(Halt::Stopped) => Ok(Flow { stop, value: None, next }),
            Err(Halt::TooLarge) => Err(TooLarge),
        }
    }

    /// Goes on from a flow, on the paths where it gives a value.
    fn follow(&mut self, flow: Flow) -> Step {
        let returns = self.returns(&flow);
        let reached = self.terms.equal(self.stop, ZERO);
        self.stop = self.terms.ite(reached, flow.stop, self.stop);
        self.next = flow.next;
        let value = flow.value.filter(|_| returns != FALSE).ok_or(Halt::Stopped)?;
        self.assume(returns);
        Ok(value)
    }

    fn stop_with<T>(&mut self, stop: Term) -> Step<T> {
        self.follow(Flow { stop, value: None, next: None }).and(Err(Halt::Stopped))
    }

    /// Starts the next round of the nearest loop.
    fn proceed(&mut self, state: Sym) -> Step {
        self.follow(Flow::continuing(state))
    }

    fn stop_if(&mut self, condition: Term, code: Term) -> Step<()> {
        let condition = self.settle(condition);
        let stop = self.terms.ite(condition, code, ZERO);
        self.follow(Flow { stop, value: Some(Sym::unit()), next: None }).map(drop)
    }

    pub fn unmodelled_if(&mut self, condition: Term, reason: Arc<str>, span: Option<Span>) -> Step<()> {
        let (index, _) = self.reasons.insert_full((reason, span));
        let code = self.terms.int(ENDLESS + 1 + index as i64);
        self.stop_if(condition, code)
    }

    fn endless(&mut self) -> Flow {
        Flow { stop: self.terms.int(ENDLESS), value: None, next: None }
    }

    fn either(&mut self, condition: Term, a: Flow, b: Flow) -> Flow {
        let mut merge = |a, b| match (a, b) {
            (Some(a), Some(b)) => Some(self.terms.merge(condition, &a, &b)),
            (a, b) => a.or(b),
        };
        match condition {
            TRUE => a,
            FALSE => b,
            _ => Flow {
                value: merge(a.value, b.value),
                next: merge(a.next, b.next),
                stop: self.terms.ite(condition, a.stop, b.stop),
            },
        }
    }

    fn spend(&mut self) -> Result<(), TooLarge> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.terms.count() > MAX_TERMS { Err(TooLarge) } else { Ok(()) }
    }
}

impl Flow {
    fn continuing(state: Sym) -> Self {
        Self { stop: ONE, value: None, next: Some(state) }
    }

    fn map(&self, terms: &mut Terms, change: &mut dyn FnMut(&mut Terms, Term) -> Term) -> Self {
        let [value, next] = [&self.value, &self.next].map(|sym| sym.as_ref().map(|sym| sym.map(terms, change)));
        Self { stop: change(terms, self.stop), value, next }
    }
}
