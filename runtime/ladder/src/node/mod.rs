//! The user's real code, in a Node process of its own. `runtime/js/src/spec-runner` is the other end.

mod batch;
mod bundle;
mod esbuild;

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use eutaxy_host::process::{self, Child};
use eutaxy_ir::Value;
use serde::Deserialize;

pub use self::bundle::{Bundle, Bundler};
use crate::Cancellation;
use crate::generate::Input;

const HEAP_LIMIT_MB: u64 = 1024;
/// Of a module's time, the part that one input may take.
const INPUTS_PER_LIMIT: u32 = 6;

#[derive(Clone, Copy, Default)]
pub struct Mode {
    /// `sample` applies.
    pub generated: bool,
    /// Also call the function itself.
    pub results: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Held,
    /// By `sample`.
    Unsampled,
    /// By `when`.
    Discarded,
    Failed,
    Threw,
    WhenThrew,
    /// `when` or `ensures` gave a promise.
    Promised,
}

/// What came of a batch, up to and including the first input that failed.
#[derive(Deserialize)]
pub struct Evaluated {
    statuses: String,
    /// Of that input.
    pub error: Option<String>,
    pub results: Vec<Option<CallResult>>,
    patched: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CallResult {
    Returned(Value),
    Threw,
}

/// The process is gone, and said nothing of the batch.
#[derive(Clone, Debug)]
pub struct Interruption {
    pub cause: String,
    /// The index of the input that it was running.
    pub at: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Message {
    Loaded { properties: Vec<(String, Option<String>)>, patched: Option<String> },
    Evaluated(Evaluated),
    Ended { cause: String, at: Option<usize> },
}

/// One spec file. After an interruption, the next batch gets a new process.
pub struct RealCode<'a> {
    node: &'a Path,
    /// Or why it does not load.
    bundle: Result<&'a Bundle, String>,
    cancellation: &'a Cancellation,
    running: Option<Running>,
    limit: Duration,
    /// Only time spent waiting on Node counts.
    time_left: Duration,
    /// By export, why it is no property.
    flaws: BTreeMap<String, Option<String>>,
    /// A built-in that the module has replaced.
    pub patched: Option<String>,
}

struct Running {
    child: Child,
    socket: BufReader<UnixStream>,
    loaded: bool,
}

impl<'a> RealCode<'a> {
    /// Node starts at once, and loads the module while the caller makes its first inputs.
    pub fn start(
        node: &'a Path,
        bundle: Result<&'a Bundle, String>,
        limit: Duration,
        cancellation: &'a Cancellation,
    ) -> anyhow::Result<Self> {
        let flaws = BTreeMap::new();
        let mut code =
            Self { node, bundle, cancellation, running: None, limit, time_left: limit, flaws, patched: None };
        code.spawn()?;
        Ok(code)
    }

    /// Why an export is no property, if it is none.
    pub fn flaw(&mut self, export: &str) -> Result<Option<String>, Interruption> {
        self.load()?;
        Ok(self.flaws.get(export).cloned().unwrap_or_else(|| Some("it has no value".to_owned())))
    }

    /// The exports that are properties, once the module has loaded.
    pub fn properties(&self) -> impl Iterator<Item = &str> {
        self.flaws.iter().filter(|(_, flaw)| flaw.is_none()).map(|(name, _)| name.as_str())
    }

    /// Call [`RealCode::receive`] before the next one.
    pub fn send(&mut self, property: &str, inputs: &[Input], mode: Mode) -> Result<(), Interruption> {
        self.load()?;
        if let Some(running) = &mut self.running {
            // If it has died, `receive` says how.
            let _ = running.socket.get_mut().write_all(&batch::frame(property, inputs, mode));
        }
        Ok(())
    }

    pub fn receive(&mut self) -> Result<Evaluated, Interruption> {
        let Message::Evaluated(mut evaluated) = self.message()? else { return Err(self.end(GARBLED.into(), None)) };
        self.patched = self.patched.take().or(evaluated.patched.take());
        Ok(evaluated)
    }

    /// The next batch gets a new process.
    pub fn stop(&mut self) {
        self.running = None;
    }

    fn spawn(&mut self) -> anyhow::Result<()> {
        let Ok(bundle) = &self.bundle else { return Ok(()) };
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_write_timeout(Some(self.limit))?;
        let mut command = command(self.node, &bundle.script);
        command.arg((self.limit / INPUTS_PER_LIMIT).as_millis().max(1).to_string());
        let child = process::spawn(command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null()))?;
        limit_memory(&child);
        let killer = child.killer();
        self.cancellation.on_cancel(move || killer.kill());
        self.running = Some(Running { child, socket: BufReader::with_capacity(1 << 16, ours), loaded: false });
        Ok(())
    }

    fn load(&mut self) -> Result<(), Interruption> {
        if self.time_left.is_zero() {
            return Err(self.end(self.out_of_time(), None));
        }
        if self.running.is_none() {
            self.spawn().map_err(|error| Interruption { cause: format!("{error:#}"), at: None })?;
        }
        if self.running.as_ref().is_some_and(|running| !running.loaded) {
            match self.message() {
                Ok(Message::Loaded { properties, patched }) => {
                    self.flaws = properties.into_iter().collect();
                    self.patched = self.patched.take().or(patched);
                    self.running.iter_mut().for_each(|running| running.loaded = true);
                }
                Ok(_) => self.bundle = Err(self.end(GARBLED.into(), None).cause),
                Err(interruption) => self.bundle = Err(interruption.cause),
            }
        }
        let not_loaded = |cause| Interruption { cause: format!("the module does not load in Node: {cause}"), at: None };
        self.bundle.as_ref().map(drop).map_err(not_loaded)
    }

    fn message(&mut self) -> Result<Message, Interruption> {
        let Some(running) = &mut self.running else { return Err(self.end(GARBLED.into(), None)) };
        let (started, mut line) = (Instant::now(), String::new());
        let waited = running.socket.get_ref().set_read_timeout(Some(self.time_left.max(Duration::from_millis(1))));
        let read = waited.and_then(|()| running.socket.read_line(&mut line));
        self.time_left = self.time_left.saturating_sub(started.elapsed());
        let (cause, at) = match read.map_err(|error| error.kind()) {
            Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                self.time_left = Duration::ZERO;
                (self.out_of_time(), None)
            }
            Ok(0) | Err(_) => {
                // A module that only closed the socket is still running.
                running.child.kill();
                (how_it_died(running.child.wait()), None)
            }
            Ok(_) => match serde_json::from_str(&line) {
                Ok(Message::Ended { cause, at }) => (cause, at),
                Ok(message) => return Ok(message),
                Err(_) => (GARBLED.into(), None),
            },
        };
        Err(self.end(cause, at))
    }

    fn end(&mut self, cause: String, at: Option<usize>) -> Interruption {
        self.stop();
        Interruption { cause, at }
    }

    fn out_of_time(&self) -> String {
        format!("the module needed over {} s", self.limit.as_secs_f64())
    }
}

const GARBLED: &str = "it broke the runner that evaluates it";

impl Evaluated {
    pub fn statuses(&self) -> impl DoubleEndedIterator<Item = Status> + ExactSizeIterator {
        self.statuses.bytes().map(|letter| match letter {
            b'h' => Status::Held,
            b's' => Status::Unsampled,
            b'd' => Status::Discarded,
            b'f' => Status::Failed,
            b't' => Status::Threw,
            b'w' => Status::WhenThrew,
            _ => Status::Promised,
        })
    }

    /// The index of the input that failed.
    pub fn failure(&self) -> Option<usize> {
        self.statuses().next_back().filter(|status| status.is_failure()).map(|_| self.statuses.len() - 1)
    }
}

impl Status {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Threw | Self::WhenThrew)
    }
}

/// Node on a script, with the time zone and locale of a Worker, whatever the machine's are.
pub fn command(node: &Path, script: &Path) -> Command {
    let mut command = Command::new(node);
    // With inlining, V8 compiles the runner afresh around each property, which costs more than it saves.
    command.arg("--no-turbo-inlining");
    command
        .arg(format!("--max-old-space-size={HEAP_LIMIT_MB}"))
        .arg(script)
        .env("TZ", "UTC")
        .env("LC_ALL", "en_US.UTF-8");
    // Reading extra certificates takes longer than the rest of Node's start.
    command.env_remove("NODE_EXTRA_CA_CERTS").env_remove("NODE_OPTIONS");
    command
}

/// Node's own limit leaves out buffers. Past the limit it aborts, and must leave no core file.
#[cfg(target_os = "linux")]
fn limit_memory(child: &Child) {
    for (resource, bytes) in [(libc::RLIMIT_DATA, (4 * HEAP_LIMIT_MB) << 20), (libc::RLIMIT_CORE, 0)] {
        let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
        // SAFETY: `limit` outlives the call, which may be given null for the old limit.
        unsafe { libc::prlimit(child.id() as i32, resource, &limit, std::ptr::null_mut()) };
    }
}

#[cfg(not(target_os = "linux"))]
fn limit_memory(_: &Child) {}

fn how_it_died(status: io::Result<std::process::ExitStatus>) -> String {
    match status {
        Ok(status) if matches!(status.signal(), Some(libc::SIGABRT | libc::SIGTRAP)) => {
            format!("it ran out of memory, at the limit of {HEAP_LIMIT_MB} MB")
        }
        Ok(status) => format!("Node ended ({status})"),
        Err(error) => format!("Node ended ({error})"),
    }
}
