// The standard API: a socket accepted with `accept()`, whose frames go to event listeners.

import type { Invocation } from "../../kernel/invocation.ts";
import { handleEvent } from "../objects/events.ts";
import { Instance, type Origin } from "../objects/instance.ts";
import type { Worker } from "../worker.ts";
import type { End, Frame, Handled, Holder } from "./end.ts";
import { repliesToClose } from "./hibernation.ts";

type Listener = ((this: unknown, event: Event) => unknown) | { handleEvent(event: Event): unknown };

const wrappers = new WeakMap<object, (event: Event) => void>();
/** What the listeners of each event being dispatched have returned or thrown. */
const outcomes = new WeakMap<Event, Promise<unknown>[]>();

/** The same listener, but such that an event is not over until the promise that it returns has settled. */
export function watched(listener: Listener | null | undefined): unknown {
  if (!listener) return listener;
  let wrapper = wrappers.get(listener);
  if (!wrapper) {
    wrapper = function (this: unknown, event) {
      const call = async (): Promise<unknown> =>
        typeof listener === "function" ? listener.call(this, event) : listener.handleEvent(event);
      const outcome = call();
      outcomes.get(event)?.push(outcome);
    };
    wrappers.set(listener, wrapper).set(wrapper, wrapper);
  }
  return wrapper;
}

export class Listeners implements Holder {
  readonly hibernates = false;
  readonly #acceptor: Invocation;
  readonly #handle: WebSocket;
  readonly #repliesToClose: boolean;

  constructor(end: End, handle: WebSocket, acceptor: Invocation, allowHalfOpen: boolean) {
    this.#acceptor = acceptor;
    this.#handle = handle;
    this.#repliesToClose = !allowHalfOpen && repliesToClose(acceptor.isolate.program as Worker);
    acceptor.pin(() => !end.isClosed && !end.hasGotClose);
    acceptor.whenDead(() => end.disconnect());
  }

  receive(end: End, frame: Frame, origin: Origin, handled: Handled): void {
    const acceptor = this.#acceptor;
    const instance = acceptor.gate instanceof Instance ? acceptor.gate : undefined;
    // In a plain Worker, the request that accepted the socket handles all that comes of it.
    const host = instance?.invoke(origin) ?? acceptor;
    const handler = async (): Promise<unknown> => {
      await instance?.admit(host);
      if (!("data" in frame) && this.#repliesToClose) end.echoClose(frame, origin);
      const event =
        "data" in frame
          ? new MessageEvent("message", { data: this.#dataOf(frame.data) })
          : new CloseEvent("close", frame);
      const returned: Promise<unknown>[] = [];
      outcomes.set(event, returned);
      this.#handle.dispatchEvent(event);
      return Promise.all(returned);
    };
    handleEvent(host, "WebSocket", handler, (succeeded) => {
      if (instance) host.answered = true;
      handled(succeeded);
    });
  }

  #dataOf(data: string | ArrayBuffer): any {
    return typeof data !== "string" && this.#handle.binaryType === "blob" ? new Blob([data]) : data;
  }
}
