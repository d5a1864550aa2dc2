//! Holds each prover's own text to the outcomes on which V8 and the interpreter agreed.

use eutaxy_host::z3::Z3;
use eutaxy_ir::{FuncId, Program};
use eutaxy_ladder::Z3Solver;
use eutaxy_ladder::lean::{self, Lean, ProbeResult};
use eutaxy_smt::{Encoding, Probe};

use crate::compare::Lowered;

/// How many probes of one function a prover decided. It contradicted none, or this would have panicked.
pub type Decided = usize;

pub fn through_smt(functions: &[(&str, Lowered)], encoding: Encoding) -> Vec<Decided> {
    let mut solver = Z3Solver(Z3::locate().unwrap().expect("Z3 is installed"));
    let decided = |(source, Lowered { program, function, runs }): &(&str, Lowered)| {
        let is_decided = |(arguments, outcome): &&(Vec<_>, _)| match eutaxy_smt::probe(
            program,
            *function,
            arguments,
            outcome,
            encoding,
            &mut solver,
        ) {
            Probe::Contradicted(how) => panic!("{source}{program}\non {arguments:?}, which gives {outcome:?}: {how}"),
            Probe::Undecided(_) => false,
            Probe::Exact | Probe::Allowed => true,
        };
        runs.iter().filter(is_decided).count()
    };
    functions.iter().map(decided).collect()
}

/// In one program, since Lean takes long to start.
pub fn through_lean(functions: &[(&str, Lowered)]) -> Vec<Decided> {
    let (mut whole, mut probes, mut owners) = (Program::default(), Vec::new(), Vec::new());
    for (at, (_, Lowered { program, function, runs })) in functions.iter().enumerate() {
        let first = whole.functions.len() as u32;
        for mut each in program.functions.iter().cloned() {
            each.name += &format!("_{at}");
            each.renumber_callees(|callee| FuncId(first + callee.0));
            whole.functions.push(each);
        }
        for (arguments, expected) in runs.iter().cloned() {
            probes.push(lean::Probe { function: FuncId(first + function.0), arguments, expected });
            owners.push(at);
        }
    }
    let results = Lean::locate().unwrap().expect("Lean is installed").probe(&whole, &probes).unwrap();
    let mut decided = vec![0; functions.len()];
    for ((result, probe), at) in results.into_iter().zip(&probes).zip(owners) {
        match result {
            ProbeResult::Agrees => decided[at] += 1,
            ProbeResult::Differs(how) => {
                panic!("{}on {:?}, which gives {:?}: {how}", functions[at].0, probe.arguments, probe.expected)
            }
            ProbeResult::OutsideModel(_) => {}
        }
    }
    decided
}
