//! Generated regression tests and `eutaxy/vitest`, from the installed package, under real Vitest.

use std::collections::BTreeMap;

use eutaxy_testsuite::{Invocation, Scratch, eutaxy, node_bin};
use serde_json::Value;

use crate::package::INSTALLED;

const CONFIG: &str = r#"
import { cloudflareTest } from "@cloudflare/vitest-plugin";
import { eutaxy } from "eutaxy/vitest";

const cloudflare = () => cloudflareTest({ miniflare: { compatibilityDate: "2026-10-01" }, remoteBindings: false });
const project = (name, plugins, include) => ({ plugins, test: { name, include, testTimeout: 600_000 } });
export default {
  test: {
    projects: [
      project("node", [], ["*/*.test.ts"]),
      project("workerd", [cloudflare(), eutaxy()], ["*/*.test.ts"]),
      project("no-plugin", [cloudflare()], ["fixed/*.test.ts"]),
    ],
  },
};
"#;

const OWN_TESTS: &str = r#"
import { expect, test } from "vitest";
import { check, expectHolds, replay } from "eutaxy/vitest";

test("own tests", async () => {
  const options = { maxRuns: 60, budgetMs: 600_000, seed: "-a seed" };
  const found = await check("bug/bug.sim.ts", options);
  expect(found.verdict).toMatchObject({ kind: "VIOLATED", seed: "-a seed" });
  expect(found.regressionTest).toBeUndefined();
  expect((await replay("bug/bug.sim.ts", found)).verdict.violation).toEqual(found.verdict.violation);
  await expectHolds("bug/fixed.sim.ts", options);
  await expect(check("gone.sim.ts")).rejects.toThrow("gone.sim.ts");
  await expect(check("bug/bug.sim.ts", { maxruns: 1 })).rejects.toThrow("unknown option maxruns");
});
"#;

const INSERT: &str = "      await env.DB.prepare(";

#[test]
fn a_generated_test_is_red_on_the_bug_and_green_on_the_fix() {
    let project = Scratch::new();
    project.copy_in(INSTALLED.join("node_modules/eutaxy"), "node_modules/eutaxy");
    project
        .write("package.json", r#"{ "type": "module" }"#)
        .write("vitest.config.ts", CONFIG)
        .write("own/own.test.ts", OWN_TESTS);
    for folder in ["bug", "fixed", "edited"] {
        project.copy_in("examples/payments-queue", folder);
        eutaxy(["check", "bug.sim.ts", "--budget-ms", "600000"]).dir(project.join(folder)).run().expect(1);
    }
    project.write("fixed/worker.ts", project.read("fixed/worker.fixed.ts"));
    project.replace(
        "edited/worker.ts",
        INSERT,
        &format!("{INSERT}\"SELECT count(*) FROM ledger\").first();\n{INSERT}"),
    );

    let run = Invocation::from(node_bin("vitest")).args(["run", "--reporter=json", "--outputFile=results.json"]);
    let outcome = run.dir(&project).run().expect(1);
    let results: Value = serde_json::from_str(&project.read("results.json")).unwrap_or_else(|_| panic!("{outcome:?}"));
    let mut seen = BTreeMap::<_, Vec<_>>::new();
    for file in results["testResults"].as_array().unwrap() {
        let folder = file["name"].as_str().unwrap().rsplit('/').nth(1).unwrap();
        let test = &file["assertionResults"][0];
        let failure = test["failureMessages"][0].as_str().unwrap_or_default();
        seen.entry(folder).or_default().push(match test["status"].as_str() {
            Some("passed") => "green",
            _ if failure.contains("a payment is recorded at most once") => "red",
            _ if failure.contains("plugins: [cloudflareTest(...), eutaxy()]") => "needs the plugin",
            _ => panic!("{file:#}\n{}", outcome.stderr),
        });
    }
    seen.values_mut().for_each(|statuses| statuses.sort_unstable());
    let expected = [
        ("bug", vec!["red"; 2]),
        ("edited", vec!["red"; 2]),
        ("fixed", vec!["green", "green", "needs the plugin"]),
        ("own", vec!["green"; 2]),
    ];
    assert_eq!(seen, BTreeMap::from(expected), "{}", outcome.stderr);
}
