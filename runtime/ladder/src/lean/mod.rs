//! Runs Lean for `eutaxy_lean`: in batches, with a kill behind its heartbeats, and on a prelude compiled once.

mod goals;
mod supplied;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use eutaxy_host::process::{self, Output};
use eutaxy_host::provers::{self, Engine, Prover};
use eutaxy_host::{cache, files};
use eutaxy_ir::Program;
pub use eutaxy_lean::{Answer, Cause, Model, Probe, ProbeResult, Task};
use eutaxy_lean::{Checker, Document, Given, Part, Parts, Transcript, read_messages};

pub use self::goals::{OpenGoal, SpecFiles, write_goals};
use crate::Cancellation;

/// Far beyond what the heartbeats allow on any machine.
const TIME_LIMIT: Duration = Duration::from_secs(600);
const MEMORY_LIMIT_MB: u32 = 8_192;

pub struct Lean {
    prover: Prover,
    cancellation: Cancellation,
    batches: bool,
    /// A folder that keeps each file given to Lean, for work on the tactics.
    keep: Option<PathBuf>,
    kept: AtomicUsize,
}

impl Lean {
    /// `None` if it is not installed.
    pub fn locate() -> Result<Option<Self>> {
        Ok(provers::locate(Engine::Lean)?.map(|prover| Self {
            prover,
            cancellation: Cancellation::default(),
            batches: std::env::var_os("EUTAXY_LEAN_BASELINE").is_none(),
            keep: std::env::var_os("EUTAXY_LEAN_KEEP").map(PathBuf::from),
            kept: AtomicUsize::new(0),
        }))
    }

    pub fn version(&self) -> &str {
        &self.prover.version
    }

    /// Changes with Lean or the prelude.
    pub fn fingerprint(&self) -> String {
        let prelude: String = Part::ALL.map(Part::text).concat();
        files::sha256_hex(format!("{} {prelude}", crate::cache::identity(&self.prover.path)))
    }

    /// Kills the processes at work, and makes later calls fail.
    pub fn cancel(&self) {
        self.cancellation.cancel();
    }

    /// One answer for each task.
    pub fn prove(&self, program: &Program, tasks: &[Task]) -> Result<Vec<Answer>> {
        let tasks: Vec<_> = tasks.iter().map(|task| (task.clone(), Given::Nothing)).collect();
        eutaxy_lean::prove(program, &tasks, self)
    }

    /// Evaluates functions in the emitted Lean. One result for each probe.
    pub fn probe(&self, program: &Program, probes: &[Probe]) -> Result<Vec<ProbeResult>> {
        eutaxy_lean::probe(program, probes, self)
    }

    /// The folder of one compiled part of the prelude.
    fn compiled(&self, part: Part) -> Result<PathBuf> {
        let needed = self.library(&part.needs().iter().copied().collect())?;
        let sources: String = part.needs().iter().chain([&part]).map(|part| part.source()).collect();
        let digest = files::sha256_hex(format!("{} {sources}", crate::cache::identity(&self.prover.path)));
        let name = part.module_name();
        let fill = |folder: &Path| {
            let transcript = self.compile(folder, &name, &part.source(), &needed)?;
            let error = transcript.messages.iter().find(|message| message.is_error()).map(|message| &message.text);
            let compiled = fs::read(olean(folder, &name)).with_context(|| {
                let (version, pinned) = (self.version(), Engine::Lean.pinned_version());
                let error = error.and_then(|error| error.lines().next()).unwrap_or("it was stopped");
                format!("Lean {version} cannot compile Eutaxy's prelude ({error}); `eutaxy prover install lean` gives {pinned}")
            })?;
            Ok(fs::write(folder.join("sha256"), files::sha256_hex(compiled))?)
        };
        let relative = Path::new("lean").join(format!("{name}-{}", &digest[..24]));
        let folder = cache::ensure(&relative, fill)?;
        let sealed = fs::read_to_string(folder.join("sha256")).ok();
        if sealed.is_some() && sealed == fs::read(olean(&folder, &name)).ok().map(files::sha256_hex) {
            return Ok(folder);
        }
        fs::remove_dir_all(&folder).with_context(|| format!("cannot replace the damaged {}", folder.display()))?;
        cache::ensure(&relative, fill)
    }

    fn library(&self, parts: &Parts) -> Result<Vec<PathBuf>> {
        parts.iter().map(|&part| self.compiled(part)).collect()
    }

    /// Writes a module into `folder` and compiles it there. Lean leaves no `.olean` if it finds an error.
    fn compile(&self, folder: &Path, module: &str, text: &str, library: &[PathBuf]) -> Result<Transcript> {
        let source = format!("{module}.lean");
        fs::write(folder.join(&source), text)?;
        transcript(self.run(
            folder,
            library,
            &["--json".into(), source.into(), "-o".into(), olean(folder, module).into()],
        )?)
    }

    fn run(&self, folder: &Path, library: &[PathBuf], arguments: &[OsString]) -> Result<Output> {
        ensure!(!self.cancellation.is_cancelled(), "cancelled");
        let mut command = Command::new(&self.prover.path);
        command.current_dir(folder).env("LEAN_PATH", std::env::join_paths(library)?);
        command.args(["-j1", "-DElab.async=false", &format!("-M{MEMORY_LIMIT_MB}")]).args(arguments);
        let output = process::run_watched(&mut command, &[], TIME_LIMIT, |killer| {
            self.cancellation.on_cancel(move || killer.kill())
        })?;
        ensure!(!self.cancellation.is_cancelled(), "cancelled");
        Ok(output)
    }
}

fn olean(folder: &Path, module: &str) -> PathBuf {
    folder.join(format!("{module}.olean"))
}

fn transcript(output: Output) -> Result<Transcript> {
    let messages = read_messages(&output.stdout);
    let code = output.status.and_then(|status| status.code());
    ensure!(code != Some(1) || !messages.is_empty(), "Lean failed: {}", output.stderr.trim());
    Ok(Transcript { messages, is_cut_short: !matches!(code, Some(0 | 1)) })
}

impl Checker for Lean {
    type Error = anyhow::Error;

    fn check(&self, document: &Document) -> Result<Transcript> {
        let (scratch, library) = (process::scratch_dir()?, self.library(&document.parts)?);
        fs::write(scratch.path().join("Batch.lean"), &document.text)?;
        let output = self.run(scratch.path(), &library, &["--json".into(), "Batch.lean".into()])?;
        if let Some(keep) = &self.keep {
            let name = format!("Batch{}", self.kept.fetch_add(1, Ordering::Relaxed));
            files::write_atomic(&keep.join(format!("{name}.lean")), &document.text)?;
            files::write_atomic(&keep.join(format!("{name}.json")), &output.stdout)?;
        }
        transcript(output)
    }

    fn batches(&self) -> bool {
        self.batches
    }
}
