import type { DriveData, EventData } from "../data.ts";
import type { Drive, EventOptions, Json, RunEvent } from "../types.ts";
import { cronTicks } from "./cron.ts";

export interface SoFar {
  readonly finished: { readonly [id: string]: RunEvent };
  readonly nowMs: number;
}

/** A value, or a function that makes it for each attempt, from earlier answers or the time. */
export type Computed<T> = T | ((soFar: SoFar) => T);

/** Whoever sends the request. It always tries again if no answer came, or an RPC call threw. */
export interface Caller {
  /** Default 3 for `http` and 0 for `rpc`. `maxRedeliveries` caps it. */
  readonly retries?: number;
  /** The virtual wait before each retry; the last is used for all that follow. */
  readonly delaysMs?: readonly number[];
  /** How long it waits for an answer. The attempt that it gives up on keeps running. */
  readonly deadlineMs?: number;
}

export interface HttpRequest extends EventOptions {
  readonly path: Computed<string>;
  /** Default: POST if there is a body, else GET. */
  readonly method?: string;
  readonly headers?: Computed<Record<string, string>>;
  /** A string is sent unchanged, any other value as JSON. */
  readonly body?: Computed<Json>;
}

export interface RpcCall extends EventOptions {
  readonly method: string;
  readonly args?: Computed<readonly Json[]>;
}

export interface Connection extends EventOptions {
  readonly path: string;
  readonly headers?: Record<string, string>;
  readonly messages: readonly (EventOptions & { readonly data: Json })[];
  /** The client hangs up after its messages, as one more event. Default: it stays connected. */
  readonly close?: EventOptions & { readonly code?: number; readonly reason?: string };
}

export interface QueueDrive extends DriveData {
  readonly queue: string;
}

export interface HttpDrive extends DriveData<HttpRequest> {
  readonly caller: Caller & { readonly retryOn?: "non-2xx" | "5xx" };
}

export interface RpcDrive extends DriveData<RpcCall & EventData> {
  readonly caller: Caller & { readonly entrypoint?: string };
}

export interface CronDrive extends DriveData {
  readonly expression: string;
  readonly retries: number;
}

/** A connection, followed by its messages: events `within` it, whose `body` is their data. */
export type WebSocketDrive = DriveData<EventData & Partial<Pick<Connection, "path" | "headers">> & Connection["close"]>;

/** Delivers messages to the Worker's consumer of the queue `name`. Their ids default to `msg-1`, `msg-2` and so on. */
export function queue(name: string, messages: readonly (EventOptions & { readonly body: Json })[]): Drive {
  const drive: QueueDrive = { drive: "queue", idPrefix: "msg", events: messages, queue: name };
  return drive;
}

/** Sends requests, `req-1` onwards. Like a webhook's sender, the caller retries any status outside 2xx by default. */
export function http(requests: readonly HttpRequest[], caller: HttpDrive["caller"] = {}): Drive {
  const drive: HttpDrive = { drive: "http", idPrefix: "req", events: requests, caller };
  return drive;
}

/** Calls methods of an entrypoint, `call-1` onwards. */
export function rpc(calls: readonly RpcCall[], caller: RpcDrive["caller"] = {}): Drive {
  const events = calls.map((call) => ({ ...call, body: call.args ?? [] }));
  const drive: RpcDrive = { drive: "rpc", idPrefix: "call", events, caller };
  return drive;
}

/** Fires at the first `ticks` matches (default 1), `tick-1` onwards. A tick that fails runs again `retries` times (default 0). */
export function cron(
  expression: string,
  options: Omit<EventOptions, "id"> & { readonly ticks?: number; readonly retries?: number } = {},
): Drive {
  const { ticks = 1, retries = 0, after, atMs = 0 } = options;
  const events = cronTicks(expression, ticks, atMs).map((tick) => ({ after, atMs: tick.atMs, body: tick.body }));
  const drive: CronDrive = { drive: "cron", idPrefix: "tick", events, expression, retries };
  return drive;
}

/** Opens connections, `conn-1` onwards, and sends each one's messages, `conn-1.1` onwards. */
export function websocket(connections: readonly Connection[]): Drive {
  const events: WebSocketDrive["events"][number][] = [];
  for (const { messages = [], close, ...connection } of connections) {
    const within = events.push({ ...connection, isFraming: true }) - 1;
    for (const { data, ...message } of messages) events.push({ ...message, body: data, within });
    if (close) events.push({ ...close, within, isFraming: true });
  }
  const drive: WebSocketDrive = { drive: "websocket", idPrefix: "conn", events };
  return drive;
}
