import { zValidator } from "@hono/zod-validator";
import * as Sentry from "@sentry/cloudflare";
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import * as z from "zod/v4";

const Item = z.object({ stock: z.coerce.number().min(10), note: z.string().optional() });
const Charge = z.object({ chargeId: z.string(), paid: z.boolean() });
type Charge = z.infer<typeof Charge>;

function createApp() {
  const app = new Hono();
  app.use("/admin/*", (c, next) => bearerAuth({ token: c.env.ADMIN_TOKEN })(c, next));
  app.get("/items", async (c) => c.json(await c.get("store").list()));
  app.put("/admin/items/:id", zValidator("json", Item), async (c) => {
    const charge: Charge = await (await fetch("https://pay.example/charges")).json();
    if (!charge.paid) return c.text("unpaid", 402);
    await c.env.JOBS.send(c.req.valid("json"));
  });
  return app;
}

export default Sentry.withSentry(() => ({}), { fetch: createApp().fetch });
