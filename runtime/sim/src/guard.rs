//! Before a search is called BOUNDED, some of its runs are repeated with everything fresh. That is what lets runs
//! share the libraries that are slow to load.

use anyhow::Result;
use eutaxy_report::FaultKind;

use crate::choice::Choice;
use crate::run::Run;
use crate::session::Session;
use crate::verdict::same_log;

/// Of each sort: runs in which a crash or an eviction loaded the modules again, and the others.
const KEPT: usize = 8;
/// Of each sort, where nothing was shared and the repeats only look for state in the scenario itself.
const KEPT_UNSHARED: usize = 2;

/// Spread evenly over the search, however long it turns out to be.
#[derive(Default)]
pub struct Sample {
    sorts: [Spread; 2],
}

#[derive(Default)]
struct Spread {
    kept: Vec<(Vec<Choice>, u64)>,
    seen: u64,
    /// One run in two to this power is kept.
    thinning: u32,
}

impl Sample {
    pub fn consider(&mut self, run: &Run) {
        use FaultKind::{CrashAfter, CrashBefore, Evict};
        let reloads = |choice| matches!(choice, Choice::Fault { kind: CrashBefore | CrashAfter | Evict, .. });
        let spread = &mut self.sorts[usize::from(run.points.iter().filter_map(|point| point.choice()).any(reloads))];
        if spread.seen.trailing_zeros() >= spread.thinning {
            spread.kept.push((run.choices(), run.fingerprint()));
        }
        spread.seen += 1;
        if spread.kept.len() > KEPT {
            spread.kept = std::mem::take(&mut spread.kept).into_iter().step_by(2).collect();
            spread.thinning += 1;
        }
    }

    /// The choices of a run that goes another way when it is repeated.
    pub fn find_unrepeatable(&self, session: &mut Session) -> Result<Option<Vec<Choice>>> {
        let fresh = session.logged(&[], session.description.bounds.max_faults_per_run as usize);
        let mut shared = fresh.clone();
        shared.settings.fresh = false;
        let count = if session.is_sharing { KEPT } else { KEPT_UNSHARED };
        for (choices, fingerprint) in self.sorts.iter().flat_map(|spread| spread.kept.iter().take(count)) {
            let again = session.run(&fresh, choices.clone())?;
            if again.fingerprint() != *fingerprint
                || session.is_sharing && !same_log(&again, &session.run(&shared, choices.clone())?)
            {
                return Ok(Some(choices.clone()));
            }
        }
        Ok(None)
    }
}
