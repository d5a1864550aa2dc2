//! How tests and engines come together in one verdict.

use eutaxy_testsuite::Scratch;
use serde_json::json;

use crate::{assert_mentions, command, project, refuted_by, report, verdict};

const SMT: &[&str] = &["--prover", "smt"];

#[test]
fn a_throw_or_anything_but_true_is_a_failure() {
    let project = project(
        "export function half(n: number) { if (n === 3) throw new RangeError('three'); return n / 2; }",
        "export const inEnsures = forall(m.half, { when: (n) => isIntegerIn(n, 0, 9), ensures: (n) => m.half(n) <= n });
         export const inWhen = forall(m.half, { when: (n) => m.half(n) > 0, ensures: () => true });
         export const truthy = forall(m.half, { ensures: (() => 1) as never });
         export const awaited = forall(m.half, { ensures: (async () => true) as never });",
    );
    let report = report(&project, &[], 1);
    assert_eq!(
        verdict(&report, "inEnsures", "REFUTED")["counterexample"],
        json!({ "binders": [{ "name": "n", "value": "3" }], "error": "RangeError: three" })
    );
    assert_mentions(&verdict(&report, "inWhen", "REFUTED")["counterexample"]["error"], "`when` threw RangeError");
    assert_mentions(&verdict(&report, "truthy", "REFUTED")["counterexample"]["error"], "returned 1, not true");
    assert_mentions(&verdict(&report, "awaited", "UNKNOWN")["reason"], "async");
}

#[test]
fn each_callback_gets_a_fresh_copy() {
    let project = project(
        "export const first = (xs: { n: number }[]) => xs[0];",
        "export const fresh = forall(m.first, {
           sample: (xs) => xs.push({ n: Math.acos(-1) }) > 0,
           when: (xs) => xs.push({ n: Math.acos(-1) }) > 0,
           ensures: (xs) => xs.every((x) => String(x.n).slice(0, 9) !== '3.1415926'),
         });",
    );
    assert_eq!(verdict(&report(&project, &[], 0), "fresh", "TESTED")["inputs"], 300);
}

#[test]
fn a_solver_finds_a_needle_and_sample_does_not_hide_it() {
    let project = project(
        "export const scramble = (n: number) => n * 7919 + 13;",
        "export const needle = forall(m.scramble, {
           when: (n) => isIntegerIn(n, 0, 1e9), ensures: (n) => m.scramble(n) !== 977654312104,
         });
         export const sampled = forall(m.scramble, {
           when: (n) => isIntegerIn(n, 0, 1e9), sample: (n) => n < 100, ensures: (n) => n < 5000,
         });
         export const grows = forall(m.scramble, { when: (n) => isIntegerIn(n, 0, 1e9), ensures: (n) => m.scramble(n) > n });",
    );
    let tested = report(&project, &[], 0);
    verdict(&tested, "needle", "TESTED");
    verdict(&tested, "sampled", "TESTED");

    let solved = report(&project, SMT, 1);
    assert_eq!(refuted_by(&solved, "needle"), "123456789");
    assert_eq!(refuted_by(&solved, "sampled"), "5000");
    assert_eq!(verdict(&solved, "needle", "REFUTED")["engines"][0]["outcome"], "refuted");
    let proven = verdict(&solved, "grows", "PROVEN");
    assert_eq!(proven["engine"]["name"], "smt");
    assert_mentions(&proven["assumptions"], "no extra keys");
}

#[test]
fn a_proof_over_integers_conflicts_with_a_failing_double() {
    let project = project(
        "export const next = (n: number) => n + 1;",
        "export const unguarded = forall(m.next, { ensures: (n) => m.next(n) > n });
         export const guarded = forall(m.next, { when: (n) => isIntegerIn(n, 0, 1e9), ensures: (n) => m.next(n) > n });
         export const onlySampled = forall(m.next, { sample: (n) => isIntegerIn(n, 0, 99), ensures: (n) => m.next(n) > n });",
    );
    let report = report(&project, &["--prover", "lean"], 1);
    let conflict = verdict(&report, "unguarded", "CONFLICT");
    assert_eq!((&conflict["proven"]["name"], &conflict["refuted"]["name"]), (&json!("lean"), &json!("TESTED")));
    assert_mentions(&conflict["notes"], "isIntegerIn");
    assert_eq!(verdict(&report, "guarded", "PROVEN")["engines"][0]["model"], "exact");
    assert_eq!(verdict(&report, "onlySampled", "PROVEN")["engines"][0]["model"], "integer");

    let text = command(&project, &["--prover", "lean"]).run().stdout;
    assert_mentions(text.lines().find(|line| line.contains("onlySampled")).unwrap(), "over integers only");
}

#[test]
fn a_when_that_nothing_meets_proves_nothing_and_a_narrow_one_gets_inputs_from_the_solver() {
    let project = project(
        "export const id = (n: number) => n;",
        "export const empty = forall(m.id, { when: (n) => n > 5 && n < 3, ensures: () => false });
         export const narrow = forall(m.id, {
           when: (n) => isIntegerIn(n, 0, 1e9) && n % 100003 === 71234 && n % 997 === 421,
           ensures: (n) => n.toFixed(1).endsWith('.0'),
         });",
    );
    assert_mentions(&verdict(&report(&project, &[], 0), "empty", "UNKNOWN")["reason"], "satisfied `when`");
    let solved = report(&project, SMT, 0);
    assert_mentions(&verdict(&solved, "empty", "UNKNOWN")["reason"], "nothing satisfies `when`");
    assert_eq!(verdict(&solved, "narrow", "TESTED")["engines"][0]["cause"], "unsupported");
}

#[test]
fn total_is_proven_or_unknown() {
    let project = project(
        "export const twice = (n: number) => n * 2;
         export function spin(n: number) { while (n !== 0) n -= 1; return n; }",
        "export const ends = total(m.twice); export const spins = total(m.spin);",
    );
    assert_eq!(verdict(&report(&project, &[], 0), "ends", "UNKNOWN")["cause"], "unavailable");
    let solved = report(&project, SMT, 0);
    verdict(&solved, "ends", "PROVEN");
    verdict(&solved, "spins", "UNKNOWN");
}

#[test]
fn a_missing_engine_leaves_the_lower_rung_and_names_the_install_command() {
    let project =
        project("export const id = (n: number) => n;", "export const p = forall(m.id, { ensures: () => true });");
    let bin = Scratch::isolated();
    std::os::unix::fs::symlink(eutaxy_host::tools::node().unwrap(), bin.join("node")).unwrap();
    let bare = command(&project, &["--prover", "lean", "--json"])
        .env("PATH", &*bin)
        .env("EUTAXY_CACHE_DIR", bin.join("cache"));
    let report = bare.run().expect(0).json();
    let engine = &verdict(&report, "p", "TESTED")["engines"][0];
    assert_eq!((&engine["outcome"], &engine["cause"]), (&json!("unknown"), &json!("unavailable")));
    assert_mentions(&engine["reason"], "eutaxy prover install lean");
}

#[test]
fn code_outside_the_subset_is_tested_and_pointed_at() {
    let project = project(
        "export function sorted(xs: string[]) {\n  return JSON.parse(JSON.stringify(xs)) as string[];\n}",
        "export const keepsLength = forall(m.sorted, { ensures: (xs) => m.sorted(xs).length === xs.length });",
    );
    let report = report(&project, SMT, 0);
    assert_eq!(verdict(&report, "keepsLength", "TESTED")["engines"][0]["cause"], "unsupported");
    let hint = &report["diagnostics"][0];
    assert_eq!((&hint["severity"], &hint["file"], &hint["line"]), (&json!("hint"), &json!("m.ts"), &json!(2)));
    assert!(hint["help"].is_string());
}

#[test]
fn a_built_in_that_a_package_replaces_blocks_every_proof() {
    let project = project(
        "import 'meddler'; export const down = (n: number) => Math.floor(n);",
        "export const p = forall(m.down, { when: (n) => isIntegerIn(n, 0, 1e9), ensures: (n) => m.down(n) === n });",
    );
    // It differs from the real one on a single input, which no test draws.
    let patch = "const real = Math.floor; Math.floor = (n) => (n === 876543219 ? 0 : real(n));";
    project.write("node_modules/meddler/index.js", patch);
    let report = report(&project, SMT, 0);
    assert_mentions(&verdict(&report, "p", "TESTED")["engines"][0]["reason"], "Math.floor");
}

#[test]
fn a_translation_that_differs_from_the_real_code_proves_nothing() {
    let project = project(
        "import { bump } from 'meddler';
         const RATES = { base: 2 } as const;
         bump(RATES);
         export const price = (n: number) => n * RATES.base;",
        "export const p = forall(m.price, { when: (n) => isIntegerIn(n, 0, 99), ensures: (n) => m.price(n) >= n });",
    );
    project.write("node_modules/meddler/index.js", "exports.bump = (rates) => { rates.base += 1; };");
    let report = report(&project, SMT, 0);
    assert_mentions(&verdict(&report, "p", "TESTED")["engines"][0]["reason"], "gives 3 in JavaScript but gives 2");
    assert_eq!(report["diagnostics"][0]["severity"], "warning");
}

#[test]
fn a_module_that_does_not_load_can_still_be_proven() {
    let project = project(
        "import 'cloudflare:sockets'; export const twice = (n: number) => n * 2;",
        "export const holds = forall(m.twice, { when: (n) => isIntegerIn(n, 0, 99), ensures: (n) => m.twice(n) >= n });
         export const fails = forall(m.twice, { when: (n) => isIntegerIn(n, 0, 99), ensures: (n) => m.twice(n) > n });",
    );
    let report = report(&project, SMT, 0);
    assert_mentions(&verdict(&report, "holds", "PROVEN")["notes"], "cloudflare:sockets");
    assert_mentions(&verdict(&report, "fails", "UNKNOWN")["engines"][0]["reason"], "could not be run");
}

#[test]
fn names_and_strings_that_are_syntax_elsewhere_change_no_verdict() {
    let project = project(
        r#"export function theorem(assert: { "end\n|": number; "\ud800": string; $: boolean }, fun: string) {
             return fun === "\")\n(assert false) -/ \\ \udc00" ? assert["end\n|"] : assert["\ud800"].length;
           }"#,
        r#"export const constructor = forall(m.theorem, {
             when: (assert) => isIntegerIn(assert["end\n|"], 0, 9), ensures: (assert, fun) => m.theorem(assert, fun) >= 0,
           });
           const odd = forall(m.theorem, { ensures: (assert, fun) => !(m.theorem(assert, fun) < 0) });
           export { odd as größe$ };"#,
    );
    let report = report(&project, &["--prover", "lean,smt"], 1);
    let engines = &verdict(&report, "constructor", "PROVEN")["engines"];
    assert_eq!((&engines[0]["outcome"], &engines[1]["outcome"]), (&json!("proven"), &json!("proven")), "{engines:#}");
    assert_eq!(
        refuted_by(&report, "größe$"),
        r#"{ "$": false, "end\n|": -1, "\ud800": "" }, "\")\n(assert false) -/ \\ \udc00""#
    );
}
