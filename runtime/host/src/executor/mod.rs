//! Starts the executor: bundles a scenario and its Workers, runs them in workerd, and carries requests to it.
//! What the requests mean is `eutaxy-sim`'s business; here they are JSON text.

mod bundle;
mod deployment;
mod process;
mod sites;
mod sources;
mod workerd;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;

use self::bundle::Bundler;
use self::deployment::Deployment;
use self::process::{Launch, Process};
use self::sites::Sites;
pub use self::sites::SourceLine;
use self::sources::Sources;
use crate::files;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Outranks the scenario's config and the nearest one.
    pub wrangler: Option<PathBuf>,
    /// Leave the Workers' bundles in `.eutaxy/` beside the scenario.
    pub keep: bool,
    pub console: bool,
}

/// A scenario with everything bundled, from which any number of executors can start.
pub struct Simulation {
    shared: Arc<Shared>,
    spec_modules: Vec<PathBuf>,
}

struct Shared {
    launch: Launch,
    sites: Sites,
    /// Holds the bundles.
    _folder: tempfile::TempDir,
}

/// One process that runs plans. It is killed when this is dropped.
pub struct Executor {
    shared: Arc<Shared>,
    process: Option<Process>,
}

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    /// The process has been killed, and the next request starts another.
    #[error("the Worker never yielded, or ran out of memory")]
    Stuck,
    #[error(transparent)]
    Failed(#[from] anyhow::Error),
}

impl Simulation {
    pub fn prepare(scenario: &Path, options: &Options) -> Result<Simulation> {
        let scenario = files::absolute(scenario);
        ensure!(scenario.is_file(), "there is no scenario at {}", scenario.display());
        let project = scenario.parent().context("a scenario needs a folder")?;
        let folder = crate::process::scratch_dir()?;
        let bundler = Bundler::new(project, folder.path())?;
        let workerd = workerd::Workerd::new(project, folder.path(), &bundler)?;

        // Only the scenario can say which Worker it is about, so it runs by itself first.
        let scenario_bundle = bundler.scenario(&scenario)?;
        let mut sites = Sites::default();
        sites.add(&scenario_bundle);
        let reply = match Process::start(&workerd.for_scenario(&scenario_bundle)?)?.request(r#"{"request":"sources"}"#)
        {
            Err(RequestError::Stuck) => Err(anyhow!("the scenario never finishes loading")),
            reply => Ok(reply?),
        }?;
        if let Some(failure) = failure_in(&reply, &sites) {
            return Err(anyhow!(failure));
        }
        let sources: Sources = serde_json::from_str(&reply)?;

        let deployment = Deployment::gather(&scenario, &sources, options.wrangler.as_deref())?;
        let bundles = deployment.bundle(&bundler)?;
        bundles.iter().for_each(|bundle| sites.add(bundle));
        if options.keep {
            bundles.iter().try_for_each(|bundle| bundle.keep(&project.join(".eutaxy"), &scenario))?;
        }
        let launch = workerd.for_runs(&scenario_bundle, &deployment, &bundles)?;
        Ok(Simulation { shared: Arc::new(Shared { launch, sites, _folder: folder }), spec_modules: deployment.specs })
    }

    pub fn start(&self) -> Result<Executor> {
        Ok(Executor { process: Some(Process::start(&self.shared.launch)?), shared: Arc::clone(&self.shared) })
    }

    /// The innermost line of the user's own code in a JavaScript stack.
    pub fn locate(&self, site: &str) -> Option<SourceLine> {
        self.shared.sites.locate(site)
    }

    /// The scenario's `specs`, as absolute paths.
    pub fn spec_modules(&self) -> &[PathBuf] {
        &self.spec_modules
    }
}

impl Executor {
    /// A reply of `{ error }` comes back as `Failed`.
    pub fn request(&mut self, json: &str) -> Result<String, RequestError> {
        let mut process = self.process.take().map_or_else(|| Process::start(&self.shared.launch), Ok)?;
        let reply = process.request(json)?;
        self.process = Some(process);
        failure_in(&reply, &self.shared.sites).map_or(Ok(reply), |failure| Err(anyhow!(failure).into()))
    }
}

/// The message of a reply that is a failure, with the user's line if it has one.
fn failure_in(reply: &str, sites: &Sites) -> Option<String> {
    #[derive(Deserialize)]
    struct Failure {
        error: String,
        site: Option<String>,
    }
    let Failure { error, site } = reply.starts_with(r#"{"error":"#).then(|| serde_json::from_str(reply).ok())??;
    Some(match site.and_then(|site| sites.locate(&site)) {
        Some(at) => format!("{error} (at {}:{}:{})", at.file.display(), at.line, at.column),
        None => error,
    })
}
