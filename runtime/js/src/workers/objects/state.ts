// An object's `ctx`.

import { current } from "../../kernel/context.ts";
import { refusingObject } from "../unmodelled.ts";
import { loopbackExports } from "../worker.ts";
import { checkCallback } from "./arguments.ts";
import type { DurableObjectId } from "./ids.ts";
import type { Instance } from "./instance.ts";
import { DurableObjectStorage } from "./storage.ts";

const MAX_EVENT_TIMEOUT_MS = 604_800_000;
const explain = (path: string): string => `${path} of a Durable Object is not modelled.`;
const FACETS = refusingObject("ctx.facets", explain);
const CONTAINER = refusingObject("ctx.container", explain);

export class DurableObjectState {
  readonly facets = FACETS;
  readonly container = CONTAINER;
  readonly storage: DurableObjectStorage;
  readonly id: DurableObjectId;
  readonly props = {};
  readonly exports: Record<string, unknown>;
  readonly #instance: Instance;

  constructor(instance: Instance) {
    this.#instance = instance;
    this.storage = new DurableObjectStorage(instance);
    this.id = instance.object.id;
    this.exports = loopbackExports(instance.isolate);
  }

  /** An object's work goes on after its answer whether or not it is registered. */
  waitUntil(promise: unknown): void {
    current().extend(promise);
  }

  async blockConcurrencyWhile<T>(body: () => T | Promise<T>): Promise<T> {
    checkCallback(body, "DurableObjectState", "blockConcurrencyWhile");
    const instance = this.#instance;
    return instance.input.exclusively(async () => {
      try {
        return await body();
      } catch (error) {
        current().noteThrown(error);
        instance.abort(error);
        return new Promise<never>(() => {});
      }
    });
  }

  abort(
    reason: unknown = "Application called abort() to reset Durable Object.",
    options?: { retryAlarm?: boolean },
  ): never {
    const error = new Error(`${reason}`);
    this.#instance.retriesAlarm = options?.retryAlarm ?? true;
    this.#instance.abort(error);
    // A `catch` can still run, but nothing that it does has an effect.
    throw error;
  }

  acceptWebSocket(socket: unknown, tags: Iterable<unknown> = []): void {
    this.#instance.object.sockets.accept(this.#instance, socket, tags);
  }

  getWebSockets(tag?: unknown): WebSocket[] {
    return this.#instance.object.sockets.list(this.#instance, tag === undefined ? undefined : `${tag}`);
  }

  getTags(socket: unknown): string[] {
    return this.#instance.object.sockets.tagsOf(socket);
  }

  setWebSocketAutoResponse(pair?: WebSocketRequestResponsePair): void {
    this.#instance.object.sockets.setAutoResponse(pair);
  }

  getWebSocketAutoResponse(): WebSocketRequestResponsePair | null {
    return this.#instance.object.sockets.autoResponse ?? null;
  }

  getWebSocketAutoResponseTimestamp(socket: unknown): Date | null {
    return this.#instance.object.sockets.lastAutoResponse(socket);
  }

  setHibernatableWebSocketEventTimeout(timeoutMs?: number): void {
    if ((timeoutMs ?? 0) > MAX_EVENT_TIMEOUT_MS)
      throw new Error(`Event timeout should not exceed ${MAX_EVENT_TIMEOUT_MS} ms.`);
    this.#instance.object.sockets.eventTimeoutMs = timeoutMs || undefined;
  }

  getHibernatableWebSocketEventTimeout(): number | null {
    return this.#instance.object.sockets.eventTimeoutMs ?? null;
  }
}
