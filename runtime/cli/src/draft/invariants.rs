//! Example invariants on the project's own tables and hosts. Each is one line, and can be checked as it stands.

use eutaxy_host::wrangler::BindingKind;
use serde_json::Value;

use super::Worker;
use super::drive::Events;
use super::example::words;
use super::render::quote;
use super::setup::World;

const MAX_TABLES: usize = 4;

/// The examples' source, and the functions that they call.
pub fn suggest(worker: &Worker, world: &World, events: &Events) -> (Vec<String>, Vec<&'static str>) {
    let mut suggestions = Suggestions { lines: Vec::new(), imports: Vec::new(), events: events.count };
    let identifying = differing_fields(&events.pair[0], &events.pair[1]);
    for (binding, tables) in &world.databases {
        for (table, columns) in tables.0.iter().take(MAX_TABLES) {
            let (binding, quoted) = (quote(binding), quote(table));
            let identifies = |column: &&String| words(column).len() > 1 && identifying.contains(&words(column));
            // The first column is as a rule the primary key, which the database keeps unique itself.
            match columns.iter().skip(1).find(identifies) {
                Some(column) => {
                    let name = format!("no two rows of {table} share their {column}");
                    suggestions.add(
                        &["unique", "d1Rows"],
                        &name,
                        &format!("d1Rows({binding}, {quoted}), {}", quote(column)),
                    );
                }
                None => suggestions.once(
                    &format!("{table} is written"),
                    "d1Write",
                    &format!("{binding}, {{ table: {quoted} }}"),
                ),
            }
        }
    }
    for (host, external) in &world.hosts {
        suggestions.once(&format!("{host} is called"), "fetchCall", &quote(external));
    }
    for binding in &worker.config.bindings {
        let (name, quoted) = (&binding.name, quote(&binding.name));
        let puts = worker.survey.calls.get(name).is_some_and(|methods| methods.contains_key("put"));
        match &binding.kind {
            BindingKind::Queue { queue } => {
                suggestions.once(&format!("{queue} gets a message"), "queueSend", &quote(queue))
            }
            BindingKind::Kv { .. } if puts => {
                suggestions.once(&format!("{name} is written"), "kvOp", &format!("{quoted}, \"put\""))
            }
            BindingKind::R2 { .. } if puts => {
                suggestions.once(&format!("{name} is written"), "r2Op", &format!("{quoted}, \"put\""))
            }
            BindingKind::Workflow { script_name: None, .. } => {
                let arguments =
                    format!("workflowRows({quoted}), [{{ column: \"status\", op: \"neq\", value: \"errored\" }}]");
                suggestions.add(&["everyRow", "workflowRows"], &format!("no instance of {name} fails"), &arguments);
            }
            _ => {}
        }
    }
    let all_done = r#"(run) => run.events.every((event) => event.outcome === "done")"#;
    suggestions.add(&["invariant"], "every event is handled in the end", all_done);
    (suggestions.lines, suggestions.imports)
}

struct Suggestions {
    lines: Vec<String>,
    imports: Vec<&'static str>,
    events: usize,
}

impl Suggestions {
    /// A call of the first of `functions`.
    fn add(&mut self, functions: &[&'static str], name: &str, arguments: &str) {
        self.lines.push(format!("{}({}, {arguments})", functions[0], quote(name)));
        self.imports.extend(functions);
    }

    fn once(&mut self, what: &str, selector: &'static str, arguments: &str) {
        let arguments = format!("{selector}({arguments}), {}", self.events);
        self.add(&["atMost", selector], &format!("{what} at most once for each event"), &arguments);
    }
}

/// The names, as words, of the text fields in which two events differ.
fn differing_fields(first: &Value, second: &Value) -> Vec<Vec<String>> {
    match first {
        Value::Object(fields) => {
            let of_field = |(name, value): (&String, &Value)| match value {
                Value::String(_) if *value != second[name] => vec![words(name)],
                _ => differing_fields(value, &second[name]),
            };
            fields.iter().flat_map(of_field).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(at, item)| differing_fields(item, &second[at])).collect()
        }
        _ => Vec::new(),
    }
}
