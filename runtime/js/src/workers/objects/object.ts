// One object during a run: what outlasts its instances.

import { FAULT } from "../../kernel/faults.ts";
import type { Run } from "../../kernel/run.ts";
import { HibernatingSockets } from "../sockets/hibernation.ts";
import { Alarms } from "./alarms.ts";
import type { DurableObjectId } from "./ids.ts";
import { Instance, type Origin } from "./instance.ts";
import type { ObjectModel } from "./model.ts";
import type { Store } from "./store.ts";

export class DurableObject {
  readonly run: Run;
  readonly model: ObjectModel;
  /** As the log and the queries know it: its name, or without one, its id. */
  readonly label: string;
  readonly actor: string;
  readonly store: Store;
  readonly alarms: Alarms = new Alarms(this);
  id: DurableObjectId;
  #instance: Instance | undefined;
  #sockets: HibernatingSockets | undefined;

  constructor(run: Run, model: ObjectModel, id: DurableObjectId, label: string, store: Store) {
    this.run = run;
    this.model = model;
    this.id = id;
    this.label = label;
    this.actor = `${model.name}/${label}`;
    this.store = store;
  }

  get sockets(): HibernatingSockets {
    return (this.#sockets ??= new HibernatingSockets(this));
  }

  /** Its memory is out of the executor's sight, so all of its steps conflict. */
  touch(): void {
    this.run.touch(this.model.target, this.label, "write");
  }

  /** The instance that takes an event which arrives now. */
  wake(origin: Origin): Instance {
    this.touch();
    this.offerEviction(origin);
    return (this.#instance ??= new Instance(this));
  }

  /** Nothing can tell when in an idle spell the object was evicted, so the fault is offered as the spell ends. */
  offerEviction({ name }: Origin): void {
    const { run } = this;
    const instance = this.#instance;
    if (!instance || !run.mayOffer(FAULT.evict) || !instance.isIdle) return;
    const subject = { target: this.model.target, op: "idle", detail: this.label };
    if (!run.offerAt({ name, actor: this.actor }, subject, { object: this.label }, FAULT.evict)) return;
    instance.evict();
    // It wakes in a fresh isolate, or in the one that it had.
    const hasModuleState = !this.model.worker.bundle.stateless;
    if (hasModuleState && run.pick(run.point(name, subject), "isolate", 2) === 0) instance.isolate.lose(true);
  }

  /** Its instance is gone. A reset takes the hibernating sockets with it. */
  lose(isReset: boolean): void {
    this.touch();
    this.#instance = undefined;
    if (!isReset) return;
    this.#sockets?.disconnect();
    this.#sockets = undefined;
  }
}
