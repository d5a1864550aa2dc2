// Runs the binary for a test. Node only.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { binaryPath } from "../npm/binary.ts";
import type { Answer, CheckOptions, Question } from "./question.ts";

export async function answer(question: Question): Promise<Answer> {
  try {
    const { scenario, options = {}, pinned } = question;
    const flags = pinned ? ["replay"] : ["check", "--no-regression", ...checkFlags(options)];
    const operands = pinned ? [scenario, "-"] : [scenario];
    const args = [...flags, "--json", "--with-text", "--", ...operands];
    const { exitCode, stdout } = await execute(args, folderOf(question), pinned ? JSON.stringify(pinned) : "");
    const { text, ...report } = JSON.parse(stdout);
    if (report.error) return { error: report.error.message };
    if (!report.verdict) return { error: `${scenario} is not one scenario; name a .sim.ts file` };
    return { exitCode, report, text };
  } catch (error) {
    return { error: error instanceof Error ? error.message : String(error) };
  }
}

function checkFlags({ seed, maxRuns, budgetMs, exhaustive, provers, ...unknown }: CheckOptions): string[] {
  const [misspelt] = Object.keys(unknown);
  if (misspelt)
    throw new Error(`unknown option ${misspelt}; there are seed, maxRuns, budgetMs, exhaustive and provers`);
  const values = { seed, "max-runs": maxRuns, "budget-ms": budgetMs, prover: provers?.join(",") || undefined };
  const flags = Object.entries(values).flatMap(([flag, value]) => (value === undefined ? [] : [`--${flag}=${value}`]));
  return exhaustive ? [...flags, "--exhaustive"] : flags;
}

/** The Vitest root. A generated test had to guess the root, so the folders above the test are tried too. */
function folderOf({ scenario, root = process.cwd(), testFile }: Question): string {
  const folders = [root];
  for (let path = testFile; path && path !== dirname(path); path = dirname(path)) folders.push(dirname(path));
  return folders.find((folder) => existsSync(resolve(folder, scenario))) ?? root;
}

function execute(args: string[], cwd: string, input: string): Promise<{ exitCode: number; stdout: string }> {
  return new Promise((done, fail) => {
    const child = execFile(binaryPath(), args, { cwd, maxBuffer: Infinity }, (error, stdout) => {
      if (stdout === "" || child.exitCode === null) fail(error ?? new Error("eutaxy printed no report"));
      else done({ exitCode: child.exitCode, stdout });
    });
    // The binary may refuse its arguments before it reads anything; its report then says why.
    child.stdin?.on("error", () => {}).end(input);
  });
}
