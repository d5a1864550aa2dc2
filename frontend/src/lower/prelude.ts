// Built-ins written in the subset, and lowered in place at each call.
// `kind_method` is a method; `kind_method_n` is chosen first when it is called with n arguments.

/** The IR says nothing from here on. */
declare function unmodelled(reason: string): never;
/** Gives `target` the contents of `contents`, in place. */
declare function become<T>(target: T, contents: T): T;
/** `part`, which was copied from `whole`; changing `whole` while `part` is walked is refused. */
declare function viewOf<T>(whole: T, part: T): T;
/** 0 to `length - 1`, for a valid length. */
declare function range(length: number): number[];

type Callback<T, R> = (item: T, index: number, items: T[]) => R;
type Reducer<T, R> = (total: R, item: T, index: number, items: T[]) => R;

function toInteger(position: number): number {
  return Math.trunc(position) || 0;
}

function clamp(position: number, length: number): number {
  return Math.min(Math.max(toInteger(position), 0), length);
}

function backwards<T>(items: T[]): T[] {
  return viewOf(items, items.toReversed());
}

// Arrays. The first seven serve callbacks that change a variable.

export function array_map<T, R>(items: T[], callback: Callback<T, R>): R[] {
  const mapped: R[] = [];
  for (const [index, item] of items.entries()) mapped.push(callback(item, index, items));
  return mapped;
}

export function array_flatMap<T, R>(items: T[], callback: Callback<T, R[]>): R[] {
  let mapped: R[] = [];
  for (const [index, item] of items.entries()) mapped = mapped.concat(callback(item, index, items));
  return mapped;
}

export function array_filter<T>(items: T[], test: Callback<T, unknown>): T[] {
  const kept: T[] = [];
  for (const [index, item] of items.entries()) if (test(item, index, items)) kept.push(item);
  return kept;
}

export function array_some<T>(items: T[], test: Callback<T, unknown>): boolean {
  for (const [index, item] of items.entries()) if (test(item, index, items)) return true;
  return false;
}

export function array_every<T>(items: T[], test: Callback<T, unknown>): boolean {
  for (const [index, item] of items.entries()) if (!test(item, index, items)) return false;
  return true;
}

export function array_find<T>(items: T[], test: Callback<T, unknown>): T | undefined {
  for (const [index, item] of items.entries()) if (test(item, index, items)) return item;
  return undefined;
}

export function array_findIndex<T>(items: T[], test: Callback<T, unknown>): number {
  for (const [index, item] of items.entries()) if (test(item, index, items)) return index;
  return -1;
}

export function array_findLast<T>(items: T[], test: Callback<T, unknown>): T | undefined {
  return backwards(items).find((item, back) => test(item, items.length - 1 - back, items));
}

export function array_findLastIndex<T>(items: T[], test: Callback<T, unknown>): number {
  const found = backwards(items).findIndex((item, back) => test(item, items.length - 1 - back, items));
  return found < 0 ? -1 : items.length - 1 - found;
}

export function array_lastIndexOf<T>(items: T[], wanted: T): number {
  return items.findLastIndex((item) => item === wanted);
}

export function array_forEach<T>(items: T[], callback: Callback<T, void>): void {
  for (const [index, item] of items.entries()) callback(item, index, items);
}

export function array_reduce_2<T, R>(items: T[], reducer: Reducer<T, R>, total: R): R {
  for (const [index, item] of items.entries()) total = reducer(total, item, index, items);
  return total;
}

export function array_reduce_1<T>(items: T[], reducer: Reducer<T, T>): T {
  if (!(0 in items)) throw new TypeError();
  return viewOf(items, items.slice(1)).reduce((total, item, index) => reducer(total, item, index + 1, items), items[0] as T);
}

export function array_reduceRight_2<T, R>(items: T[], reducer: Reducer<T, R>, first: R): R {
  return backwards(items).reduce((total, item, back) => reducer(total, item, items.length - 1 - back, items), first);
}

export function array_at<T>(items: T[], position: number): T | undefined {
  const index = toInteger(position);
  return items[index < 0 ? items.length + index : index];
}

export function array_flat<T>(items: T[][]): T[] {
  return items.flatMap((item) => item);
}

export function array_with<T>(items: T[], position: number, value: T): T[] {
  const index = toInteger(position) < 0 ? items.length + toInteger(position) : toInteger(position);
  if (!(index in items)) throw new RangeError();
  return items.map((item, at) => (at === index ? value : item));
}

export function array_reverse<T>(items: T[]): T[] {
  return become(items, items.toReversed());
}

export function array_fill<T>(items: T[], value: T): T[] {
  return become(items, range(items.length).map(() => value));
}

export function array_pop<T>(items: T[]): T | undefined {
  const last = items[items.length - 1];
  become(items, items.slice(0, -1));
  return last;
}

export function array_shift<T>(items: T[]): T | undefined {
  const first = items[0];
  become(items, items.slice(1));
  return first;
}

export function array_unshift<T>(items: T[], ...added: T[]): number {
  return become(items, [...added, ...items]).length;
}

export function array_splice_1<T>(items: T[], start: number): T[] {
  return items.splice(start, Infinity);
}

export function array_splice<T>(items: T[], start: number, count: number, ...added: T[]): T[] {
  const from = items.slice(0, toInteger(start)).length;
  const to = from + Math.max(toInteger(count), 0);
  const removed = items.slice(from, to);
  become(items, [...items.slice(0, from), ...added, ...items.slice(to)]);
  return removed;
}

export function largest(values: number[]): number {
  return values.reduce((best, value) => Math.max(best, value), -Infinity);
}

export function smallest(values: number[]): number {
  return values.reduce((best, value) => Math.min(best, value), Infinity);
}

export function copy<T>(items: Iterable<T>): T[] {
  return [...items];
}

export function copyMapped<T, R>(items: Iterable<T>, callback: (item: T, index: number) => R): R[] {
  if (Array.isArray(items)) return items.map((item, index) => callback(item, index));
  const mapped: R[] = [];
  for (const item of items) mapped.push(callback(item, mapped.length));
  return mapped;
}

export function generate<R>({ length }: { length: number }, callback: (item: undefined, index: number) => R): R[] {
  if (length >= 2 ** 32) throw new RangeError();
  return range(length >= 1 ? Math.floor(length) : 0).map((index) => callback(undefined, index));
}

/** `Array(length).fill(value)` */
export function filled<T>(length: number, value: T): T[] {
  if (typeof length !== "number") return [value];
  if (!(Number.isInteger(length) && length >= 0 && length < 2 ** 32)) throw new RangeError();
  return range(length).map(() => value);
}

// Sets, maps and dictionaries.

export function addAll<T>(set: Set<T>, items: Iterable<T> | undefined): Set<T> {
  for (const item of items ?? []) set.add(item);
  return set;
}

export function setAll<K, V>(map: Map<K, V>, entries: Iterable<[K, V]> | undefined): Map<K, V> {
  for (const entry of entries ?? []) {
    if (typeof entry !== "object") throw new TypeError();
    map.set(entry[0], entry[1]);
  }
  return map;
}

export function set_forEach<T>(set: Set<T>, callback: (item: T, again: T, set: Set<T>) => void): void {
  for (const item of set) callback(item, item, set);
}

export function map_forEach<K, V>(map: Map<K, V>, callback: (value: V, key: K, map: Map<K, V>) => void): void {
  for (const [key, value] of map) callback(value, key, map);
}

export function set_clear<T>(set: Set<T>): void {
  become(set, new Set());
}

export function map_clear<K, V>(map: Map<K, V>): void {
  become(map, new Map());
}

export function fromEntries<V>(entries: Iterable<[string, V]>): Record<string, V> {
  let object: Record<string, V> = {};
  for (const entry of entries) {
    if (typeof entry !== "object") throw new TypeError();
    object = { ...object, [`${entry[0]}`]: entry[1] };
  }
  return object;
}

// Strings.

export function string_toString(text: string): string {
  return text;
}

export function string_concat(text: string, ...parts: string[]): string {
  return text + parts.map((part) => `${part}`).join("");
}

export function string_at(text: string, position: number): string | undefined {
  const index = toInteger(position);
  return text[index < 0 ? text.length + index : index];
}

export function string_charAt(text: string, position: number): string {
  return text[toInteger(position)] ?? "";
}

export function string_charCodeAt(text: string, position: number): number {
  const index = toInteger(position);
  return index >= 0 && index < text.length ? text.charCodeAt(index) : NaN;
}

export function string_substring(text: string, start: number, end: number = text.length): string {
  const [a, b] = [clamp(start, text.length), clamp(end, text.length)];
  return text.slice(Math.min(a, b), Math.max(a, b));
}

export function string_indexOf_2(text: string, part: string, position: number): number {
  const from = clamp(position, text.length);
  const found = text.slice(from).indexOf(part);
  return found < 0 ? -1 : from + found;
}

export function string_includes_2(text: string, part: string, position: number): boolean {
  return text.slice(clamp(position, text.length)).includes(part);
}

export function string_startsWith_2(text: string, part: string, position: number): boolean {
  return text.slice(clamp(position, text.length)).startsWith(part);
}

export function string_split_1(text: string, separator: string): string[] {
  if (typeof separator !== "string") unmodelled("a separator that is not a string");
  if (separator === "") return range(text.length).map((index) => text.slice(index, index + 1));
  const parts: string[] = [];
  for (let at = text.indexOf(separator); at >= 0; at = text.indexOf(separator)) {
    parts.push(text.slice(0, at));
    text = text.slice(at + separator.length);
  }
  return [...parts, text];
}

export function string_trimStart(text: string): string {
  while (/^\s/.test(text)) text = text.slice(1);
  return text;
}

export function string_trimEnd(text: string): string {
  while (/\s$/.test(text)) text = text.slice(0, -1);
  return text;
}

export function string_trim(text: string): string {
  return text.trimStart().trimEnd();
}

export function string_repeat(text: string, count: number): string {
  const times = toInteger(count);
  if (times < 0 || times === Infinity) throw new RangeError();
  if (times > 1e6) unmodelled("a string that may be longer than the engine allows");
  return range(times).map(() => text).join("");
}

function padding(text: string, length: number, filler: string): string {
  const missing = toInteger(length) - text.length;
  return missing > 0 && filler !== "" ? filler.repeat(Math.ceil(missing / filler.length)).slice(0, missing) : "";
}

export function string_padStart(text: string, length: number, filler: string = " "): string {
  return padding(text, length, `${filler}`) + text;
}

export function string_padEnd(text: string, length: number, filler: string = " "): string {
  return text + padding(text, length, `${filler}`);
}
