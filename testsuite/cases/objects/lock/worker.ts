// A lease in one object guards a counter in another.

import { DurableObject, WorkerEntrypoint } from "cloudflare:workers";

const LEASE_MS = 10_000;

export class Lock extends DurableObject {
  #waiting: (() => void)[] = [];

  async acquire(): Promise<number> {
    const { storage } = this.ctx;
    while (await storage.get("held")) await new Promise<void>((wake) => this.#waiting.push(wake));
    const token = (storage.kv.get<number>("token") ?? 0) + 1;
    await Promise.all([storage.put({ held: true, token }), storage.setAlarm(Date.now() + LEASE_MS)]);
    return token;
  }

  async release(token: number): Promise<void> {
    if (token !== this.ctx.storage.kv.get("token")) return;
    void this.ctx.storage.deleteAlarm();
    await this.alarm();
  }

  override async alarm(): Promise<void> {
    await this.ctx.storage.delete("held");
    this.#waiting.shift()?.();
  }
}

export class Register extends DurableObject {
  async read(token: number): Promise<string[]> {
    this.#fence(token);
    return (await this.ctx.storage.get<string[]>("names")) ?? [];
  }

  async write(token: number, names: string[]): Promise<void> {
    this.#fence(token);
    await this.ctx.storage.put("names", names);
  }

  #fence(token: number): void {
    if (token < (this.ctx.storage.kv.get<number>("token") ?? 0)) throw new Error("the lease has run out");
    this.ctx.storage.kv.put("token", token);
  }
}

export default class extends WorkerEntrypoint<{
  LOCK: DurableObjectNamespace<Lock>;
  REGISTER: DurableObjectNamespace<Register>;
}> {
  async enrol(name: string): Promise<string> {
    const token = await this.env.LOCK.getByName("names").acquire();
    try {
      const register = this.env.REGISTER.getByName("names");
      await register.write(token, [...(await register.read(token)), name]);
      return name;
    } finally {
      await this.env.LOCK.getByName("names").release(token);
    }
  }
}
