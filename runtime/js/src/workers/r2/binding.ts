// `R2Bucket`, as the Worker sees it.

import type { Call } from "../../kernel/effect.ts";
import { compareKeys, cursorAfter, keyOfCursor, loggedText, parsedOrNull } from "../stores/bytes.ts";
import { siteIfLogged } from "../stores/site.ts";
import { conditionOf, holds, rangeOf } from "./conditions.ts";
import { contentOf } from "./content.ts";
import { Refusal } from "./errors.ts";
import { refusalOf, type R2Model } from "./model.ts";
import { createUpload, R2MultipartUpload } from "./multipart.ts";
import { checksumsOf, descriptionOf, GetResult, HeadResult, refuseEncryption, type Stored } from "./objects.ts";

const MAX_KEYS = 1000;
/** Metadata makes a listing's pages shorter. */
const MAX_KEYS_WITH_METADATA = 100;
const MAX_SHOWN_BYTES = 1024;

const keyOf = (given: unknown): string => String(given).toWellFormed();

/** A small object's content, for the log. */
function shown(bytes: Uint8Array): { size: number; value?: unknown } {
  if (bytes.length > MAX_SHOWN_BYTES) return { size: bytes.length };
  const text = loggedText(bytes);
  return { size: bytes.length, value: (text[0] === "{" || text[0] === "[" ? parsedOrNull(text) : null) ?? text };
}

const found = (object: Stored | undefined, withContent: boolean): object =>
  object ? { stored: true, etag: object.etag, ...(withContent && shown(object.bytes)) } : { stored: false };

const whole = (object: Stored): { offset: number; length: number } => ({ offset: 0, length: object.bytes.length });

export class R2Bucket {
  readonly #model: R2Model;
  readonly #target: string;

  constructor(model: R2Model, target: string) {
    this.#model = model;
    this.#target = target;
  }

  async head(key: string): Promise<HeadResult | null> {
    return this.#read("head", keyOf(key), (object) => new HeadResult(object, whole(object)));
  }

  async get(key: string, options?: R2GetOptions): Promise<HeadResult | null> {
    refuseEncryption(options);
    const condition = conditionOf(options?.onlyIf);
    const range = rangeOf(options?.range);
    return this.#read("get", keyOf(key), (object) => {
      if (!holds(condition, object)) return new HeadResult(object, whole(object));
      const span = range(object.bytes.length);
      return span instanceof Refusal ? span : new GetResult(object, span);
    });
  }

  async put(givenKey: string, value: unknown, options?: R2PutOptions): Promise<HeadResult | null> {
    const model = this.#model;
    const key = keyOf(givenKey);
    const condition = conditionOf(options?.onlyIf);
    const description = descriptionOf(options);
    const site = siteIfLogged();
    const content = contentOf(value, "'put' on 'R2Bucket'");
    const bytes = content instanceof Promise ? await content : content;
    const checksums = checksumsOf(bytes, options);
    return model.perform({
      target: this.#target,
      op: "put",
      args: { key, ...shown(bytes) },
      site,
      keys: [key],
      mode: "write",
      apply(call: Call<HeadResult | null>) {
        const refusal = refusalOf(description);
        if (refusal || checksums instanceof Refusal) return refusal ?? (checksums as Refusal);
        if (!holds(condition, model.get(key))) return call.done(null, { stored: false });
        const stored = model.store(call, { ...description, key, bytes, etag: checksums["md5"]!, checksums });
        return call.done(new HeadResult(stored), found(stored, false));
      },
    });
  }

  /** Logs a result for each key. */
  async delete(given: string | string[]): Promise<void> {
    const model = this.#model;
    const isBulk = Array.isArray(given);
    const keys = isBulk ? given.map(keyOf) : [keyOf(given)];
    return model.perform({
      target: this.#target,
      op: "delete",
      keys,
      mode: "write",
      args: isBulk ? { keys } : { key: keys[0] },
      parts: isBulk ? keys.map((key) => ({ payload: { args: { key } } })) : undefined,
      apply(call: Call<void>) {
        if (keys.length > MAX_KEYS) return new Refusal("badLimit");
        for (const key of keys) {
          call.logResult({ key }, { existed: model.get(key) !== undefined });
          model.delete(key);
        }
        return call.answer();
      },
    });
  }

  async list(options?: R2ListOptions): Promise<object> {
    const model = this.#model;
    const { prefix = "", delimiter = "", cursor, startAfter, include = [], limit: given = MAX_KEYS } = options ?? {};
    for (const [field, value] of Object.entries({ prefix, cursor, delimiter, startAfter })) {
      if (value === undefined || typeof value === "string") continue;
      throw new TypeError(
        `Incorrect type for the '${field}' field on 'ListOptions': the provided value is not of type 'string'.`,
      );
    }
    const unknown = include.find((part) => part !== "httpMetadata" && part !== "customMetadata");
    if (unknown !== undefined) throw new RangeError(`Unsupported include value ${unknown}`);
    const after = [cursor === undefined ? undefined : keyOfCursor(cursor), startAfter]
      .filter((key) => key !== undefined)
      .sort(compareKeys)
      .at(-1);
    const limit = Math.min(Math.trunc(given), include.length > 0 ? MAX_KEYS_WITH_METADATA : MAX_KEYS);
    const listing = { prefix, delimiter, after, limit };
    const logged = (): object => {
      const { objects, last } = model.page(listing);
      return { keys: objects.map(({ key }) => key), complete: last === undefined };
    };
    return model.perform({
      target: this.#target,
      op: "list",
      args: { prefix },
      keys: undefined,
      mode: "read",
      apply(call: Call<object>) {
        if (!(limit >= 1) || given > MAX_KEYS) return new Refusal("badLimit");
        const { objects, prefixes, last } = model.page(listing);
        const page = {
          objects: objects.map((object) => new HeadResult(object, undefined, include)),
          truncated: last !== undefined,
          cursor: last === undefined ? undefined : cursorAfter(last),
          delimitedPrefixes: prefixes,
        };
        return call.done(page, logged(), { repeat: logged });
      },
    });
  }

  async createMultipartUpload(key: string, options?: R2MultipartOptions): Promise<R2MultipartUpload> {
    return createUpload(this.#model, this.#target, keyOf(key), descriptionOf(options));
  }

  resumeMultipartUpload(key: string, uploadId: string): R2MultipartUpload {
    return new R2MultipartUpload(this.#model, this.#target, keyOf(key), String(uploadId));
  }

  #read(op: "head" | "get", key: string, view: (object: Stored) => HeadResult | Refusal): Promise<HeadResult | null> {
    const model = this.#model;
    const logged = (): object => found(model.get(key), op === "get");
    return model.perform({
      target: this.#target,
      op,
      args: { key },
      keys: [key],
      mode: "read",
      apply(call: Call<HeadResult | null>) {
        const object = model.get(key);
        const value = object ? view(object) : null;
        return value instanceof Refusal ? value : call.done(value, logged(), { repeat: logged });
      },
    });
  }
}
