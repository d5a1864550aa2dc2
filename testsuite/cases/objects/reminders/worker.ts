// An Agent reached over RPC and HTTP, with its own SQL, state and schedules.

import { Agent, getAgentByName, routeAgentRequest } from "agents";

interface Env {
  Reminders: DurableObjectNamespace<Reminders>;
}

export class Reminders extends Agent<Cloudflare.Env, { sent: string[] }> {
  override initialState = { sent: [] as string[] };

  override onStart(): void {
    void this.sql`CREATE TABLE IF NOT EXISTS reminders (id TEXT PRIMARY KEY)`;
  }

  override async onRequest(request: Request): Promise<Response> {
    await this.remind((await request.json<{ id: string }>()).id);
    return new Response(null, { status: 202 });
  }

  async remind(id: string): Promise<void> {
    void this.sql`INSERT OR IGNORE INTO reminders (id) VALUES (${id})`;
    await this.schedule(60, "deliver", { id });
  }

  async deliver({ id }: { id: string }): Promise<void> {
    await fetch("https://push.example/send", {
      method: "POST",
      headers: { "Idempotency-Key": id },
      body: JSON.stringify({ id }),
    });
    this.setState({ sent: [...new Set([...this.state.sent, id])] });
  }
}

export default {
  async fetch(request: Request, env: Env) {
    const routed = await routeAgentRequest(request, env);
    if (routed) return routed;
    await (await getAgentByName(env.Reminders, "ada")).remind((await request.json<{ id: string }>()).id);
    return new Response(null, { status: 202 });
  },
};
