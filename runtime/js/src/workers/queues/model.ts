// One queue: the messages that wait in it, how they group into batches, and what becomes of each afterwards.

import { EPOCH_MS } from "../../api/epoch.ts";
import type { QueueConsumer } from "../../generated/wrangler.ts";
import type { Point } from "../../kernel/addresses.ts";
import type { Step } from "../../kernel/agenda.ts";
import type { DrivenEvent } from "../../kernel/events.ts";
import { FAULT } from "../../kernel/faults.ts";
import type { Invocation } from "../../kernel/invocation.ts";
import type { Logged } from "../../kernel/log.ts";
import type { Model } from "../../kernel/model.ts";
import type { Run } from "../../kernel/run.ts";
import type { Worker } from "../worker.ts";
import type { Body } from "./body.ts";
import { deliver } from "./consumer.ts";

export interface Message {
  readonly id: string;
  /** What its invocations are named after. A dead letter keeps its id, and gets a new name. */
  readonly name: string;
  readonly body: Body;
  readonly sentAtMs: number;
  /** Reading its timestamp reads the clock as of this turn. */
  readonly sentInTurn: number;
  readonly event: DrivenEvent | undefined;
  /** Deliveries so far, duplicates included. */
  attempts: number;
  retries: number;
  readyAtMs: number;
  step: Step | undefined;
}

export interface Consumer {
  readonly worker: Worker;
  readonly settings: QueueConsumer;
  readonly deadLetters: QueueModel | undefined;
}

/** What a consumer decided for a message. An acknowledgement carries its entry in the log. */
export type Decision =
  | { readonly acked: Logged }
  | { readonly acked?: undefined; readonly delaySeconds: number | undefined };

export const argsOf = ({ id, body }: Message): { messageId: string; body: unknown } => ({
  messageId: id,
  body: body.logged,
});

export class QueueModel implements Model {
  readonly name: string;
  readonly target: string;
  readonly targets: readonly string[];
  readonly assumptions = [
    "Queues deliver each message at least once, in batches of any size up to the consumer's limit, and in order unless `reorder` strikes.",
    "A queue send that resolved is durable, a batch is sent whole or not at all, and an ack() that was called survives a crash.",
  ];
  consumer: Consumer | undefined;
  #run!: Run;
  /** In the order of delivery. */
  #waiting: Message[] = [];
  #batchesInFlight = 0;
  readonly #sentBy = new Map<string, number>();

  constructor(name: string) {
    this.name = name;
    this.target = `Queue:${name}`;
    this.targets = [this.target];
  }

  reset(run: Run): void {
    this.#run = run;
    this.#waiting = [];
    this.#batchesInFlight = 0;
    if (this.#sentBy.size > 0) this.#sentBy.clear();
  }

  /** Numbered within the event that began it all, so that other events do not change it: `req-1/orders-2`. */
  nextId(sender: Invocation): string {
    const [origin = ""] = sender.name.split(/[#/]/, 1);
    const number = (this.#sentBy.get(origin) ?? 0) + 1;
    this.#sentBy.set(origin, number);
    this.#run.touch(`${this.target} ids`, origin, "write");
    return `${origin}/${this.name}-${number}`;
  }

  metrics(): { backlogCount: number; backlogBytes: number; oldestMessageTimestamp: Date | undefined } {
    const [oldest] = this.#waiting;
    this.#run.touch(this.target, undefined, "read");
    return {
      backlogCount: this.#waiting.length,
      backlogBytes: this.#waiting.reduce((sum, { body }) => sum + body.sizeBytes, 0),
      oldestMessageTimestamp: oldest && new Date(EPOCH_MS + oldest.sentAtMs),
    };
  }

  drive(event: DrivenEvent, body: Body): void {
    this.#enqueue(
      {
        id: event.id,
        name: event.id,
        body,
        sentAtMs: event.data.atMs ?? 0,
        sentInTurn: -1,
        event,
        attempts: 0,
        retries: 0,
        readyAtMs: 0,
        step: undefined,
      },
      0,
    );
  }

  accept(id: string, name: string, body: Body, delayMs: number): void {
    if (!this.consumer) return;
    this.#enqueue(
      {
        id,
        name,
        body,
        sentAtMs: this.#run.elapsedMs,
        sentInTurn: this.#run.chooser.turn,
        event: undefined,
        attempts: 0,
        retries: 0,
        readyAtMs: 0,
        step: undefined,
      },
      delayMs,
    );
  }

  #enqueue(message: Message, delayMs: number): void {
    const run = this.#run;
    run.touch(this.target, undefined, "write");
    message.readyAtMs = run.elapsedMs + delayMs;
    this.#waiting.push(message);
    this.#schedule(message, delayMs);
  }

  #schedule(message: Message, delayMs: number): void {
    const name = `${message.name}#${message.attempts + 1}`;
    const point = this.#run.point(name, { target: this.target, op: "deliver" });
    message.step = this.#run.after(delayMs, {
      address: point.index("start"),
      thread: message.name,
      startsEvent: message.event !== undefined && message.attempts === 0,
      silent: true,
      when: () => this.#mayLead(message),
      run: () => this.#start(message, name, point),
    });
  }

  #isFreshlySent = (message: Message): boolean =>
    !message.event && message.attempts === 0 && message.readyAtMs <= this.#run.elapsedMs;

  /** Whether a batch could start with this message. One that is being delivered again can come at any time. */
  #mayLead(message: Message): boolean {
    if (this.#batchesInFlight >= (this.consumer!.settings.maxConcurrency ?? Infinity)) return false;
    if (message.event) return message.event.mayStart;
    return message.attempts > 0 || this.#waiting.find(this.#isFreshlySent) === message;
  }

  #start(first: Message, name: string, point: Point): void {
    const run = this.#run;
    run.touch(this.target, undefined, "write");
    if (this.#isOvertaken(first, name)) return this.#schedule(first, 0);
    const possible = this.#largestBatch(first);
    const batch = possible.slice(0, 1 + run.pick(point, "batch", possible.length));
    this.#waiting = this.#waiting.filter((message) => !batch.includes(message));
    for (const message of batch) {
      if (message !== first) run.agenda.cancel(message.step!);
      if (message.event) message.event.hasStarted = true;
      message.attempts++;
    }
    const holdsSlot = batch.some((message) => message.event);
    if (holdsSlot) run.events.takeSlot();
    this.#batchesInFlight++;
    deliver(run, this, name, batch, (decisions) => {
      if (holdsSlot) run.events.freeSlot();
      this.#batchesInFlight--;
      run.touch(this.target, undefined, "write");
      for (const message of batch) this.#settle(message, decisions.get(message)!, name);
    });
  }

  /** Offers `reorder`, where the order is not free already. */
  #isOvertaken(first: Message, name: string): boolean {
    const run = this.#run;
    if (first.attempts > 0 || !run.mayOffer(FAULT.reorder) || (first.event && !run.events.areOrdered)) return false;
    const isRival = (other: Message): boolean =>
      first.event ? other.attempts === 0 && other.event?.isReleased === true : this.#isFreshlySent(other);
    const later = this.#waiting.filter((other) => other !== first && isRival(other));
    const subject = { target: this.target, op: "reorder" };
    if (
      later.length === 0 ||
      !run.offerAt({ name }, { target: this.target, op: "deliver", detail: first.id }, argsOf(first), FAULT.reorder)
    )
      return false;
    const overtaker = later[run.pick(run.point(name, subject), "overtaker", later.length)]!;
    this.#waiting.splice(this.#waiting.indexOf(overtaker), 1);
    this.#waiting.splice(this.#waiting.indexOf(first), 0, overtaker);
    if (first.event) run.events.overtake(overtaker.event!, first.event);
    return true;
  }

  #largestBatch(first: Message): Message[] {
    const { events, elapsedMs } = this.#run;
    const batch = [first];
    const starting = first.event ? [first.event] : [];
    for (const message of this.#waiting) {
      if (batch.length >= this.consumer!.settings.maxBatchSize) break;
      const { event } = message;
      if (message === first || message.readyAtMs > elapsedMs) continue;
      if (event && !(events.hasFreeSlot && (event.hasStarted || (event.isReleased && events.isNext(event, starting)))))
        continue;
      batch.push(message);
      if (event) starting.push(event);
    }
    return batch;
  }

  #settle(message: Message, decision: Decision, invocation: string): void {
    const run = this.#run;
    const { event } = message;
    const { settings, deadLetters } = this.consumer!;
    if (decision.acked) {
      event?.finish("done");
      if (!run.mayOffer(FAULT.duplicate)) return;
      const ack = { target: this.target, op: "ack", detail: message.id, payload: { args: argsOf(message) } };
      if (!run.offer(run.point(invocation, ack), "duplicate", ack, FAULT.duplicate)) return;
      run.logFault(decision.acked, "duplicate", { args: argsOf(message) });
      return this.#enqueue(message, 0);
    }
    const retry = (): void => {
      message.retries++;
      this.#enqueue(message, 1000 * (decision.delaySeconds ?? settings.retryDelay));
    };
    const exhausted = message.retries >= settings.maxRetries;
    if (!exhausted && (message.retries < run.world.scenario.bounds.maxRedeliveries || run.inOvertime)) return retry();
    event?.finish(event.outcome ?? "gave_up");
    if (!exhausted) return run.stopAtBound({ resume: retry });
    run.record({ name: invocation }, { target: this.target, op: "dead_letter" }, argsOf(message), {
      effective: true,
      queue: deadLetters?.name ?? null,
    });
    deadLetters?.accept(message.id, `${message.name}/${deadLetters.name}`, message.body, 0);
  }
}
