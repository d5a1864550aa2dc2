//! Results by the content that they follow from. An entry that cannot be read or written is only a miss.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use eutaxy_host::{cache, files};
use serde::Serialize;
use serde::de::DeserializeOwned;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_AGE: Duration = DAY.saturating_mul(30);

pub struct Cache {
    /// `None` when the cache is off.
    folder: Option<PathBuf>,
    /// Tells builds of Eutaxy apart, since any change to it may change a result.
    build: String,
}

#[derive(Clone, Debug)]
pub struct Key {
    kind: &'static str,
    digest: String,
}

impl Cache {
    pub fn open(enabled: bool) -> Self {
        let folder = enabled.then(|| cache::folder("results").ok()).flatten();
        folder.iter().for_each(|folder| sweep(folder));
        let executable = std::env::current_exe().map(|path| identity(&path)).unwrap_or_default();
        Self { folder, build: format!("{} {executable}", env!("CARGO_PKG_VERSION")) }
    }

    /// `Debug` quotes strings, so no two lists of parts read the same.
    pub fn key(&self, kind: &'static str, parts: impl Debug) -> Key {
        Key { kind, digest: files::sha256_hex(format!("{} {parts:?}", self.build)) }
    }

    pub fn get<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        let text = files::read_text(&self.path(key)?).ok()?;
        let (checksum, json) = text.split_once('\n')?;
        (checksum == self::checksum(key, json)).then(|| serde_json::from_str(json).ok())?
    }

    pub fn put(&self, key: &Key, value: &impl Serialize) {
        if let Some((path, json)) = self.path(key).zip(serde_json::to_string(value).ok()) {
            let _ = files::write_atomic(&path, format!("{}\n{json}", checksum(key, &json)));
        }
    }

    fn path(&self, key: &Key) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{}-{}", key.kind, key.digest)))
    }
}

/// Changes when a program is replaced, without the cost of reading or running it.
pub fn identity(program: &Path) -> String {
    format!("{:?}", program.metadata().map(|file| (file.len(), file.modified().ok())).ok())
}

/// Damage that leaves valid JSON, or a file under another's name, must not pass for a proof.
fn checksum(key: &Key, json: &str) -> String {
    files::sha256_hex(format!("{}{json}", key.digest))
}

/// Removes old entries, at most once a day.
fn sweep(folder: &Path) {
    let age = |path: &Path| SystemTime::now().duration_since(path.metadata().ok()?.modified().ok()?).ok();
    let stamp = folder.join("swept");
    if age(&stamp).is_some_and(|age| age < DAY) || std::fs::write(&stamp, "").is_err() {
        return;
    }
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if age(&entry.path()).is_some_and(|age| age > MAX_AGE) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
