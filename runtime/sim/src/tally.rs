//! What the runs of one search add up to.

use std::collections::BTreeSet;

use eutaxy_ir::Value;
use eutaxy_report::{Coverage, SiteCoverage};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use crate::choice::{Menu, kinds};
use crate::place::{Book, Place, pattern};
use crate::protocol::FaultMask;
use crate::run::Run;
use crate::search::Lesson;
use crate::secrets::Secrets;

/// For each function. Past it, a function's inputs are mostly random ids.
const MAX_INPUTS: usize = 20_000;

/// The distinct arguments that each function of the core was called with, by its module's index and its name.
pub type CoreInputs = IndexMap<(u32, String), IndexSet<Vec<Value>>>;

#[derive(Default)]
pub struct Tally {
    pub runs: u64,
    pub schedules: u64,
    pub faults: u64,
    schedules_by_faults: Vec<u64>,
    /// The faults offered at each place, and those met.
    places: IndexMap<Place, (FaultMask, FaultMask), FxBuildHasher>,
    pub assumptions: BTreeSet<String>,
    pub exercised: BTreeSet<usize>,
    pub inputs: CoreInputs,
    absent: BTreeSet<String>,
    present: BTreeSet<String>,
}

impl Tally {
    pub fn add(&mut self, run: &mut Run, lesson: Lesson) {
        let mut faults = 0;
        for point in &run.points {
            if let Menu::Faults { at, mask } = point.menu {
                let (offered, met) = self.places.entry(at).or_default();
                *offered |= mask;
                *met |= (1 << point.taken) >> 1;
                faults += usize::from(point.taken > 0);
            }
        }
        self.runs += 1;
        self.faults += faults as u64;
        if lesson == Lesson::NewSchedule {
            self.schedules += 1;
            self.schedules_by_faults.resize(self.schedules_by_faults.len().max(faults + 1), 0);
            self.schedules_by_faults[faults] += 1;
        }
        self.assumptions.extend(run.assumptions.drain(..));
        self.exercised.extend(&run.judgement.exercised);
        self.absent.extend(run.judgement.absent.iter().cloned());
        self.present.extend(run.judgement.present.drain(..));
        for decision in run.decisions.drain(..) {
            let inputs = self.inputs.entry((decision.module, decision.function)).or_default();
            if inputs.len() < MAX_INPUTS {
                inputs.insert(decision.args);
            }
        }
    }

    pub fn effect_points(&self) -> u64 {
        self.places.len() as u64
    }

    pub fn has_seen(&self, name: &str) -> bool {
        self.present.contains(name)
    }

    /// Something that the scenario names and no run had.
    pub fn never_present(&self) -> Option<&String> {
        self.absent.difference(&self.present).next()
    }

    pub fn coverage(&self, every_single_fault: bool, book: &Book, secrets: &Secrets) -> Coverage {
        let mut sites = IndexMap::<_, (FaultMask, FaultMask)>::new();
        for (&place, &(offered, met)) in &self.places {
            let address = book.address(place);
            let name = (secrets.hide(&address.target), address.op, pattern(&secrets.hide(&address.detail)));
            let site = sites.entry(name).or_default();
            *site = (site.0 | offered, site.1 | met);
        }
        let sites = sites.into_iter().filter(|(_, (offered, _))| *offered != 0);
        let sites = sites.map(|((target, op, detail), (offered, met))| SiteCoverage {
            target,
            op,
            detail,
            met: kinds(met).collect(),
            missed: kinds(offered & !met).collect(),
        });
        let schedules_by_faults = self.schedules_by_faults.clone();
        Coverage { schedules: self.schedules, schedules_by_faults, every_single_fault, sites: sites.collect() }
    }
}
