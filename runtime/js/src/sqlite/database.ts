import { Access, SETTINGS } from "./access.ts";
import type { Engine, Listener } from "./engine.ts";
import { lastError, SqlError } from "./errors.ts";

export type SqlValue = null | number | string | Uint8Array;

/** What running some SQL came to. Of several statements, the last gives the columns and rows. */
export interface SqlResult {
  columns: readonly string[];
  rows: SqlValue[][];
  /** Rows changed, those of triggers and cascades included. */
  changes: number;
  readOnly: boolean;
  changesSchema: boolean;
  /** The tables that it may read, and those in which it changed a row, in lower case. */
  reads: readonly string[];
  written: readonly string[];
}

/** A database's whole content at one moment. */
export interface Image {
  readonly bytes: Uint8Array;
  readonly schema: Schema;
  readonly lastRowId: number;
}

/** Compared by identity: two databases that share one have the same tables. */
interface Schema {
  /** Virtual tables keep state outside the pages. */
  readonly hasVirtualTables: boolean;
}

interface Statement {
  readonly handle: number;
  readonly access: Access;
  readonly readOnly: boolean;
  readonly parameters: number;
  columns: string[] | undefined;
}

/** Who wrote the SQL: the Worker, whom Cloudflare's rules bind; a predicate, which may only read; or a model. */
export type Author = "worker" | "reader" | "model";

const ROW = 100;
const DONE = 101;
const TRANSIENT = -1;
const OPEN_READ_WRITE_CREATE = 6;
const FREE_ON_CLOSE_AND_RESIZEABLE = 3;
const DOUBLE_QUOTED_STRINGS = [1013, 1014];
/** Pairs of a `sqlite3_limit` category and Cloudflare's value for it. */
const LIMITS = [
  [0, 2_200_000],
  [1, 100_000],
  [2, 100],
  [3, 100],
  [4, 5],
  [5, 25_000],
  [6, 127],
  [8, 50],
  [9, 100],
  [10, 10],
] as const;
/** SQLite trusts its page cache until the header's change counter moves, and the header's size only while these two agree. */
const CHANGE_COUNTER_OFFSETS = [24, 92];
const MAX_CACHED_STATEMENTS = 1000;
const NONE: readonly string[] = [];

/** An in-memory database under Cloudflare's rules, with cached statements and a quick way back to an earlier image. */
export class Database implements Listener {
  readonly #engine: Engine;
  readonly #handle: number;
  readonly #mainName: number;
  readonly #cache = {
    worker: new Map<string, Statement>(),
    reader: new Map<string, Statement>(),
    model: new Map<string, Statement>(),
  };
  #schema: Schema = { hasVirtualTables: false };
  /** The image that the content still equals, if any. */
  #unchangedSince: Image | undefined;
  #settingsChanged = false;
  #changeCounter = 1 << 24;
  #statement: Pick<Statement, "access" | "columns"> = { access: new Access(), columns: undefined };
  #enforcing = false;
  #written: string[] = [];

  constructor(engine: Engine) {
    const { c } = engine;
    this.#engine = engine;
    const name = engine.scratch(16);
    engine.writeText(":memory:", name);
    c.sqlite3_open_v2(name, engine.out, OPEN_READ_WRITE_CREATE, 0);
    this.#handle = engine.words[engine.out >> 2]!;
    this.#mainName = c.malloc(16);
    engine.writeText("main", this.#mainName);
    this.#load(new Uint8Array());
    for (const option of DOUBLE_QUOTED_STRINGS) c.sqlite3__wasm_db_config_ip(this.#handle, option, 1, 0);
    for (const [category, limit] of LIMITS) c.sqlite3_limit(this.#handle, category, limit);
    c.sqlite3_set_authorizer(this.#handle, engine.authorizer, 0);
    c.sqlite3_preupdate_hook(this.#handle, engine.preupdateHook, 0);
    this.#resetSettings();
  }

  get lastRowId(): number {
    return Number(this.#engine.c.sqlite3_last_insert_rowid(this.#handle));
  }

  get sizeBytes(): number {
    return this.#pages().length;
  }

  get inTransaction(): boolean {
    return this.#engine.c.sqlite3_get_autocommit(this.#handle) === 0;
  }

  /** Runs one statement or several. `params` go to the last. Throws `SqlError`. */
  run(sql: string, params: readonly SqlValue[] = [], author: Author = "worker"): SqlResult {
    const cached = this.#cache[author].get(sql);
    return cached ? this.#step(cached, params) : this.#prepareAndRun(sql, params, author);
  }

  /** Runs a file of SQL, as a schema or a migration is run. It may be empty, and may manage its own transactions. */
  runScript(sql: string): void {
    if (hasStatement(sql)) this.run(sql, [], "model");
    if (this.inTransaction) this.run("COMMIT", [], "model");
    this.#resetSettings();
  }

  /** What the Worker's `sql` could touch, without running it. Nothing is known of SQL that does not compile. */
  inspect(sql: string): Access | undefined {
    try {
      if (!this.#cache.worker.has(sql) && !/\bpragma\b/i.test(sql)) this.#prepareAndRun(sql, undefined, "worker");
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
    }
    return this.#cache.worker.get(sql)?.access;
  }

  /** Commits all that `body` does, or if it throws, none of it. Nests. */
  transaction<T>(body: () => T): T {
    const nested = this.inTransaction;
    this.run(nested ? "SAVEPOINT nested" : "BEGIN", [], "model");
    try {
      const value = body();
      this.run(nested ? "RELEASE nested" : "COMMIT", [], "model");
      return value;
    } catch (error) {
      if (this.inTransaction) this.run(nested ? "ROLLBACK TO nested; RELEASE nested" : "ROLLBACK", [], "model");
      throw error;
    }
  }

  /** The committed content. Not for use inside a transaction. */
  snapshot(): Image {
    return (this.#unchangedSince ??= { bytes: this.#pages().slice(), schema: this.#schema, lastRowId: this.lastRowId });
  }

  /** Goes back, or across, to an image of any database. */
  restore(image: Image): void {
    if (this.inTransaction) this.run("ROLLBACK", [], "model");
    if (this.#settingsChanged) this.#resetSettings();
    if (this.#unchangedSince === image) return;
    const pages = this.#pages();
    const { length } = image.bytes;
    if (image.schema === this.#schema && !image.schema.hasVirtualTables && length > 0 && length <= pages.length) {
      pages.set(image.bytes);
      const header = new DataView(pages.buffer, pages.byteOffset);
      // The step is larger than any number of commits that one run can make.
      this.#changeCounter = (this.#changeCounter + 1_000_003) >>> 0;
      for (const offset of CHANGE_COUNTER_OFFSETS) header.setUint32(offset, this.#changeCounter);
    } else {
      this.#load(image.bytes);
    }
    this.#engine.c.sqlite3_set_last_insert_rowid(this.#handle, BigInt(image.lastRowId));
    this.#schema = image.schema;
    this.#unchangedSince = image;
  }

  authorize(action: number, first: number, second: number): number {
    // This is also called when SQLite compiles a statement again for a new schema, which may change its columns.
    this.#statement.columns = undefined;
    const allowed = this.#statement.access.note(action, this.#engine.readText(first), this.#engine.readText(second));
    return allowed || !this.#enforcing ? 0 : 1;
  }

  rowChanging(table: number): void {
    if (this.#statement.access.writes.length < 2) return;
    const name = this.#engine.readText(table).toLowerCase();
    if (!this.#written.includes(name)) this.#written.push(name);
  }

  #pages(): Uint8Array {
    const engine = this.#engine;
    const pointer = engine.c.sqlite3_serialize(this.#handle, this.#mainName, engine.out, 1);
    return engine.bytes.subarray(pointer, pointer + engine.words[engine.out >> 2]!);
  }

  #load(bytes: Uint8Array): void {
    const engine = this.#engine;
    const capacity = bytes.length + 32_768;
    const pointer = engine.allocated(engine.c.sqlite3_malloc(capacity));
    engine.bytes.set(bytes, pointer);
    engine.listener = undefined;
    const code = engine.c.sqlite3_deserialize(
      this.#handle,
      this.#mainName,
      pointer,
      BigInt(bytes.length),
      BigInt(capacity),
      FREE_ON_CLOSE_AND_RESIZEABLE,
    );
    if (code !== 0) throw lastError(engine, this.#handle);
    // Setting the authorizer expires every statement, and those compiled for the old content must not run again.
    engine.c.sqlite3_set_authorizer(this.#handle, engine.authorizer, 0);
  }

  #resetSettings(): void {
    for (const [name, value] of Object.entries(SETTINGS)) this.run(`PRAGMA ${name} = ${value}`, [], "model");
    this.#settingsChanged = false;
  }

  /** With no `params`, it only fills the cache. */
  #prepareAndRun(sql: string, params: readonly SqlValue[] | undefined, author: Author): SqlResult {
    const engine = this.#engine;
    const text = engine.allocated(engine.c.malloc(3 * sql.length + 1));
    try {
      const end = text + engine.writeText(sql, text);
      let total: SqlResult | undefined;
      for (let next = text; next < end;) {
        const statement = this.#prepare(next, author);
        const tail = engine.words[(engine.out >> 2) + 1]!;
        if (!statement) break;
        next = skipBlank(engine.bytes, tail, end);
        // A pragma acts while it is compiled, so a second run of the same statement would do nothing.
        const keep = next === end && !total && !statement.access.isPragma;
        if (keep) this.#remember(sql, statement, author);
        try {
          if (!params) return merge(undefined, undefined);
          if (next < end && statement.parameters > 0) {
            throw new SqlError(
              "When executing multiple SQL statements in a single call, only the last statement can have parameters.",
            );
          }
          total = merge(total, this.#step(statement, next < end ? [] : params));
        } finally {
          if (!keep) engine.c.sqlite3_finalize(statement.handle);
        }
      }
      if (!total) throw new SqlError("SQL code did not contain a statement.");
      return total;
    } finally {
      engine.c.free(text);
    }
  }

  #prepare(text: number, author: Author): Statement | undefined {
    const engine = this.#engine;
    const access = new Access();
    engine.listener = this;
    this.#statement = { access, columns: undefined };
    this.#enforcing = author !== "model";
    const code = engine.c.sqlite3_prepare_v3(this.#handle, text, -1, 0, engine.out, engine.out + 4);
    this.#enforcing = false;
    this.#settingsChanged ||= access.isPragma;
    if (code !== 0) throw access.refusal ? new SqlError(access.refusal) : lastError(engine, this.#handle);
    const handle = engine.words[engine.out >> 2]!;
    if (handle === 0) return undefined;
    const readOnly = engine.c.sqlite3_stmt_readonly(handle) !== 0 && !access.changesSchema;
    if (author === "reader" && !readOnly) {
      engine.c.sqlite3_finalize(handle);
      throw new SqlError("the statement is not read-only");
    }
    return { handle, access, readOnly, parameters: engine.c.sqlite3_bind_parameter_count(handle), columns: undefined };
  }

  #remember(sql: string, statement: Statement, author: Author): void {
    const cache = this.#cache[author];
    if (cache.size >= MAX_CACHED_STATEMENTS) {
      for (const { handle } of cache.values()) this.#engine.c.sqlite3_finalize(handle);
      cache.clear();
    }
    cache.set(sql, statement);
  }

  #step(statement: Statement, params: readonly SqlValue[]): SqlResult {
    const engine = this.#engine;
    const { c } = engine;
    const { handle, access, readOnly } = statement;
    if (params.length !== statement.parameters) throw new SqlError("Wrong number of parameter bindings for SQL query.");
    engine.listener = this;
    this.#statement = statement;
    if (!readOnly) {
      this.#unchangedSince = undefined;
      this.#written = [];
    }
    if (access.changesSchema)
      this.#schema = { hasVirtualTables: this.#schema.hasVirtualTables || access.createsVirtualTable };
    // SQLite now asks for a new seed if it needs randomness, so a statement's draws do not depend on those before it.
    c.sqlite3_randomness(0, 0);
    const changesBefore = c.sqlite3_total_changes(this.#handle);
    const rows: SqlValue[][] = [];
    try {
      for (let index = 0; index < params.length; index++) this.#bind(handle, index + 1, params[index]!);
      for (let code = c.sqlite3_step(handle); code !== DONE; code = c.sqlite3_step(handle)) {
        if (code !== ROW) throw lastError(engine, this.#handle);
        rows.push(this.#row(handle));
      }
    } finally {
      c.sqlite3_reset(handle);
    }
    statement.columns ??= Array.from({ length: c.sqlite3_column_count(handle) }, (_, at) =>
      engine.readText(c.sqlite3_column_name(handle, at)),
    );
    const changes = (c.sqlite3_total_changes(this.#handle) - changesBefore) | 0;
    const precise = access.writes.length > 1 && !this.#schema.hasVirtualTables;
    const written = changes === 0 ? NONE : precise ? this.#written : access.writes;
    return {
      columns: statement.columns,
      rows,
      changes,
      readOnly,
      changesSchema: access.changesSchema,
      reads: access.reads,
      written,
    };
  }

  #bind(handle: number, position: number, value: SqlValue): void {
    const engine = this.#engine;
    let code: number;
    if (value === null) {
      code = engine.c.sqlite3_bind_null(handle, position);
    } else if (typeof value === "number") {
      code = engine.c.sqlite3_bind_double(handle, position, value);
    } else if (typeof value === "string") {
      const pointer = engine.scratch(3 * value.length);
      code = engine.c.sqlite3_bind_text(handle, position, pointer, engine.writeText(value, pointer), TRANSIENT);
    } else {
      const pointer = engine.scratch(value.length);
      engine.bytes.set(value, pointer);
      code = engine.c.sqlite3_bind_blob(handle, position, pointer, value.length, TRANSIENT);
    }
    if (code !== 0) throw lastError(engine, this.#handle);
  }

  #row(handle: number): SqlValue[] {
    const engine = this.#engine;
    const { c } = engine;
    const row: SqlValue[] = [];
    for (let at = 0, count = c.sqlite3_column_count(handle); at < count; at++) {
      const type = c.sqlite3_column_type(handle, at);
      if (type <= 2) {
        row.push(c.sqlite3_column_double(handle, at));
      } else if (type === 3) {
        row.push(engine.readText(c.sqlite3_column_text(handle, at), c.sqlite3_column_bytes(handle, at)));
      } else if (type === 4) {
        const pointer = c.sqlite3_column_blob(handle, at);
        const length = c.sqlite3_column_bytes(handle, at);
        row.push(engine.bytes.slice(pointer, pointer + length));
      } else {
        row.push(null);
      }
    }
    return row;
  }
}

function merge(earlier: SqlResult | undefined, last: SqlResult | undefined): SqlResult {
  if (!last)
    return { columns: NONE, rows: [], changes: 0, readOnly: true, changesSchema: false, reads: NONE, written: NONE };
  if (!earlier) return last;
  return {
    ...last,
    changes: earlier.changes + last.changes,
    readOnly: earlier.readOnly && last.readOnly,
    changesSchema: earlier.changesSchema || last.changesSchema,
    reads: [...new Set([...earlier.reads, ...last.reads])],
    written: [...new Set([...earlier.written, ...last.written])],
  };
}

/** Whether there is more than white space, semicolons and comments. */
export function hasStatement(sql: string): boolean {
  if (/^\s*\w/.test(sql)) return true;
  const bytes = new TextEncoder().encode(sql);
  return skipBlank(bytes, 0, bytes.length) < bytes.length;
}

/** The position of the next statement: past white space, semicolons and comments. */
function skipBlank(bytes: Uint8Array, from: number, end: number): number {
  const pair = (at: number, text: string): boolean =>
    bytes[at] === text.charCodeAt(0) && bytes[at + 1] === text.charCodeAt(1);
  let at = from;
  while (at < end) {
    if (pair(at, "--")) {
      while (at < end && bytes[at] !== 0x0a) at++;
    } else if (pair(at, "/*")) {
      for (at += 2; at < end && !pair(at, "*/");) at++;
      at += 2;
    } else if (bytes[at]! <= 0x20 || bytes[at] === 0x3b) {
      at++;
    } else {
      return at;
    }
  }
  return end;
}
