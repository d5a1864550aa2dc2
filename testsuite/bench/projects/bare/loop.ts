import { test } from "vitest";

declare const MEASURE_MS: number;

/** Runs `once` over and over and prints its rate after a warm-up, or runs it just once if there is no time to fill. */
export function loop(once: (run: number) => Promise<void>): void {
  test("bare loop", async () => {
    let runs = 0;
    const rate = async (durationMs: number): Promise<number> => {
      const [firstRun, started] = [runs, performance.now()];
      do await once(runs++);
      while (performance.now() - started < durationMs);
      return ((runs - firstRun) * 1000) / (performance.now() - started);
    };
    await rate(MEASURE_MS / 3);
    if (MEASURE_MS > 0) console.log(`runs per second: ${await rate(MEASURE_MS)}`);
  });
}

export async function applySchema(database: D1Database, schema: string): Promise<void> {
  const statements = schema.split(";").filter((sql) => sql.trim() !== "");
  await database.batch(statements.map((sql) => database.prepare(sql)));
}

export function post(path: string, body: unknown): Request {
  return new Request(`https://worker.example${path}`, { method: "POST", body: JSON.stringify(body) });
}
