//! The per-user folder that holds toolchains and anything else that can be made again.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files;

/// `EUTAXY_CACHE_DIR`, else `eutaxy` in the platform's cache folder. It may not exist yet.
pub fn root() -> Result<PathBuf> {
    match std::env::var_os("EUTAXY_CACHE_DIR").filter(|path| !path.is_empty()) {
        Some(path) => Ok(files::absolute(Path::new(&path))),
        None => Ok(dirs::cache_dir().context("this user has no cache folder; set EUTAXY_CACHE_DIR")?.join("eutaxy")),
    }
}

/// A folder of the cache, created if it is missing.
pub fn folder(relative: impl AsRef<Path>) -> Result<PathBuf> {
    let path = root()?.join(relative);
    fs::create_dir_all(&path).with_context(|| unwritable(&path))?;
    Ok(path)
}

/// A folder of the cache, which `fill` makes unless it is there already.
pub fn ensure(relative: impl AsRef<Path>, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let path = root()?.join(relative);
    if !path.is_dir() {
        install(&path, Existing::Keep, fill)?;
    }
    Ok(path)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Existing {
    Keep,
    Replace,
}

/// Has `fill` write into an empty folder, and renames that into place last, so `path` is whole or absent.
/// Processes take turns through a lock, which the system drops if its holder dies.
pub(crate) fn install(path: &Path, existing: Existing, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let (parent, name) = path.parent().zip(path.file_name()).context("a cache entry needs a name")?;
    let beside = |suffix: &str| parent.join(format!(".{}.{suffix}", name.display()));
    fs::create_dir_all(parent).with_context(|| unwritable(parent))?;
    let lock = File::create(beside("lock")).with_context(|| unwritable(parent))?;
    lock.lock().with_context(|| format!("cannot lock {}", path.display()))?;
    if existing == Existing::Keep && path.is_dir() {
        return Ok(());
    }

    // Only the lock's holder uses this folder, so anything in it was left by an interrupted install.
    let work = beside("partial");
    let _ = fs::remove_dir_all(&work);
    let staging = work.join("new");
    fs::create_dir_all(&staging).with_context(|| unwritable(parent))?;
    let outcome = fill(&staging).and_then(|()| {
        if path.exists() {
            fs::rename(path, work.join("old")).with_context(|| unwritable(parent))?;
        }
        fs::rename(&staging, path).with_context(|| unwritable(parent))
    });
    let _ = fs::remove_dir_all(&work);
    outcome
}

fn unwritable(path: &Path) -> String {
    format!("cannot write to the cache at {} (EUTAXY_CACHE_DIR moves it)", path.display())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn racing_installers_fill_once() {
        let cache = tempfile::tempdir().unwrap();
        let path = cache.path().join("tool");
        let fills = AtomicUsize::new(0);
        let fill = |staging: &Path| {
            fills.fetch_add(1, Ordering::SeqCst);
            Ok(fs::write(staging.join("file"), "whole")?)
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    install(&path, Existing::Keep, fill).unwrap();
                    assert_eq!(fs::read_to_string(path.join("file")).unwrap(), "whole");
                });
            }
        });
        assert_eq!(fills.into_inner(), 1);
    }

    #[test]
    fn a_failed_replacement_keeps_the_old_entry() {
        let cache = tempfile::tempdir().unwrap();
        let path = cache.path().join("tool");
        install(&path, Existing::Keep, |staging| Ok(fs::write(staging.join("file"), "old")?)).unwrap();
        let failed = install(&path, Existing::Replace, |staging| {
            fs::write(staging.join("file"), "half")?;
            anyhow::bail!("interrupted")
        });
        assert!(failed.is_err());
        assert_eq!(fs::read_to_string(path.join("file")).unwrap(), "old");
    }
}
