//! What a top-level name stands for, through imports and re-exports.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use swc_core::common::SyntaxContext;
use swc_core::ecma::ast::{Decl, Ident};

use crate::database::{Db, File, Target, syntax};
use crate::syntax::{Declaration, Export, Import};

/// A top-level declaration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Item {
    pub file: File,
    pub name: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    Value,
    Type,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meaning {
    Item(Item),
    Namespace(File),
    /// An export of `eutaxy/spec`, or all of it.
    SpecLibrary(Option<String>),
    /// From a package, or from a file that cannot be read: the specifier.
    Foreign(String),
    /// The module that it is imported from has no such export.
    NotExported,
}

impl Item {
    pub fn declaration<'db>(&self, db: &'db dyn Db) -> Option<&'db Declaration> {
        declaration(db, self.file, self.name.clone()).as_deref()
    }

    pub fn type_declarations<'db>(&self, db: &'db dyn Db) -> &'db [Decl] {
        type_declarations(db, self.file, self.name.clone())
    }
}

// These queries stand between a file's syntax and its users, so that an edit reaches only those whose name changed.

#[salsa::tracked]
fn declaration(db: &dyn Db, file: File, name: String) -> Option<Arc<Declaration>> {
    syntax(db, file).values.get(&name).cloned()
}

#[salsa::tracked]
fn type_declarations(db: &dyn Db, file: File, name: String) -> Vec<Decl> {
    syntax(db, file).types.get(&name).cloned().unwrap_or_default()
}

#[salsa::tracked]
fn outer_scopes(db: &dyn Db, file: File) -> [SyntaxContext; 2] {
    syntax(db, file).outer_scopes
}

/// Whether the name is the module's or a global, and not a local.
pub fn is_outer(db: &dyn Db, file: File, name: &Ident) -> bool {
    outer_scopes(db, file).contains(&name.ctxt)
}

/// Whether the file declares the name nowhere, not even by a `var` inside a block.
pub fn is_undeclared(db: &dyn Db, file: File, name: &Ident) -> bool {
    outer_scopes(db, file)[0] == name.ctxt
}

/// `None` for a global.
#[salsa::tracked]
pub fn lookup(db: &dyn Db, file: File, name: String, space: Space) -> Option<Meaning> {
    Search { db, space, seen: FxHashSet::default() }.local(file, &name)
}

#[salsa::tracked]
pub fn lookup_export(db: &dyn Db, file: File, name: String, space: Space) -> Meaning {
    Search { db, space, seen: FxHashSet::default() }.export(file, &name)
}

struct Search<'db> {
    db: &'db dyn Db,
    space: Space,
    seen: FxHashSet<(File, String)>,
}

impl Search<'_> {
    fn local(&mut self, file: File, name: &str) -> Option<Meaning> {
        let syntax = syntax(self.db, file);
        let declared = match self.space {
            Space::Value => syntax.values.contains_key(name),
            Space::Type => syntax.types.contains_key(name),
        };
        if declared {
            return Some(Meaning::Item(Item { file, name: name.into() }));
        }
        syntax.imports.get(name).map(|Import { specifier, name, .. }| self.import(file, specifier, name.as_deref()))
    }

    fn import(&mut self, file: File, specifier: &str, name: Option<&str>) -> Meaning {
        match (file.imports(self.db).get(specifier), name) {
            (Some(Target::File(file)), Some(name)) => self.export(*file, name),
            (Some(Target::File(file)), None) => Meaning::Namespace(*file),
            (Some(Target::SpecLibrary), _) => Meaning::SpecLibrary(name.map(String::from)),
            _ => Meaning::Foreign(specifier.into()),
        }
    }

    fn export(&mut self, file: File, name: &str) -> Meaning {
        if !self.seen.insert((file, name.into())) {
            return Meaning::NotExported;
        }
        let syntax = syntax(self.db, file);
        let path = file.path(self.db);
        match syntax.exports.get(name) {
            Some(Export::Local(local, _)) => self.local(file, local).unwrap_or(Meaning::NotExported),
            Some(Export::From(import)) => self.import(file, &import.specifier, import.name.as_deref()),
            // JSON and CommonJS have exports that no declaration shows.
            None if path.ends_with(".json") || (syntax.exports.is_empty() && path.ends_with("js")) => {
                Meaning::Foreign(path.to_string())
            }
            None => {
                let stars = syntax.star_exports.iter().filter(|_| name != "default");
                let found = stars.map(|specifier| self.import(file, specifier, Some(name)));
                let certainty = |meaning: &Meaning| match meaning {
                    Meaning::NotExported => 0,
                    Meaning::Foreign(_) | Meaning::SpecLibrary(_) => 1,
                    Meaning::Item(_) | Meaning::Namespace(_) => 2,
                };
                found.max_by_key(certainty).unwrap_or(Meaning::NotExported)
            }
        }
    }
}
