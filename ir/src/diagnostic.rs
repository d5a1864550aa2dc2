//! Places in the user's files, and messages about them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Byte offsets into a file's text, after any byte order mark.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: Arc<str>,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Severity {
    /// The file is broken.
    Error,
    /// The code is valid, but outside what the provers take.
    Unsupported,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    /// What to write instead.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, span, message: message.into(), help: None }
    }

    pub fn unsupported(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { severity: Severity::Unsupported, span, message: message.into(), help: Some(help.into()) }
    }
}
