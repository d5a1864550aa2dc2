import type { Engine } from "./engine.ts";

const CODES: { readonly [code: number]: string } = {
  1: "ERROR",
  2: "INTERNAL",
  4: "ABORT",
  5: "BUSY",
  6: "LOCKED",
  7: "NOMEM",
  8: "READONLY",
  11: "CORRUPT",
  13: "FULL",
  17: "SCHEMA",
  18: "TOOBIG",
  19: "CONSTRAINT",
  20: "MISMATCH",
  21: "MISUSE",
  23: "AUTH",
  25: "RANGE",
};
const CONSTRAINT = 19;
const CONSTRAINTS = [
  "",
  "CHECK",
  "COMMITHOOK",
  "FOREIGNKEY",
  "FUNCTION",
  "NOTNULL",
  "PRIMARYKEY",
  "TRIGGER",
  "UNIQUE",
  "VTAB",
  "ROWID",
  "PINNED",
  "DATATYPE",
];

/** A statement failed. The message is the one that workerd gives. */
export class SqlError extends Error {}

export function lastError(engine: Engine, handle: number): SqlError {
  const extended = engine.c.sqlite3_extended_errcode(handle);
  const offset = engine.c.sqlite3_error_offset(handle);
  const code = extended & 0xff;
  const text = engine.readText(engine.c.sqlite3_errmsg(handle));
  const place = offset < 0 ? "" : ` at offset ${offset}`;
  const detail =
    code === CONSTRAINT && extended > 0xff ? ` (extended: SQLITE_CONSTRAINT_${CONSTRAINTS[extended >> 8]})` : "";
  return new SqlError(`${text}${place}: SQLITE_${CODES[code] ?? code}${detail}`);
}
