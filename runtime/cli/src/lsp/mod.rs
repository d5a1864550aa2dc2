//! The language server. One thread owns all state and runs the frontend; others test and prove, and report back.

mod convert;
mod deciders;
mod session;

use std::io;
use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::Result;
use eutaxy_host::provers::Engine;
use eutaxy_ladder::Options;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use self::deciders::{Deciders, Progress};
use self::session::Session;
use crate::uri;

enum Event {
    Message(Message),
    Progress(Box<Progress>),
    InputClosed,
}

/// The client's `initializationOptions`.
#[derive(Default, Deserialize)]
struct Settings {
    #[serde(default)]
    provers: Vec<Engine>,
    seed: Option<String>,
    samples: Option<usize>,
}

struct Server {
    events: mpsc::Sender<Event>,
    session: Option<Session>,
    client_capabilities: Value,
    requests_sent: i32,
}

pub fn serve() -> Result<()> {
    let (sender, events) = mpsc::channel();
    let input = sender.clone();
    std::thread::spawn(move || {
        while let Ok(Some(message)) = Message::read(&mut io::stdin().lock()) {
            let _ = input.send(Event::Message(message));
        }
        let _ = input.send(Event::InputClosed);
    });
    let mut server = Server { events: sender, session: None, client_capabilities: Value::Null, requests_sent: 0 };
    loop {
        // Whatever has already arrived goes first, so that a burst of edits is analysed once.
        let event = match events.try_recv() {
            Ok(event) => event,
            Err(_) if server.catch_up() => continue,
            Err(_) => events.recv()?,
        };
        match event {
            Event::InputClosed => return Ok(()),
            Event::Message(Message::Notification(notification)) if notification.method == "exit" => return Ok(()),
            Event::Message(Message::Notification(notification)) => drop(server.notice(&notification)),
            Event::Message(Message::Request(request)) => send(server.answer(request)),
            Event::Message(Message::Response(_)) => {}
            Event::Progress(progress) => {
                if let Some(session) = &mut server.session {
                    session.advance(*progress);
                }
            }
        }
    }
}

impl Server {
    /// Does a piece of pending work, and says whether there may be more.
    fn catch_up(&mut self) -> bool {
        let Some(session) = &mut self.session else { return false };
        let worked = session.refresh_one();
        for params in session.take_changed_diagnostics() {
            send(Notification::new("textDocument/publishDiagnostics".into(), params));
        }
        let more = worked || session.index_one();
        if session.take_hints_changed() && self.client_capabilities["workspace"]["inlayHint"]["refreshSupport"] == true
        {
            self.request("workspace/inlayHint/refresh", Value::Null);
        }
        more
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let refuse = |code: ErrorCode, message: String| Response::new_err(id.clone(), code as i32, message);
        let document = document_path(&params["textDocument"]).unwrap_or_default();
        let result = match (method.as_str(), &mut self.session) {
            ("initialize", None) => match self.initialise(&params) {
                Ok(result) => result,
                Err(error) => return refuse(ErrorCode::InvalidParams, format!("bad initializationOptions: {error}")),
            },
            (_, None) => return refuse(ErrorCode::ServerNotInitialized, "send `initialize` first".into()),
            ("shutdown", Some(session)) => {
                session.cancel_all();
                Value::Null
            }
            ("textDocument/inlayHint", Some(session)) => {
                json!(convert::inlay_hints(&session.properties_in(&document), &params["range"]))
            }
            ("textDocument/hover", Some(session)) => {
                json!(convert::hover(&session.properties_in(&document), &params["position"]))
            }
            _ => return refuse(ErrorCode::MethodNotFound, format!("eutaxy does not answer `{method}`")),
        };
        Response::new_ok(id, result)
    }

    fn initialise(&mut self, params: &Value) -> serde_json::Result<Value> {
        let settings = Option::<Settings>::deserialize(&params["initializationOptions"])?.unwrap_or_default();
        let defaults = Options::default();
        let options = Options {
            provers: settings.provers,
            seed: settings.seed.unwrap_or(defaults.seed.clone()),
            samples: settings.samples.unwrap_or(defaults.samples),
            ..defaults
        };
        let folders = params["workspaceFolders"].as_array().into_iter().flatten().filter_map(document_path);
        let roots = folders.chain(params["rootUri"].as_str().and_then(uri::to_path)).collect();
        self.session = Some(Session::new(roots, Deciders::start(options, self.events.clone())));
        self.client_capabilities = params["capabilities"].clone();
        Ok(json!({
            "serverInfo": { "name": "eutaxy", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": "utf-16",
                "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true },
                "inlayHintProvider": true,
                "hoverProvider": true,
            },
        }))
    }

    /// `None` if the notification is malformed, or is about no local file.
    fn notice(&mut self, Notification { method, params }: &Notification) -> Option<()> {
        let (session, document) = (self.session.as_mut()?, &params["textDocument"]);
        match method.as_str() {
            "textDocument/didOpen" => session.set_text(document, document["text"].as_str()?)?,
            "textDocument/didChange" => {
                session.set_text(document, params["contentChanges"].as_array()?.last()?["text"].as_str()?)?;
            }
            "textDocument/didSave" => session.touch(&document_path(document)?),
            "textDocument/didClose" => session.close(&document_path(document)?),
            "workspace/didChangeWatchedFiles" => {
                params["changes"]
                    .as_array()?
                    .iter()
                    .filter_map(document_path)
                    .for_each(|path| session.touch_on_disk(&path));
            }
            "initialized"
                if self.client_capabilities["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true =>
            {
                let options = json!({ "watchers": [{ "globPattern": "**/*.{ts,tsx,mts,js,mjs,json,lean}" }] });
                let watch =
                    json!({ "id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": options });
                self.request("client/registerCapability", json!({ "registrations": [watch] }));
            }
            _ => {}
        }
        Some(())
    }

    fn request(&mut self, method: &str, params: Value) {
        self.requests_sent += 1;
        send(Request { id: self.requests_sent.into(), method: method.to_owned(), params });
    }
}

fn document_path(document: &Value) -> Option<PathBuf> {
    Some(eutaxy_ladder::real_path(&uri::to_path(document["uri"].as_str()?)?))
}

/// A client that has gone also closes the input, which ends the server.
fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}
