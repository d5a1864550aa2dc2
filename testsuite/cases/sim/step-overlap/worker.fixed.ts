import { env, WorkflowEntrypoint, type WorkflowEvent, type WorkflowStep } from "cloudflare:workers";

type Period = { customer: string; month: string };
const { DB, BILLING } = env as { DB: D1Database; BILLING: Workflow<Period> };

async function issue({ customer, month }: Period): Promise<void> {
  const isNew = "NOT EXISTS (SELECT 1 FROM invoices WHERE customer = ?1 AND month = ?2)";
  await DB.prepare(`INSERT INTO invoices (customer, month) SELECT ?1, ?2 WHERE ${isNew}`).bind(customer, month).run();
}

export class Billing extends WorkflowEntrypoint<unknown, Period> {
  async run({ payload }: WorkflowEvent<Period>, step: WorkflowStep): Promise<void> {
    await step.do("issue invoice", () => issue(payload));
  }
}

export default {
  async scheduled({ scheduledTime }: ScheduledController): Promise<void> {
    const month = new Date(scheduledTime).toISOString().slice(0, 7);
    await BILLING.createBatch(
      ["acme", "globex"].map((customer) => ({ id: `${customer}-${month}`, params: { customer, month } })),
    );
  },
};
