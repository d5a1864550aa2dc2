//! Checks the proofs in `x.props.lean`.
//!
//! Compiling a proof can run any code, so nothing that the compiler says is believed. The statements are compiled
//! first, as a module of their own; another process then replays the user's declarations through the kernel on top of
//! them, after their files have been compared with what they were.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use eutaxy_host::{files, process};
use eutaxy_ir::{Diagnostic, Program, Span};
use eutaxy_lean::goal_file::{ALLOWED_AXIOMS, Goal, Goals, ProofFile, REPLAY_PROGRAM, STATEMENTS_MODULE};
use eutaxy_lean::{Answer, Given, Message, Model, Task};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::goals::digest;
use super::{Lean, SpecFiles, olean};
use crate::cache::Cache;

const PROOFS_MODULE: &str = "Proofs";

/// Something wrong with the file, at a line and column that count from 0.
#[derive(Clone, Serialize, Deserialize)]
struct Remark {
    start: (usize, usize),
    end: Option<(usize, usize)>,
    message: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Findings {
    /// By claim: what is established, or why nothing is.
    claims: BTreeMap<usize, Result<Given, String>>,
    remarks: Vec<Remark>,
}

impl Findings {
    fn refuse_all(mut self, goals: &[Goal], why: &str) -> Self {
        self.claims = goals.iter().map(|goal| (goal.claim, Err(why.to_owned()))).collect();
        self
    }

    fn remark(&mut self, line: usize, message: String) {
        self.remarks.push(Remark { start: (line, 0), end: None, message });
    }
}

impl Lean {
    /// Improves `answers`, one for each task, by the user's proofs, and returns what is wrong with those.
    pub(crate) fn apply_supplied(
        &self,
        files: &SpecFiles,
        program: &Program,
        (tasks, answers): (&[Task], &mut [Answer]),
        cache: &Cache,
    ) -> Result<Vec<Diagnostic>> {
        let path = files.proofs();
        let could_improve =
            |answer: &Answer| answer.is_open() || matches!(answer, Answer::Proven { model: Model::Integer, .. });
        if !path.is_file() {
            return Ok(Vec::new());
        }
        let name = path.file_name().unwrap_or_default().display();
        let text = match files::read_text(&path) {
            Ok(text) => text,
            Err(error) => {
                let refusal = Answer::gave_up(format!("{error:#}"));
                answers.iter_mut().filter(|answer| answer.is_open()).for_each(|answer| *answer = refusal.clone());
                return Ok(Vec::new());
            }
        };
        let file = ProofFile::read(&text);
        // Every claim is stated, as a lemma may speak of one that has no section.
        let goals = Goals::new(program, &(0..program.claims.len()).collect_vec());
        let wanted = goals.goals.iter().filter(|goal| file.section_of(&goal.property).is_some()).cloned().collect_vec();
        let hashes = files.hashes()?;
        let findings = match file.objection(&hashes, digest) {
            Some((line, why)) => {
                let mut findings = Findings::default().refuse_all(&goals.goals, &why);
                findings.remark(line, format!("nothing in this file counts: {why}"));
                findings
            }
            None => {
                let key = cache.key("lean-supplied", (&text, &goals.statements.text, self.fingerprint()));
                let findings = cache.get(&key).map_or_else(|| self.check_file(&file, &goals, &wanted), Ok)?;
                cache.put(&key, &findings);
                findings
            }
        };
        let mut proved = Vec::new();
        for (at, (task, answer)) in tasks.iter().zip(answers.iter_mut()).enumerate() {
            match findings.claims.get(&task.claim) {
                Some(Ok(given)) if could_improve(answer) => proved.push((at, (task.clone(), *given))),
                Some(Ok(_)) => {
                    if let Answer::Proven { supplied, .. } = answer {
                        *supplied = true;
                    }
                }
                Some(Err(why)) if answer.is_open() => {
                    *answer = Answer::gave_up(format!("{name} gives no proof: {why}"))
                }
                _ => {}
            }
        }
        // The witness, the probes and exactness are still to be shown.
        let (places, tasks): (Vec<_>, Vec<_>) = proved.into_iter().unzip();
        let given = tasks.iter().map(|(task, given)| (task.claim, task.refuted, *given)).collect_vec();
        let key = cache.key("lean-after-supplied", (program.to_string(), given, self.fingerprint()));
        let finished: Vec<Answer> = cache.get(&key).map_or_else(|| eutaxy_lean::prove(program, &tasks, self), Ok)?;
        if !finished.is_empty() && finished.iter().all(|answer| matches!(answer, Answer::Proven { .. })) {
            cache.put(&key, &finished);
        }
        places.into_iter().zip(finished).for_each(|(at, answer)| answers[at] = answer);
        Ok(findings.remarks.iter().map(|remark| diagnostic(&path, &text, remark)).collect())
    }

    fn check_file(&self, file: &ProofFile, goals: &Goals, wanted: &[Goal]) -> Result<Findings> {
        let (trusted, theirs) = (process::scratch_dir()?, process::scratch_dir()?);
        let mut library = self.library(&goals.statements.parts)?;
        let compiled = self.compile(trusted.path(), STATEMENTS_MODULE, &goals.statements.text, &library)?;
        let fault = compiled.messages.iter().find(|message| message.is_error());
        anyhow::ensure!(
            fault.is_none(),
            "Lean rejects the translation, which is a fault in Eutaxy: {}",
            fault.map_or("", |it| &it.text)
        );
        fs::write(trusted.path().join("Replay.lean"), REPLAY_PROGRAM)?;
        library.push(trusted.path().to_owned());
        let before = seal(&library, &self.prover.path)?;

        // Lean writes no module if it finds an error, so sections with one are left out and the rest compiled again.
        let (mut findings, mut dropped) = (Findings::default(), Vec::<Range<usize>>::new());
        loop {
            let transcript = self.compile(theirs.path(), PROOFS_MODULE, &file.module(&dropped), &library)?;
            anyhow::ensure!(
                !transcript.is_cut_short,
                "Lean was stopped at its limit of time or memory, on the supplied proofs"
            );
            let errors = transcript.messages.iter().filter(|message| message.is_error()).collect_vec();
            findings.remarks.extend(errors.iter().copied().map(remark_of));
            if errors.is_empty() {
                break;
            }
            let known = dropped.len();
            for error in errors {
                let line = error.start.line.saturating_sub(1);
                let why = format!("line {}: {}", line + 1, error.text.lines().next().unwrap_or_default());
                let section = file.sections.iter().map(|(_, lines)| lines).find(|lines| lines.contains(&line));
                let Some(lines) = section.filter(|lines| !dropped[..known].contains(lines)) else {
                    return Ok(findings.refuse_all(wanted, &why));
                };
                for goal in wanted.iter().filter(|goal| file.section_of(&goal.property).as_ref() == Some(lines)) {
                    findings.claims.entry(goal.claim).or_insert(Err(why.clone()));
                }
                dropped.push(lines.clone());
            }
        }
        if seal(&library, &self.prover.path).ok() != Some(before) {
            return Ok(findings.refuse_all(wanted, "compiling it changed the files that it is checked against"));
        }
        let standing = wanted.iter().filter(|goal| !findings.claims.contains_key(&goal.claim)).collect_vec();
        let results = match self.replay(trusted.path(), &library, &olean(theirs.path(), PROOFS_MODULE), &standing)? {
            Ok(results) => results,
            Err(why) => return Ok(findings.refuse_all(wanted, &why)),
        };
        for (goal, [proof, exactness]) in standing.into_iter().zip(results) {
            let line = file.section_of(&goal.property).map_or(0, |lines| lines.start);
            if let Err(why) = &proof {
                findings.remark(line, format!("no proof of `{}`: {why}", goal.property));
            }
            let given = if exactness.is_ok() && goal.has_exactness { Given::GoalAndExactness } else { Given::Goal };
            findings.claims.insert(goal.claim, proof.map(|()| given));
        }
        Ok(findings)
    }

    /// For each goal, the fate of its proof and of its proof of exactness; or why the whole file is refused.
    fn replay(
        &self,
        trusted: &Path,
        library: &[PathBuf],
        proofs: &Path,
        goals: &[&Goal],
    ) -> Result<Result<Vec<[Fate; 2]>, String>> {
        let pairs = goals
            .iter()
            .flat_map(|goal| ["proof", "goal", "exactProof", "exactGoal"].map(|it| format!("Spec.{}.{it}", goal.name)));
        let arguments = ["--run".into(), "Replay.lean".into(), proofs.into()].into_iter().chain(pairs.map(Into::into));
        let output = self.run(trusted, library, &arguments.collect_vec())?;
        let status = output.status.context("Lean was stopped at its limit of time, on the supplied proofs")?;
        let lines = output.stdout.lines().collect_vec();
        if let Some(name) = lines.iter().find_map(|line| line.strip_prefix("redefines ")) {
            return Ok(Err(format!("it redefines `{name}`")));
        }
        let (declared, results): (Vec<&str>, Vec<&str>) =
            lines.into_iter().partition(|line| line.starts_with("declares "));
        if !status.success() || results.len() != 2 * goals.len() {
            let said = format!("{} {}", output.stderr, output.stdout).split_whitespace().take(40).join(" ");
            return Ok(Err(format!("Lean's kernel rejects it: {said}")));
        }
        let fate = |line: &str, goal: &Goal| match line.split('\t').collect_vec()[..] {
            ["result axioms", ref axioms @ ..] => {
                let own =
                    declared.iter().map(|line| line.trim_start_matches("declares ")).filter(|name| !is_native(name));
                axioms
                    .iter()
                    .copied()
                    .chain(own)
                    .find(|axiom| !ALLOWED_AXIOMS.contains(axiom))
                    .map_or(Ok(()), |it| Err(objection_to(it)))
            }
            ["result changed"] => {
                Err(format!("its statement was changed: the theorem's type must be `{}.goal`", goal.name))
            }
            _ => Err(format!("its section has no `theorem {0}.proof : {0}.goal`", goal.name)),
        };
        Ok(Ok(goals
            .iter()
            .zip(results.chunks(2))
            .map(|(goal, pair)| [fate(pair[0], goal), fate(pair[1], goal)])
            .collect()))
    }
}

type Fate = Result<(), String>;

fn is_native(axiom: &str) -> bool {
    ["_native", "ofReduce", "trustCompiler"].iter().any(|mark| axiom.contains(mark))
}

fn objection_to(axiom: &str) -> String {
    match axiom {
        "sorryAx" => "it uses `sorry`".into(),
        _ if is_native(axiom) => {
            "it uses `native_decide` or `bv_decide`, which add an axiom that trusts compiled code".into()
        }
        _ => format!(
            "it adds the axiom `{axiom}`; only {} are allowed",
            ALLOWED_AXIOMS.map(|it| format!("`{it}`")).join(", ")
        ),
    }
}

/// A digest of Lean's executable, and of the names and contents of the files in these folders.
fn seal(folders: &[PathBuf], lean: &Path) -> Result<String> {
    let mut parts = vec![crate::cache::identity(lean)];
    for folder in folders {
        for path in
            fs::read_dir(folder)?.map_ok(|entry| entry.path()).collect::<Result<Vec<_>, _>>()?.into_iter().sorted()
        {
            parts.push(format!("{} {}", path.display(), files::sha256_hex(fs::read(&path)?)));
        }
    }
    Ok(files::sha256_hex(parts.join("\n")))
}

fn remark_of(message: &Message) -> Remark {
    let (start, end) = (message.start, message.end);
    // After this point `grind` lists everything that it knew.
    let text = message.text.split("\n[grind]").next().unwrap_or_default();
    Remark {
        start: (start.line.saturating_sub(1), start.column),
        end: end.map(|end| (end.line.saturating_sub(1), end.column)),
        message: text.trim_end().to_owned(),
    }
}

fn diagnostic(path: &Path, text: &str, remark: &Remark) -> Diagnostic {
    let offset = |(line, column): (usize, usize)| {
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        let before = text[start..].lines().next().unwrap_or_default().chars().take(column);
        (start + before.map(char::len_utf8).sum::<usize>()) as u32
    };
    let (start, end) = (offset(remark.start), offset(remark.end.unwrap_or((remark.start.0, usize::MAX))));
    Diagnostic::error(Span { file: path.to_string_lossy().into(), start, end: end.max(start) }, &remark.message)
}
