//! What cannot be lowered faithfully is refused, at the construct.

use crate::{Files, about_f};

/// The text that the property's diagnostic points at, and its message; `None` if it was lowered.
fn refusal(files: &Files) -> Option<(String, String)> {
    let spec = files.spec("m.props.ts");
    assert_eq!(spec.errors, []);
    let why = spec.properties[0].claim.clone().err()?;
    assert!(why.help.is_some());
    Some((files.0[&*why.span.file][why.span.start as usize..why.span.end as usize].into(), why.message))
}

fn assert_refused(cases: &[(&str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|(module, place, words)| match refusal(&about_f(module)) {
        Some((at, message)) if at == *place && message.contains(words) => None,
        other => Some(format!("{module}\n  gives {other:?}")),
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn mutation_that_others_can_see() {
    assert_refused(&[
        ("export function f(xs: number[]) { xs.push(1); }", "xs.push(1)", "others may hold"),
        ("export function f(o: { n: number }) { const p = o; p.n++; }", "p.n++", "others may hold"),
        (
            "export function f(o: { in: { n: number } }) { const p = { ...o }; p.in.n = 1; }",
            "p.in.n = 1",
            "others may hold",
        ),
        (
            "export function f() { const row = [0]; const rows = [row, row]; row.push(1); return rows; }",
            "row.push(1)",
            "`rows` may hold",
        ),
        (
            "export function f(c: boolean) { const a = [0], b = [1]; const x = c ? a : b; x.pop(); return a; }",
            "x.pop()",
            "`a` may hold",
        ),
        (
            "export function f() { const rows = Array(2).fill([]); rows[0].push(1); return rows; }",
            "rows[0].push(1)",
            "others may hold",
        ),
        (
            "const seal = (o: object) => Object.freeze(o); export function f() { const o = { n: 1 }; seal(o); o.n = 2; }",
            "o.n = 2",
            "others may hold",
        ),
        ("export function f() { const o: any = {}; o.self = o; }", "o.self = o", "inside itself"),
        (
            "export function f() { const xs = [1]; for (const x of xs) xs.push(x); }",
            "for (const x of xs) xs.push(x);",
            "being walked",
        ),
        (
            "export function f() { const o = { n: 1 }; Object.freeze(o); o.n = 2; return o; }",
            "o.n = 2",
            "others may hold",
        ),
        (
            "const same = <T>(x: T) => [x][0]; export function f() { const a = [1]; const b = same(a); a.pop(); return b; }",
            "a.pop()",
            "`b` may hold",
        ),
        (
            "export function f(n: number) { const all = []; const row = []; while (n-- > 0) { row.push(n); all.push(row); } return all; }",
            "row.push(n)",
            "`all` may hold",
        ),
    ]);
}

#[test]
fn state_that_outlives_a_call() {
    assert_refused(&[
        ("let n = 0; export const reset = () => { n = 1; }; export const f = () => n;", "n", "assigned again"),
        ("const T = { a: 1 }; export function set() { T.a = 2; } export const f = () => T.a;", "T.a", "may change `T`"),
        ("const T = { a: { b: 1 } }; const { a } = T; a.b++; export const f = () => T.a.b;", "a.b", "may change `T`"),
        (
            "const T = [1]; const add = (xs: number[]) => xs.push(2); add(T); export const f = () => T.length;",
            "xs.push(2)",
            "may change `T`",
        ),
        (
            "const T = [{ n: 1 }]; const get = () => T[0]; get().n = 2; export const f = () => T[0].n;",
            "get().n",
            "may change `T`",
        ),
        (
            "const T = [{ n: 1 }]; T.slice().forEach((t) => { t.n = 2; }); export const f = () => T[0].n;",
            "t.n",
            "may change `T`",
        ),
        (
            "const T = { n: 1 }; Object.assign(T, { n: 2 }); export const f = () => T.n;",
            "Object.assign(T, { n: 2 })",
            "may change `T`",
        ),
        (
            "const T = new Map([['a', { n: 1 }]]); for (const [, v] of T) v.n = 2; export const f = () => T.get('a')?.n;",
            "v.n",
            "may change `T`",
        ),
        ("const I = { n: 1 }; const T = { I }; T.I.n = 2; export const f = () => I.n;", "T.I.n", "may change `I`"),
        ("const I = { n: 1 }; const T = { I }; I.n = 2; export const f = () => T.I.n;", "I.n", "may change `I`"),
        ("import { fill } from 'lib'; const T = { n: 1 }; fill(T); export const f = () => T.n;", "T", "hands `T`"),
        (
            "const make = () => { let n = 0; return () => ++n; }; const next = make(); export const f = () => next();",
            "++n",
            "outlives",
        ),
        (
            "const make = () => { const xs = [0]; return () => xs.push(1); }; const next = make(); export const f = () => next();",
            "xs",
            "outlives",
        ),
        ("const api = { g: () => 1 }; api.g = () => 2; export const f = () => api.g();", "api.g", "may change `api`"),
        ("const R = /a/g; export const f = (s: string) => R.test(s);", "/a/g", "regular expression"),
        ("function g() { return 1; } g = () => 2; export const f = () => g();", "g", "assigned again"),
    ]);
}

#[test]
fn patched_built_ins() {
    assert_refused(&[
        (
            "if (true) { var Math = { abs: (x: number) => x }; } export const f = (x: number) => Math.abs(x);",
            "Math",
            "not followed",
        ),
        ("Math.round = Math.floor; export const f = (x: number) => Math.round(x);", "Math.round", "`Math`"),
        (
            "const M = globalThis.Math; M.abs = (x) => x; export const f = (x: number) => Math.abs(x);",
            "M.abs",
            "`Math`",
        ),
        (
            "Array.prototype.at = () => 0; export const f = (xs: number[]) => xs.at(0);",
            "Array.prototype.at",
            "built-in",
        ),
        (
            "Object.getPrototypeOf('').slice = () => ''; export const f = (s: string) => s.slice(1);",
            "Object.getPrototypeOf('').slice",
            "built-in",
        ),
    ]);
}

#[test]
fn impure_and_unknown_constructs() {
    assert_refused(&[
        ("export const f = () => Date.now();", "Date", "not pure"),
        ("export const f = () => Math.random();", "Math.random()", "not pure"),
        ("export const f = (x: any) => x;", "any", "too many values"),
        ("export const f = (d: Date) => d;", "d: Date", "`Date`"),
        ("export const f = (xs: number[]) => [...xs].sort();", "[...xs].sort()", "`sort` on an array"),
        ("export const f = (a: number[], b: number[]) => a === b;", "a === b", "identity"),
        ("export const f = (o: { a: 1; b: 2 }) => Object.keys(o);", "Object.keys(o)", "order"),
        ("import { g } from 'lib'; export const f = (x: number) => g(x);", "g", "comes from `lib`"),
        ("export async function f() { return 1; }", "async function f() { return 1; }", "async"),
        ("export function f(x: number) { var y = x; return y; }", "var y = x;", "`var`"),
        ("export const f = (s: string) => Number(s);", "Number(s)", "a string as a number"),
        (
            "export function f(n: number): unknown { return n > 0 ? [f(n - 1)] : 0; }",
            "n > 0 ? [f(n - 1)] : 0",
            "keeps growing",
        ),
    ]);
}

#[test]
fn reading_a_constant_is_no_change_to_it() {
    for module in [
        "const T = { a: { n: 1 } }; export function f() { const row = { n: T.a.n, tags: [0] }; row.tags.push(1); return row; }",
        "const T = [{ n: 1 }]; export function f() { const out = []; for (const t of T) out.push(t); return out; }",
        "const T = { n: 1 }; export function f() { const copy = { ...T }; copy.n++; return copy; }",
        "const T = [3, 1]; export const sorted = () => [...T].sort(); export const f = () => T[0];",
        "import { z } from 'zod'; const T = ['a'] as const; export const S = z.enum(T); export const f = () => T[0];",
        "import { log } from 'lib'; const T = { n: 1 }; log(T.n); console.log(T); export const f = () => T.n;",
        "const T = [1]; export const f = () => T.reduce((all, n) => { all.push(n); return all; }, [] as number[]);",
        "globalThis.cache ??= new Map(); export const f = (x: number) => Math.abs(x);",
    ] {
        assert_eq!(refusal(&about_f(module)), None, "{module}");
    }
}

#[test]
fn a_change_in_another_file_counts() {
    for change in ["import { T } from './t'; T.n = 2;", "import * as all from './t'; all.T.n = 2;"] {
        let module = "import './other'; import { T } from './t'; export const f = () => T.n;";
        let files = about_f(module).with("t.ts", "export const T = { n: 1 };").with("other.ts", change);
        assert!(refusal(&files).unwrap().1.contains("may change `T`"), "{change}");
    }
}

#[test]
fn broken_files_are_errors_with_a_place() {
    let deep = format!("export const f = {}1{};", "(".repeat(50_000), ")".repeat(50_000));
    let long = format!("export const f = () => 1{};", " + 1".repeat(200_000));
    for (module, words) in [
        ("export const f = (;", "Expression expected"),
        ("export const g = 1;", "no export named `f`"),
        ("import './gone'; export const f = () => 1;", "cannot import `./gone`"),
        (&deep, "levels deep"),
        (&long, "levels deep"),
    ] {
        let errors = about_f(module).spec("m.props.ts").errors.clone();
        assert!(errors.len() == 1 && errors[0].message.contains(words), "{errors:?}");
    }
}

#[test]
fn cycles_end() {
    let circular =
        about_f("export * from './n'; import { B } from './n'; export const A: number = B; export const f = () => A;")
            .with("n.ts", "export * from './m'; import { A } from './m'; export const B: number = A;");
    assert!(refusal(&circular).unwrap().1.contains("in terms of itself"));
    assert!(refusal(&about_f("const A: number = f(); export function f(): number { return A; }")).is_some());
    assert!(refusal(&about_f("export function f() { const a = () => b(), b = () => a(); return a(); }")).is_some());
    assert!(refusal(&about_f("const g = <T>(x: T): number => g([x]); export const f = () => g(1);")).is_some());
}
