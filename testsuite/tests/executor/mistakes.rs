//! A mistake in a scenario or a project is an error that names it, never a pass.

use crate::project::Project;

const OK: &str = "await note(env, 1); return new Response();";
const TRUE: &str = r#"invariants: [invariant("true", () => true)]"#;

#[test]
fn in_the_scenario() {
    for (fields, message) in [
        ("bounds: { maxFaults: 2 }", r#"scenario.bounds has no "maxFaults""#),
        (r#"bounds: { faults: ["crash"] }"#, r#"scenario.bounds.faults[0] must be one of "crash_before""#),
        (r#"bounds: { faultsAt: [{ target: "D1:BD" }] }"#, "D1:BD, which does not exist"),
        (
            r#"drive: http([{ id: "a", path: "/", after: "b" }, { id: "b", path: "/", after: "a" }])"#,
            "wait for each other",
        ),
        (r#"drive: queue("job", [{ body: 1 }])"#, r#"has consumers for "jobs", "dead""#),
        (r#"drive: cron("61 * * * *")"#, r#""61" is not from 0 to 59 (at "#),
        (r#"drive: cron("* * * * *")"#, "has no scheduled() handler"),
        (r#"setup: [d1Seed("BD", {})]"#, r#""BD" is not among the bindings"#),
        (r#"setup: [d1Seed("DB", { notes: [{ txet: 1 }] })]"#, "no column named txet"),
        (r#"invariants: [invariant("async", async () => false)]"#, "cannot be async"),
        (
            r#"invariants: [invariant("sql", (run) => { try { run.sql("DB", "DELETE FROM notes"); } catch {} return true; })]"#,
            "not read-only",
        ),
        (r#"invariants: [everyRow("rows", d1Rows("DB", "nots"), [])]"#, "nots"),
        (r#"invariants: [everyRow("rows", d1Rows("DB", "notes", [{ column: "txet", op: "notNull" }]), [])]"#, "txet"),
        (r#"invariants: [atMost("none", httpResponse("/typo"), 0)]"#, "Http:/typo"),
    ] {
        Project::fetch(OK, &format!("drive: get, {TRUE}, ...{{ {fields} }}")).is_refused(message);
    }
}

#[test]
fn in_the_worker() {
    let scenario = format!("drive: get, {TRUE}");
    Project::new("export default {", &scenario).is_refused("worker.js:2");
    Project::new("import 'missing';", &scenario).is_refused(r#"Could not resolve "missing""#);
    Project::new("null.field;", &scenario).is_refused("worker.js:2:6");
    Project::new("await fetch('https://api.example/');", &scenario)
        .is_refused("Disallowed operation called within global scope");
}
