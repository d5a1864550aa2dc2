//! What the conformance programs cannot show of KV, R2, the cache and the small bindings: faults, time and selectors.

use crate::project::Project;

const BINDINGS: &str = r#"
    "kv_namespaces": [{ "binding": "KV", "id": "kv" }, { "binding": "SAME", "id": "kv" }],
    "r2_buckets": [{ "binding": "R2", "bucket_name": "files" }],
    "ratelimits": [{ "name": "LIMITER", "namespace_id": "1", "simple": { "limit": 1, "period": 10 } }],
    "analytics_engine_datasets": [{ "binding": "POINTS" }],
    "secrets_store_secrets": [{ "binding": "TOKEN", "store_id": "s", "secret_name": "token" }],
    "version_metadata": { "binding": "VERSION" }"#;

/// A Worker that answers with what `body` returns, as text.
fn answering(body: &str, scenario: &str) -> Project {
    let body = format!("return new Response(String(await (async () => {{ {body} }})()));");
    Project::fetch(&body, &format!("drive: get, {scenario}")).configured(BINDINGS)
}

fn reaching(faults: &str, answers: &str) -> String {
    format!("bounds: only({faults}), invariants: exactly((run) => answers(run)[0], {answers})")
}

fn aiming_at(target: &str, answers: &str) -> String {
    let bounds = format!(r#"{{ faults: ["stale"], faultsAt: [{{ target: "{target}" }}] }}"#);
    format!("bounds: {bounds}, invariants: exactly((run) => answers(run)[0], {answers})")
}

#[test]
fn a_stale_read_sees_any_value_or_miss_of_the_last_minute() {
    let body = r#"
        await env.KV.put("k", "old"); await sleep(50_000);
        await env.SAME.delete("k"); await sleep(20_000);
        await env.KV.put("k", "new");
        return env.KV.get("k");"#;
    let seeded = r#"setup: [kvNamespace("KV", { k: "seed" })]"#;
    answering(body, &format!("{seeded}, {}", reaching(r#""stale""#, r#""new", "null", "old""#))).holds();
}

#[test]
fn cache_ttl_lengthens_staleness_and_expiry_ends_it() {
    let body = r#"
        await env.KV.put("k", "brief", { expirationTtl: 60 });
        await env.KV.put("k", "old");
        await env.KV.put("k", "new"); await sleep(90_000);
        return [await env.KV.get("k"), await env.KV.get("k", { cacheTtl: 300 })];"#;
    answering(body, &reaching(r#""stale""#, r#""new,new", "new,old", "new,""#)).holds();
}

#[test]
fn a_listing_may_be_old_or_empty_yet_incomplete() {
    let body = r#"
        await env.KV.delete("a"); await sleep(61_000); await env.KV.put("0", "v"); await env.KV.delete("0");
        const { keys, list_complete } = await env.KV.list({ limit: 1 });
        return `${keys.map((key) => key.name)} ${list_complete}`;"#;
    let seeded = r#"setup: [kvNamespace("KV", { a: 1, b: 2 })]"#;
    answering(body, &format!("{seeded}, {}", reaching(r#""stale""#, r#""b true", "0 false", " false""#))).holds();
}

#[test]
fn a_write_that_fails_may_have_happened() {
    let body = r#"
        const failed = (error) => error.message;
        await env.KV.put("k", "first").catch(() => {});
        return (await env.KV.put("k", "second").catch(failed)) ?? (await env.R2.put("k", "second").then(() => "ok", failed));"#;
    let scenario = r#"
        bounds: only("error", "ambiguous"),
        invariants: exactly(
          (run) => `${answers(run)[0]}: ${run.rows(kvRows("KV"))[0].value} ${run.rows(r2Rows("R2")).length}`,
          "ok: second 1",
          "KV PUT failed: 429 Too Many Requests: first 0",
          "KV PUT failed: 500 Internal Server Error: second 0",
          "put: We encountered an internal error. Please try again. (10001): second 0",
          "put: We encountered an internal error. Please try again. (10001): second 1")"#;
    answering(body, scenario).holds();
}

#[test]
fn seeds_selectors_and_queries_show_each_key() {
    let body = r#"
        await env.KV.put("made", "[1]", { metadata: { by: "me" } });
        await env.KV.get(["seed", "none"], "json");
        await env.R2.put("seed", "lost", { onlyIf: { etagDoesNotMatch: "*" } });
        await env.R2.put("made", "text", { customMetadata: { by: "me" } });
        await env.R2.delete(["x", "y"]);"#;
    let scenario = r#"
        setup: [kvNamespace("KV", { seed: { n: 1 } }), r2Bucket("R2", { seed: "kept" })], bounds: noFaults,
        invariants: [always((run) => [
          run.rows(kvRows("SAME")),
          run.effects(kvOp("KV", "get")).map(({ payload }) => [payload.args.key, payload.result.value]),
          run.rows(r2Rows("R2")).map(({ key, text, size, customMetadata }) => [key, text, size, customMetadata]),
          [r2Op("R2"), r2Op("R2", "delete")].map((selector) => run.effects(selector).map(({ payload }) => payload.args.key)),
        ], [
          [{ key: "made", value: "[1]", json: [1], metadata: { by: "me" } }, { key: "seed", value: '{"n":1}', json: { n: 1 }, metadata: null }],
          [["seed", { n: 1 }], ["none", null]],
          [["made", "text", 4, { by: "me" }], ["seed", "kept", 4, {}]],
          [["made"], ["x", "y"]],
        ])]"#;
    answering(body, scenario).holds();
}

#[test]
fn another_data_centre_may_miss_or_keep_what_was_purged_until_it_expires() {
    let body = r#"
        const cache = caches.default, url = "https://example.com/";
        const look = async () => (await cache.match(url))?.text() ?? "miss";
        await cache.put(url, new Response("hit", { headers: { "cache-control": "max-age=5" } }));
        const seen = [await look()];
        await cache.delete(url); seen.push(await look());
        await sleep(6000);
        return [...seen, await look()];"#;
    answering(body, &reaching(r#""stale""#, r#""hit,miss,miss", "miss,miss,miss""#)).holds();
    answering(body, &aiming_at("Cache:default", r#""hit,miss,miss", "miss,miss,miss", "hit,hit,miss""#)).holds();
}

#[test]
fn a_rate_limiter_may_admit_too_many_and_starts_afresh_each_period() {
    let body = r#"
        const ask = async () => (await env.LIMITER.limit({ key: "k" })).success;
        return [await ask(), await ask(), await sleep(10_000).then(ask)];"#;
    answering(body, &reaching(r#""stale""#, r#""true,false,true""#)).holds();
    answering(body, &aiming_at("RateLimit:LIMITER", r#""true,false,true", "true,true,true""#)).holds();
}

#[test]
fn data_points_are_logged_and_constant_bindings_answer() {
    let body =
        r#"env.POINTS.writeDataPoint({ blobs: [typeof env.VERSION.id], doubles: [(await env.TOKEN.get()).length] });"#;
    let invariants = r#"invariants: [always(
        (run) => run.effects({ target: "Analytics:POINTS" }).map(({ payload }) => payload.args),
        [{ indexes: [], blobs: ["string"], doubles: [6] }])], bounds: noFaults"#;
    answering(body, &format!(r#"setup: [secret("TOKEN", "s3cret")], {invariants}"#)).holds();
    answering(body, invariants).is_unsupported("unsupported_api", r#"secret("TOKEN""#);
}

#[test]
fn what_is_not_modelled_is_named_even_if_it_is_caught() {
    let body = r#"await env.R2.put("k", "v", { ssecKey: "00".repeat(32) }).catch(() => {});"#;
    answering(body, &reaching("", r#""undefined""#)).is_unsupported("unsupported_api", "ssecKey");
}
