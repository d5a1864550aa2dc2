import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";

import { binary, HALF, HALF_PROPERTIES, HANG_LIMIT_MS, isRunning, project, SPINS } from "./project.ts";

vi.setConfig({ testTimeout: HANG_LIMIT_MS });
const eventually = (read) => expect.poll(read, { timeout: HANG_LIMIT_MS / 2, interval: 20 });

async function agent(files, copyOf) {
  const folder = project(files, copyOf);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: binary, args: ["mcp"], cwd: folder, env: process.env }));
  onTestFinished(() => client.close());
  // Once it has the list, the client checks each answer against the tool's output schema.
  const { tools } = await client.listTools();
  const raw = (name, args, options) =>
    client.callTool({ name, arguments: args }, { timeout: HANG_LIMIT_MS, ...options });
  const call = async (...request) => {
    const result = await raw(...request);
    expect(result.isError, JSON.stringify(result.content)).toBeFalsy();
    return result.structuredContent;
  };
  return { folder, tools, raw, call };
}

const FILES = { "half.ts": HALF, "half.props.ts": HALF_PROPERTIES };

test("each tool has a description and schemas", async () => {
  const { tools, call } = await agent({});
  expect(tools.map((tool) => tool.name).sort()).toEqual([
    "check",
    "draft",
    "goals",
    "prove",
    "prover_status",
    "report",
  ]);
  for (const tool of tools) expect(tool.outputSchema.required, tool.name).toEqual(["exitCode", "report"]);
  const check = tools.find((tool) => tool.name === "check").inputSchema;
  expect(Object.keys(check.properties)).toEqual(
    expect.arrayContaining(["scenario", "provers", "seed", "maxRuns", "budgetMs", "exhaustive"]),
  );
  expect((await call("prover_status", {})).report.provers).toMatchObject([{ engine: "lean" }, { engine: "smt" }]);
  expect(spawnSync(binary, ["mcp"], { input: "" }).status).toBe(0);
});

test("report gives what the command prints, with progress, and a bad verdict is no error", async () => {
  const { folder, call } = await agent({ ...FILES, "half.ts": HALF.replace("n / 2", "n / 2 + 1") });
  const onprogress = vi.fn();
  const answer = await call("report", { dir: ".", provers: ["smt"], seed: "s" }, { onprogress });
  const printed = spawnSync(binary, ["report", "--json", "--prover", "smt", "--seed", "s"], { cwd: folder });
  expect(answer).toEqual({ exitCode: 1, report: JSON.parse(printed.stdout) });
  expect(onprogress).toHaveBeenCalled();
});

test("a failure to run is a tool error that names the cause", async () => {
  const { raw } = await agent({ "bad.props.ts": "export const =" });
  for (const [name, args, cause] of [
    ["prove", { spec: "bad.props.ts" }, "bad.props.ts:1"],
    ["report", { dir: "nowhere" }, "nowhere"],
    ["report", { provers: ["coq"] }, "coq"],
    ["check", { scenario: "gone.sim.ts" }, "gone.sim.ts"],
  ]) {
    const result = await raw(name, args).catch((error) => ({ isError: true, content: error.message }));
    expect(result.isError).toBe(true);
    expect(JSON.stringify(result.content)).toContain(cause);
  }
});

test("cancelling a call ends its processes, and the server goes on", async () => {
  const { folder, raw, call } = await agent({ ...FILES, "half.ts": SPINS });
  const cancel = new AbortController();
  const pending = raw("report", {}, { signal: cancel.signal }).catch(() => "cancelled");
  await eventually(() => readFileSync(join(folder, "pid"), "utf8")).toMatch(/\d/);
  cancel.abort();
  expect(await pending).toBe("cancelled");
  await eventually(() => isRunning(Number(readFileSync(join(folder, "pid"), "utf8")))).toBe(false);
  expect((await call("prover_status", {})).exitCode).toBe(0);
});

test("goals leads to a written proof, and that to PROVEN", async () => {
  const { folder, call } = await agent({}, "examples/revenue-share");
  const proofFile = join(folder, "share.props.lean");
  const afterHashes = readFileSync(proofFile, "utf8").split("\n").slice(2);
  rmSync(proofFile);

  const { goals } = (await call("goals", { spec: "share.props.ts", samples: 300 })).report;
  expect(goals).toMatchObject([{ property: "neverPaysMoreThanThePot", file: "share.props.goals.lean" }]);
  const hashes = readFileSync(join(folder, goals[0].file), "utf8").split("\n").slice(0, 2);
  writeFileSync(proofFile, [...hashes, ...afterHashes].join("\n"));

  const { specs } = (await call("prove", { spec: "share.props.ts", samples: 300 })).report;
  expect(specs).toMatchObject([{ kind: "PROVEN", engines: [{ name: "lean", supplied: true }] }]);
});

test("draft leads to check", async () => {
  const { folder, call } = await agent({}, "examples/payments-queue");
  const drafted = await call("draft", { out: "first.sim.ts" });
  expect(readFileSync(join(folder, "first.sim.ts"), "utf8")).toBe(drafted.report.source);
  writeFileSync(join(folder, "first.sim.ts"), drafted.report.source.replace("// unique(", "unique("));
  const { exitCode, report } = await call("check", { scenario: "first.sim.ts", maxRuns: 500, budgetMs: HANG_LIMIT_MS });
  expect([exitCode, report.verdict.kind]).toEqual([1, "VIOLATED"]);
  expect(existsSync(join(folder, report.regressionTest))).toBe(true);
});
