//! Turns esbuild's output into a script whose code can be evaluated again and again, each time with fresh state.
//! `runtime/js/src/kernel/bundle.ts` describes the result. No line is split or joined, so source maps stay usable.

mod state;
#[cfg(test)]
mod tests;

use std::ops::Range;

use swc_core::common::comments::{Comments, SingleThreadedComments};
use swc_core::common::{BytePos, Span, Spanned};
use swc_core::ecma::ast::{EsVersion, ImportDecl, ImportSpecifier, Module, ModuleDecl, ModuleItem, NamedExport};
use swc_core::ecma::parser::{Parser, StringInput, Syntax, lexer::Lexer};

use crate::observe::observe;

/// The parameter through which the wrapped code reaches the executor.
pub(crate) const HOST: &str = "__eutaxy";
/// swc keeps position 0 for "nowhere".
const START: BytePos = BytePos(1);

/// One ES module from esbuild. Its entry exports only namespaces: `entry`, then `spec0` and so on.
pub struct Bundle<'a> {
    pub code: &'a str,
    /// The built-in modules and assets that it imports or requires.
    pub imports: &'a [String],
    /// Whether a path, as esbuild writes it above a module's code, is a library's. `None` if it is no module's path.
    pub is_library: &'a dyn Fn(&str) -> Option<bool>,
    /// The packages to share between runs. With none, nothing is shared.
    pub packages: &'a [String],
}

/// The script for the executor.
pub struct Reloadable {
    pub code: String,
    /// For each of its lines, the line of the bundle that it holds. Both count from 0.
    pub lines: Vec<Option<u32>>,
}

/// Fails, with the parser's message, only if the code is not JavaScript.
pub fn make_reloadable(bundle: &Bundle) -> Result<Reloadable, String> {
    stacker::grow(crate::STACK_BYTES, || rewrite(bundle))
}

fn rewrite(bundle: &Bundle) -> Result<Reloadable, String> {
    let comments = SingleThreadedComments::default();
    let input = StringInput::new(bundle.code, START, START + BytePos(bundle.code.len() as u32));
    let lexer = Lexer::new(Syntax::default(), EsVersion::latest(), input, Some(&comments));
    let module = Parser::new_from(lexer).parse_module().map_err(|error| error.kind().msg().into_owned())?;

    let mut edits = Edits::default();
    let mut imports = format!("const {{ require }} = {HOST}; ");
    let mut exports = Vec::new();
    for declaration in module.body.iter().filter_map(ModuleItem::as_module_decl) {
        match declaration {
            ModuleDecl::Import(import) => imports += &import_as_statements(import),
            ModuleDecl::ExportNamed(export) => exports.extend(exported_names(export)),
            _ => return Err("the bundle has an export that is not a namespace".to_owned()),
        }
        edits.erase(declaration.span());
    }
    let namespace_of = |index| exports.iter().find(|(name, _)| *name == format!("spec{index}"));
    let specs: Vec<&str> = (0..).map_while(namespace_of).map(|(_, local)| local.as_str()).collect();
    let observers = observe(&module, &specs, &mut edits);
    let result: String = exports.iter().map(|(name, local)| format!("{name}: {local}, ")).collect();

    let sections = sections(&module, &comments, bundle);
    let first_module = sections.first().map_or(START, |section| section.0);
    let state = state::analyse(&module, first_module);
    let uses_globals = state.uses_globals || bundle.imports.iter().any(|name| name.ends_with("process"));
    let edited = edits.apply(bundle.code);
    let lines: Vec<&str> = edited.split('\n').collect();

    let list = |names: &[String]| names.iter().map(|name| quote(name) + ", ").collect::<String>();
    let mut output = Reloadable { code: String::new(), lines: Vec::new() };
    output.add(&format!(
        r#""use strict"; ({{ imports: [{}], packages: [{}], usesGlobals: {}, stateless: {},"#,
        list(bundle.imports),
        list(bundle.packages),
        uses_globals,
        state.is_stateless && !uses_globals,
    ));
    output.add(&format!("async fresh({HOST}) {{ {imports}{observers}"));
    output.copy(&lines, 0..lines.len());
    output.add(&format!("return {{ {result}}}; }},"));
    if !bundle.packages.is_empty() {
        // The user's code goes in an inner function, where it sees the libraries' names and they see none of its.
        let ranges = line_ranges(bundle.code, &sections, lines.len());
        let part = |library| ranges.iter().filter(move |range| range.1 == library).map(|range| range.0.clone());
        output.add(&format!("async libraries({HOST}) {{ {imports}"));
        part(true).for_each(|range| output.copy(&lines, range));
        output.add(&format!("return async () => {{ {observers}"));
        part(false).for_each(|range| output.copy(&lines, range));
        output.add(&format!("return {{ {result}}}; }}; }},"));
    }
    output.add("})");
    Ok(output)
}

impl Reloadable {
    fn add(&mut self, line: &str) {
        self.code.extend([line, "\n"]);
        self.lines.push(None);
    }

    fn copy(&mut self, lines: &[&str], range: Range<usize>) {
        self.code.extend(lines[range.clone()].iter().flat_map(|line| [*line, "\n"]));
        self.lines.extend(range.map(|line| Some(line as u32)));
    }
}

/// Where each module's code starts, and whether it is a library's.
fn sections(module: &Module, comments: &SingleThreadedComments, bundle: &Bundle) -> Vec<(BytePos, bool)> {
    let above = module.body.iter().flat_map(|item| comments.get_leading(item.span().lo).unwrap_or_default());
    above.filter_map(|comment| Some((comment.span.lo, (bundle.is_library)(comment.text.trim())?))).collect()
}

/// esbuild's helpers, which come before the first module, go with the libraries.
fn line_ranges(code: &str, sections: &[(BytePos, bool)], line_count: usize) -> Vec<(Range<usize>, bool)> {
    let mut ranges = vec![(0..line_count, true)];
    let (mut offset, mut line) = (0, 0);
    for &(start, is_library) in sections {
        line += code[offset..offset_of(start)].matches('\n').count();
        offset = offset_of(start);
        if let Some((previous, _)) = ranges.last_mut() {
            previous.end = line;
        }
        ranges.push((line..line_count, is_library));
    }
    ranges
}

fn import_as_statements(import: &ImportDecl) -> String {
    let module = format!("{HOST}.load({})", quote(&import.src.value.to_string_lossy()));
    let statements = import.specifiers.iter().map(|specifier| {
        let member = match specifier {
            ImportSpecifier::Namespace(_) => String::new(),
            ImportSpecifier::Default(_) => ".default".to_owned(),
            ImportSpecifier::Named(named) => {
                let name = named.imported.as_ref().map_or(named.local.sym.to_string(), |name| name.atom().to_string());
                format!("[{}]", quote(&name))
            }
        };
        format!("const {} = {module}{member}; ", specifier.local().sym)
    });
    statements.collect()
}

/// Pairs of an exported name and the bundle's own name for it.
fn exported_names(export: &NamedExport) -> impl Iterator<Item = (String, String)> {
    let named = export.specifiers.iter().filter_map(|specifier| specifier.as_named());
    named
        .map(|named| (named.exported.as_ref().unwrap_or(&named.orig).atom().to_string(), named.orig.atom().to_string()))
}

/// A JavaScript string literal, on one line.
pub(crate) fn quote(text: &str) -> String {
    let escape = |character: char| match character {
        ' '..='~' if character != '"' && character != '\\' => character.to_string(),
        _ => character.escape_unicode().to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn offset_of(position: BytePos) -> usize {
    (position - START).0 as usize
}

/// Changes to a text that keep its line breaks.
#[derive(Default)]
pub(crate) struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    pub(crate) fn insert(&mut self, at: BytePos, text: String) {
        self.0.push((offset_of(at)..offset_of(at), text));
    }

    fn erase(&mut self, span: Span) {
        self.0.push((offset_of(span.lo)..offset_of(span.hi), String::new()));
    }

    fn apply(mut self, code: &str) -> String {
        self.0.sort_by_key(|(range, _)| range.start);
        let mut edited = String::with_capacity(code.len());
        let mut copied = 0;
        for (range, text) in &self.0 {
            edited.extend([&code[copied..range.start], text]);
            edited.extend(code[range.clone()].matches('\n'));
            copied = range.end;
        }
        edited + &code[copied..]
    }
}
