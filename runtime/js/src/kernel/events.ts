// The scenario's events in one run: when each may start, and how each ended.

import type { SoFar } from "../api/cloudflare/drives.ts";
import type { EventData } from "../api/data.ts";
import type { Row, RunEvent } from "../api/types.ts";
import type { Guard } from "./agenda.ts";
import { messageOf, ScenarioError } from "./errors.ts";
import type { Run } from "./run.ts";
import type { ScenarioEvent } from "./scenario.ts";

export class DrivenEvent<Data extends EventData = EventData> {
  readonly id: string;
  readonly data: Data;
  readonly listed: ScenarioEvent;
  /** What predicates see. A driver replaces it with what it sent, if that was computed or has a parsed form. */
  body: unknown;
  response: Row | undefined;
  /** Set once it is finished. Overtime may change it afterwards. */
  outcome: RunEvent["outcome"] | undefined;
  hasStarted = false;
  readonly #events: Events;

  constructor(events: Events, listed: ScenarioEvent) {
    this.#events = events;
    this.listed = listed;
    this.id = listed.id;
    this.data = listed.data as Data;
    this.body = typeof listed.data.body === "function" ? undefined : listed.data.body;
  }

  /** Whether its `after` and `atMs` let it start. */
  get isReleased(): boolean {
    const { run, byId } = this.#events;
    if (run.elapsedMs < (this.data.atMs ?? 0)) return false;
    for (const id of this.listed.after) {
      const earlier = byId.get(id);
      if (earlier && !earlier.outcome) return false;
    }
    return true;
  }

  /** Whether an attempt could start now: there is a free slot, and for the first attempt, its time and turn have come. */
  get mayStart(): boolean {
    const events = this.#events;
    return events.hasFreeSlot && (this.hasStarted || (events.isNext(this) && this.isReleased));
  }

  /** Adds the step that starts attempt number `attempt`, after `delayMs`. The step takes a slot, for `body` to free. */
  schedule(attempt: number, delayMs: number, body: (name: string) => void, when?: Guard): void {
    const { run } = this.#events;
    const name = `${this.id}#${attempt}`;
    run.after(delayMs, {
      address: run.point(name, { target: this.listed.drive.drive, op: "deliver" }).index("start"),
      thread: this.id,
      startsEvent: attempt === 1,
      silent: true,
      when: () => this.mayStart && (!when || when()),
      run: () => {
        this.hasStarted = true;
        this.#events.takeSlot();
        body(name);
      },
    });
  }

  finish(outcome: RunEvent["outcome"]): void {
    this.hasStarted = true;
    this.outcome = outcome;
    this.#events.run.touch("events", undefined, "add");
  }

  view(): RunEvent {
    const { id, body, outcome = "gave_up", response } = this;
    return response ? { id, body, outcome, response } : { id, body, outcome };
  }
}

export class Events {
  readonly run: Run;
  /** In the order listed, without those that were dropped. */
  readonly all: DrivenEvent[] = [];
  readonly byId = new Map<string, DrivenEvent>();
  /** With one slot, the order in which they start. */
  readonly #order: DrivenEvent[] | undefined;
  readonly #slotsAreScarce: boolean;
  #next = 0;
  #freeSlots: number;

  constructor(run: Run, dropped: readonly string[]) {
    const { events, startOrder, bounds } = run.world.scenario;
    this.run = run;
    this.#freeSlots = bounds.maxConcurrentInvocations;
    for (const listed of events) {
      if (dropped.includes(listed.id) || (listed.within !== undefined && !this.byId.has(listed.within))) continue;
      const event = new DrivenEvent(this, listed);
      this.all.push(event);
      this.byId.set(event.id, event);
      if (listed.data.atMs) run.agenda.addAt(listed.data.atMs);
    }
    this.#slotsAreScarce = this.all.length > this.#freeSlots;
    if (this.#freeSlots === 1)
      this.#order = startOrder.map((id) => this.byId.get(id)).filter((event) => event !== undefined);
  }

  get hasFreeSlot(): boolean {
    return this.#freeSlots > 0;
  }

  /** Whether first attempts start in a fixed order. */
  get areOrdered(): boolean {
    return this.#order !== undefined;
  }

  takeSlot(): void {
    this.#freeSlots--;
    if (this.#slotsAreScarce) this.run.touch("slots", undefined, "write");
  }

  freeSlot(): void {
    this.#freeSlots++;
    if (this.#slotsAreScarce) this.run.touch("slots", undefined, "add");
  }

  /** Whether all that must start before `event` has started, or is among `together`. */
  isNext(event: DrivenEvent, together?: readonly DrivenEvent[]): boolean {
    const order = this.#order;
    if (!order) return true;
    while (order[this.#next]?.hasStarted) this.#next++;
    let position = this.#next;
    while (together?.includes(order[position]!)) position++;
    return order[position] === event;
  }

  /** Takes an event out of the run, as if shrinking had dropped it. */
  withdraw(event: DrivenEvent): void {
    this.all.splice(this.all.indexOf(event), 1);
    this.byId.delete(event.id);
  }

  /** Lets `later` start just before `earlier`. */
  overtake(later: DrivenEvent, earlier: DrivenEvent): void {
    const order = this.#order;
    if (!order) return;
    order.splice(order.indexOf(later), 1);
    order.splice(order.indexOf(earlier), 0, later);
  }

  /** The value of a field that may be `Computed`. */
  compute<T>(event: DrivenEvent, field: string, value: T | ((soFar: SoFar) => T)): T {
    if (typeof value !== "function") return value;
    const { run, all } = this;
    const soFar: SoFar = {
      get finished() {
        run.touch("events", undefined, "read");
        return Object.fromEntries(all.filter((other) => other.outcome).map((other) => [other.id, other.view()]));
      },
      get nowMs() {
        return run.nowMs();
      },
    };
    try {
      return (value as (soFar: SoFar) => T)(soFar);
    } catch (error) {
      throw new UncomputableEvent(`the ${field} of ${event.id} throws: ${messageOf(error)}`, { cause: error });
    }
  }
}

/** A `Computed` field threw, as it may when the answer that it builds on never came. */
export class UncomputableEvent extends ScenarioError {}
