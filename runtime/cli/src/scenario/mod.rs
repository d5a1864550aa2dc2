//! One scenario, from its file to its report: what `check`, `replay` and the MCP server share.

pub mod present;
mod regression;
mod specs;

use std::path::{Path, PathBuf};

use anyhow::Result;
use eutaxy_host::provers::Engine;
use eutaxy_host::{executor, files};
use eutaxy_ladder::Cancellation;
use eutaxy_report::{Finding, Pinned, Report, Trace};
use eutaxy_sim::protocol::ConsoleLine;
use eutaxy_sim::{Checked, Live, Observer, Options, Progress};

pub use self::regression::Regression;
use crate::exit::Exit;

pub struct Check {
    pub scenario: PathBuf,
    pub host: executor::Options,
    pub search: Options,
    pub provers: Vec<Engine>,
    /// `None`: write no regression test.
    pub regression: Option<Regression>,
    pub cancellation: Cancellation,
}

struct Watch<'a> {
    progress: &'a dyn Observer,
    cancellation: &'a Cancellation,
}

impl Observer for Watch<'_> {
    fn progress(&self, progress: Progress) {
        self.progress.progress(progress);
    }

    fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }
}

pub struct Finished {
    pub report: Report,
    /// Of the reported run, or else of the replayed or the plain one.
    pub trace: Trace,
    pub console: Vec<ConsoleLine>,
}

impl Check {
    /// With the defaults of `eutaxy check`, but for the regression test.
    pub fn new(scenario: &Path) -> Self {
        let search = Options::new(file_name(scenario));
        Self {
            scenario: scenario.to_owned(),
            host: executor::Options::default(),
            search,
            provers: Vec::new(),
            regression: None,
            cancellation: Cancellation::default(),
        }
    }

    pub fn run(&self, progress: &dyn Observer) -> Result<Finished> {
        let live = Live::prepare(&self.scenario, &self.host, specs::compile)?;
        let watch = Watch { progress, cancellation: &self.cancellation };
        let checked = eutaxy_sim::check(&live, &name_of(&self.scenario), &self.search, &watch)?;
        let specs = specs::decide(&live, &checked, self)?;
        let mut finished = Finished::of(&self.scenario, checked, specs);
        finished.report.wrangler = self.host.wrangler.as_ref().map(|config| files::relative(live.folder(), config));
        if let Some(regression) = &self.regression {
            // A folder that cannot be written to must not cost the user the verdict.
            match regression.write(&self.scenario, &finished.report) {
                Ok(path) => finished.report.regression_test = path,
                Err(error) => crate::output::note(&format!("warning: no regression test was written: {error:#}")),
            }
        }
        Ok(finished)
    }
}

pub fn replay(scenario: &Path, pinned: &Pinned, observer: &dyn Observer) -> Result<Finished> {
    let wrangler = pinned.wrangler.as_ref().map(|config| scenario.with_file_name("").join(config));
    let live = Live::prepare(scenario, &executor::Options { wrangler, ..Default::default() }, specs::compile)?;
    let checked = eutaxy_sim::replay(&live, &name_of(scenario), pinned, observer)?;
    Ok(Finished::of(scenario, checked, Report { wrangler: pinned.wrangler.clone(), ..Report::default() }))
}

impl Finished {
    fn of(scenario: &Path, Checked { verdict, trace, console, .. }: Checked, rest: Report) -> Self {
        let report = Report { file: Some(scenario.display().to_string()), verdict: Some(verdict), ..rest };
        Self { report, trace, console }
    }

    pub fn exit(&self) -> Exit {
        match self.report.verdict.as_ref().map(|verdict| &verdict.finding) {
            _ if self.report.has_failed_spec() => Exit::Violated,
            Some(Finding::Violated(_)) => Exit::Violated,
            Some(Finding::Unsupported { .. }) => Exit::Unsupported,
            Some(Finding::Bounded { .. }) | None => Exit::Success,
        }
    }
}

fn file_name(scenario: &Path) -> String {
    scenario.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `orders` for `orders.sim.ts`.
pub fn name_of(scenario: &Path) -> String {
    let stem = scenario.file_stem().unwrap_or_default().to_string_lossy();
    stem.strip_suffix(".sim").unwrap_or(&stem).to_owned()
}

pub fn is_scenario(path: &Path) -> bool {
    let name = file_name(path).to_lowercase();
    [".sim.ts", ".sim.mts", ".sim.js", ".sim.mjs"].iter().any(|ending| name.ends_with(ending))
}

/// Text that is safe as part of a file's name.
pub fn slug(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty());
    let slug: String = words.collect::<Vec<_>>().join("-").chars().take(60).collect();
    if slug.is_empty() { "scenario".to_owned() } else { slug }
}
