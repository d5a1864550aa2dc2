//! One run as a self-contained web page: a lane for each invocation and object, and a row for each effect.
//!
//! The page has no script. Each effect is a `<details>`, which is what makes it work by mouse and by keyboard.

use indexmap::IndexSet;
use itertools::Itertools;
use serde_json::{Map, Value};

use crate::steps::{Step, clip, duration, key_steps, source_text, steps};
use crate::{Finding, ScenarioVerdict, Trace, Violation, plural};

const STYLE: &str = include_str!("page.css");
/// Of one payload. The JSON report has the rest.
const MAX_PAYLOAD_LETTERS: usize = 20_000;
const MAX_FLAT_LETTERS: usize = 60;
const LANE_HUES: [u16; 6] = [215, 160, 285, 25, 190, 330];

pub fn render_page(verdict: &ScenarioVerdict, trace: &Trace) -> String {
    let steps = steps(&trace.entries);
    let (scenario, kind) = (escape(&verdict.scenario), verdict.finding.name());
    let (violation, summary) = match &verdict.finding {
        Finding::Violated(found) => {
            let Violation { invariant, message, .. } = &found.violation;
            let story = story(&steps, &found.violation);
            (Some(&found.violation), summary(invariant, message, &found.recipe()) + &story)
        }
        Finding::Bounded { coverage } => {
            let heading = format!("No invariant failed in {}", plural(coverage.schedules as usize, "schedule"));
            (None, summary(&heading, "This is a bounded search, not a proof.", "Below is one of the runs that passed."))
        }
        Finding::Unsupported { reason, .. } => (None, summary("The search cannot vouch for this scenario", reason, "")),
    };
    let assumptions = verdict.assumptions.iter().map(|text| format!("<li>{}</li>", escape(text))).join("");
    let footer = format!(
        "{}, seed {:?}. Bounds: {}.",
        plural(verdict.reached.runs as usize, "run"),
        verdict.seed,
        verdict.limits()
    );
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{kind}: {scenario}</title>
<style>
{STYLE}</style>
<header>
<p class="eyebrow"><span class="verdict {kind}">{kind}</span> {scenario}</p>
{summary}
</header>
<main>
{timeline}
</main>
<footer>
<details><summary>{count}</summary><ul>{assumptions}</ul></details>
<p>{footer}</p>
</footer>
</html>
"#,
        timeline = timeline(&steps, violation),
        count = plural(verdict.assumptions.len(), "assumption"),
        footer = escape(&footer),
    )
}

fn summary(heading: &str, message: &str, note: &str) -> String {
    let [heading, message, note] = [heading, message, note].map(escape);
    format!("<h1>{heading}</h1>\n<p class=\"message\">{message}</p>\n<p class=\"note\">{note}</p>\n")
}

/// Links to the steps that matter, for a run too long to take in at a glance.
fn story(steps: &[Step], violation: &Violation) -> String {
    let links = key_steps(steps, violation).into_iter().map(|at| {
        let step = &steps[at];
        let label =
            step.faults.first().map_or_else(|| step.title(), |(fault, _)| format!("{fault} at {}", step.title()));
        format!(
            r##"<li><a class="{}" href="#step-{}">{} {}</a></li>"##,
            marks(step, Some(violation)),
            at + 1,
            at + 1,
            escape(&clip(&label, 48))
        )
    });
    format!(r#"<nav aria-label="Key steps"><span>Key steps</span><ol>{}</ol></nav>"#, links.format(""))
}

fn timeline(steps: &[Step], violation: Option<&Violation>) -> String {
    if steps.is_empty() {
        return String::new();
    }
    let lanes: IndexSet<&str> = steps.iter().map(lane).collect();
    let hue = |lane: usize| LANE_HUES[lane % LANE_HUES.len()];
    let place = |lane: usize| format!("grid-column:{};--hue:{}", lane + 2, hue(lane));
    let mut html = format!("<section class=\"timeline\" aria-label=\"The run\" style=\"--lanes:{}\">\n", lanes.len());
    html += "<div class=\"corner\" aria-hidden=\"true\"></div>\n";
    for (at, name) in lanes.iter().enumerate() {
        let rows = steps.iter().positions(|step| lane(step) == *name).minmax().into_option().unwrap_or_default();
        let is_object = steps[rows.0].call.actor.is_some();
        let sort = if is_object { "object" } else { "invocation" };
        html += &format!("<h2 class=\"lane {sort}\" style=\"{}\"><span>{}</span></h2>\n", place(at), escape(name));
        html += &format!("<div class=\"life\" style=\"{};grid-row:{}/{}\"></div>\n", place(at), rows.0 + 2, rows.1 + 3);
    }
    for (at, step) in steps.iter().enumerate() {
        let (number, row, time) = (at + 1, at + 2, duration(step.moment().at_ms));
        // In an object's lane, a step takes the colour of the invocation that it serves.
        let own = lanes.get_index_of(lane(step)).unwrap_or_default();
        let served = lanes.get_index_of(step.call.invocation.as_str()).unwrap_or(own);
        let place = format!("grid-column:{};--hue:{}", own + 2, hue(served));
        html += &format!("<div class=\"when\" style=\"grid-row:{row}\"><b>{number}</b> {time}</div>\n");
        html += &format!(
            "<details id=\"step-{number}\" class=\"step {}\" style=\"{place};grid-row:{row}\">\n<summary>{}</summary>\n{}</details>\n",
            marks(step, violation),
            card(step, violation),
            particulars(step),
        );
    }
    html + "</section>"
}

fn lane<'a>(step: &Step<'a>) -> &'a str {
    step.call.actor.as_ref().unwrap_or(&step.call.invocation)
}

fn marks(step: &Step, violation: Option<&Violation>) -> String {
    let is_evidence = violation.is_some_and(|violation| step.is_evidence(violation));
    let marks = [("aside", step.is_note()), ("fault", !step.faults.is_empty()), ("evidence", is_evidence)];
    marks.iter().filter(|(_, applies)| *applies).map(|(mark, _)| mark).join(" ")
}

fn card(step: &Step, violation: Option<&Violation>) -> String {
    let span = |class: &str, text: &str| {
        if text.is_empty() { String::new() } else { format!("<span class=\"{class}\">{}</span>", escape(text)) }
    };
    let is_evidence = violation.is_some_and(|violation| step.is_evidence(violation));
    let caller = step.call.invocation.trim_start_matches(lane(step)).trim_start_matches('.');
    let mut html = format!(
        "<span class=\"head\">{}{}{}</span>{}{}",
        span("title", &step.title()),
        span("caller", caller),
        span("badge", if is_evidence { "evidence" } else { "" }),
        span("request", &clip(&step.request(), 240)),
        span("outcome", &clip(&step.outcome(), 160)),
    );
    for &(fault, entry) in &step.faults {
        html += &format!("<span class=\"blow\"><b>{fault}</b> {}</span>", escape(&step.explain(fault, entry)));
    }
    html
}

/// The source line, and the payloads in full.
fn particulars(step: &Step) -> String {
    let source = step.call.source.iter().map(|it| {
        format!("<p class=\"source\"><b>{}</b> <code>{}</code></p>", escape(&it.to_string()), escape(&it.text))
    });
    let mut payload: Map<String, Value> = step.call.payload.as_object().cloned().unwrap_or_default();
    match &step.results[..] {
        [] => None,
        [only] => payload.insert("result".to_owned(), only.payload["result"].clone()),
        several => payload.insert("results".to_owned(), several.iter().map(|it| it.payload.clone()).collect()),
    };
    let payload: String = laid_out(&Value::Object(payload), "").chars().take(MAX_PAYLOAD_LETTERS).collect();
    format!("{}<pre>{}</pre>\n", source.format(""), escape(&payload))
}

/// As JavaScript, with a line for each part only where the whole is too long for one.
fn laid_out(value: &Value, indent: &str) -> String {
    let (flat, inner) = (source_text(value), format!("{indent}  "));
    let lines = |parts: Vec<String>| parts.iter().map(|part| format!("{inner}{part},\n")).join("") + indent;
    match value {
        _ if flat.len() + indent.len() <= MAX_FLAT_LETTERS || value.get("$").is_some() => flat,
        Value::Array(elements) => format!("[\n{}]", lines(elements.iter().map(|it| laid_out(it, &inner)).collect())),
        Value::Object(fields) => {
            format!(
                "{{\n{}}}",
                lines(fields.iter().map(|(key, it)| format!("{key}: {}", laid_out(it, &inner))).collect())
            )
        }
        _ => flat,
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
