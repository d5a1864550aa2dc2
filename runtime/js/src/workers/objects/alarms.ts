// Fires an object's alarm in virtual time, and retries it as the platform does.

import { EPOCH_MS } from "../../api/epoch.ts";
import type { Step } from "../../kernel/agenda.ts";
import { FAULT } from "../../kernel/faults.ts";
import type { Invocation } from "../../kernel/invocation.ts";
import type { Logged } from "../../kernel/log.ts";
import { BACKGROUND_LIMIT_MS } from "../worker.ts";
import { handleEvent } from "./events.ts";
import type { Instance } from "./instance.ts";
import type { DurableObject } from "./object.ts";
import type { Alarm } from "./store.ts";

const MAX_RETRIES = 6;
const FIRST_RETRY_MS = 2000;
const MAX_OVERTIME_ALARMS = 100;

/** One try at running the handler for an alarm. */
interface Delivery {
  readonly alarm: Alarm;
  /** The alarm that storage must still hold. It differs from `alarm` for a duplicate. */
  readonly stored: Alarm | undefined;
  readonly attempt: number;
  /** Failures that count against the limit. A crash is not one. */
  readonly retryCount: number;
}

export class Alarms {
  /** The alarm whose handler is running. `getAlarm()` does not show it. */
  running: Alarm | undefined;
  readonly #object: DurableObject;
  #next: { readonly delivery: Delivery; readonly step: Step } | undefined;
  #isBusy = false;
  #fired = 0;
  #isStopped = false;

  constructor(object: DurableObject) {
    this.#object = object;
  }

  /** Brings the schedule into line with what is durable in storage. */
  follow(): void {
    const { run, store } = this.#object;
    const { alarm } = store;
    if (this.#isBusy || this.#isStopped || (this.#next ? this.#next.delivery.stored === alarm : !alarm)) return;
    if (this.#next) run.agenda.cancel(this.#next.step);
    this.#next = undefined;
    if (alarm)
      this.#schedule({ alarm, stored: alarm, attempt: 1, retryCount: 0 }, alarm.atMs - EPOCH_MS - run.elapsedMs);
  }

  #schedule(delivery: Delivery, delayMs: number): void {
    const { run, actor, model } = this.#object;
    const thread = `${actor}.alarm-${this.#fired + (delivery.attempt === 1 ? 1 : 0)}`;
    const name = `${thread}#${delivery.attempt}`;
    const address = run.point(name, { target: model.target, op: "deliver" }).index("start");
    const step = run.after(Math.max(0, delayMs), {
      address,
      thread,
      silent: true,
      run: () => this.#fire(delivery, name, thread),
    });
    this.#next = { delivery, step };
  }

  #fire(delivery: Delivery, name: string, thread: string): void {
    const object = this.#object;
    object.touch();
    this.#next = undefined;
    // A change that is not durable yet: `follow` is called again once it is, or once it is lost.
    if (object.store.alarm !== delivery.stored || (delivery.attempt === 1 && !this.#isWithinBounds())) return;
    if (delivery.attempt === 1) this.#fired++;
    this.#isBusy = true;
    const { run, model, label, store } = object;
    const instance = object.wake({ name, thread });
    const host = instance.invoke({ name, thread });
    const { alarm, retryCount } = delivery;
    const info = { isRetry: retryCount > 0, retryCount, scheduledTime: alarm.atMs };
    host.expiresAtMs = run.elapsedMs + BACKGROUND_LIMIT_MS;
    run.tick();
    let call: Logged | undefined;
    const handler = async (): Promise<void> => {
      const receiver = await instance.admit(host);
      // The constructor has run by now, and may have replaced the alarm.
      if (store.alarm !== delivery.stored) return;
      call = run.append(
        host,
        "call",
        { target: model.target, op: "alarm" },
        { payload: { args: { object: label, args: [info] } } },
      );
      this.running = alarm;
      await receiver["alarm"]?.({ ...info });
    };
    handleEvent(host, model.target, handler, (succeeded) => {
      const wasTooLong = run.elapsedMs > host.expiresAtMs;
      host.answered = true;
      host.expiresAtMs = Infinity;
      this.running = undefined;
      this.#isBusy = false;
      if (!succeeded) this.#failed(delivery, instance, wasTooLong);
      else if (call) this.#succeeded(delivery, host, call);
      this.follow();
    });
  }

  #succeeded(delivery: Delivery, host: Invocation, call: Logged): void {
    const { run, store } = this.#object;
    run.append(host, "result", call, { payload: { args: call.payload.args, result: { value: undefined } } }, call);
    if (store.alarm === delivery.alarm) store.alarm = undefined;
    const fault = run.offer(run.point(host.name, call), "", call, FAULT.duplicate);
    if (!fault) return;
    run.logFault(call, fault);
    this.#schedule({ ...delivery, stored: store.alarm, attempt: delivery.attempt + 1 }, 0);
  }

  #failed({ alarm, attempt, retryCount }: Delivery, instance: Instance, wasTooLong: boolean): void {
    const { store } = this.#object;
    // An alarm that was set since takes the place of any retry.
    if (store.alarm !== alarm) return;
    const counts = !instance.isOver || instance.wasAborted || wasTooLong;
    if (!instance.retriesAlarm || (counts && retryCount === MAX_RETRIES)) return void (store.alarm = undefined);
    const retry = { alarm, stored: alarm, attempt: attempt + 1, retryCount: retryCount + (counts ? 1 : 0) };
    this.#schedule(retry, FIRST_RETRY_MS * 2 ** retryCount);
  }

  #isWithinBounds(): boolean {
    const { run, model } = this.#object;
    if (this.#fired < model.alarmsPerObject) return true;
    run.cutShort = true;
    run.touch("events", undefined, "read");
    // Overtime cannot wait for the end of the run while events are to come, or they would find the alarm late.
    const goesOn = run.inOvertime || (run.wantsOvertime && run.events.all.some((event) => !event.outcome));
    if (goesOn && this.#fired < model.alarmsPerObject + MAX_OVERTIME_ALARMS) return true;
    this.#isStopped = true;
    run.stopAtBound({
      resume: () => {
        this.#isStopped = false;
        this.follow();
      },
    });
    return false;
  }
}
