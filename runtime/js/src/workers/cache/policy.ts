// Whether the cache keeps a response, for how long, and what it answers with.

import { spansOf } from "../stores/ranges.ts";

export interface Cached {
  readonly status: number;
  readonly headers: readonly [string, string][];
  readonly bytes: Uint8Array;
  /** In `run.elapsedMs`. */
  readonly expiresAtMs: number;
}

/** For a response that says nothing of its own life, by status. */
const DEFAULT_LIFE_MINUTES: Readonly<Record<number, number>> = { 200: 120, 301: 120, 302: 20, 303: 20, 404: 3, 410: 3 };
const NULL_BODY_STATUSES = new Set([204, 205, 304]);

function directivesOf(headers: Headers): Map<string, string | undefined> {
  const directives = (headers.get("cache-control") ?? "").toLowerCase().split(",");
  return new Map(
    directives.map((directive) => directive.trim().split("=", 2) as [string, string?]) as [string, string][],
  );
}

/** How long the cache keeps a response with these headers. It drops a `Set-Cookie` that is marked private. */
export function lifeMs(status: number, headers: Headers, nowMs: () => number): number {
  const directives = directivesOf(headers);
  if (directives.get("private")?.replaceAll('"', "") === "set-cookie") {
    directives.delete("private");
    headers.delete("set-cookie");
  }
  if (headers.has("set-cookie") || ["private", "no-store", "no-cache"].some((name) => directives.has(name))) return 0;
  const seconds = directives.get("s-maxage") ?? directives.get("max-age");
  if (seconds !== undefined) return 1000 * (Number.parseInt(seconds) || 0);
  const expires = headers.get("expires");
  return expires === null ? 60_000 * (DEFAULT_LIFE_MINUTES[status] ?? 0) : Date.parse(expires) - nowMs() || 0;
}

function isNotModified(request: Headers, response: Headers): boolean {
  const opaque = (etag: string): string => etag.trim().replace(/^W\//, "");
  const etag = response.get("etag");
  const candidates = request.get("if-none-match")?.split(",").map(opaque);
  if (etag !== null && candidates?.some((candidate) => candidate === "*" || candidate === opaque(etag))) return true;
  return Date.parse(response.get("last-modified") ?? "") <= Date.parse(request.get("if-modified-since") ?? "");
}

export function responseFor({ status, headers: stored, bytes }: Cached, request: Headers): Response {
  const headers = new Headers(stored as [string, string][]);
  headers.set("cf-cache-status", "HIT");
  const range = request.get("range");
  const spans = range === null ? [] : spansOf(range, bytes.length);
  if (!spans)
    return new Response("", {
      status: 416,
      headers: { "cf-cache-status": "HIT", "content-range": `bytes */${bytes.length}` },
    });
  if (isNotModified(request, headers)) return new Response(null, { status: 304, headers });
  if (spans.length !== 1) return new Response(NULL_BODY_STATUSES.has(status) ? null : bytes, { status, headers });
  const { offset, length } = spans[0]!;
  headers.set("content-range", `bytes ${offset}-${offset + length - 1}/${bytes.length}`);
  headers.set("content-length", String(length));
  return new Response(bytes.subarray(offset, offset + length), { status: 206, headers });
}
