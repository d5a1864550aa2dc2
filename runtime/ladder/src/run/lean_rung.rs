//! Puts a module's properties to Lean in one batch, then tries the user's own proofs on what is left.

use anyhow::Result;
use eutaxy_host::provers::Engine;
use eutaxy_report::{Goal, NumberModel, UnknownCause};

use super::{Run, Work};
use crate::fold::Finding;
use crate::lean::{self, Answer, Cause, Lean, Model, SpecFiles, Task};
use crate::lock;

const PROBES: usize = 12;

impl Run<'_> {
    pub(super) fn prove_with_lean(&self, work: &Work) -> Result<()> {
        let (Some(lean), Some((first, _))) = (&self.lean, work.claims().next()) else { return Ok(()) };
        let task = |(at, claim): (usize, usize)| {
            let tested = &lock(&work.evidence[at]).tested;
            let probes =
                tested.witnesses.iter().step_by(tested.witnesses.len().div_ceil(PROBES).max(1)).cloned().collect();
            Task { claim, witnesses: tested.witnesses.clone(), probes, refuted: tested.failure.is_some() }
        };
        let tasks: Vec<_> = work.claims().map(task).collect();
        let answered = self.answers(lean, work, &tasks).and_then(|mut answers| {
            // Checking a supplied proof runs code and takes a second, so in an editor it waits for a save.
            if work.module.spec.files.iter().any(|file| self.analysis.workspace.is_unsaved(file)) {
                return Ok(answers);
            }
            let errors =
                lean.apply_supplied(&files(work), &work.module.spec.program, (&tasks, &mut answers), &self.cache)?;
            lock(&work.evidence[first])
                .diagnostics
                .extend(errors.iter().map(|it| self.analysis.workspace.diagnostic(it)));
            Ok(answers)
        });
        for (index, (at, _)) in work.claims().enumerate() {
            let finding = match &answered {
                Ok(answers) => {
                    lock(&work.evidence[at]).has_open_goal = answers[index].is_open();
                    self.lean_finding(work, at, answers[index].clone())
                }
                Err(error) => Finding::Unknown(UnknownCause::GaveUp, format!("{error:#}")),
            };
            self.record(work, at, Engine::Lean, finding);
        }
        Ok(())
    }

    /// `open` holds indices of claims.
    pub(super) fn write_goals(&self, work: &Work, open: &[usize]) -> Result<Vec<Goal>> {
        anyhow::ensure!(self.lean.is_some(), "--goals needs Lean: {}", Engine::Lean.install_hint());
        let goals = lean::write_goals(&files(work), &work.module.spec.program, open)?.into_iter().map(|goal| Goal {
            module: work.module.name.clone(),
            property: goal.property,
            file: self.analysis.workspace.name(&goal.file),
            statement: goal.statement,
        });
        Ok(goals.collect())
    }

    fn answers(&self, lean: &Lean, work: &Work, tasks: &[Task]) -> Result<Vec<Answer>> {
        let key = |task: &Task| {
            self.cache.key("lean", (work.claim_text(task.claim), lean.fingerprint(), &self.options.seed, task.refuted))
        };
        let keys: Vec<_> = tasks.iter().map(key).collect();
        let mut answers: Vec<Option<Answer>> = keys.iter().map(|key| self.cache.get(key)).collect();
        let missing: Vec<_> = (0..tasks.len()).filter(|&at| answers[at].is_none()).collect();
        if !missing.is_empty() {
            let batch: Vec<_> = missing.iter().map(|&at| tasks[at].clone()).collect();
            for (at, answer) in missing.into_iter().zip(lean.prove(&work.module.spec.program, &batch)?) {
                let lasts =
                    matches!(answer, Answer::Proven { .. } | Answer::Unknown { cacheable: true, span: None, .. });
                if lasts && !self.cancellation.is_cancelled() {
                    self.cache.put(&keys[at], &answer);
                }
                answers[at] = Some(answer);
            }
        }
        Ok(answers.into_iter().flatten().collect())
    }

    fn lean_finding(&self, work: &Work, at: usize, answer: Answer) -> Finding {
        match answer {
            Answer::Proven { model, supplied, assumptions } => {
                let model = if matches!(model, Model::Exact) { NumberModel::Exact } else { NumberModel::Integer };
                Finding::Proven { model: Some(model), supplied, assumptions }
            }
            Answer::Unknown { cause, reason, span, .. } => {
                self.unknown(work, at, matches!(cause, Cause::Unsupported), reason, span)
            }
        }
    }
}

fn files(work: &Work) -> SpecFiles {
    let target = &work.module.target;
    SpecFiles { module: crate::real_path(&target.module), spec: crate::real_path(&target.spec) }
}
