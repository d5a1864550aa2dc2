// The rate limiting binding: a count for each key, in windows that follow the clock.

import { perform } from "../../kernel/effect.ts";
import type { Model } from "../../kernel/model.ts";
import type { Run } from "../../kernel/run.ts";
import type { Platform } from "../platform.ts";
import { isAimedAt } from "../stores/aim.ts";
import { hasReached } from "../stores/time.ts";

class RateLimitModel implements Model {
  readonly targets: readonly string[];
  readonly assumptions = [
    "A rate limiter counts in fixed windows. Unless `faultsAt` names it, it counts exactly, although production may admit requests over the limit.",
  ];
  readonly #counts = new Map<string, number>();
  readonly #limit: number;
  readonly #periodMs: number;

  constructor(target: string, limit: number, periodSeconds: number) {
    this.targets = [target];
    this.#limit = limit;
    this.#periodMs = 1000 * periodSeconds;
  }

  reset(): void {
    if (this.#counts.size > 0) this.#counts.clear();
  }

  limit(key: string, delta: number): Promise<RateLimitOutcome> {
    const target = this.targets[0]!;
    const isFull = (run: Run): boolean => (this.#counts.get(this.#slot(run, key)) ?? 0) >= this.#limit;
    return perform({
      target,
      op: "limit",
      detail: key,
      args: { key },
      olderVersions: (run) => Number(isAimedAt(run) && isFull(run)),
      apply: (call) => {
        const success = call.version > 0 || !isFull(call.run);
        const slot = this.#slot(call.run, key);
        if (success) this.#counts.set(slot, (this.#counts.get(slot) ?? 0) + delta);
        call.done({ success }, { success });
      },
    });
  }

  #slot(run: Run, key: string): string {
    run.touch(this.targets[0]!, key, "write");
    const nearest = Math.max(1, Math.round(run.elapsedMs / this.#periodMs));
    return `${hasReached(run, nearest * this.#periodMs) ? nearest : nearest - 1} ${key}`;
  }
}

class RateLimit {
  readonly #model: RateLimitModel;

  constructor(model: RateLimitModel) {
    this.#model = model;
  }

  async limit(options: RateLimitOptions): Promise<RateLimitOutcome> {
    if (typeof options !== "object" || options === null) throw new Error("invalid rate limit options");
    const { key = "", delta = 1, ...others } = options;
    if (Object.keys(others).length > 0) throw new Error(`bad rate limit options: [${Object.keys(others).join(",")}]`);
    if (typeof key !== "string") throw new Error(`invalid key: ${key}`);
    if (!Number.isFinite(delta)) throw new TypeError("The value cannot be converted because it is not an integer.");
    if (delta < 0)
      throw new TypeError(
        "The value cannot be converted because it is negative and this API expects a positive number.",
      );
    if (delta < 1) throw new RangeError("delta must be non-zero");
    return this.#model.limit(key, Math.trunc(delta));
  }
}

export function installRateLimits(platform: Platform): void {
  for (const { worker, binding, name } of platform.bindings("rate_limit")) {
    const model = platform.add(new RateLimitModel(`RateLimit:${name}`, binding.limit, binding.period));
    worker.bind(binding.name, () => new RateLimit(model));
  }
}
