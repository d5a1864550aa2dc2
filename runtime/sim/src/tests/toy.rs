//! A small executor in Rust, so that a strategy can be tried on thousands of runs in no time. It follows the
//! protocol as the real one does: an effect has two turns, slots are scarce, and a failed event is sent again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use eutaxy_ir::Value;
use eutaxy_refines::{CompiledCore, Ending};
use eutaxy_report::{Address, Bounds, FaultKind, Source};
use fastrand::Rng;
use indexmap::IndexSet;

use crate::choice::{bit, kinds};
use crate::protocol::*;
use crate::{Executor, Platform};

#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// Into the invocation's register.
    Read(usize),
    /// The register, plus this.
    Write(usize, i64),
    /// Skips this many ops, unless the register is 0.
    SkipIfSet(usize),
    /// Waits for the one gate, and shuts it until `Leave` or the end of the invocation.
    Enter,
    Leave,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct State {
    pub store: [i64; 4],
    /// Each event's register, when it last finished.
    pub answers: Vec<Option<i64>>,
}

/// What a run chose, and how it ended.
pub type Record = (Vec<String>, State);

#[derive(Clone)]
pub struct Toy {
    pub programs: Vec<Vec<Op>>,
    pub slots: usize,
    pub max_faults: u32,
    pub faults: FaultMask,
    pub holds: fn(&State) -> bool,
    /// A run with a fault in this event never yields.
    pub hangs_in: Option<usize>,
    pub records: Arc<Mutex<Vec<Record>>>,
}

impl Toy {
    pub fn new(programs: Vec<Vec<Op>>, slots: usize, max_faults: u32) -> Self {
        let faults = bit(FaultKind::CrashAfter) | bit(FaultKind::Error);
        Self { programs, slots, max_faults, faults, holds: |_| true, hangs_in: None, records: Arc::default() }
    }

    pub fn take_records(&self) -> Vec<Record> {
        std::mem::take(&mut self.records.lock().unwrap())
    }
}

impl Platform for Toy {
    fn start(&self) -> Result<Box<dyn Executor>> {
        Ok(Box::new(Process {
            toy: self.clone(),
            addresses: IndexSet::new(),
            known: HashMap::new(),
            accesses: IndexSet::new(),
        }))
    }

    fn locate(&self, _: &str) -> Option<Source> {
        None
    }

    fn compile(&self, _: u32, _: &str) -> Option<CompiledCore> {
        None
    }
}

struct Process {
    toy: Toy,
    addresses: IndexSet<Address>,
    known: HashMap<Thread, AddressIndex>,
    accesses: IndexSet<Access>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Thread {
    event: usize,
    attempt: u32,
    at: usize,
    phase: &'static str,
}

impl Executor for Process {
    fn describe(&mut self) -> Result<Description> {
        let bounds = Bounds {
            max_faults_per_run: self.toy.max_faults,
            max_redeliveries: self.toy.max_faults,
            max_concurrent_invocations: self.toy.slots as u32,
            max_delay_ms: 0.0,
            budget_ms: Some(3_600_000),
            faults: kinds(self.toy.faults).collect(),
            faults_at: None,
            max_runs: None,
            shard: None,
        };
        Ok(Description {
            name: None,
            events: (0..self.toy.programs.len()).map(|event| format!("e{event}")).collect(),
            bounds,
            invariants: vec![Invariant { name: "holds".to_owned(), rule: Rule::Predicate }],
            specs: Vec::new(),
            secrets: Vec::new(),
            shared_libraries: Vec::new(),
        })
    }

    fn run(&mut self, batch: Batch) -> Result<Option<BatchReply>> {
        self.addresses.extend(batch.addresses);
        let (addresses, accesses) = (self.addresses.len(), self.accesses.len());
        let outcomes: Option<_> = batch.plans.iter().map(|plan| self.play(plan, &batch.settings)).collect();
        Ok(outcomes.map(|outcomes| BatchReply {
            addresses: self.addresses.iter().skip(addresses).cloned().collect(),
            accesses: self.accesses.iter().skip(accesses).cloned().collect(),
            outcomes,
            assumptions: Vec::new(),
        }))
    }

    fn decide(&mut self, _: u32, _: &str, _: &[Value]) -> Result<Ending> {
        anyhow::bail!("a toy has no core")
    }
}

impl Process {
    fn play(&mut self, plan: &Plan, settings: &Settings) -> Option<Outcome> {
        let count = self.toy.programs.len();
        let kept = (0..count).filter(|event| !plan.dropped.contains(&format!("e{event}")));
        let mut threads: Vec<Thread> = kept.map(|event| Thread { event, attempt: 1, at: 0, phase: "start" }).collect();
        let (mut state, mut registers) = (State { answers: vec![None; count], ..State::default() }, vec![0; count]);
        let (mut gate, mut previous, mut running, mut faults) = (None, None, usize::MAX, 0);
        let (mut outcome, mut story) = (Outcome::default(), Vec::new());
        let mut random = Rng::with_seed(plan.tail.as_ref().map_or(0, |tail| tail.seed.into()));

        for turn in 0.. {
            let in_flight = threads.iter().filter(|thread| thread.phase != "start").count();
            let can_go = |thread: &&Thread| match (thread.phase, self.toy.programs[thread.event].get(thread.at)) {
                ("start", _) => in_flight < self.toy.slots,
                ("", Some(Op::Enter)) => gate.is_none() || gate == Some(thread.event),
                _ => true,
            };
            let mut enabled: Vec<Thread> = threads.iter().filter(can_go).copied().collect();
            enabled.sort_by_key(|thread| (thread.event != running, thread.phase == "start"));
            if enabled.is_empty() {
                break;
            }
            let actions: Vec<AddressIndex> = enabled.iter().map(|&thread| self.address(thread)).collect();
            let tail = plan.tail.as_ref().filter(|tail| turn >= tail.from_turn);
            let taken = choose(plan, tail, previous, &actions, &mut random);
            outcome.turns.extend([actions.len() as u32, taken as u32].iter().chain(&actions));
            let (mut thread, action) = (enabled[taken], actions[taken]);
            (previous, running) = (Some(action), thread.event);
            story.push(format!("{} {}", thread.event, thread.phase));

            let program = &self.toy.programs[running];
            let (mut touched, mut fault) = (Vec::new(), None);
            touched.extend((thread.phase == "start" && count > self.toy.slots).then_some(("slots", 0, Mode::Write)));
            if thread.phase.is_empty() {
                if faults < settings.max_faults {
                    let forced = plan.faults.iter().find(|(at, _)| *at == action).map(|(_, kind)| *kind);
                    let drawing = tail.filter(|tail| random.f64() < tail.fault_rate);
                    fault = forced
                        .or_else(|| random.choice(kinds(self.toy.faults & drawing?.fault_mask).collect::<Vec<_>>()));
                    outcome.offers.extend([
                        turn as i32,
                        action as i32,
                        self.toy.faults.into(),
                        fault.map_or(0, |it| it as i32 + 1),
                    ]);
                }
                // Even a failed attempt to enter has waited for the gate.
                touched.extend(matches!(program[thread.at], Op::Enter | Op::Leave).then_some(("gate", 0, Mode::Write)));
                match program[thread.at] {
                    _ if fault == Some(FaultKind::Error) => {}
                    Op::Read(key) => {
                        registers[running] = state.store[key];
                        touched.push(("store", key, Mode::Read));
                    }
                    Op::Write(key, more) => {
                        state.store[key] = registers[running] + more;
                        touched.push(("store", key, Mode::Write));
                    }
                    Op::Enter => gate = Some(running),
                    Op::Leave => gate = gate.filter(|&holder| holder != running),
                    Op::SkipIfSet(_) => unreachable!("it is no effect"),
                }
                thread.phase = "answer";
            } else {
                registers[running] *= i64::from(thread.phase == "answer");
                (thread.at, thread.phase) = (thread.at + usize::from(thread.phase == "answer"), "");
                while let Some(Op::SkipIfSet(ops)) = program.get(thread.at) {
                    thread.at += 1 + if registers[running] == 0 { 0 } else { *ops };
                }
            }

            let is_done = thread.at >= program.len();
            if (is_done || fault.is_some()) && gate.take_if(|holder| *holder == running).is_some() {
                touched.push(("gate", 0, Mode::Write));
            }
            touched.extend(((is_done || fault.is_some()) && count > self.toy.slots).then_some(("slots", 0, Mode::Add)));
            if let Some(fault) = fault {
                if self.toy.hangs_in == Some(running) {
                    return None;
                }
                story.push(fault.to_string());
                (faults, thread) =
                    (faults + 1, Thread { attempt: thread.attempt + 1, at: 0, phase: "start", ..thread });
            }
            threads.iter_mut().filter(|other| other.event == running).for_each(|other| *other = thread);
            if is_done {
                threads.retain(|other| other.event != running);
                state.answers[running] = Some(registers[running]);
            }
            outcome.footprints.push(touched.len() as u32);
            for (resource, key, mode) in touched {
                let access = Access { resource: resource.to_owned(), key: Some(key.to_string()), mode };
                outcome.footprints.push(self.accesses.insert_full(access).0 as u32);
            }
        }
        outcome.predicates = vec![Answer::Holds((self.toy.holds)(&state))];
        if !settings.log {
            self.toy.records.lock().unwrap().push((story, state));
        }
        Some(outcome)
    }

    fn address(&mut self, thread: Thread) -> AddressIndex {
        *self.known.entry(thread).or_insert_with(|| {
            let address = Address {
                invocation: format!("e{}#{}", thread.event, thread.attempt),
                target: "Store".to_owned(),
                op: format!("{:?}", self.toy.programs[thread.event].get(thread.at)),
                detail: String::new(),
                ordinal: thread.at as u32,
                phase: thread.phase.to_owned(),
            };
            self.addresses.insert_full(address).0 as AddressIndex
        })
    }
}

fn choose(plan: &Plan, tail: Option<&Tail>, previous: Option<u32>, actions: &[u32], random: &mut Rng) -> usize {
    let forced = plan.switches.iter().find(|(after, _)| *after == previous);
    forced.and_then(|(_, take)| actions.iter().position(|action| action == take)).unwrap_or_else(|| {
        let Some(tail) = tail else { return 0 };
        let allowed: Vec<usize> = (0..actions.len()).filter(|&at| !tail.postponed.contains(&actions[at])).collect();
        let drawn = if random.f64() < tail.switch_rate { random.choice(&allowed) } else { allowed.first() };
        drawn.copied().unwrap_or(0)
    })
}
