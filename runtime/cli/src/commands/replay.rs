//! `eutaxy replay`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use eutaxy_host::files;
use eutaxy_report::Pinned;

use crate::exit::Exit;
use crate::scenario::present::{Presentation, ProgressLine};
use crate::scenario::{self, name_of};

/// Run the schedule of a JSON report again, on the Worker as it is now
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  eutaxy check orders.sim.ts --json > bug.json
  eutaxy replay orders.sim.ts bug.json --console    See what the Worker prints on the way

If the schedule passes, those near it are tried too, in case an edit moved the bug.
Exit codes: 0 BOUNDED, 1 VIOLATED, 2 UNSUPPORTED, 3 an error.")]
pub struct Args {
    /// The scenario file
    scenario: PathBuf,
    /// What `eutaxy check --json` printed; `-` reads standard input
    report: PathBuf,
    #[command(flatten)]
    presentation: Presentation,
}

pub fn run(args: Args) -> Result<Exit> {
    let text = if args.report == Path::new("-") {
        std::io::read_to_string(std::io::stdin()).context("cannot read standard input")?
    } else {
        files::read_text(&args.report)?
    };
    // The report may have been made from another folder, so its path need only be the end of ours.
    let scenario = files::absolute(&args.scenario);
    let is_ours =
        |file: &str| files::absolute(Path::new(file)) == scenario || scenario.ends_with(file.trim_start_matches("./"));
    let pinned =
        Pinned::parse(&text, is_ours).map_err(|why| anyhow!("cannot replay {}: {why}", args.report.display()))?;

    let finished = scenario::replay(&args.scenario, &pinned, &ProgressLine::new(name_of(&args.scenario)))?;
    args.presentation.show(&finished, args.presentation.html.as_ref())?;
    args.presentation.print_json(&finished);
    Ok(finished.exit())
}
