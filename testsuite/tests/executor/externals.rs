use crate::project::Project;

#[test]
fn a_repeated_key_gets_the_first_reply_and_has_no_effect() {
    let worker = r#"
        const pay = async (key) => (await fetch("https://eu.pay.example/charge", { method: "POST", headers: { "idempotency-KEY": key } })).json();
        return Response.json([await pay("a"), await pay("a"), await pay("b")]);"#;
    let scenario = r#"
        drive: get, bounds: noFaults,
        externals: [external("pay", "*.pay.example", { dedupeBy: "Idempotency-Key", state: { n: 0 }, handle: (_, state) => ({ body: ++state.n }) })],
        invariants: [always((run) => [answers(run), run.external("pay"), run.effects(fetchCall("pay", "post")).length], [[[1, 1, 2]], { n: 2 }, 2])]"#;
    Project::fetch(worker, scenario).holds();
}

#[test]
fn bodies_are_parsed_and_redirects_are_followed() {
    let worker = r#"
        const form = new FormData();
        form.append("file", new File(["hello"], "a.txt", { type: "text/plain" }));
        const bodies = [JSON.stringify({ a: 1 }), new URLSearchParams("a=1&b=2&b=3"), "plain", form];
        const seen = [];
        for (const body of bodies) seen.push(await (await fetch(new Request("https://api.example/echo", { method: "POST", body }))).json());
        const moved = await fetch("https://api.example/old");
        return Response.json([...seen, moved.url, await moved.text()]);"#;
    let scenario = r#"
        drive: get, bounds: noFaults,
        externals: [external("api", "api.example", {
          responses: [{ path: "/old", status: 302, headers: { Location: "/new" } }, { method: "GET", path: "/n*", body: "here" }],
          handle: ({ body }) => ({ body: [body] }),
        })],
        invariants: [always(answers, [[
          [{ a: 1 }], [{ a: "1", b: ["2", "3"] }], ["plain"], [{ file: { name: "a.txt", type: "text/plain", text: "hello" } }],
          "https://api.example/new", "here",
        ]])]"#;
    Project::fetch(worker, scenario).holds();
}

#[test]
fn a_request_that_timed_out_may_still_take_effect() {
    let worker = r#"
        const call = fetch("https://api.example/", { signal: AbortSignal.timeout(500) });
        return new Response(await call.then(() => "answered", (error) => error.name));"#;
    let scenario = r#"
        drive: get, bounds: only("delay"), externals: [external("api", "api.example")],
        invariants: exactly((run) => `${answers(run)} ${run.effects(fetchCall("api")).length}`, "answered 1", "TimeoutError 1")"#;
    Project::fetch(worker, scenario).holds();
}

#[test]
fn what_reaches_past_the_models_is_unsupported_even_if_caught() {
    let scenario = r#"drive: get, externals: [external("api", "api.example", { responses: [{ path: "/a" }] })], invariants: [always(notes, "")]"#;
    for (call, reason) in [
        ("fetch('https://other.example/')", r#"external("other", "other.example")"#),
        ("fetch('https://api.example/b')", "no response for GET /b"),
        ("env.AI.run('model')", r#"service("AI""#),
        ("(await import('cloudflare:sockets')).connect('db.example:5432')", "connect() of cloudflare:sockets"),
        ("(await import('node:https')).get('https://api.example/a')", "get() of node:https"),
        ("new WebSocket('wss://api.example/')", "WebSocket"),
    ] {
        let project = Project::fetch(&format!("try {{ await {call}; }} catch {{}} return new Response();"), scenario);
        assert_eq!(project.is_unsupported("unsupported_api", reason)["source"]["line"], 2, "{call}");
    }
}

#[test]
fn secrets_reach_the_worker_and_no_output() {
    let worker = r#"
        console.log(env.TOKEN, env.FROM_FILE);
        await fetch(`https://api.example/${env.TOKEN}`, { headers: { authorization: `Bearer ${env.FROM_FILE}` } });
        return new Response(env.TOKEN.length + env.FROM_FILE.length);"#;
    let scenario = r#"
        drive: get, setup: [secret("TOKEN", "hunter2-one")], externals: [external("api", "api.example")],
        invariants: [invariant("fails", (run) => String(answers(run)))]"#;
    let outcome =
        Project::fetch(worker, scenario).with(".dev.vars", "FROM_FILE=hunter2-two\n").check(&["--console"]).expect(1);
    assert_eq!(outcome.json()["verdict"]["violation"]["message"], "22");
    assert!(!outcome.stdout.contains("hunter2") && !outcome.stderr.contains("hunter2"), "{outcome:?}");
}
