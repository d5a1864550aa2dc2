//! What each built-in invariant means.

use eutaxy_ir::Value;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::Failure;
use crate::protocol::{Answer, Picked, Rule};

const MAX_KEYS_IN_MESSAGE: usize = 5;

/// `picked` holds what the rule's probes picked, in the order of [`super::probes`].
pub fn judge(rule: &Rule, picked: &[&[Picked]], answer: Option<&Answer>) -> Option<Failure> {
    match rule {
        Rule::AtMostOncePerKey { effect, .. } => {
            let repeated = repeats(picked[0].iter());
            let counts = repeated.iter().map(|(key, entries)| format!("{} times for {key}", entries.len()));
            let evidence = repeated.values().flatten().map(|entry| entry.seq).sorted().collect();
            failure(repeated.keys().copied(), evidence, |_| format!("{effect} happened {}.", list(counts)))
        }
        Rule::AtMost { effect, count } => (picked[0].len() > *count as usize).then(|| Failure {
            message: format!("{effect} happened {}, and the limit is {count}.", times(picked[0].len())),
            keys: Vec::new(),
            evidence: picked[0].iter().map(|entry| entry.seq).collect(),
        }),
        Rule::AtLeastOnce { effect, expected, .. } => {
            let done = key_set(picked[0]);
            let missing = expected.iter().filter(|key| !done.contains(key));
            failure(missing, Vec::new(), |keys| format!("{effect} never happened for {keys}."))
        }
        Rule::AtLeastOncePerMessage { effect, .. } => {
            let missing = unmatched(picked[1], picked[0]);
            let events = list(missing.clone().map(|event| &event.by));
            failure(missing.map(key), Vec::new(), |keys| format!("{effect} never happened for {keys} ({events})."))
        }
        Rule::EveryRow { query, holds } => failure(picked[0].iter().map(key), Vec::new(), |rows| {
            format!("Each row of {query} must have {}, but there is {rows}.", holds.iter().join(" and "))
        }),
        Rule::Unique { query, path } => {
            let repeated = repeats(picked[0].iter().filter(has_value));
            let counts = repeated.iter().map(|(key, rows)| format!("{} rows with {path} = {key}", rows.len()));
            failure(repeated.keys().copied(), Vec::new(), |_| format!("{query} has {}.", list(counts)))
        }
        Rule::Implies { when, state, column, .. } => {
            let orphans = unmatched(picked[0], picked[1]);
            failure(orphans.clone().map(key), orphans.map(|entry| entry.seq).collect(), |keys| {
                format!("{when} happened for {keys}, but {state} ends with no row that has this {column}.")
            })
        }
        Rule::References { query, path, in_query, column } => {
            failure(unmatched(picked[0], picked[1]).filter(has_value).map(key), Vec::new(), |keys| {
                format!("{query} has {path} = {keys}, but {in_query} has no row with this {column}.")
            })
        }
        Rule::Predicate => {
            let message = match answer? {
                Answer::Holds(true) => return None,
                Answer::Holds(false) => "The predicate returned false.".to_owned(),
                Answer::Message(message) => message.clone(),
            };
            Some(Failure { message, keys: Vec::new(), evidence: Vec::new() })
        }
        Rule::Sometimes | Rule::Refines { .. } => None,
    }
}

/// No keys, no failure.
fn failure<'a>(
    keys: impl Iterator<Item = &'a Value>,
    evidence: Vec<u32>,
    message: impl FnOnce(String) -> String,
) -> Option<Failure> {
    let keys: Vec<Value> = keys.unique().cloned().collect();
    (!keys.is_empty()).then(|| Failure { message: message(list(keys.iter())), keys, evidence })
}

fn key(picked: &Picked) -> &Value {
    &picked.values[0]
}

/// As in SQL, a null repeats nothing and refers to nothing.
fn has_value(row: &&Picked) -> bool {
    !matches!(key(row), Value::Null | Value::Undefined)
}

fn key_set(picked: &[Picked]) -> IndexSet<&Value> {
    picked.iter().map(key).collect()
}

fn unmatched<'a>(picked: &'a [Picked], among: &'a [Picked]) -> impl Iterator<Item = &'a Picked> + Clone {
    let known = key_set(among);
    picked.iter().filter(move |one| !known.contains(key(one)))
}

fn repeats<'a>(picked: impl Iterator<Item = &'a Picked>) -> IndexMap<&'a Value, Vec<&'a Picked>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    picked.for_each(|one| groups.entry(key(one)).or_default().push(one));
    groups.retain(|_, group| group.len() > 1);
    groups
}

fn times(count: usize) -> String {
    if count == 1 { "once".to_owned() } else { format!("{count} times") }
}

fn list(mut items: impl Iterator<Item = impl std::fmt::Display>) -> String {
    let shown = items.by_ref().take(MAX_KEYS_IN_MESSAGE).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
