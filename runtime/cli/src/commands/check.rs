//! `eutaxy check`

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use eutaxy_host::executor;
use eutaxy_host::provers::Engine;
use eutaxy_report::{Document, Header, Problem, plural};
use eutaxy_sim::{Method, Options, Shard};

use crate::exit::Exit;
use crate::output;
use crate::scenario::present::{Presentation, ProgressLine};
use crate::scenario::{Check, Finished, Regression, is_scenario, name_of, slug};

/// Run a Worker under crashes, retries and races, and look for a schedule that breaks an invariant
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Scenario files, or folders to search for *.sim.ts
    #[arg(required = true, value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,
    /// The wrangler config [default: the scenario's, else the nearest]
    #[arg(long, value_name = "PATH")]
    wrangler: Option<PathBuf>,
    /// Decides the search and the Worker's randomness [default: the scenario file's name]
    #[arg(long, value_name = "TEXT")]
    seed: Option<String>,
    /// Stop after this many runs. With a generous budget, the verdict is then the same on every machine
    #[arg(long, value_name = "N")]
    max_runs: Option<NonZeroU64>,
    /// Stop after this much time, in place of the scenario's budget
    #[arg(long, value_name = "N")]
    budget_ms: Option<u64>,
    /// Run each schedule within the bounds once, up to equivalence, and say whether that finished
    #[arg(long)]
    exhaustive: bool,
    /// Sample schedules uniformly: the benchmark's baseline
    #[arg(long, hide = true, conflicts_with_all = ["exhaustive", "shard"])]
    uniform: bool,
    /// Search only part i of n disjoint parts
    #[arg(long, value_name = "i/n")]
    shard: Option<Shard>,
    /// Processes to run the Worker in [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Engines to prove the properties of the scenario's `specs` with: lean, smt, or both
    #[arg(long, value_delimiter = ',', value_name = "ENGINES")]
    prover: Vec<Engine>,
    /// Where to write the regression test [default: <name>.regression.test.ts beside the scenario]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Write no regression test
    #[arg(long)]
    no_regression: bool,
    /// Make the regression test assert that the bug is still there
    #[arg(long)]
    expect_violation: bool,
    /// Leave the generated files in .eutaxy/ beside the scenario
    #[arg(long)]
    keep: bool,
    #[command(flatten)]
    presentation: Presentation,
}

const EXAMPLES: &str = "\
Examples:
  eutaxy check orders.sim.ts                        Search for a violation, and write a test if there is one
  eutaxy check test/ --budget-ms 30000              Give each scenario under a folder 30 seconds
  eutaxy check orders.sim.ts --exhaustive           Try to run every schedule within the bounds
  eutaxy check orders.sim.ts --html bug.html        Draw the bug
  eutaxy check orders.sim.ts --shard 2/4 --json     One job of four in CI

With several scenarios, --out and --html name folders.
Exit codes: 0 BOUNDED, 1 VIOLATED (or a spec REFUTED or in CONFLICT), 2 UNSUPPORTED, 3 an error.";

pub fn run(args: Args) -> Result<Exit> {
    if let [scenario] = &args.scenarios[..]
        && !scenario.is_dir()
    {
        let finished = args.check(scenario, args.presentation.html.as_ref(), false)?;
        args.presentation.print_json(&finished);
        return Ok(finished.exit());
    }

    let (mut reports, mut exits, mut pages) = (Vec::new(), Vec::new(), Vec::new());
    for scenario in find_scenarios(&args.scenarios)? {
        let stem = slug(&scenario.with_file_name(name_of(&scenario)).to_string_lossy());
        let twins = pages.iter().filter(|taken| **taken == stem).count();
        let page = if twins == 0 { format!("{stem}.html") } else { format!("{stem}.{}.html", twins + 1) };
        pages.push(stem);
        if !args.presentation.json {
            output::print(&format!("{}# {}", if reports.is_empty() { "" } else { "\n" }, scenario.display()));
        }
        let html = args.presentation.html.as_ref().map(|folder| folder.join(page));
        let (exit, report) = match args.check(&scenario, html.as_ref(), true) {
            Ok(finished) => (finished.exit(), Document::One(Box::new(finished.report))),
            Err(error) => {
                let (file, message) = (scenario.display().to_string(), format!("{error:#}"));
                output::note(&format!("error: {file}: {message}"));
                (
                    Exit::Error,
                    Document::Failure { header: Header::default(), file: Some(file), error: Problem { message } },
                )
            }
        };
        exits.push((exit, scenario));
        reports.push(report);
    }
    if args.presentation.json {
        output::print_json(&Document::Several { header: Header::default(), reports });
    } else {
        output::print(&summary(&exits));
    }
    Ok(exits.iter().fold(Exit::Success, |worst, (exit, _)| worst.worst(*exit)))
}

impl Args {
    fn check(&self, scenario: &Path, html: Option<&PathBuf>, is_one_of_several: bool) -> Result<Finished> {
        let defaults = Check::new(scenario);
        let method = match (self.exhaustive, self.uniform) {
            (true, _) => Method::Exhaustive,
            (_, true) => Method::Uniform,
            _ => Method::Guided,
        };
        let search = Options {
            seed: self.seed.clone().unwrap_or(defaults.search.seed),
            max_runs: self.max_runs.map(u64::from),
            budget_ms: self.budget_ms,
            method,
            jobs: self.jobs.map_or(defaults.search.jobs, usize::from),
            shard: self.shard,
        };
        let names_folder = |out: &PathBuf| out.is_dir() || out.to_string_lossy().ends_with('/');
        let regression = (!self.no_regression).then(|| Regression {
            out: self.out.clone(),
            out_is_folder: is_one_of_several || self.out.as_ref().is_some_and(names_folder),
            expects_violation: self.expect_violation,
        });
        let host = executor::Options { wrangler: self.wrangler.clone(), keep: self.keep };
        let check = Check { host, search, provers: self.prover.clone(), regression, ..defaults };
        let finished = check.run(&ProgressLine::new(name_of(scenario)))?;
        self.presentation.show(&finished, html)?;
        Ok(finished)
    }
}

/// In the order given, and a folder's by name. Hidden folders, `node_modules` and what git ignores are left out.
fn find_scenarios(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut scenarios = Vec::new();
    for path in paths {
        if !path.is_dir() {
            scenarios.push(path.clone());
            continue;
        }
        let before = scenarios.len();
        for entry in eutaxy_ladder::walk(path) {
            scenarios.extend(Some(entry?.into_path()).filter(|file| is_scenario(file) && file.is_file()));
        }
        ensure!(scenarios.len() > before, "there is no *.sim.ts file under {}", path.display());
    }
    Ok(scenarios)
}

fn summary(exits: &[(Exit, PathBuf)]) -> String {
    let passed = exits.iter().filter(|(exit, _)| *exit == Exit::Success).count();
    let mut text = format!("\n{}, {passed} BOUNDED.\n", plural(exits.len(), "scenario"));
    for (exit, scenario) in exits {
        let word = match exit {
            Exit::Success => continue,
            Exit::Unsupported => "UNSUPPORTED",
            Exit::Violated => "VIOLATED",
            Exit::Error => "error",
        };
        text += &format!("  {word:11}  {}\n", scenario.display());
    }
    text
}
