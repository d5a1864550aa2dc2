//! The IR that users' Lean proofs depend on, and its size.

use crate::about_f;

#[test]
fn the_lowered_form_is_stable() {
    insta::glob!("lowering/*.ts", |path| {
        let source = std::fs::read_to_string(path).unwrap();
        let spec = about_f(&source).spec("m.props.ts");
        assert_eq!(spec.properties[0].claim, Ok(0));
        insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(spec.program.to_string()) });
    });
}

fn size_of(module: &str) -> usize {
    let spec = about_f(module).spec("m.props.ts");
    assert_eq!(spec.properties[0].claim, Ok(0));
    spec.program.functions.iter().map(|function| function.body.descendants().count()).sum()
}

#[test]
fn the_ir_grows_no_faster_than_the_source() {
    let branches = |count: usize| {
        let each = |n| format!("if (x > {n}) {{ if (y === {n}) return y; y += x; }}");
        format!(
            "export function f(x: number, y: number) {{ {} return x + y; }}",
            (0..count).map(each).collect::<String>()
        )
    };
    let calls = |depth: usize| {
        let each = |n| format!("const g{n} = (x: number) => g{0}(x) + g{0}(x + 1);", n + 1);
        format!(
            "{} const g{depth} = (x: number) => x; export const f = (x: number) => g0(x);",
            (0..depth).map(each).collect::<String>()
        )
    };
    assert!(size_of(&branches(80)) <= 2 * size_of(&branches(40)));
    assert!(size_of(&calls(60)) <= 2 * size_of(&calls(30)));
}
