//! Projects as people lay them out and save them.

use eutaxy_testsuite::Scratch;
use serde_json::json;

use crate::{IMPORT_SPEC, add_module, project, refuted_by, report, verdict};

#[test]
fn imports_resolve_as_in_typescript_for_the_prover_and_for_node_alike() {
    let project = project(
        "import { a } from './a.js'; import { b } from '@lib/b'; import { c } from './c'; import d from './d.json';
         import { e } from 'shared';
         export const sum = (n: number) => n + a + b + c + d.d + e;",
        "export const p = forall(m.sum, { when: (n) => isIntegerIn(n, 0, 9), ensures: (n) => m.sum(n) === n + 31 });",
    );
    let paths = r#"{ "@lib/*": ["./lib/*"], "eutaxy/spec": ["./gone.ts"], }"#;
    project.write("base.json", format!("\u{feff}{{ // shared\r\n \"compilerOptions\": {{ \"paths\": {paths} }} }}"));
    project.write("tsconfig.json", r#"{ "extends": "./base.json" }"#);
    project.write("a.ts", "export const a = 1;").write("a.js", "export const a = 'stale build output';");
    project.write("lib/b.ts", "import { sum } from '../m'; export const b = 2; export const cycle = () => sum(0);");
    project.write("c/index.ts", "export const c = 4;").write("d.json", r#"{ "d": 8 }"#);
    project.write("packages/shared/package.json", r#"{ "name": "shared", "exports": "./e.ts" }"#);
    project.write("packages/shared/e.ts", "export const e = 16;");
    project.write("node_modules/other/x.props.ts", "not even TypeScript");
    std::os::unix::fs::symlink("../packages/shared", project.join("node_modules/shared")).unwrap();
    verdict(&report(&project, &["--prover", "smt"], 0), "p", "PROVEN");
}

#[test]
fn a_file_saved_on_windows_in_an_odd_folder_gives_the_clean_result() {
    let (module, property) = (
        "// caf\u{e9} \u{1f600}\nexport const label = (n: number) => `a\nb${n}`;\n",
        "/* \u{1f600} */ export const p = forall(m.label, {\n  ensures: (n) => m.label(n).length < 6,\n});\n",
    );
    let clean = report(&project(module, property), &[], 1);
    assert_eq!(verdict(&clean, "p", "REFUTED")["location"]["column"], 23);

    let saved = Scratch::new();
    let folder = "my \"cod\u{e9}\" #1 (copy) 100%";
    for name in ["m.ts", "m.props.ts"] {
        let text = project(module, property).read(name).replace('\n', "\r\n");
        saved.write(format!("{folder}/{name}"), format!("\u{feff}{text}"));
    }
    assert_eq!(report(&saved, &[folder], 1), clean);
    assert_eq!(report(&saved, &[&format!("{folder}/m.props.ts")], 1), clean);
    assert_eq!(report(&saved, &[], 1)["specs"][0]["module"], format!("{folder}/m.ts"));
}

#[test]
fn types_that_only_typescript_can_work_out_come_from_it() {
    let project = Scratch::new();
    project.write("tsconfig.json", r#"{ "compilerOptions": { "module": "preserve", "paths": { "~/*": ["./*"] } } }"#);
    project.write(
        "schema.ts",
        "import { z } from 'zod';
         export const Order = z.object({
           id: z.string().brand('id'), state: z.enum(['open', 'paid']), note: z.string().nullish(),
           lines: z.array(z.object({ cents: z.number(), gift: z.boolean().optional() })),
         });
         export type Order = z.infer<typeof Order>;",
    );
    add_module(
        &project,
        "m",
        "import type { Order } from '~/schema';
         export const owed = (order: Order, tip = 0) =>
           order.state === 'paid' ? 0 : order.lines.reduce((sum, line) => sum + line.cents, tip);",
        "import { Order } from './schema';
         export const parses = forall(m.owed, {
           when: (order) => order.lines.every((line) => Number.isFinite(line.cents)),
           ensures: (order) => Order.safeParse(order).success,
         });
         export const paid = forall(m.owed, { when: (order) => order.state === 'paid', ensures: (order) => m.owed(order) === 0 });
         export const positive = forall(m.owed, { ensures: (order) => !(m.owed(order) < 0) });",
    );
    let report = report(&project, &["--prover", "smt"], 1);
    verdict(&report, "parses", "TESTED");
    verdict(&report, "paid", "PROVEN");
    assert_eq!(refuted_by(&report, "positive"), r#"{ id: "", lines: [{ cents: -1 }], state: "open" }, undefined"#);
    assert_eq!(verdict(&report, "positive", "REFUTED")["counterexample"]["binders"][0]["name"], "order");
}

#[test]
fn a_recursive_schema_is_tested_and_never_proved() {
    let project = project(
        "import { z } from 'zod';
         const Part = z.object({ get parts() { return z.array(Part); } });
         export const depth = (part: z.infer<typeof Part>): number => 1 + Math.max(0, ...part.parts.map(depth));",
        "export const flat = forall(m.depth, { ensures: (part) => m.depth(part) < 2 });
         export const shallow = forall(m.depth, { ensures: (part) => m.depth(part) < 50 });",
    );
    let report = report(&project, &["--prover", "smt"], 1);
    assert_eq!(refuted_by(&report, "flat"), "{ parts: [{ parts: [] }] }");
    verdict(&report, "shallow", "TESTED");
}

#[test]
fn a_spec_file_needs_no_module_and_names_its_function() {
    let project = Scratch::new();
    project.write("lib.ts", "export const negate = (n: number) => -n;");
    let property = "export const twice = forall(flip, { ensures: (n) => Object.is(flip(flip(n)), n) });";
    project.write("laws.props.ts", format!("{IMPORT_SPEC}import {{ negate as flip }} from './lib';\n{property}"));
    let report = report(&project, &[], 0);
    let spec = verdict(&report, "twice", "TESTED");
    assert_eq!(
        (&spec["module"], &spec["function"], &spec["seed"]),
        (&json!("laws.ts"), &json!("negate"), &json!("report"))
    );
}
