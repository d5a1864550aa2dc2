//! The Lean library that gives JavaScript's operations their meaning, in parts, so that a file takes only what it uses.

use std::collections::BTreeSet;

/// In an order that puts each after those that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Core,
    Arithmetic,
    Arrays,
    Strings,
    Loops,
    Collections,
    Bits,
}

pub type Parts = BTreeSet<Part>;

impl Part {
    pub const ALL: [Self; 7] =
        [Self::Core, Self::Arithmetic, Self::Arrays, Self::Strings, Self::Loops, Self::Collections, Self::Bits];

    pub fn text(self) -> &'static str {
        match self {
            Self::Core => include_str!("../prelude/Core.lean"),
            Self::Arithmetic => include_str!("../prelude/Arithmetic.lean"),
            Self::Arrays => include_str!("../prelude/Arrays.lean"),
            Self::Strings => include_str!("../prelude/Strings.lean"),
            Self::Loops => include_str!("../prelude/Loops.lean"),
            Self::Collections => include_str!("../prelude/Collections.lean"),
            Self::Bits => include_str!("../prelude/Bits.lean"),
        }
    }

    pub fn needs(self) -> &'static [Part] {
        match self {
            Self::Core => &[],
            Self::Strings => &[Self::Core, Self::Arrays],
            _ => &[Self::Core],
        }
    }

    pub fn module_name(self) -> String {
        format!("Js{self:?}")
    }

    /// The part as a module of its own.
    pub fn source(self) -> String {
        imports(self.needs()) + self.text()
    }

    /// The part that declares a name such as `Js.floorDiv`.
    pub(crate) fn declaring(name: &str) -> Option<Self> {
        let name = name.strip_prefix("Js.")?;
        let declares = |part: &Self| {
            ["def", "abbrev", "inductive"].iter().any(|word| part.text().contains(&format!("{word} {name} ")))
        };
        Self::ALL.into_iter().find(declares)
    }
}

pub(crate) fn imports<'a>(parts: impl IntoIterator<Item = &'a Part>) -> String {
    parts.into_iter().map(|part| format!("import {}\n", part.module_name())).collect()
}
