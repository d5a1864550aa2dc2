//! Whole Lean files, and reading each theorem's fate from Lean's messages.

use std::ops::Range;

use eutaxy_ir::Program;
use itertools::Itertools;

use crate::goal_file::ALLOWED_AXIOMS;
use crate::messages::Message;
use crate::prelude::{Parts, imports};
use crate::statement;
use crate::term::Term;
use crate::translate::{Module, Needs, Variant, tidy};

/// Opens the namespace of a module's definitions, which no file closes.
pub(crate) const OPENING: &str = "set_option autoImplicit false\nset_option linter.unusedVariables false\n\
    set_option maxRecDepth 8192\nnoncomputable section\nnamespace Spec\n";

/// A file that imports these parts of the prelude.
#[derive(Clone, Debug)]
pub struct Document {
    pub parts: Parts,
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Transcript {
    pub messages: Vec<Message>,
    /// Lean was killed or crashed, so messages may be missing.
    pub is_cut_short: bool,
}

/// Lean.
pub trait Checker {
    type Error;

    fn check(&self, document: &Document) -> Result<Transcript, Self::Error>;

    /// False for the benchmark's baseline, which gives each theorem a process.
    fn batches(&self) -> bool {
        true
    }
}

pub(crate) struct Theorem {
    pub statement: Term,
    /// Anything else that the proof names.
    pub mentions: Vec<Term>,
    /// Commands whose effect ends with the theorem.
    pub setup: String,
    pub proof: String,
    /// In thousands of allocations, which is the same on every machine.
    pub heartbeats: u32,
}

impl Theorem {
    /// That a boolean evaluates to true.
    pub fn by_evaluation(check: Term) -> Self {
        let (statement, proof) = (check.holds(), "decide +kernel".to_owned());
        Self { statement, mentions: Vec::new(), setup: String::new(), proof, heartbeats: 50_000 }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Fate {
    pub is_proved: bool,
    pub is_cut_short: bool,
    pub error: Option<String>,
    /// An error in the definitions, which is a fault of the translation.
    pub fault: Option<String>,
    /// What the proof's `trace`s said.
    pub notes: Vec<String>,
}

pub(crate) fn check_all<C: Checker>(module: &Module, theorems: &[Theorem], lean: &C) -> Result<Vec<Fate>, C::Error> {
    let mut fates = Vec::new();
    for batch in theorems.chunks(if lean.batches() { theorems.len().max(1) } else { 1 }) {
        fates.extend(check_batch(module, batch, lean)?);
    }
    Ok(fates)
}

fn check_batch<C: Checker>(module: &Module, theorems: &[Theorem], lean: &C) -> Result<Vec<Fate>, C::Error> {
    let needs_of = |theorem| module.needs(Vec::from_iter(terms_of(theorem)));
    let needs = module.needs(theorems.iter().flat_map(terms_of));
    let mut text = imports(&needs.parts) + OPENING;
    let mut append = |piece: String| -> Range<usize> {
        let start = text.matches('\n').count() + 1;
        text += &piece;
        start..start + piece.matches('\n').count()
    };
    let definitions = needs.definitions.iter().map(|(name, definition)| {
        // Compiling it would take longer than checking it.
        let modifier = if definition.text.starts_with("def") { "noncomputable " } else { "" };
        (*name, append(format!("{modifier}{}\n", definition.text)))
    });
    let definitions = definitions.collect_vec();
    let places = theorems.iter().enumerate().map(|(at, Theorem { statement, setup, proof, heartbeats, .. })| {
        let (statement, proof) = (indent(&statement.to_string(), 4), indent(proof, 2));
        append(format!(
            "namespace Check'{at}\nset_option maxHeartbeats {heartbeats}\n{setup}theorem check' :\n{statement} := by\n{proof}\n\
             end Check'{at}\n#print axioms Check'{at}.check'\n"
        ))
    });
    let places = places.collect_vec();
    let transcript = lean.check(&Document { parts: needs.parts.clone(), text })?;
    let within =
        |lines: &Range<usize>| transcript.messages.iter().filter(|it| lines.contains(&it.start.line)).collect_vec();
    let first_error = |lines: &Range<usize>| within(lines).iter().find(|it| it.is_error()).map(|it| it.text.clone());
    let header = 0..definitions.first().map_or(places[0].start, |(_, lines)| lines.start);
    let fate = |(theorem, lines): (_, &Range<usize>)| {
        let own = needs_of(theorem);
        let used = definitions.iter().filter(|(name, _)| own.definitions.iter().any(|(own, _)| own == name));
        let fault = first_error(&header).or_else(|| used.into_iter().find_map(|(_, lines)| first_error(lines)));
        let axioms = within(&(lines.end - 1..lines.end)).into_iter().find_map(Message::axioms);
        let error = first_error(lines);
        let is_sound = axioms.as_ref().is_some_and(|axioms| axioms.iter().all(|axiom| ALLOWED_AXIOMS.contains(axiom)));
        Fate {
            is_proved: is_sound && error.is_none() && fault.is_none(),
            is_cut_short: transcript.is_cut_short && axioms.is_none(),
            notes: within(lines).iter().filter(|it| !it.is_error()).map(|it| it.text.trim().to_owned()).collect(),
            error,
            fault,
        }
    };
    Ok(theorems.iter().zip(&places).map(fate).collect())
}

fn terms_of(theorem: &Theorem) -> impl Iterator<Item = &Term> {
    theorem.mentions.iter().chain([&theorem.statement])
}

pub(crate) fn indent(text: &str, by: usize) -> String {
    text.lines().map(|line| format!("{:by$}{line}", "")).join("\n")
}

/// The definitions, to follow the prelude.
pub(crate) fn definitions(needs: &Needs) -> String {
    let texts = needs.definitions.iter().map(|(_, definition)| format!("\n{}\n", definition.text));
    OPENING.to_owned() + &texts.collect::<String>()
}

/// The same with the prelude, as a file that needs nothing but Lean.
pub(crate) fn standalone(needs: &Needs) -> String {
    needs.parts.iter().map(|part| format!("{}\n", part.text())).collect::<String>() + &definitions(needs)
}

/// The definitions and goals of every claim that Lean takes, as a file that needs nothing but Lean.
pub fn emit(program: &Program) -> String {
    let program = tidy(program);
    let mut module = Module::new(&program);
    let (mut roots, mut notes) = (Vec::new(), String::new());
    for (at, claim) in program.claims.iter().enumerate() {
        match statement::state(&mut module, at) {
            Ok(stated) => {
                roots.extend([stated.goal].into_iter().chain(stated.exact_goal));
                roots.extend(claim.subject.map(|subject| module.call(subject, Variant::Value, [])));
            }
            Err(why) => {
                notes += &format!("\n-- {}\n", crate::names::one_line(&format!("{}: {}", claim.name, why.reason)))
            }
        }
    }
    standalone(&module.needs(&roots)) + &notes
}
