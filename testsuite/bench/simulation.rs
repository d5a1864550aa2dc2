//! `check` beside a bare loop over the same Worker in Cloudflare's Vitest plugin.
//!
//! Each of our runs is a new schedule, with faults, retries and invariants. The bare loop repeats one
//! fault-free run, with the cheapest reset that is still correct.

use eutaxy_host::wrangler;
use eutaxy_testsuite::{Invocation, Outcome, Scratch, eutaxy, node_bin};
use serde_json::Value;

use crate::row::{Row, median_ms};

const WARM_UP_MS: u32 = 2000;
const MEASURE_MS: u32 = 4000;

/// A Worker, a scenario on it whose bounds are too wide to be used up, and its bare loop.
struct Workload {
    project: Scratch,
    main: &'static str,
    scenario: &'static str,
    bare_test: &'static str,
}

pub fn queue_and_d1() -> Vec<Row> {
    let ledger = ledger();
    let rate = ledger.rate_row("Queue and D1", Some(20.0));
    ledger.project.replace("worker.ts", "`capture:${paymentId}`", "crypto.randomUUID()");
    let ours = median_ms(5, || drop(ledger.check(&[]).expect(1)));
    let bare = median_ms(3, || drop(ledger.bare_loop(0)));
    vec![rate, Row::lower("Queue and D1: start to a shrunk violation, against one test", "ms", ours, bare, Some(8.0))]
}

pub fn durable_object() -> Vec<Row> {
    let stock = Workload::new("testsuite/bench/projects/stock", "worker.ts", "wide.sim.ts", "object.test.ts");
    vec![stock.rate_row("Hono and a Durable Object", Some(5.0))]
}

pub fn agent() -> Vec<Row> {
    let room = Workload::new("testsuite/cases/sim/agent-room", "worker.fixed.ts", "fixed.sim.ts", "agent.test.ts");
    room.project.replace("scenario.ts", r#"faultsAt: [{ target: "Fetch:moderation" }]"#, "maxFaultsPerRun: 3");
    vec![room.rate_row("Agent", None)]
}

pub fn workflow() -> Vec<Row> {
    let jobs =
        Workload::new("testsuite/cases/sim/workflow-debit", "worker.fixed.ts", "fixed.sim.ts", "workflow.test.ts");
    jobs.project.replace("scenario.ts", "maxFaultsPerRun: 2", "maxFaultsPerRun: 6, maxRedeliveries: 3");
    vec![jobs.rate_row("Workflow", None)]
}

pub fn lambda() -> Vec<Row> {
    let ledger = Workload::new("examples/sqs-ledger", "worker.ts", "wide.sim.ts", "bare.ts");
    ledger.project.copy_in("testsuite/bench/projects/lambda", "");
    let bare =
        Invocation::from(node_bin("node")).args([ledger.bare_test, &MEASURE_MS.to_string()]).dir(&ledger.project);
    let bare = bare.run().expect(0).stdout.trim().parse().expect("the bare loop prints its rate");
    let name = "Lambda, SQS and DynamoDB: schedules, against a bare loop on an emulator over HTTP";
    vec![Row::higher(name, "runs/s", ledger.steady_rate(&[]), bare, Some(5.0))]
}

pub fn jobs() -> Vec<Row> {
    let ledger = ledger();
    let [one, two] = ["1", "2"].map(|jobs| ledger.steady_rate(&["--jobs", jobs]));
    vec![Row::higher("Queue and D1: two jobs, against one", "runs/s", two, one, Some(1.6))]
}

fn ledger() -> Workload {
    Workload::new("testsuite/bench/projects/ledger", "worker.ts", "wide.sim.ts", "queue.test.ts")
}

impl Workload {
    fn new(folder: &str, main: &'static str, scenario: &'static str, bare_test: &'static str) -> Workload {
        let project = Scratch::copy_of(folder);
        project.copy_in("testsuite/bench/projects/bare", "");
        Workload { project, main, scenario, bare_test }
    }

    fn rate_row(&self, name: &str, goal: Option<f64>) -> Row {
        let printed = self.bare_loop(MEASURE_MS).stdout;
        let bare = printed.lines().find_map(|line| line.strip_prefix("runs per second: ")?.parse().ok());
        let name = format!("{name}: schedules, against a bare Vitest loop");
        Row::higher(&name, "runs/s", self.steady_rate(&[]), bare.expect("the bare loop prints its rate"), goal)
    }

    /// What a longer search adds to a shorter one, so that start-up and warm-up cancel out.
    fn steady_rate(&self, flags: &[&str]) -> f64 {
        let [short, long] = [WARM_UP_MS, WARM_UP_MS + MEASURE_MS].map(|budget| {
            let report = self.check(&[flags, &["--budget-ms", &budget.to_string()]].concat()).expect(0).json();
            let reached = &report["verdict"]["reached"];
            assert_ne!(reached["exhaustive"]["complete"], true, "the bounds were used up; widen them");
            let number = |field: &str| reached.get(field).and_then(Value::as_f64).expect("a count");
            (number("runs"), number("elapsedMs"))
        });
        (long.0 - short.0) * 1000.0 / (long.1 - short.1)
    }

    fn check(&self, flags: &[&str]) -> Outcome {
        eutaxy(["check", self.scenario, "--json", "--no-regression"]).args(flags).dir(&self.project).run()
    }

    fn bare_loop(&self, measure_ms: u32) -> Outcome {
        Invocation::from(node_bin("vitest"))
            .args(["run", self.bare_test, "--reporter=default"])
            .env("BARE_CONFIG", wrangler::find_in(&self.project).expect("the project has a config"))
            .env("BARE_MAIN", self.project.join(self.main))
            .env("BARE_MEASURE_MS", measure_ms.to_string())
            .dir(&self.project)
            .run()
            .expect(0)
    }
}
