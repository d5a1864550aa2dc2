// The same handler and two messages, against dynalite over loopback HTTP. Prints its runs per second.
// The reset is the cheapest that is correct: one batch that deletes the three items.
import { fork } from "node:child_process";
import { once } from "node:events";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { DynamoDBDocument } from "@aws-sdk/lib-dynamodb";

const emulator = fork(new URL("./emulator.ts", import.meta.url));
const [port] = await once(emulator, "message");
Object.assign(process.env, {
  AWS_ENDPOINT_URL: `http://127.0.0.1:${port}`,
  AWS_REGION: "us-east-1",
  AWS_ACCESS_KEY_ID: "bare",
  AWS_SECRET_ACCESS_KEY: "bare",
  AWS_EC2_METADATA_DISABLED: "true",
  POSTINGS_TABLE: "postings",
  BALANCES_TABLE: "balances",
});
const { handler } = await import("./worker.ts");
const client = new DynamoDB({});
const db = DynamoDBDocument.from(client);
for (const [TableName, keys] of Object.entries({ postings: ["accountId", "postingId"], balances: ["accountId"] })) {
  await client.createTable({
    TableName,
    BillingMode: "PAY_PER_REQUEST",
    KeySchema: keys.map((AttributeName, at) => ({ AttributeName, KeyType: at === 0 ? "HASH" : "RANGE" })),
    AttributeDefinitions: keys.map((AttributeName) => ({ AttributeName, AttributeType: "S" })),
  });
}

const keys = ["p1", "p2"].map((postingId) => ({ accountId: "acct-1", postingId }));
const Records = keys.map((key) => ({ messageId: key.postingId, body: JSON.stringify({ ...key, amountCents: 5000 }) }));
const deleting = (Key) => ({ DeleteRequest: { Key } });

async function rateOver(durationMs) {
  const started = performance.now();
  let runs = 0;
  for (; performance.now() - started < durationMs; runs++) {
    const { batchItemFailures } = await handler({ Records });
    if (batchItemFailures.length > 0) throw new Error("the handler failed");
    await db.batchWrite({ RequestItems: { postings: keys.map(deleting), balances: [deleting({ accountId: "acct-1" })] } });
  }
  return (1000 * runs) / (performance.now() - started);
}

await new Promise((resolve) => setTimeout(resolve, 100));
await rateOver(2000);
console.log(await rateOver(Number(process.argv[2])));
emulator.kill();
