//! The SMT backend on real Z3, with no testing to find counterexamples for it.
//!
//! In `claims/`, a property whose name starts with `wrong` must be refuted, one that starts with `open` is false and
//! must not be proven, and every other must be proven. `EUTAXY_CLAIMS` picks properties by part of their name.

use std::fmt::Write;
use std::sync::atomic::Ordering;
use std::time::Duration;

use eutaxy_frontend::Frontend;
use eutaxy_ir::{DEFAULT_FUEL, Interpreter, Outcome, Program, Value, parse, parse_value};
use eutaxy_ladder::{Buffers, Workspace, Z3Solver};
use eutaxy_smt::{Cause, Encoding, Options, Probe, Report, Solver, SolverError, Verdict, decide, inputs, probe};
use eutaxy_testsuite::root;

fn z3() -> Z3Solver {
    Z3Solver::required().unwrap()
}

fn decided(text: &str, solver: &mut dyn Solver, options: &Options) -> Report {
    let program = parse(text).unwrap();
    decide(&program, &program.claims[0], solver, options)
}

fn run(program: &Program, function: eutaxy_ir::FuncId, input: &[Value]) -> Outcome {
    Interpreter::new(program).run(function, input, DEFAULT_FUEL)
}

fn check_claims(module: &str) {
    let folder = root().join("testsuite/tests/smt/claims").canonicalize().unwrap();
    let path = folder.join(format!("{module}.props.ts"));
    let spec = Frontend::default().spec(&Workspace::new(&folder, Buffers::default()), path.to_str().unwrap());
    assert_eq!(spec.errors, []);
    let (program, mut solver, chosen) = (&spec.program, z3(), std::env::var("EUTAXY_CLAIMS").unwrap_or_default());
    let mut misses = Vec::new();
    for property in spec.properties.iter().filter(|property| property.name.contains(&chosen)) {
        let (name, claim) = (&property.name, &program.claims[property.claim.clone().unwrap()]);
        let verdict = decide(program, claim, &mut solver, &Options::default()).verdict;
        let holds = Outcome::Returned(true.into());
        let as_expected = match &verdict {
            Verdict::Proven { witness, assumptions, .. } => {
                let is_true = !name.starts_with("wrong") && !name.starts_with("open");
                is_true && assumptions.is_empty() && run(program, claim.when, witness) == holds
            }
            Verdict::Counterexample { input } => {
                name.starts_with("wrong") && claim.functions().take(2).any(|it| run(program, it, input) != holds)
            }
            _ => name.starts_with("open"),
        };
        misses.extend((!as_expected).then(|| format!("{name}: {verdict:?}")));
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn numbers() {
    check_claims("numbers");
}

#[test]
fn arrays() {
    check_claims("arrays");
}

#[test]
fn collections() {
    check_claims("collections");
}

#[test]
fn strings() {
    check_claims("strings");
}

#[test]
fn recursion() {
    check_claims("recursion");
}

/// A claim that `body` holds of each `%x` from 0 to 1000.
fn claim_about(body: &str, helpers: &str) -> String {
    format!(
        "{helpers}
         fn @when(%x: number) -> boolean {{ if is_integer(%x) then (if ge(%x, 0) then le(%x, 1000) else false) else false }}
         fn @ensures(%x: number) -> boolean {{ {body} }}
         claim @claim when @when holds @ensures"
    )
}

#[test]
fn the_text_grows_with_the_program_and_not_with_its_paths() {
    let size = |branches: usize| {
        let mut body = "let %t0 = %x;".to_owned();
        for at in 0..branches {
            write!(body, "let %t{} = (if gt(%x, {at}) then add(%t{at}, 2) else sub(%t{at}, 1));", at + 1).unwrap();
        }
        let text = claim_about(&format!("{body} le(%t{branches}, add(%x, {}))", 2 * branches), "");
        let report = decided(&text, &mut z3(), &Options { keep_text: true, ..Options::default() });
        assert!(matches!(report.verdict, Verdict::Proven { .. }), "{:?}", report.verdict);
        report.text.len()
    };
    assert!(size(40) < 3 * size(20));
}

#[test]
fn a_call_tree_that_doubles_is_given_up_unless_its_calls_repeat() {
    let tree = |second: &str| {
        let mut helpers = "fn @f0(%x: number) -> number { abs(%x) }".to_owned();
        for level in 1..=30 {
            let calls = format!("max(@f{0}(mul(%x, 2)), @f{0}({second}))", level - 1);
            write!(helpers, "fn @f{level}(%x: number) -> number {{ {calls} }}").unwrap();
        }
        decided(&claim_about("ge(@f30(%x), 0)", &helpers), &mut z3(), &Options::default())
    };
    assert!(matches!(tree("mul(%x, 2)").verdict, Verdict::Proven { .. }));
    let exploding = tree("add(mul(%x, 2), 1)");
    assert!(matches!(exploding.verdict, Verdict::Unknown { cause: Cause::GaveUp, .. }));
    assert_eq!(exploding.queries, 0);
}

#[test]
fn a_failure_past_every_bound_is_not_proven() {
    let counted = "loop with (%i = 0) { if lt(%i, mul(%x, 1e6)) then continue(add(%i, 1)) else lt(%i, 9e8) }";
    let verdict = decided(&claim_about(counted, ""), &mut z3(), &Options::default()).verdict;
    assert!(matches!(verdict, Verdict::Unknown { cause: Cause::GaveUp, .. }), "{verdict:?}");
}

#[test]
fn termination_is_assumed_only_where_it_is_not_shown() {
    let assumptions = |step: &str| {
        let body = format!("loop with (%n = %x) {{ if eq(%n, 0) then true else continue(sub(%n, {step})) }}");
        match decided(&claim_about(&body, ""), &mut z3(), &Options::default()).verdict {
            Verdict::Proven { assumptions, .. } => assumptions,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(assumptions("1"), [""; 0]);
    assert_eq!(assumptions("2"), ["the code ends on every input"]);
}

#[test]
fn unmodelled_code_blocks_a_proof_only_where_it_is_reached() {
    let text = |limit| claim_about(&format!("if gt(%x, {limit}) then unmodelled \"an alias\" else true"), "");
    assert!(matches!(decided(&text(1000), &mut z3(), &Options::default()).verdict, Verdict::Proven { .. }));
    let input = vec![Value::Number(1000.0)];
    let first = decided(&text(999), &mut z3(), &Options::default()).verdict;
    assert_eq!(first, Verdict::Counterexample { input: input.clone() });
    let again = decided(&text(999), &mut z3(), &Options { rejected: vec![input], ..Options::default() }).verdict;
    assert_eq!(again, Verdict::Unknown { cause: Cause::Unsupported, reason: "an alias".into(), span: None });
}

#[test]
fn a_solver_that_errs_or_is_stopped_gives_nothing_to_keep() {
    struct Scripted(Result<String, SolverError>);
    impl Solver for Scripted {
        fn run(&mut self, _: &str, _: Duration) -> Result<String, SolverError> {
            self.0.clone()
        }
    }
    let text = claim_about("not(eq(mul(%x, %x), 2))", "");
    let cancelled = Options::default();
    cancelled.cancel.store(true, Ordering::Relaxed);
    for (reply, options) in [
        (Ok("(error \"unknown sort\")\nunsat\n(:rlimit 1)".to_owned()), Options::default()),
        (Err(SolverError::TimedOut), Options::default()),
        (Ok("unsat\n(:rlimit 1)".to_owned()), cancelled),
    ] {
        let report = decided(&text, &mut Scripted(reply), &options);
        assert!(matches!(report.verdict, Verdict::Unknown { .. }) && !report.cacheable, "{report:?}");
    }
}

#[test]
fn a_narrow_when_gets_distinct_inputs_that_follow_the_seed() {
    let program = parse(
        "fn @when(%a: number, %b: number) -> boolean {
           if is_safe_integer(%a) then (if is_safe_integer(%b) then eq(add(%a, %b), 123456789) else false) else false
         }",
    )
    .unwrap();
    let when = program.function_named("when").unwrap();
    let found = |seed| inputs(&program, when, 6, seed, &mut z3(), &Options::default());
    let first = found(1);
    assert_eq!(first.len(), 6);
    assert!(first.iter().all(|input| run(&program, when, input) == Outcome::Returned(true.into())));
    assert_eq!(first, found(1));
    assert_ne!(first, found(2));
}

#[test]
fn a_probe_tells_the_right_outcome_from_a_wrong_one() {
    let program =
        parse("fn @f(%a: number, %b: number) -> [number, number] { [round(div(%a, %b)), mul(%a, %b)] }").unwrap();
    let (function, arguments) = (program.function_named("f").unwrap(), [(-0.0).into(), 5.0.into()]);
    for encoding in Encoding::ALL {
        let probed = |result| {
            probe(&program, function, &arguments, &Outcome::Returned(parse_value(result).unwrap()), encoding, &mut z3())
        };
        assert_eq!(probed("[-0, -0]"), Probe::Exact);
        assert!(matches!(probed("[0, -0]"), Probe::Contradicted(_)));
    }
}
