import { Buffer } from "node:buffer";
import { bytesOf } from "../../ambient/randomness.ts";
import { encode } from "../../wire.ts";

/** A message's body, as the queue stores it. */
export interface Body {
  readonly sizeBytes: number;
  /** For the log. */
  readonly logged: unknown;
  /** A copy for a consumer. */
  copy(): unknown;
}

export type Format = "json" | "text" | "bytes" | "v8";

/** Throws what the real producer throws for a body that the format cannot hold. */
export function serialize(body: unknown, format: Format): Body {
  switch (format) {
    case "json": {
      const text = JSON.stringify(body) ?? "null";
      return { sizeBytes: Buffer.byteLength(text), logged: JSON.parse(text), copy: () => JSON.parse(text) };
    }
    case "text":
      if (typeof body !== "string")
        throw new TypeError(`Content Type "text" requires a value of type string, but received: ${typeof body}`);
      return { sizeBytes: Buffer.byteLength(body), logged: body, copy: () => body };
    case "bytes": {
      if (!ArrayBuffer.isView(body)) {
        throw new TypeError(
          `Content Type "bytes" requires a value of type ArrayBufferView, but received: ${typeof body}`,
        );
      }
      const bytes = Uint8Array.from(bytesOf(body));
      // The runtime takes the buffer away from the sender.
      if (body.buffer instanceof ArrayBuffer) body.buffer.transfer();
      return { sizeBytes: bytes.length, logged: Array.from(bytes), copy: () => bytes.slice().buffer };
    }
    case "v8": {
      const stored = structuredClone(body);
      // V8's own encoding is out of reach, and close in size to this one.
      return {
        sizeBytes: Buffer.byteLength(JSON.stringify(encode(stored))),
        logged: stored,
        copy: () => structuredClone(stored),
      };
    }
  }
}
