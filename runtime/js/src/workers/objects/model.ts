// Every object of one class.

import type { Row } from "../../api/types.ts";
import type { Model } from "../../kernel/model.ts";
import type { Run } from "../../kernel/run.ts";
import { Database } from "../../sqlite/database.ts";
import { selectRows, tableRows } from "../../sqlite/rows.ts";
import type { Platform } from "../platform.ts";
import { compareKeys } from "../stores/bytes.ts";
import type { Worker } from "../worker.ts";
import { Ids, type DurableObjectId } from "./ids.ts";
import { DurableObject } from "./object.ts";
import { readSeeds } from "./seeds.ts";
import { Store, type Seed } from "./store.ts";
import { Databases } from "./tables.ts";
import { copyStored } from "./values.ts";

const AGENT_STATE = "SELECT state FROM cf_agents_state WHERE id = 'cf_state_row_id'";

export class ObjectModel implements Model {
  readonly worker: Worker;
  readonly className: string;
  readonly hasSql: boolean;
  readonly deleteAllDeletesAlarm: boolean;
  /** Its first binding, under which an object's own doings are logged. */
  readonly name: string;
  readonly target: string;
  readonly storageTarget: string;
  readonly targets: readonly string[];
  readonly ids: Ids;
  readonly alarmsPerObject: number;
  readonly assumptions = [
    "A Durable Object has one instance at a time. It loses its memory only in a crash, or by eviction while it is idle.",
    "An object's writes are atomic until it awaits one of them, or awaits anything but storage. Its output waits for earlier writes.",
    "A failed call to an object may have run, breaks its stub, and is not repeated by the platform.",
    "An alarm fires on time, at least once, and is retried six times.",
  ];
  readonly #seeds: ReadonlyMap<string, Seed>;
  readonly #databases: Databases;
  /** By id. */
  readonly #objects = new Map<string, DurableObject>();
  #run: Run | undefined;

  constructor(platform: Platform, worker: Worker, className: string, hasSql: boolean, names: readonly string[]) {
    this.#databases = new Databases(() => platform.sqlite);
    this.worker = worker;
    this.className = className;
    this.hasSql = hasSql;
    this.deleteAllDeletesAlarm = worker.hasFlag("delete_all_deletes_alarm", "delete_all_preserves_alarm", "2026-02-24");
    this.name = names[0]!;
    this.target = `DO:${this.name}`;
    this.storageTarget = `Storage:${this.name}`;
    this.targets = [...names.map((name) => `DO:${name}`), this.storageTarget];
    this.ids = new Ids(`${worker.name}/${className}`);
    const setups = names.flatMap((name) => platform.setup("durableObject", name));
    ({ seeds: this.#seeds, alarmsPerObject: this.alarmsPerObject } = readSeeds(
      setups,
      hasSql ? () => new Database(platform.sqlite) : undefined,
    ));
  }

  reset(run: Run): void {
    this.#run = run;
    this.#databases.reset();
    this.#objects.clear();
    this.ids.trim();
  }

  object(id: DurableObjectId, label: string): DurableObject {
    let object = this.#objects.get(id.toString());
    if (!object) {
      const store = new Store(this.#seeds.get(label), this.#databases);
      this.#objects.set(id.toString(), (object = new DurableObject(this.#run!, this, id, label, store)));
    }
    if (id.name !== undefined) object.id = id;
    return object;
  }

  /** `table` is `kv/<object>`, `sql/<object>/<table>` or `agent/<object>`. An object's name may hold a slash. */
  rows(table: string): readonly Row[] | undefined {
    const [kind, ...path] = table.split("/");
    const sqlTable = kind === "sql" ? path.pop() : undefined;
    const store = this.#storeOf(path.join("/"));
    if (!store) return undefined;
    if (sqlTable !== undefined) return tableRows(store.tables.database, sqlTable);
    if (kind === "agent")
      return selectRows(store.tables.database, AGENT_STATE)?.map(({ state }) => asRow(JSON.parse(state)));
    if (kind !== "kv") return undefined;
    return [...store.values.keys()]
      .toSorted(compareKeys)
      .map((key) => ({ key, value: copyStored(store.values.get(key)) }));
  }

  hasDatabase(database: string): boolean {
    return database.startsWith(`${this.name}/`);
  }

  sql(database: string, sql: string, params: readonly unknown[]): readonly Row[] | undefined {
    const store = this.#storeOf(database.slice(this.name.length + 1));
    return store && selectRows(store.tables.database, sql, params);
  }

  #storeOf(label: string): Store | undefined {
    for (const object of this.#objects.values()) if (object.label === label) return object.store;
    return this.#seeds.has(label) ? this.object(this.ids.fromName(label), label).store : undefined;
  }
}

const asRow = (state: unknown): Row =>
  typeof state === "object" && state !== null && !Array.isArray(state) ? state : { value: state };
