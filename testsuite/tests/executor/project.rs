//! A throwaway project with a database, a queue and its dead-letter queue.

use eutaxy_testsuite::{Outcome, Scratch, eutaxy};
use serde_json::Value;

const CONFIG: &str = r#"{
  "name": "test", "main": "worker.js", "compatibility_date": "2026-10-01",
  "d1_databases": [{ "binding": "DB", "database_id": "db" }],
  "queues": {
    "producers": [{ "binding": "JOBS", "queue": "jobs" }],
    "consumers": [{ "queue": "jobs", "max_retries": 3, "dead_letter_queue": "dead" }, { "queue": "dead" }]
  },
  "ai": { "binding": "AI" }
}"#;

/// Names that every scenario can use, beside the API.
const PRELUDE: &str = r#"
import {
  atLeastOnce, atMost, atMostOncePerKey, cron, d1Param, d1Read, d1Rows, d1Schema, d1Seed, d1Write, defineScenario, envVar,
  everyRow, external, fetchCall, http, httpResponse, invariant, queue, queueAck, queueSend, refines, secret, sometimes,
  callee, kvNamespace, kvOp, kvRows, r2Bucket, r2Op, r2Rows, rpc, rpcResponse, service, serviceCall, stepFaults, workflow,
  workflowRows, workflowStep,
} from "eutaxy/cloudflare";
const get = http([{ path: "/" }], { retries: 0 });
const notes = (run) => run.rows(d1Rows("DB", "notes")).map((row) => row.text).join(" ");
const answers = (run) => run.events.map((event) => event.response?.body);
"#;

/// The part of that which suits any platform.
pub const PREDICATES: &str = r#"
const noFaults = { maxFaultsPerRun: 0 };
const only = (...faults) => ({ faults });
const always = (look, expected) =>
  invariant("always", (run) => JSON.stringify(look(run)) === JSON.stringify(expected) || JSON.stringify(look(run)) || "undefined");
/** Over all runs, `look` gives each of `expected`, and nothing else. */
const exactly = (look, ...expected) => [
  invariant("nothing else", (run) => expected.includes(look(run)) || `unexpected: ${look(run)}`),
  ...expected.map((value) => sometimes(`reaches ${value}`, (run) => look(run) === value)),
];
"#;

/// What every Worker can import from `./note.js`.
const NOTE: &str = r#"
export const note = (env, text) => env.DB.prepare("INSERT INTO notes (text) VALUES (?)").bind(String(text)).run();
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
"#;

pub struct Project(pub Scratch);

impl Project {
    /// `scenario` is the fields of `defineScenario`'s argument. The Worker's own text starts on line 2.
    pub fn new(worker: &str, scenario: &str) -> Project {
        let files = Scratch::new();
        files.write("wrangler.json", CONFIG).write("note.js", NOTE);
        files.write("migrations/0001.sql", "CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT);");
        files.write("worker.js", format!("import {{ note, sleep }} from './note.js';\n{worker}"));
        files.write("test.sim.ts", format!("{PRELUDE}{PREDICATES}\nexport default defineScenario({{ {scenario} }});"));
        Project(files)
    }

    /// A Worker whose `fetch` has this body, with `request`, `env` and `ctx` in scope.
    pub fn fetch(body: &str, scenario: &str) -> Project {
        Project::new(&format!("export default {{ async fetch(request, env, ctx) {{ {body} }} }};"), scenario)
    }

    pub fn with(self, path: &str, contents: impl AsRef<[u8]>) -> Project {
        self.0.write(path, contents);
        self
    }

    /// Adds fields to the wrangler config.
    pub fn configured(self, fields: &str) -> Project {
        self.0.replace("wrangler.json", r#""name": "test","#, &format!(r#""name": "test", {fields},"#));
        self
    }

    pub fn check(&self, flags: &[&str]) -> Outcome {
        self.check_runs(600, flags)
    }

    pub fn check_runs(&self, runs: u32, flags: &[&str]) -> Outcome {
        let limits =
            ["--max-runs", &runs.to_string(), "--budget-ms", "600000", "--jobs", "1", "--no-regression", "--json"];
        eutaxy(["check", "test.sim.ts"]).args(limits).args(flags).dir(&self.0).run()
    }

    #[track_caller]
    pub fn holds(&self) -> Value {
        self.verdict(0)
    }

    #[track_caller]
    pub fn is_violated(&self) -> Value {
        self.verdict(1)
    }

    #[track_caller]
    pub fn is_unsupported(&self, cause: &str, reason: &str) -> Value {
        let verdict = self.verdict(2);
        assert_eq!(verdict["cause"], cause, "{verdict}");
        assert!(verdict["reason"].as_str().unwrap().contains(reason), "{verdict}");
        verdict
    }

    #[track_caller]
    pub fn is_refused(&self, message: &str) {
        let report = self.check(&[]).expect(3).json();
        assert!(report["error"]["message"].as_str().unwrap().contains(message), "{report}");
    }

    #[track_caller]
    fn verdict(&self, code: i32) -> Value {
        let outcome = self.check(&[]);
        let mut verdict = outcome.json()["verdict"].take();
        let summary = [&verdict["violation"], &verdict["schedule"], &verdict["reason"], &outcome.json()["error"]]
            .map(Value::to_string);
        assert_eq!(outcome.code, code, "{}", summary.join("\n"));
        verdict.take()
    }
}
