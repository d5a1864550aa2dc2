// The older style: no base class, `fetch` only, key-value storage, and state loaded in the constructor.

const LIMIT = 2;

export class Limiter {
  used = 0;

  constructor(readonly state: DurableObjectState) {
    void state.blockConcurrencyWhile(async () => {
      this.used = (await state.storage.get<number>("used")) ?? 0;
    });
  }

  async fetch(request: Request): Promise<Response> {
    const { cost } = await request.json<{ cost: number }>();
    const used = this.used;
    if (used + cost > LIMIT) return new Response("Slow down", { status: 429 });
    this.used = used + cost;
    void this.state.storage.put("used", this.used);
    return new Response("OK");
  }
}

export default {
  fetch(request: Request, env: { LIMITER: DurableObjectNamespace }) {
    return env.LIMITER.get(env.LIMITER.idFromName(request.headers.get("cf-connecting-ip")!)).fetch(request);
  },
};
