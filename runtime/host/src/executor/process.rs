//! One executor process, spoken to in HTTP over a Unix socket.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};

use super::RequestError;
use super::dynamodb::Emulator;
use crate::process::{self, Capture, Child};

const POLL: Duration = Duration::from_millis(250);
/// The executor prints a line now and then for as long as the Worker yields. Silent for this much CPU time, it is stuck.
const SILENT_CPU_LIMIT: Duration = Duration::from_secs(5);
/// Loading compiles every library, and prints nothing meanwhile.
const LOADING_CPU_LIMIT: Duration = Duration::from_secs(20);
/// Where CPU time is not known, and for a process that uses none.
const SILENT_WALL_LIMIT: Duration = Duration::from_secs(if cfg!(target_os = "linux") { 120 } else { 15 });
/// Far above the 128 MB of a real Worker, and low enough to spare the machine.
const MEMORY_LIMIT_BYTES: u64 = 2 << 30;

/// A program that serves HTTP on the listening socket that it gets as standard input. Its standard output is a socket
/// too, where a line is a heartbeat, or else a question for the DynamoDB emulator.
#[derive(Clone, PartialEq)]
pub(super) struct Launch {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

pub(super) struct Process {
    child: Child,
    stream: BufReader<Watched>,
    errors: Option<Capture>,
    has_answered: bool,
}

/// A connection whose reads fail with `TimedOut` once the process is stuck.
struct Watched {
    stream: UnixStream,
    process_id: u32,
    heartbeat: Arc<AtomicBool>,
    cpu_limit: Duration,
}

impl Process {
    /// Returns at once: the socket is listening already, so a request waits there until the program is ready.
    pub(super) fn start(launch: &Launch) -> Result<Process> {
        let folder = process::scratch_dir()?;
        let path = folder.path().join("socket");
        let listener = UnixListener::bind(&path).with_context(|| format!("cannot listen at {}", path.display()))?;
        let stream = UnixStream::connect(&path)?;
        stream.set_read_timeout(Some(POLL))?;
        let mut command = Command::new(&launch.program);
        command.args(&launch.arguments).env("TZ", "UTC");
        let (output, their_output) = UnixStream::pair()?;
        command.stdin(OwnedFd::from(listener)).stdout(OwnedFd::from(their_output)).stderr(Stdio::piped());
        let mut child = process::spawn(&mut command)?;

        let heartbeat = Arc::new(AtomicBool::new(false));
        let beat = Arc::clone(&heartbeat);
        thread::spawn(move || {
            let mut emulator = Emulator::default();
            for line in BufReader::new(&output).split(b'\n').map_while(Result::ok) {
                beat.store(true, Ordering::Relaxed);
                if let Some(answer) = emulator.answer(&line) {
                    // If the process has gone, the next read ends this.
                    let _ = (&output).write_all(answer.as_bytes());
                }
            }
        });
        let stream = BufReader::with_capacity(
            64 << 10,
            Watched { stream, process_id: child.id(), heartbeat, cpu_limit: SILENT_CPU_LIMIT },
        );
        Ok(Process { errors: child.stderr.take().map(Capture::start), child, stream, has_answered: false })
    }

    /// A request that loads the user's code.
    pub(super) fn load(&mut self, json: &str) -> Result<String, RequestError> {
        self.stream.get_mut().cpu_limit = LOADING_CPU_LIMIT;
        let reply = self.request(json);
        self.stream.get_mut().cpu_limit = SILENT_CPU_LIMIT;
        reply
    }

    /// After an error, the process is gone.
    pub(super) fn request(&mut self, json: &str) -> Result<String, RequestError> {
        let outcome = self.exchange(json);
        if let Ok((true, reply)) = outcome {
            self.has_answered = true;
            return Ok(reply);
        }
        self.child.kill();
        let said = self.errors.take().map(Capture::finish).unwrap_or_default();
        let timed_out = outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::TimedOut);
        let never_settles = said.contains("will never complete") || said.contains("code had hung");
        if timed_out || never_settles || (outcome.is_err() && (self.has_answered || said.contains("out of memory"))) {
            return Err(RequestError::Stuck);
        }
        let said: Vec<&str> = said.lines().filter(|line| !line.contains("does not need to be specified")).collect();
        Err(anyhow!("the JavaScript runtime failed: {}", said.join("\n")).into())
    }

    /// Gives whether the status was 200, and the body.
    fn exchange(&mut self, json: &str) -> io::Result<(bool, String)> {
        let request = format!("POST / HTTP/1.1\r\nHost: executor\r\nContent-Length: {}\r\n\r\n{json}", json.len());
        self.stream.get_mut().stream.write_all(request.as_bytes())?;
        let mut head = Vec::new();
        for line in self.stream.by_ref().lines() {
            match line?.to_ascii_lowercase() {
                line if line.is_empty() => break,
                line => head.push(line),
            }
        }
        let length = head.iter().find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
        let mut body = vec![0; length.ok_or(ErrorKind::UnexpectedEof)?];
        self.stream.read_exact(&mut body)?;
        Ok((head[0].starts_with("http/1.1 200"), String::from_utf8(body).map_err(io::Error::other)?))
    }
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut silent_since = None;
        loop {
            match self.stream.read(buffer) {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
                outcome => return outcome,
            }
            if self.heartbeat.swap(false, Ordering::Relaxed) {
                silent_since = None;
            }
            let usage = Usage::of(self.process_id).unwrap_or_default();
            let (wall, cpu) = *silent_since.get_or_insert((Instant::now(), usage.cpu));
            let is_silent = usage.cpu.saturating_sub(cpu) > self.cpu_limit || wall.elapsed() > SILENT_WALL_LIMIT;
            if is_silent || usage.resident_bytes > MEMORY_LIMIT_BYTES {
                return Err(ErrorKind::TimedOut.into());
            }
        }
    }
}

#[derive(Default)]
struct Usage {
    cpu: Duration,
    resident_bytes: u64,
}

impl Usage {
    /// Only Linux says.
    fn of(process_id: u32) -> Option<Usage> {
        const MILLISECONDS_PER_TICK: u64 = 10;
        const PAGE_BYTES: u64 = 4096;
        let status = fs::read_to_string(format!("/proc/{process_id}/stat")).ok()?;
        let fields: Vec<&str> = status.rsplit_once(')')?.1.split_whitespace().collect();
        // Numbered as in proc(5), where the name in brackets is the second.
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        let cpu = Duration::from_millis((field(14)? + field(15)?) * MILLISECONDS_PER_TICK);
        Some(Usage { cpu, resident_bytes: field(24)? * PAGE_BYTES })
    }
}
