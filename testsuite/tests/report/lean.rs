//! `--prover lean`: the two models, termination, odd names, goal files and supplied proofs.

use std::sync::Mutex;

use eutaxy_testsuite::{Scratch, eutaxy};
use serde_json::Value;

use super::{assert_mentions, project, report, spec, verdict};

const LEAN: [&str; 2] = ["--prover", "lean"];

/// The model of a proof, or the cause of there being none.
fn finding<'a>(report: &'a Value, property: &str) -> &'a str {
    let engine = &spec(report, property)["engines"][0];
    engine["model"].as_str().or(engine["cause"].as_str()).unwrap()
}

#[track_caller]
fn assert_findings(report: &Value, expected: &[(&str, &str)]) {
    let found: Vec<_> = expected.iter().map(|(property, _)| (*property, finding(report, property))).collect();
    assert_eq!(found, expected, "{:#}", report["specs"]);
}

#[test]
fn exact_needs_javascript_to_agree() {
    let project = project(
        "export const fee = (amount: number, bps: number) => Math.floor((amount * bps) / 10_000);
         export const next = (n: number) => n + 1;",
        "const rate = (bps: number) => isIntegerIn(bps, 0, 10_000);
         export const guarded = forall(m.fee, { when: (a, b) => isIntegerIn(a, 0, 1e9) && rate(b), ensures: (a, b) => m.fee(a, b) <= a });
         export const guardedLast = forall(m.next, { when: (n) => n >= 0 && n <= 99 && Number.isInteger(n), ensures: (n) => m.next(n) > n });
         export const overflows = forall(m.fee, { when: (a, b) => isIntegerIn(a, 0) && rate(b), ensures: (a, b) => m.fee(a, b) <= a });
         export const huge = forall(m.next, { when: (n) => Number.isInteger(n) && n >= 0, ensures: (n) => m.next(n) > n });
         export const fraction = forall(m.next, { when: (n) => n > 0 && n < 9, ensures: (n) => n >= 1 });
         export const eitherGuard = forall(m.next, { when: (n) => isIntegerIn(n, 0, 9) || !(n < 0), ensures: (n) => n >= 0 });
         export const zeros = forall(m.next, { when: (n) => isIntegerIn(n, 0, 9), ensures: (n) => Object.is(n * -1, 0 - n) });
         export const decimal = forall(m.next, { when: (n) => n === 100, ensures: (n) => Math.floor(n * 0.29) === 29 });
         export const byZero = forall(m.next, { when: (n) => isIntegerIn(n, 0, 9), ensures: (n) => Math.floor(0 / n) === 0 });
         export const half = forall(m.next, { when: (n) => isIntegerIn(n, 0, 9), ensures: (n) => n / 2 <= n });",
    );
    let report = report(&project, &LEAN, 1);
    let over_integers = ["overflows", "huge", "fraction", "eitherGuard", "zeros", "decimal"].map(|it| (it, "integer"));
    assert_findings(&report, &over_integers);
    assert_findings(&report, &[("guarded", "exact"), ("guardedLast", "exact")]);
    assert_findings(&report, &[("byZero", "gave_up"), ("half", "unsupported")]);
    verdict(&report, "fraction", "CONFLICT");
}

#[test]
fn total_is_about_doubles() {
    let project = project(
        "export function countDown(n: number) { let steps = 0; while (n > 0) { n -= 1; steps += 1; } return steps; }
         export function depth(n: number): number { return n <= 0 ? 0 : 1 + depth(n - 1); }
         export function mean(xs: number[]) { let sum = 0; for (const x of xs) sum += x; return sum / xs.length; }",
        "const whole = { when: (n: number) => isIntegerIn(n, 0, 1000) };
         export const anyLoop = total(m.countDown);
         export const guardedLoop = total(m.countDown, whole);
         export const anyRecursion = total(m.depth);
         export const guardedRecursion = total(m.depth, whole);
         export const structural = total(m.mean);",
    );
    let report = report(&project, &LEAN, 0);
    assert_findings(&report, &[("anyLoop", "gave_up"), ("anyRecursion", "gave_up")]);
    assert_findings(&report, &[("guardedLoop", "exact"), ("guardedRecursion", "exact"), ("structural", "exact")]);
}

#[test]
fn names_and_strings_stay_text() {
    let project = project(
        r#"type Int = { "end»\n-/ x": "theorem" | "a\"b" | "\ud800"; from: boolean; mk: string };
           export const exact = (fun: Int, at: boolean) => (fun["end»\n-/ x"] === "\ud800" && at ? fun.mk + "\"\\ -- \u00e9" : "/-");"#,
        "export const match = forall(m.exact, { ensures: (fun, at) => m.exact(fun, at).length >= 2 });",
    );
    assert_findings(&report(&project, &LEAN, 0), &[("match", "exact")]);
}

const PROPERTY: &str = "neverPaysMoreThanThePot";
const PROOFS: &str = "share.props.lean";

/// The automation fails on the example once, and its failure then comes from the cache.
fn cached(project: &Scratch, flags: &[&str]) -> Value {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    eutaxy(["report", "--json", "--samples", "30"]).args(LEAN).args(flags).dir(project).run().expect(0).json()
}

fn example() -> Scratch {
    Scratch::copy_of("examples/revenue-share")
}

#[test]
fn a_goal_file_is_the_head_of_the_proof_file() {
    let project = example();
    let proofs = project.read(PROOFS);
    let engine = &cached(&project, &[])["specs"][0]["engines"][0];
    assert_eq!((&engine["outcome"], &engine["supplied"]), (&"proven".into(), &true.into()), "{engine}");

    std::fs::remove_file(project.join(PROOFS)).unwrap();
    let report = cached(&project, &["--goals"]);
    assert_eq!(report["goals"][0]["property"], PROPERTY);
    assert!(!project.join(PROOFS).exists());
    let goals = project.read("share.props.goals.lean");
    assert!(goals.lines().take(2).eq(proofs.lines().take(2)));
    let lean = eutaxy(["prover", "status", "--json"]).run().json().to_string();
    let lean = lean.split('"').find(|text| text.ends_with("/lean")).unwrap();
    let opened = std::process::Command::new(lean).arg(project.join("share.props.goals.lean")).output().unwrap();
    assert!(opened.status.success(), "{}", String::from_utf8_lossy(&opened.stdout));
}

/// The example, with `text` in place of its lemmas and its proof.
fn supplying(lemmas: &str, theorem: &str) -> Scratch {
    let project = example();
    let proofs = project.read(PROOFS);
    let (head, _) = proofs.split_once("-- eutaxy: end generated").unwrap();
    let theorem = theorem.replace("P.", &format!("{PROPERTY}."));
    project.write(PROOFS, format!("{head}-- eutaxy: end generated\n{lemmas}\n-- proof: {PROPERTY}\n{theorem}\n"));
    project
}

#[track_caller]
fn assert_refused(project: &Scratch, why: &str) -> Value {
    let report = cached(project, &[]);
    assert_mentions(&verdict(&report, PROPERTY, "TESTED")["engines"][0]["reason"], why);
    report
}

#[test]
fn sorry_is_refused() {
    assert_refused(&supplying("", "theorem P.proof : P.goal := sorry"), "uses `sorry`");
}

#[test]
fn an_axiom_is_refused() {
    assert_refused(&supplying("axiom magic : False", "theorem P.proof : P.goal := magic.elim"), "axiom `Spec.magic`");
}

#[test]
fn native_decide_is_refused() {
    let project = example();
    project.replace(
        PROOFS,
        "  intro pot weights",
        "  refine And.right (a := 2 + 2 = 4) ⟨by native_decide, ?_⟩\n  intro pot weights",
    );
    assert_refused(&project, "native_decide");
}

#[test]
fn a_changed_statement_is_refused() {
    let shadowed = format!("macro (priority := high) \"{PROPERTY}.goal\" : term => `(True)");
    assert_refused(&supplying(&shadowed, "theorem P.proof : P.goal := trivial"), "statement was changed");
}

#[test]
fn a_redefinition_is_refused_at_its_line() {
    let project = supplying("def paidOut : Int := 0", "theorem P.proof : P.goal := sorry");
    let report = assert_refused(&project, "already been declared");
    let line = project.read(PROOFS).lines().position(|line| line == "def paidOut : Int := 0").unwrap() + 1;
    let diagnostic = &report["diagnostics"][0];
    assert_eq!((&diagnostic["file"], &diagnostic["line"]), (&PROOFS.into(), &line.into()));

    let project = example();
    project.replace(PROOFS, "def paidOut ", "def paidOut' ");
    assert_refused(&project, "generated definitions or statements were changed");
}

#[test]
fn skipping_the_kernel_is_refused() {
    let project = example();
    project.replace(PROOFS, "-- proof: ", "set_option debug.skipKernelTC true\n-- proof: ");
    assert_refused(&project, "debug.skipKernelTC");
}

#[test]
fn a_stale_hash_is_refused_but_other_line_ends_are_not() {
    let project = example();
    for file in ["share.ts", PROOFS] {
        project.write(file, format!("\u{feff}{}", project.read(file).replace('\n', "\r\n")));
    }
    verdict(&cached(&project, &[]), PROPERTY, "PROVEN");
    project.replace("share.ts", "let total", "let  total");
    assert_refused(&project, "stale");
}
