// The Worker's console costs nothing unless a run's log is wanted, and is then kept within limits.

import { activeRun, currentOrNone } from "../kernel/context.ts";
import { messageOf } from "../kernel/errors.ts";
import { encode } from "../wire.ts";
import { replace } from "./replace.ts";

const MAX_LINES = 1000;
const MAX_LINE_CHARS = 4000;
const LEVELS = ["debug", "error", "info", "log", "warn", "trace", "dir", "table"];

function show(value: unknown): string {
  try {
    if (value instanceof Error) return `${value.name}: ${value.message}`;
    return typeof value === "object" && value !== null ? JSON.stringify(encode(value)) : String(value);
  } catch (error) {
    return `[${messageOf(error)}]`;
  }
}

export function installConsole(): void {
  for (const [level, method] of Object.entries(console)) {
    if (typeof method !== "function" || level === "Console") continue;
    replace(console, level, (...values: unknown[]): void => {
      const run = activeRun();
      if (!run?.settings.log || !LEVELS.includes(level) || run.console.length > MAX_LINES) return;
      const invocation = currentOrNone();
      if (invocation?.isDead) return;
      const full = run.console.length === MAX_LINES ? "(later lines are left out)" : values.map(show).join(" ");
      // Cutting a line could leave part of a secret, which Rust would no longer recognise.
      const hidden = run.world.secrets.reduce(
        (text, [name, value]) => (value ? text.replaceAll(value, `[secret ${name}]`) : text),
        full,
      );
      const text = full.length > MAX_LINE_CHARS ? `${hidden.slice(0, MAX_LINE_CHARS)}…` : full;
      run.console.push({ invocation: invocation?.name ?? "scenario", level, text: text.toWellFormed() });
    });
  }
}
