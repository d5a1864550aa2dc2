//! The acceptance cases are in the subset, and their failing inputs fail on the IR.

use std::path::Path;

use eutaxy_ir::{DEFAULT_FUEL, Interpreter, Outcome, Value, parse, parse_value};

use crate::Files;

/// It changes an object that two arrays hold.
const OUTSIDE_THE_SUBSET: &str = "oneMoreCostsTheUnitPrice";

#[test]
fn every_case_lowers_and_its_witness_fails() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../testsuite/cases/specs");
    let expected: serde_json::Value =
        serde_json::from_slice(&std::fs::read(root.join("expect.json")).unwrap()).unwrap();
    let mut misses = Vec::new();
    for (module, expected) in expected.as_object().unwrap() {
        let (folder, name) = module.split_once('/').unwrap();
        let files = root.join(folder).read_dir().unwrap().map(Result::unwrap).fold(Files::default(), |files, entry| {
            files.with(entry.file_name().to_str().unwrap(), &std::fs::read_to_string(entry.path()).unwrap())
        });
        let spec = files.spec(&name.replace(".ts", ".props.ts"));
        assert_eq!(spec.errors, []);
        let text = spec.program.to_string();
        assert_eq!(parse(&text).unwrap().to_string(), text);
        for property in &spec.properties {
            let claim = match &property.claim {
                Ok(claim) => &spec.program.claims[*claim],
                Err(why) => {
                    misses.extend((property.name != OUTSIDE_THE_SUBSET).then(|| format!("{}: {why:?}", property.name)));
                    continue;
                }
            };
            let witness = expected[&property.name]["witness"].as_str().unwrap_or_default();
            let Ok(Value::Array(inputs)) = parse_value(witness) else { continue };
            let run = |function| Interpreter::new(&spec.program).run(function, &inputs, DEFAULT_FUEL);
            assert_eq!(run(claim.when), Outcome::Returned(true.into()), "{}", property.name);
            assert_ne!(run(claim.goal.function()), Outcome::Returned(true.into()), "{}", property.name);
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}
