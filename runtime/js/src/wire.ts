// The one encoding of values between JavaScript and Rust; `ir/src/wire.rs` is its other end.
// Plain JSON, except that what JSON would lose is an object `{ $: tag, v: payload }`.

export type Wire = null | boolean | number | string | Wire[] | { [key: string]: Wire };

/** Deeper than this is opaque, which keeps an encoded value within what the JSON reader nests. */
const MAX_DEPTH = 36;

export function encode(value: unknown, ancestors: object[] = []): Wire {
  switch (typeof value) {
    case "boolean":
      return value;
    case "undefined":
      return { $: "undefined" };
    case "number":
      if (Object.is(value, -0)) return { $: "-0" };
      return Number.isFinite(value) ? value : { $: String(value) };
    case "bigint":
      return { $: "bigint", v: String(value) };
    case "string":
      if (value.isWellFormed()) return value;
      return { $: "utf16", v: Array.from({ length: value.length }, (_, index) => value.charCodeAt(index)) };
    case "object": {
      if (value === null) return null;
      if (ancestors.includes(value)) return { $: "opaque", v: "[circular]" };
      if (ancestors.length >= MAX_DEPTH) return { $: "opaque", v: "[nested too deeply]" };
      ancestors.push(value);
      const encoded = encodeObject(value, ancestors);
      ancestors.pop();
      return encoded;
    }
    default:
      return { $: "opaque", v: `[${typeof value}]` };
  }
}

function encodeObject(value: object, ancestors: object[]): Wire {
  const one = (inner: unknown): Wire => encode(inner, ancestors);
  const pair = ([key, inner]: [unknown, unknown]): Wire => [one(key), one(inner)];
  if (Array.isArray(value)) return Array.from(value, one);
  if (value instanceof Set) return { $: "set", v: Array.from(value, one) };
  if (value instanceof Map) return { $: "map", v: Array.from(value, pair) };
  // By its tag, since a simulated run replaces the `Date` constructor.
  if (Object.prototype.toString.call(value) === "[object Date]")
    return { $: "date", v: one((value as Date).getTime()) };
  const plain: { [key: string]: Wire } = {};
  for (const key of Object.keys(value)) {
    if (key === "$" || key === "__proto__" || !key.isWellFormed())
      return { $: "object", v: Object.entries(value).map(pair) };
    plain[key] = one((value as Record<string, unknown>)[key]);
  }
  return plain;
}

/** Always a fresh copy. */
export function decode(wire: Wire): unknown {
  if (wire === null || typeof wire !== "object") return wire;
  if (Array.isArray(wire)) return wire.map(decode);
  const payload = wire.v as Wire;
  switch (wire.$) {
    case undefined: {
      const plain: Record<string, unknown> = {};
      for (const key of Object.keys(wire)) plain[key] = decode(wire[key] as Wire);
      return plain;
    }
    case "undefined":
      return undefined;
    case "bigint":
      return BigInt(payload as string);
    case "utf16":
      return (payload as number[]).map((unit) => String.fromCharCode(unit)).join("");
    case "object":
      return Object.fromEntries(decode(payload) as [string, unknown][]);
    case "set":
      return new Set(decode(payload) as unknown[]);
    case "map":
      return new Map(decode(payload) as [unknown, unknown][]);
    case "date":
      return new Date(decode(payload) as number);
    case "opaque":
      return payload;
    default:
      return Number(wire.$);
  }
}
