//! The frontend's view of some spec files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use eutaxy_frontend::{Frontend, Property, Spec};
use eutaxy_host::files;
use eutaxy_ir::{FuncId, Program};
use eutaxy_report::{Diagnostic, Place, Report, Style};
use itertools::Itertools;

use crate::run::Run;
use crate::workspace::{Buffers, Workspace, real_path};
use crate::{Cancellation, Observer, Options, Target, parameter_types};

/// Keep one across edits, and the frontend redoes only what they touch.
#[derive(Default)]
pub struct Ladder {
    pub frontend: Frontend,
    pub buffers: Buffers,
    /// Spec files whose types came from TypeScript, which has to be asked again after any edit.
    typed_by_typescript: HashSet<String>,
}

/// It holds the text that it was made from, so later edits do not disturb it.
pub struct Analysis {
    pub(crate) workspace: Workspace,
    pub(crate) modules: Vec<Module>,
}

pub(crate) struct Module {
    pub target: Target,
    pub name: String,
    pub spec: Arc<Spec>,
}

impl Ladder {
    /// The report names files from `base`.
    pub fn report(
        &mut self,
        base: &Path,
        targets: &[Target],
        options: &Options,
        observer: &dyn Observer,
        cancellation: &Cancellation,
    ) -> Result<Report> {
        self.analyse(base, targets).decide(options, observer, cancellation)
    }

    pub fn analyse(&mut self, base: &Path, targets: &[Target]) -> Analysis {
        let workspace = Workspace::new(base, self.buffers.clone());
        let paths: Vec<_> = targets.iter().map(|target| path_text(&target.spec)).collect();
        let mut specs: Vec<_> = paths.iter().map(|path| self.frontend.spec(&workspace, path)).collect();

        let is_untyped = |spec: &Spec| spec.properties.iter().any(|property| property.parameters.is_err());
        let untyped = (0..specs.len()).filter(|&at| {
            specs[at].errors.is_empty() && (is_untyped(&specs[at]) || self.typed_by_typescript.contains(&paths[at]))
        });
        let untyped: Vec<_> = untyped.collect();
        let answers = parameter_types::ask(&workspace, untyped.iter().map(|&at| &*specs[at]));
        for (at, types) in untyped.into_iter().filter_map(|at| Some((at, answers.get(&paths[at])?))) {
            for (property, tuple_type) in types {
                self.frontend.supply_parameter_types(&paths[at], property, tuple_type);
            }
            self.typed_by_typescript.insert(paths[at].clone());
            specs[at] = self.frontend.spec(&workspace, &paths[at]);
        }

        let module = |(target, spec): (&Target, _)| {
            let name = files::relative(base, &target.module);
            Module { target: target.clone(), name: name.strip_prefix("./").unwrap_or(&name).to_owned(), spec }
        };
        Analysis { workspace, modules: targets.iter().zip(specs).map(module).collect() }
    }

    /// The spec file, and the project's files that it imports at any depth.
    pub fn files_of(&mut self, spec: &Path) -> Vec<PathBuf> {
        let spec = self.frontend.spec(&Workspace::new(spec, self.buffers.clone()), &path_text(spec));
        spec.files.iter().map(PathBuf::from).collect()
    }

    /// The IR of one function of a module, on its declared parameter types.
    pub fn function(&mut self, module: &Path, name: &str) -> Result<(Program, FuncId), eutaxy_ir::Diagnostic> {
        self.frontend.function(&Workspace::new(module, self.buffers.clone()), &path_text(module), name)
    }
}

impl Analysis {
    /// Tests and proves every property. A file that does not parse is an error.
    pub fn decide(&self, options: &Options, observer: &dyn Observer, cancellation: &Cancellation) -> Result<Report> {
        self.require_sound_files()?;
        Run::new(self, options, observer, cancellation)?.finish()
    }

    /// Files that do not parse, are missing or lack an export.
    pub fn errors(&self) -> Vec<Diagnostic> {
        let errors = self.modules.iter().flat_map(|module| &module.spec.errors);
        errors.unique().map(|error| self.workspace.diagnostic(error)).collect()
    }

    /// The constructs that keep a property from the provers.
    pub fn hints(&self) -> Vec<Diagnostic> {
        let properties = self.properties().filter(|property| property.kind.is_some());
        let obstacles = properties.filter_map(|it| it.parameters.as_ref().err().or(it.claim.as_ref().err()));
        obstacles.unique().map(|obstacle| self.workspace.diagnostic(obstacle)).collect()
    }

    /// Each property's name and place.
    pub fn property_places(&self) -> impl Iterator<Item = (&str, Place)> {
        self.properties().map(|property| (property.name.as_str(), self.workspace.place(&property.span)))
    }

    /// Every source file that it was made from.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.modules.iter().flat_map(|module| &module.spec.files).map(PathBuf::from)
    }

    /// Each module's IR, in its text form.
    pub fn emit_ir(&self) -> Result<String> {
        self.emit("//", |module| Ok(module.spec.program.to_string()))
    }

    pub fn emit_lean(&self) -> Result<String> {
        self.emit("--", |module| Ok(eutaxy_lean::emit(&module.spec.program)))
    }

    /// The queries depend on Z3's answers, so this runs it.
    pub fn emit_smt(&self) -> Result<String> {
        let mut solver = crate::Z3Solver::required()?;
        self.emit(";", |module| Ok(solver.transcript(&module.spec.program)))
    }

    fn emit(&self, comment: &str, mut text: impl FnMut(&Module) -> Result<String>) -> Result<String> {
        self.require_sound_files()?;
        let section = |module: &Module| Ok(format!("{comment} {}\n{}", module.name.escape_debug(), text(module)?));
        Ok(self.modules.iter().map(section).collect::<Result<Vec<_>>>()?.join("\n"))
    }

    fn require_sound_files(&self) -> Result<()> {
        let errors = self.errors().iter().map(|error| error.render(Style::default())).join("");
        if !errors.is_empty() {
            bail!("{}", errors.trim_start_matches("error: ").trim_end());
        }
        Ok(())
    }

    pub(crate) fn properties(&self) -> impl Iterator<Item = &Property> {
        self.modules.iter().flat_map(|module| &module.spec.properties)
    }
}

fn path_text(path: &Path) -> String {
    real_path(path).to_string_lossy().into_owned()
}
