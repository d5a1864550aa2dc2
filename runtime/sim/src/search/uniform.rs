//! Independent random runs, which may repeat. It is the baseline that the benchmark holds the guided search against.

use fastrand::Rng;

use super::{Lesson, Strategy};
use crate::choice::{EVERY_FAULT, Menu, Route, Tail};
use crate::run::Run;

pub struct Uniform {
    random: Rng,
    max_faults: usize,
    is_started: bool,
    /// Spreads the faults that a run may have over as many offers as the plain run had.
    fault_rate: Option<f64>,
}

impl Uniform {
    pub fn new(seed: u64, max_faults: usize) -> Self {
        Self { random: Rng::with_seed(seed), max_faults, is_started: false, fault_rate: None }
    }
}

impl Strategy for Uniform {
    fn propose(&mut self) -> Option<Route> {
        if !std::mem::replace(&mut self.is_started, true) {
            return Some(Route::default());
        }
        let (fault_rate, seed) = (self.fault_rate?, self.random.u32(..));
        let tail = Tail { seed, switch_rate: 1.0, fault_rate, fault_mask: EVERY_FAULT, ..Tail::default() };
        Some(Route { choices: Vec::new(), tail: Some(tail) })
    }

    fn learn(&mut self, run: &mut Run) -> Lesson {
        self.fault_rate.get_or_insert_with(|| {
            let offers = run.points.iter().filter(|point| matches!(point.menu, Menu::Faults { .. })).count();
            self.max_faults as f64 / offers.max(1) as f64
        });
        Lesson::NewSchedule
    }

    fn is_complete(&self) -> bool {
        false
    }

    fn has_tried_single_faults(&self) -> bool {
        false
    }
}
