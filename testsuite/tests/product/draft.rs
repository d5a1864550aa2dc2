//! `eutaxy draft`

use std::path::PathBuf;

use eutaxy_host::wrangler;
use eutaxy_testsuite::{Invocation, Scratch, eutaxy, node_bin, root};
use serde_json::{Value, json};

const DRAFT: &str = "drafts/draft.sim.ts";

/// Every case and example that has a wrangler config.
fn projects() -> Vec<PathBuf> {
    let folders = ["testsuite/cases/sim", "examples"].iter().flat_map(|parent| root().join(parent).read_dir().unwrap());
    folders.map(|entry| entry.unwrap().path()).filter(|folder| wrangler::find_in(folder).is_some()).collect()
}

/// The draft's source, with the examples at these positions uncommented.
fn uncommented(drafted: &Value, positions: impl IntoIterator<Item = usize>) -> String {
    positions.into_iter().fold(drafted["source"].as_str().unwrap().to_owned(), |source, position| {
        let example = drafted["draft"]["suggestedInvariants"][position].as_str().unwrap();
        source.replace(&format!("// {example},"), &format!("{example},"))
    })
}

fn check(project: &std::path::Path) -> Invocation {
    eutaxy(["check", DRAFT, "--json", "--no-regression", "--jobs", "1", "--max-runs", "3", "--budget-ms", "600000"])
        .dir(project)
}

#[test]
fn every_draft_type_checks_and_reaches_a_verdict() {
    let all = Scratch::new();
    let projects = projects();
    assert!(projects.len() >= 18);
    for (number, source) in projects.iter().enumerate() {
        all.copy_in(source, number.to_string());
        let project = all.join(number.to_string());
        let drafted = eutaxy(["draft", "--json", "--out", DRAFT]).dir(&project).run().expect(0).json();
        let examples = drafted["draft"]["suggestedInvariants"].as_array().unwrap().len();
        all.write(project.join("drafts/as-written.ts"), all.read(project.join(DRAFT)));
        all.write(project.join(DRAFT), uncommented(&drafted, 0..examples));
        let outcome = check(&project).run();
        assert!(outcome.code <= 1, "{}\n{}\n{outcome:#?}", source.display(), drafted["source"].as_str().unwrap());
    }
    all.write("tsconfig.json", json!({ "extends": root().join("tsconfig.json"), "include": ["*/drafts"] }).to_string());
    Invocation::from(node_bin("tsc")).dir(&all).run().expect(0);
}

#[test]
fn a_draft_asks_for_an_invariant_and_its_first_example_finds_the_bug() {
    let project = Scratch::copy_of("examples/payments-queue");
    let drafted = eutaxy(["draft", "--json", "--out", DRAFT]).dir(&project).run().expect(0).json();
    let refusal = check(&project).run().expect(3).json();
    assert!(refusal["error"]["message"].as_str().unwrap().contains("no invariant"), "{refusal}");

    let finished = uncommented(&drafted, [0]);
    project.write(DRAFT, &finished);
    eutaxy(["check", DRAFT, "--no-regression", "--budget-ms", "600000"]).dir(&project).run().expect(1);
    assert!(eutaxy(["draft", "--out", DRAFT]).dir(&project).run().expect(3).stderr.contains("exists already"));
    assert_eq!(project.read(DRAFT), finished);
}

/// Each folder of `testsuite/drafts` is a Worker in another idiom, with the draft that it should get.
#[test]
fn drafts_follow_the_code() {
    for folder in root().join("testsuite/drafts").read_dir().unwrap() {
        let folder = folder.unwrap().path();
        let source = eutaxy(["draft"]).dir(&folder).run().expect(0).stdout;
        eutaxy_host::files::assert_generated(folder.join("expected.sim.ts"), &source);
    }
}

#[test]
fn nothing_is_run_and_no_secret_is_copied() {
    let project = Scratch::isolated();
    project
        .write("wrangler.toml", "main = 'worker.js'\nvars.NOTE = \"a\\u2028b\"")
        .write(".dev.vars", "HOOK_URL=https://s3cret.test/x");
    project.write(
        "worker.js",
        "import { writeFileSync } from 'node:fs';\nwriteFileSync('ran', '');
        export default { fetch: (request, env) => request.headers.get('x-note') === env.NOTE && fetch(env.HOOK_URL) };",
    );
    let printed = eutaxy(["draft", "--json"]).dir(&project).run().expect(0);
    assert!(!project.join("ran").exists() && !printed.stdout.contains("s3cret"));
    let source = printed.json()["source"].as_str().unwrap().to_owned();
    assert!(
        source.contains(r#"envVar("HOOK_URL", "https://hook.example")"#) && source.contains(r#""a\u2028b""#),
        "{source}"
    );
}

#[test]
fn code_that_doubles_at_each_step_is_read_in_bounded_time() {
    let mut source = String::from(
        "import { z } from 'zod';\nconst s0 = z.string(), t0 = 'a', f0 = () => fetch('https://deep.example');\n",
    );
    for (n, m) in (1..60).zip(0..) {
        source += &format!(
            "const s{n} = z.object({{ a: s{m}, b: s{m} }}), t{n} = t{m} + t{m}, f{n} = () => [f{m}(), f{m}()];\n"
        );
    }
    source += "export default { fetch: async (request) => f59(s59.parse(await request.json()), t59) };";
    let project = Scratch::isolated();
    project.write("wrangler.toml", "main = 'worker.ts'").write("worker.ts", source);
    assert!(eutaxy(["draft"]).dir(&project).run().expect(0).stdout.contains("deep.example"));
}

#[test]
fn what_cannot_be_read_is_named() {
    let project = Scratch::isolated();
    let error = |arguments: &[&str]| eutaxy(["draft"]).args(arguments).dir(&project).run().expect(3).stderr;
    assert!(error(&[]).contains("there is no wrangler.json"));
    project.write("wrangler.jsonc", "{}").write("broken.ts", "\nexport default { fetch( };");
    assert!(error(&[]).contains("has no `main`"));
    assert!(error(&["--worker", "gone.ts"]).contains("gone.ts"));
    assert!(error(&["--worker", "broken.ts"]).contains("broken.ts:2:"));
}
