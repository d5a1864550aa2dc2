import { splitPayment } from "./fees";

interface Env {
  DB: D1Database;
}

interface Payment {
  paymentId: string;
  amountCents: number;
}

export default {
  async queue(batch, env) {
    for (const message of batch.messages) {
      const { paymentId, amountCents } = message.body;
      const { feeCents, netCents } = splitPayment(amountCents);
      // The fix: the id comes from the payment, so a second delivery inserts nothing.
      const id = `capture:${paymentId}`;
      await env.DB.prepare("INSERT OR IGNORE INTO ledger (id, payment_id, fee_cents, net_cents) VALUES (?, ?, ?, ?)")
        .bind(id, paymentId, feeCents, netCents)
        .run();
      message.ack();
    }
  },
} satisfies ExportedHandler<Env, Payment>;
