//! The `--html` page, in headless Chromium.

use eutaxy_testsuite::{Invocation, node_bin, root};
use serde_json::json;

use crate::{case, check};

const MARKUP: &str = "</script><img src=x onerror=alert(1)><b>";

#[test]
fn the_page_shows_a_race_in_lanes_and_payloads_as_text() {
    let project = case("invite-race");
    project.replace("scenario.ts", "team-1", MARKUP);
    check(&project, "bug.sim.ts", 100).args(["--html", "race.html"]).run().expect(1);

    let script = root().join("testsuite/tests/check/visit-page.ts");
    let seen = Invocation::from(node_bin("node")).args([script, project.join("race.html")]).run().expect(0).json();
    assert_eq!(seen["lanes"], json!(["user-1#1", "user-2#1"]));
    assert_eq!((&seen["columns"], &seen["evidence"]), (&json!(2), &json!(2)));
    assert_eq!((&seen["foreignElements"], &seen["requests"]), (&json!(0), &json!(1)));
    let text = |name: &str| seen[name].as_str().unwrap();
    assert!(!text("closed").contains("worker.ts:15"), "{seen:#}");
    assert!(text("clicked").contains("worker.ts:15") && text("clicked").contains(MARKUP), "{seen:#}");
    assert_eq!(seen["openedByKeyboard"], 1);
    assert_ne!(seen["light"], seen["dark"]);
}
