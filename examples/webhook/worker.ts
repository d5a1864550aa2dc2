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

    // The sender may repeat an event, so only the first copy goes on.
    const claim = await env.DB.prepare("INSERT OR IGNORE INTO handled_events VALUES (?)").bind(event.id).run();
    if (claim.meta.changes === 1) {
      await env.DB.prepare("INSERT INTO gift_cards VALUES (?, ?, ?)")
        .bind(crypto.randomUUID(), event.orderId, event.cents)
        .run();
    }
    return Response.json({ orderId: event.orderId });
  },
} satisfies ExportedHandler<Env>;
