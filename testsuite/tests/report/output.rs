//! Text, SARIF, `--emit` and `--watch`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use eutaxy_host::process;
use eutaxy_testsuite::Scratch;
use serde_json::{Value, json};

use crate::{add_module, assert_mentions, command, project, verdict};

const MODULE: &str = "export const half = (n: number) => Math.floor(n / 2);";
const PROPERTIES: &str = "\
export const shrinks = forall(m.half, { when: (n) => isIntegerIn(n, 0, 1e9), ensures: (n) => m.half(n) <= n });
export const doublesBack = forall(m.half, { when: (n) => isIntegerIn(n, 0, 1e9), ensures: (n) => m.half(n) * 2 === n });
";

#[test]
fn the_text_groups_by_module_and_ends_with_a_count() {
    let project = project(MODULE, PROPERTIES);
    add_module(
        &project,
        "z",
        "export const not = (b: boolean) => !b;",
        "export const p = forall(m.not, { ensures: (b) => m.not(b) !== b });",
    );
    let expected = "\
m.ts
  TESTED    shrinks      on 3,000 inputs
  REFUTED   doublesBack  by a test, at m.props.ts:4:14
              n = 1
              half(n) returns 0

z.ts
  TESTED    p  on 3,000 inputs (2 distinct)

3 properties: 2 TESTED, 1 REFUTED
";
    let outcome = command(&project, &["--samples", "3000"]).run().expect(1);
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), (expected, ""));
}

#[test]
fn sarif_lists_refuted_properties_from_the_repository_root() {
    let project = Scratch::new();
    project.write(".git/HEAD", "");
    project
        .write("my src/m.ts", MODULE)
        .write("my src/m.props.ts", crate::project(MODULE, PROPERTIES).read("m.props.ts"));
    command(&project, &["--sarif", "../out.sarif"]).dir(project.join("my src")).run().expect(1);
    let log: Value = serde_json::from_str(&project.read("out.sarif")).unwrap();
    let [result] = &log["runs"][0]["results"].as_array().unwrap()[..] else { panic!("{log:#}") };
    assert_eq!(log["version"], "2.1.0");
    assert_eq!(result["ruleId"], log["runs"][0]["tool"]["driver"]["rules"][0]["id"]);
    assert_mentions(&result["message"]["text"], "n = 1");
    let region = json!({ "startLine": 4, "startColumn": 14, "endLine": 4, "endColumn": 25 });
    let place = json!({ "artifactLocation": { "uri": "my%20src/m.props.ts" }, "region": region });
    assert_eq!(result["locations"][0]["physicalLocation"], place);
}

#[test]
fn emit_prints_each_translation() {
    let project = project(MODULE, PROPERTIES);
    let emit = |form| command(&project, &["--emit", form]).run().expect(0).stdout;
    assert_eq!(eutaxy_ir::parse(&emit("ir")).unwrap().claims.len(), 2);
    assert_mentions(emit("smt"), "(check-sat");
    assert_mentions(emit("lean"), "def half");
}

#[test]
fn watch_reports_again_after_each_change_and_outlasts_a_broken_file() {
    let project = project(MODULE, PROPERTIES);
    let mut watch = command(&project, &["--watch", "--json"]).command();
    let mut child = process::spawn(watch.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null())).unwrap();
    let killer = child.killer();
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_secs(300));
        killer.kill();
    });
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut next_with = |wanted: &str| loop {
        let text: String = lines.by_ref().take_while(|line| line != "}").collect();
        if serde_json::from_str::<Value>(&format!("{text}}}")).unwrap().to_string().contains(wanted) {
            return serde_json::from_str::<Value>(&format!("{text}}}")).unwrap();
        }
    };
    verdict(&next_with("doublesBack"), "doublesBack", "REFUTED");

    project.write("m.ts", "export const half = (");
    assert_mentions(&next_with("error")["error"]["message"], "m.ts:1");
    project.write("m.ts", "export const half = (n: number) => n / 2;");
    verdict(&next_with("doublesBack"), "doublesBack", "TESTED");
    project.write("new/folder/x.props.ts", format!("{}export const added = total(() => 0);", crate::IMPORT_SPEC));
    verdict(&next_with("added"), "added", "UNKNOWN");
}
