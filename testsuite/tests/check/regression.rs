//! The files that a violation leaves, and `replay`.

use eutaxy_testsuite::{Scratch, eutaxy};
use serde_json::{Value, json};

use crate::{case, check};

const TEST: &str = "payments-queue.regression.test.ts";

fn written(project: &Scratch, flags: &[&str]) -> Value {
    check(project, "bug.sim.ts", 100).args(["--json"]).args(flags).run().expect(1).json()["regressionTest"].take()
}

#[test]
fn no_file_of_anyone_elses_is_overwritten() {
    let project = case("payments-queue");
    assert_eq!(written(&project, &["--no-regression"]), Value::Null);
    assert!(!project.join(TEST).exists());

    assert_eq!(written(&project, &[]), TEST);
    let reformatted = project.read(TEST).replace('"', "'").replace('\n', "\r\n");
    project.write(TEST, &reformatted);
    assert_eq!((written(&project, &[]), project.read(TEST)), (json!(TEST), reformatted));

    assert_eq!(written(&project, &["--expect-violation"]), TEST);
    let first = project.read(TEST);
    assert!(first.contains("toBe(\"VIOLATED\")"), "{first}");

    project.replace("scenario.ts", "a payment is recorded at most once", "no payment is doubled");
    assert_eq!(written(&project, &[]), "payments-queue-2.regression.test.ts");
    assert_eq!(project.read(TEST), first);

    project.write("test/mine.test.ts", "// mine");
    assert_eq!(written(&project, &["--out", "test/mine.test.ts"]), "test/mine-2.test.ts");
    assert_eq!(project.read("test/mine.test.ts"), "// mine");
}

#[test]
fn a_report_replays_until_its_bug_is_fixed() {
    let project = case("payments-queue");
    project.replace("scenario.ts", "maxFaultsPerRun: 2", "faults: [\"ambiguous\"]");
    let first = check(&project, "bug.sim.ts", 100).args(["--json"]).run().expect(1);
    project.write("bug.json", format!("\u{feff}{}", first.stdout.replace('\n', "\r\n")));
    let replay = |scenario| eutaxy(["replay", scenario, "bug.json", "--json", "--console"]).dir(&project).run();

    let again = replay("bug.sim.ts").expect(1);
    assert_eq!(again.json()["verdict"]["trace"], first.json()["verdict"]["trace"]);
    assert!(again.stderr.contains("could not record payment"), "{}", again.stderr);
    replay("fixed.sim.ts").expect(0);

    // The statement that the fault was pinned to is gone, and the bug is not.
    project.replace("worker.ts", "INSERT OR IGNORE", "INSERT OR REPLACE");
    replay("bug.sim.ts").expect(1);
}

#[test]
fn a_file_that_holds_no_schedule_is_an_error() {
    let project = case("payments-queue");
    let bounded = r#"{ "schemaVersion": 1, "verdict": { "kind": "BOUNDED" } }"#;
    let other_events =
        r#"{ "schemaVersion": 1, "keptEvents": ["gone"], "schedule": { "seed": "", "faults": [], "turns": [] } }"#;
    for (text, cause) in [
        ("", "not JSON"),
        ("[]", "not a report"),
        (bounded, "no schedule"),
        (r#"{ "schemaVersion": 9 }"#, "later"),
        (other_events, "gone"),
    ] {
        project.write("bug.json", text);
        let outcome = eutaxy(["replay", "bug.sim.ts", "bug.json"]).dir(&project).run().expect(3);
        assert!(outcome.stderr.contains(cause), "{text}: {}", outcome.stderr);
    }
}
