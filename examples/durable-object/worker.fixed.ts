import { DurableObject } from "cloudflare:workers";

interface Env {
  SHOW: DurableObjectNamespace<Show>;
}

export class Show extends DurableObject<Env> {
  async book(seat: string, customer: string): Promise<boolean> {
    const holder = await this.ctx.storage.get<string>(seat);
    if (holder !== undefined && holder !== customer) return false;

    // Nothing gets in between the read and this write, and the charge leaves only once the write is durable.
    await this.ctx.storage.put(seat, customer);
    await fetch("https://payments.example/charges", {
      method: "POST",
      headers: { "Idempotency-Key": `${seat}/${customer}` },
      body: JSON.stringify({ seat, customer }),
    });
    return true;
  }
}

export default {
  async fetch(request, env) {
    const { seat, customer } = await request.json<{ seat: string; customer: string }>();
    const booked = await env.SHOW.getByName("premiere").book(seat, customer);
    return Response.json({ booked }, { status: booked ? 201 : 409 });
  },
} satisfies ExportedHandler<Env>;
