// Every source of randomness draws from the calling invocation's stream.

import { random } from "../kernel/context.ts";
import { replace } from "./replace.ts";

const HASH_BLOCK_BYTES: Record<string, number> = { "SHA-384": 128, "SHA-512": 128 };

export const bytesOf = (data: ArrayBufferView | ArrayBufferLike): Uint8Array =>
  ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data);

export function installRandomness(): void {
  const getRandomValues = crypto.getRandomValues.bind(crypto);
  const generateKey = crypto.subtle.generateKey.bind(crypto.subtle);
  replace(Math, "random", () => random().fraction());
  replace(crypto, "randomUUID", () => random().uuid());
  replace(crypto, "getRandomValues", (array: Uint8Array<ArrayBuffer>) => {
    // The real one checks the argument.
    random().fill(bytesOf(getRandomValues(array)));
    return array;
  });
  // Key pairs stay really random. A run whose log depends on one does not replay, and is reported so.
  replace(crypto.subtle, "generateKey", async (algorithm: any, extractable: boolean, usages: any) => {
    const key = await generateKey(algorithm, extractable, usages);
    if (!("type" in key)) return key;
    const hash = String(algorithm.hash?.name ?? algorithm.hash).toUpperCase();
    const bytes = new Uint8Array(algorithm.length ? Math.ceil(algorithm.length / 8) : (HASH_BLOCK_BYTES[hash] ?? 64));
    random().fill(bytes);
    return crypto.subtle.importKey("raw", bytes, algorithm, extractable, usages);
  });
}
