//! The core inside the simulation.

use serde_json::json;

use crate::{case, check, verdict};

const DECIDING: &str = "  const refundedCents = order.refundedCents + amountCents;";

#[test]
fn a_stale_decision_and_the_cores_proofs_share_one_report() {
    let report =
        check(&case("refund-refines"), "bug.sim.ts", 100).args(["--json", "--prover", "smt"]).run().expect(1).json();
    let violation = &report["verdict"]["violation"];
    assert_eq!(violation["keys"], json!(["stale_read", "ord_1"]));
    let message = violation["message"].as_str().unwrap();
    assert!(
        ["refundedCents = 0", "approved", "exceeds_capture"].iter().all(|part| message.contains(part)),
        "{message}"
    );
    let specs = report["specs"].as_array().unwrap();
    assert!(
        specs.len() == 3 && specs.iter().all(|it| it["kind"] == "PROVEN" && it["checked"].as_u64() > Some(0)),
        "{specs:#?}"
    );
}

#[test]
fn a_shell_that_writes_another_amount_has_not_followed() {
    let project = case("refund-refines");
    project.write("domain.props.ts", "export {};").replace(
        "worker.fixed.ts",
        "decision.refundedCents,",
        "amountCents + 1,",
    );
    assert_eq!(verdict(check(&project, "fixed.sim.ts", 100), 1)["violation"]["keys"][0], "not_followed");
}

#[test]
fn a_core_outside_the_subset_still_gets_its_second_opinion() {
    let project = case("refund-refines");
    std::fs::remove_file(project.join("domain.props.ts")).unwrap();
    project.replace("domain.ts", DECIDING, &format!("  new WeakMap().set(order, 1);\n{DECIDING}"));
    let found = verdict(check(&project, "bug.sim.ts", 100), 1);
    assert!(found["violation"]["message"].as_str().unwrap().contains("exceeds_capture"), "{found:#}");
    verdict(check(&project, "fixed.sim.ts", 100), 0);
}

#[test]
fn an_impure_core_is_unsupported_by_name() {
    let project = case("refund-refines");
    std::fs::remove_file(project.join("domain.props.ts")).unwrap();
    project.replace("domain.ts", DECIDING, "  const refundedCents = order.refundedCents + amountCents + calls++;");
    project.replace("domain.ts", "export function", "let calls = 0;\nexport function").replace(
        "scenario.ts",
        "7000",
        "1000",
    );
    let found = verdict(check(&project, "fixed.sim.ts", 50), 2);
    assert!(found["reason"].as_str().unwrap().starts_with("decideRefund("), "{found:#}");
}
