//! Verdicts and diagnostics in the protocol's terms. A `Place` already counts UTF-16 units.

use eutaxy_report::{Place, Severity, SpecKind, SpecVerdict, UnknownCause};
use lsp_types::{
    Diagnostic, DiagnosticSeverity, Hover, HoverContents, InlayHint, MarkupContent, MarkupKind, NumberOrString,
    Position, Range,
};
use serde::Deserialize;
use serde_json::Value;

use super::session::Property;

pub fn diagnostic(diagnostic: &eutaxy_report::Diagnostic) -> Diagnostic {
    let severity = match diagnostic.severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Hint => DiagnosticSeverity::HINT,
    };
    let help = diagnostic.help.as_ref().map(|help| format!("\n{help}")).unwrap_or_default();
    at(&diagnostic.place, severity, diagnostic.message.clone() + &help)
}

/// `None` for a verdict that needs no attention.
pub fn verdict_diagnostic(verdict: &SpecVerdict) -> Option<Diagnostic> {
    let severity = match verdict.kind {
        SpecKind::Refuted { .. } | SpecKind::Conflict { .. } => DiagnosticSeverity::ERROR,
        SpecKind::Unknown { cause: UnknownCause::GaveUp | UnknownCause::Unsupported, .. } => {
            DiagnosticSeverity::WARNING
        }
        _ => return None,
    };
    let code = Some(NumberOrString::String(verdict.kind.name().to_owned()));
    Some(Diagnostic { code, ..at(&verdict.location, severity, verdict.message()) })
}

/// Each verdict, after its property's name.
pub fn inlay_hints(properties: &[&Property], visible: &Value) -> Vec<InlayHint> {
    let lines = Range::deserialize(visible).map_or(0..=u32::MAX, |visible| visible.start.line..=visible.end.line);
    let hint = |verdict: &SpecVerdict| InlayHint {
        position: range(&verdict.location).end,
        label: verdict.label().into(),
        tooltip: Some(verdict.message().into()),
        padding_left: Some(true),
        padding_right: None,
        kind: None,
        text_edits: None,
        data: None,
    };
    let hints = properties.iter().filter_map(|property| property.verdict.as_ref().map(hint));
    hints.filter(|hint| lines.contains(&hint.position.line)).collect()
}

pub fn hover(properties: &[&Property], position: &Value) -> Option<Hover> {
    let position = Position::deserialize(position).ok()?;
    let covers = |range: Range| (range.start..=range.end).contains(&position);
    let property = properties.iter().find(|property| covers(range(&property.place)))?;
    let text = MarkupContent { kind: MarkupKind::PlainText, value: property.verdict.as_ref()?.message() };
    Some(Hover { contents: HoverContents::Markup(text), range: Some(range(&property.place)) })
}

fn at(place: &Place, severity: DiagnosticSeverity, message: String) -> Diagnostic {
    Diagnostic::new(range(place), Some(severity), None, Some("eutaxy".to_owned()), message, None, None)
}

fn range(place: &Place) -> Range {
    Range::new(Position::new(place.line - 1, place.column - 1), Position::new(place.end_line - 1, place.end_column - 1))
}
