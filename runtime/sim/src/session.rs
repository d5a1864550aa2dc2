//! A scenario with its executors running: the one place where routes are run and strategies driven.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::choice::Route;
use crate::hash::stable;
use crate::judge::Judge;
use crate::link::Conditions;
use crate::options::{Observer, Options, Progress, Stage};
use crate::place::Book;
use crate::platform::Platform;
use crate::pool::{Pool, Queue, Workshop};
use crate::protocol::{Description, Settings};
use crate::run::Run;
use crate::search::{Lesson, Strategy};
use crate::secrets::Secrets;

/// Each is a process, and more would only use up memory.
const MAX_JOBS_PER_CORE: usize = 4;
const TICK: Duration = Duration::from_millis(100);

pub struct Session<'scope, 'a> {
    pub description: &'a Description,
    pub options: &'a Options,
    pub platform: &'a dyn Platform,
    pub book: &'a Book,
    pub secrets: &'a Secrets,
    /// Whether runs share the scenario's libraries.
    pub is_sharing: bool,
    pub started: Instant,
    /// Runs handed back in the current stage.
    pub runs: u64,
    stage: Stage,
    spent: f64,
    last_tick: Cell<Instant>,
    observer: &'a dyn Observer,
    pool: Pool<'scope, 'a>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub runs: Option<u64>,
    pub time: Option<Duration>,
    /// The time limit waits until every single fault has been tried.
    pub outlasts_single_faults: bool,
}

/// Why an exploration ended.
pub enum End<T> {
    Found(T),
    NothingLeft,
    OutOfBudget,
    /// This route did not repeat the run that it was taken from.
    Diverged(Route),
    /// This route never yielded.
    Stuck(Route),
}

/// Starts the scenario, and ends its processes once `work` is done. No error that it gives holds a secret.
pub fn with_session<T>(
    platform: &dyn Platform,
    options: &Options,
    observer: &(dyn Observer + '_),
    work: impl FnOnce(&mut Session) -> Result<T>,
) -> Result<T> {
    let started = Instant::now();
    let mut first = platform.start()?;
    let description = first.describe()?;
    let secrets = Secrets::new(&description.secrets);
    let (book, judge) = (Book::default(), Judge::new(&description, platform)?);
    let workshop = Workshop {
        platform,
        book: &book,
        judge: &judge,
        jobs: options.jobs.clamp(1, MAX_JOBS_PER_CORE * Options::cores()),
        queue: Queue::default(),
    };
    let outcome = std::thread::scope(|scope| {
        work(&mut Session {
            description: &description,
            options,
            platform,
            book: &book,
            secrets: &secrets,
            is_sharing: !description.shared_libraries.is_empty(),
            started,
            runs: 0,
            stage: Stage::Searching,
            spent: 0.0,
            last_tick: Cell::new(started),
            observer,
            pool: Pool::new(scope, &workshop, first),
        })
    });
    outcome.map_err(|error| anyhow::anyhow!(secrets.hide(&format!("{error:#}"))))
}

impl Session<'_, '_> {
    pub fn begin(&mut self, stage: Stage) {
        (self.stage, self.runs) = (stage, 0);
    }

    pub fn random_seed(&self) -> u64 {
        stable(&self.options.seed)
    }

    pub fn conditions(&self, dropped: &[String], max_faults: usize) -> Conditions {
        let (seed, max_faults) = (self.options.seed.clone(), max_faults as u32);
        Conditions {
            settings: Settings { seed, max_faults, fresh: !self.is_sharing, ..Settings::default() },
            dropped: dropped.to_vec(),
        }
    }

    pub fn run(&mut self, conditions: &Conditions, route: impl Into<Route>) -> Result<Run> {
        self.pool.submit(&Arc::new(conditions.clone()), [route.into()]);
        self.wait()
    }

    /// Runs the routes until `test` accepts one, and gives what it made of the first.
    pub fn find<T>(
        &mut self,
        conditions: &Conditions,
        routes: Vec<Route>,
        mut test: impl FnMut(Run) -> Option<T>,
    ) -> Result<Option<T>> {
        let count = routes.len();
        self.pool.submit(&Arc::new(conditions.clone()), routes);
        let found = (0..count).find_map(|_| self.wait().map(&mut test).transpose());
        self.pool.abandon();
        found.transpose()
    }

    pub fn explore<T>(
        &mut self,
        strategy: &mut dyn Strategy,
        conditions: &Conditions,
        limits: Limits,
        mut visit: impl FnMut(Run, Lesson) -> ControlFlow<T>,
    ) -> Result<End<T>> {
        let (conditions, started) = (Arc::new(conditions.clone()), Instant::now());
        let mut out = std::collections::VecDeque::new();
        let (mut back, mut unsent) = (0, 0);
        let end = loop {
            // Feedback lags by a small share of the runs so far, whatever the number of executors.
            let window = (back / 12).clamp(32, 2048).min(limits.runs.map_or(u64::MAX, |most| most - back));
            while (out.len() as u64) < window {
                let Some(route) = strategy.propose() else { break };
                out.push_back(route);
                unsent += 1;
            }
            if out.is_empty() {
                break if window == 0 && strategy.propose().is_some() { End::OutOfBudget } else { End::NothingLeft };
            }
            // Routes go out in bursts, when there is nothing else to do, so that they travel in batches.
            let mut run = match self.pool.next(Duration::ZERO) {
                Some(run) => self.count(run)?,
                None => {
                    self.pool.submit(&conditions, out.range(out.len() - unsent..).cloned());
                    unsent = 0;
                    self.wait()?
                }
            };
            let route = out.pop_front().expect("it is not empty");
            back += 1;
            if run.stuck {
                break End::Stuck(route);
            }
            match strategy.learn(&mut run) {
                Lesson::Diverged => break End::Diverged(route),
                lesson => {
                    if let ControlFlow::Break(found) = visit(run, lesson) {
                        break End::Found(found);
                    }
                }
            }
            let time_spent =
                limits.time.map_or(0.0, |time| started.elapsed().div_duration_f64(time.max(Duration::from_nanos(1))));
            self.spent = time_spent.max(limits.runs.map_or(0.0, |most| back as f64 / most as f64)).min(1.0);
            if time_spent >= 1.0 && (!limits.outlasts_single_faults || strategy.has_tried_single_faults()) {
                break if out.is_empty() && strategy.propose().is_none() { End::NothingLeft } else { End::OutOfBudget };
            }
        };
        self.pool.abandon();
        Ok(end)
    }

    fn wait(&mut self) -> Result<Run> {
        loop {
            match self.pool.next(TICK) {
                Some(run) => return self.count(run),
                None => self.tick()?,
            }
        }
    }

    fn count(&mut self, run: Result<Run>) -> Result<Run> {
        self.runs += 1;
        if self.last_tick.get().elapsed() >= TICK {
            self.tick()?;
        }
        run
    }

    fn tick(&self) -> Result<()> {
        self.last_tick.set(Instant::now());
        let (stage, runs, spent) = (self.stage, self.runs, self.spent);
        self.observer.progress(Progress { stage, runs, elapsed: self.started.elapsed(), spent });
        ensure!(!self.observer.is_cancelled(), "cancelled");
        Ok(())
    }
}
