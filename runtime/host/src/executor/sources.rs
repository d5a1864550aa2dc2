//! The files that a scenario refers to, as `runtime/js/src/kernel/server.ts` reports them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::files;

/// Paths are as the scenario wrote them.
#[derive(Debug, Deserialize)]
pub(super) struct Sources {
    pub worker: WorkerSource,
    specs: Vec<String>,
    pub files: Vec<String>,
    /// For each piece of setup, the Worker that it brings in.
    pub workers: Vec<Option<WorkerSource>>,
    /// The scenario's.
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Sources {
    pub(super) fn parse(json: &str, scenario: &Path) -> Result<Sources> {
        let sources = Sources { folder: scenario.with_file_name(""), ..serde_json::from_str(json)? };
        for module in sources.spec_modules() {
            ensure!(module.is_file(), "the scenario's `specs` lists {}, which does not exist", module.display());
        }
        Ok(sources)
    }

    pub(super) fn resolve(&self, path: &str) -> PathBuf {
        files::absolute(&self.folder.join(path))
    }

    pub(super) fn spec_modules(&self) -> Vec<PathBuf> {
        self.specs.iter().map(|path| self.resolve(path)).collect()
    }
}

#[derive(Debug, Deserialize)]
pub(super) struct WorkerSource {
    pub entry: Option<String>,
    pub config: Option<String>,
    pub env: Option<String>,
}
