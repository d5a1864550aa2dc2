import { isSigned } from "./signature.ts";

interface Env {
  DB: D1Database;
  WEBHOOK_SECRET: string;
}

export default {
  async fetch(request, env) {
    const body = await request.text();
    if (!(await isSigned(body, request.headers.get("X-Signature"), env.WEBHOOK_SECRET))) {
      return new Response("Bad signature", { status: 401 });
    }
    const event: { id: string; orderId: string; cents: number } = JSON.parse(body);

    // One transaction: an event is never marked as handled without its card.
    await env.DB.batch([
      env.DB.prepare("INSERT OR IGNORE INTO handled_events VALUES (?)").bind(event.id),
      env.DB.prepare("INSERT OR IGNORE INTO gift_cards VALUES (?, ?, ?)").bind(
        crypto.randomUUID(),
        event.orderId,
        event.cents,
      ),
    ]);
    return Response.json({ orderId: event.orderId });
  },
} satisfies ExportedHandler<Env>;
