//! What faults, bounds and mistakes do to Durable Objects and their sockets. The conformance suite has the rest.

use crate::project::Project;

const CONFIG: &str = r#"
  "durable_objects": { "bindings": [{ "name": "BOX", "class_name": "Box" }] },
  "migrations": [{ "tag": "v1", "new_sqlite_classes": ["Box"] }]"#;
const HELPERS: &str = r#"
import { durableObject, durableObjectRows, objectCall, objectStorage, websocket } from "eutaxy/cloudflare";
const keys = (run) => run.rows(durableObjectRows("BOX", "a")).map((row) => row.key).join("");
const alarms = (run) => run.effects({ ...objectCall("BOX", "alarm"), kind: "call" });
const crashes = only("crash_before", "crash_after");
const seeded = durableObject("BOX", { a: {} });
export default"#;

/// `members` are those of the class `Box`, where `this.s` is the storage. The Worker's `fetch` has `box`, a stub.
fn with_worker(members: &str, fetch: &str, scenario: &str) -> Project {
    let worker = format!(
        "import {{ DurableObject }} from 'cloudflare:workers';
         export class Box extends DurableObject {{ s = this.ctx.storage; {members} }}
         export default {{ async fetch(request, env) {{ const box = env.BOX.getByName('a'); {fetch} }} }};"
    );
    let project = Project::new(&worker, scenario).configured(CONFIG);
    project.0.replace("test.sim.ts", "export default", HELPERS);
    project
}

/// Each request calls `go()`.
fn object(members: &str, scenario: &str) -> Project {
    with_worker(members, "return Response.json(await box.go() ?? null);", scenario)
}

fn crashes_leave(body: &str, states: &str) {
    let scenario = format!("drive: get, setup: [seeded], bounds: crashes, invariants: exactly(keys, {states})");
    object(&format!("async go() {{ const {{ s }} = this; {body} }}"), &scenario).holds();
}

#[test]
fn a_crash_never_splits_atomic_writes() {
    crashes_leave(
        "s.put('a', 1); s.kv.put('b', 1); await Promise.all([s.put('c', 1), s.put({ d: 1 })]);",
        "'', 'abcd'",
    );
    crashes_leave("s.kv.put('a', 1); await s.getAlarm(); await s.put('b', 1);", "'', 'ab'");
    crashes_leave(
        "await s.transaction(async () => { await s.put('a', 1); await note(this.env, 1); await s.put('b', 1); });",
        "'', 'ab'",
    );
}

#[test]
fn a_crash_can_fall_between_other_writes() {
    crashes_leave("await s.put('a', 1); await s.put('b', 1);", "'', 'a', 'ab'");
    crashes_leave("s.kv.put('a', 1); await sleep(1); await s.deleteAll(); s.kv.put('b', 1);", "'', 'a', 'b'");
}

#[test]
fn sql_and_keys_are_lost_together() {
    object(
        "go() { this.s.sql.exec('CREATE TABLE t (a); INSERT INTO t VALUES (1)'); this.s.kv.put('a', 1); }",
        "drive: get, setup: [seeded], bounds: crashes, invariants: exactly((run) =>
           `${keys(run)} ${run.sql('BOX/a', 'SELECT * FROM t').length} ${run.effects(objectStorage('BOX')).length}`,
           ' 0 0', 'a 1 2')",
    )
    .holds();
}

#[test]
fn output_waits_for_earlier_writes_only() {
    let leaves = |body: &str, states: &str| {
        let look = "(run) => keys(run) + notes(run)";
        let scenario = format!("drive: get, setup: [seeded], bounds: crashes, invariants: exactly({look}, {states})");
        object(&format!("async go() {{ {body} }}"), &scenario).holds();
    };
    leaves("this.s.put('a', 1); await note(this.env, 'n');", "'', 'a', 'an'");
    leaves("const noted = note(this.env, 'n'); this.s.put('a', 1); await noted;", "'', 'a', 'n', 'an'");
    leaves("this.s.put('a', 1, { allowUnconfirmed: true }); await note(this.env, 'n');", "'', 'a', 'n', 'an'");
    leaves(
        "this.s.put('a', 1, { allowUnconfirmed: true }); await this.s.sync(); await note(this.env, 'n');",
        "'', 'a', 'an'",
    );
}

#[test]
fn allow_concurrency_opens_the_input_gate() {
    let counts = |options: &str, counts: &str| {
        object(
            &format!("async go() {{ const n = await this.s.get('n', {options}) ?? 0; this.s.put('n', n + 1); return n; }}"),
            &format!(
                "drive: http([{{ path: '/' }}, {{ path: '/' }}]), bounds: {{ ...noFaults, maxConcurrentInvocations: 2 }},
                 invariants: exactly((run) => answers(run).sort().join(), {counts})"
            ),
        )
        .holds();
    };
    counts("{}", "'0,1'");
    counts("{ allowConcurrency: true }", "'0,1', '0,0'");
}

#[test]
fn a_failed_call_breaks_its_stub_and_no_other() {
    with_worker(
        "add(key) { this.s.kv.put(key, 1); }",
        "const first = await box.add('a').catch((error) => error);
         if (!first?.retryable) return new Response('fine');
         await box.add('b').catch(() => {});
         await env.BOX.getByName('a').add('c');
         return new Response('recovered');",
        "drive: get, bounds: only('error', 'ambiguous'), invariants: exactly(keys, 'a', 'c', 'ac')",
    )
    .holds();
}

#[test]
fn only_an_idle_object_is_evicted() {
    let counts = |members: &str, fetch: &str, counts: &str| {
        let scenario =
            format!("drive: get, bounds: only('evict'), invariants: exactly((run) => answers(run)[0], {counts})");
        with_worker(&format!("n = 0; count() {{ return ++this.n; }} {members}"), fetch, &scenario).holds();
    };
    let twice = "await box.count(); return Response.json(await box.count());";
    counts("", twice, "1, 2");
    counts("async slow() { await sleep(100); }", &format!("box.slow(); {twice}"), "2");
    counts("lend() { return () => 1; }", &format!("using lent = await box.lend(); {twice}"), "2");
}

#[test]
fn an_alarm_is_retried_six_times_with_doubling_waits() {
    object(
        "go() { return this.s.setAlarm(Date.now() + 1000); } alarm() { throw new Error('no'); }",
        "drive: get, bounds: noFaults,
         invariants: [always((run) => alarms(run).map(({ atMs }) => Math.round(atMs / 1000)), [1, 3, 7, 15, 31, 63, 127])]",
    )
    .holds();
}

#[test]
fn a_crashed_or_duplicated_alarm_runs_again_and_uses_no_retry() {
    object(
        "go() { return this.s.setAlarm(1); } alarm({ retryCount }) { return note(this.env, retryCount); }",
        "drive: get, bounds: { faults: ['crash_before', 'duplicate'], faultsAt: [{ target: 'D1:DB' }, objectCall('BOX', 'alarm')] },
         invariants: exactly((run) => `${alarms(run).length}: ${notes(run)}`, '1: 0', '2: 0', '2: 0 0')",
    )
    .holds();
}

#[test]
fn a_constructor_can_put_the_alarm_off() {
    object(
        "armed = this.s.setAlarm(Date.now() + 10_000); go() {} alarm() {}",
        "drive: get, bounds: only('evict'), invariants: exactly((run) => alarms(run).map(({ atMs }) => Math.round(atMs / 1000)).join(), '10', '20')",
    )
    .holds();
}

#[test]
fn the_bound_on_alarms_causes_no_violation() {
    let ticking = "async go() { if (!await this.s.getAlarm()) this.s.setAlarm(1); return this.s.kv.get('n') ?? 0; }
                   alarm() { this.s.kv.put('n', (this.s.kv.get('n') ?? 0) + 1); this.s.setAlarm(Date.now() + 1000); }";
    object(
        ticking,
        "drive: get, bounds: noFaults, invariants: [sometimes('three', (run) => alarms(run).length === 3)]",
    )
    .holds();
    object(
        ticking,
        "drive: http([{ path: '/' }, { path: '/', atMs: 7500 }]), bounds: noFaults,
         invariants: [invariant('on time', (run) => answers(run).length < 2 || answers(run)[1] === 8)]",
    )
    .holds();
    object(
        "n = 0; go() { this.s.setAlarm(1); return new Promise((resolve) => (this.wake = resolve)); }
         alarm() { ++this.n < 5 ? this.s.setAlarm(Date.now() + 1000) : this.wake('woken'); }",
        "drive: get, bounds: noFaults, invariants: [always(answers, ['woken'])]",
    )
    .holds();
}

#[test]
fn an_interval_in_an_object_lasts_as_long_as_the_events() {
    object(
        "n = 0; ticking = setInterval(() => this.n++, 1000); go() { return this.n; }",
        "drive: http([{ path: '/' }, { path: '/', atMs: 60_500 }]), bounds: noFaults, invariants: [always(answers, [0, 60])]",
    )
    .holds();
}

#[test]
fn a_section_that_takes_too_long_resets_the_object() {
    with_worker(
        "go() { return this.ctx.blockConcurrencyWhile(() => note(this.env, 1)); }",
        "return new Response(await box.go().then(() => 'done', (error) => error.message.slice(0, 33)));",
        "drive: get, bounds: only('delay'), invariants: exactly((run) => answers(run)[0], 'done', 'A call to blockConcurrencyWhile()')",
    )
    .holds();
}

#[test]
fn sql_that_reads_the_clock_is_never_remembered() {
    object(
        "go() { return this.s.sql.exec('SELECT unixepoch() AS now').one().now === Math.floor(Date.now() / 1000); }",
        "drive: http([{ path: '/' }, { path: '/', atMs: 5000 }]), bounds: noFaults, invariants: [always(answers, [true, true])]",
    )
    .holds();
}

const ECHO: &str =
    "fetch() { const [client, server] = Object.values(new WebSocketPair()); this.ctx.acceptWebSocket(server);
                              return new Response(null, { status: 101, webSocket: client }); }
                    webSocketMessage(socket, data) { this.s.kv.put(data, 1); socket.send(data); }";

#[test]
fn a_crash_closes_sockets_and_an_eviction_does_not() {
    let outcomes = |bounds: &str, outcomes: &str| {
        let scenario = format!(
            "drive: websocket([{{ path: '/', messages: [{{ data: 'a' }}] }}]), bounds: {bounds}, invariants: exactly((run) =>
               [...run.events.map((event) => event.outcome), ...run.effects({{ target: 'WebSocket:conn-1' }}).map(({{ op }}) => op)].join(' '),
               {outcomes})"
        );
        with_worker(ECHO, "return box.fetch(request);", &scenario).holds();
    };
    outcomes("only('evict')", "'done done send message'");
    outcomes(
        "{ faults: ['crash_before'], faultsAt: [objectStorage('BOX')] }",
        "'done done send message', 'done gave_up send close'",
    );
}

#[test]
fn a_refused_connection_sends_nothing() {
    with_worker(
        ECHO,
        "return new Response('no', { status: 401 });",
        "drive: websocket([{ path: '/', messages: [{ data: 'a' }] }]), bounds: noFaults,
         invariants: [always((run) => run.events.map((event) => [event.outcome, event.response?.status]), [['gave_up', 401], ['gave_up', null]])]",
    )
    .holds();
}

#[test]
fn what_has_no_model_is_named() {
    let scenario = "drive: get, invariants: [always(keys, '')]";
    for (call, name) in [
        ("this.ctx.facets.get('f', () => {})", "ctx.facets.get"),
        ("this.ctx.container.start()", "ctx.container.start"),
        ("this.s.getBookmarkForTime(1)", "getBookmarkForTime"),
    ] {
        object(&format!("go() {{ try {{ {call}; }} catch {{}} }}"), scenario).is_unsupported("unsupported_api", name);
    }
}

#[test]
fn mistakes_are_errors() {
    let refused = |fields: &str, message: &str| {
        object("go() {}", &format!("drive: get, invariants: [always(keys, '')], {fields}")).is_refused(message);
    };
    refused("setup: [durableObject('BOX', { a: 1 })]", "the storage of the object \"a\" must be an object");
    refused("setup: [durableObject('BOX', {}, { alarms: 1 })]", "cannot have \"alarms\"");
    refused("setup: [durableObject('BOX', {}, { sql: { a: { schema: 'CREATE' } } })]", "incomplete input");
    refused("invariants: [everyRow('typo', durableObjectRows('BOX', 'b'), [])]", "kv/b");
    refused("drive: websocket([{ path: '/', messages: [{ body: 1 }] }])", "`data`");
    let unexported = object("go() {}", "drive: get, invariants: [always(keys, '')]");
    unexported.0.replace("worker.js", "export class", "class");
    unexported.is_refused("does not export the Durable Object class Box");
}
