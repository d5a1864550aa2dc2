//! Verdicts on properties, for people.

use itertools::Itertools;

use crate::{
    Diagnostic, EngineOutcome, EngineResult, FailingInput, NumberModel, PROOF_ASSUMPTIONS, Report, Rung, Severity,
    SpecKind, SpecVerdict, Style, grouped, plural,
};

const KINDS: [&str; 6] = ["PROVEN", "TESTED", "CHECKED", "REFUTED", "CONFLICT", "UNKNOWN"];

/// Longer names go unaligned, so that one of them does not push every summary off the screen.
const MAX_ALIGNED_NAME: usize = 44;

/// The properties by module, then the diagnostics, the goals and a count of each verdict. Empty if there are none.
pub fn render_specs(report: &Report, style: Style) -> String {
    let mut text = String::new();
    for specs in report.specs.chunk_by(|a, b| a.module == b.module) {
        text += &render_module(specs, style);
    }
    let proving = report.specs.iter().any(|spec| !spec.engines.is_empty());
    let is_aside = |diagnostic: &&Diagnostic| !proving && diagnostic.severity == Severity::Hint;
    let (asides, diagnostics): (Vec<_>, Vec<_>) = report.diagnostics.iter().partition(is_aside);
    if !asides.is_empty() {
        let line = |Diagnostic { place, message, help, .. }: &Diagnostic| {
            format!("  {place}: {}", [message].into_iter().chain(help).join("; "))
        };
        let lines = asides.into_iter().map(line).join("\n");
        text += &(style.dim(&format!("Outside what --prover takes:\n{lines}")) + "\n\n");
    }
    text.extend(diagnostics.iter().map(|diagnostic| diagnostic.render(style)));
    for goals in report.goals.iter().flat_map(|goals| goals.chunk_by(|a, b| a.file == b.file)) {
        let properties = goals.iter().map(|goal| &goal.property).join(", ");
        text += &format!("Wrote {} to {}: {properties}\n\n", plural(goals.len(), "open goal"), goals[0].file);
    }
    if report.goals.as_ref().is_some_and(Vec::is_empty) {
        text += "Lean left no goal open.\n\n";
    }
    if report.specs.iter().any(|spec| matches!(spec.kind, SpecKind::Proven { .. })) {
        text += &(style.dim(&format!("Every proof assumes that\n  {}", PROOF_ASSUMPTIONS.join(";\n  "))) + "\n\n");
    }
    if !report.specs.is_empty() {
        text += &tally(&report.specs, style);
    }
    text
}

fn render_module(specs: &[SpecVerdict], style: Style) -> String {
    let lengths = specs.iter().map(|spec| spec.property.chars().count());
    let width = lengths.filter(|&length| length <= MAX_ALIGNED_NAME).max().unwrap_or(0);
    let mut text = style.bold(&specs[0].module) + "\n";
    for spec in specs {
        let kind = paint(spec.kind.name(), &format!("{:8}", spec.kind.name()), style);
        text += &format!("  {kind}  {:width$}  {}\n", spec.property, spec.summary());
        let lines = spec.evidence().into_iter().chain(spec.remarks().into_iter().map(|line| style.dim(&line)));
        for line in lines {
            text += &format!("{:14}{}\n", "", line.replace('\n', &format!("\n{:16}", "")));
        }
    }
    text + "\n"
}

fn tally(specs: &[SpecVerdict], style: Style) -> String {
    let mut counts = KINDS.iter().filter_map(|&kind| {
        let count = specs.iter().filter(|spec| spec.kind.name() == kind).count();
        (count > 0).then(|| paint(kind, &format!("{} {kind}", grouped(count)), style))
    });
    let noun = if specs.len() == 1 { "property" } else { "properties" };
    format!("{} {noun}: {}\n", grouped(specs.len()), counts.join(", "))
}

fn paint(kind: &str, text: &str, style: Style) -> String {
    match kind {
        "PROVEN" => style.bold(&style.green(text)),
        "TESTED" | "CHECKED" => style.green(text),
        "UNKNOWN" => style.yellow(text),
        _ => style.bold(&style.red(text)),
    }
}

impl SpecVerdict {
    /// What follows the verdict on its first line.
    pub fn summary(&self) -> String {
        let counts = &self.counts;
        let checked = format!("{} from the simulation", plural(counts.checked, "input"));
        let with_checked =
            |text: String| if counts.checked > 0 { format!("{text}; CHECKED on {checked}") } else { text };
        match &self.kind {
            SpecKind::Checked => format!("on {checked}"),
            SpecKind::Tested if counts.distinct * 2 < counts.inputs => {
                with_checked(format!("on {} ({} distinct)", plural(counts.inputs, "input"), grouped(counts.distinct)))
            }
            SpecKind::Tested => with_checked(format!("on {}", plural(counts.inputs, "input"))),
            SpecKind::Proven { .. } => with_checked(self.provers()),
            SpecKind::Refuted { rung, .. } => match rung {
                Rung::Checked => format!("by an input from the simulation, at {}", self.location),
                Rung::Tested => format!("by a test, at {}", self.location),
                Rung::Proven => format!("by {}, at {}", self.refuters(), self.location),
            },
            SpecKind::Conflict { refuted, .. } => {
                let refuter = if self.refuters() == refuted.name { &refuted.name } else { "a test" };
                format!("proven {}, but refuted by {refuter}, at {}", self.provers(), self.location)
            }
            SpecKind::Unknown { cause, reason } => format!("{cause}: {reason}"),
        }
    }

    /// The failing input, and what the code does with it.
    pub fn evidence(&self) -> Vec<String> {
        let Some(FailingInput { binders, error, returns }) = self.kind.failing_input() else { return Vec::new() };
        let mut lines: Vec<_> = binders.iter().map(|binder| format!("{} = {}", binder.name, binder.value)).collect();
        let arguments = binders.iter().map(|binder| &binder.name).join(", ");
        lines.extend(returns.iter().map(|value| format!("{}({arguments}) returns {value}", self.function)));
        lines.extend(error.iter().map(|error| format!("fails with {error}")));
        lines
    }

    /// The notes, the engines that could not decide, and what this proof alone assumes.
    pub fn remarks(&self) -> Vec<String> {
        let undecided = self.engines.iter().filter(|_| self.kind.failing_input().is_none());
        let undecided = undecided.filter_map(|EngineResult { engine, outcome }| match outcome {
            EngineOutcome::Unknown { cause, reason } => Some(format!("{}: UNKNOWN, {cause}: {reason}", engine.name)),
            _ => None,
        });
        let own = self.assumptions.iter().filter(|assumption| !PROOF_ASSUMPTIONS.contains(&assumption.as_str()));
        self.notes
            .iter()
            .cloned()
            .chain(undecided)
            .chain(own.map(|assumption| format!("assumes: {assumption}")))
            .collect()
    }

    /// A few words, for beside the property's name in an editor.
    pub fn label(&self) -> String {
        match self.kind {
            SpecKind::Proven { .. } => format!("PROVEN {}", self.provers()),
            _ => self.kind.name().to_owned(),
        }
    }

    /// The verdict whole, as plain text for an editor or a code scanner.
    pub fn message(&self) -> String {
        let summary = self.summary().replace(&format!(", at {}", self.location), "");
        let headline = format!("{} is {} {summary}", self.property, self.kind.name());
        [headline].into_iter().chain(self.evidence()).chain(self.remarks()).join("\n")
    }

    fn provers(&self) -> String {
        let mut proofs = self.engines.iter().filter_map(|EngineResult { engine, outcome }| {
            let EngineOutcome::Proven { model, supplied } = outcome else { return None };
            let model = model.map(|model| if model == NumberModel::Exact { "exact" } else { "over integers only" });
            let details = model.into_iter().chain(supplied.then_some("supplied proof")).join(", ");
            Some(if details.is_empty() { engine.to_string() } else { format!("{engine} ({details})") })
        });
        format!("by {}", proofs.join(" and "))
    }

    fn refuters(&self) -> String {
        let refuting = self.engines.iter().filter(|result| result.outcome == EngineOutcome::Refuted);
        refuting.map(|result| &result.engine.name).join(" and ")
    }
}
