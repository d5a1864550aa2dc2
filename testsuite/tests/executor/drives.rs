//! When events start, and what their callers do.

use crate::project::Project;

const ECHO_PATH: &str = "await note(env, new URL(request.url).pathname.slice(1)); return new Response();";

#[test]
fn one_slot_starts_events_in_the_order_listed() {
    let scenario = r#"drive: [http([{ path: "/a" }, { path: "/b" }]), http([{ path: "/c" }])], bounds: noFaults, invariants: exactly(notes, "a b c")"#;
    Project::fetch(ECHO_PATH, scenario).holds();
}

#[test]
fn more_slots_allow_any_order_that_after_and_at_ms_allow() {
    let scenario = r#"
        drive: http([{ path: "/late", atMs: 5000 }, { id: "a", path: "/a" }, { path: "/b" }, { path: "/c", after: "a" }]),
        bounds: { maxFaultsPerRun: 0, maxConcurrentInvocations: 2 },
        invariants: exactly(notes, "a b c late", "a c b late", "b a c late")"#;
    Project::fetch(ECHO_PATH, scenario).holds();
}

#[test]
fn a_request_carries_its_method_headers_and_body() {
    let worker = r#"
        const { method, headers } = request;
        return Response.json([method, headers.get("content-type"), headers.get("content-length"), headers.get("x-a"), await request.text()]);"#;
    let scenario = r#"
        drive: http([{ path: "/" }, { path: "/", body: { é: 1 } }, { path: "/", method: "put", body: "a=1", headers: { "Content-Type": "x/y", "X-A": "b" } }]),
        bounds: noFaults,
        invariants: [always(answers, [
          ["GET", null, null, null, ""], ["POST", "application/json", "8", null, '{"é":1}'], ["PUT", "x/y", "3", "b", "a=1"],
        ])]"#;
    Project::fetch(worker, scenario).holds();
}

#[test]
fn a_caller_waits_and_resends_until_its_limit() {
    let worker = r#"await note(env, Math.floor(performance.now() / 1000)); throw new Error("down");"#;
    let scenario = r#"
        drive: http([{ path: "/" }], { retries: 3, delaysMs: [1000, 10_000] }), bounds: { maxFaultsPerRun: 0, maxRedeliveries: 5 },
        invariants: [always((run) => [notes(run), run.events[0]?.outcome, run.events[0]?.response.status, run.effects({ target: "Http:/", op: "gave_up" }).length],
          ["0 1 11 21", "gave_up", 500, 1])]"#;
    Project::fetch(worker, scenario).holds();
}

#[test]
fn a_caller_resends_at_its_deadline_while_the_first_attempt_runs() {
    let worker = r#"await note(env, "start"); await sleep(3000); await note(env, "end"); return new Response();"#;
    let scenario = r#"
        drive: http([{ path: "/" }], { retries: 1, deadlineMs: 1000 }), bounds: noFaults,
        invariants: [always((run) => [notes(run), run.events[0]?.outcome], ["start start end end", "gave_up"])]"#;
    Project::fetch(worker, scenario).holds();
}

#[test]
fn a_request_can_build_on_an_earlier_answer_even_if_that_is_lost() {
    let worker = r#"return Response.json({ token: request.headers.get("token") ?? crypto.randomUUID() });"#;
    let scenario = r#"
        drive: http([
          { id: "login", path: "/" },
          { path: "/", after: "login", headers: ({ finished }) => ({ token: finished.login.response.body.token }) },
        ], { retries: 0 }),
        invariants: [
          invariant("same token", (run) => new Set(answers(run).filter(Boolean).map((body) => body.token)).size <= 1),
          sometimes("both answered", (run) => answers(run).filter(Boolean).length === 2),
        ]"#;
    Project::fetch(worker, scenario).holds();
}

#[test]
fn cron_follows_cloudflares_dialect() {
    let worker = r#"export default { scheduled: (tick, env) => note(env, new Date(tick.scheduledTime).toISOString().slice(5, 16)) };"#;
    let scenario = r#"
        drive: [cron("*/30 * * * *", { ticks: 2 }), cron("0 9 * * 1"), cron("0 0 LW * *"), cron("5 0 * feb 6#2"), cron("0 0 1W 3 *"), cron("0 0 * 4 2L")],
        bounds: noFaults,
        invariants: [always(notes, "01-01T00:30 01-01T01:00 01-04T09:00 01-30T00:00 02-13T00:05 03-02T00:00 04-27T00:00")]"#;
    Project::new(worker, scenario).holds();
}

#[test]
fn a_rejected_wait_until_fails_a_tick_and_no_retry_ends_it() {
    let worker = r#"
        let attempts = 0;
        export default { async scheduled(tick, env, ctx) {
          await note(env, ++attempts);
          if (attempts === 2) tick.noRetry();
          ctx.waitUntil(sleep(10).then(() => Promise.reject(new Error("late"))));
        } };"#;
    let scenario = r#"
        drive: cron("* * * * *", { retries: 2 }), bounds: noFaults,
        invariants: [always((run) => [notes(run), run.events[0]?.outcome], ["1 2", "gave_up"])]"#;
    Project::new(worker, scenario).holds();
}

#[test]
fn wait_until_has_thirty_seconds() {
    let worker = r#"for (const ms of [29_000, 31_000]) ctx.waitUntil(sleep(ms).then(() => note(env, ms))); return new Response();"#;
    Project::fetch(worker, r#"drive: get, bounds: noFaults, invariants: [always(notes, "29000")]"#).holds();
}
