//! Lambda, SQS and DynamoDB, with the real AWS SDK in Node.

use eutaxy_testsuite::Scratch;

use crate::project::{PREDICATES, Project};

const SCENARIO_PRELUDE: &str = r#"
import {
  atMost, defineAwsScenario, dynamoRows, dynamoTable, dynamoWrite, envVar, external, fetchCall, invariant, secret, sometimes,
  sqs, sqsDelete, sqsSend,
} from "eutaxy/aws";
const one = sqs("jobs", [{ body: "a" }]);
const notes = (run) => run.effects(dynamoWrite("notes")).map((write) => write.payload.args.Item.text).join(" ");
const tables = [
  dynamoTable("notes", { partitionKey: "text" }),
  dynamoTable("items", {
    partitionKey: "id", sortKey: { name: "n", type: "N" }, indexes: { byTag: { partitionKey: "tag" } },
    items: [{ id: "seed", n: 1, tag: "old" }],
  }),
];
"#;

const HANDLER_PRELUDE: &str = r#"
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { DynamoDBDocument } from "@aws-sdk/lib-dynamodb";
const db = DynamoDBDocument.from(new DynamoDB({}));
const note = (text) => db.put({ TableName: "notes", Item: { text: String(text) } });
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
"#;

fn function(module: &str, scenario: &str) -> Project {
    let files = Scratch::new();
    files.write("handler.js", format!("{HANDLER_PRELUDE}{module}"));
    let scenario = format!(r#"defineAwsScenario({{ worker: {{ entry: "handler.js" }}, setup: tables, {scenario} }})"#);
    files.write("test.sim.ts", format!("{SCENARIO_PRELUDE}{PREDICATES}\nexport default {scenario};"));
    Project(files)
}

#[test]
fn a_partial_failure_counts_only_if_the_report_is_well_formed() {
    let module = r#"
        const reports = { exact: [{ itemIdentifier: "exact" }], unknown: [{ itemIdentifier: "x" }], key: [{ id: "key" }], none: null };
        export async function handler({ Records }) {
          const isFirst = Records[0].attributes.ApproximateReceiveCount === "1";
          return isFirst && Records.length === 2 ? { batchItemFailures: reports[Records[0].messageId] } : undefined;
        }"#;
    let scenario = r#"
        bounds: noFaults,
        drive: ["exact", "unknown", "key", "none"].map((id) => sqs(id, [{ id, body: 1 }, { id: id + "2", body: 2 }], { batchSize: 2 })),
        invariants: Object.entries({ exact: "2 1", unknown: "2 2", key: "2 2", none: "1 1" }).flatMap(([id, together]) => {
          const receives = (run) => [id, id + "2"].map((each) => run.effects({ target: "SQS:" + id, op: "deliver", kind: "snapshot" })
            .filter(({ payload }) => payload.args.messages.some(({ messageId }) => messageId === each)).length).join(" ");
          return [invariant(id, (run) => ["1 1", together].includes(receives(run))), sometimes(id + " together", (run) => receives(run) === together)];
        })"#;
    function(module, scenario).holds();
}

#[test]
fn a_function_that_times_out_is_retried_after_the_visibility_timeout_and_dead_lettered() {
    let module = "export async function handler(_, context) {
        await note(`${Math.round((Date.now() % 3600000) / 1000)}/${Math.round(context.getRemainingTimeInMillis() / 1000)}`);
        await sleep(6000); await note('late'); }";
    let scenario = r#"
        drive: sqs("jobs", [{ body: "a" }], { functionTimeoutMs: 5000, visibilityTimeoutMs: 20000, maxReceiveCount: 2 }), bounds: noFaults,
        invariants: [always((run) => [notes(run), run.effects({ target: "SQS:jobs", op: "dead_letter" }).length, run.events[0].outcome], ["0/5 20/5", 1, "gave_up"])]"#;
    function(module, scenario).holds();
}

#[test]
fn a_fifo_group_waits_for_its_failed_message_and_sends_are_deduplicated() {
    let module = r#"
        import { SQS } from "@aws-sdk/client-sqs";
        const queues = new SQS({});
        export async function handler({ Records: [{ body, attributes }] }) {
          if (body === "a" && attributes.ApproximateReceiveCount === "1") throw new Error("not yet");
          await note(body);
          const message = { QueueUrl: "https://sqs.us-east-1.amazonaws.com/1/jobs.fifo", MessageBody: "c", MessageGroupId: "g" };
          if (body !== "c") await queues.sendMessage({ ...message, MessageDeduplicationId: "same" });
        }"#;
    let scenario = r#"
        drive: sqs("jobs.fifo", [{ body: "a", groupId: "g" }, { body: "b", groupId: "g" }]),
        bounds: { ...only("reorder", "duplicate"), maxConcurrentInvocations: 2 },
        invariants: [always(notes, "a b c"), atMost("one send", sqsSend("jobs.fifo"), 1)]"#;
    function(module, scenario).holds();
}

#[test]
fn only_eventually_consistent_reads_can_be_stale() {
    let module = r#"export async function handler() {
        const [TableName, Key] = ["items", { id: "seed", n: 1 }];
        await db.update({ TableName, Key, UpdateExpression: "SET tag = :t", ExpressionAttributeValues: { ":t": "new" } });
        const strong = await db.get({ TableName, Key, ConsistentRead: true });
        const weak = await db.get({ TableName, Key });
        const tagged = await db.query({ TableName, IndexName: "byTag", KeyConditionExpression: "tag = :t", ExpressionAttributeValues: { ":t": "new" } });
        await sleep(5000);
        await note([strong.Item.tag, weak.Item.tag, tagged.Count, (await db.get({ TableName, Key })).Item.tag].join());
    }"#;
    let scenario = r#"drive: one, bounds: only("stale"), invariants: exactly(notes, "new,new,1,new", "new,old,1,new", "new,new,0,new")"#;
    function(module, scenario).holds();
}

#[test]
fn a_token_absorbs_the_sdks_retry_and_a_batch_may_leave_items_unprocessed() {
    let module = r#"export async function handler() {
        const add = { TableName: "items", Key: { id: "seed", n: 1 }, UpdateExpression: "ADD hits :one", ExpressionAttributeValues: { ":one": 1 } };
        await db.transactWrite({ TransactItems: [{ Update: add }] });
        await db.batchWrite({ RequestItems: { items: [2, 3].map((n) => ({ PutRequest: { Item: { id: "seed", n } } })) } });
    }"#;
    let scenario = r#"drive: one, bounds: only("ambiguous", "error"),
        invariants: exactly((run) => run.rows(dynamoRows("items")).map((item) => item.hits ?? item.n).join(), "1,2,3", "1,2")"#;
    function(module, scenario).holds();
}

#[test]
fn concurrent_invocations_have_modules_of_their_own_and_may_act_at_start_up() {
    let module = r#"
        await fetch("https://config.example/flags");
        let busy = 0;
        export async function handler() { busy++; await note(busy); busy--; }"#;
    let scenario = r#"
        drive: sqs("jobs", [{ body: "a" }, { body: "b" }]), externals: [external("config", "config.example")],
        bounds: { ...noFaults, maxConcurrentInvocations: 2 },
        invariants: exactly((run) => notes(run) + " from " + run.effects(fetchCall("config")).length, "1 1 from 1", "1 1 from 2")"#;
    function(module, scenario).holds();
}

#[test]
fn whatever_is_not_modelled_is_named_even_if_the_handler_catches_it() {
    let scenario = "drive: one, invariants: [always(notes, '')]";
    for (call, reason) in [
        (r#"db.get({ TableName: "users", Key: { id: "x" } })"#, r#"dynamoTable("users""#),
        (r#"db.executeStatement({ Statement: "SELECT * FROM items" })"#, "ExecuteStatement"),
        (r#"(await import("node:https")).get("https://api.example")"#, "node:https"),
        (r#"(await import("node:fs/promises")).readFile("/etc/hostname")"#, "node:fs"),
    ] {
        let module = format!("export async function handler() {{ try {{ await {call}; }} catch {{}} }}");
        function(&module, scenario).is_unsupported("unsupported_api", reason);
    }
}

#[test]
fn another_aws_service_needs_an_external() {
    let module = r#"
        import { SSM } from "@aws-sdk/client-ssm";
        export const handler = async () => note((await new SSM({}).getParameter({ Name: "rate" })).Parameter.Value);"#;
    let scenario =
        "drive: one, bounds: only('ambiguous'), invariants: [invariant('read', (run) => notes(run).startsWith('7'))]";
    function(module, scenario).is_unsupported("unsupported_api", "AmazonSSM.GetParameter");
    let answered = r#"externals: [external("ssm", "ssm.us-east-1.amazonaws.com", { responses: [{ body: { Parameter: { Value: "7" } } }] })]"#;
    function(module, &format!("{scenario}, {answered}")).holds();
}

#[test]
fn an_unhandled_rejection_fails_the_invocation() {
    let module = r#"export async function handler({ Records: [{ attributes }] }) {
        if (attributes.ApproximateReceiveCount === "1") Promise.reject(new Error("lost"));
        await sleep(10); await note(attributes.ApproximateReceiveCount); }"#;
    function(module, "drive: one, bounds: noFaults, invariants: [always(notes, '2')]").holds();
}

#[test]
fn powertools_makes_a_handler_idempotent_until_it_crashes_midway() {
    let module = r#"
        import { BatchProcessor, EventType, processPartialResponse } from "@aws-lambda-powertools/batch";
        import { IdempotencyConfig, makeIdempotent } from "@aws-lambda-powertools/idempotency";
        import { DynamoDBPersistenceLayer } from "@aws-lambda-powertools/idempotency/dynamodb";
        const config = new IdempotencyConfig({ eventKeyJmesPath: "messageId" });
        const persistenceStore = new DynamoDBPersistenceLayer({ tableName: "seen" });
        const each = makeIdempotent(async (record) => void (await note(record.body)), { persistenceStore, config });
        const processor = new BatchProcessor(EventType.SQS);
        export function handler(event, context) {
          config.registerLambdaContext(context);
          return processPartialResponse(event, each, processor, { context });
        }"#;
    let scenario = |faults: &str| {
        format!(
            r#"drive: sqs("jobs", [{{ body: "a" }}, {{ body: "b" }}], {{ batchSize: 2, functionTimeoutMs: 5000 }}), bounds: only({faults}),
            setup: [...tables, dynamoTable("seen", {{ partitionKey: "id" }})],
            invariants: [invariant("once each", (run) => notes(run).split(" ").toSorted().join() === run.events.map(({{ body }}) => body).join())]"#
        )
    };
    function(module, &scenario(r#""duplicate", "reorder", "error""#)).holds();
    let verdict = function(module, &scenario(r#""crash_after""#)).is_violated();
    assert_eq!(verdict["schedule"]["faults"][0]["target"], "DynamoDB:notes");
}
