// One queue: what enters it, and what becomes of each message after a delivery.

import { EPOCH_MS } from "../../api/epoch.ts";
import type { QueueConsumer } from "../../generated/wrangler.ts";
import type { DrivenEvent } from "../../kernel/events.ts";
import type { Logged } from "../../kernel/log.ts";
import { Mailbox, type Envelope, type Limits } from "../../kernel/mailbox.ts";
import type { Worker } from "../worker.ts";
import type { Body } from "./body.ts";
import { deliver } from "./consumer.ts";

export interface Message extends Envelope {
  readonly body: Body;
  readonly sentAtMs: number;
  /** Reading its timestamp reads the clock as of this turn. */
  readonly sentInTurn: number;
}

export interface Consumer {
  readonly worker: Worker;
  readonly settings: QueueConsumer;
  readonly deadLetters: QueueModel | undefined;
}

/** What a consumer decided for a message. An acknowledgement carries its entry in the log. */
export type Decision =
  | { readonly acked: Logged }
  | { readonly acked?: undefined; readonly delaySeconds: number | undefined };

export const argsOf = ({ id, body }: Message): { messageId: string; body: unknown } => ({
  messageId: id,
  body: body.logged,
});

export class QueueModel extends Mailbox<Message> {
  readonly assumptions = [
    "Queues deliver each message at least once, in batches of any size up to the consumer's limit, and in order unless `reorder` strikes.",
    "A queue send that resolved is durable, a batch is sent whole or not at all, and an ack() that was called survives a crash.",
  ];
  consumer: Consumer | undefined;

  constructor(name: string) {
    super("Queue", name);
  }

  protected get limits(): Limits {
    const { maxBatchSize, maxConcurrency } = this.consumer!.settings;
    return { maxBatchSize, maxConcurrency: maxConcurrency ?? Infinity };
  }

  protected argsOf(message: Message): unknown {
    return argsOf(message);
  }

  protected deliver(name: string, batch: Message[], done: () => void): void {
    deliver(this.run, this, name, batch, (decisions) => {
      done();
      for (const message of batch) this.#settle(message, decisions.get(message)!, name);
    });
  }

  metrics(): { backlogCount: number; backlogBytes: number; oldestMessageTimestamp: Date | undefined } {
    const [oldest] = this.waiting;
    this.run.touch(this.target, undefined, "read");
    return {
      backlogCount: this.waiting.length,
      backlogBytes: this.waiting.reduce((sum, { body }) => sum + body.sizeBytes, 0),
      oldestMessageTimestamp: oldest && new Date(EPOCH_MS + oldest.sentAtMs),
    };
  }

  drive(event: DrivenEvent, body: Body): void {
    this.enqueue(
      {
        id: event.id,
        name: event.id,
        body,
        sentAtMs: event.data.atMs ?? 0,
        sentInTurn: -1,
        event,
        attempts: 0,
        retries: 0,
        readyAtMs: 0,
        step: undefined,
      },
      0,
    );
  }

  accept(id: string, name: string, body: Body, delayMs: number): void {
    if (!this.consumer) return;
    this.enqueue(
      {
        id,
        name,
        body,
        sentAtMs: this.run.elapsedMs,
        sentInTurn: this.run.chooser.turn,
        event: undefined,
        attempts: 0,
        retries: 0,
        readyAtMs: 0,
        step: undefined,
      },
      delayMs,
    );
  }

  #settle(message: Message, decision: Decision, invocation: string): void {
    const run = this.run;
    const { event } = message;
    const { settings, deadLetters } = this.consumer!;
    if (decision.acked) {
      event?.finish("done");
      return this.offerDuplicate(message, decision.acked, invocation);
    }
    const retry = (): void => {
      message.retries++;
      this.enqueue(message, 1000 * (decision.delaySeconds ?? settings.retryDelay));
    };
    const exhausted = message.retries >= settings.maxRetries;
    if (!exhausted && run.mayRedeliver(message.retries)) return retry();
    event?.finish(event.outcome ?? "gave_up");
    if (!exhausted) return run.stopAtBound({ resume: retry });
    run.record({ name: invocation }, { target: this.target, op: "dead_letter" }, argsOf(message), {
      effective: true,
      queue: deadLetters?.name ?? null,
    });
    deadLetters?.accept(message.id, `${message.name}/${deadLetters.name}`, message.body, 0);
  }
}
