//! Joins the SMT backend to a Z3 process.

use std::time::Duration;

use anyhow::{Context, Result};
use eutaxy_host::provers::Engine;
use eutaxy_host::z3::{Z3, Z3Error};
use eutaxy_ir::Program;
use eutaxy_smt::{Options, Solver, SolverError};

pub struct Z3Solver(pub Z3);

impl Z3Solver {
    pub fn required() -> Result<Self> {
        Ok(Self(Z3::locate()?.with_context(|| Engine::Smt.install_hint())?))
    }

    /// All that is sent to Z3 to decide the program's claims.
    pub fn transcript(&mut self, program: &Program) -> String {
        let options = Options { keep_text: true, ..Options::default() };
        program.claims.iter().map(|claim| eutaxy_smt::decide(program, claim, self, &options).text).collect()
    }
}

impl Solver for Z3Solver {
    fn run(&mut self, smtlib: &str, limit: Duration) -> Result<String, SolverError> {
        self.0.run(smtlib, limit).map_err(|error| match error {
            Z3Error::TimedOut => SolverError::TimedOut,
            Z3Error::OutOfMemory => SolverError::OutOfMemory,
            Z3Error::Killed => SolverError::Cancelled,
            Z3Error::Failed(reason) => SolverError::Failed(reason),
        })
    }
}
