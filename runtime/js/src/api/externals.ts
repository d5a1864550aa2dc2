import type { Json, Selector } from "./types.ts";

export interface Reply {
  readonly status?: number;
  readonly headers?: Record<string, string>;
  /** A string is sent unchanged, any other value as JSON. */
  readonly body?: Json;
}

/** Answers the requests that it is the first to match. A `path` that ends in `*` matches by prefix. */
export interface ScriptedResponse extends Reply {
  readonly method?: string;
  readonly path?: string;
}

export interface OutboundRequest {
  readonly method: string;
  readonly url: string;
  readonly path: string;
  /** The names are in lower case. */
  readonly headers: Record<string, string>;
  /** JSON and forms are parsed; other bodies are text. */
  readonly body: any;
}

export interface External {
  readonly name: string;
}

export interface ExternalOptions<State> {
  /** A header, in any letter case. A request that repeats its value has no effect, and gets the first reply again. */
  readonly dedupeBy?: string;
  readonly responses?: readonly ScriptedResponse[];
  /** Plain data that `handle` may change. Each run starts from a new copy. */
  readonly state?: State;
  readonly handle?: (request: OutboundRequest, state: State) => Reply;
}

export interface ExternalData extends External, ExternalOptions<any> {
  readonly host: string;
}

/** Stands in for the service at `host`, which may be `*.suffix`. With no options it answers an empty 200. */
export function external<State = undefined>(name: string, host: string, options?: ExternalOptions<State>): External {
  const data: ExternalData = { ...options, name, host };
  return data;
}

/** The requests to an external that had an effect there. */
export function fetchCall(external: string, method?: string): Selector {
  return { target: `Fetch:${external}`, op: method?.toUpperCase(), where: { "result.effective": true } };
}
