//! Workflows under faults and in virtual time. The conformance programs cover what the emulator can show.

use crate::project::Project;

const START: &str = r#"await env.FLOW.create({ id: "one" });"#;

/// `run` is the body of `run()`, and `fetch` that of the handler. Both have `env`, and `run` has `step`.
fn flow(run: &str, fetch: &str, scenario: &str) -> Project {
    let worker = format!(
        r#"import {{ WorkflowEntrypoint }} from "cloudflare:workers";
        const seconds = () => Math.floor(performance.now() / 1000);
        export class Flow extends WorkflowEntrypoint {{ async run(event, step) {{ const {{ env }} = this; {run} }} }}
        export default {{ async fetch(request, env, ctx) {{ {fetch}; return new Response(); }} }};"#
    );
    let setup = r#"setup: [workflow("FLOW", "Flow")], drive: get"#;
    Project::new(&worker, &format!("{setup}, {scenario}"))
}

/// Crashes anywhere in the instance, but not in the request that starts it.
const CRASHES: &str = r#"bounds: { faults: ["crash_before", "crash_after"], faultsAt: [
    { target: "D1:DB" }, ...["step", "step_result", "sleep", "rollback", "rollback_result", "end"].map((op) => ({ target: "Workflow:FLOW", op })),
] }"#;

#[test]
fn a_crash_repeats_the_code_outside_steps_and_at_most_the_step_in_progress() {
    let run = r#"
        await note(env, "top");
        await step.do("a", { retries: { limit: 0, delay: 0 } }, ({ attempt }) => note(env, `a${attempt}`).then(() => {}));
        await step.do("b", () => note(env, "b").then(() => {}));"#;
    let reached = r#""top a1 b", "top top a1 b", "top a1 top a1 b", "top a1 top b", "top a1 b top b", "top a1 b top""#;
    flow(run, START, &format!("{CRASHES}, invariants: exactly(notes, {reached})")).holds();
}

#[test]
fn retries_back_off_and_a_replay_keeps_a_sleeps_deadline() {
    let run = r#"
        await note(env, `top@${seconds()}`);
        await step.do("flaky", { retries: { limit: 2, delay: "10 seconds", backoff: "exponential" } }, async ({ attempt }) => {
          if (attempt < 3) throw new Error("not yet");
        });
        await step.sleepUntil("until", Date.UTC(2026, 0, 1, 0, 1));
        await note(env, `end@${seconds()}`);"#;
    let reached = r#""top@0 end@60", "top@0 top@10 end@60", "top@0 top@30 end@60", "top@0 top@60 end@60""#;
    flow(run, START, &format!(r#"bounds: only("evict"), invariants: exactly(notes, {reached})"#)).holds();
}

#[test]
fn a_callback_that_timed_out_can_land_before_or_after_its_retry() {
    let run = r#"await step.do("slow", ({ attempt }) => note(env, attempt).then(() => {}));"#;
    flow(run, START, r#"bounds: only("delay"), invariants: exactly(notes, "1", "1 2", "2 1")"#).holds();
}

#[test]
fn a_replay_can_give_a_race_another_winner() {
    let run = r#"
        const winner = await Promise.race([step.sleep("slow", 2000).then(() => "slow"), step.sleep("fast", 1000).then(() => "fast")]);
        await step.sleep("later", 5000);
        await note(env, winner);"#;
    flow(run, START, r#"bounds: only("evict"), invariants: exactly(notes, "fast", "slow")"#).holds();
}

#[test]
fn parallel_steps_go_in_either_order_and_a_write_that_a_step_left_running_can_be_lost() {
    let run = r#"await Promise.all(["a", "b"].map((name) => step.do(name, async () => void note(env, name))));"#;
    flow(run, START, r#"bounds: only("cut_off"), invariants: exactly(notes, "a b", "b a", "a", "b")"#).holds();
}

#[test]
fn step_faults_fail_an_attempt_before_or_after_its_callback() {
    let run = r#"
        await step.do("safe", () => note(env, "safe").then(() => {}));
        return step.do("aimed", ({ attempt }) => note(env, attempt).then(() => attempt));"#;
    let scenario = r#"
        bounds: { faultsAt: [stepFaults("FLOW", "aimed", { attempt: 1, faults: ["error", "ambiguous"] })] },
        invariants: exactly(
          (run) => `${notes(run)}: ${run.effects(workflowStep("FLOW", "aimed")).at(-1).payload.result.value}`,
          "safe 1: 1", "safe 2: 2", "safe 1 2: 2")"#;
    flow(run, START, scenario).holds();
}

#[test]
fn a_rollback_survives_a_crash_and_keeps_its_order() {
    let run = r#"
        for (const name of ["a", "b"]) await step.do(name, async () => name, { rollback: ({ output }) => note(env, output) });
        throw new Error("declined");"#;
    let look = r#"(run) => `${notes(run)}: ${run.rows(workflowRows("FLOW")).map((row) => `${row.status} ${row.error.message}`)}`"#;
    let reached = r#""b a: errored declined", "b b a: errored declined", "b a a: errored declined""#;
    flow(run, START, &format!("{CRASHES}, invariants: exactly({look}, {reached})")).holds();
}

#[test]
fn a_pause_waits_for_the_running_step_and_stops_the_clock_of_a_sleep() {
    let run = r#"
        await step.do("work", () => sleep(10_000));
        await step.sleep("nap", "1 minute");
        await step.do("end", () => note(env, `end@${seconds()}`).then(() => {}));"#;
    let fetch = r#"
        const instance = await ctx.exports.Flow.create({ id: "one" });
        const look = async (ms) => (await sleep(ms), note(env, (await instance.status()).status));
        await look(1000); await instance.pause(); await look(1000); await look(18_000);
        await instance.resume(); await look(30_000); await instance.pause(); await look(100_000); await instance.resume()"#;
    let expected = "running waitingForPause paused waiting paused end@180";
    flow(run, fetch, &format!(r#"bounds: noFaults, invariants: [always(notes, "{expected}")]"#)).holds();
}

#[test]
fn a_paused_instance_is_replayed_to_roll_it_back() {
    let run = r#"
        await step.do("hold", async () => "seat", { rollback: ({ output }) => note(env, `release ${output}`) });
        await step.waitForEvent("paid", { type: "paid" });
        await note(env, "never");"#;
    let fetch = format!(
        r#"{START} const instance = await env.FLOW.get("one");
        await sleep(1000); await instance.pause(); await instance.terminate({{ rollback: true }})"#
    );
    let look = r#"(run) => [notes(run), run.rows(workflowRows("FLOW"))[0].status]"#;
    flow(run, &fetch, &format!(r#"bounds: noFaults, invariants: [always({look}, ["release seat", "terminated"])]"#))
        .holds();
}

#[test]
fn an_id_is_free_again_once_its_retention_is_over() {
    let fetch = r#"
        const create = () => env.FLOW.create({ id: "one", retention: { successRetention: "1 hour" } }).then(() => "new", () => "taken");
        for (const waitMs of [0, 60_000, 3_600_000]) await sleep(waitMs).then(create).then((outcome) => note(env, outcome))"#;
    flow("", fetch, r#"bounds: noFaults, invariants: [always(notes, "new taken new")]"#).holds();
}

#[test]
fn what_cannot_run_is_named() {
    let scenario = r#"bounds: noFaults, invariants: [always(notes, "")]"#;
    flow("await new Promise(() => {});", START, scenario).is_unsupported("no_progress", "FLOW/one#1");
    let subscribe = format!(r#"{START} try {{ (await env.FLOW.get("one")).subscribe(); }} catch {{}}"#);
    flow("", &subscribe, scenario).is_unsupported("unsupported_api", "subscribe()");
    let misnamed = flow("", START, scenario);
    misnamed.0.replace("test.sim.ts", r#""FLOW", "Flow""#, r#""FLOW", "Flo""#);
    misnamed.is_refused("does not export the Workflow class Flo");
}
