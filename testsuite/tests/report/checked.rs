//! Inputs from a simulation, through the library as `check` passes them.

use eutaxy_ir::{Value, parse_value};
use eutaxy_ladder::{Cancellation, Ladder, Options, Target};

use crate::{assert_mentions, project, refuted_by, verdict};

#[test]
fn observed_inputs_are_checked_first_whatever_their_types() {
    let project = project(
        "export const fee = (order: { cents: number }, rate?: number) => order.cents * (rate ?? 2);
         export const run = (job: { cents: number; done(): void }) => job.cents;",
        "export const holds = forall(m.fee, { when: (order) => order.cents > 0, ensures: () => true });
         export const rare = forall(m.fee, { sample: () => false, ensures: (order) => order.cents <= 600 });
         export const ungenerated = forall(m.run, { ensures: (job) => job.cents > 0 });
         export const lostMethod = forall(m.run, { ensures: (job) => job.done() === undefined });",
    );
    let calls = |texts: &[&str]| {
        let arguments = |text: &&str| match parse_value(text).unwrap() {
            Value::Array(arguments) => arguments.to_vec(),
            other => panic!("{other}"),
        };
        texts.iter().map(arguments).collect()
    };
    let mut target = Target::of_module(&project.join("m.ts")).unwrap().unwrap();
    let fees = [
        "[{ cents: 5 }]",
        "[{ cents: 5 }, undefined]",
        "[{ cents: 0 }]",
        "[{ cents: 7, id: 1 }, 3]",
        "[{ cents: 900 }]",
    ];
    target.observed.extend([("fee".to_owned(), calls(&fees)), ("run".to_owned(), calls(&["[{ cents: 1 }]"]))]);

    let options = Options { samples: 100, cache: false, ..Options::default() };
    let report = Ladder::default().report(&project, &[target], &options, &(), &Cancellation::default()).unwrap();
    let report = serde_json::to_value(report).unwrap();
    let holds = verdict(&report, "holds", "TESTED");
    assert_eq!([&holds["checked"], &holds["inputs"]], [3, 103]);
    assert_eq!(refuted_by(&report, "rare"), "{ cents: 601 }, undefined");
    assert_eq!(verdict(&report, "rare", "REFUTED")["rung"], "CHECKED");
    assert_eq!(verdict(&report, "ungenerated", "CHECKED")["inputs"], 1);
    assert_mentions(&verdict(&report, "lostMethod", "UNKNOWN")["notes"], "not plain data");
}
