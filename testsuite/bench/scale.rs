//! `report` and the language server on large projects and on code that grows badly.

use std::io::BufReader;
use std::process::Stdio;

use eutaxy_host::process;
use eutaxy_testsuite::{Scratch, eutaxy, generated};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::row::{Row, median_ms};
use crate::specs::{report, specs, with_own_cache};

/// Its name, how to make its project at a size, and the size.
type Job = (&'static str, fn(usize) -> Scratch, usize);

pub fn editor() -> Vec<Row> {
    let project = generated::many_modules(200);
    let cold = median_ms(1, || assert_eq!(specs(with_own_cache(report(&project, &[]), &project)).len(), 1000));
    let unchanged = median_ms(3, || drop(specs(with_own_cache(report(&project, &[]), &project))));

    let mut command = with_own_cache(eutaxy(["lsp"]), &project).command();
    let mut server = process::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped())).expect("the server starts");
    let (mut input, output) = server.stdin.take().zip(server.stdout.take()).expect("it has pipes");
    let mut output = BufReader::new(output);
    let mut send = |message: Message| message.write(&mut input).expect("the server reads");
    let mut wait_for = |wanted: &str| loop {
        let message = Message::read(&mut output).expect("the server writes").expect("the server runs");
        if matches!(message, Message::Notification(notification) if notification.params.to_string().contains(wanted)) {
            return;
        }
    };
    let notification = |method: &str, params: Value| Notification::new(method.to_owned(), params).into();
    let (root, uri) = (format!("file://{}", project.display()), format!("file://{}/m7.ts", project.display()));
    send(Request::new(1.into(), "initialize".into(), json!({ "rootUri": root, "capabilities": {} })).into());
    let text = project.read("m7.ts");
    send(notification("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "version": 0, "text": text } })));

    // Each edit breaks the cap in its own way, so that no answer comes from the cache.
    let mut version = 0;
    let edit = median_ms(9, || {
        version += 1;
        let text = text.replace("Math.min(CAP,", &format!("Math.max(CAP + {version}000,"));
        let change =
            json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "text": text }] });
        send(notification("textDocument/didChange", change));
        wait_for(&format!("returns {}", 107 + version * 1000));
    });
    vec![
        Row::lower(
            "200 modules: an edit to its counterexample in the editor, against a cold report",
            "ms",
            edit,
            cold,
            Some(20.0),
        ),
        Row::lower("200 modules: a report with nothing changed, against a cold one", "ms", unchanged, cold, None),
    ]
}

/// Time should grow no faster than the job, so each compares a job with one a tenth of its size.
pub fn growth() -> Vec<Row> {
    let row = |(name, make, size): Job| {
        let [small, large] = [size / 10, size].map(|size| {
            let project = make(size);
            median_ms(1, || drop(specs(report(&project, &["--no-cache", "--samples", "1000", "--prover", "smt"]))))
        });
        let name = format!("report --prover smt on {name}, and on a tenth of that");
        Row::figure(&name, format!("{large:.0} ms, {small:.0} ms"))
            .goal("about 10 times as long, or less", large <= small * 12.0)
    };
    let jobs: [Job; 3] = [
        ("250 properties in 50 modules", generated::many_modules, 50),
        ("a 5,000-line module", generated::long_module, 5_000),
        ("40 sequential ifs", generated::sequential_ifs, 40),
    ];
    jobs.map(row).into()
}
