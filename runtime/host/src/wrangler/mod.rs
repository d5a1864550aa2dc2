//! A Worker's wrangler configuration, with one environment applied and every default filled in.

mod bindings;
mod dev_vars;
mod raw;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

pub use self::bindings::{Binding, BindingKind};
use self::raw::{Export, Migration, RawRule};
use crate::files;

/// Paths are absolute.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WranglerConfig {
    pub path: PathBuf,
    pub name: String,
    pub main: Option<PathBuf>,
    pub compatibility_date: Option<String>,
    pub compatibility_flags: Vec<String>,
    /// With `.dev.vars` or `.env` applied.
    #[ts(type = "Record<string, unknown>")]
    pub vars: IndexMap<String, Value>,
    /// The `vars` that came from `.dev.vars` or `.env`. Their values must never be shown.
    pub secret_names: Vec<String>,
    /// `secrets.required`, whether or not a value was found.
    pub required_secrets: Vec<String>,
    pub bindings: Vec<Binding>,
    pub consumers: Vec<QueueConsumer>,
    pub crons: Vec<String>,
    /// The Durable Object classes that `migrations` or `exports` declare.
    pub durable_classes: IndexMap<String, Storage>,
    /// The rules in force, wrangler's defaults last. The first that matches applies.
    pub rules: Vec<Rule>,
    pub alias: IndexMap<String, String>,
    pub define: IndexMap<String, String>,
    pub tsconfig: Option<PathBuf>,
    /// The names under `env`.
    pub environments: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct QueueConsumer {
    pub queue: String,
    pub max_batch_size: u32,
    /// In seconds.
    pub max_batch_timeout: f64,
    pub max_retries: u32,
    pub dead_letter_queue: Option<String>,
    pub max_concurrency: Option<u32>,
    /// In seconds.
    pub retry_delay: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Storage {
    Sqlite,
    LegacyKv,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Rule {
    pub kind: RuleKind,
    pub globs: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub enum RuleKind {
    ESModule,
    CommonJS,
    CompiledWasm,
    Text,
    Data,
    PythonModule,
    PythonRequirement,
}

const FILE_NAMES: [&str; 3] = ["wrangler.json", "wrangler.jsonc", "wrangler.toml"];

/// The config in `folder`, else in the nearest folder above it. The redirect that a build leaves in
/// `.wrangler/deploy` is not followed: it leads to generated code, which may be older than the source.
pub fn find(folder: &Path) -> Option<PathBuf> {
    files::absolute(folder).ancestors().find_map(find_in)
}

/// The config in `folder` itself.
pub fn find_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

pub fn is_config(path: &Path) -> bool {
    FILE_NAMES.iter().any(|name| path.ends_with(name))
}

/// Reads a config, for the named environment or else the top-level one.
pub fn load(path: &Path, environment: Option<&str>) -> Result<WranglerConfig> {
    let file = raw::parse(path)?;
    resolve(files::absolute(path), &file, environment).with_context(|| path.display().to_string())
}

impl WranglerConfig {
    pub fn directory(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

fn resolve(path: PathBuf, file: &raw::File, environment: Option<&str>) -> Result<WranglerConfig> {
    let directory = path.with_file_name("");
    let in_directory = |relative: &String| files::absolute(&directory.join(relative));
    let top = &file.known;
    let environments: Vec<String> = top.env.keys().cloned().collect();
    let own = match environment {
        None => top,
        Some(name) => top.env.get(name).with_context(|| match environments.as_slice() {
            [] => format!("there is no environment `{name}`, nor any other"),
            names => format!("there is no environment `{name}`, only {}", names.join(", ")),
        })?,
    };
    macro_rules! inherited {
        ($field:ident) => {
            own.$field.as_ref().or(top.$field.as_ref())
        };
    }

    let base_name = top.name.as_deref().unwrap_or("worker");
    let name = own.name.clone().unwrap_or_else(|| match environment {
        Some(environment) => format!("{base_name}-{environment}"),
        None => base_name.to_owned(),
    });
    let durable_classes = durable_classes(inherited!(migrations).map_or(&[], Vec::as_slice), inherited!(exports))?;
    let worker = bindings::Worker { name: &name, directory: &directory, durable_classes: &durable_classes };
    let bindings = bindings::collect(&worker, own, file.sections(environment))?;

    let mut vars = own.vars.clone();
    let required_secrets = own.secrets.as_ref().map(|secrets| secrets.required.clone());
    let mut secrets = dev_vars::load(&directory, environment)?;
    secrets.retain(|key, _| {
        let wanted = required_secrets.as_ref().is_none_or(|required| required.contains(key) || vars.contains_key(key));
        wanted && bindings.iter().all(|binding| binding.name != *key)
    });
    let secret_names = secrets.keys().cloned().collect();
    vars.extend(secrets.into_iter().map(|(key, value)| (key, Value::String(value))));

    let mut names = std::collections::HashSet::new();
    if let Some(twice) = vars.keys().chain(bindings.iter().map(|binding| &binding.name)).find(|n| !names.insert(*n)) {
        bail!("two bindings are named `{twice}`");
    }

    Ok(WranglerConfig {
        main: inherited!(main).map(in_directory),
        compatibility_date: inherited!(compatibility_date).cloned(),
        compatibility_flags: inherited!(compatibility_flags).cloned().unwrap_or_default(),
        vars,
        secret_names,
        required_secrets: required_secrets.unwrap_or_default(),
        bindings,
        consumers: own.queues.consumers.iter().filter(|consumer| consumer.pushes()).map(queue_consumer).collect(),
        crons: inherited!(triggers).map(|triggers| triggers.crons.clone()).unwrap_or_default(),
        durable_classes,
        rules: rules_in_force(inherited!(rules).map_or(&[], Vec::as_slice)),
        alias: top.alias.clone(),
        define: own.define.clone(),
        tsconfig: inherited!(tsconfig).map(in_directory),
        environments,
        name,
        path,
    })
}

fn queue_consumer(raw: &raw::Consumer) -> QueueConsumer {
    QueueConsumer {
        queue: raw.queue.clone(),
        max_batch_size: raw.max_batch_size.map_or(10, u32::from),
        max_batch_timeout: raw.max_batch_timeout.unwrap_or(5.0),
        max_retries: raw.max_retries.unwrap_or(3),
        dead_letter_queue: raw.dead_letter_queue.clone(),
        max_concurrency: raw.max_concurrency.map(u32::from),
        retry_delay: raw.retry_delay.unwrap_or(0.0),
    }
}

fn durable_classes(
    migrations: &[Migration],
    exports: Option<&IndexMap<String, Export>>,
) -> Result<IndexMap<String, Storage>> {
    let exported = exports.into_iter().flatten().filter(|(_, export)| export.kind == "durable-object");
    let mut classes: IndexMap<_, _> =
        exported.filter_map(|(class, export)| Some((class.clone(), export.storage?))).collect();
    if !classes.is_empty() && !migrations.is_empty() {
        bail!("Durable Objects are declared both in `migrations` and in `exports`; keep one");
    }
    for migration in migrations {
        classes.retain(|class, _| !migration.deleted_classes.contains(class));
        for rename in &migration.renamed_classes {
            // Old migrations may be dropped from the file, and with them the class's backend.
            let storage = classes.shift_remove(&rename.from).unwrap_or(Storage::Sqlite);
            classes.insert(rename.to.clone(), storage);
        }
        classes.extend(migration.transferred_classes.iter().map(|transfer| (transfer.to.clone(), Storage::Sqlite)));
        classes.extend(migration.new_classes.iter().map(|class| (class.clone(), Storage::LegacyKv)));
        classes.extend(migration.new_sqlite_classes.iter().map(|class| (class.clone(), Storage::Sqlite)));
    }
    Ok(classes)
}

/// A rule hides the later ones of its kind, defaults included, unless it falls through.
fn rules_in_force(declared: &[RawRule]) -> Vec<Rule> {
    let default = |kind, globs: &[&str]| RawRule {
        kind,
        globs: globs.iter().map(ToString::to_string).collect(),
        fallthrough: false,
    };
    let defaults = [
        default(RuleKind::Text, &["**/*.txt", "**/*.html", "**/*.sql"]),
        default(RuleKind::Data, &["**/*.bin"]),
        default(RuleKind::CompiledWasm, &["**/*.wasm", "**/*.wasm?module"]),
    ];
    let mut closed = Vec::new();
    let mut rules = Vec::new();
    for rule in declared.iter().chain(&defaults) {
        if !closed.contains(&rule.kind) {
            closed.extend((!rule.fallthrough).then_some(rule.kind));
            rules.push(Rule { kind: rule.kind, globs: rule.globs.clone() });
        }
    }
    rules
}
