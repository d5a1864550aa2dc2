// Multipart uploads.

import { Buffer } from "node:buffer";
import type { Call } from "../../kernel/effect.ts";
import { siteIfLogged } from "../stores/site.ts";
import { hasReached } from "../stores/time.ts";
import { contentOf } from "./content.ts";
import { Refusal } from "./errors.ts";
import { refusalOf, type R2Model, type Upload } from "./model.ts";
import { digest, HeadResult, refuseEncryption, type Description } from "./objects.ts";

const MAX_PARTS = 10_000;
const MIN_PART_BYTES = 5 * 2 ** 20;
const LIFE_MS = 7 * 86_400_000;

function checkPartNumber(partNumber: number): void {
  if (partNumber >= 1 && partNumber <= MAX_PARTS) return;
  throw new TypeError(`Part number must be between 1 and ${MAX_PARTS} (inclusive). Actual value was: ${partNumber}`);
}

/** The chosen parts' bytes, in order. All but the last must have one size, and the last may be smaller. */
function assemble(upload: Upload, chosen: readonly R2UploadedPart[]): Uint8Array[] | Refusal {
  if (new Set(chosen.map(({ partNumber }) => partNumber)).size < chosen.length) return new Refusal("internal");
  if (chosen.some(({ partNumber, etag }) => upload.parts.get(partNumber)?.etag !== etag))
    return new Refusal("noSuchPart");
  const parts = chosen
    .toSorted((a, b) => a.partNumber - b.partNumber)
    .map(({ partNumber }) => upload.parts.get(partNumber)!.bytes);
  const full = parts.slice(0, -1);
  if (full.some(({ length }) => length < MIN_PART_BYTES)) return new Refusal("partTooSmall");
  const size = parts[0]?.length ?? 0;
  return full.some(({ length }) => length !== size) || (parts.at(-1)?.length ?? 0) > size
    ? new Refusal("unevenParts")
    : parts;
}

export function createUpload(
  model: R2Model,
  target: string,
  key: string,
  description: Description,
): Promise<R2MultipartUpload> {
  return model.perform({
    target,
    op: "createMultipartUpload",
    args: { key },
    keys: [key],
    mode: "write",
    apply(call: Call<R2MultipartUpload>) {
      const refusal = refusalOf(description);
      if (refusal) return refusal;
      const uploadId = model.newId(call);
      model.uploads.set(uploadId, {
        key,
        description,
        parts: new Map(),
        expiresAtMs: call.run.elapsedMs + LIFE_MS,
        isOver: false,
      });
      return call.done(new R2MultipartUpload(model, target, key, uploadId), { uploadId });
    },
  });
}

export class R2MultipartUpload {
  readonly uploadId: string;
  readonly key: string;
  readonly #model: R2Model;
  readonly #target: string;

  constructor(model: R2Model, target: string, key: string, uploadId: string) {
    this.uploadId = uploadId;
    this.key = key;
    this.#model = model;
    this.#target = target;
  }

  async uploadPart(partNumber: number, value: unknown, options?: R2UploadPartOptions): Promise<R2UploadedPart> {
    checkPartNumber(partNumber);
    refuseEncryption(options);
    const site = siteIfLogged();
    const bytes = await contentOf(value, "'uploadPart' on 'R2MultipartUpload'");
    const { key, uploadId } = this;
    return this.#model.perform({
      target: this.#target,
      op: "uploadPart",
      args: { key, uploadId, partNumber, size: bytes.length },
      site,
      keys: [key],
      mode: "write",
      apply: (call: Call<R2UploadedPart>) => {
        const upload = this.#open(call);
        if (!upload) return new Refusal("noSuchUpload");
        const etag = this.#model.newId(call);
        upload.parts.set(partNumber, { bytes, etag });
        return call.done({ partNumber, etag }, { etag });
      },
    });
  }

  async abort(): Promise<void> {
    const { key, uploadId } = this;
    return this.#model.perform({
      target: this.#target,
      op: "abortMultipartUpload",
      args: { key, uploadId },
      keys: [key],
      mode: "write",
      apply: (call: Call<void>) => {
        const upload = this.#model.uploads.get(uploadId);
        if (upload?.key !== key) return new Refusal("noSuchUpload");
        upload.isOver = true;
        return call.done(undefined, {});
      },
    });
  }

  /** It is logged as a `put`, since that is what it means to whoever reads the bucket. */
  async complete(uploadedParts: readonly R2UploadedPart[]): Promise<HeadResult> {
    const chosen = uploadedParts.map(({ partNumber, etag }) => (checkPartNumber(partNumber), { partNumber, etag }));
    const { key, uploadId } = this;
    return this.#model.perform({
      target: this.#target,
      op: "put",
      action: "completeMultipartUpload",
      args: { key, uploadId },
      keys: [key],
      mode: "write",
      apply: (call: Call<HeadResult>) => {
        const upload = this.#open(call);
        if (!upload) return new Refusal("noSuchUpload");
        const parts = assemble(upload, chosen);
        if (parts instanceof Refusal) return parts;
        upload.isOver = true;
        const etag = `${digest("md5", Buffer.from(parts.map((part) => digest("md5", part)).join(""), "hex"))}-${parts.length}`;
        const stored = this.#model.store(call, {
          ...upload.description,
          key,
          bytes: Buffer.concat(parts),
          etag,
          checksums: {},
        });
        return call.done(new HeadResult(stored), { stored: true, etag });
      },
    });
  }

  #open({ run }: Call<any>): Upload | undefined {
    const upload = this.#model.uploads.get(this.uploadId);
    return upload?.key === this.key && !upload.isOver && !hasReached(run, upload.expiresAtMs) ? upload : undefined;
  }
}
