//! `eutaxy check` and `eutaxy replay`, on real workerd.

mod cases;
mod command;
mod invariants;
mod page;
mod reduction;
mod refines;
mod regression;
mod search;

use std::path::Path;

use eutaxy_testsuite::{Invocation, Scratch, eutaxy};
use serde_json::Value;

/// The run limit decides, and never the clock.
fn check(folder: &Path, scenario: &str, max_runs: u32) -> Invocation {
    eutaxy(["check", scenario, "--budget-ms", "600000", "--max-runs", &max_runs.to_string()]).dir(folder)
}

/// The verdict of a check that ends with this exit code and writes nothing.
#[track_caller]
fn verdict(check: Invocation, code: i32) -> Value {
    let mut verdict = check.args(["--json", "--no-regression"]).run().expect(code).json()["verdict"].take();
    verdict["reached"]["elapsedMs"].take();
    verdict
}

fn case(name: &str) -> Scratch {
    Scratch::copy_of(Path::new("testsuite/cases/sim").join(name))
}

/// A Worker whose `fetch` has this body, and `a.sim.ts`, whose scenario has these fields.
fn project(handler: &str, scenario: &str) -> Scratch {
    let project = Scratch::isolated();
    let config = r#"{ "name": "w", "main": "worker.ts", "compatibility_date": "2026-01-01",
        "d1_databases": [{ "binding": "DB", "database_name": "db", "database_id": "db" }],
        "r2_buckets": [{ "binding": "FILES", "bucket_name": "files" }] }"#;
    project.write("wrangler.json", config);
    project.write("migrations/1.sql", "CREATE TABLE a (id, n); CREATE TABLE b (id, n);");
    project.write(
        "worker.ts",
        format!(
            "export default {{ async fetch(request, env) {{\n\
             const body = await request.json();\n\
             const sql = (text, ...params) => env.DB.prepare(text).bind(...params).run();\n\
             {handler}\nreturn new Response(); }} }};"
        ),
    );
    write_scenario(&project, scenario);
    project
}

fn write_scenario(project: &Scratch, fields: &str) {
    project.write(
        "a.sim.ts",
        format!(
            "import * as e from \"eutaxy/cloudflare\";\n\
             const posts = (...bodies) => e.http(bodies.map((body) => ({{ path: \"/\", body }})));\n\
             const drive = posts({{ id: \"x\" }}, {{ id: \"y\" }});\n\
             export default e.defineScenario({{ drive, {fields} }});"
        ),
    );
}

/// How many seeded cases a test tries: `EUTAXY_SEEDS`, or else this few.
fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("EUTAXY_SEEDS").map_or(default, |count| count.parse().expect("a number"))
}
