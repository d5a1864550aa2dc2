// `WebSocketPair`, and the methods of `WebSocket`, made to act on modelled ends.

import { Buffer } from "node:buffer";
import { bytesOf } from "../../ambient/randomness.ts";
import { replace } from "../../ambient/replace.ts";
import { current, unsupported } from "../../kernel/context.ts";
import { wrongType } from "../objects/arguments.ts";
import { copyStored, leastBytes } from "../objects/values.ts";
import { End, endOf, NO_STATUS } from "./end.ts";
import { Listeners, watched } from "./listeners.ts";

const MAX_ATTACHMENT_BYTES = 16_384;
const MAX_REASON_BYTES = 123;
/** Serialised data starts with a version, and a long string's length takes more room than `leastBytes` allows. */
const ATTACHMENT_HEADER_BYTES = 4;
const RESERVED_CODES = new Set([1004, 1005, 1006, 1015]);
const [OPEN, CLOSING, CLOSED] = [1, 2, 3];

function own(handle: unknown): End {
  const end = endOf(handle);
  if (!end) throw new TypeError("Illegal invocation: function called with incorrect `this` reference.");
  return end;
}

function accepted(handle: unknown): End {
  const end = own(handle);
  if (end.holder) return end;
  throw new TypeError(
    "You must call one of accept() or state.acceptWebSocket() on this WebSocket before sending messages.",
  );
}

function checkClose(code: number | undefined, reason: string | undefined): void {
  if (code !== undefined && (!(code >= 1000 && code < 5000) || RESERVED_CODES.has(code))) {
    throw new DOMException(`Invalid WebSocket close code: ${code}.`, "InvalidAccessError");
  }
  if (reason === undefined) return;
  if (Buffer.byteLength(reason) > MAX_REASON_BYTES) {
    throw new DOMException(
      `WebSocket close reason must not be longer than ${MAX_REASON_BYTES} bytes when UTF-8 encoded.`,
      "SyntaxError",
    );
  }
  if (code === undefined)
    throw new DOMException(
      "If you specify a WebSocket close reason, you must also specify a code.",
      "InvalidAccessError",
    );
}

const METHODS = {
  accept(this: WebSocket, options?: { readonly allowHalfOpen?: boolean }): void {
    const end = own(this);
    if (end.holder?.hibernates) throw new TypeError("Can't accept() WebSocket after enabling hibernation.");
    end.touch();
    end.holder ??= new Listeners(end, this, current(), options?.allowHalfOpen ?? false);
  },

  send(this: WebSocket, ...args: unknown[]): void {
    if (args.length === 0) throw wrongType("WebSocket", "send", "ArrayBuffer or ArrayBufferView or Blob or string");
    const [message] = args;
    const end = accepted(this);
    if (end.hasSentClose) throw new TypeError("Can't call WebSocket send() after close().");
    if (message instanceof Blob) unsupported("WebSocket.send() of a Blob is not modelled. Send its arrayBuffer().");
    const isBinary = message instanceof ArrayBuffer || ArrayBuffer.isView(message);
    const data = isBinary ? (Uint8Array.from(bytesOf(message)).buffer as ArrayBuffer) : `${message}`.toWellFormed();
    const sender = current();
    end.transmit({ data }, sender, sender);
  },

  close(this: WebSocket, code?: number, reason?: string): void {
    const end = accepted(this);
    if (end.hasSentClose || end.isGone) return;
    checkClose(code, reason === undefined ? undefined : `${reason}`);
    const sender = current();
    end.transmit({ code: code ?? NO_STATUS, reason: `${reason ?? ""}`, wasClean: true }, sender, sender);
  },

  serializeAttachment(this: WebSocket, attachment: unknown): void {
    const value = copyStored(attachment);
    const bytes = leastBytes(value) + ATTACHMENT_HEADER_BYTES;
    if (bytes > MAX_ATTACHMENT_BYTES) {
      throw new Error(
        `A WebSocket 'attachment' cannot be larger than ${MAX_ATTACHMENT_BYTES} bytes.'attachment' was ${bytes} bytes.`,
      );
    }
    own(this).attachment = { value };
  },

  deserializeAttachment(this: WebSocket): unknown {
    const { attachment } = own(this);
    return attachment ? copyStored(attachment.value) : null;
  },
};

function readyState(this: WebSocket): number {
  const end = own(this);
  end.touch();
  return end.isClosed ? CLOSED : end.hasSentClose || end.hasGotClose ? CLOSING : OPEN;
}

export function installWebSockets(): void {
  const prototype: any = WebSocket.prototype;
  for (const [name, method] of Object.entries(METHODS)) replace(prototype, name, method);
  Object.defineProperty(prototype, "readyState", { get: readyState, enumerable: true, configurable: true });
  for (const name of ["addEventListener", "removeEventListener"]) {
    const native = prototype[name];
    replace(prototype, name, function (this: WebSocket, type: string, listener: any, ...options: unknown[]) {
      return native.call(this, type, watched(listener), ...options);
    });
  }
  for (const name of ["onmessage", "onclose"]) {
    const { set, ...native } = Object.getOwnPropertyDescriptor(prototype, name) ?? {};
    if (!set) continue;
    Object.defineProperty(prototype, name, {
      ...native,
      set(this: WebSocket, listener: any) {
        set.call(this, watched(listener));
      },
    });
  }
  replace(globalThis, "WebSocketPair", new Proxy(WebSocketPair, { construct: () => End.pair(current()) }));
}
