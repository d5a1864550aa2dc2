// `ctx.storage.sql`. A statement runs to its end at once, and its cursor walks the rows that it gave.

import type { Database, SqlResult, SqlValue } from "../../sqlite/database.ts";
import { SqlError } from "../../sqlite/errors.ts";
import { plainValue, quoteName, toObjects } from "../../sqlite/rows.ts";
import { firstText } from "./arguments.ts";
import type { Instance } from "./instance.ts";
import type { Tables } from "./tables.ts";
import { iteratorOf } from "./values.ts";

const NO_SQL =
  "SQL is not enabled for this Durable Object class. To enable it, change `new_classes` to `new_sqlite_classes` within the " +
  "'migrations' field in your wrangler.jsonc or wrangler.toml file. If using workerd directly,set `enableSql = true` in " +
  "your workerd config for the class. Note that this change cannot be made after the class is already deployed to production.";
const INSERTS = /^\s*(?:insert|replace)\b/i;
const UPSERTS = /\bdo\s+update\b/i;
const PAGE_BYTES = 4096;

function toParameter(value: unknown): SqlValue {
  if (value === null || value === undefined) return null;
  if (typeof value === "number") return value;
  if (typeof value === "bigint") throw new TypeError("Cannot convert a BigInt value to a number");
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  return ArrayBuffer.isView(value) ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength) : `${value}`;
}

const toCell = (value: SqlValue): unknown => (value instanceof Uint8Array ? value.slice().buffer : value);
const loggedResult = (result: SqlResult): unknown => ({ value: toObjects(result), changes: result.changes });

class Cursor {
  readonly #result: SqlResult;
  readonly #rowsWritten: () => number;
  #position = 0;

  constructor(result: SqlResult, rowsWritten: () => number) {
    if (!rowsWritten) throw new TypeError("Illegal constructor");
    this.#result = result;
    this.#rowsWritten = rowsWritten;
  }

  get columnNames(): string[] {
    return [...this.#result.columns];
  }

  /** Only the rows that were returned or changed: SQLite's own build does not count those that it passed over. */
  get rowsRead(): number {
    const { rows, changes, reads } = this.#result;
    return reads.length === 0 ? 0 : Math.max(changes, Math.min(this.#position + 1, rows.length));
  }

  get rowsWritten(): number {
    return this.#rowsWritten();
  }

  next(): IteratorResult<Record<string, unknown>> {
    const { columns, rows } = this.#result;
    if (this.#position >= rows.length) return { done: true, value: undefined };
    const cells = rows[this.#position++]!;
    const value: Record<string, unknown> = {};
    for (let at = 0; at < columns.length; at++) value[columns[at]!] = toCell(cells[at]!);
    return { done: false, value };
  }

  toArray(): Record<string, unknown>[] {
    return [...this];
  }

  one(): Record<string, unknown> {
    const rows = this.toArray();
    if (rows.length === 1) return rows[0]!;
    throw new Error(
      `Expected exactly one result from SQL query, but got ${rows.length === 0 ? "no" : "multiple"} results.`,
    );
  }

  raw(): IterableIterator<unknown[]> {
    const { rows } = this.#result;
    return iteratorOf<unknown[]>(() =>
      this.#position < rows.length
        ? { done: false, value: rows[this.#position++]!.map(toCell) }
        : { done: true, value: undefined },
    );
  }

  close(): void {
    this.#position = this.#result.rows.length;
  }

  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.iterator](): this {
    return this;
  }
}

function Statement(): never {
  throw new TypeError("Illegal constructor");
}

export class SqlStorage {
  readonly #instance: Instance;

  constructor(instance: Instance) {
    this.#instance = instance;
  }

  get Cursor(): unknown {
    return Cursor;
  }

  get Statement(): unknown {
    return Statement;
  }

  get databaseSize(): number {
    const [[pages]] = this.#tables.database.run("PRAGMA page_count", [], "model").rows as [[number]];
    return Math.max(1, pages) * PAGE_BYTES;
  }

  exec(...args: unknown[]): Cursor {
    const sql = firstText(args, "SqlStorage", "exec", "String");
    const params = args.slice(1).map(toParameter);
    const tables = this.#tables;
    const { journal } = this.#instance;
    const operation = journal.begin("sql", sql, { sql, params: params.map(plainValue) });
    const result = tables.run(sql, params, journal);
    if (result instanceof SqlError) {
      journal.failed(operation, result);
      throw new Error(result.message);
    }
    if (!result.readOnly) journal.wrote(operation, loggedResult(result));
    else journal.read(operation, loggedResult(result), () => loggedResult(this.#tables.database.run(sql, params)));
    const addsRows = (): boolean => result.changes > 0 && INSERTS.test(sql) && !UPSERTS.test(sql);
    return new Cursor(
      result,
      () => result.changes * (addsRows() ? 1 + indexCount(tables.database, result.written[0]!) : 1),
    );
  }

  get #tables(): Tables {
    const { model, store } = this.#instance.object;
    if (!model.hasSql) throw new Error(NO_SQL);
    return store.tables;
  }
}

/** The platform counts each index entry of a new row as a row written. */
function indexCount(database: Database, table: string): number {
  const indexes = database.run(`PRAGMA index_list(${quoteName(table)})`, [], "model").rows.length;
  const [listing] = toObjects(database.run(`PRAGMA table_list(${quoteName(table)})`, [], "model"));
  // A table without row ids is its own primary index.
  return indexes - (listing?.["wr"] ?? 0);
}
