//! The Workers of a scenario, with their configs and the files that their bindings start from.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::Serialize;

use super::bundle::{Bundle, Bundler};
use super::sources::{Sources, WorkerSource};
use crate::files;
use crate::wrangler::{self, BindingKind, WranglerConfig};

/// Serialises to the `Manifest` of `runtime/js/src/workers/platform.ts`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Deployment {
    /// The scenario's Worker first. In each, `main` is the entry to run.
    pub configs: Vec<WranglerConfig>,
    setup_workers: Vec<Option<usize>>,
    files: IndexMap<String, String>,
}

impl Deployment {
    pub(super) fn gather(sources: &Sources, wrangler: Option<&Path>) -> Result<Deployment> {
        let folder = &sources.folder;
        let resolve = |path: &String| sources.resolve(path);
        let load = |source: &WorkerSource, path: &Path| -> Result<WranglerConfig> {
            let mut config = wrangler::load(path, source.env.as_deref())?;
            config.main = source.entry.as_ref().map(resolve).or(config.main);
            Ok(config)
        };

        let path = wrangler.map(files::absolute).or_else(|| sources.worker.config.as_ref().map(resolve));
        let path = path.or_else(|| wrangler::find(folder)).with_context(|| {
            format!(
                "there is no wrangler config in {} or above it; name one with `worker.config` or --wrangler",
                folder.display()
            )
        })?;
        let mut configs = vec![load(&sources.worker, &path)?];
        let mut setup_workers = Vec::new();
        for source in &sources.workers {
            let Some(source) = source else {
                setup_workers.push(None);
                continue;
            };
            let config = load(source, &resolve(source.config.as_ref().context("a callee needs its `config`")?))?;
            // A callee that calls back, or is bound twice, is still one Worker.
            let known = configs.iter().position(|other| other.path == config.path);
            setup_workers.push(Some(known.unwrap_or(configs.len())));
            configs.extend(known.is_none().then_some(config));
        }

        let mut texts = IndexMap::new();
        for file in &sources.files {
            texts.insert(file.clone(), files::read_text(&resolve(file))?);
        }
        for binding in configs.iter().flat_map(|config| &config.bindings) {
            let BindingKind::D1 { migrations, .. } = &binding.kind else { continue };
            for file in migrations {
                texts.insert(file.display().to_string(), files::read_text(file)?);
            }
        }
        Ok(Deployment { configs, setup_workers, files: texts })
    }

    /// One bundle for each Worker. The core is observed in all of them.
    pub(super) fn bundle(&self, bundler: &Bundler, specs: &[PathBuf]) -> Result<Vec<Bundle>> {
        let bundles = self.configs.iter().enumerate().map(|(index, config)| {
            let entry = config.main.as_ref().with_context(|| {
                format!("{} has no `main`; name the Worker's module with `worker.entry`", config.path.display())
            })?;
            ensure!(entry.is_file(), "the Worker's module {} does not exist", entry.display());
            bundler.worker(&format!("worker-{index}"), entry, config, specs)
        });
        bundles.collect()
    }
}
