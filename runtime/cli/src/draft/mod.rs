//! A first scenario for a Worker, from its wrangler config and a survey of its source. Nothing is imported or run.

mod drive;
mod example;
mod invariants;
mod render;
mod setup;
mod tables;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use eutaxy_frontend::Frontend;
use eutaxy_frontend::survey::{Environment, Provided, Survey};
use eutaxy_host::files;
use eutaxy_host::wrangler::{self, BindingKind, WranglerConfig};
use eutaxy_ladder::{Workspace, real_path};
use serde::Serialize;
use serde_json::{Value, json};

pub struct Request {
    /// A config, or a folder at or below one.
    pub config: PathBuf,
    pub environment: Option<String>,
    /// The module to read in place of the config's `main`.
    pub worker: Option<PathBuf>,
    /// The folder that the scenario's paths are relative to.
    pub folder: PathBuf,
}

/// A scenario as data. Each part is a call of `eutaxy/cloudflare`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    pub worker: Value,
    pub setup: Vec<Call>,
    pub drive: Call,
    pub externals: Vec<Call>,
    /// Source text, which the draft holds as comments.
    pub suggested_invariants: Vec<String>,
    pub bounds: Value,
    #[serde(skip)]
    pub notes: Vec<String>,
    /// The functions that the suggestions call.
    #[serde(skip)]
    suggested_imports: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct Call {
    pub call: &'static str,
    pub args: Vec<Value>,
}

impl Call {
    fn new(call: &'static str, args: impl Into<Vec<Value>>) -> Call {
        Call { call, args: args.into() }
    }
}

/// A Worker that takes part: the one under test, or a callee.
struct Worker {
    config: WranglerConfig,
    survey: Survey,
}

pub fn draft(request: &Request) -> Result<Draft> {
    let path = match &request.config {
        folder if folder.is_dir() => wrangler::find(folder).with_context(|| {
            format!("there is no wrangler.json, wrangler.jsonc or wrangler.toml in or above {}", folder.display())
        })?,
        file => file.clone(),
    };
    let mut config = wrangler::load(&path, request.environment.as_deref())?;
    let mut options = json!({ "config": files::relative(&request.folder, &config.path) });
    if let Some(entry) = &request.worker {
        config.main = Some(files::absolute(entry));
        options["entry"] = files::relative(&request.folder, entry).into();
    }
    if let Some(environment) = &request.environment {
        options["env"] = json!(environment);
    }
    let worker = Worker::read(config)?;

    let mut notes = Vec::new();
    if request.environment.is_none() && !worker.config.environments.is_empty() {
        let names = worker.config.environments.join(", ");
        notes.push(format!("This uses the config's top-level environment. `--env` drafts another: {names}."));
    }
    let events = drive::choose(&worker, &mut notes);
    let world = setup::World::around(&worker, &events.drive, &request.folder, &mut notes)?;
    let (suggested_invariants, suggested_imports) = invariants::suggest(&worker, &world, &events);
    Ok(Draft {
        worker: options,
        setup: world.setup,
        drive: events.drive,
        externals: world.externals,
        suggested_invariants,
        bounds: json!({ "maxConcurrentInvocations": 2, "maxFaultsPerRun": 1 }),
        notes,
        suggested_imports,
    })
}

impl Worker {
    fn read(config: WranglerConfig) -> Result<Worker> {
        let no_main = || format!("{} has no `main`; name the Worker's module with --worker", config.path.display());
        let main = config.main.as_deref().with_context(no_main)?;
        let workspace = Workspace::new(Path::new("."), Default::default());
        let survey = Frontend::default().survey(&workspace, &real_path(main).to_string_lossy(), &environment(&config));
        let survey = survey.map_err(|error| match main.is_file() {
            true => anyhow!("{}: {}", workspace.place(&error.span), error.message),
            false => anyhow!(error.message),
        })?;
        Ok(Worker { config, survey })
    }
}

/// Local secrets are left out, so that no value of theirs can reach the draft: they get stand-ins.
fn environment(config: &WranglerConfig) -> Environment {
    let public = config.vars.iter().filter(|(name, _)| !config.secret_names.contains(name));
    let variables = public.map(|(name, value)| (name.clone(), Provided::Variable(value.as_str().map(str::to_owned))));
    let bindings = config.bindings.iter().map(|binding| {
        let provided = match &binding.kind {
            BindingKind::DurableObject { class_name, script_name, .. } => {
                Provided::Objects(script_name.is_none().then(|| class_name.clone()))
            }
            _ => Provided::Resource,
        };
        (binding.name.clone(), provided)
    });
    variables.chain(bindings).collect()
}
