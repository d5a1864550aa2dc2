//! Scores each engine on `testsuite/cases/specs`, against what every `expect.json` there says is true.
//!
//! `EUTAXY_CASES=core/fees` runs one folder or module, and `EUTAXY_SAMPLES` sets `--samples`. `--nocapture` shows
//! each miss.

use std::collections::BTreeMap;
use std::path::PathBuf;

use eutaxy_testsuite::{eutaxy, root};
use serde_json::Value;

struct Case {
    name: String,
    /// "true", "false" or "vacuous".
    truth: String,
    is_total: bool,
    is_needle: bool,
    verdict: Value,
}

#[test]
fn testing() {
    let cases = run(&[]);
    let findable = |case: &Case| case.truth == "false" && !case.is_total && !case.is_needle;
    score(&cases, "false, no needle, and REFUTED", findable, |case| case.is("REFUTED"), 90);
    let testable = |case: &Case| case.truth == "true" && !case.is_total;
    score(&cases, "true and TESTED", testable, |case| case.is("TESTED"), 100);
}

#[test]
fn smt() {
    let cases = run(&["--prover", "smt"]);
    assert_none(&cases, "in CONFLICT", |case| case.is("CONFLICT"));
    let scores = [
        score(&cases, "true and PROVEN", |case| case.truth == "true", |case| case.is("PROVEN"), 0),
        score(
            &cases,
            "false and REFUTED",
            |case| case.truth == "false" && !case.is_total,
            |case| case.is("REFUTED"),
            0,
        ),
    ];
    assert!(is_partial() || scores[0] >= 90 && scores[1] >= 95, "{scores:?}% is under 90% and 95%");
}

#[test]
fn lean() {
    // The whole corpus takes Lean ten minutes of a core; `EUTAXY_CASES=.` runs it.
    let cases = run_in("core", &["--prover", "lean"]);
    score(&cases, "true and PROVEN", |case| case.truth == "true", |case| case.is("PROVEN"), 70);
}

impl Case {
    fn is(&self, kind: &str) -> bool {
        self.verdict["kind"] == kind
    }

    fn engines(&self) -> impl Iterator<Item = &Value> {
        self.verdict["engines"].as_array().unwrap().iter()
    }

    fn describe(&self) -> String {
        let reasons = self.engines().chain([&self.verdict]).filter_map(|part| part["reason"].as_str());
        format!("{} is {}: {}", self.name, self.verdict["kind"], reasons.collect::<Vec<_>>().join("; "))
    }
}

fn is_partial() -> bool {
    std::env::var_os("EUTAXY_CASES").is_some()
}

fn run(flags: &[&str]) -> Vec<Case> {
    run_in("", flags)
}

/// Every case in the folder with its verdict, none of which is unsound.
fn run_in(folder: &str, flags: &[&str]) -> Vec<Case> {
    let corpus = root().join("testsuite/cases/specs");
    let chosen = corpus.join(std::env::var("EUTAXY_CASES").unwrap_or(folder.into()));
    let (path, base) = if chosen.is_dir() {
        (chosen.clone(), chosen)
    } else {
        (chosen.with_extension("ts"), chosen.with_file_name(""))
    };
    let samples = std::env::var("EUTAXY_SAMPLES").unwrap_or("10000".into());
    let report =
        eutaxy(["report", "--json", "--no-cache", "--samples", &samples]).args([&path]).args(flags).run().json();

    let mut expected = expectations(corpus.clone());
    let specs = report["specs"].as_array().unwrap_or_else(|| panic!("{report}"));
    let case = |verdict: &Value| {
        let (module, property) =
            (base.join(verdict["module"].as_str().unwrap()), verdict["property"].as_str().unwrap());
        let name = format!("{}: {property}", module.strip_prefix(&corpus).unwrap().display());
        let entry =
            expected.remove(&(module, property.to_owned())).unwrap_or_else(|| panic!("{name} has no expectation"));
        let truth = entry["truth"].as_str().unwrap().to_owned();
        let is_needle = entry["tags"].as_array().is_some_and(|tags| tags.contains(&"needle".into()));
        let spec = std::fs::read_to_string(base.join(verdict["location"]["file"].as_str().unwrap())).unwrap();
        Case {
            name,
            is_total: spec.contains(&format!("{property} = total(")),
            truth,
            is_needle,
            verdict: verdict.clone(),
        }
    };
    let cases: Vec<_> = specs.iter().map(case).collect();
    expected.retain(|(module, _), _| module.starts_with(&base));
    assert!(is_partial() || expected.is_empty(), "no verdict for {:?}", expected.keys());

    let proves_doubles = |engine: &Value| engine["outcome"] == "proven" && engine["model"] != "integer";
    assert_none(&cases, "false and proven", |case| case.truth != "true" && case.engines().any(proves_doubles));
    assert_none(&cases, "true and refuted", |case| {
        case.truth != "false" && (case.is("REFUTED") || case.is("CONFLICT"))
    });
    assert_none(&cases, "vacuous and decided", |case| case.truth == "vacuous" && !case.is("UNKNOWN"));
    assert_none(&cases, "without its engine", |case| case.engines().any(|engine| engine["cause"] == "unavailable"));
    let diagnostics = report["diagnostics"].as_array().into_iter().flatten();
    let faults: Vec<_> = diagnostics.filter(|diagnostic| diagnostic["severity"] != "hint").collect();
    assert!(faults.is_empty(), "{faults:#?}");
    cases
}

/// By module and property.
fn expectations(folder: PathBuf) -> BTreeMap<(PathBuf, String), Value> {
    let inner = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let mut all: BTreeMap<_, _> = inner.flat_map(expectations).collect();
    let text = std::fs::read_to_string(folder.join("expect.json")).unwrap_or("{}".into());
    for (module, properties) in serde_json::from_str::<BTreeMap<String, BTreeMap<String, Value>>>(&text).unwrap() {
        all.extend(properties.into_iter().map(|(property, entry)| ((folder.join(&module), property), entry)));
    }
    all
}

#[track_caller]
fn assert_none(cases: &[Case], what: &str, is_bad: impl Fn(&Case) -> bool) {
    let bad: Vec<_> = cases.iter().filter(|case| is_bad(case)).map(Case::describe).collect();
    assert!(bad.is_empty(), "{what}:\n{}", bad.join("\n"));
}

/// The percentage of the `counted` cases that are hits, which on the whole corpus must reach `floor`.
#[track_caller]
fn score(
    cases: &[Case],
    what: &str,
    counted: impl Fn(&Case) -> bool,
    hit: impl Fn(&Case) -> bool,
    floor: usize,
) -> usize {
    let (hits, misses): (Vec<_>, Vec<_>) = cases.iter().filter(|case| counted(case)).partition(|case| hit(case));
    misses.iter().for_each(|case| println!("miss: {}", case.describe()));
    let total = hits.len() + misses.len();
    let percent = (hits.len() * 100).checked_div(total).unwrap_or(100);
    println!("{what}: {} of {total}, {percent}%", hits.len());
    assert!(is_partial() || percent >= floor, "{what}: {percent}% is under {floor}%");
    percent
}
