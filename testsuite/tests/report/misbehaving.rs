//! User code that does not come back, or not quietly.

use eutaxy_testsuite::Scratch;
use serde_json::Value;

use crate::{add_module, assert_mentions, command, verdict};

/// One module for each: its property's name, what it does at load, and the body of its function.
fn run(modules: &[(&str, &str, &str)], limit_ms: u32, code: i32) -> Value {
    let project = Scratch::new();
    for (name, at_load, body) in modules {
        let properties = format!(
            "export const {name} = forall(m.f, {{ ensures: (n) => m.f(n) !== 'never' }});
             export const after_{name} = forall(m.f, {{ ensures: () => true, when: (n) => n === 0 }});"
        );
        add_module(
            &project,
            name,
            &format!("{at_load}\nexport function f(n: number): unknown {{ {body} }}"),
            &properties,
        );
    }
    let outcome = command(&project, &["--json"]).env("EUTAXY_MODULE_LIMIT_MS", limit_ms.to_string()).run().expect(code);
    assert_eq!(outcome.stderr, "");
    outcome.json()
}

#[test]
fn an_exit_or_a_failure_to_load_costs_only_its_own_properties() {
    let report = run(
        &[
            ("exits", "", "if (n === 1) process.exit(0);"),
            ("killed", "", "if (n === 1) process.kill(process.pid, 'SIGKILL');"),
            ("throwsAtLoad", "throw new Error('no config');", ""),
            ("exitsAtLoad", "process.exit(7);", ""),
            ("neverSettles", "await new Promise(() => {});", ""),
            ("noPackage", "import 'not-installed';", ""),
            ("hoards", "", "const all = []; while (n === 1) all.push(new Array(1e6).fill(Math.random()));"),
        ],
        600_000,
        0,
    );
    for (property, cause) in [
        ("exits", "on n = 1, it called process.exit(0)"),
        ("killed", "SIGKILL"),
        ("throwsAtLoad", "does not load in Node: it threw Error: no config"),
        ("exitsAtLoad", "process.exit(7)"),
        ("neverSettles", "never settles"),
        ("noPackage", "noPackage.ts:1: Could not resolve"),
        ("hoards", "out of memory"),
    ] {
        assert_mentions(verdict(&report, property, "UNKNOWN")["reason"].as_str().unwrap(), cause);
    }
    for property in ["after_exits", "after_killed", "after_hoards"] {
        verdict(&report, property, "TESTED");
    }
}

#[test]
fn an_endless_loop_is_stopped() {
    // On a busy machine the limit can pass before the input is named.
    let report = run(&[("spins", "", "while (n !== 0) n -= 1;"), ("spinsAtLoad", "for (;;);", "")], 1_500, 0);
    assert_mentions(&verdict(&report, "spins", "UNKNOWN")["reason"], " over ");
    assert_mentions(&verdict(&report, "spinsAtLoad", "UNKNOWN")["reason"], "needed over 1.5 s");
}

#[test]
fn noise_and_leftover_work_change_nothing() {
    let modules = [
        (
            "floods",
            "console.log('{');",
            "console.log('x'.repeat(1e4)); process.stdout.write('{'); process.stderr.write('!');",
        ),
        ("rearms", "const again = () => setTimeout(again, 1); again(); setInterval(() => {}, 1);", ""),
        ("rejects", "void Promise.reject(new Error('late'));", "return Promise.reject(new Error('later'));"),
        ("awaits", "await new Promise((done) => setTimeout(done, 1));", ""),
        ("cyclic", "", "const o: any = { n }; o.o = o; return o;"),
        (
            "object",
            "import { DurableObject } from 'cloudflare:workers'; export class Room extends DurableObject {}",
            "",
        ),
        (
            "hashes",
            "import { createHash } from 'node:crypto';",
            "return createHash('sha1').update(`${n}`).digest('hex');",
        ),
    ];
    let report = run(&modules, 600_000, 0);
    for (property, ..) in modules {
        verdict(&report, property, "TESTED");
    }
}

#[test]
fn a_failure_that_needs_earlier_calls_says_so() {
    let report = run(&[("counts", "let calls = 0;", "return ++calls > 50 ? 'never' : n;")], 600_000, 1);
    assert_mentions(&verdict(&report, "counts", "REFUTED")["notes"], "not when run again by itself");
}

#[test]
fn endless_recursion_and_odd_throws_are_failures() {
    let modules = [("recurs", "", "return [f(n)];"), ("throwsNull", "", "throw Object.create(null);")];
    let report = run(&modules, 600_000, 1);
    assert_mentions(&verdict(&report, "recurs", "REFUTED")["counterexample"]["error"], "Maximum call stack");
    verdict(&report, "throwsNull", "REFUTED");
}
