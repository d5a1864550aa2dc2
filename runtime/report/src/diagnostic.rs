//! Places in the user's files, and messages about them.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::files::{Files, SimpleFile};
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{self, Config, Styles, StylesWriter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Style;

/// A file's text as it was analysed.
#[derive(Debug)]
pub struct SourceFile {
    path: PathBuf,
    lines: SimpleFile<String, Arc<str>>,
}

/// A range of a file. Lines and columns start at 1, and columns count UTF-16 units.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    #[serde(skip)]
    origin: Option<(Arc<SourceFile>, Range<usize>)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// What to write instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// A file or a supplied proof is broken.
    Error,
    /// Something was skipped, or a proof was withheld.
    Warning,
    /// Valid code that the provers do not take.
    Hint,
}

impl SourceFile {
    /// `name` is what reports call it.
    pub fn new(path: PathBuf, name: String, text: Arc<str>) -> Arc<Self> {
        Arc::new(Self { path, lines: SimpleFile::new(name, text) })
    }

    pub fn place(self: &Arc<Self>, bytes: Range<usize>) -> Place {
        let text = self.lines.source();
        let start = text.floor_char_boundary(bytes.start);
        let end = text.floor_char_boundary(bytes.end).max(start);
        let position = |at: usize| {
            let line = self.lines.line_index((), at).unwrap_or(0);
            let line_start = self.lines.line_range((), line).map_or(at, |range| range.start);
            (line as u32 + 1, text[line_start..at].encode_utf16().count() as u32 + 1)
        };
        let ((line, column), (end_line, end_column)) = (position(start), position(end));
        let origin = Some((self.clone(), start..end));
        Place { file: self.lines.name().clone(), line, column, end_line, end_column, origin }
    }
}

impl Place {
    /// The file on disk. A place that was read from JSON has only its name.
    pub fn path(&self) -> &Path {
        self.origin.as_ref().map_or(Path::new(&self.file), |(file, _)| &file.path)
    }

    fn key(&self) -> (&str, [u32; 4]) {
        (&self.file, [self.line, self.column, self.end_line, self.end_column])
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Place {}

impl std::hash::Hash for Place {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Diagnostic {
    /// The message over an excerpt of the file, ending in a blank line.
    pub fn render(&self, style: Style) -> String {
        self.excerpt(style).unwrap_or_else(|| format!("{}: {}\n\n", self.place, self.message))
    }

    fn excerpt(&self, style: Style) -> Option<String> {
        let (file, bytes) = self.place.origin.as_ref()?;
        let severity = match self.severity {
            Severity::Error => codespan::Severity::Error,
            Severity::Warning => codespan::Severity::Warning,
            Severity::Hint => codespan::Severity::Note,
        };
        let diagnostic = codespan::Diagnostic::new(severity)
            .with_message(&self.message)
            .with_label(codespan::Label::primary((), bytes.clone()))
            .with_notes_iter(self.help.clone());
        let mut buffer = if style.colour { Buffer::ansi() } else { Buffer::no_color() };
        let styles = Styles::default();
        let mut writer = StylesWriter::new(&mut buffer, &styles);
        term::emit_to_write_style(&mut writer, &Config::default(), &file.lines, &diagnostic).ok()?;
        String::from_utf8(buffer.into_inner()).ok()
    }
}
