import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import * as lsp from "vscode-languageserver-protocol/node.js";

import { binary, HALF, HALF_PROPERTIES, HANG_LIMIT_MS, isRunning, project, SPINS } from "./project.ts";

vi.setConfig({ testTimeout: HANG_LIMIT_MS });
const eventually = (read) => expect.poll(read, { timeout: HANG_LIMIT_MS / 2, interval: 20 });
const { Error: ERROR, Hint: HINT } = lsp.DiagnosticSeverity;

async function editor(files, provers = [], copyOf) {
  const folder = project(files, copyOf);
  const server = spawn(binary, ["lsp"], { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void server.kill());
  const connection = lsp.createProtocolConnection(server.stdout, server.stdin);
  const uri = (name) => pathToFileURL(join(folder, name)).href;
  const published = new Map();
  let version = 0;
  connection.onNotification(lsp.PublishDiagnosticsNotification.type, (it) => published.set(it.uri, it.diagnostics));
  connection.listen();
  const initializationOptions = { provers, samples: 300 };
  await connection.sendRequest(lsp.InitializeRequest.type, {
    rootUri: uri(""),
    capabilities: {},
    initializationOptions,
  });
  await connection.sendNotification(lsp.InitializedNotification.type, {});
  const notify = (type, name, fields, rest) =>
    connection.sendNotification(type, { textDocument: { uri: uri(name), ...fields }, ...rest });
  const everywhere = lsp.Range.create(0, 0, 999, 0);
  return {
    folder,
    server,
    connection,
    uri,
    open: (name) => {
      const text = readFileSync(join(folder, name), "utf8");
      return notify(lsp.DidOpenTextDocumentNotification.type, name, { languageId: "typescript", version, text });
    },
    edit: (name, text) =>
      notify(lsp.DidChangeTextDocumentNotification.type, name, { version: ++version }, { contentChanges: [{ text }] }),
    save: (name, text) => {
      writeFileSync(join(folder, name), text);
      return notify(lsp.DidSaveTextDocumentNotification.type, name);
    },
    close: (name) => notify(lsp.DidCloseTextDocumentNotification.type, name),
    diagnostics: (name) => eventually(() => published.get(uri(name))),
    hints: (name) =>
      eventually(() =>
        connection.sendRequest(lsp.InlayHintRequest.type, { textDocument: { uri: uri(name) }, range: everywhere }),
      ),
  };
}

const FILES = { "half.ts": HALF, "half.props.ts": HALF_PROPERTIES };
const NAME = lsp.Range.create(2, 22, 2, 29);

test("verdicts follow unsaved edits, at positions in UTF-16", async () => {
  const it = await editor(FILES, ["smt"]);
  await it.open("half.props.ts");
  await it.open("half.ts");
  await it
    .hints("half.props.ts")
    .toMatchObject([{ label: expect.stringContaining("PROVEN by smt"), position: NAME.end }]);

  await it.edit("half.ts", HALF.replace("n / 2", "n / 2 + 1"));
  await it
    .diagnostics("half.props.ts")
    .toMatchObject([{ severity: ERROR, range: NAME, message: expect.stringContaining("n = 0") }]);
  const textDocument = { uri: it.uri("half.props.ts") };
  const hover = await it.connection.sendRequest(lsp.HoverRequest.type, { textDocument, position: NAME.start });
  expect(hover.contents.value).toContain("half(n) returns 1");
  expect(readFileSync(join(it.folder, "half.ts"), "utf8")).toBe(HALF);

  await it.close("half.ts");
  await it.diagnostics("half.props.ts").toEqual([]);
  await it.hints("half.props.ts").toMatchObject([{ label: expect.stringContaining("PROVEN") }]);
});

test("a construct outside the subset is a hint, and broken syntax an error", async () => {
  const it = await editor(FILES);
  await it.open("half.ts");
  await it.edit("half.ts", "\r\nexport const half = (n: number) => n * Math.random();");
  await it.diagnostics("half.ts").toMatchObject([{ severity: HINT, range: { start: { line: 1, character: 39 } } }]);
  await it.hints("half.props.ts").toMatchObject([{ label: "TESTED" }]);
  await it.edit("half.ts", "export const half = (");
  await it.diagnostics("half.ts").toMatchObject([{ severity: ERROR }]);
  await it.edit("half.ts", HALF);
  await it.diagnostics("half.ts").toEqual([]);
});

test("editing a shared file reaches a spec file that was never opened", async () => {
  const module = "import { PARTS } from './lib/parts';\nexport const half = (n: number) => n / PARTS;";
  const it = await editor({ ...FILES, "half.ts": module, "lib/parts.ts": "export const PARTS = 2;" });
  await it.open("lib/parts.ts");
  await it.edit("lib/parts.ts", "export const PARTS = 0.5;");
  await it.diagnostics("half.props.ts").toMatchObject([{ code: "REFUTED" }]);
  await it.close("lib/parts.ts");
  await it.diagnostics("half.props.ts").toEqual([]);
});

test("a new edit ends the work on the old text", async () => {
  const it = await editor({ ...FILES, "half.ts": SPINS });
  await it.open("half.ts");
  await eventually(() => readFileSync(join(it.folder, "pid"), "utf8")).toMatch(/\d/);
  const pid = Number(readFileSync(join(it.folder, "pid"), "utf8"));
  await it.edit("half.ts", HALF);
  await it.hints("half.props.ts").toMatchObject([{ label: "TESTED" }]);
  await eventually(() => isRunning(pid)).toBe(false);
});

test("a supplied proof counts, and one that fails is an error in its file once saved", async () => {
  const it = await editor({}, ["lean"], "examples/revenue-share");
  await it.open("share.props.lean");
  await it.hints("share.props.ts").toMatchObject([{ label: expect.stringContaining("supplied proof") }]);

  const proofs = readFileSync(join(it.folder, "share.props.lean"), "utf8");
  await it.save("share.props.lean", proofs.replace(/^-- proof: /m, "theorem wrong : 1 = 2 := rfl\n$&"));
  const line = proofs.split("\n").findIndex((text) => text.startsWith("-- proof: "));
  const range = expect.objectContaining({ start: expect.objectContaining({ line }) });
  await it.diagnostics("share.props.lean").toContainEqual(expect.objectContaining({ severity: ERROR, range }));
});

test("it refuses an unknown engine or request, and exits 0 when its input closes", async () => {
  await expect(editor({}, ["coq"])).rejects.toThrow("coq");
  const it = await editor({});
  await expect(it.connection.sendRequest("textDocument/rename", {})).rejects.toMatchObject({ code: -32601 });
  it.server.stdin.end();
  expect(await once(it.server, "exit")).toEqual([0, null]);
  expect(spawnSync(binary, ["lsp"], { input: "" }).status).toBe(0);
});
