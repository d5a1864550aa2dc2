//! What a Worker finds on `env`, besides its variables.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::{Storage, raw};
use crate::files;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Binding {
    pub name: String,
    #[serde(flatten)]
    pub kind: BindingKind,
}

/// `scriptName` is set only where the class belongs to another Worker.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum BindingKind {
    D1 {
        database_id: Option<String>,
        migrations: Vec<PathBuf>,
    },
    Kv {
        id: Option<String>,
    },
    R2 {
        bucket_name: Option<String>,
    },
    Queue {
        queue: String,
    },
    DurableObject {
        class_name: String,
        script_name: Option<String>,
        storage: Storage,
    },
    Service {
        service: String,
        entrypoint: Option<String>,
        #[ts(type = "unknown")]
        props: Option<Value>,
    },
    Workflow {
        workflow_name: String,
        class_name: String,
        script_name: Option<String>,
    },
    RateLimit {
        limit: u32,
        period: u32,
    },
    /// Any other binding, of today or of a later wrangler, with the section that declares it.
    Other {
        section: String,
        #[ts(type = "unknown")]
        settings: Value,
    },
}

pub(super) struct Worker<'a> {
    pub name: &'a str,
    pub directory: &'a Path,
    pub durable_classes: &'a IndexMap<String, Storage>,
}

pub(super) fn collect<'a>(
    worker: &Worker,
    known: &raw::Environment,
    sections: impl Iterator<Item = (&'a String, &'a Value)>,
) -> Result<Vec<Binding>> {
    let foreign = |script: &Option<String>| script.clone().filter(|script| script != worker.name);
    let mut bindings = Vec::new();
    let mut add = |name: &str, kind| bindings.push(Binding { name: name.to_owned(), kind });
    for d1 in &known.d1_databases {
        let migrations = migration_files(worker.directory, d1)?;
        add(&d1.binding, BindingKind::D1 { database_id: d1.database_id.clone(), migrations });
    }
    for kv in &known.kv_namespaces {
        add(&kv.binding, BindingKind::Kv { id: kv.id.clone() });
    }
    for r2 in &known.r2_buckets {
        add(&r2.binding, BindingKind::R2 { bucket_name: r2.bucket_name.clone() });
    }
    for raw::Producer { binding, queue } in &known.queues.producers {
        add(binding, BindingKind::Queue { queue: queue.as_ref().unwrap_or(binding).clone() });
    }
    for raw::DurableObject { name, class_name, script_name } in &known.durable_objects.bindings {
        let storage = worker.durable_classes.get(class_name).copied().unwrap_or(Storage::Sqlite);
        let (class_name, script_name) = (class_name.clone(), foreign(script_name));
        add(name, BindingKind::DurableObject { class_name, script_name, storage });
    }
    for raw::Service { binding, service, entrypoint, props } in &known.services {
        let (service, entrypoint, props) = (service.clone(), entrypoint.clone(), props.clone());
        add(binding, BindingKind::Service { service, entrypoint, props });
    }
    for raw::Workflow { binding, name, class_name, script_name } in &known.workflows {
        let (workflow_name, class_name, script_name) = (name.clone(), class_name.clone(), foreign(script_name));
        add(binding, BindingKind::Workflow { workflow_name, class_name, script_name });
    }
    for limiter in &known.ratelimits {
        add(&limiter.name, rate_limit(limiter));
    }
    for (section, value) in sections {
        for (name, settings) in named_entries(section, value) {
            let other = BindingKind::Other { section: section.clone(), settings: settings.clone() };
            // Before `ratelimits` existed, a limiter was an `unsafe` binding.
            let limiter = raw::RateLimit::deserialize(settings).ok().filter(|_| settings["type"] == "ratelimit");
            add(name, limiter.as_ref().map_or(other, rate_limit));
        }
    }
    Ok(bindings)
}

fn rate_limit(limiter: &raw::RateLimit) -> BindingKind {
    BindingKind::RateLimit { limit: limiter.simple.limit, period: limiter.simple.period }
}

/// Nearly every section names its bindings in a `binding` field, so one that is new to us is kept too.
fn named_entries<'a>(section: &str, value: &'a Value) -> Vec<(&'a str, &'a Value)> {
    let (field, entries) = match section {
        "wasm_modules" | "text_blobs" | "data_blobs" => {
            return value.as_object().into_iter().flatten().map(|(name, file)| (name.as_str(), file)).collect();
        }
        "unsafe" | "logfwdr" => ("name", &value["bindings"]),
        "send_email" => ("name", value),
        _ => ("binding", value),
    };
    let entries = entries.as_array().map_or(std::slice::from_ref(entries), Vec::as_slice);
    entries.iter().filter_map(|entry| Some((entry[field].as_str()?, entry))).collect()
}

/// In the order that wrangler applies them: by leading number, then by name.
fn migration_files(directory: &Path, d1: &raw::D1) -> Result<Vec<PathBuf>> {
    let folder = files::absolute(&directory.join(d1.migrations_dir.as_deref().unwrap_or("migrations")));
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let pattern = match &d1.migrations_pattern {
        Some(pattern) => files::relative(&folder, &directory.join(pattern)),
        None => "./*.sql".to_owned(),
    };
    let matcher = OverrideBuilder::new(&folder).add(pattern.trim_start_matches('.')).and_then(|globs| globs.build());
    let matcher = matcher.with_context(|| format!("bad `migrations_pattern` on {}", d1.binding))?;
    let mut paths = Vec::new();
    for entry in WalkBuilder::new(&folder).standard_filters(false).overrides(matcher).build() {
        paths.extend(Some(entry?.into_path()).filter(|path| path.is_file()));
    }
    paths.sort_by_cached_key(|path| {
        let name = path.strip_prefix(&folder).unwrap_or(path).to_string_lossy().into_owned();
        let digits: String = name.chars().take_while(char::is_ascii_digit).collect();
        (digits.parse().unwrap_or(u128::MAX), name)
    });
    Ok(paths)
}
