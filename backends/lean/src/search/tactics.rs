//! The text of proofs. Each unfolds the definitions, lets `simp` put the goal in a normal form, and ends in `grind`.

use eutaxy_ir::Type;
use itertools::Itertools;

use super::samples::Constants;
use crate::document::{Theorem, indent};
use crate::prelude::Part;
use crate::term::{Binder, Term};
use crate::translate::{Module, Needs, Unfolding};

/// What `simp` unfolds or rewrites with, beyond Lean's own rules.
fn rules(part: Part) -> &'static str {
    match part {
        Part::Core => {
            "Js.throw Js.infinity Js.notWhole Js.isInteger Js.isFinite Js.isSafeInteger Js.comparable Js.fits"
        }
        Part::Arithmetic => "Js.floorDiv_pos Js.ceilDiv_pos Js.roundDiv_pos Js.truncDiv_pos Js.rem_pos",
        Part::Arrays => "Js.has Js.slice Js.sliceFrom Js.position",
        Part::Strings => {
            "Js.startsWith_iff Js.endsWith_iff Js.includes_iff Js.search_unit Js.infix_unit Js.test Js.join Js.charCodeAt"
        }
        Part::Loops => "Js.FoldFacts Js.ForOfFacts Js.LoopFacts",
        Part::Collections => "Js.Set.add Js.Set.delete",
        Part::Bits => "Js.bitNot Js.bitAnd Js.bitOr Js.bitXor Js.imul Js.shl Js.shr Js.ushr Js.shiftCount Js.bigShl",
    }
}

const GRIND: &str = "grind -verbose (splits := 60) (gen := 12) (ematch := 8) (instances := 1500)";

/// In a proof given to [`theorem`], stands for the tactic that closes a goal. Lean's own macros are slow to define.
const CLOSE: &str = "⟪close⟫";
/// The same after simplifying. Without `+instances`, a `decide` keeps the folded names and `grind` cannot read it.
pub const SETTLE: &str = "((try simp +instances) <;> ⟪close⟫)";

/// `grind` does not look inside a conditional proposition for quantifiers, nor inside a `decide` that `simp` left.
const FOR_QUANTIFIERS: &str = "set_option backward.isDefEq.respectTransparency false\n\
    @[local simp] theorem ite' (c p q : Prop) [Decidable c] : (if c then p else q) ↔ (c → p) ∧ (¬c → q) := by \
    split <;> simp [*]\n";

/// Fails unless the goal has a product or a quotient of unknowns, and changes nothing.
const IS_NONLINEAR: &str = "(fail_if_success fail_if_success simp only [Js.mul, Js.pow, Js.floorDiv, Js.ceilDiv, Js.roundDiv, Js.truncDiv, Js.rem] at *)";

const BY_BITS: &str = "(try simp (disch := decide) [Js.signed_eq, Js.unsigned_eq, Js.eq_signed, Js.eq_unsigned, \
    Js.and_pow_eq, Nat.log2_def]) <;> first | ⟪close⟫ | ((try simp only [Js.eq_iff_agree]) <;> \
    (try simp [Js.Agree, List.range, List.range.loop, -BitVec.getLsbD_eq_getElem]) <;> ⟪close⟫)";

/// How a goal is taken apart before `grind` sees it.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    Direct,
    /// Each enumeration among the inputs by cases, and each word by its bits.
    Bits,
    /// On an array among the inputs.
    Induction(String),
    /// Along a recursive function.
    Recursion(String),
}

impl Method {
    /// Those worth trying after `Direct`.
    pub fn others<'t>(needs: &Needs, inputs: impl Iterator<Item = (&'t Binder, &'t Type)>) -> Vec<Self> {
        let recursive = needs.definitions.iter().filter(|(_, it)| it.unfolding == Unfolding::Recursive);
        let recursive = recursive.map(|(name, _)| Self::Recursion((*name).clone())).take(1);
        let arrays =
            inputs.filter(|(_, ty)| matches!(ty, Type::Array(_))).map(|(input, _)| Self::Induction(input.name.clone()));
        let bits = needs.parts.contains(&Part::Bits).then_some(Self::Bits);
        bits.into_iter().chain(recursive).chain(arrays.take(1)).collect()
    }

    /// Closes the goal, in which the inputs are variables.
    pub fn finish<'t>(&self, inputs: impl Iterator<Item = (&'t Binder, &'t Type)>) -> String {
        match self {
            Self::Direct => SETTLE.into(),
            Self::Bits => {
                let is_enumeration =
                    |ty: &Type| ty.members().len() > 1 && ty.members().iter().all(|it| matches!(it, Type::Literal(_)));
                let cases =
                    inputs.filter(|(_, ty)| is_enumeration(ty)).map(|(input, _)| format!("cases {} <;> ", input.name));
                format!("{}{BY_BITS}", cases.collect::<String>())
            }
            Self::Induction(array) => format!("induction {array} <;> (try simp +instances at *) <;> {CLOSE}"),
            Self::Recursion(function) => format!("(try simp +instances) <;> fun_induction {function} <;> {CLOSE}"),
        }
    }
}

/// A theorem in whose proof `simp` unfolds the definitions.
pub fn theorem(
    module: &Module,
    constants: &Constants,
    statement: Term,
    (mentions, lemmas): (Vec<Term>, String),
    proof: String,
    heartbeats: u32,
) -> Theorem {
    let needs = module.needs(mentions.iter().chain([&statement]));
    let named = |wanted| needs.definitions.iter().filter(move |(_, it)| it.unfolding == wanted).map(|(name, _)| *name);
    let unfolded =
        needs.parts.iter().map(|&part| rules(part).to_owned()).chain(named(Unfolding::Always).cloned()).join(" ");
    let by_cases = named(Unfolding::ByCases).map(|name| format!("{name}.eq_def"));
    let hints = named(Unfolding::Recursive).cloned().chain(["Js.abs".into(), "Js.sign".into()]).join(", ");
    let mut setup = format!("attribute [local simp] {unfolded} {}\n", by_cases.format(" "));
    if needs.parts.contains(&Part::Arrays) {
        setup += FOR_QUANTIFIERS;
    }
    let mut close = format!("{GRIND} [{hints}]");
    let limits = |name: &str, numbers: &mut dyn Iterator<Item = i64>| {
        numbers.map(|number| format!("have : Js.{name} ({number}) := trivial; ")).collect::<String>()
    };
    if lemmas.contains("fold_sum") {
        let limits = limits("TermLimit", &mut constants.numbers.iter().copied().filter(|number| *number > 0).take(5));
        close = format!("(first | {close} | ({limits}{close}))");
    }
    if needs.parts.contains(&Part::Arithmetic) {
        let limits =
            limits("Limit", &mut constants.numbers.iter().copied().filter(|number| number.abs() > 1).rev().take(6));
        // Exactness is mostly about the size of products, so there the limits are given from the start.
        let closing = match needs.definitions.iter().any(|(name, _)| name.ends_with(".exact")) {
            true => format!("((try ({IS_NONLINEAR}; {limits}skip)); {close})"),
            false => format!("first | {close} | ({IS_NONLINEAR}; {limits}{close})"),
        };
        close = format!(
            "((try simp only [Js.mul_intro] at *) <;> (try simp only [Js.numeral_mul, Js.mul_numeral] at *) <;> {closing})"
        );
    }
    Theorem {
        statement,
        mentions,
        setup: setup + &lemmas.replace(CLOSE, &close),
        proof: proof.replace(CLOSE, &close),
        heartbeats,
    }
}

/// A bullet for one goal.
pub fn bullet(proof: &str) -> String {
    format!("· {}", indent(proof, 2).trim_start())
}
