//! Finding spec files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use eutaxy_ir::Value;
use indexmap::IndexMap;

const SPEC_SUFFIX: &str = ".props.ts";
const MODULE_EXTENSIONS: [&str; 5] = ["ts", "tsx", "mts", "js", "mjs"];

/// A module and its spec file.
#[derive(Clone, Debug)]
pub struct Target {
    /// It need not exist, for a spec file may import what it likes.
    pub module: PathBuf,
    pub spec: PathBuf,
    /// By function, the argument lists that a simulation passed to it.
    pub observed: IndexMap<String, Vec<Vec<Value>>>,
}

impl Target {
    /// `None` if the module has no spec file.
    pub fn of_module(module: &Path) -> Result<Option<Self>> {
        ensure!(module.is_file(), "the module {} does not exist", module.display());
        let spec = module.with_extension(&SPEC_SUFFIX[1..]);
        Ok(spec.is_file().then(|| Self { module: module.to_owned(), spec, observed: IndexMap::new() }))
    }

    /// `None` if the name is not that of a spec file.
    pub fn of_spec(spec: &Path) -> Option<Self> {
        let name = spec.file_name()?.to_str()?;
        let (stem, suffix) = name.split_at_checked(name.len().checked_sub(SPEC_SUFFIX.len())?)?;
        let mut modules = MODULE_EXTENSIONS.iter().map(|extension| spec.with_file_name(format!("{stem}.{extension}")));
        let module = modules.clone().find(|module| module.is_file()).or(modules.next())?;
        let is_spec = suffix.eq_ignore_ascii_case(SPEC_SUFFIX) && !name.starts_with('.');
        is_spec.then(|| Self { module, spec: spec.to_owned(), observed: IndexMap::new() })
    }

    /// Those that `path` names: a spec file, a module, or a folder. There is at least one.
    pub fn named_by(path: &Path) -> Result<Vec<Self>> {
        let kind = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        if kind.is_file() {
            let target = Self::of_spec(path).or(Self::of_module(path)?);
            return Ok(vec![
                target.with_context(|| format!("{} is no spec file, and has none beside it", path.display()))?,
            ]);
        }
        let targets = Self::under(path)?;
        ensure!(
            !targets.is_empty(),
            "no spec file under {}; the properties of `x.ts` go in `x{SPEC_SUFFIX}` beside it",
            path.display()
        );
        Ok(targets)
    }

    /// In order of path. Leaves out packages, hidden files and what git ignores, and follows no link to a folder.
    pub fn under(folder: &Path) -> Result<Vec<Self>> {
        let mut targets = Vec::new();
        for entry in walk(folder) {
            let entry = entry.with_context(|| format!("cannot search {}", folder.display()))?;
            targets.extend(Self::of_spec(entry.path()).filter(|_| !entry.path().is_dir()));
        }
        Ok(targets)
    }
}

/// The files and folders that belong to the project.
pub fn walk(folder: &Path) -> ignore::Walk {
    // A user's global rules would make the report differ between machines.
    let mut builder = ignore::WalkBuilder::new(folder);
    builder.git_global(false).git_exclude(false).sort_by_file_name(Ord::cmp);
    builder.filter_entry(|entry| entry.file_name() != "node_modules").build()
}
