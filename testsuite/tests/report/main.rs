//! `eutaxy report`, through the built binary.

mod bad_input;
mod cache;
mod checked;
mod corpus;
mod inputs;
mod lean;
mod misbehaving;
mod output;
mod projects;
mod scale;
mod verdicts;

use eutaxy_testsuite::{Invocation, Scratch, eutaxy};
use serde_json::Value;

const IMPORT_SPEC: &str = "import { forall, isIntegerIn, total } from \"eutaxy/spec\";\n";

/// A project of one module, `m.ts`, whose spec file can use its exports as `m.name`.
fn project(module: &str, properties: &str) -> Scratch {
    let project = Scratch::new();
    add_module(&project, "m", module, properties);
    project
}

fn add_module(project: &Scratch, name: &str, module: &str, properties: &str) {
    project.write(format!("{name}.ts"), module);
    project.write(format!("{name}.props.ts"), format!("{IMPORT_SPEC}import * as m from \"./{name}\";\n{properties}"));
}

/// On few samples and with no cache.
fn command(project: &Scratch, flags: &[&str]) -> Invocation {
    let samples: &[&str] = if flags.contains(&"--samples") { &[] } else { &["--samples", "300"] };
    eutaxy(["report", "--no-cache"]).args(samples).args(flags).dir(project)
}

#[track_caller]
fn report(project: &Scratch, flags: &[&str], code: i32) -> Value {
    command(project, flags).args(["--json"]).run().expect(code).json()
}

#[track_caller]
fn spec<'a>(report: &'a Value, property: &str) -> &'a Value {
    let found = report["specs"].as_array().unwrap().iter().find(|spec| spec["property"] == property);
    found.unwrap_or_else(|| panic!("no verdict on {property}: {report:#}"))
}

/// The property's verdict, which must be of this kind.
#[track_caller]
fn verdict<'a>(report: &'a Value, property: &str, kind: &str) -> &'a Value {
    let spec = spec(report, property);
    assert_eq!(spec["kind"], kind, "{spec:#}\n{:#}", report["diagnostics"]);
    spec
}

/// The arguments that refute the property, as source text.
#[track_caller]
fn refuted_by(report: &Value, property: &str) -> String {
    let binders = verdict(report, property, "REFUTED")["counterexample"]["binders"].as_array().unwrap();
    binders.iter().map(|binder| binder["value"].as_str().unwrap()).collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn assert_mentions(text: impl ToString, expected: &str) {
    let text = text.to_string();
    assert!(text.contains(expected), "no {expected:?} in:\n{text}");
}
