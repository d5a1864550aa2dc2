import { RpcTarget, WorkerEntrypoint } from "cloudflare:workers";

class Trail extends RpcTarget {
  readonly #bucket: R2Bucket;
  readonly #prefix: string;

  constructor(bucket: R2Bucket, prefix: string) {
    super();
    this.#bucket = bucket;
    this.#prefix = prefix;
  }

  async append(id: string, entry: object): Promise<void> {
    await this.#bucket.put(`${this.#prefix}/${id}`, JSON.stringify(entry));
  }
}

export default class Audit extends WorkerEntrypoint<{ LOGS: R2Bucket }, { source: string }> {
  open(tenant: string): Trail {
    return new Trail(this.env.LOGS, `${this.ctx.props.source}/${tenant}`);
  }
}
