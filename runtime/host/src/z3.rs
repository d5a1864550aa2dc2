//! Z3 as a child process that takes SMT-LIB text and answers in text. It is reused, and can be killed.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::process::{self, Capture, Child, Killer, lock};
use crate::provers::{self, Engine, Prover};

/// The last line of every request. Z3 echoes [`END_OF_REPLY`] once it has answered all before it.
pub const END_OF_REQUEST: &str = r#"(echo "eutaxy-end-of-reply")"#;
pub const END_OF_REPLY: &str = "eutaxy-end-of-reply";
/// The hidden command under which a binary with Z3 linked in serves as the child.
pub const LINKED_COMMAND: &str = "z3-child";
/// What one child may allocate.
pub const MEMORY_LIMIT_MB: u32 = 4096;

/// Z3's exit code when it passes its memory limit.
const MEMORY_EXIT_CODE: i32 = 101;

pub struct Z3 {
    prover: Prover,
    session: Option<Session>,
    canceller: Canceller,
}

/// Why there is no answer. None of these says anything about the query, so none may be cached.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Z3Error {
    #[error("Z3 reached its time limit")]
    TimedOut,
    #[error("Z3 reached its memory limit of {MEMORY_LIMIT_MB} MB")]
    OutOfMemory,
    #[error("Z3 was cancelled")]
    Killed,
    #[error("Z3 failed: {0}")]
    Failed(String),
}

/// Stops, from any thread, the request that a [`Z3`] is working on.
#[derive(Clone, Default)]
pub struct Canceller(Arc<Mutex<Option<Killer>>>);

struct Session {
    child: Child,
    requests: Sender<String>,
    replies: Receiver<String>,
    stderr: Capture,
}

impl Z3 {
    /// The linked Z3, else the cache's, else the PATH's. The child starts at the first request.
    pub fn locate() -> Result<Option<Z3>> {
        Ok(provers::locate(Engine::Smt)?.map(Z3::new))
    }

    /// An independent solver of the same version, for another thread.
    pub fn another(&self) -> Z3 {
        Z3::new(self.prover.clone())
    }

    pub fn version(&self) -> &str {
        &self.prover.version
    }

    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// What Z3 prints for these commands, `(error ...)` lines included. Declarations and assertions last
    /// from one call to the next, until `(reset)` or an `Err`, after which a fresh child starts.
    pub fn run(&mut self, commands: &str, limit: Duration) -> Result<String, Z3Error> {
        let mut session = match self.session.take() {
            Some(session) => session,
            None => self.start().map_err(|error| Z3Error::Failed(format!("{error:#}")))?,
        };
        // A child that has died shows as a closed channel of replies.
        let _ = session.requests.send(format!("{commands}\n{END_OF_REQUEST}\n"));
        match session.replies.recv_timeout(limit) {
            Ok(reply) if reply.contains("out of memory\")") => Err(Z3Error::OutOfMemory),
            Ok(reply) => {
                self.session = Some(session);
                Ok(reply)
            }
            Err(RecvTimeoutError::Timeout) => Err(Z3Error::TimedOut),
            Err(RecvTimeoutError::Disconnected) if lock(&self.canceller.0).is_none() => Err(Z3Error::Killed),
            Err(RecvTimeoutError::Disconnected) => match session.child.wait() {
                Ok(status) if status.code() == Some(MEMORY_EXIT_CODE) => Err(Z3Error::OutOfMemory),
                Ok(status) => Err(Z3Error::Failed(format!("{status} {}", session.stderr.finish().trim()))),
                Err(error) => Err(Z3Error::Failed(error.to_string())),
            },
        }
    }

    fn new(prover: Prover) -> Z3 {
        Z3 { prover, session: None, canceller: Canceller::default() }
    }

    fn start(&self) -> Result<Session> {
        let mut command = Command::new(&self.prover.path);
        if self.prover.is_linked() {
            command.arg(LINKED_COMMAND);
        } else {
            command.args(["-smt2", "-in", &format!("-memory:{MEMORY_LIMIT_MB}")]);
        }
        let mut child = process::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), stderr) = pipes.context("the child has no pipes")?;

        // Writing has a thread of its own: a busy Z3 stops reading, and the time limit must still hold.
        let (requests, pending) = mpsc::channel::<String>();
        thread::spawn(move || pending.iter().try_for_each(|request| stdin.write_all(request.as_bytes())));
        let (answered, replies) = mpsc::channel();
        thread::spawn(move || {
            let mut reply = String::new();
            for line in BufReader::new(stdout).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                if line.trim_matches('"') != END_OF_REPLY {
                    reply.extend([&line, "\n"]);
                } else if answered.send(std::mem::take(&mut reply)).is_err() {
                    return;
                }
            }
        });
        *lock(&self.canceller.0) = Some(child.killer());
        Ok(Session { child, requests, replies, stderr: Capture::start(stderr) })
    }
}

impl Canceller {
    pub fn cancel(&self) {
        if let Some(killer) = lock(&self.0).take() {
            killer.kill();
        }
    }
}
