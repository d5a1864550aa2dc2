//! Stopping a run from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crate::lock;

type Stop = Box<dyn FnOnce() + Send>;

/// Clones share one flag.
#[derive(Clone, Default)]
pub struct Cancellation {
    flag: Arc<AtomicBool>,
    stops: Arc<Mutex<Vec<Stop>>>,
}

impl Cancellation {
    /// Kills the children at work. The run then returns an error, and caches nothing that was cut short.
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::SeqCst);
        std::mem::take(&mut *lock(&self.stops)).into_iter().for_each(|stop| stop());
    }

    pub fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::SeqCst)
    }

    pub(crate) fn flag(&self) -> Arc<AtomicBool> {
        self.flag.clone()
    }

    /// Calls `stop` on cancellation, or now if that has happened.
    pub fn on_cancel(&self, stop: impl FnOnce() + Send + 'static) {
        lock(&self.stops).push(Box::new(stop));
        if self.is_cancelled() {
            self.cancel();
        }
    }
}
