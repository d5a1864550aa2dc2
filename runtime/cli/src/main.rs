//! The `eutaxy` binary: commands that parse flags, call the other crates and print. May import every crate.

mod commands;
mod draft;
mod exit;
#[cfg(feature = "linked-z3")]
mod linked_z3;
mod lsp;
mod mcp;
mod output;
mod scenario;
mod uri;
mod watch;

use std::process::ExitCode;

use clap::Parser;

use crate::exit::Exit;

/// Proves the pure logic of a Cloudflare Worker or Lambda, and tests the rest under crashes, retries and races.
#[derive(Parser)]
#[command(name = "eutaxy", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

const AFTER_HELP: &str = "\
Examples:
  eutaxy draft --out orders.sim.ts    Write a first scenario from the wrangler config
  eutaxy check orders.sim.ts          Search it for a schedule that breaks an invariant
  eutaxy report --prover lean,smt     Test and prove every *.props.ts under this folder

Exit codes: 0 nothing failed, 1 violated or refuted, 2 unsupported, 3 an error.";

fn main() -> ExitCode {
    // A panic is a fault of ours, and must not exit with a code that a script could take for a verdict.
    let exit = std::panic::catch_unwind(run).unwrap_or_else(|_| fail("internal error; please report it"));
    eutaxy_host::process::shut_down();
    ExitCode::from(exit.code())
}

fn run() -> Exit {
    #[cfg(feature = "linked-z3")]
    linked_z3::register();
    match Cli::try_parse() {
        Ok(cli) => cli.command.run().unwrap_or_else(|error| fail(&format!("{error:#}"))),
        Err(usage) if usage.use_stderr() && wants_json() => {
            let text = usage.to_string();
            fail(text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: "))
        }
        Err(usage) => {
            let _ = usage.print();
            if usage.use_stderr() { Exit::Error } else { Exit::Success }
        }
    }
}

fn fail(message: &str) -> Exit {
    output::error(message, wants_json());
    Exit::Error
}

/// Read from the raw arguments, since a usage error leaves no parsed ones.
fn wants_json() -> bool {
    std::env::args_os().take_while(|argument| argument != "--").any(|argument| argument == "--json")
}
