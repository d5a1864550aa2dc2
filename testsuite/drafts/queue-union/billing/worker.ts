import { WorkerEntrypoint } from "cloudflare:workers";

const BANK = "https://api.bank.example";

export default class extends WorkerEntrypoint {
  async refund(refund: object) {
    const reply = await fetch(`${BANK}/refunds`, { method: "POST", headers: { key: await this.env.BANK_KEY.get() }, body: JSON.stringify(refund) });
    return (await reply.json()) as { reference: string; state: "settled" };
  }
}
