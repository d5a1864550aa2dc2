// One KV namespace: its entries, and the older ones that a cache somewhere could still serve.

import { Buffer } from "node:buffer";
import type { Json, Row } from "../../api/types.ts";
import type { Model } from "../../kernel/model.ts";
import type { Run } from "../../kernel/run.ts";
import { bytesOf, compareKeys, parsedOrNull, textOf } from "../stores/bytes.ts";
import { History, type Moment } from "../stores/history.ts";

export interface Entry {
  readonly bytes: Uint8Array;
  /** JSON text. */
  readonly metadata: string | undefined;
  /** In seconds since 1970. */
  readonly expiration: number | undefined;
  readonly expiresAtMs: number;
}

export interface Listing {
  readonly prefix: string;
  readonly after: string | undefined;
  readonly limit: number;
}

export interface Page {
  readonly entries: readonly (readonly [key: string, entry: Entry])[];
  /** The last key that was looked at, if others follow. */
  readonly last: string | undefined;
}

const PROPAGATION_SECONDS = 60;

const sameMetadata = (a: Entry, b: Entry): boolean => a.metadata === b.metadata;
const sameContent = (a: Entry, b: Entry): boolean => sameMetadata(a, b) && Buffer.compare(a.bytes, b.bytes) === 0;

export const metadataOf = (entry: Entry | undefined): unknown =>
  entry?.metadata === undefined ? null : JSON.parse(entry.metadata);

export class KvModel implements Model {
  readonly targets: readonly string[];
  readonly assumptions = [
    "A KV read, even of the Worker's own write, may see any value or miss of the last 60 s, or of its `cacheTtl` if that is longer, and nothing older.",
    "KV's limit of one write a second to a key shows only as the fault `error`.",
  ];
  readonly entries: History<Entry>;
  #run!: Run;

  constructor(targets: readonly string[], seeds: readonly (readonly [string, Json])[]) {
    this.targets = targets;
    const seeded = seeds.map(([key, value]): [string, Entry] => {
      const bytes = bytesOf(typeof value === "string" ? value : JSON.stringify(value))!;
      return [key, { bytes, metadata: undefined, expiration: undefined, expiresAtMs: Infinity }];
    });
    this.entries = new History(new Map(seeded));
  }

  reset(run: Run): void {
    this.#run = run;
    this.entries.reset();
  }

  /** Notes a footprint. With no key, it covers the namespace. */
  touch(key: string | undefined, mode: "read" | "write"): void {
    this.#run.touch(this.targets[0]!, key, mode);
  }

  /** The past moments from which these keys' values could still be served. */
  staleValues(keys: readonly string[], cacheTtl: number | undefined): number[] {
    const windowMs = 1000 * Math.max(PROPAGATION_SECONDS, cacheTtl ?? 0);
    return this.entries.olderMoments(this.#run, keys, windowMs, sameContent);
  }

  /** The other pages that a listing could give: older ones, and one in which deleted keys use up the limit. */
  stalePages(listing: Listing): (() => Page)[] {
    const keys = this.#keysOf(listing);
    const moments = this.entries.olderMoments(this.#run, keys, 1000 * PROPAGATION_SECONDS, sameMetadata);
    const pages = moments.map((moment) => () => this.page(listing, moment));
    const scanned = keys.slice(0, listing.limit);
    const entries = this.#present(scanned, undefined);
    if (keys.length > listing.limit && entries.length < listing.limit)
      pages.push(() => ({ entries, last: scanned.at(-1) }));
    return pages;
  }

  page(listing: Listing, moment?: Moment): Page {
    const all = this.#present(this.#keysOf(listing), moment);
    const entries = all.slice(0, listing.limit);
    return { entries, last: all.length > entries.length ? entries.at(-1)![0] : undefined };
  }

  rows(): Row[] {
    return this.page({ prefix: "", after: undefined, limit: Infinity }).entries.map(([key, entry]) => {
      const value = textOf(entry.bytes);
      return { key, value, json: parsedOrNull(value), metadata: metadataOf(entry) };
    });
  }

  #keysOf({ prefix, after }: Listing): string[] {
    const isListed = (key: string): boolean =>
      key.startsWith(prefix) && (after === undefined || compareKeys(key, after) > 0);
    return this.entries.keys().filter(isListed).sort(compareKeys);
  }

  #present(keys: readonly string[], moment: Moment): Page["entries"] {
    return keys.flatMap((key) => {
      const entry = this.entries.read(this.#run, key, moment);
      return entry ? [[key, entry] as const] : [];
    });
  }
}
