//! A draft as TypeScript. The project's own text appears only as string literals and in one-line comments.

use pretty::RcDoc;
use serde_json::Value;

use super::{Call, Draft};

const WIDTH: usize = 120;

type Doc = RcDoc<'static>;

impl Draft {
    pub fn source(&self) -> String {
        let calls = self.setup.iter().chain([&self.drive]).chain(&self.externals);
        let mut imports: Vec<_> = calls.map(|call| call.call).chain(self.suggested_imports.iter().copied()).collect();
        imports.push("defineScenario");
        imports.sort_unstable();
        imports.dedup();
        let imports = bracketed("{", imports.into_iter().map(Doc::text), "}");

        let list = |calls: &[Call]| (!calls.is_empty()).then(|| bracketed("[", calls.iter().map(Call::doc), "]"));
        let examples = self.suggested_invariants.iter().map(|line| Doc::hardline().append(format!("// {line},")));
        let invariants = Doc::text("[").append(Doc::concat(examples).nest(2)).append(Doc::hardline()).append("]");
        let fields = [
            ("worker", Some(literal(&self.worker))),
            ("setup", list(&self.setup)),
            ("drive", Some(self.drive.doc())),
            ("externals", list(&self.externals)),
            ("invariants", Some(invariants)),
            ("bounds", Some(literal(&self.bounds))),
        ];
        let fields = fields
            .into_iter()
            .filter_map(|(name, value)| Some(Doc::hardline().append(name).append(": ").append(value?).append(",")));
        let scenario = Doc::text("export default defineScenario({").append(Doc::concat(fields).nest(2));

        let notes: String = self.notes.iter().map(|note| comment(note)).collect();
        format!(
            "// A draft. To finish it, say what must always hold: uncomment an example under `invariants`, or write one.\n\
             //\n{notes}\n{}\n\n{}\n}});\n",
            Doc::text("import ").append(imports).append(r#" from "eutaxy/cloudflare";"#).pretty(WIDTH),
            scenario.pretty(WIDTH),
        )
    }
}

impl Call {
    pub(super) fn line(&self) -> String {
        self.doc().pretty(isize::MAX as usize).to_string()
    }

    /// Only the arguments' own brackets break, so `queue("q", [` stays on one line.
    fn doc(&self) -> Doc {
        Doc::text(self.call).append("(").append(Doc::intersperse(self.args.iter().map(literal), ", ")).append(")")
    }
}

/// A JavaScript string literal that is safe in a line comment too.
pub fn quote(text: &str) -> String {
    Value::from(text).to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}

fn literal(value: &Value) -> Doc {
    match value {
        Value::String(text) => Doc::text(quote(text)),
        Value::Array(items) => bracketed("[", items.iter().map(literal), "]"),
        Value::Object(fields) if !fields.is_empty() => bracketed(
            "{",
            fields.iter().map(|(name, field)| Doc::text(key(name)).append(": ").append(literal(field))),
            "}",
        ),
        other => Doc::text(other.to_string()),
    }
}

fn key(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { name.to_owned() } else { quote(name) }
}

fn bracketed(open: &'static str, items: impl Iterator<Item = Doc>, close: &'static str) -> Doc {
    let padding = if open == "{" { Doc::line() } else { Doc::line_() };
    let items = Doc::intersperse(items, Doc::text(",").append(Doc::line())).append(Doc::text(",").flat_alt(Doc::nil()));
    Doc::text(open).append(padding.clone().append(items).nest(2)).append(padding).append(close).group()
}

/// A list item, wrapped at its spaces. Line breaks in the note are spaces too, so nothing escapes the comment.
fn comment(note: &str) -> String {
    let mut lines = vec![String::from("// -")];
    for word in note.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => line.extend([" ", word]),
            _ => lines.push(format!("//   {word}")),
        }
    }
    lines.join("\n") + "\n"
}
