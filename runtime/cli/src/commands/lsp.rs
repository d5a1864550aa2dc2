//! `eutaxy lsp`.

use anyhow::Result;

use crate::exit::Exit;

/// Show verdicts in an editor as you type: a language server on standard input and output
#[derive(clap::Args)]
#[command(after_help = "\
Name the engines in the editor's initialisation options: { \"provers\": [\"smt\", \"lean\"] }")]
pub struct Args {
    /// Language clients pass this; there is no other transport
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(_: Args) -> Result<Exit> {
    crate::lsp::serve()?;
    Ok(Exit::Success)
}
