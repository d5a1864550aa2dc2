//! A Worker that goes wrong gets a verdict, and never hangs the check.

use crate::project::Project;

const ANSWERS_OK: &str = r#"drive: get, bounds: noFaults, invariants: [always(answers, ["ok"])]"#;

#[test]
fn an_endless_loop_makes_no_progress() {
    Project::fetch("for (;;) await null;", ANSWERS_OK).is_unsupported("no_progress", "yield");
}

#[test]
fn a_promise_that_never_settles_makes_no_progress() {
    let project = Project::fetch("await note(env, 1); await new Promise(() => {});", ANSWERS_OK);
    project.is_unsupported("no_progress", "req-1#1 waits");
}

#[test]
fn polling_for_ever_makes_no_progress() {
    Project::fetch("for (;;) await sleep(0);", ANSWERS_OK).is_unsupported("no_progress", "req-1#1 is still going");
}

#[test]
fn polling_does_not_starve_what_it_waits_for() {
    let worker = r#"
        if (request.method === "POST") await note(env, "ready");
        while (!(await env.DB.prepare("SELECT 1 FROM notes").first()));
        return new Response("ok");"#;
    let scenario = r#"
        drive: http([{ path: "/" }, { path: "/", body: 1 }]), bounds: { maxFaultsPerRun: 0, maxConcurrentInvocations: 2 },
        invariants: [always(answers, ["ok", "ok"])]"#;
    Project::fetch(worker, scenario).check_runs(10, &[]).expect(0);
}

#[test]
fn work_left_running_after_the_answer_ends() {
    let worker = r#"
        setInterval(() => {}, 1);
        const again = () => setTimeout(again, 0);
        again();
        return new Response("ok");"#;
    Project::fetch(worker, ANSWERS_OK).check_runs(3, &[]).expect(0);
    let waiting = r#"setInterval(() => {}, 1000); ctx.waitUntil(new Promise(() => {})); return new Response("ok");"#;
    Project::fetch(waiting, ANSWERS_OK).holds();
}

#[test]
fn unhandled_errors_and_a_flood_of_logs_change_nothing() {
    let worker = r#"
        Promise.reject(new Error("ignored"));
        setTimeout(() => { throw new Error("in a timer"); });
        queueMicrotask(() => { throw new Error("in a microtask"); });
        for (let line = 0; line < 100_000; line++) console.log(line, request);
        await sleep(5);
        return new Response("ok");"#;
    Project::fetch(worker, ANSWERS_OK).holds();
    let outcome =
        Project::fetch(worker, r#"drive: get, invariants: [always(answers, [])]"#).check(&["--console"]).expect(1);
    assert!(outcome.stderr.lines().count() < 1100);
}

#[test]
fn cyclic_deep_and_huge_payloads_reach_a_report() {
    let worker = r#"export default {
        async fetch(request, env) {
          const cycle = { big: 1n, lone: "\ud800", nan: NaN };
          cycle.self = cycle;
          await env.JOBS.send(cycle, { contentType: "v8" });
          await note(env, "x".repeat(1_000_000));
          return new Response("[".repeat(500) + "]".repeat(500));
        },
        queue() { throw Object.create(null); },
    };"#;
    let verdict =
        Project::new(worker, r#"drive: get, bounds: noFaults, invariants: [atMost("none", queueSend("jobs"), 0)]"#)
            .is_violated();
    assert!(verdict["trace"].to_string().contains("circular"));
}

#[test]
fn a_stack_overflow_or_a_missing_response_answers_500() {
    let worker = r#"const dive = () => dive() + 1; return request.method === "GET" ? dive() : "not a Response";"#;
    let scenario = r#"
        drive: http([{ path: "/" }, { path: "/", body: 1 }], { retries: 0 }), bounds: noFaults,
        invariants: [always((run) => run.events.map((event) => event.response.status), [500, 500])]"#;
    Project::fetch(worker, scenario).holds();
}
