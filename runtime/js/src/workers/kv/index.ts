// KV: one namespace for each `id`, whichever Workers bind it.

import type { Platform } from "../platform.ts";
import { KvNamespace } from "./binding.ts";
import { KvModel } from "./model.ts";

export function installKv(platform: Platform): void {
  for (const group of Map.groupBy(platform.bindings("kv"), ({ binding, name }) => binding.id || name).values()) {
    const seeds = group
      .flatMap(({ name }) => platform.setup("kvNamespace", name))
      .flatMap(({ values }) => Object.entries(values));
    const model = platform.add(
      new KvModel(
        group.map(({ name }) => `KV:${name}`),
        seeds,
      ),
    );
    for (const { worker, binding, name } of group)
      worker.bind(binding.name, () => new KvNamespace(model, `KV:${name}`));
  }
}
