//! A Lambda function runs in Node, under the same executor.

use anyhow::{Context, Result, ensure};

use super::bundle::{Bundle, Bundler};
use super::process::Launch;
use super::sources::Sources;
use crate::tools;

/// The most that Lambda gives a function is 10 GB, and a test of one needs far less.
const HEAP_LIMIT: &str = "--max-old-space-size=2048";

pub(super) fn launch(bundler: &Bundler) -> Result<Launch> {
    Ok(Launch { program: tools::node()?, arguments: vec![HEAP_LIMIT.into(), bundler.own("lambda/main.ts")?.into()] })
}

pub(super) fn bundle(bundler: &Bundler, sources: &Sources) -> Result<Bundle> {
    let entry =
        sources.worker.entry.as_ref().context("an AWS scenario names its handler's module in `worker.entry`")?;
    let entry = sources.resolve(entry);
    ensure!(entry.is_file(), "the handler's module {} does not exist", entry.display());
    bundler.function(&entry, &sources.spec_modules())
}
