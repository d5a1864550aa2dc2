//! The TypeScript half (`runtime/js/src`), carried inside the binary.

use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::cache;

#[derive(rust_embed::Embed)]
#[folder = "../js/src"]
struct Sources;

/// A folder of the cache that holds the sources. It is named by their hash, so versions never mix.
pub fn root() -> Result<PathBuf> {
    static ROOT: OnceLock<PathBuf> = OnceLock::new();
    if let Some(root) = ROOT.get() {
        return Ok(root.clone());
    }
    let mut sources: Vec<_> = Sources::iter().filter_map(|name| Some((Sources::get(&name)?, name))).collect();
    sources.sort_by(|(_, a), (_, b)| a.cmp(b));
    let mut hash = Sha256::new();
    for (file, name) in &sources {
        hash.update(name.as_bytes());
        hash.update(file.metadata.sha256_hash());
    }
    let root = cache::ensure(format!("js/{}", hex::encode(&hash.finalize()[..8])), |staging| {
        // These two stop bundlers from applying the settings of a project that happens to hold the cache.
        fs::write(staging.join("package.json"), r#"{ "type": "module" }"#)?;
        fs::write(staging.join("tsconfig.json"), r#"{ "compilerOptions": { "target": "es2024" } }"#)?;
        for (file, name) in &sources {
            let path = staging.join(name.as_ref());
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(path, &file.data)?;
        }
        Ok(())
    })?;
    Ok(ROOT.get_or_init(|| root).clone())
}
