//! `cargo xtask`: the project's own tasks. Imports nothing, so that it compiles in a moment on a bare machine.

mod browser;
mod setup;
mod shell;
mod tasks;

use std::process::ExitCode;

const USAGE: &str = "\
usage: cargo xtask <task>

  setup            Fetch the npm packages and toolchains, and build target/release/eutaxy
  demo             Prove an example's core, find its bug, and check its fix
  test [filter]    Run the formatters, linters, type checker and tests; with a filter, only those Rust tests
  fmt              Format the Rust and TypeScript sources
  bench [filter]   Print the benchmark, or the families of rows whose names hold the filter
  package          Write the npm tarballs to target/package";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("setup", [])) => setup::run(),
        Some(("demo", [])) => setup::run().and_then(|()| tasks::demo()),
        Some(("test", filter)) => setup::for_tests().and_then(|()| tasks::test(filter)),
        Some(("fmt", [])) => setup::npm_packages().and_then(|()| tasks::format()),
        Some(("bench", filter)) => setup::run().and_then(|()| tasks::bench(filter)),
        Some(("package", [])) => setup::binary_only().and_then(|()| tasks::package()),
        _ => Err(USAGE.into()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
