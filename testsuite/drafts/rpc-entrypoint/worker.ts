import { WorkerEntrypoint } from "cloudflare:workers";

export class Files extends WorkerEntrypoint<Env> {
  private key(name: string) {
    return `files/${name}`;
  }

  async save(name: string, file: { text: string; callbackUrl: string }) {
    const quota: { allowed: boolean } = await this.env.QUOTA.getByName("all").take(file.text.length);
    if (quota.allowed) await this.env.FILES.put(this.key(name), file.text);
    this.ctx.waitUntil(fetch(file.callbackUrl));
  }
}

export default { fetch: () => new Response("RPC only", { status: 404 }) };
