//! The threads that test and prove, away from the one that answers the editor.

use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};

use eutaxy_ladder::{Analysis, Cancellation, Observer, Options};
use eutaxy_report::{Report, SpecVerdict};

use super::Event;

/// More than one, so that a slow spec file does not hold up the one being edited.
const THREADS: usize = 3;

pub struct Deciders(Sender<Job>);

/// One spec file, as of one edit.
struct Job {
    spec: PathBuf,
    analysis: Analysis,
    cancellation: Cancellation,
}

pub struct Progress {
    pub spec: PathBuf,
    /// If it has been cancelled, this news is of older text.
    pub cancellation: Cancellation,
    pub news: News,
}

pub enum News {
    Verdict(SpecVerdict),
    Finished(anyhow::Result<Report>),
}

struct Messenger<'a> {
    job: &'a Job,
    events: &'a Sender<Event>,
}

impl Deciders {
    pub fn start(options: Options, events: Sender<Event>) -> Self {
        let (sender, jobs) = mpsc::channel::<Job>();
        let jobs = Arc::new(Mutex::new(jobs));
        for _ in 0..THREADS {
            let (jobs, options, events) = (jobs.clone(), options.clone(), events.clone());
            eutaxy_ladder::spawn(move || {
                let pending = std::iter::from_fn(|| jobs.lock().ok()?.recv().ok());
                for job in pending.filter(|job| !job.cancellation.is_cancelled()) {
                    let messenger = Messenger { job: &job, events: &events };
                    messenger.tell(News::Finished(job.analysis.decide(&options, &messenger, &job.cancellation)));
                }
            });
        }
        Self(sender)
    }

    pub fn submit(&self, spec: PathBuf, analysis: Analysis, cancellation: Cancellation) {
        let _ = self.0.send(Job { spec, analysis, cancellation });
    }
}

impl Messenger<'_> {
    fn tell(&self, news: News) {
        let progress = Progress { spec: self.job.spec.clone(), cancellation: self.job.cancellation.clone(), news };
        let _ = self.events.send(Event::Progress(progress.into()));
    }
}

impl Observer for Messenger<'_> {
    fn tested(&self, verdict: &SpecVerdict) {
        // Anything less may only mean that the provers have not had their turn.
        if verdict.counts.inputs > 0 || verdict.kind.failing_input().is_some() {
            self.verdict(verdict);
        }
    }

    fn verdict(&self, verdict: &SpecVerdict) {
        self.tell(News::Verdict(verdict.clone()));
    }
}
