// D1: one SQLite database for each `database_id`, seeded once and restored before each run.

import { mentions } from "../../kernel/bundle.ts";
import { messageOf, ScenarioError } from "../../kernel/errors.ts";
import { Database } from "../../sqlite/database.ts";
import { insertRows } from "../../sqlite/rows.ts";
import type { Bound, Platform } from "../platform.ts";
import { D1Database } from "./binding.ts";
import { D1Model } from "./model.ts";

const MIGRATIONS_TABLE = `CREATE TABLE IF NOT EXISTS d1_migrations (
  id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL)`;

export function installD1(platform: Platform): void {
  const groups = Map.groupBy(platform.bindings("d1"), ({ binding, name }) => binding.databaseId ?? name);
  const hasSessions = groups.size > 0 && platform.workers.some(({ bundle }) => mentions(bundle, "withSession"));
  for (const group of groups.values()) {
    const database = new Database(platform.sqlite);
    seed(platform, database, group);
    const model = platform.add(
      new D1Model(
        platform.sqlite,
        database,
        group.map(({ name }) => name),
        hasSessions,
      ),
    );
    for (const { worker, binding, name } of group) worker.bind(binding.name, () => new D1Database(model, `D1:${name}`));
  }
}

function seed(platform: Platform, database: Database, group: readonly Bound<"d1">[]): void {
  const attempt = (what: string, body: () => void): void => {
    try {
      body();
    } catch (error) {
      throw new ScenarioError(`${what} fails on ${group[0]!.name}: ${messageOf(error)}`);
    }
  };
  const schemas = group.flatMap(({ name }) => platform.setup("d1Schema", name));
  for (const { file } of schemas) attempt(`the schema ${file}`, () => database.runScript(platform.file(file)));
  const migrations =
    schemas.length > 0 ? [] : (group.find(({ binding }) => binding.migrations.length > 0)?.binding.migrations ?? []);
  for (const file of migrations) {
    const name = file.split("/").at(-1)!;
    attempt(`the migration ${file}`, () => {
      database.runScript(platform.file(file));
      database.run(`${MIGRATIONS_TABLE}; INSERT OR IGNORE INTO d1_migrations (name) VALUES (?)`, [name]);
    });
  }
  for (const { tables } of group.flatMap(({ name }) => platform.setup("d1Seed", name)))
    attempt("d1Seed", () => insertRows(database, tables));
}
