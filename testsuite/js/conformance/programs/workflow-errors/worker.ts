// Newer compatibility dates keep the names of errors. The emulator's engine runs on an older one, whatever the Worker's.

import { WorkflowEntrypoint } from "cloudflare:workers";
import { NonRetryableError } from "cloudflare:workflows";
import { serve, unlikeEmulator } from "../../serve.ts";

export class Flow extends WorkflowEntrypoint<unknown, string> {
  async run({ payload: field }: any, step: any) {
    const failing = step.do("final", () => Promise.reject(new NonRetryableError("no")));
    return field === "escapes" ? failing : failing.catch((error: any) => error[field]);
  }
}

const outcome =
  (params: string) =>
  async ({ env }: any) => {
    const instance = await env.FLOW.create({ params });
    for (; ; await scheduler.wait(5)) {
      const { output, error } = await instance.status().catch(() => ({}));
      if (output ?? error) return output ?? error;
    }
  };

export default serve({
  programs: {
    "the message that run() catches": outcome("message"),
    "the name that run() catches": unlikeEmulator("NonRetryableError", outcome("name")),
    "the error of the instance": unlikeEmulator({ name: "NonRetryableError", message: "no" }, outcome("escapes")),
  },
});
