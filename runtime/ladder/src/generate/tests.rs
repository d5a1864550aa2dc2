//! Over random types: whatever is drawn, changed or shrunk is of its type, and shrinking ends at a fixed point.

use eutaxy_ir::{Field, Program, Type, Value, Variable};
use fastrand::Rng;

use super::{Constants, Generator, Input, is_inhabited, size};
use crate::shrink::shrink;

fn random_type(rng: &mut Rng, depth: usize) -> Type {
    let literal = |value: Value| Type::singleton(&value).unwrap();
    let mut inner =
        |count: usize| (0..count).map(|_| random_type(&mut rng.fork(), depth.saturating_sub(1))).collect::<Vec<_>>();
    let types = if depth == 0 { Vec::new() } else { inner(3) };
    match rng.usize(..if depth == 0 { 10 } else { 22 }) {
        0 => Type::Bool,
        1 | 2 => Type::Number,
        3 => Type::BigInt,
        4 => Type::String,
        5 => Type::Date,
        6 => Type::Null,
        7 => Type::Never,
        8 => literal("on".into()),
        9 => literal(7.0.into()),
        10 | 11 => Type::array(types[0].clone()),
        12 => Type::tuple(types),
        13 => Type::Set(Type::union([Type::Number, Type::String]).into()),
        14 => Type::Map(Type::Number.into(), types[0].clone().into()),
        15 => Type::Dict(types[0].clone().into()),
        16..19 => Type::union(types),
        _ => {
            let field = |(name, ty): (&str, Type)| Field { name: name.into(), ty, optional: rng.bool() };
            Type::record(["a", "1", "__proto__"].into_iter().zip(types).map(field))
        }
    }
}

#[test]
fn inputs_keep_their_types_through_changing_and_shrinking() {
    for seed in 0..150 {
        let ty = random_type(&mut Rng::with_seed(seed), 3);
        if !is_inhabited(&ty) {
            continue;
        }
        let parameters = [Variable { name: "x".into(), ty: ty.clone() }];
        let mut generator = Generator::new(&parameters, (&Program::default(), &[]), &Constants::default(), seed, 100);
        let mut last = Vec::new();
        for _ in 0..6 {
            let (inputs, origins) = generator.batch(30);
            for (at, (input, origin)) in inputs.into_iter().zip(origins).enumerate() {
                assert!(ty.admits(&input[0]), "seed {seed}: {} is not of type {ty}", input[0]);
                last = input.clone();
                // Turning most away makes the generator change the few that passed.
                generator.learn(input, origin, at % 10 == 0);
            }
        }

        let needed = size(&last[0]).min(3);
        let first_failing = |inputs: &[Input]| {
            assert!(inputs.iter().all(|input| ty.admits(&input[0])), "seed {seed}");
            inputs.iter().position(|input| size(&input[0]) >= needed)
        };
        let smallest = shrink(&parameters, last, first_failing);
        assert!(size(&smallest[0]) >= needed, "seed {seed}");
        assert_eq!(shrink(&parameters, smallest.clone(), first_failing), smallest, "seed {seed}");
    }
}
