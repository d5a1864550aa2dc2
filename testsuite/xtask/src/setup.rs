//! From a bare clone to a ready `target/release/eutaxy`. Each step is skipped when its result is there.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;

use crate::shell::{self, Result, cargo, command, release, root};

/// A small program on `eutaxy-host` alone. As an example, it also makes cargo resolve features as for the
/// tests, so every build here names it.
const FETCHER: &str = "fetch_toolchain";

pub fn run() -> Result {
    build_and_fetch(&["lean", "npm"])
}

/// Without a browser only the page's test fails, so the others still run.
pub fn for_tests() -> Result {
    thread::scope(|scope| {
        scope.spawn(|| crate::browser::ensure().unwrap_or_else(|error| eprintln!("warning: {error}")));
        run()
    })
}

/// Leaves out the toolchains that only running the binary needs.
pub fn binary_only() -> Result {
    build_and_fetch(&[])
}

/// Downloads overlap with compiling.
fn build_and_fetch(toolchains: &[&str]) -> Result {
    thread::scope(|scope| {
        let packages = scope.spawn(npm_packages);
        shell::run(cargo("build").args(["--example", FETCHER]))?;
        place_z3_library(&fetch("smt")?)?;
        let fetched = scope.spawn(|| toolchains.iter().try_for_each(|name| fetch(name).map(drop)));
        shell::run(cargo("build").args(["--example", FETCHER, "--bin", "eutaxy"]))?;
        [packages, fetched].into_iter().try_for_each(|job| job.join().expect("a setup step does not panic"))
    })
}

pub fn npm_packages() -> Result {
    let installed = root().join("node_modules");
    let stamp = installed.join(".installed-lock.json");
    let lock = fs::read(root().join("package-lock.json"))?;
    // A link leads to an install that other checkouts share, and `npm ci` would empty it.
    if installed.is_symlink() || fs::read(&stamp).is_ok_and(|installed| installed == lock) {
        return Ok(());
    }
    // The machine's Node may be older than some test tools ask for; they run on the one that this installs.
    shell::run(command("npm").args(["ci", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error"]))?;
    Ok(fs::write(stamp, lock)?)
}

fn fetch(toolchain: &str) -> Result<PathBuf> {
    shell::read(command(release().join("examples").join(FETCHER)).arg(toolchain)).map(PathBuf::from)
}

/// The binary looks for the library in its own folder, so it runs whatever becomes of the cache.
fn place_z3_library(z3_home: &Path) -> Result {
    let name = if cfg!(target_os = "macos") { "libz3.dylib" } else { "libz3.so" };
    let (pinned, placed) = (z3_home.join("lib").join(name), release().join(name));
    let stamp = release().join("libz3.version");
    let version = z3_home.file_name().unwrap_or_default().to_string_lossy();
    if placed.exists() && fs::read_to_string(&stamp).is_ok_and(|stamped| stamped == version) {
        return Ok(());
    }
    fs::copy(&pinned, &placed).map_err(|error| format!("cannot copy {}: {error}", pinned.display()))?;
    if cfg!(target_os = "macos") {
        shell::run(command("install_name_tool").args(["-id", "@rpath/libz3.dylib"]).arg(&placed))?;
        shell::run(command("codesign").args(["--force", "--sign", "-"]).arg(&placed))?;
    } else {
        // The linker wants the plain name, and the loader the one with the major and minor version.
        let series = version.trim_start_matches("z3-").rsplit_once('.').ok_or("Z3's folder names no version")?.0;
        fs::copy(&pinned, release().join(format!("{name}.{series}")))?;
    }
    Ok(fs::write(stamp, version.as_bytes())?)
}
