//! The record of the schedules seen, as a tree of choices.
//!
//! A route is walked through the tree before it runs. If it stays on known paths to the end, it has been run
//! already. Otherwise it claims the branch by which it leaves them, and whatever it does after that is new. So no
//! schedule runs twice, and the search is over when no branch is left.

use rustc_hash::FxHashMap;

use super::{Lesson, Shard};
use crate::choice::{Choice, Menu, PointKey};
use crate::run::{Point, extend_fingerprint, path_fingerprint};

/// Roughly 12 bytes each. A step has an untried branch, so any space of up to about this many schedules fits.
const CAPACITY_STEPS: usize = 2_000_000;

type SegmentId = u32;

/// The part of one run that no earlier run had taken, without the points where it had no choice.
#[derive(Default)]
struct Segment {
    steps: Box<[Step]>,
    from: Option<Fork>,
    /// Branches that are untried, running, or lead to an open segment.
    open: u32,
}

#[derive(Clone, Copy)]
struct Step {
    menu: u32,
    taken: u32,
    turn: u32,
}

/// An option that a segment's own run did not take.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Fork {
    segment: SegmentId,
    step: u32,
    option: u32,
}

#[derive(Clone, Copy)]
enum Branch {
    Running,
    Open(SegmentId),
    Closed,
}

/// The right to run one untried branch.
#[derive(Default)]
pub struct Claim {
    /// `None`: the first run.
    fork: Option<Fork>,
    /// How many steps lead to the branch, its own included, and their fingerprint.
    depth: usize,
    path: u64,
}

/// The way to a claimed branch.
#[derive(Default)]
pub struct Way {
    pub claim: Claim,
    pub choices: Vec<Choice>,
    pub passed: Vec<PointKey>,
    /// The turn of the branch.
    pub turn: u32,
}

pub enum Walk {
    Claimed(Way),
    /// It met a branch whose run has not come back.
    Busy,
    Seen,
}

pub struct Tree {
    shard: Shard,
    /// The first is the root.
    segments: Vec<Segment>,
    vacant: Vec<SegmentId>,
    /// A fork that is not here is untried.
    branches: FxHashMap<Fork, Branch>,
    menus: Vec<(Menu, u64)>,
    menu_ids: FxHashMap<u64, u32>,
    size: usize,
    has_forgotten: bool,
}

impl Tree {
    pub fn new(shard: Shard) -> Self {
        let (branches, menu_ids) = Default::default();
        let (segments, vacant, menus) = Default::default();
        Self { shard, segments, vacant, branches, menus, menu_ids, size: 0, has_forgotten: false }
    }

    pub fn is_exhausted(&self) -> bool {
        self.segments.first().is_some_and(|root| root.open == 0) && !self.has_forgotten
    }

    /// Follows `policy` from the root, which must have been recorded.
    pub fn walk(&mut self, mut policy: impl FnMut(&Menu) -> u32) -> Walk {
        let (mut way, mut segment, mut at) = (Way::default(), 0, 0);
        while let Some(&step) = self.segments[segment as usize].steps.get(at as usize) {
            let option = policy(&self.menus[step.menu as usize].0);
            self.advance(&mut way, step, option);
            if option == step.taken {
                at += 1;
                continue;
            }
            let fork = Fork { segment, step: at, option };
            match self.branches.get(&fork) {
                None => return Walk::Claimed(self.claim(way, fork)),
                Some(Branch::Running) => return Walk::Busy,
                Some(Branch::Closed) => break,
                Some(&Branch::Open(child)) => (segment, at) = (child, 0),
            }
        }
        Walk::Seen
    }

    /// Claims some untried branch, if there is one.
    pub fn sweep(&mut self, random: &mut fastrand::Rng) -> Option<Way> {
        let mut forks = Vec::new();
        if !self.find_untried(0, random, &mut forks) {
            return None;
        }
        let mut way = Way::default();
        for fork in &forks {
            for (at, &step) in (0..=fork.step).zip(&self.segments[fork.segment as usize].steps) {
                self.advance(&mut way, step, if at == fork.step { fork.option } else { step.taken });
            }
        }
        Some(self.claim(way, *forks.last()?))
    }

    /// Once the tree is full, only a run that is `worth_keeping` adds its branches; the others' are given up.
    pub fn record(&mut self, claim: Claim, points: &[Point], worth_keeping: bool) -> Lesson {
        let mut points = points.iter().filter(|point| point.menu.len() > 1);
        if path_fingerprint(points.by_ref().take(claim.depth)) != claim.path {
            return Lesson::Diverged;
        }
        let open: u32 = points.clone().map(|point| point.menu.len() - 1).sum();
        let is_full = self.size > if worth_keeping { CAPACITY_STEPS + CAPACITY_STEPS / 4 } else { CAPACITY_STEPS };
        if let Some(fork) = claim.fork.filter(|_| open == 0 || is_full) {
            self.has_forgotten |= open > 0;
            self.close(fork);
            return Lesson::NewSchedule;
        }

        let steps: Box<[Step]> =
            points.map(|point| Step { menu: self.intern(&point.menu), taken: point.taken, turn: point.turn }).collect();
        self.size += steps.len();
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.segments.push(Segment::default());
            self.segments.len() as SegmentId - 1
        });
        self.segments[id as usize] = Segment { steps, from: claim.fork, open };
        match claim.fork {
            Some(fork) => {
                self.branches.insert(fork, Branch::Open(id));
                Lesson::NewSchedule
            }
            None => {
                let foreign = self.forks(id).enumerate().filter(|(number, _)| !self.shard.holds(*number));
                foreign.collect::<Vec<_>>().into_iter().for_each(|(_, fork)| self.close(fork));
                self.shard.lesson_of_plain_run()
            }
        }
    }

    fn advance(&self, way: &mut Way, step: Step, option: u32) {
        let (menu, fingerprint) = &self.menus[step.menu as usize];
        way.choices.extend(menu.choice(option));
        way.passed.push(menu.point());
        way.turn = step.turn;
        way.claim.depth += 1;
        way.claim.path = extend_fingerprint(way.claim.path, *fingerprint, option);
    }

    fn claim(&mut self, mut way: Way, fork: Fork) -> Way {
        self.branches.insert(fork, Branch::Running);
        way.claim.fork = Some(fork);
        way
    }

    /// Leaves in `forks` those that lead to an untried one, itself last.
    fn find_untried(&self, segment: SegmentId, random: &mut fastrand::Rng, forks: &mut Vec<Fork>) -> bool {
        let count = self.segments[segment as usize].steps.len() as u32;
        let first = random.u32(0..count.max(1));
        for step in (first..count).chain(0..first) {
            let mut options: Vec<Fork> = self.forks_at(segment, step).collect();
            random.shuffle(&mut options);
            for fork in options {
                forks.push(fork);
                match self.branches.get(&fork) {
                    None => return true,
                    Some(&Branch::Open(child)) if eutaxy_ir::with_stack(|| self.find_untried(child, random, forks)) => {
                        return true;
                    }
                    Some(_) => drop(forks.pop()),
                }
            }
        }
        false
    }

    /// Closes the segments above too, as far as this was their last open branch, and frees them.
    fn close(&mut self, mut fork: Fork) {
        loop {
            self.branches.insert(fork, Branch::Closed);
            let segment = &mut self.segments[fork.segment as usize];
            segment.open -= 1;
            let Some(parent) = segment.from.filter(|_| segment.open == 0) else { return };
            for own in self.forks(fork.segment).collect::<Vec<_>>() {
                self.branches.remove(&own);
            }
            self.size -= std::mem::take(&mut self.segments[fork.segment as usize]).steps.len();
            self.vacant.push(fork.segment);
            fork = parent;
        }
    }

    fn forks(&self, segment: SegmentId) -> impl Iterator<Item = Fork> {
        (0..self.segments[segment as usize].steps.len() as u32).flat_map(move |step| self.forks_at(segment, step))
    }

    fn forks_at(&self, segment: SegmentId, step: u32) -> impl Iterator<Item = Fork> + use<> {
        let Step { menu, taken, .. } = self.segments[segment as usize].steps[step as usize];
        let options = self.menus[menu as usize].0.options().filter(move |&option| option != taken);
        options.map(move |option| Fork { segment, step, option })
    }

    fn intern(&mut self, menu: &Menu) -> u32 {
        let fingerprint = menu.fingerprint();
        *self.menu_ids.entry(fingerprint).or_insert_with(|| {
            self.size += 8 + 2 * menu.len() as usize;
            self.menus.push((menu.clone(), fingerprint));
            self.menus.len() as u32 - 1
        })
    }
}
