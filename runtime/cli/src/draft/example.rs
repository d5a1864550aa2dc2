//! Plausible values for a shape. A field's name is the main clue.

use eutaxy_frontend::survey::Shape;
use eutaxy_ir::Literal;
use serde_json::{Value, json};

pub const EXAMPLE_HOST: &str = "example.com";

/// Two events are most likely to meet when they belong to one of these, so such ids are the same in each.
const OWNERS: [&str; 14] = [
    "account", "cart", "customer", "merchant", "org", "owner", "product", "room", "seller", "shop", "team", "tenant",
    "user", "wallet",
];
const AMOUNTS: [&str; 7] = ["amount", "balance", "cents", "cost", "price", "total", "ms"];
const COUNTS: [&str; 10] = ["age", "count", "index", "limit", "minutes", "n", "qty", "quantity", "seconds", "units"];

/// The value that the field `name` has in the event with this number, counted from 1.
pub fn example(name: &str, shape: &Shape, number: usize) -> Value {
    let words = words(name);
    let last = words.last().map_or("", String::as_str);
    let is_amount = words.iter().any(|word| AMOUNTS.contains(&word.as_str()));
    let number = if words.iter().any(|word| OWNERS.contains(&word.as_str())) { 1 } else { number };
    match shape {
        Shape::Literal(Literal::Bool(value)) => json!(value),
        Shape::Literal(Literal::String(text)) => json!(text.to_string()),
        Shape::Literal(literal) => literal.value().to_string().trim_end_matches('n').parse().unwrap_or(json!(0)),
        Shape::OneOf(members) => example(name, &members[0], number),
        Shape::Array(element) => json!([example(name.trim_end_matches('s'), element, number)]),
        Shape::Object(fields) => fields.iter().map(|(name, field)| (name, example(name, field, number))).collect(),
        // `flagged: true` or `error: true` would take the rare path; `ok: false` would too.
        Shape::Bool => json!(["ok", "success", "allowed", "approved", "valid", "active", "enabled"].contains(&last)),
        Shape::Number if ["at", "time", "timestamp"].contains(&last) => json!(1_767_225_600_000u64),
        Shape::Number | Shape::Unknown if is_amount => json!(100 * number),
        Shape::Number => json!(number),
        Shape::Unknown if COUNTS.contains(&last) => json!(number),
        Shape::Unknown if name.is_empty() => json!({}),
        Shape::Unknown if ["ok", "success"].contains(&last) => json!(true),
        Shape::Unknown if ["error", "errors"].contains(&last) => Value::Null,
        Shape::Text(Some(format)) => json!(text(format, &words, number)),
        Shape::Text(None) | Shape::Unknown => json!(text(last, &words, number)),
    }
}

pub fn example_text(name: &str, number: usize) -> String {
    let value = example(name, &Shape::Unknown, number);
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn text(kind: &str, words: &[String], number: usize) -> String {
    match (kind, words) {
        ("email", _) => format!("user{number}@example.com"),
        ("url", _) => format!("https://{EXAMPLE_HOST}/{number}"),
        ("domain" | "host", _) => EXAMPLE_HOST.to_owned(),
        ("uuid", _) => format!("00000000-0000-4000-8000-{number:012}"),
        ("at" | "date" | "datetime" | "time" | "timestamp", _) => "2026-01-01T00:00:00.000Z".to_owned(),
        ("currency", _) => "USD".to_owned(),
        ("id", [.., subject, _]) => format!("{subject}-{number}"),
        (_, []) => format!("example {number}"),
        _ => format!("{}-{number}", words.join("-")),
    }
}

/// `paymentID`, `payment_id` and `X-Payment-Id` all end in the words `payment` and `id`.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if letter.is_uppercase() && (previous.is_lowercase() || previous.is_numeric()) {
            spaced.push(' ');
        }
        spaced.extend(if letter.is_alphanumeric() { letter } else { ' ' }.to_lowercase());
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
