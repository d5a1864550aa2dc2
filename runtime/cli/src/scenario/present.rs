//! The flags that `check` and `replay` share, and what they print.

use std::path::PathBuf;

use anyhow::Result;
use eutaxy_host::files;
use eutaxy_report::{Style, grouped, render_page, render_report};
use eutaxy_sim::{Observer, Progress, Stage};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::Finished;
use crate::output;

#[derive(clap::Args)]
pub struct Presentation {
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
    /// Show, on standard error, what the Worker printed in the reported run (or in the plain one)
    #[arg(long)]
    pub console: bool,
    /// Also draw the run as a self-contained web page
    #[arg(long, value_name = "PATH")]
    pub html: Option<PathBuf>,
    /// With --json, add the text report as `text`. It is how `eutaxy/vitest` words a failure.
    #[arg(long, hide = true)]
    with_text: bool,
}

impl Presentation {
    /// All but the JSON, which comes once, at the end. The page goes to `html`.
    pub fn show(&self, finished: &Finished, html: Option<&PathBuf>) -> Result<()> {
        for line in finished.console.iter().filter(|_| self.console) {
            output::note(&format!("[{} {}] {}", line.invocation, line.level, line.text));
        }
        if !self.json {
            output::print(&render_report(&finished.report, Style { colour: output::colour() }));
        }
        match html.zip(finished.report.verdict.as_ref()) {
            Some((path, verdict)) => files::write_atomic(path, render_page(verdict, &finished.trace)),
            None => Ok(()),
        }
    }

    pub fn print_json(&self, finished: &Finished) {
        #[derive(Serialize)]
        struct WithText<'a> {
            #[serde(flatten)]
            report: &'a eutaxy_report::Report,
            #[serde(skip_serializing_if = "Option::is_none")]
            text: Option<String>,
        }
        if self.json {
            let text = self.with_text.then(|| render_report(&finished.report, Style::default()));
            output::print_json(&WithText { report: &finished.report, text });
        }
    }
}

/// A line on standard error, if that is a terminal.
pub struct ProgressLine(ProgressBar);

impl ProgressLine {
    const STEPS: f64 = 1_000.0;

    pub fn new(name: String) -> Self {
        let style = ProgressStyle::with_template("{prefix} [{bar:20}] {wide_msg}").expect("the template is valid");
        let bar = ProgressBar::new(Self::STEPS as u64).with_style(style.progress_chars("=> "));
        Self(bar.with_prefix(name).with_finish(ProgressFinish::AndClear))
    }
}

impl Observer for ProgressLine {
    fn progress(&self, Progress { stage, runs, elapsed, spent }: Progress) {
        let (rate, runs) = (grouped((runs as f64 / elapsed.as_secs_f64()) as usize), grouped(runs as usize));
        self.0.set_position((spent * Self::STEPS) as u64);
        self.0.set_message(match stage {
            Stage::Searching => format!("{runs} runs, {rate} a second"),
            Stage::Shrinking => format!("found a violation; shrinking it, {runs} runs"),
        });
    }
}
