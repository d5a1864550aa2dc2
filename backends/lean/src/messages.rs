//! What `lean --json` prints.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    #[serde(other)]
    Information,
}

/// Lines count from 1, and columns from 0, in code points.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Message {
    pub severity: Severity,
    #[serde(rename = "pos")]
    pub start: Position,
    #[serde(rename = "endPos")]
    pub end: Option<Position>,
    #[serde(rename = "data")]
    pub text: String,
}

/// Skips what is no message, such as a line cut short by a kill.
pub fn read_messages(output: &str) -> Vec<Message> {
    output.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

impl Message {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The list, if this is the answer to `#print axioms`.
    pub(crate) fn axioms(&self) -> Option<Vec<&str>> {
        if self.text.trim_end().ends_with("does not depend on any axioms") {
            return Some(Vec::new());
        }
        let (_, list) = self.text.split_once("depends on axioms: [")?;
        Some(list.trim_end().strip_suffix(']')?.split(',').map(str::trim).collect())
    }
}
