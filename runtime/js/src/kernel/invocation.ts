import type { Guard } from "./agenda.ts";
import { invocations } from "./context.ts";
import { messageOf } from "./errors.ts";
import type { Isolate } from "./isolate.ts";
import type { Random } from "./random.ts";
import type { Run } from "./run.ts";

/**
 * Holds back what enters and leaves an actor. Each method is called when the code starts an effect or sets a timer,
 * in that code's async context, and its guard then holds the later step back.
 */
export interface Gate {
  /** For an answer or a timer on its way in. */
  inbound(): Guard | undefined;
  /** For an effect on its way out. */
  outbound(): Guard | undefined;
  /** One of this actor's steps is about to be taken. */
  resumed?(): void;
  /** One of its timers is about to fire. The actor may be evicted instead. */
  beforeTimer?(owner: Invocation): void;
}

/**
 * `crash` and `cut_off` are faults. `orphaned`: it waited on one that died. `expired`: it outlived its time limit.
 * `stopped`: a model ended it, as when its object is reset.
 */
export type Death = "crash" | "cut_off" | "orphaned" | "expired" | "stopped";

export interface InvocationOptions {
  /** `<event>#<attempt>`. What runs on a caller's behalf, in an object or a callee, may share the caller's name. */
  readonly name: string;
  /** Default: the name, without its attempt. */
  readonly thread?: string;
  readonly isolate: Isolate;
  /** The object or Workflow instance that it runs in: `ROOM/lobby`. */
  readonly actor?: string;
  readonly gate?: Gate;
  /** Called once, in the turn in which it dies. To tell the Worker's code of it, add a step. */
  readonly onDeath?: (death: Death) => void;
}

/** A handler's execution, with all the work that it starts. */
export class Invocation {
  readonly run: Run;
  readonly name: string;
  readonly thread: string;
  readonly isolate: Isolate;
  readonly actor: string | undefined;
  readonly gate: Gate | undefined;
  readonly #onDeath: ((death: Death) => void)[];
  #random: Random | undefined;
  #pins: Guard[] | undefined;
  #dead = false;
  #extensionFailed = false;
  #whenExtensionsEnd: (() => void) | undefined;

  /** Evaluating a module's top level, where effects are not allowed. */
  isLoading = false;
  /** Nobody waits for it any more, so it may end the run unfinished. Until this is set, that is `no_progress`. */
  answered = false;
  /** Its effects can meet `cut_off`. */
  mayBeCutOff = false;
  /** In `run.elapsedMs`. A timer that would fire later ends the invocation instead. */
  expiresAtMs = Infinity;
  /** In `run.elapsedMs`: a deadline that `delay` can outlast whatever `maxDelayMs` is, such as a step's timeout. */
  outlastsAtMs = 0;
  /** Effects and timers that it has started and that have yet to come back. */
  pending = 0;
  /** Of those, the timers. */
  armedTimers = 0;
  /** Promises given to `waitUntil` that have not settled. */
  extensions = 0;
  timersFired = 0;
  /** Of those, the ones that fired when nothing waited for the invocation any more. */
  floatingTimersFired = 0;

  constructor(run: Run, options: InvocationOptions) {
    this.run = run;
    this.name = options.name;
    this.thread = options.thread ?? threadOf(options.name);
    this.isolate = options.isolate;
    this.actor = options.actor;
    this.gate = options.gate;
    this.#onDeath = options.onDeath ? [options.onDeath] : [];
    run.invocations.push(this);
  }

  /** Its code may still be on the stack, or be woken by another's promise, but nothing that it does has an effect. */
  get isDead(): boolean {
    return this.#dead || this.run.isOver;
  }

  get random(): Random {
    return (this.#random ??= this.run.random(this.name));
  }

  /** Runs the Worker's code as this invocation. Call it from a step: the turn then lasts until that code is quiet. */
  enter<T>(body: () => T): T {
    this.run.resume(this);
    return invocations.run(this, body);
  }

  /** Keeps it alive for as long as `holds`, as an open socket, an unread stream or a stub in use does. */
  pin(holds: Guard): void {
    (this.#pins ??= []).push(holds);
  }

  get isPinned(): boolean {
    return this.#pins?.some((holds) => holds()) ?? false;
  }

  /** `waitUntil`. */
  extend(promise: unknown): void {
    const settled = (): void => {
      if (--this.extensions === 0) this.#whenExtensionsEnd?.();
    };
    this.extensions++;
    Promise.resolve(promise).then(settled, (error: unknown) => {
      this.noteThrown(error);
      this.#extensionFailed = true;
      settled();
    });
  }

  /** Resolves once all that was given to `waitUntil` has settled, to whether all of it succeeded. */
  async extensionsEnded(): Promise<boolean> {
    if (this.extensions > 0) await new Promise<void>((resolve) => (this.#whenExtensionsEnd = resolve));
    return !this.#extensionFailed;
  }

  /** Its caller has an answer. What it still does can be cut off, and may take `graceMs` more. */
  markAnswered(graceMs: number): void {
    this.answered = true;
    if (this.isPinned) return;
    this.mayBeCutOff = true;
    this.expiresAtMs = this.run.elapsedMs + graceMs;
  }

  /** Shows in the trace that an exception escaped. */
  noteThrown(error: unknown): void {
    if (this.isDead) return;
    const entry = this.run.note(
      this,
      { target: `Worker:${this.isolate.program.name}`, op: "threw" },
      { error: messageOf(error) },
    );
    if (this.run.settings.log && error instanceof Error) entry.site = String(error.stack).toWellFormed();
  }

  /** Its promises never settle, and what it had pending never happens. After a crash its isolate takes no new work. */
  die(death: Death): void {
    if (this.isDead) return;
    this.#dead = true;
    this.run.agenda.dropOwnedBy(this);
    this.isolate.lose(death === "crash");
    for (const listener of this.#onDeath) listener(death);
  }

  /** Adds another `onDeath`. */
  whenDead(listener: (death: Death) => void): void {
    this.#onDeath.push(listener);
  }
}

export function threadOf(name: string): string {
  const hash = name.lastIndexOf("#");
  return hash < 0 ? name : name.slice(0, hash);
}
