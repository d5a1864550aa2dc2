//! The Vitest test that keeps a bug fixed.

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use crate::steps::clip;
use crate::{Counterexample, Pinned};

const SIGNATURE: &str = "// Written by `eutaxy check`.";
const TIMEOUT_MS: &str = "120_000";

pub struct RegressionTest<'a> {
    pub found: &'a Counterexample,
    /// From the Vitest root.
    pub scenario: &'a str,
    pub wrangler: Option<String>,
    /// Assert that the bug is still there.
    pub expects_violation: bool,
}

impl RegressionTest<'_> {
    pub fn source(&self) -> String {
        let violation = &self.found.violation;
        let (scenario, invariant) = (literal(self.scenario), &violation.invariant);
        let story = format!("// {}\n// {}", clip(&violation.message, 400), clip(&self.found.recipe(), 400));
        let pinned = self.pinned();
        if self.expects_violation {
            let title = literal(format!("still broken: {invariant}"));
            format!(
                "{SIGNATURE} It passes while this bug exists, and fails once it is fixed:\n{story}\n\
                 import {{ replay }} from \"eutaxy/vitest\";\nimport {{ expect, test }} from \"vitest\";\n\n{pinned}\n\n\
                 test({title}, async () => {{\n  const report = await replay({scenario}, pinned);\n  \
                 expect(report.verdict.kind).toBe(\"VIOLATED\");\n}}, {TIMEOUT_MS});\n"
            )
        } else {
            format!(
                "{SIGNATURE} It fails while this bug exists, and passes once it is fixed:\n{story}\n\
                 import {{ expectHolds }} from \"eutaxy/vitest\";\nimport {{ test }} from \"vitest\";\n\n{pinned}\n\n\
                 test({}, async () => {{\n  await expectHolds({scenario}, pinned);\n}}, {TIMEOUT_MS});\n",
                literal(invariant)
            )
        }
    }

    /// Whether `existing` is this very test, however a formatter has laid it out.
    pub fn is_in(&self, existing: &str) -> bool {
        let essence = |source: &str| source.chars().filter(|it| it.is_alphanumeric()).collect::<String>();
        essence(&self.source()) == essence(existing)
    }

    /// Only a test of the same violation that asserts the opposite may be replaced. Any other file has something
    /// in it that would be lost: another violation, or someone's edits.
    pub fn may_replace(&self, existing: &str) -> bool {
        Self { expects_violation: !self.expects_violation, wrangler: self.wrangler.clone(), ..*self }.is_in(existing)
    }

    fn pinned(&self) -> String {
        let Pinned { schema_version, invariant, kept_events, wrangler, schedule } =
            Pinned::of(self.found, self.wrangler.clone());
        let wrangler = wrangler.map(|path| format!("  wrangler: {},\n", literal(path))).unwrap_or_default();
        format!(
            "const pinned = {{\n  schemaVersion: {schema_version},\n  invariant: {},\n  keptEvents: {},\n{wrangler}  schedule: {{\n    \
             seed: {},\n    faults: {},\n    turns: {},\n  }},\n}} as const;",
            literal(invariant),
            literal(kept_events),
            literal(&schedule.seed),
            rows(&schedule.faults),
            rows(&schedule.turns),
        )
    }
}

fn rows(items: &[impl Serialize]) -> String {
    let rows = items.iter().map(|item| match serde_json::to_value(item) {
        // Two addresses are too long for one line.
        Ok(Value::Object(fields)) if fields.contains_key("after") => {
            format!(
                "      {{\n{}      }},\n",
                fields.iter().map(|(key, value)| format!("        {key}: {},\n", literal(value))).join("")
            )
        }
        _ => format!("      {},\n", literal(item)),
    });
    if items.is_empty() { "[]".to_owned() } else { format!("[\n{}    ]", rows.format("")) }
}

/// As TypeScript, without the fields that are empty, which a reader of the schedule fills in again.
fn literal(value: impl Serialize) -> String {
    fn write(value: &Value) -> String {
        match value {
            Value::Array(elements) => format!("[{}]", elements.iter().map(write).join(", ")),
            Value::Object(fields) => {
                let shown = fields.iter().filter(|(_, value)| *value != "");
                format!("{{ {} }}", shown.map(|(key, value)| format!("{key}: {}", write(value))).join(", "))
            }
            _ => value.to_string(),
        }
    }
    write(&serde_json::to_value(value).expect("a schedule holds only JSON data"))
}
