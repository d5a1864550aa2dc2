//! `prover install`: fetch the pinned toolchain, check its digest, unpack it, and rename it into place.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

use super::releases::{self, Release};
use super::{Engine, Prover, RECEIPT, Receipt, cached, unpack, version_of};
use crate::cache::{self, Existing};
use crate::{files, process};

const CLIENT_LIMIT: Duration = Duration::from_secs(3600);
const CONNECT_LIMIT: Duration = Duration::from_secs(30);

/// Takes a line that says what the install is doing.
pub type Progress<'a> = &'a dyn Fn(&str);

/// A way to fill a staging folder with the toolchain.
enum Route {
    /// The first of these files that a folder or URL holds.
    Archive(String, Vec<Release>),
    Pip(PathBuf),
    Conda(PathBuf),
}

struct Origin {
    source: String,
    sha256: Option<String>,
}

/// Installs from `from` (a folder, a file or a URL), else through a package client, else from the makers' release.
/// Without `from`, a toolchain that is in the cache already is kept.
pub fn install(engine: Engine, from: Option<&str>, progress: Progress) -> Result<Prover> {
    let (routes, existing) = match from {
        Some(from) => (vec![Route::Archive(from.to_owned(), releases::for_this_machine(engine))], Existing::Replace),
        None if cached(engine).is_ok_and(|prover| prover.is_some()) => (Vec::new(), Existing::Keep),
        None => (default_routes(engine), Existing::Replace),
    };
    cache::install(&engine.home()?, existing, |staging| fill(engine, &routes, staging, progress))
        .with_context(|| format!("{} {} was not installed", engine.program(), engine.pinned_version()))?;
    cached(engine)?.context("the toolchain vanished from the cache")
}

/// Package clients come first because they honour the user's mirrors.
fn default_routes(engine: Engine) -> Vec<Route> {
    let client = |names: &[&str]| names.iter().find_map(|name| which::which(name).ok());
    let (wheels, published): (Vec<_>, _) = releases::for_this_machine(engine).into_iter().partition(Release::is_wheel);
    let through_client = match engine {
        Engine::Smt => client(&["pip", "pip3"]).filter(|_| !wheels.is_empty()).map(Route::Pip),
        Engine::Lean => client(&["micromamba", "mamba", "conda"]).map(Route::Conda),
    };
    through_client.into_iter().chain([Route::Archive(releases::github(engine), published)]).collect()
}

fn fill(engine: Engine, routes: &[Route], staging: &Path, progress: Progress) -> Result<()> {
    let mut failures = Vec::new();
    for route in routes {
        let filled = route.fill(engine, staging, progress).and_then(|Origin { source, sha256 }| {
            let version = version_of(&engine.executable_in(staging)).context("it does not run on this machine")?;
            let receipt = serde_json::to_string_pretty(&Receipt { version, source, sha256 })?;
            Ok(fs::write(staging.join(RECEIPT), receipt)?)
        });
        let Err(error) = filled else { return Ok(()) };
        failures.push(format!("{error:#}"));
        let _ = fs::remove_dir_all(staging);
        fs::create_dir_all(staging)?;
    }
    bail!("{}", failures.join("\nthen: "))
}

impl Route {
    fn fill(&self, engine: Engine, staging: &Path, progress: Progress) -> Result<Origin> {
        match self {
            Route::Archive(from, candidates) => from_archive(from, candidates, staging, progress),
            Route::Pip(pip) => {
                progress(&format!("Downloading {} with pip", releases::PIP_REQUIREMENT));
                let folder = process::scratch_dir()?;
                let mut download = Command::new(pip);
                download.args(["download", releases::PIP_REQUIREMENT, "--no-deps", "--only-binary=:all:"]);
                download.args(["--no-input", "--disable-pip-version-check", "--dest"]).arg(folder.path());
                process::run_checked(&mut download, CLIENT_LIMIT)?;
                let wheels = releases::for_this_machine(engine);
                let origin = from_archive(&folder.path().to_string_lossy(), &wheels, staging, progress)?;
                Ok(Origin { source: format!("pip {}", releases::PIP_REQUIREMENT), ..origin })
            }
            Route::Conda(conda) => {
                let package = format!("lean4={}", engine.pinned_version());
                progress(&format!("Installing conda-forge's {package} with {}", conda.display()));
                // The client wants to make the folder itself, and checks its own downloads.
                fs::remove_dir(staging)?;
                let mut create = Command::new(conda);
                create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]);
                process::run_checked(create.arg("--prefix").arg(staging).arg(&package), CLIENT_LIMIT)?;
                let client = conda.file_name().unwrap_or_default().display();
                Ok(Origin { source: format!("{client} {package}"), sha256: conda_digest(staging) })
            }
        }
    }
}

/// The digest that the conda client recorded for Lean's package.
fn conda_digest(prefix: &Path) -> Option<String> {
    let mut records = fs::read_dir(prefix.join("conda-meta")).ok()?.flatten();
    let record = records.find(|record| record.file_name().to_string_lossy().starts_with("lean4-"))?;
    let record: serde_json::Value = serde_json::from_str(&files::read_text(&record.path()).ok()?).ok()?;
    Some(record["sha256"].as_str()?.to_owned())
}

fn from_archive(from: &str, candidates: &[Release], staging: &Path, progress: Progress) -> Result<Origin> {
    ensure!(!candidates.is_empty(), "no release is pinned for this kind of machine");
    let named = candidates.iter().find(|release| from.ends_with(release.file));
    let places: Vec<_> = match named {
        Some(release) => vec![(release, from.to_owned())],
        None => candidates.iter().map(|r| (r, format!("{}/{}", from.trim_end_matches('/'), r.file))).collect(),
    };
    for (release, source) in places {
        let Some(stream) = open(&source).with_context(|| format!("cannot read {source}"))? else { continue };
        progress(&format!("Fetching {}", release.file));
        // Unpacking reads this private copy, so the bytes that were checked are the bytes that are used.
        let mut archive = tempfile::tempfile_in(staging)?;
        let sha256 = copy_hashing(stream, &mut archive).with_context(|| format!("{source} broke off"))?;
        ensure!(sha256 == release.sha256, "wrong checksum: {source} has SHA-256 {sha256}, not {}", release.sha256);
        unpack::unpack(release, archive, staging).with_context(|| format!("cannot unpack {source}"))?;
        return Ok(Origin { source, sha256: Some(sha256) });
    }
    bail!("{from} does not hold {}", candidates.iter().map(|release| release.file).collect::<Vec<_>>().join(" or "))
}

/// `None` if there is no such file.
fn open(source: &str) -> Result<Option<Box<dyn Read>>> {
    if !source.starts_with("http://") && !source.starts_with("https://") {
        return match File::open(source.trim_start_matches("file://")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => Ok(Some(Box::new(opened?))),
        };
    }
    let request = ureq::get(source).config().timeout_connect(Some(CONNECT_LIMIT));
    match request.timeout_global(Some(CLIENT_LIMIT)).build().call() {
        Err(ureq::Error::StatusCode(404)) => Ok(None),
        response => Ok(Some(Box::new(response?.into_body().into_reader()))),
    }
}

fn copy_hashing(mut from: impl Read, to: &mut impl Write) -> io::Result<String> {
    let mut hash = Sha256::new();
    let mut chunk = vec![0; 1 << 20];
    while let count @ 1.. = from.read(&mut chunk)? {
        hash.update(&chunk[..count]);
        to.write_all(&chunk[..count])?;
    }
    Ok(hex::encode(hash.finalize()))
}

#[cfg(test)]
mod tests;
