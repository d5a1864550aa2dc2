import type { SetupKind, SetupOf } from "../api/cloudflare/setup.ts";
import type { SetupData } from "../api/data.ts";
import type { Binding, WranglerConfig } from "../generated/wrangler.ts";
import { nowMs, random } from "../kernel/context.ts";
import { World } from "../kernel/model.ts";
import type { LoadedScenario } from "../kernel/scenario.ts";
import { Engine } from "../sqlite/engine.ts";
import type { Worker } from "./worker.ts";

/** What the host found out. `runtime/host/src/executor/deployment.rs` writes it. */
export interface Manifest {
  /** The scenario's Worker first, then its callees. */
  readonly configs: readonly WranglerConfig[];
  /** For each piece of setup, the index of the Worker that it brings in. */
  readonly setupWorkers: readonly (number | null)[];
  /** The text of each migration and of each file that the setup names. */
  readonly files: Readonly<Record<string, string>>;
}

/** One binding of one Worker. */
export interface Bound<Kind extends Binding["kind"] = Binding["kind"]> {
  readonly worker: Worker;
  readonly binding: Extract<Binding, { kind: Kind }>;
  /** As the scenario and the log know it: `DB`, or a callee's `inventory/DB`. */
  readonly name: string;
}

/** It holds no state but its databases, so every lane uses the same one. */
let engine: Engine | undefined;

/** The world of a Cloudflare scenario, as the models see it while they install themselves. */
export class Platform extends World {
  readonly workers: readonly Worker[];
  /** The Worker that the drives reach. */
  readonly main: Worker;
  readonly #manifest: Manifest;
  readonly #sqliteModule: WebAssembly.Module;
  readonly #unclaimed: Set<SetupData>;

  constructor(scenario: LoadedScenario, manifest: Manifest, workers: readonly Worker[], sqlite: WebAssembly.Module) {
    super(scenario);
    this.workers = workers;
    this.main = workers[0]!;
    this.programs.push(...workers);
    this.#manifest = manifest;
    this.#sqliteModule = sqlite;
    this.#unclaimed = new Set(scenario.setup.filter((setup) => setup.binding !== undefined));
  }

  get sqlite(): Engine {
    return (engine ??= new Engine(this.#sqliteModule, { nowMs, fillRandom: (bytes) => random().fill(bytes) }));
  }

  /** Setup that no model has asked for. It names a binding that is missing, or of another kind. */
  get unclaimedSetup(): SetupData[] {
    return [...this.#unclaimed];
  }

  /** The bindings of every Worker, of one kind or of all, that nothing has been bound to yet. */
  bindings<Kind extends Binding["kind"]>(kind?: Kind): Bound<Kind>[] {
    return this.workers.flatMap((worker) =>
      worker.config.bindings
        .filter(
          (binding): binding is Bound<Kind>["binding"] =>
            (kind ?? binding.kind) === binding.kind && !worker.bindings.has(binding.name),
        )
        .map((binding) => ({ worker, binding, name: worker.prefix + binding.name })),
    );
  }

  /** The setup of one kind, in order: for the binding `name`, or for all. */
  setup<Kind extends SetupKind>(kind: Kind, name?: string): SetupOf<Kind>[] {
    const found = this.scenario.setup.filter(
      (setup) => setup.setup === kind && (name ?? setup.binding) === setup.binding,
    );
    for (const setup of found) this.#unclaimed.delete(setup);
    return found as SetupOf<Kind>[];
  }

  /** Splits `inventory/DB` into its Worker and its key in that Worker's `env`. */
  locate(name: string): { readonly worker: Worker; readonly key: string } {
    const worker = this.workers.find(({ prefix }) => prefix !== "" && name.startsWith(prefix)) ?? this.main;
    return { worker, key: name.slice(worker.prefix.length) };
  }

  /** The Worker that a `callee` brings in. Several may give the same one, or the main one. */
  workerOf(setup: SetupData): Worker {
    return this.workers[this.#manifest.setupWorkers[this.scenario.setup.indexOf(setup)]!]!;
  }

  /** The text of a migration, or of a setup's `file`. */
  file(path: string): string {
    return this.#manifest.files[path]!;
  }
}
