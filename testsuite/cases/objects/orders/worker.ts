// Objects calling objects, with work that goes on after the answer.

import { DurableObject } from "cloudflare:workers";

interface Env {
  CART: DurableObjectNamespace<Cart>;
  AUDIT: DurableObjectNamespace<Audit>;
  FRAUD: DurableObjectNamespace<Fraud>;
}
declare class Fraud extends DurableObject {
  score(item: string): number;
}

export class Audit extends DurableObject {
  append(item: string, step: string): void {
    this.ctx.storage.kv.put(item, [...(this.ctx.storage.kv.get<string[]>(item) ?? []), step]);
  }
}

export class Cart extends DurableObject<Env> {
  async add(item: string): Promise<boolean> {
    const added = await this.ctx.blockConcurrencyWhile(async () => {
      const items = (await this.ctx.storage.get<string[]>("items")) ?? [];
      if ((await this.env.FRAUD.getByName("eu").score(item)) > 0.5) return false;
      await this.ctx.storage.put("items", [...items, item]);
      return true;
    });
    const audit = this.env.AUDIT.getByName("log");
    this.ctx.waitUntil(Promise.all([audit.append(item, "checked"), audit.append(item, "added")]));
    return added;
  }
}

export default {
  async fetch(request: Request, env: Env) {
    const id = env.CART.idFromString(env.CART.idFromName("c1").toString());
    return Response.json(await env.CART.get(id).add(await request.text()));
  },
};
