// One invocation of a `queue()` handler, and the batch that it is given.

import { EPOCH_MS } from "../../api/epoch.ts";
import { performNow } from "../../kernel/effect.ts";
import { FAULT } from "../../kernel/faults.ts";
import type { Invocation } from "../../kernel/invocation.ts";
import type { Run } from "../../kernel/run.ts";
import { GRACE_MS, runBackground } from "../worker.ts";
import { argsOf, type Decision, type Message, type QueueModel } from "./model.ts";
import { MAX_DELAY_SECONDS } from "./producer.ts";

interface RetryOptions {
  readonly delaySeconds?: number;
}

/** `ack()` and `retry()`. The first decision about a message stands. */
class Decisions {
  readonly made = new Map<Message, Decision>();
  readonly #target: string;
  readonly #invocation: Invocation;

  constructor(target: string, invocation: Invocation) {
    this.#target = target;
    this.#invocation = invocation;
  }

  decide(op: "ack" | "retry", messages: readonly Message[], options?: RetryOptions, immune?: number): void {
    const asked = options?.delaySeconds;
    const delaySeconds =
      asked === undefined ? undefined : Math.min(Math.max(Math.trunc(asked) || 0, 0), MAX_DELAY_SECONDS);
    const logged = messages.map(argsOf);
    const single = messages.length === 1;
    performNow(
      {
        target: this.#target,
        op,
        immune,
        detail: single ? messages[0]!.id : "",
        args: single ? logged[0] : { messages: logged },
        parts: single ? undefined : logged.map((args) => ({ payload: { args } })),
        apply: (call) => {
          for (const [at, message] of messages.entries()) {
            const effective = !this.made.has(message);
            if (effective) this.made.set(message, op === "ack" ? { acked: call.entry } : { delaySeconds });
            call.logResult(
              logged[at],
              op === "ack" ? { effective } : { effective, delaySeconds: delaySeconds ?? null },
            );
          }
          call.answer();
        },
      },
      this.#invocation,
    );
  }
}

class QueueMessage {
  readonly id: string;
  readonly body: unknown;
  readonly attempts: number;
  readonly #message: Message;
  readonly #decisions: Decisions;
  readonly #run: Run;

  constructor(message: Message, decisions: Decisions, run: Run) {
    this.id = message.id;
    this.body = message.body.copy();
    this.attempts = message.attempts;
    this.#message = message;
    this.#decisions = decisions;
    this.#run = run;
  }

  get timestamp(): Date {
    this.#run.footprints?.add(this.#message.sentInTurn, "clock", undefined, "read");
    return new Date(EPOCH_MS + this.#message.sentAtMs);
  }

  ack(): void {
    this.#decisions.decide("ack", [this.#message]);
  }

  retry(options?: RetryOptions): void {
    this.#decisions.decide("retry", [this.#message], options);
  }
}

/** Hands a batch to the consumer. `ended` is called once, with a decision for every message. */
export function deliver(
  run: Run,
  queue: QueueModel,
  name: string,
  batch: readonly Message[],
  ended: (decisions: ReadonlyMap<Message, Decision>) => void,
): void {
  const { worker } = queue.consumer!;
  const { target } = queue;
  let hasEnded = false;
  const undecided = (): Message[] => batch.filter((message) => !decisions.made.has(message));
  const end = (): void => {
    if (hasEnded) return;
    hasEnded = true;
    for (const message of undecided()) {
      decisions.made.set(message, { delaySeconds: undefined });
      run.record(invocation, { target, op: "retry" }, argsOf(message), {
        effective: true,
        delaySeconds: null,
        implicit: true,
      });
    }
    ended(decisions.made);
  };
  const invocation = worker.invoke(run, { name, onDeath: end });
  const decisions = new Decisions(target, invocation);
  for (const message of batch)
    run.note(invocation, { target, op: "deliver" }, { ...argsOf(message), attempts: message.attempts });

  const event = {
    queue: queue.name,
    messages: batch.map((message) => new QueueMessage(message, decisions, run)),
    get metadata() {
      return { metrics: queue.metrics() };
    },
    ackAll: () => decisions.decide("ack", batch),
    retryAll: (options?: RetryOptions) => decisions.decide("retry", batch, options),
  };
  void invocation.enter(async () => {
    const succeeded = await runBackground(
      invocation,
      "queue",
      event,
      !worker.hasFlag("queue_consumer_no_wait_for_wait_until"),
    );
    const rest = undecided();
    // Nothing of the handler is left to die after its implicit acknowledgement.
    if (succeeded && rest.length > 0) decisions.decide("ack", rest, undefined, FAULT.crash_after);
    if (invocation.isDead) return;
    invocation.markAnswered(GRACE_MS);
    end();
  });
}
