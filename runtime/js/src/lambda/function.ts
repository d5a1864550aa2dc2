// A Lambda function. Each of its environments takes one invocation at a time, and keeps its modules between them.

import type { Bundle, Exports, Loader } from "../kernel/bundle.ts";
import { ScenarioError } from "../kernel/errors.ts";
import { FAULT } from "../kernel/faults.ts";
import { Invocation } from "../kernel/invocation.ts";
import { Isolate, Program } from "../kernel/isolate.ts";
import type { Run } from "../kernel/run.ts";
import { ACCOUNT, REGION } from "./environment.ts";

/** Lambda freezes what a handler leaves running. Here that may go on for this long, or be cut off. */
const FLOATING_MS = 30_000;

interface Environment {
  readonly isolate: Isolate;
  modules?: Promise<Exports>;
}

/** `undefined` if the handler threw, crashed or ran out of time. */
export type Returned = { readonly value: unknown } | undefined;

export class LambdaFunction extends Program {
  readonly #handler: string;
  #run: Run | undefined;
  #idle: Environment[] = [];
  #started = 0;

  constructor(handler: string, bundle: Bundle, loader: Loader) {
    super("function", bundle, loader);
    this.#handler = handler;
    this.mayActWhileLoading = true;
  }

  /** Calls `end` once: as the invocation, in the turn in which it returns or dies. */
  invoke(
    run: Run,
    name: string,
    event: unknown,
    timeoutMs: number,
    end: (as: Invocation, returned: Returned) => void,
  ): void {
    const environment = this.#environmentFor(run, name);
    let hasEnded = false;
    const finish = (returned: Returned): void => {
      if (hasEnded) return;
      hasEnded = true;
      run.agenda.cancel(timeout);
      end(invocation, returned);
      if (invocation.isDead) return;
      invocation.markAnswered(FLOATING_MS);
      if (environment.modules) this.#idle.push(environment);
    };
    const invocation: Invocation = new Invocation(run, {
      name,
      isolate: environment.isolate,
      onDeath(death) {
        if (death !== "cut_off" && !(death === "expired" && hasEnded)) environment.isolate.isRetired = true;
        finish(undefined);
      },
    });
    const deadlineMs = run.elapsedMs + timeoutMs;
    const subject = { target: "Worker:function", op: "timed_out" };
    // As a pending timer, it also keeps a handler that waits for nothing from looking stuck: Lambda times that out.
    const timeout = run.after(timeoutMs, {
      address: run.point(name, subject).index("timeout"),
      thread: invocation.thread,
      silent: true,
      run() {
        run.note(invocation, subject, { afterMs: timeoutMs });
        invocation.die("expired");
      },
    });
    const remainingMs = (): number => (run.nowMs(), Math.max(0, deadlineMs - run.elapsedMs));
    invocation.enter(() =>
      this.#callHandler(invocation, environment, event, contextOf(invocation, remainingMs)).then(
        (value) => invocation.isDead || finish({ value }),
        (error: unknown) => {
          invocation.noteThrown(error);
          if (!invocation.isDead) finish(undefined);
        },
      ),
    );
  }

  #environmentFor(run: Run, invocation: string): Environment {
    if (this.#run !== run) [this.#run, this.#idle, this.#started] = [run, [], 0];
    this.#idle = this.#idle.filter(({ isolate }) => !isolate.isRetired);
    const subject = { target: "Worker:function", op: "idle" };
    const matters = this.#idle.length > 0 && !this.bundle.stateless;
    const isEvicted = matters && run.offerAt({ name: invocation }, subject, {}, FAULT.evict);
    return (isEvicted ? undefined : this.#idle.pop()) ?? { isolate: new Isolate(run, this, ++this.#started) };
  }

  async #callHandler(
    invocation: Invocation,
    environment: Environment,
    event: unknown,
    context: object,
  ): Promise<unknown> {
    const { run } = invocation;
    const modules = await (environment.modules ??= environment.isolate.evaluate()).catch((error: unknown) => {
      environment.modules = undefined;
      // A fault during start-up fails this invocation only. Without one, the function could never start.
      if (!run.log.some(({ kind }) => kind === "fault")) run.fail(error);
      throw error;
    });
    const handler = modules["entry"][this.#handler] ?? modules["entry"].default?.[this.#handler];
    if (typeof handler !== "function")
      return run.fail(
        new ScenarioError(`the function's module exports no "${this.#handler}"; name it in \`worker.handler\``),
      );
    return new Promise((resolve, reject) => {
      const returned = handler(event, context, (error: unknown, value: unknown) =>
        error ? reject(error) : resolve(value),
      );
      if (handler.length < 3 || typeof returned?.then === "function") resolve(returned);
    });
  }
}

function contextOf(invocation: Invocation, getRemainingTimeInMillis: () => number): object {
  return {
    functionName: "function",
    functionVersion: "$LATEST",
    invokedFunctionArn: `arn:aws:lambda:${REGION}:${ACCOUNT}:function:function`,
    memoryLimitInMB: "1024",
    awsRequestId: invocation.random.uuid(),
    logGroupName: "/aws/lambda/function",
    logStreamName: "simulated",
    callbackWaitsForEmptyEventLoop: true,
    getRemainingTimeInMillis,
  };
}
