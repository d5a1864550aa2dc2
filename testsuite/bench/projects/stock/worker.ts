import { DurableObject } from "cloudflare:workers";
import { Hono } from "hono";

const STOCK = 10;

export class Shelf extends DurableObject {
  reserve(orderId: string, count: number): boolean {
    const { kv } = this.ctx.storage;
    const taken = kv.get<number>("taken") ?? 0;
    if (kv.get(`order:${orderId}`) !== undefined) return true;
    if (taken + count > STOCK) return false;
    kv.put("taken", taken + count);
    kv.put(`order:${orderId}`, count);
    return true;
  }
}

export default new Hono<{ Bindings: { SHELF: DurableObjectNamespace<Shelf> } }>().post("/shelves/:name", async (c) => {
  const { orderId, count } = await c.req.json<{ orderId: string; count: number }>();
  const reserved = await c.env.SHELF.getByName(c.req.param("name")).reserve(orderId, count);
  return c.json({ reserved });
});
