// What a step may return.

import { RpcTarget } from "../modules/base-classes.ts";
import { cloneLeaf, copyWith } from "../rpc/values.ts";
import { readAll } from "../stores/bytes.ts";
import type { Outcome } from "./journal.ts";
import { namedError } from "./settings.ts";

const MAX_OUTPUT_BYTES = 2 ** 20;

/** Never more than the serialised size, so that nothing is refused that the platform would take. */
function sizeOf(value: unknown, seen: Set<object>): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null || seen.has(value)) return 1;
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return value.byteLength;
  seen.add(value);
  const members =
    value instanceof Map || value instanceof Set || Array.isArray(value) ? [...value] : Object.entries(value).flat();
  return members.reduce((sum: number, member) => sum + sizeOf(member, seen), 1);
}

/** It can cross a call, but cannot be stored. */
const isLive = (value: object): boolean =>
  typeof value === "function" || [RpcTarget, Request, Response, ReadableStream].some((type) => value instanceof type);

/** The outcome to record, or `undefined` if the value cannot be stored. It throws for one that cannot even be sent. */
export async function outcomeOf(returned: unknown, step: string): Promise<Outcome | undefined> {
  if (returned instanceof ReadableStream) return { value: "[stream]", bytes: await readAll(returned) };
  let isData = true;
  const value = copyWith(returned, (leaf) => (isLive(leaf) ? (isData = false) : cloneLeaf(leaf)));
  if (!isData) return undefined;
  if (sizeOf(value, new Set()) <= MAX_OUTPUT_BYTES) return { value };
  return {
    error: namedError("WorkflowInternalError", `Step ${step} output is too large. Maximum allowed size is 1MiB.`),
  };
}
