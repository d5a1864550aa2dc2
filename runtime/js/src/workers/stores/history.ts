// An eventually consistent map: it remembers what each write replaced, so that a read can be served from the past.

import type { Run } from "../../kernel/run.ts";
import { hasReached } from "./time.ts";

export interface Expiring {
  /** In `run.elapsedMs`. */
  readonly expiresAtMs: number;
}

interface Write<Value> {
  readonly key: string;
  readonly value: Value | undefined;
  readonly atMs: number;
}

/** The map as it was before the write with this index. `undefined` is the present. */
export type Moment = number | undefined;

export class History<Value extends Expiring> {
  readonly #seeds: ReadonlyMap<string, Value>;
  #writes: Write<Value>[] = [];
  /** Each key's writes, as indices into `#writes`. */
  readonly #byKey = new Map<string, number[]>();

  constructor(seeds: ReadonlyMap<string, Value> = new Map()) {
    this.#seeds = seeds;
  }

  reset(): void {
    if (this.#writes.length === 0) return;
    this.#writes = [];
    this.#byKey.clear();
  }

  /** With no value, deletes the key. */
  write(run: Run, key: string, value: Value | undefined): void {
    const index = this.#writes.push({ key, value, atMs: run.elapsedMs }) - 1;
    const earlier = this.#byKey.get(key);
    if (earlier) earlier.push(index);
    else this.#byKey.set(key, [index]);
  }

  /** An expired value is gone in every moment. */
  read(run: Run, key: string, moment?: Moment): Value | undefined {
    const index = this.#byKey.get(key)?.findLast((write) => write < (moment ?? Infinity));
    const value = index === undefined ? this.#seeds.get(key) : this.#writes[index]!.value;
    return value && !hasReached(run, value.expiresAtMs) ? value : undefined;
  }

  /** Every key that has had a value, in no order. */
  keys(): string[] {
    return [...new Set([...this.#seeds.keys(), ...this.#byKey.keys()])];
  }

  lastWriteMs(key: string): number {
    const index = this.#byKey.get(key)?.at(-1);
    return index === undefined ? -Infinity : this.#writes[index]!.atMs;
  }

  /** The moments, latest first, that ended less than `windowMs` ago and in which one of `keys` read differently from now. */
  olderMoments(run: Run, keys: Iterable<string>, windowMs: number, same: (a: Value, b: Value) => boolean): number[] {
    const moments: number[] = [];
    for (const key of keys) {
      const writes = this.#byKey.get(key);
      if (!writes) continue;
      const now = this.read(run, key);
      for (const index of writes) {
        if (hasReached(run, this.#writes[index]!.atMs + windowMs)) continue;
        const then = this.read(run, key, index);
        if (then && now ? !same(then, now) : then !== now) moments.push(index);
      }
    }
    return moments.sort((a, b) => b - a);
  }
}
