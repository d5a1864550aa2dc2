//! One file for each command. Its `Args` carries the command's help, and `run` does the work.

mod check;
mod completions;
pub mod draft;
mod lsp;
mod mcp;
pub mod prover;
mod replay;
pub mod report;

use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    Report(report::Args),
    Draft(draft::Args),
    Check(check::Args),
    Replay(replay::Args),
    Prover(prover::Args),
    Mcp(mcp::Args),
    Lsp(lsp::Args),
    Completions(completions::Args),
    #[cfg(feature = "linked-z3")]
    #[command(name = eutaxy_host::z3::LINKED_COMMAND, hide = true)]
    LinkedZ3,
}

impl Command {
    pub fn run(self) -> anyhow::Result<Exit> {
        match self {
            Command::Report(args) => report::run(args),
            Command::Draft(args) => draft::run(args),
            Command::Check(args) => check::run(args),
            Command::Replay(args) => replay::run(args),
            Command::Prover(args) => prover::run(args),
            Command::Mcp(args) => mcp::run(args),
            Command::Lsp(args) => lsp::run(args),
            Command::Completions(args) => completions::run(args),
            #[cfg(feature = "linked-z3")]
            Command::LinkedZ3 => crate::linked_z3::serve(),
        }
    }
}
