//! Starts the executor: bundles a scenario and its Workers, runs them in workerd or Node, and carries requests to it.
//! What the requests mean is `eutaxy-sim`'s business; here they are JSON text.

mod bundle;
mod deployment;
mod dynamodb;
mod lambda;
mod process;
mod sites;
mod sources;
mod workerd;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::json;

use self::bundle::Bundler;
use self::deployment::Deployment;
use self::process::{Launch, Process};
use self::sites::Sites;
pub use self::sites::SourceLine;
use self::sources::Sources;
use self::workerd::Workerd;
use crate::process::{lock, scratch_dir};
use crate::{files, wrangler};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Outranks the scenario's config and the nearest one.
    pub wrangler: Option<PathBuf>,
    /// Leave the Workers' bundles in `.eutaxy/` beside the scenario.
    pub keep: bool,
}

/// A scenario with everything bundled, from which any number of executors can start.
pub struct Simulation {
    shared: Arc<Shared>,
    spec_modules: Vec<PathBuf>,
    /// The process that loaded the scenario, for the first executor to take over.
    spare: Mutex<Option<Process>>,
}

struct Shared {
    launch: Launch,
    /// What a new process is sent first: the scenario, then the Workers.
    setup: [String; 2],
    sites: Sites,
    /// Holds the bundles.
    _folder: tempfile::TempDir,
}

/// One process that runs plans. It is killed when this is dropped.
pub struct Executor {
    shared: Arc<Shared>,
    process: Option<Process>,
    /// How many of the setup requests the process has had.
    setup_sent: usize,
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
        let folder = scratch_dir()?;
        let bundler = Bundler::new(project, folder.path())?;

        // Only the scenario can say which Worker it is about. workerd takes the longest to start, so where there is a
        // wrangler config it starts now, with the settings of that one.
        let likeliest = options.wrangler.clone().or_else(|| wrangler::find(project));
        let start_workerd = || -> Result<(Workerd, Launch, Process)> {
            let workerd = Workerd::new(project, folder.path(), &bundler)?;
            let config = likeliest.as_ref().and_then(|path| wrangler::load(path, None).ok());
            let guess = workerd.launch(config.as_ref(), &[])?;
            Ok((workerd, guess.clone(), Process::start(&guess)?))
        };
        let early = likeliest.as_ref().map(|_| start_workerd()).transpose()?;

        let scenario_bundle = bundler.scenario(&scenario)?;
        let mut sites = Sites::default();
        sites.add(&scenario_bundle);
        let load_scenario = json!({ "request": "scenario", "script": scenario_bundle }).to_string();
        let sources_in = |reply: Result<String, RequestError>| match reply {
            Err(RequestError::Stuck) => bail!("the scenario never finishes loading"),
            reply => Sources::parse(&unless_failure(reply?, &sites)?, &scenario),
        };

        let (sources, manifest, bundles, launch, spare) = if scenario_bundle.uses_aws {
            let launch = lambda::launch(&bundler)?;
            let mut process = Process::start(&launch)?;
            let sources = sources_in(process.request(&load_scenario))?;
            let function = lambda::bundle(&bundler, &sources)?;
            (sources, json!({}), vec![function], launch, Some(process))
        } else {
            let (workerd, guess, mut process) = early.map_or_else(start_workerd, Ok)?;
            let mut reply = process.request(&load_scenario);
            let guess_works = reply.is_ok();
            if matches!(reply, Err(RequestError::Failed(_))) {
                // workerd may have refused settings that are not even the scenario's.
                reply = Process::start(&workerd.launch(None, &[])?)?.request(&load_scenario);
            }
            let sources = sources_in(reply)?;
            let deployment = Deployment::gather(&sources, options.wrangler.as_deref())?;
            let bundles = deployment.bundle(&bundler, &sources.spec_modules())?;
            let launch = workerd.launch(deployment.configs.first(), &bundles)?;
            let spare = (guess_works && launch == guess).then_some(process);
            (sources, json!(deployment), bundles, launch, spare)
        };

        for bundle in &bundles {
            sites.add(bundle);
            if options.keep {
                let name = format!("{}.{}", scenario.file_stem().unwrap_or_default().display(), bundle.name);
                files::write_atomic(&project.join(".eutaxy").join(name), &bundle.code)?;
            }
        }
        let deploy = json!({ "request": "deploy", "manifest": manifest, "scripts": bundles }).to_string();
        Ok(Simulation {
            spare: Mutex::new(spare),
            shared: Arc::new(Shared { launch, setup: [load_scenario, deploy], sites, _folder: folder }),
            spec_modules: sources.spec_modules(),
        })
    }

    pub fn start(&self) -> Result<Executor> {
        let spare = lock(&self.spare).take();
        let setup_sent = usize::from(spare.is_some());
        let process = spare.map_or_else(|| Process::start(&self.shared.launch), Ok)?;
        Ok(Executor { shared: Arc::clone(&self.shared), process: Some(process), setup_sent })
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
        let Shared { launch, setup, sites, .. } = &*self.shared;
        let mut process = self.process.take().map_or_else(|| Process::start(launch), Ok)?;
        for request in &setup[std::mem::take(&mut self.setup_sent)..] {
            match process.load(request) {
                Err(RequestError::Stuck) => return Err(anyhow!("the Worker never finishes loading").into()),
                reply => unless_failure(reply?, sites)?,
            };
        }
        let reply = process.request(json)?;
        self.process = Some(process);
        self.setup_sent = setup.len();
        Ok(unless_failure(reply, sites)?)
    }
}

/// Turns a reply that is a failure into an error, with the user's line if it has one.
fn unless_failure(reply: String, sites: &Sites) -> Result<String> {
    #[derive(Deserialize)]
    struct Failure {
        error: String,
        site: Option<String>,
    }
    if !reply.starts_with(r#"{"error":"#) {
        return Ok(reply);
    }
    let Failure { error, site } = serde_json::from_str(&reply)?;
    match site.and_then(|site| sites.locate(&site)) {
        Some(at) => bail!("{error} (at {}:{}:{})", at.file.display(), at.line, at.column),
        None => bail!(error),
    }
}
