//! What the conformance programs cannot show: selectors, sessions, and the state that each run starts from.

use crate::project::Project;

#[test]
fn selectors_tell_reads_from_writes_and_look_into_batches() {
    let worker = r#"
        const statement = (sql, ...params) => env.DB.prepare(sql).bind(...params);
        await env.DB.batch([statement("INSERT INTO notes (text) VALUES (?)", "a"), statement("SELECT text FROM notes")]);
        await statement("UPDATE notes SET text = ? WHERE id = 99", "nothing").run();
        await statement("UPDATE notes SET text = ? RETURNING id", "b").first();
        await statement("INSERT INTO notes (id, text) VALUES (1, ?)", "clash").run().catch(() => {});
        return new Response();"#;
    let scenario = r#"
        drive: get, bounds: noFaults, setup: [d1Schema("DB", "./schema.sql")],
        invariants: [always((run) => [d1Write("DB"), d1Write("DB", "run"), d1Write("DB", "batch"), d1Write("DB", { table: "Audit" }), d1Read("DB")]
          .map((selector) => run.effects(selector).map(({ payload }) => payload.args.params?.[0] ?? payload.result.row?.text ?? "whole").join()),
          ["a,b", "", "whole", "b", "a"])]"#;
    let schema = "CREATE TABLE notes (id INTEGER PRIMARY KEY, text); CREATE TABLE audit (text);
        CREATE TRIGGER keep AFTER UPDATE ON notes BEGIN INSERT INTO audit VALUES (old.text); END;";
    Project::fetch(worker, scenario).with("schema.sql", schema).holds();
}

#[test]
fn a_session_may_lag_but_never_behind_what_it_has_seen() {
    let worker = r#"
        const count = (session) => session.prepare("SELECT count(*) AS n FROM notes").first("n");
        const writer = env.DB.withSession();
        await note({ DB: writer }, "a");
        await note(env, "b");
        const anywhere = env.DB.withSession();
        const [first, second] = [await count(anywhere), await count(anywhere)];
        const others = [await count(env.DB.withSession(writer.getBookmark())), await count(env.DB.withSession("first-primary")), await count(env.DB)];
        return new Response([first, second, ...others].join(" "));"#;
    let scenario = r#"
        drive: get, bounds: only("stale"),
        invariants: exactly((run) => answers(run)[0], "2 2 2 2 2", "1 2 2 2 2", "0 2 2 2 2", "2 2 1 2 2")"#;
    Project::fetch(worker, scenario).holds();
}

#[test]
fn every_run_starts_from_the_seed_whatever_the_last_one_did() {
    let worker = r#"
        const tables = await env.DB.prepare("SELECT count(*) AS n FROM sqlite_master WHERE name IN ('extra', 'search')").first("n");
        const rows = await env.DB.prepare("SELECT count(*) AS n FROM notes").first("n");
        if (tables !== 0 || rows !== 1) return new Response("dirty");
        await env.DB.prepare("WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 300) INSERT INTO notes (text) SELECT hex(randomblob(99)) FROM n").run();
        await env.DB.exec("CREATE TABLE extra (x)");
        await env.DB.exec("CREATE VIRTUAL TABLE search USING fts5(text)\nINSERT INTO search SELECT text FROM notes");
        await env.DB.exec("DROP TABLE notes");
        return new Response(await env.DB.prepare("SELECT text FROM search WHERE search MATCH 'seed'").first("text"));"#;
    let scenario = r#"
        drive: get, setup: [d1Seed("DB", { notes: [{ text: "seed" }] })], bounds: { maxFaultsPerRun: 3 },
        invariants: exactly((run) => (run.events[0]?.response?.ok ? answers(run)[0] : "failed"), "seed", "failed")"#;
    Project::fetch(worker, scenario).holds();
}

#[test]
fn a_schema_may_have_a_bom_crlf_comments_and_its_own_transaction() {
    let schema = "\u{feff}-- dumped\r\nPRAGMA foreign_keys=OFF;\r\nBEGIN;\r\nCREATE TABLE a (id INTEGER PRIMARY KEY); /* ; */\r\n\
        CREATE TABLE b (a REFERENCES a, code TEXT);\r\nCOMMIT;\r\n-- end";
    let worker = r#"
        const refused = await env.DB.prepare("INSERT INTO b VALUES (2, '')").run().then(() => false, () => true);
        return Response.json([refused, await env.DB.prepare("SELECT code FROM b").first("code")]);"#;
    let scenario = r#"
        drive: get, bounds: noFaults, invariants: [always(answers, [[true, "7"]])],
        setup: [d1Schema("DB", "./my schema.sql"), d1Schema("DB", "./empty.sql"), d1Seed("DB", { a: [{ id: 1 }], b: [{ a: 1, code: 7 }] })]"#;
    Project::fetch(worker, scenario).with("my schema.sql", schema).with("empty.sql", "-- nothing yet\n").holds();
}
