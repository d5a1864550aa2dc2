//! What the search needs of the thing that runs the Worker.

use anyhow::Result;
use eutaxy_ir::Value;
use eutaxy_refines::{CompiledCore, Ending};
use eutaxy_report::Source;

use crate::protocol::{Batch, BatchReply, Description};

/// One scenario, ready to run.
pub trait Platform: Sync {
    fn start(&self) -> Result<Box<dyn Executor>>;

    /// The line of the Worker's own code in an entry's stack frames.
    fn locate(&self, site: &str) -> Option<Source>;

    /// A function of one of the scenario's `specs` modules, if it is in the subset.
    fn compile(&self, module: u32, function: &str) -> Option<CompiledCore>;
}

/// One process.
pub trait Executor: Send {
    fn describe(&mut self) -> Result<Description>;

    /// `None`: a run never yielded, and the process was killed.
    fn run(&mut self, batch: Batch) -> Result<Option<BatchReply>>;

    fn decide(&mut self, module: u32, function: &str, args: &[Value]) -> Result<Ending>;
}
