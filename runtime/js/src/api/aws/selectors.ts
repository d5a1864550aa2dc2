import type { Condition, Query, Selector } from "../types.ts";

/** Writes that committed. The document client's commands are logged under the low-level names. */
export function dynamoWrite(
  table: string,
  op?: "PutItem" | "UpdateItem" | "DeleteItem" | "TransactWriteItems" | "BatchWriteItem",
): Selector {
  return { target: `DynamoDB:${table}`, op, where: { "result.written": true } };
}

/** Deletions, by Lambda after a batch or by the handler itself. */
export function sqsDelete(queue: string): Selector {
  return { target: `SQS:${queue}`, op: "delete" };
}

/** Each message that entered the queue, alone or in a batch. A FIFO queue's duplicates are left out. */
export function sqsSend(queue: string): Selector {
  return { target: `SQS:${queue}`, op: "send", where: { "result.effective": true } };
}

/** A table's items as plain values: a set is an array, and binary data is base64. */
export function dynamoRows(table: string, where?: readonly Condition[]): Query {
  return { target: `DynamoDB:${table}`, table: "items", where };
}
