//! The user's files for one run: each is read once, so that the IR, the bundle and the cache key see the same text.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use eutaxy_frontend::{Project, Resolved};
use eutaxy_host::files;
use eutaxy_ir::Span;
use eutaxy_report::{Diagnostic, Place, Severity, SourceFile};
use oxc_resolver::{ResolveError, ResolveOptions, Resolver, TsconfigDiscovery};

use crate::lock;

const MAX_FILE_BYTES: u64 = 16 << 20;
const SOURCE_EXTENSIONS: [&str; 6] = ["ts", "tsx", "mts", "js", "mjs", "json"];

/// Unsaved text, by the file's real path.
pub type Buffers = HashMap<PathBuf, Arc<str>>;

pub struct Workspace {
    base: PathBuf,
    resolver: Resolver,
    buffers: Buffers,
    texts: Mutex<HashMap<String, Result<Arc<str>, String>>>,
    sources: Mutex<HashMap<Arc<str>, Arc<SourceFile>>>,
}

pub enum Import {
    Source(String),
    /// One of Node's modules, with its `node:` prefix.
    BuiltIn(String),
    /// A package or an asset, which the bundler finds and the frontend never reads.
    Other,
    Missing(String),
}

impl Workspace {
    /// Reports name files from `base`.
    pub fn new(base: &Path, buffers: Buffers) -> Self {
        let list = |items: &[&str]| items.iter().map(|&item| item.to_owned()).collect::<Vec<_>>();
        let resolver = Resolver::new(ResolveOptions {
            tsconfig: Some(TsconfigDiscovery::Auto),
            extensions: list(&[".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".json", ".d.ts"]),
            extension_alias: vec![
                (".js".into(), list(&[".ts", ".tsx", ".js", ".jsx", ".d.ts"])),
                (".mjs".into(), list(&[".mts", ".mjs", ".d.mts"])),
                (".cjs".into(), list(&[".cts", ".cjs"])),
            ],
            condition_names: list(&["import", "node"]),
            main_fields: list(&["module", "main", "types"]),
            builtin_modules: true,
            ..ResolveOptions::default()
        });
        Self { base: real_path(base), resolver, buffers, texts: Mutex::default(), sources: Mutex::default() }
    }

    pub fn text(&self, path: &str) -> Result<Arc<str>, String> {
        let read = || match self.buffers.get(Path::new(path)) {
            Some(buffer) => Ok(buffer.clone()),
            None if std::fs::metadata(path).is_ok_and(|file| file.len() > MAX_FILE_BYTES) => {
                Err(format!("{path} is over the limit of {} MB for a source file", MAX_FILE_BYTES >> 20))
            }
            None => files::read_text(Path::new(path)).map(Arc::from).map_err(|error| error.to_string()),
        };
        lock(&self.texts).entry(path.to_owned()).or_insert_with(read).clone()
    }

    pub fn is_unsaved(&self, path: &str) -> bool {
        let path = Path::new(path);
        self.buffers.get(path).is_some_and(|buffer| !files::read_text(path).is_ok_and(|saved| saved == **buffer))
    }

    /// The one resolution that both the frontend and the bundler follow.
    pub fn import(&self, importer: &str, specifier: &str) -> Import {
        match self.resolver.resolve_file(importer, specifier) {
            Ok(resolution) => {
                let path = resolution.path();
                let is_source = path.extension().is_some_and(|it| SOURCE_EXTENSIONS.iter().any(|known| it == *known));
                match path.to_str() {
                    Some(text) if is_source && !is_in_package(path) => Import::Source(text.to_owned()),
                    _ => Import::Other,
                }
            }
            Err(ResolveError::Builtin { resolved, .. }) => Import::BuiltIn(resolved),
            Err(error @ ResolveError::TsconfigLoadFailed { .. }) => Import::Missing(error.to_string()),
            Err(_) if !specifier.starts_with(['.', '/']) => Import::Other,
            Err(ResolveError::NotFound(_) | ResolveError::ExtensionAlias(..)) => {
                Import::Missing(format!("cannot find the file `{specifier}`"))
            }
            Err(error) => Import::Missing(format!("cannot resolve `{specifier}`: {error}")),
        }
    }

    /// What reports call a file.
    pub fn name(&self, path: &Path) -> String {
        let relative = files::relative(&self.base, &real_path(path));
        relative.strip_prefix("./").unwrap_or(&relative).to_owned()
    }

    pub fn place(&self, span: &Span) -> Place {
        let source = || {
            let (path, text) = (Path::new(&*span.file), self.text(&span.file).unwrap_or_default());
            SourceFile::new(path.to_owned(), self.name(path), text)
        };
        lock(&self.sources)
            .entry(span.file.clone())
            .or_insert_with(source)
            .place(span.start as usize..span.end as usize)
    }

    pub fn diagnostic(&self, diagnostic: &eutaxy_ir::Diagnostic) -> Diagnostic {
        let severity = match diagnostic.severity {
            eutaxy_ir::Severity::Error => Severity::Error,
            eutaxy_ir::Severity::Unsupported => Severity::Hint,
        };
        let (message, help) = (diagnostic.message.clone(), diagnostic.help.clone());
        Diagnostic { severity, message, help, place: self.place(&diagnostic.span) }
    }
}

impl Project for Workspace {
    fn read(&self, path: &str) -> Result<String, String> {
        self.text(path).map(|text| text.to_string())
    }

    fn resolve(&self, importer: &str, specifier: &str) -> Resolved {
        match self.import(importer, specifier) {
            Import::Source(path) => Resolved::File(path),
            Import::BuiltIn(_) | Import::Other => Resolved::Package,
            Import::Missing(reason) => Resolved::Missing(reason),
        }
    }
}

/// With links followed, as the resolver names files. The file itself need not exist.
pub fn real_path(path: &Path) -> PathBuf {
    let path = files::absolute(path);
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or(path)
}

pub fn is_in_package(path: &Path) -> bool {
    path.components().any(|component| component.as_os_str() == "node_modules")
}
