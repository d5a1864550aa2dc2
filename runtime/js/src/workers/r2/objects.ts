// An object as the bucket holds it, and as the Worker sees it.

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { unsupported } from "../../kernel/context.ts";
import { bytesOf } from "../stores/bytes.ts";
import type { Span } from "../stores/ranges.ts";
import { Refusal } from "./errors.ts";

/** What the Worker says about an object. `cacheExpiry` is in milliseconds. */
export interface Description {
  readonly httpMetadata: Readonly<Record<string, string | number>>;
  readonly customMetadata: Readonly<Record<string, string>>;
  readonly storageClass: string;
}

export interface Stored extends Description {
  readonly key: string;
  readonly bytes: Uint8Array;
  readonly version: string;
  readonly etag: string;
  readonly uploadedMs: number;
  /** In hexadecimal, by algorithm. */
  readonly checksums: Readonly<Record<string, string>>;
}

const HTTP_FIELDS = Object.entries({
  contentType: "content-type",
  contentLanguage: "content-language",
  contentDisposition: "content-disposition",
  contentEncoding: "content-encoding",
  cacheControl: "cache-control",
  cacheExpiry: "expires",
}) as [keyof R2HTTPMetadata, string][];

const ALGORITHMS = [
  { field: "md5", name: "MD5", bytes: 16 },
  { field: "sha1", name: "SHA-1", bytes: 20 },
  { field: "sha256", name: "SHA-256", bytes: 32 },
  { field: "sha384", name: "SHA-384", bytes: 48 },
  { field: "sha512", name: "SHA-512", bytes: 64 },
] as const;

export const digest = (algorithm: string, bytes: Uint8Array): string =>
  createHash(algorithm).update(bytes).digest("hex");

export function refuseEncryption(options: { readonly ssecKey?: unknown } | undefined): void {
  if (options?.ssecKey !== undefined) unsupported("the R2 option ssecKey is not modelled.");
}

export function descriptionOf(options: R2MultipartOptions | undefined): Description {
  refuseEncryption(options);
  const { httpMetadata: given, customMetadata, storageClass = "Standard" } = options ?? {};
  const httpMetadata: Record<string, string | number> = {};
  for (const [field, header] of given ? HTTP_FIELDS : []) {
    const value = given instanceof Headers ? (given.get(header) ?? undefined) : given![field];
    if (value !== undefined) httpMetadata[field] = field === "cacheExpiry" ? new Date(value).getTime() : String(value);
  }
  const custom = Object.entries(customMetadata ?? {}).map(([name, value]) => [name, String(value)]);
  return { httpMetadata, customMetadata: Object.fromEntries(custom), storageClass };
}

/** The checksums to store with `bytes`: its MD5, and the one that the Worker gave, if that is right. */
export function checksumsOf(bytes: Uint8Array, options: R2PutOptions | undefined): Stored["checksums"] | Refusal {
  const checksums: Record<string, string> = { md5: digest("md5", bytes) };
  const [algorithm, ...others] = ALGORITHMS.filter(({ field }) => options?.[field] !== undefined);
  if (!algorithm) return checksums;
  const { field, name } = algorithm;
  const given = options![field];
  const [length, unit, wanted] =
    typeof given === "string"
      ? [given.length, "hex characters", 2 * algorithm.bytes]
      : [given!.byteLength, "bytes", algorithm.bytes];
  if (length !== wanted) throw new TypeError(`${name} is ${wanted} ${unit}, not ${length}`);
  if (others.length > 0) throw new TypeError("You cannot specify multiple hashing algorithms.");
  const provided = typeof given === "string" ? given.toLowerCase() : Buffer.from(bytesOf(given)!).toString("hex");
  const actual = (checksums[field] ??= digest(field, bytes));
  if (provided === actual) return checksums;
  const lines = [
    `The ${name} checksum you specified did not match what we received.`,
    `You provided a ${name} checksum with value: ${provided}`,
    `Actual ${name} was: ${actual}`,
  ];
  return new Refusal("badDigest", lines.join("\n"));
}

class Checksums {
  readonly #hex: Stored["checksums"];

  constructor(hex: Stored["checksums"]) {
    this.#hex = hex;
    for (const { field } of ALGORITHMS) {
      const text = hex[field];
      Reflect.set(this, field, text && new Uint8Array(Buffer.from(text, "hex")).buffer);
    }
  }

  toJSON(): Stored["checksums"] {
    return { ...this.#hex };
  }
}

function httpMetadataOf(stored: Description["httpMetadata"]): R2HTTPMetadata {
  const metadata: Record<string, unknown> = {};
  for (const [field] of HTTP_FIELDS)
    metadata[field] = typeof stored[field] === "number" ? new Date(stored[field]) : stored[field];
  return metadata;
}

export class HeadResult {
  readonly ssecKeyMd5: string | undefined;
  readonly storageClass: string;
  readonly range: (Span & { suffix: undefined }) | undefined;
  readonly customMetadata: Record<string, string> | undefined;
  readonly httpMetadata: R2HTTPMetadata | undefined;
  readonly uploaded: Date;
  readonly checksums: Checksums;
  readonly httpEtag: string;
  readonly etag: string;
  readonly size: number;
  readonly version: string;
  readonly key: string;

  /** A listing has only the metadata that it was asked to `include`. */
  constructor(stored: Stored, range?: Span, include?: readonly string[]) {
    const has = (part: string): boolean => include?.includes(part) ?? true;
    this.storageClass = stored.storageClass;
    this.range = range && { ...range, suffix: undefined };
    this.customMetadata = has("customMetadata") ? { ...stored.customMetadata } : {};
    this.httpMetadata = httpMetadataOf(has("httpMetadata") ? stored.httpMetadata : {});
    this.uploaded = new Date(stored.uploadedMs);
    this.checksums = new Checksums(stored.checksums);
    this.httpEtag = `"${stored.etag}"`;
    this.etag = stored.etag;
    this.size = stored.bytes.length;
    this.version = stored.version;
    this.key = stored.key;
  }

  writeHttpMetadata(headers: Headers): void {
    for (const [field, header] of HTTP_FIELDS) {
      const value = this.httpMetadata?.[field];
      if (value !== undefined) headers.set(header, typeof value === "string" ? value : value.toUTCString());
    }
  }
}

export class GetResult extends HeadResult {
  readonly #content: Response;

  constructor(stored: Stored, range: Span) {
    super(stored, range);
    const type = stored.httpMetadata["contentType"];
    const bytes = stored.bytes.subarray(range.offset, range.offset + range.length);
    this.#content = new Response(bytes, type === undefined ? undefined : { headers: { "content-type": String(type) } });
  }

  get body(): ReadableStream {
    return this.#content.body!;
  }

  get bodyUsed(): boolean {
    return this.#content.bodyUsed;
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return this.#content.arrayBuffer();
  }

  async bytes(): Promise<Uint8Array> {
    return this.#content.bytes();
  }

  async text(): Promise<string> {
    return new TextDecoder().decode(await this.#content.arrayBuffer());
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }

  async blob(): Promise<Blob> {
    return this.#content.blob();
  }
}
