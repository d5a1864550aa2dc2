// `ctx.storage`.

import { currentOrNone, unsupported } from "../../kernel/context.ts";
import { compareKeys } from "../stores/bytes.ts";
import { checkCallback, firstText, wrongType } from "./arguments.ts";
import type { Instance } from "./instance.ts";
import { isEmptyRange, Keys, listOptions, type ListOptions } from "./keys.ts";
import { SqlStorage } from "./sql.ts";
import { iteratorOf } from "./values.ts";

interface Options {
  readonly allowConcurrency?: boolean;
  readonly allowUnconfirmed?: boolean;
}

const MAX_LEGACY_KEYS = 128;
const NO_SYNC_KV =
  "The storage.kv (synchronous KV) API is only available for SQLite-backed Durable Objects, but this object's namespace " +
  "is not declared to use SQLite. You can use the older, asyncronous interface via methods of `storage` itself (e.g. " +
  "`storage.get()`). Alternatively, to enable SQLite, change `new_classes` to `new_sqlite_classes` within the " +
  "'migrations' field in your wrangler.jsonc or wrangler.toml file. If using workerd directly, set `enableSql = true` in " +
  "your workerd config for the class. Note that this change cannot be made after the class is already deployed to production.";
const KEY_TYPE = "string or Array";

const keyOf = (key: unknown): string => `${key}`.toWellFormed();

/** The asynchronous key-value API, which storage and its transactions share. */
class Operations {
  readonly #instance: Instance;
  readonly #keys: Keys;
  readonly #owner: string;
  readonly #check: ((method: string) => void) | undefined;

  constructor(instance: Instance, keys: Keys, owner: string, check?: (method: string) => void) {
    this.#instance = instance;
    this.#keys = keys;
    this.#owner = owner;
    this.#check = check;
  }

  get(...args: [keys?: unknown, options?: Options]): Promise<unknown> {
    const [wanted, options] = args;
    return this.#answer("get", options, () => {
      if (!Array.isArray(wanted)) return this.#keys.get(firstText(args, this.#owner, "get", KEY_TYPE));
      const entries = this.#several(wanted.map(keyOf))
        .toSorted(compareKeys)
        .map((key) => [key, this.#keys.get(key)] as const);
      return new Map(entries.filter(([key]) => this.#keys.has(key)));
    });
  }

  list(options?: ListOptions & Options): Promise<Map<string, unknown>> {
    // The runtime reads the options first, and answers for an empty range even in a transaction that is over.
    return this.#answer(undefined, options, () => {
      const range = listOptions(options, this.#owner);
      if (!isEmptyRange(range)) this.#check?.("list");
      return new Map(this.#keys.list(range));
    });
  }

  put(key: unknown, value?: unknown, lastOptions?: Options): Promise<void> {
    const isMany = typeof key === "object" && key !== null && !Array.isArray(key);
    const options = isMany ? (value as Options | undefined) : lastOptions;
    return this.#write("put", options, () => {
      if (!isMany && value === undefined) throw new TypeError("put() called with undefined value.");
      const entries = isMany ? Object.entries(key).filter((entry) => entry[1] !== undefined) : [[key, value]];
      this.#keys.put(
        this.#several(entries).map(([name, given]) => [keyOf(name), given]),
        options?.allowUnconfirmed,
      );
    });
  }

  delete(...args: [keys?: unknown, options?: Options]): Promise<boolean | number> {
    const [doomed, options] = args;
    if (args.length === 0) throw wrongType(this.#owner, "delete", KEY_TYPE);
    const remove = (key: unknown): boolean => this.#keys.delete(keyOf(key), options?.allowUnconfirmed);
    return this.#write("delete", options, () =>
      Array.isArray(doomed) ? this.#several(doomed).filter(remove).length : remove(doomed),
    );
  }

  deleteAll(options?: Options): Promise<void> {
    return this.#write("deleteAll", options, () => this.#keys.deleteAll(options?.allowUnconfirmed));
  }

  getAlarm(options?: Options): Promise<number | null> {
    return this.#answer("getAlarm", options, () => this.#keys.getAlarm());
  }

  setAlarm(time: unknown, options?: Options): Promise<void> {
    return this.#write("setAlarm", options, () => this.#keys.setAlarm(time, this.#owner, options?.allowUnconfirmed));
  }

  deleteAlarm(options?: Options): Promise<void> {
    return this.#write("deleteAlarm", options, () => this.#keys.deleteAlarm(options?.allowUnconfirmed));
  }

  #several<T>(items: T[]): T[] {
    if (items.length <= MAX_LEGACY_KEYS || this.#instance.object.model.hasSql) return items;
    throw new RangeError(`Maximum number of keys is ${MAX_LEGACY_KEYS}.`);
  }

  #write<T>(method: string, options: Options | undefined, body: () => T): Promise<T> {
    this.#instance.journal.sealSoon();
    return this.#answer(method, options, body);
  }

  /** The answer comes within the turn, which is what keeps the input gate shut. */
  #answer<T>(method: string | undefined, options: Options | undefined, body: () => T): Promise<T> {
    const instance = this.#instance;
    if (currentOrNone()?.isDead) return new Promise(() => {});
    // The older backend may have to fetch what is read, and writes are flushed meanwhile.
    if (!instance.object.model.hasSql) instance.journal.sealSoon();
    try {
      if (method) this.#check?.(method);
      const value = body();
      if (!options?.allowConcurrency) return Promise.resolve(value);
      return instance.resumeWhen("allowConcurrency", instance.inbound()).then(() => value);
    } catch (error) {
      return Promise.reject(error);
    }
  }
}

/** What a transaction's handle and `transaction()` both know. */
interface Progress {
  state: "open" | "rolled back" | "committed";
  end(state: "rolled back" | "committed"): void;
}

class DurableObjectTransaction extends Operations {
  readonly #progress: Progress;

  constructor(instance: Instance, keys: Keys, progress: Progress) {
    super(instance, keys, "DurableObjectTransaction", (method) => checkOpen(progress, method));
    this.#progress = progress;
  }

  rollback(): void {
    if (this.#progress.state === "rolled back") return;
    checkOpen(this.#progress, "rollback");
    this.#progress.end("rolled back");
  }
}

function checkOpen({ state }: Progress, method: string): void {
  if (state === "rolled back") throw new Error(`Cannot ${method}() on rolled back transaction`);
  if (state === "committed") {
    throw new Error(
      `Cannot call ${method}() on transaction that has already committed: did you move \`txn\` outside of the closure?`,
    );
  }
}

class SyncKvStorage {
  readonly #keys: Keys | undefined;

  /** The older backend has no `keys` to give. */
  constructor(keys: Keys | undefined) {
    this.#keys = keys;
  }

  get(...args: unknown[]): unknown {
    return this.#available.get(firstText(args, "SyncKvStorage", "get"));
  }

  put(...args: unknown[]): void {
    const key = firstText(args, "SyncKvStorage", "put");
    if (args.length < 2) throw wrongType("SyncKvStorage", "put", "Value", 2);
    this.#available.put([[key, args[1]]]);
  }

  delete(...args: unknown[]): boolean {
    return this.#available.delete(firstText(args, "SyncKvStorage", "delete"));
  }

  list(options?: ListOptions): IterableIterator<[string, unknown]> {
    const keys = this.#available;
    const entries = keys.list(listOptions(options, "SyncKvStorage")).values();
    const { lists } = keys;
    return iteratorOf(() => {
      const next = entries.next();
      if (next.done || keys.lists === lists) return next;
      throw new Error(
        "kv.list() iterator was invalidated because a new call to kv.list() was started. Only one kv.list() iterator can exist at a time.",
      );
    });
  }

  get #available(): Keys {
    if (this.#keys) return this.#keys;
    throw new Error(NO_SYNC_KV);
  }
}

export class DurableObjectStorage extends Operations {
  readonly kv: SyncKvStorage;
  readonly sql: SqlStorage;
  readonly #instance: Instance;
  readonly #keys: Keys;

  constructor(instance: Instance) {
    const keys = new Keys(instance);
    super(instance, keys, "DurableObjectStorage");
    this.#instance = instance;
    this.#keys = keys;
    this.kv = new SyncKvStorage(instance.object.model.hasSql ? keys : undefined);
    this.sql = new SqlStorage(instance);
  }

  async transaction<T>(body: (transaction: DurableObjectTransaction) => T | Promise<T>): Promise<T> {
    checkCallback(body, "DurableObjectStorage", "transaction");
    const { input, journal } = this.#instance;
    return input.exclusively(async () => {
      const mark = journal.beginTransaction();
      const progress: Progress = {
        state: "open",
        end(state) {
          if (this.state !== "open") return;
          this.state = state;
          if (state === "rolled back") journal.rollBackTo(mark);
          journal.endTransaction();
        },
      };
      try {
        const value = await body(new DurableObjectTransaction(this.#instance, this.#keys, progress));
        progress.end("committed");
        return value;
      } finally {
        progress.end("rolled back");
      }
    });
  }

  transactionSync<T>(body: () => T): T {
    checkCallback(body, "DurableObjectStorage", "transactionSync");
    const { journal, object } = this.#instance;
    if (!object.model.hasSql) throw new Error("Durable Object is not backed by SQL.");
    const mark = journal.mark();
    try {
      return body();
    } catch (error) {
      journal.rollBackTo(mark);
      throw error;
    }
  }

  sync(): Promise<void> {
    const instance = this.#instance;
    const isDurable = instance.journal.everything();
    if (!isDurable) return Promise.resolve();
    // Like any storage operation, it lets no other event in.
    return instance.input.exclusively(() => instance.resumeWhen("sync", isDurable));
  }

  /** Bookmarks sort in the order in which they were taken. */
  async getCurrentBookmark(): Promise<string> {
    return `${this.#instance.run.log.length.toString(16).padStart(8, "0")}-00000000-00000000-${"0".repeat(32)}`;
  }

  getBookmarkForTime(): never {
    return unsupported("storage.getBookmarkForTime() is not modelled: there is no point-in-time recovery.");
  }

  onNextSessionRestoreBookmark(): never {
    return unsupported("storage.onNextSessionRestoreBookmark() is not modelled: there is no point-in-time recovery.");
  }
}
