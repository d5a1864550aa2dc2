import type { Row } from "../../api/types.ts";
import { perform, type Call, type Labels } from "../../kernel/effect.ts";
import type { Selectable } from "../../kernel/log.ts";
import type { Model } from "../../kernel/model.ts";
import type { Run } from "../../kernel/run.ts";
import { Database, hasStatement, type Image, type SqlResult, type SqlValue } from "../../sqlite/database.ts";
import type { Engine } from "../../sqlite/engine.ts";
import { SqlError } from "../../sqlite/errors.ts";
import { selectRows, tableRows, toObjects } from "../../sqlite/rows.ts";

/** One statement as the log shows it. A blob is an array of bytes. */
export interface Statement {
  readonly sql: string;
  readonly params: readonly (null | number | string | readonly number[])[];
}

export interface Executed extends SqlResult {
  readonly lastRowId: number;
  readonly sizeBytes: number;
  readonly fromPrimary: boolean;
}

/** What a session has seen. Its reads may come from any version since `floor`, counted in commits. */
export interface Session {
  floor: number | "primary";
  hasQueried: boolean;
}

export interface Request {
  readonly target: string;
  readonly op: "run" | "first" | "all" | "raw" | "batch" | "exec";
  readonly statements: readonly Statement[];
  readonly session: Session | undefined;
}

/** What is known of a statement before it runs. */
interface Intent {
  readonly readOnly: boolean;
  readonly facets: readonly string[];
}

const LEADING_WORD = /^(?:\s|--.*|\/\*[^]*?\*\/)*(\w+)/;
const MAX_REMEMBERED_STATEMENTS = 10_000;
const NO_FACETS: readonly string[] = [];

export const d1Error = (prefix: string, detail: string): Error =>
  new Error(`${prefix}: ${detail}`, { cause: new Error(detail) });
const transient = (): Error => d1Error("D1_ERROR", "Network connection lost.");
const facetsOf = (access: string, tables: readonly string[]): string[] => [
  access,
  ...tables.map((table) => `${access}:${table}`),
];
const toSqlValue = (param: Statement["params"][number]): SqlValue =>
  typeof param === "object" && param ? Uint8Array.from(param) : param;

export class D1Model implements Model {
  readonly targets: readonly string[];
  readonly assumptions = [
    "D1 commits each statement or batch whole, one at a time. A write that fails with a transient error may have committed.",
    "D1 reads come from the primary, except in a session, where they may lag by any number of commits that the session has not seen.",
  ];
  readonly #engine: Engine;
  readonly #primary: Database;
  readonly #seeded: Image;
  readonly #intents = new Map<string, Intent>();
  /** The content before each commit of this run. It is kept only if the Worker has sessions. */
  readonly #history: Image[] | undefined;
  #replica: Database | undefined;

  constructor(engine: Engine, database: Database, names: readonly string[], hasSessions: boolean) {
    this.targets = names.map((name) => `D1:${name}`);
    this.#engine = engine;
    this.#primary = database;
    this.#seeded = database.snapshot();
    this.#history = hasSessions ? [] : undefined;
  }

  reset(): void {
    this.#primary.restore(this.#seeded);
    if (this.#history) this.#history.length = 0;
  }

  rows(table: string): readonly Row[] | undefined {
    return tableRows(this.#primary, table);
  }

  hasDatabase(name: string): boolean {
    return this.targets.includes(`D1:${name}`);
  }

  sql(_name: string, sql: string, params: readonly unknown[]): readonly Row[] | undefined {
    return selectRows(this.#primary, sql, params);
  }

  /** Runs statements as one transaction. `present` turns the outcome into what the Worker gets, and may throw. */
  send<T>(request: Request, present: (executed: readonly Executed[]) => T): Promise<T> {
    const { target, op, session } = request;
    const statements = request.statements.filter(({ sql }) => hasStatement(sql));
    const intents = statements.map(({ sql }) => this.#intent(sql));
    const readOnly = intents.every((intent) => intent.readOnly);
    const single = op !== "batch" && op !== "exec" ? statements[0] : undefined;
    const detail = single?.sql ?? statements.map(({ sql }) => sql).join(op === "exec" ? "\n" : "; ");
    const args = single ?? (op === "exec" ? { sql: detail, params: [] } : { statements });
    return perform<T>({
      target,
      op,
      detail,
      args,
      readOnly,
      transient,
      facets: single ? intents[0]!.facets : intents.flatMap((intent) => intent.facets),
      parts: single
        ? undefined
        : statements.map((statement, at) => ({ payload: { args: statement }, facets: intents[at]!.facets })),
      olderVersions:
        session && readOnly
          ? () => (session.floor === "primary" ? 0 : Math.max(0, this.#version - session.floor))
          : undefined,
      apply: (call) => this.#apply(call, { target, op, statements, session }, args, readOnly, present),
    });
  }

  get #version(): number {
    return this.#history?.length ?? 0;
  }

  #apply<T>(
    call: Call<T>,
    request: Request,
    args: unknown,
    readOnly: boolean,
    present: (executed: readonly Executed[]) => T,
  ): void {
    const { op, statements, session } = request;
    if (statements.length === 0) return call.fail(d1Error("D1_ERROR", "No SQL statements detected."));
    const database = call.version === 0 ? this.#primary : this.#replicaAt(this.#version - call.version);
    const before = this.#history && !readOnly ? database.snapshot() : undefined;
    const executed: Executed[] = [];
    const runAll = (): void => {
      for (const statement of statements) executed.push(this.#execute(database, statement));
    };
    try {
      // Even one write needs it, or `OR FAIL` would keep the rows before the one that failed.
      if (readOnly) runAll();
      else database.transaction(runAll);
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      call.run.touch(this.targets[0]!, undefined, "read");
      const line = Math.min(executed.length, statements.length - 1);
      const place = `Error in line ${line + 1}: ${statements[line]?.sql}`;
      return call.fail(
        op === "exec" ? d1Error("D1_EXEC_ERROR", `${place}: ${error.message}`) : d1Error("D1_ERROR", error.message),
      );
    }
    if (before && executed.some(({ changes, changesSchema }) => changes > 0 || changesSchema))
      this.#history!.push(before);
    if (session) Object.assign(session, { floor: this.#version - call.version, hasQueried: true });
    if (call.run.footprints) this.#touch(call.run, executed, session !== undefined);

    const parts = executed.map((result, at) => this.#logged(statements[at]!, result));
    if (op === "batch" || op === "exec") {
      const changes = executed.reduce((sum, result) => sum + result.changes, 0);
      const result = { changes, lastRowId: database.lastRowId, results: parts.map((part) => part.payload.result) };
      call.logResult(args, result, { parts, facets: parts.flatMap((part) => part.facets!) });
    } else {
      call.logResult(args, parts[0]!.payload.result, parts[0]);
    }
    try {
      call.answer(present(executed));
    } catch (error) {
      call.fail(error);
    }
  }

  #execute(database: Database, { sql, params }: Statement): Executed {
    const { columns, rows, changes, readOnly, changesSchema, reads, written } = database.run(
      sql,
      params.map(toSqlValue),
    );
    const { lastRowId, sizeBytes } = database;
    return {
      columns,
      rows,
      changes,
      readOnly,
      changesSchema,
      reads,
      written,
      lastRowId,
      sizeBytes,
      fromPrimary: database === this.#primary,
    };
  }

  #logged(statement: Statement, executed: Executed): Selectable & Labels {
    const { readOnly, changes, reads, written } = executed;
    return {
      payload: { args: statement, result: loggedResult(executed) },
      facets: changes > 0 ? facetsOf("write", written) : readOnly ? facetsOf("read", reads) : NO_FACETS,
      repeat: readOnly ? () => loggedResult(this.#execute(this.#primary, statement)) : undefined,
    };
  }

  #touch(run: Run, executed: readonly Executed[], inSession: boolean): void {
    const resource = this.targets[0]!;
    // A bookmark counts every commit.
    if (inSession) run.touch(resource, undefined, "read");
    for (const { reads, written, changesSchema, readOnly } of executed) {
      if (changesSchema) run.touch(resource, undefined, "write");
      for (const table of reads) run.touch(resource, table, "read");
      for (const table of written) run.touch(resource, table, "write");
      // A write that changed nothing was stopped by rows that it did not name as read.
      if (!readOnly && written.length === 0) run.touch(resource, undefined, "read");
    }
  }

  #replicaAt(version: number): Database {
    this.#replica ??= new Database(this.#engine);
    this.#replica.restore(this.#history![version]!);
    return this.#replica;
  }

  #intent(sql: string): Intent {
    const known = this.#intents.get(sql);
    if (known) return known;
    // From the text alone, so that the faults on offer do not depend on whether the statement compiles yet.
    const verb = LEADING_WORD.exec(sql)?.[1]?.toLowerCase() ?? "";
    const mayWrite = /\b(insert|update|delete|replace\s+into)\b/i.test(sql) && (verb === "with" || /;\s*\S/.test(sql));
    const readOnly = ["select", "values", "with", "explain"].includes(verb) && !mayWrite;
    const access = this.#primary.inspect(sql);
    const intent = {
      readOnly,
      facets: readOnly ? facetsOf("read", access?.reads ?? []) : facetsOf("write", access?.writes ?? []),
    };
    if (this.#intents.size >= MAX_REMEMBERED_STATEMENTS) this.#intents.clear();
    if (access) this.#intents.set(sql, intent);
    return intent;
  }
}

function loggedResult(executed: Executed): unknown {
  const rows = toObjects(executed);
  return { changes: executed.changes, lastRowId: executed.lastRowId, row: rows[0] ?? null, rows };
}
