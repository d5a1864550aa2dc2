// One stub's line to an object. Its calls arrive in order, and once it breaks it stays broken.

import type { Invocation } from "../../kernel/invocation.ts";
import { DurableObject as BaseClass } from "../modules/base-classes.ts";
import type { Endpoint, Incoming } from "../rpc/calls.ts";
import { lostConnection } from "../rpc/scripted.ts";
import type { DurableObjectId } from "./ids.ts";
import type { Instance, Receiver } from "./instance.ts";
import type { ObjectModel } from "./model.ts";

const NO_RPC =
  "The receiving Durable Object does not support RPC, because its class was not declared with `extends DurableObject`. In " +
  "order to enable RPC, make sure your class extends the special class `DurableObject`, which can be imported from the " +
  'module "cloudflare:workers".';
const BODY_READERS = ["arrayBuffer", "blob", "bytes", "formData", "json", "text"] as const;

export class Connection implements Endpoint {
  readonly target: string;
  readonly args: { readonly object: string };
  readonly lane = this;
  readonly isActor = true;
  readonly transient = lostConnection;
  readonly disconnected = (): void => void (this.#isCut = true);
  readonly #model: ObjectModel;
  readonly #id: DurableObjectId;
  #reached: Instance | undefined;
  #isCut = false;

  constructor(model: ObjectModel, target: string, id: DurableObjectId, label: string) {
    this.#model = model;
    this.target = target;
    this.#id = id;
    this.args = { object: label };
  }

  lost(host: Invocation): Error {
    return (host.gate as Instance | undefined)?.failure?.() ?? lostConnection();
  }

  broken(): Error | undefined {
    this.#reached?.object.touch();
    return this.#isCut ? lostConnection() : this.#reached?.failure?.();
  }

  accept(incoming: Incoming): void {
    const refusal = this.broken();
    if (refusal) return incoming.fail(refusal);
    const { caller, op } = incoming;
    const instance = (this.#reached = this.#model.object(this.#id, this.args.object).wake(caller));
    const host = instance.invoke(caller);
    const prepare = (receiver: Receiver): object =>
      op === "fetch" ? fetcher(receiver, instance) : this.#callable(receiver);
    incoming.serve(host, () => {
      const admitted = instance.admit(host);
      return admitted instanceof Promise ? admitted.then(prepare) : prepare(admitted);
    });
  }

  #callable(receiver: Receiver): Receiver {
    if (receiver instanceof BaseClass || this.#model.worker.hasFlag("js_rpc")) return receiver;
    throw new TypeError(NO_RPC);
  }
}

/** A request's body may still be on its way, so other events can enter while the handler waits for it. */
function fetcher(receiver: Receiver, instance: Instance): object {
  if (typeof receiver["fetch"] !== "function") return {};
  return {
    fetch(request: Request): unknown {
      for (const name of request.body ? BODY_READERS : []) {
        const read = (): Promise<unknown> =>
          instance
            .resumeWhen("body", instance.inbound(), instance.input.bodies)
            .then(() => Request.prototype[name].call(request));
        Object.defineProperty(request, name, { value: read, writable: true, configurable: true });
      }
      return receiver["fetch"](request);
    },
  };
}
