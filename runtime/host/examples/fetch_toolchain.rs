//! Installs one toolchain into the cache and prints its folder: `smt`, `lean` or `npm`.
//!
//! `cargo xtask setup` needs Z3's library before it can link `eutaxy`, so it cannot ask `eutaxy` for it.

use anyhow::{Context, Result};
use eutaxy_host::provers::{self, Engine};
use eutaxy_host::tools;

fn main() -> Result<()> {
    let name = std::env::args().nth(1).context("name a toolchain: smt, lean or npm")?;
    let folder = if name == "npm" {
        // A folder with no project above it, so that the pinned versions are the ones fetched.
        let nowhere = std::path::Path::new("/");
        tools::workerd(nowhere, None)?;
        tools::esbuild(nowhere)?;
        tools::sqlite_wasm()?
    } else {
        let engine: Engine = name.parse().map_err(anyhow::Error::msg)?;
        provers::install(engine, None, &|line| eprintln!("{line}"))?;
        engine.home()?
    };
    println!("{}", folder.display());
    Ok(())
}
