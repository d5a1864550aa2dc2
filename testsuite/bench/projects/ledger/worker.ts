interface Payment {
  paymentId: string;
  customerId: string;
  cents: number;
}

const BALANCE = "(SELECT sum(cents) FROM ledger WHERE customer_id = ?1)";

export default {
  async queue(batch, { DB }) {
    for (const message of batch.messages) {
      const { paymentId, customerId, cents } = message.body;
      const fee = await DB.prepare("SELECT fee_cents FROM customers WHERE id = ?").bind(customerId).first<number>("fee_cents");
      const entryId = `capture:${paymentId}`;
      await DB.prepare("INSERT OR IGNORE INTO ledger VALUES (?, ?, ?, ?)").bind(entryId, paymentId, customerId, cents - (fee ?? 0)).run();
      await DB.prepare(`UPDATE customers SET balance_cents = ${BALANCE} WHERE id = ?1`).bind(customerId).run();
      message.ack();
    }
  },
} satisfies ExportedHandler<{ DB: D1Database }, Payment>;
