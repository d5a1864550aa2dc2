//! The config file as it is written.

use std::num::NonZeroU32;
use std::path::Path;

use anyhow::{Result, anyhow};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{RuleKind, Storage};
use crate::files;

/// The file read twice. `serde(flatten)` could keep the unknown keys in one pass, but loses each error's place.
pub struct File {
    pub known: Environment,
    whole: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object of wrangler settings")]
pub struct Environment {
    pub name: Option<String>,
    pub main: Option<String>,
    pub tsconfig: Option<String>,
    pub compatibility_date: Option<String>,
    pub compatibility_flags: Option<Vec<String>>,
    pub triggers: Option<Triggers>,
    pub migrations: Option<Vec<Migration>>,
    pub exports: Option<IndexMap<String, Export>>,
    pub rules: Option<Vec<RawRule>>,
    pub alias: IndexMap<String, String>,
    pub define: IndexMap<String, String>,
    pub vars: IndexMap<String, Value>,
    pub secrets: Option<Secrets>,
    pub d1_databases: Vec<D1>,
    pub kv_namespaces: Vec<Kv>,
    pub r2_buckets: Vec<R2>,
    pub queues: Queues,
    pub durable_objects: DurableObjects,
    pub services: Vec<Service>,
    pub workflows: Vec<Workflow>,
    pub ratelimits: Vec<RateLimit>,
    pub env: IndexMap<String, Environment>,
}

/// Sections that are read above, or whose keys are the user's own words, and so hold no further binding.
const NO_OTHER_BINDINGS: [&str; 15] = [
    "exports",
    "alias",
    "define",
    "vars",
    "secrets",
    "d1_databases",
    "kv_namespaces",
    "r2_buckets",
    "queues",
    "durable_objects",
    "services",
    "workflows",
    "ratelimits",
    "env",
    "previews",
];

/// The sections with bindings that an environment takes from the top level.
const INHERITED_BINDINGS: [&str; 5] = ["assets", "logfwdr", "wasm_modules", "text_blobs", "data_blobs"];

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object with `crons`")]
pub struct Triggers {
    pub crons: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object with `required`")]
pub struct Secrets {
    pub required: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a migration")]
pub struct Migration {
    pub new_classes: Vec<String>,
    pub new_sqlite_classes: Vec<String>,
    pub renamed_classes: Vec<Rename>,
    pub transferred_classes: Vec<Rename>,
    pub deleted_classes: Vec<String>,
}

#[derive(Deserialize)]
pub struct Rename {
    pub from: String,
    pub to: String,
}

#[derive(Deserialize)]
pub struct Export {
    #[serde(rename = "type")]
    pub kind: String,
    /// Absent from a class that was deleted, renamed or transferred away.
    pub storage: Option<Storage>,
}

#[derive(Deserialize)]
#[serde(expecting = "a rule with `type` and `globs`")]
pub struct RawRule {
    #[serde(rename = "type")]
    pub kind: RuleKind,
    pub globs: Vec<String>,
    #[serde(default)]
    pub fallthrough: bool,
}

#[derive(Deserialize)]
pub struct D1 {
    pub binding: String,
    pub database_id: Option<String>,
    pub migrations_dir: Option<String>,
    pub migrations_pattern: Option<String>,
}

#[derive(Deserialize)]
pub struct Kv {
    pub binding: String,
    pub id: Option<String>,
}

#[derive(Deserialize)]
pub struct R2 {
    pub binding: String,
    pub bucket_name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object with `producers` and `consumers`")]
pub struct Queues {
    pub producers: Vec<Producer>,
    pub consumers: Vec<Consumer>,
}

#[derive(Deserialize)]
pub struct Producer {
    pub binding: String,
    pub queue: Option<String>,
}

#[derive(Deserialize)]
pub struct Consumer {
    pub queue: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    pub max_batch_size: Option<NonZeroU32>,
    pub max_batch_timeout: Option<f64>,
    pub max_retries: Option<u32>,
    pub dead_letter_queue: Option<String>,
    pub max_concurrency: Option<NonZeroU32>,
    pub retry_delay: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object with `bindings`")]
pub struct DurableObjects {
    pub bindings: Vec<DurableObject>,
}

#[derive(Deserialize)]
pub struct DurableObject {
    pub name: String,
    pub class_name: String,
    pub script_name: Option<String>,
}

#[derive(Deserialize)]
pub struct Service {
    pub binding: String,
    pub service: String,
    pub entrypoint: Option<String>,
    pub props: Option<Value>,
}

#[derive(Deserialize)]
pub struct Workflow {
    pub binding: String,
    pub name: String,
    pub class_name: String,
    pub script_name: Option<String>,
}

#[derive(Deserialize)]
pub struct RateLimit {
    pub name: String,
    pub simple: Window,
}

#[derive(Deserialize)]
pub struct Window {
    pub limit: u32,
    pub period: u32,
}

pub fn parse(path: &Path) -> Result<File> {
    let text = files::read_text(path)?;
    Ok(File { known: deserialize(path, &text)?, whole: deserialize(path, &text)? })
}

fn deserialize<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    let parsed = if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        toml::from_str(text).map_err(|error| (error.span().map_or(0, |span| span.start), error.message().to_owned()))
    } else {
        jsonc_parser::parse_to_serde_value(text, &Default::default())
            .map_err(|error| (error.range().start, error.kind().to_string()))
    };
    parsed.map_err(|(offset, message)| {
        let before = &text[..text.floor_char_boundary(offset)];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        anyhow!("{}:{line}:{column}: {message}", path.display())
    })
}

impl File {
    /// The environment's remaining sections, any of which may declare a binding.
    pub fn sections(&self, environment: Option<&str>) -> impl Iterator<Item = (&String, &Value)> {
        let named = environment.and_then(|name| self.whole.get("env")?.get(name)?.as_object());
        let own = named.unwrap_or(&self.whole);
        let inherited = |key: &String| INHERITED_BINDINGS.contains(&key.as_str()) && !own.contains_key(key);
        let inherited: Vec<_> = self.whole.iter().filter(|(key, _)| inherited(key)).collect();
        own.iter().filter(|(key, _)| !NO_OTHER_BINDINGS.contains(&key.as_str())).chain(inherited)
    }
}

impl Consumer {
    /// Whether the queue calls this Worker, rather than being pulled over HTTP.
    pub fn pushes(&self) -> bool {
        self.kind.as_deref() != Some("http_pull")
    }
}
