//! `report` beside fast-check, beside each prover used the plain way, and after an edit. All are whole processes.

use std::process::Command;

use eutaxy_host::{cache, tools};
use eutaxy_ladder::Target;
use eutaxy_testsuite::{Invocation, Scratch, eutaxy, node_bin, root};
use serde_json::Value;

use crate::row::{Row, median_ms};

const CORPUS: &str = "testsuite/cases/specs";
/// The baseline spends its whole 10 s on many properties, so the provers are compared on part of the corpus.
const PROVER_MODULES: [&str; 3] = ["core/fees.ts", "core/money.ts", "core/pagination.ts"];

pub fn testing() -> Vec<Row> {
    let project = Scratch::copy_of(CORPUS);
    project.copy_in("testsuite/bench/projects/fast-check", "");
    let alias = format!("--alias:eutaxy/spec={}", root().join("runtime/js/src/spec.ts").display());
    let flags = ["main.js", "--bundle", "--platform=node", "--outfile=main.cjs", &alias];
    Invocation::from(node_bin("esbuild")).args(flags).dir(&project).run().expect(0);

    // Eutaxy starts Node without this variable, which would otherwise slow the baseline's start.
    let mut node = Command::new(tools::node().expect("Node is installed"));
    node.arg("main.cjs").current_dir(&project).env_remove("NODE_EXTRA_CA_CERTS");
    let (baseline, outcome) = timed(|| Invocation::from(node).run().expect(0));
    let names: Vec<_> = outcome.stdout.lines().collect();
    keep_only(&project, |_, property| names.contains(&property));

    let ours = |jobs: &[&str]| {
        median_ms(3, || {
            let specs = specs(report(&project, &["--no-cache"]).args(jobs));
            assert!(specs.len() == names.len() && specs.iter().all(|spec| spec["inputs"] == 10_000));
        })
    };
    let name = format!("TESTED, {} properties of 10,000 inputs, against fast-check", names.len());
    vec![
        Row::lower(&name, "ms", ours(&[]), baseline, Some(5.0)),
        Row::lower("The same, with --jobs 1", "ms", ours(&["--jobs", "1"]), baseline, None),
    ]
}

pub fn smt() -> Vec<Row> {
    let project = prover_project();
    let run = |baseline| prove(&project, "smt", baseline, "EUTAXY_SMT_BASELINE");
    let ((ours, decided), (baseline, decided_directly)) = (run(false), run(true));
    let counts = [&decided, &decided_directly].map(|names| names.len() as f64);
    keep_only(&project, |_, property| {
        [&decided, &decided_directly].iter().all(|names| names.iter().any(|it| it == property))
    });
    vec![
        Row::lower("SMT, against direct Float64 with a process for each property", "ms", ours, baseline, Some(10.0)),
        Row::higher("SMT: properties decided", "properties", counts[0], counts[1], None)
            .goal("more", counts[0] > counts[1]),
        Row::lower("SMT: only those that both decide", "ms", run(false).0, run(true).0, None),
    ]
}

pub fn lean() -> Vec<Row> {
    let project = prover_project();
    let [ours, baseline] = [false, true].map(|baseline| prove(&project, "lean", baseline, "EUTAXY_LEAN_BASELINE").0);
    vec![Row::lower("Lean, against a process for each theorem", "ms", ours, baseline, Some(5.0))]
}

pub fn rerun() -> Vec<Row> {
    let row = |(name, flags): (&str, &[&str])| {
        let project = Scratch::copy_of(CORPUS);
        let run = || drop(specs(with_own_cache(report(&project, flags), &project)));
        let cold = median_ms(1, run);
        let mut most = 100;
        let edited = median_ms(3, || {
            project.replace(
                "core/pagination.ts",
                &format!("Math.max({}, Math.ceil", most / 100),
                "Math.max(@, Math.ceil",
            );
            most += 100;
            project.replace("core/pagination.ts", "@", &(most / 100).to_string());
            run();
        });
        Row::lower(
            &format!("{name}: a rerun after editing one function, against a cold run"),
            "ms",
            edited,
            cold,
            Some(10.0),
        )
    };
    [("report", &[][..]), ("report --prover smt", &["--prover", "smt"])].map(row).into()
}

/// An empty cache, but for the provers.
pub fn with_own_cache(command: Invocation, project: &Scratch) -> Invocation {
    let own = project.join(".cache");
    if std::fs::create_dir(&own).is_ok() {
        let provers = cache::root().expect("there is a cache").join("provers");
        std::os::unix::fs::symlink(provers, own.join("provers")).expect("the scratch folder is writable");
    }
    command.env("EUTAXY_CACHE_DIR", own)
}

pub fn report(project: &Scratch, flags: &[&str]) -> Invocation {
    eutaxy(["report", "--json"]).args(flags).dir(project)
}

pub fn specs(command: Invocation) -> Vec<Value> {
    let report = command.run().json();
    report["specs"].as_array().unwrap_or_else(|| panic!("{report}")).clone()
}

fn prover_project() -> Scratch {
    let project = Scratch::copy_of(CORPUS);
    keep_only(&project, |target, _| PROVER_MODULES.iter().any(|module| target.module.ends_with(module)));
    project
}

/// The time taken and the properties decided, with no samples to help the engine.
fn prove(project: &Scratch, engine: &str, baseline: bool, variable: &str) -> (f64, Vec<String>) {
    let command = report(project, &["--no-cache", "--samples", "0", "--prover", engine]);
    let (ms, specs) = timed(|| specs(if baseline { command.env(variable, "1") } else { command }));
    let decided = specs.iter().filter(|spec| spec["engines"][0]["outcome"] != "unknown");
    (ms, decided.filter_map(|spec| spec["property"].as_str().map(str::to_owned)).collect())
}

/// Stops exporting the other properties, and removes a spec file that has none left.
fn keep_only(project: &Scratch, keep: impl Fn(&Target, &str) -> bool) {
    for target in Target::under(project).expect("the project can be searched") {
        let line = |line: &str| match line.strip_prefix("export const ").and_then(|rest| rest.split_once(' ')) {
            Some((name, _)) if !keep(&target, name) => line.replacen("export ", "", 1) + "\n",
            _ => format!("{line}\n"),
        };
        let text: String = project.read(&target.spec).lines().map(line).collect();
        if text.contains("export const") {
            project.write(&target.spec, text);
        } else {
            std::fs::remove_file(&target.spec).expect("the scratch folder is writable");
        }
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let started = std::time::Instant::now();
    let result = work();
    (started.elapsed().as_secs_f64() * 1000.0, result)
}
