//! Hands a run to the `refines` backend.

use anyhow::{Result, ensure};
use eutaxy_ir::Value;
use eutaxy_refines::{self as backend, CompiledCore, Ending};
use eutaxy_report::UnsupportedCause;

use super::{Failure, entries, lacking_path};
use crate::platform::{Executor, Platform};
use crate::protocol::{
    Decision, Description, Follows, Invariant, Picked, Probe, ProbeSource, RefinesState, Reread, Rule, Selector,
    Unsupported,
};

pub struct RefinesJudge {
    name: String,
    rule: backend::Rule,
    effect: Selector,
    state: Option<RefinesState>,
    /// The decision function in each of the scenario's modules.
    cores: Vec<Option<CompiledCore>>,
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
        Ok(Some(Self { name: name.clone(), rule, effect: effect.clone(), state: state.as_deref().cloned(), cores }))
    }

    /// A decision that its arguments do not explain, which no second opinion could be trusted on.
    pub fn impurity(&self, decisions: &[Decision]) -> Option<Unsupported> {
        let function = &self.rule.function;
        let own = decisions.iter().filter(|decision| decision.function == *function);
        let reason = own.clone().find_map(|logged| {
            let decision = view(logged);
            let other = match self.core(logged.module) {
                Some(core) => format!("its source, taken as a pure function, {}", core.contradicts(&decision)?),
                None => {
                    let twin = |it: &&Decision| it.module == logged.module && it.args == logged.args;
                    let twin = view(own.clone().find(twin)?).ending;
                    (twin != decision.ending).then(|| format!("an earlier call with the same arguments {twin}"))?
                }
            };
            let args = logged.args.iter().map(Value::to_string).collect::<Vec<_>>().join(", ");
            Some(format!(
                "{function}({args}) {} in the Worker, but {other}. `refines` needs a pure core: pass the time, \
                 randomness and any other state to {function} as arguments.",
                decision.ending
            ))
        });
        reason.map(|reason| Unsupported { cause: UnsupportedCause::UnsupportedApi, reason, site: None })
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
            let module = own().next()?.module;
            let compiled = self.core(module).and_then(|core| core.decide(args));
            compiled.or_else(|| {
                executor.decide(module, &self.rule.function, args).map_err(|error| trouble = Some(error)).ok()
            })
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

    fn core(&self, module: u32) -> Option<&CompiledCore> {
        self.cores.get(module as usize)?.as_ref()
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
