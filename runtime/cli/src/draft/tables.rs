//! The tables and columns that SQL files leave behind, read just closely enough to name them in a suggestion.

use indexmap::IndexMap;

const CONSTRAINTS: [&str; 5] = ["constraint", "primary", "unique", "check", "foreign"];

/// Each table's columns.
#[derive(Default)]
pub struct Tables(pub IndexMap<String, Vec<String>>);

impl Tables {
    /// Whether the text creates, alters or drops anything.
    pub fn apply(&mut self, sql: &str) -> bool {
        let tokens = tokens(sql);
        let statements = tokens.split(|token| *token == ";");
        statements.filter(|statement| self.apply_statement(statement)).count() > 0
    }

    fn apply_statement(&mut self, statement: &[&str]) -> bool {
        let is_filler =
            |token: &&str| ["if", "not", "exists", "column"].iter().any(|word| token.eq_ignore_ascii_case(word));
        let tokens: Vec<_> = statement.iter().copied().filter(|token| !is_filler(token)).collect();
        let lowered: Vec<_> = tokens.iter().map(|token| token.to_lowercase()).collect();
        let name = |index: usize| unquoted(tokens[index]);
        match lowered.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
            ["create", "table", _, "(", ..] => drop(self.0.entry(name(2)).or_insert_with(|| columns(&tokens[3..]))),
            ["drop", "table", _] => drop(self.0.shift_remove(&name(2))),
            ["alter", "table", _, "rename", "to", _] => {
                let columns = self.0.shift_remove(&name(2));
                self.0.extend(columns.map(|columns| (name(5), columns)));
            }
            ["alter", "table", _, change, _, rest @ ..] => {
                if let Some(columns) = self.0.get_mut(&name(2)) {
                    columns.retain(|column| *column != name(4));
                    match (*change, rest) {
                        ("add", _) => columns.push(name(4)),
                        ("rename", [_, _]) => columns.push(name(6)),
                        _ => {}
                    }
                }
            }
            ["create" | "drop", ..] => {}
            _ => return false,
        }
        true
    }
}

/// The first word of each definition between the outer brackets.
fn columns(definitions: &[&str]) -> Vec<String> {
    let mut depth = 0;
    let mut columns = Vec::new();
    for pair in definitions.windows(2) {
        depth += i32::from(pair[0] == "(") - i32::from(pair[0] == ")");
        if depth == 1 && ["(", ","].contains(&pair[0]) && !CONSTRAINTS.contains(&pair[1].to_lowercase().as_str()) {
            columns.push(unquoted(pair[1]));
        }
    }
    columns
}

fn unquoted(token: &str) -> String {
    token.trim_matches(['"', '`', '\'', '[', ']']).to_owned()
}

fn tokens(mut sql: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    while let Some(first) = sql.chars().next() {
        let through = |close: &str| sql[1..].find(close).map_or(sql.len(), |at| 1 + at + close.len());
        let (length, is_token) = match first {
            '-' if sql.starts_with("--") => (through("\n"), false),
            '/' if sql.starts_with("/*") => (through("*/"), false),
            '"' | '`' | '\'' => (through(&sql[..1]), true),
            '[' => (through("]"), true),
            _ if is_word(first) => (sql.find(|c| !is_word(c)).unwrap_or(sql.len()), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        tokens.extend(is_token.then(|| &sql[..length]));
        sql = &sql[length..];
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn migrations_leave_their_last_state() {
        let mut tables = Tables::default();
        tables.apply(
            "-- CREATE TABLE ghost (a);\ncreate table if not exists `new` (id TEXT DEFAULT ';', [n] DECIMAL(4, 2), old,
            PRIMARY KEY (id)); CREATE TABLE orders (x); /* ; */ DROP TABLE orders; ALTER TABLE new RENAME TO \"orders\";
            ALTER TABLE orders ADD COLUMN sku TEXT; ALTER TABLE orders RENAME COLUMN n TO total; ALTER TABLE orders DROP old",
        );
        assert_eq!(format!("{:?}", tables.0), r#"{"orders": ["id", "sku", "total"]}"#);
    }
}
