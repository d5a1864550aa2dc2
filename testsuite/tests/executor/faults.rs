//! Each fault does what the manual says, and nothing more.

use crate::project::Project;

const TWO_WRITES: &str = r#"
    try { await note(env, "a"); await note(env, "b"); } catch { await note(env, "catch"); } finally { await note(env, "finally"); }
    return new Response("ok");"#;

fn outcomes_of(fault: &str, expected: &str) {
    let look = r#"(run) => `${notes(run)}:${run.events[0]?.outcome}`"#;
    let scenario =
        format!(r#"drive: get, bounds: only("{fault}"), invariants: exactly({look}, "a b finally:done", {expected})"#);
    Project::fetch(TWO_WRITES, &scenario).holds();
}

#[test]
fn crash_before_skips_the_effect_and_every_handler() {
    outcomes_of("crash_before", r#"":gave_up", "a:gave_up", "a b:gave_up", "a b finally:gave_up""#);
}

#[test]
fn crash_after_keeps_the_effect_and_a_response() {
    outcomes_of("crash_after", r#""a:gave_up", "a b:gave_up", "a b finally:gave_up""#);
}

#[test]
fn error_skips_the_effect_and_throws() {
    outcomes_of("error", r#""catch finally:done", "a catch finally:done", "a b:gave_up""#);
}

#[test]
fn ambiguous_keeps_the_effect_and_throws() {
    outcomes_of("ambiguous", r#""a catch finally:done", "a b catch finally:done", "a b finally:gave_up""#);
}

#[test]
fn cut_off_stops_only_work_after_the_response() {
    let worker =
        r#"await note(env, "a"); ctx.waitUntil(note(env, "b").then(() => note(env, "c"))); return new Response();"#;
    Project::fetch(worker, r#"drive: get, bounds: only("cut_off"), invariants: exactly(notes, "a", "a b", "a b c")"#)
        .holds();
}

#[test]
fn effects_pending_together_go_in_either_order() {
    let worker = r#"await Promise.all([note(env, "a"), note(env, "b")]); return new Response();"#;
    Project::fetch(worker, r#"drive: get, bounds: noFaults, invariants: exactly(notes, "a b", "b a")"#).holds();
}

#[test]
fn a_delayed_effect_loses_a_race_and_still_lands() {
    let worker = r#"
        const winner = await Promise.race([note(env, "slow").then(() => "write"), sleep(1000).then(() => "timer")]);
        await note(env, winner);
        return new Response();"#;
    let scenario =
        r#"drive: get, bounds: only("delay"), invariants: exactly(notes, "slow write", "timer slow", "slow timer")"#;
    Project::fetch(worker, scenario).holds();
    let short =
        r#"drive: get, bounds: { faults: ["delay"], maxDelayMs: 900 }, invariants: exactly(notes, "slow write")"#;
    Project::fetch(worker, short).holds();
}

#[test]
fn evict_gives_a_fresh_isolate_and_may_leave_the_old_one() {
    let worker = "let count = 0; export default { fetch: () => Response.json(++count) };";
    let scenario = r#"
        drive: http([{ path: "/" }, { path: "/" }, { path: "/" }]), bounds: only("evict"),
        invariants: exactly((run) => answers(run).join(), "1,2,3", "1,1,2", "1,2,1")"#;
    Project::new(worker, scenario).holds();
}

#[test]
fn an_invocation_that_waits_on_a_crashed_one_dies_too() {
    let worker = r#"
        let ready;
        export default { async fetch(request, env) { await (ready ??= note(env, "once")); return new Response(); } };"#;
    let scenario = r#"
        drive: http([{ path: "/" }, { path: "/" }], { retries: 0 }),
        bounds: { faults: ["crash_before"], maxConcurrentInvocations: 2 },
        invariants: [sometimes("both die", (run) => run.events.every((event) => event.outcome === "gave_up"))]"#;
    Project::new(worker, scenario).holds();
}

#[test]
fn faults_land_only_where_faults_at_says() {
    let worker = r#"await note(env, "a"); await note(env, "b"); return new Response();"#;
    let scenario = r#"
        drive: get, bounds: { faultsAt: [{ ...d1Write("DB"), where: { "args.params.0": "b" }, faults: ["error"] }] },
        invariants: exactly(notes, "a", "a b")"#;
    Project::fetch(worker, scenario).holds();
}

#[test]
fn a_bound_on_redeliveries_causes_no_violation() {
    let worker = r#"export default { async queue({ messages: [message] }, env) {
        if (message.attempts < 4) throw new Error("not yet");
        await note(env, "done");
    } };"#;
    let scenario = r#"drive: queue("jobs", [{ body: 1 }]), bounds: { maxFaultsPerRun: 0, maxRedeliveries: 1 }, invariants: [always(notes, "done")]"#;
    Project::new(worker, scenario).holds();
}

#[test]
fn a_bound_does_not_let_a_later_event_get_ahead() {
    let worker = r#"await note(env, new URL(request.url).pathname.slice(1)); return new Response();"#;
    let scenario = r#"
        drive: http([{ id: "create", path: "/create" }, { path: "/update", after: "create" }]),
        bounds: { faults: ["error"], maxRedeliveries: 0 },
        invariants: [always(notes, "create update")]"#;
    Project::fetch(worker, scenario).holds();
}

#[test]
fn a_trace_names_the_workers_own_lines() {
    let worker = "export default { async queue(batch, env) {\n  await note(env, 1);\n  batch.ackAll();\n} };";
    let scenario = r#"drive: queue("jobs", [{ body: 1 }]), invariants: [atMost("once", d1Write("DB"), 1)]"#;
    let verdict = Project::new(worker, scenario).is_violated();
    let entries = verdict["trace"]["entries"].as_array().unwrap();
    let place = |op: &str| {
        let source = &entries.iter().find(|entry| entry["op"] == op && entry["kind"] == "call").unwrap()["source"];
        format!("{}:{}", source["file"].as_str().unwrap().trim_start_matches("./"), source["line"])
    };
    assert_eq!([place("run"), place("ack")], ["note.js:2", "worker.js:4"]);
}
