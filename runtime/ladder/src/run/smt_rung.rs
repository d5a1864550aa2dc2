//! Puts a property to the SMT backend, and what it finds to the real code.

use anyhow::Result;
use eutaxy_frontend::Property;
use eutaxy_host::provers::Engine;
use eutaxy_ir::Program;
use eutaxy_report::UnknownCause;
use eutaxy_smt::{Cause, Options, Verdict};
use itertools::Itertools;

use super::{Run, Work, Worker};
use crate::fold::Finding;
use crate::generate::Input;
use crate::{Z3Solver, lock};

/// A candidate that reaches code which the IR leaves unmodelled may pass on the real code.
const MAX_CANDIDATES: usize = 3;
const INPUTS_FOR_A_NARROW_WHEN: usize = 24;
const BASELINE_VARIABLE: &str = "EUTAXY_SMT_BASELINE";

impl Run<'_> {
    pub(super) fn prove_with_smt(&self, worker: &mut Worker, work: &Work, at: usize) -> Result<()> {
        let finding = self.smt_finding(worker, work, at)?;
        self.record(work, at, Engine::Smt, finding);
        Ok(())
    }

    pub(super) fn inputs_from_smt(
        &self,
        worker: &mut Worker,
        program: &Program,
        property: &Property,
        seed: u64,
    ) -> Vec<Input> {
        let Some((when, solver)) = property.when.zip(self.solver(worker)) else { return Vec::new() };
        let options = Options { cancel: self.cancellation.flag(), ..Options::default() };
        eutaxy_smt::inputs(program, when, INPUTS_FOR_A_NARROW_WHEN, seed, solver, &options)
    }

    fn smt_finding(&self, worker: &mut Worker, work: &Work, at: usize) -> Result<Finding> {
        let property = &work.module.spec.properties[at];
        let tested = lock(&work.evidence[at]).tested.clone();
        let is_of_its_types = |input: &Input| crate::testing::admits(property, input);
        let mut options = Options {
            cancel: self.cancellation.flag(),
            direct_float64: std::env::var_os(BASELINE_VARIABLE).is_some(),
            samples: tested.witnesses,
            counterexample: tested.failure.as_ref().map(|failure| failure.input.clone()).filter(is_of_its_types),
            ..Options::default()
        };
        loop {
            let input = match self.decide(worker, work, property, &options) {
                Verdict::Counterexample { input } => input,
                Verdict::Proven { assumptions, .. } => {
                    return Ok(Finding::Proven { model: None, supplied: false, assumptions });
                }
                Verdict::Vacuous => return Ok(Finding::Vacuous),
                Verdict::Unknown { cause, reason, span } => {
                    return Ok(self.unknown(work, at, cause == Cause::Unsupported, reason, span));
                }
            };
            if let Some(failure) = tested.failure.as_ref().filter(|failure| failure.input == input) {
                return Ok(Finding::Refuted(failure.clone()));
            }
            let confirmed = self.confirm(work, property, &input)?;
            let differs = confirmed.difference.is_some();
            if differs {
                let tested = &mut lock(&work.evidence[at]).tested;
                tested.difference = tested.difference.take().or(confirmed.difference);
            }
            let shown = input.iter().join(", ");
            options.rejected.push(input);
            let reason = match (confirmed.failure, confirmed.stopped) {
                (Some(failure), _) => return Ok(Finding::Refuted(failure)),
                (None, Some((_, why))) => format!("it expects a failure on ({shown}), which could not be run: {why}"),
                (None, None) if !differs && options.rejected.len() < MAX_CANDIDATES => continue,
                (None, None) => format!("it could not rule out a failure on ({shown}), which the real code passes"),
            };
            return Ok(Finding::Unknown(UnknownCause::GaveUp, reason));
        }
    }

    fn decide(&self, worker: &mut Worker, work: &Work, property: &Property, options: &Options) -> Verdict {
        let (program, claim) = (&work.module.spec.program, *property.claim.as_ref().expect("only claims get a job"));
        let hints = (&options.counterexample, &options.rejected, options.direct_float64);
        let key = self.cache.key("smt", (work.claim_text(claim), self.version(Engine::Smt), &self.options.seed, hints));
        if let Some(verdict) = self.cache.get(&key) {
            return verdict;
        }
        let solver = self.solver(worker).expect("only an installed engine gets a job");
        let report = eutaxy_smt::decide(program, &program.claims[claim], solver, options);
        // The key leaves out places, so one that was kept could point at the wrong line.
        let has_place = matches!(report.verdict, Verdict::Unknown { span: Some(_), .. });
        if report.cacheable && !has_place && !self.cancellation.is_cancelled() {
            self.cache.put(&key, &report.verdict);
        }
        if options.direct_float64 {
            *worker = Worker::default();
        }
        report.verdict
    }

    fn solver<'w>(&self, worker: &'w mut Worker) -> Option<&'w mut Z3Solver> {
        let installed = self.z3.as_ref()?;
        Some(worker.0.get_or_insert_with(|| {
            let z3 = lock(installed).another();
            let canceller = z3.canceller();
            self.cancellation.on_cancel(move || canceller.cancel());
            Z3Solver(z3)
        }))
    }
}
