// The binding through which a Worker sends.

import { perform } from "../../kernel/effect.ts";
import { current } from "../../kernel/context.ts";
import { serialize, type Body, type Format } from "./body.ts";
import type { QueueModel } from "./model.ts";

const FORMATS: readonly string[] = ["text", "bytes", "json", "v8"];
const MAX_MESSAGE_BYTES = 128_000;
const MAX_BATCH_MESSAGES = 100;
const MAX_BATCH_BYTES = 256_000;
export const MAX_DELAY_SECONDS = 86_400;

interface Options {
  readonly contentType?: string;
  readonly delaySeconds?: number;
}

interface Outgoing {
  readonly body: Body;
  readonly delaySeconds: number;
}

/** Why the platform would refuse these messages, if it would. */
function refusal(messages: readonly Outgoing[]): string | undefined {
  const sizes = messages.map(({ body }) => body.sizeBytes);
  if (messages.length > MAX_BATCH_MESSAGES || sizes.some((size) => size > MAX_MESSAGE_BYTES))
    return "Payload Too Large";
  if (sizes.reduce((sum, size) => sum + size) > MAX_BATCH_BYTES) return "Payload Too Large";
  return messages.every(({ delaySeconds }) => delaySeconds >= 0 && delaySeconds <= MAX_DELAY_SECONDS)
    ? undefined
    : "Bad Request";
}

export class QueueProducer {
  readonly #queue: QueueModel;
  readonly #format: Format;

  constructor(queue: QueueModel, format: Format) {
    this.#queue = queue;
    this.#format = format;
  }

  async send(body: unknown, options?: Options): Promise<unknown> {
    return this.#send("send", [this.#outgoing(body, options)]);
  }

  async sendBatch(batch: Iterable<Options & { readonly body: unknown }>, options?: Options): Promise<unknown> {
    const messages = Array.from(batch, ({ body, contentType, delaySeconds = options?.delaySeconds }) =>
      this.#outgoing(body, { contentType, delaySeconds }),
    );
    if (messages.length === 0) throw new TypeError("sendBatch() requires at least one message");
    return this.#send("sendBatch", messages);
  }

  metrics(): Promise<unknown> {
    const queue = this.#queue;
    return perform({
      target: queue.target,
      op: "metrics",
      args: {},
      readOnly: true,
      transient: () => new Error("Queue metrics failed: Internal Server Error"),
      apply: (call) => call.done(queue.metrics(), queue.metrics()),
    });
  }

  #outgoing(body: unknown, options: Options | undefined): Outgoing {
    if (body === undefined) throw new TypeError("Message body cannot be undefined");
    const format = options?.contentType?.toLowerCase() ?? this.#format;
    if (!FORMATS.includes(format))
      throw new TypeError(`Unsupported queue message content type: ${options!.contentType}`);
    return { body: serialize(body, format as Format), delaySeconds: Math.trunc(options?.delaySeconds ?? 0) };
  }

  #send(method: string, messages: readonly Outgoing[]): Promise<unknown> {
    const queue = this.#queue;
    const sender = current();
    const logged = messages.map(({ body }) => ({ messageId: queue.nextId(sender), body: body.logged }));
    const failure = (cause: string): Error => new Error(`Queue ${method} failed: ${cause}`);
    return perform({
      target: queue.target,
      op: "send",
      args: method === "send" ? logged[0] : { messages: logged },
      parts: method === "send" ? undefined : logged.map((args) => ({ payload: { args } })),
      transient: () => failure("Internal Server Error"),
      apply(call) {
        const refused = refusal(messages);
        if (refused) return call.fail(failure(refused));
        for (const [at, { body, delaySeconds }] of messages.entries()) {
          queue.accept(logged[at]!.messageId, logged[at]!.messageId, body, delaySeconds * 1000);
          call.logResult(logged[at], { effective: true });
        }
        call.answer({ metadata: { metrics: queue.metrics() } });
      },
    });
  }
}
