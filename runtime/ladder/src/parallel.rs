//! Spreads work over `--jobs` threads.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, bail};

use crate::{Cancellation, lock};

/// Only reserved. Whatever handles the IR recurses once for each statement of the user's longest function.
const STACK_BYTES: usize = 256 << 20;

/// Starts a thread with the stack that holding an [`crate::Analysis`] may need.
pub fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> std::thread::JoinHandle<T> {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).expect("the system has room for a thread")
}

/// Starts the items in order, and no more of them after an error. Each thread has a state of its own.
pub fn for_each<T: Sync, S: Default>(
    items: &[T],
    jobs: usize,
    cancellation: &Cancellation,
    work: impl Fn(&mut S, &T) -> Result<()> + Sync,
) -> Result<()> {
    let (next, failure) = (AtomicUsize::new(0), Mutex::new(None));
    let worker = || {
        let mut state = S::default();
        while let Some(item) = items.get(next.fetch_add(1, Ordering::Relaxed)) {
            if cancellation.is_cancelled() || lock(&failure).is_some() {
                break;
            }
            if let Err(error) = work(&mut state, item) {
                lock(&failure).get_or_insert(error);
            }
        }
    };
    std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker).map(drop);
        (0..jobs.max(1).min(items.len())).try_for_each(start)
    })?;
    if cancellation.is_cancelled() {
        bail!("cancelled");
    }
    lock(&failure).take().map_or(Ok(()), Err)
}
