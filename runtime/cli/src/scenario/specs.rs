//! The properties of a scenario's `specs`, in the scenario's report.

use std::path::Path;

use anyhow::Result;
use eutaxy_ir::Value;
use eutaxy_ladder::{Ladder, Options, Target};
use eutaxy_report::Report;
use eutaxy_sim::{Checked, CompiledCore, Live, Secrets};

use super::Check;

pub fn compile(module: &Path, function: &str) -> Option<CompiledCore> {
    let (program, function) = Ladder::default().function(module, function).ok()?;
    Some(CompiledCore { program, function })
}

/// CHECKED on the inputs that the search met, then TESTED, then proved.
pub fn decide(live: &Live, checked: &Checked, check: &Check) -> Result<Report> {
    let mut targets = Vec::new();
    for (index, module) in (0..).zip(live.spec_modules()) {
        let Some(mut target) = Target::of_module(module)? else { continue };
        for ((_, function), inputs) in checked.inputs.iter().filter(|((module, _), _)| *module == index) {
            let inputs = inputs.iter().map(|args| without_secrets(args, &checked.secrets));
            target.observed.insert(function.clone(), inputs.collect::<Result<_>>()?);
        }
        targets.push(target);
    }
    if targets.is_empty() {
        return Ok(Report::default());
    }
    let (provers, seed, jobs) = (check.provers.clone(), check.search.seed.clone(), check.search.jobs);
    let options = Options { provers, seed, jobs, ..Options::default() };
    Ladder::default().report(live.folder(), &targets, &options, &(), &check.cancellation)
}

/// Shrinking a failing input could leave part of a secret in it, which nothing would recognise afterwards.
fn without_secrets(args: &[Value], secrets: &Secrets) -> Result<Vec<Value>> {
    let mut json = serde_json::to_value(args)?;
    secrets.hide_in_json(&mut json);
    Ok(serde_json::from_value(json)?)
}
