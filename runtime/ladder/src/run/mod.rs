//! One run: every module's tests, then the provers, each on all the jobs.

mod lean_rung;
mod smt_rung;
mod test_rung;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use eutaxy_frontend::{Property, PropertyKind};
use eutaxy_host::provers::Engine;
use eutaxy_host::tools;
use eutaxy_host::z3::Z3;
use eutaxy_ir::Span;
use eutaxy_report::{Diagnostic, EngineVersion, Report, Severity, SpecVerdict, UnknownCause};
use itertools::Itertools;

use crate::analysis::{Analysis, Module};
use crate::cache::{Cache, Key};
use crate::fold::{self, Finding};
use crate::lean::Lean;
use crate::node::{Bundle, Bundler};
use crate::testing::Tested;
use crate::{Cancellation, Observer, Options, Z3Solver, lock, parallel};

pub struct Run<'a> {
    analysis: &'a Analysis,
    options: &'a Options,
    observer: &'a dyn Observer,
    cancellation: &'a Cancellation,
    cache: Cache,
    bundler: Bundler<'a>,
    node: PathBuf,
    /// Those that were asked for, whether or not they are installed.
    engines: Vec<Engine>,
    z3: Option<Mutex<Z3>>,
    lean: Option<Arc<Lean>>,
}

/// A module, and what is known of it so far.
struct Work<'a> {
    module: &'a Module,
    bundle: OnceLock<Result<Bundle, String>>,
    /// Stands for all the code that it runs.
    code_key: OnceLock<Key>,
    /// Properties that it exports in a way that the frontend cannot list.
    unlisted: OnceLock<Vec<String>>,
    /// By property.
    evidence: Vec<Mutex<Evidence>>,
}

#[derive(Default)]
struct Evidence {
    tested: Tested,
    findings: Vec<(Engine, Finding)>,
    diagnostics: Vec<Diagnostic>,
    has_open_goal: bool,
}

/// Each thread starts its own Z3 when it first needs one.
#[derive(Default)]
struct Worker(Option<Z3Solver>);

enum Job<'a> {
    Lean(&'a Work<'a>),
    Smt(&'a Work<'a>, usize),
}

impl<'a> Run<'a> {
    pub fn new(
        analysis: &'a Analysis,
        options: &'a Options,
        observer: &'a dyn Observer,
        cancellation: &'a Cancellation,
    ) -> Result<Self> {
        let engines: Vec<_> = options.provers.iter().copied().sorted().dedup().collect();
        anyhow::ensure!(!options.goals || engines.contains(&Engine::Lean), "--goals needs --prover lean");
        let z3 = if engines.contains(&Engine::Smt) { Z3::locate()?.map(Mutex::new) } else { None };
        let lean = if engines.contains(&Engine::Lean) { Lean::locate()?.map(Arc::new) } else { None };
        if let Some(lean) = lean.clone() {
            cancellation.on_cancel(move || lean.cancel());
        }
        let (cache, bundler) = (Cache::open(options.cache), Bundler::new(&analysis.workspace));
        Ok(Self { analysis, options, observer, cancellation, cache, bundler, node: tools::node()?, engines, z3, lean })
    }

    pub fn finish(&self) -> Result<Report> {
        self.observer.started(self.analysis.properties().count());
        let works: Vec<_> = self.analysis.modules.iter().map(Work::new).collect();
        parallel::for_each(&works, self.options.jobs, self.cancellation, |worker, work| self.test(worker, work))?;

        let jobs = works.iter().flat_map(|work| {
            let smt = work.claims().filter(|_| self.z3.is_some()).map(move |(at, _)| Job::Smt(work, at));
            self.lean.iter().map(move |_| Job::Lean(work)).chain(smt)
        });
        parallel::for_each(
            &jobs.collect::<Vec<_>>(),
            self.options.jobs,
            self.cancellation,
            |worker, job| match *job {
                Job::Lean(work) => self.prove_with_lean(work),
                Job::Smt(work, at) => self.prove_with_smt(worker, work, at),
            },
        )?;

        let mut report = Report { diagnostics: self.analysis.hints(), ..Report::default() };
        for work in &works {
            self.add_to(&mut report, work)?;
        }
        report.diagnostics = report.diagnostics.into_iter().unique().collect();
        Ok(report)
    }

    fn add_to(&self, report: &mut Report, work: &Work) -> Result<()> {
        let spec = &work.module.spec;
        let warning = |span: &Span, message: String, help: &str| Diagnostic {
            severity: Severity::Warning,
            message,
            help: Some(help.to_owned()),
            place: self.analysis.workspace.place(span),
        };
        let export_properties =
            "each named export of a spec file is one property: `export const name = forall(f, { ensures })`";
        let start = Span { file: spec.files[0].as_str().into(), start: 0, end: 0 };
        for name in work.unlisted.get().into_iter().flatten() {
            let message = format!("the property `{name}` was not run, since it is not exported by a name of its own");
            report.diagnostics.push(warning(&start, message, export_properties));
        }
        if spec.properties.is_empty() {
            report.diagnostics.push(warning(&start, "this spec file exports no property".into(), export_properties));
        }
        let mut open = Vec::new();
        for (property, evidence) in spec.properties.iter().zip(&work.evidence) {
            let evidence = lock(evidence);
            report.diagnostics.extend(evidence.diagnostics.iter().cloned());
            let Some(verdict) = self.verdict(work, property, &evidence) else {
                let message = format!("`{}` is not a property, and was skipped", property.name);
                report.diagnostics.push(warning(&property.span, message, export_properties));
                continue;
            };
            if let Some(doubt) = fold::doubt(&evidence.tested).filter(|_| property.claim.is_ok()) {
                let help = if evidence.tested.patched.is_some() {
                    "leave the built-ins as they are"
                } else {
                    "unless the code depends on more than its arguments, this is a fault in Eutaxy: please report it"
                };
                report.diagnostics.push(warning(&property.span, format!("no proof can count, because {doubt}"), help));
            }
            open.extend(
                property.claim.iter().filter(|_| evidence.has_open_goal && verdict.kind.failing_input().is_none()),
            );
            report.specs.push(verdict);
        }
        if self.options.goals {
            report.goals.get_or_insert_default().extend(self.write_goals(work, &open)?);
        }
        Ok(())
    }

    /// Takes the tests' results, and settles at once each engine that cannot work on the property.
    fn record_tests(&self, work: &Work, results: Vec<Tested>) {
        for ((property, evidence), tested) in work.module.spec.properties.iter().zip(&work.evidence).zip(results) {
            let mut evidence = lock(evidence);
            evidence.tested = tested;
            for &engine in &self.engines {
                let finding = match &property.claim {
                    _ if self.version(engine).is_empty() => {
                        Finding::Unknown(UnknownCause::Unavailable, engine.install_hint())
                    }
                    Err(why) => Finding::Unknown(UnknownCause::Unsupported, self.located(&why.message, &why.span)),
                    Ok(_) => continue,
                };
                evidence.findings.push((engine, finding));
            }
            self.announce(work, property, &evidence);
        }
    }

    fn record(&self, work: &Work, at: usize, engine: Engine, finding: Finding) {
        let mut evidence = lock(&work.evidence[at]);
        evidence.findings.push((engine, finding));
        evidence.findings.sort_by_key(|(engine, _)| *engine);
        self.announce(work, &work.module.spec.properties[at], &evidence);
    }

    /// An engine's reason for not deciding, which becomes a hint too if it has a place.
    fn unknown(&self, work: &Work, at: usize, is_unsupported: bool, reason: String, span: Option<Span>) -> Finding {
        let cause = if is_unsupported { UnknownCause::Unsupported } else { UnknownCause::GaveUp };
        let Some(span) = span else { return Finding::Unknown(cause, reason) };
        let (located, place) = (self.located(&reason, &span), self.analysis.workspace.place(&span));
        let diagnostics = &mut lock(&work.evidence[at]).diagnostics;
        diagnostics.extend(is_unsupported.then_some(Diagnostic {
            severity: Severity::Hint,
            message: reason,
            help: None,
            place,
        }));
        // Engines finish in any order.
        diagnostics.sort_by_key(|it| (it.place.line, it.place.column, it.message.clone()));
        Finding::Unknown(cause, located)
    }

    fn located(&self, reason: &str, span: &Span) -> String {
        format!("{reason} ({})", self.analysis.workspace.place(span))
    }

    fn announce(&self, work: &Work, property: &Property, evidence: &Evidence) {
        match self.verdict(work, property, evidence).filter(|_| !self.cancellation.is_cancelled()) {
            Some(verdict) if evidence.findings.len() == self.engines.len() => self.observer.verdict(&verdict),
            Some(verdict) => self.observer.tested(&verdict),
            None => {}
        }
    }

    /// `None` for an export that was never meant as a property.
    fn verdict(&self, work: &Work, property: &Property, evidence: &Evidence) -> Option<SpecVerdict> {
        if property.kind.is_none() && evidence.tested.flaw.is_some() {
            return None;
        }
        let named = |(engine, finding): &(Engine, Finding)| {
            (EngineVersion { name: engine.to_string(), version: self.version(*engine) }, finding.clone())
        };
        let findings: Vec<_> = evidence.findings.iter().map(named).collect();
        let folded = fold::fold(property.kind == Some(PropertyKind::Total), &evidence.tested, &findings);
        Some(SpecVerdict {
            kind: folded.kind,
            module: work.module.name.clone(),
            function: property.function.clone(),
            property: property.name.clone(),
            seed: self.options.seed.clone(),
            counts: evidence.tested.counts,
            assumptions: folded.assumptions,
            engines: folded.engines,
            notes: folded.notes,
            location: self.analysis.workspace.place(&property.span),
        })
    }

    /// Empty if the engine is not installed, or was not asked for.
    fn version(&self, engine: Engine) -> String {
        let version = match engine {
            Engine::Lean => self.lean.as_ref().map(|lean| lean.version().to_owned()),
            Engine::Smt => self.z3.as_ref().map(|z3| lock(z3).version().to_owned()),
        };
        version.unwrap_or_default()
    }
}

impl<'a> Work<'a> {
    fn new(module: &'a Module) -> Self {
        let evidence = module.spec.properties.iter().map(|_| Mutex::default()).collect();
        Self { module, bundle: OnceLock::new(), code_key: OnceLock::new(), unlisted: OnceLock::new(), evidence }
    }

    /// The properties that the provers can take, each with the index of its claim.
    fn claims(&self) -> impl Iterator<Item = (usize, usize)> {
        self.module.spec.properties.iter().enumerate().filter_map(|(at, it)| Some((at, *it.claim.as_ref().ok()?)))
    }

    /// All that a proof of a claim depends on.
    fn claim_text(&self, claim: usize) -> String {
        let program = &self.module.spec.program;
        program.only(&program.claims[claim]).to_string()
    }
}
