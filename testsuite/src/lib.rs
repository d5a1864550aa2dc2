//! What the end-to-end tests and the benchmark share: the built binary, and scratch copies of projects.
//! May import every crate.

pub mod generated;

use std::ffi::OsStr;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use eutaxy_host::{files, process};
use serde_json::Value;

/// No command of a test takes this long unless it hangs.
const HANG_LIMIT: Duration = Duration::from_secs(600);

/// The repository.
pub fn root() -> PathBuf {
    files::absolute(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))
}

/// `EUTAXY_BIN`, else the `eutaxy` that was built with the running executable.
pub fn binary() -> PathBuf {
    if let Some(path) = std::env::var_os("EUTAXY_BIN") {
        return files::absolute(Path::new(&path));
    }
    let running = std::env::current_exe().expect("the running executable has a path");
    let built = running.ancestors().skip(1).take(2).map(|folder| folder.join("eutaxy")).find(|path| path.is_file());
    built.expect("eutaxy is not built; run `cargo xtask setup`")
}

/// The built binary with these arguments.
pub fn eutaxy(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Invocation {
    Invocation::from(Command::new(binary())).args(arguments)
}

/// A tool of the root `node_modules`, on the Node that is installed there, and told not to phone home.
pub fn node_bin(name: &str) -> Command {
    let bin = root().join("node_modules/.bin");
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths([bin.clone()].into_iter().chain(std::env::split_paths(&inherited)));
    let mut command = Command::new(bin.join(name));
    command.env("PATH", path.expect("the repository's path holds no colon")).env("EUTAXY_BIN", binary()).envs([
        ("CLOUDFLARE_CF_FETCH_ENABLED", "false"),
        ("WRANGLER_SEND_METRICS", "false"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("NO_COLOR", "1"),
    ]);
    command
}

/// A command that is yet to run.
pub struct Invocation(Command);

impl From<Command> for Invocation {
    fn from(command: Command) -> Self {
        Invocation(command)
    }
}

impl Invocation {
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.0.args(arguments);
        self
    }

    pub fn dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.0.current_dir(folder);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn command(self) -> Command {
        self.0
    }

    #[track_caller]
    pub fn run(mut self) -> Outcome {
        let output = process::run(&mut self.0, &[], HANG_LIMIT).expect("the program starts");
        let Some(code) = output.status.and_then(|status| status.code()) else {
            panic!("{:?} hung or was killed: {output:?}", self.0)
        };
        Outcome { code, stdout: output.stdout, stderr: output.stderr }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Asserts the exit code.
    #[track_caller]
    pub fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, code, "wrong exit code\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Standard output, which must be one JSON value and nothing else.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }
}

/// A temporary project folder, removed on drop.
pub struct Scratch {
    project: PathBuf,
    _parent: tempfile::TempDir,
}

impl Scratch {
    /// An empty folder from which no package resolves.
    pub fn isolated() -> Scratch {
        let parent = process::scratch_dir().expect("a scratch folder");
        let project = parent.path().canonicalize().expect("the scratch folder exists").join("project");
        fs::create_dir(&project).expect("the scratch folder is writable");
        Scratch { project, _parent: parent }
    }

    /// An empty folder from which the root `node_modules` resolves.
    pub fn new() -> Scratch {
        let scratch = Scratch::isolated();
        std::os::unix::fs::symlink(root().join("node_modules"), scratch.with_file_name("node_modules"))
            .expect("the scratch folder is writable");
        scratch
    }

    /// A copy of a folder, named from the repository's root, from which the root `node_modules` resolves.
    pub fn copy_of(folder: impl AsRef<Path>) -> Scratch {
        let scratch = Scratch::new();
        scratch.copy_in(folder, "");
        scratch
    }

    /// Copies a folder, named from the repository's root, to `relative`.
    pub fn copy_in(&self, folder: impl AsRef<Path>, relative: impl AsRef<Path>) {
        let (from, to) = (root().join(folder), self.join(relative));
        fs::create_dir_all(&to).expect("the scratch folder is writable");
        for entry in fs::read_dir(&from).unwrap_or_else(|error| panic!("{}: {error}", from.display())) {
            let name = entry.expect("a readable folder").file_name();
            if !from.join(&name).is_dir() {
                fs::copy(from.join(&name), to.join(&name)).expect("a readable file");
            } else if name != "node_modules" {
                self.copy_in(from.join(&name), to.join(&name));
            }
        }
    }

    pub fn write(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        files::write_atomic(&self.join(relative), contents).expect("the scratch folder is writable");
        self
    }

    #[track_caller]
    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        files::read_text(&self.join(relative)).expect("a readable file")
    }

    /// Replaces every `from` in a file, which must hold at least one.
    #[track_caller]
    pub fn replace(&self, relative: impl AsRef<Path>, from: &str, to: &str) -> &Self {
        let text = self.read(&relative);
        assert!(text.contains(from), "{} does not hold {from:?}", relative.as_ref().display());
        self.write(relative, text.replace(from, to))
    }
}

impl Default for Scratch {
    fn default() -> Self {
        Scratch::new()
    }
}

impl Deref for Scratch {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.project
    }
}

impl AsRef<Path> for Scratch {
    fn as_ref(&self) -> &Path {
        &self.project
    }
}
