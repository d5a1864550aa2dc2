// The `cron` drive. Its ticks were worked out when the scenario was defined.

import type { Tick } from "../../api/cloudflare/cron.ts";
import type { CronDrive } from "../../api/cloudflare/drives.ts";
import { callUntilSatisfied } from "../../kernel/caller.ts";
import type { Platform } from "../platform.ts";
import { GRACE_MS, runBackground } from "../worker.ts";

export function installCron(platform: Platform): void {
  platform.drive<CronDrive>("cron", (run, { retries, expression }, events) => {
    for (const event of events) {
      callUntilSatisfied(run, event, { retries }, (attempt) => {
        let mayRetry = true;
        const failed = (): void => (mayRetry ? attempt.lost() : attempt.refused());
        const invocation = platform.main.invoke(run, { name: attempt.name, onDeath: failed });
        run.note(invocation, { target: `Cron:${expression}`, op: "tick" }, event.body);
        const controller = { ...(event.body as Tick["body"]), noRetry: () => void (mayRetry = false) };
        void invocation.enter(async () => {
          const succeeded = await runBackground(invocation, "scheduled", controller);
          if (invocation.isDead) return;
          invocation.markAnswered(GRACE_MS);
          if (succeeded) attempt.answered(undefined, true);
          else failed();
        });
        return undefined;
      });
    }
  });
}
