import { WorkerEntrypoint } from "cloudflare:workers";

export class Points extends WorkerEntrypoint<{ DB: D1Database }> {
  async spend(orderId: string, member: string, points: number): Promise<void> {
    await this.env.DB.prepare("INSERT OR IGNORE INTO spends VALUES (?, ?, ?)").bind(orderId, member, points).run();
  }

  async refund(orderId: string): Promise<void> {
    await this.env.DB.prepare("DELETE FROM spends WHERE order_id = ?").bind(orderId).run();
  }
}

export default {
  fetch: (): Response => new Response("Not found", { status: 404 }),
};
