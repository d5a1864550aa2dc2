//! The types that a property ranges over.

use eutaxy_frontend::Frontend;
use eutaxy_ir::parse_type;

use crate::about_f;

const DECLARATIONS: &str = r#"
    interface Base { id: string } interface User extends Base { age?: number; born: Date } interface User { vip: boolean }
    type Result<T, E = string> = { ok: true; value: T } | { ok: false; error: E };
    type Event = { kind: "a"; n: number } | { kind: "b" };
    enum Level { Low = 1, High } enum Colour { Red = "red" }
    declare const brand: unique symbol;
    const ROLES = ["reader", "writer"] as const;
    const PLANS = { free: { seats: 1, ms: 60 * 60 }, team: { seats: 9, ms: 5 } } as const satisfies object;
    const LOOSE = { limit: 5, tags: ["x"] };
    type Tree = { children: Tree[] };
"#;

#[test]
fn declared_types_resolve_exactly() {
    for (written, expected) in [
        ("Omit<User, 'born'>", "{ id: string, age?: number, vip: boolean }"),
        ("Required<Pick<User, 'age'>>", "{ age: number }"),
        ("Readonly<Partial<Base>>", "{ id?: string }"),
        ("Result<bigint>", "{ ok: true, value: bigint } | { ok: false, error: string }"),
        ("Extract<Event, { kind: 'a' }>", r#"{ kind: "a", n: number }"#),
        ("Exclude<Event['kind'], 'a'>", r#""b""#),
        ("NonNullable<User['age']>", "number"),
        ("Level | Colour.Red", r#"1 | 2 | "red""#),
        ("keyof typeof Level", r#""Low" | "High""#),
        ("(typeof ROLES)[number]", r#""reader" | "writer""#),
        ("(typeof PLANS)[keyof typeof PLANS]", "{ seats: 1, ms: number } | { seats: 9, ms: 5 }"),
        ("typeof LOOSE", "{ limit: number, tags: Array<string> }"),
        ("number & { readonly [brand]: 'cents' }", "number"),
        ("Base & { n: 1 | 2 }", "{ id: string, n: 1 | 2 }"),
        ("Record<Colour, readonly [number, string]>", "{ red: [number, string] }"),
        ("{ [K in 'x' | 'y']?: K }", r#"{ x?: "x", y?: "y" }"#),
        ("{ [key: string]: ReadonlySet<string> }", "Dict<Set<string>>"),
    ] {
        let spec = about_f(&format!("{DECLARATIONS} export const f = (x: {written}) => x;")).spec("m.props.ts");
        assert_eq!(spec.properties[0].parameters.as_ref().unwrap()[0].ty, parse_type(expected).unwrap(), "{written}");
        assert!(spec.properties[0].claim.is_ok(), "{written}");
    }
}

#[test]
fn approximate_types_are_tested_but_never_proved() {
    for parameter in ["(x: User)", "(x: Tree)", "(x: unknown)", "<T>(x: T[])", "(x: {})", "(x: Set<Base>)"] {
        let spec = about_f(&format!("{DECLARATIONS} export const f = {parameter} => 1;")).spec("m.props.ts");
        assert!(spec.properties[0].parameters.is_ok() && spec.properties[0].claim.is_err(), "{parameter}");
    }
}

#[test]
fn supplied_types_stand_in_for_unresolved_ones() {
    let files = about_f("import { z } from 'zod'; const S = z.number(); export const f = (n: z.infer<typeof S>) => n;");
    let mut frontend = Frontend::default();
    assert!(frontend.spec(&files, "m.props.ts").properties[0].parameters.is_err());
    frontend.supply_parameter_types("m.props.ts", "p", "[n?: number]");
    let spec = frontend.spec(&files, "m.props.ts");
    assert_eq!(spec.properties[0].parameters.as_ref().unwrap()[0].ty, parse_type("number | undefined").unwrap());
    assert!(spec.properties[0].claim.is_ok());
}
