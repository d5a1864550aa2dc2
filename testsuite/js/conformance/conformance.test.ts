// Runs each folder of `programs/` on the real local bindings and on Eutaxy's models, and compares the answers.
// EUTAXY_SEQUENCES sets how many random sequences each folder runs.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { membersOf } from "./declarations.ts";
import { startEmulator } from "./emulator.ts";
import { differencesInModel, type Case } from "./model.ts";

const PROGRAMS = join(import.meta.dirname, "programs");
const SEQUENCES = Number(process.env["EUTAXY_SEQUENCES"] ?? 10);
/** Keeps a run well within the executor's limits on events and turns. */
const CASES_PER_RUN = 100;
/** The emulator runs in real time, so it can lose a race on a busy machine. The model gives the same answers each time. */
const LIMITS = { timeout: 120_000 + 3_000 * SEQUENCES, retry: 1 };

/** A line for each place at which two answers differ. */
function differences(place: string, real: any, model: any): string[] {
  if (JSON.stringify(real) === JSON.stringify(model)) return [];
  const keys = Object(real) === real && Object(model) === model ? Object.keys(real) : undefined;
  if (keys?.join() !== Object.keys(model ?? {}).join())
    return [`${place} should be ${JSON.stringify(real)}, and is ${JSON.stringify(model)}`];
  const inner = keys.flatMap((key) => differences(`${place}.${key}`, real[key], model[key]));
  return inner.length > 0 ? inner : [`${place} is an array on one side only`];
}

for (const name of readdirSync(PROGRAMS)) {
  const folder = join(PROGRAMS, name);

  test(`the model conforms: ${name}`, LIMITS, async () => {
    const cases: Case[] = [];
    const emulator = await startEmulator(folder);
    try {
      const { programs, hasSequences, types } = await emulator.ask({ kind: "index" });
      const requests = [
        ...programs.map((program: string) => ({ kind: "program", name: program })),
        ...Array.from({ length: hasSequences ? SEQUENCES : 0 }, (_, seed) => ({
          kind: "sequence",
          name: `sequence ${seed}`,
        })),
      ];
      for (const request of requests) {
        const { answer, production } = await emulator.ask(request);
        if (production !== undefined)
          expect.soft(answer, `the emulator now agrees on "${request.name}"`).not.toEqual(production);
        else expect.soft(answer, `"${request.name}" fails on the emulator`).not.toHaveProperty("escaped");
        cases.push({ request, expected: production ?? answer });
      }
      const members = Object.fromEntries(types.map((type: string) => [type, membersOf(type)]));
      if (types.length > 0)
        cases.push({ request: { kind: "surface", name: "members that are missing", members }, expected: [] });
    } finally {
      await emulator.stop();
    }

    expect(cases).not.toEqual([]);
    const found: string[] = [];
    for (let start = 0; start < cases.length; start += CASES_PER_RUN) {
      for (const [{ request, expected }, answer] of differencesInModel(
        folder,
        cases.slice(start, start + CASES_PER_RUN),
      )) {
        found.push(...differences(request.name, expected, answer));
      }
    }
    expect(found).toEqual([]);
  });
}
