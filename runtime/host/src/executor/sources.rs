//! The files that a scenario refers to, as `runtime/js/src/kernel/server.ts` reports them.

use serde::Deserialize;

/// Paths are as the scenario wrote them.
#[derive(Debug, Deserialize)]
pub(super) struct Sources {
    pub worker: WorkerSource,
    pub specs: Vec<String>,
    pub files: Vec<String>,
    /// For each piece of setup, the Worker that it brings in.
    pub workers: Vec<Option<WorkerSource>>,
}

#[derive(Debug, Deserialize)]
pub(super) struct WorkerSource {
    pub entry: Option<String>,
    pub config: Option<String>,
    pub env: Option<String>,
}
