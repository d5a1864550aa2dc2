// The numbering service and its health check fail one request, the service fails another, and both number locally.
import { admit, farewell, post, status, succeeds, write, type Env } from "./shared";

async function isDegraded(env: Env): Promise<boolean> {
  if (await env.DB.prepare("SELECT name FROM flags WHERE name = 'degraded'").first()) return true;
  if (await succeeds(post("https://numbers.example/health", {}))) return false;
  await write(env, "INSERT OR IGNORE INTO flags VALUES ('degraded')");
  return true;
}

export default {
  async fetch(request, env) {
    const { order } = await request.json<{ order: number }>();
    await admit(env, `order ${order}`);
    const insert = "INSERT OR IGNORE INTO invoices VALUES (?, ?, ?)";
    if (await succeeds(post("https://numbers.example/reserve", { order }))) {
      await write(env, insert, order, "main", order);
    } else if (await isDegraded(env)) {
      const last = await env.DB.prepare("SELECT max(number) AS n FROM invoices WHERE series = 'local'").first<number>("n");
      await write(env, insert, order, "local", (last ?? 1000) + 1);
    } else {
      return status(503);
    }
    await farewell(env, `order ${order}`);
    return status(201);
  },
} satisfies ExportedHandler<Env>;
