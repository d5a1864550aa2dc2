// An object's SQL tables.
//
// Objects make their schema as they start, and doing that in SQLite on every run would cost more than all the rest.
// So until a row changes, an object's tables are a shared, unchanging stage, which remembers what each statement did.

import { SETTINGS } from "../../sqlite/access.ts";
import { Database, type Image, type SqlResult, type SqlValue } from "../../sqlite/database.ts";
import type { Engine } from "../../sqlite/engine.ts";
import { SqlError } from "../../sqlite/errors.ts";
import type { Journal } from "./journal.ts";

/** These need no savepoint, and some pragmas do nothing inside one. */
const WRITES_NOTHING = /^\s*(?:select|pragma)\b[^;]*;?\s*$/i;
/** Settings and counters belong to the connection, and an image does not have them. */
const USES_CONNECTION = new RegExp(`changes\\s*\\(|pragma\\s+(?:\\w+\\.)?(?:${Object.keys(SETTINGS).join("|")})`, "i");
const MAX_REMEMBERED_BYTES = 16 << 20;
const BYTES_PER_OUTCOME = 500;

export interface Stage {
  readonly image: Image;
  /** By SQL, then by parameters. */
  readonly outcomes: Map<string, Map<string, Outcome>>;
}

interface Outcome {
  readonly result: SqlResult | SqlError;
  readonly next: Stage;
}

/** The databases and stages that the objects of one class use, run after run. */
export class Databases {
  readonly #engine: () => Engine;
  /** They are costly to open, so each run takes them from the start of this list. */
  readonly #pool: Database[] = [];
  #inUse = 0;
  #empty: Image | undefined;
  readonly #firstStages = new Map<Image, Stage>();
  #rememberedBytes = 0;

  constructor(engine: () => Engine) {
    this.#engine = engine;
  }

  /** How often SQL has read the clock or drawn a random number. */
  get ambientReads(): number {
    return this.#engine().ambientReads;
  }

  reset(): void {
    this.#inUse = 0;
    if (this.#rememberedBytes < MAX_REMEMBERED_BYTES) return;
    this.#rememberedBytes = 0;
    this.#firstStages.clear();
  }

  take(): Database {
    return (this.#pool[this.#inUse++] ??= new Database(this.#engine()));
  }

  firstStage(seeded: Image | undefined): Stage {
    const image = seeded ?? (this.#empty ??= new Database(this.#engine()).snapshot());
    let stage = this.#firstStages.get(image);
    if (!stage) this.#firstStages.set(image, (stage = { image, outcomes: new Map() }));
    return stage;
  }

  remember(stage: Stage, sql: string, key: string, outcome: Outcome): void {
    stage.outcomes.set(sql, (stage.outcomes.get(sql) ?? new Map()).set(key, outcome));
    const rows = outcome.result instanceof SqlError ? 0 : outcome.result.rows.length;
    this.#rememberedBytes += sql.length + key.length + BYTES_PER_OUTCOME * (1 + rows);
    if (outcome.next !== stage) this.#rememberedBytes += outcome.next.image.bytes.length;
  }
}

export class Tables {
  readonly #databases: Databases;
  /** While there is one, it is the content, and the database only a place to try statements. */
  #stage: Stage | undefined;
  #database: Database | undefined;
  /** The last write at this stage, which changed nothing. SQLite has to have seen it before it is asked for `changes()`. */
  #lastWrite: (() => void) | undefined;

  constructor(databases: Databases, seeded: Image | undefined) {
    this.#databases = databases;
    this.#stage = databases.firstStage(seeded);
  }

  /** For reading only. */
  get database(): Database {
    const database = (this.#database ??= this.#databases.take());
    if (this.#stage) database.restore(this.#stage.image);
    return database;
  }

  /** Ends SQLite's transaction. Throws `SqlError` if a deferred constraint fails. */
  commit(): void {
    if (!this.#stage && this.#database!.inTransaction) this.#database!.run("COMMIT", [], "model");
  }

  /** Runs the Worker's SQL in such a way that `journal` can undo it. */
  run(sql: string, params: readonly SqlValue[], journal: Journal): SqlResult | SqlError {
    const stage = this.#stage;
    if (!stage) return this.#runLive(sql, params, journal);
    const key = params
      .map((param) => (typeof param === "string" ? JSON.stringify(param) : `<${typeof param} ${param}>`))
      .join();
    const { result, next } = stage.outcomes.get(sql)?.get(key) ?? this.#try(stage, sql, params, key);
    if (next !== stage) {
      journal.onUndo(() => (this.#stage = stage));
      this.#stage = next;
      this.#lastWrite = undefined;
    } else if (!(result instanceof SqlError) && !result.readOnly && !result.changesSchema) {
      this.#lastWrite = () => void this.database.run(sql, params);
    }
    return result;
  }

  #runLive(sql: string, params: readonly SqlValue[], journal: Journal): SqlResult | SqlError {
    const database = this.#database!;
    if (WRITES_NOTHING.test(sql)) return attempt(database, sql, params);
    journal.protect(database);
    const result = attempt(database, sql, params);
    // `OR ROLLBACK` undoes more than its own statement.
    if (result instanceof SqlError && !database.inTransaction) journal.collapse(result);
    return result;
  }

  /** With no `next` stage, the database is the content from now on. */
  #try(
    stage: Stage,
    sql: string,
    params: readonly SqlValue[],
    key: string,
  ): { result: Outcome["result"]; next?: Stage } {
    const usesConnection = USES_CONNECTION.test(sql);
    if (usesConnection) this.#lastWrite?.();
    const { database } = this;
    const mayWrite = !WRITES_NOTHING.test(sql);
    const readsBefore = this.#databases.ambientReads;
    if (mayWrite) database.run("SAVEPOINT trial", [], "model");
    const result = attempt(database, sql, params);
    const isRepeatable = this.#databases.ambientReads === readsBefore;
    const failed = result instanceof SqlError;
    if (usesConnection || (mayWrite && (failed || !isRepeatable || result.changes > 0))) return { result };
    if (mayWrite) database.run("RELEASE trial", [], "model");
    const next = !failed && result.changesSchema ? { image: database.snapshot(), outcomes: new Map() } : stage;
    if (isRepeatable) this.#databases.remember(stage, sql, key, { result, next });
    return { result, next };
  }
}

function attempt(database: Database, sql: string, params: readonly SqlValue[]): SqlResult | SqlError {
  try {
    return database.run(sql, params);
  } catch (error) {
    if (error instanceof SqlError) return error;
    throw error;
  }
}
