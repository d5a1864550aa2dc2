// `Workflow`, as the Worker sees it.

import { current } from "../../kernel/context.ts";
import { perform } from "../../kernel/effect.ts";
import { cloneValue, loggedValue } from "../rpc/values.ts";
import { internalError, WorkflowInstance } from "./handle.ts";
import type { Creation } from "./instance.ts";
import type { WorkflowModel } from "./model.ts";
import { durationMs } from "./settings.ts";

const MAX_BATCH = 100;
const DEFAULT_RETENTION = "30 days";
const ID = /^\w[\w-]{0,99}$/;
const RESERVED_ID = /^(batch|terminate|terminateAll|cf_[0-9a-f]{64})$/;

const bindingError = (code: string, message: string): Error => new Error(`(${code}) ${message}`);

function creationOf(
  binding: string,
  { id: given, params, retention }: WorkflowInstanceCreateOptions,
  badId: string,
): Creation {
  if (given !== undefined && typeof given !== "string") {
    throw bindingError("body", `Invalid input: expected string, received ${given === null ? "null" : typeof given}`);
  }
  if (given !== undefined && (!ID.test(given) || RESERVED_ID.test(given)))
    throw bindingError("instance.invalid_id", badId);
  const success = durationMs(retention?.successRetention ?? DEFAULT_RETENTION);
  const error = durationMs(retention?.errorRetention ?? DEFAULT_RETENTION);
  if (Number.isNaN(success + error)) {
    throw bindingError(
      "body",
      "Duration must be a number or a string in format '{{number}} {{unit}}' where unit is second(s), minute(s), etc.",
    );
  }
  return {
    binding,
    id: given ?? current().random.uuid(),
    params: cloneValue(params ?? {}),
    retentionMs: { success, error },
  };
}

function batchOf(options: any): WorkflowInstanceCreateOptions[] {
  const { count, instances = options } = options ?? {};
  if (count === undefined) {
    if (!Array.isArray(instances)) throw bindingError("body", "Provided argument is invalid");
    if (instances.length === 0 || instances.length > MAX_BATCH)
      throw bindingError("body", "Batch size exceeds maximum allowed");
    return instances;
  }
  if (!Number.isInteger(count) || count <= 0) throw bindingError("body", "count must be a positive integer");
  if (count > MAX_BATCH) throw bindingError("body", `batchCreate only supports ${MAX_BATCH} instances at a time`);
  return Array.from({ length: count }, () => ({ params: options.params, retention: options.retention }));
}

export class Workflow {
  readonly #model: WorkflowModel;
  readonly #binding: string;
  readonly #target: string;

  constructor(model: WorkflowModel, binding: string) {
    this.#model = model;
    this.#binding = binding;
    this.#target = `Workflow:${binding}`;
  }

  async get(id: string): Promise<WorkflowInstance> {
    return WorkflowInstance.existing(this.#model, this.#target, String(id));
  }

  async create(options?: WorkflowInstanceCreateOptions): Promise<WorkflowInstance> {
    const creation = creationOf(this.#binding, options ?? {}, "Instance has invalid id");
    await this.#create([creation], true);
    return this.#handle(creation);
  }

  /** Both forms skip an id that is taken. The one that takes an object also says which. */
  async createBatch(options: WorkflowInstanceCreateOptions[] | WorkflowBatchCreateOptions): Promise<unknown> {
    const creations = batchOf(options).map((each) => creationOf(this.#binding, each, "Instance ID is invalid"));
    const wasCreated = await this.#create(creations, false);
    const created = creations.filter((_, index) => wasCreated[index]).map((creation) => this.#handle(creation));
    if (Array.isArray(options)) return created;
    const errors = creations.flatMap(({ id }, index) => {
      if (wasCreated[index]) return [];
      const isRepeat = creations.findIndex((other) => other.id === id) < index;
      const [code, cause] = isRepeat ? [10415, "duplicate_in_batch"] : [10405, "already_exists"];
      return [{ index, id, code, message: `workflows.api.error.instance.${cause}` }];
    });
    return { created, errors };
  }

  async deleteBatch(given: readonly string[]): Promise<WorkflowBatchDeleteResult> {
    const refusal = (problem: string): Error => new Error(`WorkflowError: (body) ${problem}`);
    if (!Array.isArray(given)) throw refusal("Provided argument is invalid");
    if (given.length === 0) throw refusal("batchDeleteInstances should have at least 1 instance");
    if (given.length > MAX_BATCH) throw refusal(`batchDeleteInstances only supports ${MAX_BATCH} instances at a time`);
    const ids = given.map(String);
    return perform({
      target: this.#target,
      op: "delete",
      args: { instances: ids },
      transient: internalError,
      apply: (call) => {
        const gone = [...new Set(ids)].filter((id) => this.#model.delete(id));
        for (const instance of gone) call.logResult({ instance }, {});
        const missing = (id: string) => ({ id, code: 10400, message: "workflows.api.error.instance.not_found" });
        call.answer({
          deleted: ids.filter((id) => gone.includes(id)).map((id) => ({ id })),
          errors: ids.filter((id) => !gone.includes(id)).map(missing),
        });
      },
    });
  }

  #handle({ id }: Creation): WorkflowInstance {
    return new WorkflowInstance(this.#model, this.#target, id);
  }

  /** Logs a result for each instance that it creates. */
  #create(creations: readonly Creation[], isSingle: boolean): Promise<boolean[]> {
    const logged = creations.map(({ id, params }) => ({ instance: id, params: loggedValue(params) }));
    return perform({
      target: this.#target,
      op: "create",
      transient: internalError,
      args: logged.length === 1 ? logged[0] : { instances: logged },
      parts: logged.length === 1 ? undefined : logged.map((args) => ({ payload: { args } })),
      apply: (call) => {
        const wasCreated = creations.map((creation) => this.#model.create(creation));
        if (isSingle && !wasCreated[0]) {
          return call.fail(
            bindingError("instance.already_exists", `Workflow instance with id "${creations[0]!.id}" already exists`),
          );
        }
        for (const [index, args] of logged.entries()) if (wasCreated[index]) call.logResult(args, {});
        call.answer(wasCreated);
      },
    });
  }
}
