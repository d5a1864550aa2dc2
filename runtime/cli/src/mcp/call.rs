//! Runs one tool call off the protocol's thread, with progress and cancellation.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;
use eutaxy_ladder::{Cancellation, Observer};
use eutaxy_report::{SpecVerdict, plural};
use eutaxy_sim::{Progress, Stage};
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use rmcp::{Json, RoleServer};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::exit::Exit;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

/// What every tool returns.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answer<T> {
    /// As the command's: 0 nothing failed, 1 violated or refuted, 2 unsupported.
    exit_code: u8,
    /// What the command prints under `--json`.
    report: T,
}

pub struct Call {
    pub cancellation: Cancellation,
    messages: UnboundedSender<String>,
    properties: AtomicUsize,
    decided: AtomicUsize,
    /// How far into a search its progress was last told.
    told_at: Mutex<Option<Duration>>,
}

/// An error is a failure to run, never a bad verdict.
pub async fn run<T: Send + 'static>(
    context: RequestContext<RoleServer>,
    work: impl FnOnce(&Call) -> Result<(Exit, T)> + Send + 'static,
) -> Result<Json<Answer<T>>, String> {
    let (cancellation, (messages, mut progress)) = (Cancellation::default(), unbounded_channel());
    let call = Call {
        cancellation: cancellation.clone(),
        messages,
        properties: 0.into(),
        decided: 0.into(),
        told_at: Mutex::default(),
    };
    let (finished, result) = tokio::sync::oneshot::channel();
    eutaxy_ladder::spawn(move || drop(finished.send(work(&call))));

    // Progress must rise, and one call may count runs and then properties, so it counts messages.
    for step in 1.. {
        let Some(message) = context.ct.run_until_cancelled(progress.recv()).await else {
            cancellation.cancel();
            return Err("cancelled".to_owned());
        };
        let Some(message) = message else { break };
        if let Some(token) = context.meta.get_progress_token() {
            let _ = context
                .peer
                .notify_progress(ProgressNotificationParam::new(token, step.into()).with_message(message))
                .await;
        }
    }
    let (exit, report) =
        result.await.map_err(|_| "internal error; please report it")?.map_err(|error| format!("{error:#}"))?;
    Ok(Json(Answer { exit_code: exit.code(), report }))
}

impl Call {
    fn tell(&self, message: String) {
        let _ = self.messages.send(message);
    }
}

impl Observer for Call {
    fn started(&self, properties: usize) {
        self.properties.store(properties, Ordering::Relaxed);
    }

    fn tested(&self, verdict: &SpecVerdict) {
        self.tell(format!("tested {}", verdict.property));
    }

    fn verdict(&self, verdict: &SpecVerdict) {
        let (done, all) = (self.decided.fetch_add(1, Ordering::Relaxed) + 1, self.properties.load(Ordering::Relaxed));
        self.tell(format!("{done} of {all}: {} is {}", verdict.property, verdict.kind.name()));
    }
}

impl eutaxy_sim::Observer for Call {
    fn progress(&self, Progress { stage, runs, elapsed, .. }: Progress) {
        let mut told_at = self.told_at.lock().expect("telling does not panic");
        if told_at.is_none_or(|at| at.abs_diff(elapsed) >= PROGRESS_INTERVAL) {
            *told_at = Some(elapsed);
            let doing = if matches!(stage, Stage::Shrinking) { "shrinking a violation" } else { "searching" };
            self.tell(format!("{doing}: {}", plural(runs as usize, "run")));
        }
    }
}
