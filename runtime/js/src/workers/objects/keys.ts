// An object's keys and its alarm, as logged operations. The synchronous and the asynchronous API both end here.

import { Buffer } from "node:buffer";
import { compareKeys } from "../stores/bytes.ts";
import { wrongType } from "./arguments.ts";
import type { Instance } from "./instance.ts";
import type { Alarm } from "./store.ts";
import { copyStored, leastBytes } from "./values.ts";

const MAX_ROW_BYTES = 2_200_000;
const MAX_LEGACY_KEY_BYTES = 2048;
const MAX_LEGACY_VALUE_BYTES = 131_072;
const LATEST_ALARM_MS = Date.UTC(2190, 0);

export interface ListOptions {
  readonly start?: string;
  readonly startAfter?: string;
  readonly end?: string;
  readonly prefix?: string;
  readonly reverse?: boolean;
  readonly limit?: number;
}

export class Keys {
  /** How many lists have been started. Each ends the one before it. */
  lists = 0;
  readonly #instance: Instance;

  constructor(instance: Instance) {
    this.#instance = instance;
  }

  has(key: string): boolean {
    return this.#instance.object.store.values.has(key);
  }

  get(key: string): unknown {
    const { journal, object } = this.#instance;
    const result = (): unknown => ({ value: object.store.values.get(key) ?? null });
    journal.read(journal.begin("get", key, { key }), result(), result);
    return copyStored(object.store.values.get(key));
  }

  /** Stores all of the entries, or if one cannot be stored, none. */
  put(entries: readonly (readonly [string, unknown])[], allowUnconfirmed?: boolean): void {
    const { journal } = this.#instance;
    for (const [key, value] of entries.map(([name, given]) => [name, this.#storable(name, given)] as const)) {
      const operation = journal.begin("put", key, { key, value });
      this.#changing(key).set(key, value);
      journal.wrote(operation, { changes: 1 }, allowUnconfirmed);
    }
  }

  delete(key: string, allowUnconfirmed?: boolean): boolean {
    const { journal } = this.#instance;
    const operation = journal.begin("delete", key, { key });
    const existed = this.#changing(key).delete(key);
    journal.wrote(operation, { value: existed, changes: Number(existed) }, allowUnconfirmed);
    return existed;
  }

  list(options: ListOptions): [string, unknown][] {
    const { journal, object } = this.#instance;
    const operation = journal.begin("list", options.prefix, options);
    const entries = select(object.store.values, options);
    const repeat = (): unknown => ({ value: Object.fromEntries(select(object.store.values, options)) });
    journal.read(operation, { value: Object.fromEntries(entries) }, repeat);
    this.lists++;
    return entries.map(([key, value]) => [key, copyStored(value)]);
  }

  deleteAll(allowUnconfirmed?: boolean): void {
    const { journal, object } = this.#instance;
    if (journal.inTransaction) throw new Error("Cannot call deleteAll() within a transaction");
    const operation = journal.begin("deleteAll", undefined, {});
    const changes = object.store.values.size;
    journal.onUndo(object.store.wipe());
    if (object.model.deleteAllDeletesAlarm) this.#replaceAlarm(undefined);
    journal.wrote(operation, { changes }, allowUnconfirmed);
  }

  getAlarm(): number | null {
    const { journal, object } = this.#instance;
    const { alarm } = object.store;
    const value = alarm && alarm !== object.alarms.running ? alarm.atMs : null;
    journal.read(journal.begin("getAlarm", undefined, {}), { value });
    return value;
  }

  setAlarm(time: unknown, owner: string, allowUnconfirmed?: boolean): void {
    const { journal, object, run, hasAlarmHandler } = this.#instance;
    if (typeof time !== "number" && !(time instanceof Date)) throw wrongType(owner, "setAlarm", "date");
    const wantedMs = new Date(time).getTime();
    if (Number.isNaN(wantedMs)) throw new TypeError("The value cannot be converted because it is not a valid Date.");
    if (wantedMs >= LATEST_ALARM_MS) throw new TypeError("This API doesn't support dates after 2189.");
    if (wantedMs <= 0) throw new TypeError("setAlarm() cannot be called with an alarm time <= 0");
    if (!hasAlarmHandler)
      throw new TypeError("Your Durable Object class must have an alarm() handler in order to call setAlarm()");
    const atMs = Math.max(wantedMs, run.nowMs());
    const operation = journal.begin("setAlarm", undefined, { value: atMs });
    const { alarm } = object.store;
    if (alarm?.atMs !== atMs || alarm === object.alarms.running) this.#replaceAlarm({ atMs });
    journal.wrote(operation, {}, allowUnconfirmed);
  }

  deleteAlarm(allowUnconfirmed?: boolean): void {
    const { journal } = this.#instance;
    const operation = journal.begin("deleteAlarm", undefined, {});
    this.#replaceAlarm(undefined);
    journal.wrote(operation, {}, allowUnconfirmed);
  }

  #replaceAlarm(alarm: Alarm | undefined): void {
    const { journal, object } = this.#instance;
    const before = object.store.alarm;
    journal.onUndo(() => (object.store.alarm = before));
    object.store.alarm = alarm;
  }

  /** The values, ready for a change to `key` that can be undone. */
  #changing(key: string): Map<string, unknown> {
    const { journal, object } = this.#instance;
    const { values } = object.store;
    const [existed, before] = [values.has(key), values.get(key)];
    journal.onUndo(() => (existed ? values.set(key, before) : values.delete(key)));
    return values;
  }

  #storable(key: string, given: unknown): unknown {
    const value = copyStored(given);
    const bytes = leastBytes(value);
    if (this.#instance.object.model.hasSql) {
      if (key.length + bytes > MAX_ROW_BYTES) throw new Error("string or blob too big: SQLITE_TOOBIG");
    } else if (Buffer.byteLength(key) > MAX_LEGACY_KEY_BYTES) {
      throw new RangeError(`Key "${key}" is larger than the limit of ${MAX_LEGACY_KEY_BYTES} bytes.`);
    } else if (bytes > MAX_LEGACY_VALUE_BYTES) {
      throw new RangeError(
        `Values cannot be larger than ${MAX_LEGACY_VALUE_BYTES} bytes. A value of size ${bytes} was provided.`,
      );
    }
    return value;
  }
}

/** Only the options that were given, each converted to its type. */
export function listOptions(passed: ListOptions | null | undefined, owner: string): ListOptions {
  if (passed !== undefined && typeof passed !== "object") throw wrongType(owner, "list", "ListOptions");
  const given = passed ?? {};
  const options: Record<string, unknown> = {};
  for (const name of ["start", "startAfter", "end", "prefix"] as const) {
    if (given[name] !== undefined) options[name] = `${given[name]}`;
  }
  if (given.reverse) options["reverse"] = true;
  if (given.limit !== undefined) options["limit"] = Math.trunc(given.limit) || 0;
  if ("start" in options && "startAfter" in options)
    throw new TypeError("list() cannot be called with both start and startAfter values.");
  if ((options["limit"] as number) <= 0) throw new TypeError("List limit must be positive.");
  return options;
}

export function isEmptyRange({ start = "", startAfter, end, prefix = "" }: ListOptions): boolean {
  const from = startAfter === undefined ? start : `${startAfter}\0`;
  const lowest = compareKeys(from, prefix) < 0 ? prefix : from;
  return !lowest.startsWith(prefix) || (end !== undefined && compareKeys(end, lowest) <= 0);
}

function select(values: ReadonlyMap<string, unknown>, options: ListOptions): [string, unknown][] {
  const { start = "", startAfter, end, prefix = "", reverse, limit } = options;
  const isSelected = (key: string): boolean =>
    key.startsWith(prefix) &&
    (startAfter === undefined ? compareKeys(key, start) >= 0 : compareKeys(key, startAfter) > 0) &&
    (end === undefined || compareKeys(key, end) < 0);
  const entries = [...values].filter(([key]) => isSelected(key)).toSorted(([a], [b]) => compareKeys(a, b));
  return (reverse ? entries.toReversed() : entries).slice(0, limit);
}
