// What a scenario's `durableObject(...)` puts in storage.

import type { SetupOf } from "../../api/cloudflare/setup.ts";
import { listed, messageOf, ScenarioError } from "../../kernel/errors.ts";
import type { Database } from "../../sqlite/database.ts";
import { insertRows } from "../../sqlite/rows.ts";
import type { Seed } from "./store.ts";
import { copyStored } from "./values.ts";

const DEFAULT_ALARMS_PER_OBJECT = 3;

function entriesOf<T>(record: { readonly [key: string]: T }, what: string, allowed?: readonly string[]): [string, T][] {
  if (typeof record !== "object" || record === null || Array.isArray(record))
    throw new Error(`${what} must be an object`);
  const unknown = allowed && Object.keys(record).find((key) => !allowed.includes(key));
  if (unknown) throw new Error(`${what} cannot have "${unknown}", only ${listed(allowed)}`);
  return Object.entries(record);
}

/** `open` gives an empty database, and is missing for a class without SQL. */
export function readSeeds(
  setups: readonly SetupOf<"durableObject">[],
  open: (() => Database) | undefined,
): { seeds: Map<string, Seed>; alarmsPerObject: number } {
  const drafts = new Map<string, { values: Map<string, unknown>; database?: Database }>();
  const draftOf = (name: string) => drafts.get(name) ?? drafts.set(name, { values: new Map() }).get(name)!;
  let alarmsPerObject = DEFAULT_ALARMS_PER_OBJECT;
  for (const { binding, objects, options } of setups) {
    try {
      entriesOf({ ...options }, "the options", ["alarmsPerObject", "sql"]);
      alarmsPerObject = options.alarmsPerObject ?? alarmsPerObject;
      if (!Number.isInteger(alarmsPerObject) || alarmsPerObject < 0)
        throw new Error("alarmsPerObject must be a whole number, 0 or more");
      for (const [name, values] of entriesOf(objects, "the second argument")) {
        const draft = draftOf(name);
        for (const [key, value] of entriesOf(values, `the storage of the object "${name}"`))
          draft.values.set(key, copyStored(value));
      }
      for (const [name, sql] of entriesOf(options.sql ?? {}, "`sql`")) {
        entriesOf({ ...sql }, `the SQL of the object "${name}"`, ["schema", "rows"]);
        if (typeof sql.schema !== "string") throw new Error(`the schema of the object "${name}" must be SQL text`);
        if (!open) throw new Error("the class has no SQL storage; the config must list it under `new_sqlite_classes`");
        const database = (draftOf(name).database ??= open());
        database.runScript(sql.schema);
        insertRows(database, sql.rows ?? {});
      }
    } catch (error) {
      throw new ScenarioError(`durableObject("${binding}", ...): ${messageOf(error)}`);
    }
  }
  const seeds = new Map(
    Array.from(drafts, ([name, { values, database }]) => [name, { values, image: database?.snapshot() }]),
  );
  return { seeds, alarmsPerObject };
}
