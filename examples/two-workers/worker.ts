import type { Points } from "./points/index";

interface Env {
  DB: D1Database;
  POINTS: Service<Points>;
}

type Order = { orderId: string; member: string; reward: string };

const PRICE_IN_POINTS = 500;

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const { orderId, member, reward } = await request.json<Order>();
    if (await env.DB.prepare("SELECT 1 FROM orders WHERE id = ?").bind(orderId).first())
      return Response.json({ orderId });

    await env.POINTS.spend(orderId, member, PRICE_IN_POINTS);
    try {
      await env.DB.prepare("INSERT OR IGNORE INTO orders VALUES (?, ?)").bind(orderId, reward).run();
    } catch (error) {
      await env.POINTS.refund(orderId);
      throw error;
    }
    return Response.json({ orderId }, { status: 201 });
  },
};
