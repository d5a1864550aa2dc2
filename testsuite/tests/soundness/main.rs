//! V8, the interpreter, each SMT encoding and Lean agree on what programs compute.
//!
//! `EUTAXY_PROGRAMS`, `EUTAXY_SMT_PROGRAMS` and `EUTAXY_LEAN_PROGRAMS` say how many random programs go through each,
//! and `EUTAXY_FIRST_PROGRAM` is the seed of the first.

mod compare;
mod inputs;
mod programs;
mod provers;
mod subset;

use compare::{Lowered, lower_and_compare, source_of};
use eutaxy_smt::Encoding;

const PROGRAMS_IN_A_MODULE: u64 = 100;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Hands on each module's lowered functions with their source, once V8 and the interpreter have agreed on them.
fn random_programs(count: u64, inputs: usize, mut then: impl FnMut(Vec<(&str, Lowered)>)) {
    let first = setting("EUTAXY_FIRST_PROGRAM", 0);
    let (mut shared, mut refused) = (0, Vec::new());
    for start in (first..first + count).step_by(PROGRAMS_IN_A_MODULE as usize) {
        let seeds = start..(start + PROGRAMS_IN_A_MODULE).min(first + count);
        let names: Vec<_> = seeds.clone().map(|seed| format!("p{seed}")).collect();
        let functions: String = names.iter().zip(seeds).map(|(name, seed)| programs::function(name, seed)).collect();
        let module = format!("{}{functions}", programs::PREAMBLE);
        let mut lowered = Vec::new();
        for (name, result) in names.iter().zip(lower_and_compare(&module, &names, inputs, start)) {
            match result {
                Ok(function) => lowered.push((source_of(&module, name), function)),
                Err(why) if is_about_sharing(&why.message) => shared += 1,
                Err(why) => {
                    let place = &module[why.span.start as usize..why.span.end as usize];
                    refused.push(format!("{name}: {} at `{place}`", why.message));
                }
            }
        }
        then(lowered);
    }
    println!("{count} programs, of which {shared} change an object that they share");
    assert!(refused.is_empty(), "{}", refused.join("\n"));
    assert!(shared * 10 <= count);
}

/// The one reason for which a random program may be outside the subset.
fn is_about_sharing(message: &str) -> bool {
    ["changes an object", "changes while", "inside itself"].iter().any(|words| message.contains(words))
}

#[test]
fn the_interpreter_agrees_with_v8_on_random_programs() {
    random_programs(setting("EUTAXY_PROGRAMS", 1_000), 12, |_| {});
}

#[test]
fn each_smt_encoding_agrees_on_random_programs() {
    let (mut probes, mut decided) = (0, 0);
    random_programs(setting("EUTAXY_SMT_PROGRAMS", 40), 2, |functions| {
        for encoding in Encoding::ALL {
            probes += functions.iter().map(|(_, function)| function.runs.len()).sum::<usize>();
            decided += provers::through_smt(&functions, encoding).iter().sum::<usize>();
        }
    });
    println!("Z3 decided {decided} of {probes} probes");
    assert!(decided * 2 > probes);
}

#[test]
fn lean_agrees_on_random_programs() {
    let (mut probes, mut decided) = (0, 0);
    random_programs(setting("EUTAXY_LEAN_PROGRAMS", 60), 6, |functions| {
        probes += functions.iter().map(|(_, function)| function.runs.len()).sum::<usize>();
        decided += provers::through_lean(&functions).iter().sum::<usize>();
    });
    println!("{decided} of {probes} probes were inside Lean's exact model");
    assert!(decided * 20 > probes);
}
