// What the Worker holds: `D1Database`, its sessions and its statements.

import type { Row } from "../../api/types.ts";
import { unsupported } from "../../kernel/context.ts";
import { plainValue, toObjects } from "../../sqlite/rows.ts";
import { d1Error, type D1Model, type Executed, type Request, type Session, type Statement } from "./model.ts";

const BOOKMARK = /^([0-9a-f]{8})-[0-9a-f]{8}-[0-9a-f]{8}-[0-9a-f]{32}$/;

type Send = <T>(
  op: Request["op"],
  statements: readonly Statement[],
  present: (executed: readonly Executed[]) => T,
) => Promise<T>;

function toParam(value: unknown): Statement["params"][number] {
  // Parameters travel as JSON, which has no NaN and no -0.
  if (typeof value === "number") return Number.isFinite(value) ? value + 0 : null;
  if (typeof value === "string" || value === null) return value;
  if (typeof value === "boolean") return Number(value);
  if (Array.isArray(value) && value.every((byte) => typeof byte === "number" && byte >= 0 && byte < 256))
    return [...value];
  if (value instanceof ArrayBuffer) return Array.from(new Uint8Array(value));
  if (ArrayBuffer.isView(value)) return Array.from(value as Uint8Array);
  throw d1Error("D1_TYPE_ERROR", `Type '${typeof value}' not supported for value '${String(value)}'`);
}

function resultOf(executed: Executed): { success: true; meta: Row; results: Row[] } {
  const { changes, changesSchema, lastRowId, sizeBytes, fromPrimary, rows } = executed;
  const meta = {
    served_by: "eutaxy",
    served_by_primary: fromPrimary,
    duration: 1,
    changes,
    last_row_id: lastRowId,
    changed_db: changes > 0 || changesSchema,
    size_after: sizeBytes,
    rows_read: rows.length,
    rows_written: changes,
  };
  return { success: true, meta, results: toObjects(executed) };
}

class D1PreparedStatement {
  /** These two are public on the real class as well, and libraries read them. */
  readonly statement: string;
  readonly params: Statement["params"];
  readonly #send: Send;

  constructor(send: Send, statement: string, params: Statement["params"]) {
    this.#send = send;
    this.statement = statement;
    this.params = params;
  }

  bind(...values: unknown[]): D1PreparedStatement {
    return new D1PreparedStatement(this.#send, this.statement, values.map(toParam));
  }

  first(column?: string): Promise<unknown> {
    return this.#one("first", ({ columns, rows }) => {
      const [row] = toObjects({ columns, rows: rows.slice(0, 1) });
      if (!row || column === undefined) return row ?? null;
      if (row[column] !== undefined) return row[column];
      throw new Error(`D1_COLUMN_NOTFOUND: Column not found (${column})`, { cause: new Error("Column not found") });
    });
  }

  run(): Promise<unknown> {
    return this.#one("run", resultOf);
  }

  all(): Promise<unknown> {
    return this.#one("all", resultOf);
  }

  raw(options?: { readonly columnNames?: boolean }): Promise<unknown> {
    return this.#one("raw", ({ columns, rows }) => [
      ...(options?.columnNames ? [[...columns]] : []),
      ...rows.map((row) => row.map(plainValue)),
    ]);
  }

  #one<T>(op: Request["op"], present: (executed: Executed) => T): Promise<T> {
    return this.#send(op, [statementOf(this)], (executed) => present(executed[0]!));
  }
}

const statementOf = ({ statement, params }: D1PreparedStatement): Statement => ({ sql: String(statement), params });

class Connection {
  readonly #send: Send;

  constructor(send: Send) {
    this.#send = send;
  }

  prepare(sql: string): D1PreparedStatement {
    return new D1PreparedStatement(this.#send, sql, []);
  }

  async batch(statements: readonly D1PreparedStatement[]): Promise<unknown[]> {
    if (!statements.every((statement) => typeof statement.statement === "string"))
      throw d1Error("D1_ERROR", "Malformed input: a batch takes prepared statements");
    return this.#send("batch", statements.map(statementOf), (executed) => executed.map(resultOf));
  }
}

class D1DatabaseSession extends Connection {
  readonly #session: Session;
  readonly #given: string | null;

  constructor(model: D1Model, target: string, start: string) {
    const version = BOOKMARK.exec(start)?.[1];
    const isConstraint = start === "first-unconstrained" || start === "first-primary";
    // A bookmark from before the run is older than everything in it.
    const session: Session = {
      floor: start === "first-primary" ? "primary" : version ? parseInt(version, 16) : 0,
      hasQueried: false,
    };
    super((op, statements, present) => model.send({ target, op, statements, session }, present));
    this.#session = session;
    this.#given = isConstraint ? null : start;
  }

  getBookmark(): string | null {
    const { floor, hasQueried } = this.#session;
    return hasQueried ? `${floor.toString(16).padStart(8, "0")}-00000000-00000000-${"0".repeat(32)}` : this.#given;
  }
}

export class D1Database extends Connection {
  readonly #model: D1Model;
  readonly #target: string;

  constructor(model: D1Model, target: string) {
    super((op, statements, present) => model.send({ target, op, statements, session: undefined }, present));
    this.#model = model;
    this.#target = target;
  }

  /** Each line is a statement. */
  async exec(sql: string): Promise<{ count: number; duration: number }> {
    const statements = sql
      .trim()
      .split("\n")

      .map((line) => ({ sql: line, params: [] }));
    const request: Request = { target: this.#target, op: "exec", statements, session: undefined };
    return this.#model.send(request, ({ length }) => ({ count: length, duration: length }));
  }

  withSession(start?: string | null): D1DatabaseSession {
    return new D1DatabaseSession(this.#model, this.#target, start?.trim() || "first-unconstrained");
  }

  async dump(): Promise<never> {
    unsupported(`dump() of ${this.#target} is not modelled: only D1's alpha databases had it.`);
  }
}
