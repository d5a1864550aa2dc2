// Stands in for the SDK's HTTP handler, so that its marshalling, signing and retries all run, and nothing is sent.

import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { ModuleModel } from "../kernel/bundle.ts";
import { current } from "../kernel/context.ts";
import { captureSite } from "../kernel/errors.ts";
import { parseBody } from "../outside/bodies.ts";
import { abortable, serviceFor } from "../outside/externals.ts";
import type { Account } from "./account.ts";

/** An answer in AWS's JSON protocol. */
export interface ServiceReply {
  readonly status: number;
  readonly body: string;
}

export const succeeded = (output: object): ServiceReply => ({ status: 200, body: JSON.stringify(output) });

export const refused = (type: string, message: string): ServiceReply => ({
  status: 400,
  body: JSON.stringify({ __type: type, message }),
});

/** What both `error` and `ambiguous` look like. The SDK retries it. */
export const connectionReset = (): Error =>
  Object.assign(new Error("socket hang up"), { name: "TimeoutError", code: "ECONNRESET" });

interface SdkRequest {
  readonly method: string;
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
  readonly query?: Record<string, string | string[] | null>;
  readonly headers: Record<string, string>;
  readonly body?: string | Uint8Array | AsyncIterable<Uint8Array>;
}

interface SdkResponse {
  readonly statusCode: number;
  readonly headers: Record<string, string>;
  readonly body: Uint8Array | Readable;
}

interface HandlerOptions {
  readonly requestTimeout?: number;
  readonly throwOnRequestTimeout?: boolean;
  readonly socketTimeout?: number;
}

/** They differ from one attempt or machine to the next, and say nothing of the request. */
const UNLOGGED_HEADER = /^(authorization|user-agent|x-amz-user-agent|x-amz-date|amz-sdk-.*)$/;

async function exchange(request: SdkRequest): Promise<SdkResponse> {
  const { run } = current();
  const site = run.settings.log ? captureSite() : undefined;
  const { body = "" } = request;
  const isWhole = typeof body === "string" || body instanceof Uint8Array;
  const text = Buffer.from(isWhole ? body : await buffer(body)).toString();
  const headers = Object.entries(request.headers).map(([name, value]) => [name.toLowerCase(), value] as const);
  const [service = "", operation = ""] = headers.find(([name]) => name === "x-amz-target")?.[1].split(".") ?? [];

  const model = (run.world as Account).services.get(service);
  if (model) {
    const reply = await model.call(operation, JSON.parse(text), site);
    const type = { "content-type": "application/x-amz-json-1.0" };
    return { statusCode: reply.status, headers: type, body: Buffer.from(reply.body) };
  }

  const url = new URL(
    `${request.protocol}//${request.hostname}${request.port ? `:${request.port}` : ""}${request.path}`,
  );
  for (const [name, values] of Object.entries(request.query ?? {}))
    for (const value of [values ?? ""].flat()) url.searchParams.append(name, value);
  const logged = Object.fromEntries(headers.filter(([name]) => !UNLOGGED_HEADER.test(name)));
  const sent = { method: request.method, url: url.href, path: url.pathname, headers: logged };
  const caller = `the AWS SDK${operation && ` (${service}.${operation})`}`;
  const reply = await serviceFor(url, caller).send(
    { ...sent, body: parseBody(text, logged["content-type"]) },
    connectionReset,
    site,
  );
  return {
    statusCode: reply.status,
    headers: { ...reply.headers },
    body: Readable.from([Buffer.from(reply.text ?? "")]),
  };
}

class HttpHandler {
  readonly metadata = { handlerProtocol: "http/1.1" };
  readonly #options: HandlerOptions;

  constructor(options?: HandlerOptions | (() => unknown)) {
    this.#options = typeof options === "object" ? options : {};
  }

  static create(handlerOrOptions?: HandlerOptions & { handle?: unknown }): unknown {
    return typeof handlerOrOptions?.handle === "function" ? handlerOrOptions : new HttpHandler(handlerOrOptions);
  }

  async handle(
    request: SdkRequest,
    call: { abortSignal?: AbortSignal; requestTimeout?: number } = {},
  ): Promise<{ response: SdkResponse }> {
    const { socketTimeout, throwOnRequestTimeout, requestTimeout } = this.#options;
    // Without `throwOnRequestTimeout`, the SDK only warns of a request that takes too long.
    const limitsMs = [socketTimeout, throwOnRequestTimeout ? (call.requestTimeout ?? requestTimeout) : 0];
    const limitMs = Math.min(...limitsMs.map((limit) => limit || Infinity));
    let timer: ReturnType<typeof setTimeout> | undefined;
    const answered = (): Promise<SdkResponse> =>
      new Promise((resolve, reject) => {
        const timedOut = Object.assign(new Error(`the request took over ${limitMs} ms`), { name: "TimeoutError" });
        timer = setTimeout(reject, limitMs, timedOut);
        exchange(request).then(resolve, reject);
      });
    try {
      return { response: await abortable(limitMs === Infinity ? () => exchange(request) : answered, call.abortSignal) };
    } catch (error) {
      if (!call.abortSignal?.aborted) throw error;
      throw Object.assign(new Error("Request aborted", { cause: error }), { name: "AbortError" });
    } finally {
      if (timer !== undefined) clearTimeout(timer);
    }
  }

  destroy(): void {
    // It holds no sockets.
  }

  updateHttpClientConfig(): void {
    // The SDK passes only a logger and its default idle limit, which is longer than any delay that matters here.
  }

  httpHandlerConfigs(): HandlerOptions {
    return this.#options;
  }
}

export const httpHandlerModule: ModuleModel = () => ({
  NodeHttpHandler: HttpHandler,
  NodeHttp2Handler: HttpHandler,
  DEFAULT_REQUEST_TIMEOUT: 0,
  streamCollector: (stream: Readable) => buffer(stream),
});
