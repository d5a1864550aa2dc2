//! The commands that tasks run.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask is two folders below the root")
}

/// Cargo's target folder, wherever it is configured to be: this executable is in its `debug`.
pub fn target() -> PathBuf {
    let running = env::current_exe().expect("the running executable has a path");
    running.ancestors().nth(2).expect("xtask runs from a target folder").to_owned()
}

pub fn release() -> PathBuf {
    target().join("release")
}

pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    // `cargo run` sets these for xtask itself, and build scripts that watch them would run again.
    let is_ours = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in env::vars_os().filter(|(name, _)| is_ours(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command
}

/// Every compiling command selects the same packages, features and profile, so each crate is compiled once.
pub fn cargo(subcommand: &str) -> Command {
    let mut cargo = command("cargo");
    cargo.args([subcommand, "--release", "--locked", "--workspace", "--features", "eutaxy/linked-z3"]);
    // Without these, a Z3 that the system happens to have is linked silently.
    cargo.env("Z3_NO_PKG_CONFIG", "1").env("Z3_LIBRARY_PATH_OVERRIDE", release()).env("Z3_SYS_Z3_VERSION", "5.3.2");
    cargo
}

/// A tool of the root `node_modules`, on the Node 24 that is installed there.
pub fn node_tool(name: &str) -> Result<Command> {
    let bin = root().join("node_modules/.bin");
    let inherited = env::var_os("PATH").unwrap_or_default();
    let mut tool = command(bin.join(name));
    tool.env("PATH", env::join_paths([bin].into_iter().chain(env::split_paths(&inherited)))?);
    Ok(tool)
}

pub fn run(command: &mut Command) -> Result {
    expect_exit(command, 0)
}

pub fn expect_exit(command: &mut Command, code: i32) -> Result {
    let status = command.status().map_err(|error| format!("cannot run `{}`: {error}", show(command)))?;
    if status.code() == Some(code) { Ok(()) } else { Err(format!("`{}` ended with {status}", show(command)).into()) }
}

/// The standard output of a command that must succeed.
pub fn read(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("`{}` ended with {}", show(command), output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim_end().to_owned())
}

pub fn show(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words: Vec<_> = [program].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy()).collect();
    words.join(" ")
}
