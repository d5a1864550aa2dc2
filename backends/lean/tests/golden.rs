//! Users' stored proofs name these definitions, so a change to a snapshot here can break them.

#[test]
fn definitions_are_stable() {
    insta::glob!("programs/*.ir", |path| {
        let program = eutaxy_ir::parse(&std::fs::read_to_string(path).unwrap()).unwrap();
        let emitted = eutaxy_lean::emit(&program);
        insta::assert_snapshot!(emitted.split_once("namespace Spec\n").unwrap().1);
    });
}
