// Analytics Engine. Data points go to the log, and a Worker cannot read them back.

import { current } from "../../kernel/context.ts";
import type { Platform } from "../platform.ts";
import { bytesOf, textOf } from "../stores/bytes.ts";

const MAX_FIELDS = 20;
const MAX_INDEX_BYTES = 96;
const MAX_BLOB_BYTES = 16_000;

type Field = ArrayBuffer | string | null;

const encoded = (field: Field): Uint8Array | null =>
  field === null || field === undefined ? null : (bytesOf(field) ?? bytesOf(String(field))!);
const sizeOf = (fields: readonly (Uint8Array | null)[]): number =>
  fields.reduce((sum, field) => sum + (field?.length ?? 0), 0);

function check(isMet: boolean, limit: string): void {
  if (!isMet) throw new TypeError(`writeDataPoint(): ${limit}.`);
}

class AnalyticsEngineDataset {
  readonly #target: string;

  constructor(target: string) {
    this.#target = target;
  }

  writeDataPoint(point?: AnalyticsEngineDataPoint): void {
    const invocation = current();
    const indexes = (point?.indexes ?? []).map(encoded);
    const blobs = (point?.blobs ?? []).map(encoded);
    const doubles = (point?.doubles ?? []).map(Number);
    check(indexes.length <= 1, "Maximum of 1 indexes supported");
    check(sizeOf(indexes) <= MAX_INDEX_BYTES, `Size of indexes[0] exceeds ${MAX_INDEX_BYTES} bytes`);
    check(doubles.length <= MAX_FIELDS, `Maximum of ${MAX_FIELDS} doubles supported`);
    check(blobs.length <= MAX_FIELDS, `Maximum of ${MAX_FIELDS} blobs supported`);
    check(sizeOf(blobs) <= MAX_BLOB_BYTES, `Cumulative size of blobs exceeds ${MAX_BLOB_BYTES} bytes`);
    if (invocation.isDead) return;
    const texts = (fields: typeof blobs): (string | null)[] => fields.map((field) => field && textOf(field));
    const args = { indexes: texts(indexes), blobs: texts(blobs), doubles };
    invocation.run.record(invocation, { target: this.#target, op: "writeDataPoint" }, args, {});
  }
}

export function installAnalytics(platform: Platform): void {
  for (const { worker, binding, name } of platform.bindings("other")) {
    if (binding.section !== "analytics_engine_datasets") continue;
    const target = `Analytics:${name}`;
    platform.add({
      targets: [target],
      assumptions: ["Analytics Engine keeps every data point: none is sampled away."],
      reset() {},
    });
    worker.bind(binding.name, () => new AnalyticsEngineDataset(target));
  }
}
