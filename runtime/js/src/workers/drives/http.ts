// The `http` drive.

import { Buffer } from "node:buffer";
import type { HttpDrive, HttpRequest } from "../../api/cloudflare/drives.ts";
import { callUntilSatisfied, type Attempt } from "../../kernel/caller.ts";
import { emit } from "../../kernel/effect.ts";
import { messageOf, ScenarioError } from "../../kernel/errors.ts";
import type { DrivenEvent } from "../../kernel/events.ts";
import type { Invocation } from "../../kernel/invocation.ts";
import type { Run } from "../../kernel/run.ts";
import { parseBody, readBody } from "../../outside/bodies.ts";
import type { Platform } from "../platform.ts";
import { callHandler, GRACE_MS } from "../worker.ts";

const ORIGIN = "https://worker.example";
const CLIENT_ADDRESS = "192.0.2.1";
/** What `request.cf` holds. */
const EDGE = {
  asn: 64496,
  asOrganization: "Example",
  colo: "DFW",
  continent: "NA",
  country: "US",
  region: "Texas",
  regionCode: "TX",
  city: "Austin",
  postalCode: "78701",
  latitude: "30.27130",
  longitude: "-97.74260",
  timezone: "America/Chicago",
  httpProtocol: "HTTP/1.1",
  tlsVersion: "TLSv1.3",
};
/** The platform's answer to an uncaught exception. */
const WORKER_THREW = { status: 500, ok: false, body: "error code: 1101" };

/** A request as it reaches a Worker from the internet. `path` may be a whole URL. */
export function incomingRequest(path: string, method: string, given: Record<string, string>, body?: string): Request {
  const url = /^https?:\/\//i.test(path) ? path : `${ORIGIN}${path.startsWith("/") ? "" : "/"}${path}`;
  const headers: Record<string, string> = { host: url.split("/")[2]!, "cf-connecting-ip": CLIENT_ADDRESS };
  for (const name of Object.keys(given)) headers[name.toLowerCase()] = given[name]!;
  if (body !== undefined) headers["content-length"] ??= String(Buffer.byteLength(body));
  return new Request(url, { method, headers, body, redirect: "manual", cf: EDGE });
}

/** Works out one attempt's request, and notes its body on the event. */
function build(run: Run, event: DrivenEvent<HttpRequest>): { request: Request; method: string; path: string } {
  const { data } = event;
  const fullPath = String(run.events.compute(event, "path", data.path));
  const body = run.events.compute(event, "body", data.body);
  const given = run.events.compute(event, "headers", data.headers) ?? {};
  const isJson = body !== undefined && typeof body !== "string";
  const text = isJson ? JSON.stringify(body) : body;
  const method = data.method?.toUpperCase() ?? (body === undefined ? "GET" : "POST");
  try {
    const request = incomingRequest(
      fullPath,
      method,
      isJson ? { "content-type": "application/json", ...given } : given,
      text,
    );
    event.body = typeof body === "string" ? parseBody(body, request.headers.get("content-type")) : body;
    return {
      request,
      method,
      path: fullPath.startsWith("/") ? fullPath.split(/[?#]/, 1)[0]! : new URL(request.url).pathname,
    };
  } catch (error) {
    throw new ScenarioError(`${event.id} is not a request that can be sent: ${messageOf(error)}`);
  }
}

/** What the caller gets, or nothing if the body breaks off. */
export async function answerOf(
  invocation: Invocation,
  request: Request,
  onResponse?: (response: Response) => void,
): Promise<{ status: number; ok: boolean; body: unknown } | undefined> {
  let response: unknown;
  try {
    response = await callHandler(invocation, "fetch", request);
    if (!(response instanceof Response)) throw new TypeError("The fetch handler did not return a Response.");
    if (response.bodyUsed) throw new TypeError("Body has already been used. It can only be used once.");
    onResponse?.(response);
  } catch (error) {
    invocation.noteThrown(error);
    return WORKER_THREW;
  }
  try {
    const answer = { status: response.status, ok: response.ok, body: await readBody(response) };
    // For a later request that needs a cookie. Not enumerable, so that it stays out of logs and comparisons.
    return Object.defineProperty(answer, "headers", { get: () => Object.fromEntries(response.headers) });
  } catch (error) {
    invocation.noteThrown(error);
    return undefined;
  }
}

export function installHttp(platform: Platform): void {
  platform.drive<HttpDrive>("http", (run, { caller }, events) => {
    const isSatisfied = (status: number): boolean =>
      caller.retryOn === "5xx" ? status < 500 : status >= 200 && status < 300;

    const send = (event: DrivenEvent<HttpRequest>, attempt: Attempt): { target: string; args: unknown } => {
      const { request, method, path } = build(run, event);
      const target = `Http:${path}`;
      const args = { requestId: event.id, method, path };
      const invocation = platform.main.invoke(run, { name: attempt.name, onDeath: attempt.lost });
      run.note(invocation, { target, op: "request" }, { ...args, body: event.body });
      void invocation.enter(async () => {
        const answer = await answerOf(invocation, request);
        if (!answer) return invocation.die("stopped");
        emit(
          {
            target,
            op: "response",
            args,
            apply(call) {
              call.logResult(args, answer);
              invocation.markAnswered(GRACE_MS);
              attempt.answered(answer, isSatisfied(answer.status));
              call.answer();
            },
          },
          invocation,
        );
      });
      return { target, args };
    };

    for (const event of events)
      callUntilSatisfied(run, event, { ...caller, retries: caller.retries ?? 3 }, (attempt) => send(event, attempt));
  });
}
