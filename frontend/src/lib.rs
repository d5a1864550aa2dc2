//! TypeScript to IR, as salsa queries: file to syntax, name to declaration, function to IR, spec file to program.
//!
//! May import `ir`, and does no I/O: files arrive through a [`Project`]. Code outside the subset is ordinary input,
//! and costs only the properties that reach it.

mod ast;
mod database;
mod link;
mod lower;
mod mutation;
mod names;
mod observe;
mod regex;
pub mod reload;
mod spec;
pub mod survey;
mod syntax;
mod types;
mod units;

use std::sync::Arc;

use eutaxy_ir::{Diagnostic, FuncId, Program, Span, Variable};
use salsa::Setter;

pub use regex::parse_regex;

use crate::database::Database;

/// Reserved, not used: parsing recurses as deep as the file nests, before that can be measured.
const STACK_BYTES: usize = 1 << 30;

/// The files of the user's project, on disk or in an editor.
pub trait Project {
    /// The text, without a byte order mark, or why there is none.
    fn read(&self, path: &str) -> Result<String, String>;
    /// Never asked about `eutaxy/spec`.
    fn resolve(&self, importer: &str, specifier: &str) -> Resolved;
}

pub enum Resolved {
    /// A source or JSON file of the project.
    File(String),
    Package,
    /// With the reason.
    Missing(String),
}

#[derive(Debug, Default, PartialEq)]
pub struct Spec {
    /// The spec, or a file that it imports, does not parse, is missing or lacks an export.
    pub errors: Vec<Diagnostic>,
    /// Each named export, in order.
    pub properties: Vec<Property>,
    /// Verified, with a claim for each property that was lowered.
    pub program: Program,
    /// The spec file, then the project's files that it imports at any depth.
    pub files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    pub name: String,
    /// Of the exported name.
    pub span: Span,
    /// `None` if it is not plainly a call of `forall` or `total`.
    pub kind: Option<PropertyKind>,
    /// The name of the function that it is about; its own if that is written in place.
    pub function: String,
    /// For generating inputs. Where these only approximate the declared types, `claim` says so.
    pub parameters: Result<Vec<Variable>, Diagnostic>,
    /// These two may be there without a claim, and then still steer the inputs.
    pub when: Option<FuncId>,
    pub sample: Option<FuncId>,
    /// An index into the program's claims, or why the provers cannot have it.
    pub claim: Result<usize, Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PropertyKind {
    Forall,
    Total,
}

/// Keep one across edits: each call reads the files again, and redoes only what depends on a change.
#[derive(Default)]
pub struct Frontend {
    database: Database,
}

impl Frontend {
    pub fn spec(&mut self, project: &dyn Project, path: &str) -> Arc<Spec> {
        stacker::grow(STACK_BYTES, || match self.database.load(project, path) {
            Ok(file) => spec::lower_spec(&self.database, file).clone(),
            Err(reason) => Arc::new(Spec { errors: vec![unreadable(path, reason)], ..Spec::default() }),
        })
    }

    /// One function of a module, on its declared parameter types.
    pub fn function(&mut self, project: &dyn Project, path: &str, name: &str) -> Result<(Program, FuncId), Diagnostic> {
        stacker::grow(STACK_BYTES, || {
            let file = self.database.load(project, path).map_err(|reason| unreadable(path, reason))?;
            spec::lower_declared(&self.database, file, name)
        })
    }

    /// Gives a property's parameter types as TypeScript has worked them out: the source of a tuple type that names
    /// nothing but globals. They are used where the frontend cannot resolve the types itself.
    pub fn supply_parameter_types(&mut self, spec: &str, property: &str, tuple_type: &str) {
        let types = self.database.set_text(&format!("{spec}#{property}.ts"), &format!("type Supplied = {tuple_type};"));
        let spec = self.database.file(spec);
        let mut supplied = spec.supplied(&self.database).clone();
        if supplied.insert(property.into(), types).is_none() {
            spec.set_supplied(&mut self.database).to(supplied);
        }
    }

    /// The queries that ran since this was last called. The first call starts the record.
    pub fn take_executed_queries(&mut self) -> Vec<String> {
        self.database.take_executed()
    }
}

fn unreadable(path: &str, reason: String) -> Diagnostic {
    Diagnostic::error(Span { file: path.into(), start: 0, end: 0 }, reason)
}
