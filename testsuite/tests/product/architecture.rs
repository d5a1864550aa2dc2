//! Dependencies point down, and the crates below `runtime` do no I/O.

use std::path::{Path, PathBuf};
use std::process::Command;

use eutaxy_host::files;
use eutaxy_testsuite::{Invocation, root};

/// A crate may import only those of earlier layers.
const LAYERS: [&[&str]; 7] = [
    &["eutaxy-ir"],
    &["eutaxy-frontend", "eutaxy-passes"],
    &["eutaxy-smt", "eutaxy-lean", "eutaxy-refines"],
    &["eutaxy-host", "eutaxy-report"],
    &["eutaxy-ladder", "eutaxy-sim"],
    &["eutaxy"],
    &["eutaxy-testsuite", "xtask"],
];
const PURE_FOLDERS: [&str; 6] = ["ir", "frontend", "passes", "backends/smt", "backends/lean", "backends/refines"];

#[test]
fn dependencies_point_down() {
    let layer = |name: &str| {
        LAYERS.iter().position(|layer| layer.contains(&name)).unwrap_or_else(|| panic!("{name} has no layer"))
    };
    let metadata = Invocation::from(Command::new(env!("CARGO"))).args([
        "metadata",
        "--no-deps",
        "--offline",
        "--format-version=1",
    ]);
    for package in metadata.dir(root()).run().expect(0).json()["packages"].as_array().unwrap() {
        let name = package["name"].as_str().unwrap();
        for dependency in package["dependencies"].as_array().unwrap() {
            let imported = dependency["name"].as_str().unwrap();
            if dependency["path"].is_string() && dependency["kind"] != "dev" {
                assert!(layer(imported) < layer(name), "{name} may not import {imported}");
            }
        }
    }
}

#[test]
fn the_compiler_does_no_io() {
    for path in PURE_FOLDERS.iter().flat_map(|folder| sources(&root().join(folder).join("src"))) {
        let text = files::read_text(&path).unwrap();
        let outside_tests = text.split("#[cfg(test)]").next().unwrap();
        for module in ["std::fs", "std::process", "std::net", "std::env", "Instant::", "SystemTime", "println!"] {
            assert!(!outside_tests.contains(module), "{} uses {module}", path.display());
        }
    }
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        _ if path.file_stem().is_some_and(|stem| stem == "tests") => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|extension| extension == "rs").then(|| path.to_owned())),
    }
}
