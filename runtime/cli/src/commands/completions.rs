//! `eutaxy completions`

use clap::CommandFactory;

use crate::exit::Exit;
use crate::{Cli, output};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  eutaxy completions bash > ~/.local/share/bash-completion/completions/eutaxy
  eutaxy completions zsh > ~/.zfunc/_eutaxy
  eutaxy completions fish > ~/.config/fish/completions/eutaxy.fish")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "eutaxy", &mut script);
    output::print(&String::from_utf8(script)?);
    Ok(Exit::Success)
}
