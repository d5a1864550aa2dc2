//! Guidance, as in a coverage-guided fuzzer: keep the runs that did something rare, and try small changes to them,
//! first where the code is least trodden. A fault opens a recovery path, the next fault is aimed at that path, and
//! so a bug that needs three is reached one at a time.
//!
//! A cost is about minus the logarithm of how likely something is to be worth a run, in quarters of a bit. It is an
//! integer so that every machine ranks alike.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::choice::{Choice, Menu, count_faults, with};
use crate::hash::mix;
use crate::run::{Point, Run};

type Cost = u32;

const BIT: Cost = 4;
const MAX_ENTRIES: usize = 1_000;
const MAX_CHANGES_PER_ENTRY: usize = 160;
/// A run is kept while its rarest feature costs less than this.
const ADMISSION: Cost = 5 * BIT;
const NEW_SITE: Cost = 0;
/// Bounds the memory that features take, where a Worker's keys or paths never repeat.
const MAX_COUNTERS: usize = 200_000;

/// What a run is asked to do.
pub enum Mutant {
    Exactly(Vec<Choice>),
    /// These faults, under a random interleaving of a run that had this many turns with a choice.
    Shuffled {
        faults: Vec<Choice>,
        turns: usize,
    },
}

#[derive(Clone, Copy)]
enum Edit {
    Add(Choice),
    Remove(usize),
    Shuffle,
}

struct Change {
    edit: Edit,
    cost: Cost,
    /// The same edit on the same stretch of code, in any run.
    alike: u64,
    /// And after the same faults.
    alike_in_context: u64,
}

struct Entry {
    choices: Vec<Choice>,
    changes: Vec<Change>,
    cost: Cost,
    tries: u32,
    turns: usize,
}

#[derive(Default)]
struct Counters(FxHashMap<u64, u32>);

#[derive(Default)]
pub struct Corpus {
    max_faults: usize,
    /// By the cost of the next change when it was last worked out, which can only have risen; the newest first.
    entries: BTreeMap<(Cost, Reverse<u64>), Entry>,
    runs: u64,
    seen: Counters,
    tried: Counters,
    /// For each edge, the fewest faults that have led to it. One that needs some is on a recovery path.
    depths: FxHashMap<u64, u32>,
    /// The faults, by likeness, that led to code which no run had reached.
    fruitful: FxHashSet<u64>,
    /// The current run's, each with what it costs when new.
    features: FxHashMap<u64, Cost>,
}

impl Corpus {
    pub fn new(max_faults: usize) -> Self {
        Self { max_faults, ..Self::default() }
    }

    /// Says whether the run was kept. One with a single departure always is.
    pub fn consider(&mut self, run: &Run) -> bool {
        self.runs += 1;
        let edges = self.find_features(run);
        let rarity = self.features.iter().map(|(&feature, cost)| cost + log(self.seen.bump(feature))).min();
        let rarity = rarity.unwrap_or(ADMISSION).min(ADMISSION);
        let choices = run.choices();
        if rarity == NEW_SITE {
            self.fruitful.extend(choices.iter().filter(|choice| choice.is_fault()).map(Choice::likeness));
        }
        if rarity == ADMISSION && choices.len() > 1 {
            return false;
        }
        let turns = run.points.iter().filter(|it| !matches!(it.menu, Menu::Faults { .. }) && it.menu.len() > 1).count();
        let changes = self.changes(&run.points, &edges, &choices, turns);
        let faults = count_faults(&choices) as u32;
        let idle_faults = faults.saturating_sub(edges.iter().map(|&edge| self.depth(edge)).max().unwrap_or(0));
        let cost = rarity * 3 / 4 + idle_faults * 3 * BIT / 2 + log(1 + choices.len() as u32 - faults) / 2;
        let entry = Entry { cost, choices, changes, tries: 0, turns };
        self.file(entry, Reverse(self.runs));
        if self.entries.len() > MAX_ENTRIES {
            self.entries.pop_last();
        }
        true
    }

    pub fn mutant(&mut self) -> Option<Mutant> {
        // Ranks go stale as tries are counted. Refresh a few, then take whichever entry is first.
        for _ in 0..4 {
            let ((rank, age), entry) = self.entries.pop_first()?;
            if self.file(entry, age) == Some(rank) {
                break;
            }
        }
        let ((_, age), mut entry) = self.entries.pop_first()?;
        let (at, _) = self.cheapest(&entry)?;
        let Change { edit, alike, alike_in_context, .. } = entry.changes[at];
        self.tried.bump(alike);
        self.tried.bump(alike_in_context);
        entry.tries += 1;
        let mutant = match edit {
            Edit::Add(choice) => Mutant::Exactly(with(&entry.choices, choice)),
            Edit::Remove(at) => Mutant::Exactly([&entry.choices[..at], &entry.choices[at + 1..]].concat()),
            Edit::Shuffle => {
                let faults = entry.choices.iter().copied().filter(Choice::is_fault).collect();
                Mutant::Shuffled { faults, turns: entry.turns }
            }
        };
        if !matches!(edit, Edit::Shuffle) {
            entry.changes.remove(at);
        }
        self.file(entry, age);
        Some(mutant)
    }

    /// Gives the entry's rank, unless it is spent.
    fn file(&mut self, entry: Entry, age: Reverse<u64>) -> Option<Cost> {
        let rank = entry.cost + log(1 + entry.tries) + self.cheapest(&entry)?.1;
        self.entries.insert((rank, age), entry);
        Some(rank)
    }

    fn cheapest(&self, entry: &Entry) -> Option<(usize, Cost)> {
        let mut best: Option<(usize, Cost)> = None;
        for (at, change) in entry.changes.iter().enumerate() {
            // They are sorted by their fixed cost.
            if best.is_some_and(|(_, least)| least <= change.cost) {
                break;
            }
            let worn = log(1 + self.tried.get(change.alike)) / 3 + log(1 + self.tried.get(change.alike_in_context)) / 2;
            if best.is_none_or(|(_, least)| change.cost + worn < least) {
                best = Some((at, change.cost + worn));
            }
        }
        best
    }

    /// Fills in `features`, and gives each point's edge: its site, and the one that its invocation was at before.
    fn find_features(&mut self, run: &Run) -> Vec<u64> {
        self.features.clear();
        let mut invocations = FxHashMap::<u32, (u32, u64)>::default();
        let mut last_at_target = FxHashMap::<u32, (u32, u32)>::default();
        let mut repeats = FxHashMap::<u64, u32>::default();
        let (mut current, mut faults) = (None, 0);
        let mut edges = Vec::with_capacity(run.points.len());
        for point in &run.points {
            let place = point.place();
            let (site, edge) = invocations.entry(place.invocation).or_default();
            if current.replace(place) != Some(place) {
                (*edge, *site) = (mix([1, (*site).into(), place.site.into()]), place.site);
                self.features.insert(mix([0, place.site.into()]), NEW_SITE);
                self.features.insert(*edge, BIT);
                if self.depths.len() < MAX_COUNTERS {
                    self.depths.entry(*edge).and_modify(|depth| *depth = faults.min(*depth)).or_insert(faults);
                }
                *repeats.entry(*edge).or_default() += 1;
                // Who came just before whom at a store is what an interleaving changes.
                if place.is_effect
                    && let Some((invocation, before)) =
                        last_at_target.insert(place.target, (place.invocation, place.site))
                    && invocation != place.invocation
                {
                    self.features.insert(mix([2, before.into(), place.site.into()]), 3 * BIT);
                }
            }
            edges.push(*edge);
            faults += u32::from(point.choice().is_some_and(|choice| choice.is_fault()));
        }
        let counted = repeats.into_iter().map(|(edge, times)| (mix([3, edge, log(times).into()]), 4 * BIT));
        self.features.extend(counted);
        self.features.insert(mix([4, run.judgement.outline]), 3 * BIT);
        edges
    }

    fn depth(&self, edge: u64) -> u32 {
        self.depths.get(&edge).copied().unwrap_or(0)
    }

    fn changes(&self, points: &[Point], edges: &[u64], choices: &[Choice], turns: usize) -> Vec<Change> {
        let faults = choices.iter().filter(|choice| choice.is_fault());
        let context = mix(faults.clone().map(Choice::likeness));
        let faults = faults.count() as u32;
        let has_room = (faults as usize) < self.max_faults;
        let change = |edit, cost, alike| Change { edit, cost, alike, alike_in_context: mix([alike, context]) };
        let last_fault = points.iter().rposition(|point| point.choice().is_some_and(|choice| choice.is_fault()));

        let mut changes = Vec::new();
        let mut offered = FxHashSet::default();
        for (at, (point, &edge)) in points.iter().zip(edges).enumerate().filter(|(_, (it, _))| it.menu.len() > 1) {
            let is_fault = matches!(point.menu, Menu::Faults { .. });
            if is_fault && point.taken == 0 && !has_room {
                continue;
            }
            let trodden = match self.depth(edge) {
                0 => 3 * BIT,
                depth if depth < faults => 2 * BIT,
                _ => 0,
            };
            let distance = match last_fault {
                Some(fault) if at >= fault => log(1 + point.turn - points[fault].turn) / 2,
                Some(fault) => BIT + log(1 + points[fault].turn - point.turn) / 2,
                None => 2 * BIT,
            };
            for choice in point.menu.departures().filter(|&choice| Some(choice) != point.choice()) {
                let alike = mix([edge, choice.likeness()]);
                let repeated = if offered.insert(alike) { 0 } else { BIT };
                let unproven = if self.fruitful.contains(&choice.likeness()) {
                    0
                } else if is_fault {
                    2 * BIT
                } else {
                    BIT
                };
                changes.push(change(Edit::Add(choice), trodden + distance + repeated + unproven, alike));
            }
        }
        let removals = choices.iter().enumerate().filter(|(_, choice)| choice.is_fault() && !has_room);
        changes.extend(removals.map(|(at, choice)| change(Edit::Remove(at), 4 * BIT, mix([5, choice.likeness()]))));
        changes.extend((turns > 1).then(|| change(Edit::Shuffle, 3 * BIT, mix([6, context]))));
        changes.sort_by_key(|change| change.cost);
        changes.truncate(MAX_CHANGES_PER_ENTRY);
        changes.shrink_to_fit();
        changes
    }
}

impl Counters {
    fn get(&self, key: u64) -> u32 {
        self.0.get(&key).copied().unwrap_or(if self.0.len() < MAX_COUNTERS { 0 } else { 1 << 10 })
    }

    fn bump(&mut self, key: u64) -> u32 {
        let count = self.get(key).saturating_add(1);
        if count == 1 || self.0.contains_key(&key) {
            self.0.insert(key, count);
        }
        count
    }
}

/// In quarters of a bit. `number` is at least 1.
fn log(number: u32) -> Cost {
    u128::from(number).pow(4).ilog2()
}
