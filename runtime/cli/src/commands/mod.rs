//! One file for each command. Its `Args` carries the command's help, and `run` does the work.

mod completions;

use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Exit> {
        match self {
            Command::Completions(args) => completions::run(args),
        }
    }
}
