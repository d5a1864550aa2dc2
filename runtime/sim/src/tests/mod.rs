//! The strategies, the shrinker and the pool, against the toy executor.

mod toy;

use std::collections::BTreeSet;

use eutaxy_report::{Counterexample, Finding, Pinned, ScenarioVerdict, UnsupportedCause};
use fastrand::Rng;
use itertools::Itertools;

use self::toy::Op::{self, Enter, Leave, Read, SkipIfSet, Write};
use self::toy::{State, Toy};
use crate::{Method, Options, Shard, check, replay};

fn options(method: Method) -> Options {
    Options { method, jobs: 1, ..Options::new("seed") }
}

fn verdict(toy: &Toy, options: &Options) -> ScenarioVerdict {
    let mut verdict = check(toy, "toy", options, &()).unwrap().verdict;
    verdict.reached.elapsed_ms = 0;
    verdict
}

fn counterexample(verdict: ScenarioVerdict) -> Counterexample {
    let Finding::Violated(found) = verdict.finding else { panic!("{verdict:?}") };
    *found
}

/// How many schedules it takes to finish, and the states that they end in.
fn finish(toy: &Toy, options: &Options) -> Option<(u64, BTreeSet<State>)> {
    let exhaustive = verdict(toy, options).reached.exhaustive.filter(|it| it.complete);
    let states = toy.take_records().into_iter().map(|(_, state)| state).collect();
    Some((exhaustive?.schedules, states))
}

fn random_toy(seed: u64) -> Toy {
    let mut random = Rng::with_seed(seed);
    let events = random.usize(2..=4);
    let mut program = |event: usize| {
        let length = random.usize(1..=[3, 2, 1][events - 2]);
        let mut ops = Vec::new();
        if random.u8(0..5) == 0 {
            ops.push(Enter);
        }
        for _ in 0..length {
            match random.u8(0..8) {
                0..3 => ops.push(Read(random.usize(0..2))),
                3 => ops.extend([Read(random.usize(0..2)), SkipIfSet(1)]),
                4 if matches!(ops[..], [Enter, ..]) => ops.push(Leave),
                _ => ops.push(Write(random.usize(0..3), 1 << event)),
            }
        }
        ops
    };
    let programs = (0..events).map(&mut program).collect();
    Toy::new(programs, random.usize(1..=events.min(3)), u32::from(random.u8(0..3) == 0))
}

fn increment() -> Vec<Op> {
    vec![Read(0), Write(0, 1)]
}

#[test]
fn the_unreduced_count_is_the_multinomial() {
    // Each event has a start, and two turns for each effect.
    let toy = Toy::new(vec![vec![Write(0, 1)], vec![Write(1, 1)], vec![Write(2, 1)]], 3, 0);
    let factorial = |n: u64| (1..=n).product::<u64>();
    assert_eq!(finish(&toy, &options(Method::Guided)).unwrap().0, factorial(9) / factorial(3).pow(3));
    assert_eq!(finish(&toy, &options(Method::Exhaustive)).unwrap().0, 1);
}

#[test]
fn no_schedule_runs_twice() {
    for (toy, max_runs) in
        [(Toy::new(vec![increment(); 2], 2, 1), None), (Toy::new(vec![increment(); 4], 3, 2), Some(3_000))]
    {
        let reached = verdict(&toy, &Options { max_runs, ..options(Method::Guided) }).reached;
        let stories = toy.take_records().into_iter().map(|(story, _)| story).collect_vec();
        assert_eq!(stories.len() as u64, reached.runs);
        assert!(stories.iter().all_unique());
        assert_eq!(reached.exhaustive.is_some(), max_runs.is_none());
    }
}

/// `EUTAXY_TOYS` sets how many are tried.
#[test]
fn the_reduced_search_reaches_every_end_state() {
    let count = std::env::var("EUTAXY_TOYS").map_or(60, |count| count.parse().unwrap());
    let mut compared = 0;
    for seed in 0..count {
        let toy = random_toy(seed);
        let Some((classes, reduced)) = finish(&toy, &Options { max_runs: Some(600), ..options(Method::Exhaustive) })
        else {
            continue;
        };
        let whole = verdict(&toy, &Options { max_runs: Some(600), ..options(Method::Guided) }).reached;
        let unreduced: BTreeSet<State> = toy.take_records().into_iter().map(|(_, state)| state).collect();
        assert!(unreduced.is_subset(&reduced), "seed {seed}: {:?}, {} slots", toy.programs, toy.slots);
        if whole.exhaustive.is_some() {
            assert_eq!(unreduced, reduced, "seed {seed}");
            assert!(classes <= whole.runs, "seed {seed}");
            compared += 1;
        }

        // Each shard expands the plain run in full, so their sum also checks that the reduction skips no class.
        let shard = |index| Options { shard: Some(Shard { index, count: 2 }), ..options(Method::Exhaustive) };
        assert_eq!((1..=2).map(|index| finish(&toy, &shard(index)).unwrap().0).sum::<u64>(), classes, "seed {seed}");
    }
    assert!(compared > count / 8);
}

#[test]
fn shards_are_disjoint_and_add_up() {
    let toy = Toy::new(vec![increment(), vec![Write(0, 5)]], 2, 1);
    let stories = |shard| {
        verdict(&toy, &Options { shard, ..options(Method::Guided) });
        toy.take_records().into_iter().map(|(story, _)| story).collect_vec()
    };
    let whole = stories(None);
    // Every shard starts with the plain run, to learn what there is to share out.
    let parts =
        (1..=3).flat_map(|index| stories(Some(Shard { index, count: 3 })).into_iter().skip(usize::from(index > 1)));
    assert_eq!(parts.sorted().collect_vec(), whole.into_iter().sorted().collect_vec());
}

#[test]
fn the_verdict_does_not_depend_on_the_jobs() {
    let holds = |state: &State| state.store[0] < 8;
    for (max_faults, method) in [(2, Method::Guided), (3, Method::Guided), (2, Method::Exhaustive)] {
        let toy = Toy { holds, ..Toy::new(vec![increment(); 5], 3, max_faults) };
        let with = |jobs| verdict(&toy, &Options { jobs, max_runs: Some(2_500), ..options(method) });
        assert_eq!(with(1), with(4));
    }
}

fn lost_update() -> Toy {
    let noise = || vec![Read(1), Write(1, 1), Write(2, 1)];
    let holds =
        |state: &State| state.store[0] >= [1, 3].iter().filter(|&&it| state.answers[it].is_some()).count() as i64;
    Toy { holds, ..Toy::new(vec![noise(), increment(), noise(), increment(), noise()], 3, 2) }
}

#[test]
fn a_race_shrinks_to_its_two_events_and_one_switch() {
    for method in [Method::Guided, Method::Uniform, Method::Exhaustive] {
        let found = counterexample(verdict(&lost_update(), &options(method)));
        assert_eq!(found.kept_events, ["e1", "e3"], "{method:?}");
        assert_eq!((found.schedule.faults.len(), found.schedule.turns.len()), (0, 1), "{method:?}");
    }
}

#[test]
fn an_event_that_the_invariant_needs_is_not_dropped() {
    let toy = Toy { holds: |state| state.store[0] == 3, ..Toy::new(vec![increment(); 3], 1, 2) };
    let found = counterexample(verdict(&toy, &options(Method::Guided)));
    assert_eq!((found.kept_events.len(), found.schedule.faults.len()), (3, 1));
}

#[test]
fn a_pinned_bug_is_found_again_after_an_edit_and_not_after_its_fix() {
    let pinned = Pinned::of(&counterexample(verdict(&lost_update(), &options(Method::Guided))), None);
    let kind_with = |program: Vec<Op>| {
        let mut toy = lost_update();
        (toy.programs[1], toy.programs[3]) = (program.clone(), program);
        replay(&toy, "toy", &pinned, &()).unwrap().verdict.finding.name()
    };
    assert_eq!(kind_with(increment()), "VIOLATED");
    assert_eq!(kind_with(vec![Read(3), Read(3), Read(0), Write(0, 1)]), "VIOLATED");
    assert_eq!(kind_with(vec![Enter, Read(0), Write(0, 1)]), "BOUNDED");
}

#[test]
fn a_run_that_never_yields_is_named() {
    let toy = Toy { hangs_in: Some(2), ..Toy::new(vec![increment(); 3], 1, 1) };
    let Finding::Unsupported { cause, schedule, .. } = verdict(&toy, &options(Method::Guided)).finding else {
        panic!()
    };
    assert_eq!(cause, UnsupportedCause::NoProgress);
    assert_eq!(schedule.unwrap().faults[0].at.invocation, "e2#1");
}
