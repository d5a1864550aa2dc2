//! Node, workerd, esbuild and npm packages: the project's own where it has them, else pinned ones in the cache.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::{cache, files, process};

pub const WORKERD_VERSION: &str = "1.20261208.1";
pub const ESBUILD_VERSION: &str = "0.28.2";
pub const SQLITE_WASM_VERSION: &str = "3.55.0-build1";

/// A project's own tool serves from these versions on. Older ones cannot build or run the executor.
const OLDEST_WORKERD: &str = "1.20260114";
const OLDEST_ESBUILD: &str = "0.25";

const NPM_LIMIT: Duration = Duration::from_secs(900);

/// A native executable from an npm package.
#[derive(Clone, Debug)]
pub struct Tool {
    pub path: PathBuf,
    pub version: String,
}

pub fn node() -> Result<PathBuf> {
    which::which("node").ok().context("Node is not on the PATH; install Node 20 or later")
}

/// The workerd of the project that holds the folder `project`, else the pinned one.
/// The project's is passed over if it came out before the Worker's compatibility date.
pub fn workerd(project: &Path, compatibility_date: Option<&str>) -> Result<Tool> {
    let (os, arch) = npm_platform()?;
    let package = format!("@cloudflare/workerd-{os}-{}", arch.trim_start_matches('x'));
    // A version's second number is its date.
    let dated = numbers(&format!("1.{}", compatibility_date.unwrap_or_default().replace('-', "")));
    let oldest = dated.clamp(numbers(OLDEST_WORKERD), numbers(WORKERD_VERSION));
    native_tool(project, "workerd", &package, &oldest, WORKERD_VERSION)
}

/// The esbuild of the project that holds the folder `project`, else the pinned one.
pub fn esbuild(project: &Path) -> Result<Tool> {
    let (os, arch) = npm_platform()?;
    native_tool(project, "esbuild", &format!("@esbuild/{os}-{arch}"), &numbers(OLDEST_ESBUILD), ESBUILD_VERSION)
}

/// The folder of `@sqlite.org/sqlite-wasm`. Never the project's: the models rely on this build's exports.
pub fn sqlite_wasm() -> Result<PathBuf> {
    pinned("@sqlite.org/sqlite-wasm", SQLITE_WASM_VERSION)
}

/// The folder of an npm package in the cache, installed on first use through the user's own `npm`.
pub fn pinned(name: &str, version: &str) -> Result<PathBuf> {
    let spec = format!("{name}@{version}");
    let entry = cache::ensure(Path::new("npm").join(spec.replace('/', "+")), |staging| {
        let npm = which::which("npm").ok().context("npm is not on the PATH; install Node 20 or later")?;
        let _ = writeln!(io::stderr(), "Installing {spec} into the cache, once");
        fs::write(staging.join("package.json"), "{}")?;
        let mut install = Command::new(npm);
        install.current_dir(staging).args(["install", &spec, "--prefix"]).arg(staging);
        // The last two undo settings that `npm run` and `npx` hand down through the environment.
        install.args(["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--prefer-offline"]);
        install.args(["--global=false", "--dry-run=false"]);
        process::run_checked(&mut install, NPM_LIMIT)?;
        package_version(&staging.join("node_modules").join(name)).map(drop)
    });
    Ok(entry.with_context(|| format!("cannot install {spec} into the cache"))?.join("node_modules").join(name))
}

/// The real folder of a package, looked up from `folder` as Node does.
pub fn find_package(folder: &Path, name: &str) -> Option<PathBuf> {
    let folder = files::absolute(folder);
    let mut candidates = folder.ancestors().map(|ancestor| ancestor.join("node_modules").join(name));
    candidates.find(|package| package.join("package.json").is_file())?.canonicalize().ok()
}

/// Ways from a project to a tool. pnpm shows a package only to those that depend on it directly.
const DEPENDENCY_CHAINS: [&[&str]; 5] =
    [&["wrangler"], &[], &["miniflare"], &["@cloudflare/vitest-plugin"], &["@cloudflare/vitest-plugin", "miniflare"]];

fn native_tool(
    project: &Path,
    name: &str,
    platform_package: &str,
    oldest: &[u32],
    pinned_version: &str,
) -> Result<Tool> {
    let tool =
        |package: PathBuf| Ok(Tool { version: package_version(&package)?, path: package.join("bin").join(name) });
    let own = DEPENDENCY_CHAINS.iter().find_map(|chain| {
        let mut links = chain.iter().copied().chain([name, platform_package]);
        let package = links.try_fold(project.to_owned(), |from, link| find_package(&from, link))?;
        tool(package).ok().filter(|tool| tool.path.is_file() && numbers(&tool.version).as_slice() >= oldest)
    });
    own.map_or_else(|| tool(pinned(platform_package, pinned_version)?), Ok)
}

fn numbers(version: &str) -> Vec<u32> {
    version.split('.').map_while(|part| part.parse().ok()).collect()
}

fn package_version(package: &Path) -> Result<String> {
    #[derive(serde::Deserialize)]
    struct Manifest {
        version: String,
    }
    let path = package.join("package.json");
    let manifest: Manifest =
        serde_json::from_str(&files::read_text(&path)?).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(manifest.version)
}

/// `process.platform` and `process.arch`, as Node names them.
fn npm_platform() -> Result<(&'static str, &'static str)> {
    use std::env::consts::{ARCH, OS};
    Ok(match (OS, ARCH) {
        ("linux", "x86_64") => ("linux", "x64"),
        ("linux", "aarch64") => ("linux", "arm64"),
        ("macos", "x86_64") => ("darwin", "x64"),
        ("macos", "aarch64") => ("darwin", "arm64"),
        _ => bail!("Eutaxy runs on Linux and macOS, on x64 and arm64, not on {OS} {ARCH}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tests_run_on_the_pinned_versions() {
        let here = Path::new(env!("CARGO_MANIFEST_DIR"));
        assert_eq!(workerd(here, Some("2026-10-01")).unwrap().version, WORKERD_VERSION);
        assert_eq!(esbuild(here).unwrap().version, ESBUILD_VERSION);
        let sqlite = find_package(here, "@sqlite.org/sqlite-wasm").unwrap();
        assert_eq!(package_version(&sqlite).unwrap(), SQLITE_WASM_VERSION);
    }

    #[test]
    fn a_workerd_older_than_the_compatibility_date_is_passed_over() {
        let project = tempfile::tempdir().unwrap();
        for package in [
            "workerd",
            "@cloudflare/workerd-linux-64",
            "@cloudflare/workerd-linux-arm64",
            "@cloudflare/workerd-darwin-64",
            "@cloudflare/workerd-darwin-arm64",
        ] {
            let folder = project.path().join("node_modules").join(package);
            files::write_new(&folder.join("package.json"), r#"{ "version": "1.20260301.0" }"#).unwrap();
            files::write_new(&folder.join("bin/workerd"), "").unwrap();
        }
        assert_eq!(workerd(project.path(), Some("2026-03-01")).unwrap().version, "1.20260301.0");
        assert_eq!(workerd(project.path(), Some("2026-03-02")).unwrap().version, WORKERD_VERSION);
    }

    #[test]
    fn a_tool_is_found_behind_wrangler_in_a_pnpm_layout() {
        let project = tempfile::tempdir().unwrap();
        let store = project.path().join("node_modules/.pnpm/wrangler@4/node_modules");
        for package in ["wrangler", "tool", "@tool/here"] {
            files::write_new(&store.join(package).join("package.json"), r#"{ "version": "7.0.0" }"#).unwrap();
        }
        files::write_new(&store.join("@tool/here/bin/tool"), "").unwrap();
        std::os::unix::fs::symlink(store.join("wrangler"), project.path().join("node_modules/wrangler")).unwrap();
        let tool = native_tool(&project.path().join("test/deep"), "tool", "@tool/here", &[7], "8.0.0").unwrap();
        assert_eq!(tool.version, "7.0.0");
    }
}
