// The party that sends a request or makes a call, and tries again.

import type { Caller } from "../api/cloudflare/drives.ts";
import type { Row } from "../api/types.ts";
import type { Step } from "./agenda.ts";
import { UncomputableEvent, type DrivenEvent } from "./events.ts";
import type { Run } from "./run.ts";

/** One try. Only the first thing that it is told counts, and nothing does after the caller's deadline. */
export interface Attempt {
  /** For its invocation: `<event>#<attempt>`. */
  readonly name: string;
  /** An answer reached the caller, who tries again unless `satisfied`. */
  answered(response: Row | undefined, satisfied: boolean): void;
  /** No answer will come. */
  lost(): void;
  /** It failed, and must not be tried again. */
  refused(): void;
}

/** Starts an attempt. Returns the `target` and `args` under which to log that the caller gave up, if it is logged. */
export type Send = (attempt: Attempt) => { readonly target: string; readonly args: unknown } | undefined;

/** Sends `event` when it may start, and again as `caller` and the bounds say. */
export function callUntilSatisfied(
  run: Run,
  event: DrivenEvent,
  caller: Caller & { readonly retries: number },
  send: Send,
): void {
  const { retries, delaysMs = [], deadlineMs } = caller;
  let sent: ReturnType<Send>;

  const schedule = (number: number): void => {
    const delayMs = number === 1 ? 0 : (delaysMs[number - 2] ?? delaysMs.at(-1) ?? 0);
    event.schedule(number, delayMs, (name) => start(number, name));
  };

  const retry = (number: number, name: string): void => {
    const abandon = (): void => {
      if (sent) run.record({ name }, { target: sent.target, op: "gave_up" }, sent.args, { attempts: number });
    };
    if (number <= retries && run.mayRedeliver(number - 1)) return schedule(number + 1);
    event.finish("gave_up");
    if (number > retries) abandon();
    else run.stopAtBound({ resume: () => schedule(number + 1), abandon });
  };

  const start = (number: number, name: string): void => {
    let waiting = true;
    let deadline: Step | undefined;
    const stopWaiting = (): boolean => {
      if (!waiting) return false;
      waiting = false;
      if (deadline) run.agenda.cancel(deadline);
      run.events.freeSlot();
      return true;
    };
    const attempt: Attempt = {
      name,
      answered(response, satisfied) {
        if (!stopWaiting()) return;
        event.response = response;
        if (satisfied) event.finish("done");
        else retry(number, name);
      },
      lost() {
        if (stopWaiting()) retry(number, name);
      },
      refused() {
        if (stopWaiting()) event.finish("gave_up");
      },
    };
    if (deadlineMs !== undefined) {
      const address = run.point(name, { target: "Caller", op: "deadline" }).index("timer");
      deadline = run.after(deadlineMs, { address, thread: event.id, silent: true, run: attempt.lost });
    }
    try {
      sent = send(attempt);
    } catch (error) {
      // A request that builds on an answer which never came is never sent. With nothing amiss, it is the scenario's bug.
      const somethingAmiss =
        run.events.all.length < run.world.scenario.events.length || run.log.some((entry) => entry.kind === "fault");
      if (!(error instanceof UncomputableEvent) || !somethingAmiss) throw error;
      stopWaiting();
      run.events.withdraw(event);
    }
  };

  schedule(1);
}
