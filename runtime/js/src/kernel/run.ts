import { EPOCH_MS } from "../api/epoch.ts";
import type {
  ConsoleLine,
  Decision,
  FaultKind,
  Mode,
  Plan,
  Settings,
  Unsupported,
  UnsupportedCause,
} from "../generated/protocol.ts";
import type { Addresses, Point, Subject } from "./addresses.ts";
import { Agenda, type Step } from "./agenda.ts";
import { Chooser } from "./chooser.ts";
import { Events } from "./events.ts";
import type { Footprints } from "./footprints.ts";
import type { Invocation } from "./invocation.ts";

import type { Isolate } from "./isolate.ts";
import type { Author, Logged, Selectable } from "./log.ts";
import type { World } from "./model.ts";
import { Random } from "./random.ts";
import { matchesCall } from "./select.ts";

const MAX_TURNS = 50_000;

/** What a run is given. */
export interface RunContext {
  readonly world: World;
  readonly addresses: Addresses;
  readonly settings: Settings;
  /** Runs in different lanes overlap in time. */
  readonly lane: number;
  /** Told just before an effect takes effect. */
  beforeEffect?(run: Run, call: Logged): void;
}

interface Overtime {
  resume(): void;
  abandon?(): void;
}

/** One execution of the scenario, under one plan. */
export class Run {
  readonly world: World;
  readonly settings: Settings;
  readonly context: RunContext;
  readonly chooser: Chooser;
  readonly agenda = new Agenda();
  readonly events: Events;
  readonly footprints: Footprints | undefined;
  readonly log: Logged[] = [];
  readonly invocations: Invocation[] = [];
  readonly decisions: Decision[] = [];
  readonly console: ConsoleLine[] = [];
  /** The owner of the step in progress. */
  turnOwner: Invocation | undefined;
  /** The plan asks for the run to go on where a bound stops it. */
  readonly wantsOvertime: boolean;
  /** The bounds on redeliveries and alarms have been lifted, and there are no more faults. */
  inOvertime = false;
  cutShort = false;
  clockWasRead = false;
  isOver = false;
  unsupported: Unsupported | undefined;

  readonly #streams = new Map<string, Random>();
  #overtime: Overtime[] = [];
  #atTurnEnd: (() => void)[] = [];
  #stirred = false;
  #jumped = false;
  #failure: { readonly error: unknown } | undefined;

  constructor(context: RunContext, plan: Plan, footprints: Footprints | undefined) {
    this.context = context;
    this.world = context.world;
    this.settings = context.settings;
    this.chooser = new Chooser(plan, context.settings.maxFaults);
    this.footprints = footprints;
    this.wantsOvertime = plan.overtime;
    this.events = new Events(this, plan.dropped);
  }

  /** Virtual time since the run began. For what the Worker can observe, use `nowMs`. */
  get elapsedMs(): number {
    return this.agenda.elapsedMs;
  }

  /** The virtual `Date.now()`. Reading it makes the order of other effects matter. */
  nowMs(): number {
    this.clockWasRead = true;
    this.touch("clock", undefined, "read");
    return EPOCH_MS + this.agenda.elapsedMs;
  }

  /** The millisecond that each effect takes. */
  tick(): void {
    this.agenda.elapsedMs++;
    this.touch("clock", undefined, "add");
  }

  /** A random stream that depends only on the seed and its name. */
  random(name: string): Random {
    let stream = this.#streams.get(name);
    if (!stream) this.#streams.set(name, (stream = new Random(`${this.settings.seed}/${name}`)));
    return stream;
  }

  /** Notes that this turn used shared state. With no `key`, all of the resource. */
  touch(resource: string, key: string | undefined, mode: Mode): void {
    this.footprints?.add(this.chooser.turn, resource, key, mode);
  }

  /** A new address, for steps, offers and picks. Each of its phases can be used once. */
  point(invocation: string, subject: Subject): Point {
    return this.context.addresses.next(this.context.lane, invocation, subject);
  }

  /** Adds a step after a wait in virtual time. */
  after(delayMs: number, step: Step): Step {
    if (delayMs > 0) this.touch("clock", undefined, "read");
    this.agenda.addAt(this.agenda.elapsedMs + delayMs, step);
    return step;
  }

  /** A free choice of a number below `count`. The plain choice is 0. */
  pick(point: Point, phase: string, count: number): number {
    return count > 1 && !this.inOvertime ? this.chooser.pick(point.index(phase), count) : 0;
  }

  /** Whether any of these faults could still be injected, for callers who have to work out whether one applies. */
  mayOffer(mask: number): boolean {
    return this.chooser.faultsLeft > 0 && (mask & this.world.scenario.faultMask) !== 0;
  }

  /** Offers the faults in `mask` at a call, as far as the bounds allow. The caller carries out and logs the one chosen. */
  offer(point: Point, phase: string, call: Subject & Selectable, mask: number): FaultKind | undefined {
    const allowed = this.allowedAt(call, mask);
    return allowed === 0 ? undefined : this.chooser.fault(point.index(phase), allowed);
  }

  /** Those of the faults in `mask` that the bounds allow at a call. */
  allowedAt(call: Subject & Selectable, mask: number): number {
    if (!this.mayOffer(mask)) return 0;
    const { faultMask, faultSites } = this.world.scenario;
    const here =
      faultSites?.reduce((sum, site) => (matchesCall(site.selector, call) ? sum | site.mask : sum), 0) ?? faultMask;
    return mask & faultMask & here;
  }

  /** Offers faults where the Worker makes no call, as at an eviction. It logs the one chosen, with a call to hang it on. */
  offerAt(author: Author, subject: Subject, args: unknown, mask: number): FaultKind | undefined {
    const point = this.point(author.name, subject);
    const call = { target: subject.target, op: subject.op, payload: { args } };
    const fault = this.offer(point, "", call, mask);
    if (fault) this.logFault(this.append(author, "call", subject, call), fault);
    return fault;
  }

  append(author: Author, kind: Logged["kind"], { target, op }: Subject, content: Selectable, call?: Logged): Logged {
    const entry: Logged = {
      seq: this.log.length,
      invocation: author.name,
      kind,
      target,
      op,
      atMs: this.agenda.elapsedMs,
      payload: content.payload,
      facets: content.facets,
      parts: content.parts,
      repeat: content.repeat,
      actor: author.actor,
      turn: this.chooser.turn,
      call,
      site: undefined,
      stale: false,
    };
    this.log.push(entry);
    return entry;
  }

  /** Logs a call and its result, for something that can meet no fault. */
  record(author: Author, subject: Subject, args: unknown, result: unknown): Logged {
    const call = this.append(author, "call", subject, { payload: { args } });
    return this.append(author, "result", subject, { payload: { args, result } }, call);
  }

  /** Logs something for the reader of a trace, such as a delivery. Selectors pass over it by default. */
  note(author: Author, subject: Subject, args: unknown): Logged {
    return this.append(author, "snapshot", subject, { payload: { args } });
  }

  logFault(call: Logged, fault: FaultKind, details?: object): void {
    this.append({ name: call.invocation, actor: call.actor }, "fault", call, { payload: { fault, ...details } }, call);
  }

  /** Whether something that has been redelivered `times` may be once more. If not, call `stopAtBound`. */
  mayRedeliver(times: number): boolean {
    if (times < this.world.scenario.bounds.maxRedeliveries || this.inOvertime) return true;
    this.cutShort = true;
    // Overtime cannot wait for the end of the run while events are to come: they would get ahead of the redelivery.
    return this.wantsOvertime && this.events.all.some((event) => !event.hasStarted);
  }

  /**
   * A bound stops something that the platform would do. If the plan asks for overtime, `resume` is called where the run
   * would have ended. Otherwise `abandon` is.
   */
  stopAtBound(overtime: Overtime): void {
    this.cutShort = true;
    this.#overtime.push(overtime);
  }

  /** The Worker's code is about to run for this invocation. */
  resume(invocation: Invocation): void {
    this.#stirred = true;
    this.turnOwner = invocation;
    invocation.isolate.activate();
    invocation.isolate.touch();
    invocation.gate?.resumed?.();
  }

  /** Calls back once this turn's code is quiet, before the next turn is chosen. It must run none of the Worker's code. */
  atTurnEnd(callback: () => void): void {
    this.#atTurnEnd.push(callback);
  }

  /** Ends the run as one that the models cannot vouch for. */
  giveUp(cause: UnsupportedCause, reason: string, site?: string): void {
    if (!this.isOver) this.unsupported ??= { cause, reason, site };
  }

  /** Ends the whole check with an error, from code whose exceptions the Worker could catch. */
  fail(error: unknown): void {
    this.#failure ??= { error };
  }

  /** Takes turns until the Worker's code has to run, and then returns true; or until the run is over. */
  proceed(): boolean {
    while (!this.#failure && !this.unsupported && this.#advance()) {
      if (!this.#stirred) continue;
      this.#stirred = false;
      return true;
    }
    this.isOver = true;
    this.turnOwner = undefined;
    if (this.#failure) throw this.#failure.error;
    return false;
  }

  #advance(): boolean {
    while (this.#atTurnEnd.length > 0) this.#atTurnEnd.shift()!();
    const enabled = this.agenda.enabled();
    if (enabled.length === 0) return this.#unblock();
    if (this.chooser.turn >= MAX_TURNS) {
      this.giveUp(
        "no_progress",
        `${this.turnOwner?.name ?? enabled[0]!.thread} is still going after ${MAX_TURNS} effects and timers`,
        this.#lastSite(),
      );
      return false;
    }
    const step = enabled[this.chooser.take(enabled.map(addressOf), this.agenda.mustYield)]!;
    this.agenda.take(step);
    this.turnOwner = step.owner;
    if (this.#jumped) this.touch("*", undefined, "write");
    this.#jumped = false;
    if (!step.silent) {
      this.#stirred = true;
      if (step.owner) this.resume(step.owner);
    } else {
      step.owner?.gate?.resumed?.();
    }
    step.run();
    return true;
  }

  /** Nothing can move. Returns whether there is a way on. */
  #unblock(): boolean {
    const waiting = this.invocations.filter((invocation) => !invocation.isDead && !invocation.answered);
    const timeIsUp = !this.agenda.hasAlarms;
    // An actor, or whoever holds a socket, may be waiting for an alarm or for an event that is still to come.
    const orphan = waiting.findLast(
      ({ isolate, pending, gate, isPinned }) =>
        isolate.hasLostWork && pending === 0 && (timeIsUp || (!gate && !isPinned && this.#isIdle(isolate))),
    );
    if (orphan) orphan.die("orphaned");
    if (orphan || this.agenda.jump()) return (this.#jumped = true);

    const stuck = waiting.findLast((invocation) => invocation.pending === 0) ?? waiting[0];
    const unfinished = stuck?.name ?? this.events.all.find((event) => !event.outcome)?.id;
    // What is stuck may be waiting for something that a bound has stopped.
    if (unfinished !== undefined && (this.#overtime.length === 0 || this.inOvertime)) {
      this.giveUp(
        "no_progress",
        `${unfinished} waits for something that nothing will ever do`,
        this.#lastSite(stuck?.name),
      );
      return false;
    }

    const stopped = this.#overtime;
    this.#overtime = [];
    if (stopped.length === 0 || (!this.wantsOvertime && unfinished === undefined) || this.inOvertime) {
      for (const overtime of stopped) overtime.abandon?.();
      return false;
    }
    this.inOvertime = true;
    this.chooser.faultsLeft = 0;
    for (const overtime of stopped) overtime.resume();
    return (this.#jumped = true);
  }

  #isIdle(isolate: Isolate): boolean {
    return this.invocations.every(
      (invocation) => invocation.isolate !== isolate || invocation.isDead || invocation.pending === 0,
    );
  }

  #lastSite(name?: string): string | undefined {
    return this.log.findLast((entry) => entry.site !== undefined && (name === undefined || entry.invocation === name))
      ?.site;
  }
}

const addressOf = (step: Step): number => step.address;
