// Looks at a finished run, for Rust's probes and for the scenario's predicates.

import type { SelectorData } from "../api/data.ts";
import type { Condition, Query, Row, Run as RunView, Selector } from "../api/types.ts";
import type { Answer, Picked, Probe } from "../generated/protocol.ts";
import { encode } from "../wire.ts";
import { listed, messageOf, ScenarioError } from "./errors.ts";
import { publicEntry, type Logged } from "./log.ts";
import type { World } from "./model.ts";
import type { Run } from "./run.ts";
import { meets, select, valueAt } from "./select.ts";
import * as shapes from "./validate.ts";

/** Targets that exist once something is logged under them, with no model behind them. */
const OPEN_TARGET = /^(Http:|Rpc:|Core:|Worker:|Cron:|Cache:|SQS:|Service:([^/]+\/)?exports\.)/;

const valuesAt = (value: unknown, paths: readonly string[]): unknown[] =>
  paths.map((path) => encode(valueAt(value, path)));

/** Repeats reads just before an effect, for the probes that ask for it. */
export class Rereads {
  readonly #probes: readonly Probe[];
  readonly #byCall = new WeakMap<Logged, Map<Probe, Picked[]>>();

  constructor(probes: readonly Probe[]) {
    this.#probes = probes.filter(({ from }) => from.kind === "entries" && from.reread);
  }

  get areWanted(): boolean {
    return this.#probes.length > 0;
  }

  take(run: Run, call: Logged): void {
    for (const probe of this.#probes) {
      const { from } = probe;
      if (from.kind !== "entries" || from.selector.target !== call.target) continue;
      const { selector, paths } = from.reread!;
      const reads = select(run.log, selector).filter((read) => read.invocation === call.invocation && read.repeat);
      const picked = reads.map((read) => ({
        seq: read.seq,
        values: valuesAt({ args: read.payload.args, result: read.repeat!() }, paths),
      }));
      this.#byCall.set(call, (this.#byCall.get(call) ?? new Map()).set(probe, picked));
    }
  }

  of(entry: Logged, probe: Probe): Picked[] | undefined {
    return this.areWanted ? this.#byCall.get(entry.call ?? entry)?.get(probe) : undefined;
  }
}

export function checkTarget(world: World, target: string): void {
  if (world.modelsByTarget.has(target) || OPEN_TARGET.test(target)) return;
  throw new ScenarioError(
    `the scenario names ${target}, which does not exist; there are ${listed(world.modelsByTarget.keys())}`,
  );
}

export class Inspector {
  readonly absent: string[] = [];
  readonly present: string[] = [];
  readonly #run: Run;
  #tables: Map<string, readonly Row[]> | undefined;

  constructor(run: Run) {
    this.#run = run;
  }

  probe(probe: Probe, rereads: Rereads): Picked[] {
    const { from, paths } = probe;
    switch (from.kind) {
      case "entries":
        return this.#entries(from.selector).map((entry) => ({
          values: valuesAt(entry.payload, paths),
          seq: entry.seq,
          by: entry.invocation,
          stale: entry.call?.stale || undefined,
          rereads: rereads.of(entry, probe),
        }));
      case "rows": {
        const failing = from.failing as Condition[] | null;
        const rows = this.#rows(from.query, failing ?? undefined);
        const picked = failing ? rows.filter((row) => !failing.every((condition) => meets(row, condition))) : rows;
        return picked.map((row) => ({ values: valuesAt(row, paths) }));
      }
      case "events":
        return this.#run.events.all
          .filter(({ id }) => from.ids.includes(id))
          .map(({ id, body }) => ({ values: valuesAt(body, paths), by: id }));
    }
  }

  /** The answer of each `invariant` and `sometimes`. It also notes which entries' order they, and `refines`, can see. */
  predicates(): Answer[] {
    const answers: Answer[] = [];
    for (const invariant of this.#run.world.scenario.invariants) {
      if (invariant.kind === "invariant" || invariant.kind === "sometimes")
        answers.push(this.#ask(invariant.name, invariant.holds));
      if (invariant.kind === "refines" && this.#run.footprints) {
        const { state } = invariant.options;
        for (const selector of state ? [invariant.effect, state.read, state.write] : []) this.#ordered(selector);
      }
    }
    return answers;
  }

  #ask(name: string, holds: (run: RunView) => unknown): Answer {
    // A mistake in the scenario is no violation, even if the predicate catches it.
    let mistake: unknown;
    const guarded =
      <Args extends unknown[], T>(body: (...args: Args) => T) =>
      (...args: Args): T => {
        try {
          return body(...args);
        } catch (error) {
          mistake ??= new ScenarioError(`in "${name}": ${messageOf(error)}`);
          throw error;
        }
      };
    const view: RunView = {
      events: this.#run.events.all.map((event) => event.view()),
      effects: guarded(
        (selector: Selector) => (shapes.selector(selector, "the selector"), this.#ordered(selector).map(publicEntry)),
      ),
      rows: guarded((query: Query) => (shapes.query(query, "the query"), [...this.#rows(query)])),
      sql: guarded((database: string, sql: string, ...params: readonly unknown[]) => this.#sql(database, sql, params)),
      external: guarded((external: string): any => {
        checkTarget(this.#run.world, `Fetch:${external}`);
        return this.#run.world.modelsByTarget.get(`Fetch:${external}`)!.state?.();
      }),
    };
    let answer: unknown;
    try {
      answer = holds(view);
    } catch (error) {
      answer = `the predicate threw: ${messageOf(error)}`;
    }
    if (mistake) throw mistake;
    if (typeof answer === "boolean") return answer;
    if (typeof answer === "string") return answer.toWellFormed();
    const found =
      answer instanceof Promise
        ? "a promise; it cannot be async"
        : answer === undefined || answer === null
          ? String(answer)
          : `a ${typeof answer}`;
    throw new ScenarioError(`"${name}" must return true, false or a message, and returned ${found}`);
  }

  #note(phrase: string, exists: boolean): void {
    const list = exists ? this.present : this.absent;
    if (!list.includes(phrase)) list.push(phrase);
  }

  #entries(selector: SelectorData): Logged[] {
    const { log, world } = this.#run;
    const { target } = selector;
    const entries = select(log, selector);
    const model = world.modelsByTarget.get(target);
    if (!model) {
      const logged = entries.length > 0 || log.some((entry) => entry.target === target);
      if (!logged) checkTarget(world, target);
      this.#note(target, logged);
    }
    const table = selector.facet?.split(":")[1];
    if (table !== undefined)
      this.#note(`the table "${table}" of ${target}`, entries.length > 0 || model?.rows?.(table, target) !== undefined);
    return entries;
  }

  #ordered(selector: SelectorData): Logged[] {
    const entries = this.#entries(selector);
    for (const { turn } of entries) this.#run.footprints?.add(turn, "log", undefined, "write");
    return entries;
  }

  #rows({ target, table, where = [] }: Query, alsoNamed: readonly Condition[] = []): readonly Row[] {
    const key = `${target}\n${table}`;
    let rows = this.#tables?.get(key);
    if (!rows) {
      checkTarget(this.#run.world, target);
      const model = this.#run.world.modelsByTarget.get(target);
      if (!model?.rows) throw new ScenarioError(`${target} has no rows to query`);
      const found = model.rows(table, target);
      this.#note(`the table "${table}" of ${target}`, found !== undefined);
      (this.#tables ??= new Map()).set(key, (rows = found ?? []));
    }
    for (const { column } of rows.length > 0 ? [...where, ...alsoNamed] : []) {
      const [first = column] = column.split(".");
      this.#note(
        `the column "${first}" in "${table}" of ${target}`,
        rows.some((row) => first in row || column in row),
      );
    }
    return where.length === 0 ? rows : rows.filter((row) => where.every((condition) => meets(row, condition)));
  }

  #sql(database: string, sql: string, params: readonly unknown[]): readonly Row[] {
    const model = this.#run.world.models.find((candidate) => candidate.hasDatabase?.(database));
    if (!model)
      throw new ScenarioError(`"${database}" is neither a D1 binding nor \`<Durable Object binding>/<name>\``);
    const rows = model.sql!(database, sql, params);
    this.#note(`a table of \`${sql}\` in ${database}`, rows !== undefined);
    return rows ?? [];
  }
}
