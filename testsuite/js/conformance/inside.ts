// Runs a program's code inside a Durable Object. The object shares its Worker's modules, in the emulator and in the
// model alike, so code and results pass through a map and are never copied.

import { DurableObject } from "cloudflare:workers";

type Body = (ctx: any, self: any) => unknown;

const jobs = new Map<number, { readonly body: Body; result?: unknown }>();
/** By object name: what its constructor does, and its handlers. */
export const hooks = new Map<string, Record<string, (...args: any[]) => unknown>>();

export class Host extends DurableObject {
  readonly #hook = (name: string, ...args: unknown[]): any => hooks.get(this.ctx.id.name!)?.[name]?.(this.ctx, ...args);

  constructor(ctx: DurableObjectState, env: Cloudflare.Env) {
    super(ctx, env);
    this.#hook("construct");
  }

  async run(job: number): Promise<void> {
    jobs.get(job)!.result = await jobs.get(job)!.body(this.ctx, this);
  }

  override fetch(request: Request): Response {
    return this.#hook("fetch", request);
  }

  override alarm(info?: AlarmInvocationInfo): Promise<void> {
    return this.#hook("alarm", info);
  }

  override webSocketMessage(...args: unknown[]): Promise<void> {
    return this.#hook("message", ...args);
  }

  override webSocketClose(...args: unknown[]): Promise<void> {
    return this.#hook("close", ...args);
  }
}

export async function inside(stub: any, body: Body): Promise<any> {
  const job = jobs.size;
  jobs.set(job, { body });
  await stub.run(job);
  return jobs.get(job)!.result;
}

/** Polls, since the emulator's alarms and sockets take real time. */
export async function until(holds: () => unknown): Promise<void> {
  while (!(await holds())) await scheduler.wait(5);
}
