//! Holds one run's decisions, reads and writes against the core: did the shell carry out what the core decided, on
//! state that was still current? May import `ir`, and does no I/O.

mod compiled;
mod path;
#[cfg(test)]
mod tests;

use eutaxy_ir::Value;

pub use compiled::CompiledCore;

/// The paths of a `refines` invariant that point into a decision, which is `{ args, result }`.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    pub function: String,
    /// `(effect path, decision path)`, in the order of [`Effect::follows`].
    pub follows: Vec<(String, String)>,
    /// Whether the invariant has `state`.
    pub has_state: bool,
    /// Where each of [`Read::fed`] goes.
    pub feeds: Vec<String>,
}

/// How a call of the core ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Returned(Value),
    Threw,
}

#[derive(Clone, Debug)]
pub struct Decision<'a> {
    pub seq: u32,
    pub invocation: &'a str,
    pub args: &'a [Value],
    pub ending: Ending,
}

#[derive(Clone, Debug)]
pub struct Effect<'a> {
    pub seq: u32,
    pub invocation: &'a str,
    /// `None` stands for any state.
    pub key: Option<&'a Value>,
    pub follows: &'a [Value],
    /// What its invocation's reads, by `seq`, would have fed to the core just before it took effect.
    pub rereads: Vec<(u32, &'a [Value])>,
}

#[derive(Clone, Debug)]
pub struct Read<'a> {
    pub seq: u32,
    pub invocation: &'a str,
    pub key: Option<&'a Value>,
    /// The store answered with an old value.
    pub stale: bool,
    pub fed: &'a [Value],
}

#[derive(Clone, Debug)]
pub struct Write<'a> {
    pub seq: u32,
    pub invocation: &'a str,
    pub key: Option<&'a Value>,
}

/// What the invariant's selectors picked from one run, each list in the order of the log.
#[derive(Clone, Debug, Default)]
pub struct Log<'a> {
    pub effects: Vec<Effect<'a>>,
    pub decisions: Vec<Decision<'a>>,
    pub reads: Vec<Read<'a>>,
    pub writes: Vec<Write<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    NoDecision,
    NotFollowed,
    NoRead,
    StaleRead,
}

impl Check {
    pub fn name(self) -> &'static str {
        match self {
            Self::NoDecision => "no_decision",
            Self::NotFollowed => "not_followed",
            Self::NoRead => "no_read",
            Self::StaleRead => "stale_read",
        }
    }
}

/// An effect that the core does not answer for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    pub check: Check,
    pub key: Option<Value>,
    pub message: String,
    /// The `seq` of the entries that show it, in order.
    pub evidence: Vec<u32>,
}

/// Runs the core on other arguments. `None`: it cannot be run, so a read that is out of date is a breach.
pub type Decide<'a> = dyn FnMut(&[Value]) -> Option<Ending> + 'a;

/// The first effect that fails one of the four checks.
pub fn check(rule: &Rule, log: &Log, decide: &mut Decide) -> Option<Breach> {
    log.effects.iter().find_map(|effect| check_effect(rule, log, effect, decide))
}

fn check_effect(rule: &Rule, log: &Log, effect: &Effect, decide: &mut Decide) -> Option<Breach> {
    let (function, invocation) = (&rule.function, effect.invocation);
    let breach = |check, message, before: &[u32]| {
        let mut evidence = [before, &[effect.seq]].concat();
        evidence.sort_unstable();
        Some(Breach { check, key: effect.key.cloned(), message, evidence })
    };

    let mut decisions = log.decisions.iter().rev().filter(|it| it.invocation == invocation && it.seq < effect.seq);
    let Some(latest) = decisions.clone().next() else {
        return breach(Check::NoDecision, format!("{invocation} acted without having called {function}."), &[]);
    };
    let Some(decision) = decisions.find(|decision| disagreement(rule, effect, decision).is_none()) else {
        let how = disagreement(rule, effect, latest)?;
        return breach(
            Check::NotFollowed,
            format!("{invocation} did not do what {function} decided: {how}."),
            &[latest.seq],
        );
    };
    if !rule.has_state {
        return None;
    }

    let state = effect.key.map_or("the state".to_owned(), Value::to_string);
    let is_source =
        |read: &&Read| read.invocation == invocation && read.seq < decision.seq && same(read.key, effect.key);
    let Some(read) = log.reads.iter().rfind(is_source) else {
        let message = format!("{invocation} called {function} without having read {state}.");
        return breach(Check::NoRead, message, &[decision.seq]);
    };

    let overtaking = log.writes.iter().rfind(|write| {
        write.invocation != invocation && (read.seq..effect.seq).contains(&write.seq) && same(write.key, read.key)
    });
    let cause = match overtaking {
        Some(write) => {
            format!("{} wrote {state} after {invocation} had read it, and before it acted", write.invocation)
        }
        None if read.stale => format!("{invocation} read a stale value of {state}"),
        None => return None,
    };
    let consequence = match effect.rereads.iter().find(|(seq, _)| *seq == read.seq && !rule.feeds.is_empty()) {
        Some((_, current)) => second_opinion(rule, decision, read.fed, current, decide)?,
        None => format!("So {function} decided on a value that was no longer current."),
    };
    let before: Vec<u32> = [read.seq, decision.seq].into_iter().chain(overtaking.map(|write| write.seq)).collect();
    breach(Check::StaleRead, format!("{cause}. {consequence}"), &before)
}

fn same(a: Option<&Value>, b: Option<&Value>) -> bool {
    a.zip(b).is_none_or(|(a, b)| a.same_value_zero(b))
}

/// How the effect departs from the decision, if it does.
fn disagreement(rule: &Rule, effect: &Effect, decision: &Decision) -> Option<String> {
    let Ending::Returned(result) = &decision.ending else { return Some("it threw".to_owned()) };
    let whole = decision.as_value(result);
    rule.follows.iter().zip(effect.follows).find_map(|((effect_path, decision_path), done)| {
        let decided = path::get(&whole, decision_path);
        (!done.same_value_zero(&decided))
            .then(|| format!("the effect's {effect_path} is {done}, and the decision's {decision_path} is {decided}"))
    })
}

/// Tells what the core decides on the `current` values. `None`: the same as on those that were `read`.
fn second_opinion(
    rule: &Rule,
    decision: &Decision,
    read: &[Value],
    current: &[Value],
    decide: &mut Decide,
) -> Option<String> {
    let mut whole = decision.as_value(&Value::Undefined);
    let (mut told, mut by_then) = (Vec::new(), Vec::new());
    let mut fed_as_read = true;
    for ((place, read), current) in rule.feeds.iter().zip(read).zip(current).filter(|((_, read), now)| read != now) {
        // Where the shell converts a value on its way to the core, the current one cannot stand in for it.
        fed_as_read &= path::get(&whole, place) == *read;
        whole = path::set(&whole, place, current.clone());
        told.push(format!("{} = {read}", path::name(place)));
        by_then.push(current.to_string());
    }
    if told.is_empty() {
        return None;
    }
    let Value::Array(args) = path::get(&whole, "args") else { return None };
    let again = if fed_as_read { decide(&args) } else { None };
    if again.as_ref() == Some(&decision.ending) {
        return None;
    }
    let would = match again {
        Some(Ending::Returned(result)) => format!(", on which it would have returned {result}"),
        Some(Ending::Threw) => ", on which it would have thrown".to_owned(),
        None => String::new(),
    };
    let (told, by_then) = (told.join(" and "), by_then.join(" and "));
    Some(format!("{} was told {told}, and {}. By then it was {by_then}{would}.", rule.function, decision.ending))
}

impl Decision<'_> {
    fn as_value(&self, result: &Value) -> Value {
        Value::object([("args".into(), Value::array(self.args.iter().cloned())), ("result".into(), result.clone())])
    }
}

impl std::fmt::Display for Ending {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Returned(result) => write!(formatter, "returned {result}"),
            Self::Threw => formatter.write_str("threw"),
        }
    }
}
