// The `rpc` drive.

import type { RpcCall, RpcDrive } from "../../api/cloudflare/drives.ts";
import type { Row } from "../../api/types.ts";
import { callUntilSatisfied, type Attempt } from "../../kernel/caller.ts";
import { emit } from "../../kernel/effect.ts";
import { messageOf, ScenarioError } from "../../kernel/errors.ts";
import type { DrivenEvent } from "../../kernel/events.ts";
import type { Invocation } from "../../kernel/invocation.ts";
import type { Platform } from "../platform.ts";
import { callFromOutside } from "../rpc/stubs.ts";
import { cloneValue } from "../rpc/values.ts";
import { failCheck, receiverFor } from "../services/entrypoints.ts";
import { GRACE_MS } from "../worker.ts";

async function answerOf(invocation: Invocation, entrypoint: string, method: string, args: unknown[]): Promise<Row> {
  try {
    const receiver = await receiverFor(invocation, { name: entrypoint }, method);
    if (!(method.split(".")[0]! in receiver))
      return failCheck(invocation, `has no method ${method}() on its export ${entrypoint}`);
    return { ok: true, value: await callFromOutside(receiver, method.split("."), args), error: null };
  } catch (error) {
    invocation.noteThrown(error);
    return { ok: false, value: null, error: messageOf(error) };
  }
}

export function installRpcDrive(platform: Platform): void {
  platform.drive<RpcDrive>("rpc", (run, { caller }, events) => {
    const { entrypoint = "default", retries = 0 } = caller;

    const send = (event: DrivenEvent<RpcCall>, attempt: Attempt): { target: string; args: unknown } => {
      const { method } = event.data;
      const given = run.events.compute(event, "args", event.data.args) ?? [];
      if (!Array.isArray(given)) throw new ScenarioError(`the args of ${event.id} must be an array`);
      event.body = given;
      const target = `Rpc:${method}`;
      const args = { callId: event.id, args: given, entrypoint };
      const invocation = platform.main.invoke(run, { name: attempt.name, onDeath: attempt.lost });
      run.note(invocation, { target, op: "request" }, args);
      void invocation.enter(async () => {
        const answer = await answerOf(invocation, entrypoint, method, cloneValue(given));
        emit(
          {
            target,
            op: "response",
            args,
            apply(call) {
              invocation.markAnswered(GRACE_MS);
              attempt.answered(answer, answer["ok"]);
              call.done(undefined, answer);
            },
          },
          invocation,
        );
      });
      return { target, args };
    };

    for (const event of events)
      callUntilSatisfied(run, event, { ...caller, retries }, (attempt) => send(event, attempt));
  });
}
