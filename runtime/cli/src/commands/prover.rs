//! `eutaxy prover install` and `eutaxy prover status`

use anyhow::Result;
use eutaxy_host::provers::{self, Engine, Prover};
use serde_json::{Value, json};

use crate::exit::Exit;
use crate::output;

/// Install Lean or Z3, or show which are ready
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  eutaxy prover status
  eutaxy prover install lean
  eutaxy prover install smt --from /mnt/mirror")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Put the pinned version of a prover in the cache
    Install {
        /// `lean`, or `smt` for Z3
        engine: Engine,
        /// Take the release file from here, not through pip, conda or GitHub
        #[arg(long, value_name = "URL or DIRECTORY")]
        from: Option<String>,
    },
    /// Show the prover that each engine would use
    Status,
}

pub fn run(args: Args) -> Result<Exit> {
    match args.action {
        Action::Install { engine, from } => {
            let prover = provers::install(engine, from.as_deref(), &output::note)?;
            if args.json { output::print_json(&prover) } else { output::print(&describe(&prover)) }
        }
        Action::Status if args.json => output::print_json(&status()?),
        Action::Status => {
            for engine in Engine::ALL {
                let missing = || format!("{engine:4}  {}", engine.install_hint());
                output::print(&provers::locate(engine)?.as_ref().map_or_else(missing, describe));
            }
        }
    }
    Ok(Exit::Success)
}

/// What `prover status --json` prints.
pub fn status() -> Result<Value> {
    let mut entries = Vec::new();
    for engine in Engine::ALL {
        let prover = provers::locate(engine)?;
        let mut entry = match &prover {
            Some(prover) => json!(prover),
            None => json!({ "engine": engine, "install": format!("eutaxy prover install {engine}") }),
        };
        entry["available"] = prover.is_some().into();
        entry["pinnedVersion"] = engine.pinned_version().into();
        entries.push(entry);
    }
    Ok(json!({ "schemaVersion": 1, "generator": "eutaxy", "provers": entries }))
}

fn describe(Prover { engine, version, source, path, .. }: &Prover) -> String {
    let pinned = engine.pinned_version();
    let caution = if version == pinned { String::new() } else { format!("; Eutaxy is tested with {pinned}") };
    format!("{engine:4}  {version}  {} ({source}{caution})", path.display())
}
