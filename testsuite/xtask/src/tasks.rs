//! The tasks that follow setup.

use std::process::Command;
use std::time::Instant;

use crate::shell::{self, Result, cargo, command, node_tool, release, target};

pub fn demo() -> Result {
    let steps: [(&str, &[&str], i32); 3] = [
        ("The pure core, proved by Lean and Z3", &["report", ".", "--prover", "lean,smt"], 0),
        ("The Worker with a bug", &["check", "bug.sim.ts", "--no-regression"], 1),
        ("The fixed Worker", &["check", "fixed.sim.ts", "--no-regression"], 0),
    ];
    for (title, arguments, code) in steps {
        let mut eutaxy = command(release().join("eutaxy"));
        eutaxy.args(arguments).current_dir(shell::root().join("examples/payments-queue"));
        println!("\n== {title}\n$ {}\n", shell::show(&eutaxy));
        shell::expect_exit(&mut eutaxy, code)?;
    }
    Ok(())
}

/// Runs every step even after a failure, so that one run shows all that is wrong.
pub fn test(filter: &[String]) -> Result {
    if !filter.is_empty() {
        return shell::run(cargo("test").arg("--tests").args(filter));
    }
    let step = |mut command: Command, arguments: &[&str]| {
        command.args(arguments);
        command
    };
    let steps = [
        step(command("cargo"), &["fmt", "--all", "--check"]),
        step(node_tool("oxfmt")?, &["--check", TYPESCRIPT]),
        step(node_tool("oxlint")?, &[]),
        step(node_tool("tsc")?, &[]),
        step(cargo("clippy"), &["--all-targets", "--", "--deny", "warnings"]),
        step(cargo("test"), &["--no-fail-fast"]),
        step(node_tool("vitest")?, &["run", "--dir", "testsuite/js", "--passWithNoTests"]),
    ];
    let mut failures = Vec::new();
    for mut step in steps {
        eprintln!("\n== {}", shell::show(&step));
        let started = Instant::now();
        failures.extend(shell::run(&mut step).err().map(|error| error.to_string()));
        eprintln!("== took {} s", started.elapsed().as_secs());
    }
    if failures.is_empty() { Ok(()) } else { Err(format!("\n{}", failures.join("\n")).into()) }
}

const TYPESCRIPT: &str = "runtime/js";

pub fn format() -> Result {
    shell::run(command("cargo").args(["fmt", "--all"]))?;
    shell::run(node_tool("oxfmt")?.arg(TYPESCRIPT))
}

pub fn bench(filter: &[String]) -> Result {
    shell::run(cargo("build").args(["--example", "bench"]))?;
    shell::run(command(release().join("examples/bench")).args(filter))
}

pub fn package() -> Result {
    shell::run(
        node_tool("node")?.arg("runtime/js/npm/pack.ts").arg(release().join("eutaxy")).arg(target().join("package")),
    )
}
