import type { DriveData } from "../data.ts";
import type { Drive, EventOptions, Json } from "../types.ts";

export interface SqsMessage extends EventOptions {
  /** A string arrives unchanged, any other value as JSON. */
  readonly body: Json;
  /** In a FIFO queue. Messages without one share a group. */
  readonly groupId?: string;
}

export interface SqsOptions {
  /** The largest batch. Default 1. */
  readonly batchSize?: number;
  /** A message that was received this often, and not deleted, is dead-lettered. Default 3. */
  readonly maxReceiveCount?: number;
  /** Whether `batchItemFailures` counts. Default true. */
  readonly reportBatchItemFailures?: boolean;
  /** Default 30,000, or the function's timeout if that is longer. */
  readonly visibilityTimeoutMs?: number;
  /** Default: the visibility timeout. */
  readonly functionTimeoutMs?: number;
  /** Default: whether the name ends in `.fifo`. */
  readonly fifo?: boolean;
}

export interface SqsDrive extends DriveData<SqsMessage> {
  readonly queue: string;
  readonly options: SqsOptions;
}

/** Delivers messages of the queue `name` to the handler. Their ids default to `msg-1`, `msg-2` and so on. */
export function sqs(name: string, messages: readonly SqsMessage[], options: SqsOptions = {}): Drive {
  const drive: SqsDrive = { drive: "sqs", idPrefix: "msg", events: messages, queue: name, options };
  return drive;
}
