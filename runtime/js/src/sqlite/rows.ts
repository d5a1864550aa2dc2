// Between SQL's rows and the plain objects of scenarios.

import type { Row } from "../api/types.ts";
import type { Database, SqlResult, SqlValue } from "./database.ts";
import { SqlError } from "./errors.ts";

export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** A blob becomes an array of numbers, as D1 returns it. */
export const plainValue = (value: SqlValue): unknown => (value instanceof Uint8Array ? Array.from(value) : value);

export function toObjects({ columns, rows }: Pick<SqlResult, "columns" | "rows">): Row[] {
  return rows.map((values) => {
    const row: Record<string, unknown> = {};
    for (let at = 0; at < columns.length; at++) row[columns[at]!] = plainValue(values[at]!);
    return row;
  });
}

/** A scenario's value as a parameter: booleans are 1 and 0, and objects and arrays are JSON. */
export function toParameter(value: unknown): SqlValue {
  if (value === null || value === undefined) return null;
  if (typeof value === "boolean" || typeof value === "bigint") return Number(value);
  if (typeof value === "number" || typeof value === "string" || value instanceof Uint8Array) return value;
  return value instanceof Date ? value.toISOString() : JSON.stringify(value);
}

export function insertRows(database: Database, tables: { readonly [table: string]: readonly Row[] }): void {
  for (const [table, rows] of Object.entries(tables)) {
    for (const row of rows) {
      const columns = Object.keys(row).filter((column) => row[column] !== undefined);
      // A whole number is written as one, or a text column would hold "1.0".
      const slots = columns.map((column) => (Number.isSafeInteger(row[column]) ? "CAST(? AS INTEGER)" : "?"));
      const values =
        columns.length === 0 ? "DEFAULT VALUES" : `(${columns.map(quoteName).join(", ")}) VALUES (${slots.join(", ")})`;
      database.run(
        `INSERT INTO ${quoteName(table)} ${values}`,
        columns.map((column) => toParameter(row[column])),
      );
    }
  }
}

/** The result of a predicate's statement, or `undefined` if it names a table that is not there. */
export function selectRows(database: Database, sql: string, params: readonly unknown[] = []): Row[] | undefined {
  try {
    return toObjects(database.run(sql, params.map(toParameter), "reader"));
  } catch (error) {
    if (error instanceof SqlError && error.message.startsWith("no such table")) return undefined;
    throw error;
  }
}

export const tableRows = (database: Database, table: string): Row[] | undefined =>
  selectRows(database, `SELECT * FROM ${quoteName(table)}`);
