//! The ways in which people write Workers.

use crate::project::Project;

fn answering(expected: &str) -> String {
    format!("drive: get, bounds: noFaults, invariants: [always(answers, [{expected}])]")
}

#[test]
fn imported_env_and_wait_until_with_top_level_await() {
    let worker = r#"
        import { env, waitUntil, WorkerEntrypoint } from "cloudflare:workers";
        const { DB, GREETING } = env;
        const { suffix } = await import("./lazy.js");
        export default class extends WorkerEntrypoint {
          fetch() {
            waitUntil(note({ DB }, "later"));
            return Response.json([GREETING + suffix, this.env.LIMITS.max, process.env.GREETING, env.EXTRA]);
          }
        }"#;
    let scenario = r#"
        drive: get, bounds: noFaults, setup: [envVar("EXTRA", [1])],
        invariants: [always((run) => [answers(run), notes(run)], [[["hi!", 3, "hi", [1]]], "later"])]"#;
    let project = Project::new(worker, scenario).with("lazy.js", "export const suffix = await Promise.resolve('!');");
    project.configured(r#""vars": { "GREETING": "hi", "LIMITS": { "max": 3 } }"#).holds();
}

#[test]
fn text_data_and_wasm_imports_with_alias_and_define() {
    // Exports `add`, of two 32-bit integers.
    let wasm = b"\0asm\x01\0\0\0\x01\x07\x01\x60\x02\x7f\x7f\x01\x7f\x03\x02\x01\0\x07\x07\x01\x03add\0\0\x0a\x09\x01\x07\0\x20\0\x20\x01\x6a\x0b";
    let worker = r#"
        import page from "./page.html";
        import readme from "./notes/read me.md";
        import bytes from "./table.bin";
        import module from "./add.wasm?module";
        import data from "./data.json";
        import aliased from "somewhere";
        const compiled = new Function("a", "return a * 2");
        const again = new WebAssembly.Module(bytes);
        export default { async fetch() {
          const { exports } = await WebAssembly.instantiate(module);
          let later = "refused";
          try { later = new Function("return 'allowed'")(); } catch {}
          const sum = exports.add(1, new WebAssembly.Instance(again).exports.add(1, 1));
          return Response.json([page, readme, bytes instanceof ArrayBuffer, sum, data.n, aliased, VERSION, compiled(4), later]);
        } };"#;
    Project::new(worker, &answering(r##"["<p>", "# Hi", true, 3, 5, "local", "v2", 8, "refused"]"##))
        .with("page.html", "<p>")
        .with("notes/read me.md", "# Hi")
        .with("table.bin", wasm)
        .with("add.wasm", wasm)
        .with("data.json", r#"{ "n": 5 }"#)
        .with("local.js", "export default 'local';")
        .configured(r#""rules": [{ "type": "Text", "globs": ["**/*.md"], "fallthrough": true }]"#)
        .configured(r#""alias": { "somewhere": "./local.js" }, "define": { "VERSION": "'v2'" }"#)
        .holds();
}

#[test]
fn node_modules_commonjs_and_the_workers_own_async_context() {
    let worker = r#"
        import { AsyncLocalStorage } from "node:async_hooks";
        import { setTimeout as wait } from "node:timers/promises";
        import { promisify } from "node:util";
        import { gzip, gunzipSync } from "node:zlib";
        import legacy from "./legacy.cjs";
        const user = new AsyncLocalStorage();
        export default { fetch: (request, env) => user.run("ann", async () => {
          await note(env, "a");
          await wait(1000);
          await promisify(setTimeout)(1000);
          await scheduler.wait(1000);
          const inTimer = await new Promise((resolve) => setTimeout(() => resolve(user.getStore()), 1000));
          const text = gunzipSync(await promisify(gzip)("zipped")).toString();
          return Response.json([user.getStore(), inTimer, Math.floor(performance.now() / 1000), text, legacy]);
        }) };"#;
    let legacy = r#"const Emitter = require("events"); module.exports = [new Emitter().listenerCount("x"), require("node:path").join("a", "b")];"#;
    Project::new(worker, &answering(r#"["ann", "ann", 4, "zipped", [0, "a/b"]]"#)).with("legacy.cjs", legacy).holds();
}

#[test]
fn streams_compression_and_html_rewriting_finish_within_a_turn() {
    let worker = r#"
        const { readable, writable } = new TransformStream();
        ctx.waitUntil((async () => {
          const writer = writable.getWriter();
          for (const part of ["<b>one", " two</b>"]) { await note(env, part); await writer.write(new TextEncoder().encode(part)); }
          await writer.close();
        })());
        const pulled = new ReadableStream({ async pull(controller) { await note(env, "pull"); controller.close(); } });
        await new Response(pulled).text();
        const piped = readable.pipeThrough(new CompressionStream("gzip")).pipeThrough(new DecompressionStream("gzip"));
        const rewriter = new HTMLRewriter().on("b", { async element(element) { await note(env, "tag"); element.tagName = "i"; } });
        return rewriter.transform(new Response(piped));"#;
    Project::fetch(worker, &answering(r#""<i>one two</i>""#)).holds();
}

#[test]
fn calls_inside_the_core_are_observed_however_its_functions_are_written() {
    let core = r#"
        export const double = (n: number) => add(n, n);
        export function add(a: number, b: number) { return a + b; }
        function hidden(n: number) { if (n < 0) throw new RangeError("negative"); return n; }
        export { hidden as checked };
        export const LIMIT = 3;
        export class Box { n = 1; }"#;
    let worker = r#"
        import { Box, checked, double, LIMIT } from "./core.ts";
        const add = "a clash of names";
        export default { fetch() {
          try { checked(-1); } catch {}
          return Response.json([double(LIMIT), double.name, double.length, new Box().n, add]);
        } };"#;
    let scenario = r#"
        drive: get, bounds: noFaults, specs: ["./core.ts"],
        invariants: [always((run) => [answers(run), ...["double", "add", "checked"].map((name) => run.effects({ target: `Core:${name}` }).map((entry) => entry.payload))], [
          [[6, "double", 1, 1, "a clash of names"]], [{ args: [3], result: 6 }], [{ args: [3, 3], result: 6 }], [{ args: [-1], error: "negative" }],
        ])]"#;
    let spec = r#"import { forall } from "eutaxy/spec"; import { double } from "./core.ts";
        export const isNumber = forall(double, { ensures: (n) => typeof double(n) === "number" });"#;
    Project::new(worker, scenario).with("core.ts", core).with("core.props.ts", spec).holds();
}

#[test]
fn a_compatibility_date_that_workerd_has_not_reached_still_runs() {
    let project = Project::fetch(
        "return new Response('ok');",
        r#"drive: get, invariants: [always(answers, ["ok"])], bounds: noFaults"#,
    );
    project.0.replace("wrangler.json", "2026-10-01", "2031-01-01");
    project.holds();
}
