// `WorkflowInstance`, as the Worker sees it.

import { unsupported } from "../../kernel/context.ts";
import { perform } from "../../kernel/effect.ts";
import { cloneValue, loggedValue } from "../rpc/values.ts";
import type { Instance } from "./instance.ts";
import { keyOf } from "./journal.ts";
import { statusOf, type WorkflowModel } from "./model.ts";

export const internalError = (): Error => new Error("(workflows.api.error.internal_server) Internal error");

const refusal = (code: string, message: string): Error => new Error(`WorkflowError: (instance.${code}) ${message}`);

export class WorkflowInstance {
  readonly id: string;
  readonly #model: WorkflowModel;
  readonly #target: string;

  constructor(model: WorkflowModel, target: string, id: string) {
    this.id = id;
    this.#model = model;
    this.#target = target;
  }

  static async existing(model: WorkflowModel, target: string, id: string): Promise<WorkflowInstance> {
    const handle = new WorkflowInstance(model, target, id);
    await handle.#use("get", "read", {}, () => {});
    return handle;
  }

  async status(): Promise<unknown> {
    return this.#use("status", "read", {}, statusOf);
  }

  async sendEvent({ type, payload: given }: { readonly type: string; readonly payload: unknown }): Promise<void> {
    const payload = cloneValue(given);
    await this.#use("send_event", "write", { type, payload: loggedValue(payload) }, (instance) => {
      if (instance.ending) return refusal("not_running", "Cannot send an event to an instance that is not running");
      return instance.journal.receive({ type: String(type), payload, timestamp: new Date(this.#model.timestampMs) });
    });
  }

  async pause(): Promise<void> {
    await this.#use("pause", "write", {}, (instance) => instance.pause());
  }

  async resume(): Promise<void> {
    await this.#use("resume", "write", {}, (instance) => instance.resume());
  }

  async terminate(options?: WorkflowInstanceTerminateOptions): Promise<void> {
    const rollback = options?.rollback === true;
    await this.#use("terminate", "write", { rollback }, (instance) =>
      instance.ending
        ? refusal("cannot_terminate", "Cannot terminate instance since its on a finite state")
        : instance.terminate(rollback),
    );
  }

  async restart(options?: WorkflowInstanceRestartOptions): Promise<void> {
    const { name, type = "do", count = 1 } = options?.from ?? {};
    const key = name === undefined ? undefined : keyOf(type, name, count);
    await this.#use("restart", "write", { step: name ?? null }, (instance) =>
      key === undefined || instance.journal.entries.has(key)
        ? instance.restart(key)
        : refusal("cannot_restart", `Step "${name}" not found in execution history`),
    );
  }

  async delete(): Promise<void> {
    const missing = (): Error => refusal("not_found", "Instance does not exist");
    await this.#use("delete", "write", {}, () => void this.#model.delete(this.id), missing);
  }

  subscribe(): never {
    return unsupported("subscribe() on a Workflow instance is not modelled. Its status() is.");
  }

  /** `act` returns the answer, or an error to fail with. */
  #use(
    op: string,
    mode: "read" | "write",
    args: object,
    act: (instance: Instance) => unknown,
    missing = () => new Error("instance.not_found"),
  ): Promise<unknown> {
    const { id } = this;
    return perform({
      target: this.#target,
      op,
      detail: id,
      args: { instance: id, ...args },
      readOnly: mode === "read",
      transient: internalError,
      apply: (call) => {
        const instance = this.#model.find(id, mode);
        const answer = instance ? act(instance) : missing();
        if (answer instanceof Error) call.fail(answer);
        else call.done(answer, answer === undefined ? {} : { value: loggedValue(answer) });
      },
    });
  }
}
