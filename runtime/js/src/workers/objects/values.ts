// Values as storage and socket attachments keep them.

import { copyWith } from "../rpc/values.ts";

const nativeClone = structuredClone;

/** Unlike RPC, storage takes an instance of any class, and drops its prototype. */
export const copyStored = <T>(value: T): T => copyWith(value, nativeClone);

const ITERATOR_PROTOTYPE: object = Object.getPrototypeOf(Object.getPrototypeOf([].values()));

/** Like the runtime's iterators, it has the helper methods, and a `break` does not end it. */
export const iteratorOf = <T>(next: () => IteratorResult<T>): IterableIterator<T> =>
  Object.assign(Object.create(ITERATOR_PROTOTYPE), { next });

/** Never more than the serialised size, so that a limit refuses nothing which the platform accepts. */
export function leastBytes(value: unknown, seen: Set<object> = new Set()): number {
  if (typeof value === "string") return 2 + value.length;
  if (typeof value !== "object" || value === null) return typeof value === "number" ? 2 : 1;
  if (seen.has(value)) return 2;
  seen.add(value);
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return value.byteLength;
  const isListed = Array.isArray(value) || value instanceof Set;
  const members = isListed ? [...value] : (value instanceof Map ? [...value] : Object.entries(value)).flat();
  return members.reduce((sum: number, member) => sum + leastBytes(member, seen), 2);
}
