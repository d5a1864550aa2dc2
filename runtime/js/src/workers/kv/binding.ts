// `KVNamespace`, as the Worker sees it.

import { EPOCH_MS } from "../../api/epoch.ts";
import { perform, type Call } from "../../kernel/effect.ts";
import {
  bytesOf,
  cursorAfter,
  keyOfCursor,
  loggedText,
  parsedOrNull,
  readAll,
  streamOf,
  textOf,
} from "../stores/bytes.ts";
import { current } from "../../kernel/context.ts";
import { siteIfLogged } from "../stores/site.ts";
import {
  checkBulk,
  checkCacheTtl,
  checkedKey,
  checkKeyLength,
  checkListLimit,
  checkSizes,
  expirationOf,
  kvError,
  MAX_LIST_KEYS,
  int32,
  type PutOptions,
  type Verb,
} from "./limits.ts";
import { metadataOf, type Entry, type KvModel, type Page } from "./model.ts";

type GetOptions = string | { readonly type?: string; readonly cacheTtl?: number } | undefined;

const DECODERS: Readonly<Record<string, (bytes: Uint8Array) => unknown>> = {
  text: textOf,
  json: (bytes) => JSON.parse(textOf(bytes)),
  arrayBuffer: (bytes) => bytes.slice().buffer,
  stream: streamOf,
};

/** A read of several keys drops a byte order mark, which a read of one keeps. */
const withoutMark = (bytes: Uint8Array): Uint8Array =>
  bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes;

const internalError = (verb: Verb): Error => kvError(verb, 500, "Internal Server Error");

function readSettings(options: GetOptions): { type: string; cacheTtl: number | undefined } {
  const { type = "text", cacheTtl } = typeof options === "string" ? { type: options } : (options ?? {});
  return { type, cacheTtl: int32(cacheTtl) };
}

function loggedRead(entry: Entry | undefined, type: string): { value: unknown; metadata?: unknown } {
  if (!entry) return { value: null };
  const value = type === "json" ? parsedOrNull(textOf(entry.bytes)) : loggedText(entry.bytes);
  return entry.metadata === undefined ? { value } : { value, metadata: metadataOf(entry) };
}

function listResult({ entries, last }: Page): object {
  const keys = entries.map(([name, entry]) => ({
    name,
    ...(entry.expiration !== undefined && { expiration: entry.expiration }),
    ...(entry.metadata !== undefined && { metadata: metadataOf(entry) }),
  }));
  if (last === undefined) return { keys, list_complete: true, cacheStatus: null };
  return { keys, list_complete: false, cursor: cursorAfter(last), cacheStatus: null };
}

export class KvNamespace {
  readonly #model: KvModel;
  readonly #target: string;

  constructor(model: KvModel, target: string) {
    this.#model = model;
    this.#target = target;
  }

  async get(key: string | string[], options?: GetOptions): Promise<unknown> {
    if (Array.isArray(key)) return this.#getMany(key, options, (value) => value);
    return (await this.#getOne(key, options)).value;
  }

  async getWithMetadata(key: string | string[], options?: GetOptions): Promise<unknown> {
    if (Array.isArray(key))
      return this.#getMany(key, options, (value, entry) => ({ value, metadata: metadataOf(entry) }));
    const { value, entry } = await this.#getOne(key, options);
    return { value, metadata: metadataOf(entry), cacheStatus: null };
  }

  async put(givenKey: string, value: unknown, options?: PutOptions): Promise<void> {
    const key = checkedKey("PUT", givenKey);
    const life = { expiration: int32(options?.expiration), expirationTtl: int32(options?.expirationTtl) };
    const metadata =
      options?.metadata === undefined || options.metadata === null ? undefined : JSON.stringify(options.metadata);
    const site = siteIfLogged();
    const bytes =
      value instanceof ReadableStream ? await readAll(value) : bytesOf(Object(value) === value ? value : String(value));
    if (!bytes)
      throw new TypeError(
        "KV put() accepts only strings, ArrayBuffers, ArrayBufferViews, and ReadableStreams as values.",
      );
    checkSizes(bytes.length, metadata);

    const model = this.#model;
    const text = loggedText(bytes);
    const json = text[0] === "{" ? parsedOrNull(text) : null;
    const args = {
      key,
      value: text,
      ...(json !== null && { json }),
      ...(metadata !== undefined && { metadata: JSON.parse(metadata) }),
    };
    return this.#write("PUT", key, args, site, (call) => {
      const { run } = call;
      const nowMs = life.expiration === undefined ? EPOCH_MS + run.elapsedMs : run.nowMs();
      const expiration = expirationOf(life, Math.floor(nowMs / 1000));
      if (expiration instanceof Error) return call.fail(expiration);
      const expiresAtMs = expiration === undefined ? Infinity : expiration * 1000 - EPOCH_MS;
      run.clockWasRead ||= expiration !== undefined;
      model.entries.write(run, key, { bytes, metadata, expiration, expiresAtMs });
      call.done(undefined, {});
    });
  }

  async delete(givenKey: string): Promise<void> {
    const key = checkedKey("DELETE", givenKey);
    return this.#write("DELETE", key, { key }, undefined, (call) => {
      this.#model.entries.write(call.run, key, undefined);
      call.done(undefined, {});
    });
  }

  async list(options?: {
    readonly prefix?: string | null;
    readonly cursor?: string | null;
    readonly limit?: number;
  }): Promise<object> {
    const model = this.#model;
    const prefix = String(options?.prefix ?? "");
    const given = int32(options?.limit) ?? 0;
    const listing = {
      prefix,
      after: options?.cursor ? keyOfCursor(options.cursor) : undefined,
      limit: given > 0 ? given : MAX_LIST_KEYS,
    };
    checkListLimit(listing.limit);
    checkKeyLength("GET", prefix);
    const logged = ({ entries, last }: Page): object => ({
      keys: entries.map(([key]) => key),
      complete: last === undefined,
    });
    let others: (() => Page)[] = [];
    return perform<object>({
      target: this.#target,
      op: "list",
      detail: prefix,
      args: { prefix },
      readOnly: true,
      transient: () => internalError("GET"),
      olderVersions: () => (model.touch(undefined, "read"), (others = model.stalePages(listing)).length),
      apply(call) {
        model.touch(undefined, "read");
        const page = call.version > 0 ? others[call.version - 1]!() : model.page(listing);
        call.done(listResult(page), logged(page), { repeat: () => logged(model.page(listing)) });
      },
    });
  }

  async #getOne(givenKey: string, options: GetOptions): Promise<{ value: unknown; entry: Entry | undefined }> {
    const key = checkedKey("GET", givenKey);
    const { type, cacheTtl } = readSettings(options);
    checkCacheTtl("GET", cacheTtl);
    const [entry] = await this.#read("GET", [key], type, cacheTtl);
    if (!entry) return { value: null, entry };
    if (Object.hasOwn(DECODERS, type)) return { value: DECODERS[type]!(entry.bytes), entry };
    throw new TypeError('Unknown response type. Possible types are "text", "arrayBuffer", "json", and "stream".');
  }

  async #getMany(
    givenKeys: unknown[],
    options: GetOptions,
    shape: (value: unknown, entry: Entry) => unknown,
  ): Promise<Map<string, unknown>> {
    const keys = givenKeys.map(String);
    const { type, cacheTtl } = readSettings(options);
    checkBulk(keys, type);
    checkCacheTtl("GET_BULK", cacheTtl);
    const entries = await this.#read("GET_BULK", keys, type, cacheTtl);
    try {
      return new Map(
        entries.map((entry, at) => [keys[at]!, entry ? shape(DECODERS[type]!(withoutMark(entry.bytes)), entry) : null]),
      );
    } catch {
      throw kvError("GET_BULK", 400, `At least one of the requested keys corresponds to a non-${type} value`);
    }
  }

  /** Logs a result for each key. */
  #read(
    verb: Verb,
    keys: readonly string[],
    type: string,
    cacheTtl: number | undefined,
  ): Promise<(Entry | undefined)[]> {
    const model = this.#model;
    const isBulk = verb === "GET_BULK";
    const touch = (): void => keys.forEach((key) => model.touch(key, "read"));
    let moments: number[] = [];
    return perform({
      target: this.#target,
      op: "get",
      detail: keys.join(),
      readOnly: true,
      args: isBulk ? { keys } : { key: keys[0] },
      parts: isBulk ? keys.map((key) => ({ payload: { args: { key } } })) : undefined,
      transient: () => internalError(verb),
      olderVersions: () => (touch(), (moments = model.staleValues(keys, cacheTtl)).length),
      apply(call) {
        touch();
        const entries = keys.map((key) => model.entries.read(call.run, key, moments[call.version - 1]));
        for (const [at, key] of keys.entries()) {
          call.logResult({ key }, loggedRead(entries[at], type), {
            repeat: () => loggedRead(model.entries.read(call.run, key), type),
          });
        }
        call.answer(entries);
      },
    });
  }

  #write(
    verb: "PUT" | "DELETE",
    key: string,
    args: object,
    site: string | undefined,
    apply: (call: Call<void>) => void,
  ): Promise<void> {
    const model = this.#model;
    const { run } = current();
    const isTooSoon = (): boolean => (model.touch(key, "read"), run.elapsedMs - model.entries.lastWriteMs(key) < 1000);
    return perform({
      target: this.#target,
      op: verb.toLowerCase(),
      detail: key,
      args,
      site,
      transient: (fault) =>
        fault === "error" && isTooSoon() ? kvError(verb, 429, "Too Many Requests") : internalError(verb),
      apply: (call) => (model.touch(key, "write"), apply(call)),
    });
  }
}
