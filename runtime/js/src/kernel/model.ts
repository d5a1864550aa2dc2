import type { DriveData } from "../api/data.ts";
import type { Row } from "../api/types.ts";
import type { DrivenEvent } from "./events.ts";
import type { Program } from "./isolate.ts";
import type { Run } from "./run.ts";
import type { LoadedScenario } from "./scenario.ts";

/**
 * The state behind a binding or an outside service. It lives as long as the executor does. The Worker reaches it
 * through effects (`effect.ts`), each of which names its own faults and footprint.
 */
export interface Model {
  /** The targets that it logs under, and that selectors and queries may name: `D1:DB`. */
  readonly targets: readonly string[];
  /** What it takes for granted. A verdict lists these if one of its targets was used. */
  readonly assumptions: readonly string[];
  /** Goes back to the seeded state, before each run. */
  reset(run: Run): void;
  /** The rows of a query, at the end of a run. `undefined` if this run has no such table. */
  rows?(table: string, target: string): readonly Row[] | undefined;
  /** Whether `run.sql` means this model by `database`. */
  hasDatabase?(database: string): boolean;
  /** Answers `run.sql`. `undefined` if this run has no such database or table. */
  sql?(database: string, sql: string, params: readonly unknown[]): readonly Row[] | undefined;
  /** Answers `run.external`. */
  state?(): unknown;
}

/** Schedules a drive's events at the start of a run. `events` leaves out those that shrinking dropped. */
export type Driver<Drive extends DriveData = DriveData> = (
  run: Run,
  drive: Drive,
  events: readonly DrivenEvent<Drive["events"][number]>[],
) => void;

/** Everything that a scenario's runs have in common. A platform fills it in once. */
export class World {
  readonly scenario: LoadedScenario;
  readonly programs: Program[] = [];
  readonly models: Model[] = [];
  readonly modelsByTarget = new Map<string, Model>();
  readonly drivers = new Map<string, Driver<any>>();
  /** Names and values that must stay out of every output. */
  readonly secrets: [string, string][] = [];

  constructor(scenario: LoadedScenario) {
    this.scenario = scenario;
  }

  add<M extends Model>(model: M): M {
    this.models.push(model);
    for (const target of model.targets) this.modelsByTarget.set(target, model);
    return model;
  }

  drive<Drive extends DriveData>(kind: string, driver: Driver<Drive>): void {
    this.drivers.set(kind, driver);
  }
}
