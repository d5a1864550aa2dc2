use super::*;

fn numbers(values: &[f64]) -> &'static [Value] {
    values.iter().copied().map(Value::from).collect::<Vec<_>>().leak()
}

/// The core: `withdraw(balance, 60)` gives the new balance, or -1.
fn withdraw(args: &[Value]) -> Option<Ending> {
    let Value::Number(balance) = args[0] else { return None };
    Some(Ending::Returned((if balance >= 60.0 { balance - 60.0 } else { -1.0 }).into()))
}

fn rule() -> Rule {
    Rule {
        function: "withdraw".to_owned(),
        follows: vec![("args.value".to_owned(), "result".to_owned())],
        has_state: true,
        feeds: vec!["args.0".to_owned()],
    }
}

/// `a#1` reads 100, decides on 40 and writes it, when the balance is `current`.
fn log(current: f64) -> Log<'static> {
    let (invocation, key) = ("a#1", numbers(&[7.0]).first());
    Log {
        reads: vec![Read { seq: 1, invocation, key, stale: false, fed: numbers(&[100.0]) }],
        decisions: vec![Decision {
            seq: 2,
            invocation,
            args: numbers(&[100.0]),
            ending: Ending::Returned(40.0.into()),
        }],
        effects: vec![Effect {
            seq: 9,
            invocation,
            key,
            follows: numbers(&[40.0]),
            rereads: vec![(1, numbers(&[current]))],
        }],
        writes: vec![Write { seq: 9, invocation, key }],
    }
}

fn overtaken(current: f64, key: f64) -> Log<'static> {
    let mut log = log(current);
    log.writes.insert(0, Write { seq: 5, invocation: "b#1", key: numbers(&[key]).first() });
    log
}

fn failed(rule: &Rule, log: &Log) -> Option<Check> {
    check(rule, log, &mut withdraw).map(|breach| breach.check)
}

#[test]
fn a_faithful_shell_passes() {
    assert_eq!(failed(&rule(), &log(100.0)), None);
    assert_eq!(failed(&rule(), &overtaken(100.0, 8.0)), None, "another key was written");
}

#[test]
fn each_check_fails_by_its_own_name() {
    let mut other_invocation = log(100.0);
    other_invocation.decisions[0].invocation = "b#1";
    assert_eq!(failed(&rule(), &other_invocation), Some(Check::NoDecision));

    let mut other_amount = log(100.0);
    other_amount.effects[0].follows = numbers(&[41.0]);
    assert_eq!(failed(&rule(), &other_amount), Some(Check::NotFollowed));

    let mut late_read = log(100.0);
    late_read.reads[0].seq = 3;
    assert_eq!(failed(&rule(), &late_read), Some(Check::NoRead));

    let mut stale = log(40.0);
    stale.reads[0].stale = true;
    assert_eq!(failed(&rule(), &stale), Some(Check::StaleRead));
}

#[test]
fn a_lost_update_shows_both_decisions() {
    let breach = check(&rule(), &overtaken(40.0, 7.0), &mut withdraw).unwrap();
    assert_eq!(breach.evidence, [1, 2, 5, 9]);
    assert_eq!(
        breach.message,
        "b#1 wrote 7 after a#1 had read it, and before it acted. withdraw was told args.0 = 100, and returned 40. \
         By then it was 40, on which it would have returned -1."
    );
}

#[test]
fn a_write_that_changes_no_decision_is_harmless_only_with_feeds() {
    assert_eq!(failed(&rule(), &overtaken(100.0, 7.0)), None);
    assert_eq!(check(&rule(), &overtaken(90.0, 7.0), &mut |_| Some(Ending::Returned(40.0.into()))), None);
    assert_eq!(failed(&Rule { feeds: Vec::new(), ..rule() }, &overtaken(100.0, 7.0)), Some(Check::StaleRead));
}

#[test]
fn the_latest_decision_that_agrees_is_the_effects_own() {
    let mut log = log(100.0);
    log.decisions.push(Decision { seq: 3, invocation: "a#1", args: numbers(&[0.0]), ending: Ending::Threw });
    assert_eq!(failed(&rule(), &log), None);
}
