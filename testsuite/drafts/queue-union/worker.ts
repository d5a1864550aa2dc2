import { env } from "cloudflare:workers";

type Envelope<Kind, Data> = { kind: Kind; sentAt: Date; data: Data };
type Job = Envelope<"noop", null> | Envelope<"refund", { refundId: string; customerId: string; amountCents: number }>;

class Consumer {
  static async handle({ body }: Message<Job>) {
    switch (body.kind) {
      case "noop":
        break;
      case "refund": {
        await env.BILLING.refund(body.data);
        const { ok } = await env.AUDIT.record(body.data.refundId);
        if (!ok) throw new Error("not recorded");
      }
    }
  }
}

export default {
  queue: (batch: MessageBatch<Job>) => Promise.all(batch.messages.map((message) => Consumer.handle(message))),
  async scheduled() {},
};
