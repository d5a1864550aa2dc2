// The Cache API. Each data centre has a cache of its own, and any of them may drop an entry early.

import { replace } from "../../ambient/replace.ts";
import { current } from "../../kernel/context.ts";
import { perform } from "../../kernel/effect.ts";
import type { Model } from "../../kernel/model.ts";
import { parseBody } from "../../outside/bodies.ts";
import type { Platform } from "../platform.ts";
import { loggedText } from "../stores/bytes.ts";
import { isAimedAt } from "../stores/aim.ts";
import { History } from "../stores/history.ts";
import { siteIfLogged } from "../stores/site.ts";
import { lifeMs, responseFor, type Cached } from "./policy.ts";

const RESOURCE = "Cache";
const BEFORE_ANY_WRITE = 0;
const MAX_NAME_LENGTH = 1024;

class CacheModel implements Model {
  /** A named cache joins when it is first used. */
  readonly targets = ["Cache:default"];
  readonly assumptions = [
    "A cache lookup may always miss. Unless `faultsAt` names the cache, all requests reach one data centre, so an entry that was replaced or deleted is never found.",
  ];
  /** By cache and URL. */
  readonly entries = new History<Cached>();

  reset(): void {
    this.entries.reset();
  }
}

/** `caches` is a global, so it finds its model through the caller. */
function modelFor(target: string): CacheModel {
  const model = current().run.world.modelsByTarget.get("Cache:default") as CacheModel;
  if (!model.targets.includes(target)) model.targets.push(target);
  return model;
}

const loggedBody = ({ bytes, headers }: Pick<Cached, "bytes" | "headers">): unknown =>
  parseBody(loggedText(bytes), headers.find(([name]) => name === "content-type")?.[1]);

const requestOf = (given: RequestInfo | URL): Request => (given instanceof Request ? given : new Request(given));

class Cache {
  readonly #target: string;
  /** A cache that is opened as "default" is not `caches.default`. */
  readonly #space: string;

  constructor(name?: string) {
    this.#target = `Cache:${name ?? "default"}`;
    this.#space = JSON.stringify(name ?? null);
  }

  async match(given: RequestInfo | URL, options?: CacheQueryOptions): Promise<Response | undefined> {
    const request = requestOf(given);
    if (request.method !== "GET" && !options?.ignoreMethod) return undefined;
    const { model, subject, slot } = this.#address("match", request);
    const logged = (cached: Cached | undefined): object =>
      cached ? { hit: true, status: cached.status, body: loggedBody(cached) } : { hit: false };
    let moments: number[] = [];
    const cached = await perform<Cached | undefined>({
      ...subject,
      readOnly: true,
      olderVersions(run) {
        run.touch(RESOURCE, slot, "read");
        if (isAimedAt(run)) moments = model.entries.olderMoments(run, [slot], Infinity, Object.is);
        else moments = model.entries.read(run, slot) ? [BEFORE_ANY_WRITE] : [];
        return moments.length;
      },
      apply(call) {
        const { run } = call;
        run.touch(RESOURCE, slot, "read");
        const entry = model.entries.read(run, slot, moments[call.version - 1]);
        call.done(entry, logged(entry), { repeat: () => logged(model.entries.read(run, slot)) });
      },
    });
    return cached && responseFor(cached, request.headers);
  }

  async put(given: RequestInfo | URL, response: Response): Promise<void> {
    const request = requestOf(given);
    const { status } = response;
    if (request.method !== "GET") throw new TypeError("Cannot cache response to non-GET request.");
    if (status === 206) throw new TypeError("Cannot cache response to a range request (206 Partial Content).");
    if (response.headers.get("vary")?.includes("*"))
      throw new TypeError("Cannot cache response with 'Vary: *' header.");
    if (status === 304) return;
    const site = siteIfLogged();
    const headers = new Headers(response.headers);
    const bytes = new Uint8Array(await response.arrayBuffer());
    headers.set("content-length", String(bytes.length));
    const { model, subject, slot } = this.#address("put", request);
    return perform({
      ...subject,
      args: { ...subject.args, status, body: loggedBody({ bytes, headers: [...headers] }) },
      site,
      apply(call) {
        const { run } = call;
        const life = lifeMs(status, headers, () => run.nowMs());
        if (life > 0) {
          run.touch(RESOURCE, slot, "write");
          run.clockWasRead = true;
          model.entries.write(run, slot, { status, headers: [...headers], bytes, expiresAtMs: run.elapsedMs + life });
        }
        call.done(undefined, { stored: life > 0 });
      },
    });
  }

  async delete(given: RequestInfo | URL, options?: CacheQueryOptions): Promise<boolean> {
    const request = requestOf(given);
    if (request.method !== "GET" && !options?.ignoreMethod) return false;
    const { model, subject, slot } = this.#address("delete", request);
    return perform({
      ...subject,
      apply(call) {
        const { run } = call;
        run.touch(RESOURCE, slot, "write");
        const existed = model.entries.read(run, slot) !== undefined;
        model.entries.write(run, slot, undefined);
        call.done(existed, { existed });
      },
    });
  }

  #address(op: string, request: Request) {
    const key = request.cf?.cacheKey ? String(request.cf.cacheKey) : request.url.split("#")[0]!;
    const target = this.#target;
    return {
      model: modelFor(target),
      subject: { target, op, detail: key, args: { key } },
      slot: `${this.#space} ${key}`,
    };
  }
}

class CacheStorage {
  readonly default = new Cache();

  async open(name: string): Promise<Cache> {
    if (name.length >= MAX_NAME_LENGTH) throw new TypeError("Cache name is too long.");
    return new Cache(name);
  }
}

export function replaceCaches(): void {
  replace(globalThis, "caches", new CacheStorage());
}

export function installCache(platform: Platform): void {
  platform.add(new CacheModel());
}
