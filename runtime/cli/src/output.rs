//! Standard output and standard error. `println!` panics on a closed pipe; these do not.

use std::io::{self, ErrorKind, IsTerminal, Write};

use serde::Serialize;
use serde_json::{Value, json};

use crate::exit::Exit;

/// Writes to standard output, ending the last line if `text` does not.
pub fn print(text: &str) {
    match write_line(io::stdout().lock(), text) {
        // A reader that left, as `head` does, changes no verdict. A report lost to a full disk is an error.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            note(&format!("error: cannot write to standard output: {error}"));
            std::process::exit(Exit::Error.code().into());
        }
        _ => {}
    }
}

pub fn print_json(value: &impl Serialize) {
    print(&serde_json::to_string_pretty(value).expect("reports hold only JSON data"));
}

/// Writes a line to standard error.
pub fn note(text: &str) {
    let _ = write_line(io::stderr().lock(), text);
}

/// Whether standard output takes ANSI colours: a terminal does, unless `NO_COLOR` is set.
pub fn colour() -> bool {
    let no_colour = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    io::stdout().is_terminal() && !no_colour && !dumb
}

/// Says why there is no report, and with `json` says so on standard output too.
pub fn error(message: &str, json: bool) {
    if json {
        print_json(&error_object(message));
    }
    note(&format!("error: {message}"));
}

/// What `--json` prints in place of a report.
pub fn error_object(message: &str) -> Value {
    json!({ "schemaVersion": 1, "generator": "eutaxy", "error": { "message": message } })
}

fn write_line(mut stream: impl Write, text: &str) -> io::Result<()> {
    stream.write_all(text.as_bytes())?;
    if !text.ends_with('\n') {
        stream.write_all(b"\n")?;
    }
    stream.flush()
}
