// Copies of values, by the rules of structured cloning. The runtime's own `structuredClone` is slower, and knows no stubs.

/** Copies what is not an array, a plain object, a Map, a Set or a Date. */
export type CopyLeaf = (value: object) => unknown;

const { getPrototypeOf, keys, defineProperty } = Object;
const nativeClone = structuredClone;

export const dataCloneError = (message: string): Error => new DOMException(message, "DataCloneError");

export const isPlain = (value: object): boolean => getPrototypeOf(value) === Object.prototype;

/** Keeps cycles and shared references. */
export function copyWith(value: unknown, leaf: CopyLeaf, seen?: Map<object, unknown>): any {
  if (typeof value === "symbol") throw dataCloneError(`${String(value)} could not be cloned.`);
  if (value === null || (typeof value !== "object" && typeof value !== "function")) return value;
  if (seen?.has(value)) return seen.get(value);
  const copies = seen ?? new Map<object, unknown>();
  const remember = <T>(copy: T): T => (copies.set(value, copy), copy);
  const isArray = Array.isArray(value);
  if (isArray || isPlain(value)) {
    const copy: any = remember(isArray ? Object.assign([], { length: value.length }) : {});
    for (const key of keys(value)) {
      const member = copyWith((value as any)[key], leaf, copies);
      if (key !== "__proto__") copy[key] = member;
      else defineProperty(copy, key, { value: member, writable: true, enumerable: true, configurable: true });
    }
    return copy;
  }
  if (value instanceof Map) {
    const copy = remember(new Map());
    for (const [key, member] of value) copy.set(copyWith(key, leaf, copies), copyWith(member, leaf, copies));
    return copy;
  }
  if (value instanceof Set) {
    const copy = remember(new Set());
    for (const member of value) copy.add(copyWith(member, leaf, copies));
    return copy;
  }
  return remember(value instanceof Date ? new Date(value.getTime()) : leaf(value));
}

const typeName = (value: object): string => getPrototypeOf(value)?.constructor?.name || "Object";

const isBinary = (value: object): value is ArrayBuffer | ArrayBufferView =>
  value instanceof ArrayBuffer || ArrayBuffer.isView(value);

export function refuse(type: string): never {
  throw dataCloneError(`Could not serialize object of type "${type}". This type does not support serialization.`);
}

/** Refuses instances of the application's classes, where `structuredClone` would drop their prototype. */
export function cloneLeaf(value: object): unknown {
  if (typeof value === "function") throw dataCloneError(`${String(value)} could not be cloned.`);
  if (value instanceof Headers) return new Headers(value);
  if (value instanceof Blob) return value;
  const isBoxed = value instanceof String || value instanceof Number || value instanceof Boolean;
  const isKnown = isBoxed || isBinary(value) || value instanceof Error || value instanceof RegExp;
  return isKnown ? nativeClone(value) : refuse(typeName(value));
}

/** Throws a `DataCloneError` for anything that is not data. */
export const cloneValue = <T>(value: T): T => copyWith(value, cloneLeaf);

function describeLeaf(value: object): unknown {
  if (typeof value === "function") return "[stub]";
  if (isBinary(value)) return `[${value.byteLength} bytes]`;
  if (value instanceof Error) return { name: value.name, message: value.message };
  return value instanceof Headers ? Object.fromEntries(value) : `[${typeName(value)}]`;
}

/** A copy for the log, with a label for each thing that is not data. */
export const loggedValue = (value: unknown): unknown => copyWith(value, describeLeaf);
