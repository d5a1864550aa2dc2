use eutaxy_frontend::Frontend;

use crate::about_f;

#[test]
fn an_edit_lowers_only_the_function_and_its_callers() {
    let module = |last: &str| {
        about_f(&format!(
            "const a = (x: number) => x + 1; export const f = (x: number) => a(x) + b(x); const b = (x: number) => {last};"
        ))
    };
    let mut frontend = Frontend::default();
    let before = frontend.spec(&module("x"), "m.props.ts");
    frontend.take_executed_queries();
    assert_eq!(frontend.spec(&module("x"), "m.props.ts"), before);
    assert_eq!(frontend.take_executed_queries(), [""; 0]);

    assert_ne!(frontend.spec(&module("x * 2"), "m.props.ts"), before);
    let executed = frontend.take_executed_queries();
    let count = |query: &str| executed.iter().filter(|each| each.starts_with(query)).count();
    assert_eq!((count("syntax"), count("lower_function")), (1, 2), "{executed:?}");
}
