//! The real platform: the scenario bundled by `host`, and run in its processes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use eutaxy_host::executor::{self, RequestError, Simulation};
use eutaxy_host::files;
use eutaxy_ir::Value;
use eutaxy_refines::{CompiledCore, Ending};
use eutaxy_report::Source;
use serde::de::DeserializeOwned;

use crate::platform::{Executor, Platform};
use crate::protocol::{Batch, BatchReply, Decided, Description, Request};

/// Gives the IR of a module's function, if it is in the subset.
pub type Compiler = fn(module: &Path, function: &str) -> Option<CompiledCore>;

pub struct Live {
    simulation: Simulation,
    folder: PathBuf,
    compiler: Compiler,
}

impl Live {
    pub fn prepare(scenario: &Path, options: &executor::Options, compiler: Compiler) -> Result<Self> {
        let folder = files::absolute(scenario).with_file_name("");
        Ok(Self { simulation: Simulation::prepare(scenario, options)?, folder, compiler })
    }

    /// The scenario's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// In the order of the scenario's `specs`.
    pub fn spec_modules(&self) -> &[PathBuf] {
        self.simulation.spec_modules()
    }
}

impl Platform for Live {
    fn start(&self) -> Result<Box<dyn Executor>> {
        Ok(Box::new(self.simulation.start()?))
    }

    fn locate(&self, site: &str) -> Option<Source> {
        let at = self.simulation.locate(site)?;
        let text = files::read_text(&at.file).unwrap_or_default();
        let text = text.lines().nth(at.line.saturating_sub(1) as usize).unwrap_or_default().trim().to_owned();
        let file = files::relative(&self.folder, &at.file).trim_start_matches("./").to_owned();
        Some(Source { file, line: at.line, column: at.column, text })
    }

    fn compile(&self, module: u32, function: &str) -> Option<CompiledCore> {
        (self.compiler)(self.spec_modules().get(module as usize)?, function)
    }
}

impl Executor for executor::Executor {
    fn describe(&mut self) -> Result<Description> {
        ask(self, &Request::Describe)?.context("the scenario never finishes loading")
    }

    fn run(&mut self, batch: Batch) -> Result<Option<BatchReply>> {
        ask(self, &Request::Run(batch))
    }

    fn decide(&mut self, module: u32, function: &str, args: &[Value]) -> Result<Ending> {
        let request = Request::Decide { module, function: function.to_owned(), args: args.to_vec() };
        let Decided { result, threw } = ask(self, &request)?.with_context(|| format!("{function} never returns"))?;
        Ok(if threw.is_some() { Ending::Threw } else { Ending::Returned(result) })
    }
}

/// `None`: it never yielded.
fn ask<T: DeserializeOwned>(executor: &mut executor::Executor, request: &Request) -> Result<Option<T>> {
    match executor.request(&serde_json::to_string(request)?) {
        Ok(reply) => serde_json::from_str(&reply).context("cannot read the executor's reply").map(Some),
        Err(RequestError::Stuck) => Ok(None),
        Err(RequestError::Failed(error)) => Err(error),
    }
}
