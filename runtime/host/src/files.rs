//! Reading and writing the user's files.

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

/// A UTF-8 file's text, without its byte order mark. Line endings stay as they are.
pub fn read_text(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).map_err(|error| match error.kind() {
        ErrorKind::InvalidData => anyhow!("{} is not UTF-8 text; save it as UTF-8", path.display()),
        _ => anyhow!("cannot read {}: {error}", path.display()),
    })?;
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

/// Replaces or creates a file, and its folder. A reader sees the old contents or the new, never a part.
pub fn write_atomic(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    // Renaming over a link would replace the link, and over a device (`/dev/stdout`) the device.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let written = if target.exists() && !target.is_file() {
        fs::write(path, contents)
    } else {
        stage(&target, contents.as_ref()).and_then(|file| file.persist(&target).map(drop).map_err(Into::into))
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Like [`write_atomic`], but refuses to replace a file.
pub fn write_new(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let file = stage(path, contents.as_ref()).with_context(|| format!("cannot write {}", path.display()))?;
    file.persist_noclobber(path).map(drop).map_err(|failure| match failure.error.kind() {
        ErrorKind::AlreadyExists => anyhow!("{} exists already, and was left as it is", path.display()),
        _ => anyhow!("cannot write {}: {}", path.display(), failure.error),
    })
}

fn stage(path: &Path, contents: &[u8]) -> std::io::Result<NamedTempFile> {
    let folder = std::path::absolute(path)?.with_file_name("");
    fs::create_dir_all(&folder)?;
    let permissions = fs::metadata(path).map_or(Permissions::from_mode(0o666), |existing| existing.permissions());
    let mut file = tempfile::Builder::new().prefix(".eutaxy-").permissions(permissions).tempfile_in(folder)?;
    file.write_all(contents)?;
    Ok(file)
}

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// An absolute path with no `.` or `..` in it. Links are not followed, and the file need not exist.
pub fn absolute(path: &Path) -> PathBuf {
    let start = if path.is_absolute() { PathBuf::new() } else { std::env::current_dir().unwrap_or_default() };
    path.components().fold(start, |mut whole, component| {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(whole.pop()),
            other => whole.push(other),
        }
        whole
    })
}

/// The way from a folder to a file, as an import spells it: `./x` or `../x`.
pub fn relative(from_folder: &Path, to: &Path) -> String {
    let (from, to) = (absolute(from_folder), absolute(to));
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let rest: PathBuf = to.components().skip(shared).collect();
    match from.components().count() - shared {
        0 => format!("./{}", rest.display()),
        ups => format!("{}{}", "../".repeat(ups), rest.display()),
    }
}

/// For tests: a checked-in file must hold what its generator gives now. `EUTAXY_BLESS=1` rewrites it.
#[track_caller]
pub fn assert_generated(path: impl AsRef<Path>, generated: &str) {
    let path = path.as_ref();
    if read_text(path).is_ok_and(|text| text.lines().eq(generated.lines())) {
        return;
    }
    let blessed = std::env::var_os("EUTAXY_BLESS").is_some();
    assert!(blessed, "{} is out of date; run this test again with EUTAXY_BLESS=1", path.display());
    write_atomic(path, generated).expect("the generated file is writable");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_loses_its_byte_order_mark_and_utf16_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a b.ts");
        fs::write(&path, "\u{feff}one\r\ntwo").unwrap();
        assert_eq!(read_text(&path).unwrap(), "one\r\ntwo");
        fs::write(&path, b"\xff\xfeo\0n\0e\0").unwrap();
        assert!(read_text(&path).unwrap_err().to_string().ends_with("a b.ts is not UTF-8 text; save it as UTF-8"));
    }

    #[test]
    fn only_write_atomic_replaces_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/file");
        write_new(&path, "first").unwrap();
        assert!(write_new(&path, "second").unwrap_err().to_string().contains("exists already"));
        assert_eq!(read_text(&path).unwrap(), "first");
        write_atomic(&path, "third").unwrap();
        assert_eq!(read_text(&path).unwrap(), "third");
        assert_eq!(fs::read_dir(folder.path().join("new")).unwrap().count(), 1);
    }

    #[test]
    fn relative_paths_read_as_imports() {
        assert_eq!(relative(Path::new("/a/b"), Path::new("/a/b/c.ts")), "./c.ts");
        assert_eq!(relative(Path::new("/a/b/./t"), Path::new("/a/x/../d/c.ts")), "../../d/c.ts");
    }
}
