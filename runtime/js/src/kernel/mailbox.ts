// What message queues have in common: the messages that wait, the order in which they go, and how they form batches.

import type { Point } from "./addresses.ts";
import type { Step } from "./agenda.ts";
import type { DrivenEvent } from "./events.ts";
import { FAULT } from "./faults.ts";
import type { Invocation } from "./invocation.ts";
import type { Logged } from "./log.ts";
import type { Model } from "./model.ts";
import type { Run } from "./run.ts";

export interface Envelope {
  readonly id: string;
  /** What its invocations are named after. A dead letter keeps its id, and gets a new name. */
  readonly name: string;
  readonly event: DrivenEvent | undefined;
  /** Deliveries so far, duplicates included. */
  attempts: number;
  retries: number;
  readyAtMs: number;
  step: Step | undefined;
}

export interface Limits {
  readonly maxBatchSize: number;
  readonly maxConcurrency: number;
}

export abstract class Mailbox<Message extends Envelope> implements Model {
  readonly name: string;
  readonly target: string;
  readonly targets: readonly string[];
  abstract readonly assumptions: readonly string[];
  protected run!: Run;
  /** In the order of delivery. */
  protected waiting: Message[] = [];
  #batchesInFlight = 0;
  readonly #sentBy = new Map<string, number>();

  constructor(service: string, name: string) {
    this.name = name;
    this.target = `${service}:${name}`;
    this.targets = [this.target];
  }

  protected abstract readonly limits: Limits;
  /** How the log shows a message. */
  protected abstract argsOf(message: Message): unknown;
  /** Starts the invocation `name`, and calls `done` once the batch is no longer in flight. */
  protected abstract deliver(name: string, batch: Message[], done: () => void): void;

  /** Whether the message has to wait for one that is not in `batch`. */
  protected isHeldBack(_message: Message, _batch: readonly Message[]): boolean {
    return false;
  }

  reset(run: Run): void {
    this.run = run;
    this.waiting = [];
    this.#batchesInFlight = 0;
    if (this.#sentBy.size > 0) this.#sentBy.clear();
  }

  /** `removal` is the entry by which the consumer was done with the message. */
  protected offerDuplicate(message: Message, removal: Logged, invocation: string): void {
    const { run } = this;
    if (!run.mayOffer(FAULT.duplicate)) return;
    const args = this.argsOf(message);
    const call = { target: this.target, op: removal.op, detail: message.id, payload: { args } };
    if (!run.offer(run.point(invocation, call), "duplicate", call, FAULT.duplicate)) return;
    run.logFault(removal, "duplicate", { args });
    this.enqueue(message, 0);
  }

  /** Numbered within the event that began it all, so that other events do not change it: `req-1/orders-2`. */
  nextId(sender: Invocation): string {
    const [origin = ""] = sender.name.split(/[#/]/, 1);
    const number = (this.#sentBy.get(origin) ?? 0) + 1;
    this.#sentBy.set(origin, number);
    this.run.touch(`${this.target} ids`, origin, "write");
    return `${origin}/${this.name}-${number}`;
  }

  protected enqueue(message: Message, delayMs: number): void {
    const run = this.run;
    run.touch(this.target, undefined, "write");
    message.readyAtMs = run.elapsedMs + delayMs;
    this.waiting.push(message);
    this.#schedule(message, delayMs);
  }

  #schedule(message: Message, delayMs: number): void {
    const name = `${message.name}#${message.attempts + 1}`;
    const point = this.run.point(name, { target: this.target, op: "deliver" });
    message.step = this.run.after(delayMs, {
      address: point.index("start"),
      thread: message.name,
      startsEvent: message.event !== undefined && message.attempts === 0,
      silent: true,
      when: () => this.#mayLead(message),
      run: () => this.#start(message, name, point),
    });
  }

  #isFreshlySent = (message: Message): boolean =>
    !message.event && message.attempts === 0 && message.readyAtMs <= this.run.elapsedMs;

  /** Whether a batch could start with this message. One that is being delivered again can come at any time. */
  #mayLead(message: Message): boolean {
    if (this.#batchesInFlight >= this.limits.maxConcurrency || this.isHeldBack(message, [])) return false;
    if (message.event) return message.event.mayStart;
    return message.attempts > 0 || this.waiting.find(this.#isFreshlySent) === message;
  }

  #start(first: Message, name: string, point: Point): void {
    const run = this.run;
    run.touch(this.target, undefined, "write");
    if (this.#isOvertaken(first, name)) return this.#schedule(first, 0);
    const possible = this.#largestBatch(first);
    const batch = possible.slice(0, 1 + run.pick(point, "batch", possible.length));
    this.waiting = this.waiting.filter((message) => !batch.includes(message));
    for (const message of batch) {
      if (message !== first) run.agenda.cancel(message.step!);
      if (message.event) message.event.hasStarted = true;
      message.attempts++;
    }
    const holdsSlot = batch.some((message) => message.event);
    if (holdsSlot) run.events.takeSlot();
    this.#batchesInFlight++;
    this.deliver(name, batch, () => {
      if (holdsSlot) run.events.freeSlot();
      this.#batchesInFlight--;
      run.touch(this.target, undefined, "write");
    });
  }

  /** Offers `reorder`, where the order is not free already. */
  #isOvertaken(first: Message, name: string): boolean {
    const run = this.run;
    if (first.attempts > 0 || !run.mayOffer(FAULT.reorder) || (first.event && !run.events.areOrdered)) return false;
    const isRival = (other: Message): boolean =>
      first.event ? other.attempts === 0 && other.event?.isReleased === true : this.#isFreshlySent(other);
    const later = this.waiting.filter((other) => other !== first && isRival(other) && !this.isHeldBack(other, []));
    const subject = { target: this.target, op: "reorder" };
    if (
      later.length === 0 ||
      !run.offerAt(
        { name },
        { target: this.target, op: "deliver", detail: first.id },
        this.argsOf(first),
        FAULT.reorder,
      )
    )
      return false;
    const overtaker = later[run.pick(run.point(name, subject), "overtaker", later.length)]!;
    this.waiting.splice(this.waiting.indexOf(overtaker), 1);
    this.waiting.splice(this.waiting.indexOf(first), 0, overtaker);
    if (first.event) run.events.overtake(overtaker.event!, first.event);
    return true;
  }

  #largestBatch(first: Message): Message[] {
    const { events, elapsedMs } = this.run;
    const batch = [first];
    const starting = first.event ? [first.event] : [];
    for (const message of this.waiting) {
      if (batch.length >= this.limits.maxBatchSize) break;
      const { event } = message;
      if (message === first || message.readyAtMs > elapsedMs || this.isHeldBack(message, batch)) continue;
      if (event && !(events.hasFreeSlot && (event.hasStarted || (event.isReleased && events.isNext(event, starting)))))
        continue;
      batch.push(message);
      if (event) starting.push(event);
    }
    return batch;
  }
}
