//! Calls between Workers under faults, scripts, and the `rpc` drive.

use crate::project::Project;

const BINDING: &str = r#""services": [{ "binding": "API", "service": "api", "entrypoint": "Api" }]"#;
const CALLEE: &str = r#"callee("API", { config: "./api/wrangler.json" })"#;

/// The callee shares the database, can call the caller's export `Home`, and has a binding `DEEP`.
fn calling(fetch: &str, methods: &str, scenario: &str) -> Project {
    let worker = format!(
        r#"import {{ WorkerEntrypoint }} from "cloudflare:workers";
        export class Home extends WorkerEntrypoint {{ async visit() {{ await note(this.env, "home"); }} }}
        export default {{ async fetch(request, env, ctx) {{ return new Response(String(await (async () => {{ {fetch} }})())); }} }};"#
    );
    let config = r#"{ "name": "api", "main": "index.js", "compatibility_date": "2026-10-01",
        "d1_databases": [{ "binding": "DB", "database_id": "db" }], "kv_namespaces": [{ "binding": "KV", "id": "own" }],
        "queues": { "producers": [{ "binding": "MAIL", "queue": "mail" }], "consumers": [{ "queue": "mail" }] },
        "services": [{ "binding": "HOME", "service": "test", "entrypoint": "Home" }, { "binding": "DEEP", "service": "deep" }] }"#;
    let callee = format!(
        r#"import {{ RpcTarget, WorkerEntrypoint }} from "cloudflare:workers";
        import {{ note, sleep }} from "../note.js";
        export class Api extends WorkerEntrypoint {{ {methods} }}
        export default {{ queue: (batch, env) => note(env, batch.messages[0].body) }};"#
    );
    Project::new(&worker, &format!("drive: get, {scenario}"))
        .configured(BINDING)
        .with("api/wrangler.json", config)
        .with("api/index.js", callee)
}

#[test]
fn a_crash_in_a_callee_is_an_error_to_its_caller() {
    let methods = r#"async work() { await note(this.env, "a"); await note(this.env, "b"); return "ok"; }"#;
    let scenario = format!(
        r#"setup: [{CALLEE}], bounds: {{ faults: ["crash_after"], faultsAt: [{{ target: "D1:api/DB" }}] }},
        invariants: exactly((run) => `${{notes(run)}}: ${{answers(run)}}`,
          "a b: ok", "a: Network connection lost.", "a b: Network connection lost.")"#
    );
    calling("return env.API.work().catch((error) => error.message);", methods, &scenario).holds();
}

#[test]
fn a_call_that_nobody_waits_for_can_be_cut_off_partway() {
    let methods = r#"async work() { await note(this.env, "a"); await note(this.env, "b"); }"#;
    let scenario = format!(r#"setup: [{CALLEE}], bounds: only("cut_off"), invariants: exactly(notes, "a b", "a", "")"#);
    calling(r#"env.API.work().catch(() => note(env, "caught"));"#, methods, &scenario).holds();
}

#[test]
fn a_callee_has_its_own_bindings_consumers_and_callees() {
    let methods = r#"async work(callback) {
        const { KV, HOME, DEEP, MAIL } = this.env;
        await callback(await KV.get("k"));
        await HOME.visit();
        await MAIL.send(await (await DEEP.fetch("https://deep/")).text());
    }"#;
    let scenario = format!(
        r#"setup: [{CALLEE}, kvNamespace("api/KV", {{ k: "seed" }}), callee("api/DEEP", {{ config: "./deep.json" }})],
        bounds: noFaults,
        invariants: [always((run) => [notes(run), run.effects(serviceCall("api/DEEP", "fetch")).length], ["seed home deep", 1])]"#
    );
    calling("await env.API.work((text) => note(env, text).then(() => {}));", methods, &scenario)
        .with("deep.json", r#"{ "name": "deep", "main": "deep.js" }"#)
        .with("deep.js", r#"export default { fetch: () => new Response("deep") };"#)
        .holds();
}

#[test]
fn a_stub_that_is_never_disposed_is_released_when_its_holder_ends() {
    let methods = r#"lock() {
        const { env } = this;
        return new (class extends RpcTarget { use() { return note(env, "used").then(() => {}); } [Symbol.dispose]() { note(env, "released"); } })();
    }"#;
    let scenario =
        format!(r#"setup: [{CALLEE}], bounds: noFaults, invariants: [always(notes, "used after released")]"#);
    calling(r#"await env.API.lock().use(); await note(env, "after");"#, methods, &scenario).holds();
}

#[test]
fn a_response_streams_while_its_callee_is_still_writing() {
    let methods = r#"fetch() {
        const { readable, writable } = new TransformStream(), writer = writable.getWriter();
        const write = async () => { await sleep(1000); await note(this.env, "written"); await writer.write(new Uint8Array([65])); await writer.close(); };
        this.ctx.waitUntil(write());
        return new Response(readable);
    }"#;
    let fetch =
        r#"const response = await env.API.fetch("https://api/"); await note(env, "headers"); return response.text();"#;
    let look = "(run) => [notes(run), answers(run)]";
    let scenario =
        format!(r#"setup: [{CALLEE}], bounds: noFaults, invariants: [always({look}, ["headers written", ["A"]])]"#);
    calling(fetch, methods, &scenario).holds();
}

#[test]
fn a_script_answers_a_service_or_a_binding_without_a_model() {
    let fetch = r#"
        const { EmailMessage } = await import("cloudflare:email");
        return [
          await env.API.quota.check(2),
          await env.API.charge().catch((error) => error.message),
          (await env.API.fetch("https://api/health")).status,
          (await env.AI.run("model", new EmailMessage("a@example.com", "b@example.com", ""))).to,
        ];"#;
    let scenario = r#"
        setup: [
          service("API", { methods: { "quota.check": { returns: 7 }, charge: { throws: "declined" } }, fetch: [{ path: "/health", status: 204 }] }),
          service("AI", { methods: { run: (model, { to }) => ({ to }) } }),
        ],
        bounds: noFaults,
        invariants: [always(
          (run) => [answers(run), run.effects(serviceCall("API", "quota.check")).map(({ payload }) => payload)],
          [["7,declined,204,b@example.com"], [{ args: { args: [2] }, result: { value: 7 } }]])]"#;
    calling(fetch, "", scenario).holds();
}

#[test]
fn what_a_script_lacks_is_named_even_if_the_error_is_caught() {
    let scenario = r#"setup: [service("API")], invariants: [always(notes, "")]"#;
    calling("await env.API.refund().catch(() => {});", "", scenario)
        .is_unsupported("unsupported_api", r#"service("API") has no answer for refund()"#);
    calling(r#"await env.API.fetch("https://api/x").catch(() => {});"#, "", scenario)
        .is_unsupported("unsupported_api", "no answer for GET /x");
}

#[test]
fn the_rpc_drive_retries_a_call_that_threw_or_was_lost() {
    let worker = r#"import { WorkerEntrypoint } from "cloudflare:workers";
        export class Books extends WorkerEntrypoint { async add(text) { await note(this.env, text); return text.length; } }"#;
    let scenario = r#"
        drive: rpc([{ method: "add", args: ["abc"] }], { entrypoint: "Books", retries: 1 }), bounds: only("ambiguous", "crash_before"),
        invariants: exactly(
          (run) => `${notes(run)}: ${run.events[0].response.value} ${run.effects(rpcResponse("add", { ok: false })).length}`,
          "abc: 3 0", "abc abc: 3 1", "abc abc: 3 0")"#;
    let project = Project::new(worker, scenario);
    project.holds();
    project.0.replace("test.sim.ts", r#"method: "add""#, r#"method: "ad""#);
    project.is_refused("has no method ad() on its export Books");
}
