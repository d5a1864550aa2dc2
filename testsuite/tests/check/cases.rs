//! Every folder with an `expect.json` gives the verdicts that it names.

use std::path::{Path, PathBuf};

use eutaxy_testsuite::{Scratch, root};
use serde_json::Value;

use crate::check;

const RUNS_TO_FIND: u32 = 5_000;
/// Enough for every `sometimes`, and for most single faults. `EUTAXY_RUNS` sets another.
const RUNS_ON_A_FIX: u32 = 250;

#[test]
fn the_acceptance_cases_give_their_verdicts() {
    check_each_under("testsuite/cases/sim");
}

#[test]
fn the_examples_give_their_verdicts() {
    check_each_under("examples");
}

fn check_each_under(parent: &str) {
    let folders = std::fs::read_dir(root().join(parent)).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<PathBuf> = folders.filter(|folder| folder.join("expect.json").exists()).collect();
    assert!(!folders.is_empty());
    let mismatches: Vec<String> = folders.iter().flat_map(|folder| mismatches(folder)).collect();
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n\n"));
}

fn mismatches(folder: &Path) -> Vec<String> {
    let project = Scratch::copy_of(folder);
    let expectations: Value = serde_json::from_str(&project.read("expect.json")).unwrap();
    let on_a_fix = std::env::var("EUTAXY_RUNS").map_or(RUNS_ON_A_FIX, |runs| runs.parse().unwrap());
    let runs = [("bug", RUNS_TO_FIND), ("fixed", on_a_fix)].into_iter().filter_map(|(name, max_runs)| {
        let report = check(&project, &format!("{name}.sim.ts"), max_runs)
            .args(["--json", "--with-text", "--jobs", "1"])
            .run()
            .json();
        let (verdict, expected) = (&report["verdict"], &expectations[name]);
        let faults = verdict["schedule"]["faults"].as_array().map(|faults| faults.len() as u64);
        let is_right = verdict["kind"] == expected["kind"]
            && verdict["violation"]["invariant"] == expected["invariant"]
            && expected["maxFaults"].as_u64().is_none_or(|most| faults <= Some(most));
        let told = report["text"].as_str().or(report["error"]["message"].as_str()).unwrap_or_default();
        (!is_right).then(|| format!("{} {name}: expected {expected}, got\n{told}", folder.display()))
    });
    runs.collect()
}
