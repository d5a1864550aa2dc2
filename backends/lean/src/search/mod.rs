//! The search for proofs. Each round gives Lean one batch, with the next theorems of every claim that is still open.

mod attempt;
mod invariants;
mod relations;
mod samples;
mod sites;
mod tactics;

use eutaxy_ir::{Goal, Interpreter, Outcome, Program, Value};
use itertools::Itertools;

use self::attempt::{LoopFacts, attempt, drop_weak, loop_facts};
use self::samples::{Constants, FUEL, samples, size};
use self::tactics::{Method, SETTLE};
use crate::answer::{Answer, Cause, Model, Task};
use crate::document::{Checker, Fate, Theorem, check_all};
use crate::probe::{self, Probe};
use crate::term::{Term, all, atom};
use crate::translate::{Check, Level, Module, Variant, tidy};
use crate::{statement, termination};

const HEARTBEATS: u32 = 20_000;
const HEARTBEATS_WITH_LOOPS: u32 = 100_000;
const HEARTBEATS_IF_REFUTED: u32 = 4_000;
/// How often a proof is tried again without the invariants that it could not establish.
const MAX_WEAKENINGS: usize = 3;
const MAX_PROBES: usize = 4;
const MAX_PROBE_SIZE: usize = 60;

/// What a user's proofs have already established of a claim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Given {
    #[default]
    Nothing,
    Goal,
    GoalAndExactness,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Witness,
    Probes,
    Prove(Level),
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// Whether the guessed invariants would be enough is to be seen first.
    Doubtful,
    Open {
        weakenings: usize,
    },
    Proved,
    Failed,
}

struct Search<'t> {
    task: &'t Task,
    given: Given,
    constants: Constants,
    samples: Vec<Vec<Value>>,
    loops: Vec<LoopFacts>,
    /// Those not yet tried for the goal.
    methods: Vec<Method>,
    goal: Progress,
    exactness: Progress,
    /// Some input fails in JavaScript, so at most the integers can satisfy it.
    is_false: bool,
    has_been_probed: bool,
    was_cut_short: bool,
    /// An answer that no proof can change.
    settled: Option<Answer>,
}

/// One answer for each task.
pub fn prove<C: Checker>(program: &Program, tasks: &[(Task, Given)], lean: &C) -> Result<Vec<Answer>, C::Error> {
    let program = tidy(program);
    let mut module = Module::new(&program);
    let mut searches = tasks.iter().map(|(task, given)| Search::new(&mut module, task, *given)).collect_vec();
    loop {
        let (mut owners, mut theorems) = (Vec::new(), Vec::new());
        for (at, search) in searches.iter_mut().enumerate() {
            for (purpose, theorem) in search.next_theorems(&mut module) {
                owners.push((at, purpose));
                theorems.push(theorem);
            }
        }
        if theorems.is_empty() {
            return Ok(searches.into_iter().map(|search| search.answer(&program)).collect());
        }
        for ((at, purpose), fate) in owners.into_iter().zip(check_all(&module, &theorems, lean)?) {
            searches[at].learn(purpose, fate);
        }
    }
}

impl<'t> Search<'t> {
    fn new(module: &mut Module, task: &'t Task, given: Given) -> Self {
        let (program, claim) = (module.program, &module.program.claims[task.claim]);
        let open = Progress::Open { weakenings: 0 };
        let is_total = matches!(claim.goal, Goal::Terminates(_));
        let mut search = Self {
            task,
            given,
            constants: Constants::of(program, claim),
            samples: Vec::new(),
            loops: Vec::new(),
            methods: vec![Method::Direct],
            goal: if given >= Given::Goal { Progress::Proved } else { open },
            exactness: if is_total || given == Given::GoalAndExactness { Progress::Proved } else { open },
            is_false: false,
            has_been_probed: false,
            was_cut_short: false,
            settled: None,
        };
        let stated = match statement::state(module, task.claim) {
            Ok(stated) => stated,
            Err(why) => {
                let (reason, span) = (why.reason, why.span);
                search.settled = Some(Answer::Unknown { cause: Cause::Unsupported, reason, span, cacheable: true });
                return search;
            }
        };
        let has_loops = !is_total && !sites::sites(module, claim).is_empty();
        search.samples = samples(program, task, &search.constants);
        let mut interpreter = Interpreter::new(program);
        let mut fails = |input: &&Vec<Value>| {
            !is_total
                && matches!(
                    interpreter.run(claim.goal.function(), input, FUEL),
                    Outcome::Threw(_) | Outcome::Returned(Value::Bool(false))
                )
        };
        let is_false = task.refuted || search.samples.iter().any(|input| fails(&input));
        search.is_false = is_false;
        if search.samples.is_empty() {
            let reason = "found no input of integers that satisfies `when`, and a proof about no input says nothing";
            search.settled = Some(Answer::gave_up(reason));
        } else if has_loops && !is_false {
            search.loops = loop_facts(module, claim, &search.constants, &search.samples);
            if search.goal == open && search.loops.iter().any(LoopFacts::has_many_guesses) {
                search.goal = Progress::Doubtful;
            }
        }
        if !is_false && !is_total {
            let (_, inputs) = statement::inputs(module, claim);
            let others = Method::others(
                &module.needs([&stated.statement]),
                inputs.iter().zip(program[claim.when].parameter_types()),
            );
            let goes_first = |method: &Method| *method == Method::Bits && !has_loops;
            search.methods = [Method::Direct].into_iter().chain(others).sorted_by_key(|it| !goes_first(it)).collect();
        }
        search
    }

    fn next_theorems(&mut self, module: &mut Module) -> Vec<(Purpose, Theorem)> {
        let claim = &module.program.claims[self.task.claim];
        if self.settled.is_some() || self.goal == Progress::Failed {
            return Vec::new();
        }
        let mut theorems = Vec::new();
        let heartbeats = match () {
            () if self.is_false => HEARTBEATS_IF_REFUTED,
            () if self.goal == Progress::Doubtful || !self.loops.iter().any(LoopFacts::has_many_guesses) => HEARTBEATS,
            () => HEARTBEATS_WITH_LOOPS,
        };
        let goal_is_open = self.goal != Progress::Proved;
        if goal_is_open {
            let theorem = match claim.goal {
                Goal::Holds(_) => attempt(
                    module,
                    (claim, &self.constants),
                    &self.loops,
                    (Level::Defined, &self.methods[0], self.goal == Progress::Doubtful),
                    heartbeats,
                ),
                Goal::Terminates(_) => self.termination(module),
            };
            theorems.push((Purpose::Prove(Level::Defined), theorem));
        }
        // Most claims without loops fall at once, so the rest is sent along rather than wait for another process.
        if goal_is_open && (self.has_been_probed || self.is_false || !self.loops.is_empty()) {
            return theorems;
        }
        if let Progress::Open { weakenings } = self.exactness {
            let heartbeats = if self.loops.is_empty() || self.is_false { heartbeats } else { 2 * HEARTBEATS };
            if weakenings == 0 {
                self.loops.iter_mut().for_each(LoopFacts::add_limits);
            }
            let theorem = attempt(
                module,
                (claim, &self.constants),
                &self.loops,
                (Level::Exact, &Method::Direct, false),
                heartbeats,
            );
            theorems.push((Purpose::Prove(Level::Exact), theorem));
        }
        if !std::mem::replace(&mut self.has_been_probed, true) {
            theorems.push((Purpose::Witness, Theorem::by_evaluation(self.witness(module))));
            theorems.push((Purpose::Probes, Theorem::by_evaluation(self.probes(module))));
        }
        theorems
    }

    /// Tries each guess at one loop's measure against the first guesses at the others', up to a limit.
    fn termination(&self, module: &mut Module) -> Theorem {
        let claim = &module.program.claims[self.task.claim];
        let obligation = termination::obligation(module, claim).expect("it was stated before");
        let guesses = obligation.sites.iter().map(|site| &site.guesses);
        let choices = guesses.multi_cartesian_product().take(24).collect_vec();
        let mut proof = "first".to_owned();
        for choice in &choices {
            let values = choice.iter().map(|(invariant, measure)| {
                format!("{},\n{},\n", invariant.doc(1).pretty(200), measure.doc(1).pretty(200))
            });
            let refine = crate::document::indent(&values.collect::<String>(), 6);
            proof += &if choice.is_empty() {
                format!("\n| {SETTLE}")
            } else {
                format!("\n| refine ⟨\n{refine} ?_⟩\n  {SETTLE}")
            };
        }
        let mentions = choices.into_iter().flatten().flat_map(|(a, b)| [a.clone(), b.clone()]).collect();
        tactics::theorem(
            module,
            &self.constants,
            obligation.statement(),
            (mentions, String::new()),
            proof + "\n| fail",
            2 * HEARTBEATS,
        )
    }

    fn witness(&self, module: &mut Module) -> Term {
        let claim = &module.program.claims[self.task.claim];
        let types = module.program[claim.when].parameter_types().collect_vec();
        let inputs = self.samples.iter().take(3).map(|input| input.iter().zip(types.iter().copied()).collect_vec());
        let variants = match claim.goal {
            Goal::Holds(_) => vec![Variant::Check(Check::DEFINED), Variant::Value],
            Goal::Terminates(_) => vec![Variant::Guard(true)],
        };
        inputs.fold(atom(false), |found, input| {
            let arguments = input.into_iter().map(|(value, ty)| module.literal(value, ty)).collect_vec();
            found.or(all(variants.iter().map(|&variant| module.call(claim.when, variant, arguments.clone()))))
        })
    }

    fn probes(&self, module: &mut Module) -> Term {
        let (program, claim) = (module.program, &module.program.claims[self.task.claim]);
        let is_small = |input: &&Vec<Value>| input.iter().map(size).sum::<usize>() <= MAX_PROBE_SIZE;
        let own = self.samples.iter().filter(is_small).rev().step_by(16);
        let inputs = self.task.probes.iter().filter(is_small).rev().interleave(own).take(MAX_PROBES);
        // `ensures` is true on all of them, so the function's own result tells more.
        let function = claim.subject.unwrap_or(claim.goal.function());
        let mut interpreter = Interpreter::new(program);
        let probes = inputs.enumerate().map(|(at, arguments)| {
            let function = if at == 0 { claim.goal.function() } else { function };
            Probe { function, arguments: arguments.clone(), expected: interpreter.run(function, arguments, 300) }
        });
        let returned = probes.filter(|probe| matches!(probe.expected, Outcome::Returned(_)));
        all(returned.filter_map(|probe| probe::checks(module, &probe)).map(|(exact, agrees)| exact.not().or(agrees)))
    }

    fn learn(&mut self, purpose: Purpose, fate: Fate) {
        self.was_cut_short |= fate.is_cut_short;
        let mut refuse = |what: &str, error: &Option<String>| {
            let detail = error.as_deref().and_then(|error| error.lines().next()).unwrap_or("it was stopped");
            self.settled.get_or_insert(Answer::gave_up(format!("{what}, which is a fault in Eutaxy: {detail}")));
        };
        match purpose {
            _ if fate.fault.is_some() => refuse("Lean rejects the translation", &fate.fault),
            Purpose::Witness if !fate.is_proved => {
                refuse("Lean does not confirm an input that satisfies `when`", &fate.error)
            }
            Purpose::Probes if !fate.is_proved => {
                refuse("the translation to Lean disagrees with the code on a tested input", &fate.error)
            }
            Purpose::Witness | Purpose::Probes => {}
            Purpose::Prove(level) => {
                let progress = if level == Level::Exact { &mut self.exactness } else { &mut self.goal };
                let weakenings = if let Progress::Open { weakenings } = *progress { weakenings } else { 0 };
                // If it fails with every invariant assumed, it would fail with fewer.
                let could_work = fate.error.is_none() && weakenings < MAX_WEAKENINGS;
                *progress = if fate.is_proved {
                    Progress::Proved
                } else if *progress == Progress::Doubtful && could_work && !fate.is_cut_short {
                    Progress::Open { weakenings }
                } else if drop_weak(&mut self.loops, &fate.notes) && could_work {
                    Progress::Open { weakenings: weakenings + 1 }
                } else if level == Level::Defined && self.methods.len() > 1 && !fate.is_cut_short {
                    self.methods.remove(0);
                    Progress::Open { weakenings: 0 }
                } else {
                    Progress::Failed
                };
            }
        }
    }

    fn answer(self, program: &Program) -> Answer {
        let gave_up =
            |reason: &str| Answer::gave_up(format!("{reason}; `--goals` writes the goal out for a proof of your own"));
        let is_total = matches!(program.claims[self.task.claim].goal, Goal::Terminates(_));
        match self.settled {
            _ if self.was_cut_short => {
                let reason = "Lean was stopped at its limit of time or memory".into();
                Answer::Unknown { cause: Cause::GaveUp, reason, span: None, cacheable: false }
            }
            Some(answer) => answer,
            None if self.goal == Progress::Proved => {
                let model = if self.exactness == Progress::Proved { Model::Exact } else { Model::Integer };
                Answer::proven(model, self.given != Given::Nothing)
            }
            None if self.task.refuted => Answer::gave_up("found no proof"),
            None if is_total => gave_up("found no measure that falls on every double"),
            None => gave_up("found no proof"),
        }
    }
}
