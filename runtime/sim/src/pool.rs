//! The executors, one a thread. Runs come back in the order that they were asked for, whoever ran them and in
//! whatever batch, which is why a search does not depend on `--jobs`.

use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::Scope;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use crate::choice::Route;
use crate::judge::Judge;
use crate::link::{Conditions, Link};
use crate::place::Book;
use crate::platform::{Executor, Platform};
use crate::run::Run;

const FIRST_BATCH_RUNS: usize = 8;
const MAX_BATCH_RUNS: usize = 64;
/// Runs are cheaper in company, but a search cannot stop in the middle of a batch.
const BATCH_TIME: Duration = Duration::from_millis(120);
/// A search that is over sooner than this never pays for a second process.
const WIDEN_AFTER: Duration = Duration::from_millis(60);

/// What the threads share.
pub struct Workshop<'a> {
    pub platform: &'a dyn Platform,
    pub book: &'a Book,
    pub judge: &'a Judge,
    pub jobs: usize,
    pub queue: Queue,
}

#[derive(Default)]
pub struct Queue {
    state: Mutex<Waiting>,
    changed: Condvar,
}

#[derive(Default)]
struct Waiting {
    jobs: VecDeque<Job>,
    /// Asked for and not yet handed back.
    outstanding: usize,
    /// The runs numbered below this are no longer wanted.
    wanted_from: u64,
    closed: bool,
}

struct Job {
    number: u64,
    conditions: Arc<Conditions>,
    route: Route,
}

enum Delivery {
    /// Consecutive runs, under the number of the first.
    Runs(u64, Vec<Result<Run>>),
    /// A thread that cannot go on.
    Lost(anyhow::Error),
}

pub struct Pool<'scope, 'a> {
    scope: &'scope Scope<'scope, 'a>,
    workshop: &'a Workshop<'a>,
    threads: usize,
    started: Instant,
    sender: Sender<Delivery>,
    receiver: Receiver<Delivery>,
    arrived: BTreeMap<u64, Result<Run>>,
    submitted: u64,
    next: u64,
}

impl<'scope, 'a> Pool<'scope, 'a> {
    pub fn new(scope: &'scope Scope<'scope, 'a>, workshop: &'a Workshop<'a>, first: Box<dyn Executor>) -> Self {
        let (sender, receiver) = mpsc::channel();
        let (started, arrived) = (Instant::now(), BTreeMap::new());
        let mut pool = Self { scope, workshop, threads: 0, started, sender, receiver, arrived, submitted: 0, next: 0 };
        pool.spawn(Some(first));
        pool
    }

    pub fn submit(&mut self, conditions: &Arc<Conditions>, routes: impl IntoIterator<Item = Route>) {
        let mut waiting = self.workshop.queue.lock();
        for route in routes {
            waiting.jobs.push_back(Job { number: self.submitted, conditions: conditions.clone(), route });
            self.submitted += 1;
        }
        waiting.outstanding = (self.submitted - self.next) as usize;
        let has_backlog = waiting.jobs.len() > 1 && waiting.outstanding > 4 * self.threads;
        drop(waiting);
        self.workshop.queue.changed.notify_all();
        if has_backlog && self.threads < self.workshop.jobs && self.started.elapsed() > WIDEN_AFTER {
            self.spawn(None);
        }
    }

    /// The oldest run not yet handed back, if it arrives within `patience`.
    pub fn next(&mut self, patience: Duration) -> Option<Result<Run>> {
        loop {
            if let Some(run) = self.arrived.remove(&self.next) {
                self.next += 1;
                return Some(run);
            }
            match self.receiver.recv_timeout(patience).ok()? {
                Delivery::Runs(first, runs) => {
                    self.arrived.extend((first..).zip(runs).filter(|(number, _)| *number >= self.next));
                }
                Delivery::Lost(error) => return Some(Err(error)),
            }
        }
    }

    /// Forgets every run not yet handed back.
    pub fn abandon(&mut self) {
        let mut waiting = self.workshop.queue.lock();
        waiting.jobs.clear();
        waiting.wanted_from = self.submitted;
        self.arrived.clear();
        self.next = self.submitted;
    }

    fn spawn(&mut self, executor: Option<Box<dyn Executor>>) {
        self.threads += 1;
        let (workshop, sender) = (self.workshop, self.sender.clone());
        self.scope.spawn(move || {
            let work = || executor.map_or_else(|| workshop.platform.start(), Ok).map(|it| workshop.work(it, &sender));
            let ending = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
            if let Err(error) = ending.unwrap_or_else(|_| Err(anyhow!("internal error; please report it"))) {
                let _ = sender.send(Delivery::Lost(error));
            }
        });
    }
}

impl Drop for Pool<'_, '_> {
    fn drop(&mut self) {
        self.abandon();
        self.workshop.queue.lock().closed = true;
        self.workshop.queue.changed.notify_all();
    }
}

impl Workshop<'_> {
    fn work(&self, executor: Box<dyn Executor>, sender: &Sender<Delivery>) {
        let mut link = Link::new(self.platform, executor, self.book, self.judge);
        let mut size = FIRST_BATCH_RUNS;
        while let Some((first, conditions, routes)) = self.queue.take(size, self.jobs) {
            let started = Instant::now();
            let deliver = |first, runs| drop(sender.send(Delivery::Runs(first, runs)));
            match link.run(&conditions, &routes) {
                Ok(Some(runs)) => deliver(first, runs),
                Ok(None) if routes.len() == 1 => deliver(first, vec![Ok(Run::stuck())]),
                Err(error) if routes.len() == 1 => deliver(first, vec![Err(error)]),
                // Which run hangs or fails? A stuck batch costs the whole time limit, so one by one beats halving.
                _ => {
                    for (number, route) in (first..).zip(routes.chunks(1)).filter(|(at, _)| self.queue.is_wanted(*at)) {
                        let runs = link.run(&conditions, route).unwrap_or_else(|error| Some(vec![Err(error)]));
                        deliver(number, runs.unwrap_or_else(|| vec![Ok(Run::stuck())]));
                    }
                }
            }
            let fitting = BATCH_TIME.div_duration_f64(started.elapsed()) * routes.len() as f64;
            // A small batch is mostly overhead, so it may raise the size and not lower it.
            size = (fitting as usize).clamp(if routes.len() < size { size } else { size.div_ceil(2) }, MAX_BATCH_RUNS);
        }
    }
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, Waiting> {
        self.state.lock().expect("nothing panics under this lock")
    }

    /// Waits for work, and takes a share that leaves some for the other threads and for this one's next batch.
    fn take(&self, most: usize, threads: usize) -> Option<(u64, Arc<Conditions>, Vec<Route>)> {
        let waiting = self.changed.wait_while(self.lock(), |waiting| waiting.jobs.is_empty() && !waiting.closed);
        let mut waiting = waiting.expect("nothing panics under this lock");
        let Job { number, conditions, route } = waiting.jobs.pop_front().filter(|_| !waiting.closed)?;
        let share = most.min(waiting.outstanding.div_ceil(2 * threads));
        let mut routes = vec![route];
        while routes.len() < share {
            let follows =
                |job: &mut Job| job.number == number + routes.len() as u64 && Arc::ptr_eq(&job.conditions, &conditions);
            let Some(job) = waiting.jobs.pop_front_if(follows) else { break };
            routes.push(job.route);
        }
        Some((number, conditions, routes))
    }

    fn is_wanted(&self, number: u64) -> bool {
        number >= self.lock().wanted_from
    }
}
