//! The Workers in `testsuite/cases/objects`. Each is correct as it stands, and its `bugs.json` lists edits that break it.

use eutaxy_testsuite::{Scratch, eutaxy};
use serde_json::Value;

const MAX_RUNS_TO_A_BUG: u32 = 5000;

fn holds_until_broken(name: &str, runs: u32) {
    let project = Scratch::copy_of(format!("testsuite/cases/objects/{name}"));
    let check = |runs: u32| {
        let limits = ["--max-runs", &runs.to_string(), "--budget-ms", "600000", "--jobs", "1"];
        eutaxy(["check", "scenario.sim.ts", "--json", "--no-regression"]).args(limits).dir(&project).run()
    };
    check(runs).expect(0);
    let correct = project.read("worker.ts");
    let bugs: Vec<Value> = serde_json::from_str(&project.read("bugs.json")).unwrap();
    for bug in bugs {
        project.write("worker.ts", &correct);
        project.replace("worker.ts", bug["from"].as_str().unwrap(), bug["to"].as_str().unwrap());
        let report = check(MAX_RUNS_TO_A_BUG).expect(1).json();
        assert_eq!(report["verdict"]["schedule"]["faults"].as_array().unwrap().len(), bug["maxFaults"], "{bug}");
    }
}

#[test]
fn a_rate_limiter_on_the_older_api() {
    holds_until_broken("rate-limiter", 200);
}

#[test]
fn a_bank_on_hono_and_drizzle() {
    holds_until_broken("bank", 100);
}

#[test]
fn a_lease_with_fencing_tokens() {
    holds_until_broken("lock", 200);
}

#[test]
fn a_chat_room_that_hibernates() {
    holds_until_broken("chat", 200);
}

#[test]
fn a_worker_that_relays_a_socket() {
    holds_until_broken("relay", 300);
}

#[test]
fn a_batcher_on_an_alarm() {
    holds_until_broken("batcher", 200);
}

#[test]
fn objects_that_call_objects() {
    holds_until_broken("orders", 200);
}

#[test]
fn an_agent_with_schedules() {
    holds_until_broken("reminders", 40);
}
