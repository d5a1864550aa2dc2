// Deadlines inside a store, which the Worker sees only by their passing.

import type { Run } from "../../kernel/run.ts";

/** Effects take a millisecond each, so further than this from a deadline their order cannot carry a run across it. */
const NEAR_MS = 2_000;

/** Whether the clock has reached `elapsedMs`. Only near that time does this count as reading the clock. */
export function hasReached(run: Run, elapsedMs: number): boolean {
  if (elapsedMs === Infinity) return false;
  if (Math.abs(run.elapsedMs - elapsedMs) < NEAR_MS) run.nowMs();
  run.clockWasRead = true;
  return run.elapsedMs >= elapsedMs;
}
