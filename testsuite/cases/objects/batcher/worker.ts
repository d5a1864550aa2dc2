import { DurableObject } from "cloudflare:workers";

export class Batcher extends DurableObject {
  async add(id: string): Promise<void> {
    const { storage } = this.ctx;
    await storage.transaction(async (txn) => {
      if (await txn.get(`seen:${id}`)) return;
      await txn.put(`seen:${id}`, true);
      await txn.put(`pending:${id}`, { id });
      if ((await txn.getAlarm()) === null) await txn.setAlarm(Date.now() + 5000);
    });
  }

  override async alarm(): Promise<void> {
    const { storage } = this.ctx;
    const pending = await storage.list<{ id: string }>({ prefix: "pending:" });
    for (const item of pending.values()) {
      const headers = { "Idempotency-Key": item.id };
      await fetch("https://mail.example/send", { method: "POST", headers, body: JSON.stringify(item) });
    }
    await storage.delete([...pending.keys()]);
  }
}

export default {
  async fetch(request: Request, _env: unknown, ctx: ExecutionContext) {
    const { id } = await request.json<{ id: string }>();
    await (ctx.exports as { Batcher: DurableObjectNamespace<Batcher> }).Batcher.getByName("mail").add(id);
    return new Response(null, { status: 202 });
  },
};
