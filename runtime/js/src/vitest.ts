// `eutaxy/vitest`: the command's engine, from a test in Node or inside workerd.
// A scenario is named by its file, relative to the Vitest root.

import type { Report as AnyReport, ScenarioVerdict } from "./generated/report.ts";
import { MODULE_PREFIX, type Answer, type CheckOptions, type Pinned, type Question } from "./vitest/question.ts";

export { eutaxy, type EutaxyPlugin } from "./vitest/plugin.ts";
export type { CheckOptions, Pinned };

/** What `eutaxy check --json` prints for one scenario. */
export type Report = AnyReport & { readonly schemaVersion: 1; readonly verdict: ScenarioVerdict };

/** Searches a scenario. Resolves whatever the verdict, and writes no regression test. */
export async function check(scenario: string, options: CheckOptions = {}): Promise<Report> {
  return (await ask({ scenario, options })).report;
}

/** Runs the schedule of a violation again. */
export async function replay(scenario: string, pinned: Pinned): Promise<Report> {
  return (await ask({ scenario, pinned })).report;
}

/** Rejects, with the text report as its message, unless the command would exit 0. */
export async function expectHolds(scenario: string, options: CheckOptions | Pinned = {}): Promise<void> {
  const { exitCode, text } = await ask(
    "schemaVersion" in options ? { scenario, pinned: options } : { scenario, options },
  );
  if (exitCode !== 0) throw new Error(text);
}

async function ask(asked: Question): Promise<{ exitCode: number; report: Report; text: string }> {
  const worker = (globalThis as { __vitest_worker__?: { filepath?: string; config?: { root?: string } } })
    .__vitest_worker__;
  const question = { ...asked, root: worker?.config?.root, testFile: worker?.filepath };
  const answer =
    "WebSocketPair" in globalThis && "HTMLRewriter" in globalThis
      ? await askPlugin(question)
      : await askBinary(question);
  if ("error" in answer) throw new Error(answer.error);
  return { ...answer, report: answer.report as Report };
}

async function askBinary(question: Question): Promise<Answer> {
  const { answer } = await import("./vitest/run.ts");
  return answer(question);
}

/** workerd cannot start a process, but it can import a module, whose text the plugin makes in Node. */
async function askPlugin(question: Question): Promise<Answer> {
  // The nonce keeps Vite from answering out of its module cache.
  const bytes = new TextEncoder().encode(JSON.stringify({ ...question, nonce: crypto.randomUUID() }));
  const id = MODULE_PREFIX + Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  try {
    return JSON.parse((await import(/* @vite-ignore */ id)).default);
  } catch {
    return {
      error:
        "This test runs inside workerd, so it needs Eutaxy's Vite plugin. In the Vitest config, add\n" +
        '  import { eutaxy } from "eutaxy/vitest";\n' +
        "and list it beside Cloudflare's: plugins: [cloudflareTest(...), eutaxy()]",
    };
  }
}
