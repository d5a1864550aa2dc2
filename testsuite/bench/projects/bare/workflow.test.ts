import { env, introspectWorkflowInstance } from "cloudflare:test";
import { beforeAll, expect } from "vitest";
import { applySchema, loop, post } from "./loop";
import schema from "./schema.sql?raw";
import worker from "./worker.fixed";

globalThis.fetch = async () => Response.json({ playlist: "main.m3u8" });

beforeAll(() => applySchema(env.DB, `${schema}; INSERT INTO accounts VALUES ('acct-1', 100)`));

// A new id resets the Workflow, and one round trip both reads the outcome and resets the database.
loop(async (run) => {
  const jobId = `job-${run}`;
  const instance = await introspectWorkflowInstance(env.TRANSCODE, jobId);
  await worker.fetch(post("/jobs", { jobId, accountId: "acct-1", minutes: 4 }), env);
  await instance.waitForStatus("complete");
  const [debits] = await env.DB.batch(
    ["SELECT job_id FROM debits", "DELETE FROM debits", "UPDATE accounts SET credits = 100"].map((sql) => env.DB.prepare(sql)),
  );
  expect(debits.results.length).toBe(1);
});
