// What the tests of the two servers share.

import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";

const root = resolve(import.meta.dirname, "../..");

export const binary = resolve(process.env.EUTAXY_BIN ?? join(root, "target/release/eutaxy"));

/** No test takes this long unless it hangs. */
export const HANG_LIMIT_MS = 300_000;

/** A folder with these files, after a copy of one from the repository. It lasts as long as the test. */
export function project(files: Record<string, string>, copyOf?: string): string {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), "eutaxy-")));
  onTestFinished(() => rmSync(parent, { recursive: true, force: true }));
  symlinkSync(join(root, "node_modules"), join(parent, "node_modules"));
  const folder = join(parent, "my projéct");
  mkdirSync(folder);
  if (copyOf) cpSync(join(root, copyOf), folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

export const HALF = "export const half = (n: number) => Math.floor(n / 2);\n";

export const HALF_PROPERTIES = `import { forall, isIntegerIn } from "eutaxy/spec";
import { half } from "./half";
/* 😀 */ export const shrinks = forall(half, { when: (n) => isIntegerIn(n, 0, 1e9), ensures: (n) => half(n) <= n });
`;

/** A pure function that never returns, and says when it has been loaded, and by which process. */
export const SPINS = `import { writeFileSync } from "node:fs";
writeFileSync(new URL("./pid", import.meta.url), String(process.pid));
export function half(n: number): number { for (;;) n = Date.now(); }
`;

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
