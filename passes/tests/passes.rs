use eutaxy_ir::{DEFAULT_FUEL, Interpreter, Value, parse, parse_value, verify};
use eutaxy_passes::{Range, free_variables, methods_to_loops, recursion_to_loops, recursive_functions};
use num_rational::BigRational;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Each file's output is kept as a snapshot, and each `// run: function [arguments]` line has the same outcome in both.
#[test]
fn passes_keep_what_programs_compute() {
    insta::glob!("programs/*.ir", |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let before = parse(&text).unwrap();
        let mut after = before.clone();
        methods_to_loops(&mut after);
        recursion_to_loops(&mut after);
        verify(&after).unwrap();
        for line in text.lines().filter_map(|line| line.strip_prefix("// run: ")) {
            let (name, arguments) = line.split_once(' ').unwrap();
            let Value::Array(arguments) = parse_value(arguments).unwrap() else { panic!("{line}") };
            let run =
                |program| Interpreter::new(program).run(before.function_named(name).unwrap(), &arguments, DEFAULT_FUEL);
            assert_eq!(run(&after), run(&before), "{line}");
        }
        insta::assert_snapshot!(after.to_string());
    });
}

#[test]
fn only_recursion_that_branches_is_left() {
    let mut program = parse(include_str!("programs/recursion.ir")).unwrap();
    assert_eq!(recursive_functions(&program).len(), program.functions.len());
    recursion_to_loops(&mut program);
    let left: Vec<_> = recursive_functions(&program).into_iter().map(|id| program[id].name.as_str()).collect();
    assert_eq!(left, ["fibonacci"]);
}

#[test]
fn a_loop_binds_its_state_and_element() {
    let program = parse(
        "fn @f(%xs: Array<number>, %a: number, %unused: number) -> number {
           for %x in %xs with (%sum = 0) { let %y = add(%x, %a); continue(add(%sum, %y)) } done { %sum }
         }",
    )
    .unwrap();
    let function = &program.functions[0];
    let names: Vec<_> = free_variables(&function.body).into_iter().map(|var| function[var].name.as_str()).collect();
    assert_eq!(names, ["xs", "a"]);
}

fn doubles() -> impl Strategy<Value = f64> {
    let edges = [0.0, 1.0, 0.1, 3.0, 5e-324, 1e-300, 1e300, f64::MAX, 9_007_199_254_740_993.0];
    let sizes = prop_oneof![
        prop::sample::select(edges.to_vec()),
        0.0..1e3,
        any::<f64>().prop_filter("finite", |x| x.is_finite())
    ];
    (sizes, any::<bool>()).prop_map(|(size, negative)| if negative { -size } else { size })
}

/// A range, perhaps without an end, and a number in it.
fn members() -> impl Strategy<Value = (Range, f64)> {
    (doubles(), doubles(), 0..4).prop_map(|(member, other, kind)| {
        let ranges = [Range::point(member), Range::point(other), Range::at_least(other), Range::at_most(other)];
        (ranges[kind as usize].join(Range::point(member)), member)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn ranges_hold_the_exact_result((a, x) in members(), (b, y) in members()) {
        let exact = |value: f64| BigRational::from_float(value);
        let (p, q) = (exact(x).unwrap(), exact(y).unwrap());
        let quotient = if y == 0.0 { q.clone() } else { &p / &q };
        for (range, result) in [(a + b, &p + &q), (a + -b, &p - &q), (a * b, &p * &q), (a / b, quotient)] {
            let above = exact(range.low).map_or(range.low < 0.0, |low| low <= result);
            let below = exact(range.high).map_or(range.high > 0.0, |high| result <= high);
            prop_assert!(above && below, "{range:?} lacks {result}");
        }
        prop_assert!(a.widen(b).covers(a) && a.widen(b).covers(b));
    }
}
