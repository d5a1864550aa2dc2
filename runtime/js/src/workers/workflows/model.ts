// The instances of one Workflow.

import { EPOCH_MS } from "../../api/epoch.ts";
import type { Row } from "../../api/types.ts";
import { mentions } from "../../kernel/bundle.ts";
import type { Model } from "../../kernel/model.ts";
import type { Run } from "../../kernel/run.ts";
import { cloneValue } from "../rpc/values.ts";
import { isNonRetryable } from "./attempts.ts";
import { Instance, resourceOf, type Creation, type Definition } from "./instance.ts";

const asJson = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value, (_, member) => (typeof member === "bigint" ? String(member) : member)) ?? "null");

/** The error as a status shows it. */
function reported(error: Error, { worker }: Definition): { name: string; message: string } {
  if (!isNonRetryable(error)) return { name: error.name, message: error.message };
  if (worker.hasFlag("workflows_preserve_non_retryable_error_message", undefined, "2026-05-14")) {
    return { name: "NonRetryableError", message: error.message.replace(/^NonRetryableError:?\s*/, "") };
  }
  const message =
    "The execution of the Workflow instance was terminated, as a step threw an NonRetryableError and it was not handled";
  return { name: "WorkflowFatalError", message };
}

/** What `status()` gives. */
export function statusOf({ status, ending, definition }: Instance): {
  status: string;
  output: unknown;
  error: object | undefined;
} {
  const output = ending?.status === "complete" ? asJson(ending.output) : null;
  return { status, output, error: ending?.status === "errored" ? reported(ending.error, definition) : undefined };
}

export class WorkflowModel implements Model {
  readonly targets: readonly string[];
  readonly assumptions = [
    "A Workflow never loses or repeats a step whose outcome it has recorded. After a crash or an eviction, run() starts again from the top.",
    "A step's callback keeps running after its timeout, and stops when its instance is terminated, restarted or deleted.",
  ];
  readonly definition: Definition;
  readonly #instances = new Map<string, Instance>();
  readonly #executionCounts = new Map<string, number>();
  readonly #showsTime: boolean;
  #run!: Run;

  constructor(targets: readonly string[], definition: Definition) {
    this.targets = targets;
    this.definition = definition;
    this.#showsTime = mentions(definition.worker.bundle, "timestamp");
  }

  reset(run: Run): void {
    this.#run = run;
    if (this.#executionCounts.size === 0) return;
    this.#instances.clear();
    this.#executionCounts.clear();
  }

  /** The time for an event's `timestamp`. It counts as reading the clock only if some code could look at that. */
  get timestampMs(): number {
    return this.#showsTime ? this.#run.nowMs() : EPOCH_MS + this.#run.elapsedMs;
  }

  find(id: string, mode: "read" | "write"): Instance | undefined {
    this.#run.touch(resourceOf(this.definition), id, mode);
    const instance = this.#instances.get(id);
    return instance?.isForgotten ? undefined : instance;
  }

  /** Returns false if the id is taken. */
  create(creation: Creation): boolean {
    const { id } = creation;
    if (this.find(id, "write")) return false;
    const counts = this.#executionCounts;
    const nextExecution = (): number => counts.set(id, (counts.get(id) ?? 0) + 1).get(id)!;
    this.#instances.set(id, new Instance(this.#run, this.definition, creation, this.timestampMs, nextExecution));
    return true;
  }

  /** Returns whether there was such an instance. */
  delete(id: string): boolean {
    const instance = this.find(id, "write");
    instance?.delete();
    return instance !== undefined && this.#instances.delete(id);
  }

  /** By id, since the order of creation is one that the search may take to be of no account. */
  rows(): Row[] {
    return [...this.#instances.keys()].sort().map((id) => {
      const instance = this.#instances.get(id)!;
      const { status, output = null, error = null } = statusOf(instance);
      return { id, status, params: cloneValue(instance.creation.params), output, error };
    });
  }
}
