//! Runs a module's functions in V8 and on the IR.

use std::process::Command;
use std::time::Duration;

use eutaxy_frontend::{Frontend, Project, Resolved};
use eutaxy_host::{process, tools};
use eutaxy_ir::{DEFAULT_FUEL, Diagnostic, FuncId, Interpreter, Outcome, Program, Value};
use eutaxy_testsuite::{Scratch, root};
use fastrand::Rng;

use crate::inputs;

/// A function of the module, lowered, with its outcome on some inputs. Every other input is tame.
pub struct Lowered {
    pub program: Program,
    pub function: FuncId,
    pub runs: Vec<(Vec<Value>, Outcome)>,
}

struct OneFile<'a>(&'a str);

impl Project for OneFile<'_> {
    fn read(&self, _: &str) -> Result<String, String> {
        Ok(self.0.into())
    }

    fn resolve(&self, _: &str, _: &str) -> Resolved {
        Resolved::Package
    }
}

/// Lowers each named function, and panics if the interpreter and V8 disagree on any input.
pub fn lower_and_compare(module: &str, names: &[String], inputs: usize, seed: u64) -> Vec<Result<Lowered, Diagnostic>> {
    let (mut frontend, mut rng) = (Frontend::default(), Rng::with_seed(seed));
    let lower = |name: &String| {
        let (program, function) = frontend.function(&OneFile(module), "module.ts", name)?;
        let run = |at: usize| {
            let types = program[function].parameter_types();
            let arguments: Vec<_> = types.map(|ty| inputs::value(ty, &mut rng, at.is_multiple_of(2))).collect();
            let outcome = Interpreter::new(&program).run(function, &arguments, DEFAULT_FUEL);
            assert!(!matches!(outcome, Outcome::Stuck(_)), "{}{arguments:?}: {outcome:?}", source_of(module, name));
            matches!(outcome, Outcome::Returned(_) | Outcome::Threw(_)).then_some((arguments, outcome))
        };
        let runs = (0..inputs).filter_map(run).collect();
        Ok(Lowered { program, function, runs })
    };
    let lowered: Vec<_> = names.iter().map(lower).collect();

    let runs = || {
        names
            .iter()
            .zip(&lowered)
            .flat_map(|(name, lowered)| lowered.iter().flat_map(move |f| f.runs.iter().map(move |run| (name, f, run))))
    };
    let calls: Vec<_> = runs().map(|(name, _, (arguments, _))| (name, arguments)).collect();
    for ((name, function, (arguments, outcome)), real) in runs().zip(run_in_v8(module, &calls)) {
        let real = real.map_or_else(|class| Outcome::Threw(class.as_str().into()), Outcome::Returned);
        assert!(
            *outcome == real,
            "{}{}\non {arguments:?}\nV8 {real:?}\nIR {outcome:?}",
            source_of(module, name),
            function.program
        );
    }
    lowered
}

pub fn source_of<'m>(module: &'m str, name: &str) -> &'m str {
    let from = &module[module.find(&format!("export function {name}(")).unwrap_or_default()..];
    from.split_inclusive("\n}\n").next().unwrap_or_default()
}

fn run_in_v8(module: &str, calls: &[(&String, &Vec<Value>)]) -> Vec<Result<Value, String>> {
    let (scratch, limit) = (Scratch::new(), Duration::from_secs(600));
    scratch.write("module.ts", module);
    let mut bundle = Command::new(tools::esbuild(&scratch).unwrap().path);
    bundle.current_dir(&*scratch).arg(root().join("testsuite/tests/soundness/run-in-v8.ts"));
    bundle.args(["--bundle", "--platform=node", "--keep-names", "--log-level=error", "--outfile=run.cjs"]);
    process::run_checked(bundle.arg("--alias:module-under-test=./module.ts"), limit).unwrap();
    let mut node = Command::new(tools::node().unwrap());
    let output = process::run(node.arg(scratch.join("run.cjs")), &serde_json::to_vec(calls).unwrap(), limit).unwrap();
    assert!(output.success(), "{}", output.stderr);
    let outcomes: Vec<_> = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(outcomes.len(), calls.len());
    outcomes
}
