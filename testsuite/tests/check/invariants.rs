//! Each kind of invariant, and the ways in which a scenario can check nothing.

use serde_json::json;

use crate::{check, project, verdict, write_scenario};

const WRITES: &str =
    r#"await sql("INSERT INTO a VALUES (?, 7)", body.id); await sql("INSERT INTO b VALUES ('x', NULL)");"#;

#[test]
fn each_kind_fails_with_its_keys_and_passes_when_it_should() {
    let project = project(WRITES, "");
    let (a, b, into_a) = (r#"e.d1Rows("DB", "a")"#, r#"e.d1Rows("DB", "b")"#, r#"e.d1Write("DB", { table: "a" })"#);
    let kinds = [
        (
            r#"atMostOncePerKey("i", e.d1Write("DB"), "result.changes")"#.to_owned(),
            json!([1]),
            format!(r#"atMostOncePerKey("i", {into_a}, e.d1Param(0))"#),
        ),
        (format!(r#"atMost("i", {into_a}, 1)"#), json!([]), format!(r#"atMost("i", {into_a}, 2)"#)),
        (
            format!(r#"atLeastOnce("i", {into_a}, e.d1Param(0), ["x", "z"])"#),
            json!(["z"]),
            format!(r#"atLeastOnce("i", {into_a}, e.d1Param(0), ["y"])"#),
        ),
        (
            format!(r#"everyRow("i", {a}, [{{ column: "id", op: "eq", value: "x" }}])"#),
            json!([{ "id": "y", "n": 7 }]),
            format!(r#"everyRow("i", {a}, [{{ column: "n", op: "gte", value: 7 }}])"#),
        ),
        (format!(r#"unique("i", {a}, "n")"#), json!([7]), format!(r#"unique("i", {b}, "n")"#)),
        (
            format!(r#"implies("i", {into_a}, e.d1Param(0), {b}, "id")"#),
            json!(["y"]),
            format!(r#"implies("i", {into_a}, e.d1Param(0), {a}, "id")"#),
        ),
        (
            format!(r#"references("i", {a}, "id", {b}, "id")"#),
            json!(["y"]),
            format!(r#"references("i", {b}, "id", {a}, "id")"#),
        ),
    ];
    let scenario = |invariants: &str| {
        write_scenario(&project, &format!("invariants: [{invariants}], bounds: {{ maxFaultsPerRun: 0 }}"))
    };
    for (failing, keys, _) in &kinds {
        scenario(&format!("e.{failing}"));
        assert_eq!(verdict(check(&project, "a.sim.ts", 10), 1)["violation"]["keys"], *keys, "{failing}");
    }
    scenario(
        &kinds
            .iter()
            .enumerate()
            .map(|(at, (_, _, passing))| format!("e.{},", passing.replace("\"i\"", &format!("\"{at}\""))))
            .collect::<String>(),
    );
    verdict(check(&project, "a.sim.ts", 10), 0);
}

#[test]
fn a_name_that_leads_nowhere_is_an_error() {
    let project = project(WRITES, "");
    for (invariant, culprit) in [
        (r#"e.atMostOncePerKey("i", e.d1Write("DB"), "args.parms.0")"#, "args.parms.0"),
        (r#"e.unique("i", e.d1Rows("DB", "c"), "id")"#, "\"c\""),
        (r#"e.unique("i", e.d1Rows("DB", "a"), "idd")"#, "idd"),
        (r#"e.references("i", e.d1Rows("DB", "a"), "id", e.d1Rows("DB", "c"), "id")"#, "\"c\""),
        (r#"e.atLeastOncePerMessage("i", drive, e.d1Write("DB"), "result.changes", "idd")"#, "idd"),
        ("", "no invariant"),
    ] {
        write_scenario(&project, &format!("invariants: [{invariant}]"));
        let report = check(&project, "a.sim.ts", 30).args(["--json"]).run().expect(3).json();
        assert!(report["error"]["message"].as_str().unwrap().contains(culprit), "{invariant}: {report}");
    }
}

#[test]
fn a_scenario_that_tests_nothing_is_vacuous_unless_it_is_a_shard() {
    let project = project(WRITES, "");
    for invariant in [r#"e.sometimes("i", () => false)"#, r#"e.atMostOncePerKey("i", e.d1Read("DB"), "args.sql")"#] {
        write_scenario(&project, &format!("invariants: [{invariant}]"));
        assert_eq!(verdict(check(&project, "a.sim.ts", 30), 2)["cause"], "vacuous");
    }
    verdict(check(&project, "a.sim.ts", 30).args(["--shard", "2/2"]), 0);
}

#[test]
fn a_violation_outranks_what_is_unmodelled() {
    let handler = r#"await sql("INSERT INTO a VALUES (?, 1)", body.id).catch(() => fetch("https://pager.example/"));"#;
    let project = project(handler, r#"invariants: [e.invariant("holds", () => true)]"#);
    let found = verdict(check(&project, "a.sim.ts", 100), 2);
    assert_eq!((&found["cause"], &found["source"]["line"]), (&json!("unsupported_api"), &json!(4)));
    assert_eq!(found["schedule"]["faults"].as_array().unwrap().len(), 1);

    let at_a_response = r#"faultsAt: [{ target: "D1:DB", faults: ["error"] }, { target: "Http:/" }]"#;
    write_scenario(
        &project,
        &format!(r#"invariants: [e.unique("once", e.d1Rows("DB", "a"), "id")], bounds: {{ {at_a_response} }}"#),
    );
    verdict(check(&project, "a.sim.ts", 100), 1);
}

#[test]
fn a_predicate_that_remembers_other_runs_is_not_replayable() {
    let project = project(WRITES, r#"invariants: [e.invariant("i", () => ++runs !== 3)]"#);
    project.replace("a.sim.ts", "const drive", "let runs = 0;\nconst drive");
    assert_eq!(verdict(check(&project, "a.sim.ts", 30), 2)["cause"], "not_replayable");
}
