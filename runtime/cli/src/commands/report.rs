//! `eutaxy report`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use eutaxy_host::files;
use eutaxy_host::provers::Engine;
use eutaxy_ladder::{Analysis, Cancellation, Ladder, Observer, Options, Target, real_path};
use eutaxy_report::{Report, SpecVerdict, Style, render_sarif, render_specs};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::exit::Exit;
use crate::{output, uri, watch};

/// Test every property in the *.props.ts files under a folder, and prove what the named provers can
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A folder to search, or one spec file or module
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Engines to prove with: lean, smt, or both
    #[arg(long, value_delimiter = ',', value_name = "ENGINES")]
    prover: Vec<Engine>,
    /// Decides which inputs are generated
    #[arg(long, default_value = Options::DEFAULT_SEED, value_name = "TEXT")]
    seed: String,
    /// Inputs to test each property on
    #[arg(long, default_value_t = Options::DEFAULT_SAMPLES, value_name = "N")]
    samples: usize,
    /// Write what Lean cannot prove to x.props.goals.lean, to be proved by hand (needs --prover lean)
    #[arg(long)]
    goals: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Also write the refuted properties to a SARIF file, for code scanning
    #[arg(long, value_name = "PATH")]
    sarif: Option<PathBuf>,
    /// Neither read nor keep earlier results
    #[arg(long)]
    no_cache: bool,
    /// Threads to work on [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Report again whenever a file changes
    #[arg(long)]
    watch: bool,
    /// Print a translation of the code instead of a report
    #[arg(long, value_name = "FORM", conflicts_with_all = ["json", "sarif", "goals", "watch"])]
    emit: Option<Emit>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    Ir,
    Smt,
    Lean,
}

const EXAMPLES: &str = "\
Examples:
  eutaxy report                               Test every property under this folder
  eutaxy report src --prover lean,smt         Prove them too
  eutaxy report src/fees.props.ts --watch     Follow one spec file as you edit
  eutaxy report --prover lean --goals         Write the goals that need a proof by hand

Exit codes: 0 nothing is REFUTED or in CONFLICT, 1 something is, 3 an error.";

pub fn run(args: Args) -> Result<Exit> {
    anyhow::ensure!(!args.goals || args.prover.contains(&Engine::Lean), "--goals needs --prover lean");
    if args.watch {
        return watch::run(&args.dir, args.json, |analysis, cancellation| {
            args.report(analysis, cancellation).map(drop)
        });
    }
    let analysis = analyse(&mut Ladder::default(), &args.dir)?;
    let emitted = match args.emit {
        None => return args.report(&analysis, &Cancellation::default()),
        Some(Emit::Ir) => analysis.emit_ir()?,
        Some(Emit::Smt) => analysis.emit_smt()?,
        Some(Emit::Lean) => analysis.emit_lean()?,
    };
    output::print(&emitted);
    analysis.hints().iter().for_each(|hint| output::note(&hint.render(Style::default())));
    Ok(Exit::Success)
}

/// The spec files that `path` names. Modules are named from that folder, or from the file's own.
pub fn analyse(ladder: &mut Ladder, path: &Path) -> Result<Analysis> {
    let targets = Target::named_by(path)?;
    let base = if path.is_dir() { path.to_owned() } else { path.with_file_name("") };
    Ok(ladder.analyse(&base, &targets))
}

pub fn exit_of(report: &Report) -> Exit {
    if report.has_failed_spec() { Exit::Violated } else { Exit::Success }
}

impl Args {
    fn report(&self, analysis: &Analysis, cancellation: &Cancellation) -> Result<Exit> {
        let defaults = Options::default();
        let options = Options {
            provers: self.prover.clone(),
            seed: self.seed.clone(),
            samples: self.samples,
            jobs: self.jobs.map_or(defaults.jobs, usize::from),
            cache: !self.no_cache,
            goals: self.goals,
        };
        let report = analysis.decide(&options, &Progress::default(), cancellation)?;
        if let Some(path) = &self.sarif {
            files::write_atomic(path, format!("{:#}\n", render_sarif(&report, uri_in_repository)))?;
        }
        if self.json {
            output::print_json(&report);
        } else {
            output::print(&render_specs(&report, Style { colour: output::colour() }));
        }
        Ok(exit_of(&report))
    }
}

/// From the root of the file's repository, which is where code scanning looks, or else from the working folder.
fn uri_in_repository(file: &Path) -> String {
    let here = real_path(Path::new("."));
    let root = file.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
    uri::escape(files::relative(root, file).trim_start_matches("./"))
}

/// A line on standard error, if that is a terminal.
pub struct Progress(ProgressBar);

impl Default for Progress {
    fn default() -> Self {
        let style = ProgressStyle::with_template("{pos}/{len} properties  {wide_msg}").expect("the template is valid");
        Self(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear))
    }
}

impl Observer for Progress {
    fn started(&self, properties: usize) {
        self.0.set_length(properties as u64);
    }

    fn tested(&self, verdict: &SpecVerdict) {
        self.0.set_message(format!("tested {}", verdict.property));
    }

    fn verdict(&self, verdict: &SpecVerdict) {
        self.0.set_message(format!("{} {}", verdict.kind.name(), verdict.property));
        self.0.inc(1);
    }
}
