//! `x.props.goals.lean`, and the same file once it is filled in as `x.props.lean`.
//!
//! The file holds the prelude and the definitions, so that Lean opens it by itself. That copy is never trusted: a
//! proof is compiled with it blanked out, against a module of statements made afresh from the code.

use std::ops::Range;

use eutaxy_ir::Program;
use itertools::Itertools;

use crate::document::{self, Document, OPENING};
use crate::names::one_line;
use crate::prelude::imports;
use crate::statement::{self, Stated};
use crate::translate::{Module, tidy};

/// Lean's own, on which its library rests too.
pub const ALLOWED_AXIOMS: [&str; 3] = ["propext", "Classical.choice", "Quot.sound"];
pub const STATEMENTS_MODULE: &str = "Statements";
/// A Lean program that replays a compiled proof file through the kernel.
pub const REPLAY_PROGRAM: &str = include_str!("../prelude/Replay.lean");

const BEGIN: &str = "-- eutaxy: begin generated, format 1, sha256 ";
const END: &str = "-- eutaxy: end generated";
const SECTION: &str = "-- proof: ";

/// SHA-256, in hexadecimal.
pub type Digest = fn(&str) -> String;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hashes {
    pub module: String,
    pub spec: String,
}

#[derive(Clone, Debug)]
pub struct Goal {
    /// An index into the program's claims.
    pub claim: usize,
    pub property: String,
    pub statement: String,
    /// What `.goal` and `.proof` follow, and `.exactGoal` and `.exactProof` if it has those.
    pub name: String,
    pub has_exactness: bool,
}

pub struct Goals {
    /// Without the claims that Lean does not take.
    pub goals: Vec<Goal>,
    /// The module to compile proofs against.
    pub statements: Document,
    standalone: String,
}

impl Goals {
    pub fn new(program: &Program, claims: &[usize]) -> Self {
        let program = tidy(program);
        let mut module = Module::new(&program);
        let (mut goals, mut roots) = (Vec::new(), Vec::new());
        // All are stated, so that no name depends on which are open.
        for claim in 0..program.claims.len() {
            let Ok(Stated { goal, exact_goal, statement }) = statement::state(&mut module, claim) else { continue };
            if claims.contains(&claim) {
                let (property, name) = (program.claims[claim].name.clone(), module.claim_name(claim).to_owned());
                goals.push(Goal {
                    claim,
                    property,
                    statement: statement.to_string(),
                    name,
                    has_exactness: exact_goal.is_some(),
                });
                roots.extend([goal].into_iter().chain(exact_goal));
            }
        }
        let needs = module.needs(&roots);
        let text = imports(&needs.parts) + &document::definitions(&needs);
        Self {
            goals,
            statements: Document { parts: needs.parts.clone(), text },
            standalone: document::standalone(&needs),
        }
    }

    pub fn file(&self, hashes: &Hashes, digest: Digest) -> String {
        let Hashes { module, spec } = hashes;
        let mut text = format!(
            "-- module sha256: {module}\n-- spec sha256: {spec}\n\n{BEGIN}{}\n{}{END}\n\n\
             -- Copy this file to the same name without `.goals`, and replace each `sorry`. Lemmas go here.\n",
            digest(&squeezed(self.standalone.lines())),
            self.standalone,
        );
        for Goal { property, statement, name, .. } in &self.goals {
            let comment = statement.lines().map(|line| format!("-- {line}")).join("\n");
            let theorem = format!("theorem {name}.proof : {name}.goal := by\n  unfold {name}.goal\n  sorry");
            text += &format!("\n{SECTION}{}\n{comment}\n{theorem}\n", one_line(property));
        }
        text
    }
}

/// Without white space, which editors change.
fn squeezed<'t>(lines: impl Iterator<Item = &'t str>) -> String {
    lines.flat_map(str::split_whitespace).collect()
}

/// A file of proofs. Lines count from 0 here.
pub struct ProofFile<'t> {
    pub lines: Vec<&'t str>,
    generated: Range<usize>,
    /// Each property's lines.
    pub sections: Vec<(&'t str, Range<usize>)>,
}

impl<'t> ProofFile<'t> {
    pub fn read(text: &'t str) -> Self {
        let lines = text.lines().collect_vec();
        let find = |marker: &str| lines.iter().position(|line| line.starts_with(marker));
        let generated = find("-- eutaxy: begin generated").zip(find(END)).map_or(0..0, |(begin, end)| begin..end + 1);
        let starts =
            lines.iter().enumerate().filter_map(|(at, line)| Some((line.trim().strip_prefix(SECTION)?.trim(), at)));
        let starts = starts.chain([("", lines.len())]).tuple_windows();
        let sections = starts.map(|((property, start), (_, end))| (property, start..end)).collect();
        Self { lines, generated, sections }
    }

    pub fn section_of(&self, property: &str) -> Option<Range<usize>> {
        self.sections.iter().find(|(name, _)| *name == one_line(property).trim()).map(|(_, lines)| lines.clone())
    }

    /// Why nothing in the file counts, with the line that shows it.
    pub fn objection(&self, hashes: &Hashes, digest: Digest) -> Option<(usize, String)> {
        for (at, (what, hash)) in [("module", &hashes.module), ("spec file", &hashes.spec)].into_iter().enumerate() {
            let words = self.lines.get(at).into_iter().flat_map(|line| line.split(|it: char| !it.is_ascii_hexdigit()));
            match words.into_iter().find(|word| word.len() == hash.len()) {
                Some(found) if found.eq_ignore_ascii_case(hash) => {}
                Some(_) => {
                    let advice = "run `--goals` again and carry the proofs over";
                    return Some((at, format!("its hash of the {what} is stale, as the {what} has changed; {advice}")));
                }
                None => {
                    return Some((
                        at,
                        format!("line {} does not hold the SHA-256 of the {what}, as a goal file's does", at + 1),
                    ));
                }
            }
        }
        if let Some([begin, inner @ .., _]) = self.lines.get(self.generated.clone()) {
            let Some(sealed) = begin.strip_prefix(BEGIN) else {
                return Some((
                    self.generated.start,
                    "it was written by a later Eutaxy, in a format that this one does not know".into(),
                ));
            };
            if sealed.trim() != digest(&squeezed(inner.iter().copied())) {
                return Some((self.generated.start, "its generated definitions or statements were changed".into()));
            }
        }
        // The replay would catch any use of it. This only names the cause.
        let skips = |line: &&str| line.split("--").next().is_some_and(|code| code.contains("skipKernelTC"));
        self.lines
            .iter()
            .position(skips)
            .map(|at| (at, "it sets `debug.skipKernelTC`, which turns Lean's kernel off".into()))
    }

    /// The module to compile: the same lines, but for the generated ones and `dropped`.
    pub fn module(&self, dropped: &[Range<usize>]) -> String {
        let is_kept =
            |at: &usize| *at >= 2 && !self.generated.contains(at) && !dropped.iter().any(|lines| lines.contains(at));
        let kept = self.lines.iter().enumerate().map(|(at, line)| if is_kept(&at) { line } else { "" });
        let (import, opening) = (format!("import {STATEMENTS_MODULE}"), OPENING.replace('\n', " "));
        // Imports of the user's own stand before the generated part, and must come before any command.
        let opens_at = self.generated.start.max(1);
        let lines = kept.enumerate().map(|(at, line)| {
            if at == 0 {
                &import
            } else if at == opens_at {
                &opening[..]
            } else {
                line
            }
        });
        lines.map(|line| format!("{line}\n")).collect()
    }
}
