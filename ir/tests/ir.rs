use eutaxy_ir::{DEFAULT_FUEL, Interpreter, JsString, Outcome, Value, parse, parse_value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Each `// run: function [arguments] => outcome` line holds, and printing then reading changes nothing.
#[test]
fn programs_run_as_their_comments_say() {
    insta::glob!("programs/*.ir", |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let printed = parse(&text).unwrap().to_string();
        let program = parse(&printed).unwrap();
        assert_eq!(program.to_string(), printed);
        for line in text.lines().filter_map(|line| line.strip_prefix("// run: ")) {
            let (call, expected) = line.split_once(" => ").unwrap();
            let (name, arguments) = call.split_once(' ').unwrap();
            let Value::Array(arguments) = parse_value(arguments).unwrap() else { panic!("{line}") };
            match Interpreter::new(&program).run(program.function_named(name).unwrap(), &arguments, DEFAULT_FUEL) {
                Outcome::Returned(value) => assert_eq!(value, parse_value(expected).unwrap(), "{line}"),
                Outcome::Threw(class) => assert_eq!(format!("throws {class}"), expected),
                Outcome::Unmodelled(_) => assert_eq!("unmodelled", expected, "{line}"),
                Outcome::OutOfFuel => assert_eq!("out of fuel", expected, "{line}"),
                Outcome::Stuck(why) => panic!("{line}: {why}"),
            }
        }
    });
}

#[test]
fn the_verifier_names_what_breaks_a_rule() {
    for (body, named) in [
        ("add(%x, 1n)", "add(%x, 1n)"),
        ("%y", "%y"),
        ("continue()", "continue()"),
        ("loop with (%i = 0) { add(continue(1), 1) }", "continue(1)"),
        ("narrow(%x: number)", "narrow"),
        ("let %x = 1; %x", "bound inside its own scope"),
        ("true", "the body is boolean"),
    ] {
        let error = parse(&format!("fn @f(%x: number) -> number {{ {body} }}")).unwrap_err().to_string();
        assert!(error.contains("`f`") && error.contains(named), "{error}");
    }
}

#[test]
fn recursion_may_not_end_and_effects_reach_callers() {
    let program = parse(
        r#"fn @a() -> number { @b() }  fn @b() -> number { throw "Error" }
           fn @c() -> number { @d() }  fn @d() -> number { @d() }"#,
    )
    .unwrap();
    let effects: Vec<_> = program.effects().iter().map(|effects| (effects.throws, effects.may_not_end)).collect();
    assert_eq!(effects, [(true, false), (true, false), (false, true), (false, true)]);
}

fn values() -> impl Strategy<Value = Value> {
    let text = || {
        let odd = prop::sample::select(vec!["$", "__proto__", "type", "v"]).prop_map(JsString::from);
        prop_oneof![odd, prop::collection::vec(any::<u16>(), 0..4).prop_map(JsString::from)]
    };
    let primitive = prop_oneof![
        prop::sample::select(vec![Value::Undefined, Value::Null, true.into(), Value::Date(5.0)]),
        prop::num::f64::ANY.prop_map(Value::from),
        any::<i128>().prop_map(|n| num_bigint::BigInt::from(n).into()),
        text().prop_map(Value::from),
    ];
    primitive.prop_recursive(3, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::array),
            prop::collection::vec(inner.clone(), 0..4).prop_map(|all| Value::Set(all.into())),
            prop::collection::vec((inner.clone(), inner.clone()), 0..3).prop_map(|all| Value::Map(all.into())),
            prop::collection::btree_map(text(), inner, 0..4).prop_map(Value::object),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn values_survive_the_wire_and_their_source_text(value in values()) {
        prop_assert_eq!(&serde_json::from_str::<Value>(&serde_json::to_string(&value).unwrap()).unwrap(), &value);
        prop_assert_eq!(parse_value(&value.to_string()).unwrap(), value);
    }
}
