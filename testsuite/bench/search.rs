//! How deep the search gets, in runs, and what it costs in memory.

use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};

use eutaxy_testsuite::{Invocation, Scratch, eutaxy};

use crate::row::{Row, median};

const DEEP_BUGS: [&str; 5] = ["cancel-window", "degraded-numbers", "early-unlock", "recount", "seat-release"];
const SEEDS: u32 = 3;
/// A search that reaches this counts as having taken this many, so the ratio is a lower bound.
const MAX_RUNS: u32 = 20_000;

pub fn deep_bugs() -> Vec<Row> {
    let project = Scratch::copy_of("testsuite/bench/projects/deep");
    let medians = DEEP_BUGS.map(|bug| {
        let runs = |flags: &[&str]| {
            median(
                (0..SEEDS)
                    .map(|seed| runs_to_find(check(&project, &format!("{bug}.sim.ts"), MAX_RUNS).args(flags), seed)),
            )
        };
        (runs(&[]), runs(&["--uniform"]))
    });
    let row = |name: &str, (ours, uniform), goal| {
        Row::lower(&format!("{name}, against uniform sampling"), "runs", ours, uniform, goal)
    };
    let total = medians.iter().fold((0.0, 0.0), |sum, (ours, uniform)| (sum.0 + ours, sum.1 + uniform));
    let each = DEEP_BUGS.iter().zip(medians).map(|(bug, runs)| row(&format!("Median runs to find {bug}"), runs, None));
    each.chain([row(&format!("All five, each search stopped at {MAX_RUNS}"), total, Some(10.0))]).collect()
}

pub fn three_faults() -> Vec<Row> {
    let project = Scratch::copy_of("testsuite/cases/sim/three-faults");
    let runs: Vec<f64> = (0..20).map(|seed| runs_to_find(check(&project, "bug.sim.ts", 5_000), seed)).collect();
    let (most, found) = (runs.iter().copied().fold(0.0, f64::max), runs.iter().filter(|&&runs| runs < 5_000.0).count());
    let figure = format!("{found} of 20 seeds; median {} runs, at most {most}", median(runs));
    vec![Row::figure("three-faults, found within 5,000 runs", figure).goal("20 of 20", found == 20)]
}

/// Of the largest process, be it `eutaxy` or a workerd.
pub fn memory() -> Vec<Row> {
    let project = Scratch::copy_of("testsuite/bench/projects/ledger");
    let [short, long] = [100_000, 1_000_000].map(|runs| peak_megabytes(check(&project, "wide.sim.ts", runs)));
    let figure = format!("{short} MB, then {long} MB");
    vec![Row::figure("Peak memory at 100,000 and at 1,000,000 runs", figure).goal("within 1.5x", 2 * long <= 3 * short)]
}

fn check(project: &Scratch, scenario: &str, max_runs: u32) -> Invocation {
    let limits = ["--budget-ms", "600000", "--max-runs", &max_runs.to_string()];
    eutaxy(["check", scenario, "--json", "--no-regression"]).args(limits).dir(project)
}

fn runs_to_find(check: Invocation, seed: u32) -> f64 {
    check.args(["--seed", &seed.to_string()]).run().json()["verdict"]["reached"]["runs"].as_f64().expect("a count")
}

fn peak_megabytes(check: Invocation) -> i64 {
    #[allow(clippy::zombie_processes, reason = "wait4 reaps it, and tells its usage too")]
    let child = check.command().stdout(Stdio::null()).spawn().expect("eutaxy starts");
    let (mut status, mut usage) = (0, std::mem::MaybeUninit::<libc::rusage>::zeroed());
    // SAFETY: both pointers are to live values of the right types, and all zeros is a valid `rusage`.
    let usage = unsafe {
        libc::wait4(child.id() as libc::pid_t, &mut status, 0, usage.as_mut_ptr());
        usage.assume_init()
    };
    assert!(ExitStatus::from_raw(status).success());
    // macOS counts in bytes, and Linux in kilobytes.
    usage.ru_maxrss >> if cfg!(target_os = "macos") { 20 } else { 10 }
}
