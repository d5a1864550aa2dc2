// The global `fetch`, and the scenario's externals that answer it.

import { replace } from "../ambient/replace.ts";
import type { ExternalData, OutboundRequest, Reply } from "../api/externals.ts";
import { current, unsupported } from "../kernel/context.ts";
import { perform, type Call } from "../kernel/effect.ts";
import { captureSite, messageOf, ScenarioError } from "../kernel/errors.ts";
import type { Model, World } from "../kernel/model.ts";
import * as shapes from "../kernel/validate.ts";
import { freezeReply, loggedBodyOf, readRequest, responseOf, scriptedReply, type FrozenReply } from "./bodies.ts";

export const REDIRECTS = new Set([301, 302, 303, 307, 308]);
export const MAX_REDIRECTS = 20;

export const becomesGet = (status: number, method: string): boolean =>
  status === 303 || (status < 303 && method === "POST");

class ExternalService implements Model {
  readonly target: string;
  readonly targets: readonly string[];
  readonly assumptions: readonly string[];
  readonly #data: ExternalData;
  readonly #replies = new Map<string, FrozenReply>();
  #state: { value: unknown } | undefined;

  constructor(data: ExternalData) {
    this.#data = data;
    this.target = `Fetch:${data.name}`;
    this.targets = [this.target];
    const repeats = data.dedupeBy
      ? `ignores a request that repeats its ${data.dedupeBy} header`
      : "acts on every request that reaches it";
    this.assumptions = [`${data.host} answers as the external "${data.name}" says, and ${repeats}.`];
    try {
      this.state();
    } catch (error) {
      throw new ScenarioError(`the state of the external "${data.name}" must be plain data: ${messageOf(error)}`);
    }
  }

  reset(): void {
    this.#state = undefined;
    if (this.#replies.size > 0) this.#replies.clear();
  }

  state(): unknown {
    return (this.#state ??= { value: this.#data.state === undefined ? undefined : structuredClone(this.#data.state) })
      .value;
  }

  /** How well it matches a URL: 0 for not at all, and more for a more exact host. */
  match({ host, hostname }: URL): number {
    const pattern = this.#data.host.toLowerCase();
    if (pattern === host || pattern === hostname) return Infinity;
    return pattern.startsWith("*.") && hostname.endsWith(pattern.slice(1)) ? pattern.length : 0;
  }

  send(request: OutboundRequest, transient: () => unknown, site: string | undefined): Promise<FrozenReply> {
    const { method, url, path, headers, body } = request;
    const dedupeKey = (this.#data.dedupeBy && headers[this.#data.dedupeBy.toLowerCase()]) || null;
    const args = { url, method, path, headers, body, dedupeKey };
    return perform({
      target: this.target,
      op: method,
      detail: path,
      args,
      site,
      transient,
      apply: (call) => this.#apply(call, request, dedupeKey),
    });
  }

  #apply(call: Call<FrozenReply>, request: OutboundRequest, dedupeKey: string | null): void {
    if (this.#data.handle) call.run.touch(this.target, undefined, "write");
    else if (dedupeKey !== null) call.run.touch(this.target, dedupeKey, "write");
    const earlier = dedupeKey === null ? undefined : this.#replies.get(dedupeKey);
    const fresh = earlier ? undefined : this.#reply(request);
    const reply = earlier ?? (fresh && freezeReply(fresh));
    if (!reply) {
      const advice = `Add { method: "${request.method}", path: "${request.path}", body: ... } to its responses.`;
      return call.run.giveUp(
        "unsupported_api",
        `the external "${this.#data.name}" has no response for ${request.method} ${request.path}. ${advice}`,
        call.entry.site,
      );
    }
    if (dedupeKey !== null) this.#replies.set(dedupeKey, reply);
    call.done(reply, { status: reply.status, body: loggedBodyOf(reply), effective: !earlier });
  }

  #reply(request: OutboundRequest): Reply | undefined {
    const { name, responses, handle } = this.#data;
    const scripted = responses && scriptedReply(responses, request);
    if (scripted || !handle) return responses ? scripted : {};
    let reply: Reply;
    try {
      // The handler may keep or change what it is given, and the log must not follow.
      const body =
        typeof request.body === "object" && request.body !== null
          ? JSON.parse(JSON.stringify(request.body))
          : request.body;
      reply = handle({ ...request, headers: { ...request.headers }, body }, this.state());
    } catch (error) {
      throw new ScenarioError(
        `the external "${name}" throws on ${request.method} ${request.path}: ${messageOf(error)}`,
        { cause: error },
      );
    }
    if (reply instanceof Promise || reply instanceof Response) {
      throw new ScenarioError(`the external "${name}" must return { status, headers, body }, and cannot be async`);
    }
    shapes.reply(reply, `the reply of the external "${name}"`);
    return reply;
  }
}

let lostConnection: () => unknown;

/** `caller` is what reached for it, for the message if nothing answers. */
export function serviceFor(url: URL, caller = "fetch()"): ExternalService {
  let best: ExternalService | undefined;
  for (const model of current().run.world.models) {
    if (model instanceof ExternalService && model.match(url) > (best?.match(url) ?? 0)) best = model;
  }
  const name = url.hostname.split(".").at(-2) ?? url.hostname;
  return (
    best ??
    unsupported(
      `${caller} reaches ${url.host}, which no external answers. Add external("${name}", "${url.hostname}") to the scenario's externals.`,
    )
  );
}

async function exchange(original: Request): Promise<Response> {
  const site = current().run.settings.log ? captureSite() : undefined;
  let url = new URL(original.url);
  if (url.protocol !== "http:" && url.protocol !== "https:")
    throw new TypeError(`Fetch API cannot load: ${original.url}`);
  let service = serviceFor(url);
  if (original.headers.has("upgrade")) unsupported(`a WebSocket from the Worker to ${url.host} is not modelled.`);
  let request = await readRequest(original);
  for (let redirects = 0; ; redirects++) {
    const reply = await service.send(request, lostConnection, site);
    const location = reply.headers["location"];
    if (!REDIRECTS.has(reply.status) || location === undefined || original.redirect === "manual") {
      return Object.defineProperties(responseOf(reply), {
        url: { value: request.url },
        redirected: { value: redirects > 0 },
      });
    }
    if (redirects === MAX_REDIRECTS) throw new TypeError(`Too many redirects. ${request.url}`);
    url = new URL(location, url);
    service = serviceFor(url);
    const isGet = becomesGet(reply.status, request.method);
    request = { ...request, url: url.href, path: url.pathname, ...(isGet && { method: "GET", body: null }) };
  }
}

/** An abort ends the wait, but not the request, which may still take effect. */
export function abortable<T>(pending: () => Promise<T>, signal: AbortSignal | null | undefined): Promise<T> {
  if (!signal) return pending();
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason));
    pending().then(resolve, reject);
  });
}

/** Replaces the global `fetch`. `transient` makes the error with which the platform reports a lost connection. */
export function installFetch(transient: () => unknown): void {
  lostConnection = transient;
  replace(globalThis, "fetch", async function fetch(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
    const request = new Request(input, init);
    return abortable(() => exchange(request), init?.signal ?? (input instanceof Request ? input.signal : undefined));
  });
}

export function installExternals(world: World): void {
  for (const data of world.scenario.externals) world.add(new ExternalService(data));
}
