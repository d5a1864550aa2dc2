// What the stores have in common: values as bytes, and keys in UTF-8 order.

import { Buffer } from "node:buffer";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { fatal: false, ignoreBOM: true });
const MAX_LOGGED_BYTES = 16_384;

export const byteLength = (text: string): number => Buffer.byteLength(text);

export const textOf = (bytes: Uint8Array): string => decoder.decode(bytes);

/** A copy of a string or a buffer. Anything else gives `undefined`. */
export function bytesOf(value: unknown): Uint8Array | undefined {
  if (typeof value === "string") return encoder.encode(value);
  if (value instanceof ArrayBuffer) return new Uint8Array(value.slice(0));
  if (!ArrayBuffer.isView(value)) return undefined;
  return new Uint8Array(value.buffer, value.byteOffset, value.byteLength).slice();
}

export const readAll = async (source: ReadableStream | Blob): Promise<Uint8Array> =>
  new Uint8Array(await new Response(source).arrayBuffer());

export const streamOf = (bytes: Uint8Array): ReadableStream => new Response(bytes).body!;

/** The text for the log, unless there is too much of it. */
export const loggedText = (bytes: Uint8Array): string =>
  bytes.length > MAX_LOGGED_BYTES ? `[${bytes.length} bytes]` : textOf(bytes);

export function parsedOrNull(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** The order of UTF-8 is that of code points, which differs from JavaScript's for surrogates. */
export function compareKeys(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

export const cursorAfter = (key: string): string => Buffer.from(key).toString("base64");

export const keyOfCursor = (cursor: string): string => Buffer.from(cursor, "base64").toString();
