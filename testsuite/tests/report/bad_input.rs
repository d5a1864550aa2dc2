//! Mistakes get a message that names the place and the cause, and exit 3.

use eutaxy_testsuite::{Scratch, eutaxy};

use crate::{IMPORT_SPEC, assert_mentions, command, project, report, verdict};

const MODULE: &str = "export const id = (n: number) => n;";
const PROPERTY: &str = "export const p = forall(m.id, { ensures: () => true });";

#[track_caller]
fn assert_refused(project: &Scratch, flags: &[&str], expected: &[&str]) {
    let report = report(project, flags, 3);
    for part in expected {
        assert_mentions(report["error"]["message"].as_str().unwrap(), part);
    }
}

#[test]
fn bad_flags() {
    let project = project(MODULE, PROPERTY);
    assert_refused(&project, &["--prover", "coq"], &["unknown engine `coq`"]);
    assert_refused(&project, &["--goals", "--prover", "smt"], &["--goals needs --prover lean"]);
    assert_refused(&project, &["--exhaustive"], &["--exhaustive"]);
    assert_refused(&project, &["--jobs", "0"], &["--jobs"]);
    assert_refused(&project, &["nowhere"], &["cannot read nowhere"]);
    assert_refused(&project, &["--sarif", "m.ts/out.sarif"], &["cannot write m.ts/out.sarif"]);
    assert_refused(&Scratch::isolated(), &[], &["no spec file under ."]);
}

#[test]
fn broken_files() {
    assert_refused(&project(MODULE, "export const p = forall(m.id, {"), &[], &["m.props.ts:3:"]);
    assert_refused(&project("\nexport const id = (n: number) => ;", PROPERTY), &[], &["m.ts:2:"]);
    assert_refused(&project("export { id } from './gone';", PROPERTY), &[], &["m.ts:1:", "./gone"]);

    let project = project(MODULE, PROPERTY);
    project.write("m.props.ts", format!("{IMPORT_SPEC}import {{ typo }} from './m';\nexport const p = total(typo);"));
    assert_refused(&project, &[], &["m.props.ts:2:", "no export named `typo`"]);
    project.write("m.props.ts", b"\xff\xfee\0x\0");
    assert_refused(&project, &[], &["m.props.ts is not UTF-8"]);
    project.write("m.props.ts", " ".repeat(17 << 20));
    assert_refused(&project, &[], &["limit of 16 MB"]);
}

#[test]
fn a_broken_tsconfig_is_named() {
    let project = project(MODULE, PROPERTY);
    project.write("tsconfig.json", "{ \"compilerOptions\": ");
    assert_refused(&project, &[], &["tsconfig.json"]);
}

#[test]
fn links_that_loop_are_not_followed() {
    let project = project(MODULE, PROPERTY);
    std::os::unix::fs::symlink(".", project.join("here")).unwrap();
    assert_eq!(report(&project, &[], 0)["specs"].as_array().unwrap().len(), 1);
    std::os::unix::fs::symlink("loop.props.ts", project.join("loop.props.ts")).unwrap();
    assert_refused(&project, &[], &["loop.props.ts", "symbolic links"]);
}

#[test]
fn exports_that_are_no_properties_are_named() {
    let project = project(
        MODULE,
        "export const helper = (n: number) => n > 0;
         export const typo = forall(m.id, { ensure: () => true } as never);
         export const callback = forall((f: () => number) => f(), { ensures: () => true });
         export default total(m.id);
         export type Nothing = never;",
    );
    project.write("empty.props.ts", "");
    let report = report(&project, &[], 0);
    assert_eq!(report["specs"].as_array().unwrap().len(), 2);
    assert_mentions(&verdict(&report, "typo", "UNKNOWN")["reason"], "no `ensures`");
    assert_eq!(verdict(&report, "callback", "UNKNOWN")["cause"], "unsupported");
    assert_mentions(&report["diagnostics"], "`helper` is not a property");
    assert_mentions(&report["diagnostics"], "`default` was not run");
    assert_mentions(&report["diagnostics"], "exports no property");
}

#[test]
fn without_node_it_says_so() {
    let project = project(MODULE, PROPERTY);
    assert_mentions(command(&project, &[]).env("PATH", "").run().expect(3).stderr, "Node is not on the PATH");
    assert_mentions(eutaxy(["report", "--emit", "ir"]).dir(&project).env("PATH", "").run().expect(0).stdout, "id");
}
