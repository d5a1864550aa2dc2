// HTTP messages as scenarios write them and as the log shows them.

import type { OutboundRequest, Reply, ScriptedResponse } from "../api/externals.ts";

const decoder = new TextDecoder();
const NULL_BODY_STATUSES = new Set([101, 204, 205, 304]);
const JSON_START = /^\s*[[{]/;

/** JSON and forms are parsed, and anything else stays text. No body is `null`. */
export function parseBody(text: string, contentType: string | null | undefined): unknown {
  if (text === "") return null;
  const type = contentType?.toLowerCase() ?? "";
  // `JSON.stringify` with no content type is common enough to count.
  if (type.includes("json") || JSON_START.test(text)) {
    try {
      return JSON.parse(text);
    } catch {
      return text;
    }
  }
  return type.includes("x-www-form-urlencoded") ? formFields(new URLSearchParams(text)) : text;
}

/** A name that repeats has an array of values. */
function formFields(form: Iterable<readonly [string, unknown]>): Record<string, unknown> {
  const fields = new Map<string, unknown[]>();
  for (const [name, value] of form) fields.set(name, [...(fields.get(name) ?? []), value]);
  return Object.fromEntries(Array.from(fields, ([name, values]) => [name, values.length === 1 ? values[0] : values]));
}

/** Consumes a request or a response, and gives its body as the log shows it. */
export async function readBody(message: Request | Response): Promise<unknown> {
  const contentType = message.headers.get("content-type");
  if (!contentType?.toLowerCase().startsWith("multipart/form-data"))
    return parseBody(decoder.decode(await message.arrayBuffer()), contentType);
  const fields: [string, unknown][] = [];
  for (const [name, value] of await message.formData()) {
    fields.push([
      name,
      typeof value === "string"
        ? value
        : { name: value.name, type: value.type, text: decoder.decode(await value.arrayBuffer()) },
    ]);
  }
  return formFields(fields);
}

/** A request as a script or the log sees it, but for its body. */
export function requestHead(request: Request): Omit<OutboundRequest, "body"> {
  const headers: Record<string, string> = Object.fromEntries(request.headers);
  // The runtime picks a form's boundary at random.
  if (headers["content-type"]?.startsWith("multipart/form-data")) headers["content-type"] = "multipart/form-data";
  const { method, url } = request;
  return { method, url, path: new URL(url).pathname, headers };
}

/** Consumes a request, and gives it as a script or the log sees it. */
export async function readRequest(request: Request): Promise<OutboundRequest> {
  return { ...requestHead(request), body: request.body ? await readBody(request) : null };
}

/** The first of `responses` that matches. A pattern with a `?` is matched against the query too. */
export function scriptedReply(responses: readonly ScriptedResponse[], request: OutboundRequest): Reply | undefined {
  return responses.find(({ method, path }) => {
    if (method !== undefined && method.toUpperCase() !== request.method) return false;
    if (path === undefined) return true;
    const actual = path.includes("?") ? request.path + new URL(request.url).search : request.path;
    return path.endsWith("*") ? actual.startsWith(path.slice(0, -1)) : actual === path;
  });
}

/** A reply that no later change to a script's state can alter. */
export interface FrozenReply {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly text: string | null;
}

export function freezeReply({ status = 200, headers, body }: Reply): FrozenReply {
  const lowered = Object.fromEntries(Object.entries(headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]));
  if (body === undefined || NULL_BODY_STATUSES.has(status)) return { status, headers: lowered, text: null };
  if (typeof body === "string") return { status, headers: lowered, text: body };
  return { status, headers: { "content-type": "application/json", ...lowered }, text: JSON.stringify(body) };
}

export const responseOf = ({ status, headers, text }: FrozenReply): Response => new Response(text, { status, headers });

export const loggedBodyOf = ({ headers, text }: FrozenReply): unknown => parseBody(text ?? "", headers["content-type"]);
