//! Hands a run to the `refines` backend.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use eutaxy_ir::Value;
use eutaxy_refines::{self as backend, CompiledCore, Ending};
use eutaxy_report::UnsupportedCause;
use itertools::Itertools;

use super::{Failure, entries, lacking_path};
use crate::platform::{Executor, Platform};
use crate::protocol::{
    Decision, Description, Follows, Invariant, Picked, Probe, ProbeSource, RefinesState, Reread, Rule, Selector,
    Unsupported,
};

const MAX_ANSWERS: usize = 10_000;

pub struct RefinesJudge {
    name: String,
    rule: backend::Rule,
    effect: Selector,
    state: Option<RefinesState>,
    /// The decision function in each of the scenario's modules.
    cores: Vec<Option<CompiledCore>>,
    /// What the real code said, by module and arguments.
    answers: Mutex<HashMap<(u32, Vec<Value>), Ending>>,
}

/// The effects, then the reads, then the writes. Where the state has a key, it is the last path of each.
pub fn probes(effect: &Selector, follows: &[Follows], state: Option<&RefinesState>) -> Vec<Probe> {
    let followed = follows.iter().map(|pair| &pair.effect);
    let Some(state) = state else { return vec![entries(effect, followed)] };
    let (read_key, write_key) = state.key.as_ref().map(|key| (&key.read, &key.write)).unzip();
    let fed = || state.feeds.iter().map(|feed| &feed.read);
    let reread =
        (!state.feeds.is_empty()).then(|| Reread { selector: state.read.clone(), paths: fed().cloned().collect() });
    let from = ProbeSource::Entries { selector: effect.clone(), reread };
    let effects = Probe { from, paths: followed.chain(write_key).cloned().collect() };
    vec![effects, entries(&state.read, fed().chain(read_key)), entries(&state.write, write_key)]
}

impl RefinesJudge {
    /// `None` for any other kind of invariant.
    pub fn new(invariant: &Invariant, description: &Description, platform: &dyn Platform) -> Result<Option<Self>> {
        let Invariant { name, rule: Rule::Refines { decision, effect, follows, state } } = invariant else {
            return Ok(None);
        };
        ensure!(
            !description.specs.is_empty(),
            "\"{name}\" needs the calls of {decision}: list the module that exports it in the scenario's `specs`"
        );
        let rule = backend::Rule {
            function: decision.clone(),
            follows: follows.iter().map(|pair| (pair.effect.clone(), pair.decision.clone())).collect(),
            has_state: state.is_some(),
            feeds: state.iter().flat_map(|state| &state.feeds).map(|feed| feed.decision.clone()).collect(),
        };
        let cores = (0..description.specs.len() as u32).map(|module| platform.compile(module, decision)).collect();
        Ok(Some(Self {
            name: name.clone(),
            rule,
            effect: effect.clone(),
            state: state.as_deref().cloned(),
            cores,
            answers: Mutex::default(),
        }))
    }

    /// A decision that its arguments do not explain, so that no second opinion of the core could be trusted.
    pub fn impurity(&self, decisions: &[Decision], executor: &mut dyn Executor) -> Result<Option<Unsupported>> {
        let function = &self.rule.function;
        for logged in decisions.iter().filter(|decision| decision.function == *function) {
            let ending = view(logged).ending;
            let Some(other) = self.decide(logged.module, &logged.args, executor)?.filter(|it| *it != ending) else {
                continue;
            };
            let args = logged.args.iter().join(", ");
            let reason = format!(
                "{function}({args}) {ending} in the Worker, but {other} when it was run again by itself. `refines` \
                 needs a pure core: pass the time, randomness and any other state to {function} as arguments."
            );
            return Ok(Some(Unsupported { cause: UnsupportedCause::UnsupportedApi, reason, site: None }));
        }
        Ok(None)
    }

    /// On the IR, or else on a fresh copy of the real code. `None`: an argument is not data.
    fn decide(&self, module: u32, args: &[Value], executor: &mut dyn Executor) -> Result<Option<Ending>> {
        let compiled = self.cores.get(module as usize).and_then(|core| core.as_ref()?.decide(args));
        if compiled.is_some() || !args.iter().all(is_data) {
            return Ok(compiled);
        }
        let (key, answers) = ((module, args.to_vec()), || self.answers.lock().expect("nothing panics under this lock"));
        if let Some(known) = answers().get(&key) {
            return Ok(Some(known.clone()));
        }
        let ending = executor.decide(module, &self.rule.function, args)?;
        if answers().len() < MAX_ANSWERS {
            answers().insert(key, ending.clone());
        }
        Ok(Some(ending))
    }

    pub fn judge(
        &self,
        picked: &[&[Picked]],
        decisions: &[Decision],
        executor: &mut dyn Executor,
    ) -> Result<Option<Failure>> {
        let own = || decisions.iter().filter(|decision| decision.function == self.rule.function);
        let mut log = backend::Log { decisions: own().map(view).collect(), ..backend::Log::default() };
        let key_paths = self.state.as_ref().and_then(|state| state.key.as_ref());

        for entry in picked[0] {
            let (follows, key) = entry.values.split_at(self.rule.follows.len());
            if let Some(lacking) = follows.iter().position(|value| *value == Value::Undefined) {
                return Err(lacking_path(&self.name, &self.effect, &self.rule.follows[lacking].0, entry));
            }
            // An effect on another target than the state's, such as a call of a bank, need not name the key.
            let key =
                key.first().filter(|_| self.state.as_ref().is_some_and(|it| it.write.target == self.effect.target));
            let key = self.key(key, &self.effect, key_paths.map(|key| &key.write), entry)?;
            let rereads = entry.rereads.iter().map(|read| (read.seq, read.values.as_slice())).collect();
            log.effects.push(backend::Effect { seq: entry.seq, invocation: &entry.by, key, follows, rereads });
        }
        if let Some(state) = &self.state {
            for entry in picked[1] {
                let (fed, key) = entry.values.split_at(state.feeds.len());
                let key = self.key(key.first(), &state.read, key_paths.map(|key| &key.read), entry)?;
                log.reads.push(backend::Read { seq: entry.seq, invocation: &entry.by, key, stale: entry.stale, fed });
            }
            for entry in picked[2] {
                let key = self.key(entry.values.first(), &state.write, key_paths.map(|key| &key.write), entry)?;
                log.writes.push(backend::Write { seq: entry.seq, invocation: &entry.by, key });
            }
        }

        let mut trouble = None;
        let mut decide = |args: &[Value]| {
            self.decide(own().next()?.module, args, executor).map_err(|error| trouble = Some(error)).ok()?
        };
        let breach = backend::check(&self.rule, &log, &mut decide);
        trouble.map_or(Ok(()), Err)?;
        Ok(breach.map(|breach| Failure {
            message: breach.message,
            keys: [breach.check.name().into()].into_iter().chain(breach.key).collect(),
            evidence: breach.evidence,
        }))
    }

    /// The paths in `feeds` that led somewhere in this run's reads, or nowhere. A read that found no row lacks them.
    pub fn note_feeds(&self, picked: &[&[Picked]], present: &mut Vec<String>, absent: &mut Vec<String>) {
        let Some(state) = self.state.as_ref().filter(|_| !picked[1].is_empty()) else { return };
        for (at, feed) in state.feeds.iter().enumerate() {
            let is_found = picked[1].iter().any(|read| read.values[at] != Value::Undefined);
            if is_found { &mut *present } else { &mut *absent }.push(format!("`{}` in a {}", feed.read, state.read));
        }
    }

    fn key<'a>(
        &self,
        key: Option<&'a Value>,
        of: &Selector,
        path: Option<&String>,
        entry: &Picked,
    ) -> Result<Option<&'a Value>> {
        match key.zip(path) {
            Some((Value::Undefined, path)) => Err(lacking_path(&self.name, of, path, entry)),
            _ => Ok(key),
        }
    }
}

fn view(decision: &Decision) -> backend::Decision<'_> {
    let ending = if decision.threw.is_some() { Ending::Threw } else { Ending::Returned(decision.result.clone()) };
    backend::Decision { seq: decision.seq, invocation: &decision.invocation, args: &decision.args, ending }
}

fn is_data(value: &Value) -> bool {
    match value {
        Value::Opaque(_) => false,
        Value::Array(elements) | Value::Set(elements) => elements.iter().all(is_data),
        Value::Object(entries) => entries.iter().all(|(_, field)| is_data(field)),
        Value::Map(entries) => entries.iter().all(|(key, value)| is_data(key) && is_data(value)),
        _ => true,
    }
}
