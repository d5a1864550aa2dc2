//! Finding and installing Z3 and Lean.

mod install;
mod releases;
mod unpack;

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub use self::install::install;
use crate::{cache, files, process};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Lean,
    Smt,
}

/// A prover that is ready to run.
#[derive(Clone, Debug, Serialize)]
pub struct Prover {
    pub engine: Engine,
    pub version: String,
    /// Where it came from: a file, a URL, a package client, `PATH`, or `linked` for the Z3 inside this binary.
    pub source: String,
    /// Of the file that it was unpacked from, where Eutaxy installed it.
    pub sha256: Option<String>,
    /// The executable.
    pub path: PathBuf,
}

/// What an install records beside the toolchain.
#[derive(Serialize, Deserialize)]
struct Receipt {
    version: String,
    source: String,
    sha256: Option<String>,
}

const RECEIPT: &str = "eutaxy-install.json";
const LINKED: &str = "linked";

static LINKED_Z3_VERSION: OnceLock<String> = OnceLock::new();

/// Declares that the running binary has this Z3 linked in, and answers to [`crate::z3::LINKED_COMMAND`].
pub fn use_linked_z3(version: String) {
    LINKED_Z3_VERSION.get_or_init(|| version);
}

/// The linked Z3, else the cache's toolchain, else the one on the PATH. Never downloads anything.
pub fn locate(engine: Engine) -> Result<Option<Prover>> {
    if let (Engine::Smt, Some(version)) = (engine, LINKED_Z3_VERSION.get()) {
        let path = std::env::current_exe().context("cannot find the running executable")?;
        return Ok(Some(Prover { engine, version: version.clone(), source: LINKED.into(), sha256: None, path }));
    }
    if let Some(prover) = cached(engine)? {
        return Ok(Some(prover));
    }
    let Ok(path) = which::which(engine.program()) else { return Ok(None) };
    // A program that cannot tell its version, such as an elan proxy with no toolchain, is no prover.
    Ok(version_of(&path).ok().map(|version| Prover { engine, version, source: "PATH".into(), sha256: None, path }))
}

fn cached(engine: Engine) -> Result<Option<Prover>> {
    let home = engine.home()?;
    let path = engine.executable_in(&home);
    if !path.is_file() {
        return Ok(None);
    }
    let receipt = files::read_text(&home.join(RECEIPT)).ok().and_then(|text| serde_json::from_str(&text).ok());
    let Receipt { version, source, sha256 } = match receipt {
        Some(receipt) => receipt,
        None => Receipt { version: version_of(&path)?, source: "cache".into(), sha256: None },
    };
    Ok(Some(Prover { engine, version, source, sha256, path }))
}

/// Both print their version after that word: `Z3 version 5.3.2 - 64 bit`, `Lean (version 4.33.0, ...)`.
fn version_of(executable: &Path) -> Result<String> {
    let banner = process::run_checked(Command::new(executable).arg("--version"), Duration::from_secs(60))?;
    let version = banner.split_once("version ").and_then(|(_, rest)| rest.split([' ', ',', ')', '\n']).next());
    version.map(str::to_owned).with_context(|| format!("{} did not print its version", executable.display()))
}

impl Prover {
    pub fn is_linked(&self) -> bool {
        self.source == LINKED
    }
}

impl Engine {
    pub const ALL: [Engine; 2] = [Engine::Lean, Engine::Smt];

    pub fn pinned_version(self) -> &'static str {
        match self {
            Engine::Lean => "4.33.0",
            Engine::Smt => "5.3.2",
        }
    }

    /// What to tell a user who lacks this engine.
    pub fn install_hint(self) -> String {
        format!("{} is not installed; run `eutaxy prover install {self}`", self.program())
    }

    /// The toolchain's folder in the cache, whether or not it is installed.
    pub fn home(self) -> Result<PathBuf> {
        Ok(cache::root()?.join("provers").join(format!("{}-{}", self.program(), self.pinned_version())))
    }

    fn program(self) -> &'static str {
        match self {
            Engine::Lean => "lean",
            Engine::Smt => "z3",
        }
    }

    fn executable_in(self, home: &Path) -> PathBuf {
        home.join("bin").join(self.program())
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Engine::Lean => "lean",
            Engine::Smt => "smt",
        })
    }
}

impl FromStr for Engine {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Engine::ALL.into_iter().find(|engine| name.trim().eq_ignore_ascii_case(&engine.to_string()));
        known.ok_or_else(|| format!("unknown engine `{name}`; the engines are `lean` and `smt`"))
    }
}
