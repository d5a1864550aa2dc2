import { WorkerEntrypoint, WorkflowEntrypoint, type WorkflowEvent, type WorkflowStep } from "cloudflare:workers";
import { NonRetryableError } from "cloudflare:workflows";

interface Env {
  BOOKING: Workflow;
  PAYMENTS: { charge(tripId: string): Promise<{ approved: boolean }> };
}

async function hotel(method: string, path: string): Promise<{ confirmation: string }> {
  const response = await fetch(`https://hotel.example${path}`, { method, signal: AbortSignal.timeout(20_000) });
  if (!response.ok) throw new Error(`the hotel answered ${response.status}`);
  return response.json();
}

export class Booking extends WorkflowEntrypoint<Env> {
  async run({ instanceId }: WorkflowEvent<unknown>, step: WorkflowStep): Promise<void> {
    const room = `/rooms/${instanceId}`;
    await step.do("hold room", { retries: { limit: 0, delay: 0 } }, () => hotel("PUT", room), {
      async rollback({ output }) {
        if (output) await hotel("DELETE", output.confirmation);
      },
    });
    await step.do("charge", async () => {
      const { approved } = await this.env.PAYMENTS.charge(instanceId);
      if (!approved) throw new NonRetryableError("card declined");
    });
  }
}

export default class extends WorkerEntrypoint<Env> {
  async book(id: string): Promise<string> {
    try {
      await this.env.BOOKING.create({ id });
    } catch (error) {
      if (!String(error).includes("instance.already_exists")) throw error;
    }
    return id;
  }
}
