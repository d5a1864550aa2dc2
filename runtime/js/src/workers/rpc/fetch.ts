// `fetch` on a stub.

import { unsupported } from "../../kernel/context.ts";
import { requestHead } from "../../outside/bodies.ts";
import { abortable, becomesGet, MAX_REDIRECTS, REDIRECTS } from "../../outside/externals.ts";
import { PassingBody } from "./bodies.ts";
import { send, type Endpoint, type Returned } from "./calls.ts";

async function respond(receiver: { fetch?(request: Request): unknown }, request: Request): Promise<Returned> {
  if (typeof receiver.fetch !== "function") throw new Error("Handler does not export a fetch() function.");
  const response = await receiver.fetch(request);
  if (!(response instanceof Response)) {
    throw new TypeError("Incorrect type for Promise: the Promise did not resolve to 'Response'.");
  }
  const result = { status: response.status, ok: response.ok, body: null as unknown };
  return { value: response, result, body: response.body ? new PassingBody(response, result) : undefined };
}

function exchange(endpoint: Endpoint, request: Request): Promise<Response> {
  const args = { ...endpoint.args, ...requestHead(request), body: null as unknown };
  const body = request.body && new PassingBody(request, args);
  const deliver = (receiver: object): Promise<Returned> => (body?.stopLogging(), respond(receiver, request));
  return send(endpoint, { op: "fetch", detail: args.path, args, deliver }) as Promise<Response>;
}

/** A redirect is followed to the same Worker, whatever host it names. */
async function follow(endpoint: Endpoint, first: Request): Promise<Response> {
  let request = first;
  for (let redirects = 0; ; redirects++) {
    const { url, method, headers } = request;
    const hasBody = request.body !== null;
    const response = await exchange(endpoint, request);
    const location =
      REDIRECTS.has(response.status) && first.redirect === "follow" ? response.headers.get("location") : null;
    if (location === null) {
      const field = (value: unknown): PropertyDescriptor => ({ value, configurable: true });
      return Object.defineProperties(response, { url: field(url), redirected: field(redirects > 0) });
    }
    if (redirects === MAX_REDIRECTS) throw new TypeError(`Too many redirects. ${url}`);
    const isGet = becomesGet(response.status, method);
    if (hasBody && !isGet)
      unsupported(`${endpoint.target} redirects a request that has a body, which is not modelled.`);
    request = new Request(new URL(location, url), { method: isGet ? "GET" : method, headers });
  }
}

export async function fetchFrom(endpoint: Endpoint, input: RequestInfo | URL, init?: RequestInit): Promise<unknown> {
  const request = new Request(input, init);
  return abortable(
    () => follow(endpoint, request),
    init?.signal ?? (input instanceof Request ? input.signal : undefined),
  );
}
