// Which of an object's writes are durable, and the output gate that waits for them.
//
// A write shows at once, and joins a batch. A batch commits whole or not at all, and batches commit in order. Only a
// commit offers faults, so no crash can split one.

import type { Guard } from "../../kernel/agenda.ts";
import { current } from "../../kernel/context.ts";
import { captureSite, messageOf } from "../../kernel/errors.ts";
import { CRASHES, FAULT } from "../../kernel/faults.ts";
import type { Invocation } from "../../kernel/invocation.ts";
import type { Logged } from "../../kernel/log.ts";
import type { Run } from "../../kernel/run.ts";
import type { Database } from "../../sqlite/database.ts";
import { SqlError } from "../../sqlite/errors.ts";
import type { Instance } from "./instance.ts";

/** One use of storage, as the log has it. */
export interface Operation {
  readonly invocation: Invocation;
  readonly entry: Logged;
  readonly detail: string | undefined;
}

interface Batch {
  readonly number: number;
  /** How many undo records there were before it. */
  readonly start: number;
  readonly writes: Operation[];
  /** Output that does not wait for it was on its way when it began. */
  mayBeOvertaken: boolean;
}

/** Told why the change is being undone, in words for the trace. */
type Undo = (why: string) => void;

const CONSTRAINTS_VIOLATED =
  "Durable Object was reset and rolled back to its last known good state because the application left the database in " +
  "a state where constraints were violated";

export class Journal {
  readonly #instance: Instance;
  readonly #run: Run;
  #undo: Undo[] = [];
  #open: Batch | undefined;
  /** Complete and not yet durable, oldest first. */
  #sealed: Batch[] = [];
  /** Batch numbers: the last begun, the last that output waits for, the last with a step of its own, the last durable. */
  #begun = 0;
  #awaited = 0;
  #scheduled = 0;
  #durable = 0;
  #reads: Operation[] = [];
  #openTransactions = 0;
  #hasSavepoint = false;
  #lastOutputTurn = -1;
  #awaitsTurnEnd = false;

  constructor(instance: Instance) {
    this.#instance = instance;
    this.#run = instance.run;
  }

  get isSettled(): boolean {
    return this.#open === undefined && this.#sealed.length === 0;
  }

  /** The output gate, for something that sets out now. */
  outbound(): Guard | undefined {
    this.#lastOutputTurn = this.#run.chooser.turn;
    return this.#until(this.#awaited);
  }

  /** Holds until every write so far is durable, those that output does not wait for included. */
  everything(): Guard | undefined {
    return this.#until(this.#openTransactions > 0 ? this.#awaited : this.#begun);
  }

  /** Logs the call of an operation. `args` must not change afterwards. */
  begin(op: string, detail: string | undefined, args: object): Operation {
    const run = this.#run;
    const { object, failure } = this.#instance;
    if (failure) throw failure();
    const invocation = current();
    if (invocation.isDead || this.#instance.isOver) throw new Error("Durable Object instance is no longer active.");
    const subject = { target: object.model.storageTarget, op };
    const entry = run.append(invocation, "call", subject, { payload: { args: { object: object.label, ...args } } });
    if (run.settings.log) entry.site = captureSite();
    run.context.beforeEffect?.(run, entry);
    if (!this.#awaitsTurnEnd) run.atTurnEnd(() => this.#endTurn());
    this.#awaitsTurnEnd = true;
    return { invocation, entry, detail };
  }

  read(operation: Operation, result: unknown, repeat?: () => unknown): void {
    this.#logResult(operation, result, repeat);
    this.#reads.push(operation);
  }

  /** The operation changed storage. If that is undone, its result leaves the selectors' sight. */
  wrote(operation: Operation, result: unknown, allowUnconfirmed = false): void {
    const logged = this.#logResult(operation, result);
    const batch = this.onUndo((why) => {
      Object.assign(logged, { kind: "snapshot" });
      operation.entry.payload.undone = why;
    });
    batch.writes.push(operation);
    if (allowUnconfirmed) batch.mayBeOvertaken = true;
    else if (this.#openTransactions === 0) this.#awaited = batch.number;
  }

  failed({ entry }: Operation, error: unknown): void {
    entry.payload.error = messageOf(error);
  }

  onUndo(undo: Undo): Batch {
    const batch = this.#batch();
    this.#undo.push(undo);
    return batch;
  }

  /** Makes sure that what SQL does next can be undone. */
  protect(database: Database): void {
    this.#batch();
    if (this.#hasSavepoint && database.inTransaction) return;
    this.#hasSavepoint = true;
    database.run("SAVEPOINT batch", [], "model");
    this.onUndo(() => {
      if (database.inTransaction) database.run("ROLLBACK TO batch; RELEASE batch", [], "model");
    });
  }

  /** Ends the batch before code that awaits a write goes on. Only writes with no `await` between them are promised to be atomic. */
  sealSoon(): void {
    void Promise.resolve().then(() => this.#seal());
  }

  /** A place to go back to, within the present batch. */
  mark(): number {
    this.#batch();
    this.#hasSavepoint = false;
    return this.#undo.length;
  }

  rollBackTo(mark: number, why = "rolled back"): void {
    while (this.#undo.length > mark) this.#undo.pop()!(why);
    this.#hasSavepoint = false;
  }

  get inTransaction(): boolean {
    return this.#openTransactions > 0;
  }

  /** Keeps one batch open, over any number of turns, until `endTransaction`. */
  beginTransaction(): number {
    this.#seal();
    this.#openTransactions++;
    return this.mark();
  }

  endTransaction(): void {
    if (--this.#openTransactions > 0 || !this.#open) return;
    if (this.#open.writes.length > 0) this.#awaited = this.#open.number;
    this.#seal();
    this.#run.atTurnEnd(() => this.#endTurn());
  }

  /** Storage no longer fits what the object believes that it wrote, so the object is reset. */
  collapse(error: Error): void {
    this.#instance.abort(error);
  }

  /** The object is reset: whatever is not durable is lost. */
  abandon(): void {
    const oldest = this.#sealed[0] ?? this.#open;
    if (oldest) this.rollBackTo(oldest.start, "lost when the object was reset");
    this.#open = undefined;
    this.#sealed = [];
    this.#settle();
  }

  #until(number: number): Guard | undefined {
    return number > this.#durable ? () => this.#durable >= number : undefined;
  }

  #logResult({ invocation, entry }: Operation, result: unknown, repeat?: () => unknown): Logged {
    return this.#run.append(
      invocation,
      "result",
      entry,
      { payload: { args: entry.payload.args, result }, repeat },
      entry,
    );
  }

  #batch(): Batch {
    if (this.#open) return this.#open;
    this.#hasSavepoint = false;
    if (!this.#awaitsTurnEnd) this.#run.atTurnEnd(() => this.#endTurn());
    this.#awaitsTurnEnd = true;
    const mayBeOvertaken = this.#lastOutputTurn === this.#run.chooser.turn;
    return (this.#open = { number: ++this.#begun, start: this.#undo.length, writes: [], mayBeOvertaken });
  }

  #seal(): void {
    if (!this.#open || this.#openTransactions > 0) return;
    this.#sealed.push(this.#open);
    this.#open = undefined;
  }

  /** A commit that nothing can overtake needs no step: the schedule would have nothing to choose. */
  #endTurn(): void {
    const reads = this.#reads;
    this.#reads = [];
    this.#awaitsTurnEnd = false;
    if (this.#instance.isOver) return;
    this.#seal();
    const fresh = this.#sealed.filter((batch) => batch.number > this.#scheduled);
    for (const batch of fresh) {
      if (this.#instance.isOver) return;
      if (this.#sealed[0] === batch && !(batch.mayBeOvertaken && batch.writes.length > 0)) this.#commit(batch);
      else this.#schedule(batch);
    }
    if (!fresh.some((batch) => batch.writes.length > 0)) this.#offerAfterReads(reads);
  }

  #schedule(batch: Batch): void {
    const owner =
      this.#instance.invocations.findLast((own) => own === batch.writes[0]?.invocation) ??
      this.#instance.invocations[0]!;
    const address = this.#run
      .point(owner.name, { target: this.#instance.object.model.storageTarget, op: "commit" })
      .index("");
    this.#scheduled = batch.number;
    this.#run.agenda.add({
      address,
      thread: owner.thread,
      owner,
      lane: this,
      silent: true,
      run: () => this.#commit(batch),
    });
  }

  #commit(batch: Batch): void {
    const site = batch.writes.findLast(({ entry }) => this.#run.allowedAt(entry, CRASHES) !== 0);
    const fault = site && this.#offer(site, CRASHES);
    if (fault === "crash_before") return this.#instance.crash();
    this.#sealed.shift();
    this.#durable = batch.number;
    if (batch.writes.length > 0) this.#run.tick();
    if (this.isSettled) this.#settle();
    if (fault) this.#instance.crash();
  }

  /** Reads change nothing, so one crash stands for all of a turn's. */
  #offerAfterReads(reads: readonly Operation[]): void {
    const site = reads.findLast(({ entry }) => this.#run.allowedAt(entry, CRASHES) !== 0);
    if (!site || this.#instance.isOver) return;
    const mask = this.#run.allowedAt(site.entry, FAULT.crash_after) || FAULT.crash_before;
    if (this.#offer(site, mask)) this.#instance.crash();
  }

  #offer({ invocation, entry, detail }: Operation, mask: number): string | undefined {
    const run = this.#run;
    const fault = run.offer(
      run.point(invocation.name, { target: entry.target, op: entry.op, detail }),
      "",
      entry,
      mask,
    );
    if (fault) run.logFault(entry, fault);
    return fault;
  }

  #settle(): void {
    const { store, alarms } = this.#instance.object;
    try {
      store.commit();
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      this.rollBackTo(0, "lost when the object was reset");
      this.collapse(new Error(`${CONSTRAINTS_VIOLATED}: ${error.message}`));
    }
    this.#undo = [];
    alarms.follow();
  }
}
