// A queue that feeds the function: what a batch looks like, and what its outcome does to each message.

import { createHash } from "node:crypto";
import type { SqsMessage, SqsOptions } from "../../api/aws/drives.ts";
import { EPOCH_MS } from "../../api/epoch.ts";
import { performNow } from "../../kernel/effect.ts";
import { ScenarioError } from "../../kernel/errors.ts";
import type { DrivenEvent } from "../../kernel/events.ts";
import type { Invocation } from "../../kernel/invocation.ts";
import type { Logged } from "../../kernel/log.ts";
import { Mailbox, type Envelope, type Limits } from "../../kernel/mailbox.ts";
import type { Run } from "../../kernel/run.ts";
import { parseBody } from "../../outside/bodies.ts";
import { ACCOUNT, REGION } from "../environment.ts";
import type { LambdaFunction, Returned } from "../function.ts";

const DEFAULT_VISIBILITY_MS = 30_000;

/** As `SendMessage` takes it. */
export interface Content {
  readonly MessageBody: string;
  readonly MessageGroupId?: string;
  readonly MessageDeduplicationId?: string;
  readonly DelaySeconds?: number;
  readonly MessageAttributes?: Record<string, { DataType: string; StringValue?: string; BinaryValue?: string }>;
}

export interface Message extends Envelope {
  readonly content: Content;
  readonly sentAtMs: number;
  /** While it is in flight: when others could receive it again. */
  visibleAtMs: number;
  /** The entry of its deletion. */
  deletion: Logged | undefined;
}

export const md5 = (text: string): string => createHash("md5").update(text).digest("hex");

export const loggedMessage = (messageId: string, { MessageBody }: Content): { messageId: string; body: unknown } => ({
  messageId,
  body: parseBody(MessageBody, undefined),
});

export class Queue extends Mailbox<Message> {
  readonly assumptions: readonly string[];
  readonly isFifo: boolean;
  protected readonly limits: Limits;
  readonly #options: Required<Omit<SqsOptions, "fifo" | "batchSize">>;
  readonly #lambda: LambdaFunction;
  /** Those not yet deleted or dead-lettered, in the order in which they were sent. */
  #held: Message[] = [];
  readonly #byReceipt = new Map<string, Message>();

  constructor(name: string, options: SqsOptions, lambda: LambdaFunction) {
    super("SQS", name);
    const {
      batchSize = 1,
      maxReceiveCount = 3,
      reportBatchItemFailures = true,
      fifo = name.endsWith(".fifo"),
    } = options;
    const { visibilityTimeoutMs = Math.max(DEFAULT_VISIBILITY_MS, options.functionTimeoutMs ?? 0) } = options;
    const { functionTimeoutMs = visibilityTimeoutMs || DEFAULT_VISIBILITY_MS } = options;
    this.#options = { maxReceiveCount, reportBatchItemFailures, visibilityTimeoutMs, functionTimeoutMs };
    this.#lambda = lambda;
    this.isFifo = fifo;
    this.limits = { maxBatchSize: batchSize, maxConcurrency: Infinity };
    if (functionTimeoutMs > visibilityTimeoutMs)
      throw new ScenarioError(
        `Lambda refuses "${name}": its visibility timeout is shorter than the function's timeout`,
      );
    this.assumptions = [
      fifo
        ? "A FIFO queue delivers each group in order, one batch at a time, and a deleted message never again."
        : "SQS delivers each message at least once, and in order unless `reorder` strikes.",
      `The function times out after ${functionTimeoutMs} ms, and a message that failed comes back after ${visibilityTimeoutMs} ms.`,
    ];
  }

  override reset(run: Run): void {
    super.reset(run);
    this.#held = [];
    this.#byReceipt.clear();
  }

  drive(event: DrivenEvent<SqsMessage>): void {
    const { body, groupId = this.isFifo ? "default" : undefined, atMs = 0 } = event.data;
    const MessageBody = typeof body === "string" ? body : JSON.stringify(body);
    this.accept(event.id, { MessageBody, MessageGroupId: groupId }, event, atMs);
  }

  accept(id: string, content: Content, event?: DrivenEvent, sentAtMs = this.run.elapsedMs): void {
    const progress = { attempts: 0, retries: 0, readyAtMs: 0, step: undefined, visibleAtMs: 0, deletion: undefined };
    const message: Message = { id, name: id, content, event, sentAtMs, ...progress };
    this.#held.push(message);
    this.enqueue(message, 1000 * (content.DelaySeconds ?? 0));
  }

  byReceipt(handle: string): Message | undefined {
    return this.#byReceipt.get(handle);
  }

  protected argsOf({ id, content }: Message): unknown {
    return loggedMessage(id, content);
  }

  protected override isHeldBack(message: Message, batch: readonly Message[]): boolean {
    if (!this.isFifo) return false;
    const wasSent = (other: Message): boolean => !other.event || other.event.hasStarted || other.event.isReleased;
    const group = this.#held.filter(
      (other) => other.content.MessageGroupId === message.content.MessageGroupId && wasSent(other),
    );
    const isInFlight = (other: Message): boolean => !this.waiting.includes(other);
    return group.some((other, at) => isInFlight(other) || (at < group.indexOf(message) && !batch.includes(other)));
  }

  protected deliver(name: string, batch: Message[], done: () => void): void {
    const { run } = this;
    const { visibilityTimeoutMs, functionTimeoutMs } = this.#options;
    const Records = batch.map((message) => {
      Object.assign(message, { visibleAtMs: run.elapsedMs + visibilityTimeoutMs, deletion: undefined });
      return this.#recordOf(message);
    });
    run.note(
      { name },
      { target: this.target, op: "deliver" },
      { messages: batch.map((message) => this.argsOf(message)) },
    );
    this.#lambda.invoke(run, name, { Records }, functionTimeoutMs, (invocation, returned) => {
      for (const message of this.#succeeded(batch, returned)) if (!message.deletion) this.#delete(invocation, message);
      done();
      for (const message of batch) this.#settle(message, name);
    });
  }

  #recordOf(message: Message): object {
    const { id, content, attempts, sentAtMs } = message;
    const receiptHandle = `${id}#${attempts}`;
    this.#byReceipt.set(receiptHandle, message);
    const attributes = Object.entries(content.MessageAttributes ?? {}).map(([name, attribute]) => [
      name,
      { dataType: attribute.DataType, stringValue: attribute.StringValue, binaryValue: attribute.BinaryValue },
    ]);
    return {
      messageId: id,
      receiptHandle,
      body: content.MessageBody,
      md5OfBody: md5(content.MessageBody),
      attributes: {
        ApproximateReceiveCount: String(attempts),
        SentTimestamp: String(EPOCH_MS + sentAtMs),
        ApproximateFirstReceiveTimestamp: String(EPOCH_MS + sentAtMs),
        SenderId: ACCOUNT,
        ...(this.isFifo && {
          MessageGroupId: content.MessageGroupId,
          MessageDeduplicationId: content.MessageDeduplicationId ?? id,
          SequenceNumber: String(
            sentAtMs * 10_000 + this.run.events.all.findIndex((event) => event === message.event) + 1,
          ),
        }),
      },
      messageAttributes: Object.fromEntries(attributes),
      eventSource: "aws:sqs",
      eventSourceARN: `arn:aws:sqs:${REGION}:${ACCOUNT}:${this.name}`,
      awsRegion: REGION,
    };
  }

  /** A report that names anything but a message of this batch fails all of it. */
  #succeeded(batch: readonly Message[], returned: Returned): readonly Message[] {
    if (!returned) return [];
    const failures = this.#options.reportBatchItemFailures ? ((returned.value as any)?.batchItemFailures ?? []) : [];
    if (!Array.isArray(failures)) return [];
    const failed = failures.map((failure) => batch.find(({ id }) => id === failure?.itemIdentifier));
    return failed.includes(undefined) ? [] : batch.filter((message) => !failed.includes(message));
  }

  #delete(invocation: Invocation, message: Message): void {
    performNow(
      {
        target: this.target,
        op: "delete",
        detail: message.id,
        args: this.argsOf(message),
        apply(call) {
          message.deletion = call.entry;
          call.done(undefined, { effective: true });
        },
      },
      invocation,
    );
  }

  #settle(message: Message, invocation: string): void {
    const { run } = this;
    const { event, deletion } = message;
    const isExhausted = message.retries + 1 >= this.#options.maxReceiveCount;
    if (deletion || isExhausted) this.#held = this.#held.filter((other) => other !== message);
    if (deletion) {
      event?.finish("done");
      return this.isFifo ? undefined : this.offerDuplicate(message, deletion, invocation);
    }
    const retry = (): void => {
      message.retries++;
      this.enqueue(message, Math.max(0, message.visibleAtMs - run.elapsedMs));
    };
    // Stopping a FIFO message at the bound would stop its whole group, so only `maxReceiveCount` limits it.
    if (!isExhausted && (this.isFifo || run.mayRedeliver(message.retries))) return retry();
    event?.finish(event.outcome ?? "gave_up");
    if (!isExhausted) return run.stopAtBound({ resume: retry });
    run.record({ name: invocation }, { target: this.target, op: "dead_letter" }, this.argsOf(message), {
      effective: true,
    });
  }
}
