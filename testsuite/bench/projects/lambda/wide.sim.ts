import { atMostOncePerKey, defineAwsScenario, dynamoTable, dynamoWrite, envVar, sqs } from "eutaxy/aws";

export default defineAwsScenario({
  worker: { entry: "./worker.ts" },
  drive: sqs(
    "postings",
    ["p1", "p2"].map((postingId) => ({ body: { accountId: "acct-1", postingId, amountCents: 5000 } })),
    { batchSize: 2 },
  ),
  setup: [
    envVar("POSTINGS_TABLE", "postings"),
    envVar("BALANCES_TABLE", "balances"),
    dynamoTable("postings", { partitionKey: "accountId", sortKey: "postingId" }),
    dynamoTable("balances", { partitionKey: "accountId" }),
  ],
  invariants: [atMostOncePerKey("a posting is stored once", dynamoWrite("postings"), "args.Item.postingId")],
  bounds: { maxFaultsPerRun: 3, maxConcurrentInvocations: 2 },
});
