//! Child processes that never outlive this one.
//!
//! Every child joins the process group of a watchdog: a shell that blocks on a pipe from this process.
//! However this process ends, SIGKILL included, the pipe closes, and the watchdog kills its group and
//! removes the scratch folder. Unlike `PR_SET_PDEATHSIG`, that works on macOS, reaches grandchildren,
//! and is not tied to the thread that did the spawning.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

/// A running program. Dropping it kills the program.
pub struct Child {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    id: u32,
    killer: Killer,
}

/// Kills a [`Child`] from any thread, and does nothing once it has ended.
#[derive(Clone)]
pub struct Killer(Arc<Mutex<std::process::Child>>);

/// What [`run`] collected.
#[derive(Debug)]
pub struct Output {
    /// `None` if the program was killed at its time limit.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

/// Starts a program. The child cannot read the terminal, so give it a pipe or `Stdio::null()` as input.
pub fn spawn(command: &mut Command) -> Result<Child> {
    command.process_group(with_watchdog(|watchdog| watchdog.shell.id())? as i32);
    let mut child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    Ok(Child {
        stdin: child.stdin.take(),
        stdout: child.stdout.take(),
        stderr: child.stderr.take(),
        id: child.id(),
        killer: Killer(Arc::new(Mutex::new(child))),
    })
}

/// Runs a program on `input` until it ends, or until `limit` has passed.
pub fn run(command: &mut Command, input: &[u8], limit: Duration) -> Result<Output> {
    run_watched(command, input, limit, drop)
}

/// [`run`], handing `watch` the means to end the program sooner.
pub fn run_watched(command: &mut Command, input: &[u8], limit: Duration, watch: impl FnOnce(Killer)) -> Result<Output> {
    let mut child = spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    watch(child.killer());
    if let Some(mut stdin) = child.stdin.take().filter(|_| !input.is_empty()) {
        let input = input.to_vec();
        // A program may end without reading its input; its status says how that went.
        thread::spawn(move || stdin.write_all(&input));
    }
    let stdout = child.stdout.take().map(Capture::start);
    let stderr = child.stderr.take().map(Capture::start);

    let (ended, end) = mpsc::channel::<()>();
    let killer = child.killer();
    let timer = thread::spawn(move || {
        let expired = end.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout);
        if expired {
            killer.kill();
        }
        expired
    });
    let status = child.wait()?;
    drop(ended);
    let expired = timer.join().unwrap_or(false);
    Ok(Output {
        status: (!expired).then_some(status),
        stdout: stdout.map(Capture::finish).unwrap_or_default(),
        stderr: stderr.map(Capture::finish).unwrap_or_default(),
    })
}

/// The standard output of a program that must succeed.
pub fn run_checked(command: &mut Command, limit: Duration) -> Result<String> {
    let output = run(command, &[], limit)?;
    let program = command.get_program().display();
    match output.status {
        Some(status) if status.success() => Ok(output.stdout),
        Some(status) => {
            let said = if output.stderr.trim().is_empty() { output.stdout } else { output.stderr };
            bail!("{program} failed ({status}): {}", said.trim())
        }
        None => bail!("{program} did not finish within {} s", limit.as_secs()),
    }
}

/// A private temporary folder, removed on drop or when this process dies.
pub fn scratch_dir() -> Result<TempDir> {
    let parent = with_watchdog(|watchdog| watchdog.scratch.clone())?;
    tempfile::Builder::new().prefix("").tempdir_in(parent).context("cannot create a temporary folder")
}

/// Ends every child and removes the scratch folder now, rather than just after this process exits.
pub fn shut_down() {
    if let Some(mut watchdog) = lock(&WATCHDOG).take() {
        let _ = watchdog.shell.wait();
    }
}

impl Child {
    pub fn id(&self) -> u32 {
        self.id
    }

    pub fn killer(&self) -> Killer {
        self.killer.clone()
    }

    /// Kills the program and waits until it is gone.
    pub fn kill(&mut self) {
        self.killer.kill();
        let _ = self.wait();
    }

    /// Closes the program's input and waits for it to end.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        drop(self.stdin.take());
        loop {
            if let Some(status) = self.try_wait()? {
                return Ok(status);
            }
            // Waits without reaping and without the lock, so a `Killer` can act, and never on a reused id.
            // SAFETY: `siginfo_t` is plain data, and `waitid` writes only to it.
            unsafe {
                let mut info: libc::siginfo_t = std::mem::zeroed();
                libc::waitid(libc::P_PID, self.id, &mut info, libc::WEXITED | libc::WNOWAIT);
            }
        }
    }

    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        lock(&self.killer.0).try_wait()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Killer {
    pub fn kill(&self) {
        let _ = lock(&self.0).kill();
    }
}

impl Output {
    pub fn success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

struct Watchdog {
    shell: std::process::Child,
    scratch: PathBuf,
}

static WATCHDOG: Mutex<Option<Watchdog>> = Mutex::new(None);

/// SIGKILL comes last because it ends the shell too.
const WATCHDOG_SCRIPT: &str = r#"trap '' HUP INT TERM; read _; kill -s TERM 0; command -p rm -rf "$1"; kill -s KILL 0"#;

fn with_watchdog<T>(read: impl FnOnce(&Watchdog) -> T) -> Result<T> {
    let mut slot = lock(&WATCHDOG);
    if let Some(watchdog) = slot.as_ref() {
        return Ok(read(watchdog));
    }
    let scratch = tempfile::Builder::new()
        .prefix("eutaxy-")
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir()
        .context("cannot create a temporary folder (TMPDIR moves it)")?;
    let shell = Command::new("/bin/sh")
        .args(["-c", WATCHDOG_SCRIPT, "watchdog"])
        .arg(scratch.path())
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .context("cannot start /bin/sh")?;
    Ok(read(slot.insert(Watchdog { shell, scratch: scratch.keep() })))
}

/// Reads a stream on a thread of its own, so that the program never blocks on a full pipe.
pub(crate) struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    closed: mpsc::Receiver<()>,
}

impl Capture {
    /// Output past this is dropped: a program that prints in a loop must not use up memory.
    const LIMIT_BYTES: usize = 256 << 20;
    /// How long to wait for the end of a stream that a grandchild may be holding open.
    const LINGER: Duration = Duration::from_secs(5);

    pub(crate) fn start(mut stream: impl Read + Send + 'static) -> Capture {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let (open, closed) = mpsc::channel();
        let sink = Arc::clone(&bytes);
        thread::spawn(move || {
            let _open = open;
            let mut chunk = vec![0; 64 << 10];
            while let Ok(count @ 1..) = stream.read(&mut chunk) {
                let mut bytes = lock(&sink);
                if bytes.len() < Self::LIMIT_BYTES {
                    bytes.extend_from_slice(&chunk[..count]);
                }
            }
        });
        Capture { bytes, closed }
    }

    pub(crate) fn finish(self) -> String {
        let _ = self.closed.recv_timeout(Self::LINGER);
        String::from_utf8_lossy(&lock(&self.bytes)).into_owned()
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATIENCE: Duration = Duration::from_secs(120);

    fn shell(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn large_input_and_output_do_not_deadlock() {
        let input = "x".repeat(1 << 20);
        let output = run(&mut shell("cat; echo oops >&2; exit 4"), input.as_bytes(), PATIENCE).unwrap();
        assert_eq!(output.status.and_then(|status| status.code()), Some(4));
        assert_eq!((output.stdout, output.stderr.as_str()), (input, "oops\n"));
    }

    #[test]
    fn a_program_is_killed_at_its_limit() {
        let output = run(&mut shell("exec sleep 600"), &[], Duration::from_millis(20)).unwrap();
        assert!(output.status.is_none());
    }

    #[test]
    fn a_child_outlives_its_thread_and_dies_by_another() {
        let mut child = thread::spawn(|| spawn(&mut shell("exec sleep 600")).unwrap()).join().unwrap();
        assert!(child.try_wait().unwrap().is_none());
        let killer = child.killer();
        thread::spawn(move || killer.kill());
        assert!(!child.wait().unwrap().success());
    }
}
