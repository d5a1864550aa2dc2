// Plays a batch of plans. Waiting for the Worker's code to go quiet costs more than all else in a run, so several runs,
// each in a world of its own, can share each wait. That is only right while they cannot see each other. As soon as they
// might, the batch starts again with one run at a time.

import type { Plan } from "../generated/protocol.ts";
import { setActiveRun, takeContextLoss } from "./context.ts";
import { Isolate } from "./isolate.ts";
import type { World } from "./model.ts";
import type { Run } from "./run.ts";
import { putBack, Scope } from "./scope.ts";

const MAX_LANES = 8;
/** A short search is over before more worlds would have paid for themselves. */
const RUNS_BEFORE_SHARING = 100;

/** Calls back once every promise that can settle without the executor's help has settled. */
export type WhenQuiet = (callback: () => void) => void;

export interface Job<Result> {
  readonly plans: readonly Plan[];
  readonly maySharePauses: boolean;
  begin(world: World, lane: number, plan: Plan): Run;
  end(run: Run): Result;
}

export class Lanes {
  readonly #worlds: World[];
  readonly #makeWorld: () => World;
  readonly #whenQuiet: WhenQuiet;
  #mayShare: boolean;
  #runs = 0;

  constructor(first: World, makeWorld: () => World, whenQuiet: WhenQuiet) {
    this.#worlds = [first];
    this.#makeWorld = makeWorld;
    this.#whenQuiet = whenQuiet;
    // Each Worker has a `process.env` of its own, and only one can be in place.
    this.#mayShare = first.programs.length === 1 || !first.programs.some(({ bundle }) => bundle.usesGlobals);
  }

  async play<Result>(job: Job<Result>): Promise<Result[]> {
    const lanes = Math.min(MAX_LANES, job.plans.length);
    this.#runs += job.plans.length;
    if (this.#mayShare && job.maySharePauses && lanes > 1 && this.#runs > RUNS_BEFORE_SHARING) {
      while (this.#worlds.length < lanes) this.#worlds.push(this.#makeWorld());
      // A failure here may be the sharing's doing. If it is not, it happens again below.
      const results = await this.#playTogether(job, lanes).catch(() => undefined);
      if (results) return results;
      this.#mayShare = false;
    }
    return this.#playOn(job, 1, () => {});
  }

  async #playTogether<Result>(job: Job<Result>, lanes: number): Promise<Result[]> {
    const { bundle, shared, processEnv } = this.#worlds[0]!.programs[0]!;
    if (bundle.usesGlobals) putBack(shared?.globals, processEnv);
    const common = bundle.usesGlobals ? new Scope() : undefined;
    takeContextLoss();
    try {
      return await this.#playOn(job, lanes, () => {
        if (takeContextLoss() || common?.takeOut().length) throw new Error("the runs are not independent");
      });
    } finally {
      Isolate.baseline.takeOut();
    }
  }

  #playOn<Result>(job: Job<Result>, lanes: number, checkIndependence: () => void): Promise<Result[]> {
    const results: Result[] = [];
    const playing = Array.from<{ run: Run; index: number } | undefined>({ length: lanes });
    let next = 0;

    /** Returns whether the lane is waiting. */
    const advance = (lane: number): boolean => {
      for (;;) {
        if (!playing[lane] && next === job.plans.length) return false;
        const { run, index } = (playing[lane] ??= {
          index: next,
          run: job.begin(this.#worlds[lane]!, lane, job.plans[next++]!),
        });
        setActiveRun(run);
        if (run.proceed()) return true;
        Isolate.deactivate();
        results[index] = job.end(run);
        playing[lane] = undefined;
      }
    };

    Isolate.swapsGlobals = lanes === 1;
    return new Promise<Result[]>((resolve, reject) => {
      const round = (): void => {
        try {
          checkIndependence();
          let waiting = false;
          for (let lane = 0; lane < lanes; lane++) waiting = advance(lane) || waiting;
          if (lanes > 1) setActiveRun(undefined);
          if (waiting) this.#whenQuiet(round);
          else resolve(results);
        } catch (error) {
          for (const other of playing) if (other) other.run.isOver = true;
          // What those runs had begun must die down before anything else starts.
          this.#whenQuiet(() => reject(error));
        }
      };
      round();
    }).finally(() => {
      Isolate.deactivate();
      Isolate.swapsGlobals = true;
      setActiveRun(undefined);
    });
  }
}
