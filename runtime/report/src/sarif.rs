//! Refuted properties as a SARIF 2.1.0 log, which code scanning services show on a pull request.

use std::path::Path;

use serde_json::{Value, json};

use crate::{Report, SpecVerdict};

const RULES: [(&str, &str); 2] = [
    ("REFUTED", "A property fails on an input that was run on the real code."),
    ("CONFLICT", "One engine proves a property that another engine, or a test, refutes."),
];

/// `uri` gives a file's address, relative to the repository.
pub fn render_sarif(report: &Report, uri: impl Fn(&Path) -> String) -> Value {
    let rule = |(kind, text): (&str, &str)| json!({ "id": rule_id(kind), "shortDescription": { "text": text }, "defaultConfiguration": { "level": "error" } });
    let result = |spec: &SpecVerdict| {
        let place = &spec.location;
        Some(json!({
            "ruleId": rule_id(spec.kind.name()),
            "ruleIndex": RULES.iter().position(|(kind, _)| *kind == spec.kind.name())?,
            "level": "error",
            // SARIF reads `{0}` as a placeholder, and a doubled brace as a brace.
            "message": { "text": spec.message().replace('{', "{{").replace('}', "}}") },
            "locations": [{ "physicalLocation": {
                "artifactLocation": { "uri": uri(place.path()) },
                "region": {
                    "startLine": place.line, "startColumn": place.column,
                    "endLine": place.end_line, "endColumn": place.end_column,
                },
            } }],
            "partialFingerprints": { "property/v1": format!("{}#{}", spec.module, spec.property) },
        }))
    };
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "eutaxy", "version": env!("CARGO_PKG_VERSION"), "rules": RULES.map(rule) } },
            "columnKind": "utf16CodeUnits",
            "results": report.specs.iter().filter_map(result).collect::<Vec<_>>(),
        }],
    })
}

fn rule_id(kind: &str) -> String {
    format!("spec/{}", kind.to_lowercase())
}
