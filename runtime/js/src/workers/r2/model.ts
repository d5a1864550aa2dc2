// One R2 bucket. It is strongly consistent, so there is no past to keep.

import { EPOCH_MS } from "../../api/epoch.ts";
import type { Row } from "../../api/types.ts";
import { perform, type Call, type Effect } from "../../kernel/effect.ts";
import type { Model } from "../../kernel/model.ts";
import { Random } from "../../kernel/random.ts";
import { byteLength, bytesOf, compareKeys, textOf } from "../stores/bytes.ts";
import { Refusal } from "./errors.ts";
import { descriptionOf, digest, type Description, type Stored } from "./objects.ts";

export interface Upload {
  readonly key: string;
  readonly description: Description;
  readonly parts: Map<number, { readonly bytes: Uint8Array; readonly etag: string }>;
  readonly expiresAtMs: number;
  isOver: boolean;
}

export interface Operation<T> extends Pick<Effect<T>, "target" | "op" | "args" | "site" | "parts"> {
  /** What errors call it. Default: `op`. */
  readonly action?: string;
  /** What it reads or writes. With none, the whole bucket. */
  readonly keys: readonly string[] | undefined;
  readonly mode: "read" | "write";
  apply(call: Call<T>): Refusal | void;
}

export interface Listing {
  readonly prefix: string;
  readonly delimiter: string;
  readonly after: string | undefined;
  readonly limit: number;
}

const MAX_KEY_BYTES = 1024;
const MAX_METADATA_BYTES = 8192;
const SEEDED_AT_MS = EPOCH_MS - 86_400_000;

export function refusalOf({ customMetadata }: Description): Refusal | undefined {
  const size = Object.entries(customMetadata).reduce((sum, [name, value]) => sum + byteLength(name + value), 0);
  return size > MAX_METADATA_BYTES ? new Refusal("metadataTooLarge") : undefined;
}

export class R2Model implements Model {
  readonly targets: readonly string[];
  readonly assumptions = [
    "R2 is strongly consistent, and checks `onlyIf` and writes in one step. A write that fails with a transient error may have happened.",
    "An R2 body that has started to arrive arrives whole, and a listing fills its `limit`. Lifecycle rules and event notifications do not run.",
  ];
  readonly uploads = new Map<string, Upload>();
  readonly #seeds = new Map<string, Stored>();
  /** What this run has written or deleted. */
  readonly #changes = new Map<string, Stored | undefined>();
  readonly #showsTime: boolean;

  /** Unless `showsTime`, no code looks at when an object was stored, and writes to different keys commute. */
  constructor(targets: readonly string[], seeds: readonly (readonly [string, string])[], showsTime: boolean) {
    this.targets = targets;
    this.#showsTime = showsTime;
    for (const [key, text] of seeds) {
      const bytes = bytesOf(text)!;
      const etag = digest("md5", bytes);
      const version = new Random(key).hex(32);
      this.#seeds.set(key, {
        ...descriptionOf(undefined),
        key,
        bytes,
        etag,
        version,
        uploadedMs: SEEDED_AT_MS,
        checksums: { md5: etag },
      });
    }
  }

  reset(): void {
    if (this.#changes.size > 0) this.#changes.clear();
    if (this.uploads.size > 0) this.uploads.clear();
  }

  perform<T>({ action, keys, mode, apply, ...effect }: Operation<T>): Promise<T> {
    const name = action ?? effect.op;
    return perform({
      ...effect,
      detail: keys?.join(),
      readOnly: mode === "read",
      transient: () => new Refusal("internal").errorFor(name),
      apply: (call) => {
        for (const key of keys ?? [undefined]) call.run.touch(this.targets[0]!, key, mode);
        const refusal = keys?.some((key) => byteLength(key) > MAX_KEY_BYTES) ? new Refusal("badKey") : apply(call);
        if (refusal) call.fail(refusal.errorFor(name));
      },
    });
  }

  get(key: string): Stored | undefined {
    return this.#changes.has(key) ? this.#changes.get(key) : this.#seeds.get(key);
  }

  /** An identifier that depends on nothing that other invocations do. */
  newId({ run, invocation }: Call<any>): string {
    return run.random(`${invocation.name}/${this.targets[0]}`).hex(32);
  }

  store(call: Call<any>, object: Omit<Stored, "version" | "uploadedMs">): Stored {
    const uploadedMs = this.#showsTime ? call.run.nowMs() : EPOCH_MS + call.run.elapsedMs;
    const stored = { ...object, version: this.newId(call), uploadedMs };
    this.#changes.set(object.key, stored);
    return stored;
  }

  delete(key: string): void {
    this.#changes.set(key, undefined);
  }

  /** `last` is the last key that the page covers, if others follow. */
  page({ prefix, delimiter, after, limit }: Listing): {
    objects: Stored[];
    prefixes: string[];
    last: string | undefined;
  } {
    const objects: Stored[] = [];
    const prefixes: string[] = [];
    let last: string | undefined;
    for (const object of this.#all()) {
      const { key } = object;
      if (!key.startsWith(prefix) || (after !== undefined && compareKeys(key, after) <= 0)) continue;
      const end = delimiter === "" ? -1 : key.indexOf(delimiter, prefix.length);
      const group = end < 0 ? undefined : key.slice(0, end + delimiter.length);
      if (group === undefined || group !== prefixes.at(-1)) {
        if (objects.length + prefixes.length === limit) return { objects, prefixes, last };
        if (group === undefined) objects.push(object);
        else prefixes.push(group);
      }
      last = key;
    }
    return { objects, prefixes, last: undefined };
  }

  rows(): Row[] {
    return this.#all().map(({ key, bytes, etag, customMetadata, httpMetadata }) => ({
      key,
      size: bytes.length,
      etag,
      customMetadata: { ...customMetadata },
      httpMetadata: { ...httpMetadata },
      text: textOf(bytes),
    }));
  }

  #all(): Stored[] {
    const keys = [...new Set([...this.#seeds.keys(), ...this.#changes.keys()])];
    return keys.sort(compareKeys).flatMap((key) => this.get(key) ?? []);
  }
}
