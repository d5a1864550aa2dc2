//! From a JavaScript stack back to the user's own line.

use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use oxc_sourcemap::OwnedSourceMap;

use super::bundle::{Bundle, package_of};
use crate::{files, js};

/// Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// Absolute.
    pub file: PathBuf,
    pub line: u32,
    pub column: u32,
}

#[derive(Default)]
pub(super) struct Sites(Vec<Mapped>);

struct Mapped {
    name: String,
    lines: Vec<Option<u32>>,
    map_path: PathBuf,
    /// Read on first use, since a search that finds nothing needs none.
    map: OnceLock<Option<OwnedSourceMap>>,
}

impl Sites {
    pub(super) fn add(&mut self, bundle: &Bundle) {
        let Bundle { name, lines, source_map, .. } = bundle;
        let (name, lines, map_path) = (name.clone(), lines.clone(), source_map.clone());
        self.0.push(Mapped { name, lines, map_path, map: OnceLock::new() });
    }

    pub(super) fn locate(&self, stack: &str) -> Option<SourceLine> {
        let own = js::root().ok()?;
        stack.lines().find_map(|frame| {
            // A frame ends in `worker-0.js:12:34`, perhaps in brackets.
            let mut parts = frame.trim_end_matches(')').rsplitn(3, ':');
            let (column, line): (u32, usize) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
            let rest = parts.next()?;
            let bundle = self.0.iter().find(|bundle| rest.ends_with(&bundle.name))?;
            bundle.original(line, column).filter(|at| !at.file.starts_with(&own))
        })
    }
}

impl Mapped {
    fn original(&self, line: usize, column: u32) -> Option<SourceLine> {
        let line = (*self.lines.get(line.checked_sub(1)?)?)?;
        let read = || OwnedSourceMap::from_json_string(&fs::read_to_string(&self.map_path).ok()?).ok();
        let map = self.map.get_or_init(read).as_ref()?.as_source_map();
        let token = map.lookup_token(&map.generate_lookup_table(), line, column.saturating_sub(1))?;
        let source = map.get_source(token.get_source_id()?).filter(|source| package_of(source).is_none())?;
        Some(SourceLine {
            file: files::absolute(&self.map_path.with_file_name("").join(source)),
            line: token.get_src_line() + 1,
            column: token.get_src_col() + 1,
        })
    }
}
