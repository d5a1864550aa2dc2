// `fetch` on a stub. Bodies stream through untouched; the log gets a copy of each that is complete at once.

import { readBody, requestHead } from "../../outside/bodies.ts";
import { abortable } from "../../outside/externals.ts";
import { send, type Endpoint, type Returned } from "./calls.ts";

/** Fills in `logged.body` if all of the body can be read within this turn. */
function logBody(message: Request | Response, logged: { body: unknown }): Returned["body"] {
  if (!message.body) return undefined;
  const progress = { isRead: false };
  logged.body = "[stream]";
  readBody(message.clone() as Request | Response).then(
    (body) => {
      logged.body = body;
      progress.isRead = true;
    },
    () => {},
  );
  return progress;
}

async function respond(receiver: { fetch?(request: Request): unknown }, request: Request): Promise<Returned> {
  if (typeof receiver.fetch !== "function") throw new Error("Handler does not export a fetch() function.");
  const response = await receiver.fetch(request);
  if (!(response instanceof Response)) {
    throw new TypeError("Incorrect type for Promise: the Promise did not resolve to 'Response'.");
  }
  const result = { status: response.status, ok: response.ok, body: null as unknown };
  const body = logBody(response, result);
  return { value: Object.defineProperty(response, "url", { value: request.url, configurable: true }), result, body };
}

export async function fetchFrom(endpoint: Endpoint, input: RequestInfo | URL, init?: RequestInit): Promise<unknown> {
  const request = new Request(input, init);
  const args = { ...endpoint.args, ...requestHead(request), body: null as unknown };
  logBody(request, args);
  const message = { op: "fetch", detail: args.path, args, deliver: (receiver: object) => respond(receiver, request) };
  return abortable(
    () => send(endpoint, message),
    init?.signal ?? (input instanceof Request ? input.signal : undefined),
  );
}
