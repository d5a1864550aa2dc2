//! A scenario's verdict, for people. A violation reads as a story: what broke, the few steps that broke it, the
//! whole trace, and what all of it rests on.

use itertools::Itertools;

use crate::steps::{Step, clip, duration, key_steps, steps};
use crate::{
    Counterexample, Coverage, Finding, Report, ScenarioVerdict, Schedule, ScheduledTurn, Source, Style,
    UnsupportedCause, Violation, grouped, plural, render_specs,
};

const WIDTH: usize = 118;
/// A longer trace is cut down to what surrounds its key steps.
const MAX_TRACE_STEPS: usize = 80;
const MAX_SITES: usize = 24;

/// The scenario's verdict, then its properties'.
pub fn render_report(report: &Report, style: Style) -> String {
    let mut page = Page { text: String::new(), style };
    if let Some(verdict) = &report.verdict {
        page.verdict(verdict);
    }
    let specs = render_specs(report, style);
    if !specs.is_empty() {
        page.text += &format!("\n{specs}");
    }
    if let Some(path) = &report.regression_test {
        page.text += &format!("\n{} {path}\n", style.bold("Regression test:"));
    }
    page.text
}

impl Finding {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Violated(_) => "VIOLATED",
            Self::Bounded { .. } => "BOUNDED",
            Self::Unsupported { .. } => "UNSUPPORTED",
        }
    }
}

impl Counterexample {
    /// What it takes to break the invariant, as a sentence.
    pub fn recipe(&self) -> String {
        let Schedule { faults, turns, .. } = &self.schedule;
        let is_race = turns.iter().any(|turn| matches!(turn, ScheduledTurn::Switch { .. }));
        let events = clip(&self.kept_events.join(", "), 60);
        let events = format!("{} ({events})", plural(self.kept_events.len(), "event"));
        let named = format!("{} ({})", plural(faults.len(), "fault"), faults.iter().map(|it| it.fault).join(", "));
        match (faults.is_empty(), is_race) {
            (true, false) if turns.is_empty() => format!("It takes {events}, with no fault and no race."),
            (true, false) => format!("It takes {events} and no fault."),
            (true, true) => format!("It takes {events} and an unlucky order, but no fault."),
            (false, false) => format!("It takes {events} and {named}."),
            (false, true) => format!("It takes {events}, {named} and an unlucky order."),
        }
    }
}

impl ScenarioVerdict {
    /// What the search was held to, as a list.
    pub fn limits(&self) -> String {
        let bounds = &self.bounds;
        let mut limits = vec![
            format!("{} a run", plural(bounds.max_faults_per_run as usize, "fault")),
            format!("{} an event", plural(bounds.max_redeliveries as usize, "resend")),
            format!("{} at a time", plural(bounds.max_concurrent_invocations as usize, "event")),
        ];
        if bounds.faults.len() < crate::FaultKind::ALL.len() {
            limits.push(format!("only [{}]", bounds.faults.iter().join(", ")));
        }
        limits.extend(
            bounds.faults_at.iter().map(|sites| format!("faults only at {}", plural(sites.len(), "chosen site"))),
        );
        limits.extend(bounds.shard.iter().map(|shard| format!("shard {shard}")));
        limits.join(", ")
    }
}

struct Page {
    text: String,
    style: Style,
}

impl Page {
    fn verdict(&mut self, verdict: &ScenarioVerdict) {
        let (style, name) = (self.style, verdict.finding.name());
        let name = match verdict.finding {
            Finding::Violated(_) => style.red(name),
            Finding::Bounded { .. } => style.green(name),
            Finding::Unsupported { .. } => style.yellow(name),
        };
        self.line(0, &format!("{}  {}", style.bold(&name), style.bold(&clip(&verdict.scenario, WIDTH))));
        self.text.push('\n');
        match &verdict.finding {
            Finding::Violated(found) => self.violated(found),
            Finding::Bounded { coverage } => self.bounded(verdict, coverage),
            Finding::Unsupported { cause, reason, source, schedule } => {
                self.unsupported(*cause, reason, source.as_ref(), schedule.as_ref());
            }
        }
        if !verdict.assumptions.is_empty() {
            self.heading("Assumptions");
            for assumption in &verdict.assumptions {
                for (at, line) in wrap(assumption, WIDTH - 4).iter().enumerate() {
                    self.line(2, &style.dim(&format!("{} {line}", if at == 0 { '-' } else { ' ' })));
                }
            }
        }
        let reached = &verdict.reached;
        self.text.push('\n');
        let (runs, took) = (plural(reached.runs as usize, "run"), duration(reached.elapsed_ms as f64));
        self.line(0, &style.dim(&format!("{runs} in {took}, seed {:?}. Bounds: {}.", verdict.seed, verdict.limits())));
    }

    fn violated(&mut self, found: &Counterexample) {
        let (style, violation) = (self.style, &found.violation);
        self.line(2, &format!("Broken: {}", style.bold(&clip(&violation.invariant, 400))));
        self.paragraph(&violation.message);
        self.paragraph(&found.recipe());

        let steps = steps(&found.trace.entries);
        let key = key_steps(&steps, violation);
        let width = steps.iter().map(|step| who(step).chars().count()).max().unwrap_or(0);
        if !key.is_empty() {
            self.heading("How it happens");
        }
        for (number, &at) in (1..).zip(&key) {
            self.key_step(number, &steps[at], number == key.len() && steps[at].is_evidence(violation), width);
        }

        self.heading("Trace");
        let is_shown = |at: usize| steps.len() <= MAX_TRACE_STEPS || key.iter().any(|key| key.abs_diff(at) <= 3);
        for (is_shown, group) in &steps.iter().enumerate().chunk_by(|(at, _)| is_shown(*at)) {
            if is_shown {
                group.for_each(|(_, step)| self.trace_step(step, violation, width));
            } else {
                self.line(
                    4,
                    &style.dim(&format!("... {}; --json and --html have them all", plural(group.count(), "more step"))),
                );
            }
        }
    }

    fn key_step(&mut self, number: usize, step: &Step, is_decisive: bool, width: usize) {
        let (style, indent) = (self.style, width + 8);
        let room = WIDTH.saturating_sub(indent).max(40);
        if number > 1 {
            self.text.push('\n');
        }
        let title = clip(&step.title(), room);
        let mark = if is_decisive { style.red("  <- breaks the invariant") } else { String::new() };
        self.line(2, &format!("{number:>2}. {:width$}  {}{mark}", who(step), style.bold(&title)));
        for line in wrap(&clip(&step.request(), 2 * room), room) {
            self.line(indent, &line);
        }
        let outcome = step.outcome();
        if !outcome.is_empty() {
            self.line(indent, &format!("-> {}", clip(&outcome, room - 3)));
        }
        if let Some(source) = &step.call.source {
            self.source(indent, source);
        }
        for &(fault, entry) in &step.faults {
            self.line(indent, &style.yellow(&format!("! {fault}: {}", clip(&step.explain(fault, entry), WIDTH))));
        }
    }

    fn trace_step(&mut self, step: &Step, violation: &Violation, width: usize) {
        let style = self.style;
        let mark = match (step.faults.is_empty(), step.is_evidence(violation)) {
            (false, _) => style.yellow("!"),
            (true, true) => style.red("*"),
            (true, false) => " ".to_owned(),
        };
        let faults = step.faults.iter().map(|(fault, _)| format!(" [{fault}]")).join("");
        let outcome = Some(clip(&step.outcome(), 36))
            .filter(|it| !it.is_empty())
            .map(|it| format!(" -> {it}"))
            .unwrap_or_default();
        let room = WIDTH.saturating_sub(width + 16 + faults.len() + outcome.chars().count()).max(30);
        let what = clip(&format!("{} {}", step.title(), step.request()), room) + &outcome;
        let what = if step.is_note() { style.dim(&what) } else { what };
        let time = style.dim(&format!("{:>8}", duration(step.moment().at_ms)));
        let faults = if faults.is_empty() { faults } else { style.yellow(&faults) };
        self.line(2, &format!("{mark} {time}  {:width$}  {what}{faults}", who(step)));
    }

    fn bounded(&mut self, verdict: &ScenarioVerdict, coverage: &Coverage) {
        let schedules = plural(coverage.schedules as usize, "schedule");
        let extent = match verdict.reached.exhaustive {
            Some(exhaustive) if exhaustive.complete && verdict.bounds.shard.is_some() => {
                "Every schedule of this shard ran."
            }
            Some(exhaustive) if exhaustive.complete => "Every schedule within the bounds ran.",
            _ if coverage.sites.is_empty() => "Not every schedule within the bounds ran.",
            _ if coverage.every_single_fault => {
                "Each single fault was tried, but not every schedule within the bounds ran."
            }
            _ => "Not every schedule within the bounds ran, nor every single fault.",
        };
        self.paragraph(&format!("No invariant failed in {schedules}. {extent} This is a bounded search, not a proof."));
        if coverage.sites.is_empty() {
            self.paragraph("No run had a fault.");
            return;
        }

        self.heading("Coverage");
        let counts = coverage.schedules_by_faults.iter().enumerate();
        let counts =
            counts.map(|(faults, count)| format!("{} with {}", grouped(*count as usize), plural(faults, "fault")));
        self.paragraph(&format!("Schedules: {}. Effects, and the faults that each met:", counts.format(", ")));
        let sites = coverage.sites.iter().sorted_by_key(|site| site.missed.is_empty()).take(MAX_SITES);
        let sites =
            sites.map(|site| (clip(&format!("{} {} {}", site.target, site.op, site.detail), 56), site)).collect_vec();
        let width = sites.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        for (name, site) in sites {
            let missed = (!site.missed.is_empty())
                .then(|| self.style.yellow(&format!(" (not tried: {})", site.missed.iter().join(" "))));
            self.line(
                4,
                &format!("{name:width$}  {}{}", self.style.dim(&site.met.iter().join(" ")), missed.unwrap_or_default()),
            );
        }
        if let Some(more @ 1..) = coverage.sites.len().checked_sub(MAX_SITES) {
            self.line(4, &self.style.dim(&format!("... and {more} more; --json has them all")));
        }
    }

    fn unsupported(
        &mut self,
        cause: UnsupportedCause,
        reason: &str,
        source: Option<&Source>,
        schedule: Option<&Schedule>,
    ) {
        let meaning = match cause {
            UnsupportedCause::UnsupportedApi => "unsupported_api: a run did something that has no model",
            UnsupportedCause::UnsupportedBounds => {
                "unsupported_bounds: the scenario asks for more than can be simulated"
            }
            UnsupportedCause::NotReplayable => "not_replayable: a run could not be repeated",
            UnsupportedCause::NoProgress => "no_progress: a run could not finish",
            UnsupportedCause::Vacuous => "vacuous: the search never reached what the scenario is about",
        };
        self.line(2, &self.style.bold(meaning));
        self.paragraph(reason);
        if let Some(source) = source {
            self.source(2, source);
        }
        for fault in schedule.iter().flat_map(|schedule| &schedule.faults) {
            let at = &fault.at;
            self.paragraph(&format!(
                "That run had the fault {} in {}, at {} {} {}",
                fault.fault, at.invocation, at.target, at.op, at.detail
            ));
        }
    }

    fn source(&mut self, indent: usize, source: &Source) {
        let place = clip(&source.to_string(), WIDTH);
        let room = WIDTH.saturating_sub(indent + place.len() + 2).max(40);
        self.line(indent, &self.style.dim(&format!("{place}  {}", clip(&source.text, room))));
    }

    fn heading(&mut self, heading: &str) {
        self.text += &format!("\n{}\n", self.style.bold(heading));
    }

    fn paragraph(&mut self, text: &str) {
        for line in text.lines().take(40).flat_map(|line| wrap(&clip(line, 2_000), WIDTH - 2)) {
            self.line(2, &line);
        }
    }

    fn line(&mut self, indent: usize, text: &str) {
        self.text += format!("{:indent$}{text}", "").trim_end();
        self.text.push('\n');
    }
}

/// The invocation, and the object that its code ran in.
fn who(step: &Step) -> String {
    let Step { call, .. } = step;
    let actor = call.actor.iter().filter(|actor| !call.invocation.contains(*actor));
    clip(&[&call.invocation].into_iter().chain(actor).join(" in "), 36)
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.chars().count() + 1 + word.chars().count() <= width) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}
