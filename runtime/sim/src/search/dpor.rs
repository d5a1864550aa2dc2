//! `--exhaustive`: source-DPOR with sleep sets (Abdulla, Aronis, Jonsson and Sagonas, 2014).
//!
//! It departs from the paper in three ways. Branches run in parallel, so what sleeps at a branch is whatever was
//! added to its node before it. Faults and picks are not reduced: each action that is tried is tried with all of
//! them. And the executor knows nothing of sleep: it only puts the sleepers off, and a run that took one all the
//! same is found to be redundant afterwards, from the footprint that it really had.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use super::races::Order;
use super::{Lesson, Shard, Strategy};
use crate::choice::{Choice, Menu, Route, Tail, count_faults};
use crate::place::Place;
use crate::run::{Point, Run, extend_fingerprint};

/// Past this many waiting branches, finishing subtrees comes before trying few faults first.
const MAX_WAITING: usize = 100_000;

/// The options that have been or will be tried at one turn, in the order added.
type Node = Rc<RefCell<Vec<u32>>>;

/// What the branches off one run share.
#[derive(Default)]
struct Base {
    /// For each turn.
    nodes: Vec<Node>,
    /// Each with the index of its point.
    choices: Vec<(usize, Choice)>,
    /// The actions that fell asleep, each with the turn at which it did.
    sleepers: Vec<(usize, Place)>,
}

struct Branch {
    base: Rc<Base>,
    point: usize,
    turn: usize,
    choice: Option<Choice>,
    /// For a branch that takes another action: those that were added to the node before it.
    elders: Option<Vec<Place>>,
    /// Of the points up to and including this one.
    path: u64,
    is_off_plain_run: bool,
}

pub struct Dpor {
    shard: Shard,
    /// The plain run's own branches, which go first.
    opening: VecDeque<Branch>,
    /// A stack for each number of faults.
    waiting: Vec<Vec<Branch>>,
    /// `None` is the plain run.
    out: VecDeque<Option<Branch>>,
    is_started: bool,
}

impl Dpor {
    pub fn new(shard: Shard) -> Self {
        let (opening, waiting, out) = Default::default();
        Self { shard, opening, waiting, out, is_started: false }
    }

    fn enqueue(&mut self, branch: Branch) {
        let faults = count_faults(&branch.choices());
        if self.waiting.len() <= faults {
            self.waiting.resize_with(faults + 1, Vec::new);
        }
        self.waiting[faults].push(branch);
    }
}

impl Strategy for Dpor {
    fn propose(&mut self) -> Option<Route> {
        if !std::mem::replace(&mut self.is_started, true) {
            self.out.push_back(None);
            return Some(Route::default());
        }
        let is_crowded = self.waiting.iter().map(Vec::len).sum::<usize>() > MAX_WAITING;
        let mut stacks = self.waiting.iter_mut().filter(|stack| !stack.is_empty());
        let branch =
            self.opening.pop_front().or_else(|| if is_crowded { stacks.next_back() } else { stacks.next() }?.pop())?;

        let inherited = branch
            .base
            .sleepers
            .iter()
            .filter(|(since, _)| *since < branch.turn + usize::from(branch.elders.is_none()));
        let postponed = inherited.map(|(_, action)| action).chain(branch.elders.iter().flatten()).copied().collect();
        let tail = Tail { from_turn: branch.turn as u32 + 1, postponed, ..Tail::default() };
        let route = Route { choices: branch.choices(), tail: Some(tail) };
        self.out.push_back(Some(branch));
        Some(route)
    }

    fn learn(&mut self, run: &mut Run) -> Lesson {
        let branch = self.out.pop_front().expect("each run was proposed");
        let mut paths = vec![0];
        for (at, point) in run.points.iter().enumerate() {
            paths.push(extend_fingerprint(paths[at], point.menu.fingerprint(), point.taken));
        }
        if branch.as_ref().is_some_and(|branch| paths.get(branch.point + 1) != Some(&branch.path)) {
            return Lesson::Diverged;
        }

        let order = Order::of(run);
        let (base, redundant_at) = Base::of(run, &order, branch.as_ref());
        let mut growth =
            Growth { points: &run.points, order: &order, paths, base: Rc::new(base), branches: Vec::new() };
        let (first_point, first_turn) = branch.as_ref().map_or((0, 0), |branch| (branch.point + 1, branch.turn));
        growth.add_offers(first_point);
        growth.add_reversals(first_turn);
        if let Some(turn) = redundant_at {
            growth.add_successor(turn);
        }

        if branch.is_some() {
            growth.branches.into_iter().for_each(|branch| self.enqueue(branch));
            return if redundant_at.is_some() { Lesson::Redundant } else { Lesson::NewSchedule };
        }
        // A race in one shard could add a branch to the plain run that no other would know of, so they get them all.
        if self.shard.count > 1 {
            growth.add_every_action();
        }
        let own = growth.branches.into_iter().enumerate().filter(|(number, _)| self.shard.holds(*number));
        self.opening = own.map(|(_, branch)| Branch { is_off_plain_run: true, ..branch }).collect();
        self.opening.make_contiguous().sort_by_key(|branch| branch.choice.is_some_and(|choice| choice.is_fault()));
        self.shard.lesson_of_plain_run()
    }

    fn is_complete(&self) -> bool {
        true
    }

    fn has_tried_single_faults(&self) -> bool {
        let is_opening = |branch: &Option<Branch>| branch.as_ref().is_none_or(|branch| branch.is_off_plain_run);
        self.is_started && self.opening.is_empty() && !self.out.iter().any(is_opening)
    }
}

impl Branch {
    fn choices(&self) -> Vec<Choice> {
        let before = self.base.choices.iter().take_while(|(point, _)| *point < self.point);
        before.map(|(_, choice)| *choice).chain(self.choice).collect()
    }
}

impl Base {
    /// Its nodes end with the turn, if there is one, at which the run took an action that was asleep.
    fn of(run: &Run, order: &Order, branch: Option<&Branch>) -> (Self, Option<usize>) {
        let choices = run.points.iter().enumerate().filter_map(|(at, point)| Some((at, point.choice()?))).collect();
        let mut base = Self { choices, ..Self::default() };
        let inherited = branch.map_or(&[][..], |branch| &branch.base.nodes[..=branch.turn]);
        for (now, turn) in order.turns.iter().enumerate() {
            let taken = run.points[turn.point].taken;
            let node = inherited.get(now).cloned().unwrap_or_else(|| Rc::new(RefCell::new(vec![taken])));
            let is_asleep =
                |&(since, action): &(usize, Place)| action == turn.action && order.commutes_back_to(now, since);
            let is_redundant = base.sleepers.iter().any(is_asleep);
            let elders = node.borrow().clone().into_iter().take_while(|&option| option != taken);
            base.sleepers.extend(elders.map(|option| (now, turn.enabled[option as usize])));
            base.nodes.push(node);
            if is_redundant {
                return (base, Some(now));
            }
        }
        (base, None)
    }
}

/// The branches that one run adds.
struct Growth<'a> {
    points: &'a [Point],
    order: &'a Order<'a>,
    /// At `i`, the fingerprint of the points before the `i`th.
    paths: Vec<u64>,
    base: Rc<Base>,
    branches: Vec<Branch>,
}

impl Growth<'_> {
    fn add_offers(&mut self, first_point: usize) {
        for (at, point) in self.points.iter().enumerate().skip(first_point) {
            if (point.turn as usize) < self.base.nodes.len() && !matches!(point.menu, Menu::Turn { .. }) {
                point.menu.options().skip(1).for_each(|option| self.add(at, option, None));
            }
        }
    }

    fn add_reversals(&mut self, first_turn: usize) {
        let order = self.order;
        for (later, turn) in order.turns.iter().enumerate().skip(first_turn) {
            for (earlier, options) in order.reversals(later) {
                self.add_one_of(earlier, &options);
            }
            // An action that this turn disabled never gets to race with it.
            let next = order.turns.get(later + 1).map_or(&[][..], |next| next.enabled);
            for (option, _) in (0..).zip(turn.enabled).filter(|(_, action)| !next.contains(action)) {
                self.add_one_of(later, &[option]);
            }
        }
    }

    /// A node needs one action that is awake. The last one added to it answers for finding the next.
    fn add_successor(&mut self, turn: usize) {
        let tried = self.base.nodes[turn].borrow().clone();
        let point = &self.points[self.order.turns[turn].point];
        if let Some(option) =
            point.menu.options().find(|it| !tried.contains(it)).filter(|_| tried.last() == Some(&point.taken))
        {
            self.add_one_of(turn, &[option]);
        }
    }

    fn add_every_action(&mut self) {
        for (now, turn) in self.order.turns.iter().enumerate() {
            (0..turn.enabled.len() as u32).for_each(|option| self.add_one_of(now, &[option]));
        }
    }

    fn add_one_of(&mut self, turn: usize, options: &[u32]) {
        let Some(node) = self.base.nodes.get(turn).cloned() else { return };
        let mut tried = node.borrow_mut();
        if !options.iter().any(|option| tried.contains(option)) {
            let at = &self.order.turns[turn];
            self.add(at.point, options[0], Some(tried.iter().map(|&option| at.enabled[option as usize]).collect()));
            tried.push(options[0]);
        }
    }

    fn add(&mut self, point: usize, option: u32, elders: Option<Vec<Place>>) {
        let Point { menu, turn, .. } = &self.points[point];
        let path = extend_fingerprint(self.paths[point], menu.fingerprint(), option);
        let (base, turn, choice) = (self.base.clone(), *turn as usize, menu.choice(option));
        self.branches.push(Branch { base, point, turn, choice, elders, path, is_off_plain_run: false });
    }
}
