import { WorkflowEntrypoint, type WorkflowEvent, type WorkflowStep } from "cloudflare:workers";

interface Env {
  DB: D1Database;
  TRIAL: Workflow<Signup>;
}

type Signup = { accountId: string };

export class Trial extends WorkflowEntrypoint<Env, Signup> {
  async run(event: WorkflowEvent<Signup>, step: WorkflowStep): Promise<void> {
    const { accountId } = event.payload;
    const chargeKey = crypto.randomUUID();

    await step.sleep("free trial", "14 days");

    await step.do("charge card", async () => {
      const response = await fetch("https://payments.example/charges", {
        method: "POST",
        headers: { "Content-Type": "application/json", "Idempotency-Key": chargeKey },
        body: JSON.stringify({ accountId, cents: 1200 }),
      });
      if (!response.ok) throw new Error(`the charge got status ${response.status}`);
    });

    await step.do("upgrade account", async () => {
      await this.env.DB.prepare("UPDATE accounts SET plan = 'paid' WHERE id = ?").bind(accountId).run();
    });
  }
}

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const signup = await request.json<Signup>();
    await env.DB.prepare("INSERT OR IGNORE INTO accounts (id, plan) VALUES (?, 'trial')").bind(signup.accountId).run();
    // A resent request finds the instance there already, which `createBatch` does not mind.
    await env.TRIAL.createBatch([{ id: signup.accountId, params: signup }]);
    return new Response(null, { status: 202 });
  },
};
