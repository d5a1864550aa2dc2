// What one object has in storage during a run. `journal.ts` decides which changes to it last.

import type { Image } from "../../sqlite/database.ts";
import { Tables, type Databases } from "./tables.ts";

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
  readonly #databases: Databases;
  #tables: Tables | undefined;

  constructor(seed: Seed | undefined, databases: Databases) {
    this.values = new Map(seed?.values);
    this.#databases = databases;
    this.#tables = seed?.image && new Tables(databases, seed.image);
  }

  get tables(): Tables {
    return (this.#tables ??= new Tables(this.#databases, undefined));
  }

  /** Throws `SqlError` if a deferred constraint fails. */
  commit(): void {
    this.#tables?.commit();
  }

  /** Drops every key and table, and returns what brings them back. */
  wipe(): () => void {
    const [values, tables] = [this.values, this.#tables];
    this.values = new Map();
    this.#tables = undefined;
    return () => void ([this.values, this.#tables] = [values, tables]);
  }
}
