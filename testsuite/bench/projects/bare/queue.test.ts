import { createMessageBatch, env } from "cloudflare:test";
import { beforeAll, expect } from "vitest";
import { applySchema, loop } from "./loop";
import schema from "./schema.sql?raw";
import worker from "./worker";

const messages = [1200, 4500].map((cents, index) => ({
  id: `msg-${index}`,
  timestamp: new Date(0),
  attempts: 1,
  body: { paymentId: `pay_${index}`, customerId: "cus_1", cents },
}));

beforeAll(() => applySchema(env.DB, schema));

loop(async () => {
  await worker.queue(createMessageBatch("payments", messages), env);
  // One round trip both reads the outcome and resets the database.
  const [rows] = await env.DB.batch(
    ["SELECT payment_id FROM ledger", "DELETE FROM ledger", "UPDATE customers SET balance_cents = 0"].map((sql) => env.DB.prepare(sql)),
  );
  expect(rows.results.length).toBe(2);
});
