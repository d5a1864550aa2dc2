//! What the search promises: depth, the same result every time, and shards that add up.

use eutaxy_testsuite::Scratch;
use serde_json::json;

use crate::{case, check, project, seeds, verdict};

#[test]
fn three_faults_are_found_with_no_hint() {
    let project = case("three-faults");
    for seed in seeds(1) {
        let found = verdict(check(&project, "bug.sim.ts", 5_000).args(["--seed", &seed.to_string()]), 1);
        assert_eq!(found["schedule"]["faults"].as_array().unwrap().len(), 3, "seed {seed}");
    }
}

#[test]
fn faults_and_a_race_are_found_together() {
    let project = Scratch::copy_of("testsuite/bench/projects/deep");
    for (name, faults) in [("seat-release", 3), ("cancel-window", 2)] {
        let found = verdict(check(&project, &format!("{name}.sim.ts"), 2_000), 1);
        let count = |list: &str| found["schedule"][list].as_array().unwrap().len();
        assert_eq!((count("faults"), count("turns")), (faults, 1), "{name}");
    }
}

#[test]
fn a_seed_gives_one_report_whatever_the_jobs() {
    let project = case("webhook-credit");
    for (scenario, code) in [("bug.sim.ts", 1), ("fixed.sim.ts", 0)] {
        let with = |seed, jobs| verdict(check(&project, scenario, 400).args(["--seed", seed, "--jobs", jobs]), code);
        assert_eq!(with("one", "1"), with("one", "3"));
    }
}

#[test]
fn shards_add_up_to_the_whole() {
    let handler = r#"await sql("INSERT INTO a VALUES (?, 1)", body.id);"#;
    let bounds = r#"bounds: { maxConcurrentInvocations: 2, faults: ["error"], maxRedeliveries: 0 }"#;
    let project = project(handler, &format!(r#"invariants: [e.unique("once", e.d1Rows("DB", "a"), "id")], {bounds}"#));
    for method in [&[][..], &["--exhaustive"]] {
        let schedules = |shard: &[&str]| {
            let exhaustive =
                verdict(check(&project, "a.sim.ts", 5_000).args(method).args(shard), 0)["reached"]["exhaustive"].take();
            assert_eq!(exhaustive["complete"], true);
            exhaustive["schedules"].as_u64().unwrap()
        };
        let parts = ["1/2", "2/2"].map(|shard| schedules(&["--shard", shard]));
        assert!(parts.iter().all(|&part| part > 0));
        assert_eq!(parts.iter().sum::<u64>(), schedules(&[]), "{method:?}");
    }
}

#[test]
fn faults_go_only_where_the_bounds_say() {
    let handler = r#"await sql("INSERT INTO a VALUES (?, 1)", body.id); await fetch("https://api.example/");"#;
    let fields = r#"externals: [e.external("api", "api.example")], invariants: [e.invariant("holds", () => true)],
        bounds: { faults: ["error", "ambiguous"], faultsAt: [{ target: "Fetch:api", faults: ["error", "crash_after"] }] }"#;
    let found = verdict(check(&project(handler, fields), "a.sim.ts", 100), 0);
    assert_eq!(
        (&found["reached"]["exhaustive"]["complete"], &found["reached"]["effectPoints"]),
        (&json!(true), &json!(2))
    );
    let [site] = &found["coverage"]["sites"].as_array().unwrap()[..] else { panic!("{found:#}") };
    assert_eq!((&site["target"], &site["met"], &site["missed"]), (&json!("Fetch:api"), &json!(["error"]), &json!([])));
}

#[test]
fn a_bound_causes_no_violation() {
    let fields = r#"invariants: [e.atLeastOncePerMessage("stored", drive, e.d1Write("DB"), e.d1Param(0), "id")],
        bounds: { maxRedeliveries: 0 }"#;
    verdict(check(&project(r#"await sql("INSERT INTO a VALUES (?, 1)", body.id);"#, fields), "a.sim.ts", 100), 0);
}

#[test]
fn state_in_a_shared_library_is_no_false_alarm() {
    let handler = r#"await sql("INSERT INTO a VALUES (?, ?)", body.id, next());"#;
    let fields =
        r#"invariants: [e.everyRow("counted afresh", e.d1Rows("DB", "a"), [{ column: "n", op: "lt", value: 9 }])]"#;
    let project = project(handler, fields);
    project.replace("worker.ts", "export default", "import { next } from \"counter\";\nexport default");
    // Only a library that is big enough to be slow gets shared.
    let ballast: String = (0..4_000)
        .map(|at| format!("export function unused{at}() {{ return {at}; }}\ntable.push(unused{at});\n"))
        .collect();
    project
        .write("node_modules/counter/package.json", r#"{ "name": "counter", "type": "module", "main": "index.js" }"#);
    project.write(
        "node_modules/counter/index.js",
        format!("const table = [];\n{ballast}let count = 0;\nexport const next = () => table[++count]();"),
    );
    let found = verdict(check(&project, "a.sim.ts", 60), 0);
    assert!(!found["assumptions"].to_string().contains("counter"), "{found:#}");

    project.replace("node_modules/counter/index.js", "++count", "1");
    let found = verdict(check(&project, "a.sim.ts", 60), 0);
    assert!(found["assumptions"].to_string().contains("shared one copy of counter"), "{found:#}");
}
