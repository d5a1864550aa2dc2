// What a Worker may give R2 to store.

import { bytesOf, readAll } from "../stores/bytes.ts";

/** A stream that JavaScript feeds has no length. Only the runtime's own streams, which can have one, take a BYOB reader. */
function checkHasLength(stream: ReadableStream): void {
  if (stream.locked) return;
  try {
    stream.getReader({ mode: "byob" }).releaseLock();
  } catch {
    throw new TypeError(
      "Provided readable stream must have a known length (request/response body or readable half of FixedLengthStream)",
    );
  }
}

/** The bytes themselves if they are at hand, so that the operation starts at once. */
export function contentOf(value: unknown, method: string): Uint8Array | Promise<Uint8Array> {
  if (value instanceof ReadableStream) checkHasLength(value);
  if (value instanceof ReadableStream || value instanceof Blob) return readAll(value);
  const bytes = bytesOf(value ?? "");
  if (bytes) return bytes;
  throw new TypeError(
    `Failed to execute ${method}: parameter 2 is not of type 'JsReadableStream or ArrayBuffer or ArrayBufferView or string or Blob'.`,
  );
}
