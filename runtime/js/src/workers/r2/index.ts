// R2: one bucket for each `bucket_name`, whichever Workers bind it.

import { mentions } from "../../kernel/bundle.ts";
import type { Platform } from "../platform.ts";
import { R2Bucket } from "./binding.ts";
import { R2Model } from "./model.ts";

export function installR2(platform: Platform): void {
  for (const group of Map.groupBy(
    platform.bindings("r2"),
    ({ binding, name }) => binding.bucketName || name,
  ).values()) {
    const seeds = group
      .flatMap(({ name }) => platform.setup("r2Bucket", name))
      .flatMap(({ objects }) => Object.entries(objects));
    const showsTime = group.some(({ worker }) => mentions(worker.bundle, "uploaded"));
    const model = platform.add(
      new R2Model(
        group.map(({ name }) => `R2:${name}`),
        seeds,
        showsTime,
      ),
    );
    for (const { worker, binding, name } of group) worker.bind(binding.name, () => new R2Bucket(model, `R2:${name}`));
  }
}
