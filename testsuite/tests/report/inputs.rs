//! What the generator finds, and what the shrinker makes of it.

use crate::{assert_mentions, project, refuted_by, report, verdict};

/// Each is the parameters, a false `ensures`, and its smallest counterexample.
const FALSE_CLAIMS: &[(&str, &str, &str)] = &[
    ("n: number", "n === n", "NaN"),
    ("n: number", "!Object.is(n, -0)", "-0"),
    ("n: number", "n !== -Infinity", "-Infinity"),
    ("n: number", "!Number.isFinite(n) || n % 1 === 0", "0.1"),
    ("n: number", "!(n > 1234567)", "1234568"),
    ("n: number", "n !== 86400 * 14", "1209600"),
    ("a: number, b: number", "a !== b || !(a > 500)", "501, 501"),
    ("n: bigint", "n < 2n ** 64n", "18446744073709551616n"),
    ("s: string", "s !== 'open sesame'", "\"open sesame\""),
    ("s: string", "[...s].length === s.length", "\"\\ud83d\\ude00\""),
    ("s: string", "!/^[A-Z]{2}-\\d{4}$/.test(s) || s.length !== 7 || s > 'Z'", ""),
    ("a: string, b: string", "a !== b || a.length < 3", "\"aaa\", \"aaa\""),
    ("key: string", "!(key in {})", ""),
    ("o: { a?: number }", "!('a' in o) || o.a !== undefined", "{ a: undefined }"),
    ("o: { a?: number }", "'a' in o", "{}"),
    ("x: string | null | undefined", "x !== null", "null"),
    ("xs: number[]", "xs.length < 5", "[0, 0, 0, 0, 0]"),
    ("xs: number[]", "new Set(xs).size === xs.length", "[0, 0]"),
    ("pair: [boolean, 'a' | 'b']", "!pair[0] || pair[1] === 'a'", "[true, \"b\"]"),
    ("set: Set<number>", "set.size < 2", "new Set([0, 1])"),
    ("map: Map<string, boolean>", "![...map.values()].includes(true)", "new Map([[\"\", true]])"),
    ("table: Record<string, number>", "!Object.hasOwn(table, '__proto__')", "{ [\"__proto__\"]: 0 }"),
    ("at: Date", "at.getUTCFullYear() < 2000", "new Date(946684800000)"),
    ("n = 1", "n !== undefined", ""),
];

#[test]
fn edges_constants_and_coincidences_are_found_and_shrunk() {
    let property = |(at, (parameters, ensures, _)): (usize, &(&str, &str, &str))| {
        let names = parameters.replace(" = 1", "?: number");
        format!("export const p{at} = forall(({parameters}) => 0, {{ ensures: ({names}) => {ensures} }});\n")
    };
    let project = project("", &FALSE_CLAIMS.iter().enumerate().map(property).collect::<String>());
    let report = report(&project, &["--samples", "10000"], 1);
    for (at, (_, ensures, smallest)) in FALSE_CLAIMS.iter().enumerate() {
        let found = refuted_by(&report, &format!("p{at}"));
        assert!(smallest.is_empty() || found == *smallest, "{ensures} shrank to {found}, not {smallest}");
    }
}

/// Each is the parameters, and a `when` that chance alone would seldom meet.
const NARROW: &[(&str, &str)] = &[
    ("n: number", "isIntegerIn(n, 1.7e12, 1.8e12) && n % 1000 === 0"),
    ("n: number", "n < -1e30 || (n > 0.25 && n < 0.2501)"),
    ("r: { from: number; to: number }", "isIntegerIn(r.from, 0, 1e9) && r.to - r.from >= 15 && r.to - r.from <= 16"),
    ("a: { id: string }, b: { id: string }", "a.id.length > 20 && a.id === b.id"),
    ("s: string", "s.startsWith('org-') && s.endsWith('.json') && s.length === 30"),
    ("s: string", "/^[0-9a-f]{8}-[0-9a-f]{4}$/.test(s)"),
    ("code: string, n: number", "['GBP', 'EUR', 'JPY'].includes(code) && n > 0"),
    ("xs: number[]", "xs.length >= 12 && xs.every((x) => isIntegerIn(x, 100, 200))"),
    ("xs: number[], at: number", "isIntegerIn(at, 3, xs.length - 1)"),
    ("n: number", "JSON.stringify(n).length > 0 && Number.isInteger(n) && n >= 4000 && n <= 9000"),
    ("n?: number | null", "typeof n === 'number' && isIntegerIn(n, 5e6, 6e6)"),
    ("xs: number[]", "xs.length >= 4 && xs.every((x, i) => i === 0 || x > xs[i - 1])"),
    ("s: string", "JSON.stringify(s).length > 0 && /^[a-z]{6}@[a-z]{3}\\.com$/.test(s)"),
];

#[test]
fn when_steers_the_inputs() {
    let property = |(at, (parameters, when)): (usize, &(&str, &str))| {
        format!(
            "export const p{at} = forall(({parameters}) => 0, {{ when: ({parameters}) => {when}, ensures: () => true }});\n"
        )
    };
    let report =
        report(&project("", &NARROW.iter().enumerate().map(property).collect::<String>()), &["--samples", "1000"], 0);
    for (at, (_, when)) in NARROW.iter().enumerate() {
        let spec = verdict(&report, &format!("p{at}"), "TESTED");
        assert!(spec["inputs"] == 1000 && spec["distinct"].as_u64() > Some(200), "{when}: {spec:#}");
    }
}

#[test]
fn inputs_too_large_to_finish_are_left_out_and_said_to_be() {
    let project = project(
        "export function count(n: number) { const all: number[] = []; for (let i = 0; i < n; i++) all.push(i); return all; }",
        "export const p = forall(m.count, { when: (n) => isIntegerIn(n, 0), ensures: (n) => m.count(n).length === n });",
    );
    assert_mentions(&verdict(&report(&project, &[], 0), "p", "TESTED")["notes"], "runs long");
}

#[test]
fn the_seed_decides_the_report_and_the_jobs_do_not() {
    let project = eutaxy_testsuite::Scratch::copy_of("testsuite/cases/specs/core");
    let first = report(&project, &["--jobs", "1"], 1);
    assert_eq!(first, report(&project, &["--jobs", "4", "--seed", "report"], 1));
    let distinct = |report: &serde_json::Value| {
        report["specs"].as_array().unwrap().iter().map(|spec| spec["distinct"].clone()).collect::<Vec<_>>()
    };
    assert_ne!(distinct(&first), distinct(&report(&project, &["--seed", "other"], 1)));
}
