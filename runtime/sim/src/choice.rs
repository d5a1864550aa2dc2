//! The choices of a run, and routes: the choices that a run is told to make.

use eutaxy_report::{FaultKind, Schedule, ScheduledFault, ScheduledTurn};

use crate::hash::mix;
use crate::place::{Book, Place};
use crate::protocol::FaultMask;

/// What a run could do at one point. Options are numbered, and 0 is always the plain one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Menu {
    Turn {
        after: Option<Place>,
        enabled: Box<[Place]>,
    },
    /// Option `1 + i` is `FaultKind::ALL[i]`.
    Faults {
        at: Place,
        mask: FaultMask,
    },
    Pick {
        at: Place,
        count: u32,
    },
}

/// A departure from the plain option.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Choice {
    Switch { after: Option<Place>, take: Place },
    Fault { at: Place, kind: FaultKind },
    Pick { at: Place, value: u32 },
}

/// A plan, before it is put in one executor's numbering.
#[derive(Clone, Debug, Default)]
pub struct Route {
    /// At most one for each point.
    pub choices: Vec<Choice>,
    pub tail: Option<Tail>,
}

/// See [`crate::protocol::Tail`].
#[derive(Clone, Debug, Default)]
pub struct Tail {
    pub from_turn: u32,
    pub postponed: Vec<Place>,
    pub seed: u32,
    pub switch_rate: f64,
    pub fault_rate: f64,
    pub fault_mask: FaultMask,
}

pub const EVERY_FAULT: FaultMask = (1 << FaultKind::ALL.len()) - 1;

pub fn bit(kind: FaultKind) -> FaultMask {
    1 << kind as u16
}

pub fn kinds(mask: FaultMask) -> impl Iterator<Item = FaultKind> + Clone {
    FaultKind::ALL.into_iter().filter(move |&kind| mask & bit(kind) != 0)
}

pub fn count_faults(choices: &[Choice]) -> usize {
    choices.iter().filter(|choice| choice.is_fault()).count()
}

/// `choices` with `added`, in place of any other at its point.
pub fn with(choices: &[Choice], added: Choice) -> Vec<Choice> {
    choices.iter().copied().filter(|choice| choice.point() != added.point()).chain([added]).collect()
}

/// Tells the points of one run apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PointKey {
    Turn(Option<Place>),
    Faults(Place),
    Pick(Place),
}

impl Menu {
    pub fn options(&self) -> impl Iterator<Item = u32> + Clone + use<> {
        let (count, mask) = match *self {
            Self::Turn { ref enabled, .. } => (enabled.len() as u32, None),
            Self::Faults { mask, .. } => {
                (u32::BITS - u32::from(mask).leading_zeros() + 1, Some(u32::from(mask) << 1 | 1))
            }
            Self::Pick { count, .. } => (count, None),
        };
        (0..count).filter(move |option| mask.is_none_or(|mask| mask >> option & 1 == 1))
    }

    pub fn len(&self) -> u32 {
        match *self {
            Self::Turn { ref enabled, .. } => enabled.len() as u32,
            Self::Faults { mask, .. } => mask.count_ones() + 1,
            Self::Pick { count, .. } => count,
        }
    }

    /// `None` for the plain option.
    pub fn choice(&self, option: u32) -> Option<Choice> {
        (option > 0).then(|| match *self {
            Self::Turn { after, ref enabled } => Choice::Switch { after, take: enabled[option as usize] },
            Self::Faults { at, .. } => Choice::Fault { at, kind: FaultKind::ALL[option as usize - 1] },
            Self::Pick { at, .. } => Choice::Pick { at, value: option },
        })
    }

    pub fn departures(&self) -> impl Iterator<Item = Choice> {
        self.options().filter_map(|option| self.choice(option))
    }

    /// The option that one of `choices` forces here, as the executor would find it.
    pub fn forced_by(&self, choices: &[Choice]) -> Option<u32> {
        let key = self.point();
        match (self, *choices.iter().find(|choice| choice.point() == key)?) {
            (Self::Turn { enabled, .. }, Choice::Switch { take, .. }) => {
                enabled.iter().position(|&action| action == take).map(|option| option as u32)
            }
            (&Self::Faults { mask, .. }, Choice::Fault { kind, .. }) => {
                (mask & bit(kind) != 0).then_some(kind as u32 + 1)
            }
            (&Self::Pick { count, .. }, Choice::Pick { value, .. }) => (value < count).then_some(value),
            _ => None,
        }
    }

    pub fn point(&self) -> PointKey {
        match *self {
            Self::Turn { after, .. } => PointKey::Turn(after),
            Self::Faults { at, .. } => PointKey::Faults(at),
            Self::Pick { at, .. } => PointKey::Pick(at),
        }
    }

    pub fn fingerprint(&self) -> u64 {
        match self {
            Self::Turn { after, enabled } => {
                mix([0, after.map_or(0, |it| it.id)].into_iter().chain(enabled.iter().map(|it| it.id)))
            }
            Self::Faults { at, mask } => mix([1, at.id, u64::from(*mask)]),
            Self::Pick { at, count } => mix([2, at.id, u64::from(*count)]),
        }
    }
}

impl Choice {
    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Fault { .. })
    }

    pub fn point(&self) -> PointKey {
        match *self {
            Self::Switch { after, .. } => PointKey::Turn(after),
            Self::Fault { at, .. } => PointKey::Faults(at),
            Self::Pick { at, .. } => PointKey::Pick(at),
        }
    }

    /// Shared by the choices that do the same thing at the same line.
    pub fn likeness(&self) -> u64 {
        match *self {
            Self::Switch { take, .. } => mix([0, take.site.into()]),
            Self::Fault { at, kind } => mix([1, at.site.into(), kind as u64]),
            Self::Pick { at, value } => mix([2, at.site.into(), value.into()]),
        }
    }
}

impl From<Vec<Choice>> for Route {
    fn from(choices: Vec<Choice>) -> Self {
        Self { choices, tail: None }
    }
}

pub fn to_schedule(choices: &[Choice], seed: &str, book: &Book) -> Schedule {
    let mut schedule = Schedule { seed: seed.to_owned(), ..Schedule::default() };
    for choice in choices {
        match *choice {
            Choice::Fault { at, kind } => schedule.faults.push(ScheduledFault { fault: kind, at: book.address(at) }),
            Choice::Pick { at, value } => {
                schedule.turns.push(ScheduledTurn::Pick { at: book.address(at), pick: value })
            }
            Choice::Switch { after, take } => {
                let after = after.map(|place| book.address(place));
                schedule.turns.push(ScheduledTurn::Switch { after, take: book.address(take) });
            }
        }
    }
    schedule
}

pub fn from_schedule(schedule: Schedule, book: &Book) -> Vec<Choice> {
    let faults = schedule.faults.into_iter().map(|it| Choice::Fault { at: book.place(it.at), kind: it.fault });
    let turns = schedule.turns.into_iter().map(|turn| match turn {
        ScheduledTurn::Pick { at, pick } => Choice::Pick { at: book.place(at), value: pick },
        ScheduledTurn::Switch { after, take } => {
            Choice::Switch { after: after.map(|address| book.place(address)), take: book.place(take) }
        }
    });
    faults.chain(turns).fold(Vec::new(), |choices, choice| with(&choices, choice))
}
