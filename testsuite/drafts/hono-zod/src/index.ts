import { Hono } from "hono";
import { orders } from "./routes/orders.js";

const app = new Hono<{ Bindings: Env }>().basePath("/api");

app.use("*", async (c, next) => {
  if (c.req.header("Authorization") !== `Bearer ${c.env.API_TOKEN}`) return c.text("no", 401);
  await next();
});
app.get("/health", (c) => c.text("ok"));
app.route("/orders", orders);

export default app;
