// `onlyIf` and `range`.

import { spansOf, type Span } from "../stores/ranges.ts";
import { Refusal } from "./errors.ts";
import type { Stored } from "./objects.ts";

interface Etag {
  /** `*` matches any. */
  readonly value: string;
  readonly isWeak: boolean;
}

export interface Condition {
  readonly matches: readonly Etag[] | undefined;
  readonly differs: readonly Etag[] | undefined;
  readonly beforeMs: number | undefined;
  readonly afterMs: number | undefined;
  readonly inSeconds: boolean;
}

function etagField(onlyIf: R2Conditional, field: "etagMatches" | "etagDoesNotMatch"): Etag[] | undefined {
  const value = onlyIf[field];
  if (value === undefined) return undefined;
  if (typeof value !== "string")
    throw new TypeError(
      `Incorrect type for the '${field}' field on 'Conditional': the provided value is not of type 'string'.`,
    );
  if (/^".*"$/s.test(value)) throw new TypeError(`Conditional ETag should not be wrapped in quotes (${value}).`);
  return [{ value, isWeak: false }];
}

function etagHeader(headers: Headers, name: string): Etag[] | undefined {
  const header = headers.get(name);
  if (header === null) return undefined;
  const etags = Array.from(header.matchAll(/(W\/)?"([^"]*)"|\*/g), ([, weak, value = "*"]) => ({
    value,
    isWeak: weak !== undefined,
  }));
  if (etags.length === 0) throw new Error(`Invalid ETag in ${name} header`);
  return etags;
}

function dateHeader(headers: Headers, name: string): number | undefined {
  const header = headers.get(name);
  return header === null ? undefined : Date.parse(header);
}

export function conditionOf(onlyIf: R2Conditional | Headers | undefined): Condition | undefined {
  if (!onlyIf) return undefined;
  if (onlyIf instanceof Headers) {
    return {
      matches: etagHeader(onlyIf, "if-match"),
      differs: etagHeader(onlyIf, "if-none-match"),
      beforeMs: dateHeader(onlyIf, "if-unmodified-since"),
      afterMs: dateHeader(onlyIf, "if-modified-since"),
      inSeconds: true,
    };
  }
  return {
    matches: etagField(onlyIf, "etagMatches"),
    differs: etagField(onlyIf, "etagDoesNotMatch"),
    beforeMs: onlyIf.uploadedBefore?.valueOf(),
    afterMs: onlyIf.uploadedAfter?.valueOf(),
    inSeconds: onlyIf.secondsGranularity === true,
  };
}

/** As in HTTP, a condition on the ETag outranks its counterpart on the date. */
export function holds(condition: Condition | undefined, object: Stored | undefined): boolean {
  if (!condition) return true;
  const { matches, differs, beforeMs, afterMs, inSeconds } = condition;
  if (!object) return matches === undefined && afterMs === undefined;
  const isNamed = ({ value }: Etag): boolean => value === "*" || value === object.etag;
  const time = (ms: number): number => (inSeconds ? Math.floor(ms / 1000) : ms);
  const uploaded = time(object.uploadedMs);
  const isUnchanged = matches
    ? matches.some((etag) => isNamed(etag) && !etag.isWeak)
    : beforeMs === undefined || uploaded < time(beforeMs);
  const isChanged = differs ? !differs.some(isNamed) : afterMs === undefined || uploaded > time(afterMs);
  return isUnchanged && isChanged;
}

/** Picks the span to read from an object of some size. */
export type Range = (size: number) => Span | Refusal;

function checkCount(what: string, value: number | undefined): void {
  if (value === undefined) return;
  if (!(value >= 0)) throw new RangeError(`${what} (${value}) must be greater than or equal to 0.`);
  if (!Number.isInteger(value)) throw new RangeError(`${what} (${value}) must be an integer, not floating point.`);
}

export function rangeOf(range: R2Range | Headers | undefined): Range {
  const whole = (size: number): Span => ({ offset: 0, length: size });
  if (!range) return whole;
  if (range instanceof Headers) {
    const header = range.get("range") ?? "";
    return (size) => {
      const spans = spansOf(header, size);
      return spans?.length === 1 ? spans[0]! : whole(size);
    };
  }
  const { offset, length, suffix } = range as { offset?: number; length?: number; suffix?: number };
  checkCount("Invalid range. Starting offset", offset);
  checkCount("Invalid range. Length", length);
  if (suffix !== undefined && offset !== undefined) throw new TypeError("Suffix is incompatible with offset.");
  if (suffix !== undefined && length !== undefined) throw new TypeError("Suffix is incompatible with length.");
  checkCount("Invalid suffix. Suffix", suffix);
  return (size) => {
    if (size === 0 && offset === undefined && length === undefined && suffix === undefined) return whole(size);
    const start = suffix === undefined ? (offset ?? 0) : Math.max(0, size - suffix);
    const wanted = length ?? size - start;
    return start >= size || wanted <= 0
      ? new Refusal("badRange")
      : { offset: start, length: Math.min(wanted, size - start) };
  };
}
