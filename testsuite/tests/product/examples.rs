//! What `cargo xtask demo` shows.

use eutaxy_testsuite::{Scratch, eutaxy};

#[test]
fn the_demo_is_proved_by_both_engines_and_its_bug_is_found() {
    let example = Scratch::copy_of("examples/payments-queue");
    let report =
        eutaxy(["report", "--prover", "lean,smt", "--samples", "200", "--json"]).dir(&example).run().expect(0).json();
    let engines = report["specs"].as_array().unwrap().iter().flat_map(|spec| spec["engines"].as_array().unwrap());
    assert_eq!(engines.map(|engine| &engine["outcome"]).collect::<Vec<_>>(), ["proven"; 6], "{report:#}");

    let check = |scenario| {
        eutaxy(["check", scenario, "--max-runs", "500", "--budget-ms", "600000", "--json"]).dir(&example).run()
    };
    let violation = &check("bug.sim.ts").expect(1).json()["verdict"]["violation"];
    assert_eq!(violation["invariant"], "a payment is recorded at most once");
    assert_eq!(check("fixed.sim.ts").expect(0).json()["verdict"]["kind"], "BOUNDED");
}
