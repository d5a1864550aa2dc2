//! `eutaxy draft`

use std::path::{Path, PathBuf};

use anyhow::Result;
use eutaxy_host::files;
use eutaxy_report::Header;
use serde::Serialize;

use crate::draft::{self, Draft, Request};
use crate::exit::Exit;
use crate::output;

/// Write a first scenario from a wrangler config and the Worker's source, which is read and never run
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  eutaxy draft                                       Print a draft for the nearest config
  eutaxy draft api/wrangler.toml --out api.sim.ts    Write one, with paths relative to the new file")]
pub struct Args {
    /// A wrangler config, or a folder at or below one
    #[arg(default_value = ".")]
    pub config: PathBuf,
    /// The Worker's module, in place of the config's `main`
    #[arg(long, value_name = "MODULE")]
    pub worker: Option<PathBuf>,
    /// An environment of the config
    #[arg(long, value_name = "NAME")]
    pub env: Option<String>,
    /// Write the draft to this file, which must not exist
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Print one JSON object: the source, the notes, and the draft as data
    #[arg(long)]
    pub json: bool,
}

/// What `--json` prints.
#[derive(Serialize)]
pub struct Drafted {
    #[serde(flatten)]
    header: Header,
    source: String,
    notes: Vec<String>,
    draft: Draft,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Exit> {
    let drafted = make(&args)?;
    match &args.out {
        _ if args.json => output::print_json(&drafted),
        Some(file) => {
            output::print(&format!("Wrote {0}. Fill in an invariant, then run: eutaxy check {0}", file.display()))
        }
        None => output::print(&drafted.source),
    }
    Ok(Exit::Success)
}

/// Makes the draft, and writes it if there is an `out`.
pub fn make(Args { config, worker, env, out, .. }: &Args) -> Result<Drafted> {
    let folder = files::absolute(out.as_deref().and_then(Path::parent).unwrap_or(Path::new(".")));
    let draft =
        draft::draft(&Request { config: config.clone(), environment: env.clone(), worker: worker.clone(), folder })?;
    let source = draft.source();
    if let Some(file) = out {
        files::write_new(file, &source)?;
    }
    Ok(Drafted { header: Header::default(), source, notes: draft.notes.clone(), draft, file: out.clone() })
}
