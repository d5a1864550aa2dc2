//! From what the tests and the engines found, to one verdict.

use eutaxy_report::{
    EngineOutcome, EngineResult, EngineVersion, NumberModel, PROOF_ASSUMPTIONS, Refutation, Rung, SpecKind,
    UnknownCause,
};
use itertools::Itertools;

use crate::testing::{Failure, Tested};

/// What one engine made of one property.
#[derive(Clone, Debug)]
pub enum Finding {
    Proven {
        model: Option<NumberModel>,
        supplied: bool,
        assumptions: Vec<String>,
    },
    /// Confirmed on the real code.
    Refuted(Failure),
    /// Nothing satisfies `when`.
    Vacuous,
    Unknown(UnknownCause, String),
}

pub struct Folded {
    pub kind: SpecKind,
    pub engines: Vec<EngineResult>,
    pub assumptions: Vec<String>,
    pub notes: Vec<String>,
}

const VACUOUS: &str = "nothing satisfies `when`, so the property claims nothing";
const INTEGER_CONFLICT: &str = "The proof is over integers only, and a JavaScript number can be a fraction, NaN, \
    infinite or too large to be exact. Add `isIntegerIn(n, min, max)` to `when`, with bounds that keep every result \
    within 2^53, or fix the code.";
const CONFLICT: &str = "Either the input breaks an assumption of the proof, or Eutaxy is at fault: please report it.";

pub fn fold(is_total: bool, tested: &Tested, findings: &[(EngineVersion, Finding)]) -> Folded {
    let findings: Vec<_> =
        findings.iter().map(|(engine, finding)| (engine, trusted(finding, is_total, tested))).collect();
    let proofs = findings.iter().filter_map(|(engine, finding)| match finding {
        Finding::Proven { model, assumptions, .. } => {
            Some((*engine, *model == Some(NumberModel::Integer), assumptions))
        }
        _ => None,
    });
    let proof = proofs.min_by_key(|(_, integers_only, assumptions)| (*integers_only, assumptions.len()));
    let own = tested
        .failure
        .iter()
        .map(|failure| (if failure.rung == Rung::Checked { "CHECKED" } else { "TESTED" }, failure));
    let found = findings.iter().filter_map(|(engine, finding)| match finding {
        Finding::Refuted(failure) => Some((engine.name.as_str(), failure)),
        _ => None,
    });
    let refutation = own.chain(found).next().filter(|_| !is_total);

    let mut notes = tested.notes.clone();
    let kind = match (proof, refutation) {
        (Some((engine, integers_only, _)), Some((name, failure))) => {
            notes.push(if integers_only { INTEGER_CONFLICT } else { CONFLICT }.to_owned());
            let refuted = Refutation { name: name.to_owned(), counterexample: failure.shown.clone() };
            SpecKind::Conflict { proven: engine.clone(), refuted }
        }
        (None, Some((_, failure))) => SpecKind::Refuted { rung: failure.rung, counterexample: failure.shown.clone() },
        (Some((engine, ..)), None) => {
            notes = tested
                .stopped
                .iter()
                .filter(|_| tested.interrupted)
                .map(|(_, why)| format!("not tested in full: {why}"))
                .collect();
            SpecKind::Proven { engine: engine.clone() }
        }
        (None, None) => undecided(is_total, tested, findings.iter().map(|(_, finding)| finding), &mut notes),
    };
    let assumptions =
        proof.map(|(.., own)| PROOF_ASSUMPTIONS.map(str::to_owned).into_iter().chain(own.clone()).collect());
    let engines =
        findings.iter().map(|(engine, finding)| EngineResult { engine: (*engine).clone(), outcome: outcome(finding) });
    Folded { kind, engines: engines.collect(), assumptions: assumptions.unwrap_or_default(), notes }
}

/// An engine speaks of the translation, so its word counts only while that agrees with the real code.
fn trusted(finding: &Finding, is_total: bool, tested: &Tested) -> Finding {
    let when_threw =
        || Some(format!("{}, which a `when` must never do", tested.failure.as_ref()?.shown.error.as_ref()?));
    let flaw = tested.flaw.as_ref().map(|flaw| format!("this is no property: {flaw}"));
    let doubt = flaw.or(doubt(tested)).or_else(|| when_threw().filter(|_| is_total));
    match (finding, doubt) {
        (Finding::Proven { .. } | Finding::Vacuous, Some(doubt)) => Finding::Unknown(UnknownCause::Unsupported, doubt),
        (Finding::Vacuous, None) if tested.counts.inputs > 0 || tested.failure.is_some() => {
            Finding::Unknown(UnknownCause::GaveUp, "it found no input that satisfies `when`, but a test did".into())
        }
        (Finding::Refuted(failure), _) if is_total => {
            Finding::Unknown(UnknownCause::GaveUp, failure.shown.error.clone().unwrap_or_default())
        }
        _ => finding.clone(),
    }
}

/// Why the IR may not mean what the code does.
pub fn doubt(tested: &Tested) -> Option<String> {
    let patched =
        tested.patched.as_ref().map(|name| format!("the module changes the built-in {name}, which proofs rely on"));
    patched.or(tested.difference.as_ref().map(|difference| format!("the translation cannot be trusted: {difference}")))
}

fn undecided<'a>(
    is_total: bool,
    tested: &Tested,
    findings: impl Iterator<Item = &'a Finding> + Clone,
    notes: &mut Vec<String>,
) -> SpecKind {
    let unknown = |cause, reason: &str| SpecKind::Unknown { cause, reason: reason.to_owned() };
    if let Some(flaw) = &tested.flaw {
        return unknown(UnknownCause::Unsupported, &format!("this is no property: {flaw}"));
    }
    if findings.clone().any(|finding| matches!(finding, Finding::Vacuous)) {
        return unknown(UnknownCause::GaveUp, VACUOUS);
    }
    if is_total {
        let causes = findings.filter_map(|it| if let Finding::Unknown(cause, _) = it { Some(*cause) } else { None });
        return match causes.sorted_by_key(|&cause| cause as u8).next() {
            Some(cause) => unknown(cause, "no engine proved that it always ends"),
            None => unknown(UnknownCause::Unavailable, "only a prover can show that it ends; pass --prover lean"),
        };
    }
    let counts = tested.counts;
    match &tested.stopped {
        Some((cause, reason)) if counts.checked == 0 || tested.interrupted => unknown(*cause, reason),
        Some((_, reason)) => {
            notes.push(format!("not TESTED: {reason}"));
            SpecKind::Checked
        }
        None if counts.inputs > counts.checked => SpecKind::Tested,
        None if counts.checked > 0 => SpecKind::Checked,
        None => unknown(UnknownCause::GaveUp, "no input was run"),
    }
}

fn outcome(finding: &Finding) -> EngineOutcome {
    match finding {
        Finding::Proven { model, supplied, .. } => EngineOutcome::Proven { model: *model, supplied: *supplied },
        Finding::Refuted(_) => EngineOutcome::Refuted,
        Finding::Vacuous => EngineOutcome::Unknown { cause: UnknownCause::GaveUp, reason: VACUOUS.to_owned() },
        Finding::Unknown(cause, reason) => EngineOutcome::Unknown { cause: *cause, reason: reason.clone() },
    }
}
