//! What `check` prints, for one scenario and for several.

use eutaxy_testsuite::eutaxy;

use crate::{case, check, project};

#[test]
fn the_text_tells_the_story_with_the_workers_lines() {
    let text = check(&case("payments-queue"), "bug.sim.ts", 100).run().expect(1).stdout;
    let parts = [
        "VIOLATED",
        "at most once",
        "How it happens",
        "worker.ts:19",
        "crash_after",
        "Trace",
        "Assumptions",
        "Regression test",
    ];
    let places = parts.map(|part| text.rfind(part).unwrap_or_else(|| panic!("no {part} in\n{text}")));
    assert!(places[..4].is_sorted() && places[5..].is_sorted() && !text.contains('\x1b'), "{text}");
}

#[test]
fn a_folder_reports_each_scenario_and_exits_with_the_worst() {
    let project = case("invite-race");
    project.write("node_modules/other/x.sim.ts", "not ours");
    let run = || check(&project, ".", 50).args(["--json", "--no-regression", "--html", "pages"]).run();
    let all = run().expect(1);
    let kinds: Vec<_> =
        all.json()["reports"].as_array().unwrap().iter().map(|it| it["verdict"]["kind"].to_string()).collect();
    assert_eq!(kinds, ["\"VIOLATED\"", "\"BOUNDED\""]);
    assert!(project.read("pages/bug.html").contains("VIOLATED"));

    project.write("all.json", &all.stdout);
    eutaxy(["replay", "bug.sim.ts", "all.json"]).dir(&project).run().expect(1);

    project.write("a broken.sim.ts", "export default (");
    let reports = run().expect(3).json()["reports"].take();
    assert!(reports[0]["error"]["message"].is_string() && reports[1]["verdict"]["kind"] == "VIOLATED", "{reports:#}");
}

#[test]
fn a_secret_is_in_nothing_that_is_written() {
    let secret = "tok/Zq8-hunter2+secret";
    let handler = r#"console.log("using", env.TOKEN);
        await fetch(`https://api.example/bot${encodeURIComponent(env.TOKEN)}/send`, { method: "POST",
          headers: { authorization: `Basic ${btoa(`me:${env.TOKEN}`)}` }, body: JSON.stringify({ token: env.TOKEN, id: body.id }) });"#;
    let fields = format!(
        r#"drive: posts({{ id: "x" }}), setup: [e.secret("TOKEN", "{secret}")], externals: [e.external("api", "api.example")],
        invariants: [e.atMostOncePerKey("once", e.fetchCall("api"), "args.body.token")], bounds: {{ faults: ["ambiguous"] }}"#
    );
    let project = project(handler, &fields);
    let outcome = check(&project, "a.sim.ts", 50)
        .args(["--json", "--with-text", "--console", "--keep", "--html", "a.html"])
        .run()
        .expect(1);
    let kept = std::fs::read_dir(project.join(".eutaxy")).unwrap().map(|file| project.read(file.unwrap().path()));
    let written =
        [outcome.stdout.clone(), outcome.stderr, project.read("a.html"), project.read("a.regression.test.ts")];
    assert!(written.iter().all(|text| text.contains("[secret TOKEN]")), "{written:#?}");
    // The second is part of the Basic credentials.
    for text in written.into_iter().chain(kept) {
        assert!(!text.contains("hunter2") && !text.contains("aHVudGVy") && !text.contains("LWh1bnRl"), "{text}");
    }
    project.write("a.json", &outcome.stdout);
    eutaxy(["replay", "a.sim.ts", "a.json"]).dir(&project).run().expect(1);
}
