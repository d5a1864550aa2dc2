//! The salsa database, and its only inputs: each file's text, and where its imports lead.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use eutaxy_ir::Span;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use salsa::Setter;

use crate::syntax::Syntax;
use crate::{Project, Resolved};

pub use salsa::Database as Db;

#[salsa::input(debug)]
pub struct File {
    pub path: Arc<str>,
    pub text: Arc<str>,
    /// By specifier.
    pub imports: BTreeMap<String, Target>,
    /// By property: a file that declares the type `Supplied`, the tuple of its parameters.
    pub supplied: BTreeMap<String, File>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    File(File),
    /// `eutaxy/spec`
    SpecLibrary,
    Package,
    /// With the reason.
    Missing(String),
}

#[salsa::tracked]
pub fn syntax(db: &dyn Db, file: File) -> Syntax {
    Syntax::parse(file.path(db), file.text(db))
}

/// `file` and all that it imports, at any depth.
#[salsa::tracked]
pub fn imported_files(db: &dyn Db, file: File) -> Vec<File> {
    let mut files = IndexSet::from([file]);
    let mut next = 0;
    while let Some(file) = files.get_index(next) {
        let targets = file.imports(db).values();
        files.extend(targets.filter_map(|target| if let Target::File(file) = target { Some(*file) } else { None }));
        next += 1;
    }
    files.into_iter().collect()
}

impl File {
    pub fn span(self, db: &dyn Db, span: swc_core::common::Span) -> Span {
        crate::syntax::span(self.path(db), span)
    }
}

#[salsa::db]
pub struct Database {
    storage: salsa::Storage<Self>,
    files: FxHashMap<String, File>,
    /// `None` until someone asks, so that a long-lived database keeps no list.
    executed: Arc<Mutex<Option<Vec<String>>>>,
}

#[salsa::db]
impl salsa::Database for Database {}

impl Default for Database {
    fn default() -> Self {
        let executed = Arc::<Mutex<Option<Vec<String>>>>::default();
        let log = executed.clone();
        let on_event = move |event: salsa::Event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind
                && let Some(log) = log.lock().expect("logging does not panic").as_mut()
            {
                log.push(format!("{database_key:?}"));
            }
        };
        Self { storage: salsa::Storage::new(Some(Box::new(on_event))), files: FxHashMap::default(), executed }
    }
}

impl Database {
    pub fn take_executed(&mut self) -> Vec<String> {
        self.executed.lock().expect("logging does not panic").replace(Vec::new()).unwrap_or_default()
    }

    /// The file at `path`, empty until it is given a text.
    pub fn file(&mut self, path: &str) -> File {
        if let Some(file) = self.files.get(path) {
            return *file;
        }
        // At the lowest durability, salsa forgets a query that a few revisions have not used, and loading any other
        // file is a revision.
        let file = File::builder(path.into(), "".into(), BTreeMap::new(), BTreeMap::new());
        let file = file.durability(salsa::Durability::MEDIUM).new(self);
        self.files.insert(path.into(), file);
        file
    }

    pub fn set_text(&mut self, path: &str, text: &str) -> File {
        let file = self.file(path);
        if &**file.text(self) != text {
            file.set_text(self).to(text.into());
        }
        file
    }

    /// Brings `path` and all that it imports up to date.
    pub fn load(&mut self, project: &dyn Project, path: &str) -> Result<File, String> {
        let root = self.set_text(path, &project.read(path)?);
        let mut loaded = FxHashMap::from_iter([(path.to_owned(), Target::File(root))]);
        let mut pending = vec![root];
        while let Some(file) = pending.pop() {
            let mut imports = BTreeMap::new();
            for specifier in syntax(self, file).specifiers.keys().cloned().collect::<Vec<_>>() {
                let resolved = (specifier != "eutaxy/spec").then(|| project.resolve(file.path(self), &specifier));
                let target = match resolved {
                    None => Target::SpecLibrary,
                    Some(Resolved::Package) => Target::Package,
                    Some(Resolved::Missing(reason)) => Target::Missing(reason),
                    Some(Resolved::File(path)) => {
                        let read = |path: &String| {
                            let file = project.read(path).map(|text| self.set_text(path, &text));
                            pending.extend(file.iter());
                            file.map_or_else(Target::Missing, Target::File)
                        };
                        loaded.entry(path).or_insert_with_key(read).clone()
                    }
                };
                imports.insert(specifier, target);
            }
            if *file.imports(self) != imports {
                file.set_imports(self).to(imports);
            }
        }
        Ok(root)
    }
}
