//! Lean identifiers for TypeScript's names. A name stays as it is unless Lean would misread it.

use std::fmt::Write;

/// Words that need `«»`, apart from those with an underscore, which are all quoted.
const KEYWORDS: &str = "Prop Sort StateRefT Type abbrev at attribute axiom bif break by calc catch class coinductive \
    continue def deriving do dsimproc elab else end example exists export extends finally for forall from fun \
    generalizing have haveI hiding idbg if import in include inductive inferInstanceAs infix infixl infixr initialize \
    instance let letI local logNamedError logNamedErrorAt logNamedWarning logNamedWarningAt macro match matches meta \
    mut mutual namespace nofun nomatch noncomputable nonrec notation omit opaque open partial postfix prefix private \
    protected public renaming repeat reprove return scoped seal section show simproc sorry structure suffices syntax \
    then theorem throwError throwErrorAt throwNamedError throwNamedErrorAt try universe unless unsafe unseal until \
    using variable where while with js";

/// What generated code refers to, and what Lean itself declares inside a type or a definition.
const RESERVED: &str = "Js Spec Int Nat Bool List Option Unit True False Inhabited DecidableEq true false some none \
    default decide min max mk rec recOn casesOn brecOn below noConfusion noConfusionType ctorIdx ctorElim ctorElimType \
    toCtorIdx ofNat induct _falls";

/// Names that follow a function's or a property's, and so would hide a definition of the same name.
const SUFFIXES: &str = "when ensures subject sample defined definedOrThrows exact exactOrThrows thrown may must calm \
    goal exactGoal proof exactProof";

fn listed(words: &str, name: &str) -> bool {
    words.split_ascii_whitespace().any(|word| word == name)
}

/// The first identifier for `name` that is not `taken`.
pub fn fresh(name: &str, taken: impl Fn(&str) -> bool) -> String {
    let mut plain = String::new();
    for character in name.chars() {
        if character.is_alphanumeric() || "_$- ".contains(character) {
            plain.push(character);
        } else if character == '.' {
            plain.push('_');
        } else {
            write!(plain, "_u{:x}", u32::from(character)).expect("writing to a string cannot fail");
        }
    }
    if plain.trim_matches(['_', ' ']).is_empty() {
        plain.insert(0, 'x');
    }
    let numbered = |number| if number == 1 { plain.clone() } else { format!("{plain}{number}") };
    let names = (1..).map(numbered).filter(|name| !listed(RESERVED, name)).map(|name| quoted(&name));
    names.into_iter().find(|name| !taken(name)).expect("there is no end of numbers")
}

/// The same, for a definition.
pub fn fresh_global(name: &str, taken: impl Fn(&str) -> bool) -> String {
    let is_step = |name: &str| name.trim_end_matches(|last: char| last.is_ascii_digit()) == "step";
    let name = if is_step(name) { format!("{name}Fn") } else { name.to_owned() };
    fresh(&name, |name| listed(SUFFIXES, name) || taken(name))
}

fn quoted(name: &str) -> String {
    let is_plain = !name.starts_with(|first: char| first.is_ascii_digit())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if is_plain && !listed(KEYWORDS, name) && !is_command(name) { name.to_owned() } else { format!("«{name}»") }
}

/// Lean's keywords with an underscore, by their first word.
fn is_command(name: &str) -> bool {
    let starts = "add assert binder builtin by cbv coinductive dbg declare decreasing def deprecated docs dsimproc elab \
        eval grind include inductive init leading let macro match max mod nat no norm partial recommended register run \
        set show simproc tactic termination test trailing unif unlock with without";
    name.split_once('_').is_some_and(|(first, _)| listed(starts, first))
}

/// `past_due` as `PastDue`.
pub fn capitalised(name: &str) -> String {
    let words = name.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}

/// Text that can stand in a line comment.
pub fn one_line(text: &str) -> String {
    text.chars().map(|character| if character.is_control() { ' ' } else { character }).collect()
}
