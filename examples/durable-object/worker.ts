import { DurableObject } from "cloudflare:workers";

interface Env {
  SHOW: DurableObjectNamespace<Show>;
}

export class Show extends DurableObject<Env> {
  async book(seat: string, customer: string): Promise<boolean> {
    const holder = await this.ctx.storage.get<string>(seat);
    if (holder !== undefined && holder !== customer) return false;

    // Other calls can enter the object while this one waits for the payment.
    await fetch("https://payments.example/charges", {
      method: "POST",
      headers: { "Idempotency-Key": `${seat}/${customer}` },
      body: JSON.stringify({ seat, customer }),
    });
    await this.ctx.storage.put(seat, customer);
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
