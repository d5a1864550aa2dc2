//! Writes `x.props.goals.lean`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use eutaxy_host::files;
use eutaxy_ir::Program;
use eutaxy_lean::goal_file::{Goals, Hashes};

pub struct SpecFiles {
    /// `x.ts`, which may be missing.
    pub module: PathBuf,
    /// `x.props.ts`.
    pub spec: PathBuf,
}

pub struct OpenGoal {
    pub property: String,
    pub file: PathBuf,
    pub statement: String,
}

pub(super) fn digest(text: &str) -> String {
    files::sha256_hex(text)
}

impl SpecFiles {
    pub fn proofs(&self) -> PathBuf {
        self.spec.with_extension("lean")
    }

    /// Of the text as Git stores it, so that a checkout with other line ends keeps its proofs.
    pub(super) fn hashes(&self) -> Result<Hashes> {
        let hash = |path: &Path| anyhow::Ok(digest(&files::read_text(path)?.replace("\r\n", "\n")));
        Ok(Hashes {
            module: if self.module.exists() { hash(&self.module)? } else { digest("") },
            spec: hash(&self.spec)?,
        })
    }
}

/// `claims` are indices. With none, the goal file of an earlier run is removed.
pub fn write_goals(files: &SpecFiles, program: &Program, claims: &[usize]) -> Result<Vec<OpenGoal>> {
    let file = files.spec.with_extension("goals.lean");
    let goals = Goals::new(program, claims);
    if goals.goals.is_empty() {
        if file.exists() {
            fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        }
    } else {
        files::write_atomic(&file, goals.file(&files.hashes()?, digest))?;
    }
    let open = goals.goals.into_iter().map(|goal| OpenGoal {
        property: goal.property,
        file: file.clone(),
        statement: goal.statement,
    });
    Ok(open.collect())
}
