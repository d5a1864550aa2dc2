// What KV refuses, in its own words.

import { byteLength } from "../stores/bytes.ts";

export type Verb = "GET" | "GET_BULK" | "PUT" | "DELETE";

export interface PutOptions {
  readonly expiration?: number;
  readonly expirationTtl?: number;
  readonly metadata?: unknown;
}

const MAX_KEY_BYTES = 512;
const MAX_VALUE_BYTES = 25 * 2 ** 20;
const MAX_METADATA_BYTES = 1024;
const MAX_BULK_KEYS = 100;
export const MAX_LIST_KEYS = 1000;
const MIN_CACHE_SECONDS = 30;
const MIN_LIFE_SECONDS = 60;

export const kvError = (verb: Verb, status: number, detail: string): Error =>
  new Error(`KV ${verb} failed: ${status} ${detail}`);

export function checkKeyLength(verb: Verb, key: string): void {
  const length = byteLength(key);
  if (length > MAX_KEY_BYTES)
    throw kvError(verb, 414, `UTF-8 encoded length of ${length} exceeds key length limit of ${MAX_KEY_BYTES}.`);
}

export function checkedKey(verb: Verb, given: unknown): string {
  const key = String(given).toWellFormed();
  if (key === "") throw new TypeError("Key name cannot be empty.");
  if (key === "." || key === "..") throw new TypeError(`"${key}" is not allowed as a key name.`);
  checkKeyLength(verb, key);
  return key;
}

export function checkCacheTtl(verb: Verb, seconds: number | undefined): void {
  if (seconds === undefined || seconds >= MIN_CACHE_SECONDS) return;
  throw kvError(
    verb,
    400,
    `Invalid cache_ttl of ${Math.trunc(seconds)}. Cache TTL must be at least ${MIN_CACHE_SECONDS}.`,
  );
}

export function checkBulk(keys: readonly string[], type: string): void {
  const refuse = (detail: string): never => {
    throw kvError("GET_BULK", 400, detail);
  };
  if (type !== "text" && type !== "json") refuse(`"${type}" is not a valid type. Use "json" or "text"`);
  if (keys.length > MAX_BULK_KEYS) refuse(`You can request a maximum of ${MAX_BULK_KEYS} keys`);
  if (keys.length === 0) refuse("You must request a minimum of 1 key");
  for (const key of keys) {
    if (key === "") refuse("Key names must not be empty");
    if (key === "." || key === "..") refuse(`Illegal key name "${key}". Please use a different name.`);
    checkKeyLength("GET_BULK", key);
  }
}

export function checkListLimit(limit: number): void {
  if (limit <= MAX_LIST_KEYS) return;
  throw kvError(
    "GET",
    400,
    `Invalid key_count_limit of ${limit}. Please specify an integer less than ${MAX_LIST_KEYS}.`,
  );
}

export function checkSizes(valueBytes: number, metadata: string | undefined): void {
  const metadataBytes = byteLength(metadata ?? "");
  if (metadataBytes > MAX_METADATA_BYTES)
    throw kvError("PUT", 413, `Metadata length of ${metadataBytes} exceeds limit of ${MAX_METADATA_BYTES}.`);
  if (valueBytes > MAX_VALUE_BYTES)
    throw kvError("PUT", 413, `Value length of ${valueBytes} exceeds limit of ${MAX_VALUE_BYTES}.`);
}

/** The platform takes numbers as 32-bit integers. A time in milliseconds is the usual way to overflow them. */
export function int32(given: unknown): number | undefined {
  if (given === undefined) return undefined;
  const whole = Math.trunc(Number(given)) || 0;
  if (whole >= -(2 ** 31) && whole < 2 ** 31) return whole;
  throw new TypeError("Value out of range. Must be between -2147483648 and 2147483647 (inclusive).");
}

/** When a value expires, in seconds since 1970, or the error that its options earn. */
export function expirationOf(
  { expiration, expirationTtl }: PutOptions,
  nowSeconds: number,
): number | Error | undefined {
  if (expirationTtl !== undefined) {
    if (expirationTtl >= MIN_LIFE_SECONDS) return nowSeconds + expirationTtl;
    const advice =
      expirationTtl > 0
        ? `Expiration TTL must be at least ${MIN_LIFE_SECONDS}.`
        : "Please specify integer greater than 0.";
    return kvError("PUT", 400, `Invalid expiration_ttl of ${expirationTtl}. ${advice}`);
  }
  if (expiration === undefined || expiration >= nowSeconds + MIN_LIFE_SECONDS) return expiration;
  const advice =
    expiration > nowSeconds
      ? `Expiration times must be at least ${MIN_LIFE_SECONDS} seconds in the future.`
      : "Please specify integer greater than the current number of seconds since the UNIX epoch.";
  return kvError("PUT", 400, `Invalid expiration of ${expiration}. ${advice}`);
}
