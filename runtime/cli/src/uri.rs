//! Paths as URIs, for editors and SARIF.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn escape(path: &str) -> String {
    utf8_percent_encode(path, ESCAPED).to_string()
}

pub fn of_path(path: &Path) -> String {
    format!("file://{}", escape(&path.to_string_lossy()))
}

/// `None` for anything but a local file.
pub fn to_path(uri: &str) -> Option<PathBuf> {
    let path = uri.strip_prefix("file:")?;
    let path = path.strip_prefix("//localhost").or(path.strip_prefix("//")).unwrap_or(path);
    Some(percent_decode_str(path).decode_utf8().ok().filter(|path| path.starts_with('/'))?.into_owned().into())
}
