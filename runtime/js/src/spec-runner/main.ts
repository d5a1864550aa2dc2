// Loads one spec file in Node, then evaluates its properties on the batches that arrive.
// Standard input is a two-way socket, which leaves the module free to write what it likes to standard output.

import { watchBuiltIns } from "./built-ins.ts";
import { describe, evaluate, type Evaluation, type Property, type Request } from "./evaluate.ts";
import { setBatch } from "./inputs.ts";

// The Workers types declare it as `any`.
declare const process: NodeJS.Process;

const { readSync, writeSync } = require("node:fs") as typeof import("node:fs");
const { Script } = require("node:vm") as typeof import("node:vm");
const { parse, stringify } = JSON;
const exit = process.exit.bind(process);

const SOCKET = 0;
const MAX_RESULTS_LENGTH = 32 << 20;

export async function serve(load: () => Promise<Record<string, unknown>>): Promise<never> {
  const inputLimitMs = Number(process.argv[2]);
  let running: Evaluation | undefined;
  let cause: string | undefined;
  process.on("beforeExit", () => (cause = "it awaits a promise that never settles"));
  process.on("uncaughtException", (error) => {
    cause = `it threw ${describe(error)}`;
    exit(1);
  });
  process.on("exit", (code) =>
    send({ ended: { cause: cause ?? `it called process.exit(${code})`, at: running?.done } }),
  );
  silenceConsole();
  seedMathRandom();
  const patched = watchBuiltIns();

  const exports = await load();
  const properties = Object.entries(exports).map(([name, value]) => [name, flaw(value)]);
  send({ loaded: { properties, patched: patched() } });

  for (let request = receive(); request; request = receive()) {
    running = { statuses: new Uint8Array(request.count), results: [], error: undefined, done: 0, start: 0 };
    if (!finishes(exports[request.property] as Property, request, running, inputLimitMs)) {
      cause = `it ran for over ${inputLimitMs / 1000} s`;
      exit(1);
    }
    const statuses = Buffer.from(running.statuses.buffer, 0, running.done).toString("latin1");
    const results = stringify(running.results);
    const reply = stringify({ statuses, error: running.error, patched: request.results ? patched() : undefined });
    sendText(`{"evaluated":${reply.slice(0, -1)},"results":${results.length > MAX_RESULTS_LENGTH ? "[]" : results}}}`);
  }
  return exit(0);
}

/** Why an export is no usable property, or null if it is one. */
function flaw(value: unknown): string | null {
  const { kind, subject, claim } = (value ?? {}) as Partial<Property>;
  if ((kind !== "forall" && kind !== "total") || !claim) return "it is not made by `forall` or `total`";
  if (typeof subject !== "function") return `the first argument of \`${kind}\` is ${describe(subject)}, not a function`;
  if (kind === "forall" && claim.ensures === undefined) return "it has no `ensures`";
  const other = (["when", "ensures", "sample"] as const).find(
    (part) => claim[part] && typeof claim[part] !== "function",
  );
  return other ? `its \`${other}\` is not a function` : null;
}

const RESUME = Symbol.for("eutaxy.resume");
const resume = new Script(`this[Symbol.for("eutaxy.resume")]()`);

/** False if one input alone used up the limit. Only `vm` can interrupt a loop and still say where it was. */
function finishes(property: Property, request: Request, evaluation: Evaluation, limitMs: number): boolean {
  Reflect.set(globalThis, RESUME, () => evaluate(property, request, evaluation));
  for (let stuckAt = -1; ; stuckAt = evaluation.done) {
    // A short first slice finds the slow input, which then gets the whole limit.
    const timeout = Math.ceil(stuckAt < 0 ? limitMs / 10 : limitMs);
    try {
      resume.runInThisContext({ timeout });
      return true;
    } catch (error) {
      if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      if (evaluation.done === stuckAt) return false;
    }
  }
}

/** Takes in the next batch. */
function receive(): Request | undefined {
  const sizes = readExactly(16);
  if (!sizes) return undefined;
  const [numberBytes = 0, cellBytes = 0, textBytes = 0, headerBytes = 0] = new Uint32Array(sizes);
  const textStart = numberBytes + cellBytes;
  const body = readExactly(textStart + textBytes + headerBytes);
  if (!body) return undefined;
  const request = parse(Buffer.from(body, textStart + textBytes).toString()) as Request & { keys: string[] };
  const numbers = new Float64Array(body, 0, numberBytes / 8);
  const cells = new Int32Array(body, numberBytes, cellBytes / 4);
  const text = Buffer.from(body, textStart, textBytes).toString("utf16le");
  setBatch({ numbers, cells, text, keys: request.keys });
  return request;
}

function readExactly(length: number): ArrayBuffer | undefined {
  const bytes = new Uint8Array(length);
  for (let filled = 0; filled < length;) {
    const count = readSync(SOCKET, bytes, filled, length - filled, null);
    if (count === 0) return undefined;
    filled += count;
  }
  return bytes.buffer;
}

function send(message: object): void {
  sendText(stringify(message));
}

function sendText(json: string): void {
  const line = Buffer.from(`${json}\n`);
  for (let written = 0; written < line.length;) written += writeSync(SOCKET, line, written);
}

/** Nobody reads it, and formatting a line costs more than most properties do. */
function silenceConsole(): void {
  for (const method of ["debug", "error", "info", "log", "warn"] as const) console[method] = () => {};
}

/** So that the same seed gives the same report, even of a function that draws random numbers. */
function seedMathRandom(): void {
  let state = 0x2545f491;
  Math.random = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}
