// The handler's own calls to SQS. A message sent to a queue that feeds the function is delivered; any other is logged.

import { current, unsupported } from "../../kernel/context.ts";
import { perform, type Call } from "../../kernel/effect.ts";
import { FAULT } from "../../kernel/faults.ts";
import type { Model } from "../../kernel/model.ts";
import type { Service } from "../account.ts";
import { ACCOUNT, REGION } from "../environment.ts";
import { connectionReset, refused, succeeded, type ServiceReply } from "../transport.ts";
import { loggedMessage, md5, type Content, type Queue } from "./queue.ts";

const DEDUPLICATION_MS = 5 * 60_000;
const MAX_BATCH = 10;

const OPS: Readonly<Record<string, string>> = {
  SendMessage: "send",
  DeleteMessage: "delete",
  ChangeMessageVisibility: "change_visibility",
};

interface Entry extends Content {
  readonly Id?: string;
  readonly ReceiptHandle: string;
  readonly VisibilityTimeout?: number;
}

const refusal = (type: string, message: string): ServiceReply => refused(`com.amazonaws.sqs#${type}`, message);

export class Sqs implements Model, Service {
  readonly targets = [];
  readonly assumptions = [];
  readonly #queues: ReadonlyMap<string, Queue>;
  /** By queue and deduplication id. */
  readonly #accepted = new Map<string, { readonly id: string; readonly atMs: number }>();
  /** By invocation. */
  readonly #sent = new Map<string, number>();

  constructor(queues: ReadonlyMap<string, Queue>) {
    this.#queues = queues;
  }

  reset(): void {
    this.#accepted.clear();
    this.#sent.clear();
  }

  async call(operation: string, input: any, site: string | undefined): Promise<ServiceReply> {
    if (operation === "GetQueueUrl")
      return succeeded({ QueueUrl: `https://sqs.${REGION}.amazonaws.com/${ACCOUNT}/${input.QueueName}` });
    const isBatch = operation.endsWith("Batch");
    const op = OPS[operation.replace(/Batch$/, "")] ?? unsupported(`SQS's ${operation} is not modelled.`);
    if (typeof input.QueueUrl !== "string")
      unsupported(
        "an SQS call has no QueueUrl. If it comes from process.env, add envVar(name, value) to the scenario's setup.",
      );
    const queue: string = input.QueueUrl.split("/").at(-1);
    const entries: Entry[] = isBatch ? (input.Entries ?? []) : [input];
    const refusedAtOnce = this.#refusalOf(op, queue, entries, isBatch);
    if (refusedAtOnce) return refusedAtOnce;

    const logged = entries.map((entry) => this.#argsOf(op, queue, entry));
    return perform({
      target: `SQS:${queue}`,
      op,
      args: isBatch ? { messages: logged } : logged[0],
      parts: isBatch ? logged.map((args) => ({ payload: { args } })) : undefined,
      site,
      transient: connectionReset,
      apply: (call) => {
        const isPartial = entries.length > 1 && call.run.offer(call.point, "partial", call.entry, FAULT.error);
        if (isPartial) call.run.logFault(call.entry, "error", { failed: logged.at(-1) });
        const served = isPartial ? entries.slice(0, -1) : entries;
        const outputs = served.map((entry, at) => ({
          Id: entry.Id,
          ...this.#carryOut(op, queue, entry, logged[at]!, call),
        }));
        const Failed = entries
          .slice(served.length)
          .map(({ Id }) => ({ Id, SenderFault: false, Code: "InternalError" }));
        call.answer(succeeded(isBatch ? { Successful: outputs, Failed } : outputs[0]!));
      },
    });
  }

  #isFifo(queue: string): boolean {
    return this.#queues.get(queue)?.isFifo ?? queue.endsWith(".fifo");
  }

  #refusalOf(op: string, queue: string, entries: readonly Entry[], isBatch: boolean): ServiceReply | undefined {
    if (entries.length === 0) return refusal("EmptyBatchRequest", "There should be at least one entry in the request.");
    if (entries.length > MAX_BATCH)
      return refusal("TooManyEntriesInBatchRequest", `Maximum number of entries per request are ${MAX_BATCH}.`);
    if (isBatch && new Set(entries.map(({ Id }) => Id)).size < entries.length)
      return refusal("BatchEntryIdsNotDistinct", "Two or more batch entries in the request have the same Id.");
    if (op !== "send") {
      const isKnown = entries.every(({ ReceiptHandle }) => this.#queues.get(queue)?.byReceipt(ReceiptHandle));
      return isKnown ? undefined : refusal("ReceiptHandleIsInvalid", "The input receipt handle is invalid.");
    }
    const required = this.#isFifo(queue) ? (["MessageBody", "MessageGroupId"] as const) : (["MessageBody"] as const);
    const missing = required.find((name) => entries.some((entry) => !entry[name]));
    return missing && refusal("MissingParameter", `The request must contain the parameter ${missing}.`);
  }

  #argsOf(op: string, queue: string, entry: Entry): { messageId: string; body: unknown } {
    const driven = this.#queues.get(queue);
    if (op !== "send") {
      const { id, content } = driven!.byReceipt(entry.ReceiptHandle)!;
      return loggedMessage(id, content);
    }
    const sender = current();
    const number = (this.#sent.get(sender.name) ?? 0) + 1;
    this.#sent.set(sender.name, number);
    return loggedMessage(driven?.nextId(sender) ?? `${sender.name}/${queue}-${number}`, entry);
  }

  /** Gives the entry's part of the response. */
  #carryOut(op: string, queue: string, entry: Entry, args: { messageId: string }, call: Call<ServiceReply>): object {
    const { run } = call;
    const driven = this.#queues.get(queue);
    if (op !== "send") {
      const message = driven!.byReceipt(entry.ReceiptHandle)!;
      run.touch(driven!.target, undefined, "write");
      if (op === "delete") message.deletion = call.entry;
      else message.visibleAtMs = run.elapsedMs + 1000 * (entry.VisibilityTimeout ?? 0);
      call.logResult(args, { effective: true });
      return {};
    }
    // Without an id, a FIFO queue is taken to deduplicate by content: it would refuse the message otherwise.
    const key = this.#isFifo(queue) ? `${queue} ${entry.MessageDeduplicationId ?? entry.MessageBody}` : undefined;
    if (key) run.touch("SQS deduplication", key, "write");
    const seen = key === undefined ? undefined : this.#accepted.get(key);
    const earlier = seen && run.elapsedMs - seen.atMs <= DEDUPLICATION_MS ? seen : undefined;
    if (!earlier) {
      if (key) this.#accepted.set(key, { id: args.messageId, atMs: run.elapsedMs });
      driven?.accept(args.messageId, entry);
    }
    call.logResult(args, { effective: !earlier });
    return { MessageId: earlier?.id ?? args.messageId, MD5OfMessageBody: md5(entry.MessageBody) };
  }
}
