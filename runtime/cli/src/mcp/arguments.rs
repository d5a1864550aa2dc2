//! Each tool's arguments, which mirror its command's flags. A field's doc comment is its description.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::Result;
use eutaxy_host::provers::Engine;
use eutaxy_ladder::{Ladder, Options};
use eutaxy_report::Report;
use eutaxy_sim::Method;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::call::Call;
use crate::commands::{draft, report};
use crate::exit::Exit;
use crate::scenario::{Check, Regression};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReportArguments {
    /// The folder to search for `*.props.ts` files, or one such file. By default, the server's own folder.
    #[serde(alias = "spec")]
    dir: Option<PathBuf>,
    /// The engines to prove with. Without any, properties are only tested.
    #[serde(default)]
    provers: Vec<Engine>,
    /// Decides which inputs are generated.
    seed: Option<String>,
    /// How many inputs to test each property on; 10,000 by default.
    samples: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProveArguments {
    /// A `*.props.ts` file.
    spec: PathBuf,
    /// The engines to prove with; by default, `lean`. Only `lean` reads supplied proofs.
    provers: Option<Vec<Engine>>,
    /// Decides which inputs are generated.
    seed: Option<String>,
    /// How many inputs to test each property on; 10,000 by default.
    samples: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct CheckArguments {
    /// A `*.sim.ts` file.
    scenario: PathBuf,
    /// A wrangler config, in place of the scenario's or the nearest one.
    wrangler: Option<PathBuf>,
    /// The engines to prove the properties of the scenario's `specs` with.
    #[serde(default)]
    provers: Vec<Engine>,
    /// Decides the search and the Worker's randomness. By default, the scenario file's name.
    seed: Option<String>,
    /// Stop after this many runs.
    max_runs: Option<NonZeroU64>,
    /// Stop after this much time, in place of the scenario's budget.
    budget_ms: Option<u64>,
    /// Run each schedule within the bounds once, up to equivalence, and say whether that finished.
    #[serde(default)]
    exhaustive: bool,
    /// Write no regression test.
    #[serde(default)]
    no_regression: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DraftArguments {
    /// A wrangler config, or a folder at or below one. By default, the server's own folder.
    #[serde(alias = "dir", alias = "config")]
    wrangler: Option<PathBuf>,
    /// The Worker's module, in place of the config's `main`.
    worker: Option<PathBuf>,
    /// An environment of the config.
    env: Option<String>,
    /// The `*.sim.ts` file to write, which must not exist.
    out: Option<PathBuf>,
}

impl ReportArguments {
    pub fn decide(mut self, goals: bool, call: &Call) -> Result<(Exit, Report)> {
        self.provers.extend(goals.then_some(Engine::Lean));
        let defaults = Options::default();
        let (seed, samples) = (self.seed.unwrap_or(defaults.seed.clone()), self.samples.unwrap_or(defaults.samples));
        let options = Options { provers: self.provers, seed, samples, goals, ..defaults };
        let analysis = report::analyse(&mut Ladder::default(), self.dir.as_deref().unwrap_or(Path::new(".")))?;
        let report = analysis.decide(&options, call, &call.cancellation)?;
        Ok((report::exit_of(&report), report))
    }
}

impl From<ProveArguments> for ReportArguments {
    fn from(ProveArguments { spec, provers, seed, samples }: ProveArguments) -> Self {
        Self { dir: Some(spec), provers: provers.unwrap_or(vec![Engine::Lean]), seed, samples }
    }
}

impl CheckArguments {
    pub fn check(self, call: &Call) -> Result<(Exit, Report)> {
        let mut check = Check::new(&self.scenario);
        check.host.wrangler = self.wrangler;
        check.search.seed = self.seed.unwrap_or(check.search.seed);
        check.search.max_runs = self.max_runs.map(u64::from);
        check.search.budget_ms = self.budget_ms;
        check.search.method = if self.exhaustive { Method::Exhaustive } else { Method::Guided };
        check.provers = self.provers;
        check.regression =
            (!self.no_regression).then_some(Regression { out: None, out_is_folder: false, expects_violation: false });
        check.cancellation = call.cancellation.clone();
        let finished = check.run(call)?;
        Ok((finished.exit(), finished.report))
    }
}

impl DraftArguments {
    pub fn draft(self) -> Result<(Exit, Value)> {
        let Self { wrangler, worker, env, out } = self;
        let drafted =
            draft::make(&draft::Args { config: wrangler.unwrap_or(".".into()), worker, env, out, json: true })?;
        Ok((Exit::Success, serde_json::to_value(drafted)?))
    }
}
