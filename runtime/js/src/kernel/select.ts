// What selectors and conditions mean.

import type { SelectorData } from "../api/data.ts";
import type { Condition, Path } from "../api/types.ts";
import { partOf, type Logged, type Selectable } from "./log.ts";

const segments = new Map<Path, readonly string[]>([["", []]]);

/** `undefined` where the path leads nowhere. */
export function valueAt(value: any, path: Path): unknown {
  let keys = segments.get(path);
  if (!keys) segments.set(path, (keys = path.split(".")));
  // A column or a key may have a dot in its own name.
  if (keys.length > 1 && typeof value === "object" && value !== null && Object.hasOwn(value, path)) return value[path];
  let reached = value;
  for (const key of keys) {
    if (reached === null || reached === undefined || !Object.hasOwn(reached, key)) return undefined;
    reached = reached[key];
  }
  return reached;
}

/** Equality of plain data. SQL has no booleans, so `true` also equals 1, and `false` 0. */
export function sameData(a: any, b: any): boolean {
  if (a === b) return true;
  if (typeof a === "boolean") return Number(a) === b;
  if (typeof b === "boolean") return Number(b) === a;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return Object.is(a, b);
  const keys = Object.keys(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => sameData(a[key], b[key]))
  );
}

export function meets(row: unknown, condition: Condition): boolean {
  const value = valueAt(row, condition.column) ?? null;
  if (condition.op === "notNull") return value !== null;
  const { op, value: wanted } = condition;
  if (op === "eq" || op === "neq") return sameData(value, wanted) === (op === "eq");
  if (op === "in") return (wanted as readonly unknown[]).some((option) => sameData(value, option));
  if (value === null || wanted === null || typeof value !== typeof wanted) return false;
  return op === "gt" ? value > wanted : op === "gte" ? value >= wanted : op === "lt" ? value < wanted : value <= wanted;
}

function fits(selector: SelectorData, { payload, facets }: Selectable, isCall: boolean): boolean {
  if (selector.facet !== undefined && !facets?.includes(selector.facet)) return false;
  // A call has no result yet, so conditions on that cannot rule it out.
  const applies = (path: Path): boolean => !isCall || !path.startsWith("result.");
  for (const path in selector.where) {
    if (applies(path) && !sameData(valueAt(payload, path), selector.where[path])) return false;
  }
  for (const path in selector.atLeast) {
    if (applies(path) && !((valueAt(payload, path) as number) >= selector.atLeast[path]!)) return false;
  }
  return true;
}

/** Whether the selector, whatever its `kind`, matches a call or a part of it. */
export function matchesCall(
  selector: SelectorData,
  call: Selectable & { readonly target: string; readonly op: string },
): boolean {
  if (selector.target !== call.target || (selector.op !== undefined && selector.op !== call.op)) return false;
  return fits(selector, call, true) || (call.parts?.some((part) => fits(selector, part, true)) ?? false);
}

export function select(log: readonly Logged[], selector: SelectorData): Logged[] {
  const { target, op, kind = "result" } = selector;
  const selected: Logged[] = [];
  for (const entry of log) {
    if (entry.kind !== kind || entry.target !== target || (op !== undefined && entry.op !== op)) continue;
    if (selector.split && entry.parts) {
      for (const part of entry.parts) if (fits(selector, part, kind === "call")) selected.push(partOf(entry, part));
    } else if (fits(selector, entry, kind === "call")) {
      selected.push(entry);
    }
  }
  return selected;
}
