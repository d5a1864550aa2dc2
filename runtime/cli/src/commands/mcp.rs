//! `eutaxy mcp`.

use anyhow::Result;

use crate::exit::Exit;

/// Offer the commands to a coding agent: a Model Context Protocol server on standard input and output
#[derive(clap::Args)]
#[command(after_help = "\
In the agent's settings: { \"mcpServers\": { \"eutaxy\": { \"command\": \"npx\", \"args\": [\"eutaxy\", \"mcp\"] } } }")]
pub struct Args {}

pub fn run(_: Args) -> Result<Exit> {
    crate::mcp::serve()?;
    Ok(Exit::Success)
}
