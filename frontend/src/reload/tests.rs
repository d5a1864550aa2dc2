use super::*;

const PRELUDE: &str = "var __name = (f) => f;\n";

fn reload(code: &str, packages: &[String]) -> Reloadable {
    let is_library = |path: &str| path.ends_with(".js").then(|| path.starts_with("node_modules/"));
    make_reloadable(&Bundle { code, imports: &[], is_library: &is_library, packages }).unwrap()
}

fn is_stateless(worker: &str) -> bool {
    reload(&format!("{PRELUDE}// worker.js\n{worker}"), &[]).code.contains("stateless: true")
}

#[test]
fn constants_functions_and_tables_that_are_only_read_are_no_state() {
    for worker in [
        "var LIMIT = 5 * 60; var NAME = `n${LIMIT}`; function f(x) { x.total += LIMIT; let n = 0; n++; }",
        "var handler = { async fetch(request, env) { await env.DB.put(1); } }; __export(ns, { default: () => handler });",
        "var RATES = { a: 1 }; var KINDS = ['a']; function f(k) { for (const x of KINDS); return KINDS.includes(k) && RATES[k]; }",
        "var ID = /^a+$/; var encoder = new TextEncoder(); var f = __name(() => ID.test(''), 'f');",
        "var Room = class extends Base { static { __name(this, 'Room'); } n = 0; add() { this.n++; } };",
    ] {
        assert!(is_stateless(worker), "{worker}");
    }
}

#[test]
fn anything_that_could_outlive_an_invocation_is_state() {
    for worker in [
        "var count = 0; function f() { count++; }",
        "var count = 0; function f() { [count] = [1]; }",
        "var count = 0; function f(all) { for (count of all); }",
        "var client; function f() { client ??= 1; }",
        "var cache = new Map();",
        "var made = make();",
        "var seen = []; function f(x) { seen.push(x); }",
        "var seen = []; function f(x) { seen?.push(x); }",
        "var seen = {}; function f(x) { seen[x] = true; }",
        "var seen = {}; function f(x) { delete seen[x]; }",
        "var seen = {}; function f() { remember(seen); }",
        "var seen = {}; function f() { return { seen }; }",
        "var seen = { inner: [] };",
        "var handler = { n: 0, fetch() { this.n++; } };",
        "function f() { f.calls = 1; }",
        "function f() { Object.assign(f, { calls: 1 }); }",
        "var Pool = class { static shared = []; };",
        "var Pool = class { static get() { return (this.shared ??= 1); } };",
        "var WORD = /a/g;",
        "function f(c) { c.env.cached = 1; }",
        "function f() { globalThis.cache ??= {}; }",
    ] {
        assert!(!is_stateless(worker), "{worker}");
    }
}

#[test]
fn every_line_is_kept_whole_and_can_be_traced() {
    let code = "// a.js\nimport {\n  x as y\n} from \"node:x\";\nvar a = `\n// node_modules/fake.js\n`;\n\
                // node_modules/b.js\nvar b = 2;\nexport {\n  a as entry\n};\n";
    let Reloadable { code: output, lines } = reload(code, &["b".to_owned()]);
    let kept =
        output.lines().zip(lines).filter_map(|(text, line)| Some((text, line?))).filter(|(text, _)| !text.is_empty());
    let order: Vec<u32> =
        kept.inspect(|&(text, line)| assert_eq!(Some(text), code.lines().nth(line as usize))).map(|it| it.1).collect();
    // Once in order, then the library ahead of the user's module.
    assert_eq!(order, [0, 4, 5, 6, 7, 8, 7, 8, 0, 4, 5, 6]);
    assert!(output.contains(r#"const y = __eutaxy.load("node:x")["x"];"#), "{output}");
}
