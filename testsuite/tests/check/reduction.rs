//! `--exhaustive` against the unreduced search, which is the default one left to finish.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use eutaxy_ir::Value;
use eutaxy_report::Source;
use eutaxy_sim::protocol::{Batch, BatchReply, Description, Picked};
use eutaxy_sim::{CompiledCore, Ending, Executor, Live, Method, Options, Platform};
use fastrand::Rng;
use serde_json::json;

use crate::{check, project, seeds, verdict};

/// They always hold. Their probes bring back each table and each response.
const WATCHERS: &str = r#"
    ...["a", "b"].map((table) => e.references(table, e.d1Rows("DB", table), "", e.d1Rows("DB", table), "")),
    e.references("files", e.r2Rows("FILES"), "text", e.r2Rows("FILES"), "text"),
    e.atLeastOnce("answers", e.httpResponse("/"), "result.body", []),"#;

const STEPS: [&str; 9] = [
    r#"seen += (await env.DB.prepare("SELECT total(n) AS n FROM TABLE").first("n"));"#,
    r#"await sql("INSERT INTO TABLE VALUES (?, ?)", body.id, seen);"#,
    r#"await sql("UPDATE TABLE SET n = n * 2 + ? WHERE id = 'KEY'", seen);"#,
    r#"seen += (await sql("DELETE FROM TABLE WHERE n > 1")).meta.changes;"#,
    r#"await env.FILES.put("KEY", `${body.id}${seen}`);"#,
    r#"seen += (await env.FILES.head("KEY")) ? 10 : 0;"#,
    r#"if (seen % 2) await env.FILES.delete("KEY");"#,
    r#"await env.FILES.head("none"); seen += ++memory;"#,
    r#"await env.FILES.head("none"); seen += Date.now() % 100;"#,
];

/// Notes how each run ends.
struct Watched<T> {
    inner: T,
    ends: Arc<Mutex<BTreeSet<String>>>,
}

impl Platform for Watched<&Live> {
    fn start(&self) -> Result<Box<dyn Executor>> {
        Ok(Box::new(Watched { inner: self.inner.start()?, ends: self.ends.clone() }))
    }

    fn locate(&self, site: &str) -> Option<Source> {
        self.inner.locate(site)
    }

    fn compile(&self, module: u32, function: &str) -> Option<CompiledCore> {
        self.inner.compile(module, function)
    }
}

impl Executor for Watched<Box<dyn Executor>> {
    fn describe(&mut self) -> Result<Description> {
        self.inner.describe()
    }

    fn run(&mut self, batch: Batch) -> Result<Option<BatchReply>> {
        let reply = self.inner.run(batch)?;
        let unordered = |picked: &Vec<Picked>| {
            picked.iter().map(|it| format!("{} {:?}", it.by, it.values)).collect::<BTreeSet<_>>()
        };
        let ends = reply.iter().flat_map(|reply| &reply.outcomes);
        let ends = ends.map(|outcome| format!("{:?}", outcome.picked.iter().map(unordered).collect::<Vec<_>>()));
        self.ends.lock().unwrap().extend(ends);
        Ok(reply)
    }

    fn decide(&mut self, module: u32, function: &str, args: &[Value]) -> Result<Ending> {
        self.inner.decide(module, function, args)
    }
}

fn end_states(scenario: &Path, method: Method) -> BTreeSet<String> {
    let live = Live::prepare(scenario, &Default::default(), |_, _| None).unwrap();
    let watched = Watched { inner: &live, ends: Arc::default() };
    let options = Options { method, budget_ms: Some(600_000), jobs: 1, ..Options::new("seed") };
    let verdict = eutaxy_sim::check(&watched, "random", &options, &()).unwrap().verdict;
    assert!(verdict.reached.exhaustive.is_some_and(|it| it.complete), "{verdict:?}");
    std::mem::take(&mut watched.ends.lock().unwrap())
}

#[test]
fn the_reduced_search_reaches_the_same_end_states_and_verdicts() {
    for seed in seeds(2) {
        let mut random = Rng::with_seed(seed);
        let has_faults = seed % 2 == 1;
        let mut steps = |count: usize| -> String {
            let mut step = || {
                STEPS[random.usize(..STEPS.len())]
                    .replace("TABLE", ["a", "a", "b"][random.usize(..3)])
                    .replace("KEY", ["k", "k", "l"][random.usize(..3)])
            };
            (0..count).map(|_| step()).collect()
        };
        let length = if has_faults { 1 } else { 2 };
        let (first, second) = (steps(length), steps(length));
        let handler = format!(
            "let seen = 1;\nif (body.id === \"x\") {{ {first} }} else {{ {second} }}\nreturn Response.json(seen);"
        );
        let fault = ["crash_after", "ambiguous", "crash_before", "evict"][random.usize(..4)];
        let fields = format!(
            r#"setup: [e.d1Seed("DB", {{ a: [{{ id: "k", n: 1 }}, {{ id: "l", n: 2 }}] }})],
            bounds: {{ maxConcurrentInvocations: 2, maxFaultsPerRun: {}, faults: ["{fault}"] }}, invariants: [{WATCHERS} /* more */]"#,
            u8::from(has_faults)
        );
        let project = project(&handler, &fields);
        project.replace("worker.ts", "export default", "let memory = 0;\nexport default");
        let scenario = project.join("a.sim.ts");
        assert_eq!(
            end_states(&scenario, Method::Exhaustive),
            end_states(&scenario, Method::Guided),
            "seed {seed}: {fault} {handler}"
        );

        let even = r#"e.invariant("even", (run) => run.events.reduce((sum, it) => sum + Number(it.response?.body), 0) % 2 !== 1)"#;
        project.replace("a.sim.ts", "/* more */", even);
        let code =
            |flags: &[&str]| check(&project, "a.sim.ts", 100_000).args(flags).args(["--no-regression"]).run().code;
        assert_eq!(code(&["--exhaustive"]), code(&[]), "seed {seed}: {fault} {handler}");
    }
}

#[test]
fn the_unreduced_count_is_the_binomial() {
    let handler = r#"await env.FILES.put(body.id + 1, ""); await env.FILES.put(body.id + 2, "");"#;
    let fields = r#"invariants: [e.atMostOncePerKey("once", e.r2Op("FILES"), "args.key")],
        bounds: { maxConcurrentInvocations: 2, maxFaultsPerRun: 0 }"#;
    let reached = verdict(check(&project(handler, fields), "a.sim.ts", 5_000), 0)["reached"].take();
    // Each request has six turns: its start, two for each write, and its response.
    let twelve_choose_six = (7..=12).product::<u64>() / (1..=6).product::<u64>();
    assert_eq!(reached["exhaustive"], json!({ "complete": true, "schedules": twelve_choose_six }));
    assert_eq!(reached["runs"], twelve_choose_six);
}

#[test]
fn writes_to_keys_of_their_own_need_few_schedules() {
    let handler = r#"for (const part of [1, 2, 3]) await env.FILES.put(`${body.id}/${part}`, "");"#;
    let fields = r#"drive: posts({ id: "a" }, { id: "b" }, { id: "c" }, { id: "d" }),
        invariants: [e.atMostOncePerKey("once", e.r2Op("FILES"), "args.key")],
        bounds: { maxConcurrentInvocations: 4, maxFaultsPerRun: 0 }"#;
    let reached = verdict(check(&project(handler, fields), "a.sim.ts", 99).args(["--exhaustive"]), 0)["reached"].take();
    assert_eq!(reached["exhaustive"]["complete"], true);
}
