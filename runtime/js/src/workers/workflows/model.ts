// The instances of one Workflow.

import { EPOCH_MS } from "../../api/epoch.ts";
import type { Row } from "../../api/types.ts";
import { mentions } from "../../kernel/bundle.ts";
import type { Model } from "../../kernel/model.ts";
import type { Run } from "../../kernel/run.ts";
import { cloneValue } from "../rpc/values.ts";
import { Instance, type Creation, type Definition } from "./instance.ts";

/** What `status()` gives. */
export function statusOf({ status, ending }: Instance): {
  status: string;
  output: unknown;
  error?: { name: string; message: string };
} {
  if (ending?.status === "errored")
    return { status, output: null, error: { name: ending.error.name, message: ending.error.message } };
  return { status, output: ending?.status === "complete" ? cloneValue(ending.output) : null, error: undefined };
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
    this.#run.touch(`Workflow:${this.definition.binding}`, id, mode);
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
