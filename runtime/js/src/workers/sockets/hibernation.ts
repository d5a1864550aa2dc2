// The sockets that an object accepted with `acceptWebSocket`. They outlast an eviction, but not a reset.

import { Buffer } from "node:buffer";
import { wrongType } from "../objects/arguments.ts";
import { handleEvent } from "../objects/events.ts";
import type { Instance, Origin } from "../objects/instance.ts";
import type { DurableObject } from "../objects/object.ts";
import type { Worker } from "../worker.ts";
import { endOf, type End, type Frame, type Handled, type Holder } from "./end.ts";

const MAX_TAGS = 10;
const MAX_TAG_CHARS = 256;
const MAX_AUTO_RESPONSE_BYTES = 2048;

interface Accepted {
  readonly tags: readonly string[];
  /** The object that the instance's code knows it by. What was set on it goes with the instance. */
  handle: WebSocket;
  instance: Instance;
  autoResponseAtMs?: number;
  /** Its close has been handled. */
  isDropped?: boolean;
}

export const repliesToClose = (worker: Worker): boolean =>
  worker.hasFlag("web_socket_auto_reply_to_close", "web_socket_manual_reply_to_close", "2026-04-07");

function endFor(socket: unknown, method: string): End {
  const end = endOf(socket);
  if (!end) throw wrongType("DurableObjectState", method, "WebSocket");
  return end;
}

export class HibernatingSockets implements Holder {
  readonly hibernates = true;
  autoResponse: WebSocketRequestResponsePair | undefined;
  eventTimeoutMs: number | undefined;
  readonly #object: DurableObject;
  readonly #accepted = new Map<End, Accepted>();

  constructor(object: DurableObject) {
    this.#object = object;
  }

  accept(instance: Instance, socket: unknown, given: Iterable<unknown>): void {
    const end = endFor(socket, "acceptWebSocket");
    if (end.holder)
      throw new Error("Cannot call `acceptWebSocket()` if the WebSocket was already accepted via `accept()`");
    const tags = Array.from(given, (tag) => `${tag}`);
    if (tags.length > MAX_TAGS) throw new Error(`a Hibernatable WebSocket cannot have more than ${MAX_TAGS} tags`);
    const tooLong = tags.find((tag) => tag.length > MAX_TAG_CHARS);
    if (tooLong) throw new Error(`"${tooLong}" is longer than the max tag length (${MAX_TAG_CHARS} characters).`);
    if (instance.isOver) return;
    end.touch();
    end.holder = this;
    this.#accepted.set(end, { tags: [...new Set(tags)], handle: socket as WebSocket, instance });
  }

  /** In the runtime's order: all of them newest first, and those of a tag oldest first. */
  list(instance: Instance, tag: string | undefined): WebSocket[] {
    const listed = [...this.#accepted].filter(
      ([, { tags, isDropped }]) => !isDropped && (tag === undefined || tags.includes(tag)),
    );
    return (tag === undefined ? listed.toReversed() : listed).map(([end]) => this.#handle(end, instance));
  }

  tagsOf(socket: unknown): string[] {
    const accepted = this.#accepted.get(endFor(socket, "getTags"));
    if (!accepted)
      throw new Error("you must call 'acceptWebSocket()' before attempting to access the tags of a WebSocket.");
    return [...accepted.tags];
  }

  setAutoResponse(pair: WebSocketRequestResponsePair | undefined): void {
    for (const [part, text] of pair ? Object.entries({ Request: pair.request, Response: pair.response }) : []) {
      const bytes = Buffer.byteLength(text);
      if (bytes <= MAX_AUTO_RESPONSE_BYTES) continue;
      throw new RangeError(
        `${part} cannot be larger than ${MAX_AUTO_RESPONSE_BYTES} bytes. A ${part.toLowerCase()} of size ${bytes} was provided.`,
      );
    }
    this.autoResponse = pair;
  }

  lastAutoResponse(socket: unknown): Date | null {
    const atMs = this.#accepted.get(endFor(socket, "getWebSocketAutoResponseTimestamp"))?.autoResponseAtMs;
    return atMs === undefined ? null : new Date(atMs);
  }

  receive(end: End, frame: Frame, origin: Origin, handled: Handled): void {
    const object = this.#object;
    const accepted = this.#accepted.get(end)!;
    object.touch();
    if ("data" in frame && frame.data === this.autoResponse?.request) {
      accepted.autoResponseAtMs = object.run.nowMs();
      if (!end.hasSentClose) end.transmit({ data: this.autoResponse.response }, origin);
      return handled(true);
    }
    const instance = object.wake(origin);
    const host = instance.invoke(origin);
    if (this.eventTimeoutMs) host.expiresAtMs = object.run.elapsedMs + this.eventTimeoutMs;
    const handler = async (): Promise<unknown> => {
      const receiver = await instance.admit(host);
      const socket = this.#handle(end, instance);
      if ("data" in frame) return receiver["webSocketMessage"]?.(socket, frame.data);
      return receiver["webSocketClose"]?.(socket, frame.code, frame.reason, frame.wasClean);
    };
    handleEvent(host, object.model.target, handler, (succeeded) => {
      host.answered = true;
      host.expiresAtMs = Infinity;
      if (!("data" in frame)) {
        accepted.isDropped = true;
        if (repliesToClose(object.model.worker)) end.echoClose(frame, origin);
      }
      handled(succeeded);
    });
  }

  disconnect(): void {
    for (const end of this.#accepted.keys()) end.disconnect();
  }

  #handle(end: End, instance: Instance): WebSocket {
    const accepted = this.#accepted.get(end)!;
    if (accepted.instance !== instance) Object.assign(accepted, { instance, handle: end.newHandle() });
    return accepted.handle;
  }
}
