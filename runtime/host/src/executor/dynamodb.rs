//! DynamoDB's expressions, validation and paging, by `dynoxide`.
//!
//! The executor keeps the items, with their history. For each call it sends a script that puts in the items that the
//! call could touch, makes it, reads them back and takes them out, so nothing here needs resetting.

use dynoxide::{Database, DynoxideError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

#[derive(Default)]
pub(super) struct Emulator {
    database: Option<Database>,
}

impl Emulator {
    /// `None` unless the line is a script: a list of `[operation, input]`. Gives a line of `[status, body]` for each.
    pub(super) fn answer(&mut self, line: &[u8]) -> Option<String> {
        let script: Vec<(String, String)> = serde_json::from_slice(line).ok()?;
        let database = self.database.get_or_insert_with(|| Database::memory().expect("memory needs no file"));
        let replies = script.iter().map(|(operation, input)| match run(database, operation, input) {
            Ok(body) => json!([200, body]),
            Err(error) => json!([error.status_code(), error.to_json()]),
        });
        Some(format!("{}\n", Value::from_iter(replies)))
    }
}

fn run(database: &Database, operation: &str, input: &str) -> Result<String, DynoxideError> {
    match operation {
        "CreateTable" => call(input, |request| database.create_table(request)),
        "GetItem" => call(input, |request| database.get_item(request)),
        "PutItem" => call(input, |request| database.put_item(request)),
        "UpdateItem" => call(input, |request| database.update_item(request)),
        "DeleteItem" => call(input, |request| database.delete_item(request)),
        "Query" => call(input, |request| database.query(request)),
        "Scan" => call(input, |request| database.scan(request)),
        "BatchGetItem" => call(input, |request| database.batch_get_item(request)),
        "BatchWriteItem" => call(input, |request| database.batch_write_item(request)),
        "TransactGetItems" => call(input, |request| database.transact_get_items(request)),
        "TransactWriteItems" => call(input, |request| database.transact_write_items(request)),
        _ => Err(DynoxideError::ValidationException(format!("{operation} is not an operation"))),
    }
}

fn call<Request: DeserializeOwned, Response: Serialize>(
    input: &str,
    operation: impl FnOnce(Request) -> Result<Response, DynoxideError>,
) -> Result<String, DynoxideError> {
    let invalid = |error: serde_json::Error| DynoxideError::ValidationException(error.to_string());
    serde_json::to_string(&operation(serde_json::from_str(input).map_err(invalid)?)?).map_err(invalid)
}
