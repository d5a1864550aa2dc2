//! The queries of one search, and the budget that they share.

use std::sync::atomic::Ordering;
use std::time::Duration;

use itertools::Itertools;
use num_traits::ToPrimitive;

use super::print::{self, list};
use super::reply::{self, Reply};
use super::{Model, Query};
use crate::term::{Term, Terms};
use crate::{Options, Solver, SolverError};

/// What a query costs at the least, so that many trivial ones also use up the budget.
const QUERY_COST: u64 = 5_000;
/// Behind `rlimit`, for the parts of Z3 that do not count their work.
const WALL_CLOCK: Duration = Duration::from_secs(10);
/// The search ends once the clock has ended this many queries.
const MAX_TIMEOUTS: u32 = 2;

/// How long Z3 takes varies wildly with these, so a few short tries beat one long one.
/// Each is an arithmetic solver, and whether Z3 chooses its own preprocessing by the kind of problem. That is best for
/// floats, bit-vectors and products, and poor for integers with many `ite`s.
const TACTICS: [(u8, bool); 3] = [(6, false), (2, false), (6, true)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Sat,
    Unsat,
    Unknown,
}

/// The search cannot go on.
#[derive(Clone, Debug)]
pub struct Interrupted(pub String);

pub struct Session<'a> {
    solver: &'a mut dyn Solver,
    options: &'a Options,
    pub text: String,
    pub queries: u32,
    pub spent: u64,
    /// What may be spent in all. Past it every answer is `Unknown`.
    pub budget: u64,
    /// How many queries the clock or the memory ended.
    pub timeouts: u32,
    /// Changes whenever the solver forgets what it was sent.
    generation: u32,
    counter: u64,
}

impl<'a> Session<'a> {
    pub fn new(solver: &'a mut dyn Solver, options: &'a Options, budget: u64) -> Self {
        Self {
            solver,
            options,
            text: String::new(),
            queries: 0,
            spent: 0,
            budget,
            timeouts: 0,
            generation: 0,
            counter: 0,
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.spent >= self.budget || self.timeouts >= if self.options.direct_float64 { 1 } else { MAX_TIMEOUTS }
    }

    /// A comment for whoever reads the text.
    pub fn note(&mut self, note: &str) {
        if self.options.keep_text {
            self.text += &format!("; {note}\n");
        }
    }

    /// From scratch, so that the answer does not depend on earlier queries.
    pub fn check(&mut self, query: &mut Query, rlimit: u64) -> Result<Answer, Interrupted> {
        query.sent = None;
        self.ask(query, "", rlimit)
    }

    /// With more assertions for this check alone. They must have been mentioned, or be made of terms that were.
    pub fn check_assuming(
        &mut self,
        query: &mut Query,
        terms: &mut Terms,
        assumed: &[Term],
        rlimit: u64,
    ) -> Result<Answer, Interrupted> {
        query.add(terms, &[], assumed);
        let mut commands = "(push)\n".to_owned();
        for &term in assumed {
            print::write_line(&mut commands, &list("assert", [query.doc(terms, term)]));
        }
        let answer = self.ask(query, &commands, rlimit)?;
        if answer != Answer::Unknown || query.tactic + 1 >= TACTICS.len() {
            return Ok(answer);
        }
        (query.tactic, query.sent) = (query.tactic + 1, None);
        self.ask(query, &commands, rlimit)
    }

    fn ask(&mut self, query: &mut Query, commands: &str, rlimit: u64) -> Result<Answer, Interrupted> {
        if self.is_exhausted() {
            return Ok(Answer::Unknown);
        }
        let (arithmetic, own_choice) = TACTICS[(query.tactic + if query.is_special { 2 } else { 0 }) % TACTICS.len()];
        let (opening, sent, before) = match query.sent {
            Some((generation, sent)) if generation == self.generation => ("(pop)\n".to_owned(), sent, self.counter),
            _ => {
                self.generation += 1;
                let options = format!(
                    "(set-option :smt.arith.solver {arithmetic})\n(set-option :smt.random_seed {})",
                    query.tactic
                );
                (format!("(reset)\n(set-option :encoding bmp)\n{options}\n"), 0, 0)
            }
        };
        let rlimit = if self.options.direct_float64 { 0 } else { rlimit.min(self.budget - self.spent) };
        let check = match query.premises {
            Some(_) => "(query broken :engine spacer :spacer.iuc 0 :validate true)",
            None if own_choice || !commands.is_empty() => "(check-sat)",
            None => "(check-sat-using (then simplify solve-eqs smt))",
        };
        let limited = format!("(set-option :rlimit {rlimit})\n{check}\n(set-option :rlimit 0)\n(get-info :rlimit)\n");
        let replies = self.send(&[&opening, &query.script[sent..], commands, &limited].concat())?;
        query.sent = (!commands.is_empty() && replies.is_some()).then_some((self.generation, query.script.len()));
        self.queries += 1;
        let Some([answer, count]) = replies.as_deref() else {
            self.spent += rlimit;
            return Ok(Answer::Unknown);
        };
        self.counter = count.after(":rlimit").and_then(|rest| rest.first()?.rational()?.to_u64()).unwrap_or(before);
        self.spent += self.counter.saturating_sub(before) + QUERY_COST;
        self.note(&format!("{} after {}", answer.atom().unwrap_or("?"), self.counter.saturating_sub(before)));
        Ok(match answer.atom() {
            Some("sat") => Answer::Sat,
            Some("unsat") => Answer::Unsat,
            _ => Answer::Unknown,
        })
    }

    /// After `Sat`, for terms that were mentioned. One whose value cannot be read is left out.
    pub fn model(&mut self, query: &mut Query, terms: &mut Terms, wanted: &[Term]) -> Result<Model, Interrupted> {
        let mut missing: Vec<_> = wanted.iter().copied().filter(|&term| !terms.is_constant(term)).unique().collect();
        let mut model = Model::default();
        // Decimals are for irrational numbers only, as they cut the others short.
        for decimal in [false, true] {
            if missing.is_empty() {
                break;
            }
            let mut commands = format!("(set-option :pp.decimal {decimal})\n(set-option :pp.decimal_precision 40)\n");
            print::write_line(
                &mut commands,
                &list("get-value", [list("", missing.iter().map(|&it| query.doc(terms, it)))]),
            );
            let Some(replies) = self.send(&commands)? else { break };
            for (&term, pair) in missing.iter().zip(replies.first().map_or(&[][..], Reply::items)) {
                let value = pair.items().get(1).and_then(Reply::constant);
                model.0.extend(value.map(|value| (term, query.read(terms[term].sort, value))));
            }
            missing.retain(|term| !model.0.contains_key(term));
        }
        Ok(model)
    }

    /// `None` if the solver had to be ended.
    fn send(&mut self, commands: &str) -> Result<Option<Vec<Reply>>, Interrupted> {
        let cancelled = || Interrupted("it was cancelled".to_owned());
        if self.options.cancel.load(Ordering::Relaxed) {
            return Err(cancelled());
        }
        if self.options.keep_text {
            self.text += commands;
        }
        let replies = match self.solver.run(commands, WALL_CLOCK) {
            Ok(text) => reply::parse(&text).map_err(Interrupted)?,
            Err(SolverError::Cancelled) => return Err(cancelled()),
            Err(SolverError::Failed(message)) => return Err(Interrupted(format!("Z3 failed: {message}"))),
            Err(SolverError::TimedOut | SolverError::OutOfMemory) => {
                self.timeouts += 1;
                self.generation += 1;
                return Ok(None);
            }
        };
        // After an error the solver has dropped a command, so what it answers is about some other problem.
        match replies.iter().find_map(|reply| reply.after("error")) {
            Some([Reply::Text(message)])
                if ["canceled", "resource limit", "query failed"].iter().any(|it| message.contains(it)) =>
            {
                self.generation += 1;
                Ok(None)
            }
            Some(message) => Err(Interrupted(format!("Z3 refused a query: {message:?}"))),
            None => Ok(Some(replies)),
        }
    }
}
