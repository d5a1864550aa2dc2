// What one object has in storage during a run. `journal.ts` decides which changes to it last.

import type { Database, Image } from "../../sqlite/database.ts";

/** Compared by identity: setting the alarm makes a new one. */
export interface Alarm {
  /** Since the Unix epoch. */
  readonly atMs: number;
}

export interface Seed {
  readonly values: ReadonlyMap<string, unknown>;
  readonly image: Image | undefined;
}

export class Store {
  /** Each value is a copy that nothing changes, so the log can share it. */
  values: Map<string, unknown>;
  alarm: Alarm | undefined;
  #database: Database | undefined;
  #image: Image | undefined;
  readonly #open: (image: Image | undefined) => Database;

  constructor(seed: Seed | undefined, open: (image: Image | undefined) => Database) {
    this.values = new Map(seed?.values);
    this.#image = seed?.image;
    this.#open = open;
  }

  get database(): Database {
    return (this.#database ??= this.#open(this.#image));
  }

  /** Ends SQLite's transaction. Throws `SqlError` if a deferred constraint fails. */
  commit(): void {
    if (this.#database?.inTransaction) this.#database.run("COMMIT", [], "model");
  }

  /** Drops every key and table, and returns what brings them back. */
  wipe(): () => void {
    const [values, database, image] = [this.values, this.#database, this.#image];
    this.values = new Map();
    this.#database = this.#image = undefined;
    return () => void ([this.values, this.#database, this.#image] = [values, database, image]);
  }
}
