// Answers Rust's requests. It knows nothing of the platform or of how the requests arrive.

import type { Batch, BatchReply, Decided, LogEntry, Outcome, Plan, Request } from "../generated/protocol.ts";
import { decode, encode, type Wire } from "../wire.ts";
import { Addresses } from "./addresses.ts";
import type { Exports } from "./bundle.ts";
import { restartSetupRandom, setActiveRun } from "./context.ts";
import { describe } from "./describe.ts";
import { listed, messageOf, ScenarioError } from "./errors.ts";
import { Footprints } from "./footprints.ts";
import { checkTarget, Inspector, Rereads } from "./inspect.ts";
import { Isolate } from "./isolate.ts";
import { Lanes, type WhenQuiet } from "./lanes.ts";
import type { Logged } from "./log.ts";
import type { World } from "./model.ts";
import { Run, type RunContext } from "./run.ts";
import { putBack, Scope } from "./scope.ts";

export class Executor {
  readonly #world: World;
  readonly #lanes: Lanes;
  readonly #addresses = new Addresses();
  readonly #footprints = new Footprints();

  private constructor(world: World, lanes: Lanes) {
    this.#world = world;
    this.#lanes = lanes;
  }

  /** `makeWorld` is called for each lane, and must give worlds that are alike and share no state. */
  static async start(makeWorld: () => World, whenQuiet: WhenQuiet): Promise<Executor> {
    restartSetupRandom();
    const world = makeWorld();
    for (const { drive } of world.scenario.drives) {
      if (!world.drivers.has(drive))
        throw new ScenarioError(`a ${world.scenario.platform} scenario cannot use the drive \`${drive}\``);
    }
    for (const { selector } of world.scenario.faultSites ?? []) checkTarget(world, selector.target);
    Isolate.baseline = new Scope();
    for (const program of world.programs) {
      if (!program.bundle.libraries) continue;
      restartSetupRandom();
      putBack(undefined, program.processEnv);
      // Libraries that cannot load outside a run are simply not shared.
      const evaluate = await program.bundle.libraries(program.loader).catch(() => undefined);
      const globals = Isolate.baseline.takeOut();
      program.shared = evaluate && { evaluate, globals };
    }
    const makeAnother = (): World => {
      restartSetupRandom();
      const another = makeWorld();
      for (const [index, program] of another.programs.entries()) program.shared = world.programs[index]!.shared;
      return another;
    };
    return new Executor(world, new Lanes(world, makeAnother, whenQuiet));
  }

  async answer(request: Request): Promise<unknown> {
    switch (request.request) {
      case "describe":
        await this.#checkDecisions();
        return describe(this.#world);
      case "run":
        return this.#runBatch(request);
      case "decide":
        return this.#decide(request.module, request.function, request.args as Wire[]);
    }
  }

  async #checkDecisions(): Promise<void> {
    const wanted = this.#world.scenario.invariants.filter((invariant) => invariant.kind === "refines");
    if (wanted.length === 0) return;
    const functions = await this.#withCore((modules) =>
      modules.flatMap((module) => Object.keys(module).filter((name) => typeof module[name] === "function")),
    );
    const missing = wanted.find(({ decision }) => !functions.includes(decision));
    if (missing)
      throw new ScenarioError(
        `"${missing.name}" is about ${missing.decision}, but the modules in \`specs\` export ${listed(functions)}`,
      );
  }

  #decide(module: number, name: string, args: readonly Wire[]): Promise<Decided> {
    return this.#withCore((modules) => {
      try {
        return { result: encode(modules[module]![name](...args.map(decode))) };
      } catch (error) {
        return { result: encode(undefined), threw: messageOf(error) };
      }
    });
  }

  /** Uses fresh copies of the scenario's `specs` modules, outside any plan. */
  async #withCore<T>(use: (modules: readonly Exports[]) => T): Promise<T> {
    const settings = { seed: "", maxFaults: 0, fresh: true, footprints: false, log: false };
    const context = { world: this.#world, addresses: this.#addresses, settings, lane: 0 };
    const run = this.#begin(context, { dropped: [], switches: [], faults: [], picks: [], overtime: false });
    try {
      const modules = await this.#world.programs[0]!.isolate(run).evaluate();
      run.isOver = true;
      return use((this.#world.scenario.input.specs ?? []).map((_, index) => modules[`spec${index}`]));
    } finally {
      Isolate.deactivate();
      setActiveRun(undefined);
    }
  }

  async #runBatch(batch: Batch): Promise<BatchReply> {
    const addresses = this.#addresses;
    for (const address of batch.addresses) addresses.learn(address);
    const knownAddresses = addresses.table.length;
    const knownAccesses = this.#footprints.table.length;
    const rereads = new Rereads(batch.probes);
    const beforeEffect = rereads.areWanted ? rereads.take.bind(rereads) : undefined;
    const { plans, settings } = batch;
    const targets = new Set<string>();
    const outcomes = await this.#lanes.play({
      plans,
      maySharePauses:
        !settings.footprints && !settings.log && !(settings.fresh && this.#world.programs.some(({ shared }) => shared)),
      begin: (world, lane, plan) => drive(this.#begin({ world, addresses, settings, lane, beforeEffect }, plan)),
      end(run) {
        for (const entry of run.log) targets.add(entry.target);
        return outcomeOf(run, batch, rereads);
      },
    });
    const used = this.#world.models.filter((model) => model.targets.some((target) => targets.has(target)));
    return {
      addresses: addresses.table.slice(knownAddresses),
      accesses: this.#footprints.table.slice(knownAccesses),
      outcomes,
      assumptions: [...new Set(used.flatMap((model) => model.assumptions))],
    };
  }

  #begin(context: RunContext, plan: Plan): Run {
    this.#addresses.beginRun(context.lane);
    const run = new Run(context, plan, context.settings.footprints ? this.#footprints : undefined);
    setActiveRun(run);
    return run;
  }
}

/** Resets the models and schedules the events. */
function drive(run: Run): Run {
  const { models, drivers, scenario } = run.world;
  for (const model of models) model.reset(run);
  for (const source of scenario.drives) {
    const events = run.events.all.filter((event) => event.listed.drive === source);
    drivers.get(source.drive)!(run, source, events);
  }
  return run;
}

function outcomeOf(run: Run, { probes, settings }: Batch, rereads: Rereads): Outcome {
  const { turns, offers } = run.chooser;
  const outcome: Outcome = { turns, offers, picked: [], predicates: [] };
  if (run.unsupported) {
    outcome.unsupported = run.unsupported;
  } else {
    const inspector = new Inspector(run);
    outcome.picked = probes.map((probe) => inspector.probe(probe, rereads));
    outcome.predicates = inspector.predicates();
    if (inspector.absent.length > 0) outcome.absent = inspector.absent;
    if (inspector.present.length > 0) outcome.present = inspector.present;
  }
  if (run.cutShort) outcome.cutShort = true;
  if (run.decisions.length > 0) outcome.decisions = run.decisions;
  if (run.footprints) outcome.footprints = run.footprints.drain(run.chooser.turn + 1);
  if (settings.log) {
    outcome.log = run.log.map(logEntry);
    outcome.console = run.console;
  }
  return outcome;
}

function logEntry({ seq, invocation, kind, target, op, atMs, payload, call, actor, site }: Logged): LogEntry {
  return {
    seq,
    invocation,
    kind,
    target,
    op,
    atMs,
    payload: encode(payload),
    call: call?.seq,
    actor: actor?.toWellFormed(),
    site,
  };
}
