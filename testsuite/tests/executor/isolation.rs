//! A run depends on its schedule and its seed, and on nothing that an earlier run left behind.

use crate::project::Project;

/// Enough schedules for runs to overlap.
const BUSY: &str = r#"
    drive: http([{ path: "/" }, { path: "/" }], { retries: 0 }), bounds: { maxFaultsPerRun: 2, faults: ["error", "ambiguous"] },
    invariants: [invariant("counts from one", (run) => answers(run).every((count, at) => count === at + 1) || String(answers(run)))]"#;

fn counting(declaration: &str, increment: &str) -> Project {
    let worker = format!(
        "{declaration}
        export default {{ async fetch(request, env) {{
          const count = {increment};
          for (let step = 0; step < 6; step++) await note(env, step).catch(() => {{}});
          return Response.json(count);
        }} }};"
    );
    Project::new(&worker, BUSY)
}

#[test]
fn modules_globals_and_env_are_fresh_in_every_run() {
    counting("let visits = 0;", "++visits").holds();
    counting("", "globalThis.visits = (globalThis.visits ?? 0) + 1").holds();
    counting("", "env.DB.visits = (env.DB.visits ?? 0) + 1").holds();
    counting(
        "const real = fetch; globalThis.fetch = Object.assign((...args) => real(...args), { depth: real.depth ?? 0 });",
        "++fetch.depth",
    )
    .holds();
}

#[test]
fn state_in_a_shared_library_causes_no_false_alarm() {
    let library = format!("let count = 0; export const next = () => ++count + {:?}.length * 0;", "x".repeat(30_000));
    let project =
        counting("import { next } from 'counter';", "next()").with("vendor/node_modules/counter/index.js", library);
    project.configured(r#""alias": { "counter": "./vendor/node_modules/counter/index.js" }"#).holds();
}

#[test]
fn every_clock_and_random_source_follows_the_run() {
    let worker = r#"
        import { randomBytes, randomInt, randomUUID } from "node:crypto";
        const { now } = Date, { random } = Math;
        export default { async fetch(request, env) {
          await sleep(90_000);
          const sql = await env.DB.prepare("SELECT CURRENT_TIMESTAMP AS at, hex(randomblob(8)) AS blob, random() % 1e9 AS n").first();
          const key = await crypto.subtle.exportKey("jwk", await crypto.subtle.generateKey({ name: "AES-GCM", length: 128 }, true, ["encrypt"]));
          return Response.json({
            clocks: [now(), new Date().toISOString(), sql.at, new Intl.DateTimeFormat("en", { year: "numeric" }).format(), new (class extends Date {})().getTime()],
            draws: [random(), crypto.randomUUID(), crypto.getRandomValues(new Uint32Array(1))[0], randomBytes(8).toString("hex"), randomInt(1e9), randomUUID(), sql.blob, sql.n, key.k],
          });
        } };"#;
    let project = Project::new(
        worker,
        r#"drive: get, bounds: noFaults, invariants: [invariant("shows", (run) => JSON.stringify(answers(run)[0]))]"#,
    );
    let [first, again, other] = ["a", "a", "b"].map(|seed| {
        let report = project.check(&["--seed", seed]).expect(1).json();
        serde_json::from_str::<serde_json::Value>(report["verdict"]["violation"]["message"].as_str().unwrap()).unwrap()
    });
    let at = 1_767_225_690_001_i64;
    assert_eq!(first["clocks"], serde_json::json!([at, "2026-01-01T00:01:30.001Z", "2026-01-01 00:01:30", "2026", at]));
    assert_eq!(first, again);
    for (one, another) in first["draws"].as_array().unwrap().iter().zip(other["draws"].as_array().unwrap()) {
        assert_ne!(one, another);
    }
}
