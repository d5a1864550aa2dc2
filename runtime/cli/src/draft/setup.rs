//! The world around the Worker: its bindings, its callees, its secrets and the hosts that it fetches.

use std::path::{Path, PathBuf};

use anyhow::Result;
use eutaxy_frontend::survey::{Shape, stand_in};
use eutaxy_host::files;
use eutaxy_host::wrangler::{self, Binding, BindingKind, WranglerConfig};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::example::{EXAMPLE_HOST, example, words};
use super::tables::Tables;
use super::{Call, Worker};

/// The sections, among those that the config's reader does not single out, whose bindings have a model.
const MODELLED_SECTIONS: [&str; 3] = ["analytics_engine_datasets", "version_metadata", SECRETS_STORE];
const SECRETS_STORE: &str = "secrets_store_secrets";
const MAX_SEARCH_DEPTH: usize = 6;

#[derive(Default)]
pub struct World {
    pub setup: Vec<Call>,
    pub externals: Vec<Call>,
    /// By D1 binding.
    pub databases: IndexMap<String, Tables>,
    /// By host, the name of its external.
    pub hosts: IndexMap<String, String>,
}

struct Builder<'a> {
    world: World,
    folder: &'a Path,
    notes: &'a mut Vec<String>,
    /// The other Workers under the directory, and the configs that have been taken in.
    neighbours: Vec<WranglerConfig>,
    included: Vec<PathBuf>,
}

impl World {
    pub fn around(worker: &Worker, drive: &Call, folder: &Path, notes: &mut Vec<String>) -> Result<World> {
        let configs = files_under(worker.config.directory()).filter(|path| wrangler::is_config(path));
        let neighbours = configs.filter_map(|path| wrangler::load(&path, None).ok()).collect();
        let included = vec![worker.config.path.clone()];
        let mut builder = Builder { world: World::default(), folder, notes, neighbours, included };
        builder.include(worker, "")?;
        if !worker.survey.unknown_fetches.is_empty() && drive.line().contains(&format!("//{EXAMPLE_HOST}")) {
            builder.external(EXAMPLE_HOST, &Shape::Unknown);
        }
        if !builder.world.databases.is_empty() {
            builder
                .notes
                .push("D1 starts with no rows but the schema's; d1Seed(binding, { table: [rows] }) adds some.".into());
        }
        if !builder.world.externals.is_empty() {
            builder
                .notes
                .push("Each external's reply is a guess. Give it `dedupeBy` if it honours an idempotency key.".into());
        }
        Ok(builder.world)
    }
}

impl Builder<'_> {
    /// A callee's bindings are named with `prefix`.
    fn include(&mut self, worker: &Worker, prefix: &str) -> Result<()> {
        for binding in &worker.config.bindings {
            self.binding(worker, binding, &format!("{prefix}{}", binding.name))?;
        }
        self.secrets(worker, prefix);
        for (host, reply) in &worker.survey.hosts {
            self.external(host, reply);
        }
        for file in &worker.survey.unknown_fetches {
            let file = files::relative(self.folder, Path::new(file));
            self.notes.push(format!("{file} fetches a URL that is computed; add an external for its host."));
        }
        Ok(())
    }

    fn binding(&mut self, worker: &Worker, binding: &Binding, name: &str) -> Result<()> {
        let mut scripted = |call, why: String| {
            self.notes.push(format!("{name} {why}, so a script answers it, with guessed results."));
            Call::new(call, [json!(name), script(worker.survey.calls.get(&binding.name))])
        };
        let call = match &binding.kind {
            BindingKind::D1 { migrations, .. } => return self.database(worker, &binding.name, name, migrations),
            BindingKind::Kv { .. } => Call::new("kvNamespace", [json!(name)]),
            BindingKind::R2 { .. } => Call::new("r2Bucket", [json!(name)]),
            BindingKind::DurableObject { script_name: None, .. } => Call::new("durableObject", [json!(name)]),
            BindingKind::Workflow { script_name: None, class_name, .. } => {
                Call::new("workflow", [json!(name), json!(class_name)])
            }
            BindingKind::DurableObject { script_name: Some(owner), .. } => {
                scripted("scriptedObject", format!("belongs to the Worker {owner}"))
            }
            BindingKind::Workflow { script_name: Some(owner), .. } => {
                scripted("service", format!("belongs to the Worker {owner}"))
            }
            BindingKind::Service { service, .. } if *service == worker.config.name => return Ok(()),
            BindingKind::Service { service, .. } => {
                let is_it = |other: &&WranglerConfig| {
                    let in_environment = |environment| format!("{}-{environment}", other.name) == *service;
                    other.main.is_some() && (other.name == *service || other.environments.iter().any(in_environment))
                };
                match self.neighbours.iter().find(is_it) {
                    Some(config) => return self.callee(name, config.clone()),
                    None => {
                        scripted("service", format!("leads to {service}, whose config is not under this directory"))
                    }
                }
            }
            BindingKind::Other { section, .. } if !MODELLED_SECTIONS.contains(&section.as_str()) => {
                scripted("service", format!("({section}) has no model"))
            }
            BindingKind::Queue { .. } | BindingKind::RateLimit { .. } | BindingKind::Other { .. } => return Ok(()),
        };
        self.world.setup.push(call);
        Ok(())
    }

    fn callee(&mut self, name: &str, config: WranglerConfig) -> Result<()> {
        let options = json!({ "config": files::relative(self.folder, &config.path) });
        self.world.setup.push(Call::new("callee", [json!(name), options]));
        if self.included.contains(&config.path) {
            return Ok(());
        }
        self.included.push(config.path.clone());
        let prefix = format!("{}/", config.name);
        self.include(&Worker::read(config)?, &prefix)
    }

    /// Migrations apply by themselves, later ones too, so only schema files are listed.
    fn database(&mut self, worker: &Worker, binding: &str, name: &str, migrations: &[PathBuf]) -> Result<()> {
        let schemas = if migrations.is_empty() { schema_files(&worker.config, binding) } else { Vec::new() };
        let relative = |path: &Path| files::relative(self.folder, path);
        self.notes.push(match (migrations.first(), schemas.first()) {
            (Some(first), _) => format!("{name} gets its migrations, from {} on.", relative(first)),
            (None, Some(first)) => format!("{} is taken to be the schema of {name}.", relative(first)),
            (None, None) => format!("No schema or migration was found for {name}; add d1Schema(binding, file)."),
        });
        self.world.setup.extend(schemas.iter().map(|path| Call::new("d1Schema", [json!(name), json!(relative(path))])));
        let mut tables = Tables::default();
        for path in migrations.iter().chain(&schemas) {
            tables.apply(&files::read_text(path)?);
        }
        self.world.databases.insert(name.to_owned(), tables);
        Ok(())
    }

    fn external(&mut self, host: &str, reply: &Shape) {
        if self.world.hosts.contains_key(host) {
            return;
        }
        let short = host.rsplit('.').nth(1).filter(|label| label.starts_with(char::is_alphabetic));
        let name = short.filter(|short| self.world.hosts.values().all(|taken| taken != short)).unwrap_or(host);
        let options = json!({ "responses": [{ "body": example("", reply, 1) }] });
        self.world.externals.push(Call::new("external", [json!(name), json!(host), options]));
        self.world.hosts.insert(host.to_owned(), name.to_owned());
    }

    fn secrets(&mut self, Worker { config, survey }: &Worker, prefix: &str) {
        let is_stored = |binding: &&Binding| matches!(&binding.kind, BindingKind::Other { section, .. } if section == SECRETS_STORE);
        let stored = config.bindings.iter().filter(is_stored).map(|binding| &binding.name);
        let names = survey.missing_variables.iter().chain(&config.required_secrets).chain(stored);
        let names: indexmap::IndexSet<_> = names.map(String::as_str).collect();
        for name in &names {
            let value = stand_in(name);
            // A secret's value is hidden in reports, and a host should not be.
            let call = if value.ends_with(".example") { "envVar" } else { "secret" };
            self.world.setup.push(Call::new(call, [json!(format!("{prefix}{name}")), json!(value)]));
        }
        if !names.is_empty() {
            let names = Vec::from_iter(names).join(", ");
            self.notes.push(format!("The config has no value for {names}; the values here are stand-ins."));
        }
    }
}

fn script(calls: Option<&IndexMap<String, Shape>>) -> Value {
    let mut script = json!({});
    for (method, result) in calls.into_iter().flatten() {
        match method.as_str() {
            "fetch" => script["fetch"] = json!([{ "body": example("", result, 1) }]),
            _ => script["methods"][method] = json!({ "returns": example("", result, 1) }),
        }
    }
    script
}

/// The Worker's likeliest schema file, or failing a file of that name, the SQL files that stand together.
fn schema_files(config: &WranglerConfig, binding: &str) -> Vec<PathBuf> {
    let is_own =
        |path: &PathBuf| wrangler::find(path).is_none_or(|nearest| nearest.parent() == Some(config.directory()));
    let is_sql = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql"));
    let shapes_tables = |path: &PathBuf| files::read_text(path).is_ok_and(|sql| Tables::default().apply(&sql));
    let mut found: Vec<_> =
        files_under(config.directory()).filter(is_sql).filter(is_own).filter(shapes_tables).collect();
    let mentions = |path: &Path, word: &String| words(&files::relative(config.directory(), path)).contains(word);
    let names_binding = |path: &Path| words(binding).iter().any(|word| word != "db" && mentions(path, word));
    let is_schema =
        |path: &Path| words(&path.file_name().unwrap_or_default().to_string_lossy()).contains(&"schema".to_owned());
    found.sort_by_key(|path| (!names_binding(path), !is_schema(path), path.components().count()));
    let Some(best) = found.first().cloned() else { return found };
    let is_numbered = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes()[0].is_ascii_digit());
    found.retain(|path| *path == best || (is_numbered(&best) && is_numbered(path) && path.parent() == best.parent()));
    found
}

/// In order of name, without packages, hidden folders and what Git ignores.
fn files_under(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut walk = ignore::WalkBuilder::new(directory);
    walk.parents(false).max_depth(Some(MAX_SEARCH_DEPTH)).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| entry.file_name() != "node_modules").build().flatten().map(ignore::DirEntry::into_path)
}
