//! `eutaxy prover`, on a cache and a PATH of the test's own.

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use eutaxy_testsuite::{Invocation, Scratch, eutaxy};
use serde_json::Value;

fn on(machine: &Scratch, arguments: &[&str]) -> Invocation {
    eutaxy(arguments).dir(machine).env("EUTAXY_CACHE_DIR", machine.join("cache")).env("PATH", machine.join("bin"))
}

fn lean_status(machine: &Scratch) -> Value {
    on(machine, &["prover", "status", "--json"]).run().expect(0).json()["provers"][0].take()
}

/// Written by another process: a file that this one has had open could be busy in a forked child.
fn script(machine: &Scratch, path: &str, body: &str) {
    machine.write("script", format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{body}\n")).write(path, "");
    assert!(Command::new("cp").args(["script", path]).current_dir(machine).status().unwrap().success());
    fs::set_permissions(machine.join(path), Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn the_cache_outranks_the_path() {
    let machine = Scratch::isolated();
    assert_eq!(lean_status(&machine)["install"], "eutaxy prover install lean");
    script(&machine, "bin/lean", "echo 'Lean (version 4.20.1, by hand)'");
    assert_eq!(lean_status(&machine)["version"], "4.20.1");
    script(&machine, "cache/provers/lean-4.33.0/bin/lean", "echo 'Lean (version 4.33.0, cached)'");
    assert_eq!(lean_status(&machine)["version"], "4.33.0");

    let installed = on(&machine, &["prover", "install", "lean", "--json"]).run().expect(0).json();
    assert_eq!(
        installed.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["engine", "version", "source", "sha256", "path"]
    );
}

#[test]
fn a_file_with_the_wrong_checksum_is_refused() {
    let machine = Scratch::isolated();
    for platform in ["linux", "linux_aarch64", "darwin", "darwin_aarch64"] {
        machine.write(format!("mirror/lean-4.33.0-{platform}.tar.zst"), "not Lean");
    }
    let refusal = on(&machine, &["prover", "install", "lean", "--from", "mirror"]).run().expect(3).stderr;
    assert!(refusal.contains("wrong checksum"), "{refusal}");
    assert_eq!(lean_status(&machine)["available"], false);
}

#[test]
fn killing_eutaxy_ends_its_children_and_installs_nothing() {
    let machine = Scratch::isolated();
    assert!(Command::new("mkfifo").arg(machine.join("alive")).status().unwrap().success());
    // The client and a child of its own hold the pipe open for as long as either lives.
    script(&machine, "bin/micromamba", "trap '' TERM; exec >alive; sleep 300 & echo started; wait; echo survived");
    let mut install = on(&machine, &["prover", "install", "lean"]).command().stderr(Stdio::null()).spawn().unwrap();
    let mut alive = BufReader::new(File::open(machine.join("alive")).unwrap());
    let mut said = String::new();
    alive.read_line(&mut said).unwrap();

    install.kill().unwrap();
    install.wait().unwrap();
    alive.read_to_string(&mut said).unwrap();
    assert_eq!(said, "started\n");
    assert_eq!(lean_status(&machine)["available"], false);
}
