use std::path::Path;

use eutaxy_host::files;
use eutaxy_host::wrangler::{self, Binding, BindingKind, QueueConsumer, Rule, RuleKind, Storage, WranglerConfig};
use serde_json::{Value, json};
use ts_rs::TS;

/// The first file's config as JSON, or its error, with the folder's path left out of both.
fn load(project: &[(&str, &str)], environment: Option<&str>) -> Result<Value, String> {
    let folder = tempfile::Builder::new().prefix("a project").tempdir().unwrap();
    for (name, text) in project {
        files::write_new(&folder.path().join(name), text).unwrap();
    }
    let shorten = |text: String| text.replace(&format!("{}/", folder.path().display()), "");
    match wrangler::load(&folder.path().join(project[0].0), environment) {
        Ok(config) => Ok(serde_json::from_str(&shorten(json!(config).to_string())).unwrap()),
        Err(error) => Err(shorten(format!("{error:#}"))),
    }
}

#[test]
fn jsonc_and_toml_read_alike_as_people_save_them() {
    let jsonc = "\u{feff}{ // note\r\n\"name\": \"shop\", \"main\": \"./src/../w.ts\", \"vars\": { \"N\": [1] },\r\n
        \"queues\": { \"consumers\": [{ \"queue\": \"q\", \"max_batch_timeout\": 1, },] } }";
    let toml = "\u{feff}name = 'shop'\r\nmain = 'w.ts'\r\nvars.N = [1]\r\n[[queues.consumers]]\r\nqueue = 'q'\r\nmax_batch_timeout = 1";
    let mut from_json = load(&[("wrangler.json", jsonc)], None).unwrap();
    from_json["path"] = json!("wrangler.toml");
    assert_eq!(from_json, load(&[("wrangler.toml", toml)], None).unwrap());
    let consumer = json!({ "queue": "q", "maxBatchSize": 10, "maxBatchTimeout": 1.0, "maxRetries": 3,
        "deadLetterQueue": null, "maxConcurrency": null, "retryDelay": 0.0 });
    assert_eq!(from_json["consumers"], json!([consumer]));
}

#[test]
fn an_environment_inherits_settings_but_no_resources() {
    let toml = "name = 'shop'\nmain = 'w.ts'\ncompatibility_date = '2026-01-01'\ntriggers.crons = ['* * * * *']
        vars.A = 1\ndefine.X = '1'\nalias.old = './new.ts'\nassets.binding = 'SITE'\nai.binding = 'AI'
        kv_namespaces = [{ binding = 'TOP' }]\nqueues.consumers = [{ queue = 'q' }]
        [env.staging]\nvars.B = 2\nr2_buckets = [{ binding = 'FILES' }]";
    let config = load(&[("wrangler.toml", toml)], Some("staging")).unwrap();
    let picked =
        ["name", "main", "compatibilityDate", "crons", "alias", "vars", "define", "consumers"].map(|key| &config[key]);
    let expected =
        json!(["shop-staging", "w.ts", "2026-01-01", ["* * * * *"], { "old": "./new.ts" }, { "B": 2 }, {}, []]);
    assert_eq!(json!(picked), expected);
    let names: Vec<_> = config["bindings"].as_array().unwrap().iter().map(|binding| &binding["name"]).collect();
    assert_eq!(names, ["FILES", "SITE"]);
    let error = load(&[("wrangler.toml", toml)], Some("prod")).unwrap_err();
    assert_eq!(error, "wrangler.toml: there is no environment `prod`, only staging");
}

#[test]
fn every_binding_is_kept_by_name() {
    let config = json!({
        "name": "shop",
        "durable_objects": { "bindings": [{ "name": "ROOM", "class_name": "Hall", "script_name": "shop" }] },
        "migrations": [{ "new_classes": ["Room", "Old"] },
            { "renamed_classes": [{ "from": "Room", "to": "Hall" }], "deleted_classes": ["Old"] }],
        "send_email": [{ "name": "MAIL" }],
        "invented_next_year": [{ "binding": "NEW" }],
        "unsafe": { "bindings": [{ "name": "LIMIT", "type": "ratelimit", "simple": { "limit": 5, "period": 60 } }] },
        "vars": { "binding": "NOT_ONE" },
    });
    let config = load(&[("wrangler.json", &config.to_string())], None).unwrap();
    assert_eq!(config["durableClasses"], json!({ "Hall": "legacy-kv" }));
    let expected = json!([
        { "name": "ROOM", "kind": "durable_object", "className": "Hall", "scriptName": null, "storage": "legacy-kv" },
        { "name": "MAIL", "kind": "other", "section": "send_email", "settings": { "name": "MAIL" } },
        { "name": "NEW", "kind": "other", "section": "invented_next_year", "settings": { "binding": "NEW" } },
        { "name": "LIMIT", "kind": "rate_limit", "limit": 5, "period": 60 },
    ]);
    assert_eq!(config["bindings"], expected);
}

#[test]
fn migrations_come_in_numeric_order() {
    let toml = "d1_databases = [{ binding = 'A' },
        { binding = 'B', migrations_dir = 'db', migrations_pattern = 'db/*/migration.sql' }]";
    let files =
        ["migrations/10_b.sql", "migrations/9_a.sql", "migrations/meta/x.sql", "db/1_x/migration.sql", "db/y.sql"];
    let project: Vec<_> = [("wrangler.toml", toml)].into_iter().chain(files.map(|name| (name, ""))).collect();
    let config = load(&project, None).unwrap();
    assert_eq!(config["bindings"][0]["migrations"], json!(["migrations/9_a.sql", "migrations/10_b.sql"]));
    assert_eq!(config["bindings"][1]["migrations"], json!(["db/1_x/migration.sql"]));
}

#[test]
fn local_secrets_override_vars() {
    let toml = "vars = { A = 1, B = 2 }\n[env.ci]\nvars.A = 1\nsecrets.required = ['KEY']";
    let project =
        [("wrangler.toml", toml), (".dev.vars", "A=dev\r\n"), (".dev.vars.ci", "KEY=k\nX=x"), (".env", "B=env")];
    let top = load(&project, None).unwrap();
    assert_eq!((&top["vars"], &top["secretNames"]), (&json!({ "A": "dev", "B": 2 }), &json!(["A"])));
    assert_eq!(load(&project, Some("ci")).unwrap()["vars"], json!({ "A": 1, "KEY": "k" }));
    assert_eq!(load(&[project[0], project[3]], None).unwrap()["vars"], json!({ "A": 1, "B": "env" }));
}

#[test]
fn a_rule_hides_the_default_of_its_kind_unless_it_falls_through() {
    let toml =
        "rules = [{ type = 'Text', globs = ['*.md'] }, { type = 'Data', globs = ['*.png'], fallthrough = true }]";
    let config = load(&[("wrangler.toml", toml)], None).unwrap();
    let globs: Vec<_> = config["rules"].as_array().unwrap().iter().map(|rule| &rule["globs"][0]).collect();
    assert_eq!(globs, ["*.md", "*.png", "**/*.bin", "**/*.wasm"]);
}

#[test]
fn errors_name_the_place() {
    let error = |name, text| load(&[(name, text)], None).unwrap_err();
    assert_eq!(
        error("wrangler.jsonc", "{\n \"kv_namespaces\": [{}] }"),
        "wrangler.jsonc:2:20: missing field `binding`"
    );
    assert!(error("wrangler.toml", "name = 'a'\nmain = 3").starts_with("wrangler.toml:2:8: invalid type"));
    assert!(error("wrangler.json", "{\n\n\"name\" \"a\" }").starts_with("wrangler.json:3:"));
    assert_eq!(error("wrangler.toml", "vars.A = 1\nai.binding = 'A'"), "wrangler.toml: two bindings are named `A`");
}

#[test]
fn the_nearest_config_is_found() {
    let root = tempfile::tempdir().unwrap();
    for name in ["wrangler.json", "app/wrangler.toml", "app/wrangler.jsonc"] {
        files::write_new(&root.path().join(name), "").unwrap();
    }
    assert_eq!(wrangler::find(&root.path().join("app/test")), Some(root.path().join("app/wrangler.jsonc")));
}

#[test]
fn generated_typescript_is_current() {
    let config = ts_rs::Config::new();
    let declarations =
        [WranglerConfig::decl, Binding::decl, QueueConsumer::decl, Storage::decl, Rule::decl, RuleKind::decl];
    let mut text = String::from("// Generated from runtime/host/src/wrangler. Do not edit.\n");
    for declaration in declarations.iter().map(|declare| declare(&config)).chain([BindingKind::decl(&config)]) {
        text += &format!("\nexport {}\n", declaration.replace(" \n", "\n"));
    }
    files::assert_generated(Path::new(env!("CARGO_MANIFEST_DIR")).join("../js/src/generated/wrangler.ts"), &text);
}
