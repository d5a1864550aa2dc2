//! The npm tarballs, installed as a user would install them.

use std::process::Command;
use std::sync::LazyLock;

use eutaxy_host::provers::{self, Engine};
use eutaxy_testsuite::{Invocation, Scratch, binary, eutaxy, node_bin, root};
use serde_json::json;

/// A folder outside the checkout, from which nothing resolves but the two installed packages.
pub static INSTALLED: LazyLock<Scratch> = LazyLock::new(|| {
    let project = Scratch::isolated();
    let pack = Invocation::from(node_bin("node")).args([
        root().join("runtime/js/npm/pack.ts"),
        binary(),
        project.join("tarballs"),
    ]);
    let tarballs = pack.run().expect(0).stdout;
    project.write("package.json", r#"{ "type": "module" }"#);
    let install = Invocation::from(Command::new("npm")).args(["install", "--offline", "--no-audit", "--no-fund"]);
    install.args(tarballs.lines()).dir(&project).run().expect(0);
    project
});

#[test]
fn the_installed_command_checks_and_proves_with_an_empty_cache() {
    INSTALLED.copy_in("examples/payments-queue", "run");
    let eutaxy = |arguments: &[&str]| {
        let mut launcher = Command::new(INSTALLED.join("node_modules/.bin/eutaxy"));
        launcher.env_remove("EUTAXY_BIN").env("EUTAXY_CACHE_DIR", INSTALLED.join("cache"));
        Invocation::from(launcher).args(arguments).args(["--json"]).dir(INSTALLED.join("run")).run()
    };
    let verdict = &eutaxy(&["check", "bug.sim.ts", "--budget-ms", "600000"]).expect(1).json()["verdict"];
    assert_eq!(verdict["kind"], "VIOLATED");

    // A plain `cargo test` builds without `linked-z3`, as `cargo install` does, and Z3 then comes from the cache.
    if eutaxy(&["prover", "status"]).expect(0).json()["provers"][1]["source"] != "linked" {
        let z3 = provers::locate(Engine::Smt).unwrap().expect("`cargo xtask setup` installs Z3").path;
        INSTALLED.copy_in(z3.parent().unwrap(), "cache/provers/z3-5.3.2/bin");
    }
    let report = eutaxy(&["report", "--prover", "smt", "--samples", "200"]).expect(0).json();
    assert_eq!(report["specs"].as_array().unwrap().iter().map(|spec| &spec["kind"]).collect::<Vec<_>>(), ["PROVEN"; 3]);
}

#[test]
fn the_declarations_accept_the_example_and_reject_a_mismatched_spec() {
    INSTALLED.copy_in("examples/payments-queue", "types");
    eutaxy(["check", "bug.sim.ts", "--budget-ms", "600000", "--out", "pinned.test.ts"])
        .dir(INSTALLED.join("types"))
        .run()
        .expect(1);
    INSTALLED.write("types/vitest.d.ts", r#"declare module "vitest";"#);
    let options = json!({ "strict": true, "noEmit": true, "module": "preserve", "lib": ["es2022"], "types": [] });
    let files = ["bug.sim.ts", "fees.props.ts", "pinned.test.ts", "uses.ts", "vitest.d.ts", "wrong.props.ts"];
    INSTALLED.write("types/tsconfig.json", json!({ "compilerOptions": options, "files": files }).to_string()).write(
        "types/uses.ts",
        r#"export * as common from "eutaxy";
        import { check } from "eutaxy/vitest";
        const { verdict } = await check("bug.sim.ts", { maxRuns: 5 });
        export const broken: string = verdict.kind === "VIOLATED" ? verdict.violation.invariant : verdict.seed;"#,
    );
    INSTALLED.write(
        "types/wrong.props.ts",
        INSTALLED.read("types/fees.props.ts").replacen("(amountCents) =>", "(amountCents: string) =>", 1),
    );
    let errors = Invocation::from(node_bin("tsc")).dir(INSTALLED.join("types")).run().stdout;
    let files: Vec<_> =
        errors.lines().filter(|line| line.contains("error TS")).map(|line| line.split('(').next().unwrap()).collect();
    assert!(!files.is_empty() && files.iter().all(|file| *file == "wrong.props.ts"), "{errors}");
}
