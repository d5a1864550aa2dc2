import { Hono } from "hono";
import { z } from "zod";

const Line = z.object({ sku: z.string().min(1), quantity: z.number().int().positive() });
const NewOrder = z.object({ orderId: z.uuid(), contact: z.email(), speed: z.enum(["standard", "express"]), lines: z.array(Line) });

export const orders = new Hono<{ Bindings: Env }>()
  .get("/:id{[0-9]+}", async (c) => c.json(await c.env.CARTS.get(c.req.param("id"), "json")))
  .post("/", async (c) => {
    const parsed = NewOrder.safeParse(await c.req.json());
    if (!parsed.success) return c.text("bad order", 400);
    const { response } = await c.env.AI.run("summarise", { text: parsed.data.contact });
    await c.env.CARTS.put(parsed.data.orderId, response);
    await fetch(new URL("/send", c.env.MAIL_API), { method: "POST" });
    return c.body(null, 201);
  });
